"""What a learner reads: the weather, the season, rough stores and other models' flows, up to each day."""

from collections.abc import Iterator, Mapping
from threading import Lock
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen
from cachetools import LRUCache, cached

from hydrofw import (
    DAYS_PER_YEAR,
    SECONDS_PER_DAY,
    Basin,
    Days,
    Floats,
    Flows,
    InputError,
    Inputs,
    Outlook,
    day_of_year,
    digest,
)
from hydrofw_rnn.stores import Bands, Memory, snow_and_soil

MOST_STATIONS = 100
DELAYS = {
    "rain": (2, 8),
    "runoff": (1, 4, 16, 64),
    "snow_warmth": (2, 8, 32),
    "ice_warmth": (2, 8),
    "snowfall": (5,),
    "temperature": (4,),
}
"""The time constants, in days, with which each signal is smoothed."""
MEMBER_DELAYS = (1, 8)
CARRIERS = ("runoff 1", "runoff 4", "runoff 16", "snow_warmth 2", "ice_warmth 2")


class Table(NamedTuple):
    """Both are [day, ..., gauge, column]. A prediction is the sum of the carriers, each times a learned factor.

    The first carrier is 1. The others grow with the flow, so a bounded network can follow floods beyond any it saw.
    """

    inputs: Floats
    carriers: Floats
    level: Floats
    """[day, ..., gauge] the first member's flow, or 0 without members; NaN where any member has none."""


@frozen(kw_only=True)
class Features:
    """The columns that were chosen at the fit, by name, so that their order in later files does not matter."""

    variables: tuple[str, ...]
    stations: Mapping[str, tuple[str, ...]]
    """Per variable, the sources that are read one by one."""
    mean: bool
    season: bool
    stores: bool
    members: Mapping[str, tuple[str, ...]]
    """The components of each member."""
    gauges: tuple[str, ...]

    def past(self, inputs: Inputs) -> Table:
        return self._replayed(inputs)[0]

    # Scores, bands, combiners and forecasts all ask for the same days.
    @cached(LRUCache(4), lambda self, inputs: digest(self, evolve(inputs, out_of_sample=False)), Lock())
    def _replayed(self, inputs: Inputs) -> tuple[Table, Memory]:
        if (gauges := [gauge.name for gauge in inputs.basin.gauges]) != list(self.gauges):
            raise InputError(f"the model was fitted for the gauges {list(self.gauges)}, not {gauges}; fit it again")
        weather = {name: variable.values for name, variable in inputs.forcing.variables.items()}
        memory = Memory()
        return self._table(inputs, inputs.forcing.days, weather, inputs.members, memory), memory

    def ahead(self, history: Inputs, outlook: Outlook) -> Iterator[Table]:
        """For each trace, [lead, issue, gauge, column]."""
        _, memory = self._replayed(history)
        days = history.forcing.days[outlook.issues] + np.arange(1, outlook.horizon + 1)[:, None]
        given = [*outlook.weather.values(), *(outlook.members[name].discharge for name in self.members)]
        for trace in range(max(map(len, given))):

            def picked(values: Floats, trace: int = trace) -> Floats:
                return np.asarray(values[trace % len(values)]).swapaxes(0, 1)

            members = {
                name: Flows(picked(flows.discharge), {part: picked(each) for part, each in flows.components.items()})
                for name, flows in outlook.members.items()
            }
            weather = {name: picked(values) for name, values in outlook.weather.items()}
            yield self._table(history, days, weather, members, memory.at(outlook.issues))

    def _table(
        self, history: Inputs, days: Days, weather: Mapping[str, Floats], members: Mapping[str, Flows], memory: Memory
    ) -> Table:
        basin, forcing = history.basin, history.forcing
        means = {name: each @ forcing[name].source_weights(basin.shares).T for name, each in weather.items()}
        columns: dict[str, Floats] = {name: means[name] for name in self.variables if self.mean}
        for name, stations in self.stations.items():
            found = positions(stations, forcing[name].names, f"{name} source")
            columns |= {
                f"{name} {source}": weather[name][..., [index]] for source, index in zip(stations, found, strict=True)
            }
        angle = 2 * np.pi * (day_of_year(days)[..., None] - 172) / DAYS_PER_YEAR
        if self.season:
            columns |= {"summer": np.cos(angle), "autumn": np.sin(angle)}
        if len(self.gauges) > 1:
            columns |= {f"at {gauge}": row for gauge, row in zip(self.gauges, np.eye(len(self.gauges)), strict=True)}
        flows, carriers, level = self._flows(basin, members)
        columns |= flows
        if self.stores:
            summer = np.cos(angle) * np.copysign(1, basin.latitude)
            columns |= snow_and_soil(memory, Bands.of(basin, forcing["temperature"]), means, summer)
            delays = DELAYS | {f"{name} flow": MEMBER_DELAYS for name in self.members}
            signals = {**means, **columns}
            lagged = [(name, delay) for name, each in delays.items() for delay in each]
            stacked = np.stack([signals[name] for name, _ in lagged], axis=-1)
            smooth = memory.smooth("delays", stacked, np.array([delay for _, delay in lagged], dtype=float))
            columns |= {f"{name} {delay}": smooth[..., index] for index, (name, delay) in enumerate(lagged)}
            carriers = carriers or list(CARRIERS)
        ones = np.ones_like(means["precipitation"])
        return Table(
            np.stack([ones * column for column in columns.values()], axis=-1),
            np.stack([ones, *(columns[name] for name in carriers if self.stores)], axis=-1),
            level * ones,
        )

    def _flows(self, basin: Basin, members: Mapping[str, Flows]) -> tuple[dict[str, Floats], list[str], Floats]:
        """The members' columns in mm/d, those of them that are carriers, and the level."""
        columns: dict[str, Floats] = {}
        carriers: list[str] = []
        level: Floats = np.zeros(1)
        for name, parts in reversed(list(self.members.items())):
            flows = members[name]
            positions(parts, tuple(flows.components), f"component of {name}")
            level = with_gaps_of(level, flows.discharge * depth_per_flow(basin))
            named = {"flow": flows.discharge} | {f"part {part}": flows.components[part] for part in parts}
            columns |= {f"{name} {key}": np.nan_to_num(each) * depth_per_flow(basin) for key, each in named.items()}
            carriers += [f"{name} {key}" for key in named] + [f"{name} flow {delay}" for delay in MEMBER_DELAYS]
        return columns, carriers, level


def used_sources(inputs: Inputs, variables: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """Per variable, the names of the sources that the basin draws on."""
    found = {}
    for name in variables:
        variable = inputs.forcing[name]
        found[name] = tuple(sorted(variable.names[index] for index in np.unique(variable.index[variable.weight > 0])))
        if len(found[name]) > MOST_STATIONS:
            raise InputError(
                f'weather = "stations" would read {len(found[name])} series of {name}, and at most {MOST_STATIONS} '
                'are allowed; use weather = "mean"'
            )
    return found


def positions(wanted: tuple[str, ...], present: tuple[str, ...], kind: str) -> list[int]:
    if missing := [name for name in wanted if name not in present]:
        raise InputError(
            f"the model was fitted with the {kind} {missing[0]!r}, but there are now {list(present)}; "
            "give the same ones, or fit again"
        )
    return [present.index(name) for name in wanted]


def with_gaps_of(pattern: Floats, values: Floats) -> Floats:
    return np.where(np.isnan(pattern), np.nan, values)


def depth_per_flow(basin: Basin) -> Floats:
    """[gauge] mm/d for each m³/s."""
    return 1000 * SECONDS_PER_DAY / basin.gauge_area
