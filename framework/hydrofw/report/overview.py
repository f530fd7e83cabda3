"""All the gauges of a run, side by side."""

import numpy as np
import pandas as pd

from hydrofw.contracts.conversions import to_depth
from hydrofw.contracts.period import DAYS_PER_YEAR
from hydrofw.report.figures import chart, log_axis, new_axes
from hydrofw.report.layout import Block, Cell, Chart, Section, Table, figure, listing, number, section
from hydrofw.report.purposes import assess
from hydrofw.report.series import PALETTE, judged_period, model_cell, ranking, scores_at
from hydrofw.report.verdict import advice
from hydrofw.store.run import Run

FIGURES = {"mean": "Mean flow", "q95": "Q95", "flood_100": "Flood of 100 years"}
LOWEST_NSE_DRAWN = -0.5


def overview(run: Run) -> Section | None:
    if len(run.gauges) == 1:
        return None
    gauges = pd.DataFrame([summary(run, gauge) for gauge in run.record["gauges"]], list(run.record["gauges"]))
    gauges["area"] = run.basin.gauge_area / 1e6
    blocks: list[Block] = []
    if len(gauges) > len(run.gauges):
        blocks.append(
            f"The sections below show {listing(run.gauges)}, the first of {len(gauges):,} gauges. For any other, "
            "the command “hydrofw report RUN_DIR GAUGE” draws a page of its own. The run folder has the tables of all."
        )
        blocks += [runoff_chart(gauges)] if "mean" in gauges else []
        blocks += [skill_chart(gauges)] if "nse" in gauges else []
    blocks += [flow_table(gauges)] if "mean" in gauges else []
    blocks += [verdict_table(run, gauges.dropna(subset="model"))] if "model" in gauges else []
    return section("All gauges", blocks)


def summary(run: Run, gauge: str) -> dict[str, object]:
    """Its design figures, and its leading model's scores, as far as it has them."""
    found: dict[str, object] = {"gauged": any(run.record["gauges"][gauge]["observed_days"].values())}
    if run.has(file := f"design/{gauge}/summary.csv"):
        figures = run.table(file).set_index("figure").reindex([*FIGURES])[["value", "low", "high"]]
        for name, (value, low, high) in zip(FIGURES, figures.to_numpy(), strict=True):
            found |= {name: value, f"{name}_interval": f"({figure(low)} to {figure(high)})"}
    if models := ranking(run, gauge):
        scores = scores_at(run, gauge, period := str(judged_period(run, gauge))).reindex(columns=["nse", "coverage90"])
        found |= {"model": models[0], "period": period, "purposes": assess(run, gauge), **scores.loc[models[0]]}
    return found


def runoff_chart(gauges: pd.DataFrame) -> Chart:
    axes = new_axes("Runoff (mm a year)", "Area (km²)")
    runoff = DAYS_PER_YEAR * to_depth(gauges["mean"].to_numpy(), 1e6 * gauges["area"].to_numpy())
    for label, rows, colour in (("gauged", gauges["gauged"], PALETTE[0]), ("ungauged", ~gauges["gauged"], PALETTE[1])):
        if rows.any():
            axes.plot(gauges["area"][rows], runoff[rows], "o", ms=4, color=colour, label=label)
    axes.set_ylim(0, 1.1 * np.nanmax(runoff) or 1)
    axes.margins(x=0.04)
    log_axis(axes, "x")
    return chart(axes, "Mean runoff against area", "A point far from the rest may have a wrong area or record.")


def skill_chart(gauges: pd.DataFrame) -> Chart:
    axes = new_axes("Daily NSE", "Area (km²)")
    for colour, (period, rows) in zip(PALETTE, gauges.groupby("period"), strict=False):
        nse = rows["nse"].clip(lower=LOWEST_NSE_DRAWN)
        axes.plot(rows["area"], nse, "o", ms=4, color=colour, label=f"{period} period", clip_on=False)
    axes.set_ylim(np.clip(gauges["nse"].min() - 0.1, LOWEST_NSE_DRAWN, 0), 1)
    axes.margins(x=0.04)
    log_axis(axes, "x")
    worst = (f"{name} ({figure(nse, '.2f')})" for name, nse in gauges["nse"].dropna().nsmallest(3).items())
    return chart(axes, "Skill against area", f"The lowest: {listing(worst)}.")


def flow_table(gauges: pd.DataFrame) -> Table:
    rows = [
        [
            *(gauge, number(row["area"]), "yes" if row["gauged"] else "no"),
            *(Cell(f"{figure(row[name])} {row[f'{name}_interval']}", numeric=True) for name in FIGURES),
        ]
        for gauge, row in gauges.dropna(subset="mean").to_dict("index").items()
    ]
    header = ["Gauge", "Area (km²)", "Observed", *FIGURES.values()]
    return Table(header, rows, "Design figures of daily flow in m³/s, with 90 % intervals")


def verdict_table(run: Run, gauges: pd.DataFrame) -> Table:
    purposes = [
        name
        for name in max(gauges["purposes"], key=len)
        if any(name in own and own[name].scores for own in gauges["purposes"])
    ]
    rows = [
        [
            *(gauge, model_cell(run, row["model"]), row["period"]),
            *(number(row["nse"], ".2f"), number(100 * row["coverage90"], ".0f")),
            *(advice(row["purposes"][name]) if name in row["purposes"] else "" for name in purposes),
        ]
        for gauge, row in gauges.to_dict("index").items()
    ]
    header = ["Gauge", "Model", "Period", "NSE", "Covered (%)", *map(str.capitalize, purposes)]
    return Table(
        header, rows, "The verdict, where observations allow one", "Covered: the test days within the 90 % interval."
    )
