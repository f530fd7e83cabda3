"""The [basin] table of a drafted manifest, from maps or from a table of elevation bands."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from attrs import frozen

from hydrofw.basin.land_classes import LAND_CLASSES
from hydrofw.contracts.errors import InputError
from hydrofw.drafting.metadata import Site
from hydrofw.drafting.vocabulary import words
from hydrofw.drafting.writing import UNKNOWN, Entry, Line, one_of
from hydrofw.io.cells import YEAR
from hydrofw.io.table import Table

if TYPE_CHECKING:
    from hydrofw.drafting.outlines import Outline

RASTERS = (".tif", ".tiff", ".asc", ".img", ".vrt", ".hgt")
VECTORS = (".shp", ".gpkg", ".geojson")
_ELEVATION = r"elev|\balt|height|höhe|\bz\b"
_WORDS = {
    "debris": "debris|schutt",
    "ice_thickness": "thick",
    "flow_directions": r"direction|\b(f|flow|flw)? ?dir\b|\bldd\b|\bd8\b",
    "unused": r"\bf?acc|flow ?acc|soil|slope|aspect|shade|station|gauge|network"
    r"|\b(rivers|streams|^river|^stream) *$|channel",
    "dem": rf"dem\b|dgm|dtm|dhm|mnt|srtm|topo|{_ELEVATION}",
    "glaciers": r"glaci|gletscher|\b(rgi|sgi)|glims|\bice\b",
    "land_cover": r"cover|land ?use|\blc\b|lulc|globeland|veget",
    "outline": r"outline|basin|catchment|watershed|boundary|\broi\b|mask",
}
"""In the names of maps, tried in this order."""
_NO_BASIN = "found no DEM or bands; write a CSV file of elevation_m and area_km2, if need be of one row"
_RASTERS_ONLY = ("ice_thickness", "flow_directions", "dem", "land_cover")


@frozen
class BasinDraft:
    lines: list[Line]
    has_dem: bool = False
    has_outline: bool = False
    outlines: Sequence["Outline"] = ()
    area_km2: float = 0
    """Zero if unknown."""
    needs_area: bool = False
    """Whether the bands give only shares of the area."""

    def outline_of(self, file: Path) -> "Outline | None":
        """The one outline in the folder of a gauge's or a station's file."""
        beside = [outline for outline in self.outlines if outline.file.parent == file.parent]
        return beside[0] if len(beside) == 1 else None


def is_band_table(table: Table) -> bool:
    names = "\n".join(map(words, table.names))
    has_elevation = re.search(rf"(?m)^(mean |band )?({_ELEVATION})", names)
    return bool(has_elevation and re.search("area|share|frac|percent|pct|quantile|cumul|exceed", names))


def from_bands(tables: Mapping[Path, Table], site: Site) -> BasinDraft:
    """The `site` of a gauge or a station places the basin, if it is known."""
    tables = {file: table for file, table in tables.items() if "elevation_m" in table} or tables
    bands = one_of("bands", list(tables)) if tables else Entry("bands", UNKNOWN, _NO_BASIN)
    place: list[Line] = [
        Entry(key, site[short].value, "that of the gauge or a station")
        for short, key in (("lat", "latitude"), ("lon", "longitude"))
        if short in site
    ] or [Entry("latitude", UNKNOWN, "degrees north, negative in the south")]
    if len(tables) != 1:
        return BasinDraft([bands, *place])
    [table] = tables.values()
    if "glacier_km2" in table and "lon" not in site:
        place.append("Add longitude, in degrees east, to hold the glaciers to their region's mass balance.")
    if "elevation_m" not in table:
        return BasinDraft([Entry("bands", bands.value, "head its columns elevation_m and area_km2"), *place])
    with suppress(InputError):
        return BasinDraft([bands, *place], area_km2=float(np.nansum(table.numbers("area_km2"))))
    return BasinDraft([bands, *place], needs_area=True)


def sort_maps(files: Sequence[Path]) -> dict[str, list[Path]]:
    """By the manifest's key. Maps whose names say nothing are offered for a missing DEM or outline."""
    found: dict[str, list[Path]] = {}
    for file in files:
        found.setdefault(_purpose(file), []).append(file)
    for key, suffixes in (("dem", RASTERS), ("outline", VECTORS)):
        found.setdefault(key, [file for file in found.get("", ()) if file.suffix.lower() in suffixes])
    keys = ("dem", "outline", "glaciers", "debris", "ice_thickness", "flow_directions", "land_cover")
    return {key: found[key] for key in keys if found.get(key)}


def from_maps(maps: dict[str, list[Path]]) -> BasinDraft:
    from hydrofw.drafting.outlines import read_outline

    dems = sorted(maps["dem"], key=lambda file: -file.stat().st_size)
    crs, outlines = _crs(dems[0]), list["Outline"]()
    assumed = str(crs.value) if crs else None
    for file in maps.get("outline", ()):
        with suppress(InputError):
            outlines += filter(None, [read_outline(file, dems[0], assumed)])
    # Of nested basins, the outer one's outline and the maps in its folder serve all the gauges.
    outer = [each for each in outlines if all(map(each.contains, outlines))]
    if len(outer) == 1:
        folder = outer[0].file.parent
        maps = {key: [file for file in files if folder in file.parents] or files for key, files in maps.items()}
        maps["outline"] = [outer[0].file]
    lines = [line for key, files in maps.items() for line in _map_lines(key, files, dems[0], assumed)]
    return BasinDraft(
        [*lines, *filter(None, [crs])], True, "outline" in maps, outlines, outer[0].area_km2 if outer else 0
    )


def _map_lines(key: str, files: list[Path], dem: Path, crs: str | None) -> Iterator[Line]:
    entry, files = one_of(key, files), sorted(files, key=_year, reverse=True)
    if len(files) > 1 and key != "dem" and _year(files[0]) > _year(files[1]):
        entry = Entry(key, files[0], "the latest; the others are", files[1:])
    elif len(files) == 1 and not _purpose(files[0]):
        entry = Entry(key, files[0], "its name does not say what it is")
    if key != "land_cover":
        yield entry
    elif product := next((name for name in LAND_CLASSES if name[:9] in files[0].name.lower()), None):
        yield from (entry, Entry("land_cover_classes", product))
    else:
        yield f"{files[0].name} can be the land_cover, with land_cover_classes = {{ forest = [1, 2], grass = [3] }}"
    if key == "flow_directions":
        yield _flow_codes(files[0], dem, crs)


def _flow_codes(file: Path, dem: Path, crs: str | None) -> Entry:
    """The coding under which the water runs downhill."""
    from hydrofw.basin.directions import CODES, likely_codes
    from hydrofw.basin.terrain import read_terrain
    from hydrofw.io.rasters import raster_on

    crs = "EPSG:3857" if crs == UNKNOWN else crs  # Any system in metres shows which way is down.
    with suppress(InputError):
        terrain = read_terrain(dem, None, crs)
        if codes := likely_codes(terrain, raster_on(terrain.frame, file, crs)):
            return Entry("flow_codes", next((name for name in CODES if CODES[name] == codes), list(codes)))
    return Entry("flow_codes", UNKNOWN, "paste one, or list the eight codes clockwise from north", list(CODES))


def _crs(dem: Path) -> Entry | None:
    """None if the DEM states its coordinate system."""
    from hydrofw.io.rasters import raster_frame

    with suppress(InputError):
        raster_frame(dem)
        return None
    with suppress(InputError):
        raster_frame(dem, "EPSG:4326")
        return Entry("crs", "EPSG:4326", "the DEM states no coordinate system, but its coordinates fit degrees")
    return Entry("crs", UNKNOWN, 'the DEM states no coordinate system; give one such as "EPSG:32645"')


def _purpose(file: Path) -> str:
    raster = file.suffix.lower() in RASTERS
    stem, folder = (re.sub(r"(?<!\bd)\d+", " ", words(name)) for name in (file.stem, file.parent.name))
    # A folder counts if it is named for the kind of map alone, as `glaciers` is and `Glacier Creek` is not.
    for name in (stem, folder if len(folder.split()) == 1 and not re.search(_WORDS["outline"], folder) else ""):
        for key, pattern in _WORDS.items():
            if re.search(pattern, name) and (raster or key not in _RASTERS_ONLY):
                return key
    return ""


def _year(file: Path) -> str:
    return max(re.findall(rf"(?<!\d){YEAR}(?!\d)", file.stem), default="")
