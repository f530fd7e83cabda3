"""What the text of one cell can mean."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, time
from functools import lru_cache

_GAP_WORDS = "na n/a n.a. #n/a #nv nan -nan <na> null none nd n.d. missing nodata lücke m x ? . - -- --- – — * ** ***"
_USGS_REASONS = "ice eqp ssn bkw dis rat mnt fld"
GAPS = frozenset(["", *_GAP_WORDS.split(), *_USGS_REASONS.split()])
_TO_ASCII = {ord("−"): ord("-")} | {0xFEE0 + code: code for code in b"+,-.0123456789"}
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{2,3}})*\{mark}\d{{3}}(?!\d)") for mark in ".,"}
_SPACING = re.compile(r"(?<=\d)(?<!\d{4})[\s'’](?=\d{3}(?!\d))")
_WORD = r"[^\W\d]{3,10}\.?"
DATE = re.compile(
    rf"(?:{_WORD},? )??"
    rf"(\d{{1,4}}(?=[-/.年]\s?\d|[-/. ]+(?:de )?{_WORD})|\d\d?(?=st|nd|rd|th)|{_WORD})"
    r"(?:st|nd|rd|th)?(?:[-/.年 ]+(?:de )?)"
    rf"(\d\d?|{_WORD})(?:st|nd|rd|th)?(?:[-/.,月 ]+(?:de )?)(\d{{4}}|\d\d?)[日.]?",
)
"""Three parts of a date, in any order."""
STAMP = re.compile(
    rf"{DATE.pattern}(?:[T_ ,]+\d\d?(?::\d\d(?:[^\s,;|]| (?=\D))*)?)?"
    r"|\d\d?[A-Za-z]{3}\d{4}|\d{8}[/T_ ]\d\d:?\d\d\S*"
)
YEAR = r"(?:18|19|20)\d\d"
DATE_NAMES = re.compile(r"dat[eau]|time|zeit|fecha|jour|^day$|^tag$|yyyy|дата|日期|时间")
DATE_PARTS = {
    "year": "year|yr|yyyy|yy|jahr|ann[ée]e|año|ano|anno|год|年",
    "month": "month|mnth|mon|mo|mm|monat|mois|mes|mês|mese|месяц|月",
    "day": "day|dd|dy|da|tag|jour|d[ií]a|giorno|день|日",
    "day of year": "doy|dayofyear|yday|jday|julianday",
    "hour": "hour|hr|hh|stunde|heure|hora|час|时",
    "minute": "minutes?|mi|mn",
    "clock": r"time|hh:mm(:ss)?|zeit|uhrzeit|heure|hora|hour|время|time\(.*\)",
}
"""The headings of each part of a date, as `key` spells them."""
ANY_DATE_PART = "|".join(DATE_PARTS.values())


def text(cell: object) -> str:
    """A cell of any type as a user would type it."""
    if isinstance(cell, float):
        return "" if cell != cell else str(int(cell)) if cell.is_integer() else repr(float(cell))
    return cell.isoformat() if isinstance(cell, (date, time)) else str(cell).strip()


def key(name: str) -> str:
    """A heading without the differences that do not matter: case, spaces, underscores, and ³ for 3."""
    return re.sub(r"[\s_\ufeff\u200b]", "", unicodedata.normalize("NFKC", name)).casefold()


def is_comment(cell: str) -> bool:
    """Whether a row that begins with this cell is a comment, and no spreadsheet error such as #N/A or #DIV/0!."""
    return cell.startswith("#") and cell.casefold() not in GAPS and not re.fullmatch(r"#[A-Z/0]+[!?]", cell)


def number(cell: str, decimal: str) -> float | None:
    """The number that a cell spells with this decimal mark, perhaps with its thousands grouped."""
    cell, grouping = _SPACING.sub("", cell.translate(_TO_ASCII)), "," if decimal == "." else "."
    if grouping in cell:
        if not (grouped := _GROUPED[grouping].match(cell)):
            return None
        cell = grouped[0].replace(grouping, "") + cell[grouped.end() :]
        if grouping in cell:
            return None
    cell = cell.replace(decimal, ".")
    return float(cell) if _PLAIN.fullmatch(cell) else None


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that some cell can only be read with."""
    readable = (
        [mark for mark in ".," if number(cell, mark) is not None] for cell in cells if "," in cell or "." in cell
    )
    return {marks[0] for marks in readable if len(marks) == 1}


@lru_cache(maxsize=4096)
def kind(cell: str) -> str:
    """`date`, `number`, `text`, or nothing for an empty cell."""
    if not cell:
        return ""
    if number(cell, ".") is not None or number(cell, ",") is not None:
        return "number"
    return "date" if len(cell) < 60 and STAMP.fullmatch(cell) else "text"
