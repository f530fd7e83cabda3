"""The user's files, sorted by what they hold."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from attrs import evolve, frozen

from hydrofw.contracts.digest import files_of
from hydrofw.contracts.errors import InputError
from hydrofw.drafting.basin import RASTERS, VECTORS, is_band_table, sort_maps
from hydrofw.drafting.grids import GridVariable, read_grids
from hydrofw.drafting.metadata import Site, site_in_list, sites_of
from hydrofw.drafting.series import Candidate, SeriesFile, join_years, read_series, reason
from hydrofw.io import limits
from hydrofw.io.columns import Source
from hydrofw.io.series import Record
from hydrofw.io.table import Table
from hydrofw.io.tables import WORKBOOKS

TABLES = (".csv", ".tsv", ".txt", ".dat", ".rdb", ".day", ".tab", *WORKBOOKS)
GRIDS = (".nc", ".nc4")
_NOT_DATA = (".shx", ".dbf", ".prj", ".cpg", ".xml", ".toml", ".md", ".pdf", ".png", ".jpg", ".html", ".py", "")


@frozen
class Survey:
    series: list[SeriesFile]
    sites: dict[Path, Site]
    """By file of series."""
    bands: dict[Path, Table]
    maps: dict[str, list[Path]]
    """By the manifest's key."""
    grids: list[GridVariable]
    unused: dict[Path, str]
    """For each data file, the reason to give if the manifest does not name it."""


def files_in(path: Path) -> list[Path]:
    """Of a folder, all but hidden files and the results of runs."""
    if not path.is_dir():
        if not (matches := files_of(path)):
            raise InputError(f"{path}: there is no such file or folder")
        return matches
    inside = sorted(islice(path.rglob("*"), limits.FILES + 1))
    limits.refuse_over(limits.FILES, len(inside), f"or more files in {path}", "name the basin's own folder or files")
    runs = {file.parent for file in inside if file.name == "run.json"}
    visible = (
        file for file in inside if not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
    )
    return [file for file in visible if file.is_file() and runs.isdisjoint(file.parents)]


def survey(files: Sequence[Path], named: Sequence[Path]) -> Survey:
    """The `named` files are read as tables even if their endings are unknown."""

    def of(*suffixes: str) -> list[Path]:
        return [file for file in files if file.suffix.lower() in suffixes]

    notes = [file for file in of(".txt", ".md") if re.search("(?i)read.?me|licen[cs]e", file.name)]
    strange = [file for file in files if file.suffix.lower() not in (*TABLES, *GRIDS, *RASTERS, *VECTORS, *_NOT_DATA)]
    unused = dict.fromkeys(strange, "its ending is unknown; if it is a table, name the file itself")
    tables = [*of(*TABLES), *(file for file in strange if file in named)]
    series, others = _tables([file for file in tables if file not in notes], unused)
    grids, maps = read_grids(of(*GRIDS), unused), sort_maps(of(*RASTERS, *VECTORS))
    sites = sites_of(series, others.values(), notes)
    others = {
        file: table for file, table in others.items() if not any(site_in_list(each.file, table) for each in series)
    }
    bands = {file: table for file, table in others.items() if is_band_table(table)}
    unused |= dict.fromkeys([*others, *of(*RASTERS, *VECTORS)], "its purpose is not clear")
    if not (series or bands or "dem" in maps or grids):
        why = "".join(f"\n  {file.name}: {reason}" for file, reason in islice(unused.items(), 10))
        raise InputError(f"found no DEM, band table, dated table or grid of weather; name one basin's files{why}")
    unused |= dict.fromkeys(bands, "another file gives the elevations")
    unused |= {file: f"another {key} was chosen" for key in maps for file in maps[key]} if "dem" in maps else {}
    unused |= dict.fromkeys(maps.get("land_cover", ()), "its land_cover_classes are unknown")
    unused |= {file: "other files give the weather" for each in grids for file in each.files}
    for each in series:
        unnamed = f"found no weather or discharge in {', '.join(each.record.table.names[:12])}"
        unused[each.file] = "other files give the weather" if each.columns else unnamed
    series = [_without_poor_columns(each, series, unused) for each in series]
    return Survey(series, sites, bands, maps, grids, unused)


def _tables(files: Sequence[Path], unused: dict[Path, str]) -> tuple[list[SeriesFile], dict[Path, Table]]:
    """The files of series, and the other tables."""
    limits.refuse_over(limits.TABLES, len(files), "tables", "name the basin's own files")
    series, others = [], {}
    for file in files:
        try:
            record = Record(Source(file=file))
            if found := read_series(record):
                series.append(found)
            else:
                others[file] = record.table
        except InputError as error:
            unused[file] = reason(error, file)
    return join_years(series), others


def _without_poor_columns(file: SeriesFile, series: Sequence[SeriesFile], unused: dict[Path, str]) -> SeriesFile:
    """Leaves out empty columns. If another file has the variable whole, unreadable and sparse ones go too."""

    def fault(column: Candidate) -> str:
        days = column.days
        if column.problem or not len(days):
            return column.problem or f"column {column.column!r} is empty"
        sparse = column.variable not in ("discharge", "lai") and len(days) < (days[-1] - days[0]).days / 2
        return f"column {column.column!r} has no value on most days" if sparse else ""

    kept = dict(file.columns)
    for variable, columns in file.columns.items():
        empty = not any(len(column.days) or column.problem for column in columns)
        whole = not all(fault(other) for each in series for other in each.columns.get(variable, ()))
        if empty or (whole and all(map(fault, columns))):
            unused[file.file] = fault(kept.pop(variable)[0])
    return evolve(file, columns=kept)
