"""Small synthetic basins and weather."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from attrs import evolve
from numpy.typing import ArrayLike

from hydrofw.basin.bands import cover_fractions
from hydrofw.contracts.basin import Basin, Gauge, Grid
from hydrofw.contracts.forcing import Forcing, Variable
from hydrofw.contracts.learning import Outlook
from hydrofw.contracts.period import DAYS_PER_YEAR, day_of_year


def bands(
    elevation: Sequence[float] = (2000.0,),
    area_km2: ArrayLike = 86.4,
    ice: ArrayLike = 0.0,
    debris: ArrayLike = 0.0,
    thickness: ArrayLike = 100.0,
    gauges: Mapping[str, int] | None = None,
    **more: Any,
) -> Basin:
    """Bands that drain each into the next. `gauges` maps names to bands, and `more` sets other fields of the basin.

    `ice` and `debris` are fractions. On 86.4 km², 1 mm/d is 1 m³/s.
    """
    cells, ones = len(elevation), np.ones(len(elevation))
    basin = Basin(
        area=1e6 * np.multiply(ones, area_km2),
        elevation=np.multiply(ones, elevation),
        downstream=np.array([*range(1, cells), -1]),
        slope=ones * np.nan,
        length=ones * np.nan,
        cover=cover_fractions(ones * np.add(ice, debris), np.multiply(ones, debris)),
        ice_elevation=np.multiply(ones, elevation),
        ice_thickness=np.multiply(ones, thickness),
        gauges=tuple(Gauge(name, cell) for name, cell in (gauges or {"outlet": cells - 1}).items()),
        latitude=46.0,
    )
    return evolve(basin, **more)


def valley() -> Basin:
    """A grid of 4 by 3 cells with a glacier and two nested gauges, so large that 1 mm/d is far from 1 m³/s."""
    size, row, column = 20_000.0, np.repeat(np.arange(4), 3), np.tile([0, 2, 1], 4)
    on_river = column == 1
    downstream = np.where(on_river, 3 * row + 5, 3 * row + 2)
    return bands(
        np.where(on_river, 2600 - 500 * row, 3100 - 450 * row - 60 * column).tolist(),
        size**2 / 1e6,
        ice=np.where(row == 0, 0.3, 0),
        debris=np.where((row == 0) & on_river, 0.1, 0),
        gauges={"upper": 5, "lower": 11},
        downstream=np.append(downstream[:-1], -1),
        slope=np.where(on_river, 0.025, 0.04),
        length=np.full(len(row), size),
        grid=Grid("EPSG:32632", (size, 0, 400_000, 0, -size, 5_160_000), (4, 3), row, column),
    )


def station(
    basin: Basin,
    precipitation: ArrayLike,
    temperature: ArrayLike,
    pet: ArrayLike = 0.0,
    elevation: float = 2000.0,
    start: str = "2001-01-01",
) -> Forcing:
    """One station's weather; numbers are repeated to the length of the longest series."""
    series = np.broadcast_arrays(*(np.array(each, dtype=float) for each in (precipitation, temperature, pet)))
    variables = {
        name: Variable(
            values=values[:, None].copy(),
            names=("station",),
            elevation=np.array([elevation]),
            index=np.zeros((basin.cells, 1), dtype=int),
            weight=np.ones((basin.cells, 1)),
        )
        for name, values in zip(("precipitation", "temperature", "pet"), series, strict=True)
    }
    return Forcing(np.datetime64(start) + np.arange(len(series[0])), variables)


def seasons(basin: Basin, years: float = 3, seed: int = 0, start: str = "2001-01-01") -> Forcing:
    """Random mountain weather at one station."""
    random, count = np.random.default_rng(seed), int(DAYS_PER_YEAR * years)
    summer = -np.cos(2 * np.pi * (day_of_year(np.datetime64(start) + np.arange(count)) - 20) / 365)
    precipitation = random.gamma(0.8, 12, count) * (random.random(count) < 0.45)
    return station(basin, precipitation, 2 + 9 * summer + random.normal(0, 3, count), 1.5 + 1.4 * summer, start=start)


def outlook(forcing: Forcing, issues: Sequence[int], horizon: int, observed: ArrayLike) -> Outlook:
    """Two traces from each issue day: the weather as it came, and a wetter and warmer one."""
    ahead = np.add.outer(issues, np.arange(1, horizon + 1))
    weather = {name: np.stack([each.values[ahead], each.values[ahead] + 2]) for name, each in forcing.variables.items()}
    return Outlook(issues=np.array(issues), weather=weather, blind=False, observed=observed)
