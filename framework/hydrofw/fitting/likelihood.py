"""The likelihood of each kind of evidence. All have one form, and differ in their misfit and its expected size.

Errors are Gaussian. Their variance is unknown, with a prior worth a few observations, and never less than that of
the measurements. So a long record sets its own variance, while twelve gaugings cannot be fitted exactly.
"""

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np
from attrs import frozen

from hydrofw.contracts.arrays import Days, Floats
from hydrofw.contracts.conversions import to_discharge
from hydrofw.contracts.period import DAYS_PER_YEAR
from hydrofw.fitting.parameter_sets import Outputs
from hydrofw.inputs.loading import Data
from hydrofw.inputs.observations import Observations

MEMORY_DAYS = {"discharge": 12, "water_level": 12, "swe": 60, "mass_balance": 180}
OTHER_MEMORY_DAYS = 30
"""Errors persist, so values closer together than this count as less than one observation each. Round figures."""
PRIOR_OBSERVATIONS = 4
"""What the prior on the size of the errors is worth."""
FLOW_WEIGHTS = np.array([0.8, 0.2])
"""Of the errors in discharge and in its logarithm, each relative to its variance, as in NSE and log-NSE."""
DAILY_MISFIT = 0.2
"""1 − NSE of a calibrated model in the median basin. For means over d days it is taken to fall as d^-0.3."""
FLOW_VARIATION = 0.8
"""The usual coefficient of variation of daily flow, which stands in for the variance of a few values."""
GAUGING_ERROR = 0.05
"""Of a current-meter gauging, as a share of the flow."""
DRY_MM = 0.01
"""A day's runoff that gives errors their scale where the river was always found dry."""
RATING_COEFFICIENTS = 2
FEWEST_FOR_NSE = 10


@frozen
class Term:
    """One score of one series of observations, in the likelihood or in an objective."""

    label: str
    objective: str
    """The label that it shares with the same score at other gauges."""
    ideal: float
    score: Callable[[Outputs], Floats]
    shown: Callable[[Floats], Floats] = np.asarray
    """From the score to the figure that the label names."""


@frozen(eq=False)
class Piece:
    """One series of observations. Its misfit is a weighted sum of mean squared errors, one for each term."""

    terms: tuple[Term, ...]
    weights: Floats
    model_misfit: float
    """What a calibrated model's own error is expected to give."""
    noise: float
    """What the measurements' uncertainty gives."""

    def deviance(self, squares: Floats, independent: float) -> Floats:
        """−2 times the log likelihood at the likeliest variance, up to a constant, from [point, term]."""
        count, expected = independent + PRIOR_OBSERVATIONS, self.model_misfit + self.noise
        pooled = (independent * (squares @ self.weights) + PRIOR_OBSERVATIONS * expected) / count
        variance = np.maximum(pooled, self.noise)
        return np.asarray(count * (np.log(variance / expected) + pooled / variance - 1))


@frozen(eq=False)
class Likelihood:
    """The criterion in which all the evidence counts."""

    evidence: Mapping[str, Observations]
    pieces: tuple[Piece, ...]
    counts: tuple[float, ...]
    """How many independent observations each piece is worth."""

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        return tuple(term for piece in self.pieces for term in piece.terms)

    @cached_property
    def independent(self) -> float:
        return sum(self.counts) + PRIOR_OBSERVATIONS * max(len(self.counts), 1)

    @property
    def worth(self) -> tuple[float, ...]:
        return (self.independent,)

    def misfits(self, scores: Floats) -> Floats:
        deviance, first = np.zeros(len(scores)), 0
        for piece, count in zip(self.pieces, self.counts, strict=True):
            deviance += piece.deviance(scores[:, first : (first := first + len(piece.terms))], count)
        return np.exp(deviance / self.independent)[:, None]

    def violation(self, scores: Floats) -> Floats:
        return np.zeros(len(scores))


def likelihood_of(evidence: Mapping[str, Observations], data: Data) -> Likelihood:
    """From data that hold nothing of the test period."""
    records, pieces = data.records, []
    for name, seen in evidence.items():
        if seen.variable != "discharge":
            pieces.append(_other(name, seen, data.forcing.days))
        elif name not in records:
            pieces.append(_discharge(f" of {name}", seen, data))
        else:
            pieces.append(_discharge(f" at {data.gauges[seen.gauge or 0]}" * (len(records) > 1), seen, data))
    return Likelihood(evidence, tuple(pieces), tuple(independent_values(evidence).values()))


def independent_values(evidence: Mapping[str, Observations]) -> dict[str, float]:
    """What each series is worth. Those of one variable err alike, so on the same days they share the count."""

    def count(variable: str, ends: Days) -> float:
        gaps = np.diff(np.sort(ends)).astype(float)
        return float(1 + np.minimum(gaps / MEMORY_DAYS.get(variable, OTHER_MEMORY_DAYS), 1).sum())

    kinds: dict[tuple[str, bool], list[str]] = {}
    for name, seen in evidence.items():
        kinds.setdefault((seen.variable, seen.span_days > DAYS_PER_YEAR / 2), []).append(name)
    counts = {name: count(seen.variable, seen.end) for name, seen in evidence.items()}
    for (variable, _), names in kinds.items():
        together = count(variable, np.concatenate([evidence[name].end for name in names]))
        share = min(together / sum(counts[name] for name in names), 1)
        for name in names:
            counts[name] *= share * (1 - RATING_COEFFICIENTS / len(evidence[name]) * (variable == "water_level"))
    return counts


def _discharge(suffix: str, seen: Observations, data: Data) -> Piece:
    flow, simulated = seen.values, seen.counterpart(data.forcing.days)
    mean = max(flow.mean(), float(to_discharge(DRY_MM, data.basin.gauge_area[seen.gauge or 0])))
    trickle = float(mean / 100)

    def logarithm(values: Floats) -> Floats:
        return np.asarray(np.log(np.maximum(values, 0) + trickle))

    terms = (
        _term("{}" + suffix, flow, simulated, True),
        _term("log_{}" + suffix, logarithm(flow), lambda outputs: logarithm(simulated(outputs)), True),
    )
    count, usual = independent_values({"": seen})[""] - 1, (FLOW_VARIATION * np.array([mean, 1])) ** 2
    variances = (count * np.array([flow.var(), logarithm(flow).var()]) + 2 * usual) / (count + 2)
    error = GAUGING_ERROR * flow if seen.uncertainty is None else np.full(len(flow), seen.uncertainty)
    noise = np.array([np.mean(error**2), np.mean((logarithm(flow + error) - logarithm(flow)) ** 2)])
    # On a river that is mostly dry, the logarithms of the dry days would make a simulation without water the best.
    weights = FLOW_WEIGHTS / variances * [1, np.mean(flow > trickle) ** 4]
    return Piece(terms, weights, DAILY_MISFIT * seen.span_days**-0.3, float(noise @ weights))


def _other(name: str, seen: Observations, days: Days) -> Piece:
    model, measurement = _usual_errors(seen)
    error = measurement if seen.uncertainty is None else seen.uncertainty
    term = _term(f"{{}} of {name}", seen.values, seen.counterpart(days), False)
    return Piece((term,), np.ones(1), model**2, error**2)


def _usual_errors(seen: Observations) -> tuple[float, float]:
    """The standard deviations of a calibrated model's error and of the measurements', in their unit. Round figures."""
    size = float(np.sqrt(np.mean(seen.values**2)))
    match seen.variable:
        case "mass_balance":  # a model's errors in different years partly cancel, and a survey's do not
            years = max(seen.span_days / DAYS_PER_YEAR, 1)
            scale = 1 if seen.per_year else years
            return scale * 300 / years**0.5, scale * 150
        case "snow_cover":
            return 0.1, 0.1
        case "swe":
            return 0.2 * size + 5, 0.2 * size
        case "water_level":
            return float(DAILY_MISFIT**0.5 * seen.values.std()), 0.0
    return 0.2 * size or 1.0, 0.1 * size


def _term(label: str, observed: Floats, simulated: Callable[[Outputs], Floats], as_nse: bool) -> Term:
    """A mean squared error, shown as NSE where that has a meaning and otherwise as RMSE."""

    def score(outputs: Outputs) -> Floats:
        modelled = simulated(outputs)
        errors = modelled - observed.astype(np.result_type(modelled, np.float32))
        return np.asarray(np.einsum("pd,pd->p", errors, errors) / len(observed))

    variance = float(observed.var())
    as_nse = as_nse and len(observed) >= FEWEST_FOR_NSE and bool(np.ptp(observed))
    name = label.replace("{}", "nse" if as_nse else "rmse", 1)
    return Term(name, name, 0, score, (lambda square: 1 - square / variance) if as_nse else np.sqrt)
