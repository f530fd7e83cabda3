"""The search for the posterior's mode, and the choice among what it tried."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from attrs import define, frozen

from hydrofw.contracts.arrays import Floats, Ints
from hydrofw.contracts.errors import InputError
from hydrofw.contracts.learning import Progress
from hydrofw.fitting.goal import Goal

LARGEST_BATCH = 64


@define
class Evaluator:
    """Scores points in batches of bounded size, and keeps count."""

    scores: Callable[[Floats], Floats]
    budget: int
    progress: Progress
    status: str = ""
    spent: int = 0
    failed: int = 0

    def __call__(self, points: Floats) -> tuple[Floats, Floats]:
        """From [point, dimension] of the unit cube to the scores [point, term] and the log prior [point]."""
        batches = []
        for first in range(0, len(points), LARGEST_BATCH):
            self.progress(self.spent + first, self.budget, self.status)
            batches.append(self.scores(points[first : first + LARGEST_BATCH]))
        found = np.concatenate(batches)
        self.spent += len(points)
        self.failed += int(np.count_nonzero(~np.isfinite(found.sum(axis=1))))
        return found[:, :-1], found[:, -1]


@frozen(eq=False)
class Trials:
    """Every evaluation of a search, in order."""

    goal: Goal
    points: Floats
    scores: Floats
    log_prior: Floats
    losses: Floats
    stopped: str

    @cached_property
    def front(self) -> Ints:
        """The evaluations that no other beats on every loss, less those that one of them beats without the prior."""
        front = _undominated(self.losses)
        return front[_undominated(self.goal.criterion.misfits(self.scores[front]))]

    @cached_property
    def floor(self) -> Floats | float:
        """Of several misfits, each one's median on the front, or one that can reach zero would win outright."""
        if self.losses.shape[1] == 1:
            return 0
        return np.asarray(np.maximum(np.median(self.goal.criterion.misfits(self.scores[self.front]), axis=0), 1e-12))

    @cached_property
    def improvements(self) -> Ints:
        """The evaluations that beat all before them; the last is the one chosen."""
        merit = self.losses[:, 0]
        if self.losses.shape[1] > 1 and not self.goal.criterion.violation(self.scores[self.front]).any():
            merit = -self.goal.log_posterior(self.scores, self.log_prior, self.floor)
            chosen = self.front[merit[self.front].argmin()]
            merit = np.where((merit <= merit[chosen]) & (np.arange(len(merit)) != chosen), np.inf, merit)
        return np.flatnonzero(merit < np.minimum.accumulate(np.append(np.inf, merit[:-1])))


def _undominated(losses: Floats) -> Ints:
    rest, front = np.lexsort(losses.T[::-1]), []
    while len(rest):
        front.append(rest[0])
        rest = rest[(losses[rest] < losses[rest[0]]).any(axis=1)]
    return np.array(front)


def search(goal: Goal, dimensions: int, seed: int, budget: int, evaluate: Evaluator) -> Trials:
    """An optimiser's first batch may exceed the search's budget, though not the calibration's."""
    calibration = goal.calibration
    method = calibration.optimiser.start(dimensions, len(calibration.goals) if calibration.pareto else 1, seed, budget)
    batches: list[tuple[Floats, ...]] = []
    spent, best = 0, np.inf
    while spent < budget and len(points := np.array(method.ask(), dtype=np.float64)):
        if points.shape[1:] != (dimensions,) or not 0 <= points.min() <= points.max() <= 1:
            raise InputError(f"calibration.optimiser: it must ask for [point, {dimensions}] within the unit cube")
        if not spent and len(points) > calibration.evaluations:
            raise InputError(
                f"calibration.evaluations: {calibration.evaluations} are too few for this optimiser; "
                f"give {len(points)} or more"
            )
        asked, points = len(points), points[: budget - spent if spent else None]
        scores, log_prior = evaluate(points)
        losses = goal.losses(scores, log_prior)
        batches.append((points, scores, log_prior, losses))
        spent += len(points)
        if losses[leader := losses[:, 0].argmin(), 0] < best:
            best, term = losses[leader, 0], goal.criterion.terms[0]
            evaluate.status = f"{term.label} {term.shown(scores[leader, 0]):.4g}"
        if len(points) == asked:
            method.tell(losses.copy())
    if not np.isfinite(best):
        raise InputError(
            f"all {spent} evaluations failed: the model gave no finite discharge; check its parameter ranges"
        )
    points, scores, log_prior, losses = (np.concatenate(each) for each in zip(*batches, strict=True))
    stopped = "the budget was spent" if spent >= budget else getattr(method, "reason", "") or "the search converged"
    return Trials(goal, points, scores, log_prior, losses, stopped)
