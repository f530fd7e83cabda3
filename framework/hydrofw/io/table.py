"""A table whose columns are asked for by name, as numbers, dates or text."""

import re
import unicodedata
from collections.abc import Collection
from functools import cached_property

import numpy as np
import pandas as pd
from attrs import evolve, frozen

from hydrofw.contracts.arrays import Bools, Days, Floats
from hydrofw.contracts.errors import InputError, suggest
from hydrofw.io import cells
from hydrofw.io.dates import Stamps, Texts, calendar_days, full_year, month_number, parse_stamps, with_clock

_DATE_HEADINGS = ("date", "datetime", "datum"), ("time", "timestamp", "validtime")
_TRACES = ("t", "tr", "trace")


@frozen(eq=False)
class Table:
    """Rows of values under headings. A name matches in any header row, whatever its letter case and spaces.

    `column 1`, `column 2` and so on always name the columns by position; `numbers` also takes an index.
    """

    where: str
    """The file, and the sheet."""
    headings: tuple[tuple[str, ...], ...]
    """[column] its name, then what other header rows say of it."""
    kinds: tuple[str, ...]
    """[column] `date`, `number`, `text`, or nothing, from the first rows."""
    body: pd.DataFrame
    """Cells by line number and column index."""
    decimal: str | None = None
    """The decimal mark, if declared or evident."""
    preamble: str = ""
    """All that stands above the values."""
    advice: str = ""
    """What to declare if the table was misread, where the manifest has keys for that."""

    def __len__(self) -> int:
        return len(self.body)

    def __contains__(self, name: str) -> bool:
        return cells.key(name) in self._columns

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(each[0] for each in self.headings)

    def place(self, row: int) -> str:
        return f"{self.where}, line {self.body.index[row]}"

    def texts(self, name: str) -> list[str]:
        return list(self._texts(self._index(name)))

    def numbers(self, name: str | int, missing: Collection[float | str] = (), traces: bool = False) -> Floats:
        """NaN for blanks, for words such as NA, and for the `missing` marks. With `traces`, T stands for zero."""
        column = self._index(name) if isinstance(name, str) else name
        written = self.body[column].to_numpy()
        marks = [cells.text(mark).casefold() for mark in missing]
        values = written.astype(float) if written.dtype.kind in "fiu" else self._parse(column, marks, traces)
        flags = [flag for mark in marks if (flag := cells.number(mark, ".")) is not None]
        return np.where(np.isin(values, flags) | np.isinf(values), np.nan, values)

    def dates(self, name: str | None = None, date_format: str | None = None) -> Days:
        """The day of each row, from the named column or else from those that hold dates."""
        return self.stamps(name, date_format).times.astype("datetime64[D]")

    def spans(self, first: str, last: str, date_format: str | None = None) -> tuple[Days, Days]:
        """Two columns of dates, of which either can settle the order of day and month."""
        written = np.array(self.texts(first) + self.texts(last), object)
        stamps = parse_stamps(written, date_format, lambda row: self.place(row % len(self)), self.advice)
        days = stamps.times.astype("datetime64[D]")
        return days[: len(self)], days[len(self) :]

    def stamps(self, name: str | None = None, date_format: str | None = None) -> Stamps:
        """Like `dates`, with the time of day."""
        column = self._index(name) if name else self._date_column()
        if column is None or (
            column in (self.part("year"), self.part("day")) and self.kinds[column] != "date" and self.has_date_parts
        ):
            stamps = Stamps(self._days_from_parts().astype("datetime64[s]"))
        else:
            stamps = parse_stamps(self._texts(column), date_format, self.place, self.advice)
        return self._with_time_of_day(stamps, column)

    def only(self, name: str, wanted: str) -> "Table":
        """The rows that have this text in the named column."""
        found = self.texts(name)
        if not (chosen := np.array([cells.key(cell) == cells.key(wanted) for cell in found])).any():
            raise InputError(f"{self.where}: no row has {wanted!r} in column {name!r}; {suggest(wanted, set(found))}")
        return self.subset(chosen)

    def subset(self, chosen: Bools) -> "Table":
        return evolve(self, body=self.body[chosen])

    @cached_property
    def _columns(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for column, (name, *others) in enumerate(self.headings):
            for alias in dict.fromkeys(
                map(cells.key, [*others, *(f"{name}({other.strip('()[]')})" for other in others)])
            ):
                found.setdefault(alias, []).append(column)
        names = [cells.key(name) for name in self.names]
        positions = {f"column{column + 1}": [column] for column in range(len(names))}
        return (
            found | positions | {name: [column for column, each in enumerate(names) if each == name] for name in names}
        )

    def _index(self, name: str) -> int:
        found = self._columns.get(cells.key(name))
        if not found:
            garbled = max(name, default="") > "ÿ" >= max("".join(self.names)) > "~"
            advice = 'declare its encoding, such as "cp1251"' if garbled else suggest(name, self.names)
            raise InputError(f"{self.where}: there is no column {name!r}; {advice}{self.advice}")
        if not all(self.body[column].equals(self.body[found[0]]) for column in found[1:]):
            numbers = " and ".join(str(column + 1) for column in found)
            raise InputError(f"{self.where}: columns {numbers} are both headed {name!r}; give each its own name")
        return found[0]

    def _texts(self, column: int) -> Texts:
        written = self.body[column].to_numpy()
        if pd.api.types.infer_dtype(written, skipna=False) == "string":
            return np.array(list(map(str.strip, written)), object)
        codes, distinct = pd.factorize(written, use_na_sentinel=False)
        return np.array([cells.text(cell) for cell in distinct.tolist()], object)[codes]

    def _parse(self, column: int, marks: Collection[str], traces: bool) -> Floats:
        codes, distinct = pd.factorize(self.body[column].to_numpy(), use_na_sentinel=False)
        spellings = [cell.strip() for cell in distinct if isinstance(cell, str)]
        evident = cells.decimal_marks(spellings)
        decimal = next(iter(evident)) if len(evident) == 1 else self.decimal
        if (
            not decimal
            and not evident
            and not any("," in cell or re.fullmatch(r"[-−+]?[1-9]\d\d", cell) for cell in spellings)
        ):
            decimal = "."  # Only beside a bare 987 might 1.234 be a thousand and more.
        values = np.empty(len(distinct))
        for code, cell in enumerate(distinct):
            word = unicodedata.normalize("NFC", cells.text(cell)).casefold()
            if word in cells.GAPS or word in marks or (traces and word in _TRACES):
                values[code] = 0 if word in _TRACES and word not in marks else np.nan
                continue
            usable = "." if isinstance(cell, float) else ".," if len(evident) > 1 else decimal or ".,"
            readings = {value for mark in usable if (value := cells.number(word, mark)) is not None}
            if len(readings) != 1:
                advice = (
                    'can be read two ways; declare decimal = "." or ",", or save the numbers with a decimal point'
                    if readings
                    else "is not a number; write the number alone or, if it marks a gap, list it under `missing`"
                )
                row, name = int(np.argmax(codes == code)), self.names[column]
                raise InputError(f"{self.place(row)}, column {name[:60]!r}: {cells.text(cell)[:60]!r} {advice}")
            values[code] = readings.pop()
        return values[codes]

    def part(self, part: str) -> int | None:
        """The column that holds this part of the date, such as `year` or `hour`."""
        return next((at for at, name in enumerate(self._parts) if re.fullmatch(cells.DATE_PARTS[part], name)), None)

    @cached_property
    def _parts(self) -> list[str]:
        """[column] its heading. If none names the date, a column of years and the small numbers after it are one."""
        names = [cells.key(name) for name in self.names]
        if "date" in self.kinds or any(re.fullmatch(cells.ANY_DATE_PART, name) for name in names):
            return names
        sample = self.body.iloc[:400, :12].map(lambda cell: cells.number(cells.text(cell), ".")).astype(float)

        def counts(column: int, lowest: int, highest: int) -> bool:
            """One mistyped date in ten is left for the message that names its line."""
            return column < sample.shape[1] - 1 and bool(sample[column].isin(range(lowest, highest + 1)).mean() >= 0.9)

        def repeats(last: int) -> bool:
            return bool(sample.duplicated(list(range(last + 1))).mean() > 0.25)

        # Under headings, numbers near 2000 may be elevations; only years repeat from row to row.
        years = (column for column in range(sample.shape[1]) if counts(column, 1800, 2300))
        for year in (each for each in years if names[0] == "column1" or sample[each].nunique() < len(sample) / 20):
            if counts(year + 1, 1, 12) and counts(year + 2, 1, 31):
                hour = counts(year + 3, 0, 24) and repeats(year + 2)
                minute = hour and counts(year + 4, 0, 59) and (repeats(year + 3) or sample[year + 4].nunique() == 1)
                return [*names[:year], "year", "month", "day", *["hour"] * hour, *["minute"] * minute]
            if counts(year + 1, 1, 366) and sample[year + 1].max() > 12 and (sample[year + 1].diff() == 1).mean() > 0.5:
                return [*names[:year], "year", "doy"]
        return names

    @property
    def has_date_parts(self) -> bool:
        year, month, day, ordinal = (self.part(part) is not None for part in ("year", "month", "day", "day of year"))
        return year and (ordinal or (month and day))

    @property
    def date_columns(self) -> list[int]:
        """Those that hold dates; but one headed `date` or the like goes before others, such as `sunrise`."""
        dated = [column for column, kind in enumerate(self.kinds) if kind == "date"]
        headed = ([at for at in dated if cells.key(self.names[at]) in names] for names in _DATE_HEADINGS)
        return next(filter(None, headed), dated)

    def _date_column(self) -> int | None:
        """None if the date is split over several columns."""
        dated = self.date_columns
        named = [column for column, name in enumerate(self.names) if cells.DATE_NAMES.search(cells.key(name))]
        if len(dated) > 1 and not all(self.body[column].equals(self.body[dated[0]]) for column in dated):
            options = ", ".join(repr(self.names[column]) for column in dated)
            raise InputError(f"{self.where}: several columns hold dates ({options}); declare date_column")
        if not dated and self.has_date_parts:
            return None
        compact = [
            i for i, cell in enumerate(self.body.iloc[0]) if re.fullmatch(r"(1[89]|20)\d{6,12}", cells.text(cell))
        ]
        if found := dated or [column for column in compact if column in named] or compact or named:
            return found[0]
        raise InputError(
            f"{self.where}: none of the columns ({', '.join(self.names)[:300]}) holds dates; declare date_column and "
            'date_format, or column_names such as ["day", "month", "year", "flow"], and year if no column gives it'
        )

    def _days_from_parts(self) -> Days:
        year, month, day, ordinal = (self.part(part) for part in ("year", "month", "day", "day of year"))
        years = full_year(self.numbers(year or 0))
        if month is not None and day is not None:
            codes, words = pd.factorize(self._texts(month))
            days = calendar_days(years, np.array([month_number(word) for word in words])[codes], self.numbers(day))
        else:
            first = calendar_days(years, np.ones(len(self)), np.ones(len(self)))
            days = first + np.nan_to_num(self.numbers(ordinal or 0)).clip(0, 367).astype(int) - 1
            days[days.astype("datetime64[Y]") != first.astype("datetime64[Y]")] = np.datetime64("NaT")
        if (bad := np.isnat(days)).any():
            raise InputError(
                f"{self.place(int(bad.argmax()))}: there is no such day; correct it or remove the row{self.advice}"
            )
        return days

    def _with_time_of_day(self, stamps: Stamps, date_column: int | None) -> Stamps:
        hour, minute = self.part("hour"), self.part("minute")
        clock = next((i for i, cell in enumerate(self.body.iloc[0]) if re.match(r"\d\d?:\d\d", cells.text(cell))), None)
        if clock is not None and clock != self.part("clock") and date_column is not None and clock != date_column + 1:
            clock = None
        column = hour if clock is None else clock
        if column is None or (stamps.times != stamps.times.astype("datetime64[D]")).any():
            return stamps
        clocks = self._texts(column)
        if clock is None and minute is not None:
            clocks = np.array([f"{h}:{m:0>2}" for h, m in zip(clocks, self._texts(minute), strict=True)], object)
        elif clock is None and max(map(len, set(clocks))) > 2:
            clocks = np.array([cell.zfill(4) for cell in clocks], object)
        return with_clock(stamps.times, clocks, self.place)
