"""Each plant's yield by size, month and year. Its main figures stand among the design figures."""

import pandas as pd

from hydrofw.report.design import shaded
from hydrofw.report.figures import MID_MONTHS, chart, new_axes, season_axes, year_axes
from hydrofw.report.layout import Block, Chart, Group, Section, figure, section
from hydrofw.report.series import PALETTE
from hydrofw.store.run import Run

PLANTS_DRAWN = 6


def hydropower(run: Run) -> Section | None:
    if not run.has("plants.csv"):
        return None
    plants = run.table("plants.csv")
    drawn = plants[plants["gauge"].isin(run.gauges)].head(PLANTS_DRAWN)
    groups = [
        Group(f"{name}: {figure(flow)} m³/s through {figure(head)} m, at {gauge}", charts(run, name, flow), at > 2)
        for at, (name, gauge, head, flow) in enumerate(drawn.to_numpy())
    ]
    introduction = "Run-of-river, from the same daily flows as the design figures, and with no outages."
    others = f" The folder plants has these tables for all {len(plants)}." * (len(drawn) < len(plants))
    return section("Hydropower", groups, introduction + others)


def charts(run: Run, name: str, design_flow: float) -> list[Block]:
    monthly, annual, sizing = (run.table(f"plants/{name}/{title}.csv") for title in ("monthly", "annual", "sizing"))
    yearly = [annual_chart(annual)] if len(annual) > 1 else []
    return [sizing_chart(sizing, design_flow), monthly_chart(monthly), *yearly]


def sizing_chart(sizing: pd.DataFrame, design_flow: float) -> Chart:
    axes = new_axes("Energy (GWh a year)", "Design flow (m³/s)")
    shaded(axes, sizing["design_flow"], sizing, "mean")
    own = sizing.iloc[(sizing["design_flow"] - design_flow).abs().argmin()]
    axes.plot(design_flow, own["value"], "o", color=PALETTE[1], label="this plant")
    axes.set_xlim(left=0)
    caption = "The lowest turbine flow keeps its share of the design flow."
    return chart(axes, "Energy against design flow", caption, from_zero=True)


def monthly_chart(monthly: pd.DataFrame) -> Chart:
    axes = season_axes("Energy (GWh)")
    shaded(axes, MID_MONTHS, monthly, "mean")
    return chart(axes, "Energy by month", from_zero=True)


def annual_chart(annual: pd.DataFrame) -> Chart:
    axes = year_axes("Energy (GWh)")
    shaded(axes, annual["year"], annual, "median")
    caption = "The interval is the model's error, so an observed year has none."
    return chart(axes, "Energy by year", caption, from_zero=True)
