"""Forecasts for every day of the test period, and their scores."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from hydrofw.contracts.arrays import Bools, Floats, Ints
from hydrofw.contracts.flows import Flows
from hydrofw.contracts.period import day_of_year
from hydrofw.contracts.postprocessing import LEVELS, Prediction
from hydrofw.contracts.protocols import Metric
from hydrofw.evaluation.climatology import climatology
from hydrofw.evaluation.intervals import HIGH, LOW, crps, score_intervals
from hydrofw.evaluation.scoring import Scores, score_rows
from hydrofw.forecasting.chain import ForecastChain
from hydrofw.forecasting.seasonal import write_seasons
from hydrofw.forecasting.verification import (
    Case,
    climatological_quantiles,
    reliability,
    skill,
    warning_thresholds,
    warnings,
)
from hydrofw.forecasting.weather import LABELS
from hydrofw.forecasting.weather_errors import FEWEST_ISSUES
from hydrofw.inputs.loading import FEWEST_DAYS, Data
from hydrofw.quality.findings import sentences


def write_hindcast(
    chain: ForecastChain, data: Data, flows: Mapping[str, Flows], metrics: Mapping[str, Metric]
) -> Scores:
    """Each test day is forecast at each lead, so the first issue days lie just before the test period."""
    settings, folder, days = chain.settings, chain.folder, data.forcing.days
    leads = np.array(settings.leads)
    chain.fit(settings.mode)
    issues = np.unique(np.flatnonzero(data.within("test"))[:, None] - leads)
    issues = issues[(issues >= 0) & chain.can_issue(days[issues], settings.mode)]
    if not len(issues):
        return Scores(notes=["There is no hindcast: it needs a test period, and weather forecasts for it if any."])
    with chain.screen.task("hindcasting") as progress:
        history, valid = chain.history(data.forcing, data.observed, flows), issues[:, None] + leads
        issued = chain.issue(settings.mode, history, issues, progress=progress)
        usual = climatology(data, days[issues, None] + leads)
        latest = pd.DataFrame(data.observed).ffill().to_numpy()[issues, None]
        baselines = {"climatology": usual, "persistence": np.where(np.isnan(latest), usual, latest)}
        blank, scored = np.broadcast_to(np.nan, (*usual.shape, len(LEVELS))), _scored(data, valid)
        forecasts = {name: (own.discharge[:, leads - 1], own.quantiles[:, leads - 1]) for name, own in issued.items()}
        forecasts |= {name: (flow, blank) for name, flow in baselines.items()}
        cases = list(_cases(data, forecasts, settings.leads, valid, scored))
        for gauge in data.gauges:
            tables = (_table(each for each in cases if (each.model, each.gauge) == (name, gauge)) for name in forecasts)
            folder.table(f"forecasts/{gauge}.csv", pd.concat(tables).assign(weather=settings.mode))
        thresholds = warning_thresholds(data, settings.thresholds)
        for name, rows in {
            "warnings": [row for case in cases for row in warnings(case, thresholds.get(case.gauge, ()))],
            "reliability": [row for case in cases for row in reliability(case)],
            "reconciliation": list(_reconciliation(issued, leads, scored)),
        }.items():
            if rows:
                folder.table(f"{name}.csv", pd.DataFrame(rows))
        scores = _scores(data, cases, metrics)
        if settings.season:
            scores.notes.extend(write_seasons(chain, data, history))
    scores.notes.append(f"In the forecasts, the weather after the issue day is {LABELS[settings.mode]}.")
    scores.notes.extend(f"Updating the forecasts. {each}" for each in sentences(history.held_back, data.periods.test))
    if chain.weather_errors and len(chain.archived) < FEWEST_ISSUES:
        scores.notes.append(
            f"Fewer than {FEWEST_ISSUES} weather forecasts lie in the calibration period, so their bias is unknown, "
            "and they are taken to lose their skill at a usual rate."
        )
    if chain.learned_from(settings.mode) != settings.mode:
        scores.notes.append(
            "Too few weather forecasts lie in the calibration period to learn the flow's errors under them, so the "
            "updating and the bands are those learned with unknown weather."
        )
    return scores


def _scored(data: Data, valid: Ints) -> Bools:
    """[issue, lead] the test days that every lead reaches, unless weather forecasts are too sparse to have any."""
    days = len(data.forcing.days)
    tested = data.within("test").take(valid, mode="clip") & (valid < days)
    common = np.bincount(valid[tested], minlength=days) == valid.shape[1]
    return tested & common.take(valid, mode="clip") if common.sum() >= FEWEST_DAYS else tested


def _cases(
    data: Data, forecasts: Mapping[str, tuple[Floats, Floats]], leads: Sequence[int], valid: Ints, scored: Bools
) -> Iterator[Case]:
    """From each model's [issue, lead, gauge] flow and its quantiles, and the [issue, lead] rows that they forecast."""
    for name, (at, gauge), (column, lead) in product(forecasts, enumerate(data.gauges), enumerate(leads)):
        rows = valid[scored[:, column], column]
        flow, quantiles = (each[scored[:, column], column, at] for each in forecasts[name])
        yield Case(name, gauge, lead, data.forcing.days[rows], data.observed[rows, at], flow, quantiles)


def _table(cases: Iterable[Case]) -> pd.DataFrame:
    """One model's rows of a gauge's file."""
    return pd.concat(
        pd.DataFrame({"issue_date": each.days - each.lead, "lead": each.lead, "valid_date": each.days})
        .assign(model=each.model, discharge=each.flow, q05=each.quantiles[:, LOW], q95=each.quantiles[:, HIGH])
        .assign(observed=each.observed)
        for each in cases
    ).sort_values("issue_date", kind="stable")


def _scores(data: Data, cases: Sequence[Case], metrics: Mapping[str, Metric]) -> Scores:
    """In CRPS the climatology is a distribution, and persistence is one value."""
    scores, usual = Scores(), climatological_quantiles(data)
    baselines = {
        (each.gauge, each.lead): {
            "climatology": crps(usual[day_of_year(each.days) - 1, data.gauges.index(each.gauge)], each.observed),
            "persistence": np.abs(each.flow - each.observed),
        }
        for each in cases
        if each.model == "persistence"
    }
    for case in cases:
        labels = case.model, case.gauge, "test", case.lead
        scores.scores.extend(score_rows(metrics, case.observed, case.flow, case.days, *labels))
        scores.extend(score_intervals(case.observed, case.flow, case.quantiles, case.days, *labels))
        scores.scores.extend(skill(case, baselines[case.gauge, case.lead]))
    return scores


def _reconciliation(issued: Mapping[str, Prediction], leads: Ints, scored: Bools) -> Iterator[dict[str, object]]:
    def averaged(cell: Any) -> object:
        return cell[:, leads - 1][scored].mean() if isinstance(cell, np.ndarray) else cell

    for name, prediction in issued.items():
        for row in prediction.reconciliation:
            yield {"model": name} | {key: averaged(cell) for key, cell in row.items()}
