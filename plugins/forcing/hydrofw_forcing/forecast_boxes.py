"""A grid's forecast steps to daily values of the boxes over a basin."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

from hydrofw import Basin, Floats, InputError, Ints, Period, Variable, WeatherForecasts, io, located
from hydrofw_forcing.boxes import basin_heights, basin_points
from hydrofw_forcing.forecast_grid import ForecastGrid
from hydrofw_forcing.forecast_table import PLAUSIBLE, step_amounts

AXES = {
    "start": ("forecast_reference_time", "reftime", "init_time", "time"),
    "step": ("forecast_period", "step", "lead_time", "leadtime", "lead"),
    "member": ("realization", "number", "member", "ens"),
}
"""Their standard names in CF, and then their usual names."""
HOURS = {"s": 1 / 3600, "m": 1 / 60, "h": 1, "d": 24}
"""By the first letter of the steps' unit."""


def grid_forecasts(grid: ForecastGrid, basin: Basin, period: Period, horizon: int) -> WeatherForecasts:
    """Each cell takes the box that it lies in. An issue day with fewer members than the others repeats them."""
    points, found, boxes = basin_points(grid.location, basin), dict[str, dict[np.datetime64, Floats]](), None
    for file in io.matching_files(grid.files):
        with io.open_netcdf(file) as dataset:
            for quantity in PLAUSIBLE:
                if (name := getattr(grid, quantity).variable) not in dataset.data_vars:
                    continue
                with located(f"{file}, variable {name!r}"):
                    array = _with_axes(dataset[name])
                    values, places, nearest = _read(dataset, array, points, grid.crs)
                    if boxes and not np.array_equal(places, boxes.places):
                        raise InputError("it has another grid than the files before; join only like files")
                    boxes = io.Boxes(pd.DataFrame(), places, nearest, "", ())
                    for issue, days in _daily(grid, quantity, array, values, horizon):
                        if found.setdefault(quantity, {}).setdefault(issue, days) is not days:
                            raise InputError(f"two forecasts have the issue day {issue}; keep one, with all members")
    issues = np.array(sorted(found.get("precipitation", {}).keys() & found.get("temperature", {})), "datetime64[D]")
    if not (boxes and len(issues := issues[period.holds(issues)])):
        raise InputError(
            f"{grid.files}: no forecast has {grid.precipitation.variable!r} and {grid.temperature.variable!r} for "
            f"{horizon} whole days; check the variables' names and the longest lead"
        )
    count, cells = len(boxes.places), np.ones((basin.cells, 1))
    members = range(max(len(days) for each in found.values() for days in each.values()))
    shares = np.bincount(boxes.nearest) / len(boxes.nearest)
    return WeatherForecasts(
        issues,
        {
            quantity: Variable(
                values=np.stack([each[issue].take(members, axis=0, mode="wrap") for issue in issues], axis=1),
                names=tuple(f"{lat:.4f}, {lon:.4f}" for lon, lat in boxes.places),
                elevation=basin_heights(basin, boxes) if grid.elevation_m is None else np.full(count, grid.elevation_m),
                index=boxes.nearest[:, None] if basin.grid else np.tile(np.arange(count), (basin.cells, 1)),
                weight=cells if basin.grid else cells * shares,
            )
            for quantity, each in found.items()
        },
    )


def _with_axes(array: xr.DataArray) -> xr.DataArray:
    """With the dimensions start, member and step before those of the map."""
    names = {each.attrs.get("standard_name"): name for name, each in array.coords.items() if each.ndim < 2}
    names = {name: name for name in (*array.dims, *array.coords)} | names
    for axis, usual in AXES.items():
        name = next((names[each] for each in usual if each in names), None)
        if name is None and axis != "member":
            raise InputError(f"it has the dimensions {array.dims}; a forecast needs one of {', '.join(usual)}")
        array = array.rename({name: axis}) if name not in (None, axis) else array
        array = array if axis in array.dims else array.expand_dims(axis)
    if array["start"].dtype.kind != "M" or str(array["step"].attrs.get("units"))[:1] not in HOURS:
        raise InputError('its start needs units such as "hours since 1970-01-01", and its step such as "hours"')
    return array.transpose("start", "member", "step", ...)


def _read(dataset: xr.Dataset, array: xr.DataArray, points: Floats, crs: str | None) -> tuple[Floats, Floats, Ints]:
    """[start, member, step, box] values, the boxes' longitudes and latitudes, and [point] the box that it lies in."""
    first = array.isel(start=0, member=0, step=-1).reset_coords(drop=False)
    mapping = {name: dataset[name] for name in [array.attrs.get("grid_mapping")] if name in dataset.variables}
    window = io.find_window(first.assign(mapping), array.name, points, crs)
    used, nearest = io.nearest_boxes(window.places, np.ones(len(window.places), dtype=bool), points, 1)
    at = (xr.DataArray(each[used], dims="box") for each in (window.rows, window.columns))
    values = array.isel(dict(zip(window.dimensions, at, strict=True))).transpose(..., "box").to_numpy()
    return values.reshape(*array.shape[:3], -1).astype(float), window.places[used], nearest


def _daily(
    grid: ForecastGrid, quantity: io.Quantity, array: xr.DataArray, values: Floats, horizon: int
) -> Iterator[tuple[np.datetime64, Floats]]:
    """Each forecast's issue day, and its [member, lead, box] values on the whole UTC days that follow that day."""
    unit = io.unit_of(getattr(grid, quantity).unit or str(array.attrs.get("units")), quantity)
    hours = array["step"].to_numpy() * HOURS[array["step"].attrs["units"][0]]
    values, hours = (values * unit.scale + unit.offset)[:, :, hours > 0], hours[hours > 0]
    if not len(hours) or not 0 < (lengths := np.diff(hours, prepend=0)).min() <= lengths.max() <= 24:
        raise InputError(f"its steps are {hours.tolist()} hours; they must rise from the start, at most a day apart")
    if quantity == "precipitation":
        before = np.insert(values[:, :, :-1], 0, np.nan, axis=2)
        values = step_amounts(before, values, grid.precipitation.accumulated == "total")
        values = values * 24 / lengths[:, None] if unit.summed else values
    least, most = PLAUSIBLE[quantity]
    for start, steps in zip(array["start"].to_numpy(), values, strict=True):
        first_day = pd.Timestamp(start).ceil("D")
        edges = (first_day - start) / pd.Timedelta(hours=1) + 24 * np.arange(horizon + 1)[:, None]
        shares = np.diff(np.clip(edges, hours - lengths, hours), axis=0) / 24  # [lead, step] of each day
        days = shares[:, (needed := shares.any(axis=0))] @ steps[:, needed]
        if ((days < least) | (days > most)).any():
            raise InputError(f"from {np.nanmin(days):.4g} to {np.nanmax(days):.4g} is no {quantity}; check the unit")
        if edges[-1] <= hours[-1] and (whole := np.isfinite(days).all(axis=(1, 2))).any():
            yield np.datetime64(first_day, "D") - 1, days[whole]
