"""The folders design and plants of a run."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from attrs import frozen

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.flows import Flows
from hydrofw.contracts.protocols import RECOMMENDED
from hydrofw.design.extension import extend
from hydrofw.design.figures import ranked_maxima, summary
from hydrofw.design.hydropower import plant_tables
from hydrofw.design.sampling import Years
from hydrofw.design.tables import series_tables
from hydrofw.evaluation.tables import by_gauge
from hydrofw.fitting.fitted import FittedModels
from hydrofw.inputs.loading import Data
from hydrofw.manifest.experiment import Experiment
from hydrofw.manifest.plants import Plant
from hydrofw.store.folder import Folder


@frozen(eq=False)
class Design:
    """The figures at one gauge."""

    model: str
    plants: Mapping[str, Plant]
    figures: pd.DataFrame
    """`value`, `low` and `high` by `plant` and `figure`. The river's own have no plant: its name is empty."""


def design_models(models: FittedModels, data: Data, held_out: Mapping[str, Flows]) -> dict[str, str]:
    """By gauge, of the models that serve it: the recommended one, or else the best by NSE outside the test period.

    Learned models' flows are out of sample. With no observations it is the first in the run's order.
    """
    observed = pd.DataFrame(data.for_fitting.observed)

    def rank(name: str) -> tuple[bool, float]:
        errors = (observed - held_out[name].discharge).pow(2).mean() / observed.var()
        return models[name].record["use"] != RECOMMENDED, float(np.nan_to_num(errors.mean(), nan=np.inf))

    ranked, chosen = sorted(models, key=rank), {}
    for at, gauge in enumerate(data.gauges):
        if serving := [name for name in ranked if np.isfinite(held_out[name].discharge[:, at]).all()]:
            chosen[gauge] = serving[0]
    return chosen


def write_series_tables(data: Data, flows: Mapping[str, Flows], folder: Folder) -> None:
    columns = {"observed": data.observed} | {name: own.discharge for name, own in flows.items()}
    for gauge, table in by_gauge(data.basin, data.forcing.days, columns, data.periods.span).items():
        for title, figures in series_tables(table, data.basin.latitude).items():
            folder.table(f"design/{gauge}/{title}.csv", figures)


def write_design(
    experiment: Experiment, data: Data, ensembles: Mapping[str, tuple[str, Floats]], folder: Folder
) -> tuple[dict[str, Design], list[str]]:
    """From each gauge's model and its [member, day] flows. It gives the designs, and notes on what is left out."""
    if len(span := data.periods.span) < 365:
        return {}, [
            f"There are no design figures with intervals: they take a year, and the periods span {len(span)} days."
        ]
    inside, designs, basis = span.holds(data.forcing.days), {}, []
    days, observed = data.forcing.days[inside], data.observed_in("calibration", "validation")[inside]
    for gauge, (model, members) in ensembles.items():
        if not np.isfinite(members := members[:, inside].astype(float)).all():
            continue
        random, record = np.random.default_rng(experiment.seed), observed[:, data.gauges.index(gauge)]
        years = Years.of(*extend(members, record, days, random), days, data.basin.latitude, random)
        plants = {name: plant for name, plant in experiment.plants.items() if plant.gauge == gauge}
        figures = {"": summary(years)}
        folder.table(f"design/{gauge}/summary.csv", figures[""])
        folder.table(f"design/{gauge}/ranked_maxima.csv", ranked_maxima(years))
        for name, plant in plants.items():
            tables = plant_tables(plant, years)
            figures[name] = tables["summary"]
            for title, table in tables.items():
                folder.table(f"plants/{name}/{title}.csv", table)
        designs[gauge] = Design(model, plants, pd.concat(figures, names=["plant"]))
        basis.append((gauge, model, years.count, int(np.isfinite(record).sum())))
    folder.table("design.csv", pd.DataFrame(basis, columns=["gauge", "model", "years", "observed_days"]))
    if rows := [
        (name, p.gauge, p.head_m, p.design_flow) for name, p in experiment.plants.items() if p.gauge in designs
    ]:
        folder.table("plants.csv", pd.DataFrame(rows, columns=["name", "gauge", "head_m", "design_flow"]))
    return designs, [
        f"{gauge} has no design figures with intervals: no model gives its flow on every day."
        for gauge in data.gauges
        if gauge not in designs
    ]
