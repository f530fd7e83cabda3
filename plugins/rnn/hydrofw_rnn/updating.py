"""What a forecasting network reads besides the simulation's inputs: the gauge, up to the issue day."""

import numpy as np
from attrs import frozen

from hydrofw import DAYS_PER_YEAR, Days, Floats, Ints, day_of_year
from hydrofw_rnn.stores import Memory

ERROR_DELAYS = np.array([0.01, 2.0, 10.0])
"""Days. Errors count as 0 in gaps, so that the update fades out when a gauge falls silent."""
LOW_FLOW = 0.2
"""mm/d, which keeps relative errors finite."""


@frozen(eq=False)
class Gauging:
    """A simulation beside what was observed. All are [day, gauge] in mm/d."""

    simulated: Floats
    observed: Floats
    level: Floats
    """The simulated flow of the river, which differs from `simulated` when that is a correction."""
    errors: Floats
    """[day, gauge, delay] smoothed."""

    @classmethod
    def of(cls, simulated: Floats, observed: Floats, level: Floats) -> "Gauging":
        error = np.nan_to_num(observed - simulated)[..., None].repeat(len(ERROR_DELAYS), axis=-1)
        errors = Memory().smooth("errors", error, ERROR_DELAYS)
        return cls(np.nan_to_num(simulated), observed, np.abs(np.nan_to_num(level)) + LOW_FLOW, errors)

    @property
    def latest(self) -> Floats:
        """The observation, or in a gap the simulation."""
        return np.asarray(self.simulated + self.errors[..., 0])

    def inputs(self, simulation_inputs: Floats) -> Floats:
        own = np.stack([np.isfinite(self.observed), self.latest, np.log(self.level)], axis=-1)
        return np.concatenate([simulation_inputs, own, np.tanh(self.errors / self.level[..., None])], axis=-1)

    def blind_carriers(self, days: Days, simulation_carriers: Floats) -> Floats:
        """[day, gauge, carrier] for a forecast from the past alone. Harmonics give the season's usual flow."""
        angle = (
            2
            * np.pi
            / DAYS_PER_YEAR
            * day_of_year(days)[:, None, None]
            * np.ones_like(self.errors[..., :1])
            * [1, 2, 3]
        )
        parts = simulation_carriers, self.simulated[..., None], self.errors, np.cos(angle), np.sin(angle)
        return np.concatenate(parts, axis=-1)

    def update_carriers(self, days: slice | Ints, level_ahead: Floats) -> Floats:
        """[day, gauge, lead, carrier] for a run under given weather. All of them vanish with the gauge."""
        level, ahead = self.level[days][..., None], np.abs(np.nan_to_num(level_ahead)) + LOW_FLOW
        errors = self.errors[days][:, :, None] * np.ones_like(ahead)[..., None]
        relative = errors[..., :2] * np.minimum(ahead / level, 2)[..., None]
        changes = np.stack([ahead - level, np.diff(ahead, prepend=level)], axis=-1)
        return np.concatenate([errors, relative, changes * np.isfinite(self.observed[days])[..., None, None]], axis=-1)


def following(values: Floats, horizon: int) -> Floats:
    """[day, gauge, lead] the values on the days after each day; NaN past the end."""
    padded = np.concatenate([values[1:], np.full((horizon, values.shape[1]), np.nan)])
    return np.lib.stride_tricks.sliding_window_view(padded, horizon, axis=0)


def with_outages(observed: Floats, seed: int) -> Floats:
    """One fortnight in ten is blanked, so that the network learns to do without the gauge."""
    silent = np.random.default_rng(seed).random(len(observed) // 14 + 1) < 0.1
    return np.where(silent.repeat(14)[: len(observed), None], np.nan, observed)
