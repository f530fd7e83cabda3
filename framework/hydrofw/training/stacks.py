"""NetCDF files of many basins, each with its mean weather, discharge and hypsometry. See docs/reference/training.md."""

import re
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from attrs import frozen

from hydrofw.basin.bands import band_basin
from hydrofw.contracts.arrays import Days, Floats
from hydrofw.contracts.basin import Basin
from hydrofw.contracts.conversions import to_discharge
from hydrofw.contracts.errors import InputError, Problems, located
from hydrofw.contracts.forcing import Forcing, Variable
from hydrofw.contracts.period import Period, day_of_year
from hydrofw.io.netcdf import open_netcdf
from hydrofw.physics.evaporation import oudin
from hydrofw.training.gauged import GaugedBasin

if TYPE_CHECKING:
    import xarray as xr

SERIES = {"precipitation": (0, 2000, "mm/d"), "temperature": (-90, 60, "°C"), "discharge": (0, 2000, "mm/d")}
"""With the limits of what can be."""
SCALARS = ("area", "latitude", "glacier_fraction", "weather_elevation")
REANALYSES = re.compile(r"reanalysis|\bERA|WFDE|MERRA|\bJRA|CFSR|GLDAS", re.IGNORECASE)
BANDS = 20


@frozen(eq=False)
class StackedSite:
    name: str
    region: str
    reserved: bool
    file: Path
    position: int

    def load(self) -> GaugedBasin:
        """On the longest spell of days with weather."""
        with open_netcdf(self.file) as dataset:
            own = dataset.isel(basin=self.position)
            days, series = _days(dataset), {name: own[name].to_numpy().astype(float) for name in SERIES}
            basin, height = _basin(own, self.name), float(own["weather_elevation"])
            calibration, test = (_period(dataset, name) for name in ("calibration", "test"))
            reanalysis = bool(REANALYSES.search(str(dataset.attrs.get("weather", ""))))
        series["discharge"][series["discharge"] < 0] = np.nan
        for name, (low, high, unit) in SERIES.items():
            if (wrong := np.flatnonzero((series[name] < low) | (series[name] > high))).size:
                raise InputError(f"{name} is {series[name][wrong[0]]:g} on {days[wrong[0]]}; give {unit}")
        gaps = np.flatnonzero(np.isnan([np.nan, *(series["precipitation"] + series["temperature"]), np.nan]))
        longest = int(np.argmax(np.diff(gaps)))
        rows = slice(gaps[longest], gaps[longest + 1] - 1)
        if len(days[rows]) < 365:
            raise InputError(f"the longest spell with weather is {len(days[rows])} days; give at least a year")
        series["pet"] = oudin(series["temperature"], day_of_year(days), basin.latitude)
        observed = to_discharge(series.pop("discharge")[rows, None], basin.gauge_area)
        variables = {name: _station(values[rows], height, basin) for name, values in series.items()}
        return GaugedBasin(basin, Forcing(days[rows], variables, reanalysis=reanalysis), observed, calibration, test)


def stacked_sites(file: Path, region: str = "") -> list[StackedSite]:
    with open_netcdf(file) as dataset, located(str(file)):
        wanted = dict.fromkeys(SERIES, ("basin", "time")) | dict.fromkeys(SCALARS, ("basin",))
        Problems(
            f"there is no variable {name}({', '.join(axes)}) of numbers; docs/reference/training.md gives the layout"
            for name, axes in (wanted | {"elevation": ("basin", "percentile")}).items()
            if name not in dataset.variables
            or {*dataset[name].dims} != {*axes}
            or dataset[name].dtype.kind not in "fiu"
        ).raise_any()
        _days(dataset), _period(dataset, "calibration"), _period(dataset, "test")
        names = dataset["basin"].to_numpy().astype(str).tolist()
        roles = dataset["role"].to_numpy().astype(str).tolist() if "role" in dataset else ["train"] * len(names)
    return [StackedSite(name, region or file.stem, roles[at] != "train", file, at) for at, name in enumerate(names)]


def _days(dataset: "xr.Dataset") -> Days:
    times = dataset["time"].to_numpy()
    if times.dtype.kind != "M" or (np.diff(times) != np.timedelta64(1, "D")).any():
        raise InputError("time: give consecutive days of the standard calendar")
    return np.asarray(times.astype("datetime64[D]"))


def _period(dataset: "xr.Dataset", name: str) -> Period | None:
    if name not in dataset.attrs:
        return None
    try:
        return Period(*map(date.fromisoformat, str(dataset.attrs[name]).split("/")))
    except (ValueError, TypeError):
        raise InputError(f"{name}: found {dataset.attrs[name]!r}; give two dates, as 2001-01-01/2010-12-31") from None


def _basin(own: "xr.Dataset", name: str) -> Basin:
    """Bands of equal area, with the ice on the highest."""
    values = area, latitude, glacier, _ = [float(own[each]) for each in SCALARS]
    if not (np.isfinite(values).all() and abs(latitude) <= 90 and 0 <= glacier <= 1):
        found = ", ".join(f"{each} {value:g}" for each, value in zip(SCALARS, values, strict=True))
        raise InputError(f"found {found}; give km², degrees north, a share from 0 to 1 and metres")
    elevation = np.interp((np.arange(BANDS) + 0.5) * 100 / BANDS, own["percentile"], own["elevation"])
    ice = np.clip(BANDS * glacier - np.arange(BANDS)[::-1], 0, 1)
    longitude = float(own["longitude"]) if "longitude" in own and np.isfinite(own["longitude"]) else None
    return band_basin(elevation, area / BANDS, ice * area / BANDS, latitude=latitude, longitude=longitude, gauge=name)


def _station(values: Floats, elevation: float, basin: Basin) -> Variable:
    index = np.zeros((basin.cells, 1), int)
    return Variable(values=values[:, None], names=("basin",), elevation=[elevation], index=index, weight=index + 1.0)
