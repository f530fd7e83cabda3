"""Bringing one forcing to the surface units, in the form that kernels read."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from attrs import frozen

from hydrofw.contracts.arrays import Days, Floats, Ints
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.period import day_of_year, month_of_year
from hydrofw.physics.parameters import MONTHS
from hydrofw.physics.retreat import retreat_table
from hydrofw.physics.surface import GO_ON, Constants, Ground, Timeline
from hydrofw.physics.touring import Tour
from hydrofw.physics.units import Units
from hydrofw.physics.years import balance_year

LONGEST_OUTLOOK = 366
Daily = TypeVar("Daily", bound=tuple[Any, ...])


def cut(arrays: Daily, rows: slice) -> Daily:
    """Some days of a NamedTuple of daily arrays."""
    return type(arrays)(*(each[rows] for each in arrays))


@frozen(eq=False)
class Downscaling:
    units: Units
    forcing: Forcing

    def timeline(self, rows: slice) -> Timeline:
        return self._timeline({name: self.forcing[name].values[rows] for name in self._weights}, rows)

    @cached_property
    def whole(self) -> Timeline:
        """All days in float32, kept for the many batches of a calibration."""
        values = {name: self.forcing[name].values for name in self._weights}
        return self._timeline(values, slice(len(self.forcing.days)), np.float32)

    def along(self, tour: Tour, steps: slice) -> Timeline:
        values = {name: tour.weather[name][tour.source[steps]] for name in self._weights}
        return self._timeline(values, tour.day[steps])._replace(turn=tour.turn[steps])

    def ground(self, precision: type) -> Ground:
        return self._grounds[precision]

    def constants(self, values: Mapping[str, Floats]) -> Constants:
        """From each parameter's [member] values."""
        height = np.minimum(self.units.elevation[:, None], values["precipitation_top"])
        gain = values["precipitation_gradient"] * (height - self._source_elevation("precipitation")[:, None]) / 100
        derived = {
            "catch": values["precipitation_correction"] * np.maximum(1 + gain, 0),
            "lapse_rate": [values.get(f"lapse_rate_{month}", values.get("lapse_rate")) for month in MONTHS],
        }
        return Constants(*(derived[name] if name in derived else values[name] for name in Constants._fields))

    @cached_property
    def _weights(self) -> dict[str, Floats]:
        names = [name for name in ("precipitation", "temperature", "pet", "lai") if name in self.forcing.variables]
        return {name: self.units.weights(self.forcing[name]) for name in names}

    @cached_property
    def _grounds(self) -> dict[type, Ground]:
        units = self.units
        rise = units.elevation - self._source_elevation("temperature")
        clean, debris = units.cover[:, -1], units.cover[:, -2]
        arrays = units.area, units.subbasin, units.below, rise, clean, debris, units.ice, retreat_table(units)
        return {
            precision: Ground(*(each.astype(precision if each.dtype.kind == "f" else each.dtype) for each in arrays))
            for precision in (np.float32, np.float64)
        }

    @cached_property
    def _calendar(self) -> tuple[Any, ...]:
        basin = self.units.basin
        days: Days = self.forcing.days[0] + np.arange(len(self.forcing.days) + LONGEST_OUTLOOK)
        solstice, year = 172 if basin.latitude >= 0 else 355, balance_year(days, basin.latitude)
        season = np.cos(2 * np.pi * (day_of_year(days) - solstice) / 365)
        evolving = year > (basin.glacier_year or 0)
        return month_of_year(days) - 1, season, evolving, balance_year(days + 1, basin.latitude) > year

    def _source_elevation(self, name: str) -> Floats:
        return self._weights[name] @ self.forcing[name].elevation

    def _timeline(self, values: Mapping[str, Floats], days: slice | Ints, precision: type = np.float64) -> Timeline:
        """From [day, source] for each variable."""
        weather: Floats = np.empty((len(values["pet"]), len(self.units), len(self._weights)), dtype=precision)
        for at, (name, weights) in enumerate(self._weights.items()):
            weather[..., at] = np.dot(values[name], weights.T)
        return Timeline._make((weather, *(each[days] for each in self._calendar), np.full(len(weather), GO_ON)))
