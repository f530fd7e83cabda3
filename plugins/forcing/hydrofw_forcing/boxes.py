"""A grid's boxes to daily weather at points."""

from datetime import timedelta

import numpy as np
import pandas as pd
from attrs import evolve

from hydrofw import Basin, Floats, InputError, Period, Problems
from hydrofw.io import Boxes, read_boxes, read_heights
from hydrofw_forcing.choices import Formula
from hydrofw_forcing.grid import Grid
from hydrofw_forcing.places import cell_degrees, in_metres
from hydrofw_forcing.sources import LAI_HOLDS_DAYS, Sources, daily_lai, mean_and_range, series_to_read

NEAREST = 4
_LATTICE = 20
"""Points along each side of a `location`."""


def grid_weather(
    grid: Grid, basin: Basin, period: Period, formula: Formula | None
) -> tuple[dict[str, Sources], list[str]]:
    """Each variable at the boxes around the basin, and notes for the user."""
    points, problems, notes, weather = basin_points(grid.location, basin), Problems(), list[str](), dict[str, Sources]()
    # Beside running totals, `stamp` says which day those belong to, and must not move the temperatures too.
    totals = any(field.accumulated == "daily" for _, field, _, _ in series_to_read(grid, formula))
    for name, field, quantity, how in series_to_read(grid, formula):
        with problems.gather():
            days = evolve(period, start=period.start - timedelta(LAI_HOLDS_DAYS)) if name == "lai" else period
            source = evolve(grid, stamp=None) if totals and quantity in ("temperature", "lai") else grid
            boxes = read_boxes(source, field, quantity, points, days, NEAREST if basin.grid else 1, how)
            boxes = evolve(boxes, values=daily_lai(boxes.values)) if name == "lai" else boxes
            weather[name] = _sources(grid, basin, boxes, notes if quantity == "temperature" else [])
            notes += boxes.notes
    problems.raise_any()
    if "min" in weather:
        low, high = weather.pop("min"), weather.pop("max")
        if len({tuple(each.values.columns) for each in (low, high, weather.get("temperature", high))}) > 1:
            raise InputError("the temperature variables lie on different grids; use variables of one product")
        derived = mean_and_range(low.values, high.values, low.origins[0], formula)
        weather = {name: evolve(low, values=values) for name, values in derived.items()} | weather
    return weather, list(dict.fromkeys(notes))


def basin_points(location: tuple[float, ...], basin: Basin) -> Floats:
    """[point, 2] longitudes and latitudes that stand for the basin."""
    if basin.grid:
        return cell_degrees(basin)
    if not location:
        if basin.longitude is None:
            raise InputError(
                "a basin of bands has no place on the grid; declare location = [west, south, east, north], or the "
                "basin's longitude"
            )
        return np.array([[basin.longitude, basin.latitude]])
    west, south, east, north = (location * 2)[:4]
    if abs((south + north) / 2 - basin.latitude) > 2 + abs(north - south):
        raise InputError(f"location {list(location)} is far from latitude {basin.latitude:g}; longitude comes first")
    shares = (np.arange(_LATTICE) + 0.5) / _LATTICE
    lattice = np.meshgrid(west + (east - west) * shares, south + (north - south) * shares)
    return np.column_stack([each.ravel() for each in lattice])


def _sources(grid: Grid, basin: Basin, boxes: Boxes, notes: list[str]) -> Sources:
    count = len(boxes.places)
    if isinstance(grid.elevation, float | int):
        heights: Floats | None = np.full(count, float(grid.elevation))
    else:
        heights = read_heights(grid, grid.elevation, boxes.places)
    if heights is None:
        notes.append(
            "The grid's terrain is unknown, so each box is placed at the mean height of the basin within it. "
            "For a coarse grid such as ERA5 that can be degrees off: declare its `elevation`."
        )
        heights = basin_heights(basin, boxes)
    if basin.grid is None:
        shares = np.bincount(boxes.nearest, minlength=count) / len(boxes.nearest)
        mean = pd.DataFrame({"grid": boxes.values @ shares})
        return Sources(mean, np.array([heights @ shares]), None, (boxes.where,))
    names = [f"{lat:.4f}, {(lon + 180) % 360 - 180:.4f}" for lon, lat in boxes.places]
    positions = in_metres(basin, boxes.places, "EPSG:4326")
    return Sources(boxes.values.set_axis(names, axis="columns"), heights, positions, (boxes.where,) * count)


def basin_heights(basin: Basin, boxes: Boxes) -> Floats:
    """[box] the mean elevation of the cells in each, m; a box beside the basin takes that of the nearest box within."""
    if basin.grid is None:
        return np.full(len(boxes.places), np.average(basin.elevation, weights=basin.area))
    from scipy.spatial import KDTree

    within, own = np.unique(boxes.nearest, return_inverse=True)
    means = np.bincount(own, basin.area * basin.elevation) / np.bincount(own, basin.area)
    return np.asarray(means[KDTree(boxes.places[within]).query(boxes.places)[1]])
