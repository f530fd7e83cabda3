"""The basin's map and hypsometry, and maps of the models' results."""

import math

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Colormap, LinearSegmentedColormap, ListedColormap, to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hydrofw.basin.maps import ATTRIBUTES, on_grid
from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.basin import Basin, Grid
from hydrofw.report.figures import GREY, INCHES, chart, new_axes, tick_label
from hydrofw.report.layout import Block, Chart, Scale, Section, Table, figure, number, section
from hydrofw.report.series import PERIODS, colours
from hydrofw.store.run import Run

RELIEF = LinearSegmentedColormap.from_list("relief", ["#86ad7c", "#d9d6a0", "#c09c70", "#80624f"])
ICE, RIVER = "#cfe8f7", "#1f5fa8"
SHADING = {"runoff": "YlGnBu", "evaporation": "YlOrBr", "snow": "BuPu", "saturation": "GnBu"}
RIVER_SHARE, RIVER_CELLS = 0.015, 1500
"""A river is drawn through cells that drain this share of the basin, and through at most this many."""


def basin(run: Run) -> Section:
    outline = [basin_map(run.basin, run.basin.grid)] if run.basin.grid else []
    return Section("Basin", [*outline, hypsometry(run.basin), gauge_table(run)])


def gauge_table(run: Run) -> Table:
    basin, periods = run.basin, [period for period in reversed(PERIODS) if period in run.record["periods"]]
    rows = [
        [
            f"{index + 1}.\N{NO-BREAK SPACE}{gauge.name}",
            number(basin.gauge_area[index] / 1e6, ",.1f"),
            number(basin.shares[index] @ basin.elevation, ",.0f"),
            number(100 * basin.shares[index] @ basin.glacier, ".1f"),
            *(number(run.record["gauges"][gauge.name]["observed_days"].get(period, 0), ",d") for period in periods),
        ]
        for index, gauge in enumerate(basin.gauges)
    ]
    observed = [f"Observed days, {period}" for period in periods]
    return Table(["Gauge", "Area (km²)", "Mean elevation (m)", "Glacier (%)", *observed], rows)


def hypsometry(basin: Basin) -> Chart:
    axes = new_axes("Elevation (m)", "Area at or above the elevation (km²)", height=4.2 if basin.grid else 3)
    heights = np.linspace(basin.elevation.min() - 25, basin.elevation.max() + 25, 300)
    parts = {"basin": (basin.area, basin.elevation), "glacier": (basin.area * basin.glacier, basin.ice_elevation)}
    for (label, (area, elevation)), colour in zip(parts.items(), ("#c9bb9b", "#9fcbe8"), strict=True):
        if area.any():
            binned = np.histogram(elevation.clip(heights[0], heights[-1]), heights, weights=area / 1e6)[0]
            axes.fill_betweenx(heights[:-1], binned[::-1].cumsum()[::-1], color=colour, lw=0, label=label)
    axes.margins(0)
    return chart(axes, "Hypsometry", f"{basin.cells:,} {'cells' if basin.grid else 'elevation bands'}.")


def basin_map(basin: Basin, grid: Grid) -> Chart:
    span, height, marker, font = ("wide", 8.4, 80, 5.5) if len(basin.gauges) > 15 else ("half", 4.2, 170, 8)
    axes, scale = raster(basin, grid, on_grid(basin, basin.elevation), RELIEF, "m", span, height)
    if basin.glacier.any():
        ice = np.where(on_grid(basin, basin.glacier) >= 0.5, 1, np.nan)
        axes.imshow(ice, ListedColormap([ICE]), aspect=axes.get_aspect(), interpolation="none", origin="upper")
        axes.fill([], [], color=ICE, label="glacier")
    drained, downstream = basin.area.tolist(), basin.downstream.tolist()
    for cell, below in enumerate(downstream):
        if below >= 0:
            drained[below] += drained[cell]
    share, places = np.array(drained) / max(drained), np.column_stack([grid.column, grid.row])
    river = np.flatnonzero((share > RIVER_SHARE) & (basin.downstream >= 0))
    river = river[np.argsort(share[river])[-RIVER_CELLS:]]
    reaches = np.stack([places[river], places[basin.downstream[river]]], axis=1)
    widths = 0.4 + 2 * np.sqrt(share[river])
    axes.add_collection(LineCollection(list(reaches), colors=RIVER, linewidths=widths, capstyle="round"))
    columns, rows = places[[gauge.cell for gauge in basin.gauges]].T
    axes.scatter(columns, rows, s=marker, color="#b3372b", edgecolor="white", zorder=3, clip_on=False, label="gauge")
    for index, (column, row) in enumerate(zip(columns, rows, strict=True), start=1):
        axes.text(column, row, str(index), color="white", size=font, weight="bold", ha="center", va="center_baseline")
    scale_bar(axes, basin, grid)
    return chart(axes, "Elevation, rivers and gauges", "North is up.", scale)


def aspect(basin: Basin, grid: Grid) -> float:
    """A grid box's height over its width on the ground. Boxes under one unit wide are in degrees."""
    width, _, _, _, height, _ = grid.transform
    return abs(height / width) / (math.cos(math.radians(basin.latitude)) if width < 1 else 1)


def box_width_km(basin: Basin, grid: Grid) -> float:
    """From the area of a full box, so that the unit of the coordinates does not matter."""
    full = np.bincount(grid.row * grid.shape[1] + grid.column, basin.area).max()
    return math.sqrt(full / aspect(basin, grid)) / 1000


def scale_bar(axes: Axes, basin: Basin, grid: Grid) -> None:
    (rows, columns), kilometres = grid.shape, box_width_km(basin, grid)
    length = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(0, columns * kilometres)[1]
    end, row = length / kilometres, rows * 1.04
    axes.plot([0, end], [row, row], color=GREY, lw=2.5, solid_capstyle="butt")
    axes.text(end + columns / 40, row, f"{tick_label(length)} km", color=GREY, size=9, va="center")
    axes.set_ylim(rows * 1.08, -1)


def raster(
    basin: Basin, grid: Grid, values: Floats, shading: Colormap, unit: str, span: str, height: float
) -> tuple[Axes, Scale]:
    axes = Figure((INCHES[span], height)).add_axes((0.03, 0.03, 0.94, 0.94))
    axes.set_axis_off()
    axes.imshow(values, shading, aspect=aspect(basin, grid), interpolation="none", origin="upper")
    steps = [to_hex(shading(position)) for position in np.linspace(0, 1, 9)]
    return axes, Scale(steps, figure(float(np.nanmin(values))), f"{figure(float(np.nanmax(values)))} {unit}")


def maps(run: Run) -> Section | None:
    layers = {model: read_maps(run, name) for model in run.models if run.has(name := f"models/{model}/maps.nc")}
    names = dict.fromkeys(name for each in layers.values() for name in each)
    blocks: list[Block]
    if grid := run.basin.grid:
        blocks = [model_map(run.basin, grid, model, *layer) for model in layers for layer in layers[model].items()]
    else:
        blocks = [profile(run, name, layers) for name in names if run.basin.cells > 1]
    return section("Maps" if grid else "Elevation profiles", blocks)


def read_maps(run: Run, name: str) -> dict[str, Floats]:
    from hydrofw.io.netcdf_files import open_dataset

    with open_dataset(run.file(name)) as file:
        names = [name for name in file.variables if name not in ("x", "y", "crs", "area", "elevation")]
        layers = {name: np.ma.filled(file[name][:], np.nan) for name in names}
    return {name: values for name, values in layers.items() if np.isfinite(values).any()}


def title_and_unit(name: str) -> tuple[str, str]:
    attributes = ATTRIBUTES.get(name, {"long_name": name, "units": "1"})
    return attributes["long_name"], {"mm d-1": "mm/d", "1": ""}.get(attributes["units"], attributes["units"])


def model_map(basin: Basin, grid: Grid, model: str, name: str, values: Floats) -> Chart:
    title, unit = title_and_unit(name)
    shading = LinearSegmentedColormap.from_list(name, colormaps[SHADING.get(name, "viridis")](np.linspace(0.12, 1, 9)))
    axes, scale = raster(basin, grid, values, shading, unit, "third", 2.8)
    return chart(axes, f"{model}: {title}", scale=scale)


def profile(run: Run, name: str, layers: dict[str, dict[str, Floats]]) -> Chart:
    (title, unit), order = title_and_unit(name), np.argsort(run.basin.elevation)
    axes = new_axes("Elevation (m)", unit, span="third", height=2.8)
    for model, each in layers.items():
        if name in each:
            axes.plot(each[name][order], run.basin.elevation[order], color=colours(run)[model], lw=1.3, label=model)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    return chart(axes, title.capitalize())
