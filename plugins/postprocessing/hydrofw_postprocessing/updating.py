"""Error updating: a regression, for each lead, of a forecast's error on the model's recent errors at the gauge."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from attrs import frozen

from hydrofw import DAYS_PER_YEAR, Bools, Floats, Folds, Ints

DEAD_AFTER_DAYS = 14
FOLDS, REWEIGHINGS = 5, 6
PRIOR_DAYS, RIDGE_DAYS = 400.0, 100.0
"""For each day of lead, the days of record that a coefficient's prior is worth: one learned across basins, and zero."""
GAIN_DAYS = 60.0
"""The days of record after which a learned model has shown how much of the usual update it needs."""


@frozen(eq=False)
class RecentErrors:
    """[issue, 1] one model's errors at one gauge up to each issue day, in m³/s."""

    freshness: Floats
    """1 if it reported that day, falling to 0 after DEAD_AFTER_DAYS without a reading."""
    simulated: Floats
    errors: tuple[Floats, ...]
    """Observed minus simulated: that day, the day before, and exponential means with half-lives of 3 and 15 days."""
    relative: Floats
    """The first of those means, as a share of the simulated flow."""
    volatility: Floats
    """An exponential mean of the error's change from day to day."""


def recent_errors(observed: Floats, simulated: Floats, issues: Ints) -> RecentErrors:
    """From [day] series, of which nothing after an issue day reaches its row."""
    error, day = pd.Series(observed - simulated), np.arange(len(observed))
    age = day - np.maximum.accumulate(np.where(error.notna(), day, -DEAD_AFTER_DAYS))
    error = error.ffill().fillna(0) * 0.9**age

    def smoothed(series: "pd.Series[float]", days: float) -> "pd.Series[float]":
        return series.ewm(halflife=days, adjust=False).mean()

    def on_issue(series: "pd.Series[float] | Floats") -> Floats:
        return np.asarray(series, dtype=np.float64)[issues, None]

    errors = (error, error.shift(fill_value=0), smoothed(error, 3), smoothed(error, 15))
    relative = (errors[2] / smoothed(pd.Series(simulated), 3).clip(lower=1e-9)).clip(-1, 1)
    volatility = smoothed(error.diff().fillna(0).abs(), 3)
    freshness = np.maximum(1 - age / DEAD_AFTER_DAYS, 0)
    return RecentErrors(
        on_issue(freshness), on_issue(simulated), tuple(map(on_issue, errors)), on_issue(relative), on_issue(volatility)
    )


def update_predictors(
    now: RecentErrors, neighbours: Sequence[RecentErrors], raw: Floats, usual: Floats | None, mean_flow: float
) -> Floats:
    """[issue, lead, predictor]. Without the gauge all vanish but the last, the pull toward the `usual` flow."""
    error, level = now.errors[0], now.simulated + abs(now.errors[0])
    growth = np.minimum(raw / np.maximum(now.simulated, 1e-9), 2)
    step = np.diff(raw, axis=1, prepend=now.simulated)
    gauged = (
        *now.errors,
        error * growth,
        error * level / (level + mean_flow),  # errors in floods persist less
        now.relative * raw,
        raw - now.simulated,
        step,
        *(each.freshness * each.errors[0] for each in neighbours),
    )
    pull = np.zeros_like(raw) if usual is None else np.nan_to_num(usual - raw)
    return np.stack([*(np.broadcast_to(now.freshness * each, raw.shape) for each in gauged), pull], axis=-1)


def fit_update(
    predictors: Floats,
    errors: Floats,
    level: Floats,
    lead: int,
    prior: Floats,
    pull: float = 0,
    *,
    partly: bool = False,
) -> tuple[Floats, Floats]:
    """The coefficients, and each case's correction as found without its own block of days.

    The first coefficients start from the `prior`, the last from the `pull` and the others from zero. A model that may
    have used the gauge already takes the prior only `partly`.

    One flood would dominate a short record, so large errors weigh less (Huber's loss), and so do high flows, `level`
    being the forecast over the mean flow. Both weightings weaken with the root of the record's length in years.
    """
    ease = np.sqrt(max(len(errors) / DAYS_PER_YEAR, 1))
    precision = (1 + level) ** (-1 / ease)
    days = lead * np.where(np.arange(predictors.shape[1]) < len(prior), PRIOR_DAYS, RIDGE_DAYS)
    prior = np.pad(prior, (0, len(days) - len(prior)))

    def fit(cases: Ints | Bools) -> Floats:
        terms, weights, start = predictors[cases], precision[cases], prior
        if partly:
            usual = terms @ prior
            start = prior * (1 + huber_ridge(usual[:, None], errors[cases] - usual, weights, ease, GAIN_DAYS))
        start = np.append(start[:-1], start[-1] + pull)
        return start + huber_ridge(terms, errors[cases] - terms @ start, weights, ease, days)

    cases, corrections = np.arange(len(errors)), np.zeros(len(errors))
    for held_out in Folds.of(cases, FOLDS).held_out(cases):
        corrections[held_out] = predictors[held_out] @ fit(~held_out)
    return fit(cases), corrections


def lowest_update(past: Floats, lead: int) -> Floats:
    """[issue] the least that an update may leave, from the last days' flow [issue, day]: a river cannot drain at once.

    It is half of their lowest flow after one day, and a sixth after a week.
    """
    return np.asarray(np.nan_to_num(past.min(axis=1)) * 0.5 ** np.sqrt(lead))


def huber_ridge(predictors: Floats, errors: Floats, precision: Floats, knee: float, days: Floats | float) -> Floats:
    """Ridge regression in which residuals beyond `knee` times their mean size count linearly."""
    weights = precision
    for _ in range(REWEIGHINGS):
        weighted = predictors.T * weights
        products = weighted @ predictors
        penalty = np.diag(days * products.diagonal() / len(errors) + 1e-30)
        coefficients = np.linalg.solve(products + penalty, weighted @ errors)
        misses = np.abs(errors - predictors @ coefficients) * np.sqrt(precision) + 1e-300
        weights = precision / np.maximum(misses / (knee * misses.mean()), 1)
    return coefficients
