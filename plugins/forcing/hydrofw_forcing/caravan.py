"""Caravan in its native layout, or as one NetCDF file of many basins."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from attrs import evolve, frozen

from hydrofw import Basin, Floats, Forcing, InputError, Period, band_basin, io, option, suggest, to_discharge
from hydrofw_forcing.catalogue import BAND_QUANTILES, attributes, equal_area_basin, find_file, gauge_longitude
from hydrofw_forcing.choices import Formula

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ("total_precipitation_sum", "temperature_2m_mean", "temperature_2m_min", "temperature_2m_max", "streamflow")
_MOST_OPENED = 20
"""NetCDF files to look into for one of many basins; a folder of grids may hold thousands."""
POLYGON_KM2 = 130
"""The mean area of HydroATLAS's level-12 polygons."""
RELIEF_EXPONENT = 0.19
"""Relief grows with this power of area at equal mean slope: a regression over 107 larger basins of CAMELS-CH."""
BETA_CONCENTRATION = 5
"""The sum of the beta distribution's shapes that best fits the elevation percentiles of 193 basins of CAMELS-CH."""


def band_elevations(low: float, mean: float, high: float, area_km2: float) -> Floats:
    """[band] m, lowest first: a beta distribution with this mean, between the basin's estimated extremes.

    Caravan's `low` and `high` average the extremes of the polygons in a basin, so a large basin reaches further.
    """
    from scipy.special import betaincinv

    if not low < mean < high:
        return np.full(len(BAND_QUANTILES), mean)
    widening = max(1, area_km2 / POLYGON_KM2) ** RELIEF_EXPONENT
    low, high = max(mean - widening * (mean - low), min(low, 0)), min(mean + widening * (high - mean), max(high, 8849))
    shape = BETA_CONCENTRATION * (mean - low) / (high - low)
    elevation = low + (high - low) * betaincinv(shape, BETA_CONCENTRATION - shape, BAND_QUANTILES)
    return np.asarray(elevation + mean - elevation.mean())


@frozen
class Caravan:
    """A basin of Caravan (Kratzert et al. 2023): 20 bands from its lowest, mean and highest elevation."""

    folder: Path = option("The dataset's top folder, or a NetCDF file with a `basin_id` dimension.")
    gauge: str = option('Its gauge id, such as "camels_01013500".')
    pet: Formula = option("The formula for evaporation; ERA5-Land's own is far too high.", "oudin")

    @classmethod
    def recognise(cls, folder: Path, files: Sequence[Path]) -> list[Self]:
        sources = {file.stem.rpartition("_")[2] for file in files if file.match("attributes_hydroatlas_*.csv")}
        series = (file for file in files if file.suffix in (".csv", ".nc") and file.stem.partition("_")[0] in sources)
        basins = [cls(folder=folder, gauge=gauge) for gauge in dict.fromkeys(file.stem for file in series)]
        for file in [] if basins else [file for file in files if file.suffix == ".nc"][:_MOST_OPENED]:
            with suppress(InputError), io.open_netcdf(file) as dataset:
                if "basin_id" in dataset.dims and all(name in dataset for name in _COLUMNS):
                    basins += [cls(folder=file, gauge=str(each)) for each in dataset["basin_id"].to_numpy().astype(str)]
        return basins

    @property
    def files(self) -> tuple[Path, ...]:
        """The series, then the attributes of the gauge and of its terrain."""
        if self.folder.is_file():
            return (self.folder,)
        source = self.gauge.partition("_")[0]
        tables = (find_file(self.folder, f"attributes_{kind}_{source}.csv") for kind in ("other", "hydroatlas"))
        return find_file(self.folder, f"{self.gauge}.[cn][sc]*"), *tables

    def basin(self) -> Basin:
        latitude, area = self._site()
        if self.folder.is_file():
            # It has no elevations. One band at the height of its own weather needs none.
            longitude = None
            with suppress(InputError):
                longitude = float(self._from_netcdf("lon")[0])
            return band_basin(0, area, latitude=latitude, longitude=longitude, gauge=self.gauge)
        low, mean, high, ice = attributes(
            self.files[2], self.gauge, "ele_mt_smn", "ele_mt_sav", "ele_mt_smx", "gla_pc_sse"
        )
        elevation, longitude = band_elevations(low, mean, high, area), gauge_longitude(self.files[1], self.gauge)
        return equal_area_basin(elevation, area, area * ice / 100, latitude, longitude, self.gauge)

    def load(self, basin: Basin, period: Period) -> Forcing:
        from hydrofw_forcing.sources import Sources, assemble, mean_and_range

        series, where = self._series(), str(self.files[0])
        rain, mean, low, high = (series[name].to_frame(self.gauge) for name in _COLUMNS[:4])
        frames = mean_and_range(low, high, where, self.pet) | {"precipitation": rain.clip(lower=0), "temperature": mean}
        height = np.array([np.average(basin.elevation, weights=basin.area)])
        weather = {name: Sources(values, height, None, (f"{where}, {name}",)) for name, values in frames.items()}
        forcing = assemble(basin, period, weather, self.pet, advice="choose periods without that gap")
        return evolve(forcing, reanalysis=True)

    def discharge(self, period: Period) -> Floats:
        depth = np.asarray(self._series()["streamflow"].reindex(period.days))
        return np.where(depth >= 0, to_discharge(depth, self._site()[1] * 1e6), np.nan)[:, None]

    def _site(self) -> list[float]:
        """Latitude, and area in km²."""
        if self.folder.is_file():
            return [float(each) for each in self._from_netcdf("lat", "area")]
        return attributes(self.files[1], self.gauge, "gauge_lat", "area")

    def _series(self) -> "pd.DataFrame":
        import pandas as pd

        if (file := self.files[0]).suffix == ".csv":
            table = io.read_table(file)
            days, values = table.dates(), [table.numbers(name) for name in _COLUMNS]
        else:
            days, *values = self._from_netcdf("time" if self.folder.is_file() else "date", *_COLUMNS)
        frame = pd.DataFrame(dict(zip(_COLUMNS, values, strict=True)), days.astype("datetime64[D]"), dtype=float)
        if frame.index.has_duplicates:
            raise InputError(f"{file}: some dates come twice; fetch the file again")
        return frame.sort_index().asfreq("D")

    def _from_netcdf(self, *names: str) -> "list[np.ndarray]":
        with io.open_netcdf(self.files[0]) as dataset:
            if lacking := [name for name in names if name not in dataset.variables]:
                raise InputError(f"{self.files[0]}: there is no variable {lacking[0]!r}; is it a file of Caravan?")
            if "basin_id" in dataset.dims:
                gauges = dataset["basin_id"].to_numpy().astype(str).tolist()
                if self.gauge not in gauges:
                    raise InputError(f"{self.folder}: there is no gauge {self.gauge!r}; {suggest(self.gauge, gauges)}")
                dataset = dataset.isel(basin_id=gauges.index(self.gauge))
            return [dataset[name].to_numpy() for name in names]
