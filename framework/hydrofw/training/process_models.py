"""A process model as `hydrofw train` sees it: what it learns is its priors."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve, frozen

from hydrofw.contracts.errors import InputError
from hydrofw.contracts.learning import Context, Inputs, Training
from hydrofw.contracts.pretraining import Arrays, Example
from hydrofw.contracts.protocols import ProcessModel
from hydrofw.fitting.fitted import Calibrated
from hydrofw.fitting.likelihood import MEMORY_DAYS
from hydrofw.manifest.priors import read_regional_priors
from hydrofw.training.gauss_newton import GaugeFit
from hydrofw.training.priors import FOLDS, STUDENT_SCALE, learn_priors

WINDOW_DAYS, WARM_UP_DAYS = 1461, 120
"""Each gauge is run for the four years with the most discharge, and their first days are not scored."""
SCORING_STEPS = 8


@frozen
class PriorTraining:
    """A `Pretrainable`."""

    model: ProcessModel

    def summarise(self, training: Training) -> list[tuple[Training, int]]:
        return [(_window(training, gauge), gauge) for gauge in range(training.target.shape[1])]

    def pretrain(self, examples: Sequence[Example], checkpoint: Path, context: Context) -> Arrays:
        natural = [each.summary for each in examples if not each.regulated]
        if len(natural) < FOLDS:
            raise InputError(f"found {len(natural)} basin(s) with natural flow; learning priors takes {FOLDS} or more")
        fits = [_gauge_fit(self.model, *each) for each in natural]
        free = {each.name: each for fit in fits for each in fit.simulator.space.free}
        if not (learned := [each for each in free.values() if each.regionalised and not each.copy_of]):
            raise InputError("it has no free parameter to learn a prior for")
        return learn_priors([evolve(each, parameters=learned) for each in fits], checkpoint, context).arrays()

    def pretrained(self, file: Path) -> Any:
        return WithPriors(self.model, file)

    def widened(self, learned: Arrays, factors: Mapping[float, float]) -> Arrays:
        return learned


@frozen
class WithPriors:
    """For scoring: the likeliest parameters, given the priors and the discharge at the gauge that has the most."""

    model: ProcessModel
    file: Path | None
    """Without one, the model keeps the priors that it has."""

    def fit(self, training: Training, context: Context) -> Calibrated:
        fit = _gauge_fit(self.model, training, int(np.isfinite(training.target).sum(axis=0).argmax()))
        space = fit.simulator.space.with_priors(read_regional_priors(self.file)) if self.file else fit.simulator.space
        space = space.for_basin(fit.basin, fit.forcing)
        if not len(fit.rows):
            return Calibrated(fit.simulator, space.defaults)
        centre, whitening = space.whitened_prior
        observations = 1 + np.minimum(np.diff(fit.rows) / MEMORY_DAYS["discharge"], 1).sum()
        precision = STUDENT_SCALE**2 * whitening @ whitening.T
        point, _ = evolve(fit, parameters=space.free).mode(centre, precision, centre, observations, SCORING_STEPS)
        return Calibrated(fit.simulator, space.values(space.parameter_sets(point[None])[0]))


def _window(training: Training, gauge: int) -> Training:
    seen = np.isfinite(training.target[:, gauge])
    counts = np.convolve(seen, np.ones(WINDOW_DAYS - WARM_UP_DAYS))[: len(seen)]
    end = len(seen) - int(counts[::-1].argmax())
    rows = slice(max(end - WINDOW_DAYS, 0), end)
    target = training.target[rows].copy()
    target[:WARM_UP_DAYS] = np.nan
    return Training(Inputs(training.inputs.basin, training.inputs.forcing.rows(rows)), target, target * np.nan)


def _gauge_fit(model: ProcessModel, training: Training, gauge: int) -> GaugeFit:
    basin, rows = training.inputs.basin, np.flatnonzero(np.isfinite(training.target[:, gauge]))
    return GaugeFit(model.prepare(basin), basin, (), training.inputs.forcing, gauge, rows, training.target[rows, gauge])
