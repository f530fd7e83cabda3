"""Fitted models under other weather."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
from attrs import frozen

from hydrofw.contracts.errors import InputError
from hydrofw.contracts.period import ALL_TIME, Period
from hydrofw.evaluation.tables import by_gauge, write_by_gauge, write_model
from hydrofw.fitting.fitted import Calibrated, predict_all
from hydrofw.inputs.climate import unfamiliar
from hydrofw.inputs.joining import led_in
from hydrofw.quality.control import control_later
from hydrofw.quality.findings import sentences, table
from hydrofw.runs.reopening import reopen
from hydrofw.store.folder import open_folder


@frozen(eq=False)
class Simulated:
    discharge: Mapping[str, pd.DataFrame]
    """For each gauge, by date, a column for each model, in m³/s."""
    notes: tuple[str, ...]


def simulate(
    run: Path | str,
    weather: Sequence[Path | str] = (),
    overrides: Mapping[str, object] | None = None,
    start: date | None = None,
    end: date | None = None,
    out: Path | str | None = None,
    *,
    trust_plugins: bool = False,
) -> Simulated:
    """Do what `hydrofw simulate` does, over all the days that the weather covers unless told otherwise."""
    manifest, data, models = reopen(run, overrides, weather, trust_plugins=trust_plugins)
    other = manifest.experiment.forcing.load(data.basin, Period(start or ALL_TIME.start, end or ALL_TIME.end))
    period = other.period
    if (start or period.start, end or period.end) != (period.start, period.end):
        raise InputError(f"forcing: of the days asked for, the weather covers only {period}; change --start or --end")
    joined = led_in(data.forcing, other)
    unmeasured = np.full((len(joined.days), len(data.gauges)), np.nan)
    sound = control_later(data.basin, joined, unmeasured, data.periods, manifest.experiment.quality)
    forcing, notes = sound.forcing, [*other.notes, *sentences(sound.findings, period)]
    process = {name: fitted for name, fitted in models.items() if isinstance(fitted.model, Calibrated)}
    if len(process) < len(models) and (
        difference := unfamiliar(data.basin, data.for_fitting.forcing, forcing.during(period))
    ):
        notes.append(f"Learned models and corrections are left out: this weather {difference}.")
        if not (models := process):
            raise InputError(f"{notes[-1]} Only a process model can be trusted with it")
    flows = predict_all(models, data.basin, forcing)
    tables = by_gauge(data.basin, forcing.days, {name: each.discharge for name, each in flows.items()}, period)
    if out:
        names = ("discharge", "models", "quality.csv", *(f"discharge/{name}.csv" for name in tables))
        with open_folder(Path(out), names) as folder:
            folder.table("quality.csv", table(sound.findings))
            write_by_gauge(folder, "discharge", tables)
            for name, own in flows.items():
                write_model(folder, f"models/{name}", own, data.basin, forcing.days, period)
    return Simulated(tables, tuple(notes))
