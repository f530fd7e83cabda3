"""Declared rules for gaps at stations. A filled day depends on that day and earlier ones only."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from attrs import evolve

from hydrofw import Floats, Period
from hydrofw.io import which_days
from hydrofw_forcing.choices import Rule
from hydrofw_forcing.evaporation import LAPSE_RATE
from hydrofw_forcing.sources import Sources

PREVIOUS_DAYS = 3
MOST_DONORS = 12
_PRIOR = {"temperature": 10.0, "precipitation": 30.0}
"""The prior's weight, in days or mm of overlap, in the difference or ratio between a station and a donor."""
_HOW = {
    "stations": "from other stations",
    "grid": "from the grid",
    "previous": "with the last value before the gap",
    "climatology": "with the mean of that calendar month so far",
    "zero": "with zero",
}


def filled(
    weather: Mapping[str, Sources], rules: Sequence[Rule], period: Period, grid: Mapping[str, Sources] | None
) -> tuple[dict[str, Sources], list[str]]:
    """The weather with its gaps filled, and a note on each filling within the period."""
    result, notes = {}, []
    for variable, sources in weather.items():
        donors = grid.get(variable) if grid else None
        if donors:
            days = sources.values.index.union(donors.values.index)
            sources = evolve(sources, values=sources.values.reindex(days).asfreq("D"))
        values = sources.values
        for rule in rules:
            if not (gaps := values.isna()).any(axis=None):
                break
            values = values.fillna(_estimate(rule, variable, sources, donors))
            changed = (gaps & values.notna()).reindex(pd.DatetimeIndex(period.days), fill_value=False)
            notes += [
                f"Filled {variable} at {name} {_HOW[rule]} {which_days(days.to_numpy(), period.days)}."
                for name, days in changed.items()
                if days.any()
            ]
        result[variable] = evolve(sources, values=values)
    return result, notes


def _estimate(rule: Rule, variable: str, sources: Sources, grid: Sources | None) -> pd.DataFrame:
    """[day, source] from measured values alone; NaN where the rule does not apply."""
    measured = sources.values
    if donors := {"stations": sources, "grid": grid}.get(rule):
        columns = {name: _from_donors(variable, sources, index, donors) for index, name in enumerate(measured.columns)}
        return pd.DataFrame(columns, measured.index)
    if rule == "previous" and variable != "precipitation":
        estimate = measured.ffill(limit=PREVIOUS_DAYS)
    elif rule == "zero" and variable == "precipitation":
        estimate = pd.DataFrame(0.0, measured.index, measured.columns)
    elif rule == "climatology":
        estimate = (_monthly_cumsum(measured) / _monthly_cumsum(measured.notna())).fillna(measured.ffill())
    else:
        return measured
    # These rules only fill gaps inside a record; they do not extend it.
    return estimate.where(measured.ffill().notna() & measured.bfill().notna())


def _from_donors(variable: str, sources: Sources, index: int, donors: Sources) -> Floats:
    """[day] the donors' values, each adjusted by how it has compared with the station in that calendar month."""
    if not (own := sources.values.iloc[:, index]).hasnans:
        return own.to_numpy()
    apart = rise = sources.elevation[index] - donors.elevation
    if sources.position is not None and donors.position is not None:
        apart = np.hypot(*(donors.position - sources.position[index]).T)
    nearest = np.argsort(abs(apart), kind="stable")[: MOST_DONORS + 1]
    given, rise = donors.values.iloc[:, nearest].reindex(sources.values.index), rise[nearest]
    paired = given.notna().mul(own.notna(), axis=0)
    if variable == "temperature":
        given = given - LAPSE_RATE * rise
        adjusted = given + _monthly_cumsum(given.rsub(own, axis=0)) / (_monthly_cumsum(paired) + _PRIOR[variable])
    else:
        here, there = (
            _monthly_cumsum(each) + _PRIOR["precipitation"] for each in (paired.mul(own, axis=0), given[paired])
        )
        adjusted = given * here / there
    closeness = 1 / (apart[nearest] ** 2 + 100**2)
    return np.asarray(adjusted.mul(closeness).sum(axis=1, min_count=1) / adjusted.notna().mul(closeness).sum(axis=1))


def _monthly_cumsum(values: pd.DataFrame) -> pd.DataFrame:
    """The sum over the days up to each day that lie in its calendar month."""
    return values.astype(float).fillna(0).groupby(pd.DatetimeIndex(values.index).month).cumsum()
