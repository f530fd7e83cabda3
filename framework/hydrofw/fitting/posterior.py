"""The posterior of a process model's parameters: a search finds its mode, and a sampler draws its members."""

import numpy as np
from attrs import frozen

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.errors import InputError
from hydrofw.fitting.goal import Goal
from hydrofw.fitting.planning import Plan
from hydrofw.fitting.sampling import Density, fewest_evaluations, sample
from hydrofw.fitting.searching import Evaluator, Trials, search

SAMPLER_SHARE = 0.4
"""Of the evaluations."""


@frozen(eq=False)
class Posterior:
    """In the unit cube."""

    mode: Floats
    members: Floats
    """[member, dimension]; none where the mode stands alone."""
    trials: Trials | None
    """Without evidence there is no search."""
    note: str
    """Why there are no members, if some were asked for."""


def posterior_of(plan: Plan, seed: int, evaluate: Evaluator) -> Posterior:
    goal = plan.goal
    assert goal
    budget, count, dimensions = goal.calibration.evaluations, goal.calibration.members, len(plan.space.free)
    random = np.random.default_rng([seed, 2])
    share, fewest = int(budget * SAMPLER_SHARE), fewest_evaluations(dimensions, count)
    members: Floats = np.empty((0, dimensions))
    trials, floor, note = None, np.zeros(1), ""

    def density(points: Floats) -> Floats:
        return goal.log_posterior(*evaluate(points), floor)

    if goal.criterion.terms:
        share *= count > 1 and share >= fewest
        trials = search(goal, dimensions, seed, budget - share, evaluate)
        best, floor = trials.improvements[-1], floor + trials.floor
        mode = start = trials.points[best]
        if goal.criterion.violation(trials.scores[best, None])[0]:
            share, note = 0, "No parameter set met the constraints; this one comes nearest."
    else:
        mode = start = np.array([each.position(each.default) for each in plan.space.free])
        if budget >= count:
            members, start = _prior_draws(plan, goal, mode, density, random)
    if count > 1 and not note and not len(members):
        if (share := min(share, budget - evaluate.spent)) >= fewest:
            evaluate.status = "drawing members"
            members = sample(density, start, count, share, random)
        else:
            needed = int(np.ceil(fewest / SAMPLER_SHARE / 100)) * 100
            note = f"One parameter set stands alone: drawing {count} members takes {needed:,} evaluations or more."
    evaluate.progress(evaluate.spent, evaluate.spent, evaluate.status)
    return Posterior(mode, members, trials, note)


def _prior_draws(
    plan: Plan, goal: Goal, centre: Floats, density: Density, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Draws from the prior, which take no model runs, and the likeliest of them.

    They are moved to have the prior's centre as their mean, since the ends of the ranges skew them, and so few would
    stray from it by chance. They are the members if none fails, and no glacier's balance weighs them.
    """

    def prior(points: Floats) -> Floats:
        return goal.calibration.prior * plan.space.log_prior(points)

    count = goal.calibration.members
    draws = sample(prior, centre, count, len(centre) ** 2 + 5 * fewest_evaluations(len(centre), count), random)
    likeliest, whitening = plan.space.whitened_prior
    draws = np.clip(draws + (likeliest - draws.mean(axis=0)) * whitening.any(axis=1), 0, 1)
    weighed = density(draws)
    if not np.isfinite(weighed).any():
        raise InputError(
            f"all {count} draws from the prior failed: the model gave no finite discharge; check its priors"
        )
    return draws if np.allclose(weighed, prior(draws)) else draws[:0], draws[weighed.argmax()]
