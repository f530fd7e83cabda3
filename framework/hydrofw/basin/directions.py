"""Which neighbour each pixel drains to: from the DEM, or from the user's own flow directions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hydrofw.basin.terrain import Terrain
from hydrofw.contracts.arrays import Bools, Floats, Ints
from hydrofw.contracts.errors import InputError
from hydrofw.io.rasters import raster_frame, raster_on

STEPS = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1))
"""Rows and columns to each neighbour, clockwise from north."""
CODES = {"esri": (64, 128, 1, 2, 4, 8, 16, 32), "ldd": (8, 9, 6, 3, 2, 1, 4, 7)}
NO_DIRECTION = (247, 255)
"""No-data codes that D8 rasters often leave undeclared, besides zero and negative ones."""


def dem_directions(terrain: Terrain, within: Bools, exits: Ints) -> tuple[Ints, Floats]:
    """D8 directions on which every pixel of the mask drains to an exit, and the DEM with its depressions filled, m.

    Water takes the steepest descent, and crosses a flat towards its spill point.
    """
    from pyflwdir import fill_depressions

    # In 256ths of a metre the filling's float32 sums are exact, so a filled lake is exactly flat.
    surface = np.where(within, np.round(terrain.elevation * 256) / 256, np.nan).astype(np.float32)
    filled, codes = fill_depressions(surface, idxs_pit=exits.astype(np.int64), nodata=np.nan)
    filled[(codes == 0) & ~np.isin(np.arange(codes.size), exits).reshape(codes.shape)] = np.nan
    steepest = np.zeros(filled.shape)
    for code, slope in zip(CODES["esri"], _slopes(terrain, filled), strict=True):
        steeper = slope > steepest
        codes[steeper], steepest[steeper] = code, slope[steeper]
    return _decoded(codes, CODES["esri"], within), filled.ravel()


def given_directions(terrain: Terrain, path: Path, coding: str | tuple[int, ...], crs: str | None) -> Ints:
    """The user's network. Pixels with any other code, or none, are outlets."""
    frame, own = terrain.frame, raster_frame(path, crs)
    corner = np.array(own.position(*frame.point(0, 0)))
    if not np.isclose(own.transform.a, frame.transform.a, rtol=1e-4) or np.abs(corner - corner.round()).max() > 0.1:
        raise InputError(
            f"{path}: has pixels of {own.transform.a:g} over {own.extent}, but the DEM is used at "
            f"{frame.transform.a:g} over {frame.extent}; give both on one grid, or leave out flow_directions"
        )
    known = np.isfinite(terrain.elevation)
    codes, meaning = raster_on(frame, path, crs), CODES[coding] if isinstance(coding, str) else coding
    downstream = _decoded(codes, meaning, known)
    drop = terrain.elevation.ravel() - terrain.elevation.ravel()[downstream]
    directed = np.isin(codes[known], meaning)
    coded = max((directed | ((codes[known] > 0) & ~np.isin(codes[known], NO_DIRECTION))).sum(), 1)
    unknown, uphill, likely = 1 - directed.sum() / coded, (drop < 0).sum() / coded, likely_codes(terrain, codes)
    if unknown > 0.1 or uphill > 0.25 or likely not in (None, meaning):
        advice = f"the DEM suggests flow_codes = {list(likely)}" if likely else "give the eight flow_codes"
        raise InputError(
            f"{path}: read as {list(meaning)} clockwise from north, {unknown:.0%} of the pixels have no direction "
            f"and {uphill:.0%} flow uphill; {advice}"
        )
    return downstream


def _neighbours(values: NDArray[Any], beyond: float) -> Iterator[NDArray[Any]]:
    """[row, column] the value of each pixel's neighbour, for each of `STEPS` in turn."""
    (rows, columns), padded = values.shape, np.pad(values, 1, constant_values=beyond)
    return (padded[1 + down : 1 + down + rows, 1 + across : 1 + across + columns] for down, across in STEPS)


def _slopes(terrain: Terrain, surface: Floats) -> Iterator[Floats]:
    """[row, column] the fall towards each neighbour in turn, m/m."""
    for neighbour, step in zip(_neighbours(surface, np.nan), STEPS, strict=True):
        yield (surface - neighbour) / terrain.spacing(np.arange(len(surface))[:, None], *step)


def _decoded(codes: Floats, meaning: tuple[int, ...], within: Bools) -> Ints:
    downstream = np.arange(codes.size, dtype=np.int32).reshape(codes.shape)
    for code, stays, (down, across) in zip(meaning, _neighbours(within, False), STEPS, strict=True):
        downstream[(codes == code) & within & stays] += down * codes.shape[1] + across
    return downstream.ravel()


def likely_codes(terrain: Terrain, codes: Floats) -> tuple[int, ...] | None:
    """The coding that fits the DEM: each common code takes its pixels' steepest direction. None if two share one."""
    values, counts = np.unique(codes[np.isfinite(codes)], return_counts=True)
    common = values[np.argsort(-counts)[:8]]
    falls = [[np.nansum(slope[codes == code]) for code in common] for slope in _slopes(terrain, terrain.elevation)]
    direction = np.argmax(falls, axis=0)
    return tuple(int(code) for code in common[np.argsort(direction)]) if len(set(direction)) == 8 else None
