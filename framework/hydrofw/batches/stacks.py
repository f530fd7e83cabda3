"""NetCDF files of many basins, each with its mean weather, discharge and hypsometry. See docs/reference/batch.md."""

import re
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from attrs import evolve, frozen

from hydrofw.basin.bands import band_basin
from hydrofw.batches.gauged import GaugedBasin
from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.basin import Basin
from hydrofw.contracts.conversions import to_discharge
from hydrofw.contracts.errors import InputError, Problems, located, suggest
from hydrofw.contracts.forcing import Forcing, Variable
from hydrofw.contracts.options import option
from hydrofw.contracts.period import Period, day_of_year
from hydrofw.physics.evaporation import oudin

if TYPE_CHECKING:
    import xarray as xr

SERIES = {"precipitation": (0, 2000, "mm/d"), "temperature": (-90, 60, "°C"), "discharge": (0, 2000, "mm/d")}
"""With the limits of what can be."""
SCALARS = ("area", "latitude", "glacier_fraction", "weather_elevation")
REANALYSES = re.compile(r"reanalysis|\bERA|WFDE|MERRA|\bJRA|CFSR|GLDAS", re.IGNORECASE)
BANDS = 20


@frozen
class Stack:
    """A basin of a NetCDF file of many, as `[[basins]]` takes it: 20 bands under basin-mean weather."""

    file: Path = option("A NetCDF file with the dimensions `basin`, `time` and `percentile`.")
    gauge: str = option("Its value of `basin`.")

    def basin(self) -> Basin:
        return self.read().basin

    def load(self, basin: Basin, period: Period) -> Forcing:
        if not (forcing := self.read(basin).forcing).period.overlaps(period):
            raise InputError(f"{self.file}: {self.gauge} has weather for {forcing.period}; choose periods within that")
        return forcing.during(period)

    def discharge(self, period: Period) -> Floats:
        gauged, flow = self.read(), np.full((len(period), 1), np.nan)
        flow[gauged.forcing.period.holds(period.days)] = gauged.observed[gauged.within(period)]
        return flow

    def read(self, basin: Basin | None = None) -> GaugedBasin:
        """The longest spell of days with weather, for its own bands or for another `basin`."""
        from hydrofw.io.netcdf import open_netcdf

        with open_netcdf(self.file) as dataset:
            if self.gauge not in (names := _names(dataset, self.file)):
                raise InputError(f"{self.file}: there is no basin {self.gauge!r}; {suggest(self.gauge, names)[:200]}")
            own = dataset.isel(basin=names.index(self.gauge))
            series = {name: own[name].to_numpy().astype(float) for name in SERIES}
            basin, height = basin or _basin(own, self.gauge), float(own["weather_elevation"])
            days = own["time"].to_numpy().astype("datetime64[D]")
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
        return GaugedBasin(basin, Forcing(days[rows], variables, reanalysis=reanalysis), observed, None, None)


@frozen(eq=False)
class StackedSite:
    name: str
    region: str
    reserved: bool
    title: str
    file: Path
    periods: Mapping[str, Period]

    def load(self) -> GaugedBasin:
        gauged = Stack(file=self.file, gauge=self.name).read()
        return evolve(gauged, calibration=self.periods.get("calibration"), test=self.periods.get("test"))

    def overrides(self) -> Mapping[str, object]:
        """Each period is cut to the basin's weather, and left out if it has no discharge."""
        gauged, periods = self.load(), {}
        for name, period in self.periods.items():
            if np.isfinite(gauged.observed[within := gauged.within(period)]).any():
                periods[name] = Period(*gauged.forcing.days[within][[0, -1]].tolist())
        if not periods:
            raise InputError(
                f"it has weather for {gauged.forcing.period}, but no discharge in any period; give [[basins]] periods"
            )
        return {"forcing": {"use": "stack", "file": self.file, "gauge": self.name}, "periods": periods}


def stacked_sites(file: Path, region: str = "", periods: Mapping[str, Period] | None = None) -> list[StackedSite]:
    """By default under the file's name, and with its periods."""
    from hydrofw.io.netcdf import open_netcdf

    with open_netcdf(file) as dataset:
        names = _names(dataset, file)
        roles, titles = (_texts(dataset, key) if key in dataset else [""] * len(names) for key in ("role", "name"))
        given = {name: str(dataset.attrs[name]) for name in ("calibration", "test") if name in dataset.attrs}
    periods = periods or {name: _period(text, f"{file}: {name}") for name, text in given.items()}
    return [
        StackedSite(name, region or file.stem, role not in ("", "train"), title or name, file, periods)
        for name, role, title in zip(names, roles, titles, strict=True)
    ]


def _names(dataset: "xr.Dataset", file: Path) -> list[str]:
    """Of the basins, in a file of the right layout."""
    wanted = dict.fromkeys(SERIES, ("basin", "time")) | dict.fromkeys(SCALARS, ("basin",))
    with located(str(file)):
        Problems(
            f"there is no variable {name}({', '.join(axes)}) of numbers; docs/reference/batch.md gives the layout"
            for name, axes in (wanted | {"elevation": ("basin", "percentile")}).items()
            if name not in dataset.variables
            or {*dataset[name].dims} != {*axes}
            or dataset[name].dtype.kind not in "fiu"
        ).raise_any()
        times = dataset["time"].to_numpy()
        if times.dtype.kind != "M" or (np.diff(times) != np.timedelta64(1, "D")).any():
            raise InputError("time: give consecutive days of the standard calendar")
    return _texts(dataset, "basin")


def _texts(dataset: "xr.Dataset", name: str) -> list[str]:
    return list(dataset[name].to_numpy().astype(str).tolist())


def _period(text: str, where: str) -> Period:
    try:
        return Period(*map(date.fromisoformat, text.split("/")))
    except (ValueError, TypeError):
        raise InputError(f"{where}: found {text!r}; give two dates, as 2001-01-01/2010-12-31") from None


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
