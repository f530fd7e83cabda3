"""Runoff components, the water balance and snow storage."""

from itertools import cycle

import numpy as np
import pandas as pd

from hydrofw.report.figures import DISCHARGE, chart, date_axis, new_axes, season_axis
from hydrofw.report.layout import Block, Chart, Section, Table, figure, number, section
from hydrofw.report.series import by_gauge, colours, line, model_cell, model_tables, weekly_means
from hydrofw.report.sources import gauge_sources
from hydrofw.store.run import Run

COMPONENT_COLOURS = {"base": "#b59a72", "rain": "#5f9e6e", "snow": "#a9d3ec", "ice": "#3d6a9e", "correction": "#d9776b"}
"""The colour of a component with this word in its name."""
OTHER_COLOURS = ("#9d8ec7", "#e3c16f", "#7fbfb4", "#c98bb0", "#a3a9b0", "#b7c47a", "#d9a273")


def components(run: Run) -> Section | None:
    introduction = (
        "Sources are where the water came from, followed through soil, groundwater and channels. Components are the "
        "paths that it took. A gauge measures only their sum, so models may differ widely."
    )
    charts = by_gauge(run, lambda run, gauge: [*gauge_sources(run, gauge), *gauge_components(run, gauge)])
    return section("Sources and runoff components", charts, introduction)


def gauge_components(run: Run, gauge: str) -> list[Chart]:
    tables = {model: table.dropna() for model, table in model_tables(run, f"components/{gauge}.csv").items()}
    shares = model_tables(run, "shares.csv")
    return [
        stacked(run, model, parts.loc[:, parts.any()], share_intervals(shares[model], gauge) if model in shares else {})
        for model, parts in tables.items()
        if not parts.empty
    ]


def share_intervals(shares: pd.DataFrame, gauge: str) -> dict[str, str]:
    own = shares.loc[shares["gauge"] == gauge, ["component", "q05", "q95"]].to_numpy()
    return {name: f" ({figure(100 * low, '.0f')}–{figure(100 * high, '.0f')})" for name, low, high in own}


def stacked(run: Run, model: str, parts: pd.DataFrame, intervals: dict[str, str]) -> Chart:
    axes, total = new_axes(DISCHARGE, height=2.6), parts.sum().sum()
    days = (weekly := weekly_means(parts)).index
    unused, others, above, below = dict(COMPONENT_COLOURS), cycle(OTHER_COLOURS), np.zeros(52), np.zeros(52)
    for name in sorted(parts.columns, key=lambda name: "base" not in name):
        word = next((word for word in unused if word in name), None)
        colour = colours(run)[name] if name in run.models else unused.pop(word) if word else next(others)
        flow = weekly[name].to_numpy()
        label = f"{name.replace('_', ' ')} {figure(100 * parts[name].sum() / total if total else np.nan, '.0f')} %"
        label += intervals.get(name, "")
        axes.fill_between(days, above, above := above + flow.clip(min=0), color=colour, lw=0, label=label)
        if (flow < 0).any():
            axes.fill_between(days, below, below := below + flow.clip(max=0), color=colour, lw=0)
    axes.margins(y=0)
    season_axis(axes)
    caption = "In brackets, the 90 % interval of the posterior's members." if intervals else ""
    return chart(axes, f"{model}: components by week, and their shares", caption)


def balance(run: Run) -> Section | None:
    return section("Water balance", [*by_gauge(run, gauge_balance), *snow(run)])


def gauge_balance(run: Run, gauge: str) -> list[Table]:
    terms = {
        model: own.set_index("term")["mm_per_year"]
        for model, table in model_tables(run, "balance.csv").items()
        if len(own := table[table["gauge"] == gauge])
    }
    if not terms:
        return []
    names = sorted(dict.fromkeys(name for each in terms.values() for name in each.index), key="residual".__eq__)
    rows = [
        [model_cell(run, model), *(number(each.get(name, np.nan), ",.1f") for name in names)]
        for model, each in terms.items()
    ]
    caption = (
        "Precipitation is after the model's own corrections. It equals evaporation, discharge, the changes in "
        "storage and the residual together; a residual of zero means that the model neither makes nor loses water."
    )
    header = ["Model", *(name.replace("_", " ").capitalize() for name in names)]
    return [Table(header, rows, "In mm a year, over the whole run with its warm-up", caption)]


def snow(run: Run) -> list[Block]:
    stores = {model: table["swe"] for model, table in model_tables(run, "series.csv").items() if "swe" in table}
    if not any(store.any() for store in stores.values()):
        return []
    axes = new_axes("Snow water (mm)", span="wide", height=2.2)
    for model, store in stores.items():
        axes.plot(store.index.to_numpy(), store, **line(run, model, 1))
    axes.set_ylim(bottom=0)
    date_axis(axes)
    trends = [
        f"{model} {figure(trend, '+.1f')}"
        for model, store in stores.items()
        if np.isfinite(trend := minimum_trend(store))
    ]
    caption = f"Trend of the annual minimum, in mm a year: {', '.join(trends)}. A steady rise is snow that never melts."
    return [chart(axes, "Snow stored in the basin", caption if trends else "")]


def minimum_trend(store: "pd.Series[float]") -> float:
    """The slope of the annual minima, per year; NaN with fewer than three years."""
    years = len(store) // 365
    least = store.to_numpy()[len(store) - 365 * years :].reshape(years, 365).min(axis=1)
    return float(np.polyfit(np.arange(years), least, 1)[0]) if years >= 3 else np.nan
