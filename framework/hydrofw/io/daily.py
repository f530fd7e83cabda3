"""Records of any time step to whole days, in canonical units. Tables and grids share it."""

import re
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from attrs import evolve, frozen

from hydrofw.contracts.arrays import Bools, Days, Floats
from hydrofw.contracts.errors import InputError
from hydrofw.contracts.period import SECONDS_PER_DAY
from hydrofw.io import limits
from hydrofw.io.columns import Accumulation, Clock
from hydrofw.io.units import Quantity, Unit

MEAN_COVERAGE = 0.75
"""The share of a day's readings that a mean needs. Precipitation, evaporation and all sums need every one."""
NOISE_MM = 0.01
"""Packing leaves errors of this size in amounts."""
EMPTYING_MM = 10.0
"""A running total that falls by more in one step was emptied; a smaller fall is the noise of a weighing gauge."""
NOISE_DAYS = 3
"""For this long after such a fall, a rise only makes up for it. Any longer, and evaporation would hide later rain."""
_SECOND = np.timedelta64(1, "s")


@frozen(eq=False)
class Readings:
    times: Days
    """[row], rising."""
    values: Floats
    """[row, source] as stored, NaN in gaps."""
    unit: Unit
    quantity: Quantity
    accumulated: Accumulation = "no"
    closing: bool = False
    """Whether the times within a day mark the ends of intervals, unless the clock says otherwise."""


def zone(name: str) -> tzinfo:
    if fixed := re.fullmatch(r"(?:UTC|GMT)?([-+])(0?\d|1[0-4]):?([0-5]\d)?", name):
        return timezone(int(f"{fixed[1]}1") * timedelta(hours=int(fixed[2]), minutes=int(fixed[3] or 0)))
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InputError(f"{name!r} is not a time zone; write it like UTC, +05:45 or Europe/Zurich") from None


def in_utc(times: Days, time_zone: str) -> Days:
    """Of an hour that the clocks repeat, the earlier row is taken for summer time."""
    written = pd.DatetimeIndex(times)
    summer = ~written.duplicated("first" if times[0] <= times[-1] else "last")
    aware = written.tz_localize(zone(time_zone), ambiguous=summer, nonexistent="NaT")
    if aware.hasnans:
        raise InputError(
            f"the clocks in {time_zone} skipped {written[aware.isna()][0]}; if the record keeps winter time, declare "
            'a fixed time_zone such as "+01:00"'
        )
    return aware.tz_convert("UTC").tz_localize(None).to_numpy("datetime64[s]")


def spacing(times: Days) -> Floats:
    """[row] seconds to the nearer neighbour, at most a day."""
    gaps = np.concatenate([[SECONDS_PER_DAY], np.diff(times) / _SECOND, [SECONDS_PER_DAY]]).clip(max=SECONDS_PER_DAY)
    return np.asarray(np.minimum(gaps[1:], gaps[:-1]))


def is_subdaily(times: Days) -> bool:
    gaps = np.diff(np.sort(times)) / _SECOND
    return bool(((gaps > 0) & (gaps <= SECONDS_PER_DAY / 2)).any())


def to_days(readings: Readings, clock: Clock, day_zone: tzinfo | None = None, how: str = "mean") -> pd.DataFrame:
    """[day, source]; a day with too few readings is a gap. With a `day_zone` the times are UTC.

    `how` is `mean`, `min` or `max`; amounts are summed.
    """
    unit, depth = readings.unit, readings.quantity in ("precipitation", "pet")
    values, step = readings.values, spacing(readings.times)
    if depth and readings.accumulated == "no":
        _refuse_running_totals(readings)
    elif depth:
        if clock.stamp is None:
            _refuse_unknown_day(readings, step)
        restarting = readings.accumulated == "daily" and is_subdaily(readings.times)
        restart = _restart_time(readings.times, _changes(readings)[1]) if restarting else None
        values = _increments(readings, step, restart)
        # A total that restarts with the row of 00:00 has each amount under the start of its interval.
        clock = evolve(clock, stamp=clock.stamp or "start") if restart == 0 else clock
    days = _days(readings, step, clock, day_zone)
    span = int((days[-1] - days[0]).astype(int)) + 1
    limits.refuse_over(limits.DAYS, span, f"days from {days[0]} to {days[-1]}", "is a date mistyped?")
    first = np.flatnonzero(np.append(True, days[1:] != days[:-1]))
    rows, absent = np.diff(first, append=len(days)), np.isnan(values)
    count = rows[:, None] - np.add.reduceat(absent, first, dtype=int) if absent.any() else rows[:, None]
    if how == "mean":
        total = np.add.reduceat(np.where(absent, 0, values) if absent.any() else values, first, dtype=float)
        daily = total if unit.summed else total / np.maximum(count, 1)
    else:
        daily = (np.fmin if how == "min" else np.fmax).reduceat(values, first).astype(float)
    usual = step[np.lexsort((step, days))[first + rows // 2]]
    needed = np.floor(_day_lengths(days[first], clock, day_zone) / usual + 0.1).clip(1)
    needed = np.maximum(needed, rows) if depth or unit.summed else MEAN_COVERAGE * needed
    whole = np.full((span, values.shape[1]), np.nan)
    whole[(days[first] - days[0]).astype(int)] = np.where(
        count < needed[:, None], np.nan, daily * unit.scale + unit.offset
    )
    frame = pd.DataFrame(whole, pd.DatetimeIndex(days[0] + np.arange(span)), copy=False)
    return _without_noise(frame) if readings.accumulated == "total" and readings.quantity == "precipitation" else frame


def with_valid_signs(daily: pd.DataFrame, quantity: Quantity, negative: bool) -> pd.DataFrame:
    """Evaporation counts upward, and the opposite sign is refused unless declared. Dew and rounding count as zero."""
    if negative and quantity != "pet":
        raise InputError("`negative` is for evaporation; remove it")
    daily = -daily if negative else daily
    if quantity == "pet" and np.nansum(daily.to_numpy()) < 0:
        found, advice = ("positive", "remove") if negative else ("negative, the sign convention of ERA5", "declare")
        raise InputError(f"evaporation is mostly {found}; {advice} negative = true")
    if quantity == "temperature":
        return daily
    return (daily if quantity == "pet" else daily.mask(daily < -50 * NOISE_MM)).clip(lower=0)


def _days(readings: Readings, step: Floats, clock: Clock, day_zone: tzinfo | None) -> Days:
    """[row] the day that each reading belongs to."""
    times = readings.times
    if day_zone:
        times = pd.DatetimeIndex(times, tz="UTC").tz_convert(day_zone).tz_localize(None).to_numpy(times.dtype)
    start, total = round(3600 * clock.day_start), readings.accumulated != "no"
    closing = clock.stamp == "end" or (clock.stamp is None and (readings.closing or total))
    # One reading a day belongs to the date that it is written under, wherever days begin; but the rise of a running
    # total belongs to the day that holds most of the 24 hours before the reading.
    if clock.stamp is None and readings.accumulated == "total":
        lone = start + SECONDS_PER_DAY // 2
    else:
        lone = clock.stamp == "end" or (clock.stamp is None and total)
    shift = np.where(step > SECONDS_PER_DAY / 2, lone, start + closing)
    return np.maximum.accumulate((times - shift * _SECOND).astype("datetime64[D]"))


def _refuse_unknown_day(readings: Readings, step: Floats) -> None:
    """One total a day, under a bare date or at 00:00, may be of that day or of the day before."""
    if len(step) < 2 or (step < SECONDS_PER_DAY / 2).any() or _time_of_day(readings.times).any():
        return
    if readings.accumulated == "daily":
        raise InputError(
            "there is one amount a day. If it is the sum of the date that it bears, remove `accumulated`; if it is "
            'the total at 00:00 of the day before, as in ERA5-Land, add stamp = "end"'
        )
    if not readings.closing:
        raise InputError(
            'the running total has no time of day. Beside `accumulated`, declare stamp = "end" if it was read as the '
            'date began, and so ends the day before, or stamp = "start" if it includes the date\'s own precipitation'
        )


def _time_of_day(times: Days) -> Floats:
    return np.asarray((times - times.astype("datetime64[D]")) / _SECOND)


def _changes(readings: Readings) -> tuple[Bools, Bools, float]:
    """[row] whether the first source rose and whether it fell, and its mean change as a share of its mean."""
    values = readings.values[:, 0] * _sign(readings) * readings.unit.scale
    change = np.diff(values, prepend=np.nan)
    return change > NOISE_MM, change < -NOISE_MM, np.nansum(np.abs(change)) / (np.nansum(np.abs(values)) or 1)


def _sign(readings: Readings) -> int:
    return -1 if readings.quantity == "pet" and np.nansum(readings.values[:, 0]) < 0 else 1


def _is_bucket(readings: Readings, relative_change: float) -> bool:
    """Whether the values stay near a level, as a gauge's content does. Amounts vary by a third or more."""
    return readings.quantity == "precipitation" and 0 < relative_change < 0.05


def _refuse_running_totals(readings: Readings) -> None:
    rose, fell, relative_change = _changes(readings)
    times, unit, subdaily = readings.times, readings.unit, is_subdaily(readings.times)
    # Evaporation falls each evening anyway, so only a fall at midnight can be its restart.
    hours = _time_of_day(times)
    within = hours != _restart_time(times, fell) if readings.quantity == "precipitation" else hours > spacing(times)
    within |= not subdaily
    rises, falls = np.count_nonzero(rose & within), np.count_nonzero(fell & within)
    rising = (rises >= 12 if subdaily else rises >= 100 and unit.summed) and falls <= rises / 50
    level = np.nansum(readings.values[:, 0]) * unit.scale / len(times)
    full = _is_bucket(readings, relative_change) and level > 5 * EMPTYING_MM and rose.mean() < 0.75
    if rising or full:
        daily = rising and np.count_nonzero(fell) > max(int(falls), len(times) // 5000)
        raise InputError(
            f"the values {'keep rising' if rising else 'never return to zero'}, so they are running totals and not the "
            f'amount of each step; declare accumulated = "{"daily" if daily else "total"}"'
        )


def _restart_time(times: Days, fell: Bools) -> float:
    """The time of day, in seconds, at which daily totals restart: that of most falls, or else just after midnight."""
    clocks, counts = np.unique(_time_of_day(times[fell]), return_counts=True)
    return float(clocks[counts.argmax()]) if len(clocks) else 1.0


def _increments(readings: Readings, step: Floats, restart: float | None) -> Floats:
    """[row, source] of each time step alone, from running totals."""
    times, unit, sign = readings.times, readings.unit, _sign(readings)
    if not unit.summed:
        raise InputError(f"running totals are amounts, but {unit.name} is a rate; declare a unit such as mm or m")
    if readings.accumulated == "daily" and restart is None:
        return readings.values
    restarts = np.zeros(len(times), bool) if restart is None else _time_of_day(times - round(restart) * _SECOND) < step
    rose, fell, relative_change = _changes(readings)
    rises, falls = np.count_nonzero(rose & ~restarts), np.count_nonzero(fell & ~restarts)
    if falls > 3 + rises / 2 and not _is_bucket(readings, relative_change):
        raise InputError(
            "the values fall about as often as they rise, so they are no running totals; remove `accumulated`"
        )
    values = sign * readings.values
    increments = np.diff(values, axis=0, prepend=np.nan)
    increments[1:][np.diff(times) / _SECOND > 1.5 * step[1:]] = np.nan
    emptied = increments < -EMPTYING_MM / unit.scale
    reset = increments < -0.5 * (values - increments) - NOISE_MM / unit.scale
    # What an emptied gauge holds is new precipitation, unless it is more than any step brought: then some was left in.
    reset &= values <= np.fmax.reduce(increments, axis=0, initial=0)
    return sign * np.where(reset | restarts[:, None], values, np.where(emptied, np.nan, increments))


def _without_noise(daily: pd.DataFrame) -> pd.DataFrame:
    """Each day's rise over the highest level of the days just before, so that a wavering level gives no rain."""
    if not (daily.to_numpy() < 0).any():
        return daily
    level = daily.fillna(0).cumsum()
    highest = level.shift(fill_value=0).rolling(NOISE_DAYS, min_periods=1).max()
    return (level - highest).clip(lower=0).where(daily.notna())


def _day_lengths(days: Days, clock: Clock, day_zone: tzinfo | None) -> Floats:
    """Seconds, which differ when the clocks change."""
    if day_zone is None:
        return np.full(len(days), float(SECONDS_PER_DAY))
    summer, shift = np.ones(len(days), bool), round(3600 * clock.day_start) * _SECOND
    start, end = (
        pd.DatetimeIndex(each + shift).tz_localize(day_zone, ambiguous=summer, nonexistent="shift_forward")
        for each in (days, days + 1)
    )
    return np.asarray((end - start).total_seconds())
