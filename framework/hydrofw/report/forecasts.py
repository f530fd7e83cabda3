"""The skill of the forecasts, and the coverage of the prediction intervals."""

import pandas as pd

from hydrofw.report.criteria import COVERAGE, Grade
from hydrofw.report.figures import GREY, chart, draw_lines, new_axes
from hydrofw.report.hydrographs import interval_chart
from hydrofw.report.layout import Block, Cell, Chart, Section, Table, figure, number, section
from hydrofw.report.series import BASELINES, by_gauge, colours, model_cell, ranking, table_rows
from hydrofw.store.run import Run

SHOWN_DAYS = 30
"""On either side of the largest flood."""


def forecasts(run: Run) -> Section | None:
    if not run.scores["lead"].notna().any():
        return None
    weather = next(note for note in run.record["notes"] if note.startswith("In the forecasts"))
    blocks = [*by_gauge(run, gauge_forecasts), *warnings(run), *reconciliation(run)]
    return section("Forecasts", blocks, f"{weather} All models and leads are scored on the same test days.")


def gauge_forecasts(run: Run, gauge: str) -> list[Block]:
    rows = run.scores[(run.scores["gauge"] == gauge) & run.scores["lead"].notna()]
    if rows.empty:
        return []
    metric = "nse" if (rows["metric"] == "nse").any() else rows["metric"].iloc[0]
    skill, crps = (by_lead(run, rows, name) for name in (metric, "crps"))
    leads = [f"{lead} d" for lead in skill.columns]
    body = [
        [model_cell(run, name), *(number(value, ".3f") for value in values), *map(number, crps.reindex([name]).iloc[0])]
        for name, values in zip(skill.index, skill.to_numpy(), strict=True)
    ]
    header = ["Model", *(f"{metric.upper()}, {lead}" for lead in leads), *(f"CRPS, {lead} d" for lead in crps.columns)]
    caption = "The continuous ranked probability score is in m³/s, and judges the whole band; lower is better."
    best = best_forecaster(run, gauge)
    charts = [skill_chart(run, skill, metric), flood_chart(run, gauge, best)]
    if run.has("reliability.csv") and best in crps.index:
        charts.append(reliability_chart(run, gauge, best))
    return [*charts, Table(header, body, "Skill by lead", caption)]


def best_forecaster(run: Run, gauge: str) -> str:
    """`recommended`, or else the model with the least CRPS over the leads."""
    rows = run.scores[(run.scores["gauge"] == gauge) & run.scores["lead"].notna()]
    rows = rows[rows["model"].isin(run.models)]
    crps = rows[rows["metric"] == "crps"].groupby("model")["value"].mean()
    return str(run.recommended or (crps.idxmin() if len(crps) else next(iter(rows["model"]), "")))


def by_lead(run: Run, rows: pd.DataFrame, metric: str) -> pd.DataFrame:
    table = rows[rows["metric"] == metric].astype({"lead": int}).pivot(index="model", columns="lead", values="value")
    return table.reindex([*run.models, *BASELINES]).dropna(how="all")


def skill_chart(run: Run, skill: pd.DataFrame, metric: str) -> Chart:
    axes = new_axes(metric.upper(), "Lead (days)")
    draw_lines(axes, run, skill.T, 1.8, marker=".")
    axes.set_xticks(skill.columns)
    if metric == "nse":
        lowest = skill[skill.index != "persistence"].min().min()
        axes.set_ylim(bottom=max(axes.get_ylim()[0], min(-0.1, lowest - 0.05)))
    return chart(axes, "Skill against lead")


def reliability_chart(run: Run, gauge: str, model: str) -> Chart:
    table, axes = run.table("reliability.csv"), new_axes("Days with a lower flow (%)", "Forecast quantile (%)")
    table = table[(table["model"] == model) & (table["gauge"] == gauge)]
    axes.plot([0, 100], [0, 100], color=GREY, lw=0.8)
    for lead, style in {table["lead"].max(): "--", table["lead"].min(): "-"}.items():
        shares = 100 * table.loc[table["lead"] == lead, ["level", "below"]].to_numpy()
        axes.plot(*shares.T, style, color=colours(run)[model], label=f"{lead} d ahead")
    return chart(axes, f"Reliability of {model}", "Reliable quantiles lie on the diagonal.")


def flood_chart(run: Run, gauge: str, model: str) -> Chart:
    table = run.forecasts(gauge)
    lead = table["lead"].min()
    own = table[(table["model"] == model) & (table["lead"] == lead)].set_index("valid_date")
    return band_chart(run, model, own.rename(columns={"discharge": model}), SHOWN_DAYS, f"{model}, {lead} day(s) ahead")


def band_chart(run: Run, model: str, table: pd.DataFrame, around: int, title: str, span: str = "half") -> Chart:
    """So many days around the largest flood."""
    peak = int(table["observed"].argmax())
    table = table.iloc[max(peak - around, 0) : peak + around + 1]
    return interval_chart(run, model, table, f"{title}, around the largest test flood", span)


def warnings(run: Run) -> list[Table]:
    if not run.has("warnings.csv"):
        return []
    table = run.table("warnings.csv").sort_values(["gauge", "threshold", "lead"], kind="stable")
    best = {gauge: best_forecaster(run, gauge) for gauge in run.gauges}
    shown = table["gauge"].isin(best) & (table["model"].eq(table["gauge"].map(best)) | table["model"].eq("persistence"))
    counts = dict.fromkeys(("hits", "misses", "false_alarms"), ".0f")
    table = table.loc[shown, ["gauge", "threshold", "lead", "model", *counts, "brier"]]
    rows = table_rows(run, table, threshold="g", lead=".0f", brier=".4f", **counts)
    header = ["Gauge", "Threshold (m³/s)", "Lead (d)", "Model", "Hits", "Misses", "False alarms", "Brier score"]
    caption = (
        "Counted in days, with a warning at a probability of 50 % or more. A gauge with no declared threshold has "
        "the flow that was passed on 5 % of its calibration days. warnings.csv has all models."
    )
    return [Table(header, rows, "Flood thresholds", caption)]


def reconciliation(run: Run) -> list[Table]:
    if not run.has("reconciliation.csv"):
        return []
    rows = [
        [
            *(f"{row['above']} → {row['gauge']}", number(row["travel_days"], "g"), number(100 * row["floor"], ".0f")),
            model_cell(run, row["model"]),
            *(number(100 * row[f"contradictory_{when}"], ".2f") for when in ("before", "after")),
        ]
        for row in run.table("reconciliation.csv").to_dict("records")
        if row["gauge"] in run.gauges
    ]
    header = ["Reach", "Travel (d)", "Minimum share (%)", "Model", "Contradictory before (%)", "After (%)"]
    caption = (
        "A forecast is contradictory if the lower gauge carries a smaller share of the flow routed from above "
        "than it ever did in the calibration record."
    )
    return [Table(header, rows, "Agreement along the river", caption)] if rows else []


def bands(run: Run) -> Section | None:
    introduction = (
        "The share of test days, in per cent, on which the observed flow lay within the 90 % band. The bands come from "
        "errors here and in other basins. Flow ranges are those of the predicted flow, cut at 30, 70 and 95 % of days."
    )
    return section("Bands", by_gauge(run, gauge_bands), introduction)


def gauge_bands(run: Run, gauge: str) -> list[Block]:
    table = run.table("coverage.csv")
    table = table[table["gauge"] == gauge].fillna({"lead": 0})
    if table.empty:
        return []
    best = next(name for name in (*ranking(run, gauge), *run.models) if (table["model"] == name).any())
    table = table[(table["model"] == best) | (table["lead"] <= table["lead"].drop_duplicates().nsmallest(2).max())]
    groups = list(dict.fromkeys(table["group"]))
    rows = [
        [
            model_cell(run, name),
            f"{lead:.0f} d ahead" if lead else "simulation",
            *map(coverage_cell, own[own["lead"] == lead].set_index("group")["coverage"].reindex(groups), groups),
        ]
        for name in run.models
        for own in [table[table["model"] == name]]
        for lead in own["lead"].unique()
    ]
    flows = run.discharge(gauge).loc[slice(*run.record["periods"]["test"])]
    shown = flows[[best, "observed"]].join(run.table(f"models/{best}/bands/{gauge}.csv"))
    return [
        Table(["Model", "", *groups], rows, "", "coverage.csv has every model at every lead."),
        band_chart(run, best, shown, 3 * SHOWN_DAYS, f"{best}, simulated", "wide"),
    ]


def coverage_cell(share: float, group: str) -> Cell:
    missed = group == "all" and COVERAGE.grade(100 * share) != Grade.USABLE
    return Cell(figure(100 * share, ".0f"), numeric=True, strong=group == "all", flagged=missed)
