"""The recommended flow: its interval, what it rests on, the error to expect, and what more gauging would buy."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hydrofw.report.figures import DISCHARGE, chart, date_axis, new_axes
from hydrofw.report.layout import Block, Bullets, Callout, Chart, Section, Table, figure, listing, number, section
from hydrofw.report.series import by_gauge, colours, headline, judged_period, line, scores_at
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
    name = str(run.recommended)
    flows = (
        run.discharge(gauge)[["observed", name]].set_axis(["observed", "flow"], axis="columns").dropna(subset="flow")
    )
    if flows.empty:
        return []
    files = f"The daily flow is the column {name} of discharge/{gauge}.csv"
    if run.has(bands := f"models/{name}/bands/{gauge}.csv"):
        flows, files = flows.join(run.table(bands)), f"{files}, and its interval is in {bands}"
    return [
        Callout(headline(run, gauge), [*checked(run, gauge, flows), f"{files}."], "plain"),
        *expectation(run, gauge),
        hydrograph(run, flows),
        Bullets([*basis(run, gauge)]),
    ]


def checked(run: Run, gauge: str, flows: pd.DataFrame) -> Iterator[str]:
    if len(seen := flows.dropna(subset="observed")):
        flow, observed = (figure(seen[name].mean()) for name in ("flow", "observed"))
        yield f"On the days with a reading it averages {flow} m³/s, and the readings {observed}."
    if judged_period(run, gauge) != "test":
        yield "No test period checks it here."
        return
    nse, share = scores_at(run, gauge, "test").reindex(index=[run.recommended], columns=["nse", "coverage90"]).iloc[0]
    days = run.record["gauges"][gauge]["observed_days"]["test"]
    skill = "the flow never changes, so there is no NSE" if np.isnan(nse) else f"its NSE is {figure(nse, '.2f')}"
    held = f", and the 90 % interval holds {100 * share:.0f} % of them" if np.isfinite(share) else ""
    yield f"On {days:,} test days, which no fitting saw, {skill}{held}."


def expectation(run: Run, gauge: str) -> list[Block]:
    """The errors of other basins, unless a member has noted that this one is unlike them."""
    models = run.record["models"]
    notes = [note for member in models[run.recommended]["members"] for note in models[member]["notes"]]
    if unlike := [note for note in notes if note.startswith(f"Gauge {gauge} is unlike")]:
        return [
            Callout("Other basins do not show what error to expect here. It may be far larger.", unlike, "doubtful")
        ]
    expected = run.table(f"models/{run.recommended}/fitted/expected.csv")
    now, later = expected[expected["gauge"] == gauge].to_dict("records")
    rows = [
        [label, *(number(factor * row[name], form) for name, (_, factor, form) in EXPECTED.items())]
        for label, row in (("As now", now), ("Another year of gauging", later))
    ]
    gain = later["nse"] - now["nse"]
    worth = f"likely to raise NSE by {gain:.2f}" if gain >= NOTICEABLE_NSE else "unlikely to improve it noticeably"
    header = ["Evidence", *(heading for heading, *_ in EXPECTED.values())]
    return [
        Table(
            header,
            rows,
            "The error to expect, going by other basins",
            f"{SOURCE} Another year of daily gauging is {worth}.",
        )
    ]


def hydrograph(run: Run, flows: pd.DataFrame) -> Chart:
    """The last two years, or those that end soon after the last reading."""
    last = np.flatnonzero(flows["observed"].notna()).max(initial=-1)
    flows, name = (
        flows.iloc[: max(last + 30, SHOWN_DAYS) if last >= 0 else None].iloc[-SHOWN_DAYS:],
        str(run.recommended),
    )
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
    own, elsewhere = days[gauge], sum(count > 0 for name, count in days.items() if name != gauge)
    records = [f"{own:,} day{'s' * (own > 1)} of discharge at {gauge}"] * bool(own)
    records += [f"the discharge at {elsewhere} other gauge{'s' * (elsewhere > 1)}"] * bool(elsewhere)
    others = [
        f"{name} ({each['values']:,} value{'s' * (each['values'] > 1)}, for {member} alone)"
        for member in members
        for name, each in run.record["models"][member].get("evidence", {}).items()
        if name.removeprefix("discharge at ") not in days or name in days
    ]
    sources = ["this basin's terrain and weather", *records, *others, "what the models learned from other basins"]
    yield f"It rests on {listing(sources)}.{'' if own else f' No daily discharge at {gauge} went into it.'}"
