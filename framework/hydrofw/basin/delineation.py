"""Which pixels make the basin, and how they drain to its gauges."""

from collections.abc import Mapping

import numpy as np
from attrs import frozen
from scipy import ndimage

from hydrofw.basin.directions import dem_directions, given_directions
from hydrofw.basin.network import flow_accumulation, flow_path, outlet_of, rerouted, with_outlets
from hydrofw.basin.snapping import SnapCandidates, snap_candidates
from hydrofw.basin.sources import BasinSource, GaugeSite
from hydrofw.basin.terrain import Terrain
from hydrofw.contracts.arrays import Bools, Floats, Ints
from hydrofw.contracts.errors import InputError, Problems


@frozen(eq=False)
class Drainage:
    """[pixel] arrays over the whole terrain."""

    downstream: Ints
    surface: Floats
    """Elevation with the depressions filled, m."""
    upstream_area: Floats
    """Within the outline, if there is one, m²."""
    inside: Bools
    gauges: Mapping[str, int]
    notes: tuple[str, ...]


def delineate(terrain: Terrain, source: BasinSource, sites: Mapping[str, GaugeSite]) -> Drainage:
    problems, near, notes = Problems(), {}, []
    for name, site in sites.items():
        with problems.gather(f"gauges.{name}"):
            near[name] = snap_candidates(terrain, site)
    problems.raise_any()

    downstream, surface = dem_directions(terrain, np.isfinite(terrain.elevation), np.flatnonzero(terrain.edge))
    if source.flow_directions:
        given = given_directions(terrain, source.flow_directions, source.flow_codes, source.crs)
        reached = np.unique(outlet_of(given))
        downstream = rerouted(given, downstream, reached[given[reached] == reached])
        if loops := np.count_nonzero(given[reached] != reached):
            notes.append(f"{loops:,} pixels of the flow directions drained in a circle; the DEM led their water out.")
    at_outlet: dict[str, int] = {}
    area = terrain.area
    if terrain.outline is not None:
        area = area * terrain.outline.ravel()
        downstream, at_outlet, disagreement = _within_outline(terrain, terrain.outline, downstream, near)
        notes += disagreement
    upstream_area = flow_accumulation(downstream, area)
    gauges = {name: at_outlet.get(name, each.best(upstream_area)) for name, each in near.items()}
    pixels = np.array(list(gauges.values()))
    inside = np.isin(outlet_of(with_outlets(downstream, pixels)), pixels)

    for name, pixel in gauges.items():
        with problems.gather(f"gauges.{name}"):
            # A basin inside another is whole if that one is.
            if terrain.outline is None and np.isin(flow_path(downstream, pixel), pixels).sum() == 1:
                _check_whole(terrain, downstream, upstream_area, pixel, sites[name].area_km2)
            notes.append(f"Gauge {name} {near[name].describe(pixel, upstream_area[pixel] / 1e6)}.")
            if (first := next(other for other in gauges if gauges[other] == pixel)) != name:
                raise InputError(f"falls on the same pixel as {first}; give each its own x, y and area_km2")
    problems.raise_any()
    if terrain.outline is not None and (unused := area[~inside].sum()) > 0.01 * area.sum():
        notes.append(f"{unused / 1e6:,.1f} km² of the outline drain to no gauge and are left out.")
    return Drainage(downstream, surface, upstream_area, inside, gauges, tuple(notes))


def _within_outline(
    terrain: Terrain, outline: Bools, downstream: Ints, near: Mapping[str, SnapCandidates]
) -> tuple[Ints, dict[str, int], list[str]]:
    """The network rerouted so that exactly the outline's pixels drain to where the gauges' rivers leave it.

    With it come the gauges that stand at those outlets, and a note on how the DEM differs.
    """
    inside = outline.ravel()
    upstream_area = flow_accumulation(downstream, terrain.area * inside)
    at_outlet: dict[int, tuple[float, str]] = {}
    leaving = set()
    for name, each in near.items():
        river = flow_path(downstream, pixel := each.best(upstream_area))
        leaving.add(outlet := int(river[inside[river]][-1]))
        if upstream_area[pixel] > 0.9 * upstream_area[outlet] and outlet in each.pixels:
            at_outlet[outlet] = max(at_outlet.get(outlet, (0, "")), (upstream_area[pixel], name))
    outlets = np.array(sorted(leaving))
    pieces = ndimage.label(outline, np.ones((3, 3)))[0].ravel()
    enclosed = np.isin(pieces, pieces[outlets])
    natural = np.isin(outlet_of(with_outlets(downstream, outlets)), outlets)
    added, removed = (terrain.area[part].sum() / 1e6 for part in (enclosed & ~natural, natural & ~inside))
    whole = terrain.area[enclosed].sum() / 1e6
    if added > whole / 2:
        raise InputError(
            f"basin.outline: on the DEM only {whole - added:,.1f} of its {whole:,.1f} km² drain towards the gauges; "
            "check that the outline is this river's, and the gauges' x, y and area_km2"
        )
    fallback, _ = dem_directions(terrain, enclosed.reshape(outline.shape), outlets)
    kept = np.where(enclosed & enclosed[downstream], downstream, np.arange(len(downstream), dtype=downstream.dtype))
    note = (
        f"The outline ({whole:,.1f} km²) wins over the DEM, which would add {removed:,.1f} km² from outside it "
        f"and drain {added:,.1f} km² of it elsewhere."
    )
    return (
        rerouted(with_outlets(kept, outlets), with_outlets(fallback, outlets), outlets),
        {name: outlet for outlet, (_, name) in at_outlet.items()},
        [note] * bool(added + removed > 0.01 * whole),
    )


def _check_whole(
    terrain: Terrain, downstream: Ints, upstream_area: Floats, gauge: int, known_km2: float | None
) -> None:
    """Refuses a basin that runs into the DEM's edge, unless its known area or the DEM's shape shows it to be whole."""
    area_km2 = upstream_area[gauge] / 1e6
    # An area that is far too large is in another unit, which has its own message.
    if known_km2 and not area_km2 / 0.97 < known_km2 < area_km2 * 1e5:
        return
    border = np.isfinite(np.r_[terrain.elevation[[0, -1]].ravel(), terrain.elevation[:, [0, -1]].ravel()])
    if border.mean() < 0.2 and upstream_area.max() > 0.9 * terrain.area.sum():
        return
    touching = np.flatnonzero((outlet_of(with_outlets(downstream, np.array([gauge]))) == gauge) & terrain.edge.ravel())
    touching = touching[terrain.distance(touching, np.array(gauge)) > 5 * terrain.pixel_size]
    if touching.size > 2:
        x, y = terrain.centre(touching[len(touching) // 2])
        given = f" of the {known_km2:,g} given" if known_km2 else ""
        raise InputError(
            f"the basin is cut by the DEM's edge near x = {x:.8g}, y = {y:.8g}, with {area_km2:,.1f} km²{given} "
            "inside; give a larger DEM or, if the basin is whole, its outline or true area_km2"
        )
