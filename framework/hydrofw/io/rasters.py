"""Rasters in any format that GDAL reads, as north-up arrays with NaN for no data."""

import math
import re
import shutil
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyproj
import rasterio
from affine import Affine
from attrs import frozen
from rasterio.enums import Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.warp import reproject
from rasterio.windows import Window

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.basin import Grid
from hydrofw.contracts.errors import InputError
from hydrofw.io import limits

Bounds = tuple[float, float, float, float]
"""West, south, east, north."""

MOST_PIXELS = 16_000_000
"""A larger window is read at a coarser resolution."""


@frozen
class Frame:
    """Where the pixels of an array lie."""

    crs: str
    transform: Affine
    shape: tuple[int, int]

    @property
    def bounds(self) -> Bounds:
        (west, east), (south, north) = map(sorted, zip(self.point(0, 0), self.point(*self.shape), strict=True))
        return west, south, east, north

    @property
    def extent(self) -> str:
        return "x {0:.8g} to {2:.8g} and y {1:.8g} to {3:.8g}".format(*self.bounds)

    def point(self, row: Any, column: Any) -> tuple[Any, Any]:
        """x and y; whole numbers are the corners of pixels."""
        return self.transform.c + self.transform.a * column, self.transform.f + self.transform.e * row

    def position(self, x: float, y: float) -> tuple[float, float]:
        """The inverse of `point`."""
        return (y - self.transform.f) / self.transform.e, (x - self.transform.c) / self.transform.a

    def part(self, rows: slice, columns: slice) -> "Frame":
        x, y = self.point(rows.start, columns.start)
        shape = (int(rows.stop - rows.start), int(columns.stop - columns.start))
        return Frame(self.crs, Affine(self.transform.a, 0, x, 0, self.transform.e, y), shape)

    def resized(self, shape: tuple[int, int]) -> "Frame":
        """The same bounds with other pixels, north up."""
        west, south, east, north = self.bounds
        return Frame(self.crs, Affine((east - west) / shape[1], 0, west, 0, (south - north) / shape[0], north), shape)

    def window(self, bounds: Bounds) -> tuple[slice, slice]:
        """The rows and columns that the bounds touch."""
        ends = np.sort([self.position(*bounds[:2]), self.position(*bounds[2:])], axis=0)
        (top, left), (bottom, right) = np.clip([np.floor(ends[0]), np.ceil(ends[1])], 0, self.shape).astype(int)
        return slice(int(top), int(bottom)), slice(int(left), int(right))


def coordinate_system(text: str) -> pyproj.CRS:
    try:
        return pyproj.CRS.from_user_input(text).to_2d()
    except pyproj.exceptions.CRSError:
        raise InputError(f'{text[:80]!r} is not a coordinate system; give a code such as "EPSG:32645"') from None


def system_of(path: Path, stated: str | None, assumed: str | None, bounds: Bounds) -> str:
    """A file's own coordinate system, if its coordinates can be in it, or else the one assumed."""
    for text in filter(None, (stated, assumed)):
        system = coordinate_system(text)
        in_degrees = max(map(abs, bounds[::2])) <= 361 and max(map(abs, bounds[1::2])) <= 91
        if system.is_projected or (system.is_geographic and in_degrees):
            return ":".join(code) if (code := system.to_authority(min_confidence=100)) else system.to_wkt()
    found = "states no coordinate system"
    if given := stated or assumed:
        found = (
            f"has coordinates near {bounds[0]:.0f}, {bounds[1]:.0f}, which are not in {coordinate_system(given).name}"
        )
    raise InputError(f'{path}: {found}; name the right one in the manifest, such as crs = "EPSG:32645"')


def bounds_in(crs: str, frame: Frame) -> Bounds:
    """A frame's bounds in another coordinate system."""
    return pyproj.Transformer.from_crs(frame.crs, crs, always_xy=True).transform_bounds(*frame.bounds)


def raster_frame(path: Path, crs: str | None = None) -> Frame:
    """Reads the header only. `crs` serves if the file states none."""
    with _opened(path, crs) as (_, frame):
        return frame


def read_raster(
    path: Path, crs: str | None = None, bounds: Bounds | None = None, *, average: bool = False
) -> tuple[Floats, Frame]:
    """The first band within bounds. Past `MOST_PIXELS`, pixels are averaged if asked, or else thinned out."""
    with _opened(path, crs) as (source, whole):
        rows, columns = whole.window(bounds) if bounds else (slice(0, whole.shape[0]), slice(0, whole.shape[1]))
        frame = whole.part(rows, columns)
        if not (pixels := math.prod(frame.shape)):
            raise InputError(f"{path}: covers {whole.extent}, which misses the basin; check its coordinate system")
        limits.refuse_over(limits.PIXELS_READ, pixels, f"pixels in {path}", "clip or coarsen it")
        step = math.ceil(math.sqrt(pixels / MOST_PIXELS))
        shape = (math.ceil(frame.shape[0] / step), math.ceil(frame.shape[1] / step))
        values = source.read(
            1,
            window=Window.from_slices(rows, columns),
            out_shape=shape,
            masked=True,
            resampling=Resampling.average if average else Resampling.nearest,
        )
        with np.errstate(over="ignore"):
            values = values.astype(np.float32).filled(np.nan) * source.scales[0] + source.offsets[0]
    north_up = values[:: 1 if whole.transform.e < 0 else -1, :: 1 if whole.transform.a > 0 else -1]
    return np.ascontiguousarray(north_up), frame.resized(shape)


def raster_on(frame: Frame, path: Path, crs: str | None = None) -> Floats:
    """A raster's value at the centre of each pixel of another frame."""
    values, own = read_raster(path, crs, bounds_in(raster_frame(path, crs).crs, frame))
    found = np.full(frame.shape, np.nan, dtype=np.float32)
    reproject(
        values,
        found,
        src_transform=own.transform,
        src_crs=own.crs,
        dst_transform=frame.transform,
        dst_crs=frame.crs,
        dst_nodata=np.nan,
    )
    return found


def raster_samples(grid: Grid, path: Path, crs: str | None = None) -> Floats:
    """[cell, point] a raster's values at points spread over each cell's box; NaN where it has none."""
    rows, columns = grid.shape
    side = min(8, max(1, math.isqrt(MOST_PIXELS // 4 // (rows * columns))))
    frame = Frame(grid.crs, Affine(*grid.transform), grid.shape).resized((rows * side, columns * side))
    boxes = raster_on(frame, path, crs).reshape(rows, side, columns, side)
    return boxes[grid.row, :, grid.column].reshape(-1, side**2)


@contextmanager
def _opened(path: Path, crs: str | None) -> Iterator[tuple[Any, Frame]]:
    if not path.exists():
        raise InputError(f"{path}: no such file")
    try:
        with ExitStack() as stack, warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
            source = stack.enter_context(rasterio.open(_readable(path, stack)))
            if not source.count or source.transform.is_identity or source.transform.b or source.transform.d:
                raise InputError(f"{path}: is not one north-up grid with coordinates; export it as such from a GIS")
            stated = source.crs.to_wkt() if source.crs else None
            yield source, Frame(system_of(path, stated, crs, source.bounds), source.transform, source.shape)
    except RasterioError as error:
        reason = error.__cause__ or error
        raise InputError(f"{path}: cannot be read as a raster ({reason}); give a GeoTIFF or ESRI ASCII grid") from None


def _readable(path: Path, stack: ExitStack) -> Path:
    """The file itself, or a tidied copy of an ESRI ASCII grid with an indented header, which GDAL refuses."""
    if not path.is_file():
        return path
    with path.open("rb") as file:
        if not re.match(rb"(\xef\xbb\xbf\s*|\s+)ncols", file.read(200), re.IGNORECASE):
            return path
    limits.refuse_over(limits.TEXT_GRID_BYTES, path.stat().st_size, f"bytes in {path}", "convert it to GeoTIFF")
    copy = Path(stack.enter_context(TemporaryDirectory())) / "grid.asc"
    copy.write_bytes(re.sub(rb"(?m)^(\xef\xbb\xbf|\s)+", b"", path.read_bytes()))
    if (projection := path.with_suffix(".prj")).exists():
        shutil.copyfile(projection, copy.with_suffix(".prj"))
    return copy
