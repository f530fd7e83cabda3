"""The [observations] tables, beside their simulated values."""

import numpy as np
import pandas as pd

from hydrofw.report.figures import chart, date_axes, draw_lines, draw_observed
from hydrofw.report.layout import Block, Chart, Section, Table, number, section
from hydrofw.report.series import model_cell, model_tables
from hydrofw.store.run import Run

UNITS = {"mass_balance": "mm", "swe": "mm", "snow_cover": "fraction", "discharge": "m³/s", "water_level": "m"}
MOST_MARKERS = 60
"""Longer series are drawn as lines."""


def observations(run: Run) -> Section | None:
    tables = [table.assign(model=model) for model, table in model_tables(run, "observations.csv").items()]
    if not tables:
        return None
    pairs = pd.concat(tables)
    series = {str(name): rows for name, rows in pairs.groupby("name", sort=False) if rows["end"].nunique() > 1}
    blocks: list[Block] = [comparison(run, name, rows) for name, rows in series.items()]
    return section("Other observations", [*blocks, errors(run, pairs)])


def comparison(run: Run, name: str, pairs: pd.DataFrame) -> Chart:
    variable = pairs["variable"].iloc[0]
    axes = date_axes(f"{variable.replace('_', ' ')} ({UNITS.get(variable, 'as given')})", height=2.6)
    for index, (model, rows) in enumerate(pairs.sort_values("end").groupby("model", sort=False)):
        days, few = rows["end"].to_numpy("datetime64[D]"), len(rows) <= MOST_MARKERS
        if not index:
            draw_observed(axes, days, rows["observed"], 6 if few else 2)
        draw_lines(axes, run, {str(model): rows["simulated"].set_axis(days)}, 1.3, marker="." if few else "")
    axes.margins(x=0.02)
    rated = " The simulated levels come from a rating curve fitted in each period." * (variable == "water_level")
    return chart(axes, name, f"Each value is drawn on the last day of the span that it covers.{rated}")


def errors(run: Run, pairs: pd.DataFrame) -> Table:
    rows = []
    for (name, period, model), own in pairs.groupby(["name", "period", "model"], sort=False):
        error = (own["simulated"] - own["observed"]).to_numpy()
        means = own["observed"].mean(), round(error.mean(), 6), np.sqrt((error**2).mean())
        rows.append([str(name), str(period), model_cell(run, str(model)), number(len(own), ",d"), *map(number, means)])
    return Table(["Observation", "Period", "Model", "Values", "Observed mean", "Bias", "RMSE"], rows)
