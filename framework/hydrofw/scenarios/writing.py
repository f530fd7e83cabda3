"""The folder `scenarios` of a run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.period import Period, month_of_year
from hydrofw.contracts.screen import Screen
from hydrofw.design.writing import Design
from hydrofw.evaluation.tables import by_gauge, write_by_gauge, write_model
from hydrofw.fitting.fitted import Calibrated, FittedModels
from hydrofw.inputs.loading import Data
from hydrofw.scenarios.climates import COMPARED_YEARS, Climate, last_years
from hydrofw.scenarios.indicators import PEAK_WINDOW_YEARS, Indicators, annual, ice_at_end, peak_water, running_mean
from hydrofw.scenarios.members import Outcome, lean_outcome, whole_outcome
from hydrofw.scenarios.spread import changes, future_figures, interval
from hydrofw.store.folder import Folder

Parts = Iterator[tuple[str, pd.DataFrame]]
"""Rows, each lot with the name of its file or period."""


def write_scenarios(
    climates: Sequence[Climate],
    designs: Mapping[str, Design],
    data: Data,
    models: FittedModels,
    folder: Folder,
    screen: Screen,
) -> None:
    parts = defaultdict(list)
    process = {name: fitted.model for name, fitted in models.items() if isinstance(fitted.model, Calibrated)}
    for name, model in process.items():
        for file, rows in _model_tables(name, model, climates, designs, data, folder, screen):
            parts[file].append(rows)
    tables = {file: pd.concat(each, ignore_index=True) for file, each in parts.items()}
    if "members" in tables:
        tables |= {"changes": changes(tables["members"]), "climates": pd.DataFrame(map(_description, climates))}
    if "changes" in tables and designs:
        today = []
        for gauge, design in designs.items():
            nearest = next(name for name in (design.model, *models[design.model].members, *models) if name in process)
            today.append(design.figures.reset_index().assign(gauge=gauge, model=nearest))
        tables["design"] = future_figures(pd.concat(today), tables["changes"])
    for file, table in tables.items():
        folder.table(f"scenarios/{file}.csv", table)


def _model_tables(
    name: str,
    model: Calibrated,
    climates: Sequence[Climate],
    designs: Mapping[str, Design],
    data: Data,
    folder: Folder,
    screen: Screen,
) -> Parts:
    span, courses = data.periods.span, defaultdict(list)
    with screen.task(f"{name}: other climates") as progress:
        run = whole_outcome(model, data.basin, data.forcing)
        indicators = Indicators(data, designs, run, range(1, len(model.parameter_sets) + 1) or range(1))
        yield from _components({"scenario": "reference", "model": name}, run, span, data.gauges)
        for done, climate in enumerate(climates):
            progress(done, len(climates), f"{climate.climate_model} {climate.name}".strip())
            labels = {"scenario": climate.name, "model": name}
            outcome = (lean_outcome if climate.climate_model else whole_outcome)(model, data.basin, climate.weather())
            if not climate.climate_model:
                yield from _components(labels, outcome, climate.period, data.gauges)
                _write_days(folder, name, climate, outcome, data)
            years, means = annual(outcome, Period(min(span.start, climate.period.start), climate.period.end))
            courses[climate.name].append((years, {key: means[key] for key in ("discharge", *outcome.ice)}))
            like = lean_outcome(model, data.basin, climate.reference_weather()) if climate.reference_weather else run
            for period, rows in _figures(indicators, climate, outcome, like, peak_water(years, means)):
                keys = labels | {"climate_model": climate.climate_model, "period": period}
                yield "members", pd.DataFrame({**keys, **rows})
    for scenario, series in courses.items():
        yield "course", _course({"scenario": scenario, "model": name}, series, data.gauges)


def _figures(
    indicators: Indicators, climate: Climate, outcome: Outcome, like: Outcome, peak: dict[str, Floats]
) -> Parts:
    """By period. Ice is compared with the run's own, from which it carries on; peak water goes with the last period."""
    run, ice = indicators.run, ice_at_end(indicators.run, climate.period)
    yield "reference", indicators.of(like, climate.reference, ice)
    if like is not run:
        yield "run", indicators.of(run, climate.reference, ice)
    for period in climate.compared:
        # Across a long gap the peak may lie in years whose weather is made up.
        with_peak = period == climate.compared[-1] and climate.bridged_years < PEAK_WINDOW_YEARS
        rows = indicators.of(outcome, period, ice_at_end(outcome, period) | (peak if with_peak else {}))
        season = len(period) < 365 <= len(climate.reference)  # which compares only month by month
        yield _years(period), rows.drop(columns=["temperature", "precipitation", "mean"] * season)


def _rows(labels: Mapping[str, str], axes: Mapping[str, Sequence[Any]], values: Mapping[str, Floats]) -> pd.DataFrame:
    """A row for each element of arrays that have these axes."""
    keys = pd.MultiIndex.from_product(list(axes.values()), names=list(axes)).to_frame(index=False)
    return pd.DataFrame({**labels, **keys, **{name: each.ravel() for name, each in values.items()}})


def _components(labels: Mapping[str, str], outcome: Outcome, period: Period, gauges: Sequence[str]) -> Parts:
    """Discharge and its components by year, by month and over the last thirty years. Set 0 is the members' mean."""

    def with_mean(values: Floats) -> Floats:
        return np.concatenate([values.mean(axis=0, keepdims=True), values]) if len(values) > 1 else values

    years, means = annual(outcome, period)
    means = {name: with_mean(each) for name, each in means.items()}
    axes: dict[str, Sequence[Any]] = {"set": range(len(means["discharge"])), "gauge": gauges}
    summary = {
        name: each[..., -1 if name in outcome.ice else -COMPARED_YEARS :].mean(2) for name, each in means.items()
    }
    yield "summary", _rows(labels, axes, summary | peak_water(years, means))
    yield "annual", _rows(labels, axes | {"year": years}, means)
    day_months = month_of_year(outcome.forcing.days) * last_years(period).holds(outcome.forcing.days)
    months = np.unique(day_months[day_months > 0]).tolist()
    regime = {
        name: with_mean(np.stack([each[:, day_months == month].mean(axis=1, dtype=float) for month in months], axis=2))
        for name, each in {"discharge": outcome.discharge, **outcome.components}.items()
    }
    yield "regime", _rows(labels, axes | {"month": months}, regime)


def _write_days(folder: Folder, name: str, climate: Climate, outcome: Outcome, data: Data) -> None:
    assert outcome.simulation
    place, days = f"scenarios/{climate.name}/{name}", outcome.forcing.days
    discharge = by_gauge(data.basin, days, {name: outcome.simulation.discharge}, climate.period)
    write_by_gauge(folder, f"{place}/discharge", discharge)
    write_model(folder, place, outcome.simulation, data.basin, days, climate.period)


def _course(
    labels: Mapping[str, str], series: Sequence[tuple[list[int], dict[str, Floats]]], gauges: Sequence[str]
) -> pd.DataFrame:
    """Each year's median and interval, over all climate models and sets. Discharge is a running mean."""
    (years, names), columns = series[0], dict[str, Floats]()
    for name in names:
        values = np.concatenate([means[name] for _, means in series])
        columns |= interval(name, running_mean(values) if name == "discharge" else values, 0)
    return _rows(labels, {"gauge": gauges, "year": years}, columns)


def _description(climate: Climate) -> dict[str, object]:
    labels = {"scenario": climate.name, "climate_model": climate.climate_model, "reference": _years(climate.reference)}
    facts = dict.fromkeys(("common_years", "temperature_bias", "precipitation_bias"), np.nan) | {**climate.facts}
    return {**labels, **facts, "notes": " ".join(climate.notes)}


def _years(period: Period) -> str:
    return f"{period.start.year} to {period.end.year}"
