"""How the models reproduce floods of each class."""

import pandas as pd

from hydrofw.report.figures import DISCHARGE, chart, draw_lines, new_axes
from hydrofw.report.layout import Block, Cell, Chart, Section, Table, figure, number, section
from hydrofw.report.series import by_gauge, judged_flows, judged_period, model_cell
from hydrofw.store.run import Run

DAYS_SHOWN = 7
HEADER = (
    *("Peak (m³/s)", "Floods", "Model", "Peak error (%)", "Absolute peak error (%)"),
    *("Timing error (d)", "Peaks on the day (%)", "Volume error (%)"),
)


def floods(run: Run) -> Section | None:
    return section("Floods", by_gauge(run, gauge_floods))


def gauge_floods(run: Run, gauge: str) -> list[Block]:
    events, period = run.table("floods.csv"), judged_period(run, gauge)
    events = events[(events["gauge"] == gauge) & (events["period"] == period) & events["model"].isin(run.models)]
    if events.empty:
        return []
    flows, edges = judged_flows(run, gauge), sorted(events["class_from"].unique())
    panels: list[Block] = []
    rows = []
    for edge in reversed(edges):
        in_class = events[events["class_from"] == edge]
        name = f"{figure(edge)} to {figure(in_class['observed_peak'].max())}"
        panels.append(largest_flood(run, flows, in_class, name))
        for index, (model, errors) in enumerate(in_class.groupby("model", sort=False)):
            heading = ["", Cell("", numeric=True)] if index else [name, number(len(errors), "d")]
            rows.append([*heading, model_cell(run, str(model)), *mean_errors(errors)])
    caption = (
        "Means over the floods of each class; positive is too high, or late. Floods are picked where the observed flow "
        "is high, so even a sound model is somewhat low on them. floods.csv lists every event."
    )
    return [*panels, Table(HEADER, rows, f"Errors in the {period} period", caption)]


def mean_errors(events: pd.DataFrame) -> list[Cell]:
    return [
        number(events["peak_error"].mean(), "+.1f"),
        number(events["peak_error"].abs().mean(), ".1f"),
        number(events["timing_error"].mean(), "+.1f"),
        number(100 * (events["timing_error"] == 0).mean(), ".0f"),
        number(events["volume_error"].mean(), "+.1f"),
    ]


def largest_flood(run: Run, flows: pd.DataFrame, events: pd.DataFrame, name: str) -> Chart:
    peak = pd.Timestamp(events.nlargest(1, "observed_peak")["peak_date"].item())
    offsets = range(-DAYS_SHOWN, DAYS_SHOWN + 1)
    around = flows.reindex(peak + pd.to_timedelta(offsets, unit="D")).set_axis(offsets)
    axes = new_axes(DISCHARGE, f"Days from {peak:%Y-%m-%d}", span="third", height=2.5)
    draw_lines(axes, run, around, 1.2)
    axes.set_xticks([-6, -3, 0, 3, 6])
    return chart(axes, f"Largest flood of {name} m³/s", from_zero=True)
