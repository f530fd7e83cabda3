"""Open-Meteo's weather, kept in a folder of ordinary tables. Only `fetch` uses the network."""

from datetime import date
from pathlib import Path

import numpy as np
from attrs import evolve, frozen

from hydrofw import Basin, Forcing, InputError, Period, Progress, Variable, WeatherForecasts, io, option
from hydrofw_forcing.choices import Formula
from hydrofw_forcing.stations import Station, Stations

COLUMNS = {"precipitation": ("precipitation_mm", "mm/d"), "temperature": ("temperature_c", "degC")}
PLACES = "places.csv"


@frozen
class OpenMeteo:
    """Reanalysis and ensemble forecasts from Open-Meteo, which `hydrofw forecast --fetch` brings up to date."""

    folder: Path = option("Holds places.csv, a table for each place, and the forecasts.")
    pet: Formula | None = option("The formula for evaporation; by default `oudin`.", None)
    archive_url: str = option("Of the reanalysis.", "https://archive-api.open-meteo.com/v1/archive")
    forecast_url: str = option(
        "Of the last days, which the reanalysis lacks.", "https://api.open-meteo.com/v1/forecast"
    )
    ensemble_url: str = option("Of the forecasts.", "https://ensemble-api.open-meteo.com/v1/ensemble")

    @property
    def files(self) -> list[Path]:
        return sorted(self.folder.glob("*.csv"))

    def fetch(self, basin: Basin, start: date, horizon: int, progress: Progress) -> None:
        from hydrofw_forcing.open_meteo_service import update

        update(self, basin, start, horizon, progress)

    def places(self) -> tuple[Station, ...]:
        table = io.read_table(self.folder / PLACES)
        columns = {name: io.Column(column=column, unit=unit) for name, (column, unit) in COLUMNS.items()}
        rows = zip(table.texts("name"), *map(table.numbers, ("latitude", "longitude", "elevation_m")), strict=True)
        return tuple(
            Station(file=self.folder / f"{name}.csv", lat=lat, lon=lon, elevation_m=height, **columns)  # type: ignore[arg-type]
            for name, lat, lon, height in rows
        )

    def load(self, basin: Basin, period: Period) -> Forcing:
        return evolve(Stations(stations=self.places(), pet=self.pet).load(basin, period), reanalysis=True)

    def load_forecasts(self, basin: Basin, period: Period, horizon: int) -> WeatherForecasts:
        """Every morning's forecast that was fetched, at the places of the past weather."""
        from hydrofw_forcing.places import in_metres, weights

        places, files = self.places(), sorted(self.folder.glob("forecasts/????-??-??.csv"))
        arrays = {file.stem: _forecast(file, len(places), horizon) for file in files}
        whole = {
            day: each for day, each in arrays.items() if len(each) and period.holds(np.array(day, "datetime64[D]"))
        }
        count = max(map(len, whole.values()), default=1)
        values = np.reshape(
            [each[np.arange(count) % len(each)] for each in whole.values()], (-1, count, horizon, len(places), 2)
        )
        heights, degrees = np.array([each.elevation_m for each in places]), np.array([(p.lon, p.lat) for p in places])
        index, weight = weights(basin, heights, in_metres(basin, degrees, "EPSG:4326") if basin.grid else None, 4)
        names = tuple(each.file.stem for each in places)
        variables = {
            name: Variable(
                values=values[..., at].swapaxes(0, 1), names=names, elevation=heights, index=index, weight=weight
            )
            for at, name in enumerate(COLUMNS)
        }
        return WeatherForecasts(np.array(list(whole), "datetime64[D]"), variables)


def _forecast(file: Path, places: int, horizon: int) -> np.ndarray:
    """[member, lead, place, variable] of the members that reach the horizon."""
    import pandas as pd

    headings = [heading for heading, _ in COLUMNS.values()]
    try:
        table = pd.read_csv(file).pivot(index=["member", "lead"], columns="place", values=headings)
        table = table.reindex(pd.MultiIndex.from_product([table.index.unique("member"), range(1, horizon + 1)]))
        values = table.to_numpy(float).reshape(-1, horizon, len(COLUMNS), places).swapaxes(2, 3)
    except (ValueError, KeyError):
        raise InputError(f"{file}: it is damaged, or for other places than {PLACES}; delete it") from None
    return np.asarray(values[np.isfinite(values).all(axis=(1, 2, 3))])
