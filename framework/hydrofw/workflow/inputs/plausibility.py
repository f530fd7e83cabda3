"""Refusing data whose unit or area must be wrong. The limits lie beyond the driest, wettest and iciest real basins."""

from collections.abc import Iterator, Mapping

import numpy as np

from hydrofw.contracts.arrays import Days, Floats
from hydrofw.contracts.basin import Basin
from hydrofw.contracts.errors import Problems
from hydrofw.contracts.forcing import Forcing, Variable
from hydrofw.contracts.period import DAYS_PER_YEAR, SECONDS_PER_DAY, month_of_year
from hydrofw.workflow.inputs.climate import STANDARD_LAPSE

LARGEST_BASIN_KM2 = 7e6
RECORD_RAIN_MM = 2000
"""The most that has fallen in a day is 1,825 mm."""
ICE_MELT_MM = 15
"""A daily mean over the year that no whole glacier reaches."""
WARMEST_GLACIER = 10
"""°C, a yearly mean. The warmest glaciers stand at about 4."""
FEW_DAYS = 30
Records = Mapping[str, Mapping[str, Floats]]
"""By variable and then by source, [day] values with NaN in gaps."""


def refuse_implausible(basin: Basin, forcing: Forcing, observed: Floats | None = None) -> None:
    """`observed`, if there is any, is [day, gauge] in m³/s on the forcing's days, NaN in gaps."""
    if observed is None:
        observed = np.full((len(forcing.days), len(basin.gauges)), np.nan)
    records = {name: _telling(each) for name, each in forcing.variables.items()}
    problems = Problems(weather_problems(records, forcing.days))
    if not problems and (problem := _hot_glaciers(basin, forcing["temperature"])):
        problems.append(problem)
    if (area := basin.area.sum() / 1e6) > LARGEST_BASIN_KM2:
        problems.append(f"the basin covers {area:,.0f} km², more than the Amazon's; the areas are likely m², not km²")
    elif not any(problem.startswith("precipitation") for problem in problems):
        rain = forcing["precipitation"].mean(basin.shares)
        for at, gauge in enumerate(basin.gauges):
            flow, area, ice = observed[:, at], basin.gauge_area[at], basin.shares[at] @ basin.glacier
            if problem := _balance(flow, forcing.days, rain[:, at], area, ice) or _flagged(flow, forcing.days):
                problems.append(f"gauges.{gauge.name}: {problem}")
    problems.raise_any()


def weather_problems(records: Records, days: Days) -> Iterator[str]:
    """Of each variable, the first few sources. Evaporation waits for temperature, from which it may be computed."""
    checks = {"precipitation": _precipitation, "temperature": _temperature, "pet": _evaporation}
    for variable, check in checks.items():
        found = [
            f"{variable} at {name} {problem}"
            for name, values in records.get(variable, {}).items()
            if (known := ~np.isnan(values)).any() and (problem := check(values[known], days[known]))
        ]
        yield from found[:3]
        if found and variable == "temperature":
            return


def depth(flow: Floats, area_m2: float) -> Floats:
    """From m³/s to mm/d."""
    return flow * SECONDS_PER_DAY * 1000 / area_m2


def _telling(variable: Variable) -> dict[str, Floats]:
    """Every station; of a large grid, whose boxes share their unit, a sample and those with the extremes."""
    values, count = variable.values, len(variable.names)
    chosen = {*range(0, count, count // 200 + 1), int(values.max(axis=0).argmax()), int(values.min(axis=0).argmin())}
    return {variable.names[source]: values[:, source] for source in sorted(chosen)}


def _temperature(values: Floats, days: Days) -> str | None:
    usual, extreme = np.median(values), int(np.abs(values).argmax())
    if 200 < usual < 330 and values.min() > 190:
        return f'is typically {usual:.0f} °C, so the values are likely kelvin; declare unit = "K"'
    if usual < -200:
        return f'is typically {usual:.0f} °C, so the values are likely °C and not kelvin; declare unit = "degC"'
    if np.quantile(values, 0.95) > 43 and values.max() < 500:
        likely = 'tenths of a degree; declare unit = "0.1 degC"' if values.max() > 115 else '°F; declare unit = "degF"'
        return f"reaches {values.max():.0f} °C, so the values are likely {likely}"
    return None if -75 < values[extreme] < 55 else _outlier(values, extreme, "°C", days)


def _hot_glaciers(basin: Basin, temperature: Variable) -> str | None:
    """A cold place's °F would pass for a desert's °C, but for the ice."""
    if not basin.glacier.any() or len(temperature.values) < 365:
        return None
    ice = basin.area * basin.glacier / (basin.area @ basin.glacier)
    at_sea_level = temperature.values.mean(axis=0) + STANDARD_LAPSE * temperature.elevation
    mean = temperature.source_weights(ice[None])[0] @ at_sea_level - STANDARD_LAPSE * ice @ basin.ice_elevation
    if mean < WARMEST_GLACIER:
        return None
    return (
        f"temperature would average {mean:.0f} °C on the glaciers, so the values are likely °F; "
        'declare unit = "degF", or else check the elevations'
    )


def _precipitation(values: Floats, days: Days) -> str | None:
    yearly = DAYS_PER_YEAR * values.mean()
    # A desert has few wet days, but not many that are all tiny.
    if values.max() < 0.6 and np.count_nonzero(values) > 20 and yearly < 15:
        likely = 'metres; declare unit = "m"' if yearly > 0.1 else 'a flux; declare unit = "kg m-2 s-1"'
        return f"is {yearly:.2g} mm a year, so the values are likely {likely}"
    if np.quantile(values, 0.95) > RECORD_RAIN_MM / 2 or (
        len(values) > 2 * DAYS_PER_YEAR and DAYS_PER_YEAR * np.minimum(values, 500).mean() > 15_000
    ):
        return f'is {yearly:,.0f} mm a year, more than anywhere on Earth; the unit is likely "mm/d" or "0.1 mm"'
    return _outlier(values, int(values.argmax()), "mm", days) if values.max() > RECORD_RAIN_MM else None


def _evaporation(values: Floats, days: Days) -> str | None:
    if np.median(values) > 20:
        return f'is {values.mean():,.0f} mm a day, more than the sun can drive; the unit is likely "mm/d" or "0.1 mm"'
    if values.max() < 0.02 and np.count_nonzero(values) > max(200, len(values) / 2):
        return f'never exceeds {values.max():.2g} mm a day; the unit is likely "m" or "kg m-2 s-1"'
    return _outlier(values, int(values.argmax()), "mm", days) if values.max() > 90 else None


def _outlier(values: Floats, day: int, unit: str, days: Days) -> str:
    return f"is {values[day]:g} {unit} on {days[day]}; correct it or, if it marks a gap, list it under `missing`"


def _flagged(flow: Floats, days: Days) -> str | None:
    """Nines that tower over the rest of the record are a gap's mark."""
    nines = np.isin(flow, (999, 999.9, 999.99, 999.999, 9999, 9999.9, 9999.99, 99999, 999999))
    if nines.any() and flow[nines].max() > 3 * np.nanmax(flow[~nines], initial=0):
        return f"discharge {_outlier(flow, int(np.nanargmax(flow)), 'm³/s', days)}"
    return None


def _balance(flow: Floats, days: Days, rains: Floats, area_m2: float, ice: float) -> str | None:
    known = ~np.isnan(flow)
    if known.sum() < FEW_DAYS or _flagged(flow, days):
        return None
    runoff, rain = depth(flow[known], area_m2).mean(), rains.mean()
    found = (
        f"runoff is {DAYS_PER_YEAR * runoff:,.{0 if runoff > 0.1 else 3}f} mm a year over {area_m2 / 1e6:,.1f} km², "
        f"against {DAYS_PER_YEAR * rain:,.0f} mm of precipitation"
    )
    # A valley station may catch a tenth of what falls on the mountains, but then the runoff itself is ordinary.
    most = max(6 * rain, 8) + ice * ICE_MELT_MM
    all_seasons = len(set(month_of_year(days[known]))) > 9
    # Inches give many wet days and never a storm. So does a dry valley, but only ice can then feed so large a river.
    drizzle = np.quantile(rains, 0.99) < 5 and np.mean(rains > 0) > 0.2
    if all_seasons and drizzle and 8 * rain < runoff - ice * ICE_MELT_MM < 50 * rain:
        return f'{found}. The precipitation is likely in inches: declare unit = "in", or else check the discharge'
    if runoff > most * (1 if all_seasons else 3):
        ratio = runoff / max(rain, 0.5)
        likely = "m3/d" if ratio > 1e4 else "L/s" if ratio > 100 else "ft3/s"
        return f'{found}. The discharge is likely in {likely}: declare unit = "{likely}", or else check the area'
    if 0 < runoff < 2e-5 * rain:
        return f"{found}. The area is likely in m², not km²; or else check the unit of discharge"
    if 0 < runoff < 3e-3 * rain and rain > 2 and all_seasons:
        return f'{found}. The discharge is likely in m3/s: declare unit = "m3/s", or else check the area'
    return None
