"""Learning a process model's priors across basins. docs/reference/priors.md explains the method."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from attrs import frozen
from scipy.cluster.vq import kmeans
from scipy.linalg import solve
from scipy.special import expit, logit

from hydrofw.contracts.arrays import Floats, Ints
from hydrofw.contracts.errors import InputError
from hydrofw.contracts.learning import Context
from hydrofw.fitting.likelihood import MEMORY_DAYS
from hydrofw.io.arrays import read_arrays
from hydrofw.io.files import replacing
from hydrofw.physics.attributes import Attributes
from hydrofw.physics.regionalisation import Basis, RegionalPriors, predictors
from hydrofw.training.gauss_newton import GaugeFit

KNOTS, FOLDS = 64, 5
CENTRE_ROUNDS, COVARIANCE_ROUNDS, STEPS_A_FIT = 12, 4, 3
DAMPING = 0.15
"""The curvature that is added for each basin, in 1/logit², to keep a step where the linearisation holds."""
LEAST_DEVIATION = 0.2
"""Of a predictor, so that one which hardly varies among the training basins does not set all others far apart."""
FIRST_SPREAD, FIRST_WEIGHT = 0.15, 10
"""Before any basin is seen, each parameter has this standard deviation, which counts as much as so many basins."""
STUDENT_SCALE = 0.75
"""The scale of the Student's distribution whose central 90 % are about as wide as a standard normal one's."""

State = dict[str, Floats]
"""All that one round hands to the next."""


def learn_priors(fits: Sequence[GaugeFit], checkpoint: Path, context: Context) -> RegionalPriors:
    parameters, random = fits[0].parameters, np.random.default_rng(context.seed)
    values = np.vstack([predictors(Attributes.of(each.basin, each.forcing)[[each.gauge]]) for each in fits])
    basis, total = _basis(values, random), CENTRE_ROUNDS + COVARIANCE_ROUNDS
    learning = Learning(
        fits,
        features=np.column_stack([np.ones(len(fits)), basis(values)]),
        first=logit(np.clip([each.position(each.default) for each in parameters], 0.05, 0.95)),
        fold=random.permutation(len(fits)) % FOLDS,
    )
    state = read_arrays(checkpoint) if checkpoint.exists() else learning.start()
    if done := int(state.pop("done", 0)):
        context.note(f"Resumed after round {done} of {total}.")
    for number in range(done, total):
        state |= learning.descend(state) if number < CENTRE_ROUNDS else learning.spread(state)
        with replacing(checkpoint) as scratch:
            np.savez(scratch, allow_pickle=False, done=number + 1, **state)
        context.progress(number + 1, total, "centres" if number < CENTRE_ROUNDS else "spreads")
    weights, covariance = state["weights"], state["covariance"]
    centres = learning.centres(weights)
    return RegionalPriors(
        basis=basis,
        names=np.array([each.name for each in parameters]),
        ranges=np.array([each.range for each in parameters], float),
        log=np.array([each.log for each in parameters]),
        intercept=learning.first + weights[0],
        weights=weights[1:],
        covariance=STUDENT_SCALE**2 * covariance,
        mean=centres.mean(axis=0),
        variance=centres.var(axis=0),
    )


@frozen(eq=False)
class Learning:
    fits: Sequence[GaugeFit]
    features: Floats
    """[basin, feature]"""
    first: Floats
    """[parameter] the logits of the defaults' positions, which the centres keep where the weights are zero."""
    fold: Ints

    @property
    def kind(self) -> Ints:
        return np.array([int(each.forcing.reanalysis) for each in self.fits])

    def centres(self, weights: Floats) -> Floats:
        return np.asarray(expit(self.first + self.features @ weights))

    def start(self) -> State:
        weights = np.zeros((self.features.shape[1], len(self.first)))
        covariance = np.tile(FIRST_SPREAD**2 * np.eye(len(self.first)), (2, 1, 1))
        return {
            "weights": weights,
            "trial": weights,
            "losses": np.full(len(self.fits), np.inf),
            "covariance": covariance,
        }

    def descend(self, state: State) -> State:
        """A Gauss-Newton step on the weights [feature, parameter], through the model. One that did harm is halved."""
        trial, weights, best = state["trial"], state["weights"], state["losses"]
        points, sound = self.centres(trial), np.isfinite(best)
        found = [fit.ungauged_loss(point) for fit, point in zip(self.fits, points, strict=True)]
        losses, gradient, hessian = map(np.array, zip(*found, strict=True))
        if losses[sound].sum() + (trial**2).sum() / 2 > best[sound].sum() + (weights**2).sum() / 2:
            return {"trial": (trial + weights) / 2}
        if not np.isfinite(losses).any():
            raise InputError("the model gives no finite discharge in any basin; check its parameters' ranges")
        slope = points * (1 - points)
        curvature = hessian * slope[:, :, None] * slope[:, None] + DAMPING * np.eye(len(self.first))
        target = np.einsum("bij,bj->bi", curvature, self.features @ trial) - gradient * slope
        step = _regress(self.features, curvature, target)
        return {"weights": trial, "trial": step, "losses": losses, "curvature": curvature, "target": target}

    def held_out(self, curvature: Floats, target: Floats) -> Floats:
        """Each basin's centre as the last step would have set it without the basins of its fold."""
        centres = np.empty_like(target)
        for kept in (self.fold != each for each in np.unique(self.fold)):
            centres[~kept] = self.centres(_regress(self.features[kept], curvature[kept], target[kept]))[~kept]
        return centres

    def spread(self, state: State) -> State:
        """A round of expectation-maximisation: fit each basin under the covariance, and estimate that from the fits.

        It is [kind of weather, parameter, parameter], about the held-out centres.
        """
        centres = state["centres"] if "centres" in state else self.held_out(state["curvature"], state["target"])
        covariance, starts = state["covariance"], state.get("points", centres)
        found = [
            fit.mode(centre, precision, start, len(fit.rows) / MEMORY_DAYS["discharge"], STEPS_A_FIT)
            for fit, centre, precision, start in zip(
                self.fits, centres, np.linalg.inv(covariance)[self.kind], starts, strict=True
            )
        ]
        points, sharpness = map(np.array, zip(*found, strict=True))
        moments = np.einsum("bi,bj->bij", points - centres, points - centres) + np.linalg.inv(sharpness)
        pooled = _mean(moments, FIRST_SPREAD**2 * np.eye(len(self.first)))
        covariance = np.array([_mean(moments[self.kind == each], pooled) for each in (0, 1)])
        return {"covariance": covariance, "centres": centres, "points": points}


def _basis(values: Floats, random: np.random.Generator) -> Basis:
    deviation = np.maximum(values.std(axis=0), LEAST_DEVIATION)
    knots, _ = kmeans(values / deviation, min(KNOTS, len(values)), iter=3, rng=random)
    return Basis(values.min(axis=0), values.max(axis=0), deviation, knots * deviation)


def _regress(features: Floats, curvature: Floats, target: Floats) -> Floats:
    """The weights W with the least |W|²/2 + Σ (zᵀ·curvature·z/2 − target·z) over the basins, z being features·W."""
    width, size = features.shape[1], target.shape[1]
    normal = np.eye(width * size).reshape(width, size, width, size)
    for at in range(width):
        normal[at] += np.tensordot(features[:, at, None] * features, curvature, (0, 0)).transpose(1, 0, 2)
    found = solve(normal.reshape(width * size, -1), (features.T @ target).ravel(), assume_a="pos")
    return np.asarray(found.reshape(width, size))


def _mean(moments: Floats, first: Floats) -> Floats:
    return np.asarray((moments.sum(axis=0) + FIRST_WEIGHT * first) / (len(moments) + FIRST_WEIGHT))
