"""From a batch of simulations to scores, and from scores to the losses that optimisers minimise."""

from functools import cached_property

import numpy as np
from attrs import frozen

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.errors import InputError
from hydrofw.fitting.likelihood import Likelihood
from hydrofw.fitting.objectives import Objectives
from hydrofw.fitting.parameter_sets import Outputs
from hydrofw.manifest.calibration import Calibration

PENALTY = 1e6
"""The least loss of a parameter set that misses a constraint."""


@frozen(eq=False)
class Goal:
    """A criterion with the prior."""

    calibration: Calibration
    criterion: Likelihood | Objectives
    """What the evidence says of a parameter set: −2 times its log likelihood is `independent` × log(misfit)."""

    @cached_property
    def wanted(self) -> frozenset[str]:
        return frozenset({"discharge", *(each.output for each in self.criterion.evidence.values())})

    def scores(self, outputs: Outputs) -> Floats:
        """[point, term]"""
        if missing := self.wanted - outputs.keys():
            raise InputError(f"observations: this model does not simulate {', '.join(missing)} on this basin")
        scores = np.empty((len(outputs["discharge"]), len(self.criterion.terms)))
        with np.errstate(all="ignore"):
            for at, term in enumerate(self.criterion.terms):
                scores[:, at] = term.score(outputs)
        return scores

    def shown(self, scores: Floats) -> dict[str, Floats]:
        """By label, [point] with natural signs."""
        return {term.label: term.shown(each) for term, each in zip(self.criterion.terms, scores.T, strict=True)}

    def losses(self, scores: Floats, log_prior: Floats) -> Floats:
        """The misfits times a factor for the prior, which makes the least loss the posterior's mode.

        Meeting the constraints comes before all else.
        """
        violation = self.criterion.violation(scores)[:, None]
        factor = np.exp(np.minimum(-2 * self.calibration.prior * log_prior / self.criterion.independent, 100))
        losses = self.criterion.misfits(scores) * factor[:, None]
        losses = np.where(violation > 0, PENALTY * (1 + violation), losses)
        return np.where(np.isfinite(scores.sum(axis=1) + log_prior)[:, None], losses, np.inf)

    def log_posterior(self, scores: Floats, log_prior: Floats, floor: Floats | float = 0) -> Floats:
        """[point] up to a constant. Several misfits, each raised by its floor, count as their geometric mean."""
        misfits = np.log(np.maximum(self.criterion.misfits(scores) + floor, 1e-300))
        weights = np.multiply(self.calibration.weights, self.criterion.worth) if self.calibration.pareto else None
        found = self.calibration.prior * log_prior - self.criterion.independent / 2 * np.average(misfits, 1, weights)
        allowed = np.isfinite(found + scores.sum(axis=1)) & (self.criterion.violation(scores) == 0)
        return np.where(allowed, found, -np.inf)
