"""What covers each cell: glaciers, their debris and thickness, and the land between them."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray
from rasterio.enums import MergeAlg
from rasterio.features import rasterize
from scipy import ndimage

from hydrofw.basin.bands import THICKEST_ICE_M, cover_fractions, scaled_thickness
from hydrofw.basin.land_classes import LAND_CLASSES, NO_CLASS
from hydrofw.basin.sources import BasinSource
from hydrofw.basin.terrain import Terrain
from hydrofw.contracts.arrays import Bools, Floats, Ints
from hydrofw.contracts.basin import COVERS, Basin
from hydrofw.contracts.errors import InputError
from hydrofw.io.rasters import Frame, raster_on
from hydrofw.io.vectors import Polygons, read_glacier_polygons, true_areas

POINTS = 4_000_000
"""Maps are sampled at about so many points, so that a glacier smaller than a pixel keeps its area."""
BARE, DEBRIS, ICE = map(COVERS.index, ("bare", "debris", "ice"))


@frozen(eq=False)
class _SamplePoints:
    """A fine grid over the basin, with the cell, area and elevation of those of its points that lie inside."""

    frame: Frame
    inside: Bools
    cell: Ints
    area: Floats
    elevation: Floats

    def total(self, values: Floats | Bools) -> Floats:
        """[cell] the sum of values times area."""
        return np.bincount(self.cell, self.area * values).astype(float)

    def rasterized(self, polygons: Polygons, values: Floats, merge: MergeAlg = MergeAlg.replace) -> Floats:
        found = np.zeros(self.frame.shape, dtype=np.float32)
        if polygons.size:
            rasterize(zip(polygons, values, strict=True), out=found, transform=self.frame.transform, merge_alg=merge)
        return found[self.inside]


def with_surface(basin: Basin, label: Ints, terrain: Terrain, source: BasinSource) -> Basin:
    """With the ice and land cover of the source's maps. `label` is [pixel] the cell that it belongs to."""
    mapped = source.glaciers or source.debris or source.land_cover or source.ice_thickness
    points, notes = _points(terrain, label, POINTS if mapped else 0), []
    classes = np.full(len(points.cell), -1)
    if source.land_cover:
        classes = _classes(source.land_cover, source, points)
        if (unmapped := np.average(classes < 0, weights=points.area)) > 0.005:
            notes.append(f"The land-cover map has no data on {unmapped:.0%} of the basin.")
    measured: Floats = np.zeros(len(points.cell))
    if source.ice_thickness:
        measured = raster_on(points.frame, source.ice_thickness, source.crs)[points.inside]
        if (thickest := np.nanmax(measured, initial=0)) > THICKEST_ICE_M or not thickest:
            raise InputError(f"{source.ice_thickness}: reaches {thickest:g} in the basin; give ice thickness in m")
    debris = classes == DEBRIS
    if source.debris:
        polygons, _ = read_glacier_polygons(source.debris, points.frame, source.crs, "debris_cov", source.glacier_year)
        debris = points.rasterized(polygons, np.ones(len(polygons))) > 0

    if source.glaciers:
        polygons, surveys = read_glacier_polygons(
            source.glaciers, points.frame, source.crs, "glac_bound", source.glacier_year
        )
        scaled = points.rasterized(polygons, scaled_thickness(true_areas(polygons, points.frame.crs)))
        if not scaled.any():
            raise InputError(f"{source.glaciers}: no glacier lies in the basin; check its crs, or leave out glaciers")
        notes += surveys
        layers = points.rasterized(polygons, np.ones(len(polygons)), MergeAlg.add)
        if (overlap := (layers > 1).sum() / (layers > 0).sum()) > 0.05:
            notes.append(
                f"The glacier outlines overlap on {overlap:.0%} of their area. All count as ice, so if they are "
                "surveys of several dates, keep those of one."
            )
    else:
        scaled = _scaled_patches(points, (classes == ICE) | (measured > 0) | debris)
    ice = scaled > 0
    area, glacier, covered = points.total(np.ones_like(ice)), points.total(ice), points.total(ice & debris)
    volume = points.total(ice * np.where(measured > 0, measured, scaled))
    if ice.any():
        share = points.total(ice & (measured > 0)).sum() / glacier.sum()
        notes.append(
            f"Glaciers cover {glacier.sum() / 1e6:,.1f} km², {covered.sum() / 1e6:,.1f} km² of it under debris, and "
            f"hold {volume.sum() / 1e9:,.2f} km³ of ice, by volume-area scaling on {1 - share:.0%} of their area."
        )
    if (stray := points.total(debris & ~ice).sum()) > 0.05 * covered.sum():
        notes.append(f"{stray / 1e6:,.2f} km² of debris lie outside the glacier outlines and count as land.")

    classes = np.where(classes >= DEBRIS, BARE, classes)
    land = np.column_stack([points.total(~ice & (classes == index)) for index in range(DEBRIS)])
    iced, mean_elevation = glacier > 0, points.total(points.elevation) / area
    return evolve(
        basin,
        cover=cover_fractions(glacier / area, covered / area, land),
        ice_elevation=np.divide(points.total(ice * points.elevation), glacier, out=mean_elevation, where=iced),
        ice_thickness=np.divide(volume, glacier, out=np.zeros_like(area), where=iced),
        notes=(*basin.notes, *notes),
    )


def _points(terrain: Terrain, label: Ints, count: int) -> _SamplePoints:
    label = label.reshape(terrain.frame.shape)
    window = ndimage.find_objects((label >= 0).astype(np.uint8))[0]
    side = min(10, max(1, math.isqrt(count // label[window].size)))

    def refined(values: NDArray[Any]) -> NDArray[Any]:
        return values.reshape(label.shape)[window].repeat(side, axis=0).repeat(side, axis=1)

    inside = refined(label >= 0)
    frame = terrain.frame.part(*window).resized((inside.shape[0], inside.shape[1]))
    return _SamplePoints(
        frame, inside, *(refined(each)[inside] for each in (label, terrain.area / side**2, terrain.elevation))
    )


def _classes(path: Path, source: BasinSource, points: _SamplePoints) -> Ints:
    """[point] index into COVERS; -1 where the map has no data."""
    named = source.land_cover_classes or {}
    table = LAND_CLASSES[named] if isinstance(named, str) else named
    codes = raster_on(points.frame, path, source.crs)[points.inside]
    classes = np.full(len(codes), -1)
    for name, members in table.items():
        classes[np.isin(codes, members)] = COVERS.index(name)
    if (unknown := np.setdiff1d(codes[(classes < 0) & np.isfinite(codes)], NO_CLASS)).size:
        found = ", ".join(f"{code:g}" for code in unknown[:20])
        raise InputError(f"{path}: holds the codes {found}, which land_cover_classes lacks; give each a class")
    if (missing := (classes < 0).mean()) > 0.5:
        raise InputError(f"{path}: has no data on {missing:.0%} of the basin; give a map that covers it")
    return classes


def _scaled_patches(points: _SamplePoints, ice: Bools) -> Floats:
    """[point] ice thickness in m, taking each connected patch of ice for one glacier."""
    grid = np.zeros(points.frame.shape, dtype=bool)
    grid[points.inside] = ice
    patch = ndimage.label(grid)[0][points.inside]
    return scaled_thickness(np.bincount(patch, points.area * ice).astype(float))[patch]
