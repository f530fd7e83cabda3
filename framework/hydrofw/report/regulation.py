"""Natural against regulated flow, and how the structures fared."""

import pandas as pd

from hydrofw.manifest.structures import FLOW_TERMS
from hydrofw.report.figures import DISCHARGE, GREY, chart, date_axes, draw_lines, new_axes, season_axes
from hydrofw.report.layout import Block, Chart, Section, Table, section
from hydrofw.report.series import PALETTE, colours, model_tables, table_rows, weekly_means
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
    table = pd.concat(each.assign(model=model) for model, each in tables.items())
    table = table.assign(kind=table["table"].str.removesuffix("s"), short=100 * table["short_share"])
    rows = table_rows(run, table[["name", "kind", "model", *FLOW_TERMS, "short"]], short=".1f")
    header = ["Name", "Kind", "Model", *map(str.capitalize, FLOW_TERMS), "Days short (%)"]
    caption = "A shortfall is the part of a demand, a minimum release or a record that there was no water for."
    return Table(header, rows, "Means in m³/s, while in operation", caption)


def regime(run: Run, model: str, gauge: str) -> Chart:
    weekly, axes = weekly_means(run.table(f"models/{model}/natural/{gauge}.csv")), season_axes(DISCHARGE)
    axes.plot(weekly["natural"], color=GREY, lw=1.3, ls="--", label="natural")
    axes.plot(weekly["regulated"], color=colours(run)[model], lw=1.8, label="regulated")
    return chart(axes, f"{gauge}: mean by week, from {model}", from_zero=True)


def storage(run: Run, name: str, stored: dict[str, "pd.Series[float]"]) -> Chart:
    axes = date_axes("Storage (10⁶ m³)", "half")
    draw_lines(axes, run, stored, 1)
    axes.set_ylim(bottom=min(0, *(values.min() for values in stored.values())))
    return chart(axes, f"{name}: storage")


def storage_yield(model: str, name: str, curve: pd.DataFrame, live_hm3: float) -> Chart:
    axes = new_axes("Steady yield (m³/s)", "Live storage (10⁶ m³)")
    for colour, (_, rows) in zip(PALETTE, curve.groupby("reliability", sort=False), strict=False):
        label = f"{100 * rows['reliability'].iloc[0]:.0f} % of days"
        axes.plot(rows["live_storage_hm3"], rows["yield"], color=colour, lw=1.3, marker=".", label=label)
    axes.axvline(live_hm3, color=GREY, lw=1, ls="--", label="its size")
    caption = (
        f"From the inflow of {model}, before evaporation and any minimum release, and at most the mean inflow. "
        "A longer record would hold worse droughts."
    )
    return chart(axes, f"{name}: storage, yield and reliability", caption, from_zero=True)
