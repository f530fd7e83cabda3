"""From the DEM's pixels to the model's cells.

A cell is the part of a box of pixels that lies in one sub-basin. Its outlet is the largest stream in it, and it drains
to the cell whose outlet that stream reaches next. So the cells follow the pixels' rivers, whatever their size, and the
area above each gauge is exactly that on the DEM. Small parts of boxes join the first cell that they drain to.
"""

import math

import numpy as np
import pyproj

from hydrofw.basin.bands import cover_fractions
from hydrofw.basin.delineation import Drainage
from hydrofw.basin.network import flow_lengths, outlet_of, with_outlets
from hydrofw.basin.terrain import Terrain
from hydrofw.contracts.arrays import Ints
from hydrofw.contracts.basin import Basin, Gauge, Grid
from hydrofw.io import limits

DEFAULT_CELLS = 1000


def upscale(terrain: Terrain, drainage: Drainage, size: float | None) -> tuple[Basin, Ints]:
    """A basin all of grass, in boxes of about `size` m; and [pixel] the cell that it belongs to, -1 outside."""
    pixels = np.flatnonzero(drainage.inside)
    side = max(1, round(size / terrain.pixel_size if size else math.sqrt(len(pixels) / DEFAULT_CELLS)))
    least = math.ceil(math.sqrt(len(pixels) / limits.CELLS)) * terrain.pixel_size
    limits.refuse_over(limits.CELLS, len(pixels) // side**2, "cells", f"give basin.cell_size_m = {least:.0f}")
    pixels = pixels[np.argsort(drainage.upstream_area[pixels], kind="stable")]
    row, column = np.divmod(pixels, terrain.frame.shape[1])
    top, left = int(row.min()), int(column.min())
    row, column = (row - top) // side, (column - left) // side
    shape = (int(row.max()) + 1, int(column.max()) + 1)

    gauges = np.array(list(drainage.gauges.values()))
    subbasin = outlet_of(with_outlets(drainage.downstream, gauges))[pixels]
    part, chosen = _parts(row * shape[1] + column, subbasin, side)
    chosen = np.union1d(chosen, np.flatnonzero(np.isin(pixels, gauges)))
    outlets = pixels[chosen]

    within = with_outlets(drainage.downstream, outlets)
    reached, own = np.full(len(within), -1, dtype=np.int32), np.full(part.max() + 1, -1)
    reached[outlets] = own[part[chosen]] = np.arange(len(outlets))
    reached = reached[outlet_of(within)]
    label = reached.copy()
    label[pixels] = np.where(own[part] >= 0, own[part], reached[pixels])
    following = drainage.downstream[outlets]
    downstream = np.where(following == outlets, -1, reached[following])
    step = terrain.distance(np.arange(len(within)), drainage.downstream)
    length = step[outlets] + flow_lengths(within, step)[following]
    fall = np.maximum(drainage.surface[outlets] - drainage.surface[outlets[downstream]], 0)
    for last in np.flatnonzero(downstream < 0):
        feeding = np.flatnonzero(downstream == last)
        if feeding.size:
            length[last], fall[last] = length[feeding[-1]], fall[feeding[-1]]
        else:
            length[last] = math.sqrt(drainage.upstream_area[outlets[last]])
            fall[last] = drainage.surface[label == last].mean() - drainage.surface[outlets[last]]

    x, y = terrain.frame.point(top, left)
    transform = (terrain.frame.transform.a * side, 0.0, float(x), 0.0, terrain.frame.transform.e * side, float(y))
    grid = Grid(terrain.frame.crs, transform, shape, row[chosen], column[chosen])
    cell, weight = label[drainage.inside], terrain.area[drainage.inside]
    area, no_ice = np.bincount(cell, weight), np.zeros(len(outlets))
    elevation = np.bincount(cell, weight * terrain.elevation.ravel()[drainage.inside]) / area
    centre = np.average(grid.centres, axis=1, weights=area)
    longitude, latitude = pyproj.Transformer.from_crs(grid.crs, 4326, always_xy=True).transform(*centre)
    sizes = f"cells of about {side * terrain.pixel_size:,.0f} m, from pixels of {terrain.pixel_size:,.0f} m"
    return Basin(
        area=area,
        elevation=elevation,
        downstream=downstream,
        slope=fall / length,
        length=length,
        cover=cover_fractions(no_ice, no_ice),
        ice_elevation=elevation,
        ice_thickness=no_ice,
        gauges=tuple(Gauge(name, int(label[at]), *terrain.centre(at)) for name, at in drainage.gauges.items()),
        latitude=float(latitude),
        longitude=math.remainder(longitude, 360),
        grid=grid,
        notes=(f"The basin has {len(area):,} {sizes}.", *terrain.notes, *drainage.notes),
    ), label


def _parts(box: Ints, subbasin: Ints, side: int) -> tuple[Ints, Ints]:
    """For pixels sorted upstream first: each one's part, and the last pixel of the largest part of each box.

    Boxes that are less than half within the basin are left out.
    """
    key = box * (int(subbasin.max()) + 1) + subbasin
    _, from_end, part, count = np.unique(key[::-1], return_index=True, return_inverse=True, return_counts=True)
    last = (len(key) - 1 - from_end)[np.argsort(-count, kind="stable")]
    boxes, largest = np.unique(box[last], return_index=True)
    return part[::-1], last[largest[np.bincount(box)[boxes] >= side**2 / 2]]
