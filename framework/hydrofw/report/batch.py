"""The report of a batch: which runs need attention, how the scores are distributed, and what the settings did."""

from itertools import cycle

import numpy as np
import pandas as pd

from hydrofw.contracts.protocols import RECOMMENDED
from hydrofw.report.figures import chart, new_axes, tick_label
from hydrofw.report.hydrographs import interval_chart
from hydrofw.report.layout import Block, Bullets, Callout, Cell, Chart, Group, Section, Table, number, section
from hydrofw.report.rendering import write_page
from hydrofw.report.series import BASELINES, PALETTE, judged_flows, judged_period, ranking
from hydrofw.store.batch import FIRST_RANKS, Batch

DRAWN = {"nse": (-0.2, 1), "kge": (-0.2, 1), "pbias": (-50, 50)}
"""The metrics whose distributions are drawn, and the most of each that is shown."""
ROWS_UNFOLDED, SHOWN_DAYS = 40, 1461


def write_batch_report(batch: Batch, title: str) -> None:
    sections = [_outcome(batch), _attention(batch)]
    if len(batch.judged):
        sections += [_distributions(batch), _settings(batch), _forecasts(batch), _each_run(batch)]
    write_page(batch.report, title, f"A batch of {len(batch.runs):,} runs by hydrofw", [*sections, _quality(batch)])


def _colours(batch: Batch) -> dict[str, str]:
    """Of the models, and then of the baselines."""
    names = sorted(batch.judged["model"].unique(), key=lambda name: name != RECOMMENDED)
    own = dict(zip((name for name in names if name not in BASELINES), cycle(PALETTE)))
    return own | {name: colour for name, colour in BASELINES.items() if name in names}


def _simulations(batch: Batch, metric: str = "nse") -> pd.DataFrame:
    return batch.judged[(batch.judged["metric"] == metric) & batch.judged["lead"].isna()]


def _by_model(batch: Batch, table: pd.DataFrame) -> tuple[list[str], list[list[Cell]]]:
    """The headings and the cells of a table of NSE with a column for each model. A row's best model is in bold."""
    table = table.reindex(columns=[name for name in _colours(batch) if name in table])
    best = table.drop(columns=[*BASELINES], errors="ignore").max(axis="columns")
    rows = zip(table.to_numpy(dtype=float), best, strict=True)
    return list(table.columns), [[number(value, ".3f", strong=value == top) for value in row] for row, top in rows]


def _outcome(batch: Batch) -> Section | None:
    failures, count = batch.failures, len(batch.runs)
    tone = "good" if failures.empty else "doubtful" if len(failures) < count else "bad"
    details = ["The scores below leave out the runs that did not."] if len(failures) and len(batch.judged) else []
    if set(batch.judged["period"]) == {"calibration"}:
        details.append("No run has a test or validation period: these scores are for the days that were fitted.")
    elif unjudged := count - len(failures) - batch.judged["run"].nunique():
        details.append(f"The scores leave out {unjudged:,} with no observations in the period that is shown here.")
    details += ["The same command tries those again, and reuses the rest."] * bool(len(failures))
    return section("Outcome", [Callout(f"{count - len(failures):,} of {count:,} runs finished.", details, tone)])


def _attention(batch: Batch) -> Section | None:
    ranked = [*enumerate(batch.reasons.items(), 1)]
    blocks: list[Block] = [
        Group(f"{rank}. {batch.title(name)}", [Bullets(reasons), *_hydrograph(batch, name)])
        for rank, (name, reasons) in ranked[:FIRST_RANKS]
    ]
    rows = [[number(rank, ",.0f"), _run_cell(batch, name), " ".join(why)] for rank, (name, why) in ranked[FIRST_RANKS:]]
    blocks += [_folded(Table(["Rank", "Run", "Why"], rows, "The others"))] if rows else []
    counts = batch.attention.groupby("reason")["run"].nunique().sort_values(ascending=False, kind="stable")
    found = ", ".join(f"{reason} {count:,}" for reason, count in counts.items())
    return section("Needing attention", blocks, f"The gravest come first. Runs by reason: {found}.")


def _hydrograph(batch: Batch, name: str) -> list[Chart]:
    """At the gauge of the gravest concern."""
    if name in batch.failures["run"].to_numpy():
        return []
    run = batch.run(name)
    gauge = next(filter(None, batch.attention["gauge"][batch.attention["run"] == name]), run.gauges[0])
    if not (models := ranking(run, gauge)):
        return []
    flows = judged_flows(run, gauge).iloc[-SHOWN_DAYS:]
    if run.has(bands := f"models/{models[0]}/bands/{gauge}.csv"):
        flows = flows.join(run.table(bands))
    return [interval_chart(run, models[0], flows, f"The {judged_period(run, gauge)} period at {gauge}")]


def _run_cell(batch: Batch, name: str) -> Cell:
    return Cell(batch.title(name), link=f"runs/{name}/report.html" if batch.run(name).report.exists() else "")


def _quality(batch: Batch) -> Section | None:
    rows = [row for row in batch.runs[["run", "left_out", "doubtful"]].to_numpy().tolist() if any(row[1:])]
    caption = "What was left out is neither fitted nor scored. Each run’s quality.csv lists the days."
    return section("Data quality", [_folded(Table(["Run", "Left out", "Doubtful"], rows, "", caption))] if rows else [])


def _distributions(batch: Batch) -> Section | None:
    summary, period = batch.summary(), batch.judged["period"].iloc[0]
    nse = _simulations(batch).pivot(index=["run", "gauge"], columns="model", values="value")
    usual = nse.dropna(subset="climatology") if "climatology" in nse else pd.DataFrame(columns=["climatology"])
    beats = 100 * usual.drop(columns="climatology").gt(usual["climatology"], axis="index").mean()
    rows = [
        [
            Cell(name, colour=colour),
            number(summary["count"][name], ",.0f"),
            *(number(value, ".3f") for value in summary.loc[[name], "min":"max"].to_numpy()[0]),
            number(beats.get(name, np.nan), ",.0f"),
        ]
        for name, colour in _colours(batch).items()
        if name in summary.index
    ]
    header = ["Model", "Cases", "Lowest", "Lower quartile", "Median", "Upper quartile", "Highest", "% over climatology"]
    caption = "A case is one gauge in one run. Persistence is yesterday’s observed flow, which no simulation sees."
    charts = [_distribution(batch, metric) for metric in DRAWN if _simulations(batch, metric)["value"].notna().any()]
    return section("Scores", [Table(header, rows, f"NSE in the {period} period", caption), *charts])


def _distribution(batch: Batch, metric: str) -> Chart:
    label, scores = metric.upper(), _simulations(batch, metric).dropna(subset="value")
    axes = new_axes("Cases at or below (%)", label, span="third")
    for name, colour in _colours(batch).items():
        if len(values := np.sort(scores["value"][scores["model"] == name])):
            shares, style = np.linspace(0, 100, len(values) + 1), ":" if name in BASELINES else "-"
            axes.step([values[0], *values], shares, where="post", color=colour, label=name, ls=style, lw=1.5)
    # A baseline's worst cases would squeeze the models together.
    own = scores["value"][~scores["model"].isin(BASELINES)]
    shown = pd.concat([own, scores.groupby("model")["value"].median()]).clip(*DRAWN[metric])
    if margin := 0.05 * (shown.max() - shown.min()):
        axes.set_xlim(shown.min() - margin, shown.max() + margin)
    axes.xaxis.set_major_formatter(tick_label)
    left, right = axes.get_xlim()
    cut = (~scores["value"].between(left, right)).sum()
    caption = f"Scores beyond the axis, with those of the baselines: {cut:,}." if cut else ""
    return chart(axes, f"Distribution of {label}", caption)


def _settings(batch: Batch) -> Section | None:
    """Only what varies, and has more than one run for some value, says more than the table of runs."""
    tables, scores = [], _simulations(batch)
    for key in batch.runs.loc[:, "manifest":"status"].columns.drop(["name", "status"], errors="ignore"):
        if 1 < batch.runs[key].nunique() < len(batch.runs):
            medians = scores.pivot_table("value", key, "model", "median", sort=False)
            cases = scores.drop_duplicates(["run", "gauge"])[key].value_counts()
            models, cells = _by_model(batch, medians)
            rows: list[list[str | Cell]] = [
                [value or "(the manifest’s)", number(cases[value], ",.0f"), *row]
                for value, row in zip(medians.index, cells, strict=True)
            ]
            tables.append(_folded(Table([key, "Cases", *models], rows, f"Median NSE by {key}")))
    return section("Settings", tables)


def _forecasts(batch: Batch) -> Section | None:
    scores = batch.judged[(batch.judged["metric"] == "nse") & batch.judged["lead"].notna()]
    if scores.empty:
        return None
    medians = scores.pivot_table("value", "lead", "model", "median")
    models, cells = _by_model(batch, medians)
    rows = [[number(lead, ".0f"), *row] for lead, row in zip(medians.index, cells, strict=True)]
    return section("Forecasts", [Table(["Lead (days)", *models], rows, "Median NSE by lead")])


def _each_run(batch: Batch) -> Section | None:
    scores = _simulations(batch)
    order = pd.MultiIndex.from_frame(scores[["run", "gauge"]].drop_duplicates())
    models, cells = _by_model(batch, scores.pivot(index=["run", "gauge"], columns="model", values="value").loc[order])
    rows = [(_run_cell(batch, name), gauge, *row) for (name, gauge), row in zip(order, cells, strict=True)]
    caption = "scores.csv has every metric and period. With --reports, each run has a page of its own."
    return section("Runs", [_folded(Table(["Run", "Gauge", *models], rows, "NSE of each run", caption))])


def _folded(table: Table) -> Block:
    return (
        table
        if len(table.rows) <= ROWS_UNFOLDED
        else Group(f"{table.title or 'All'}: {len(table.rows):,} rows", [table], folded=True)
    )
