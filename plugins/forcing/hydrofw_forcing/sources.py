"""From daily weather at points, whatever its origin, to a checked Forcing."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from attrs import frozen

from hydrofw import Basin, Floats, Forcing, InputError, Ints, Period, Problems, Variable
from hydrofw.io import Column, Field, Quantity, which_days
from hydrofw_forcing.choices import Formula
from hydrofw_forcing.evaporation import computed_pet
from hydrofw_forcing.grid import Grid
from hydrofw_forcing.places import farthest_points, weights
from hydrofw_forcing.stations import Station

Daily = TypeVar("Daily", pd.DataFrame, "pd.Series[float]")
LAI_HOLDS_DAYS = 62
FEW_SOURCES, MOST_SOURCES = 8, 100
"""Evaporation depends mostly on height, so with over 8 sources a cell takes only the nearest, of at most 100."""
_FILL_ADVICE = (
    'complete the file, or declare a rule under [forcing], such as fill = ["stations", "previous", "climatology"]'
)


@frozen(eq=False)
class Sources:
    """One variable at its points."""

    values: pd.DataFrame
    """[day, source] on consecutive days, NaN in gaps; the columns are the sources' names."""
    elevation: Floats
    position: Floats | None
    """[source, 2] metres east and north; None for a basin with no map."""
    origins: tuple[str, ...]
    """[source] the file and column, for messages."""

    def during(self, period: Period) -> pd.DataFrame:
        return self.values.reindex(pd.DatetimeIndex(period.days))


def series_to_read(source: Station | Grid, formula: Formula | None) -> Iterator[tuple[str, Any, Quantity, str]]:
    """For each series that is declared and needed: its name, its Column or Field, its quantity and daily statistic."""
    extremes = formula == "hargreaves" or not source.temperature
    series: tuple[tuple[str, object, Quantity, str], ...] = (
        ("precipitation", source.precipitation, "precipitation", "mean"),
        ("temperature", source.temperature, "temperature", "mean"),
        ("min", extremes and source.temperature_min, "temperature", "min"),
        ("max", extremes and source.temperature_max, "temperature", "max"),
        ("pet", not formula and source.pet, "pet", "mean"),
        ("lai", source.lai, "lai", "mean"),
    )
    return (each for each in series if isinstance(each[1], Column | Field))


def daily_lai(values: Daily) -> Daily:
    """Daily leaf area index: each value holds until the next, for at most `LAI_HOLDS_DAYS`."""
    days = pd.date_range(values.index[0], periods=len(values) + LAI_HOLDS_DAYS)
    return values.reindex(days).ffill(limit=LAI_HOLDS_DAYS)


def mean_and_range(low: Daily, high: Daily, where: str, formula: Formula | None) -> dict[str, Daily]:
    """The mean temperature of each day, and its range if the formula for evaporation needs that."""
    if formula != "hargreaves":
        return {"temperature": (low + high) / 2}
    if (reversed_ := pd.DataFrame(high - low < 0).any(axis=1)).any():
        raise InputError(
            f"{where}: the maximum temperature is below the minimum on {reversed_.sum()} days, first on "
            f"{reversed_.idxmax():%Y-%m-%d}; correct them, or swap the columns"
        )
    if (equal := pd.DataFrame(high - low).rolling(30, min_periods=min(10, len(low))).max().eq(0).any(axis=1)).any():
        raise InputError(
            f"{where}: the maximum temperature equals the minimum day after day, first up to "
            f'{equal.idxmax():%Y-%m-%d}, so Hargreaves\'s formula gives no evaporation; declare pet = "oudin"'
        )
    return {"temperature": (low + high) / 2, "range": high - low}


def assemble(
    basin: Basin,
    period: Period,
    weather: Mapping[str, Sources],
    formula: Formula | None,
    nearest: int = 4,
    notes: Sequence[str] = (),
    advice: str = _FILL_ADVICE,
) -> Forcing:
    """The Forcing over that part of the period which every source covers. A gap inside it is an error."""
    covered = _covered(weather, period)
    problems = Problems()
    for sources in weather.values():
        gaps = sources.during(covered).isna().to_numpy()
        origins = np.array(sources.origins)
        for origin in dict.fromkeys(origins[gaps.any(axis=0)]):
            missing = np.asarray(gaps[:, origins == origin].any(axis=1))
            problems.append(f"{origin}: no value {which_days(missing, covered.days)}; {advice}")
    problems.raise_any()
    known: dict[object, tuple[Ints, Floats]] = {}

    def variable(sources: Sources, count: int) -> Variable:
        """Variables at the same sources share their weights, which take a second on a large basin."""
        names, values = tuple(sources.values.columns), np.ascontiguousarray(sources.during(covered).to_numpy())
        if (key := (names, sources.elevation.tobytes(), count)) not in known:
            known[key] = weights(basin, sources.elevation, sources.position, count)
        index, weight = known[key]
        return Variable(values=values, names=names, elevation=sources.elevation, index=index, weight=weight)

    variables = {name: variable(sources, nearest) for name, sources in weather.items() if name != "range"}
    if "pet" not in variables:
        formula = formula or "oudin"
        basis = _thinned(weather.get("range", weather["temperature"]))
        points = variable(basis, nearest if len(basis.origins) <= FEW_SOURCES else 1)
        variables["pet"] = computed_pet(basin, covered, formula, points, weather["temperature"].values)
        notes = (*notes, f"Potential evaporation comes from temperature, by {formula.title()}'s formula.")
    return Forcing(covered.days, variables, tuple(notes))


def _thinned(sources: Sources) -> Sources:
    if sources.position is None or len(sources.position) <= MOST_SOURCES:
        return sources
    kept = farthest_points(sources.position, MOST_SOURCES)
    origins = tuple(sources.origins[index] for index in kept)
    return Sources(sources.values.iloc[:, kept], sources.elevation[kept], sources.position[kept], origins)


def _covered(weather: Mapping[str, Sources], period: Period) -> Period:
    """The period without the days before the last record begins and after the first one ends."""
    start, end = period.start, period.end
    spans = {}
    for sources in weather.values():
        present, days = sources.values.notna().to_numpy(), sources.values.index
        for origin, column in zip(sources.origins, present.T, strict=True):
            if not column.any():
                raise InputError(f"{origin}: there is no day with a whole set of values; check the column and its gaps")
            first, last = (day.date() for day in days[np.flatnonzero(column)[[0, -1]]])
            spans[origin], start, end = Period(first, last), max(start, first), min(end, last)
    if end < start:
        apart = [origin for origin, span in spans.items() if not span.overlaps(period)] or list(spans)
        raise InputError(
            *(
                f"{origin}: the values run from {spans[origin]}, but weather is needed from {period}; change the "
                'periods, complete the file, or with several stations declare fill = "stations"'
                for origin in apart[:10]
            )
        )
    return Period(start, end)
