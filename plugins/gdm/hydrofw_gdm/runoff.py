"""GDM below the surface, as the shared engine drives it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen

from hydrofw import COVERS, Floats, to_discharge
from hydrofw.physics import SPIN_UP_DAYS, Ground, ResponseUnits, Timeline
from hydrofw_gdm.kernel import Catchments, GdmParameters, GdmStores, advance, recede
from hydrofw_gdm.parameters import SOIL


@frozen(eq=False)
class GdmRunoff:
    units: ResponseUnits
    has_soil: bool
    components = ("rain", "snowmelt", "icemelt", "baseflow")
    traces_melt = True

    def parameters(self, values: Mapping[str, Floats]) -> GdmParameters:
        classes = np.array([values[f"{cover}_coefficient"] for cover in COVERS])
        factors = np.array([values[f"{source}_runoff"] for source in ("rain", "snow", "ice")])
        on_land, on_glacier = np.tensordot(self._mixes, np.minimum(classes[:, None] * factors, 1), 1)
        shallow, deep = ([1 / values[f"{at}_delay"], values[f"{at}_recession"]] for at in ("shallow", "deep"))
        if not self.has_soil:  # the published structure: no capacity, no percolation and no storm runoff
            values = {**values, **{each.name: np.zeros_like(values["recession"]) for each in SOIL}}
        scalars = (values[name] for name in GdmParameters._fields[3:])
        return GdmParameters(on_land, on_glacier, np.exp(-np.array(shallow + deep)), *scalars)

    def empty(self, values: Mapping[str, Floats]) -> GdmStores:
        gauges, sets = len(self.units.basin.gauges), len(values["recession"])
        shapes = [(len(self.units),), (gauges, 4), (gauges, 3), (gauges, 4), (gauges,), (gauges,), (gauges, 4)]
        shapes += [(len(self.units),), (gauges, 2), (gauges, 2, 4), (gauges, 2), (gauges, 2)]
        return GdmStores(*(np.zeros((*shape, sets)) for shape in shapes))

    def settle(self, parameters: GdmParameters, stores: GdmStores) -> None:
        """The groundwater is linear, so add what would be left today had the year started from equilibrium."""
        deep, kept = parameters.deep_share, parameters.retention
        shares = np.array([np.ones_like(deep), 1 - deep, deep, deep])
        left = shares * kept / np.maximum(1 - kept, 1e-9) / SPIN_UP_DAYS  # for each mm of the year's seepage
        recede((parameters, left))
        stores.groundwater[...] += stores.seepage[..., None, :] * left
        stores.traced_groundwater[...] += stores.traced_seepage[..., None, :] * left

    def advance(self, timeline: Timeline, ground: Ground, arrays: Any) -> None:
        advance(timeline, ground, self._catchments, arrays)

    def storage(self, stores: GdmStores) -> Mapping[str, Floats]:
        return {
            "soil": self.units.to_gauges(stores.soil),
            "groundwater": stores.groundwater.sum(axis=1),
            "channel": stores.channel.sum(axis=1) + stores.overnight.sum(axis=1),
        }

    def maps(self, first: GdmStores, last: GdmStores, days: int) -> Mapping[str, Floats]:
        return {}

    @cached_property
    def _mixes(self) -> Floats:
        """[land or glacier, unit, COVERS] shares. Ground that only the ice's retreat uncovers is bare."""
        land, glacier = self.units.cover.copy(), self.units.cover.copy()
        land[:, -2:], glacier[:, :-2] = 0, 0
        land[~land.any(axis=1), COVERS.index("bare")] = 1
        mixes = np.array([land, glacier])
        return np.asarray(mixes / np.maximum(mixes.sum(axis=2, keepdims=True), 1e-300))

    @cached_property
    def _catchments(self) -> Catchments:
        basin = self.units.basin
        discharge = to_discharge(1, basin.gauge_area)
        cells = sorted(gauge.cell for gauge in basin.gauges if basin.downstream[gauge.cell] >= 0)
        confluences = basin.subbasin[np.column_stack([cells, basin.downstream[cells]]).astype(np.int64)]
        return Catchments(confluences, 1 / basin.gauge_area, discharge, float(discharge.max()), self.has_soil)
