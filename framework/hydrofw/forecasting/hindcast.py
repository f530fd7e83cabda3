"""Forecasts for every day of the test period, and their scores."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from attrs import frozen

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


@frozen(eq=False)
class Hindcast:
    """[issue, lead, gauge] arrays for the manifest's leads."""

    data: Data
    issues: Ints
    leads: Ints
    discharge: Mapping[str, Floats]
    quantiles: Mapping[str, Floats]

    @property
    def valid(self) -> Ints:
        return self.issues[:, None] + self.leads

    @cached_property
    def scored(self) -> Bools:
        """[issue, lead] the test days that every lead reaches, unless weather forecasts are too sparse to have any."""
        days = len(self.data.forcing.days)
        tested = self.data.within("test").take(self.valid, mode="clip") & (self.valid < days)
        common = np.bincount(self.valid[tested], minlength=days) == len(self.leads)
        return tested & common.take(self.valid, mode="clip") if common.sum() >= FEWEST_DAYS else tested

    @cached_property
    def observed(self) -> Floats:
        return self.data.observed.take(self.valid, axis=0, mode="clip")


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
        history = chain.history(data.forcing, data.observed, flows)
        issued = chain.issue(settings.mode, history, issues, None, progress)
        usual = climatology(data, days[issues, None] + leads)
        latest = pd.DataFrame(data.observed).ffill().to_numpy()[issues, None]
        baselines = {"climatology": usual, "persistence": np.where(np.isnan(latest), usual, latest)}
        discharge = {name: each.discharge[:, leads - 1] for name, each in issued.items()} | baselines
        bands = {name: each.quantiles[:, leads - 1] for name, each in issued.items()}
        blank = np.broadcast_to(np.nan, (*usual.shape, len(LEVELS)))
        hindcast = Hindcast(data, issues, leads, discharge, bands | dict.fromkeys(baselines, blank))
        for at, gauge in enumerate(data.gauges):
            folder.table(f"forecasts/{gauge}.csv", _table(hindcast, at).assign(weather=settings.mode))
        cases, thresholds = list(_cases(hindcast)), warning_thresholds(data, settings.thresholds)
        for name, rows in {
            "warnings": [row for case in cases for row in warnings(case, thresholds.get(case.gauge, ()))],
            "reliability": [row for case in cases for row in reliability(case)],
            "reconciliation": list(_reconciliation(hindcast, issued)),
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


def _table(hindcast: Hindcast, gauge: int) -> pd.DataFrame:
    issue, lead = np.nonzero(scored := hindcast.scored)
    issue_days = hindcast.data.forcing.days[hindcast.issues[issue]]
    dates = {"issue_date": issue_days, "lead": hindcast.leads[lead], "valid_date": issue_days + hindcast.leads[lead]}
    return pd.concat(
        pd.DataFrame(dates).assign(
            model=name,
            discharge=discharge[scored, gauge],
            q05=hindcast.quantiles[name][scored, gauge, LOW],
            q95=hindcast.quantiles[name][scored, gauge, HIGH],
            observed=hindcast.observed[scored, gauge],
        )
        for name, discharge in hindcast.discharge.items()
    )


def _cases(hindcast: Hindcast) -> Iterator[Case]:
    scored, observed, valid = hindcast.scored, hindcast.observed, hindcast.valid
    for name, discharge in hindcast.discharge.items():
        for at, gauge in enumerate(hindcast.data.gauges):
            for column, lead in enumerate(hindcast.leads.tolist()):
                rows = scored[:, column], column, at
                days = hindcast.data.forcing.days[valid[rows[:2]]]
                yield Case(name, gauge, lead, days, observed[rows], discharge[rows], hindcast.quantiles[name][rows])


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


def _reconciliation(hindcast: Hindcast, issued: Mapping[str, Prediction]) -> Iterator[dict[str, object]]:
    def averaged(cell: Any) -> object:
        return cell[:, hindcast.leads - 1][hindcast.scored].mean() if isinstance(cell, np.ndarray) else cell

    for name, prediction in issued.items():
        for row in prediction.reconciliation:
            yield {"model": name} | {key: averaged(cell) for key, cell in row.items()}
