"""CAMELS-CH and CAMELS-US in their native layouts."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self, get_args

import numpy as np
from attrs import frozen

from hydrofw import Basin, Floats, Forcing, InputError, Period, band_basin, io, option
from hydrofw.io import Column, Series
from hydrofw_forcing.catalogue import BAND_QUANTILES, attributes, equal_area_basin, find_file, gauge_longitude
from hydrofw_forcing.choices import Formula
from hydrofw_forcing.stations import Station, Stations

Product = Literal["daymet", "maurer", "nldas", "maurer_extended", "nldas_extended"]
_PERCENTILES = {
    "elev_min": 0, "elev_percentile10": 10, "elev_percentile25": 25, "elev_percentile50": 50,
    "elev_percentile75": 75, "elev_percentile90": 90, "elev_max": 100,
}  # fmt: skip


@frozen
class CamelsCH:
    """A basin of CAMELS-CH (Höge et al. 2023): 20 bands of equal area, with the glacier on the highest."""

    folder: Path = option("The dataset's top folder.")
    gauge: str = option('Its gauge id, such as "2268".')
    pet: Formula = option("The formula for evaporation.", "oudin")

    @classmethod
    def recognise(cls, folder: Path, files: Sequence[Path]) -> list[Self]:
        if not any(file.name == "CAMELS_CH_topographic_attributes.csv" for file in files):
            return []
        series = (re.fullmatch(r"CAMELS_CH_obs_based_(\d+)\.csv", file.name) for file in files)
        return [cls(folder=folder, gauge=found[1]) for found in series if found]

    @property
    def files(self) -> tuple[Path, ...]:
        """Topography, glaciers and the series."""
        names = ("topographic_attributes.csv", "glacier_attributes.csv", f"obs_based_{self.gauge}.csv")
        return tuple(find_file(self.folder, f"CAMELS_CH_{name}") for name in names)

    def basin(self) -> Basin:
        topography, glaciers, _ = self.files
        area, latitude, *heights = attributes(topography, self.gauge, "area", "gauge_lat", *_PERCENTILES)
        elevation = np.interp(100 * BAND_QUANTILES, list(_PERCENTILES.values()), heights)
        # The first counts the ice in Switzerland, and the second that beyond its borders.
        ice = sum(attributes(glaciers, self.gauge, "glac_area", "glac_area_neighbours"))
        return equal_area_basin(elevation, area, ice, latitude, gauge_longitude(topography, self.gauge), self.gauge)

    def load(self, basin: Basin, period: Period) -> Forcing:
        topography, _, series = self.files
        degrees = "°C" if "temperature_mean(°C)" in io.read_table(series) else "degC"  # by the dataset's version
        station = Station(
            file=series,
            name=self.gauge,
            elevation_m=attributes(topography, self.gauge, "elev_mean")[0],
            precipitation=Column(column="precipitation(mm/d)", unit="mm/d"),
            temperature=Column(column=f"temperature_mean({degrees})", unit="degC"),
            temperature_min=Column(column=f"temperature_min({degrees})", unit="degC"),
            temperature_max=Column(column=f"temperature_max({degrees})", unit="degC"),
        )
        return Stations(stations=(station,), pet=self.pet).load(basin, period)

    def discharge(self, period: Period) -> Floats:
        series = Series(file=self.files[2], column="discharge_vol(m3/s)", unit="m3/s")
        return io.read_discharge(series, 0, period)[:, None]


@frozen
class CamelsUS:
    """A basin of CAMELS-US (Newman et al. 2014, Addor et al. 2017), as one band at its mean elevation."""

    folder: Path = option("The dataset's top folder.")
    gauge: str = option('Its gauge id, such as "01013500".')
    weather: Product = option("The product.", "daymet")
    pet: Formula = option("The formula for evaporation.", "oudin")

    @classmethod
    def recognise(cls, folder: Path, files: Sequence[Path]) -> list[Self]:
        """One for each gauge and weather product."""
        names = {file.name for file in files}
        gauges = {file: file.name.partition("_")[0] for file in files if file.match("*_lump_*_forcing_leap.txt")}
        products: dict[Path, Product] = {
            file: each for file in gauges for each in get_args(Product) if each in file.parts
        }
        gauged = (file for file in gauges if f"{gauges[file]}_streamflow_qc.txt" in names)
        return [cls(folder=folder, gauge=gauges[file], weather=products.get(file, "daymet")) for file in gauged]

    @property
    def files(self) -> tuple[Path, ...]:
        """Weather and discharge, and the topography if it is there."""
        weather = find_file(self.folder, f"{self.gauge}_lump_*_forcing_leap.txt", prefer=self.weather)
        discharge = find_file(self.folder, f"{self.gauge}_streamflow_qc.txt")
        return weather, discharge, *sorted(self.folder.glob("*/camels_topo.txt"))[:1]

    def basin(self) -> Basin:
        latitude, elevation, area = self._site()
        longitude = gauge_longitude(self.files[2], self.gauge) if self.files[2:] else None
        return band_basin(elevation, area, latitude=latitude, longitude=longitude, gauge=self.gauge)

    def load(self, basin: Basin, period: Period) -> Forcing:
        station = Station(
            file=self.files[0],
            name=self.gauge,
            elevation_m=self._site()[1],
            precipitation=Column(column="prcp(mm/day)", unit="mm/d"),
            temperature_min=Column(column="tmin(C)", unit="degC"),
            temperature_max=Column(column="tmax(C)", unit="degC"),
        )
        return Stations(stations=(station,), pet=self.pet).load(basin, period)

    def discharge(self, period: Period) -> Floats:
        return io.read_discharge(Series(file=self.files[1], column="column 5", unit="ft3/s"), 0, period)[:, None]

    def _site(self) -> list[float]:
        """Latitude, elevation in m and area in km²: from the attributes, or else from the lines above the weather."""
        weather, _, *topography = self.files
        if topography:
            return attributes(topography[0], self.gauge, "gauge_lat", "elev_mean", "area_gages2")
        try:
            latitude, elevation, area = map(float, io.read_table(weather).preamble.split()[:3])
        except ValueError:
            raise InputError(f"{weather}: the first three lines should hold latitude, elevation and area") from None
        return [latitude, elevation, area / 1e6]
