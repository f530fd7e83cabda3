"""Forecasts' intervals from past errors: a scale that grows with the flow, times the scaled errors' own quantiles."""

import numpy as np
from attrs import evolve, field, frozen

from hydrofw import DAYS_PER_YEAR, LEVELS, NORMAL, Bools, Floats

FEWEST_DAYS = 30
"""Of observed flow, to learn anything from."""
CASES_PER_CLASS, MOST_CLASSES = 700, 4
YEARLY_BIAS, YEARLY_BIAS_UPDATED, YEARLY_BIAS_DECAY = 0.15, 0.06, 0.3
"""The standard deviation of the bias that a one-year record does not show, as a share of the flow, without and with
updating; and the power of the record's length by which it falls. Chosen on 14 CAMELS-CH basins up to 2010."""
LONGEST_READING_DAYS = 12
"""A reading counts for the days until the next, up to this many, so that weekly readings make a whole record."""


@frozen(eq=False)
class ErrorModel:
    """The distribution of observed minus predicted flow, in m³/s."""

    weights: Floats = field(converter=np.asarray)
    """The error's scale per unit of 1, √flow, the flow and each further variance predictor."""
    flows: Floats = field(converter=np.asarray)
    """[class] the median of each class of flow."""
    ratios: Floats = field(converter=np.asarray)
    """[class, LEVELS] quantiles of the error over its scale."""
    yearly_bias: float = 0.0
    """The standard deviation of a further normal error, as a share of the flow."""

    def offsets(self, flow: Floats, *predictors: Floats, doubt: Floats | float = 0.0) -> Floats:
        """[case, LEVELS] quantiles of the error. A doubt of 1 adds a normal error of half the classes' mean flow."""
        seen = (_variance_terms(flow, predictors) @ self.weights)[:, None] * self._ratios(flow)
        median, further = seen[:, NORMAL == 0], np.hypot(self.yearly_bias * flow, doubt * self.flows.mean() / 2)
        return np.asarray(median + np.sign(NORMAL) * np.hypot(seen - median, NORMAL * further[:, None]))

    def scaled(self, factor: float) -> "ErrorModel":
        """For a river with so many times the flow."""
        units = np.array([factor, np.sqrt(factor), *np.ones(len(self.weights) - 2)])
        return evolve(self, weights=self.weights * units, flows=self.flows * factor)

    def blended(self, other: "ErrorModel", share: float) -> "ErrorModel":
        """With this share of the other's scale and quantiles."""
        flows = np.union1d(self.flows, other.flows)
        ratios = (1 - share) * self._ratios(flows) + share * other._ratios(flows)
        return evolve(self, weights=(1 - share) * self.weights + share * other.weights, flows=flows, ratios=ratios)

    def _ratios(self, flow: Floats) -> Floats:
        return np.column_stack([np.interp(flow, self.flows, column) for column in self.ratios.T])

    def with_yearly_bias(self, known: Bools, *, updated: bool = False) -> "ErrorModel":
        """For years outside a record that has readings on the `known` days."""
        years = (1 + np.minimum(np.diff(np.flatnonzero(known)), LONGEST_READING_DAYS).sum()) / DAYS_PER_YEAR
        one_year = YEARLY_BIAS_UPDATED if updated else YEARLY_BIAS
        return evolve(self, yearly_bias=float(one_year / years**YEARLY_BIAS_DECAY))


def fit_errors(errors: Floats, parameters: int, flow: Floats, *predictors: Floats) -> ErrorModel:
    """From errors on consecutive days, and predictors of their size besides the flow, none of them negative.

    If `parameters` were calibrated on these very days, the errors are widened by Akaike's final prediction error,
    with as many independent days as their autocorrelation leaves.
    """
    terms = _variance_terms(flow, predictors)
    weights = scale_weights(errors, terms)
    ratios = errors / (terms @ weights)
    correlation = np.clip(ratios[1:] @ ratios[:-1] / max(float(ratios @ ratios), 1e-300), 0, 0.98)
    independent = max(float(len(errors) * (1 - correlation**2) / (1 + correlation**2)), 3 * parameters, 1)
    widening = np.sqrt((independent + parameters) / (independent - parameters))
    classes = np.array_split(np.argsort(flow), np.clip(len(flow) // CASES_PER_CLASS, 1, MOST_CLASSES))
    quantiles = np.array([np.quantile(ratios[rows], LEVELS, method="weibull") for rows in classes]) * widening
    # The 50 % interval always holds the predicted flow.
    quantiles = np.clip(quantiles, np.where(LEVELS >= 0.75, 0, -np.inf), np.where(LEVELS <= 0.25, 0, np.inf))
    return ErrorModel(weights, np.array([np.median(flow[rows]) for rows in classes]), quantiles)


def scale_weights(errors: Floats, terms: Floats) -> Floats:
    """Of the [case, term] predictors, for the errors' likeliest Laplace scale."""
    size = np.abs(errors) + 1e-12
    weights = terms.any(axis=0) / np.maximum(terms.mean(axis=0), 1e-300) * size.mean() / terms.shape[1]
    for _ in range(100):  # multiplicative updates keep the weights positive
        scale = terms @ weights
        weights *= np.sqrt((size / scale**2) @ terms / np.maximum((1 / scale) @ terms, 1e-300))
    return np.asarray(weights)


def flow_quantiles(flow: Floats, offsets: Floats) -> Floats:
    """[..., LEVELS] ordered and never negative."""
    return np.maximum(flow[..., None] + np.sort(offsets, axis=-1), 0)


def _variance_terms(flow: Floats, predictors: tuple[Floats, ...]) -> Floats:
    flow = np.maximum(flow, 0)
    return np.column_stack([np.ones_like(flow), np.sqrt(flow), flow, *predictors])
