"""The scores that each use of a run rests on, and their limits. docs/reference/scores.md gives the reasons.

They are computed from the run's series, so the verdict does not depend on the metrics that the manifest lists.
"""

import math
from enum import IntEnum

import numpy as np
import pandas as pd
from attrs import frozen

from hydrofw.contracts.period import DAYS_PER_YEAR
from hydrofw.report.layout import figure

LOW_SHARE, HIGH_SHARE = 0.3, 0.02
"""The ends of the flow-duration curve, as shares of the days; the defaults of the low- and high-flow metrics."""
NEARLY_DRY = 0.01
"""Share of the mean flow. Errors in lower flows are taken relative to it, since a share of zero is undefined."""
DAYS_IN_A_SCORED_YEAR = 180
PEAK_WINDOW = 7
"""Days, centred on an observed peak, in which the simulated peak is looked for, as in floods.csv."""


class Grade(IntEnum):
    USABLE = 0
    WITH_CARE = 1
    UNUSABLE = 2
    NOT_CHECKED = 3


@frozen
class Criterion:
    """A score, its number format, and how far from the ideal it should (`aim`) and may (`limit`) be."""

    name: str
    form: str
    unit: str
    ideal: float
    aim: float
    limit: float

    def grade(self, value: float) -> Grade:
        if math.isnan(value):
            return Grade.NOT_CHECKED
        distance = abs(value - self.ideal)
        return Grade.USABLE if distance <= self.aim else Grade.WITH_CARE if distance <= self.limit else Grade.UNUSABLE

    def describe(self, value: float) -> str:
        """The score, with the limit that it misses."""
        text = f"{self.name} {figure(value, self.form)}{self.unit}"
        if (grade := self.grade(value)) == Grade.USABLE:
            return text
        word, distance = ("aim", self.aim) if grade == Grade.WITH_CARE else ("limit", self.limit)
        missed = self.ideal + math.copysign(distance, value - self.ideal)
        return f"{text} ({word} {figure(missed, self.form)}{self.unit})"


BIAS = Criterion("bias", "+.1f", " %", 0, 10, 15)  # good and satisfactory in Moriasi et al. (2015)
YEARLY_ERROR = Criterion("mean absolute error of a year", ".0f", " %", 0, 15, 25)
LOW_FLOW_BIAS = Criterion("bias of the lowest 30 % of flows", "+.0f", " %", 0, 25, 50)
Q95_BIAS = Criterion("bias of Q95", "+.0f", " %", 0, 25, 50)
LOG_NSE = Criterion("log-NSE", ".2f", "", 1, 0.3, 0.5)  # the limits of Moriasi et al. (2015) for NSE
HIGH_FLOW_BIAS = Criterion("bias of the highest 2 % of flows", "+.0f", " %", 0, 15, 25)
PEAK_ERROR = Criterion("mean absolute error of annual peaks", ".0f", " %", 0, 25, 40)
BALANCE_BIAS = Criterion("bias of the mass balance", "+,.0f", " mm a year", 0, 300, 600)
BALANCE_ERROR = Criterion("mean absolute error", ",.0f", " mm", 0, 500, 1000)
FORECAST_SKILL = Criterion("skill over the better baseline", ".2f", "", 1, 0.9, 1)
COVERAGE = Criterion("coverage of the 90 % band", ".0f", " %", 90, 4, 10)

Scores = dict[Criterion, float]


def volume_scores(observed: "pd.Series[float]", simulated: "pd.Series[float]") -> Scores:
    errors = _percent_error(_by_year(observed, "mean"), _by_year(simulated, "mean"), observed)
    return {BIAS: percent_bias(observed, simulated), YEARLY_ERROR: errors.abs().mean()}


def low_flow_scores(observed: "pd.Series[float]", simulated: "pd.Series[float]") -> Scores:
    count, offset = max(1, round(LOW_SHARE * len(observed))), NEARLY_DRY * observed.mean()
    lows = (pd.Series([flows.nsmallest(count).mean(), flows.quantile(0.05)]) for flows in (observed, simulated))
    lowest, q95 = _percent_error(next(lows), next(lows), observed)
    logs = ((flows.clip(lower=0) + offset).transform(np.log) for flows in (observed, simulated))
    return {LOW_FLOW_BIAS: lowest, Q95_BIAS: q95, LOG_NSE: efficiency(*logs)}


def flood_scores(observed: "pd.Series[float]", simulated: "pd.Series[float]") -> Scores:
    count, peak_days = max(1, round(HIGH_SHARE * len(observed))), pd.Index(_by_year(observed, "idxmax"))
    nearby = simulated.rolling(f"{PEAK_WINDOW}D", center=True).max()
    return {
        HIGH_FLOW_BIAS: percent_bias(observed.nlargest(count), simulated.nlargest(count)),
        PEAK_ERROR: _percent_error(observed.loc[peak_days], nearby.loc[peak_days], observed).abs().mean(),
    }


def glacier_scores(balances: pd.DataFrame) -> Scores:
    """From rows of observations.csv. The error of a balance over several years counts per year."""
    years = ((pd.to_datetime(balances["end"]) - pd.to_datetime(balances["start"])).dt.days + 1) / DAYS_PER_YEAR
    errors = balances["simulated"] - balances["observed"]
    return {
        BALANCE_BIAS: errors.sum(skipna=False) / years.sum(),
        BALANCE_ERROR: (errors.abs() / years.clip(lower=1)).mean(),
    }


def forecast_scores(forecasts: pd.DataFrame, baseline_error: float) -> Scores:
    """From one model's forecasts at one lead, and the mean squared error of the better baseline, in (m³/s)²."""
    inside = forecasts["observed"].between(forecasts["q05"], forecasts["q95"])
    return {FORECAST_SKILL: 1 - _ratio(squared_error(forecasts), baseline_error), COVERAGE: 100 * inside.mean()}


def squared_error(forecasts: pd.DataFrame) -> float:
    return float(((forecasts["discharge"] - forecasts["observed"]) ** 2).mean(skipna=False))


def efficiency(observed: "pd.Series[float]", simulated: "pd.Series[float]") -> float:
    """Nash-Sutcliffe efficiency."""
    return 1 - _ratio(((simulated - observed) ** 2).sum(), ((observed - observed.mean()) ** 2).sum())


def percent_bias(observed: "pd.Series[float]", simulated: "pd.Series[float]") -> float:
    return 100 * (_ratio(simulated.sum(), observed.sum()) - 1)


def _ratio(above: float, below: float) -> float:
    return above / below if below else math.nan


def _percent_error(
    observed: "pd.Series[float]", simulated: "pd.Series[float]", record: "pd.Series[float]"
) -> "pd.Series[float]":
    return 100 * (simulated - observed) / observed.clip(lower=NEARLY_DRY * record.mean())


def _by_year(flows: "pd.Series[float]", statistic: str) -> "pd.Series[float]":
    """Years start in the month of the first value, so that a period of whole years has no broken one."""
    days = pd.DatetimeIndex(flows.index)
    years = flows.groupby(days.year - (days.month < days.month[0]))
    return years.agg(statistic)[years.size() >= DAYS_IN_A_SCORED_YEAR]
