"""What the columns of dated tables hold, from their headings and values."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from attrs import frozen

from hydrofw.contracts.errors import InputError
from hydrofw.drafting.vocabulary import OTHER, flow_unit_in, quantity_of, unit_in, variable_of, words
from hydrofw.io.columns import Column, Source
from hydrofw.io.series import Record
from hydrofw.io.table import Table
from hydrofw.io.units import find_unit

_PLAIN_UNITS = {"temperature": "degC", "precipitation": "mm", "pet": "mm", "discharge": "m3/s", "lai": "m2/m2"}
_SECOND_CHOICE = r"sim\w*|model\w*|\w*fc|forecast|rain\w*"
"""Simulated values give way to measured ones, and rain to all precipitation."""


@frozen(eq=False)
class Candidate:
    """A column, taken for one variable."""

    record: Record
    column: str
    variable: str
    unit: str | None
    """As the file states it."""
    doubt: str
    values: "pd.Series[float]"
    """On the days that have one; as written if the unit is not stated."""
    problem: str
    """Why it cannot be read as it stands."""

    @property
    def days(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(self.values.index)


@frozen(eq=False)
class SeriesFile:
    record: Record
    columns: dict[str, list[Candidate]]
    """By variable."""
    unnamed: list[str]
    """The columns of numbers that nothing describes."""

    @property
    def file(self) -> Path:
        return self.record.source.file


def reason(error: InputError, file: Path) -> str:
    return str(error).removeprefix(str(file)).lstrip(":, ").replace(str(file), file.name)


def read_series(record: Record) -> SeriesFile | None:
    """None for a table without dates."""
    table = record.table
    if len(dates := [table.names[at] for at in table.date_columns]) > 1:
        raise InputError(f"it has several dates to a row ({', '.join(dates)}), as forecasts and mass balances do")
    if not (dates or table.has_date_parts or any(re.search("(?i)^dat[eau]|time", name) for name in table.names)):
        return None
    parts = {table.part(part) for part in ("year", "month", "day", "hour", "minute", "day of year")}
    numeric = [each for at, each in enumerate(table.headings) if table.kinds[at] in ("number", "") and at not in parts]
    found = {each[0]: _variable(each, table) for each in numeric if any(table.texts(each[0]))}
    # A column of one value, such as a station's number, describes the site.
    site = constants(table)
    found = {name: variable for name, variable in found.items() if variable or name not in site}
    doubt, subject = "", _subject(record.source.file, table.preamble)
    if subject == OTHER and set(map(variable_of, found)) <= {None, OTHER}:
        found = {}
    elif subject and set(found.values()) <= {None, OTHER}:
        found = {name: variable or subject for name, variable in found.items()}
        doubt = f"taken for {subject} from the file's name or title"
    columns: dict[str, list[Candidate]] = {}
    for name, variable in found.items():
        if variable and variable != OTHER:
            columns.setdefault(variable, []).append(candidate(record, name, variable, doubt))
    unnamed = [name for name, variable in found.items() if not variable]
    return SeriesFile(record, {variable: _best(each) for variable, each in columns.items()}, unnamed)


def constants(table: Table) -> dict[str, str]:
    """By heading, the value of each column that has just one."""
    return {name: table.texts(name)[0] for at, name in enumerate(table.names) if table.body[at].nunique() == 1}


def candidate(record: Record, name: str, variable: str, doubt: str = "") -> Candidate:
    table, quantity = record.table, quantity_of(variable)
    unit = unit_in(table.headings[table.names.index(name)], quantity)
    if variable == "discharge" and not unit:  # 00060 is the USGS's code for discharge in ft³/s.
        unit = "ft3/s" if "00060" in name else flow_unit_in(table.preamble.rpartition(name)[0] or table.preamble)
    try:
        values, problem = record.daily(Column(column=name, unit=unit or _PLAIN_UNITS[quantity]), quantity).dropna(), ""
    except InputError as error:
        values, problem = pd.Series(dtype=float, index=pd.DatetimeIndex([])), reason(error, record.source.file)
    return Candidate(record, name, variable, unit, doubt, values, problem)


def _variable(headings: Sequence[str], table: Table) -> str | None:
    """From a column's names or else from its unit."""
    variable = variable_of(*headings)
    if variable == "precipitation" and not unit_in(headings, "precipitation"):
        values = pd.to_numeric(pd.Series(table.texts(headings[0])), errors="coerce")
        low, high = values[values >= 0].quantile([0.1, 0.9])
        return OTHER if low > max(50, 0.9 * high) else variable  # High and steady: P stands for air pressure.
    if not variable and flow_unit_in(" ".join(headings)):
        return "discharge"
    return variable or ("temperature" if unit_in(headings, "temperature") in ("degC", "degF") else None)


def _subject(file: Path, title: str) -> str | None:
    """The variable that a file's name, its title or its folder speaks of, if they name just one."""
    lines = [re.sub(r"\b\w{1,3}\b", "", line.replace("(", " ")) for line in title.splitlines()]
    in_title = set(map(variable_of, lines)) - {None}
    if flow_unit_in(title):
        return "discharge"
    named = variable_of(re.sub("(?i)qc|quality", "", file.stem)) or (in_title.pop() if len(in_title) == 1 else None)
    return named or (folder if (folder := variable_of(file.parent.name)) != OTHER else None)


def _best(candidates: list[Candidate]) -> list[Candidate]:
    """Without second choices, and without flow that repeats another column as a depth."""
    first = [each for each in candidates if not re.search(rf"\b({_SECOND_CHOICE})\b", words(each.column))] or candidates
    volumes = [each for each in first if (unit := find_unit(each.unit or "mm", "discharge")) and not unit.depth]
    if len(volumes) == 1:
        with np.errstate(invalid="ignore", divide="ignore"):
            return volumes + [
                each for each in first if each not in volumes and not each.values.corr(volumes[0].values) > 0.999
            ]
    return first


def join_years(series: Sequence[SeriesFile]) -> list[SeriesFile]:
    """Files whose names differ only in the year that they hold become one pattern, such as `flow_????.csv`."""
    groups: dict[Path, list[SeriesFile]] = {}
    for each in series:
        days = next((found[0].days for found in each.columns.values()), pd.DatetimeIndex([]))
        name = each.file.name.replace(str(days[len(days) // 2].year), "????") if len(days) else each.file.name
        groups.setdefault(each.file.with_name(name), []).append(each)
    return [
        (len(group) > 1 and read_series(Record(Source(file=pattern)))) or group[0] for pattern, group in groups.items()
    ]


def unnamed_columns(series: Sequence[SeriesFile], variable: str) -> list[Candidate]:
    """The columns that nothing describes, first those whose values behave most like the variable's."""

    def unlikeness(column: Candidate) -> float:
        # Typical correlations of one day with the next; only temperature falls below zero.
        with np.errstate(invalid="ignore", divide="ignore"):
            persistence = np.nan_to_num(column.values.autocorr()) if len(column.values) > 2 else 0
        negative = len(column.values) > 0 and column.values.quantile(0.05) < 0
        typical = 0.2 if variable == "precipitation" else 0.9
        return abs(persistence - typical) + (negative != (variable == "temperature"))

    # Read as temperature, a column keeps its negative values.
    columns = [candidate(each.record, name, "temperature") for each in series for name in each.unnamed]
    return [candidate(each.record, each.column, variable) for each in sorted(columns, key=unlikeness)]
