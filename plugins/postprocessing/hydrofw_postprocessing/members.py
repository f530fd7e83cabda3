"""Equally likely series of flow. A Gaussian process gives each member its rank in each day's distribution."""

from functools import lru_cache
from statistics import NormalDist

import numpy as np

from hydrofw import NORMAL, Floats
from hydrofw_postprocessing.prior import ErrorPrior

MEMBERS = 50
STRATA = np.array([NormalDist().inv_cdf((rank + 0.5) / MEMBERS) for rank in range(MEMBERS)])
SEASON_DAYS = 90
"""The memory of the slow part of the error."""
MOST_FROM_POSTERIOR = 0.5
"""The largest share of the lasting error's variance that a model's posterior members supply."""
FURTHEST_SCORE = 3.5


def normal_scores(prior: ErrorPrior, shares: Floats, change: Floats, departures: Floats, quantiles: Floats) -> Floats:
    """[member, day] a lasting bias that differs by class of flow, a seasonal error, and one that floods renew.

    `shares` is [day, class], `change` [day], `departures` [posterior member, day] and `quantiles` [day, LEVELS].
    """
    biases = _biases(prior.lasting) @ shares.T
    lasting = np.einsum("dc,dc->d", shares @ prior.lasting, shares)
    if len(departures) > 1:
        departures = departures.take(np.arange(MEMBERS) * max(len(departures) // MEMBERS, 1), axis=0, mode="wrap")
        departures = departures - departures.mean(axis=0)
        spread, width = departures.std(axis=0) + 1e-12, (quantiles[:, -2] - quantiles[:, 1]) / (2 * NORMAL[-2])
        given = np.fmin((spread / np.maximum(width, 1e-12)) ** 2, MOST_FROM_POSTERIOR * lasting)
        biases = np.sqrt(1 - given / lasting) * biases + np.sqrt(given) * departures / spread
    slow, noise = _noise(len(change))
    fast = _autoregression(np.exp(-prior.decay[0] - prior.decay[1] * change), noise)
    passing = np.sqrt(prior.slow_share) * slow + np.sqrt(1 - prior.slow_share) * fast
    return np.asarray(biases + np.sqrt(1 - lasting) * passing.T)


def at_scores(quantiles: Floats, scores: Floats) -> Floats:
    """[member, day] from [day, LEVELS]. Beyond the outer levels the tails are normal."""
    scores, slopes = np.clip(scores, -FURTHEST_SCORE, FURTHEST_SCORE), np.diff(quantiles) / np.diff(NORMAL)
    piece = np.searchsorted(NORMAL[1:-1], scores) + np.arange(0, slopes.size, slopes.shape[1])
    return np.asarray((quantiles[:, :-1] - slopes * NORMAL[:-1]).take(piece) + scores * slopes.take(piece))


def _biases(covariance: Floats) -> Floats:
    """[member, class] with exactly this covariance, and spread evenly along its main axis."""
    random = np.random.default_rng(0)
    draws = np.column_stack([np.ones(MEMBERS), *(random.permutation(STRATA) for _ in covariance)])
    variances, axes = np.linalg.eigh(covariance)
    axes = axes * np.where(axes.sum(axis=0) < 0, -1, 1) * np.sqrt(np.maximum(variances, 0))
    return np.asarray(np.sqrt(MEMBERS) * np.linalg.qr(draws)[0][:, 1:] @ axes.T[::-1])


@lru_cache(1)
def _noise(days: int) -> tuple[Floats, Floats]:
    """[day, member] the seasonal error, and white noise. Gauges share them, and later days change no earlier one."""
    slow, white = np.random.default_rng(1).standard_normal((days, 2, MEMBERS)).swapaxes(0, 1)
    return _autoregression(np.full(days, np.exp(-1 / SEASON_DAYS)), slow), white


def _autoregression(correlation: Floats, noise: Floats) -> Floats:
    """[day, member] of unit variance, each day having its own correlation with the day before."""
    series = noise * np.sqrt(1 - correlation**2)[:, None]
    series[0] = noise[0]
    for kept, before, today in zip(correlation[1:].tolist(), series, series[1:], strict=False):
        today += kept * before
    return series
