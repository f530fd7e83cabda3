"""Every morning: the newest observations in, a forecast and a bulletin out. No model is fitted again."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
from attrs import evolve, frozen
from threadpoolctl import threadpool_limits

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.digest import files_of
from hydrofw.contracts.errors import InputError
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.period import Period
from hydrofw.manifest.experiment import Experiment
from hydrofw.manifest.forecast import Forecast
from hydrofw.store.folder import Folder, open_folder
from hydrofw.store.inputs import load_inputs, save_inputs
from hydrofw.workflow.fitting.fitted import predict_all
from hydrofw.workflow.forecasting.checkpoints import resume
from hydrofw.workflow.forecasting.finishing import Issued
from hydrofw.workflow.forecasting.service import Service
from hydrofw.workflow.forecasting.updating import DEAD_AFTER_DAYS
from hydrofw.workflow.forecasting.weather import LABELS, read_archive
from hydrofw.workflow.inputs.loading import Data, load_discharge
from hydrofw.workflow.inputs.plausibility import refuse_implausible
from hydrofw.workflow.reopening import continued, newest_weather, reopen
from hydrofw.workflow.results.bands import LEVELS, exceedance
from hydrofw.workflow.screen import SILENT, Screen

HISTORY = "operations/history.npz"
SHOWN_LEVELS = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95)
SHOWN_DAYS = 21


@frozen(eq=False)
class Bulletin:
    issue: date
    table: pd.DataFrame
    """A row for each gauge, model and lead."""
    notes: tuple[str, ...]
    page: Path


def forecast(
    run: Path | str,
    issue: date | None = None,
    weather: Sequence[Path | str] = (),
    overrides: Mapping[str, object] | None = None,
    *,
    screen: Screen = SILENT,
) -> Bulletin:
    """Do what `hydrofw forecast` does. The issue day is by default the last with weather, and today at the latest."""
    manifest, data, fleet = reopen(run, overrides, weather)
    experiment, settings = manifest.experiment, manifest.experiment.forecast
    if settings is None:
        raise InputError(f"{run}: its manifest has no [forecast] table; add one and run it again")
    with open_folder(Path(run)) as folder, threadpool_limits(1, "blas"):
        forcing, observed = _newest(experiment, data, folder)
        issue = issue or min(forcing.period.end, date.today())
        if not data.periods.span.start <= issue <= forcing.period.end:
            raise InputError(f"--issue {issue}: give a day from {data.periods.span.start} to {forcing.period.end}")
        service = Service(settings, read_archive(settings), data.for_fitting, fleet, folder, screen)
        mode, row = _mode(service, forcing, issue), (issue - forcing.period.start).days
        used = row + 1 + (settings.horizon if mode == "observed" else 0)
        forcing, observed = (
            forcing.rows(slice(used)),
            np.where(np.arange(used)[:, None] <= row, observed[:used], np.nan),
        )
        resumed = resume(fleet, data.basin, forcing, row, folder)
        flows = predict_all(resumed, data.basin, forcing)
        issued = service.issue(mode, service.history(forcing, observed, flows), np.array([row]), resumed)

        table = _table(service, mode, issue, issued)
        notes = (f"The weather after {issue} is {LABELS[mode]}.", *_gauge_notes(settings, data, observed[: row + 1]))
        shown = slice(max(row - SHOWN_DAYS, 0), row + 1)
        lately = pd.DataFrame(observed[shown], index=forcing.days[shown], columns=data.gauges)
        folder.table(f"operations/{issue}/forecast.csv", table)
        from hydrofw.report.bulletin import write_bulletin

        page = folder.root / "operations" / str(issue) / "bulletin.html"
        write_bulletin(page, experiment.name, table, lately, settings.thresholds, notes)
        if page.parent == max((folder.root / "operations").glob("????-??-??")):
            with folder.file("operations/latest.html") as latest:
                latest.write_bytes(page.read_bytes())
    return Bulletin(issue, table, notes, page)


def _newest(experiment: Experiment, data: Data, folder: Folder) -> tuple[Forcing, Floats]:
    """All days so far. The files as they are now win over what was stored, and say where the record ends."""
    stored = folder.root / HISTORY
    forcing, observed = load_inputs(stored) if stored.exists() else (data.forcing, data.observed)
    if len(forcing.days) < len(data.forcing.days) or not continued(data.forcing, forcing):
        forcing, observed = data.forcing, data.observed
    newest = newest_weather(experiment, data.basin, forcing.period.start)
    if not (joined := continued(forcing, newest)):
        raise InputError(
            f"forcing: the weather so far covers {forcing.period} and the files {newest.period}; they must have the "
            "same stations, and leave no day between them"
        )
    present = {
        name: gauge if gauge.discharge and files_of(gauge.discharge.file) else evolve(gauge, discharge=None)
        for name, gauge in experiment.gauges.items()
    }
    flows = load_discharge(evolve(experiment, gauges=present), data.basin, joined.period)
    flows = np.where((joined.days < np.datetime64(data.periods.span.start))[:, None], np.nan, flows)
    refuse_implausible(data.basin, joined)
    before_file = ~np.maximum.accumulate(np.isfinite(flows)) & np.isfinite(flows).any(axis=0)
    earlier = np.vstack([observed, np.full(flows.shape, np.nan)])[: len(flows)]
    flows = np.where(before_file, earlier, flows)
    if len(joined.days) >= len(forcing.days):
        with folder.file(HISTORY) as path:
            save_inputs(joined, np.where(np.isfinite(flows).any(axis=0), flows, earlier), path)
    return joined, flows


def _mode(service: Service, forcing: Forcing, issue: date) -> str:
    """The manifest's weather if there is any for this day's leads, and otherwise none."""
    settings = service.settings
    if service.archive:
        return "file" if service.archive.covers(Period(issue, issue).days)[0] else "none"
    return settings.mode if (forcing.period.end - issue).days >= settings.horizon else "none"


def _table(service: Service, mode: str, issue: date, issued: Mapping[str, Issued]) -> pd.DataFrame:
    leads, lessons, tables = np.array(service.settings.leads), service.finisher(mode).lessons, []
    for at, gauge in enumerate(service.data.gauges):
        served = {name: each for name, each in issued.items() if np.isfinite(each.discharge[0, :, at]).all()}
        errors = {
            name: sum(each.variance for each in lessons if (each.model, each.gauge) == (name, at)) for name in served
        }
        best = min(
            reversed(errors), key=lambda name: (served[name].doubt[0, at] > 0.1, errors[name] or np.inf), default=None
        )
        for name, each in served.items():
            quantiles = each.quantiles[0, leads - 1, at]
            columns = {"issue_date": np.datetime64(issue), "lead": leads, "valid_date": np.datetime64(issue) + leads}
            columns |= {
                "gauge": gauge,
                "model": name,
                "best": name == best,
                "discharge": each.discharge[0, leads - 1, at],
            }
            columns |= {f"q{level * 100:02.0f}": quantiles[:, LEVELS.tolist().index(level)] for level in SHOWN_LEVELS}
            columns |= {"weather": mode, "updated": bool(each.freshness[0, at])}
            thresholds = service.settings.thresholds.get(gauge, ())
            tables.append(pd.DataFrame(columns | {f"odds_over_{t:g}": exceedance(quantiles, t) for t in thresholds}))
    return pd.concat(tables, ignore_index=True)


def _gauge_notes(settings: Forecast, data: Data, observed: Floats) -> list[str]:
    notes = []
    for gauge, flows, gauged in zip(data.gauges, observed.T, data.gauged, strict=True):
        silent = int(np.append(np.isfinite(flows[::-1]), True).argmax())
        if not gauged:
            notes.append(f"{gauge} has no record to learn from, so no gauge update was applied and it has no bands.")
        elif silent >= DEAD_AFTER_DAYS or not settings.update:
            reason = "has no recent discharge" if settings.update else "is not to be used"
            notes.append(f"{gauge} {reason}, so no gauge update was applied.")
        elif silent:
            notes.append(f"{gauge} last reported {silent} day(s) before the issue day, so its update is weaker.")
    return notes
