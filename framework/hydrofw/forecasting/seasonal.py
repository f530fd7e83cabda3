"""The volume of a season: process models run on from their state, under the weather of each past year.

This is ensemble streamflow prediction (Day 1985). Volumes are in hm³, or millions of m³.
"""

from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd

from hydrofw.contracts.arrays import Floats, Ints
from hydrofw.contracts.learning import Inputs, Outlook
from hydrofw.contracts.period import SECONDS_PER_DAY, Period
from hydrofw.contracts.postprocessing import LEVELS, NORMAL, ensemble_quantiles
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
    """A row for each issue day, gauge and process model, and for the climatology, with [LEVELS] `quantiles`."""
    data, days = chain.data, history.forcing.days
    past = data.forcing.rows(slice(data.within("calibration", "validation").argmax(), None))
    years = min(whole_years(len(past.days) - HORIZON), MOST_YEARS)
    process = {name: each.model for name, each in models.items() if isinstance(each.model, Calibrated)}
    issues = issues[[bool(coming_season(chain.settings.season, day)) for day in days[issues].tolist()]]
    if years < FEWEST_YEARS or not process or not len(issues):
        return pd.DataFrame()
    weather, rows = earlier_years(past, HORIZON, years), list[dict[str, Any]]()
    for block in np.array_split(issues, 1 + len(issues) * len(past["pet"].names) // 200):  # which bounds the memory
        if not len(block):
            continue
        outlook = Outlook(issues=block, weather=weather(days[block]), blind=True, observed=history.observed)
        inputs = Inputs(history.basin, history.forcing)
        ahead = {name: model.forecast(inputs, outlook).discharge for name, model in process.items()}
        for at, issue in enumerate(days[block].tolist()):
            rows += _outlook(chain, history, issue, {name: each[:, at] for name, each in ahead.items()})
    return pd.DataFrame(rows)


def _outlook(
    chain: ForecastChain, history: History, issue: date, ahead: Mapping[str, Floats]
) -> Iterator[dict[str, Any]]:
    """From each model's [member, lead, gauge] flow."""
    data, season = chain.data, coming_season(chain.settings.season, issue)
    assert season
    leads, earlier = (season.days - np.datetime64(issue)).astype(int) - 1, _calibration_seasons(data, season)
    readings = data.observed_in("calibration")[earlier]
    for at, gauge in enumerate(data.gauges):
        volumes = {}
        for name, flows in ahead.items():
            simulated = history.flows[name].discharge[:, at]
            rows = earlier[(earlier < len(simulated)).all(axis=1)]
            factors = _error_factors(readings[: len(rows), :, at], simulated[rows])
            volumes[name] = np.outer(volume(flows[:, leads, at]), factors).ravel()
        usual = volume(readings[..., at])
        for name, each in (volumes | {"climatology": usual[np.isfinite(usual)]}).items():
            if len(each):
                quantiles = np.nan_to_num(ensemble_quantiles(each), nan=each[0])
                labels = {"issue_date": issue, "start": season.start, "end": season.end, "gauge": gauge, "model": name}
                band = {"q05": quantiles[LOW], "q95": quantiles[HIGH], "quantiles": quantiles}
                yield labels | {"volume_hm3": each.mean()} | band


def volume(flows: Floats) -> Floats:
    """Of [..., day] m³/s. Gaps take the mean of the other days, and with too many of them it is NaN."""
    share = np.isfinite(flows).mean(axis=-1)
    return np.asarray(np.nansum(flows, axis=-1) / np.where(share < COMPLETE, np.nan, share) * SECONDS_PER_DAY / 1e6)


def _calibration_seasons(data: Data, season: Period) -> Ints:
    """[year, day] the rows of the same days in the other years, as far as the fitted weather holds them."""
    span = data.forcing.period
    years = [year for year in range(span.start.year, span.end.year + 1) if year != season.start.year]
    starts = [(pd.Timestamp(season.start) + pd.DateOffset(year=year)).date() for year in years]
    rows = np.array([(start - span.start).days for start in starts], dtype=int)[:, None] + np.arange(len(season))
    return np.asarray(rows[(rows[:, 0] >= 0) & (rows[:, -1] < len(span))])


def _error_factors(observed: Floats, simulated: Floats) -> Floats:
    """Equally likely ratios of the true volume to the simulated one, from the [year, day] flows of past seasons."""
    known = np.isfinite(observed + simulated)
    seen, expected = (np.where(known, each, 0).sum(axis=1) for each in (observed, simulated))
    usable = (known.mean(axis=1) > 0.5) & (seen * expected > 0)
    errors = np.log(seen[usable] / expected[usable])
    bias = errors.sum() / (len(errors) + PRIOR_SEASONS)
    variance = (((errors - bias) ** 2).sum() + PRIOR_SEASONS * VOLUME_ERROR**2) / (len(errors) + PRIOR_SEASONS)
    factors = np.exp(np.sqrt(variance * (1 + 1 / (len(errors) + PRIOR_SEASONS))) * NORMAL)
    return np.asarray(np.exp(bias) * factors / factors.mean())


def write_seasons(chain: ForecastChain, data: Data, history: History) -> list[str]:
    """Outlooks from the start of each season in the test period, and from up to six months before. Gives notes."""
    months, days = chain.settings.season, data.forcing.days
    month_ends = np.flatnonzero((days + 1).astype("datetime64[M]") != days.astype("datetime64[M]"))
    seasons = {
        row: coming_season(months, days[row].item())
        for row in month_ends[days[month_ends] >= np.datetime64(data.periods.span.start)]
    }
    test = data.periods.test
    whole = [
        row
        for row, season in seasons.items()
        if season and test and season.start.month == months[0] and test.holds(season.days).all()
    ]
    if not whole:
        return ["The seasonal outlook has no hindcast, since the test period holds no whole season."]
    if (table := outlooks(chain, history, np.array(whole), chain.models)).empty:
        return [NO_OUTLOOK]
    table["observed"] = [
        float(volume(data.observed[Period(start, end).holds(days), data.gauges.index(gauge)]))
        for start, end, gauge in zip(table["start"], table["end"], table["gauge"], strict=True)
    ]
    table.insert(
        1,
        "months_ahead",
        [round((a - b).days / 30.4) for a, b in zip(table["start"], table["issue_date"], strict=True)],
    )
    table["crps"] = crps(
        np.stack(table.pop("quantiles").tolist()).reshape(-1, len(LEVELS)), table["observed"].to_numpy()
    )
    chain.folder.table("seasons.csv", table)
    return []
