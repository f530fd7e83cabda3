"""Polygons from shapefiles, GeoPackages and GeoJSON, or from rasters that mark them."""

from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import pyproj
import shapely
from numpy.typing import NDArray
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio import features

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.errors import InputError, located
from hydrofw.io import glims, limits
from hydrofw.io.rasters import Frame, bounds_in, read_raster, system_of

Polygons = NDArray[Any]

RASTER_SUFFIXES = (".tif", ".tiff", ".asc", ".txt", ".img", ".bil", ".map")


def read_polygons(path: Path, onto: Frame, crs: str | None = None) -> Polygons:
    """The valid, single polygons that reach into a frame, whole and in its coordinate system.

    `crs` serves if the file states none. In a raster, each patch of one value above zero is a polygon.
    """
    shapes, system, _ = _shapes(path, onto, crs)
    return _within(onto, shapes, system)


def read_glacier_polygons(
    path: Path, onto: Frame, crs: str | None, line_type: str, year: int | None
) -> tuple[Polygons, list[str]]:
    """Like `read_polygons`, with notes. A GLIMS file gives that line type, from the surveys nearest the year."""
    shapes, system, fields = _shapes(path, onto, crs)
    notes: list[str] = []
    if "line_type" in fields and shapes.size:
        with located(str(path)):
            shapes, notes = glims.one_survey(shapes, fields, line_type, year)
    return _within(onto, shapes, system), notes


def _within(onto: Frame, shapes: Polygons, system: str) -> Polygons:
    """The valid polygons among the shapes that reach into the frame, in its system. Closed lines count as polygons."""
    parts = _parts(shapes)
    enclosed = _parts(np.array([shapely.polygonize(parts[shapely.get_dimensions(parts) == 1])]))
    polygons = projected(np.r_[parts[shapely.get_dimensions(parts) == 2], enclosed], system, onto.crs)
    polygons = _parts(shapely.make_valid(polygons[np.isfinite(shapely.area(polygons))]))
    found: Polygons = polygons[shapely.intersects(polygons, shapely.box(*onto.bounds)) & (shapely.area(polygons) > 0)]
    return found


def projected(polygons: Polygons, source: str, target: str) -> Polygons:
    transformer = pyproj.Transformer.from_crs(source, target, always_xy=True)
    return shapely.transform(polygons, lambda points: np.column_stack(transformer.transform(*points.T)))


def true_areas(polygons: Polygons, crs: str) -> Floats:
    """In m² on the ellipsoid."""
    return np.asarray(shapely.area(projected(polygons, crs, "EPSG:6933")))


def _shapes(path: Path, onto: Frame, crs: str | None) -> tuple[Polygons, str, dict[str, Any]]:
    """The shapes near the frame, their coordinate system, and those of their fields that GLIMS defines."""
    if not path.exists():
        raise InputError(f"{path}: no such file")
    if path.suffix.lower() in RASTER_SUFFIXES:
        pixels, frame = read_raster(path, crs)
        patches = features.shapes(pixels, mask=pixels > 0, connectivity=8, transform=frame.transform)
        return np.array([shapely.geometry.shape(patch) for patch, _ in patches], dtype=object), frame.crs, {}
    try:
        layers = [name for name, kind in pyogrio.list_layers(path) if kind and "Point" not in kind]
        if len(layers) != 1:
            found = f"the layers {', '.join(layers)}" if layers else "no polygons"
            raise InputError(f"{path}: holds {found}; give a file with one layer of polygons")
        about = pyogrio.read_info(path, layer=layers[0], force_feature_count=True, force_total_bounds=True)
        limits.refuse_over(limits.SHAPES, about["features"], f"shapes in {path}", "clip it to the basin")
        if not about["features"] or about["total_bounds"] is None:
            raise InputError(f"{path}: holds no shapes; give a file with polygons")
        system = system_of(path, about["crs"], crs, about["total_bounds"])
        names = [name for name in about["fields"] if name.lower() in glims.FIELDS]
        _, _, encoded, values = pyogrio.raw.read(
            path, layer=layers[0], columns=names, force_2d=True, bbox=bounds_in(system, onto), datetime_as_string=True
        )
    except (DataSourceError, DataLayerError) as error:
        raise InputError(
            f"{path}: cannot be read ({error}); give a GeoPackage, GeoJSON, or a shapefile with its .shx and .prj"
        ) from None
    return shapely.from_wkb(encoded, on_invalid="fix"), system, dict(zip(map(str.lower, names), values, strict=True))


def _parts(geometries: Polygons) -> Polygons:
    """The single geometries. It takes two passes, since a collection may hold multipolygons."""
    return shapely.get_parts(shapely.get_parts(geometries))
