"""The page of `hydrofw check`: the findings, the basin, and which days have data."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.basin import Basin
from hydrofw.contracts.period import Period
from hydrofw.io.spells import runs
from hydrofw.report.figures import DISCHARGE, GREY, chart, date_axes
from hydrofw.report.layout import Block, Bullets, Callout, Chart, section
from hydrofw.report.maps import basin_map, hypsometry
from hydrofw.report.rendering import write_page

Records = Mapping[str, Mapping[str, Floats]]
PRESENT, MISSING = "#7fa8cf", "#b3372b"
AXES = {
    "discharge": DISCHARGE,
    "precipitation": "Precipitation (mm/d)",
    "temperature": "Temperature (°C)",
    "pet": "Potential evaporation (mm/d)",
}
MOST_ROWS, MOST_LINES = 60, 4


def write_check(
    path: Path,
    name: str,
    problems: Sequence[str],
    warnings: Sequence[str],
    facts: Sequence[str],
    basin: Basin | None,
    records: Records,
    periods: Mapping[str, Period],
    span: Period,
) -> None:
    """`records` holds, by variable and source, a value or NaN for each day of the span."""
    findings: list[Block] = [Callout("This cannot run yet.", problems, "bad") if problems else Callout("Ready to run.")]
    findings += [Callout("Worth a look", warnings, "doubtful")] if warnings else []
    maps = [basin_map(basin, basin.grid)] if basin and basin.grid else []
    plots = [values(variable, records[variable], span) for variable in AXES if records.get(variable)]
    sections = [
        section("Findings", [*findings, Bullets(facts)]),
        section("Basin", [*maps, hypsometry(basin)] if basin else []),
        section("Data", [coverage(records, periods, span), *plots] if plots else []),
    ]
    write_page(path, name, "A check of the manifest and its data", sections)


def coverage(records: Records, periods: Mapping[str, Period], span: Period) -> Chart:
    rows = [(f"{variable}, {name}", each) for variable in AXES for name, each in records.get(variable, {}).items()]
    rows = rows[:MOST_ROWS]
    axes, days = date_axes(height=0.8 + 0.42 * len(rows)), _edges(span)
    for row, (label, each) in enumerate(rows):
        axes.broken_barh([(days[0], len(span))], (row, 0.4), color=PRESENT, label="data")
        if gaps := [(days[run.start], run.stop - run.start) for run in runs(np.isnan(each))]:
            # The edge keeps a single day visible among decades.
            axes.broken_barh(gaps, (row, 0.4), color=MISSING, linewidth=0.8, label="gap")
        axes.text(days[0], row - 0.08, f" {label}: {np.isfinite(each).mean():.1%}", size=9, color=GREY)
    for label, period in periods.items():
        start, *_, end = _edges(period)
        axes.plot([start + len(span) / 500, end - len(span) / 500], [-0.8] * 2, color=GREY, solid_capstyle="butt")
        axes.text((start + end) / 2, -0.92, label, size=9, color=GREY, ha="center")
    axes.set(ylim=(len(rows) - 0.4, -1.4), yticks=[], xlim=(days[0], days[-1]))
    return chart(axes, "Days with data", "As measured, before any gap is filled.")


def values(variable: str, sources: Mapping[str, Floats], span: Period) -> Chart:
    axes = date_axes(AXES[variable], height=2.2)
    for name, each in list(sources.items())[:MOST_LINES]:
        axes.plot(span.days, each, linewidth=0.6, label=name)
    caption = f"The first {MOST_LINES} sources." * (len(sources) > MOST_LINES)
    return chart(axes, AXES[variable].partition(" (")[0], caption)


def _edges(period: Period) -> Floats:
    """Of its days, as matplotlib counts them."""
    return np.arange(len(period) + 1.0) + float(period.days[0].astype(int))
