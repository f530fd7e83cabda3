"""What BTOP takes from the terrain: the topographic index, and reaches that gather the cells."""

import math

import numpy as np
from attrs import frozen

from hydrofw import SECONDS_PER_DAY, Basin, Floats, Ints

FLATTEST = 1e-4
"""m/m; flatter cells would give an endless topographic index."""
MOST_SUBSTEPS = 8


@frozen(eq=False)
class Reaches:
    """Upstream first. `storage` and `diffusion` are those of `routing` at n0 = 1; both grow as n0^0.6."""

    of_cell: Ints
    below: Ints
    """The next reach, or -1."""
    block: Ints
    storage: Floats
    diffusion: Floats


def slopes(basin: Basin) -> Floats:
    return np.maximum(basin.slope, FLATTEST)


def block_means(block: Ints, area: Floats, values: Floats) -> Floats:
    """[place, column] the area mean of such values over each place's block."""
    sums = np.column_stack([np.bincount(block, area * column) for column in values.T])
    return np.asarray(sums / np.bincount(block, area)[:, None])[block]


def topographic_index(basin: Basin, ceiling: float = math.inf) -> Floats:
    """[cell] ln(a / (a0·tan β)), with a the area that drains through the cell from its own block, up to a ceiling."""
    downstream = basin.downstream.copy()
    downstream[[gauge.cell for gauge in basin.gauges]] = -1
    return np.log(np.minimum(_accumulated(downstream, basin.area), ceiling) / (basin.area * slopes(basin)))


def substeps(basin: Basin) -> int:
    """Two routing steps a day for each day that a wave at 1 m/s needs on the longest river.

    A step spreads a wave by a variance of the step times the travel time, so short rivers need few.
    """
    distance, downstream = [*basin.length.tolist(), 0.0], basin.downstream.tolist()
    for cell in reversed(range(basin.cells)):
        distance[cell] += distance[downstream[cell]]
    return min(math.ceil(2 * max(distance) / SECONDS_PER_DAY), MOST_SUBSTEPS)


def gather_reaches(basin: Basin, least_area: float, width_factor: float, width_exponent: float) -> Reaches:
    """Reaches that hold as much water as their cells would under uniform runoff, and spread a wave as much."""
    drained = _accumulated(basin.downstream, basin.area)
    last = _last_cells(basin, drained, least_area)
    reach, downstream = np.full(basin.cells, -1), basin.downstream.tolist()
    reach[last] = np.arange(len(last))
    for cell in np.flatnonzero(reach < 0)[::-1].tolist():
        reach[cell] = reach[downstream[cell]]

    slope, width = slopes(basin), width_factor * (drained / 1e6) ** width_exponent
    roughness = np.cbrt(slope / block_means(basin.subbasin, basin.area, slope[:, None])[:, 0])
    slowness = width**0.4 * roughness**0.6 / slope**0.3
    share = drained / drained[last][reach]
    travel = basin.length * slowness * share**-0.4
    diffusion = slowness * share**0.6 / (25 / 9 * width * slope * basin.length)
    storage = np.bincount(reach, share * travel).astype(float)
    following = basin.downstream[last]
    return Reaches(
        of_cell=reach,
        below=np.where(following < 0, -1, reach[following]),
        block=basin.subbasin[last],
        storage=storage,
        diffusion=np.bincount(reach, share * travel**2 * diffusion) / storage**2,
    )


def _last_cells(basin: Basin, drained: Floats, least_area: float) -> Ints:
    """Where reaches end: at gauges, where two streams of the least area meet, and once they gather twice that area."""
    stream = (drained >= least_area) & (basin.downstream >= 0)
    ending = stream & (np.bincount(basin.downstream[stream], minlength=basin.cells)[basin.downstream] > 1)
    ending[[gauge.cell for gauge in basin.gauges]] = True
    gathered, last = [*basin.area.tolist(), 0.0], []
    for cell, below in enumerate(basin.downstream.tolist()):
        if ending[cell] or gathered[cell] >= 2 * least_area:
            last.append(cell)
        else:
            gathered[below] += gathered[cell]
    return np.array(last)


def _accumulated(downstream: Ints, area: Floats) -> Floats:
    total = [*area.tolist(), 0.0]
    for cell, below in enumerate(downstream.tolist()):
        total[below] += total[cell]
    return np.array(total[:-1])
