"""The attributes that the network reads, and their range among the training basins."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from attrs import frozen

from hydrofw import Attributes, Floats
from hydrofw_rnn.regional.features import DRIEST, basin_precipitation, water_unit


class Static(NamedTuple):
    name: str
    unit: str
    value: Callable[[Attributes], Floats]
    transform: Callable[[Floats], Floats] = np.asarray
    """Makes its spread among basins roughly even."""


STATICS = (
    Static("area", "km²", lambda each: each.area, np.log),
    Static("distance from the equator", "°", lambda each: np.abs(each.latitude)),
    Static("mean elevation", "m", lambda each: np.maximum(each.elevation, 0), np.sqrt),
    Static("relief", "m", lambda each: each.relief, lambda value: np.log(value + 50)),
    Static("relief over width", "m/km", lambda each: (each.relief + 50) / np.sqrt(each.area), np.log),
    Static("glacier fraction", "", lambda each: each.glacier_fraction, np.sqrt),
    Static("precipitation", "mm/d", basin_precipitation, lambda value: np.log(np.maximum(value, DRIEST))),
    Static("mean temperature", "°C", lambda each: each.temperature),
    Static("annual temperature range", "°C", lambda each: each.temperature_range),
    Static("aridity", "", lambda each: (each.pet + 0.1) / water_unit(each), np.log),
    Static("snow fraction", "", lambda each: each.snow_fraction),
    Static("precipitation seasonality", "", lambda each: each.seasonality),
    Static("precipitation variability", "", lambda each: each.precipitation_variability, lambda cv: np.log(cv + 0.1)),
    Static("share of wet days", "", lambda each: each.wet_days),
)
MARGIN = 0.1
"""Standard deviations beyond the training basins' range that still count as within it."""


@frozen(eq=False)
class Scaler:
    """Each is [STATICS]. The mean and deviation are of transformed values, and the limits in the attributes' units."""

    mean: Floats
    deviation: Floats
    lowest: Floats
    highest: Floats

    @classmethod
    def of(cls, attributes: Attributes, earlier: "Scaler | None" = None) -> "Scaler":
        """A network that is trained further keeps its `earlier` scale, and its range grows."""
        values = _values(attributes)
        if earlier:
            values = np.vstack([values, earlier.lowest, earlier.highest])
            return cls(earlier.mean, earlier.deviation, values.min(axis=0), values.max(axis=0))
        even = _transformed(values)
        return cls(even.mean(axis=0), np.maximum(even.std(axis=0), 0.05), values.min(axis=0), values.max(axis=0))

    def inputs(self, attributes: Attributes) -> Floats:
        """[series, STATICS + 2], held within the range. The last two say whether the weather is modelled, and how
        many km above or below the basin it was measured.
        """
        within = self._standardised(np.clip(_values(attributes), self.lowest, self.highest))
        distance = np.minimum(np.abs(attributes.height_above_temperature) / 1000, 2)
        return np.column_stack([within, attributes.reanalysis, distance])

    def excess(self, attributes: Attributes) -> Floats:
        """[series, STATICS] how many standard deviations each lies outside the range."""
        beyond = self._standardised(_values(attributes)) - self.inputs(attributes)[:, : len(STATICS)]
        return np.asarray(np.maximum(np.abs(beyond) - MARGIN, 0))

    def outliers(self, attributes: Attributes) -> Iterator[str]:
        """In words, those of the first series that lie outside the range."""
        for at in np.flatnonzero(self.excess(attributes)[0]):
            value, low, high = (_rounded(each[at]) for each in (_values(attributes)[0], self.lowest, self.highest))
            yield f"{STATICS[at].name} is {value} {STATICS[at].unit}".strip() + f" (trained on {low} to {high})"

    def _standardised(self, values: Floats) -> Floats:
        return (_transformed(values) - self.mean) / self.deviation


def _values(attributes: Attributes) -> Floats:
    return np.column_stack([each.value(attributes) for each in STATICS])


def _transformed(values: Floats) -> Floats:
    return np.column_stack([each.transform(column) for each, column in zip(STATICS, values.T, strict=True)])


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 4):.3g}"
