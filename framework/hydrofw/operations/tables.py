"""The tables of a daily forecast."""

from collections.abc import Mapping, Sequence
from datetime import date

import numpy as np
import pandas as pd
from attrs import frozen

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.postprocessing import LEVELS, Prediction
from hydrofw.contracts.protocols import RECOMMENDED
from hydrofw.design.hydropower import forecast_energy
from hydrofw.evaluation.intervals import exceedance
from hydrofw.fitting.fitted import FittedModels
from hydrofw.forecasting.chain import ForecastChain
from hydrofw.forecasting.members import with_errors
from hydrofw.forecasting.raw import History
from hydrofw.forecasting.seasonal import outlooks, volume

WEEK, RECENT_DAYS = 7, 90
SHOWN_LEVELS = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95)
OUT_OF_SEASON = 0.1
"""The doubt above which a model leads the bulletin only if there is no other."""
WEATHER = ("precipitation", "temperature")


@frozen(eq=False)
class Morning:
    """What one forecast starts from."""

    chain: ForecastChain
    mode: str
    history: History
    row: int
    """Of the issue day, in the history."""

    @property
    def issue(self) -> date:
        return self.history.forcing.days[self.row].item()  # type: ignore[no-any-return]


def daily_tables(morning: Morning, models: FittedModels) -> dict[str, pd.DataFrame]:
    """By file name, for every day up to the longest lead. A model without intervals keeps its own members."""
    chain, issues, issue = morning.chain, np.array([morning.row]), np.datetime64(morning.issue)
    issued, settings = chain.issue(morning.mode, morning.history, issues, models), chain.settings
    leads, forecasts, members, weeks, best = np.arange(settings.horizon) + 1, [], [], [], list[str]()
    for at, gauge in enumerate(chain.data.gauges):
        served = {name: each for name, each in issued.items() if np.isfinite(each.discharge[0, :, at]).all()}
        best.append(min(reversed([*(served or issued)]), key=lambda name: _rank(morning, name, issued[name], at)))
        thresholds = {f"odds_over_{each:g}": each for each in settings.thresholds.get(gauge, ())}
        for name, each in served.items():
            flow, quantiles, own = each.discharge[0, :, at], each.quantiles[0, :, at], each.members[:, 0, :, at]
            labels, weight = {"gauge": gauge, "model": name}, each.gauge_weight * np.ones_like(each.discharge[:, 0])
            columns = {"issue_date": issue, "lead": leads, "valid_date": issue + leads, **labels}
            columns |= {"best": name == best[at], "discharge": flow}
            columns |= {f"q{p * 100:02.0f}": quantiles[:, LEVELS.tolist().index(p)] for p in SHOWN_LEVELS}
            columns |= {"weather": morning.mode, "updated": weight[0, at] > 0}
            columns |= {column: exceedance(quantiles, level) for column, level in thresholds.items()}
            forecasts.append(pd.DataFrame(columns))

            series = with_errors(own, quantiles) if (banded := np.isfinite(quantiles).all()) else own
            axes = {"member": np.arange(len(series)).repeat(len(leads)), "lead": np.tile(leads, len(series))}
            members.append(pd.DataFrame(labels | axes | {"discharge": series.ravel()}))
            for days in sorted({min(WEEK, settings.horizon), settings.horizon}):
                spread = _spread(series[:, :days], thresholds)
                spread = spread if banded else dict.fromkeys(spread, np.nan)
                weeks.append(labels | {"days": days, "volume_hm3": float(volume(flow[:days]))} | spread)
    tables = {"forecast": pd.concat(forecasts, ignore_index=True), "members": pd.concat(members, ignore_index=True)}
    tables |= {"week": pd.DataFrame(weeks), "inputs": _inputs(morning, best)}
    if not (season := outlooks(chain, morning.history, issues, models)).empty:
        tables["season"] = season.drop(columns="quantiles")
    if plants := chain.manifest.experiment.plants:
        tables["energy"] = forecast_energy(plants, tables["forecast"])
    return tables


def _rank(morning: Morning, name: str, issued: Prediction, at: int) -> tuple[bool, bool, float]:
    """`recommended` first; then those that know the season, by their hindcasts' squared error."""
    flows, variance = morning.history.flows[name], np.broadcast_to(issued.variance, issued.discharge.shape[1:])
    unsure = np.broadcast_to(flows.doubt, flows.discharge.shape)[morning.row, at] > OUT_OF_SEASON
    return morning.chain.models[name].record["use"] != RECOMMENDED, unsure, np.nansum(variance[:, at]) or np.inf


def _spread(series: Floats, thresholds: Mapping[str, float]) -> dict[str, float]:
    """The volume's 90 % interval, and the odds that a threshold is passed on any day, from [member, day] flows."""
    low, high = np.quantile(volume(series), [0.05, 0.95])
    return {"q05": low, "q95": high} | {name: (series > t).any(axis=1).mean() for name, t in thresholds.items()}


def _inputs(morning: Morning, best: Sequence[str]) -> pd.DataFrame:
    """Above each gauge, the last days' weather and flow as they were used, and then the mean weather ahead."""
    chain, history, row = morning.chain, morning.history, morning.row
    forcing, recent, horizon = history.forcing, slice(max(row + 1 - RECENT_DAYS, 0), row + 1), chain.settings.horizon
    ahead, blank = chain.ahead(morning.mode, forcing)(forcing.days[[row]]), np.full((horizon, len(best)), np.nan)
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
