"""Rain, snowmelt and ice melt, traced to each gauge."""

import pandas as pd

from hydrofw.report.figures import DISCHARGE, chart, new_axes, season_axis
from hydrofw.report.layout import Chart, figure
from hydrofw.report.series import model_tables, weekly_means
from hydrofw.store.run import Run

SOURCES = {"rain": ("rain", "#4a9160"), "snowmelt": ("snowmelt", "#56b4e9"), "icemelt": ("ice melt", "#2b4a85")}
"""The label and the colour of each."""


def gauge_sources(run: Run, gauge: str) -> list[Chart]:
    shares = {model: table[table["gauge"] == gauge] for model, table in model_tables(run, "source_shares.csv").items()}
    tables = model_tables(run, f"sources/{gauge}.csv")
    return [weekly_sources(model, table, shares.get(model)) for model, table in tables.items()]


def weekly_sources(model: str, table: pd.DataFrame, shares: pd.DataFrame | None) -> Chart:
    axes, volumes = new_axes(DISCHARGE, height=2.6), table.filter(items=[*SOURCES]).sum()
    days = (weekly := weekly_means(table)).index
    for name in map(str, volumes.index[volumes > 0]):
        words, colour = SOURCES[name]
        label = f"{words} {figure(100 * volumes[name] / volumes.sum(), '.0f')} %"
        if shares is not None:
            low, high = 100 * shares.loc[shares["source"] == name, ["q05", "q95"]].to_numpy()[0]
            label += f" ({low:.0f} to {high:.0f})"
            axes.fill_between(days, weekly[f"{name}_q05"], weekly[f"{name}_q95"], color=colour, alpha=0.25, lw=0)
        axes.plot(days, weekly[name], color=colour, lw=1.5, label=label)
    axes.set_ylim(bottom=0)
    season_axis(axes)
    caption = "Brackets span 90 % of the members, and shading is the mean of their daily 90 % intervals."
    return chart(axes, f"{model}: sources by week, and their shares", caption * (shares is not None))
