"""The blocks that a page is made of. All text is plain text; the template escapes it."""

import math
from collections.abc import Iterable, Sequence

from attrs import frozen


@frozen
class Cell:
    """A table cell with more to it than text."""

    text: str
    numeric: bool = False
    strong: bool = False
    flagged: bool = False
    colour: str = ""
    """Shown as a dot before the text."""
    link: str = ""
    """A path relative to the page."""


@frozen
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    """Text, or a `Cell`."""
    title: str = ""
    caption: str = ""


@frozen
class Key:
    """A legend entry. Its mark is `line`, `dashed`, `dot` or `area`."""

    label: str
    colour: str
    mark: str


@frozen
class Scale:
    """A map's colour bar."""

    colours: Sequence[str]
    low: str
    high: str


@frozen
class Chart:
    """Made by `figures.chart`. Titles and legends belong to the page, so they wrap and take any script."""

    title: str
    image: str
    span: str
    """`wide`, `half` or `third` of the page."""
    keys: Sequence[Key] = ()
    scale: Scale | None = None
    caption: str = ""


@frozen
class Callout:
    """A finding that stands out. Its tone is `good`, `doubtful`, `bad` or `plain`."""

    headline: str
    details: Sequence[str] = ()
    tone: str = "good"


@frozen
class Bullets:
    items: Sequence[str]


@frozen
class Code:
    text: str


@frozen
class Group:
    """Blocks under a subheading, which the reader can fold."""

    title: str
    blocks: Sequence["Block"]
    folded: bool = False


Block = str | Table | Chart | Callout | Bullets | Code | Group
"""A string is a paragraph."""


@frozen
class Section:
    title: str
    blocks: Sequence[Block]


def section(title: str, blocks: Sequence[Block], introduction: str = "") -> Section | None:
    """No section if there is nothing to show."""
    return Section(title, [introduction, *blocks] if introduction else blocks) if blocks else None


def number(value: float, form: str = "", *, strong: bool = False) -> Cell:
    return Cell(figure(value, form), numeric=True, strong=strong)


def figure(value: float, form: str = "") -> str:
    """A number in print: by a format such as `+.1f`, or else to three significant digits or the nearest unit."""
    if not math.isfinite(value):
        return "–"
    text = format(value, form or (",.0f" if abs(value) >= 99.95 or not value else "#.3g"))
    return text.replace("-", "−") if text.strip("+-0.") else text.lstrip("+-")


def listing(words: Iterable[str]) -> str:
    """`a, b and c`."""
    *most, last = words
    return f"{', '.join(most)} and {last}" if most else last
