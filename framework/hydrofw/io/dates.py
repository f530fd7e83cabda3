"""Dates in any usual spelling, with the order of their parts told from the whole column."""

import re
from collections.abc import Callable
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from attrs import frozen
from numpy.typing import NDArray

from hydrofw.contracts.arrays import Days, Floats
from hydrofw.contracts.errors import InputError
from hydrofw.io.cells import DATE

_MONTH_NAMES = (
    "jan jän ene gen янв", "feb fév fev фев", "mar mär mrz мар", "apr avr abr апр", "may mai mag май мая",
    "jun juin giu июн", "jul juil lug июл", "aug aoû aou ago авг", "sep set сен", "oct okt ott out окт", "nov ноя",
    "dec dez déc dic дек",
)  # fmt: skip
_MONTH_NUMBERS = {start: number for number, starts in enumerate(_MONTH_NAMES, 1) for start in starts.split()}
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)|(\d\d?)([A-Za-z]{3})(\d{4})")
_CLOCK = re.compile(
    r"[T_ ,/]*(?:(\d\d?)(?::?(\d\d)(?::?(\d\d(?:\.\d+)?))?)?)?"
    r" ?([ap]m)? ?(?:(z|utc|gmt)|[a-z]{2,3}[tz])?(?:([-+])(\d\d?):?(\d\d)?)?",
    re.IGNORECASE,
)
_ORDERS = {"dmy": "%d/%m/%Y", "mdy": "%m/%d/%Y", "ymd": "%Y/%m/%d"}
_SPREADSHEET_EPOCH = np.datetime64("1899-12-30", "s")
Place = Callable[[int], str]
"""Says where a row is, for a message."""
Texts = NDArray[Any]


@frozen(eq=False)
class Stamps:
    """Times as they are written."""

    times: Days
    """[row], to the second."""
    offset: Floats | None = None
    """[row] seconds ahead of UTC, if the stamps say."""
    closing: bool = False
    """Whether midnight is mostly written as 24:00, which shows that a time marks the end of its interval."""


def parse_stamps(texts: Texts, date_format: str | None, place: Place, advice: str = "") -> Stamps:
    """`advice` ends the message about a cell that looks like no date at all."""
    if date_format and not _order_of(date_format):
        return _by_format(texts, date_format, place)
    if not date_format and re.fullmatch(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?", texts[0]):
        try:
            shape = "%Y-%m-%d" + (f"{texts[0][10]}%H:%M:%S"[: len(texts[0]) - 10] if texts[0][10:] else "")
            times = pd.to_datetime(texts, format=shape, cache=False)
            if not times.hasnans:
                return Stamps(times.to_numpy("datetime64[s]"))
        except ValueError:
            pass  # Some row is spelt differently; the general way reads it or names it.
    if all(re.fullmatch(r"\d{5}(\.\d+)?", cell) for cell in texts):
        return Stamps(_SPREADSHEET_EPOCH + np.round(texts.astype(float) * 1440).astype("timedelta64[m]"))
    ends = [found.end() if (found := DATE.match(cell) or _COMPACT.match(cell)) else 0 for cell in texts]
    if 0 in ends:
        raise InputError(f"{_no_date(texts, ends.index(0), place)}{advice}")
    codes, spellings = pd.factorize(np.array([cell[:end] for cell, end in zip(texts, ends, strict=True)], object))
    days = _days(spellings, date_format, lambda code: place(int(np.argmax(codes == code))))[codes]
    return with_clock(days, np.array([cell[end:] for cell, end in zip(texts, ends, strict=True)], object), place)


def with_clock(days: Days, clocks: Texts, place: Place) -> Stamps:
    """Days, each with a time of day such as `9:30 pm`, `24:00` or `T06:00+01:00`."""
    codes, spellings = pd.factorize(clocks)
    seconds, offset = np.array([_clock(spelling) for spelling in spellings]).T
    if (bad := ~(seconds[codes] <= 86_400)).any():
        row = int(bad.argmax())
        raise InputError(f"{place(row)}: {clocks[row].strip()[:60]!r} is not a time of day; write it like 18:30")
    times = days + np.round(seconds).astype("timedelta64[s]")[codes]
    late, early = (int(np.sum(seconds[codes] == midnight)) for midnight in (86_400, 0))
    return Stamps(times, None if np.isnan(offset).any() else offset[codes], late >= max(early, 1))


def calendar_days(year: Floats, month: Floats, day: Floats) -> Days:
    """NaT where there is no such day."""
    valid = (year >= 1000) & (year <= 9999) & np.isin(month, range(1, 13)) & np.isin(day, range(1, 32))
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + np.where(valid, day - 1, 0).astype(np.int64)
    return np.where(valid & (days.astype("datetime64[M]") == months), days, np.datetime64("NaT", "D"))


def month_number(word: str) -> float:
    """From a number, or a name in one of several languages; NaN if it is neither."""
    word = word.casefold()
    return float(word) if word.isdecimal() else _MONTH_NUMBERS.get(word[:4]) or _MONTH_NUMBERS.get(word[:3], np.nan)


def full_year(year: Floats) -> Floats:
    """A year of two digits is the latest that does not lie beyond next year."""
    latest = date.today().year + 1
    return np.where(year < 100, latest - (latest - year) % 100, year)


def _days(spellings: Texts, date_format: str | None, place: Place) -> Days:
    matches = (DATE.match(spelling) or _COMPACT.match(spelling) for spelling in spellings)
    codes, words = pd.factorize(
        np.array([part for found in matches if found for part in found.groups() if part], object)
    )
    facts = np.array([(month_number(word), not word.isdecimal(), len(word) == 4) for word in words])[
        codes.reshape(-1, 3)
    ]
    parts, named = facts[..., 0], facts[..., 1] > 0
    leading_year = (facts[:, 0, 2] > 0) & ~named[:, 0]

    def read(order: str) -> Days:
        day, month, year = (parts[:, order.index(letter)] for letter in "dmy")
        days = calendar_days(full_year(year), month, day)
        days[named[:, order.index("d")] | named[:, order.index("y")]] = np.datetime64("NaT")
        return days if order[0] == "y" else np.where(leading_year, calendar_days(*parts.T), days)

    readings = {order: read(order) for order in ([_order_of(date_format)] if date_format else _ORDERS)}
    whole = {order: days for order, days in readings.items() if not np.isnat(days).any()}
    if not whole:
        raise _unreadable(spellings, readings, date_format, place)
    if "ymd" in whole and len(whole) > 1:
        # With years of two digits, only one end of the date counts up from day to day.
        runs = {order: np.count_nonzero(np.diff(np.sort(days)).astype(int) == 1) for order, days in whole.items()}
        if runs["ymd"] != (others := max(count for order, count in runs.items() if order != "ymd")):
            whole = {order: days for order, days in whole.items() if (order == "ymd") == (runs["ymd"] > others)}
    (order, days), *rivals = whole.items()
    for rival, other in rivals:
        if (differ := days != other).any():
            row = int(differ.argmax())
            raise InputError(
                f"{place(row)}: {spellings[row]!r} could be {days[row]} or {other[row]}, and no other date settles it; "
                f'declare date_format = "{_ORDERS[order]}" or "{_ORDERS[rival]}"'
            )
    return days


def _unreadable(spellings: Texts, readings: dict[str, Days], date_format: str | None, place: Place) -> InputError:
    failed = {order: np.isnat(days) for order, days in readings.items()}
    hopeless = np.all(list(failed.values()), axis=0)
    if date_format:
        row = int(hopeless.argmax())
        return InputError(f"{place(row)}: {spellings[row]!r} is no date under date_format = {date_format!r}")
    if hopeless.any():
        return _no_date(spellings, int(hopeless.argmax()), place)
    first, second = int(failed["mdy"].argmax()), int(failed["dmy"].argmax())
    return InputError(
        f"{place(first)}: {spellings[first]!r} has the day first, but {spellings[second]!r} ({place(second)}) has the "
        "month first; write all dates one way"
    )


def _order_of(date_format: str) -> str:
    """Such as `dmy`, for a format of three separated parts; nothing for any other."""
    found = re.match(r"%([dmbByY])\W+%([dmbByY])\W+%([dmbByY])", date_format)
    order = "".join(found.groups()).lower().replace("b", "m") if found else ""
    return order if sorted(order) == ["d", "m", "y"] else ""


def _by_format(texts: Texts, date_format: str, place: Place) -> Stamps:
    try:
        times = pd.to_datetime(texts, format=date_format, errors="coerce", utc=True).tz_localize(None)
    except (ValueError, re.error) as error:
        raise InputError(f'date_format = {date_format!r} is no format ({error}); write it like "%d/%m/%Y"') from None
    if times.hasnans:
        row = int(times.isna().argmax())
        raise InputError(
            f'{place(row)}: {texts[row][:60]!r} does not match date_format = {date_format!r}; write it like "%d/%m/%Y"'
        )
    return Stamps(times.to_numpy("datetime64[s]"), np.zeros(len(texts)) if "%z" in date_format else None)


def _clock(spelling: str) -> tuple[float, float]:
    """Seconds since midnight, and seconds ahead of UTC."""
    if not (found := _CLOCK.fullmatch(spelling.replace("--:--", "").strip())):
        return np.nan, np.nan
    hour, minute, second, zone_hour, zone_minute = (float(part or 0) for part in found.group(1, 2, 3, 7, 8))
    if found[4]:
        hour = hour % 12 + 12 * (found[4].lower() == "pm")
    offset = (-60 if found[6] == "-" else 60) * (60 * zone_hour + zone_minute) if found[5] or found[6] else np.nan
    return 3600 * hour + 60 * minute + second if minute < 60 else np.nan, offset


def _no_date(texts: Texts, row: int, place: Place) -> InputError:
    return InputError(
        f"{place(row)}: {texts[row][:60]!r} is not a date; write it like 2001-12-31, or declare date_format"
    )
