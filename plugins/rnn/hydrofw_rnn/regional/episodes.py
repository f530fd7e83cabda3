"""Training data: stretches of the basins' records, with the faults of a user's weather added to some."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import attrs
import numpy as np
from attrs import evolve, frozen

from hydrofw import Arrays, Attributes, Bools, Days, Example, Floats, Ints, Training, to_depth
from hydrofw.physics import STANDARD_LAPSE_RATE
from hydrofw_rnn.regional import features
from hydrofw_rnn.regional.equations import CODE
from hydrofw_rnn.regional.loss import deviation
from hydrofw_rnn.regional.statics import STATICS, Scaler

SPIN_UP, LENGTH, UNSCORED = 600, 480, 16
"""Days that only fill the stores; days that the network then reads; and the first of those, which are not scored."""
UNGAUGED, VALLEY_STATION, MISLABELLED = 0.5, 0.2, 0.05
"""The shares of episodes without the basin's code, with weather as if from one station low in the valley, and with a
reanalysis taken for gauged weather or the reverse."""
AS_GAUGED, GAUGED_SCATTER = 0.25, 0.12
"""The share of a reanalysis's episodes without a code that stand in for gauged weather, and the standard deviation of
the logarithm of their precipitation. Without them, all gauged weather would be Swiss or Norwegian."""
BUDYKO_SHAPE, EVAPORATION_FACTOR = 2.6, 1.15
"""The usual ω of Fu's curve (Zhang et al. 2004), and the potential evaporation over Oudin's."""
ATTRIBUTE_NOISE, CODE_NOISE = 0.2, 0.1
"""In standard deviations among basins, and in the code's own units."""


def summarise(training: Training) -> list[Arrays]:
    """For each gauge, its attributes, its first day, and a [3, day] record of precipitation, temperature and flow."""
    basin, forcing = training.inputs.basin, training.inputs.forcing
    attributes, weather = Attributes.of(basin, forcing), features.Weather.of(basin, forcing)
    target = to_depth(np.fmax(training.target, training.validation), basin.gauge_area).T
    records = np.stack([weather.precipitation, weather.temperature, target], axis=1).astype(np.float32)
    return [
        {**attributes[[at]].arrays(), "first_day": forcing.days[:1], "record": record}
        for at, record in enumerate(records)
    ]


class Episodes(NamedTuple):
    """The fields of `descent.Batch`, for all the days."""

    description: Floats
    basin: Ints
    gauged: Floats
    deviation: Floats
    inputs: Floats
    flows: Floats
    target: Floats


@frozen(eq=False)
class TrainingSet:
    attributes: Attributes
    first_days: Days
    records: Sequence[Floats]
    regulated: Bools

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "TrainingSet":
        def joined(name: str) -> np.ndarray:
            return np.concatenate([each.summary[name] for each in examples])

        attributes = Attributes(**{name: joined(name) for name in attrs.fields_dict(Attributes)})
        records = [each.summary["record"] for each in examples]
        return cls(attributes, joined("first_day"), records, np.array([each.regulated for each in examples]))

    @cached_property
    def chances(self) -> Floats:
        """[basin] of being drawn: up to three times as high for mountains, higher for long records, lower if dammed."""
        days = np.array([np.isfinite(each[2]).sum() for each in self.records])
        mountain = np.clip((self.attributes.relief - 300) / 700, 0, 1)
        chances = days**0.25 * (1 + 2 * mountain) * np.where(self.regulated, 0.3, 1)
        return np.asarray(chances / chances.sum())

    @cached_property
    def deviations(self) -> Floats:
        return np.array([deviation(each[2]) for each in self.records], np.float32)

    @cached_property
    def balancing(self) -> Floats:
        """[basin] the factor on precipitation with which Fu's form of Budyko's curve gives the observed runoff."""
        precipitation, _, runoff = np.array([each[:, np.isfinite(each[2])].mean(axis=1) for each in self.records]).T
        pet = EVAPORATION_FACTOR * self.attributes.pet
        needed = ((runoff + pet) ** BUDYKO_SHAPE - pet**BUDYKO_SHAPE) ** (1 / BUDYKO_SHAPE)
        return np.asarray(np.clip(needed / np.maximum(precipitation, 1e-6), 0.3, 2))

    def draw(self, count: int, scaler: Scaler, random: np.random.Generator) -> Episodes:
        """A record's first year stands in for the days before it."""
        basin = random.choice(len(self.records), count, p=self.chances)
        rows, series = np.empty((count, SPIN_UP + LENGTH), int), np.empty((3, count, SPIN_UP + LENGTH), np.float32)
        for at, record in enumerate(self.records[each] for each in basin):
            measured, days = np.flatnonzero(np.isfinite(record[2])), record.shape[1]
            start = max(min(measured[random.integers(len(measured))] - random.integers(LENGTH), days - LENGTH), 0)
            row = rows[at] = np.arange(start - SPIN_UP, start + LENGTH)
            series[:, at] = record.take(np.where(row < 0, row % 365, row), axis=1, mode="clip")
            series[2, at, row >= days] = np.nan
        regulated = self.regulated[basin]
        gauged = (random.random(count) > UNGAUGED) | regulated
        attributes = self.attributes[basin]
        balanced = (attributes.reanalysis > 0) & ~gauged & (random.random(count) < AS_GAUGED)
        wetting = np.where(balanced, self.balancing[basin] * random.lognormal(0, GAUGED_SCATTER, count), 1)
        series[0] *= wetting[:, None]
        attributes = features.biased(
            evolve(attributes, reanalysis=attributes.reanalysis * ~balanced), wetting, np.zeros(count)
        )
        attributes = move_to_valleys(attributes, series, ~gauged, random)
        weather = features.Weather(self.first_days[basin, None] + rows, series[0], series[1])
        daily = features.daily_features(attributes, weather, features.initial_state(attributes), SPIN_UP)

        statics = scaler.inputs(attributes)
        statics[:, : len(STATICS)] += random.normal(0, ATTRIBUTE_NOISE, (count, len(STATICS)))
        statics[:, len(STATICS)] = np.abs(attributes.reanalysis - (random.random(count) < MISLABELLED))
        code = random.normal(0, CODE_NOISE, (count, CODE)) * gauged[:, None]
        description = np.column_stack([statics, regulated, code]).astype(np.float32)
        target = series[2, :, SPIN_UP:].T.copy()
        target[:UNSCORED] = np.nan
        return Episodes(
            description, basin, gauged.astype(np.float32), self.deviations[basin], daily.inputs, daily.flows, target
        )


def move_to_valleys(attributes: Attributes, series: Floats, biased: Bools, random: np.random.Generator) -> Attributes:
    """Turns the weather of some `series` into that of a station below the basin, and gives their new attributes.

    A station is noisier than a basin's mean, and its gradients are not the standard ones. The lasting part of that
    error, for each km of height 15 % in precipitation and 0.8 °C, is added only where `biased`: a record reveals it.
    """
    count, days = series.shape[1:]
    moved = np.flatnonzero(random.random(count) < VALLEY_STATION)
    drop, wetting, warming = np.zeros(count), np.ones(count), np.zeros(count)
    drop[moved] = random.uniform(0, 0.8, len(moved)) * np.minimum(attributes.relief[moved], 2500)
    km = drop[moved] / 1000
    wetting[moved] = np.exp(biased[moved] * random.normal(0, 0.05 + 0.15 * km))
    warming[moved] = biased[moved] * random.normal(0, 0.2 + 0.8 * km)
    lowered = evolve(
        attributes,
        height_above_precipitation=attributes.height_above_precipitation + drop,
        height_above_temperature=attributes.height_above_temperature + drop,
    )
    wetting *= features.precipitation_gain(attributes) / features.precipitation_gain(lowered)
    scatter = random.uniform(0, 0.5, (len(moved), 1))
    noise = random.standard_normal((2, len(moved), days), np.float32)
    series[0, moved] *= wetting[moved, None] * np.exp(scatter * noise[0] - scatter**2 / 2)
    spells = (noise[1] + np.roll(noise[1], 1, 1) + np.roll(noise[1], 2, 1)) / np.sqrt(3)
    series[1, moved] += (STANDARD_LAPSE_RATE * drop + warming)[moved, None] + 1.2 * np.sqrt(km)[:, None] * spells
    return features.biased(lowered, wetting, warming)
