"""Moving a gauge from its coordinates onto the DEM's stream."""

import math

import numpy as np
import pyproj
from attrs import frozen

from hydrofw.basin.sources import GaugeSite
from hydrofw.basin.terrain import Terrain
from hydrofw.contracts.arrays import Floats, Ints
from hydrofw.contracts.errors import InputError
from hydrofw.io.rasters import coordinate_system


@frozen(eq=False)
class SnapCandidates:
    """The pixels to which a gauge may be moved, and their distances from it in m."""

    site: GaugeSite
    pixels: Ints
    distance: Floats
    radius: float

    def best(self, upstream_area: Floats) -> int:
        """With a known area, the pixel that matches it at the least distance; else the nearest on a main stream."""
        area = upstream_area[self.pixels]
        with np.errstate(divide="ignore"):
            if self.site.x is None:
                cost = -area
            elif self.site.area_km2:
                cost = np.abs(np.log(area / (self.site.area_km2 * 1e6))) + 0.2 * self.distance / self.radius
            else:
                cost = np.where(area >= area.max() / 10, self.distance, np.inf)
        return int(self.pixels[np.argmin(cost)])

    def describe(self, pixel: int, area_km2: float) -> str:
        """Words on how far the gauge moved and what it drains. Refuses an area that is far from the known one."""
        placed = "lies at the outlet"
        if self.site.x is not None:
            placed = f"was moved {self.distance[self.pixels == pixel][0]:.0f} m onto the stream"
        origin = "the DEM" if self.site.x is None else f"the best stream within {self.radius:.0f} m"
        advice = "check x, y and area_km2, and that the DEM holds the whole basin"
        return f"{placed} and {self.site.compare(area_km2, origin, advice)}"


def snap_candidates(terrain: Terrain, site: GaugeSite) -> SnapCandidates:
    allowed = np.isfinite(terrain.elevation) if terrain.outline is None else terrain.outline
    if site.x is None or site.y is None:
        pixels: Ints = np.flatnonzero(allowed)
        return SnapCandidates(site, pixels, np.zeros(len(pixels)), math.inf)
    loose = site.area_km2 or terrain.outline is not None
    radius = max(1000, 4 * terrain.pixel_size) if loose else max(250, 2 * terrain.pixel_size)

    def near(x: float, y: float, crs: str | None) -> tuple[Ints, Floats]:
        if crs:
            to_dem = pyproj.Transformer.from_crs(coordinate_system(crs), terrain.frame.crs, always_xy=True)
            x, y = to_dem.transform(x, y)
        row, column = terrain.frame.position(x, y)
        rows, columns = np.ogrid[: allowed.shape[0], : allowed.shape[1]]
        rows = rows[terrain.spacing(rows, rows + 0.5 - row, 0) <= radius, None]
        distance = terrain.spacing(rows, rows + 0.5 - row, columns + 0.5 - column)
        close = allowed[rows, columns] & (distance <= radius)
        return (rows * allowed.shape[1] + columns)[close], distance[close]

    pixels, distance = near(site.x, site.y, site.crs)
    if pixels.size:
        return SnapCandidates(site, pixels, distance, radius)
    guesses = {
        "x and y look swapped: x is the easting or longitude": (site.y, site.x, site.crs),
        'they look like degrees: add crs = "EPSG:4326" to the gauge': (site.x, site.y, "EPSG:4326"),
        'they look like swapped degrees: x is the longitude, with crs = "EPSG:4326"': (site.y, site.x, "EPSG:4326"),
    }
    advice = next((words for words, guess in guesses.items() if near(*guess)[0].size), "check them and their crs")
    place = f"the DEM ({terrain.frame.extent})" if terrain.outline is None else "the outline"
    raise InputError(f"x = {site.x:.10g}, y = {site.y:.10g} lies more than {radius:.0f} m outside {place}; {advice}")
