"""The gauges and stations of a drafted manifest: their names, places and series."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd
from attrs import evolve

from hydrofw.drafting.basin import BasinDraft
from hydrofw.drafting.metadata import Site
from hydrofw.drafting.series import Candidate, SeriesFile
from hydrofw.drafting.units import column_entry
from hydrofw.drafting.writing import UNKNOWN, Entry, Heading, Line

_UNPLACED = (Entry("x", UNKNOWN, "in the DEM's coordinate system"), Entry("y", UNKNOWN))


def gauge_lines(
    gauges: Sequence[SeriesFile],
    unnamed: Sequence[Candidate],
    sites: Mapping[Path, Site],
    basin: BasinDraft,
    precipitation: float,
) -> Iterator[Line]:
    """`unnamed` columns are offered if there is no gauge. `precipitation` is the mean in mm/d, or zero."""
    groups = [each.columns["discharge"] for each in gauges] or [list(unnamed)]
    if not basin.has_dem:  # Bands drain to one outlet.
        groups = [[column for group in groups for column in group]]
    single = len(groups) == 1
    for name, columns in zip(_names(gauges) if len(groups) == len(gauges) else ["outlet"], groups, strict=True):
        yield Heading("gauges", name)
        files = list({column.record.source.file for column in columns})
        site = sites[files[0]] if len(files) == 1 else {}
        outline = basin.outline_of(files[0]) if len(files) == 1 and not single else None
        area = site.get("area_km2") or (outline and Entry("area_km2", outline.area_km2))
        if basin.has_dem and not (single and basin.has_outline):
            if site.keys() >= {"x", "y"}:
                yield from (site["x"], site["y"])
            elif site.keys() >= {"lon", "lat"}:
                yield from (evolve(site["lon"], key="x"), evolve(site["lat"], key="y"), Entry("crs", "EPSG:4326"))
            elif outline:
                yield Entry("x", outline.outlet[0], f"the lowest point on {outline.label}")
                yield Entry("y", outline.outlet[1])
            else:
                yield from _UNPLACED
        if area or basin.needs_area:
            yield area or Entry("area_km2", UNKNOWN, "the bands give only shares of it")
        entry = column_entry("discharge", columns, None, area.value if area else single * basin.area_km2, precipitation)
        if gauges:
            yield entry
        elif columns:
            yield _question(entry, "no heading names it; delete this line if the river has no gauge")


def station_lines(
    stations: Sequence[SeriesFile],
    unnamed: Mapping[str, Sequence[Candidate]],
    sites: Mapping[Path, Site],
    basin: BasinDraft,
) -> Iterator[Line]:
    """`unnamed` has the columns to offer for each variable that the models need and no station has."""
    yield from (Heading("forcing"), Entry("use", "stations"))
    if any(_has_gaps(columns) for columns in weather_columns(stations).values()):
        rules = ["stations"] * (len(stations) > 1) + ["previous", "climatology"]
        yield Entry("fill", rules, "the weather has gaps; these rules fill them")
    if not stations:
        yield Entry("stations", UNKNOWN, "no table of precipitation and temperature was found")
    for name, station in zip(_names(stations), stations, strict=True):
        yield Heading("forcing", "stations", repeated=True)
        joined = any(columns[0].record is not station.record for columns in station.columns.values())
        yield Entry("file", station.file, "it and the files below are taken for one site" if joined else "")
        yield from [Entry("name", name)] * (name != station.file.stem and len(stations) > 1)
        site, outline = sites[station.file], basin.outline_of(station.file)
        yield site.get("elevation_m", Entry("elevation_m", UNKNOWN, "of the station, or the mean of its area"))
        if basin.has_dem and len(stations) > 1:
            if pair := next((pair for pair in (("x", "y"), ("lon", "lat")) if site.keys() >= set(pair)), ()):
                yield from (site[key] for key in pair)
            elif outline and [basin.outline_of(each.file) for each in stations].count(outline) == 1:
                yield Entry("x", outline.centroid[0], f"the centroid of {outline.label}, as for a basin mean")
                yield Entry("y", outline.centroid[1])
            else:
                yield from _UNPLACED
        for variable, columns in _station_columns(station).items():
            yield column_entry(variable, columns, station.file)
        for variable, offered in unnamed.items() if station is stations[0] else ():
            doubt = "no heading names it" if offered else "no file has it; give its file, column and unit"
            yield _question(column_entry(variable, offered, station.file), doubt)


def stations_in(series: Sequence[SeriesFile], sites: Mapping[Path, Site]) -> list[SeriesFile]:
    """The files of weather. Where a folder has one file for each variable and no two sites, they make one station."""
    folders: dict[Path, list[SeriesFile]] = {}
    for each in series:
        if weather := {name: columns for name, columns in each.columns.items() if name != "discharge"}:
            folders.setdefault(each.file.parent, []).append(evolve(each, columns=weather))
    stations = []
    for files in folders.values():
        joined = {name: columns for each in files for name, columns in each.columns.items()}
        one_site = all(sites[each.file] == sites[files[0].file] for each in files)
        one_each = len(joined) == sum(len(each.columns) for each in files)
        stations += [evolve(files[0], columns=joined)] if one_site and one_each else files
    return [each for each in stations if _station_columns(each)]


def weather_columns(stations: Sequence[SeriesFile]) -> dict[str, list[Candidate]]:
    """By variable, a column from each station that has it. Minimum and maximum count as temperature."""
    found: dict[str, list[Candidate]] = {}
    for station in stations:
        for variable, columns in _station_columns(station).items():
            if variable != "lai":
                found.setdefault(variable.partition("_")[0], []).append(columns[0])
    return found


def _has_gaps(columns: Sequence[Candidate]) -> bool:
    """Whether any column lacks a day between the first and the last of them all."""
    days = [column.days for column in columns if len(column.days)]
    span = pd.date_range(min(each[0] for each in days), max(each[-1] for each in days)) if days else ()
    return any(len(each) < len(span) for each in days)


def _station_columns(station: SeriesFile) -> dict[str, list[Candidate]]:
    """Minimum and maximum temperature serve only as a pair, and where there is no mean."""
    columns = station.columns
    extremes = "temperature" not in columns and {"temperature_min", "temperature_max"} <= columns.keys()
    return {name: each for name, each in columns.items() if extremes or "_" not in name}


def _question(entry: Entry, doubt: str) -> Entry:
    """Offers an entry's value, or its choices, in place of taking it."""
    choices = entry.choices if entry.value == UNKNOWN else [entry.value]
    return Entry(entry.key, UNKNOWN, f"{doubt}; {entry.doubt}" if choices and entry.doubt else doubt, choices)


def _names(series: Sequence[SeriesFile]) -> list[str]:
    """The files' names, or their folders' where those tell them apart better."""
    choices = [[each.file.stem for each in series], [each.file.parent.name for each in series]]
    if len(series) == 1 and re.fullmatch("(?i)discharge|flow|streamflow|runoff|q|data", choices[0][0]):
        choices.reverse()
    choices.append([f"{name}_{number}" for number, name in enumerate(choices[0], 1)])
    plain = ([re.sub(r"[^\w-]+", "_", name)[-40:].strip("_-") for name in names] for names in choices)
    return next(names for names in plain if all(names) and len({name.lower() for name in names}) == len(series))
