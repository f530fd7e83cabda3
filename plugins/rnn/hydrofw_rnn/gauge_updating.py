"""How a forecasting network is updated from the gauge: its inputs and basis functions, up to the issue day."""

import numpy as np
from attrs import frozen

from hydrofw import DAYS_PER_YEAR, Days, Floats, Ints, day_of_year
from hydrofw_rnn.stores import StoreStates

ERROR_DELAYS = np.array([0.01, 2.0, 10.0])
"""Days. Errors count as 0 in gaps, so that the update fades out when a gauge falls silent."""
HARMONICS = (1, 2, 3)
LOW_FLOW = 0.2
"""mm/d, which keeps relative errors finite."""


@frozen(eq=False)
class GaugeHistory:
    """A simulation beside what was observed. All are [day, gauge] in mm/d."""

    simulated: Floats
    observed: Floats
    river: Floats  # the simulated flow plus LOW_FLOW, also where `simulated` is only a correction
    errors: Floats  # [day, gauge, delay] exponential means

    @classmethod
    def of(cls, simulated: Floats, observed: Floats, river: Floats) -> "GaugeHistory":
        error = np.nan_to_num(observed - simulated)
        errors = StoreStates().smooth("errors", error[..., None], ERROR_DELAYS)
        return cls(np.nan_to_num(simulated), observed, np.abs(np.nan_to_num(river)) + LOW_FLOW, errors)

    def inputs(self, simulation_inputs: Floats) -> Floats:
        latest = self.simulated + self.errors[..., 0]  # the observation, or in a gap the simulation
        own = np.stack([np.isfinite(self.observed), latest, np.log(self.river)], axis=-1)
        return np.concatenate([simulation_inputs, own, np.tanh(self.errors / self.river[..., None])], axis=-1)

    def past_only_basis(self, days: Days, simulation_basis: Floats) -> Floats:
        """[day, gauge, basis function] without future weather. Harmonics give the season's usual flow."""
        angle = 2 * np.pi / DAYS_PER_YEAR * day_of_year(days)[:, None, None] * HARMONICS
        angle = np.broadcast_to(angle, (*self.river.shape, len(HARMONICS)))
        parts = simulation_basis, self.simulated[..., None], self.errors, np.cos(angle), np.sin(angle)
        return np.concatenate(parts, axis=-1)

    def update_basis(self, days: slice | Ints, river_ahead: Floats) -> Floats:
        """[day, gauge, lead, basis function] for a run under given weather. All fade to 0 without the gauge."""
        river, ahead = self.river[days][..., None], np.abs(np.nan_to_num(river_ahead)) + LOW_FLOW
        errors = self.errors[days][:, :, None] * np.ones_like(ahead)[..., None]
        relative = errors[..., :2] * np.minimum(ahead / river, 2)[..., None]
        changes = np.stack([ahead - river, np.diff(ahead, prepend=river)], axis=-1)
        return np.concatenate([errors, relative, changes * np.isfinite(self.observed[days])[..., None, None]], axis=-1)


def following(values: Floats, horizon: int) -> Floats:
    """[day, gauge, lead] the values on the days after each day; NaN past the end."""
    padded = np.concatenate([values[1:], np.full((horizon, values.shape[1]), np.nan)])
    return np.lib.stride_tricks.sliding_window_view(padded, horizon, axis=0)


def with_outages(observed: Floats, seed: int) -> Floats:
    """One fortnight in ten is blanked, so that the network learns to do without the gauge."""
    silent = np.random.default_rng(seed).random(len(observed) // 14 + 1) < 0.1
    return np.where(silent.repeat(14)[: len(observed), None], np.nan, observed)
