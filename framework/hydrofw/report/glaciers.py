"""The glaciers' mass balance and area."""

import pandas as pd

from hydrofw.report.figures import GREY, band, chart, date_axes, draw_lines, year_axes
from hydrofw.report.layout import Chart, Section, figure, section
from hydrofw.report.series import colours, model_tables
from hydrofw.store.run import Run


def glaciers(run: Run) -> Section | None:
    balances = {model: table for model, table in model_tables(run, "mass_balance.csv").items() if len(table)}
    series = model_tables(run, "series.csv")
    areas = {model: table["glacier_area"] / 1e6 for model, table in series.items() if "glacier_area" in table}
    charts = [mass_balance(run, balances)] if balances else []
    return section("Glaciers", [*charts, area(run, areas)] if areas else charts)


def mass_balance(run: Run, balances: dict[str, pd.DataFrame]) -> Chart:
    axes = year_axes("Water equivalent (mm)")
    axes.axhline(0, color=GREY, lw=0.7)
    for model, table in balances.items():
        draw_lines(axes, run, {model: table.set_index("year")["annual_mm"]}, 1.3, marker=".")
        if "annual_q05" in table:
            band(axes, table["year"], table["annual_q05"], table["annual_q95"], colours(run)[model])
    means = ", ".join(f"{model} {figure(table['annual_mm'].mean(), '+,.0f')}" for model, table in balances.items())
    shaded = " The shading holds 90 % of the posterior." * any("annual_q05" in table for table in balances.values())
    return chart(axes, "Annual mass balance", f"Mean in mm a year: {means}.{shaded}")


def area(run: Run, areas: dict[str, "pd.Series[float]"]) -> Chart:
    axes = date_axes("Area (km²)", "half")
    draw_lines(axes, run, areas, 1.6)
    axes.set_ylim(0, 1.08 * max(values.max() for values in areas.values()) or 1)
    return chart(axes, "Glacier area")
