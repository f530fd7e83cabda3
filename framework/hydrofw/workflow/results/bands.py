"""Bands around a flow, from past errors: a size that grows with the flow, times the errors' own distribution."""

from statistics import NormalDist

import numpy as np
from attrs import evolve, field, frozen

from hydrofw.contracts.arrays import Bools, Floats, readonly
from hydrofw.contracts.period import DAYS_PER_YEAR

LEVELS = np.array([0.01, *np.arange(1, 20) / 20, 0.99]).round(2)
LOW, HIGH = 1, len(LEVELS) - 2
"""Where the 5 and 95 % quantiles are."""
CASES_PER_CLASS, MOST_CLASSES = 700, 4
NORMAL = np.array([NormalDist().inv_cdf(level) for level in LEVELS])
UNSEEN, UNSEEN_UPDATED, UNSEEN_DECAY = 0.15, 0.06, 0.3
"""Other years bring errors of this share of the flow that one year does not show; a longer record shows more."""
SPOKEN_FOR = 12
"""A reading stands for up to so many days until the next, so that weekly ones make a whole record."""


@frozen(eq=False)
class Bands:
    weights: Floats = field(converter=readonly)
    """The typical error per unit of each sign of uncertainty."""
    flows: Floats = field(converter=readonly)
    """[class] the middle of each class of flow."""
    ratios: Floats = field(converter=readonly)
    """[class, LEVELS] quantiles of the error over the typical error."""
    unseen: float = 0.0
    """The standard deviation of further errors, as a share of the flow."""

    def offsets(self, flow: Floats, *signs: Floats, doubt: Floats | float = 0.0) -> Floats:
        """[case, LEVELS] to add to the flow. A mere guess may be off by half of the flows that the model learned."""
        ratios = np.column_stack([np.interp(flow, self.flows, column) for column in self.ratios.T])
        seen = (_signs(flow, signs) @ self.weights)[:, None] * ratios
        median, further = seen[:, NORMAL == 0], np.hypot(self.unseen * flow, doubt * self.flows.mean() / 2)
        return np.asarray(median + np.sign(NORMAL) * np.hypot(seen - median, NORMAL * further[:, None]))

    def for_other_years(self, known: Bools, *, updated: bool = False) -> "Bands":
        """A short record understates their bias, of which updating from the gauge removes only a part."""
        years = (1 + np.minimum(np.diff(np.flatnonzero(known)), SPOKEN_FOR).sum()) / DAYS_PER_YEAR
        return evolve(self, unseen=float((UNSEEN_UPDATED if updated else UNSEEN) / years**UNSEEN_DECAY))


def fit_bands(errors: Floats, parameters: int, flow: Floats, *signs: Floats) -> Bands:
    """From errors on consecutive days, and signs of uncertainty other than the flow itself, none of them negative.

    If `parameters` were calibrated on these very days, the errors are widened by Akaike's final prediction error,
    with as many independent days as their autocorrelation leaves.
    """
    terms, size = _signs(flow, signs), np.abs(errors) + 1e-12
    weights = np.full(terms.shape[1], 1.0) / np.maximum(terms.mean(axis=0), 1e-300) * size.mean() / terms.shape[1]
    weights *= terms.any(axis=0)
    for _ in range(100):  # multiplicative updates toward the likeliest Laplace scale keep the weights positive
        typical = terms @ weights
        weights *= np.sqrt((size / typical**2) @ terms / np.maximum((1 / typical) @ terms, 1e-300))
    ratios = errors / (terms @ weights)
    memory = np.clip(ratios[1:] @ ratios[:-1] / max(ratios @ ratios, 1e-300), 0, 0.98)
    independent = max(len(errors) * (1 - memory**2) / (1 + memory**2), 3 * parameters, 1)
    widening = np.sqrt((independent + parameters) / (independent - parameters))
    classes = np.array_split(np.argsort(flow), np.clip(len(flow) // CASES_PER_CLASS, 1, MOST_CLASSES))
    quantiles = np.array([np.quantile(ratios[rows], LEVELS, method="weibull") for rows in classes]) * widening
    # A band always holds the flow that it is drawn around.
    quantiles = np.where(
        LEVELS <= 0.25, np.minimum(quantiles, 0), np.where(LEVELS >= 0.75, np.maximum(quantiles, 0), quantiles)
    )
    return Bands(weights, np.array([np.median(flow[rows]) for rows in classes]), quantiles)


def quantiles(flow: Floats, offsets: Floats) -> Floats:
    """[..., LEVELS] ordered and never negative."""
    return np.maximum(flow[..., None] + np.sort(offsets, axis=-1), 0)


def exceedance(quantiles: Floats, threshold: float) -> Floats:
    """The odds of a flow above the threshold, from [..., LEVELS]. Beyond the outer quantiles they are 0 or 1."""
    passed = (quantiles <= threshold).sum(axis=-1)
    upper = np.clip(passed, 1, len(LEVELS) - 1)
    low, high = (np.take_along_axis(quantiles, at[..., None], axis=-1)[..., 0] for at in (upper - 1, upper))
    between = LEVELS[upper - 1] + np.diff(LEVELS)[upper - 1] * (threshold - low) / np.maximum(high - low, 1e-300)
    odds = np.where(passed == 0, 1, np.where(passed == len(LEVELS), 0, 1 - between))
    return np.where(np.isnan(low), np.nan, odds)


def crps(quantiles: Floats, observed: Floats) -> Floats:
    """[case] the continuous ranked probability score, as twice the pinball loss summed over the levels."""
    miss = observed[:, None] - quantiles
    widths = np.diff([0, *(LEVELS[1:] + LEVELS[:-1]) / 2, 1])
    return np.asarray(2 * np.maximum(LEVELS * miss, (LEVELS - 1) * miss) @ widths)


def _signs(flow: Floats, signs: tuple[Floats, ...]) -> Floats:
    flow = np.maximum(flow, 0)
    return np.column_stack([np.ones_like(flow), np.sqrt(flow), flow, *signs])
