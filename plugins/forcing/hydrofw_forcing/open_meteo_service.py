"""Open-Meteo's three services, by its OpenAPI descriptions. All are asked for the same places, heights and days."""

import time
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from attrs import Factory, frozen

from hydrofw import Basin, InputError, Progress, io
from hydrofw_forcing.open_meteo import COLUMNS, PLACES, OpenMeteo
from hydrofw_forcing.places import cell_degrees
from hydrofw_forcing.stations import Station

RAIN, AIR = (column for column, _ in COLUMNS.values())
DAILY = {"precipitation_sum": RAIN, "temperature_2m_mean": AIR}
REANALYSIS, RECENT, ENSEMBLE = "era5_seamless", "ecmwf_ifs025", "ecmwf_ifs025_ensemble"
BOX_DEGREES, MOST_PLACES, LEAST_SHARE = 0.25, 9, 0.05
PAST_DAYS, ENSEMBLE_MEMBERS = 92, 51
CALLS_A_MINUTE = 500
"""The free service allows 600. A call counts once for every 14 days of 10 variables."""
PRIOR_RAIN_MM = 50
"""Added to both totals, which draws the ratio of two models' precipitation toward 1 in a dry season."""


@frozen
class Client:
    hours_east: int
    """Days are cut at the nearest whole hour to local solar midnight, with no summer time."""
    calls: list[tuple[float, float]] = Factory(list)
    """The time and the weight of each call so far."""

    @property
    def today(self) -> date:
        return (datetime.now(UTC) + timedelta(hours=self.hours_east)).date()

    def daily(self, url: str, place: Station, model: str, first: date, last: date) -> pd.DataFrame:
        """By date, with the service's own headings; NaN where it has no value yet."""
        variables = len(DAILY) * (ENSEMBLE_MEMBERS if model == ENSEMBLE else 1)
        self._keep_to_limit(max(variables / 10 * max(((last - first).days + 1) / 14, 1), 1))
        query = {"latitude": place.lat, "longitude": place.lon, "elevation": place.elevation_m, "models": model}
        query |= {"start_date": str(first), "end_date": str(last), "daily": ",".join(DAILY)}
        query |= {"cell_selection": "nearest", "timezone": f"Etc/GMT{-self.hours_east:+d}"}  # Etc reverses the sign
        by_hand = f"save daily values as {place.file}, with the columns date, {RAIN} and {AIR}"
        with io.request(url, by_hand, {key: str(value) for key, value in query.items()}) as reply:
            answer = reply.json() if "json" in reply.headers.get("Content-Type", "") else {}
            if not reply.ok or "daily" not in answer:
                reason = answer.get("reason", f"it answered {reply.status_code}, with no daily values")
                raise InputError(f"{url}: {reason.rstrip('.')}. Try again, or {by_hand}")
        if (units := [answer["daily_units"].get(name) for name in DAILY]) != ["mm", "°C"]:
            raise InputError(f"{url}: it gave the units {units}, not mm and °C; check the address")
        table = pd.DataFrame(answer["daily"])
        return table.set_axis(pd.DatetimeIndex(table.pop("time"), name="date")).astype(float)

    def _keep_to_limit(self, weight: float) -> None:
        while self.calls and weight + sum(each for _, each in self.calls) > CALLS_A_MINUTE:
            time.sleep(max(self.calls.pop(0)[0] + 60 - time.monotonic(), 0))
        self.calls.append((time.monotonic(), weight))


def update(source: OpenMeteo, basin: Basin, start: date, horizon: int, progress: Progress) -> None:
    """Each place's table up to yesterday, and yesterday's forecast. The user's own tables are left alone."""
    if not (source.folder / PLACES).exists():
        _write(_places(basin), source.folder / PLACES)
    places, forecasts = source.places(), []
    client = Client(round((places[0].lon or 0) / 15))
    issue = client.today - timedelta(1)
    forecast_file = source.folder / "forecasts" / f"{issue}.csv"
    for done, place in enumerate(places):
        progress(done, len(places), place.file.stem)
        known = _read(place.file)
        current = len(known) and known.index[-1].date() >= issue and (forecast_file.exists() or not horizon)
        if current or (len(known) and "model" not in known):
            continue
        final = _with_reanalysis(known, client, source.archive_url, place, start)
        recent = _named(client.daily(source.forecast_url, place, RECENT, issue - timedelta(PAST_DAYS - 1), issue))
        provisional = agreeing(recent, recent, final).assign(model=RECENT)
        _write(pd.concat([final, provisional[provisional.index > final.index[-1]]]), place.file)
        if horizon:
            ahead = client.daily(source.ensemble_url, place, ENSEMBLE, client.today, issue + timedelta(horizon))
            forecasts.append(agreeing(_by_member(ahead, issue), recent, final).assign(place=done + 1))
    if len(forecasts) == len(places):
        _write(pd.concat(forecasts), forecast_file)


def agreeing(forecast: pd.DataFrame, recent: pd.DataFrame, reanalysis: pd.DataFrame) -> pd.DataFrame:
    """Less the bias that the forecasting model has shown against the reanalysis, on the recent days that both have."""
    both = recent.index.intersection(reanalysis.index)
    ratio = (reanalysis[RAIN][both].sum() + PRIOR_RAIN_MM) / (recent[RAIN][both].sum() + PRIOR_RAIN_MM)
    shift = (reanalysis[AIR][both] - recent[AIR][both]).mean() if len(both) else 0
    return forecast.assign(**{RAIN: forecast[RAIN].clip(lower=0) * ratio, AIR: forecast[AIR] + shift})


def _with_reanalysis(known: pd.DataFrame, client: Client, url: str, place: Station, start: date) -> pd.DataFrame:
    """The table without its provisional days, continued as far as the reanalysis reaches."""
    final = known[known["model"] != RECENT] if len(known) else known
    first, yesterday = final.index[-1].date() + timedelta(1) if len(final) else start, client.today - timedelta(1)
    if first <= yesterday:
        later = _named(client.daily(url, place, REANALYSIS, first, yesterday)).assign(model=REANALYSIS)
        final = pd.concat([each for each in (final, later) if len(each)] or [later])
    if final.empty:
        raise InputError(f"{url}: it has no weather at {place.lat}, {place.lon} from {first} on; check the address")
    return final


def _named(table: pd.DataFrame) -> pd.DataFrame:
    return table[list(DAILY)].rename(columns=DAILY).dropna()


def _by_member(table: pd.DataFrame, issue: date) -> pd.DataFrame:
    """The control run has the plain headings, and the others end in `_member01` and so on."""
    endings = [name.removeprefix("precipitation_sum") for name in table.columns if name.startswith("precipitation_sum")]
    leads = (pd.DatetimeIndex(table.index) - pd.Timestamp(issue)).days
    members = [table[[name + each for name in DAILY]].set_axis([RAIN, AIR], axis=1).set_axis(leads) for each in endings]
    return pd.concat(members, keys=range(len(members)), names=["member", "lead"])


def _places(basin: Basin) -> pd.DataFrame:
    """The centre and mean height of the basin's part of each box, on the finest grid that gives few enough."""
    if not basin.grid and basin.longitude is None:
        raise InputError("basin.longitude: missing; it says where to fetch the weather for")
    degrees = cell_degrees(basin) if basin.grid else np.tile([basin.longitude or 0, basin.latitude], (basin.cells, 1))
    cells = pd.DataFrame({"latitude": degrees[:, 1], "longitude": degrees[:, 0], "elevation_m": basin.elevation})
    share, size = basin.area / basin.area.sum(), BOX_DEGREES
    while (box := np.unique(np.round(degrees / size), axis=0, return_inverse=True)[1]).max() >= MOST_PLACES:
        size += BOX_DEGREES
    shares = np.bincount(box, share)
    places = cells.mul(share, axis=0).groupby(box).sum().div(shares, axis=0)[shares >= LEAST_SHARE]
    return places.set_axis(pd.Index([f"place-{at + 1}" for at in range(len(places))], name="name"))


def _read(path: Path) -> pd.DataFrame:
    if not path.exists():
        return pd.DataFrame()
    table = io.read_table(path)
    days = pd.DatetimeIndex(table.dates(), name="date")
    rows = pd.DataFrame({name: table.numbers(name) for name in (RAIN, AIR)}, days)
    return (rows.assign(model=table.texts("model")) if "model" in table else rows).sort_index()


def _write(table: pd.DataFrame, path: Path) -> None:
    with io.replacing(path) as scratch:
        table.round(3).to_csv(scratch)
