"""Values per cell as maps."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.basin import Basin, Grid

ATTRIBUTES = {
    "runoff": {"long_name": "mean runoff", "units": "mm d-1"},
    "evaporation": {"long_name": "mean evaporation", "units": "mm d-1"},
    "snow": {"long_name": "mean snow water", "units": "mm", "standard_name": "lwe_thickness_of_surface_snow_amount"},
    "saturation": {"long_name": "share of the time for which the soil is saturated", "units": "1"},
    "elevation": {"long_name": "mean elevation", "units": "m", "standard_name": "surface_altitude"},
    "area": {"long_name": "area that the values stand for", "units": "m2"},
}


def on_grid(basin: Basin, values: Floats) -> Floats:
    """[row, column], north up, from [cell]: the mean by area where cells share a box, and NaN outside the basin."""
    with np.errstate(invalid="ignore"):
        return _box_sums(basin, basin.area * values) / _box_sums(basin, basin.area)


def write_maps(basin: Basin, maps: Mapping[str, Floats], path: Path) -> None:
    """As CF NetCDF, with each box's elevation and area. A basin without a grid has the dimension `band`."""
    from hydrofw.io.netcdf_files import create_dataset

    layers = {**maps, "elevation": basin.elevation, "area": basin.area}
    with create_dataset(path) as file:
        file.setncatts({"Conventions": "CF-1.8", "title": "Means over a simulation", "source": "hydrofw"})
        if basin.grid:
            dimensions, shared = _add_axes(file, basin.grid), {"grid_mapping": "crs"}
            layers = {name: on_grid(basin, values) for name, values in layers.items()}
            layers["area"] = np.where(np.isnan(layers["area"]), np.nan, _box_sums(basin, basin.area))
        else:
            dimensions, shared = (file.createDimension("band", basin.cells).name,), {}
        for name, values in layers.items():
            variable = file.createVariable(name, "f4", dimensions, compression="zlib", fill_value=np.nan)
            variable.setncatts(ATTRIBUTES.get(name, {"long_name": name}) | shared)
            variable[:] = values


def _box_sums(basin: Basin, values: Floats) -> Floats:
    assert basin.grid
    sums = np.zeros(basin.grid.shape)
    np.add.at(sums, (basin.grid.row, basin.grid.column), values)
    return sums


def _add_axes(file: Any, grid: Grid) -> tuple[str, ...]:
    import pyproj

    system = pyproj.CRS(grid.crs)
    width, _, west, _, height, north = grid.transform
    described = {axis.get("axis"): axis for axis in system.cs_to_cf()}
    for name, count, start, step in (("y", grid.shape[0], north, height), ("x", grid.shape[1], west, width)):
        file.createDimension(name, count)
        axis = file.createVariable(name, "f8", (name,))
        axis.setncatts(described.get(name.upper(), {}))
        axis[:] = start + step * (np.arange(count) + 0.5)
    with warnings.catch_warnings(action="ignore"):  # CF lacks some projections' parameters; crs_wkt has them all.
        file.createVariable("crs", "i4").setncatts(system.to_cf())
    return ("y", "x")
