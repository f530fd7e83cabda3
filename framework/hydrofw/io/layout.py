"""Where a table lies in the first rows of a file: its separator, its block of values, and the headings above it."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise, takewhile

from attrs import frozen

from hydrofw.io.cells import ANY_DATE_PART, DATE_NAMES, GAPS, YEAR, is_comment, key, kind

SEPARATORS = ("\t", ";", "|", ",", " ")
LONGEST_METADATA = 20
"""More rows of values than this, one after another, are never passed over as metadata."""
Row = Sequence[str]
Rows = Sequence[Row]


@frozen
class Layout:
    start: int
    """Index of the first row of values."""
    anchor: int
    """The column that every such row fills: the first of dates, or else of numbers."""
    kinds: tuple[str, ...]
    """[column] what most of its cells are."""
    headings: tuple[tuple[str, ...], ...]
    """[column] its name, then what other header rows say of it."""


@frozen
class _Shape:
    """What a row of values looks like."""

    kinds: tuple[str, ...]
    anchor: int
    spaced: bool
    """Whether spaces separate the cells, so that no cell is empty and a title falls into many."""
    years: bool
    """Whether the anchors are years, which tells the rows from metadata that holds other numbers."""

    @property
    def valued(self) -> list[int]:
        return [column for column, each in enumerate(self.kinds) if each in ("date", "number")]

    def is_whole(self, row: Row) -> bool:
        cells = ((_cell(row, column), self.kinds[column]) for column in self.valued)
        return sum(map(bool, row)) > 1 and all(kind(cell) == usual or cell.casefold() in GAPS for cell, usual in cells)

    def holds(self, row: Row, above: Row) -> bool:
        """Whether this is a row of values. One with a blank or mistyped anchor must not pass for a heading."""
        cell, usual = _cell(row, self.anchor), self.kinds[self.anchor]
        if len(row) < 2 or (self.years and len(row) != len(self.kinds) and not re.fullmatch(YEAR, cell)):
            return False
        if kind(cell) == usual:
            return True
        if self.spaced and not self.valued[-1] < len(row) <= len(self.kinds):
            return False
        if not any(kind(_cell(row, column)) == self.kinds[column] == "number" for column in self.valued):
            return False
        if cell.casefold() in GAPS:
            return bool(row[0]) and not _names_date(row[0])
        return cell[0].isdigit() or (usual == "number" and _is_words(above) and not _names_date(cell))


def split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def split_lines(lines: Sequence[str], separator: str) -> list[list[str]]:
    """A row for each line. A quoted cell that runs over two lines is joined on the first."""
    whole = list(lines)
    for index in range(len(whole) - 1):
        if whole[index].count('"') % 2 and whole[index + 1].count('"') % 2 and not whole[index].startswith("#"):
            whole[index : index + 2] = f"{whole[index]} {whole[index + 1]}", ""
    rows = [split(line, separator) for line in whole]
    if separator != " ":
        return rows
    # Where columns are aligned, a single space may lie within a heading.
    width = Counter(map(len, filter(None, rows))).most_common(1)
    aligned = (re.split(r"\s{2,}|\t", line.strip()) for line in whole)
    return [
        wide if _is_words(row) and len(row) > len(wide) == width[0][0] else row
        for row, wide in zip(rows, aligned, strict=True)
    ]


def find_separator(lines: Sequence[str]) -> str:
    """The one that leaves most of the text in cells that are numbers or dates."""
    probe = [line for line in lines if line.strip(" \t,;|") and not line.startswith("#")][-30:]

    def readable(separator: str) -> int:
        rows = [row for line in probe if len(row := split(line, separator)) > 1]
        return sum(len(cell) for row in rows for cell in row if _is_value(cell) and not cell.endswith(","))

    return max(SEPARATORS, key=readable)


def find_layout(
    rows: Rows, spaced: bool = False, first_line: int | None = None, names: Sequence[str] = ()
) -> Layout | None:
    """The block of values is found first, and then its headings. None if no column holds dates or numbers."""
    lines = range((first_line or 1) - 1, len(rows))
    filled = [line for line in lines if any(rows[line]) and not is_comment(rows[line][0])]
    if not (shape := _shape([rows[line] for line in filled], spaced)):
        return None
    start = filled[0 if first_line else _start([rows[line] for line in filled], shape)]
    headings: list[tuple[str, ...]] = [(name,) for name in names]
    headings = headings or _headings(rows[:start], rows[start:], shape)
    width = max(len(headings), shape.anchor + 1)
    headings += [()] * (width - len(headings))
    named = tuple(each or (f"column {column + 1}",) for column, each in enumerate(headings))
    return Layout(start, shape.anchor, (shape.kinds + ("",) * width)[:width], named)


def _shape(rows: Rows, spaced: bool) -> _Shape | None:
    """From the last rows, which lie furthest from any metadata."""
    rows = [row for row in rows if len(row) > 1 and any(map(_is_value, row))]
    dated = list(takewhile(lambda row: kind(row[0]) == "date", rows[:-31:-1]))
    rows = dated if 1 < len(dated) < len(rows) / 2 else rows[len(rows) // 2 :][-30:]
    columns = [[_cell(row, column) for row in rows] for column in range(max(map(len, rows), default=0))]
    kinds = tuple(map(_usual_kind, columns))
    steady = [column for column, cells in enumerate(columns) if 2 * sum(map(bool, cells)) > len(cells)]
    anchor = next((column for wanted in ("date", "number") for column in steady if kinds[column] == wanted), None)
    if anchor is None:
        return None
    years = [cell for cell in columns[anchor] if re.fullmatch(YEAR, cell)]
    return _Shape(kinds, anchor, spaced, len(years) - len(set(years)) >= len(rows) / 2)


def _start(rows: Rows, shape: _Shape) -> int:
    """Metadata may hold rows that look like values, but they are few, form no series, and more text follows them."""
    held = [shape.holds(row, above) for above, row in pairwise([(), *rows])]
    runs = [list(run) for holds, run in groupby(range(len(rows)), held.__getitem__) if holds]
    longest = max(reversed(runs), key=len, default=[0])
    start = longest[0]
    for run, following in reversed([pair for pair in pairwise(runs) if pair[0][0] < start]):
        anchors = [_cell(rows[at], shape.anchor) for at in (*run, following[0]) if shape.is_whole(rows[at])]
        between = [row for row in rows[run[-1] + 1 : start] if not _is_words(row) or row not in rows[: run[0]]]
        # A repeated header or a one-line note interrupts a block; a new header begins one.
        interrupted = len(between) < 2 and not any(_is_words(row) or row[0].endswith(":") for row in between)
        if len(run) > LONGEST_METADATA or _is_series(anchors) or (interrupted and len(anchors) > 1):
            start = run[0]
    return start


def _is_series(anchors: Row) -> bool:
    """Whether some date lies one day, hour or month from the next; without dates, whether there are several rows."""
    if not any(kind(cell) == "date" for cell in anchors):
        return len(anchors) > 2
    parts = [[int(digits) for digits in re.findall(r"\d+", cell) if len(digits) != 4] for cell in anchors]
    years = [re.findall(YEAR, cell)[:1] for cell in anchors]
    return any(
        year == next_year and sum(abs(a - b) for a, b in zip(one, other, strict=False)) == 1
        for (one, year), (other, next_year) in pairwise(zip(parts, years, strict=True))
    )


def _headings(above: Rows, block: Rows, shape: _Shape) -> list[tuple[str, ...]]:
    """[column] what the header says of it. Without a header, the metadata describe a lone column of values."""
    columns = len(shape.kinds)
    above = [row for row in above if re.search(r"[^\W_]", "".join(row))]
    above = [row for row in above if not (is_comment(row[0]) and shape.is_whole(_uncommented(row)))]
    above = list(map(_uncommented, above))
    if shape.spaced:
        above = [_rejoined([cell for cell in row if cell], block, shape) for row in above]
    # Headings that were lined up with extra tabs.
    above = [tight if len(row) > len(tight := [*filter(None, row)]) == columns else row for row in above]
    if header := _header(above, block, shape):
        return [tuple(filter(None, (_cell(row, at) for row in header))) for at in range(max(map(len, header)))]
    if columns != 2 or shape.kinds[0] != "date" or shape.spaced:
        return [()] * columns
    facts = ([*filter(None, row)] for row in above)
    return [(), ("column 2", *(row[-1] for row in facts if _is_words(row) and not row[-1].endswith(":")))]


def _header(above: Rows, block: Rows, shape: _Shape) -> list[Row]:
    """The rows just above the values that label most columns, the row of names first."""
    widths = {len(row) for row in block if shape.holds(row, ())} | {len(shape.kinds)}
    rows: list[Row] = []
    adjacent = True
    for row in reversed(above):
        if row and row[0].endswith(":") and not all(cell.endswith(":") for cell in row if cell):
            continue  # A fact such as `Station:`, and no heading.
        if "date" in map(kind, row) or re.search(rf"\b{YEAR} [01]?\d [0-3]?\d\b", " ".join(row)):
            break
        labels = any(row[1:]) and 2 * sum(bool(_cell(row, column)) for column in shape.valued) >= len(shape.valued)
        if shape.spaced:
            fits = len(row) in widths or len(row) == shape.valued[-1] + 1
            labels &= len(row) == len(rows[0]) if rows else (fits and adjacent) or _is_header(row, shape, max(widths))
        if labels:
            rows.insert(0, row)
        elif rows:
            break
        adjacent = False

    def merit(row: Row) -> tuple[bool, int]:
        words = {cell for column in shape.valued if kind(cell := _cell(row, column)) == "text"}
        return bool(DATE_NAMES.search(key(_cell(row, shape.anchor)))), len(words)

    rows.sort(key=merit, reverse=True)
    if not rows or _names_date(_cell(rows[0], shape.anchor)):
        return rows
    # Keys with their values are rows of another width than the table.
    wider = len(rows) > 1 and all(any(row[max(widths) :]) for row in rows)
    narrower = len(rows[0]) <= shape.valued[-1] and any(map(_is_value, rows[0]))
    return [] if wider or narrower else rows


def _is_header(row: Row, shape: _Shape, width: int) -> bool:
    """Whether a row between spaces names the date and about as many columns as there are, unlike a title."""
    return _is_words(row) and _names_date(_cell(row, shape.anchor)) and abs(len(row) - width) <= 1


def _rejoined(names: Row, block: Rows, shape: _Shape) -> list[str]:
    """Headings with their bracketed units joined on again, and room for a time or an index that has no name."""
    first = block[0]
    joined: list[str] = []
    for name in names:
        if joined and (name[0] in "([" or joined[-1].count("(") > joined[-1].count(")")) and len(names) > len(first):
            joined[-1] += f" {name}"
        else:
            joined.append(name)
    clock = next((column for column, cell in enumerate(first) if re.fullmatch(r"\d\d?:\d\d\S*", cell)), None)
    if clock and len(joined) == len(first) - 1:
        joined.insert(clock, "time")
    indexed = shape.kinds[0] == "date" or all(
        row[0] == str(count) for count, row in enumerate(filter(any, block[:3]), 1)
    )
    if indexed and 0 < len(joined) == len(first) - 1 == shape.valued[-1] > 1 and not _names_date(joined[0]):
        joined.insert(0, "")
    return joined


def _uncommented(row: Row) -> Row:
    return [row[0].lstrip("# "), *row[1:]]


def _names_date(cell: str) -> bool:
    return bool(DATE_NAMES.match(key(cell)) or re.fullmatch(ANY_DATE_PART, key(cell)))


def _usual_kind(column: Sequence[str]) -> str:
    kinds = [kind(cell) for cell in column if cell.casefold() not in GAPS]
    return max(("date", "number", "text"), key=kinds.count) if kinds else ""


def _is_value(cell: str) -> bool:
    return kind(cell) in ("date", "number")


def _is_words(row: Row) -> bool:
    return sum(map(bool, row)) > 1 and not any(
        _is_value(cell) or (len(cell) > 1 and cell.casefold() in GAPS) for cell in row
    )


def _cell(row: Row, column: int) -> str:
    return row[column] if column < len(row) else ""
