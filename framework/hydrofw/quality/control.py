"""The order of the tests: units, then single values of weather and of flow, then each record as a whole."""

from collections.abc import Iterator, Mapping

import numpy as np
from attrs import evolve, frozen

from hydrofw.contracts.arrays import Bools, Floats
from hydrofw.contracts.basin import Basin
from hydrofw.contracts.errors import Problems, suggest
from hydrofw.contracts.forcing import Forcing
from hydrofw.io.spells import runs
from hydrofw.manifest.experiment import Periods
from hydrofw.manifest.quality import Quality
from hydrofw.quality import balance, doubts
from hydrofw.quality.catchment import Catchment, catchments
from hydrofw.quality.findings import Finding, decide, left_out
from hydrofw.quality.flow import judge_flow
from hydrofw.quality.monthly import monthly_means
from hydrofw.quality.units import refuse_wrong_units
from hydrofw.quality.weather import FROM_SEASON, control_weather

HIDDEN_STORM_MM = 150
"""What may have fallen on a day whose precipitation was left out, so that a flood on that day is believed."""
UNKNOWN_RAIN_DAYS = 7
"""Flow is not fitted through a longer spell in which the month's usual precipitation stands in."""


@frozen(eq=False)
class Controlled:
    forcing: Forcing
    """With replacements for what was left out."""
    observed: Floats
    """[day, gauge] m³/s, NaN where left out."""
    findings: tuple[Finding, ...]


def control(basin: Basin, forcing: Forcing, observed: Floats, periods: Periods, overrules: Quality) -> Controlled:
    """All the tests, for a run. Raises InputError for a record that cannot be right."""
    refuse_wrong_units(basin, forcing)
    Problems(
        f"gauges.{gauge.name}.discharge: {sign}, so these are monthly means. Give them as an [observations] table, "
        f'with variable = "discharge" and span = "month". '
        f"{balance.KEEP_ADVICE.format(gauge.name)}"
        for gauge, flow in zip(basin.gauges, observed.T, strict=True)
        if not overrules.vouches_for("discharge", gauge.name)
        and (sign := monthly_means(flow, forcing.days, gauge.regulated))
    ).raise_any()
    daily = control_values(basin, forcing, observed, periods, overrules)
    rivers = catchments(basin, daily.forcing, daily.observed)
    rivers = {at: each for at, each in rivers.items() if not overrules.vouches_for("discharge", each.gauge)}
    observed, findings = daily.observed.copy(), list(daily.findings)
    for at, reason in _faulty(basin, rivers, periods.within(forcing.days, "calibration", "validation")).items():
        flags = {reason: np.isfinite(observed[:, at])}
        own = list(decide("discharge", rivers[at].gauge, forcing.days, observed[:, at], flags, {}, overrules))
        findings += [evolve(each, remedy="Check its unit, its area and its rating curve.") for each in own]
        observed[left_out(own, forcing.days), at] = np.nan
        del rivers[at]
    return Controlled(daily.forcing, observed, (*findings, *_doubts(basin, daily, rivers, overrules)))


def control_later(basin: Basin, forcing: Forcing, observed: Floats, periods: Periods, overrules: Quality) -> Controlled:
    """For the new days of a finished run, whose records were judged as wholes when it was made."""
    refuse_wrong_units(basin, forcing)
    return control_values(basin, forcing, observed, periods, overrules)


def control_values(
    basin: Basin, forcing: Forcing, observed: Floats, periods: Periods, overrules: Quality
) -> Controlled:
    """The tests of single values."""
    _refuse_unknown_names(basin, forcing, overrules)
    days, calibration = forcing.days, periods.within(forcing.days, "calibration")
    forcing, findings = control_weather(forcing, _weather_reference(forcing, periods), overrules)
    guessed = left_out((f for f in findings if f.variable == "precipitation" and f.remedy == FROM_SEASON), days)
    unknown = np.zeros(len(days), dtype=bool)
    for spell in runs(guessed & calibration):
        unknown[spell] = spell.stop - spell.start > UNKNOWN_RAIN_DAYS
    sound = observed.copy()
    for at, river in catchments(basin, forcing, observed).items():
        wetter = evolve(river, precipitation=np.where(guessed, HIDDEN_STORM_MM, river.precipitation))
        wrong, doubtful = _judge_apart(wetter, calibration, periods.within(forcing.days, "calibration", "validation"))
        wrong["has no measured precipitation to be fitted to"] = unknown
        own = list(decide("discharge", river.gauge, days, observed[:, at], wrong, doubtful, overrules))
        sound[left_out(own, days), at] = np.nan
        findings += own
    return Controlled(forcing, sound, tuple(findings))


def _weather_reference(forcing: Forcing, periods: Periods) -> Bools:
    """The warm-up and the calibration period. Weather of other years altogether is its own reference."""
    if forcing.period.start >= periods.span.start or forcing.period.end < periods.span.start:
        return np.ones(len(forcing.days), dtype=bool)
    return (forcing.days < np.datetime64(periods.span.start)) | periods.within(forcing.days, "calibration")


def _judge_apart(river: Catchment, reference: Bools, fitted: Bools) -> list[dict[str, Bools]]:
    """The fitted days are judged without the others, in case a test period comes before them."""
    alone, whole = judge_flow(river.on(fitted), reference), judge_flow(river, reference)
    return [
        {reason: np.where(fitted, first[reason], second[reason]) for reason in first}
        for first, second in zip(alone, whole, strict=True)
    ]


def _faulty(basin: Basin, rivers: Mapping[int, Catchment], fitted: Bools) -> dict[int, str]:
    """The gauges to leave out whole. A wrong unit is refused, unless a sound gauge shows up a merely low one.

    A regulated gauge may carry any share of its basin's water, so only an impossible excess counts there.
    """
    balances = {
        at: found
        for at, river in rivers.items()
        if (found := balance.balance_of(river.on(fitted) if fitted.any() else river))
        if not river.regulated or (found.ratio > 1 and balance.impossible(found))
    }
    problems = {at: problem for at, each in balances.items() if (problem := balance.impossible(each))}
    compared = {at: each for at, each in balances.items() if at not in problems or 0.003 < each.ratio < 1}
    faulty = balance.faulty_gauges(compared, basin.nesting) if len(problems) < len(balances) else {}
    Problems(
        f"gauges.{rivers[at].gauge}: {problem}. {balance.KEEP_ADVICE.format(rivers[at].gauge)}"
        for at, problem in problems.items()
        if at not in faulty
    ).raise_any()
    return faulty


def _doubts(basin: Basin, data: Controlled, rivers: Mapping[int, Catchment], overrules: Quality) -> Iterator[Finding]:
    days, temperature = data.forcing.days, data.forcing["temperature"].values.mean(axis=1)
    if reason := doubts.wrong_hemisphere(temperature, days, basin.latitude):
        yield Finding("temperature", "the basin", "doubtful", reason)
    if len(days) >= 365 and not data.forcing["precipitation"].values.any():
        reason = "is zero on every day. Unless this is the driest of deserts, the column is wrong or was rounded"
        yield Finding("precipitation", "the basin", "doubtful", reason)
    rivers = {at: river for at, river in rivers.items() if not river.regulated}
    for river in rivers.values():
        whole = balance.balance_of(river)
        reasons = whole and balance.doubt(whole), doubts.rating_shift(river), doubts.unreal_lag(river)
        yield from (Finding("discharge", river.gauge, "doubtful", reason) for reason in reasons if reason)
    for upper in rivers:
        if below := [at for at in rivers if at != upper and basin.nesting[at, upper]]:
            lower = min(below, key=basin.gauge_area.__getitem__)
            reason = f"is over twice that at {rivers[lower].gauge}, which lies downstream,"
            flags = {reason: balance.exceeds_downstream(rivers[upper], rivers[lower])}
            yield from decide("discharge", rivers[upper].gauge, days, data.observed[:, upper], {}, flags, overrules)


def _refuse_unknown_names(basin: Basin, forcing: Forcing, overrules: Quality) -> None:
    names = {name: each.names for name, each in forcing.variables.items()}
    names["discharge"] = tuple(gauge.name for gauge in basin.gauges)
    Problems(
        f"quality.{key}: there is no {each.variable} at {each.at!r}; {suggest(each.at, names[each.variable])}"
        for key, selections in (("keep", overrules.keep), ("leave_out", overrules.leave_out))
        for each in selections
        if each.at is not None and each.at not in names[each.variable]
    ).raise_any()
