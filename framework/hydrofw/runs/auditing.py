"""Disturbing the future and the test period, to show that nothing earlier depends on them."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from attrs import evolve

from hydrofw.contracts.arrays import Bools, Floats
from hydrofw.contracts.errors import InputError
from hydrofw.contracts.period import Period
from hydrofw.contracts.screen import SILENT, Screen
from hydrofw.fitting.fitted import FittedModels, predict_all
from hydrofw.fitting.planning import plan_all
from hydrofw.fitting.regulated import with_regulation
from hydrofw.fitting.storage import fit_all
from hydrofw.forecasting.chain import ForecastChain
from hydrofw.forecasting.weather import load_weather_forecasts
from hydrofw.inputs.climate import changed
from hydrofw.inputs.loading import Data, controlled, read
from hydrofw.manifest.reading import Manifest, read_manifest
from hydrofw.quality.control import control_values
from hydrofw.regulation.operation import Regulation
from hydrofw.store.folder import Folder

TOLERANCE = 1e-6
"""Of the largest value: rounding in float32 may differ with the length of a batch."""
CUTS = (0.2, 0.5, 0.8)
ISSUES_CHECKED = 20
Finding = tuple[str, str, float]


def audit(
    manifest: Path | str,
    only: Sequence[str] = (),
    overrides: Mapping[str, object] | None = None,
    *,
    screen: Screen = SILENT,
) -> pd.DataFrame:
    """Do what `hydrofw audit` does: a row for each check and model, with its `change` and whether it `passed`."""
    checked = read_manifest(manifest, overrides, only)
    if not checked.experiment.periods.test:
        raise InputError("periods.test: missing; the audit disturbs the test period")
    measured, overrules = read(checked.experiment, screen), checked.experiment.quality
    data = controlled(measured, overrules)
    tested = np.flatnonzero(data.within("test"))
    cuts = [int(tested[int(share * (len(tested) - 1))]) for share in CUTS]
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        folder, other = Folder(Path(first)), Folder(Path(second))
        models = fit_all(checked, data, plan_all(checked, data), folder, screen)
        screen.say("Fitting again, with the test period's discharge multiplied by 100.")
        factor = np.where(data.within("test"), 100, 1)[:, None]
        inflated = controlled(evolve(measured, observed=measured.observed * factor), overrules)
        refitted = fit_all(checked, inflated, plan_all(checked, inflated), other, screen)
        flows, again = (predict_all(each, data.basin, data.forcing) for each in (models, refitted))
        findings = [
            *(("refitted with other test flows", n, _change(flows[n].discharge, again[n].discharge)) for n in models),
            *_reads_the_gauge(checked),
        ]
        with screen.task("disturbing the future") as progress:
            for done, cut in enumerate(cuts):
                progress(done, len(cuts))
                findings += [
                    *_weather(checked, measured, cut),
                    *_control(checked, measured, cut),
                    *_models(checked, data, models, cut, folder),
                ]
    table = pd.DataFrame(findings, columns=["check", "model", "change"])
    table = table.groupby(["check", "model"], sort=False, as_index=False).max()
    return table.assign(passed=table["change"] <= TOLERANCE)


def _change(before: Floats, after: Floats) -> float:
    if before.shape != after.shape or (np.isnan(before) != np.isnan(after)).any():
        return np.inf
    return float(np.nan_to_num(np.abs(after - before)).max() / max(np.nan_to_num(np.abs(before)).max(), 1e-300))


def _reads_the_gauge(manifest: Manifest) -> Iterator[Finding]:
    """A model that opens the discharge file itself is beyond the reach of the other checks."""
    gauges = {file for key, file in manifest.files.items() if key.startswith("gauges.")}
    for name in manifest.models:
        own = {file for key, file in manifest.files.items() if key.startswith(f"{manifest.key_of(name)}.")}
        if own:
            yield "given no discharge file", name, np.inf if own & gauges else 0.0


def _weather(manifest: Manifest, data: Data, cut: int) -> Iterator[Finding]:
    start = data.forcing.period.start
    short = manifest.experiment.forcing.load(data.basin, Period(start, start + timedelta(days=cut)))
    whole = data.forcing.during(short.period)
    change = max(_change(each.values, short[name].values) for name, each in whole.variables.items())
    yield "weather read up to a day only", "forcing", change


def _disturbed(data: Data, flow_days: Bools, weather_days: Bools) -> Data:
    forcing = changed(data.forcing, 8.0 * weather_days, 1 + 2.0 * weather_days)
    return evolve(data, forcing=forcing, observed=np.where(flow_days[:, None], data.observed * 100, data.observed))


def _other_records(regulation: Regulation, last_day: np.datetime64) -> Regulation:
    """With the structures' later releases and withdrawals tripled."""
    records = regulation.records.items()
    return evolve(
        regulation, records={n: evolve(r, values=r.values * (1 + 2 * (r.days > last_day))) for n, r in records}
    )


def _control(manifest: Manifest, measured: Data, cut: int) -> Iterator[Finding]:
    """A calibration period that comes later is left alone, since the control learns from it."""
    later = (np.arange(len(measured.forcing.days)) > cut) & measured.within("test")
    before, after = (
        control_values(each.basin, each.forcing, each.observed, each.periods, manifest.experiment.quality)
        for each in (measured, _disturbed(measured, later, later))
    )
    series = [(each.values, after.forcing[name].values) for name, each in before.forcing.variables.items()]
    change = max(
        _change(one[: cut + 1], other[: cut + 1]) for one, other in (*series, (before.observed, after.observed))
    )
    yield "values left out with another future", "quality control", change


def _models(manifest: Manifest, data: Data, models: FittedModels, cut: int, folder: Folder) -> Iterator[Finding]:
    day = np.arange(len(data.forcing.days))
    altered = with_regulation(models, data.regulation and _other_records(data.regulation, data.forcing.days[cut]))
    flows = predict_all(models, data.basin, data.forcing)
    later = predict_all(altered, data.basin, _disturbed(data, day > cut, day > cut).forcing)
    for name in models:
        change = _change(flows[name].discharge[: cut + 1], later[name].discharge[: cut + 1])
        yield "simulated with other later weather", name, change
    if not (settings := manifest.experiment.forecast):
        return
    chain = ForecastChain(manifest, load_weather_forecasts(settings, data.basin), data.for_fitting, models, folder)
    if len(issues := np.flatnonzero(chain.can_issue(data.forcing.days[: cut + 1], settings.mode))[-ISSUES_CHECKED:]):
        other = _disturbed(data, day > cut, day > cut + settings.horizon * (settings.mode == "observed"))
        history = chain.history(other.forcing, other.observed, predict_all(altered, data.basin, other.forcing))
        after = chain.issue(settings.mode, history, issues, altered)
        for name, one in chain.issue(settings.mode, chain.history(data.forcing, data.observed, flows), issues).items():
            change = max(_change(one.discharge, after[name].discharge), _change(one.quantiles, after[name].quantiles))
            yield "forecast with another future", name, change
