"""What a forecaster must know before using a forecast, and what it rests on."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from hydrofw.contracts.period import Period
from hydrofw.forecasting.chain import ForecastChain
from hydrofw.forecasting.weather import LABELS
from hydrofw.io.spells import which_days
from hydrofw.manifest.document import read_text
from hydrofw.operations.publishing import real_forecasts
from hydrofw.operations.tables import RECENT_DAYS, WEEK, Morning
from hydrofw.quality.control import Controlled
from hydrofw.quality.findings import Finding, sentences


def late_weather(chain: ForecastChain, last: date, today: date) -> Iterator[str]:
    if chain.archive and (newest := max(chain.archive.issues.tolist(), default=last)) > last:
        yield f"The weather forecast of {newest} is not used, since the weather that came is known only to {last}."
    if (today - last).days > 1:
        yield f"The weather ends on {last}, {(today - last).days:,} days ago, so the forecast starts there."


def faults(morning: Morning, findings: Sequence[Finding], table: pd.DataFrame) -> Iterator[str]:
    """The week's bad values, the silent gauges and an edited manifest."""
    chain, history, issue = morning.chain, morning.history, morning.issue
    yield from sentences(
        (*findings, *history.held_back), Period(issue - timedelta(WEEK - 1), history.forcing.period.end)
    )
    for each in history.held_back:
        if each.action == "left out" and issue in each.days.tolist():
            keep = f"--keep --set 'quality.keep=[{{at=\"{each.at}\", days={issue}}}]'"
            yield f"If the reading of {issue} at {each.at} is real, this forecast misses it. To use it, add {keep}."
    updated = set(table.loc[table["updated"], "gauge"])
    for gauge, flows, gauged in zip(chain.data.gauges, history.observed.T, chain.data.gauged, strict=True):
        if gauged and chain.settings.update and np.isnan(flows[morning.row]):
            since = f"after {days[-1]}" if len(days := history.forcing.days[np.isfinite(flows)]) else "lately"
            effect = "the update is weaker and the band wider" if gauge in updated else "no gauge update was applied"
            yield f"Readings at {gauge} {since} are missing, negative or left out, so {effect}."
    if (path := chain.manifest.path).is_file() and read_text(path) != chain.manifest.text:
        yield f"{path.name} has changed since the run. The changes count after `hydrofw run`."


def basis(morning: Morning, sound: Controlled) -> Iterator[str]:
    chain, issue = morning.chain, morning.issue
    yield f"The weather after {issue} is {LABELS[morning.mode]}."
    for gauge, gauged in zip(chain.data.gauges, chain.data.gauged, strict=True):
        if not (gauged and chain.settings.update):
            reason = "is not to be used" if gauged else "has no record to learn from"
            yield f"Gauge {gauge} {reason}, so no gauge update was applied."
    yield from sound.forcing.notes
    earlier = Period(issue - timedelta(RECENT_DAYS), issue - timedelta(WEEK))
    yield from sentences((*sound.findings, *morning.history.held_back), earlier)


def changes(root: Path, issue: date, inputs: pd.DataFrame) -> Iterator[str]:
    """Since the last real forecast of an earlier day, by its inputs.csv."""
    if not (earlier := [day for day in real_forecasts(root) if day.name < str(issue)]):
        return
    with suppress(OSError, ValueError, KeyError, TypeError):  # the user may have deleted or edited it
        if (last := date.fromisoformat(earlier[-1].name)) < issue - timedelta(1):
            missed = Period(last + timedelta(1), issue - timedelta(1)).days
            yield f"No forecast was issued {which_days(np.ones(len(missed), bool), missed)}. The data are used now."
        before = pd.read_csv(earlier[-1] / "inputs.csv", converters={"gauge": str}, parse_dates=["date"])
        both = inputs.merge(before[before["date"] <= str(last)], on=["gauge", "date"], suffixes=("", "_before"))
        for name in ("precipitation", "temperature", "discharge"):
            revised = both[both[name].notna() & ~np.isclose(both[name], both[f"{name}_before"])]
            for gauge, rows in revised.groupby("gauge") if name == "discharge" else [("", revised)][: len(revised)]:
                days = pd.date_range(rows["date"].min(), rows["date"].max())
                when = which_days(days.isin(rows["date"]), days.to_numpy("datetime64[D]"))
                yield f"Revised since the forecast of {last}: {name} {f'at {gauge!s} ' if gauge else ''}{when}."
