"""One variable of one CF NetCDF file: its times, and the window of it that lies over a basin."""

import warnings
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import numpy as np
import xarray as xr
from attrs import frozen
from netCDF4 import default_fillvals
from xarray.backends import CachingFileManager, NetCDF4DataStore

from hydrofw.contracts.arrays import Days, Floats, Ints
from hydrofw.contracts.digest import files_of
from hydrofw.contracts.errors import InputError
from hydrofw.io.netcdf_files import open_dataset
from hydrofw.io.spells import runs

Longitudes = TypeVar("Longitudes", xr.Variable, Floats)
_EPOCH = np.datetime64("1970-01-01", "s")
_AXES = {
    "lon": ("lon", "longitude", "long", "degrees_east", "degree_east", "nav_lon", "xlong"),
    "lat": ("lat", "latitude", "degrees_north", "degree_north", "nav_lat", "xlat"),
    "x": ("x", "e", "easting", "chx", "projection_x_coordinate"),
    "y": ("y", "n", "northing", "chy", "projection_y_coordinate"),
}


def matching_files(files: Path | Sequence[Path]) -> list[Path]:
    found = []
    for path in [files] if isinstance(files, Path) else files:
        if not (matches := files_of(path)):
            raise InputError(f"{path}: there is no such file; name NetCDF files, or a pattern such as era5/*.nc")
        found += matches
    return found


@contextmanager
def open_netcdf(file: Path, decode_times: bool = True) -> Iterator[xr.Dataset]:
    """Nothing is loaded until asked for. Its arrays outlive the block: they open the file again.

    Values that were never written, and so hold the format's default fill value, are NaN.
    """
    try:
        with warnings.catch_warnings(action="ignore", category=xr.SerializationWarning):
            store = NetCDF4DataStore(CachingFileManager(open_dataset, file))  # type: ignore[no-untyped-call]
            stored = xr.open_dataset(store, cache=False, decode_cf=False)
            for array in stored.data_vars.values():
                if array.dtype.kind in "fiu" and array.dtype.itemsize > 1 and "_Unsigned" not in array.attrs:
                    array.attrs.setdefault("_FillValue", array.dtype.type(default_fillvals[array.dtype.str[1:]]))
            dataset = xr.decode_cf(stored, decode_times=decode_times, decode_timedelta=False)
    except (OSError, ValueError, OverflowError) as error:
        reason = str(error).split(". Try")[0]
        raise InputError(
            f"{file}: cannot be read as CF NetCDF ({reason}); GRIB and zip files need converting"
        ) from None
    with dataset:
        yield dataset


def time_dimension(array: xr.DataArray) -> Hashable | None:
    def dated(name: Hashable) -> bool:
        return array[name].dtype.kind == "M" or hasattr(array[name].to_numpy().flat[0], "calendar")

    if "valid_time" in array.coords and array["valid_time"].ndim and array.size and dated("valid_time"):
        return max(array["valid_time"].dims, key=array.sizes.__getitem__)
    return next((name for name in array.dims if array.sizes[name] and dated(name)), None)


def time_axis(dataset: xr.Dataset, dimension: Hashable) -> xr.DataArray:
    """The times at which values hold. In a file from cfgrib that is `valid_time`; `time` is when a forecast began."""
    valid = dataset.get("valid_time")
    if valid is None or dimension not in valid.dims or valid.dtype.kind != "M":
        return dataset[dimension]
    if valid.size > valid.sizes[dimension]:
        raise InputError(
            f"valid_time has the dimensions {valid.dims}, as cfgrib writes forecast steps; save the file with "
            "valid_time as its one time axis, or download it as NetCDF"
        )
    return valid.squeeze([name for name in valid.dims if name != dimension])


def valid_range(array: xr.DataArray) -> tuple[float, float]:
    """The lowest and the highest valid value that the file states, unpacked; infinite where it states none."""
    stated = array.attrs.get("valid_range", (array.attrs.get("valid_min"), array.attrs.get("valid_max")))
    scale, offset = float(array.encoding.get("scale_factor", 1)), float(array.encoding.get("add_offset", 0))
    packed = np.dtype(array.encoding.get("dtype", float)).kind in "iu"

    def unpacked(limit: object, side: int) -> float:
        """Moved outward, to `side` -1 or 1, by the rounding error of a value that lies on the limit."""
        kind = np.asarray(limit).dtype.kind
        if kind not in "fiu":
            return side * np.inf * scale
        value = float(np.asarray(limit))
        if packed:  # CF states these limits as integers, but some files state them unpacked, as floats.
            return (value + side / 2) * scale + offset if kind != "f" else value + side * abs(scale) / 2
        return (value + side * 1e-6 * abs(value)) * scale + offset

    if np.shape(stated) != (2,) or "_Unsigned" in array.encoding:
        return -np.inf, np.inf
    low, high = sorted(map(unpacked, stated, (-1, 1)))
    return low, high


def read_times(dataset: xr.Dataset, dimension: Hashable, middles: bool) -> tuple[Days, int | None, bool]:
    """Times, the days in a model calendar's year, and whether the times are the middles of stated intervals.

    A model calendar's days are counted on from 1970 without a break, so they only look like real dates.
    """
    axis = time_axis(dataset, dimension)
    bounds = axis.attrs.get("bounds") if middles else None
    stamps = dataset[bounds].to_numpy() if bounds in dataset.variables else axis.to_numpy()[:, None]
    year = None
    if stamps.dtype.kind != "M":
        import cftime

        calendar = axis.to_numpy()[0].calendar
        year = year_length_of(calendar)
        stamps = _EPOCH + np.asarray(cftime.date2num(stamps, "seconds since 1970-01-01", calendar)).astype("m8[s]")
    seconds = (stamps.astype("datetime64[ms]") - _EPOCH).astype(np.int64).mean(axis=1) / 1000
    return _EPOCH + np.round(seconds / 60).astype("m8[m]"), year, stamps.shape[1] == 2


def year_length_of(calendar: str) -> int | None:
    """The days in a year of a CF calendar; None for the real one."""
    if calendar == "julian":
        raise InputError("the Julian calendar is not supported; convert the file to the standard one")
    return {"noleap": 365, "365_day": 365, "all_leap": 366, "366_day": 366, "360_day": 360}.get(calendar)


def model_days(days: Days, year_length: int | None) -> Days:
    """For each real day, the nearest day of a model calendar, counted as in `read_times`."""
    if year_length is None:
        return days
    years = days.astype("datetime64[Y]")
    passed, length = (days - years).astype(int), ((years + 1).astype("datetime64[D]") - years).astype(int)
    if year_length == 360:
        passed = ((passed + 0.5) * 360 / length).astype(int)
    else:
        passed += (year_length - length) * (passed >= 59)
    return np.asarray(years.astype(int) * year_length + passed).astype("datetime64[D]")


@frozen(eq=False)
class Window:
    """The boxes of a grid around some points, from south to north and west to east however the file orders them."""

    array: xr.DataArray
    dimensions: tuple[Hashable, Hashable]
    rows: Ints
    columns: Ints
    """[box] its indices along the two dimensions."""
    places: Floats
    """[box, 2] longitude and latitude."""

    def read(self, time: Hashable | None, steps: slice, boxes: Ints | slice) -> Floats:
        """[step, box], NaN where there is no value."""
        north, east = self.dimensions
        rows, columns = self.rows[boxes], self.columns[boxes]
        # Only the rows and columns of these boxes are read: in two pieces where they cross the grid's seam.
        used = np.zeros(self.array.sizes[east], dtype=bool)
        used[columns] = True
        array = self.array.variable.isel({north: slice(rows.min(), rows.max() + 1), **({time: steps} if time else {})})
        try:
            pieces = [array.isel({east: run}).load() for run in runs(used)]
        except (OSError, RuntimeError) as error:
            raise InputError(f"damaged ({error}); fetch it again") from None
        window = xr.Variable.concat(pieces, east) if len(pieces) > 1 else pieces[0]  # type: ignore[no-untyped-call]
        if np.isfinite(limits := valid_range(self.array)).any():
            window = window.where((window >= limits[0]) & (window <= limits[1]))
        if "expver" in window.dims:  # ERA5 keeps final and preliminary values side by side.
            window = window.reduce(np.fmax.reduce, "expver")
        flat = window.transpose(..., north, east).to_numpy().reshape(-1, window.sizes[north] * window.sizes[east])
        values = flat[:, (rows - rows.min()) * used.sum() + used.cumsum()[columns] - 1]
        return values if values.dtype.kind == "f" else values.astype(float)


def find_window(dataset: xr.Dataset, name: Hashable, points: Floats, crs: str | None) -> Window:
    """The boxes of a variable around the points, which are [point, 2] longitudes and latitudes."""
    array = dataset[name]
    east, north = (find_axis(dataset, array, axis) for axis in ("lon", "lat"))
    if east is not None and north is not None:
        east = wrap_longitude(east.astype(float), points[0, 0])
        x, y, projection = points[:, 0], points[:, 1], None
    else:
        from pyproj import Transformer

        east, north = _projected_axes(dataset, array)
        projection = Transformer.from_crs("EPSG:4326", _crs(dataset, array, crs), always_xy=True)
        x, y = projection.transform(*points.T.tolist())
    east, north = east.load(), north.load()
    if east.ndim == 0 or north.ndim == 0:
        raise InputError(f"{name!r} is a series at one point, not a grid; save it as a table and use `stations`")
    dimensions = (north.dims[0], east.dims[-1])
    spare = [
        str(each)
        for each in array.dims
        if each not in (*dimensions, time_dimension(array), "expver") and array.sizes[each] > 1
    ]
    if spare or dimensions[0] == dimensions[1]:
        raise InputError(
            f"{name!r} has the dimensions {array.dims}; keep time and the two of the map, with one level or member"
        )
    across, along = _near(east, x), _near(north, y)
    if east.ndim == 2:
        inside = (across & along).transpose(*dimensions)
        along, across = inside.any(dimensions[1:]), inside.any(dimensions[:1])
    if not (across.any() and along.any()):
        raise InputError(
            f"the grid spans x {float(east.min()):.7g} to {float(east.max()):.7g} and y {float(north.min()):.7g} to "
            f"{float(north.max()):.7g}, but the basin lies at ({np.mean(x):.7g}, {np.mean(y):.7g}); "
            "use a grid that covers it"
        )
    cut = {dimensions[0]: np.flatnonzero(along), dimensions[1]: np.flatnonzero(across)}
    rows, columns = (each.ravel() for each in np.meshgrid(*cut.values(), indexing="ij"))
    arrays = xr.broadcast(*(xr.DataArray(axis.isel(cut, missing_dims="ignore")) for axis in (east, north)))
    x, y = (each.transpose(*dimensions).to_numpy().ravel() for each in arrays)
    lon, lat = projection.transform(x.tolist(), y.tolist(), direction="INVERSE") if projection else (x, y)
    places = np.column_stack([wrap_longitude(np.asarray(lon), points[0, 0]), lat]).astype(float).round(4)
    order = np.lexsort(places.T)
    return Window(array, dimensions, rows[order], columns[order], places[order])


def wrap_longitude(longitude: Longitudes, centre: float) -> Longitudes:
    """The longitudes shifted by whole turns to within 180° of the centre."""
    moved: Longitudes = longitude - 360 * ((longitude - centre + 180) // 360)
    return moved


def find_axis(dataset: xr.Dataset, array: xr.DataArray, axis: str) -> xr.Variable | None:
    for name, variable in dataset.variables.items():
        words = {str(word).lower() for word in (name, variable.attrs.get("standard_name"), variable.attrs.get("units"))}
        rotated = str(variable.attrs.get("standard_name")).startswith("grid_")
        if words & set(_AXES[axis]) and set(variable.dims) <= set(array.dims) and variable.ndim < 3 and not rotated:
            return variable.to_base_variable()
    return None


def _projected_axes(dataset: xr.Dataset, array: xr.DataArray) -> tuple[xr.Variable, xr.Variable]:
    """x and y, with kilometres converted to metres."""
    east, north = (find_axis(dataset, array, axis) for axis in "xy")
    if east is None or north is None:
        raise InputError(f"{array.name!r} has no coordinates; a grid needs longitude and latitude, or x and y")
    scale = 1000 if str(east.attrs.get("units")).startswith(("km", "kilomet")) else 1
    return east * scale, north * scale


def _crs(dataset: xr.Dataset, array: xr.DataArray, declared: str | None) -> object:
    from pyproj import CRS
    from pyproj.exceptions import CRSError

    try:
        return CRS(declared) if declared else CRS.from_cf(dataset[array.attrs["grid_mapping"]].attrs)
    except (KeyError, CRSError):
        found = f"{declared!r} is no coordinate system" if declared else "the grid states no usable coordinate system"
        raise InputError(f'{found}; declare one, such as crs = "EPSG:2056"') from None


def _near(axis: xr.Variable, points: Floats) -> xr.Variable:
    """Whether each coordinate is within a step and a half of the points' range."""
    steps = [np.nanmedian(np.abs(np.diff(axis.to_numpy(), axis=i))) for i in range(axis.ndim) if axis.shape[i] > 1]
    margin = 1.5 * max(steps, default=0.25)
    return (axis >= np.min(points) - margin) & (axis <= np.max(points) + margin)
