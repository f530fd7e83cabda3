"""The report of a training across basins: the skill on those that were held out, and what was done with each."""

from pathlib import Path

import numpy as np
import pandas as pd

from hydrofw.report.figures import GREY, chart, new_axes
from hydrofw.report.layout import Block, Callout, Chart, Group, Section, Table, figure, number, section
from hydrofw.report.rendering import write_page
from hydrofw.report.series import PALETTE

LOWEST_DRAWN = -0.5


def write_training_report(
    path: Path, title: str, basins: pd.DataFrame, scores: pd.DataFrame, widening: "pd.Series[float]"
) -> None:
    sections = [_skill(scores, widening), _basins(basins)]
    write_page(path, title, f"A training on {(basins['role'] == 'trained on').sum():,} basins by hydrofw", sections)


def _skill(scores: pd.DataFrame, widening: "pd.Series[float]") -> Section | None:
    if scores.empty:
        advice = "Set holdout.share or holdout.regions, and give the basins calibration and test periods."
        return section("Skill", [Callout("No basin was scored, so the skill is unknown.", [advice], "doubtful")])
    columns = ["nse_before", "nse"]
    rows = [
        [
            str(record),
            number(len(own), ",.0f"),
            *(number(value, ".3f") for value in (*own[columns].median(), float(own["nse"].quantile(0.1)))),
            number(widening.get(record, np.nan), ".2f"),
            number(own["coverage"].median(), ".0f"),
        ]
        for record, own in scores.groupby("record", sort=False)
    ]
    skill = "Median NSE before", "After", "Worst tenth below"
    header = ["Record", "Basins", *skill, "Interval widened by", "It covers (%)"]
    caption = (
        "The 90 % interval is scaled to cover 90 % of these very days in the median basin, so its coverage here is no "
        "test. With under ten basins it is left as it was."
    )
    blocks: list[Block] = [*_verdict(scores), Table(header, rows, "By length of record", caption)]
    if scores["region"].nunique() > 1:
        medians = scores.pivot_table("nse", "region", "record", "median", sort=False)
        regions = [[region, *(number(value, ".3f") for value in values)] for region, values in medians.iterrows()]
        blocks.append(Table(["Region", *map(str.capitalize, medians.columns)], regions, "Median NSE by region"))
    return section("Skill", blocks + _charts(scores), "On the test years of basins that were left out of training.")


def _verdict(scores: pd.DataFrame) -> list[Callout]:
    if (gains := (scores["nse"] - scores["nse_before"]).dropna()).empty:
        return []
    headline = f"Training raised NSE in {(gains > 0).sum():,} of {len(gains):,} cases"
    details = [
        "A case is one gauge with one length of record.",
        "The model may have seen these basins before this training, which would flatter its earlier scores.",
    ]
    tone = "good" if gains.median() > 0 else "doubtful"
    return [Callout(f"{headline}; the median change is {figure(gains.median(), '+.3f')}.", details, tone)]


def _charts(scores: pd.DataFrame) -> list[Chart]:
    shares, pairs = new_axes("Basins at or below (%)", "NSE"), new_axes("NSE after", "NSE before")
    shown = scores[["nse_before", "nse"]].clip(lower=LOWEST_DRAWN)
    for (record, own), colour in zip(shown.groupby(scores["record"], sort=False), PALETTE, strict=False):
        shares.ecdf(own["nse"].dropna(), label=str(record), color=colour)
        pairs.plot(own["nse_before"], own["nse"], "o", ms=4, alpha=0.8, label=str(record), color=colour)
    limits = float(np.nanmin(shown)) - 0.05, 1
    shares.set_xlim(limits)
    shares.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.0f}")
    pairs.plot(limits, limits, color=GREY, lw=0.7)
    caption = f"Scores below {figure(LOWEST_DRAWN, '.1f')} are drawn there." * bool(limits[0] < LOWEST_DRAWN)
    charts = [chart(shares, "NSE after training", caption)]
    return charts + ([chart(pairs, "Above the line, training helped")] if shown["nse_before"].count() else [])


def _basins(basins: pd.DataFrame) -> Section | None:
    counts = pd.crosstab(basins["region"], basins["role"]).reindex(columns=basins["role"].unique())
    counts["not natural"] = (basins["regulated"] != "").groupby(basins["region"]).sum()
    rows = [[str(region), *(number(value, ",.0f") for value in values)] for region, values in counts.iterrows()]
    blocks: list[Block] = [
        Table(["Region", *map(str.capitalize, counts.columns)], rows, caption="basins.csv lists them all.")
    ]
    notes = {
        "regulated": ("whose flow is not natural", "They teach nothing about ungauged basins."),
        "problem": ("that were skipped", "Mend their files, and train again."),
    }
    for column, (which, caption) in notes.items():
        if len(listed := basins.loc[basins[column] != "", ["region", "basin", column]]):
            table = Table(["Region", "Basin", "Why"], listed.to_numpy().tolist(), caption=caption)
            blocks.append(Group(f"Basins {which}: {len(listed):,}", [table], folded=True))
    return section("Basins", blocks)
