"""The [forcing] table of a drafted manifest, for NetCDF files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from attrs import define

from hydrofw.contracts.digest import files_of
from hydrofw.contracts.errors import InputError
from hydrofw.drafting.periods import union
from hydrofw.drafting.series import reason
from hydrofw.drafting.vocabulary import OTHER, quantity_of, variable_of
from hydrofw.drafting.writing import UNKNOWN, Entry, Heading, Line, one_of
from hydrofw.io.netcdf import find_axis, open_netcdf, read_times, time_dimension
from hydrofw.io.units import find_unit


@define
class GridVariable:
    """One name in the files of one folder."""

    name: str
    variable: str | None
    """What it holds; None if nothing says."""
    has_unit: bool
    has_crs: bool
    model_calendar: bool
    files: list[Path]
    days: pd.DatetimeIndex


def read_grids(files: Sequence[Path], unused: dict[Path, str]) -> list[GridVariable]:
    """The variables that may be weather. Files without any are added to `unused`."""
    found: dict[tuple[str, Path], GridVariable] = {}
    for file in files:
        try:
            with open_netcdf(file) as dataset:
                variables = list(_variables(dataset, file))
        except InputError as error:
            unused[file], variables = reason(error, file), []
        if not variables:
            unused.setdefault(file, "it holds no grid of weather; save the series of one place as a table")
        for each in variables:
            if (first := found.setdefault((each.name, file.parent), each)) is not each:
                first.files, first.days = [*first.files, file], union([first.days, each.days])
    return list(found.values())


def _variables(dataset: xr.Dataset, file: Path) -> Iterator[GridVariable]:
    for name, array in dataset.data_vars.items():
        labels = (array.attrs.get("long_name"), name, array.attrs.get("standard_name"), array.attrs.get("description"))
        variable = variable_of(*(str(label) for label in labels if label))
        if variable in (OTHER, "discharge") or array.ndim < 3 or (time := time_dimension(array)) is None:
            continue
        model_calendar = bool(read_times(dataset, time, False)[1])
        # Every calendar has a month's first 28 days.
        stamps = (str(stamp) for stamp in (array[time].to_numpy().min(), array[time].to_numpy().max()))
        first, last = [
            np.datetime64(stamp[:8] + min(stamp[8:10], "28" if model_calendar else "31")) for stamp in stamps
        ]
        has_unit = bool(variable and find_unit(str(array.attrs.get("units", UNKNOWN)), quantity_of(variable)))
        has_crs = find_axis(dataset, array, "lon") is not None or "grid_mapping" in array.attrs
        yield GridVariable(str(name), variable, has_unit, has_crs, model_calendar, [file], pd.date_range(first, last))


def grid_lines(grids: Sequence[GridVariable], has_dem: bool) -> tuple[list[Line], list[pd.DatetimeIndex]]:
    """With the days of each variable."""
    found = {each.variable: [other for other in grids if other.variable == each.variable] for each in grids}
    extremes = ["temperature_min", "temperature_max"]
    temperature = extremes if "temperature" not in found and found.keys() >= set(extremes) else ["temperature"]
    wanted = ["precipitation", *temperature, *(name for name in ("pet", "lai") if name in found)]
    used = [each for name in wanted for each in found.get(name, ())]
    # Files that several products share cannot be read as one record.
    shared = all(len(found.get(name, ())) == 1 for name in wanted)
    lines: list[Line] = [Heading("forcing"), Entry("use", "grid")]
    if shared:
        lines.append(Entry("files", _pattern(list(dict.fromkeys(file for each in used for file in each.files)))))
    for name in wanted:
        if name not in found:
            choices = [_field(each, shared) for each in found.get(None, ())]
            lines.append(Entry(name, UNKNOWN, "no variable is described as it; give its variable and files", choices))
        elif len(found[name]) == 1:
            lines.append(Entry(name, _field(found[name][0], shared), _doubt(found[name][0])))
        else:
            lines.append(one_of(name, [_field(each, shared) for each in found[name]]))
    if any(each.model_calendar for each in used):
        lines.append(Entry("calendar", "nearest", "the files have a model calendar"))
    if not all(each.has_crs for each in used):
        lines.append(Entry("crs", UNKNOWN, 'the grid states no coordinate system; give one such as "EPSG:32645"'))
    if not has_dem:
        lines.append(Entry("location", UNKNOWN, "the basin's [west, south, east, north], in degrees"))
    # The first and the last day of an hourly record are seldom whole.
    return lines, [found[name][0].days[1:-1] for name in wanted if name in found and name != "lai"]


def _field(grid: GridVariable, shared_files: bool) -> dict[str, object]:
    field: dict[str, object] = {"variable": grid.name}
    if not shared_files:
        field["files"] = _pattern(grid.files)
    if grid.variable and not grid.has_unit:
        field["unit"] = UNKNOWN
    return field | ({"negative": True} if grid.name == "pev" else {})


def _doubt(grid: GridVariable) -> str:
    era5 = ['for hourly ERA5-Land add accumulated = "daily"'] * (grid.name in ("tp", "pev"))
    return "; ".join(["the file states no known unit"] * (not grid.has_unit) + era5)


def _pattern(files: list[Path]) -> Path | list[Path]:
    """One pattern, if it matches just these files."""
    pattern = files[0].parent / f"*{files[0].suffix}"
    return files[0] if len(files) == 1 else pattern if set(files_of(pattern)) == set(files) else files
