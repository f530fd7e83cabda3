"""Uncalibrated snow, soil and delay stores. They give a network the memory that a few years cannot teach it."""

from collections.abc import Callable, Mapping

import numpy as np
from attrs import define, field

from hydrofw import Basin, Floats, Ints, Variable
from hydrofw.physics import degree_days, kernel, rain_share, snowmelt

# Round values, typical of Alpine basins and not fitted. Stored networks depend on them.
BANDS = 6
LAPSE_RATE = 0.0058  # °C/m
SNOW_THRESHOLD, PHASE_TRANSITION = 1.0, 3.0  # °C
MELT_FACTOR, MELT_SEASONALITY = 3.5, 0.5  # mm/°C/d at the equinox, and its relative swing
DEEPEST_SNOW, HALF_COVER_SNOW, SOIL_CAPACITY = 1500.0, 100.0, 150.0  # mm
SOIL_RETENTION = 0.995  # a day


@define
class StoreStates:
    """Runs stores through the days, and keeps every day's state so that forecasts can branch from it."""

    start: Mapping[str, Floats] = field(factory=dict)
    passed: dict[str, Floats] = field(factory=dict)

    def run(self, name: str, loop: Callable[[Floats, Floats], None], results: int, *series: Floats) -> Floats:
        """[result, day, ...] from series that broadcast to [day, ...]. The first result is the state after the day."""
        given = np.array(np.broadcast_arrays(*series), dtype=float)
        found = np.empty((results, given.shape[1] + 1, *given.shape[2:]))
        found[0, 0] = self.start.get(name, 0.0)
        loop(given.reshape(*given.shape[:2], -1), found.reshape(*found.shape[:2], -1))
        self.passed[name] = found[0, 1:]
        return found[:, 1:]

    def smooth(self, name: str, values: Floats, days: Floats) -> Floats:
        """Exponential means, with a time constant in days for each column."""
        return np.asarray(self.run(name, _smooth, 1, values, np.exp(-1 / days))[0])

    def at(self, issues: Ints) -> "StoreStates":
        return StoreStates({name: states[issues] for name, states in self.passed.items()})


def snow_and_soil(
    states: StoreStates, basin: Basin, sources: Variable, weather: Mapping[str, Floats], season: Floats
) -> dict[str, Floats]:
    """Stores (mm) and fluxes (mm/d) above each gauge, from its mean weather and the temperature's sources."""
    measured_at = sources.source_weights(basin.shares) @ sources.elevation
    rise = _band_means(basin, basin.elevation) - measured_at[:, None]
    temperature = weather["temperature"][..., None] - LAPSE_RATE * rise
    precipitation = weather["precipitation"][..., None]
    thaw = np.logaddexp(0, temperature)  # a smooth max(T, 0), since a day near 0 °C has warm hours
    snow, snowfall, warmth, melt = states.run("snow", _snow, 4, precipitation, temperature, thaw, season[..., None])
    rain, melt, cover = (precipitation - snowfall).mean(-1), melt.mean(-1), snow / (snow + HALF_COVER_SNOW)
    demand = weather["pet"] * (1 - cover.mean(-1))
    _, wetness = states.run("soil", _soil, 2, (rain + melt) / SOIL_CAPACITY, demand / SOIL_CAPACITY)
    return {
        "rain": rain,
        "melt": melt,
        "runoff": (rain + melt) * wetness**3,
        "snow_warmth": (cover * warmth).mean(-1),
        "ice_warmth": (_band_means(basin, basin.glacier) * (1 - cover) * warmth).mean(-1),
        "snowfall": snowfall.mean(-1),
        "snow": snow.mean(-1),
        "low_cover": cover[..., :2].mean(-1),
        "middle_cover": cover[..., 2:4].mean(-1),
        "high_cover": cover[..., 4:].mean(-1),
        "wetness": wetness,
    }


def warm_up() -> None:
    """Compile or load the kernels, so that this does not count towards a fit's time."""
    for loop in (_snow, _soil, _smooth):
        loop(np.zeros((4, 0, 1)), np.zeros((4, 1, 1)))


def _band_means(basin: Basin, values: Floats) -> Floats:
    """[gauge, band] means of [cell] values, on elevation bands of equal area from the lowest."""
    order, edges = np.argsort(basin.elevation, kind="stable"), np.linspace(0, 1, BANDS + 1)
    areas, totals = (
        np.pad(each[:, order].cumsum(1), ((0, 0), (1, 0))) for each in (basin.shares, basin.shares * values)
    )
    return np.diff([np.interp(edges, area, total) for area, total in zip(areas, totals, strict=True)]) * BANDS


@kernel
def _snow(given: Floats, found: Floats) -> None:
    for day, at in np.ndindex(given.shape[1:]):
        snowfall = given[0, day, at] * (1 - rain_share(given[1, day, at], SNOW_THRESHOLD, PHASE_TRANSITION))
        snow, warmth = found[0, day, at] + snowfall, degree_days(given[2, day, at], MELT_SEASONALITY, given[3, day, at])
        melt = snowmelt(snow, warmth, MELT_FACTOR, 0.0)
        for result, value in enumerate((min(snow - melt, DEEPEST_SNOW), snowfall, warmth, melt)):
            found[result, day + 1, at] = value


@kernel
def _soil(given: Floats, found: Floats) -> None:
    """The filling after and before each day, from the water and the demand. All are shares of the capacity."""
    for day, at in np.ndindex(given.shape[1:]):
        found[1, day + 1, at] = filling = found[0, day, at]
        wetted = min(filling + given[0, day, at] * (1 - filling**3), 1.0)
        found[0, day + 1, at] = wetted * (1 - given[1, day, at]) * SOIL_RETENTION


@kernel
def _smooth(given: Floats, found: Floats) -> None:
    for day, at in np.ndindex(given.shape[1:]):
        found[0, day + 1, at] = given[1, day, at] * found[0, day, at] + (1 - given[1, day, at]) * given[0, day, at]
