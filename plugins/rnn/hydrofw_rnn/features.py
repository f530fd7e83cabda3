"""What a learner reads: the weather, the season, uncalibrated stores and other models' flows, up to each day."""

from collections.abc import Iterator, Mapping
from threading import Lock
from typing import NamedTuple

import numpy as np
from attrs import frozen
from cachetools import LRUCache, cached

from hydrofw import DAYS_PER_YEAR, Days, Floats, Flows, InputError, Inputs, Outlook, day_of_year, digest, to_depth
from hydrofw_rnn.recipe import Recipe
from hydrofw_rnn.stores import StoreStates, snow_and_soil

MOST_STATIONS = 100
MOST_VALUES, USUAL_INPUTS = 250_000_000, 30
"""Of days × gauges × inputs, which take about 8 GB. Each gauge adds an input that marks it to the usual ones."""
SOLSTICE = 172
"""21 June, as a day of the year."""
DELAYS = {
    "rain": (2, 8),
    "runoff": (1, 4, 16, 64),
    "snow_warmth": (2, 8, 32),
    "ice_warmth": (2, 8),
    "snowfall": (5,),
    "temperature": (4,),
}
"""The time constants, in days, with which each signal is smoothed."""
FLOW_DELAYS = (1, 8)
"""Likewise for the input models' flows."""
BASIS = ("runoff 1", "runoff 4", "runoff 16", "snow_warmth 2", "ice_warmth 2")
"""The basis functions besides 1, without input models: a signal and its time constant."""


class FeatureArrays(NamedTuple):
    """A prediction is the sum of the basis functions, each times a factor that is learned from the inputs.

    The first function is 1. The others grow with the flow, so a bounded network can follow floods beyond any it saw.
    """

    inputs: Floats  # [day, ..., gauge, input]
    basis: Floats  # [day, ..., gauge, basis function]
    base_flow: Floats  # [day, ..., gauge] the first input model's, mm/d, or 0 without one; NaN where any has none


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
    """The components of each input model."""
    gauges: tuple[str, ...]

    @classmethod
    def of(cls, inputs: Inputs, recipe: Recipe) -> "Features":
        if absent := [name for name in recipe.variables if name not in inputs.forcing.variables]:
            raise InputError(f"variables: the forcing has no {absent[0]}; add it to [forcing], or leave it out here")
        by_source = () if recipe.weather == "mean" else recipe.variables
        return cls(
            variables=recipe.variables,
            stations={name: _used_sources(inputs, name) for name in by_source},
            mean=recipe.weather != "stations",
            season=recipe.season,
            stores=recipe.stores,
            members={name: tuple(sorted(flows.components)) for name, flows in inputs.members.items()},
            gauges=tuple(gauge.name for gauge in inputs.basin.gauges),
        )

    def past(self, inputs: Inputs) -> FeatureArrays:
        return self._replayed(inputs)[0]

    # Scores, bands, combiners and forecasts all ask for the same days.
    @cached(LRUCache(4), digest, Lock())
    def _replayed(self, inputs: Inputs) -> tuple[FeatureArrays, StoreStates]:
        if (gauges := [gauge.name for gauge in inputs.basin.gauges]) != list(self.gauges):
            raise InputError(f"the model was fitted for the gauges {list(self.gauges)}, not {gauges}; fit it again")
        if (days := len(inputs.forcing.days)) > (most := MOST_VALUES // len(gauges) // (len(gauges) + USUAL_INPUTS)):
            raise InputError(
                f"found {days:,} days at {len(gauges):,} gauges, and a network of so many gauges can read {most:,}; "
                'shorten the periods, or choose use = "regional"'
            )
        weather = {name: variable.values for name, variable in inputs.forcing.variables.items()}
        states = StoreStates()
        return self._arrays(inputs, inputs.forcing.days, weather, inputs.members, states), states

    def ahead(self, history: Inputs, outlook: Outlook) -> Iterator[FeatureArrays]:
        """For each trace, [lead, issue, gauge, column]."""
        _, states = self._replayed(history)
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
            yield self._arrays(history, days, weather, members, states.at(outlook.issues))

    def _arrays(
        self,
        history: Inputs,
        days: Days,
        weather: Mapping[str, Floats],
        members: Mapping[str, Flows],
        states: StoreStates,
    ) -> FeatureArrays:
        basin, forcing = history.basin, history.forcing
        means = {name: each @ forcing[name].source_weights(basin.shares).T for name, each in weather.items()}
        columns: dict[str, Floats] = {name: means[name] for name in self.variables if self.mean}
        for name, stations in self.stations.items():
            found = _positions(stations, forcing[name].names, f"{name} source")
            columns |= {
                f"{name} {source}": weather[name][..., [index]] for source, index in zip(stations, found, strict=True)
            }
        angle = 2 * np.pi * (day_of_year(days)[..., None] - SOLSTICE) / DAYS_PER_YEAR
        if self.season:
            columns |= {"summer": np.cos(angle), "autumn": np.sin(angle)}
        if len(self.gauges) > 1:
            columns |= {f"at {gauge}": row for gauge, row in zip(self.gauges, np.eye(len(self.gauges)), strict=True)}
        flows, basis, base_flow = self._flows(basin.gauge_area, members)
        columns |= flows
        if self.stores:
            summer = np.cos(angle) * np.copysign(1, basin.latitude)
            columns |= snow_and_soil(states, basin, forcing["temperature"], means, summer)
            delays = DELAYS | {f"{name} flow": FLOW_DELAYS for name in self.members}
            signals = {**means, **columns}
            lagged = [(name, delay) for name, each in delays.items() for delay in each]
            stacked = np.stack([signals[name] for name, _ in lagged], axis=-1)
            smooth = states.smooth("delays", stacked, np.array([delay for _, delay in lagged], dtype=float))
            columns |= {f"{name} {delay}": smooth[..., index] for index, (name, delay) in enumerate(lagged)}
            basis = basis or list(BASIS)
        ones = np.ones_like(means["precipitation"])
        return FeatureArrays(
            np.stack([np.broadcast_to(column, ones.shape) for column in columns.values()], axis=-1),
            np.stack([ones, *(columns[name] for name in basis if self.stores)], axis=-1),
            base_flow * ones,
        )

    def _flows(self, area: Floats, members: Mapping[str, Flows]) -> tuple[dict[str, Floats], list[str], Floats]:
        """The input models' columns in mm/d, the names of their basis functions, and the base flow."""
        columns: dict[str, Floats] = {}
        basis: list[str] = []
        base_flow: Floats = np.zeros(1)
        for name, parts in reversed(list(self.members.items())):
            flows = members[name]
            _positions(parts, tuple(flows.components), f"component of {name}")
            base_flow = with_gaps_of(base_flow, to_depth(flows.discharge, area))
            named = {"flow": flows.discharge} | {f"part {part}": flows.components[part] for part in parts}
            columns |= {f"{name} {key}": to_depth(np.nan_to_num(each), area) for key, each in named.items()}
            basis += [f"{name} {key}" for key in named] + [f"{name} flow {delay}" for delay in FLOW_DELAYS]
        return columns, basis, base_flow


def _used_sources(inputs: Inputs, name: str) -> tuple[str, ...]:
    """The names of those that the basin draws on."""
    variable = inputs.forcing[name]
    used = sorted(variable.names[index] for index in np.unique(variable.index[variable.weight > 0]))
    if len(used) > MOST_STATIONS:
        raise InputError(
            f'weather = "stations" would read {len(used)} series of {name}, and at most {MOST_STATIONS} '
            'are allowed; use weather = "mean"'
        )
    return tuple(used)


def _positions(wanted: tuple[str, ...], present: tuple[str, ...], kind: str) -> list[int]:
    if missing := [name for name in wanted if name not in present]:
        raise InputError(
            f"the model was fitted with the {kind} {missing[0]!r}, but there are now {list(present)}; "
            "give the same ones, or fit again"
        )
    return [present.index(name) for name in wanted]


def with_gaps_of(pattern: Floats, values: Floats) -> Floats:
    return np.where(np.isnan(pattern), np.nan, values)
