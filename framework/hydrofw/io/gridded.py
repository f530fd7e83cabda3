"""Daily values of the grid boxes over a basin, from any number of NetCDF files, read in blocks of days."""

from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from attrs import evolve, frozen

from hydrofw.contracts.arrays import Bools, Days, Floats, Ints
from hydrofw.contracts.errors import InputError, located, suggest
from hydrofw.contracts.period import SECONDS_PER_DAY, Period
from hydrofw.io import era5, limits, netcdf
from hydrofw.io.columns import Field, GridSource
from hydrofw.io.daily import Readings, in_utc, is_subdaily, spacing, to_days, with_valid_signs, zone
from hydrofw.io.units import Quantity, Unit, unit_of

BLOCK_VALUES = 4_000_000
GRAVITY = 9.80665
HEIGHT_NAMES = ("z", "orog", "orography", "elevation", "elev", "altitude", "surface_altitude", "geopotential")
_OVERLAP = np.timedelta64(3, "D")


@frozen(eq=False)
class Boxes:
    values: pd.DataFrame
    """[day, box] on consecutive days, in canonical units; NaN in gaps."""
    places: Floats
    """[box, 2] longitude and latitude."""
    nearest: Ints
    """[point] the box that each point lies in."""
    where: str
    notes: tuple[str, ...]


@frozen(eq=False)
class _FileSeries:
    """One file's time steps of a variable."""

    file: Path
    dataset: xr.Dataset
    window: netcdf.Window
    time: Hashable
    times: Days
    year_length: int | None
    centred: bool
    unit: Unit
    quantity: Quantity
    origin: era5.Origin

    def read(self, start: np.datetime64, stop: np.datetime64, boxes: Ints | slice) -> tuple[Days, Floats]:
        inside = np.flatnonzero((self.times >= start) & (self.times < stop))
        steps = slice(inside[0], inside[-1] + 1)
        # Each open file holds a cache of chunks, which would add up over many.
        with self.dataset, located(self.file.name):
            return self.times[steps], self.window.read(self.time, steps, boxes)


def read_boxes(
    source: GridSource,
    field: Field,
    quantity: Quantity,
    points: Floats,
    period: Period,
    nearest: int,
    how: str = "mean",
) -> Boxes:
    """The `nearest` boxes to each [point, 2] longitude and latitude, on the period's days that the files span."""
    parts = sorted(_parts(source, field, quantity, points), key=lambda part: part.times.min())
    first = parts[0]
    where = f"{first.file}{f' and {len(parts) - 1} more' if len(parts) > 1 else ''}, variable {field.variable!r}"
    if np.isfinite(valid := netcdf.valid_range(first.window.array)).any():
        where += f" (valid from {valid[0]:.4g} to {valid[1]:.4g})"
    with located(where):
        _refuse_unlike(parts)
        times = np.sort(np.concatenate([part.times for part in parts]).view(np.int64)).view(first.times.dtype)
        gaps = spacing(times)
        step = float(np.median(gaps[gaps > 0])) if gaps.any() else SECONDS_PER_DAY
        if first.unit.summed:
            era5.refuse_hourly_amounts(field, first.origin, step)
        if not (source.stamp or first.centred):
            source = evolve(source, stamp=era5.daily_stamp(field, first.unit, first.origin, times, step))
        _, probe = first.read(times[0], times[0] + _OVERLAP, slice(None))
        boxes, own = nearest_boxes(first.window.places, np.asarray(np.isfinite(probe).any(axis=0)), points, nearest)
        wanted = netcdf.model_days(period.days, first.year_length)
        spanned = (wanted >= times[0].astype("datetime64[D]") - 1) & (wanted <= times[-1].astype("datetime64[D]") + 1)
        if not spanned.any():
            raise InputError(f"the times run from {times[0]} to {times[-1]}, and the periods need {period}")
        wanted, advice = wanted[spanned], "use a coarser grid, larger cells or a shorter period"
        limits.refuse_over(
            limits.GRID_VALUES, len(wanted) * len(boxes), f"daily values of {len(boxes):,} boxes", advice
        )
        length = max(30, int(BLOCK_VALUES * step / SECONDS_PER_DAY / len(first.window.places)))
        blocks = np.split(wanted, range(length, len(wanted), length))
        values = np.concatenate([_block(parts, days, boxes, source, field, how) for days in blocks])
        daily = pd.DataFrame(values, pd.DatetimeIndex(period.days[spanned]), copy=False)
        daily = with_valid_signs(daily, quantity, field.negative)
        if first.unit.name == "m" and step >= SECONDS_PER_DAY:
            era5.refuse_daily_means(field, daily)
    note = f"{field.variable!r} has years of {first.year_length} days; each real day takes the nearest."
    return Boxes(daily, first.window.places[boxes], own, where, (note,) if first.year_length else ())


def read_heights(source: GridSource, field: Field | None, places: Floats) -> Floats | None:
    """[place] the grid's own terrain in m, from the field or else from a variable with a usual name, if any."""
    for file in netcdf.matching_files((field and field.files) or source.files)[: None if field else 1]:
        with netcdf.open_netcdf(file) as dataset, located(str(file)):
            for name, array in dataset.data_vars.items():
                usual = {str(name).lower(), array.attrs.get("standard_name")} & set(HEIGHT_NAMES)
                if name == field.variable if field else usual:
                    window = netcdf.find_window(dataset, name, places, source.crs)
                    heights = window.read(netcdf.time_dimension(array), slice(0, 1), slice(None))[0]
                    boxes, own = nearest_boxes(window.places, ~np.isnan(heights), places, 1)
                    potential = "2" in ((field and field.unit) or array.attrs.get("units", ""))  # m² s⁻²
                    return np.asarray(heights[boxes[own]].astype(float) / (GRAVITY if potential else 1))
    if field:
        raise InputError(f"no file of the grid has the elevation variable {field.variable!r}; check its name and files")
    return None


def _parts(source: GridSource, field: Field, quantity: Quantity, points: Floats) -> Iterator[_FileSeries]:
    files, known = netcdf.matching_files(field.files or source.files), set[str]()
    for file in files:
        with netcdf.open_netcdf(file) as dataset, located(f"{file}, variable {field.variable!r}"):
            known.update(map(str, dataset.data_vars))
            if field.variable not in dataset.data_vars:
                continue
            array = dataset[field.variable]
            if (time := netcdf.time_dimension(array)) is None:
                raise InputError('it has no dated time axis; that needs units such as "days since 1950-01-01"')
            if (stated := field.unit or array.attrs.get("units", array.attrs.get("unit"))) is None:
                raise InputError("the file states no unit; declare unit")
            times, year_length, centred = netcdf.read_times(dataset, time, field.accumulated == "no")
            if year_length and not source.calendar:
                raise InputError(
                    f'its calendar has {year_length} days a year; declare calendar = "nearest" to give each real day '
                    "the nearest of them"
                )
            window = netcdf.find_window(dataset, field.variable, points, source.crs)
            origin = era5.origin_of(dataset, field.variable, netcdf.time_axis(dataset, time), window.places)
            unit = unit_of(str(stated), quantity)
            yield _FileSeries(file, dataset, window, time, times, year_length, centred, unit, quantity, origin)
    if not files:
        raise InputError(f'the grid names no files for {field.variable!r}; add files = "..."')
    if field.variable not in known:
        raise InputError(
            f"{files[0]}: there is no variable {field.variable!r}; {suggest(field.variable, sorted(known))}"
        )


def _refuse_unlike(parts: Sequence[_FileSeries]) -> None:
    first = parts[0]
    for part in parts[1:]:
        places = part.window.places
        same_grid = places.shape == first.window.places.shape and np.allclose(places, first.window.places, 0, 1e-3)
        same = {"grid": same_grid, "unit": part.unit == first.unit, "calendar": part.year_length == first.year_length}
        if what := next((what for what in same if not same[what]), None):
            raise InputError(f"{part.file.name} has another {what} than {first.file.name}; join only like files")


def nearest_boxes(places: Floats, valid: Bools, points: Floats, nearest: int) -> tuple[Ints, Ints]:
    """The `nearest` boxes with values to any point, and [point] the index among those of its own box."""
    from scipy.spatial import KDTree

    if not valid.any():
        raise InputError("the boxes over the basin hold no values; use a grid that covers it")
    aspect = np.array([np.cos(np.radians(points[:, 1].mean())), 1])
    plane = np.column_stack([netcdf.wrap_longitude(points[:, 0], places[0, 0]), points[:, 1]]) * aspect
    size = np.median(np.asarray(KDTree(places * aspect).query(places * aspect, [2])[0])) if len(places) > 1 else 0.25
    # Where boxes are smaller than the cells, more of them would add size and no detail.
    count = 1 if valid.sum() > 4 * max(len(points), 100) else min(nearest, int(valid.sum()))
    distance, index = map(np.asarray, KDTree(places[valid] * aspect).query(plane, list(range(1, count + 1))))
    if (outside := distance[:, 0] > 2 * size).any():
        raise InputError(f"the grid has no values over {outside.mean():.0%} of the basin; use one that covers it")
    used, own = np.unique(index, return_inverse=True)
    return np.flatnonzero(valid)[used], own.reshape(index.shape)[:, 0]


def _block(parts: Sequence[_FileSeries], days: Days, boxes: Ints, source: GridSource, field: Field, how: str) -> Floats:
    """[day, box] daily values. Three more days are read at each end, so that the first and last are whole."""
    start, stop = days[0] - _OVERLAP, days[-1] + _OVERLAP
    pieces = [part.read(start, stop, boxes) for part in parts if ((part.times >= start) & (part.times < stop)).any()]
    if not pieces:
        return np.full((len(days), len(boxes)), np.nan)
    times, values = pieces[0] if len(pieces) == 1 else map(np.concatenate, zip(*pieces, strict=True))
    if not (times[1:] > times[:-1]).all():
        _, kept, copies = np.unique(times, return_index=True, return_inverse=True)
        if (clash := ~np.isclose(values, values[kept[copies]], 1e-3, 1e-6, equal_nan=True).all(axis=1)).any():
            raise InputError(
                f"{times[clash.argmax()]} comes twice, with different values; remove the file that overlaps"
            )
        times, values = times[kept], values[kept]
    first = parts[0]
    closing = first.quantity in ("precipitation", "pet") and not first.centred
    day_zone = zone(name) if (name := source.day_zone or source.time_zone) and is_subdaily(times) else None
    instants = in_utc(times, source.time_zone) if day_zone and source.time_zone else times
    readings = Readings(instants, values, first.unit, first.quantity, field.accumulated, closing)
    daily = to_days(readings, evolve(source, stamp=None) if first.centred else source, day_zone, how)
    return daily.reindex(pd.DatetimeIndex(days)).to_numpy()
