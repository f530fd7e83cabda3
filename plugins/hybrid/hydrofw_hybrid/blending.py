"""The weights with which models and corrections are blended, fitted on days that they were not learned from."""

import numpy as np
from attrs import evolve, frozen

from hydrofw import Context, Floats, Folds, LearnedModel, Predictor, Training, out_of_sample

FOLDS = 4
"""The refits of a learner that has no out-of-sample view of its own."""
PRIOR_WEIGHT, PRIOR_SPREAD = 0.3, 0.1
"""Of the predicted error. The best of six pairs on later years, in 39 mountain `train` basins with one year each."""
BLOCKS = 12
"""Of days, over which a weight's standard error is found."""
OPTIMISM_DAYS = 100
"""The base was calibrated on the days that judge it, which is taken to hide this many days' squared error."""


@frozen(kw_only=True)
class BlendWeights:
    """The weights at one gauge. With none, the hybrid is its base."""

    error: float = 0.0
    """The share of the predicted error that is added to the base."""
    limit: float | None = None
    """The largest error of the calibration period in m³/s, beyond which a predicted one is cut off."""
    flow: float = 0.0
    """The second opinion's share of the result."""

    def corrected(self, base: Floats, error: Floats, second: Floats) -> Floats:
        limit = np.inf if self.limit is None else self.limit
        first = np.maximum(base + self.error * np.clip(np.nan_to_num(error), -limit, limit), 0)
        return np.asarray(np.maximum(first + self.flow * np.nan_to_num(second - first), 0))


def cross_validated(model: LearnedModel, fitted: Predictor, training: Training, context: Context) -> Floats:
    """[day, gauge] out-of-sample predictions: the learner's own or else those of refits, each without some blocks."""
    if view := out_of_sample(fitted):
        return view.predict(training.inputs).discharge
    predictions = fitted.predict(training.inputs).discharge.copy()
    if not (gauged := np.flatnonzero(np.isfinite(training.target).any(axis=1))).size:
        return predictions
    for index, held in enumerate(Folds.of(gauged, FOLDS, 2).held_out(np.arange(len(predictions)))):
        context.progress(index, FOLDS, "cross-validating")
        rest = evolve(training, target=np.where(held[:, None], np.nan, training.target))
        predictions[held] = model.fit(rest, Context(context.seed)).predict(training.inputs).discharge[held]
    return predictions


def fit_blend(observed: Floats, base: Floats, error: Floats, second: Floats) -> tuple[BlendWeights, str]:
    """The weights and a verdict in words, from [day] series of which the last two are out of sample."""
    known = np.isfinite(observed + base + error)
    observed, base, error, second = observed[known], base[known], error[known], second[known]
    if not (missed := observed - base).any():
        return BlendWeights(), "there is no error to learn from, so the base is left as it is"
    limit = float(np.abs(missed).max())
    weights = BlendWeights(error=error_weight(missed, np.clip(error, -limit, limit)), limit=limit)
    first = weights.corrected(base, error, second)
    if np.isfinite(second).all():
        weights = evolve(weights, flow=second_share(observed - first, observed - second))
    if not weights.error and not weights.flow:
        return weights, "no correction helped on held-out days, so the base is left as it is"
    before, after = np.sqrt(np.mean((observed - [base, weights.corrected(base, error, second)]) ** 2, axis=1))
    mixed = f", and the second opinion makes {weights.flow:.0%} of the result" if weights.flow else ""
    return weights, (
        f"{weights.error:.0%} of the predicted error is added{mixed}; "
        f"the RMSE on days held out from the learner is {after:.3g} m³/s, against the base's {before:.3g}"
    )


def error_weight(error: Floats, predicted: Floats) -> float:
    """The least-squares weight of the predicted error, drawn towards the prior as far as it is uncertain; 0 to 1."""
    if not (size := predicted @ predicted) > 0:
        return 0.0
    best = predicted @ error / size
    variance = sum(block.sum() ** 2 for block in np.array_split(predicted * (error - best * predicted) / size, BLOCKS))
    return float(np.clip(best + (PRIOR_WEIGHT - best) * variance / (variance + PRIOR_SPREAD**2), 0, 1))


def second_share(first: Floats, second: Floats) -> float:
    """From two models' errors, the second's inverse-variance weight in whole per cent.

    It is lowered until the blend's squared error exceeds the first model's by no more than OPTIMISM_DAYS' worth.
    """
    shares = np.arange(int(100 * inverse_variance_weights(np.column_stack([first, second]))[1] + 1e-9) + 1) / 100
    squared = np.array([np.sum((first + share * (second - first)) ** 2) for share in shares])
    return float(shares[squared <= squared[0] * (1 + OPTIMISM_DAYS / len(first))].max())


def inverse_variance_weights(errors: Floats) -> Floats:
    """[model] weights that sum to one, from errors [day, model] (Bates and Granger 1969)."""
    squared = np.sum(errors**2, axis=0)
    precision = 1 / np.maximum(squared / max(squared.sum(), 1e-300), 1e-12)
    return np.asarray(precision / precision.sum())
