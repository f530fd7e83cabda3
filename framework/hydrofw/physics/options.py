"""The manifest options of weather, snow and ice that the physical models share."""

from typing import Literal

from attrs import frozen

from hydrofw.contracts.basin import Basin
from hydrofw.contracts.options import option
from hydrofw.contracts.parameters import Space
from hydrofw.physics.parameters import surface_space
from hydrofw.physics.units import Units, merge_cells


@frozen
class SurfaceOptions:
    lapse: Literal["constant", "monthly"] = option("One calibrated lapse rate, or one for each month.", "constant")
    elevation_step_m: float | None = option(
        "Neighbouring cells within one step share a surface; by default 200, or 100 in the published structure.",
        None,
        unit="m",
        minimum=1,
    )
    zone_size_m: float | None = option(
        "The width of such a neighbourhood; by default 10 km, or an eighth of a large basin.", None, unit="m", minimum=1
    )

    def surface_space(self, basin: Basin | None, *, extended: bool) -> Space:
        debris, ice = (basin is None or bool(basin.cover[:, cover].any()) for cover in (-2, -1))
        return surface_space(extended=extended, monthly_lapse=self.lapse == "monthly", ice=ice, debris=debris)

    def units(self, basin: Basin, *, extended: bool) -> Units:
        """The extended structure's patchy snow and gradual change of phase stand in for finer steps."""
        return merge_cells(basin, self.elevation_step_m or (200 if extended else 100), self.zone_size_m)
