"""Which runs of a batch need a person's attention, and why."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from attrs import frozen

from hydrofw.batches.screening import FEWEST_DAYS, signs_of_regulation
from hydrofw.contracts.learning import Inputs, Training
from hydrofw.report.series import judged_period, ranking, scores_at
from hydrofw.store.inputs import load_inputs
from hydrofw.store.run import Run

ERROR_RATIO, BEST_EXPECTED = 2, 0.95
"""Skill is poor from this many times the expected squared error; and the highest NSE that is ever expected."""
MISSED = 0.25
"""The share of days outside the 90 % interval from which it does not hold."""
LEFT_OUT_DAYS = 30
FEWEST_TEST_DAYS = 300
"""The NSE of one season, such as a flat winter, says little of the year."""
FEWEST_CASES = 5
"""For their median NSE to stand as what is expected of a model that has no expectation of its own."""
HEAVIEST, FAILURE = 4.0, 100.0
"""The most that one measured concern weighs, and the weight of a run that did not finish."""
UNLIKE = "is unlike the training basins"
"""In a model's note on a gauge."""


class Concern(NamedTuple):
    reason: str
    weight: float
    """1 at the threshold, and one more for each doubling."""
    detail: str
    gauge: str = ""


@frozen
class Skill:
    """The NSE of the recommended or else the best model at one gauge, on days that were not fitted."""

    gauge: str
    nse: float
    climatology: float
    expected: float
    """Going by other basins with as much evidence; NaN if the model does not say."""


@frozen
class Review:
    """What one run shows, before it is set beside the others."""

    concerns: tuple[Concern, ...]
    skills: tuple[Skill, ...] = ()


def review(run: Run) -> Review:
    concerns, skills = [*_quality(run), *_unnatural(run), *_unlike(run)], []
    for gauge in run.gauges:
        period = judged_period(run, gauge)
        days = run.record["gauges"][gauge]["observed_days"].get(period, 0) * (period != "calibration")
        if not period or days < FEWEST_TEST_DAYS or not (models := ranking(run, gauge)):
            detail = f"It has {days:,} test days of discharge, and judging takes {FEWEST_TEST_DAYS}."
            concerns += [Concern("unchecked", 1, detail, gauge)] if period and days < FEWEST_TEST_DAYS else []
            continue
        model = models[0]
        scores = scores_at(run, gauge, period).reindex(index=[model, "climatology"], columns=["nse", "coverage90"])
        (nse, coverage), (climatology, _) = scores.to_numpy().tolist()
        skills.append(Skill(gauge, nse, climatology, _expected(run, model, gauge)))
        detail = f"The 90 % interval holds {100 * coverage:.0f} % of the days."
        concerns += _measured("interval", (1 - coverage) / MISSED, detail, gauge)
    return Review(tuple(concerns), tuple(skills))


def ranked(reviews: Mapping[str, Review]) -> pd.DataFrame:
    """A row for each concern, by run. A run's `score` is the sum of its reasons' weights, each at its worst gauge."""
    cases = [skill.nse for each in reviews.values() for skill in each.skills]
    median = float(np.median(cases)) if len(cases) >= FEWEST_CASES else np.nan
    rows = [
        (name, *concern)
        for name, each in reviews.items()
        for concern in (*each.concerns, *(found for skill in each.skills for found in _poor(skill, median)))
    ]
    table = pd.DataFrame(rows, columns=["run", *Concern._fields]).astype({"weight": float}).round(2)
    scores = table.groupby(["run", "reason"], sort=False)["weight"].max().groupby("run", sort=False).sum()
    table.insert(0, "rank", table["run"].map(scores.rank(method="first", ascending=False).astype(int)))
    table.insert(2, "score", table["run"].map(scores))
    return table.sort_values(["rank", "weight"], ascending=[True, False], kind="stable", ignore_index=True)


def failure(problem: str) -> Review:
    return Review((Concern("failure", FAILURE, problem),))


def _measured(reason: str, ratio: float, detail: str, gauge: str = "") -> list[Concern]:
    """A concern if the ratio to its threshold is 1 or more."""
    return [Concern(reason, min(1 + float(np.log2(ratio)), HEAVIEST), detail, gauge)] if ratio >= 1 else []


def _expected(run: Run, model: str, gauge: str) -> float:
    if not run.has(name := f"models/{model}/fitted/expected.csv"):
        return np.nan
    table = run.table(name)
    return float(table.loc[table["gauge"] == gauge, "nse"].iloc[0])


def _poor(skill: Skill, median: float) -> list[Concern]:
    """The graver of the shortfalls from what was expected and from climatology."""
    expected = skill.expected, "basins with as much evidence reach", ERROR_RATIO
    if np.isnan(skill.expected):
        expected = median, "the batch's median is", ERROR_RATIO
    found = []
    for usual, words, allowed in (expected, (skill.climatology, "climatology reaches", 1)):
        ratio = (1 - skill.nse) / (allowed * (1 - min(usual, BEST_EXPECTED)))
        detail = f"NSE is {skill.nse:.2f}; {words} {usual:.2f}."
        found += _measured("poor skill", ratio, detail, skill.gauge)
    return sorted(found)[-1:]


def _quality(run: Run) -> Iterator[Concern]:
    """Many days that were left out, and doubts about a record as a whole."""
    table, sentences = run.table("quality.csv"), run.record["quality"]
    days = table[table["action"] == "left out"].index.nunique()
    yield from _measured("data left out", days / LEFT_OUT_DAYS, " ".join(sentences.get("left out", ())))
    for reason in table.loc[(table["action"] == "doubtful") & np.asarray(table.index.isna()), "reason"]:
        yield from (Concern("doubtful record", 1, each) for each in sentences["doubtful"] if reason in each)


def _unnatural(run: Run) -> Iterator[Concern]:
    """Unless the manifest says what regulates the river."""
    if not run.has("structures.csv"):
        forcing, observed = load_inputs(run.file("inputs.npz"))
        enough = np.where(np.isfinite(observed).sum(axis=0) >= FEWEST_DAYS, observed, np.nan)
        found = signs_of_regulation(Training(Inputs(run.basin, forcing), enough, enough))
        for gauge, signs in zip(run.gauges, found, strict=True):
            if signs:
                yield Concern("unnatural flow", 1, f"{signs[0].upper()}{signs[1:]}.", gauge)


def _unlike(run: Run) -> list[Concern]:
    notes = (note for model in run.record["models"].values() for note in model["notes"])
    return [Concern("unlike the training basins", 1, note) for note in notes if UNLIKE in note]
