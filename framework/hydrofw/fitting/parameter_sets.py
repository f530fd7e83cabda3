"""Running many parameter sets, whether or not the model has a batched path."""

from collections.abc import Callable, Collection, Mapping, Sequence
from operator import attrgetter
from typing import cast

import numpy as np

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.errors import InputError
from hydrofw.contracts.flows import Balance, Members, Simulation
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.protocols import Simulator

Outputs = Mapping[str, Floats]
Runner = Callable[[Floats, Forcing, Collection[str]], Outputs]
"""`run_sets` for one simulator, wherever it runs."""


def run_sets(simulator: Simulator, sets: Floats, forcing: Forcing, wanted: Collection[str]) -> Outputs:
    if outputs := getattr(simulator, "outputs", None):  # as `isinstance` of BatchSimulator would say, but at once
        return cast(Outputs, outputs(sets, forcing, wanted))
    with np.errstate(all="ignore"):
        runs = [outputs_of(simulator.simulate(simulator.space.values(each), forcing), wanted) for each in sets]
    return joined(runs)


def joined(runs: Sequence[Outputs]) -> Outputs:
    return {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}


def outputs_of(simulation: Simulation, wanted: Collection[str]) -> Outputs:
    """One simulation as a batch of one."""
    if simulation.discharge.ndim != 2:
        raise InputError(f"the model gave discharge of shape {simulation.discharge.shape}; it must be [day, gauge]")
    series = {**simulation.series, "discharge": simulation.discharge}
    return {name: values[None] for name, values in series.items() if name in wanted}


def mean_run(runs: Sequence[Simulation]) -> Simulation:
    """The runs of a posterior's members as one, whose components and water balance add up as theirs do."""

    def stack(field: str) -> dict[str, Floats]:
        groups = list(map(attrgetter(field), runs))
        return {name: np.stack([group[name] for group in groups]) for name in groups[0]}

    def mean(field: str) -> Floats:
        return np.asarray(np.mean(list(map(attrgetter(field), runs)), axis=0))

    def means(field: str) -> dict[str, Floats]:
        return {name: each.mean(axis=0) for name, each in stack(field).items()}

    balance = runs[0].balance and Balance(
        precipitation=mean("balance.precipitation"),
        evaporation=mean("balance.evaporation"),
        storage_change=means("balance.storage_change"),
    )
    ensembles = [run.ensemble for run in runs if run.ensemble is not None]
    return Simulation(
        mean("discharge"),
        means("components"),
        doubt=mean("doubt"),
        ensemble=np.concatenate(ensembles) if ensembles else None,
        state=stack("state"),
        balance=balance,
        series=means("series"),
        maps=means("maps"),
        sources=means("sources"),
        members=Members(
            np.stack([run.discharge for run in runs]), stack("components"), stack("series"), stack("sources")
        ),
    )
