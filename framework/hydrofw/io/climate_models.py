"""A climate model's file to daily series for one basin: grids or places in CF NetCDF, or tables, in any calendar."""

from collections.abc import Hashable, Mapping
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from attrs import evolve, frozen

from hydrofw.contracts.arrays import Days, Floats, Ints
from hydrofw.contracts.errors import InputError, located, suggest
from hydrofw.contracts.period import SECONDS_PER_DAY
from hydrofw.io import cells
from hydrofw.io.columns import Clock, Column, Source
from hydrofw.io.daily import Readings, to_days, with_valid_signs
from hydrofw.io.dates import Stamps
from hydrofw.io.gridded import BLOCK_VALUES, nearest_boxes
from hydrofw.io.netcdf import find_axis, find_window, model_days, open_netcdf, wrap_longitude, year_length_of
from hydrofw.io.series import Record
from hydrofw.io.table import Table
from hydrofw.io.units import Quantity, unit_of

NETCDF = (".nc", ".nc4", ".cdf", ".netcdf")
FARTHEST_KM = 500
"""From the basin to a file's nearest place: about two boxes of a coarse global model."""
KM_PER_DEGREE = 111.2
_NAMING_ATTRIBUTES = {
    "model": (("driving_source_id", "driving_model_id"), ("source_id", "model_id")),
    "pathway": (("driving_experiment_id", "experiment_id"),),
}
"""Of CMIP6, CMIP5 and CORDEX, where a regional model is named after the global one that drives it."""

Wanted = Mapping[str, tuple[Quantity, str | None]]
"""By variable or column, its quantity and its declared unit."""
Place = str | Floats | None
"""A name, or [point, 3] longitudes, latitudes and weights."""


def stated_names(file: Path) -> dict[str, str]:
    """The `model` and `pathway` that a file's attributes state, if any."""
    if file.suffix.lower() not in NETCDF:
        return {}
    with open_netcdf(file, decode_times=False) as dataset:
        stated = {key: str(value).strip() for key, value in dataset.attrs.items()}
    names = {
        what: " ".join(filter(None, (next((stated[key] for key in keys if key in stated), "") for keys in parts)))
        for what, parts in _NAMING_ATTRIBUTES.items()
    }
    return {what: name for what, name in names.items() if name}


def read_model_file(source: Source, wanted: Wanted, place: Place) -> "dict[str, pd.Series[float]]":
    """Those of the wanted variables that the file has, on real days, in °C and mm/d; NaN in gaps."""
    if source.file.suffix.lower() not in NETCDF:
        return _read_table(source, wanted)
    found = {}
    with open_netcdf(source.file, decode_times=False) as dataset:
        for name in [name for name in wanted if name in dataset.data_vars]:
            with located(f"{source.file}, variable {name!r}"):
                found[name] = _read_variable(dataset, name, *wanted[name], place)
    return found


def _read_variable(
    dataset: xr.Dataset, name: str, quantity: Quantity, unit: str | None, place: Place
) -> "pd.Series[float]":
    array = dataset[name]
    time = next((each for each in array.dims if " since " in str(array[each].attrs.get("units"))), None)
    if time is None or not array.size:
        raise InputError('it has no dated time axis; that needs units such as "days since 1950-01-01"')
    if not (unit := unit or array.attrs.get("units")):
        raise InputError(f'the file states no unit; declare {quantity} = {{ variable = "{name}", unit = "..." }}')
    times, year_length = _times(array[time])
    values = _over_basin(dataset, name, time, place)
    order = np.argsort(times, kind="stable")
    readings = Readings(times[order], values[order, None], unit_of(str(unit), quantity), quantity)
    return _on_real_days(with_valid_signs(to_days(readings, Clock()), quantity, False)[0], year_length)


def _times(axis: xr.DataArray) -> tuple[Days, int | None]:
    """Counted as in `netcdf.read_times`, with the days in a model year, but without decoding each of them."""
    import cftime

    calendar = str(axis.attrs.get("calendar", "standard")).lower()
    numbers = axis.to_numpy().astype(float)
    try:
        stamps = cftime.num2date([numbers.min(), numbers.min() + 1], axis.attrs["units"], calendar)
        first, second = cftime.date2num(stamps, "seconds since 1970-01-01", calendar)
    except (ValueError, OverflowError, TypeError) as error:
        raise InputError(f"its times cannot be read ({error}); give daily values in CF's form") from None
    minutes = np.round((first + (numbers - numbers.min()) * (second - first)) / 60)
    return (60 * minutes).astype("datetime64[s]"), year_length_of(calendar)


def _over_basin(dataset: xr.Dataset, name: str, time: Hashable, place: Place) -> Floats:
    """[step] the area mean of a grid's boxes, or the series of one place."""
    array = dataset[name]
    across = [each for each in array.dims if each != time and array.sizes[each] > 1]
    east, north = (find_axis(dataset, array, axis) for axis in ("lon", "lat"))
    mapped = east is not None and north is not None and east.dims != north.dims
    if len(across) > 1 or (across and mapped):
        return _grid_mean(dataset, name, time, place)
    at = None
    if isinstance(place, str) and across:
        at = _named_place(dataset, across[0], place)
    elif isinstance(place, np.ndarray) and east is not None and north is not None and east.size == north.size:
        at = _nearest_place(east.to_numpy().ravel(), north.to_numpy().ravel(), place)
    if across and (at is None or (not isinstance(place, str) and east is not None and east.dims != tuple(across))):
        raise InputError(
            f"it holds {array.sizes[across[0]]} series along {across[0]!r}; choose one with location, as a name or as "
            "[lon, lat], or keep one in the file"
        )
    return np.asarray(array.variable.isel(dict.fromkeys(across, at)).to_numpy().ravel(), dtype=float)


def _named_place(dataset: xr.Dataset, dimension: Hashable, wanted: str) -> int:
    labels = [each for each in dataset.variables.values() if each.dims == (dimension,) and each.dtype.kind in "OSUT"]
    names = {
        (name.decode() if isinstance(name, bytes) else str(name)).strip(): at
        for each in labels
        for at, name in enumerate(each.to_numpy())
    }
    if (at := {cells.key(name): at for name, at in names.items()}.get(cells.key(wanted))) is None:
        raise InputError(f"location: there is no place {wanted!r}; {suggest(wanted, names)[:200]}")
    return at


def _nearest_place(east: Floats, north: Floats, points: Floats) -> int:
    longitude, latitude = np.average(points[:, :2], axis=0, weights=points[:, 2])
    across = (wrap_longitude(east, longitude) - longitude) * np.cos(np.radians(latitude))
    distance = KM_PER_DEGREE * np.hypot(across, north - latitude)
    if not distance[at := int(distance.argmin())] <= FARTHEST_KM:
        raise InputError(
            f"its nearest place, [{east[at]:g}, {north[at]:g}], is {distance[at]:,.0f} km from [{longitude:.4g}, "
            f"{latitude:.4g}]; use a file that covers the basin, or declare that place as location"
        )
    return at


def _grid_mean(dataset: xr.Dataset, name: str, time: Hashable, points: Place) -> Floats:
    if not isinstance(points, np.ndarray):
        raise InputError("it is a grid; declare location = [lon, lat], or the basin's longitude")
    window = evolve(find_window(dataset.isel({time: slice(1)}), name, points[:, :2], None), array=dataset[name])
    valid = np.isfinite(window.read(time, slice(1), slice(None))[0])
    boxes, own = nearest_boxes(window.places, valid, points[:, :2], 1)
    weights, length = np.bincount(own, points[:, 2]) / points[:, 2].sum(), BLOCK_VALUES // len(window.places) + 1
    blocks = (slice(first, first + length) for first in range(0, dataset.sizes[time], length))
    return np.concatenate([window.read(time, steps, boxes) @ weights for steps in blocks])


@frozen(eq=False, slots=False)
class _ModelRecord(Record):
    """Tables that may have a 30 February. Their days are then counted from 1970 in years of 360."""

    @cached_property
    def days_360(self) -> dict[Table, Ints]:
        """Empty for any other calendar."""
        counted = {table: _days_360(table, self.source.date_column) for table in self.tables}
        february_30 = any(days is not None and (days % 360 == 59).any() for days in counted.values())
        return {table: days for table, days in counted.items() if february_30 and days is not None}

    def stamps_of(self, table: Table) -> Stamps:
        if table in self.days_360:
            return Stamps((SECONDS_PER_DAY * self.days_360[table]).astype("datetime64[s]"))
        return super().stamps_of(table)


def _days_360(table: Table, date_column: str | None) -> Ints | None:
    """From columns of year, month and day, or from dates that start with the year."""
    columns = [table.part(part) for part in ("year", "month", "day")]
    if None not in columns and not date_column and "date" not in table.kinds:
        parts = table.body[columns].apply(pd.to_numeric, errors="coerce").to_numpy(float)
    elif date_column or "date" in table.kinds:
        written = pd.Series(table.texts(date_column or f"column {table.kinds.index('date') + 1}"))
        if not written.iloc[:400].str.contains(r"^\d{4}\W0?2\W30").any():
            return None
        parts = written.str.extract(r"^(\d{4})\W(\d\d?)\W(\d\d?)").to_numpy(float)
    else:
        return None
    year, month, day = parts.T
    if not (np.isfinite(year) & np.isin(month, range(1, 13)) & np.isin(day, range(1, 31))).all():
        return None
    return np.asarray((year - 1970) * 360 + (month - 1) * 30 + day - 1, dtype=np.int64)


def _read_table(source: Source, wanted: Wanted) -> "dict[str, pd.Series[float]]":
    record, found = _ModelRecord(source), {}
    for name in [name for name in wanted if any(name in table for table in record.tables)]:
        quantity, unit = wanted[name]
        if unit is None:
            example = "degC" if quantity == "temperature" else "mm/d"
            raise InputError(
                f'{source.file}: a table states no unit; declare one, such as {quantity} = {{ variable = "{name}", '
                f'unit = "{example}" }}'
            )
        daily = record.daily(Column(column=name, unit=unit), quantity)
        days = pd.DatetimeIndex(daily.index)
        leap_day = (days.month == 2) & (days.day == 29)
        found[name] = (
            _on_real_days(daily, 360) if record.days_360 else daily.mask(leap_day & daily.isna(), daily.shift())
        )
    return found


def _on_real_days(daily: "pd.Series[float]", year_length: int | None) -> "pd.Series[float]":
    """Each real day takes the nearest of the model's."""
    if year_length is None:
        return daily
    first, last = daily.index[[0, -1]].to_numpy("datetime64[D]").astype(int) // year_length
    days = np.arange(*np.array([first, last + 1], "datetime64[Y]"), dtype="datetime64[D]")
    return daily.reindex(pd.DatetimeIndex(model_days(days, year_length))).set_axis(pd.DatetimeIndex(days))
