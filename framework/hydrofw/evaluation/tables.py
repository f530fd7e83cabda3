"""The tables that a simulation leaves in a folder."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from hydrofw.basin.maps import write_maps
from hydrofw.contracts.arrays import Bools, Days, Floats
from hydrofw.contracts.basin import Basin
from hydrofw.contracts.flows import Flows, Simulation
from hydrofw.contracts.period import DAYS_PER_YEAR, SECONDS_PER_DAY, Period
from hydrofw.fitting.parameter_sets import outputs_of
from hydrofw.fitting.sampling import interval
from hydrofw.inputs.loading import Data
from hydrofw.physics.years import balance_year, in_winter
from hydrofw.regulation.accounts import CHANGE
from hydrofw.store.folder import Folder


def daily(days: Days, columns: Mapping[str, Floats], period: Period) -> pd.DataFrame:
    return pd.DataFrame(dict(columns), index=pd.DatetimeIndex(days, name="date"))[period.holds(days)]


def by_gauge(basin: Basin, days: Days, columns: Mapping[str, Floats], period: Period) -> dict[str, pd.DataFrame]:
    """From named [day, gauge] arrays to a table for each gauge."""
    return {
        gauge.name: daily(days, {name: values[:, at] for name, values in columns.items()}, period)
        for at, gauge in enumerate(basin.gauges)
    }


def write_by_gauge(folder: Folder, place: str, tables: Mapping[str, pd.DataFrame]) -> None:
    for gauge, table in tables.items():
        folder.table(f"{place}/{gauge}.csv", table)


def write_model(folder: Folder, place: str, flows: Flows, basin: Basin, days: Days, period: Period) -> None:
    """Daily tables cover the period; the water balance and the maps cover the warm-up too."""
    if flows.components:
        write_by_gauge(folder, f"{place}/components", by_gauge(basin, days, flows.components, period))
    if CHANGE in flows.components:
        both = {"natural": flows.discharge - flows.components[CHANGE], "regulated": flows.discharge}
        tables, regulated = by_gauge(basin, days, both, period), [each.name for each in basin.gauges if each.regulated]
        write_by_gauge(folder, f"{place}/natural", {name: tables[name] for name in regulated})
    if not isinstance(flows, Simulation):
        return
    if flows.state:
        folder.arrays(f"{place}/state.npz", flows.state)
    if flows.members:
        edges = dict(zip(("q05", "q95"), interval(flows.members.discharge), strict=True))
        write_by_gauge(folder, f"{place}/spread", by_gauge(basin, days, edges, period))
        if flows.components:
            folder.table(f"{place}/shares.csv", shares(flows.members.components, basin, period.holds(days)))
        if flows.sources:
            table = shares(flows.members.sources, basin, period.holds(days)).rename(columns={"component": "source"})
            folder.table(f"{place}/source_shares.csv", table)
    if flows.sources:
        write_by_gauge(folder, f"{place}/sources", by_gauge(basin, days, _with_intervals(flows), period))
    if flows.balance:
        folder.table(f"{place}/balance.csv", water_balance(flows, basin))
    if flows.series:
        series = daily(days, flows.series, period)
        folder.table(f"{place}/series.csv", series)
        if "mass_balance" in series:
            years = mass_balance(series, basin.latitude)
            if flows.members:
                in_year = np.equal.outer(balance_year(days, basin.latitude), years.index.to_numpy()).astype(np.float64)
                years["annual_q05"], years["annual_q95"] = interval(flows.members.series["mass_balance"] @ in_year)
            folder.table(f"{place}/mass_balance.csv", years)
    if flows.maps:
        with folder.file(f"{place}/maps.nc") as path:
            write_maps(basin, flows.maps, path)


def _with_intervals(simulation: Simulation) -> dict[str, Floats]:
    """The sources, and then the ends of the members' 90 % interval for each."""
    columns = dict(simulation.sources)
    for name, flows in simulation.members.sources.items() if simulation.members else ():
        columns[f"{name}_q05"], columns[f"{name}_q95"] = interval(flows)
    return columns


def shares(parts: Mapping[str, Floats], basin: Basin, days: Bools) -> pd.DataFrame:
    """Each [member, day, gauge] part's share of the volume on some days, with the members' 90 % interval."""
    volumes = {name: each[:, days].sum(axis=1, dtype=np.float64) for name, each in parts.items()}
    total = np.maximum(np.sum([*volumes.values()], axis=0), 1e-300)
    rows = [
        (gauge.name, name, volume[:, at].sum() / total[:, at].sum(), *interval(volume[:, at] / total[:, at]))
        for at, gauge in enumerate(basin.gauges)
        for name, volume in volumes.items()
    ]
    return pd.DataFrame(rows, columns=["gauge", "component", "share", "q05", "q95"])


def water_balance(simulation: Simulation, basin: Basin) -> pd.DataFrame:
    assert simulation.balance
    precipitation = simulation.balance.precipitation.sum(axis=0)
    outgoing = {
        "evaporation": simulation.balance.evaporation.sum(axis=0),
        "discharge": simulation.discharge.sum(axis=0) * SECONDS_PER_DAY * 1000 / basin.gauge_area,
        **({} if simulation.balance.diverted is None else {"diverted": simulation.balance.diverted}),
        **{f"{store} change": change for store, change in simulation.balance.storage_change.items()},
    }
    terms = {"precipitation": precipitation, **outgoing, "residual": precipitation - sum(outgoing.values())}
    years = len(simulation.discharge) / DAYS_PER_YEAR
    rows = [(gauge.name, term, mm[at] / years) for at, gauge in enumerate(basin.gauges) for term, mm in terms.items()]
    return pd.DataFrame(rows, columns=["gauge", "term", "mm_per_year"])


def mass_balance(series: pd.DataFrame, latitude: float) -> pd.DataFrame:
    """The whole balance years in a table of daily series, while there is a glacier."""
    days, gain = series.index.to_numpy(), series["mass_balance"].to_numpy()
    winter = in_winter(days, latitude)
    parts = {"annual_mm": gain, "winter_mm": gain * winter, "summer_mm": gain * ~winter}
    alive = series["glacier_area"].to_numpy() > 0 if "glacier_area" in series else np.ones(len(days), dtype=bool)
    years = pd.DataFrame(parts, index=pd.Index(balance_year(days, latitude), name="year"))[alive].groupby("year")
    return years.sum()[years.size() >= 365]


def observation_table(data: Data, simulation: Simulation) -> pd.DataFrame:
    """Each of the [observations] that is evidence or lies wholly within a period, beside its simulated value."""
    tables, outputs = [], outputs_of(simulation, {"discharge", *simulation.series})
    for name, observations in data.observations.items():
        scored = {} if observations.long_term else data.periods.scored
        parts = {period: observations.within(span) for period, span in scored.items()}
        for period, seen in ({"calibration": data.for_fitting.observations[name]} | parts).items():
            if len(seen) and seen.output in outputs:
                labels = {"name": name, "variable": seen.variable, "period": period}
                values = {"observed": seen.values, "simulated": seen.counterpart(data.forcing.days)(outputs)[0]}
                tables.append(pd.DataFrame(labels | {"start": seen.start, "end": seen.end} | values))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
