"""Design figures with their intervals, beside those of the observations and of each model."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from attrs import evolve
from matplotlib.axes import Axes

from hydrofw.contracts.arrays import Floats
from hydrofw.report.criteria import Q95_BIAS
from hydrofw.report.figures import DISCHARGE, MONTH_STARTS, band, chart, draw_observed, log_axis, new_axes, season_axes
from hydrofw.report.layout import Block, Callout, Cell, Chart, Group, Section, Table, figure, number, section
from hydrofw.report.series import PALETTE, by_gauge, design_summary, interval_cell, model_cell
from hydrofw.store.run import Run

EXCEEDED = (5, 50, 75, 90, 95)
FLOWS = {
    "mean": "Mean flow",
    **{f"q{percent}": f"Q{percent}" for percent in EXCEEDED},
    **{f"low_7_day_{years}": f"{years}-year low week" for years in (2, 10)},
    "mean_annual_flood": "Mean annual flood",
    **{f"flood_{years}": f"{years}-year flood" for years in (10, 50, 100)},
}
ENERGY = {
    "capacity_mw": "capacity (MW)",
    "mean_gwh": "mean (GWh/yr)",
    "p50_gwh": "P50 (GWh/yr)",
    "p90_gwh": "P90 (GWh/yr)",
    "firm_mw": "firm power (MW)",
    "plant_factor": "plant factor",
}
CLIMATES_ABREAST = 2
"""In one table; more would not fit the page."""
FEWEST_DAYS = 330
"""Of observations, for figures of their own: nearly a year."""
CHANGE_CAPTION = (
    " A change is the process model's, over its parameter sets and any climate models. The figure in that climate is "
    "today's, changed by as much, with both intervals combined. They are in scenarios/design.csv. A stated change "
    "scales storms like other days, so a fall in the floods is no ground for a smaller spillway."
)
ALL_OBSERVED = "observed, test period included"
TOLERANCE = Q95_BIAS.aim / 100
"""The relative error beyond which a model's own figure is marked."""
REACH = 2
"""Return periods beyond this multiple of the number of years are called extrapolated."""


def design(run: Run) -> Section | None:
    introduction = (
        "Each figure has its 90 % interval in brackets. Flows are daily means, which understate a flood's instant "
        "peak, most of all in a small basin. Q95 is the flow exceeded on 95 % of days, and a low week is a "
        "year's lowest seven-day mean."
    )
    if run.has("plants.csv"):
        introduction += " P90 is the energy reached in 90 % of years, and firm power is reached on 95 % of days."
    return section("Design figures", by_gauge(run, gauge_design), introduction)


def gauge_design(run: Run, gauge: str) -> list[Block]:
    if (figures := design_summary(run, gauge)) is None:
        return series_table(run, gauge)
    basis = run.table("design.csv").set_index("gauge").to_dict("index")[gauge]
    model, years, observed = basis["model"], basis["years"], basis["observed_days"]
    source = (
        f"{observed:,} observed days outside the test period, extended by the ensemble of {model}"
        if observed
        else f"the ensemble of {model}, with no observations here outside the test period"
    )
    caption = (
        f"From {source}, over {years} year(s) of weather. Intervals include the model's error and the sampling of so "
        f"few years, but not the error of the gauge's rating. design/{gauge}/summary.csv has more figures."
    )
    return [
        *disagreement(run, gauge, figures),
        *figure_tables(run, gauge, figures, caption),
        flood_chart(run, gauge, figures, years),
        duration_chart(run, gauge, figures),
        dependable_chart(figures),
        Group("The observations and each model, as they stand", series_table(run, gauge), folded=True),
    ]


def figure_tables(run: Run, gauge: str, flows: pd.DataFrame, caption: str) -> Iterator[Table]:
    """The river's and its plants' figures today, and in each other climate."""
    rows = {("", name): [f"{label} (m³/s)", interval_cell(*flows.loc[name])] for name, label in FLOWS.items()}
    for plant in run.table("plants.csv").query("gauge == @gauge")["name"] if run.has("plants.csv") else ():
        for name, *values in run.table(f"plants/{plant}/summary.csv").to_numpy():
            rows[plant, name] = [f"{plant}: {ENERGY[name]}", interval_cell(*values)]
    climates = list(other_climates(run, gauge).items())
    for first in range(0, len(climates) or 1, CLIMATES_ABREAST):
        shown = dict(climates[first : first + CLIMATES_ABREAST])
        header = ["", "Today", *(text for name in shown for text in (name, "Change (%)"))]
        cells = [[*row, *(cell for each in shown.values() for cell in each[key])] for key, row in rows.items()]
        yield Table(header, cells, "", "" if first else caption + CHANGE_CAPTION * bool(shown))


def other_climates(run: Run, gauge: str) -> dict[str, dict[tuple[str, str], list[Cell]]]:
    """By climate, and then by plant and figure: what it becomes, and its change."""
    found: dict[str, dict[tuple[str, str], list[Cell]]] = defaultdict(dict)
    if run.has("scenarios/design.csv"):
        for row in run.table("scenarios/design.csv").query("gauge == @gauge").fillna({"plant": ""}).to_dict("records"):
            cells = [interval_cell(*ends(row, "future")), interval_cell(*ends(row, "change"), "+.0f")]
            found[f"{row['scenario']}, {row['period'].replace(' to ', '–')}"][row["plant"], row["figure"]] = cells
    return found


def ends(row: Any, column: str) -> tuple[Any, Any, Any]:
    """The median, and the two ends of its interval."""
    prefix = f"{column}_" if column else ""
    return row[column or "value"], row[f"{prefix}low"], row[f"{prefix}high"]


def disagreement(run: Run, gauge: str, figures: pd.DataFrame) -> list[Block]:
    """The figures do not see the test period, so its observations may tell against them."""
    flows = run.discharge(gauge)["observed"]
    if flows.count() < 0.9 * len(flows):
        return []
    maxima = run.table(f"design/{gauge}/annual_maxima.csv")["observed"]
    seen = pd.Series({"mean": flows.mean(), "q95": flows.quantile(0.05), "mean_annual_flood": maxima.mean()})
    own = figures.loc[seen.index]
    outside = seen[(seen < own["low"] * (1 - 1e-6)) | (seen > own["high"] * (1 + 1e-6))]
    details = [f"{FLOWS[str(name)]}: {figure(value)} m³/s observed." for name, value in outside.items()]
    details.append("To make the test period's observations count, give those years as `validation` instead.")
    return [Callout("The whole record lies outside these intervals.", details, "doubtful")] if len(outside) else []


def shaded(axes: Axes, at: Any, rows: pd.DataFrame, label: str, colour: str = PALETTE[0], column: str = "") -> None:
    median, low, high = ends(rows, column)
    band(axes, at, low, high, colour, "" if column else "90 % interval")
    axes.plot(at, median, color=colour, lw=1.7, label=label)


def numbered(figures: pd.DataFrame, pattern: str) -> pd.DataFrame:
    """The figures whose names match, indexed by the number in the pattern's group."""
    numbers = figures.index.str.extract(f"^{pattern}$", expand=False)
    return figures[numbers.notna()].set_axis(numbers.dropna().astype(int))


def gumbel(return_period: "Floats | pd.Index[int] | pd.Series[float]") -> Floats:
    return np.asarray(-np.log(-np.log1p(-1 / np.asarray(return_period))))


def flood_chart(run: Run, gauge: str, figures: pd.DataFrame, years: int) -> Chart:
    floods, ranked = numbered(figures, r"flood_(\d+)"), run.table(f"design/{gauge}/ranked_maxima.csv")
    axes = new_axes(DISCHARGE, "Return period (years)")
    shaded(axes, gumbel(floods.index), floods, "fitted")
    axes.plot(gumbel(ranked["return_period"]), ranked["value"], "o", ms=4, color=PALETTE[1], label="extended record")
    maxima = run.table(f"design/{gauge}/annual_maxima.csv")
    if len(seen := maxima.reindex(columns=["observed"])["observed"].dropna().sort_values(ascending=False)):
        periods = (len(seen) + 0.12) / (np.arange(len(seen)) + 0.56)
        draw_observed(axes, gumbel(periods), seen, label=ALL_OBSERVED)
    axes.set_xticks(gumbel(floods.index), [str(each) for each in floods.index])
    caption = (
        f"A generalised extreme value distribution, fitted to {years} annual maxima of daily flow by L-moments"
        f"{'' if len(seen) else '. No whole year was observed, so all are simulated'}. Beyond "
        f"about {REACH * years} years it is an extrapolation, whose shape rests largely on other rivers. Lake "
        "outbursts and storms unlike those of these years are not in it."
    )
    return chart(axes, "Floods by return period", caption, from_zero=True)


def duration_chart(run: Run, gauge: str, figures: pd.DataFrame) -> Chart:
    curve, axes = numbered(figures, r"q(\d+)"), new_axes(DISCHARGE, "Days on which it is exceeded (%)")
    shaded(axes, curve.index.to_numpy(float), curve, "design")
    if "observed" in (own := durations(run, gauge)):
        draw_observed(axes, own.index, own["observed"], label=ALL_OBSERVED)
    axes.set_xlim(0, 100)
    if (curve["low"] > 0).all():
        log_axis(axes)
    return chart(axes, "Duration curve")


def dependable_chart(figures: pd.DataFrame) -> Chart:
    axes, middles = season_axes(DISCHARGE), np.add.outer(MONTH_STARTS, [5, 15, 25]).ravel()
    median = numbered(figures, r"ten_day_(\d+)_dependable_50")["value"]
    axes.plot(middles, median, color=PALETTE[1], lw=1.3, label="in 50 % of years")
    shaded(axes, middles, numbered(figures, r"ten_day_(\d+)_dependable_90"), "in 90 % of years")
    return chart(axes, "Dependable flow", "The ten-day mean that is reached.", from_zero=True)


def durations(run: Run, gauge: str) -> pd.DataFrame:
    """Each series' curve. A few gaugings or one season make none."""
    curves = run.table(f"design/{gauge}/duration.csv").set_index("exceeded_percent")
    few = run.discharge(gauge)["observed"].count() < min(FEWEST_DAYS, 0.9 * len(run.discharge(gauge)))
    return curves.drop(columns="observed", errors="ignore") if few else curves


def series_table(run: Run, gauge: str) -> list[Block]:
    duration = durations(run, gauge).loc[list(EXCEEDED)]
    maxima = run.table(f"design/{gauge}/annual_maxima.csv")
    figures = {name: np.array([*duration[name], maxima[name].mean(), maxima[name].max()]) for name in duration.columns}
    observed = figures.get("observed", np.nan)
    far = {name: abs(values - observed) > TOLERANCE * observed for name, values in figures.items()}
    rows = [
        [
            model_cell(run, name),
            *(evolve(number(x), flagged=bool(off)) for x, off in zip(values, far[name], strict=True)),
        ]
        for name, values in figures.items()
    ]
    caption = (
        f"Marked figures are over {TOLERANCE:.0%} from the observed ones: do not design from this model alone, "
        "here or at ungauged points. For low flows, give the objective log_nse more weight."
    )
    header = ["", *(f"Q{percent}" for percent in EXCEEDED), "Mean annual maximum", "Largest"]
    return [Table(header, rows, "", caption if np.any(list(far.values())) else "")] if rows else []
