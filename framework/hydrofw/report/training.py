"""The report of a training across basins: the skill on those that were held out, and what was done with each."""

from pathlib import Path

import numpy as np
import pandas as pd

from hydrofw.report.figures import chart, new_axes
from hydrofw.report.layout import Block, Callout, Chart, Group, Section, Table, number, section, write_page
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
    by_record = scores.groupby("record", sort=False)
    rows = [
        [
            str(record),
            number(len(own), ",.0f"),
            *(number(value, ".3f") for value in (own["nse_before"].median(), *own["nse"].quantile([0.5, 0.1]))),
            number(widening.get(record, np.nan), ".2f"),
            number(own["coverage"].median(), ".0f"),
        ]
        for record, own in by_record
    ]
    header = [
        "Record",
        "Basins",
        "Median NSE before",
        "After",
        "Worst tenth below",
        "Interval widened by",
        "It covers (%)",
    ]
    caption = (
        "The 90 % interval is scaled to cover 90 % of these very days in the median basin, so its coverage here is no "
        "test. With under ten basins it is left as it was."
    )
    medians = scores.pivot_table("nse", "region", "record", "median").reindex(columns=[*scores["record"].unique()])
    counts = scores[scores["record"] == medians.columns[0]].groupby("region").size()
    regions = [
        [str(region), number(counts.get(region, 0), ",.0f"), *(number(value, ".3f") for value in values)]
        for region, values in medians.iterrows()
    ]
    blocks: list[Block] = [
        Table(header, rows, "By length of record", caption),
        Table(["Region", "Basins", *map(str.capitalize, medians.columns)], regions, "Median NSE by region"),
        _distribution(scores),
    ]
    return section("Skill", blocks, "On the test years of basins that were left out of training.")


def _distribution(scores: pd.DataFrame) -> Chart:
    axes = new_axes("Share of basins below", "NSE", span="wide")
    for (record, own), colour in zip(scores.groupby("record", sort=False), PALETTE, strict=False):
        axes.ecdf(own["nse"].clip(lower=LOWEST_DRAWN - 1), label=str(record), color=colour)
    axes.set_xlim(LOWEST_DRAWN, 1)
    return chart(axes, "NSE of the held-out basins, by length of record")


def _basins(basins: pd.DataFrame) -> Section | None:
    counts = pd.crosstab(basins["region"], basins["role"]).reindex(columns=basins["role"].unique())
    counts["not natural"] = (basins["regulated"] != "").groupby(basins["region"]).sum()
    rows = [[str(region), *(number(value, ",.0f") for value in values)] for region, values in counts.iterrows()]
    blocks: list[Block] = [Table(["Region", *map(str.capitalize, counts.columns)], rows, caption="basins.csv has all.")]
    notes = {
        "regulated": ("whose flow is not natural", "They teach nothing about ungauged basins."),
        "problem": ("that were skipped", "Mend their files, and train again."),
    }
    for column, (which, caption) in notes.items():
        if len(listed := basins.loc[basins[column] != "", ["region", "basin", column]]):
            table = Table(["Region", "Basin", "Why"], listed.to_numpy().tolist(), caption=caption)
            blocks.append(Group(f"Basins {which}: {len(listed):,}", [table], folded=True))
    return section("Basins", blocks)
