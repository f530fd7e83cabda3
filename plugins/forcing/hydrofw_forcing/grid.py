"""Weather from CF NetCDF grids."""

from collections.abc import Sequence, Sized
from datetime import date
from typing import Any

from attrs import evolve, frozen

from hydrofw import Basin, Forcing, InputError, Period, option
from hydrofw.io import Field, GridSource
from hydrofw_forcing.choices import Formula


def check_location(location: Sized) -> None:
    if len(location) not in (0, 2, 4):
        raise InputError(f"location has {len(location)} numbers; give [lon, lat] or [west, south, east, north]")


def refuse_missing_variables(sources: Sequence[Any], pet: object, example: str) -> None:
    """Of stations or a grid. `example` shows how a variable is declared there."""
    extremes = any(each.temperature_min for each in sources)
    for name in ("precipitation",) if extremes else ("precipitation", "temperature"):
        if not any(getattr(each, name) for each in sources):
            raise InputError(f"there is no {name}; add {name} = {example}")
    if pet == "hargreaves" and not extremes:
        raise InputError('pet = "hargreaves" needs temperature_min and temperature_max')


@frozen
class Grid(GridSource):
    """Weather from CF NetCDF grids, such as ERA5, ERA5-Land and national analyses."""

    precipitation: Field | None = option('Such as { variable = "tp" }.', None)
    temperature: Field | None = option("Of the air. Without it, the mean of the minimum and the maximum.", None)
    temperature_min: Field | None = option("The day's lowest.", None)
    temperature_max: Field | None = option("The day's highest.", None)
    pet: Field | Formula = option("Potential evaporation: a variable, or a formula.", "oudin")
    lai: Field | None = option("Leaf area index; each value holds until the next.", None)
    elevation: Field | float | None = option(
        "The grid's own terrain in m, or its geopotential. By default a variable such as `z` or `orog` in the first "
        "file, or else the mean height of the basin within each box.",
        None,
    )
    location: tuple[float, ...] = option(
        "For a basin of bands: [lon, lat], or [west, south, east, north] to average over. By default the basin's "
        "longitude and latitude.",
        (),
        minimum=-180,
        maximum=360,
    )
    reanalysis: bool = option("Whether the weather is modelled, as ERA5's is, rather than gauged.", False)

    def __attrs_post_init__(self) -> None:
        check_location(self.location)
        if (self.temperature_min is None) != (self.temperature_max is None):
            raise InputError("give both temperature_min and temperature_max, or neither")

    def load(self, basin: Basin, period: Period) -> Forcing:
        from hydrofw_forcing.boxes import grid_weather
        from hydrofw_forcing.sources import assemble

        refuse_missing_variables([self], self.pet, '{ variable = "..." }')
        formula = None if isinstance(self.pet, Field) else self.pet
        weather, notes = grid_weather(self, basin, from_1800(period) if formula == "thornthwaite" else period, formula)
        forcing = assemble(basin, period, weather, formula, notes=notes, advice="add the files for those days")
        return evolve(forcing, reanalysis=self.reanalysis)


def from_1800(period: Period) -> Period:
    """The period extended back to 1800, so that running means over a record do not depend on where a run starts."""
    return Period(min(period.start, date(1800, 1, 1)), period.end)
