"""The weather after an issue day, as [member, issue, lead, source] for each variable, at the run's own sources."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from hydrofw.contracts.arrays import Days, Floats, Ints
from hydrofw.contracts.basin import Basin
from hydrofw.contracts.errors import InputError
from hydrofw.contracts.forcing import Forcing, Variable, WeatherForecasts
from hydrofw.contracts.period import ALL_TIME, DAYS_PER_YEAR
from hydrofw.forecasting.weather_errors import FEWEST_ISSUES, USUAL_SKILL, WeatherError, WeatherErrors, transformed
from hydrofw.inputs.climate import STANDARD_LAPSE, warmed_pet
from hydrofw.inputs.resampling import same_season, whole_years
from hydrofw.manifest.forecast import Forecast

Traces = Mapping[str, Floats]
WeatherAhead = Callable[[Days], Traces]
"""From issue days to their traces."""
SHIFTS = (0, 8, -8, 16, -16, 4, -4, 12, -12, 20, -20)
"""Days by which a year's weather is moved when there are more traces than years."""
MOST_MEMBERS = 500
SEASON_TRACES = 30
"""Spells of earlier years, whose mean is the season's."""
LABELS = {
    "none": "unknown (spells of earlier years stand in)",
    "observed": "as it turned out, which is an upper bound on real skill",
    "file": "from weather forecasts",
}


def load_weather_forecasts(settings: Forecast, basin: Basin) -> WeatherForecasts | None:
    if isinstance(settings.weather, str):
        return None
    forecasts = settings.weather.load_forecasts(basin, ALL_TIME, settings.horizon)
    if (members := len(forecasts.variables["temperature"].values)) > MOST_MEMBERS:
        raise InputError(f"forecast.weather: found {members:,} members; give at most {MOST_MEMBERS}")
    return forecasts


def as_observed(forcing: Forcing, horizon: int) -> WeatherAhead:
    return lambda days: _spells(forcing, (days - forcing.days[0]).astype(int)[None], horizon)


def earlier_years(past: Forcing, horizon: int, traces: int) -> WeatherAhead:
    """The same season in each past year, latest first; then again, some days sooner or later."""
    years, trace = whole_years(len(past.days)), np.arange(traces)[:, None]
    shift = np.take(SHIFTS, trace // years, mode="wrap")

    def ahead(days: Days) -> Traces:
        own, last = (days - past.days[0]).astype(int), len(past.days) - 1 - horizon

        def start(year: Ints) -> Ints:
            back = same_season(last - own - shift, year % years * DAYS_PER_YEAR, DAYS_PER_YEAR)
            return np.asarray(np.maximum(last - back.round().astype(int), 0))

        # An issue day within the past years must not be given its own future.
        return _spells(past, np.where(abs(start(trace) - own) < horizon, start(trace + 1), start(trace)), horizon)

    return ahead


def as_forecast(
    forecasts: WeatherForecasts, basin: Basin, past: Forcing, errors: WeatherErrors | None = None, traces: int = 1
) -> WeatherAhead:
    """Each of the run's sources takes the forecast over the area that it serves.

    Temperature moves to its height at the standard lapse rate, and precipitation keeps the sources' usual proportions.
    Variables that are not forecast take the season's mean, evaporation being adjusted to the forecast temperature.
    With their `errors`, the members are corrected, and repeated until there are as many as `traces`.
    A day without a forecast takes the last one before it, and the season's mean where that ends.
    """
    members, _, horizon, _ = forecasts.variables["temperature"].values.shape
    count = members * math.ceil(traces / members)
    seasonal = earlier_years(past, horizon, max(SEASON_TRACES, traces) if errors else SEASON_TRACES)
    given = {name: each for name, each in forecasts.variables.items() if name in past.variables}
    shared = {name: _shared_area(past[name], each, basin) for name, each in given.items()}
    weights = {name: each / each.sum(axis=0) for name, each in shared.items()}
    means, area = past["precipitation"].values.mean(axis=0), shared["precipitation"]
    weights["precipitation"] *= means / np.maximum(area @ means / area.sum(axis=1), 1e-9)[:, None]
    rise = past["temperature"].elevation - given["temperature"].elevation @ weights["temperature"]

    def ahead(days: Days) -> Traces:
        at = np.searchsorted(forecasts.issues, days, side="right") - 1
        forecast = {name: each.values[:, at] @ weights[name] for name, each in given.items()}
        forecast["temperature"] -= STANDARD_LAPSE * rise
        earlier = seasonal(forecasts.issues[at])
        if errors:
            corrected = {name: own.members(name, forecast[name], earlier[name], count) for name, own in errors.items()}
            forecast = {name: each[np.arange(count) % members] for name, each in forecast.items()} | corrected
        ones = np.ones_like(forecast["temperature"][..., :1])
        usual = {name: each.mean(axis=0) * ones for name, each in earlier.items()}
        before, after = (each["temperature"].mean(axis=-1, keepdims=True) for each in (usual, forecast))
        traces = usual | {"pet": warmed_pet(past, usual["pet"], before, after - before)} | forecast
        leads = (days - forecasts.issues[at]).astype(int)[:, None] + np.arange(horizon)
        taken = slice(None), np.arange(len(days))[:, None], leads % horizon
        return {name: np.where(leads[..., None] < horizon, each[taken], usual[name]) for name, each in traces.items()}

    return ahead


def weather_errors(forecasts: WeatherForecasts, basin: Basin, past: Forcing, issues: Days) -> WeatherErrors:
    """Learned on the basin's mean weather from these issue days, or the usual ones if they are too few."""
    horizon = forecasts.variables["temperature"].values.shape[2]
    if len(issues) < FEWEST_ISSUES:
        return {name: WeatherError.usual(name, horizon) for name in USUAL_SKILL}
    weights = {name: past[name].source_weights(basin.area[None] / basin.area.sum())[0] for name in USUAL_SKILL}

    def means(ahead: WeatherAhead) -> Traces:
        blocks = map(ahead, np.array_split(issues, len(issues) // FEWEST_ISSUES))  # which bounds the memory
        parts = [{name: transformed(name, each[name]) @ weights[name] for name in weights} for each in blocks]
        return {name: np.concatenate([part[name] for part in parts], axis=1) for name in weights}

    forecast, outcome = means(as_forecast(forecasts, basin, past)), means(as_observed(past, horizon))
    earlier = means(earlier_years(past, horizon, SEASON_TRACES))
    return {name: WeatherError.learned(name, forecast[name], earlier[name], outcome[name][0]) for name in weights}


def _shared_area(own: Variable, other: Variable, basin: Basin) -> Floats:
    """[other's source, own source] m² that both serve. A source that serves none counts a trace of each."""
    area = np.zeros((len(other.names), len(own.names)))
    both = basin.area[:, None, None] * other.weight[:, :, None] * own.weight[:, None]
    np.add.at(area, (other.index[:, :, None], own.index[:, None]), both)
    return np.asarray(area + 1e-12 * area.sum(axis=1, keepdims=True) + 1e-100)


def _spells(forcing: Forcing, before: Ints, horizon: int) -> Traces:
    rows = np.minimum(before[..., None] + np.arange(1, horizon + 1), len(forcing.days) - 1)
    return {name: variable.values[rows] for name, variable in forcing.variables.items()}
