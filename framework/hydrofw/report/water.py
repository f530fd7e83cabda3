"""Sources and components of the flow, the water balance and snow storage."""

from itertools import cycle

import numpy as np
import pandas as pd

from hydrofw.report.figures import DISCHARGE, band, chart, date_axes, draw_lines, season_axes
from hydrofw.report.layout import Block, Chart, Section, Table, figure, number, section
from hydrofw.report.series import by_gauge, colours, model_cell, model_tables, weekly_means
from hydrofw.store.run import Run

SOURCE_COLOURS = {"rain": "#4a9160", "snowmelt": "#56b4e9", "icemelt": "#2b4a85"}
COMPONENT_COLOURS = {"base": "#b59a72", "rain": "#5f9e6e", "snow": "#a9d3ec", "ice": "#3d6a9e", "correction": "#d9776b"}
"""The colour of a component with this word in its name."""
OTHER_COLOURS = ("#9d8ec7", "#e3c16f", "#7fbfb4", "#c98bb0", "#a3a9b0", "#b7c47a", "#d9a273")


def components(run: Run) -> Section | None:
    introduction = (
        "Sources are where the water came from, followed through soil, groundwater and channels. Components are the "
        "paths that it took. A gauge measures only their sum, so models may differ widely. Brackets and shading "
        "span 90 % of the posterior's members."
    )
    return section("Sources and runoff components", by_gauge(run, gauge_components), introduction)


def gauge_components(run: Run, gauge: str) -> list[Chart]:
    sources, parts = (model_tables(run, f"{place}/{gauge}.csv") for place in ("sources", "components"))
    return [
        *(source_chart(run, gauge, model, table) for model, table in sources.items()),
        *(stacked(run, gauge, model, known) for model, table in parts.items() if len(known := table.dropna())),
    ]


def share_labels(run: Run, gauge: str, parts: pd.DataFrame, intervals: str) -> dict[str, str]:
    """For each part that carries water, its share of the volume, with its interval if the run has that file."""
    shares = 100 * parts.loc[:, parts.any()].sum() / (parts.sum().sum() or np.nan)
    labels = {str(name): f"{str(name).replace('_', ' ')} {figure(share, '.0f')} %" for name, share in shares.items()}
    for own, name, _, low, high in run.table(intervals).to_numpy() if run.has(intervals) else ():
        if own == gauge and name in labels:
            labels[name] += f" ({figure(100 * low, '.0f')} to {figure(100 * high, '.0f')})"
    return labels


def source_chart(run: Run, gauge: str, model: str, table: pd.DataFrame) -> Chart:
    axes, weekly = season_axes(DISCHARGE, height=2.6), weekly_means(table)
    labels = share_labels(run, gauge, table.filter(items=[*SOURCE_COLOURS]), f"models/{model}/source_shares.csv")
    for name, label in labels.items():
        if f"{name}_q05" in weekly:
            band(axes, weekly.index, weekly[f"{name}_q05"], weekly[f"{name}_q95"], SOURCE_COLOURS[name])
        axes.plot(weekly.index, weekly[name], color=SOURCE_COLOURS[name], lw=1.5, label=label)
    return chart(axes, f"{model}: sources by week, and their shares", from_zero=True)


def stacked(run: Run, gauge: str, model: str, parts: pd.DataFrame) -> Chart:
    axes, weekly = season_axes(DISCHARGE, height=2.6), weekly_means(parts)
    labels = share_labels(run, gauge, parts, f"models/{model}/shares.csv")
    unused, others, above, below = dict(COMPONENT_COLOURS), cycle(OTHER_COLOURS), np.zeros(52), np.zeros(52)
    for name in sorted(labels, key=lambda name: "base" not in name):
        word = next((word for word in unused if word in name), None)
        colour = colours(run)[name] if name in run.models else unused.pop(word) if word else next(others)
        days, flow = weekly.index, weekly[name].to_numpy()
        axes.fill_between(days, above, above := above + flow.clip(min=0), color=colour, lw=0, label=labels[name])
        if (flow < 0).any():
            axes.fill_between(days, below, below := below + flow.clip(max=0), color=colour, lw=0)
    axes.margins(y=0)
    return chart(axes, f"{model}: components by week, and their shares")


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
    axes = date_axes("Snow water (mm)", height=2.2)
    draw_lines(axes, run, stores, 1)
    slopes = pd.Series({model: minimum_trend(store) for model, store in stores.items()}).dropna()
    trends = [f"{model} {figure(slope, '+.1f')}" for model, slope in slopes.items()]
    caption = f"Trend of the annual minimum, in mm a year: {', '.join(trends)}. A steady rise is snow that never melts."
    return [chart(axes, "Snow stored in the basin", caption if trends else "", from_zero=True)]


def minimum_trend(store: "pd.Series[float]") -> float:
    """The slope of the annual minima, per year; NaN with fewer than three years."""
    years = len(store) // 365
    least = store.to_numpy()[len(store) - 365 * years :].reshape(years, 365).min(axis=1)
    return float(np.polyfit(np.arange(years), least, 1)[0]) if years >= 3 else np.nan
