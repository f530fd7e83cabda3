"""Where a station or gauge is, from the lines above its values, a list of stations or a read-me file."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from hydrofw.contracts.errors import InputError
from hydrofw.drafting.series import SeriesFile, constants
from hydrofw.drafting.writing import Entry
from hydrofw.io.table import Table

Site = dict[str, Entry]
"""What is known of a station or a gauge, by the manifest's key."""
_LABELS = {
    "x": "x|easting",
    "y": "y|northing",
    "lon": "lon|long|longitude",
    "lat": "lat|latitude",
    "elevation_m": "elevation|altitude|elev|alt|height|höhe|z",
    "area_km2": r"(?:area|einzugsgebiet)(?=[^\n]*km)",
}
_NUMBER = r"-?\d+(?:\.\d+)?"


def site_in_text(text: str, doubt: str = "") -> Site:
    """From lines such as `Altitude (m): 1800` or from a row of labels above a row of numbers."""
    rows = [line.split() for line in text.splitlines()]
    for labels, values in pairwise(rows):
        if len(labels) == len(values) > 1:
            text += "".join(f"\n{label}: {value}" for label, value in zip(labels, values, strict=True))
    found = {}
    for key, label in _LABELS.items():
        match = re.search(rf"(?i)\b(?:{label})(?![a-z])(?:km2|[^\d\n:=]){{0,20}}[:=]\s*({_NUMBER})([^\n]*)", text)
        # Feet, thousands marks and degrees with minutes are left for the user to convert.
        if match and not re.search(r"(?i)\b(ft|feet)\b", match[0]) and not re.match(r"[,']\d|°? *\d", match[2]):
            south_or_west = key in ("lon", "lat") and re.match(r"[° ]*[SW]\b", match[2])
            found[key] = -abs(float(match[1])) if south_or_west else float(match[1])
    return {key: Entry(key, value, doubt) for key, value in found.items() if value > -999 or key in ("x", "y")}


def _site_in_cells(cells: dict[str, str]) -> Site:
    return site_in_text("\n".join(f"{heading.replace('_', ' ')}: {cell}" for heading, cell in cells.items()))


def site_in_list(file: Path, table: Table) -> Site:
    """From the row of a list of stations that names this file."""
    for name in table.names[:3]:
        with suppress(InputError, ValueError):
            row = [cell.casefold() for cell in table.texts(name)].index(file.stem.casefold())
            return _site_in_cells({heading: table.texts(heading)[row] for heading in table.names})
    return {}


def _site_in_notes(file: Path, notes: Sequence[Path]) -> Site:
    """From the read-me files beside this file."""
    site: Site = {}
    for note in notes:
        if note.parent == file.parent:
            with note.open(encoding="utf-8", errors="replace") as text:
                site |= site_in_text(text.read(10_000), f"taken from {note.name}")
    return site


def sites_of(series: Sequence[SeriesFile], lists: Collection[Table], notes: Sequence[Path]) -> dict[Path, Site]:
    """By file. A read-me file is not used where several sites in its folder have the same variable."""
    sites = {}
    for each in series:
        beside = (other for other in series if other is not each and other.file.parent == each.file.parent)
        alone = all(each.columns.keys().isdisjoint(other.columns) for other in beside)
        sites[each.file] = (
            _site_in_notes(each.file, notes if alone else ())
            | site_in_text(each.record.table.preamble)
            | _site_in_cells(constants(each.record.table))
        )
        for table in lists:
            sites[each.file] |= site_in_list(each.file, table)
    return sites
