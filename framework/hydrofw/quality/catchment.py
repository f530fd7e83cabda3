"""A gauge's discharge beside the water that reaches the ground above it, all as depths."""

import numpy as np
from attrs import evolve, frozen

from hydrofw.contracts.arrays import Bools, Days, Floats
from hydrofw.contracts.basin import Basin
from hydrofw.contracts.conversions import to_depth
from hydrofw.contracts.forcing import Forcing

STANDARD_LAPSE = 0.0065
"""°C/m, of the standard atmosphere."""
SNOW_MELT, ICE_MELT = 4, 7
"""mm/°C/d, typical degree-day factors."""
BAND_MIDDLES = (0.1, 0.3, 0.5, 0.7, 0.9)


@frozen(eq=False)
class Catchment:
    """The series are [day] in mm/d."""

    gauge: str
    days: Days
    flow: Floats
    """NaN in gaps."""
    precipitation: Floats
    pet: Floats
    water: Floats
    """Rain and melt."""
    area: float
    """m²."""
    ice: float
    """The share of glacier."""
    height: float
    """Of its mean elevation above that of its sources of precipitation, m."""
    regulated: bool = False

    def on(self, chosen: Bools) -> "Catchment":
        """With the flow of these days alone."""
        return evolve(self, flow=np.where(chosen, self.flow, np.nan))


def catchments(basin: Basin, forcing: Forcing, observed: Floats) -> dict[int, Catchment]:
    """By index, of the gauges that have a value in `observed`, which is [day, gauge] in m³/s."""
    gauged = np.flatnonzero(np.isfinite(observed).any(axis=0)).tolist()
    return {at: _catchment(basin, forcing, at, observed[:, at]) for at in gauged}


def smoothed(values: Floats, days: float) -> Floats:
    """The exponentially weighted mean of each day and those before it, with this time constant."""
    weights = np.exp(-np.arange(int(5 * days)) / days)
    return np.convolve(values, weights / weights.sum())[: len(values)]


def _catchment(basin: Basin, forcing: Forcing, at: int, flow: Floats) -> Catchment:
    shares, area = basin.shares[[at]], float(basin.gauge_area[at])
    precipitation, temperature, pet = (
        forcing[name].mean(shares)[:, 0] for name in ("precipitation", "temperature", "pet")
    )
    rain_level, air_level = (
        forcing[name].source_weights(shares)[0] @ forcing[name].elevation for name in ("precipitation", "temperature")
    )
    bands = np.quantile(basin.elevation, BAND_MIDDLES, weights=shares[0], method="inverted_cdf")
    air, ice = temperature - STANDARD_LAPSE * (bands[:, None] - air_level), float(shares[0] @ basin.glacier)
    water = _rain_and_snowmelt(precipitation, air).mean(axis=0) + ice * ICE_MELT * np.maximum(air[-1], 0)
    gauge, height = basin.gauges[at], float(shares[0] @ basin.elevation - rain_level)
    series = to_depth(flow, area), precipitation, pet, water
    return Catchment(gauge.name, forcing.days, *series, area, ice, height, gauge.regulated)


def _rain_and_snowmelt(precipitation: Floats, air: Floats) -> Floats:
    """[band, day] from a degree-day snowpack, which is a running sum that never falls below zero."""
    net = np.cumsum(precipitation * (air < 0) - SNOW_MELT * np.maximum(air, 0), axis=1)
    pack = net - np.minimum.accumulate(np.minimum(net, 0), axis=1)
    return np.asarray(np.maximum(precipitation - np.diff(pack, axis=1, prepend=0), 0))
