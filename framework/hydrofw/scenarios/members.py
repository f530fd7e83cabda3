"""A process model's posterior under each climate. Learned models know only the climate that they saw."""

from collections.abc import Mapping

import numpy as np
from attrs import frozen

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.basin import Basin
from hydrofw.contracts.flows import Members, Simulation
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.learning import Inputs
from hydrofw.contracts.protocols import BatchSimulator
from hydrofw.fitting.fitted import Calibrated

ICE = {"glacier_area": ("glacier_km2", 1e6), "glacier_volume": ("glacier_km3", 1e9)}


@frozen(eq=False)
class Outcome:
    """What the members make of one weather. A model without a posterior is its own only member."""

    forcing: Forcing
    discharge: Floats
    """[member, day, gauge] m³/s on the days of the forcing."""
    components: Mapping[str, Floats]
    """Like the discharge."""
    ice: Mapping[str, Floats]
    """[member, day] `glacier_km2` and `glacier_km3` of the whole basin, if it has ice."""
    simulation: Simulation | None = None
    """The members' mean, with its balance and state."""


def whole_outcome(model: Calibrated, basin: Basin, forcing: Forcing) -> Outcome:
    run = model.predict(Inputs(basin, forcing))
    members = run.members or Members(run.discharge[None], _one(run.components), _one(run.series))
    return Outcome(forcing, members.discharge, members.components, _ice(members.series), run)


def lean_outcome(model: Calibrated, basin: Basin, forcing: Forcing) -> Outcome:
    """Only discharge and ice, if the model has the batched path, which takes a fraction of the memory."""
    if not isinstance(simulator := model.simulator, BatchSimulator):
        return whole_outcome(model, basin, forcing)
    sets = [simulator.space.defaults | {**each} for each in model.parameter_sets or [model.values]]
    values = np.array([[each[name] for name in simulator.space.names] for each in sets])
    found = simulator.outputs(values, forcing, ("discharge", *(ICE if basin.glacier.any() else ())))
    return Outcome(forcing, found["discharge"], {}, _ice(found))


def _one(arrays: Mapping[str, Floats]) -> dict[str, Floats]:
    return {name: each[None] for name, each in arrays.items()}


def _ice(series: Mapping[str, Floats]) -> dict[str, Floats]:
    return {column: series[name] / unit for name, (column, unit) in ICE.items() if name in series}
