"""BTOP below the surface, as the shared engine drives it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen

from hydrofw import COVERS, Floats, Ints
from hydrofw.physics import Ground, ResponseUnits, Timeline
from hydrofw_btop.kernel import BtopParameters, BtopStores, Drainage, advance
from hydrofw_btop.network import Reaches, block_means, slopes
from hydrofw_btop.parameters import EXTENSIONS, TEXTURES
from hydrofw_btop.patches import Patches
from hydrofw_btop.processes import drying_curve

MM = 1000
"""In a metre."""


@frozen(eq=False, kw_only=True)
class BtopRunoff:
    units: ResponseUnits
    patches: Patches
    reaches: Reaches
    index: Floats  # [cell] topographic, without the soil's part
    texture: Floats  # [cell, TEXTURES] fractions
    leaf_area: Floats  # [month, cell] m²/m²
    substeps: int
    delayed: bool
    components = ("overland", "baseflow")
    traces_melt = True

    def parameters(self, values: Mapping[str, Floats]) -> BtopParameters:
        if not self.delayed:  # the published structure: no bypass, no delay and no hillslope store
            values = {**values, **{each.name: np.zeros_like(values["root_capacity"]) for each in EXTENSIONS}}
        dischargeability = MM * np.array([values[f"{texture}_dischargeability"] for texture in TEXTURES])
        area, block = self.patches.area[:, None], self.reaches.block[self.patches.reach]
        texture, sloping_texture, topography, drained = self._patch_sums
        index = (topography - self.patches.sums(np.log(self.texture @ dischargeability))) / area
        mean_index = block_means(block, self.patches.area, index)
        baseflow = sloping_texture @ dischargeability
        decay_depth = MM * self._by_block(values, "decay_depth")
        friction = self._by_block(values, "roughness")[self.reaches.block] ** 0.6
        bend, scale = drying_curve(self._by_block(values, "drying"))
        return BtopParameters(
            root_capacity=self._root_capacity(values),
            offset=decay_depth[block] * (mean_index - index),
            wetness=drained * np.exp(-mean_index) / baseflow,
            conductivity=texture @ dischargeability / area,
            baseflow=baseflow,
            decay_depth=decay_depth,
            drying_bend=bend,
            drying_scale=scale,
            bypass=self._by_block(values, "root_bypass"),
            recharge_delay=self._by_block(values, "recharge_delay") / MM,
            hillslope_retention=self._by_block(values, "hillslope_retention"),
            storage=self.reaches.storage[:, None] * friction,
            diffusion=self.reaches.diffusion[:, None] * friction,
            day_offset=values["day_offset"],
        )

    def empty(self, values: Mapping[str, Floats]) -> BtopStores:
        roots, deficit = self._root_capacity(values) / 2, MM * self._by_block(values, "initial_deficit")
        patches, reaches = np.zeros((len(self.patches.unit), roots.shape[1])), len(self.reaches.block)

        def pairs(rows: int, *names: str) -> dict[str, Floats]:
            return dict.fromkeys(names, np.zeros((rows, 2, roots.shape[1])))

        return BtopStores(
            canopy=0 * roots,
            roots=roots,
            deficit=deficit,
            block_flow=0 * deficit,
            **dict.fromkeys(("unsaturated", "runoff_sum", "saturated_days"), patches),
            **pairs(reaches, "overnight", "hillslope", "channel", "lateral"),
            **pairs(reaches, "traced_overnight", "traced_hillslope", "traced_channel", "traced_lateral"),
            **pairs(reaches + 1, "upstream", "traced_upstream"),
            **pairs(len(deficit), "traced_groundwater", "traced_recharge"),
            **pairs(len(roots), "traced_surplus"),
            **pairs(len(patches), "traced_unsaturated"),
        )

    def settle(self, parameters: BtopParameters, stores: BtopStores) -> None:
        """The groundwater's start is a parameter, so it stays where the year has left it."""

    def advance(self, timeline: Timeline, ground: Ground, arrays: Any) -> None:
        advance(timeline, ground, self._drainage[ground.area.dtype], arrays)

    def storage(self, stores: BtopStores) -> Mapping[str, Floats]:
        basin, patches = self.units.basin, self.patches

        def above_gauges(block: Ints, amount: Floats) -> Floats:
            return np.asarray(basin.nesting @ np.bincount(block, amount, len(basin.gauges)) / basin.gauge_area)

        unsaturated = above_gauges(self.reaches.block[patches.reach], patches.area * stores.unsaturated)
        on_the_way = (stores.overnight + stores.hillslope + MM * stores.channel).sum(axis=1)
        return {
            "canopy": self.units.to_gauges(stores.canopy),
            "soil": self.units.to_gauges(stores.roots) + unsaturated,
            "groundwater": above_gauges(basin.subbasin, -basin.area * stores.deficit[basin.subbasin]),
            "channel": above_gauges(self.reaches.block, on_the_way),
        }

    def maps(self, first: BtopStores, last: BtopStores, days: int) -> Mapping[str, Floats]:
        sums = {"runoff": last.runoff_sum - first.runoff_sum, "saturation": last.saturated_days - first.saturated_days}
        return {name: self.patches.to_cells(each / days) for name, each in sums.items()}

    def _by_block(self, values: Mapping[str, Floats], name: str) -> Floats:
        """[block, parameter set] from each block's own parameter, or else the common one."""
        return np.array([values.get(f"{name}_{gauge.name}", values.get(name)) for gauge in self.units.basin.gauges])

    def _root_capacity(self, values: Mapping[str, Floats]) -> Floats:
        return MM * values["root_capacity"] * (self.units.cover @ [values[f"{cover}_roots"] for cover in COVERS])

    @cached_property
    def _patch_sums(self) -> tuple[Floats, ...]:
        """Of the texture, the texture times the slope, the index, and the slope times the index's exponential."""
        slope, index = slopes(self.units.basin)[:, None], self.index[:, None]
        return tuple(map(self.patches.sums, (self.texture, self.texture * slope, index, slope * np.exp(index))))

    @cached_property
    def _drainage(self) -> dict[Any, Drainage]:
        """In each precision. Indices are unsigned, which spares the kernel a check on each."""
        basin, reaches, patches = self.units.basin, self.reaches, self.patches
        count, leaf_area = len(reaches.block), np.array([self.units.from_cells(month) for month in self.leaf_area])
        gauge = np.full(count, -1)
        gauge[reaches.of_cell[[each.cell for each in basin.gauges]]] = np.arange(len(basin.gauges))
        return {
            np.dtype(precision): Drainage(
                leaf_area=leaf_area.astype(precision),
                unit=patches.unit.astype(np.uint32),
                area=patches.area.astype(precision),
                first_patch=np.searchsorted(patches.reach, np.arange(count + 1)).astype(np.uint64),
                block=reaches.block.astype(np.uint32),
                below=(reaches.below % (count + 1)).astype(np.uint32),
                gauge=gauge,
                block_area=np.bincount(basin.subbasin, basin.area).astype(precision),
                substeps=self.substeps,
                delayed=self.delayed,
            )
            for precision in (np.float32, np.float64)
        }
