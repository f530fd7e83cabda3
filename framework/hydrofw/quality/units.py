"""Refusing weather whose unit must be wrong. The limits lie beyond the driest and wettest real basins."""

from collections.abc import Iterator

import numpy as np

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.basin import Basin
from hydrofw.contracts.errors import Problems
from hydrofw.contracts.forcing import Forcing, Variable
from hydrofw.contracts.period import DAYS_PER_YEAR
from hydrofw.contracts.sources import Records
from hydrofw.quality.balance import balance_of, impossible
from hydrofw.quality.catchment import STANDARD_LAPSE, catchments

POSSIBLE = {"precipitation": (-1, 2000), "temperature": (-75, 55), "pet": (-20, 90)}
"""Daily values in mm and °C. The most that has fallen in a day is 1,825 mm."""
WARMEST_GLACIER = 10
"""°C, a yearly mean. The warmest glaciers stand at about 4."""


def refuse_wrong_units(basin: Basin, forcing: Forcing) -> None:
    """A few wild values pass, to be left out one by one."""
    problems = Problems(unit_problems({name: _sampled(each) for name, each in forcing.variables.items()}))
    if not problems and (problem := _hot_glaciers(basin, forcing["temperature"])):
        problems.append(problem)
    problems.raise_any()


def refuse_implausible(basin: Basin, forcing: Forcing, observed: Floats | None = None) -> None:
    """For data that is used whole or not at all, such as a climate model's. `observed` is [day, gauge] in m³/s."""
    refuse_wrong_units(basin, forcing)
    problems = Problems()
    for name, (least, most) in POSSIBLE.items():
        values = forcing[name].values
        problems += [
            f"{name} at {forcing[name].names[at]} is {values[day, at]:g} on {forcing.days[day]}; correct it or, if it "
            "marks a gap, list it under `missing`"
            for day, at in np.argwhere((values < least) | (values > most))[:1]
        ]
    for river in catchments(basin, forcing, observed).values() if observed is not None else ():
        if (balance := balance_of(river)) and (problem := impossible(balance)):
            problems.append(f"gauges.{river.gauge}: {problem}")
    problems.raise_any()


def unit_problems(records: Records) -> Iterator[str]:
    """Of each variable, the first few sources. Evaporation waits for temperature, from which it may be computed."""
    checks = {"precipitation": _precipitation, "temperature": _temperature, "pet": _evaporation}
    for variable, check in checks.items():
        found = [
            f"{variable} at {name} {problem}"
            for name, values in records.get(variable, {}).items()
            if (known := ~np.isnan(values)).any() and (problem := check(values[known]))
        ]
        yield from found[:3]
        if found and variable == "temperature":
            return


def _sampled(variable: Variable) -> dict[str, Floats]:
    """Every station; of a large grid, whose boxes share their unit, a sample and those with the extremes."""
    values, count = variable.values, len(variable.names)
    chosen = {*range(0, count, count // 200 + 1), int(values.max(axis=0).argmax()), int(values.min(axis=0).argmin())}
    return {variable.names[source]: values[:, source] for source in sorted(chosen)}


def _temperature(values: Floats) -> str | None:
    usual, hot = np.quantile(values, (0.5, 0.95))
    if 200 < usual < 330:
        return f'is typically {usual:.0f} °C, so the values are likely kelvin; declare unit = "K"'
    if usual < -200:
        return f'is typically {usual:.0f} °C, so the values are likely °C and not kelvin; declare unit = "degC"'
    if hot > 43 and values.max() < 500:
        likely = 'tenths of a degree; declare unit = "0.1 degC"' if values.max() > 115 else '°F; declare unit = "degF"'
        return f"reaches {values.max():.0f} °C, so the values are likely {likely}"
    return None


def _hot_glaciers(basin: Basin, temperature: Variable) -> str | None:
    """A cold place's °F would pass for a desert's °C, but for the ice."""
    if not basin.glacier.any() or len(temperature.values) < 365:
        return None
    ice = basin.area * basin.glacier / (basin.area @ basin.glacier)
    at_sea_level = (
        temperature.values.clip(*POSSIBLE["temperature"]).mean(axis=0) + STANDARD_LAPSE * temperature.elevation
    )
    mean = temperature.source_weights(ice[None])[0] @ at_sea_level - STANDARD_LAPSE * ice @ basin.ice_elevation
    if mean < WARMEST_GLACIER:
        return None
    return (
        f"temperature would average {mean:.0f} °C on the glaciers, so the values are likely °F; "
        'declare unit = "degF", or else check the elevations'
    )


def _precipitation(values: Floats) -> str | None:
    yearly = DAYS_PER_YEAR * values.mean()
    # A desert has few wet days, but not many that are all tiny.
    if values.max() < 0.6 and np.count_nonzero(values) > 20 and yearly < 15:
        likely = 'metres; declare unit = "m"' if yearly > 0.1 else 'a flux; declare unit = "kg m-2 s-1"'
        return f"is {yearly:.2g} mm a year, so the values are likely {likely}"
    if np.quantile(values, 0.95) > 1000 or (
        len(values) > 2 * DAYS_PER_YEAR and DAYS_PER_YEAR * np.minimum(values, 500).mean() > 15_000
    ):
        return f'is {yearly:,.0f} mm a year, more than anywhere on Earth; the unit is likely "mm/d" or "0.1 mm"'
    return None


def _evaporation(values: Floats) -> str | None:
    if np.median(values) > 20:
        return f'is {values.mean():,.0f} mm a day, more than the sun can drive; the unit is likely "mm/d" or "0.1 mm"'
    if values.max() < 0.02 and np.count_nonzero(values) > max(200, len(values) / 2):
        return f'never exceeds {values.max():.2g} mm a day; the unit is likely "m" or "kg m-2 s-1"'
    return None
