"""Single values of the weather, against their source's own history and the other sources, and their replacements.

The thresholds are set on the `train` basins of benchmarks/quality.py. Outside the reference days, the decision on a
value rests on that day and earlier ones. Discharge has no say, so no simulation depends on the flow that scores it.
"""

from functools import cached_property

import numpy as np
from attrs import evolve, frozen

from hydrofw.contracts.arrays import Bools, Floats, Ints
from hydrofw.contracts.errors import InputError
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.period import month_of_year
from hydrofw.manifest.quality import Quality
from hydrofw.quality.findings import Finding, Flags, decide, left_out
from hydrofw.quality.repeats import GAP_MARK, UNCHANGED, nines, so_far, spell_numbers, stuck, with_hindsight
from hydrofw.quality.units import POSSIBLE

IMPOSSIBLE = "is beyond any on Earth"
FROM_OTHERS, FROM_SEASON = "The other sources stand in.", "The month's usual value stands in."
WET_MM = 1
STORM_MM, CLOUDBURST_MM = 100, 250
"""Under these a day's precipitation is never doubtful, and never wrong."""
DOUBTFUL_STORM, WRONG_STORM = 4, 7
"""Times the 99th percentile of wet days. The largest in the `train` basins is 6.2."""
MISSED_WET_DAYS, MISSED_STORMS = 35, 20
"""A dry spell is wrong once its season would have had so many wet days, or most other sources have had so many."""
ANOMALY_C, ANOMALY_SPREADS = 20, 6
"""A temperature is wrong if it is this far from its month's mean, both in °C and in standard deviations."""
MANY_SOURCES = 50
"""Beyond so many they are a grid, whose boxes fail together: a box is judged only if its values stand out."""


@frozen(eq=False)
class StationNetwork:
    """One variable at all its sources."""

    values: Floats
    """[day, source], NaN where they are not to be learned from."""
    month: Ints
    """[day] from 0."""
    reference: Bools

    def by_month(self, values: Floats) -> Floats:
        """[month, source] means over the reference days. A month without any gets the mean of all, or NaN."""
        known = np.isfinite(values[self.reference])
        months = (np.arange(12)[:, None] == self.month[self.reference]).astype(float)
        sums, counts = months @ np.where(known, values[self.reference], 0), months @ known
        with np.errstate(invalid="ignore"):
            return np.asarray(np.where(counts > 0, sums / counts, sums.sum(axis=0) / counts.sum(axis=0)))

    @cached_property
    def usual(self) -> Floats:
        """[month, source]"""
        return self.by_month(self.values)

    def others(self, at: int) -> "StationNetwork":
        """The other sources, or an even sample of them."""
        chosen = np.delete(np.arange(self.values.shape[1]), at)
        return evolve(self, values=self.values[:, chosen[:: len(chosen) // MANY_SOURCES + 1]])

    def anomaly(self) -> Floats:
        """[day] the mean over the sources of their difference from the usual; NaN where none has a value."""
        return _mean(self.values - self.usual[self.month])


def control_weather(forcing: Forcing, reference: Bools, overrules: Quality) -> tuple[Forcing, list[Finding]]:
    """The weather with replacements for what is left out. It learns from the [day] reference days alone."""
    judges = {"precipitation": _precipitation, "temperature": _temperature, "pet": _evaporation}
    days, month = forcing.days, month_of_year(forcing.days) - 1
    findings: list[Finding] = []
    for variable, judge in judges.items():
        values, names, (least, most) = forcing[variable].values, forcing[variable].names, POSSIBLE[variable]
        network = StationNetwork(np.where((values >= least) & (values <= most), values, np.nan), month, reference)
        found: dict[int, list[Finding]] = {}
        for at, name in enumerate(names):
            own = values[:, at]
            wrong, doubtful = judge(own, network, at) if _worth_judging(variable, network, at) else ({}, {})
            wrong = {IMPOSSIBLE: np.isnan(network.values[:, at]), **wrong}
            if variable == "pet":
                wrong["may derive from a temperature that was left out"] = _follows(name, forcing, findings)
            if own_findings := list(decide(variable, name, days, own, wrong, doubtful, overrules)):
                found[at] = own_findings
        if found:
            replaced, explained = _replace(values, network, found, forcing)
            forcing, findings = forcing.with_values(days, {variable: replaced}), findings + explained
    return forcing, findings


def _worth_judging(variable: str, network: StationNetwork, at: int) -> bool:
    own, count = network.values[:, at], network.values.shape[1]
    if count <= MANY_SOURCES:
        return True
    if variable == "temperature":
        return bool((abs(own - network.usual[network.month, at]) > ANOMALY_C).any())
    return bool((own > (CLOUDBURST_MM if variable == "precipitation" else 20)).any())


def _mean(values: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis=1) / np.isfinite(values).sum(axis=1))


def _heavy(values: Floats, reference: Bools) -> float:
    """The 99th percentile of wet days, without the heaviest, which may be the one in question."""
    wet = np.sort(values[reference & (values >= WET_MM) & ~nines(values)])[:-1]
    return float(np.quantile(wet, 0.99, method="lower")) if len(wet) > 20 else STORM_MM


def _precipitation(own: Floats, network: StationNetwork, at: int) -> tuple[Flags, Flags]:
    reference, others, spell = network.reference, network.others(at).values, spell_numbers(own)
    storm = own / _heavy(network.values[:, at], reference)
    elsewhere = np.nanmax(others, axis=1, initial=0)
    alone = (own > 10 * elsewhere) & np.isfinite(others).any(axis=1)
    # A dry year, which may be the fault in question, must not make dryness look usual.
    dry_year = np.bincount(spell, reference)[spell] > 300
    wet_days = network.by_month(np.where(dry_year, np.nan, own >= WET_MM)[:, None])[network.month, 0]
    storms = (others >= 5 * WET_MM).sum(axis=1) > others.shape[1] / 2
    missed = np.fmax(so_far(wet_days, spell) / MISSED_WET_DAYS, so_far(storms.astype(float), spell) / MISSED_STORMS)
    wrong = {
        GAP_MARK: nines(own),
        "is far beyond its heaviest storms": (storm > WRONG_STORM) & (own > CLOUDBURST_MM) & (own > 3 * elsewhere),
        "is a cloudburst that no other source saw": (storm > DOUBTFUL_STORM) & (own > CLOUDBURST_MM) & alone,
        "is zero for longer than a real dry spell lasts": with_hindsight((own == 0) & (missed > 1), spell, reference),
        UNCHANGED: with_hindsight(stuck(own, reference, own > 0) & (own >= WET_MM), spell, reference),
    }
    return wrong, {"is unusually heavy": (storm > DOUBTFUL_STORM) & (own > STORM_MM)}


def _temperature(own: Floats, network: StationNetwork, at: int) -> tuple[Flags, Flags]:
    reference, month = network.reference, network.month
    anomaly = network.values[:, at] - network.usual[month, at]
    # The mean absolute deviation, which one wild value moves little, is 0.8 standard deviations.
    spread = network.by_month(abs(anomaly)[:, None])[:, 0] / 0.8
    spread = np.maximum.reduce([np.roll(spread, shift) for shift in (-1, 0, 1)])[month]
    elsewhere, seen = network.others(at).anomaly(), np.isin(month, month[reference])
    size = np.where(seen, np.minimum(abs(anomaly) / ANOMALY_C, abs(anomaly) / (ANOMALY_SPREADS * spread + 1e-9)), 0)
    apart = abs(anomaly - elsewhere)
    wrong = {
        "is far from what its month brings": (size > 1) & ~(apart < ANOMALY_C / 2),
        "is far from that of the other sources": seen & (apart > ANOMALY_C) & (abs(anomaly) > 3 * abs(elsewhere)),
        UNCHANGED: with_hindsight(stuck(own, reference, reference), spell_numbers(own), reference),
    }
    return wrong, {"is unusual for its month": (size > 0.85) & ~(apart < ANOMALY_C / 2)}


def _evaporation(own: Floats, network: StationNetwork, at: int) -> tuple[Flags, Flags]:
    return {"is far beyond its summer values": own > np.maximum(20, 5 * network.usual[:, at].max())}, {}


def _follows(name: str, forcing: Forcing, findings: list[Finding]) -> Bools:
    """[day] whether the temperature at this source of evaporation, or at any if it has none, was left out."""
    shared = name in forcing["temperature"].names
    return left_out((f for f in findings if f.variable == "temperature" and (f.at == name or not shared)), forcing.days)


def _replace(
    values: Floats, network: StationNetwork, found: dict[int, list[Finding]], forcing: Forcing
) -> tuple[Floats, list[Finding]]:
    """The source's usual value for the month, moved as the other sources have moved from theirs."""
    sound, replaced, explained = network.values.copy(), values.copy(), []
    for at, findings in found.items():
        sound[left_out(findings, forcing.days), at] = np.nan
    network = evolve(network, values=sound)
    for at, findings in found.items():
        usual, others = network.usual[network.month, at], network.others(at)
        if findings[0].variable == "temperature":
            estimate = usual + others.anomaly()
        else:
            norm = _mean(np.where(np.isfinite(others.values), others.usual.mean(axis=0), np.nan))
            estimate = network.usual[:, at].mean() * _mean(others.values) / np.maximum(norm, 1e-9)
        for each in findings:
            if each.action != "left out":
                explained.append(each)
                continue
            rows = np.searchsorted(forcing.days, each.days)
            helped = np.isfinite(estimate[rows])
            replaced[rows, at] = np.where(helped, estimate[rows], usual[rows])
            if np.isnan(replaced[rows, at]).any():
                raise InputError(f"{each} No sound value is left to replace it; correct it, or remove the source")
            remedy = FROM_OTHERS if helped.all() else FROM_SEASON
            explained.append(evolve(each, replacements=replaced[rows, at], remedy=remedy))
    return replaced, explained
