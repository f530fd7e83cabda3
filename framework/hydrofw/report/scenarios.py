"""Scenarios and projections: the changes, their intervals, and what those come from."""

from collections.abc import Iterator, Mapping
from itertools import cycle, product
from typing import Any

import numpy as np
import pandas as pd

from hydrofw.report.design import ends, shaded
from hydrofw.report.figures import DISCHARGE, GREY, MID_MONTHS, chart, new_axes, season_axes, year_axes
from hydrofw.report.layout import Block, Bullets, Cell, Chart, Group, Section, Table, listing, number, section
from hydrofw.report.series import BLACK, PALETTE, interval_cell, table_rows
from hydrofw.store.run import Run

FIGURES = {
    "temperature": "Temperature (°C)",
    "precipitation": "Precipitation (%)",
    "mean": "Mean flow (%)",
    "q95": "Q95 (%)",
    "mean_annual_flood": "Mean annual flood (%)",
    "flood_100": "100-year flood (%)",
    "glacier_km2": "Glacier area (%)",
    "glacier_km3": "Glacier volume (%)",
    "peak_water_year": "Peak water (year)",
}
COURSES = {
    "discharge": (DISCHARGE, "Annual flow, 11-year running mean"),
    "glacier_km2": ("Area (km²)", "Glacier area of the whole basin"),
    "glacier_km3": ("Volume (km³)", "Glacier volume of the whole basin"),
}
ICE = {"glacier_km2": "Final glacier area (km²)", "glacier_km3": "Final glacier volume (km³)"}
ICE_CAPTION = (
    " Ice is the whole basin's on the period's last day, against the run's last day. Peak water is the year with the "
    "highest 11-year running mean of discharge since the run began: one within the run's years has passed, and wet "
    "spells can set it where there is little ice. It is not given across a long gap in the weather."
)
BIASES = {"common_years": ".0f", "temperature_bias": "+.1f", "precipitation_bias": "+.0f", "flow_bias": "+.1f"}
MARGIN = 1.25
"""One source of spread matters more if its standard deviation is this many times the other's."""


def scenarios(run: Run) -> Section | None:
    if not run.has("scenarios/summary.csv"):
        return None
    names = [name for name in ("summary", "changes", "members", "course") if run.has(f"scenarios/{name}.csv")]
    tables = {name: run.table(f"scenarios/{name}.csv") for name in names}
    tables |= {name: each[each["plant"].isna()] for name, each in tables.items() if "plant" in each}
    blocks: list[Block] = []
    for at, (model, gauge) in enumerate(product(tables["summary"]["model"].unique(), run.gauges)):
        own = {name: each[(each["model"] == model) & (each["gauge"] == gauge)] for name, each in tables.items()}
        blocks.append(Group(f"{model} at {gauge}", list(gauge_blocks(own)), at > 1))
    if run.has("scenarios/climates.csv"):
        blocks += climate_blocks(run, tables["members"])
    introduction = (
        "Only process models are run: learned models and corrections are off, since they know no climate but the one "
        "that they were trained in. Each figure is the median, with the central 90 %, over the climate models and the "
        "model's parameter sets. That leaves out the uncertainty of the model's structure and of the correction. "
        "A change in Q95 or in floods is no surer than the run's own low flows and floods."
    )
    return section("Other climates" if "changes" in tables else "Spread over the parameter sets", blocks, introduction)


def gauge_blocks(tables: Mapping[str, pd.DataFrame]) -> Iterator[Block]:
    if "changes" in tables:
        changes, members = tables["changes"], tables["members"]
        colours = dict(zip(changes["scenario"].unique(), cycle(PALETTE)))
        last = changes[changes["period"] == changes.groupby("scenario")["period"].transform("last")]
        yield Bullets([headline(row) for row in last[last["figure"] == "mean"].to_dict("records")])
        yield change_table(changes)
        if len(several := last.dropna(subset="climate_sd")):
            compared = members[members["scenario"].isin(several["scenario"])]
            yield model_chart(compared, several["period"].iloc[0], colours)
        yield from regime_charts(last[last["figure"].str.startswith("month_")], colours)
        yield from course_charts(tables["course"], colours)
    if "changes" not in tables or tables["summary"]["scenario"].nunique() > 1:
        yield component_table(tables["summary"].dropna(axis="columns", how="all"))


def headline(mean: Mapping[Any, Any]) -> str:
    change = interval_cell(*ends(mean, "change"), "+.0f", " %")
    climate, parameters = mean["climate_sd"], mean["parameter_sd"]
    if np.isnan(climate):
        source = "This leaves out the spread between climate models, which is often the larger part."
    elif climate > MARGIN * np.nan_to_num(parameters):
        source = "The choice of climate model matters more than the parameters."
    elif parameters > MARGIN * climate:
        source = "The parameters matter more than the choice of climate model."
    else:
        source = "Climate models and parameters matter about equally."
    return f"{mean['scenario']}, {mean['period']}: mean flow changes by {change.text}. {source}"


def change_table(changes: pd.DataFrame) -> Table:
    def cell(row: Mapping[Any, Any]) -> Cell:
        if row["figure"] == "peak_water_year":
            return interval_cell(*ends(row, "value"), ".0f")
        return interval_cell(*ends(row, "change"), "+.1f" if row["figure"] == "temperature" else "+.0f")

    found = {(row["scenario"], row["period"], row["figure"]): cell(row) for row in changes.to_dict("records")}
    columns = list(dict.fromkeys(key[:2] for key in found))
    rows = [
        [heading, *(found.get((*column, name), number(np.nan)) for column in columns)]
        for name, heading in FIGURES.items()
        if (changes["figure"] == name).any()
    ]
    caption = (
        "Each climate model and parameter set is compared with itself in the run's years. The weather is that of the "
        "whole basin, and floods are daily means."
    ) + (ICE_CAPTION if (changes["figure"] == "glacier_km2").any() else "")
    return Table(["", *(f"{name}, {period}" for name, period in columns)], rows, "Change from the reference", caption)


def model_chart(members: pd.DataFrame, period: str, colours: Mapping[str, str]) -> Chart:
    mean = members.set_index(["period", "scenario", "climate_model", "set"])["mean"]
    change = (100 * (mean[period] / mean["reference"] - 1)).groupby(["scenario", "climate_model"], sort=False)
    low, middle, high = (change.quantile(level) for level in (0.05, 0.5, 0.95))
    names, pathways = list(middle.groupby("climate_model").mean().sort_values().index), members["scenario"].unique()
    axes = new_axes("", "Change in mean flow (%)", span="wide", height=max(1.8, 0.8 + 0.22 * len(names)), left=2.35)
    for at, name in enumerate(pathways):
        rows = np.array([names.index(each) for each in middle[name].index]) + 0.6 * ((at + 0.5) / len(pathways) - 0.5)
        axes.hlines(rows, low[name], high[name], color=colours[name], lw=1.2)
        axes.plot(middle[name], rows, "o", color=colours[name], ms=4, label=name)
    axes.axvline(0, color=GREY, lw=0.8)
    axes.set_yticks(range(len(names)), [name if len(name) < 33 else f"{name[:15]}…{name[-15:]}" for name in names])
    axes.set_ylim(-0.6, len(names) - 0.4)
    return chart(axes, f"Mean flow by climate model, {period}", "Each line spans 90 % of the parameter sets.")


def regime_charts(months: pd.DataFrame, colours: Mapping[str, str]) -> list[Chart]:
    flow, change = season_axes(DISCHARGE), season_axes("Change (%)")
    months = months.assign(day=MID_MONTHS[months["figure"].str.removeprefix("month_").astype(int) - 1])
    reference = months.groupby("day")["reference"].median()
    flow.plot(reference.index, reference, color=BLACK, lw=1.7, ls="--", label="reference")
    for (name, period), rows in months.groupby(["scenario", "period"], sort=False):
        for axes, column in ((flow, "value"), (change, "change")):
            shaded(axes, rows["day"], rows, f"{name}, {period}", colours[str(name)], column)
    change.axhline(0, color=GREY, lw=0.8)
    return [chart(flow, "Mean flow by month", from_zero=True), chart(change, "Change in flow by month")]


def course_charts(course: pd.DataFrame, colours: Mapping[str, str]) -> Iterator[Chart]:
    for column, (label, title) in COURSES.items():
        if column in course and course[column].notna().sum() > course["scenario"].nunique():
            axes = year_axes(label)
            for name, rows in course.groupby("scenario", sort=False):
                shaded(axes, rows["year"], rows, str(name), colours[str(name)], column)
            yield chart(axes, title, from_zero=True)


def component_table(summary: pd.DataFrame) -> Table:
    def cell(values: "pd.Series[float]") -> Cell:
        median, low, high = values.quantile([0.5, 0.05, 0.95])
        return interval_cell(median, low, high, ".2f" if values.abs().max() < 10 else "")

    members = summary[summary["set"] >= min(summary["set"].max(), 1)]  # set 0 is their mean
    groups = [sets for _, sets in members.groupby("scenario", sort=False)]
    names = summary.columns.drop(["scenario", "model", "set", "gauge", "peak_water_year"], errors="ignore")
    rows = [[ICE.get(name, name), *(cell(sets[name]) for sets in groups)] for name in names]
    caption = "Flows are means in m³/s over each scenario's last thirty years at most. The reference is the run itself."
    return Table(["", *summary["scenario"].unique()], rows, "Where the flow comes from", caption)


def climate_blocks(run: Run, members: pd.DataFrame) -> list[Block]:
    """How each climate model's weather was brought to the run."""
    keys, climates = ["scenario", "climate_model"], run.table("scenarios/climates.csv")
    climates = climates.dropna(subset="common_years").fillna({"climate_model": "", "notes": ""})
    if climates.empty:
        return []
    means = members.fillna({"climate_model": ""}).pivot_table("mean", [*keys, "model", "set", "gauge"], "period")
    error = 100 * (means["reference"] / means.get("run", np.nan) - 1)
    climates = climates.join(error.groupby(keys).median().rename("flow_bias"), keys)
    rows = table_rows(run, climates[[*keys, "reference", *BIASES]], **BIASES)
    compared = "temperature", "precipitation", "mean"
    header = ["", "Climate model", "Reference", "Common years", *(FIGURES[name] for name in compared)]
    caption = (
        "The model against the run's own over their common years: its weather as given, and the flow that follows "
        "from it after quantile delta mapping, month by month."
    )
    names = climates["climate_model"].str.cat(climates["scenario"], " ").str.strip()
    notes = [
        f"{listing(each) if len(each) < max(len(names), 2) else 'All'}: {note}"
        for note, each in names.groupby(climates["notes"], sort=False)
        if note
    ]
    return [Bullets(notes), Group("Bias of the climate models", [Table(header, rows, "", caption)], len(rows) > 6)]
