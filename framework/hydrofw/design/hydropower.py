"""What a run-of-river plant generates from daily mean flows."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from hydrofw.contracts.arrays import Days, Floats
from hydrofw.contracts.period import DAYS_PER_YEAR, month_of_year
from hydrofw.design.sampling import Years, dependable, group_means
from hydrofw.manifest.plants import Plant

WATER_WEIGHT = 9.81e-3
"""MW for each m³/s and metre of head."""
GWH_PER_MW_DAY = 24 / 1000
FIRM = 0.95
"""The share of days on which firm power is reached."""
MONTH_DAYS = np.array([31, 28.25, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
SIZES = np.array([0.1, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3])
"""Design flows to compare, as multiples of the plant's own or of the mean available flow, whichever is more."""
CURVE_POINTS = 500


def available(plant: Plant, flow: Floats, days: Days) -> Floats:
    """[..., day] m³/s that the environmental flow leaves."""
    return np.asarray(np.maximum(flow - np.broadcast_to(plant.environmental_flow, 12)[month_of_year(days) - 1], 0))


def power(plant: Plant, flow: Floats) -> Floats:
    """MW from the available flow in m³/s: ρ g Q H η, with the efficiency η linear between the given loads."""
    load = np.minimum(flow / plant.design_flow, 1)
    efficiency = np.interp(load, *np.transpose(plant.curve)) * (load >= plant.lowest_load - 1e-12)
    return np.asarray(WATER_WEIGHT * load * plant.design_flow * plant.head_m * efficiency)


def capacity(plant: Plant) -> float:
    """MW at the design flow."""
    return float(power(plant, np.array(plant.design_flow)))


def yearly_energy(mean_power: Floats) -> Floats:
    """GWh from MW."""
    return mean_power * DAYS_PER_YEAR * GWH_PER_MW_DAY


def energy_figures(plant: Plant, years: Years) -> dict[str, Floats]:
    """[case]"""
    daily = power(plant, available(plant, years.flows, years.days))
    annual = _monthly_energy(daily, years).sum(axis=2)
    p50, p90 = dependable(annual, (50, 90))
    return {
        "capacity_mw": np.full(len(annual), capacity(plant)),
        "mean_gwh": annual.mean(axis=1),
        "p50_gwh": p50,
        "p90_gwh": p90,
        "firm_mw": years.durations(daily, [FIRM])[0],
        "plant_factor": annual.mean(axis=1) / yearly_energy(np.array(capacity(plant))),
    }


def plant_tables(plant: Plant, years: Years) -> dict[str, pd.DataFrame]:
    """Each has `value`, `low` and `high`."""
    water = available(plant, years.flows, years.days)
    monthly = _monthly_energy(power(plant, water), years).mean(axis=1)
    return {
        "summary": years.intervals(energy_figures(plant, years)),
        "monthly": years.intervals(dict(enumerate(monthly.T, 1))).rename_axis("month"),
        "annual": _calendar_years(plant, years),
        "sizing": _sizing(plant, years, water),
    }


def _monthly_energy(daily: Floats, years: Years) -> Floats:
    """[case, year, month] GWh from [series, day] MW."""
    means = group_means(daily, years.labels() * 12 + month_of_year(years.days) - 1)
    return np.asarray(years.cases(means.reshape(len(daily), -1, 12)) * MONTH_DAYS * GWH_PER_MW_DAY)


def _calendar_years(plant: Plant, years: Years) -> pd.DataFrame:
    """GWh in each whole one. The interval is the model's error alone."""
    daily = power(plant, available(plant, years.flows / years.wetness, years.days))
    grouped = pd.DataFrame(daily.T).groupby(pd.DatetimeIndex(years.days).year.rename("year"))
    energy = grouped.sum()[grouped.size() >= 365] * GWH_PER_MW_DAY
    value, others = energy.iloc[:, : years.members].median(axis=1), energy.iloc[:, years.members :]
    low, high = others.quantile(0.05, axis=1), others.quantile(0.95, axis=1)
    return pd.DataFrame({"value": value, "low": low.clip(upper=value), "high": high.clip(lower=value)})


def _sizing(plant: Plant, years: Years, water: Floats) -> pd.DataFrame:
    """Mean GWh a year with other design flows. The lowest flow keeps its share of the design flow."""
    curve = years.durations(water, (np.arange(CURVE_POINTS) + 0.5) / CURVE_POINTS)
    rounded = [float(f"{flow:.2g}") for flow in SIZES * max(plant.design_flow, water.mean())]
    flows = np.union1d(rounded, plant.design_flow)
    energy = {
        flow: yearly_energy(power(plant, curve * plant.design_flow / flow).mean(axis=0)) * flow / plant.design_flow
        for flow in flows
    }
    table = years.intervals(energy).rename_axis("design_flow")
    table["capacity_mw"] = capacity(plant) * flows / plant.design_flow
    return table.assign(plant_factor=table["value"] / yearly_energy(table["capacity_mw"].to_numpy()))


def forecast_energy(plants: Mapping[str, Plant], forecasts: pd.DataFrame) -> pd.DataFrame:
    """MWh on each day, at the best model's flow and at the ends of its 90 % interval, from the rows of forecast.csv."""
    tables = []
    for name, plant in plants.items():
        rows = forecasts[forecasts["best"] & (forecasts["gauge"] == plant.gauge)]
        flows = rows[["discharge", "q05", "q95"]].to_numpy().T
        value, low, high = 24 * power(plant, available(plant, flows, rows["valid_date"].to_numpy("datetime64[D]")))
        tables.append(rows[["lead", "valid_date"]].assign(name=name, energy_mwh=value, q05=low, q95=high))
    return pd.concat(tables, ignore_index=True)
