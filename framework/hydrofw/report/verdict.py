"""What the run can and cannot be used for, in plain words, and the scores behind that."""

import math

import pandas as pd
from attrs import evolve

from hydrofw.report.criteria import Grade
from hydrofw.report.layout import Block, Bullets, Callout, Cell, Group, Section, Table, figure, listing
from hydrofw.report.purposes import Assessment, assess
from hydrofw.report.scores import SCORES_EXPLAINED, difference_table, differences, score_table
from hydrofw.report.series import BASELINES, PERIODS, by_gauge, is_sparse, judged_period, ranking, scores_at
from hydrofw.store.run import Run

HEADLINES = {
    Grade.USABLE: "Usable for {}.",
    Grade.WITH_CARE: "Usable with care for {}.",
    Grade.UNUSABLE: "Not usable for {}.",
    Grade.NOT_CHECKED: "Not checked for {}.",
}
ADVICE = {
    Grade.USABLE: ("Use {}", "#2b7a4b"),
    Grade.WITH_CARE: ("Use {} with care", "#b97700"),
    Grade.UNUSABLE: ("Do not use", "#b3372b"),
    Grade.NOT_CHECKED: ("Not checked", "#8b96a3"),
}
LIMITS_EXPLAINED = (
    "A score that misses its aim calls for care, and one beyond its limit rules the model out. Flows are daily means, "
    "and nothing here checks floods or droughts rarer than those observed."
)
MEANING = {
    "test": "No fitting saw these days.",
    "validation": "There is no test score. These days may have guided choices in fitting, so the scores may flatter.",
    "calibration": "There is no test score. Any fitting used these same days, so the scores show a fit and not skill.",
}
RIVALS = {
    "climatology": "climatology, the usual flow for the time of year",
    "persistence": "persistence, which needs yesterday's gauge reading",
}
OVERFIT = 0.1
"""A fall in NSE after calibration that is worth a remark."""


def verdict(run: Run) -> Section:
    scored = any(ranking(run, gauge) for gauge in run.gauges)
    return Section("Verdict", [*by_gauge(run, gauge_verdict), *[SCORES_EXPLAINED] * scored])


def gauge_verdict(run: Run, gauge: str) -> list[Block]:
    found = assess(run, gauge)
    purposes = {grade: names for grade in Grade if (names := [name for name in found if found[name].grade == grade])}
    headline = " ".join(HEADLINES[grade].format(listing(names)) for grade, names in purposes.items())
    checked = purposes.keys() - {Grade.NOT_CHECKED}
    tone = "good" if checked == {Grade.USABLE} else "bad" if checked == {Grade.UNUSABLE} else "doubtful"
    rows = [[purpose.capitalize(), advice(each), evidence(each)] for purpose, each in found.items()]
    return [
        Callout(headline, [basis(run, gauge)], tone),
        Table(["Purpose", "Verdict", "Evidence"], rows, "", LIMITS_EXPLAINED if checked else ""),
        *gauge_scores(run, gauge),
    ]


def advice(found: Assessment) -> Cell:
    text, colour = ADVICE[found.grade]
    return Cell(text.format(found.model), colour=colour)


def evidence(found: Assessment) -> str:
    scores = "; ".join(criterion.describe(value) for criterion, value in found.scores.items())
    model = f"No model passes. {found.model}" if found.grade == Grade.UNUSABLE else found.model
    return " ".join([f"{model}: {scores}.", *found.remarks] if scores else found.remarks)


def basis(run: Run, gauge: str) -> str:
    """The days on which the flows are judged."""
    period = judged_period(run, gauge)
    if period is None:
        return f"There is no observed discharge at {gauge}, so no measurement here has checked the simulated flows."
    advice = " Keep some observed years as a test period in [periods]."
    return (
        f"Flows at {gauge} are judged on {run.record['gauges'][gauge]['observed_days'][period]:,} observed days in the "
        f"{period} period, {' to '.join(run.record['periods'][period])}. {MEANING[period]}"
    ) + advice * (period == "calibration" and not is_sparse(run, gauge, period))


def gauge_scores(run: Run, gauge: str) -> list[Block]:
    period = judged_period(run, gauge)
    if period is None or not ranking(run, gauge):
        return []
    if is_sparse(run, gauge, period):
        return [evolve(score_table(run, gauge, period), caption="So few readings neither rate nor rank the models.")]
    more: list[Block] = [
        score_table(run, gauge, other) for other in PERIODS if other != period and len(scores_at(run, gauge, other))
    ]
    more += difference_table(run, gauge, period)
    folded = [Group("Other periods, and differences between models", more, folded=True)] if more else []
    return [score_table(run, gauge, period), comparison(run, gauge, period), *folded]


def comparison(run: Run, gauge: str, period: str) -> Bullets:
    """The leading model against the baselines, the other models and its own calibration."""
    best, *others = ranking(run, gauge)
    nse, gaps = scores_at(run, gauge, period)["nse"], differences(run, gauge, period, best)
    relations = {name: relation(gaps, name, nse[best] - value) for name, value in nse.dropna().items()}
    highest = others and nse[best] >= nse[others].max()
    items = [
        f"{best} has {'the highest NSE,' if highest else 'an NSE of'} {figure(nse[best], '.3f')}.",
        *(relations[name].format(RIVALS[name]) for name in BASELINES if name in relations),
        *(
            words.format(listing(name for name in others if relations[name] == words))
            for words in dict.fromkeys(relations[name] for name in others)
        ),
    ]
    fitted = scores_at(run, gauge, "calibration").get("nse", pd.Series()).get(best, math.nan)
    if fitted - nse[best] > OVERFIT:
        items.append(f"Its NSE was {figure(fitted, '.3f')} in calibration, so the fit carries over poorly.")
    return Bullets(items)


def relation(gaps: pd.DataFrame, other: object, lead: float) -> str:
    """How the leading model compares with another, as a sentence with a place for its name."""
    low, high = gaps.reindex([other])[["low", "high"]].iloc[0]
    if math.isnan(low):
        return f"It scores {'above' if lead > 0 else 'no better than'} {{}}, on too few days to be sure."
    words = "clearly beats" if low > 0 else "is clearly behind" if high < 0 else "cannot be told apart from"
    return f"It {words} {{}}."
