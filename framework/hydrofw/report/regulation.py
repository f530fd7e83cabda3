"""Natural against regulated flow, and how the structures fared."""

import numpy as np
import pandas as pd

from hydrofw.manifest.structures import FLOW_TERMS
from hydrofw.report.figures import DISCHARGE, GREY, chart, date_axis, new_axes, season_axis
from hydrofw.report.layout import Block, Chart, Section, Table, number, section
from hydrofw.report.series import PALETTE, colours, line, model_cell, model_tables
from hydrofw.store.run import Run


def regulation(run: Run) -> Section | None:
    if not (tables := model_tables(run, "structures.csv")):
        return None
    model, structures = next(iter(tables.items()))
    series, curves = model_tables(run, "series.csv"), model_tables(run, "storage_yield.csv").get(model)
    blocks: list[Block] = [summary(run, tables)]
    blocks += [regime(run, model, gauge) for gauge in run.gauges if run.has(f"models/{model}/natural/{gauge}.csv")]
    for row in structures.to_dict("records"):
        if (column := f"{row['name']}.storage_hm3") in series[model]:
            blocks.append(storage(run, row["name"], {name: series[name][column] for name in tables}))
        if curves is not None and len(curve := curves[curves["name"] == row["name"]]):
            blocks.append(storage_yield(model, row["name"], curve, row["capacity_hm3"] - row["dead_hm3"]))
    introduction = "All other flows in this report are regulated. Natural flow is what the model gives without these."
    return section("Lakes, reservoirs and diversions", blocks, introduction)


def summary(run: Run, tables: dict[str, pd.DataFrame]) -> Table:
    rows = [
        [
            row["name"],
            row["table"].removesuffix("s"),
            model_cell(run, model),
            *(number(row[term]) for term in FLOW_TERMS),
            number(100 * row["short_share"], ".1f"),
        ]
        for model, table in tables.items()
        for row in table.to_dict("records")
    ]
    header = ["Name", "Kind", "Model", *map(str.capitalize, FLOW_TERMS), "Days short (%)"]
    caption = "A shortfall is the part of a demand, a minimum release or a record that there was no water for."
    return Table(header, rows, "Means in m³/s, while in operation", caption)


def regime(run: Run, model: str, gauge: str) -> Chart:
    flows, axes = run.table(f"models/{model}/natural/{gauge}.csv"), new_axes(DISCHARGE)
    week = np.minimum((pd.DatetimeIndex(flows.index).day_of_year - 1) // 7, 51)
    weekly, days = flows.groupby(week).mean().reindex(range(52)), np.linspace(1, 366, 52)
    axes.plot(days, weekly["natural"], color=GREY, lw=1.3, ls="--", label="natural")
    axes.plot(days, weekly["regulated"], color=colours(run)[model], lw=1.8, label="regulated")
    axes.set_ylim(bottom=0)
    season_axis(axes)
    return chart(axes, f"{gauge}: mean by week, from {model}")


def storage(run: Run, name: str, stored: dict[str, "pd.Series[float]"]) -> Chart:
    axes = new_axes("Storage (10⁶ m³)")
    for model, values in stored.items():
        axes.plot(values.index.to_numpy(), values, **line(run, model, 1))
    axes.set_ylim(bottom=min(0, *(values.min() for values in stored.values())))
    date_axis(axes, 7)
    return chart(axes, f"{name}: storage")


def storage_yield(model: str, name: str, curve: pd.DataFrame, live_hm3: float) -> Chart:
    axes = new_axes("Steady yield (m³/s)", "Live storage (10⁶ m³)")
    for colour, (_, rows) in zip(PALETTE, curve.groupby("reliability", sort=False), strict=False):
        label = f"{100 * rows['reliability'].iloc[0]:.0f} % of days"
        axes.plot(rows["live_storage_hm3"], rows["yield"], color=colour, lw=1.3, marker=".", label=label)
    axes.axvline(live_hm3, color=GREY, lw=1, ls="--", label="its size")
    axes.set_ylim(bottom=0)
    caption = (
        f"From the inflow of {model}, before evaporation and any minimum release, and at most the mean inflow. "
        "A longer record would hold worse droughts."
    )
    return chart(axes, f"{name}: storage, yield and reliability", caption)
