"""The objectives that a manifest names, in place of the likelihood of all the evidence."""

import numpy as np
from attrs import frozen

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.errors import InputError, Problems, suggest
from hydrofw.fitting.likelihood import Term, independent_values
from hydrofw.fitting.parameter_sets import Outputs
from hydrofw.inputs.loading import FEWEST_DAYS, Data
from hydrofw.inputs.observations import Observations
from hydrofw.manifest.calibration import Calibration, Objective

FEWEST_INDEPENDENT = 2.5
"""A month of discharge. With less, the prior would drown an objective on one figure, such as a geodetic balance."""
LEAST_WORTH = 10
"""In independent values, of a Pareto goal. Beside years of discharge, one geodetic balance would else go unheeded."""


@frozen(eq=False)
class Objectives:
    """An objective on several gauges has a term for each, and their mean loss."""

    calibration: Calibration
    terms: tuple[Term, ...]
    evidence: dict[str, Observations]
    independent: float
    """How many independent observations the evidence is worth."""
    worth: tuple[float, ...]
    """The same for each goal of a Pareto method, so that a few observations are not fitted as closely as many."""

    def misfits(self, scores: Floats) -> Floats:
        """From [point, term] to [point, goal] for a Pareto method, or else [point, 1]."""
        apart = distances(self.terms, scores)
        losses = np.column_stack([apart[goal.label] for goal in self.calibration.goals])
        return losses if self.calibration.pareto else (losses @ self.calibration.weights)[:, None]

    def violation(self, scores: Floats) -> Floats:
        """[point] by how much the constraints are missed, each relative to what it allows."""
        total = np.zeros(len(scores))
        for each in self.calibration.objectives:
            if each.limit is not None:
                allowed = abs(each.limit - each.metric.ideal)
                total += np.maximum(distances(self.terms, scores)[each.label] - allowed, 0) / (allowed or 1)
        return total


def distances(terms: tuple[Term, ...], scores: Floats) -> dict[str, Floats]:
    """By objective, [point] the mean distance of its terms' scores from the ideal."""
    apart: dict[str, list[Floats]] = {}
    for term, score in zip(terms, scores.T, strict=True):
        apart.setdefault(term.objective, []).append(np.abs(score - term.ideal))
    return {label: np.add.reduce(each) / len(each) for label, each in apart.items()}


def objectives_of(calibration: Calibration, data: Data) -> Objectives:
    """From data that hold nothing of the test period."""
    terms, evidence, problems = [], dict[str, Observations](), Problems()
    worth: dict[str, float] = {}
    for objective in calibration.objectives:
        with problems.gather("calibration.objectives"):
            chosen = _records(objective, data) if objective.of == "discharge" else _table(objective, data)
            for name, seen in chosen.items():
                several = len(chosen) > 1 and seen.gauge is not None
                label = objective.label + (f" at {data.gauges[seen.gauge or 0]}" if several else "")
                terms.append(_term(label, objective, name, seen, data))
            evidence |= chosen
            worth[objective.label] = max(sum(independent_values(chosen).values()), LEAST_WORTH)
    problems.raise_any()
    independent = max(sum(independent_values(evidence).values()), FEWEST_INDEPENDENT)
    of_goals = tuple(worth[goal.label] for goal in calibration.goals)
    return Objectives(calibration, tuple(terms), evidence, independent, of_goals)


def _records(objective: Objective, data: Data) -> dict[str, Observations]:
    """In a mean over the gauges, a few gaugings do not count as much as another gauge's record: they are left out."""
    records = data.records
    names = {name: data.gauges[seen.gauge or 0] for name, seen in records.items()}
    if not (chosen := {name: seen for name, seen in records.items() if objective.gauge in (None, names[name])}):
        raise InputError(
            f"{objective.label} needs a gauge with discharge in the calibration period; "
            + suggest(objective.gauge or "", names.values())
        )
    return {name: seen for name, seen in chosen.items() if len(seen) >= FEWEST_DAYS} or chosen


def _table(objective: Objective, data: Data) -> dict[str, Observations]:
    if not len(seen := data.observations[objective.of]):
        span = data.periods.calibration
        where = f"within the calibration period ({span})" if span else "outside the periods, on days with weather"
        raise InputError(f"none of {objective.of} lies wholly {where}")
    return {objective.of: seen}


def _term(label: str, objective: Objective, name: str, seen: Observations, data: Data) -> Term:
    if not np.isfinite(objective.metric(seen.values, seen.values * 1.1, seen.end)):
        raise InputError(
            f"{objective.use} is undefined for {len(seen)} value(s) of {name}, which may be constant; use rmse or mae"
        )
    simulated = seen.counterpart(data.forcing.days)

    def score(outputs: Outputs) -> Floats:
        return objective.metric(seen.values, seen.forgiven(simulated(outputs)), seen.end)

    return Term(label, objective.label, objective.metric.ideal, score)
