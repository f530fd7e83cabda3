"""The volume of a season: process models run on from their state, under the weather of each past year.

This is ensemble streamflow prediction (Day 1985). Volumes are in hm³, or millions of m³.
"""

from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd

from hydrofw.contracts.arrays import Days, Floats, Ints
from hydrofw.contracts.learning import Inputs, Outlook
from hydrofw.contracts.period import DAYS_PER_YEAR, SECONDS_PER_DAY, Period
from hydrofw.contracts.postprocessing import NORMAL, ensemble_quantiles
from hydrofw.evaluation.intervals import HIGH, LOW, crps
from hydrofw.fitting.fitted import Calibrated, FittedModels
from hydrofw.forecasting.chain import ForecastChain
from hydrofw.forecasting.raw import History
from hydrofw.forecasting.weather import earlier_years
from hydrofw.inputs.loading import Data
from hydrofw.inputs.resampling import whole_years

MONTHS_AHEAD, HORIZON = 6, 366
FEWEST_YEARS, MOST_YEARS = 3, 30
VOLUME_ERROR, PRIOR_SEASONS = 0.2, 2
"""The standard deviation of a simulated season's log volume before any record, and how many seasons that is worth.
Two thirds of GDM's summers lay within it in 23 training basins with a year of record."""
BIAS_HALF_LIFE, UNBIASED_SEASONS = 4, 0.5
"""The years in which a season's say in the bias halves, and the seasons that no bias is worth. Chosen on 19 training
basins."""
SOURCES_AT_ONCE = 200
"""Of weather, over all issue days, which bounds the memory."""
COMPLETE = 0.9
"""The share of a season's days that need a reading, for its volume to count as observed."""
NO_OUTLOOK = (
    f"There is no seasonal outlook: it needs a process model, and {FEWEST_YEARS + 1} years or more of weather in the "
    "calibration and validation periods."
)


def coming_season(months: tuple[int, ...], issue: date) -> Period | None:
    """What is left of the season after the issue day, unless it starts over six months later or ends over a year."""
    if not months:
        return None
    tomorrow, (first, last) = pd.Period(issue + timedelta(1), "M"), months
    end = tomorrow + (last - tomorrow.month) % 12
    start = max(end - (last - first) % 12, tomorrow)
    left = Period(max(start.start_time.date(), issue + timedelta(1)), end.end_time.date())
    return left if start <= tomorrow + MONTHS_AHEAD and (left.end - issue).days <= HORIZON else None


def outlooks(chain: ForecastChain, history: History, issues: Ints, models: FittedModels) -> pd.DataFrame:
    """A row for each issue day that is due one, gauge and process model, and for the climatology, with `quantiles`."""
    data, days = chain.data, history.forcing.days
    past = data.forcing.rows(slice(data.within("calibration", "validation").argmax(), None))
    years = min(whole_years(len(past.days) - HORIZON), MOST_YEARS)
    process = {name: each.model for name, each in models.items() if isinstance(each.model, Calibrated)}
    due = {row: season for row in issues if (season := coming_season(chain.settings.season, days[row].item()))}
    if years < FEWEST_YEARS or not process or not due:
        return pd.DataFrame()
    weather, inputs = earlier_years(past, HORIZON, years), Inputs(history.basin, history.forcing)
    rows: list[dict[str, Any]] = []
    for block in np.array_split([*due], min(len(due), 1 + len(due) * len(past["pet"].names) // SOURCES_AT_ONCE)):
        outlook = Outlook(issues=block, weather=weather(days[block]), blind=True, observed=history.observed)
        ahead = {name: model.forecast(inputs, outlook).discharge for name, model in process.items()}
        for at, row in enumerate(block):
            rows.extend(_outlook(data, history, row, due[row], {name: each[:, at] for name, each in ahead.items()}))
    return pd.DataFrame(rows)


def _outlook(
    data: Data, history: History, row: int, season: Period, ahead: Mapping[str, Floats]
) -> Iterator[dict[str, Any]]:
    """From each model's [member, lead, gauge] flow, and the readings of the calibration period and up to the issue."""
    days, calibration = history.forcing.days, data.observed_in("calibration")
    readings = np.where(np.arange(len(days))[:, None] <= row, history.observed, np.nan)
    readings[: len(calibration)] = np.fmax(readings[: len(calibration)], calibration[: len(days)])
    leads, others = (season.days - days[row]).astype(int) - 1, _other_seasons(days, season)
    ages = abs(days[others[:, 0]] - season.days[0]).astype(int) / DAYS_PER_YEAR
    usual = volume(calibration.T[:, _other_seasons(data.forcing.days, season)])
    for at, gauge in enumerate(data.gauges):
        volumes = {}
        for name, flows in ahead.items():
            factors = _error_factors(readings[others, at], history.flows[name].discharge[others, at], ages)
            volumes[name] = np.outer(volume(flows[:, leads, at]), factors).ravel()
        for name, each in (volumes | {"climatology": usual[at, np.isfinite(usual[at])]}).items():
            if len(each):
                quantiles = np.nan_to_num(ensemble_quantiles(each), nan=each[0])
                dates = {"issue_date": days[row].item(), "start": season.start, "end": season.end}
                band = {"q05": quantiles[LOW], "q95": quantiles[HIGH], "quantiles": quantiles}
                yield dates | {"gauge": gauge, "model": name, "volume_hm3": each.mean()} | band


def volume(flows: Floats) -> Floats:
    """Of [..., day] m³/s. Gaps take the mean of the other days, and with too many of them it is NaN."""
    share = np.isfinite(flows).mean(axis=-1)
    return np.asarray(np.nansum(flows, axis=-1) / np.where(share < COMPLETE, np.nan, share) * SECONDS_PER_DAY / 1e6)


def _other_seasons(days: Days, season: Period) -> Ints:
    """[year, day] the rows of the same days in the other years that lie wholly within `days`."""
    years = (year for year in range(days[0].item().year, days[-1].item().year + 1) if year != season.start.year)
    starts = np.array([pd.Timestamp(season.start) + pd.DateOffset(year=year) for year in years], "datetime64[D]")
    rows = (starts - days[0]).astype(int)[:, None] + np.arange(len(season))
    return np.asarray(rows[(rows[:, 0] >= 0) & (rows[:, -1] < len(days))])


def _error_factors(observed: Floats, simulated: Floats, ages: Floats) -> Floats:
    """Equally likely ratios of the true volume to the simulated one, from [year, day] flows so many years away."""
    known = np.isfinite(observed + simulated)
    seen, expected = (np.where(known, each, 0).sum(axis=1) for each in (observed, simulated))
    usable = (known.mean(axis=1) > 0.5) & (seen * expected > 0)
    errors, weights = np.log(seen[usable] / expected[usable]), 0.5 ** ((ages[usable] - 1) / BIAS_HALF_LIFE)
    count, bias = len(errors) + PRIOR_SEASONS, weights @ errors / (weights.sum() + UNBIASED_SEASONS)
    variance = (((errors - errors.sum() / count) ** 2).sum() + PRIOR_SEASONS * VOLUME_ERROR**2) / count
    factors = np.exp(np.sqrt(variance * (1 + 1 / count)) * NORMAL)
    return np.asarray(np.exp(bias) * factors / factors.mean())


def write_seasons(chain: ForecastChain, data: Data, history: History) -> list[str]:
    """Outlooks from the start of each season in the test period, and from up to six months before. Gives notes."""
    months, days, test = chain.settings.season, data.forcing.days, data.periods.test
    issues = [
        row
        for row in np.flatnonzero(pd.DatetimeIndex(days).is_month_end & data.periods.span.holds(days))
        if test and (season := coming_season(months, days[row].item()))
        if season.start.month == months[0] and test.holds(season.days).all()
    ]
    if not issues:
        return ["The seasonal outlook has no hindcast, since the test period holds no whole season."]
    if (table := outlooks(chain, history, np.array(issues), chain.models)).empty:
        return [NO_OUTLOOK]
    seasons = zip(map(Period, table["start"], table["end"]), map(data.gauges.index, table["gauge"]), strict=True)
    table["observed"] = observed = np.array([volume(data.observed[each.holds(days), at]) for each, at in seasons])
    table["crps"] = crps(np.stack(table.pop("quantiles").tolist()), observed)
    table.insert(1, "months_ahead", [round(each.days / 30.4) for each in table["start"] - table["issue_date"]])
    chain.folder.table("seasons.csv", table)
    return []
