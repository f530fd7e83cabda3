"""What a trainer is given, and the scaling to it."""

import numpy as np
from attrs import field, frozen

from hydrofw import Bools, Floats

TOLERANCE = 1.05
"""Held-out losses within this factor of the least count as equal, since a few floods decide them."""
REACH = 0.25
"""How far past its fitted range, as a share of that range, an input is followed."""
SMALLEST_BASIS = 0.3
"""A basis function that was small in the fit, as ice melt in cool years, is scaled as this share of the largest."""


@frozen(eq=False)
class Scaler:
    """Fitted on the days that are learned from, and on no others."""

    input_mean: Floats
    input_gain: Floats  # [input] 1/standard deviation; 0 for a column that never varied
    input_limits: Floats  # [2, input]
    basis_gain: Floats = field(alias="carrier_gain")  # [gauge, 1, basis function]; the alias is its key in files
    target_mean: Floats  # [gauge, 1] mm/d; 0 unless the target is centred
    target_spread: Floats  # [gauge, 1] mm/d; NaN for a gauge with nothing to learn from

    @classmethod
    def of(cls, inputs: Floats, basis: Floats, target: Floats, centred: bool) -> "Scaler":
        known = np.isfinite(target)
        seen = inputs[known.any(axis=-1)]
        count = np.where(known.any(axis=(0, 2)), known.sum(axis=(0, 2)), np.nan)[:, None]

        def mean(values: Floats) -> Floats:
            return np.asarray(np.where(known[..., None], values, 0).sum(axis=(0, 2)) / count)

        middle = mean(target[..., None]) * centred
        spread = np.sqrt(mean((target - middle)[..., None] ** 2))
        sizes = np.sqrt(mean(basis**2))[:, None]
        sizes[..., 1:] = np.maximum(sizes[..., 1:], SMALLEST_BASIS * sizes[..., 1:].max(-1, keepdims=True, initial=0))
        reach = REACH * np.ptp(seen, axis=0)
        return cls(
            input_mean=seen.mean(axis=0),
            input_gain=_gain(seen.std(axis=0)),
            input_limits=np.array([seen.min(axis=0) - reach, seen.max(axis=0) + reach]),
            carrier_gain=_gain(sizes),
            target_mean=middle,
            target_spread=np.maximum(spread, 1e-9),
        )

    def inputs(self, values: Floats) -> Floats:
        scaled = np.clip(values, *self.input_limits)
        scaled -= self.input_mean
        return np.asarray(np.multiply(scaled, self.input_gain, out=scaled), np.float32)

    def restore(self, factors: Floats, basis: Floats) -> Floats:
        """From factors and basis functions, both [..., gauge, output, basis function], to the outputs in mm/d."""
        return np.asarray(self.target_mean + self.target_spread * (factors * basis * self.basis_gain).sum(axis=-1))


@frozen(eq=False)
class TrainingSet:
    """In standard units. From the inputs so far, a network learns factors whose sum with the basis is the target."""

    inputs: Floats  # [day, gauge, input]
    basis: Floats  # [day, gauge, output, basis function]
    target: Floats  # [day, gauge, output]; 0 where there is none
    learned: Bools  # [network, day, gauge, output] the values that each network learns from
    checked: Bools  # likewise, those that tell when to stop: its held-out blocks and the validation period
    spread: Floats  # [gauge] the target's standard unit, m³/s
    linear_start: bool = False
    """Whether a network starts from the best constant factors, and weighs each output by what those leave to learn."""


def _gain(spread: Floats) -> Floats:
    return np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-9)
