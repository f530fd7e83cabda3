"""The recommended flow: its interval, what it rests on, the error to expect, and what more gauging would buy."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hydrofw.report.hydrographs import interval_chart
from hydrofw.report.layout import Block, Bullets, Callout, Section, figure, listing, section
from hydrofw.report.series import by_gauge, headline, judged_period, scores_at
from hydrofw.store.run import Run

SHOWN_DAYS = 365
NOTICEABLE_NSE = 0.01


def answer(run: Run) -> Section | None:
    return section("The recommended flow", by_gauge(run, gauge_answer) if run.recommended else [])


def gauge_answer(run: Run, gauge: str) -> list[Block]:
    name = str(run.recommended)
    flows = run.discharge(gauge).dropna(subset=name)
    if flows.empty:
        return []
    files = f"The daily flow is the column {name} of discharge/{gauge}.csv"
    if run.has(bands := f"models/{name}/bands/{gauge}.csv"):
        flows, files = flows.join(run.table(bands)), f"{files}, and its interval is in {bands}"
    # The year that ends a month after the last reading, or else the last year.
    read = np.flatnonzero(flows["observed"].notna())
    shown = flows.iloc[: max(read[-1] + 30, SHOWN_DAYS) if len(read) else None].iloc[-SHOWN_DAYS:]
    return [
        Callout(headline(run, gauge), [*checked(run, gauge, flows), f"{files}."], "plain"),
        expectation(run, gauge),
        interval_chart(run, name, shown, f"{shown.index[0]:%Y-%m-%d} to {shown.index[-1]:%Y-%m-%d}"),
        Bullets([*basis(run, gauge)]),
    ]


def checked(run: Run, gauge: str, flows: pd.DataFrame) -> Iterator[str]:
    if len(seen := flows.dropna(subset="observed")):
        flow, observed = (figure(seen[name].mean()) for name in (str(run.recommended), "observed"))
        yield f"On the days with a reading it averages {flow} m³/s, and the readings {observed}."
    if judged_period(run, gauge) != "test":
        yield "No test period checks it here."
        return
    nse, share = scores_at(run, gauge, "test").reindex(index=[run.recommended], columns=["nse", "coverage90"]).iloc[0]
    days = run.record["gauges"][gauge]["observed_days"]["test"]
    skill = "the flow never changes, so there is no NSE" if np.isnan(nse) else f"its NSE is {figure(nse, '.2f')}"
    held = f", and the 90 % interval holds {100 * share:.0f} % of them" if np.isfinite(share) else ""
    yield f"On {days:,} test days, which no fitting saw, {skill}{held}."


def expectation(run: Run, gauge: str) -> Callout:
    """The errors of other basins, unless a member has noted that this one is unlike them."""
    models = run.record["models"]
    notes = [note for member in models[run.recommended]["members"] for note in models[member]["notes"]]
    if unlike := [note for note in notes if note.startswith(f"Gauge {gauge} is unlike")]:
        advice = "Go by the test period." if judged_period(run, gauge) == "test" else "It may be far larger."
        return Callout(f"Other basins do not show what error to expect here. {advice}", unlike, "doubtful")
    expected = run.table(f"models/{run.recommended}/fitted/expected.csv")
    now, later = expected[expected["gauge"] == gauge].to_dict("records")
    nse, lowest = (figure(now[name], ".2f") for name in ("nse", "nse_worst_tenth"))
    gain = later["nse"] - now["nse"]
    worth = f"likely to raise NSE by {gain:.2f}" if gain >= NOTICEABLE_NSE else "unlikely to improve it noticeably"
    details = [
        f"On later years of mountain basins with as much evidence, the median daily NSE is {nse}, and one basin in "
        f"ten is below {lowest}. The mean flow is {100 * now['mean_flow_error']:.0f} % off, and in one basin in ten "
        f"over {100 * now['mean_flow_error_worst_tenth']:.0f} %.",
        "Those basins were left out of the network's training, and have gridded or reanalysis weather. One distant "
        "station, dams and diversions make errors larger.",
        f"Another year of daily gauging is {worth}.",
    ]
    return Callout("The error to expect, going by other basins", details, "plain")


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
