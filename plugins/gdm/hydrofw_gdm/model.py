"""GDM's options."""

from typing import Literal

from attrs import frozen

from hydrofw import Basin, Setting, Simulator, Space, option, physics
from hydrofw.physics import SurfaceOptions
from hydrofw_gdm.parameters import CLASSES, PUBLISHED, SOIL, USUAL


@frozen
class GDM(SurfaceOptions):
    """Glacio-hydrological Degree-day Model: snow, ice, runoff coefficients, two aquifers and a recession."""

    structure: Literal["extended", "published"] = option(
        "The published steps, or those with a soil store, a day offset and a fuller snow model.", "extended"
    )
    parameters: dict[str, Setting] = option("Per parameter, a fixed value or a range [low, high] to search.", {})
    spin_up: bool = option("Start from stores that the first year's weather has filled, not from empty ones.", True)

    def space(self, basin: Basin | None = None) -> Space:
        extended = self.structure == "extended"
        shared = self.surface_space(basin, extended=extended)
        own = Space((*PUBLISHED, *SOIL)).expecting(USUAL).parameters if extended else PUBLISHED
        return Space((*shared.parameters, *own, *CLASSES)).set(self.parameters)

    def prepare(self, basin: Basin) -> Simulator:
        from hydrofw_gdm.runoff import Runoff

        units = self.units(basin, extended=self.structure == "extended")
        return physics.Engine(self.space(basin), units, Runoff(units, self.structure == "extended"), self.spin_up)
