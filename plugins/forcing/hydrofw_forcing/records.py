"""Stations' tables to daily weather at points."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from attrs import evolve

from hydrofw import Basin, Floats, Problems
from hydrofw.io import Record
from hydrofw_forcing.choices import Formula
from hydrofw_forcing.places import cell_positions, in_metres
from hydrofw_forcing.sources import Sources, daily_lai, mean_and_range, series_to_read
from hydrofw_forcing.stations import Station

FARTHEST_KM = 1000


def station_weather(stations: Sequence[Station], basin: Basin, formula: Formula | None) -> dict[str, Sources]:
    """Each variable at the stations that have it, over their whole records."""
    names, problems = _names(stations), Problems()
    read = [_read(station, formula, problems) for station in stations]
    with problems.gather():
        positions = _positions(stations, names, basin)
    problems.raise_any()
    weather = {}
    for variable in ("precipitation", "temperature", "range", "pet", "lai"):
        if having := [index for index, series in enumerate(read) if variable in series]:
            weather[variable] = Sources(
                pd.concat({names[index]: read[index][variable] for index in having}, axis=1, sort=True).asfreq("D"),
                np.array([stations[index].elevation_m for index in having], dtype=float),
                None if positions is None else positions[having],
                tuple(str(read[index][variable].name) for index in having),
            )
    return weather


def _read(station: Station, formula: Formula | None, problems: Problems) -> "dict[str, pd.Series[float]]":
    """A station's daily series by variable, each named for its file and column."""
    own, series = Record(station), {}
    for name, column, quantity, how in series_to_read(station, formula):
        with problems.gather():
            record = Record(evolve(station, file=column.file)) if column.file else own
            daily = record.daily(column, quantity, how).rename(f"{record.source.file}, column {column.column!r}")
            series[name] = daily_lai(daily) if name == "lai" else daily
    if "min" in series and "max" in series:
        low, high = series.pop("min"), series.pop("max")
        where = f"{low.name} or {station.temperature_max and station.temperature_max.column!r}"
        with problems.gather():
            derived = mean_and_range(low, high, where, formula)
            series = {name: values.rename(where) for name, values in derived.items()} | series
    return series


def _names(stations: Sequence[Station]) -> list[str]:
    """The stations' names: declared, or else the file's, with the station's number where that is not unique."""
    names = [station.name or station.file.stem for station in stations]
    uses = Counter(names)
    return [name if uses[name] == 1 else f"{name} {number}" for number, name in enumerate(names, 1)]


def _positions(stations: Sequence[Station], names: Sequence[str], basin: Basin) -> Floats | None:
    """[station, 2] metres east and north, if the basin has a map. One station alone need not have a position."""
    if basin.grid is None or (len(stations) == 1 and stations[0].x is None and stations[0].lon is None):
        return None
    centre, problems, positions = cell_positions(basin).mean(axis=0), Problems(), []
    for station, name in zip(stations, names, strict=True):
        given, crs = ((station.lon, station.lat), "EPSG:4326") if station.x is None else ((station.x, station.y), None)
        if given[0] is None:
            problems.append(f"station {name!r} has no position; of several, give each x and y, or lon and lat")
            continue
        positions.append(in_metres(basin, np.array([given], dtype=float), crs)[0])
        if not (distance := np.hypot(*(positions[-1] - centre)) / 1000) < FARTHEST_KM:
            problems.append(
                f"station {name!r} at ({given[0]:.10g}, {given[1]:.10g}) lies {distance:,.0f} km from the basin; "
                "x and y are east and north in the DEM's coordinate system, and degrees go in lon and lat"
            )
    problems.raise_any()
    return np.array(positions)
