"""The record-length study and parameter sensitivity."""

import pandas as pd

from hydrofw.report.figures import chart, draw_lines, new_axes
from hydrofw.report.layout import Block, Chart, Section, Table, number, section
from hydrofw.report.series import by_gauge, colours, model_cell, model_tables
from hydrofw.store.run import Run

EFFECTS = {"morris": "Mean absolute elementary effect (Morris)", "sobol": "Total share of the variance (Sobol)"}
PARAMETERS_SHOWN = 12


def record_length(run: Run) -> Section | None:
    if not run.has("record_length.csv"):
        return None
    introduction = "Every model fitted on the last years of the calibration period, and scored on the same test years."
    return section("Length of the record", by_gauge(run, gauge_record_length), introduction)


def gauge_record_length(run: Run, gauge: str) -> list[Block]:
    table = run.table("record_length.csv")
    metric = "nse" if (table["metric"] == "nse").any() else table["metric"].iloc[0]
    own = table[(table["gauge"] == gauge) & (table["metric"] == metric)]
    scores = own.pivot(index="years", columns="model", values="value")
    scores = scores.reindex(columns=[*run.models, "climatology"]).dropna(axis="columns", how="all")
    if scores.empty:
        return []
    axes = new_axes(f"Test {metric.upper()}", "Years of discharge fitted")
    draw_lines(axes, run, scores, 1.7, marker=".")
    axes.set_xticks(scores.index, [f"{years:g}" for years in scores.index])
    rows = [[model_cell(run, name), *(number(value, ".3f") for value in scores[name])] for name in scores.columns]
    header = ["Model", *(f"{years:g} y" for years in scores.index)]
    return [chart(axes, "Skill against record length"), Table(header, rows)]


def sensitivity(run: Run) -> Section | None:
    charts = [
        effect_chart(run, model, str(objective), rows)
        for model, table in model_tables(run, "sensitivity.csv").items()
        for objective, rows in table.groupby("objective", sort=False)
    ]
    return section("Sensitivity", charts, "How much each parameter moves the calibration's loss over its whole range.")


def effect_chart(run: Run, model: str, objective: str, rows: pd.DataFrame) -> Chart:
    rows = rows.nlargest(PARAMETERS_SHOWN, "effect").iloc[::-1]
    axes = new_axes("", EFFECTS[rows["method"].iloc[0]], height=3.4, left=1.8)
    colour = colours(run)[model]
    axes.barh(range(len(rows)), rows["effect"], xerr=rows["effect_error"], color=colour, error_kw={"lw": 0.8})
    axes.set_yticks(range(len(rows)), rows["name"])
    return chart(axes, f"{model}: {objective}", "The most influential parameters, with 95 % intervals.")
