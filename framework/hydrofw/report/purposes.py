"""What a run can be used for at a gauge, and with which model."""

from collections.abc import Callable, Mapping, Sequence

import pandas as pd
from attrs import evolve, field, frozen

from hydrofw.report import criteria
from hydrofw.report.criteria import Grade, Scores
from hydrofw.report.series import (
    BASELINES,
    PERIODS,
    judged_flows,
    judged_period,
    model_tables,
    ranking,
    recommended_first,
)
from hydrofw.store.run import Run

DAYS_IN_EACH_MONTH = 15
"""Observed days that each calendar month needs, over all years, for every season to be checked."""
ENOUGH_DAYS = 1000
"""About three years. Fewer may all have been wet or dry."""
FLOW_PURPOSES = {
    "yearly volume": criteria.volume_scores,
    "low flows": criteria.low_flow_scores,
    "floods": criteria.flood_scores,
}


@frozen
class Assessment:
    """The model that serves a purpose best, with its scores. With no scores, `remarks` says why there are none."""

    grade: Grade
    remarks: Sequence[str]
    model: str = ""
    scores: Scores = field(factory=dict)


def assess(run: Run, gauge: str) -> dict[str, Assessment]:
    """By purpose. Glaciers are among them only if there is ice above the gauge."""
    flows = judged_flows(run, gauge)
    found = {purpose: _flows(run, gauge, flows, score) for purpose, score in FLOW_PURPOSES.items()}
    if run.basin.shares[list(run.record["gauges"]).index(gauge)] @ run.basin.glacier > 0:
        found["glaciers"] = _glaciers(run, gauge)
    return found | {"forecasts": _forecasts(run, gauge)}


def _flows(
    run: Run, gauge: str, flows: pd.DataFrame, score: Callable[["pd.Series[float]", "pd.Series[float]"], Scores]
) -> Assessment:
    period, models = judged_period(run, gauge), ranking(run, gauge)
    if period is None:
        return _not_checked("There is no observed discharge.")
    if not models:
        return _not_checked("The observed flow never changes, or no model serves this gauge.")
    flows = flows.dropna(subset="observed")
    return _choose({model: score(flows["observed"], flows[model]) for model in models}, flows.index, period)


def _glaciers(run: Run, gauge: str) -> Assessment:
    tables = model_tables(run, "observations.csv")
    models = [model for model in dict.fromkeys([*ranking(run, gauge), *run.models]) if model in tables]
    for period in PERIODS:
        chosen = f"variable == 'mass_balance' and period == '{period}'"
        if balances := {model: rows for model in models if len(rows := tables[model].query(chosen))}:
            spans = next(iter(balances.values()))
            days = pd.DatetimeIndex([]).append([*map(pd.date_range, spans["start"], spans["end"])]).unique()
            return _choose({model: criteria.glacier_scores(rows) for model, rows in balances.items()}, days, period)
    return _not_checked("No mass balance is given in [observations]. A good hydrograph can hide wrong ice melt.")


def _forecasts(run: Run, gauge: str) -> Assessment:
    """Graded at the shortest lead, with the longest one up to which that grade holds."""
    if not run.has(f"forecasts/{gauge}.csv"):
        return _not_checked("The run has no hindcast, which needs [forecast] and a test period.")
    table = run.forecasts(gauge).dropna(subset="observed")
    if table.empty:
        return _not_checked("There is no observed discharge in the test period.")
    by_lead = {lead: _lead_scores(run, table[table["lead"] == lead]) for lead in sorted(table["lead"].unique())}
    first = min(by_lead)
    hindsight = ["The hindcast knew the coming weather, so real forecasts will be worse."]
    days = pd.Index(table.loc[table["lead"] == first, "valid_date"].unique())
    best = _choose(by_lead[first], days, "test", hindsight if (table["weather"] == "observed").any() else [])
    if not best.scores:
        return best
    failing = [lead for lead, scores in by_lead.items() if _grade(scores[best.model]) > best.grade]
    last = max(lead for lead in by_lead if not failing or lead < failing[0])
    reach = f"; the verdict holds up to {last} d" if best.grade < Grade.UNUSABLE and len(by_lead) > 1 else ""
    return evolve(best, remarks=[f"Scores are for a lead of {first} d{reach}.", *best.remarks])


def _lead_scores(run: Run, forecasts: pd.DataFrame) -> dict[str, Scores]:
    """By model, the recommended one and then the most skilful first."""
    errors = pd.Series({name: criteria.squared_error(rows) for name, rows in forecasts.groupby("model")})
    baseline = errors.reindex([*BASELINES]).min()
    order = recommended_first(run, errors.reindex(run.models).sort_values(kind="stable").index)
    return {model: criteria.forecast_scores(forecasts[forecasts["model"] == model], baseline) for model in order}


def _choose(scores: Mapping[str, Scores], days: pd.Index, period: str, doubts: Sequence[str] = ()) -> Assessment:
    """The first model of the best grade. Weak evidence can rule a model out, but cannot make it fully usable."""
    months = pd.DatetimeIndex(days).month.value_counts().reindex(range(1, 13), fill_value=0)
    if thin := int((months < DAYS_IN_EACH_MONTH).sum()):
        return _not_checked(
            f"The {period} period has {len(days):,} observed days, and under {DAYS_IN_EACH_MONTH} in {thin} of the 12 "
            "calendar months."
        )
    model = min(scores, key=lambda name: _grade(scores[name]))
    if (grade := _grade(scores[model])) == Grade.NOT_CHECKED:
        return _not_checked(f"The observations in the {period} period are too sparse or too uniform to score.")
    doubts = [
        *doubts,
        *([f"Scored in the {period} period, not on unseen days."] if period != "test" else []),
        *([f"Only {len(days):,} days check it."] if len(days) < ENOUGH_DAYS else []),
    ]
    return Assessment(max(grade, Grade.WITH_CARE) if doubts else grade, doubts, model, scores[model])


def _grade(scores: Scores) -> Grade:
    return max(criterion.grade(value) for criterion, value in scores.items())


def _not_checked(reason: str) -> Assessment:
    return Assessment(Grade.NOT_CHECKED, [reason])
