"""The recommended flow: its interval, what it rests on, the error to expect, and what more gauging would buy."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hydrofw.report.figures import DISCHARGE, chart, date_axis, new_axes
from hydrofw.report.headline import headline, recommended_flows
from hydrofw.report.layout import Block, Bullets, Callout, Chart, Section, Table, figure, listing, number, section
from hydrofw.report.series import by_gauge, colours, judged_period, line, scores_at
from hydrofw.store.run import Run

SHOWN_DAYS = 730
EXPECTED = {
    "nse": ("Daily NSE", 1, ".2f"),
    "nse_worst_tenth": ("One basin in ten is below", 1, ".2f"),
    "mean_flow_error": ("Error of the mean flow (%)", 100, ".0f"),
    "mean_flow_error_worst_tenth": ("One in ten is above (%)", 100, ".0f"),
}
"""The columns of expected.csv, each with its heading, factor and format."""
NOTICEABLE_NSE = 0.01
SOURCE = (
    "The median, on later years, of mountain basins with as much evidence. They were left out of the network's "
    "training, and have gridded or reanalysis weather. One distant station, dams and diversions make errors larger."
)


def answer(run: Run) -> Section | None:
    return section("The recommended flow", by_gauge(run, gauge_answer) if run.recommended else [])


def gauge_answer(run: Run, gauge: str) -> list[Block]:
    if not len(flows := recommended_flows(run, gauge).dropna(subset="flow")):
        return []
    expected = run.table(f"models/{run.recommended}/fitted/expected.csv")
    expected = expected[expected["gauge"] == gauge]
    rows = [
        [label, *(number(factor * row[name], form) for name, (_, factor, form) in EXPECTED.items())]
        for label, row in zip(("As now", "Another year of gauging"), expected.to_dict("records"), strict=True)
    ]
    files = f"The daily flow is the column {run.recommended} of discharge/{gauge}.csv"
    files += f", and its interval is in models/{run.recommended}/bands/{gauge}.csv." if "q05" in flows else "."
    return [
        Callout(headline(run, gauge), [*checked(run, gauge), files], "plain"),
        hydrograph(run, flows),
        Bullets([*basis(run, gauge), worth_of_a_year(expected)]),
        Table(
            ["Evidence", *(heading for heading, *_ in EXPECTED.values())],
            rows,
            "The error to expect, going by other basins",
            SOURCE,
        ),
    ]


def checked(run: Run, gauge: str) -> Iterator[str]:
    scores = scores_at(run, gauge, "test").reindex(index=[run.recommended], columns=["nse", "coverage90"]).iloc[0]
    if judged_period(run, gauge) != "test" or np.isnan(scores["nse"]):
        yield "No test period checks it here, so its error is judged from other basins."
        return
    days = run.record["gauges"][gauge]["observed_days"]["test"]
    held = f", and the interval holds {100 * scores['coverage90']:.0f} % of them" if scores.notna().all() else ""
    yield f"On {days:,} test days, which no fitting saw, its NSE is {figure(scores['nse'], '.2f')}{held}."


def hydrograph(run: Run, flows: pd.DataFrame) -> Chart:
    flows, name = flows.iloc[-SHOWN_DAYS:], str(run.recommended)
    axes, days = new_axes(DISCHARGE, span="wide", height=3.0), flows.index.to_numpy()
    if "q05" in flows:
        edges = flows["q05"], flows["q95"]
        axes.fill_between(days, *edges, color=colours(run)[name], alpha=0.22, lw=0, label="90 % interval")
    axes.plot(days, flows["flow"], **line(run, name, 1))
    if count := flows["observed"].count():
        size = 2 if count > len(flows) / 4 else 7
        axes.plot(days, flows["observed"], ".", color=colours(run)["observed"], ms=size, label="observed")
    axes.set_ylim(bottom=0)
    date_axis(axes)
    return chart(axes, f"{flows.index[0]:%Y-%m-%d} to {flows.index[-1]:%Y-%m-%d}")


def basis(run: Run, gauge: str) -> Iterator[str]:
    members = run.record["models"][run.recommended]["members"]
    volumes = run.components(str(run.recommended), gauge)[members].sum()
    shares = (f"{name} ({figure(100 * volumes[name] / (volumes.sum() or np.nan), '.0f')} %)" for name in members)
    yield f"It is a weighted mean of {listing(shares)}, by volume."
    days = {name: own["observed_days"].get("calibration", 0) for name, own in run.record["gauges"].items()}
    records = [f"{count:,} day{'s' * (count > 1)} of discharge at {name}" for name, count in days.items() if count]
    others = [
        f"{name} ({each['values']:,} value{'s' * (each['values'] > 1)}, for {member} alone)"
        for member in members
        for name, each in run.record["models"][member].get("evidence", {}).items()
        if name not in [f"discharge at {each}" for each in run.gauges]
    ]
    sources = ["what the models learned from other basins", "this basin's terrain and weather", *records, *others]
    yield f"It rests on {listing(sources)}.{'' if days[gauge] else f' No daily discharge at {gauge} went into it.'}"


def worth_of_a_year(expected: pd.DataFrame) -> str:
    now, later = expected.to_dict("records")
    if later["nse"] - now["nse"] < NOTICEABLE_NSE:
        return "Another year of daily gauging is unlikely to make the simulation noticeably better."
    return (
        f"Another year of daily gauging would be likely to raise NSE by {later['nse'] - now['nse']:.2f}, and take the "
        f"error of the mean flow from {100 * now['mean_flow_error']:.0f} to {100 * later['mean_flow_error']:.0f} %."
    )
