"""The [projections] table."""

from itertools import combinations
from pathlib import Path

from attrs import frozen

from hydrofw.contracts.errors import InputError
from hydrofw.contracts.options import option
from hydrofw.contracts.period import Period
from hydrofw.io.columns import TableFormat

MOST_PERIODS = 12


@frozen
class ModelVariable:
    """One variable of a climate model."""

    variable: str = option("Its name in NetCDF files, or its column in tables.")
    unit: str | None = option("By default the one that a NetCDF file states. Tables need it.", None)


@frozen
class Projections(TableFormat):
    """Daily weather of many climate models and pathways, from CF NetCDF files or tables."""

    files: Path | tuple[Path, ...] = option(
        "Files or patterns, such as `cmip6/*_day_{model}_{pathway}_*.nc`. Without `{model}` and `{pathway}`, a NetCDF "
        "file's attributes name them. The pathway `historical` is joined to each of a model's others."
    )
    models: tuple[str, ...] = option("Only these climate models; by default all that are found.", ())
    pathways: tuple[str, ...] = option("Only these pathways; by default all that are found.", ())
    precipitation: ModelVariable | None = option("By default `pr`.", None)
    temperature: ModelVariable | None = option(
        "By default `tas`, or else the mean of `tasmin` and `tasmax`, or else one of those.", None
    )
    location: str | tuple[float, float] | None = option(
        "The name of a place in the files, or [lon, lat]. By default the boxes over the basin, or the nearest place.",
        None,
    )
    periods: tuple[Period, ...] = option(
        "The years to compare with the reference. By default spans of thirty, counted back from the series' end.", ()
    )
    corrected: bool = option("Whether the weather is already corrected for bias, and so is used as it is.", False)
    elevation_m: float | None = option(
        "With `corrected`: the height that the temperature stands for; by default that of the run's own.",
        None,
        unit="m",
        minimum=-500,
        maximum=9000,
    )

    def __attrs_post_init__(self) -> None:
        if self.elevation_m is not None and not self.corrected:
            raise InputError("elevation_m goes with corrected = true; the correction itself removes any offset")
        if len(self.periods) > MOST_PERIODS:
            raise InputError(f"periods: found {len(self.periods)}; the limit is {MOST_PERIODS}")
        if short := [period for period in self.periods if len(period) < 365]:
            raise InputError(f"periods: {short[0]} is under a year; give whole years, and best thirty")
        for one, other in combinations(self.periods, 2):
            if (one.start.year, one.end.year) == (other.start.year, other.end.year):
                raise InputError(f"periods: {one} and {other} are the same years; keep one")
