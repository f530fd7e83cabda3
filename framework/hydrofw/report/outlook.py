"""The seasonal outlook's hindcast."""

import pandas as pd

from hydrofw.report.figures import chart, draw_observed, year_axes
from hydrofw.report.layout import Block, Chart, Section, Table, section
from hydrofw.report.series import by_gauge, colours, table_rows
from hydrofw.store.run import Run


def seasons(run: Run) -> Section | None:
    introduction = (
        "The season's volume in the test years, from each process model's state on the issue day and the weather of "
        "the calibration years. The climatology is the volumes observed in those years."
    )
    return section("Seasonal outlook", by_gauge(run, gauge_seasons), introduction) if run.has("seasons.csv") else None


def gauge_seasons(run: Run, gauge: str) -> list[Block]:
    table = run.table("seasons.csv")
    table = table[table["gauge"] == gauge].dropna(subset="observed")
    if table.empty:
        return []
    table["error"] = 100 * (table["volume_hm3"] - table["observed"]).abs() / table["observed"].mean()
    table["covered"] = 100 * table["observed"].between(table["q05"], table["q95"])
    means = table.groupby(["months_ahead", "model"])[["crps", "error", "covered"]].mean().reset_index()
    rows = table_rows(run, means[means["months_ahead"] % 3 == 0], months_ahead=".0f", error=".1f", covered=".0f")
    header = ["Months ahead", "Model", "CRPS (hm³)", "Mean error (%)", "90 % band covers (%)"]
    caption = f"Over {table['start'].nunique()} season(s); seasons.csv has each outlook."
    return [years_chart(run, table), Table(header, rows, "", caption)]


def years_chart(run: Run, table: pd.DataFrame) -> Chart:
    axes, model = year_axes("Volume (hm³)"), table["model"].iloc[0]
    rows = table[(table["model"] == model) & (table["months_ahead"] == table["months_ahead"].min())]
    years, colour = pd.to_datetime(rows["start"]).dt.year, colours(run)[model]
    axes.bar(years, rows["q95"] - rows["q05"], 0.4, rows["q05"], color=colour, alpha=0.2)[0].set_label("90 % band")
    axes.plot(years, rows["volume_hm3"], "o", color=colour, ms=4, label=model)
    draw_observed(axes, years, rows["observed"], 4)
    axes.use_sticky_edges = False
    axes.set_ylim(0, 1.05 * rows[["q95", "observed"]].to_numpy().max() or 1)
    return chart(axes, "Issued as the season starts")
