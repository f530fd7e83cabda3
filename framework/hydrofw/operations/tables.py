"""The tables of a daily forecast."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.postprocessing import LEVELS, Prediction
from hydrofw.contracts.protocols import RECOMMENDED
from hydrofw.evaluation.intervals import exceedance
from hydrofw.forecasting.chain import ForecastChain
from hydrofw.forecasting.members import with_errors
from hydrofw.forecasting.raw import History
from hydrofw.forecasting.seasonal import volume

WEEK, RECENT_DAYS = 7, 90
SHOWN_LEVELS = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95)
OUT_OF_SEASON = 0.1
"""The doubt above which a model leads the bulletin only if there is no other."""
WEATHER = ("precipitation", "temperature")


def daily_tables(
    chain: ForecastChain, mode: str, history: History, row: int, issued: Mapping[str, Prediction]
) -> dict[str, pd.DataFrame]:
    """forecast.csv, members.csv, week.csv and inputs.csv. A model without intervals keeps its own members."""
    settings, issue, leads = chain.settings, history.forcing.days[row], np.array(chain.settings.leads)
    dates = {"issue_date": issue, "lead": leads, "valid_date": issue + leads}
    forecasts, members, weeks, best = [], [], [], []
    for at, gauge in enumerate(chain.data.gauges):
        served = {name: each for name, each in issued.items() if np.isfinite(each.discharge[0, :, at]).all()}
        best.append(min(reversed(served or issued), key=lambda name: _rank(chain, history, name, issued, row, at)))
        thresholds = {f"odds_over_{each:g}": each for each in settings.thresholds.get(gauge, ())}
        for name, each in served.items():
            flow, quantiles, labels = (
                each.discharge[0, :, at],
                each.quantiles[0, :, at],
                {"gauge": gauge, "model": name},
            )
            columns = dates | labels | {"best": name == best[at], "discharge": flow[leads - 1]}
            columns |= {f"q{p * 100:02.0f}": quantiles[leads - 1, LEVELS.tolist().index(p)] for p in SHOWN_LEVELS}
            columns |= {
                "weather": mode,
                "updated": np.broadcast_to(each.gauge_weight, each.discharge[:, 0].shape)[0, at] > 0,
            }
            odds = {column: exceedance(quantiles[leads - 1], level) for column, level in thresholds.items()}
            forecasts.append(pd.DataFrame(columns | odds))

            banded, own = np.isfinite(quantiles).all(), each.members[:, 0, :, at]
            series = with_errors(own, quantiles) if banded else own
            member, lead = (axis.ravel() for axis in np.meshgrid(range(len(series)), leads, indexing="ij"))
            members.append(
                pd.DataFrame(labels | {"member": member, "lead": lead, "discharge": series[member, lead - 1]})
            )
            for days in sorted({min(WEEK, settings.horizon), settings.horizon}):
                spread = _spread(series[:, :days], thresholds)
                spread = spread if banded else dict.fromkeys(spread, np.nan)
                weeks.append(labels | {"days": days, "volume_hm3": float(volume(flow[:days]))} | spread)
    return {
        "inputs": _inputs(chain, mode, history, row, best),
        "members": pd.concat(members, ignore_index=True),
        "week": pd.DataFrame(weeks),
        "forecast": pd.concat(forecasts, ignore_index=True),
    }


def _rank(
    chain: ForecastChain, history: History, name: str, issued: Mapping[str, Prediction], row: int, at: int
) -> tuple[bool, bool, float]:
    """`recommended` first; then those that know the season, by their hindcasts' squared error."""
    flows, variance = history.flows[name], np.broadcast_to(issued[name].variance, issued[name].discharge.shape[1:])
    unsure = np.broadcast_to(flows.doubt, flows.discharge.shape)[row, at] > OUT_OF_SEASON
    return chain.models[name].record["use"] != RECOMMENDED, unsure, np.nansum(variance[:, at]) or np.inf


def _spread(series: Floats, thresholds: Mapping[str, float]) -> dict[str, float]:
    """The volume's 90 % interval, and the odds that a threshold is passed on any day, from [member, day] flows."""
    low, high = np.quantile(volume(series), [0.05, 0.95])
    return {"q05": low, "q95": high} | {name: (series > t).any(axis=1).mean() for name, t in thresholds.items()}


def _inputs(chain: ForecastChain, mode: str, history: History, row: int, best: Sequence[str]) -> pd.DataFrame:
    """Above each gauge, the last days' weather and flow as they were used, and then the mean weather ahead."""
    forcing, recent, horizon = history.forcing, slice(max(row + 1 - RECENT_DAYS, 0), row + 1), chain.settings.horizon
    ahead, blank = chain.ahead(mode, forcing)(forcing.days[[row]]), np.full((horizon, len(best)), np.nan)
    simulated = np.column_stack([history.flows[name].discharge[recent, at] for at, name in enumerate(best)])
    columns = {
        name: np.vstack([forcing[name].values[recent], ahead[name][:, 0].mean(axis=0)])
        @ forcing[name].source_weights(history.basin.shares).T
        for name in WEATHER
    }
    columns |= {"discharge": np.vstack([history.observed[recent], blank]), "simulated": np.vstack([simulated, blank])}
    days = np.arange(forcing.days[recent.start], forcing.days[row] + horizon + 1)
    index = pd.MultiIndex.from_product([chain.data.gauges, days], names=["gauge", "date"])
    return pd.DataFrame({name: each.T.ravel() for name, each in columns.items()}, index).reset_index()
