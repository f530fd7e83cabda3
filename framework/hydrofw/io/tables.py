"""Delimited text and workbooks, as people save them, to tables."""

import csv
import io
import math
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd
from attrs import evolve

from hydrofw.contracts.digest import files_of
from hydrofw.contracts.errors import InputError, located, suggest
from hydrofw.io import cells, limits
from hydrofw.io.columns import TableFormat
from hydrofw.io.layout import Layout, Rows, find_layout, find_separator, split_lines
from hydrofw.io.table import Table

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252", "latin_1"]
"""A table has too few letters to tell code pages apart, so others are declared."""
_SPLIT = "split it into several files"
_SAMPLE_ROWS = 400
_METADATA_LINES = 5_000
_OTHER_FORMATS = {
    r"\s*[{<]": "JSON or XML; export it as CSV or, from the USGS, with format=rdb",
    r"\w{11}\d{6}[A-Z]{2}\w\w[-\d ]{5}": "GHCN-Daily's fixed-width format; download the station as CSV",
}


def read_table(path: Path) -> Table:
    """The table in a file; of a workbook's sheets, the longest."""
    return max(read_tables(path), key=len)


def read_tables(path: Path, declared: TableFormat | None = None) -> list[Table]:
    """A table for each sheet of each file that the path or pattern stands for, with the rows that are declared."""
    if not (files := files_of(path)):
        advice = "name a file in it, or a pattern such as *.csv" if path.is_dir() else "check the path"
        raise InputError(f"{path}: {'this is a folder' if path.is_dir() else 'there is no such file'}; {advice}")
    advice = ". If the table is misread, declare first_line and column_names" if declared else ""
    declared = declared or TableFormat()
    tables = [evolve(table, advice=advice) for file in files for table in _tables(file, declared)]
    for name, wanted in declared.rows.items():
        tables = [table.only(name, wanted) for table in tables]
    return tables


def _tables(file: Path, declared: TableFormat) -> list[Table]:
    workbook = file.suffix.lower() in WORKBOOKS
    with located(str(file)):
        if not (size := file.stat().st_size):
            raise InputError("the file is empty; export it again")
        limits.refuse_over(limits.WORKBOOK_BYTES if workbook else limits.TABLE_BYTES, size, "bytes", _SPLIT)
        try:
            found = [table for table in (_sheets if workbook else _delimited)(file, declared) if len(table)]
        except (OSError, csv.Error, pd.errors.ParserError) as error:
            raise InputError(f"cannot be read as a table ({str(error).strip()}); save it again as CSV") from None
        if not found:
            below = f" from first_line = {declared.first_line} on" if declared.first_line else ""
            raise InputError(
                f"found no rows of values{below}; a table has two columns or more, with a row of names and then a row "
                "for each date or item"
            )
    return found


def _delimited(file: Path, declared: TableFormat) -> Iterator[Table]:
    encoding = declared.encoding
    allowed = [encoding] if encoding else ENCODINGS
    decoded = charset_normalizer.from_bytes(file.read_bytes(), cp_isolation=allowed, threshold=100).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError(f"this is not text in {encoding or 'a usual encoding'}; save it as CSV in UTF-8")
    for start, what in _OTHER_FORMATS.items():
        if re.match(start, text[:100]):
            raise InputError(f"this is {what}")
    lines = re.split(r"\r\n|\n|\r", text[: 20 * limits.LINE_CHARACTERS], maxsplit=_METADATA_LINES)[:_METADATA_LINES]
    skipped = (declared.first_line or 1) - 1
    numeric = (at for at, line in enumerate(lines) if at >= skipped and re.match(r"(?!#)\D*\d", line))
    lines = lines[: next(islice(numeric, _SAMPLE_ROWS, None), None)]
    limits.refuse_over(limits.LINE_CHARACTERS, max(map(len, lines)), "characters in a line", "is it a table?")
    separator = find_separator(lines[skipped:])
    rows = split_lines(lines, separator)
    if not (layout := _layout(rows, declared, separator == " ")):
        return
    decimal, width = declared.decimal or _decimal(rows[layout.start :]), len(layout.kinds)
    # Columns that the parser would spoil stay text: identifiers with leading zeros, and 1.234 for a thousand.
    verbatim = [
        column
        for column, kind in enumerate(layout.kinds)
        if kind != "number"
        or decimal != "."
        or any(re.match(r"0\d", "".join(row[column : column + 1])) for row in rows[layout.start :])
    ]
    # The spare column catches rows that run past the header.
    columns = range(width + 1)
    gaps = ["NA", "NaN"] if separator == " " else ["NA", "NaN", ""]
    values = re.split(r"\r\n|\n|\r", text, maxsplit=layout.start)[-1] if layout.start else text
    body = pd.read_csv(
        io.BytesIO(f"{separator.join(map(str, columns))}\n{values}".encode()),
        sep=r"\s+" if separator == " " else separator,
        usecols=columns,
        index_col=False,
        dtype=dict.fromkeys(verbatim, object),
        keep_default_na=False,
        na_values={str(column): gaps for column in columns if column not in verbatim},
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
    ).set_axis(columns, axis="columns")
    table = _table(str(file), rows, layout, body, decimal)
    _refuse_ragged(table, body.loc[table.body.index, width], separator)
    yield table


def _sheets(file: Path, declared: TableFormat) -> Iterator[Table]:
    from python_calamine import CalamineError, CalamineWorkbook

    sheet, sample = declared.sheet, (declared.first_line or 0) + _SAMPLE_ROWS
    try:
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                unpacked = sum(part.file_size for part in archive.infolist())
            limits.refuse_over(limits.TABLE_BYTES, unpacked, "unpacked bytes", _SPLIT)
        with CalamineWorkbook.from_path(file) as workbook:
            names = workbook.sheet_names
            chosen = [name for name in names if sheet is None or cells.key(name) == cells.key(sheet)]
            if sheet and not chosen:
                raise InputError(f"there is no sheet {sheet!r}; {suggest(sheet, names)}")
            sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in chosen]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot be read as a workbook ({error}); save it again as .xlsx or CSV") from None
    for each in sheets:
        size = math.prod(last + 1 for last in each.end or ())
        limits.refuse_over(limits.SHEET_CELLS, size, f"cells in sheet {each.name!r}", "delete any far from the table")
        content = each.to_python(skip_empty_area=False)
        where, rows = f"{file}, sheet {each.name!r}", [[cells.text(cell) for cell in row] for row in content[:sample]]
        if layout := _layout(rows, declared):
            typed = [[cell for cell in row if isinstance(cell, str)] for row in content[layout.start : sample]]
            body = pd.DataFrame(content[layout.start :], dtype=object).reindex(columns=range(len(layout.kinds)))
            yield _table(where, rows, layout, body, declared.decimal or _decimal(typed))


def _layout(rows: Rows, declared: TableFormat, spaced: bool = False) -> Layout | None:
    limits.refuse_over(limits.COLUMNS, max(map(len, rows), default=0), "columns", "keep those you need")
    return find_layout(rows, spaced, declared.first_line, declared.column_names)


def _decimal(rows: Rows) -> str | None:
    marks = cells.decimal_marks({cell for row in rows[:100] for cell in row[:100]})
    return marks.pop() if len(marks) == 1 else None


def _table(where: str, rows: Rows, layout: Layout, body: pd.DataFrame, decimal: str | None) -> Table:
    """Without empty rows, comments, repeated headers, and whatever stands under the last row of values."""
    body.index += layout.start + 1
    unanchored = body[body[layout.anchor].isna() | (body[layout.anchor] == "")]
    body = body.drop(unanchored.index[(unanchored.isna() | (unanchored == "")).all(axis=1)])
    anchors = body[layout.anchor].to_numpy()
    if anchors.dtype == object:
        doubtful = np.flatnonzero(~np.strings.isdigit(anchors.astype("U1")))
    else:
        doubtful = np.flatnonzero(pd.isna(anchors))
    header = {tuple(filter(None, row)) for row in rows[: layout.start]}
    keep, last = np.ones(len(body), bool), len(body) - 1
    for index, written in zip(doubtful[::-1], body.iloc[doubtful[::-1]].to_numpy(), strict=True):
        row = [cells.text(cell) for cell in written]
        filled, anchor = tuple(filter(None, row)), cells.kind(row[layout.anchor])
        expected = layout.kinds[layout.anchor]
        footer = index == last and anchor != expected and (bool(anchor) or expected == "date")
        if not filled or filled in header or cells.is_comment(filled[0]) or filled == ("\x1a",) or footer:
            keep[index], last = False, last - (index == last)
    preamble = "\n".join(" ".join(row) for row in rows[: layout.start])
    return Table(where, layout.headings, layout.kinds, body.loc[keep, : len(layout.kinds) - 1], decimal, preamble)


def _refuse_ragged(table: Table, spare: "pd.Series[float]", separator: str) -> None:
    """A row with a value too many or too few would put numbers under the wrong heading."""
    last = table.body[len(table.names) - 1]
    if table.kinds[-1] != "text":
        for line, cell in spare.dropna().items():
            if cells.kind(cells.text(cell)) == "number":
                cause = (
                    "Decimal commas need ; or tabs between cells"
                    if separator == ","
                    else "Name every column, or declare column_names"
                )
                raise InputError(f"line {line} has more values than headings. {cause}")
    if separator == " " and len(table.names) > 2 and table.kinds[-1] != "text" and (short := last == "").any():
        raise InputError(
            f"line {short.idxmax()} has fewer values than headings; between spaces, write NA in each gap, and put "
            "quotes around a heading of several words or declare column_names"
        )
