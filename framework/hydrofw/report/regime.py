"""Flow through the year, and how often each flow is exceeded."""

import numpy as np
import pandas as pd

from hydrofw.report.figures import DISCHARGE, MID_MONTHS, chart, draw_lines, log_axis, new_axes, season_axes
from hydrofw.report.layout import Chart, Section, section
from hydrofw.report.series import by_gauge, is_sparse, judged_flows, judged_period
from hydrofw.store.run import Run


def regime(run: Run) -> Section | None:
    return section("Seasons and flow duration", by_gauge(run, gauge_regime))


def gauge_regime(run: Run, gauge: str) -> list[Chart]:
    flows, period = judged_flows(run, gauge).dropna(), judged_period(run, gauge)
    if is_sparse(run, gauge, period):
        flows, period = run.discharge(gauge)[run.models].dropna(axis="columns", how="all").dropna(), None
    if flows.empty:
        return []
    days = f"the {len(flows):,} observed days of the {period} period" if period else "the whole simulation"
    return [seasons(run, flows, f"Over {days}."), duration(run, flows)]


def seasons(run: Run, flows: pd.DataFrame, caption: str) -> Chart:
    axes = season_axes(DISCHARGE)
    monthly = flows.groupby(pd.DatetimeIndex(flows.index).month).mean().reindex(range(1, 13))
    draw_lines(axes, run, monthly.set_axis(MID_MONTHS), 1.3, marker=".")
    return chart(axes, "Mean flow by month", caption, from_zero=True)


def duration(run: Run, flows: pd.DataFrame) -> Chart:
    axes, exceeded = new_axes(DISCHARGE, "Days on which the flow is exceeded (%)"), np.linspace(0, 100, 501)
    curves = flows.quantile(1 - exceeded / 100)
    draw_lines(axes, run, curves.set_axis(exceeded), 1.3)
    if (highest := curves.max().max()) > 0:
        # A model that runs dry would otherwise stretch the axis over many empty decades.
        lowest = curves.where(curves > 0).min()
        floor = np.nanmax([lowest.min(), lowest.get("observed", np.nan) / 10, highest / 1e5])
        axes.set_ylim(floor / 1.2, highest * 1.2)
        log_axis(axes)
    return chart(axes, "Flow-duration curve")
