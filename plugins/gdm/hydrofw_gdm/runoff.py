"""GDM below the surface, as the shared engine drives it."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from attrs import frozen

from hydrofw import COVERS, SECONDS_PER_DAY, Floats
from hydrofw.physics import SPIN_UP_DAYS, Ground, Surface, Timeline, Units
from hydrofw_gdm.kernel import DEEP, DEEP_DELAY, SHALLOW, SHALLOW_DELAY, Constants, Layout, Stores, advance


@frozen(eq=False)
class Runoff:
    units: Units
    has_soil: bool
    components = ("rain", "snowmelt", "icemelt", "baseflow")

    def constants(self, values: Mapping[str, Floats]) -> Constants:
        classes = np.array([values[f"{cover}_coefficient"] for cover in COVERS])
        factors = np.array([values[f"{source}_runoff"] for source in ("rain", "snow", "ice")])
        on_land, on_glacier = np.tensordot(self._mixes, np.minimum(classes[:, None] * factors, 1), 1)
        rates = [
            1 / values["shallow_delay"],
            values["shallow_recession"],
            1 / values["deep_delay"],
            values["deep_recession"],
        ]
        # The published structure has no soil, and so no values for it.
        plain = (values.get(name, values["day_offset"]) for name in Constants._fields[3:])
        return Constants(on_land, on_glacier, np.exp(-np.array(rates)), *plain)

    def empty(self, values: Mapping[str, Floats]) -> Stores:
        gauges, members = len(self.units.basin.gauges), len(values["recession"])
        shapes = [(len(self.units),), (gauges, 4), (gauges, 3), (gauges, 4), (gauges,), (gauges,), (gauges, 4)]
        return Stores(*(np.zeros((*shape, members)) for shape in shapes))

    def settle(self, constants: Constants, stores: Stores) -> None:
        """The groundwater is linear, so add what would be left today had the year started from equilibrium."""
        deep, kept = constants.deep_share, constants.retention.astype(np.float64)
        shares = np.array([np.ones_like(deep), 1 - deep, deep, deep])
        equilibrium = stores.seepage[:, None] / SPIN_UP_DAYS * shares * kept / np.maximum(1 - kept, 1e-9)
        # [member, to, from] what each store holds before it drains, on a day without seepage.
        filled = np.tile(np.eye(4), (len(deep), 1, 1))
        filled[:, SHALLOW, SHALLOW_DELAY] = (1 - deep) * (1 - kept[SHALLOW_DELAY])
        filled[:, DEEP_DELAY, SHALLOW_DELAY] = deep * (1 - kept[SHALLOW_DELAY])
        filled[:, DEEP] += (1 - kept[DEEP_DELAY, :, None]) * filled[:, DEEP_DELAY]
        year = np.linalg.matrix_power(kept.T[:, :, None] * filled, SPIN_UP_DAYS)
        stores.groundwater[...] += np.einsum("mtf,gfm->gtm", year, equilibrium)

    def advance(
        self, timeline: Timeline, ground: Ground, surface: Surface, constants: Constants, stores: Stores, flows: Floats
    ) -> None:
        advance(timeline, ground, self._layout, (surface, constants, stores, flows))

    def storage(self, stores: Stores) -> Mapping[str, Floats]:
        return {
            "soil": self.units.to_gauges(stores.soil),
            "groundwater": stores.groundwater.sum(axis=1),
            "channel": stores.channel.sum(axis=1) + stores.overnight.sum(axis=1),
        }

    def maps(self, first: Stores, last: Stores, days: int) -> Mapping[str, Floats]:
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
    def _layout(self) -> Layout:
        basin = self.units.basin
        discharge = basin.gauge_area / 1000 / SECONDS_PER_DAY
        return Layout(basin.nesting / basin.gauge_area[:, None], discharge, float(discharge.max()), self.has_soil)
