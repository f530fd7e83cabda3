"""The weather and discharge so far: the run's own days, those of earlier mornings, and today's files."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from attrs import evolve

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.digest import digest, files_of
from hydrofw.contracts.errors import InputError
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.period import ALL_TIME, Period
from hydrofw.inputs.joining import continued
from hydrofw.inputs.loading import Data, load_discharge
from hydrofw.manifest.experiment import Experiment
from hydrofw.quality.control import Controlled, control_later
from hydrofw.store.folder import Folder
from hydrofw.store.inputs import load_inputs, save_inputs

HISTORY = "operations/history.npz"
Series = tuple[Forcing, Floats]
"""The weather, and the discharge [day, gauge] in m³/s on the same days."""


def newest(experiment: Experiment, usual: Experiment | None, data: Data, folder: Folder, keep: bool) -> Controlled:
    """All days so far. The files as they are now win over what was stored, and say where the record ends.

    `usual` is the run's own experiment if this call has changed it: its files fill the days before the others.
    Values are stored as they were read, so that the user can still overrule the quality control.
    """
    known = _stored(data, folder.root / HISTORY)
    if usual:
        with suppress(InputError):  # they may be gone, or hold none of the days needed
            known = _extended(_joined(usual, data, known)[0], known)
    remembered, flows = _joined(experiment, data, known)
    forcing = remembered[0]
    sound = control_later(data.basin, forcing, _as_fitted(flows, data), data.periods, experiment.quality)
    if keep and len(forcing.days) >= len(known[0].days):
        with folder.file(HISTORY) as path:
            save_inputs(*remembered, path, run=_fingerprint(data), gauges=data.gauges)
    return evolve(sound, forcing=evolve(sound.forcing, notes=forcing.notes))


def _as_fitted(flows: Floats, data: Data) -> Floats:
    """With the run's own calibration days, for the control to learn from, and without gauges that it left out whole."""
    rows = np.flatnonzero(data.within("calibration")[: len(flows)])
    flows = np.where(np.isfinite(data.observed).any(axis=0), flows, np.nan)
    flows[rows] = data.observed[rows]
    return flows


def _stored(data: Data, path: Path) -> Series:
    """The history. If it dates from an earlier run, it only adds the days after this run's own."""
    own = data.forcing, data.observed
    if not path.exists():
        return own
    forcing, observed = load_inputs(path, "delete it, and forecast from files that reach back to the run's last day")
    with np.load(path) as stored:
        run, gauges = str(stored.get("run")), list(stored.get("gauges", data.gauges))
    if run == _fingerprint(data):
        return forcing, observed
    columns = dict(zip(gauges, observed.T, strict=True)) if len(gauges) == observed.shape[1] else {}
    flows = np.column_stack([columns.get(name, np.full(len(observed), np.nan)) for name in data.gauges])
    return _extended(own, (forcing, flows))


def _extended(first: Series, second: Series) -> Series:
    """The first, and then the later days of the second if they follow on."""
    later = slice(int(np.searchsorted(second[0].days, first[0].days[-1], side="right")), None)
    if len(second[1][later]) and (joined := continued(first[0], second[0].rows(later))):
        return joined, np.vstack([first[1], second[1][later]])
    return first


def _joined(experiment: Experiment, data: Data, known: Series) -> tuple[Series, Floats]:
    """The known days continued by the files; and the discharge to forecast from, in which a lost file is silent."""
    forcing, observed = known
    files = experiment.forcing.load(data.basin, Period(forcing.period.start, ALL_TIME.end))
    if not (joined := continued(forcing, files)):
        raise InputError(
            f"forcing: the weather so far covers {forcing.period} and the files {files.period}; they must have the "
            "same stations, and leave no day between them. Days given by --weather are remembered only with --keep"
        )
    present = {
        name: gauge if gauge.discharge and files_of(gauge.discharge.file) else evolve(gauge, discharge=None)
        for name, gauge in experiment.gauges.items()
    }
    flows = load_discharge(evolve(experiment, gauges=present), data.basin, joined.period)
    flows = np.where((joined.days < np.datetime64(data.periods.span.start))[:, None], np.nan, flows)
    reporting = np.isfinite(flows).any(axis=0)
    earlier = np.vstack([observed, np.full(flows.shape, np.nan)])[: len(flows)]
    flows = np.where(~np.maximum.accumulate(np.isfinite(flows)) & reporting, earlier, flows)
    return (evolve(joined, notes=files.notes), np.where(reporting, flows, earlier)), flows


def _fingerprint(data: Data) -> str:
    return digest(
        data.forcing.days, [each.values for each in data.forcing.variables.values()], data.observed, data.gauges
    )
