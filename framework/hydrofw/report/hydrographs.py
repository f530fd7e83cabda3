"""Flow through time."""

import pandas as pd
from matplotlib.axes import Axes

from hydrofw.report.figures import DISCHARGE, GREY, band, chart, date_axes, draw_lines, draw_observed
from hydrofw.report.layout import Block, Chart, Section, section
from hydrofw.report.quality import mark_left_out
from hydrofw.report.series import BLACK, by_gauge, colours, judged_flows, judged_period, ranking, recommended_first
from hydrofw.store.run import Run

SHADES = {"warm_up": "#f1f3f5", "calibration": "#fef7e6", "validation": "#ecf7ef", "test": "#eef5fc"}
MUTED = "#9aa0a6"
"""For the observations where lines lie too close for black."""
HALF_A_ZOOM = pd.Timedelta(days=120)


def hydrographs(run: Run) -> Section | None:
    return section("Hydrographs", by_gauge(run, gauge_hydrographs))


def gauge_hydrographs(run: Run, gauge: str) -> list[Block]:
    flows = run.discharge(gauge).dropna(axis="columns", how="all")
    model = next((name for name in (*ranking(run, gauge), *recommended_first(run, run.models)) if name in flows), None)
    return [whole_record(run, gauge, flows, model), zoom(run, gauge)] if model else []


def whole_record(run: Run, gauge: str, flows: pd.DataFrame, model: str) -> Chart:
    axes, days = date_axes(DISCHARGE, height=2.4), flows.index.to_numpy()
    if "observed" in flows:
        axes.plot(days, flows["observed"], label="observed", color=MUTED, lw=1.4)
    draw_lines(axes, run, flows[[model]], 0.6)
    mark_gaugings(axes, flows)
    for period, (start, end) in run.record["periods"].items():
        if len(shown := flows.loc[start:end]):
            label = period.replace("_", "-")
            axes.axvspan(shown.index[0], shown.index[-1], color=SHADES[period], lw=0, zorder=0, label=label)
    axes.set_ylim(bottom=0)
    mark_left_out(axes, run, gauge, flows.index)
    return chart(axes, f"The whole record: {model}")


def zoom(run: Run, gauge: str) -> Chart:
    flows = judged_flows(run, gauge)
    peak = flows.index[int(flows.iloc[:, 0].argmax())]
    start = max(min(peak - HALF_A_ZOOM, flows.index[-1] - 2 * HALF_A_ZOOM), flows.index[0])
    flows = flows.loc[start : start + 2 * HALF_A_ZOOM]
    axes, days = date_axes(DISCHARGE, height=3.8), flows.index.to_numpy()
    draw_lines(axes, run, flows, 1)
    if "observed" in flows:
        axes.fill_between(days, flows["observed"], color=BLACK, alpha=0.06, lw=0)
    mark_gaugings(axes, flows)
    axes.set_ylim(0, 1.35 * flows.max().max() or 1)
    mark_left_out(axes, run, gauge, flows.index)
    rain = run.weather(gauge)["precipitation"].reindex(flows.index)
    # The precipitation hangs from the top quarter of the frame.
    depth = 1 - 0.25 * rain / (rain.max() or 1)
    label = f"precipitation, from the top (at most {rain.max():.0f} mm/d)"
    frame = axes.get_xaxis_transform()
    axes.fill_between(days, 1, depth, step="mid", transform=frame, color=GREY, alpha=0.4, lw=0, label=label)
    period = judged_period(run, gauge)
    which = f"observed flow of the {period} period" if period else "simulated flow"
    return chart(axes, f"Around the highest {which}, on {peak:%Y-%m-%d}")


def interval_chart(run: Run, model: str, flows: pd.DataFrame, title: str, span: str = "wide") -> Chart:
    """The model's column, within any `q05` and `q95`, and the column `observed` as points."""
    axes, days = date_axes(DISCHARGE, span), flows.index.to_numpy()
    if "q05" in flows:
        band(axes, days, flows["q05"], flows["q95"], colours(run)[model], "90 % interval")
    draw_lines(axes, run, flows[[model]], 1)
    if count := flows["observed"].count():
        draw_observed(axes, days, flows["observed"], 1.2 if count > len(flows) / 4 else 3.5)
    return chart(axes, title, from_zero=True)


def mark_gaugings(axes: Axes, flows: pd.DataFrame) -> None:
    """A line does not show a reading that has no neighbour."""
    seen = flows.get("observed", pd.Series())
    if len(alone := seen[seen.shift(1).isna() & seen.shift(-1).isna()].dropna()):
        draw_observed(axes, alone.index.to_numpy(), alone, 3.5, "single reading")
