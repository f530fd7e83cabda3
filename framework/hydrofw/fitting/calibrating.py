"""Calibrating one process model, and the files that tell how it went."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hydrofw.contracts.learning import Inputs, Progress
from hydrofw.contracts.parameters import Parameter, Space
from hydrofw.fitting.fitted import Calibrated
from hydrofw.fitting.likelihood import independent_values
from hydrofw.fitting.parameter_sets import outputs_of
from hydrofw.fitting.planning import Plan
from hydrofw.fitting.posterior import posterior_of
from hydrofw.fitting.sampling import interval
from hydrofw.fitting.searching import Evaluator, Trials
from hydrofw.inputs.observations import Observations
from hydrofw.store.folder import Folder
from hydrofw.store.journal import open_journal

AT_BOUND = 0.01
"""A value within this share of its range from either end is marked."""


def calibrate(
    plan: Plan, seed: int, fingerprint: str, folder: Folder, place: str, progress: Progress
) -> dict[str, Any]:
    """The model's entry in run.json, with the mode under `values` and the members under `parameter_sets`."""
    simulator, space, goal = plan.simulator, plan.space, plan.goal
    record: dict[str, Any] = {"fit_seconds": 0.0, "evaluations": 0}
    record |= {"days": len(plan.forcing.days), "cells": plan.data.basin.cells}
    if goal is None:
        folder.table(f"{place}/parameters.csv", _parameter_table(space.set(space.defaults), space.defaults, []))
        notes = ["Not calibrated: it runs with given or default parameters.", *plan.notes]
        return record | {"evidence": {}, "posterior_members": 0, "values": space.defaults, "notes": notes}

    progress(0, goal.calibration.evaluations, "starting; the first run after installing compiles the model")
    getattr(simulator, "warm_up", lambda forcing: None)(plan.forcing)
    started = time.perf_counter()
    with open_journal(folder.root / place / "journal.jsonl", fingerprint) as journal:
        evaluate = Evaluator(lambda points: journal.scores(points, plan.scores), goal.calibration.evaluations, progress)
        posterior = posterior_of(plan, seed, evaluate)
    seconds = time.perf_counter() - started
    values, *sets = map(space.values, space.parameter_sets(np.vstack([posterior.mode, posterior.members])))
    folder.table(f"{place}/parameters.csv", _parameter_table(space, values, sets))
    if sets:
        folder.table(f"{place}/members.csv", pd.DataFrame(sets, pd.RangeIndex(1, len(sets) + 1, name="member")))
    record |= {"objectives": {}, "stopped": ""}
    if trials := posterior.trials:
        _write_trials(trials, space, folder, place)
        run = Calibrated(simulator, values, parameter_sets=sets).predict(Inputs(plan.data.basin, plan.forcing))
        scores = goal.shown(goal.scores(outputs_of(run, goal.wanted)))
        record |= {"objectives": {label: float(each[0]) for label, each in scores.items()}, "stopped": trials.stopped}
        record["searched"] = len(trials.points)
    remarks = {
        f"{journal.replayed:,} evaluations came from the journal of an earlier start.": journal.replayed,
        f"{evaluate.failed:,} evaluations failed, with discharge or a score that was not finite.": evaluate.failed,
        "Not calibrated: with no evidence, its parameters come from the prior.": not trials,
        posterior.note: posterior.note,
    }
    return record | {
        "fit_seconds": seconds,
        "evaluations": evaluate.spent,
        "failed": evaluate.failed,
        "evidence": _evidence(goal.criterion.evidence),
        "posterior_members": len(sets),
        "values": values,
        "parameter_sets": sets,
        "notes": [note for note, applies in remarks.items() if applies] + [*plan.notes],
    }


def _evidence(evidence: Mapping[str, Observations]) -> dict[str, dict[str, Any]]:
    """What a fit rests on."""
    counts = independent_values(evidence)
    return {
        name: {"variable": seen.variable, "values": len(seen), "independent": round(counts[name], 1)}
        | {"span_days": round(seen.span_days), "start": str(seen.start.min()), "end": str(seen.end.max())}
        | {"long_term": seen.long_term}
        for name, seen in evidence.items()
    }


def _write_trials(trials: Trials, space: Space, folder: Folder, place: str) -> None:
    scores, better = pd.DataFrame(trials.goal.shown(trials.scores)), trials.improvements
    folder.table(f"{place}/convergence.csv", scores.iloc[better].set_axis(pd.Index(better + 1, name="evaluations")))
    if trials.losses.shape[1] > 1:
        rows = trials.front
        sets = dict(zip(space.names, space.parameter_sets(trials.points[rows]).T, strict=True))
        table = scores.iloc[rows].assign(**sets)
        folder.table(f"{place}/pareto.csv", table.set_axis(pd.Index(rows == better[-1], name="chosen")))


def _parameter_table(space: Space, values: Mapping[str, float], sets: Sequence[Mapping[str, float]]) -> pd.DataFrame:
    def row(each: Parameter) -> tuple[object, ...]:
        at_bound = each.free and not AT_BOUND < each.position(values[each.name]) < 1 - AT_BOUND
        ends = interval([own[each.name] for own in sets]) if sets else (np.nan, np.nan)
        return each.name, values[each.name], each.unit, *each.range, each.free, at_bound, each.description, *ends

    columns = ["name", "value", "unit", "low", "high", "free", "at_bound", "description", "q05", "q95"]
    return pd.DataFrame(map(row, space.parameters), columns=columns)
