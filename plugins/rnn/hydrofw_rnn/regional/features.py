"""The network's daily inputs. Water is counted in units of the basin's mean precipitation, so that basins compare."""

from functools import cache
from typing import NamedTuple

import numpy as np
from attrs import evolve

from hydrofw import Attributes, Basin, Days, Floats, Forcing, day_of_year
from hydrofw.physics import STANDARD_LAPSE_RATE, oudin

PRECIPITATION_GRADIENT = 0.00025
"""Relative gain per metre, as usual in GDM's Alpine basins."""
HIGHEST_GAIN = 1500.0
"""m. Precipitation is taken to change no further beyond this difference in elevation."""
DRIEST = 0.3
"""mm/d, the least unit of water."""

DAILY, FLOWS = 27, 11
"""How many inputs a day has, and how many of the stores' flows make up the discharge."""


class Weather(NamedTuple):
    """[series, day] means of the sources above a gauge, with no correction for elevation."""

    days: Days
    """It broadcasts to the others."""
    precipitation: Floats
    temperature: Floats

    @classmethod
    def of(cls, basin: Basin, forcing: Forcing) -> "Weather":
        """A series for each gauge."""
        return cls(forcing.days, *(forcing[name].mean(basin.shares).T for name in ("precipitation", "temperature")))

    def part(self, series: list[int] | slice, days: slice = slice(None)) -> "Weather":
        return Weather(self.days[days], self.precipitation[series, days], self.temperature[series, days])


class Daily(NamedTuple):
    inputs: Floats
    """[day, series, DAILY]"""
    flows: Floats
    """[day, series, flow] in mm/d. The discharge is their sum, each times a factor that the network gives."""
    stores: Floats
    """[day, series, state] at the end of each day, if they were asked for."""


def precipitation_gain(attributes: Attributes) -> Floats:
    """[series] the basin's precipitation over that of its gauges. A weather model's is taken as it is."""
    rise = np.clip(attributes.height_above_precipitation, -HIGHEST_GAIN, HIGHEST_GAIN)
    return np.asarray(np.exp(PRECIPITATION_GRADIENT * rise * (1 - attributes.reanalysis)))


def basin_precipitation(attributes: Attributes) -> Floats:
    """[series] the mean in mm/d, at the basin's elevation."""
    return attributes.precipitation * precipitation_gain(attributes)


def water_unit(attributes: Attributes) -> Floats:
    """[series] mm/d."""
    return np.asarray(np.maximum(basin_precipitation(attributes), DRIEST))


def biased(attributes: Attributes, wetting: Floats, warming: Floats) -> Attributes:
    """As they would be with the precipitation times `wetting` and the temperature plus `warming`, to first order."""
    return evolve(
        attributes, precipitation=attributes.precipitation * wetting, temperature=attributes.temperature + warming
    )


def initial_state(attributes: Attributes) -> Floats:
    """[series, state] no snow, half-filled soils, and the slowest store as the mean precipitation would fill it."""
    from hydrofw_rnn.regional import stores

    state = np.zeros((len(attributes.area), stores.STATES))
    state[:, stores.SOILS : stores.ROUTING] = np.array(stores.SOIL_CAPACITIES) / 2
    state[:, -1] = 300 * water_unit(attributes)
    return state


def daily_features(
    attributes: Attributes, weather: Weather, state: Floats, skipped: int = 0, *, keep_stores: bool = False
) -> Daily:
    """Advances the stores' `state` through the weather, of which the first `skipped` days only fill them.

    The inputs are the stores' outputs, the weather and the calendar, each brought to about −1 to 1.
    """
    from hydrofw_rnn.regional import stores

    days, precipitation, temperature = weather
    year = np.arange(1, 367)
    solstice = np.where(attributes.latitude >= 0, 172, 355)[:, None]
    angle = (2 * np.pi * (year - solstice) / 365.25).astype(np.float32)
    pet_per_degree = np.array([_pet_per_degree(each) for each in attributes.latitude.tolist()])
    dates = days.min() + np.arange((days.max() - days.min()).astype(int) + 1)
    date = np.broadcast_to((days - dates[0]).astype(np.int64), precipitation.shape)
    place = (day_of_year(dates) - 1)[date] + 366 * np.arange(len(angle))[:, None]

    forcing = np.empty((*precipitation.shape, 4), np.float32)
    forcing[..., 0] = precipitation * precipitation_gain(attributes)[:, None]
    forcing[..., 1] = temperature - STANDARD_LAPSE_RATE * attributes.height_above_temperature[:, None]
    forcing[..., 2] = pet_per_degree.take(place) * np.maximum(forcing[..., 1] + 5, 0)
    forcing[..., 3] = np.cos(angle).take(place)
    inputs = np.empty((precipitation.shape[1] - skipped, len(precipitation), DAILY), np.float32)
    outputs = np.empty((*inputs.shape[:2], stores.OUTPUTS + keep_stores * stores.STATES), np.float32)
    stores.advance(forcing, _bands(attributes), state, outputs)

    water, place, kept = len(stores.FLOWS) + len(stores.DEPTHS), place[:, skipped:].T, forcing[:, skipped:].T
    unit = water_unit(attributes).astype(np.float32)[:, None]
    inputs[..., :water] = np.log1p(outputs[..., :water] * (2 / unit)) - 0.7
    inputs[..., water : stores.OUTPUTS] = 2 * outputs[..., water : stores.OUTPUTS] - 1
    weekday = (dates.astype(np.int64) + 3) % 7
    weekend = np.select([weekday == 5, weekday == 6], [0.6, 1.0]).astype(np.float32)[date[:, skipped:].T]
    sun, autumn = pet_per_degree.take(place) * 20 - 2, np.sin(angle).take(place)
    others = (kept[1] - 6) / 9, np.tanh(kept[1] / 4), kept[2] / 1.5 - 1, sun, autumn, weekend
    for at, values in enumerate(others, stores.OUTPUTS):
        inputs[..., at] = values
    return Daily(inputs, outputs[..., : len(stores.FLOWS)], outputs[..., stores.OUTPUTS :])


@cache
def _pet_per_degree(latitude: float) -> Floats:
    """[day of the year] Oudin's evaporation for each °C above −5, which also measures the sun's strength."""
    return oudin(np.array(-4.0), np.arange(1, 367), latitude).astype(np.float32)


def _bands(attributes: Attributes) -> Floats:
    """[series, 3, band] for the stores. The ice is put on the highest bands, as it was in the training basins."""
    rise = attributes.hypsometry - attributes.elevation[:, None]
    catch = np.exp(PRECIPITATION_GRADIENT * np.clip(rise, -HIGHEST_GAIN, HIGHEST_GAIN))
    bands = rise.shape[1]
    ice = np.clip(bands * attributes.glacier_fraction[:, None] - np.arange(bands)[::-1], 0, 1)
    return np.stack([-STANDARD_LAPSE_RATE * rise, catch / catch.mean(axis=1, keepdims=True), ice], axis=1)
