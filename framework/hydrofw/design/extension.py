"""Record extension: equally likely daily flows over all the years of weather, which agree with the observations.

Each member's duration curve is corrected by its ratio to the observed one on the days that both have. The ratio is
weighed against the member's prior error as in an ensemble Kalman filter, so a short record corrects less, and one
summer says little about low water. Errors are of log flow, in classes of flow.
"""

import numpy as np
from attrs import frozen

from hydrofw.contracts.arrays import Bools, Days, Floats

FEWEST_MEMBERS = 50
EDGES = np.array([0, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 0.99, 0.997, 1])
"""Of the classes, as shares of days with less flow."""
SCORES = np.array([-2.2, -1.5, -0.9, -0.3, 0.3, 0.9, 1.5, 2.05, 2.5, 3.0])
"""The normal score of each class's middle."""
REACH = 1.5
"""The distance in normal scores over which the errors' correlation falls to 0.6."""
OFFSET = 0.01
"""Added to flows before their logarithm, as a share of the mean flow (Pushpalatha et al. 2012)."""


@frozen
class Errors:
    """Standard deviations of log flow. A triple is for the lowest, the middle and the highest class."""

    prior: tuple[float, ...]
    """Of a model's duration curve without a record, beyond the members' own differences."""
    yearly: tuple[float, ...]
    """By which one year's ratio of observed to modelled flow departs from the lasting one.

    It only weighs the record, since each member's own passing errors already scatter its correction.
    """
    drift: tuple[float, ...]
    """In years outside the record, however long it is, as when a rating or a weather network changes."""
    daily: float
    """Of one day's ratio."""
    scatter: float
    """The share of the members' passing errors that counts on the observed days, to which the model was fitted."""


FITTED = Errors(prior=(0.3, 0.05, 0.2), yearly=(0.25, 0.1, 0.3), drift=(0.1, 0.02, 0.05), daily=0.15, scatter=0.3)
"""`benchmarks/design.py --fit` scales them on training basins. A triple's proportions and `daily` are chosen."""


def extend(
    members: Floats, observed: Floats, days: Days, random: np.random.Generator, errors: Errors = FITTED
) -> tuple[Floats, Floats]:
    """From [member, day] and [day] m³/s: the corrected members, and more series that also have the correction's error.

    All have the observed flow on the days with one.
    """
    known, count = np.isfinite(observed), len(members)
    offset = OFFSET * max(members.mean(), np.nan_to_num(observed).mean()) + 1e-12
    logs = np.log(np.maximum(members, 0) + offset)
    ordered, starts = np.sort(logs, axis=1), (EDGES[:-1] * len(days)).astype(int)
    centres = np.add.reduceat(ordered, starts, axis=1) / np.diff(starts, append=len(days))
    source = np.tile(np.arange(count), 1 + 2 * -(-FEWEST_MEMBERS // count))

    def draws(sizes: tuple[float, ...]) -> Floats:
        """None for the members. The others come in opposite pairs, which keeps their median in place."""
        half = random.multivariate_normal(0 * SCORES, _covariance(sizes), (len(source) - count) // 2, method="eigh")
        return np.vstack([np.zeros_like(centres), half, -half])

    shifts = draws(errors.prior)
    if known.any():
        ratios, counts = _class_ratios(logs[:, known], np.log(observed[known] + offset), ordered[:, starts[1:]])
        implied, years = centres + ratios, _years_of_record(days, known)
        ratios -= (1 - errors.scatter) * (implied - np.average(implied, axis=0, weights=(counts > 0) + 1e-9))
        prior = _covariance(errors.prior) + np.cov(centres.T, bias=True)
        daily = errors.daily**2 / np.maximum(counts, 1e-9)[:, None] * np.eye(len(SCORES))
        gain = prior @ np.linalg.inv(prior + _covariance(errors.yearly) / years + daily)
        shifts += np.matvec(gain[source], ratios[source] - shifts)
    shifts = np.sort(centres[source] + shifts + draws(errors.drift)) - centres[source]  # keeps the flows' order
    series = np.array(
        [logs[at] + np.interp(logs[at], centres[at], own) for at, own in zip(source, shifts, strict=True)]
    )
    series = np.maximum(np.exp(series) - offset, 0) * (members > 0)[source]
    series[:, known] = observed[known]
    return series[:count], series[count:]


def _covariance(sizes: tuple[float, ...]) -> Floats:
    size = np.interp(SCORES, [SCORES[0], 0, SCORES[-1]], sizes)
    return np.asarray(np.outer(size, size) * np.exp(-0.5 * (np.subtract.outer(SCORES, SCORES) / REACH) ** 2))


def _class_ratios(modelled: Floats, observed: Floats, limits: Floats) -> tuple[Floats, Floats]:
    """[member, class] the mean log ratio of observed to modelled flows of equal rank, and the number of days."""
    observed, ratios, counts = np.sort(observed), [], []
    for flows, own in zip(np.sort(modelled, axis=1), limits, strict=True):
        classes = np.searchsorted(own, flows)
        counts.append(np.bincount(classes, minlength=len(SCORES)))
        ratios.append(np.bincount(classes, observed - flows, len(SCORES)) / np.maximum(counts[-1], 1))
    return np.array(ratios), np.array(counts, float)


def _years_of_record(days: Days, known: Bools) -> float:
    """A month counts if it has a reading. Part of a year departs from the long term as a whole year does."""
    return max(len(np.unique(days[known].astype("datetime64[M]"))) / 12, 1)
