"""How the structures fared in each process model's simulation."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from hydrofw.contracts.arrays import Bools
from hydrofw.contracts.flows import Flows, Simulation
from hydrofw.fitting.fitted import Calibrated, FittedModels
from hydrofw.inputs.loading import Data
from hydrofw.manifest.structures import FLOW_TERMS, Reservoir
from hydrofw.regulation.network import Site
from hydrofw.regulation.operation import Regulation
from hydrofw.regulation.reservoirs import yield_curve
from hydrofw.store.folder import Folder

FEWEST_DAYS = 365
"""For a storage-yield curve."""


def write_structures(data: Data, models: FittedModels, flows: Mapping[str, Flows], folder: Folder) -> list[str]:
    """Gives the notes on shortfalls and on days without a record."""
    if not (regulation := data.regulation):
        return []
    inside, notes = data.periods.span.holds(data.forcing.days), list(_gaps(regulation, data))
    for name, fitted in models.items():
        if not (isinstance(fitted.model, Calibrated) and isinstance(run := flows[name], Simulation)):
            continue
        rows, curves = [], []
        for site in regulation.network.sites:
            operating = inside & (data.forcing.days >= np.datetime64(site.structure.since or data.periods.span.start))
            rows.append(row := _summary(site, run, operating, data.gauges))
            if row["shortfall"] > 0:
                notes.append(
                    f"{name}: {site.key} falls short on {row['short_share']:.1%} of the days, "
                    f"by {row['shortfall']:.3g} m³/s over all days."
                )
            if isinstance(site.structure, Reservoir) and inside.sum() >= FEWEST_DAYS:
                capacity, dead = regulation.rules[site.name].table(fitted.model.values, 1)[0, 0, :2]
                curve = yield_curve(run.series[site.series["inflow"]][inside], capacity - dead)
                curves.append(curve.assign(name=site.name).set_index("name"))
                row |= {"capacity_hm3": capacity, "dead_hm3": dead}
        folder.table(f"models/{name}/structures.csv", pd.DataFrame(rows))
        if curves:
            folder.table(f"models/{name}/storage_yield.csv", pd.concat(curves))
    return notes


def _summary(site: Site, run: Simulation, days: Bools, gauges: list[str]) -> dict[str, Any]:
    """Means in m³/s, and the share of the days with a shortfall, over the members too."""
    series = run.members.series if run.members else run.series

    def mean(term: str, counted: bool = False) -> float:
        if term not in site.series or not days.any():
            return np.nan
        values = series[site.series[term]][..., days]
        return float(np.mean(values > 0 if counted else values))

    labels = {"name": site.name, "table": site.structure.table, "gauge": "" if site.at is None else gauges[site.at]}
    return labels | {term: mean(term) for term in FLOW_TERMS} | {"short_share": mean("shortfall", counted=True)}


def _gaps(regulation: Regulation, data: Data) -> Iterator[str]:
    for name, record in regulation.records.items():
        if lacking := int(np.isnan(record.on(data.periods.span.days)).sum()):
            yield f"The record {name} lacks {lacking:,} day(s) of the periods, on which the rule applies."
