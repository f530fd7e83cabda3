"""The contract of a process model."""

from collections.abc import Collection, Mapping
from functools import cached_property
from types import SimpleNamespace

import numpy as np
from attrs import frozen

from hydrofw.contracts.basin import Basin
from hydrofw.contracts.conversions import to_depth
from hydrofw.contracts.flows import Simulation, State
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.learning import Inputs
from hydrofw.contracts.protocols import BatchSimulator, BranchingSimulator, EnsembleSimulator, ProcessModel, Simulator
from hydrofw.fitting.fitted import Calibrated
from hydrofw.testing import synthetic
from hydrofw.testing.checking import (
    require,
    require_flows,
    require_same,
    require_shape,
    run_checks,
    weather_changed_from,
)

FIRST_YEAR = 366
SINGLE_PRECISION = 2e-3


@frozen(eq=False)
class Case:
    model: ProcessModel
    basin: Basin
    simulator: Simulator
    forcing: Forcing
    values: Mapping[str, float]

    @cached_property
    def whole(self) -> Simulation:
        return self.simulate(self.forcing)

    @cached_property
    def flood(self) -> int:
        """The day of the highest flow after the first year, when the stores hold the most to be forgotten."""
        return FIRST_YEAR + int(self.whole.discharge[FIRST_YEAR:-30, -1].argmax())

    def simulate(self, forcing: Forcing, state: State | None = None) -> Simulation:
        return self.simulator.simulate(self.values, forcing, state)


def check_process(
    model: ProcessModel, basin: Basin | None = None, forcing: Forcing | None = None, *, skip: Collection[str] = ()
) -> None:
    """Check a process model with its default parameters and with random ones, or raise `ContractError`.

    By default the basin is `valley()` and the weather two years of `seasons`; other weather needs as many days.
    """
    basin = basin or synthetic.valley()
    forcing, simulator = forcing or synthetic.seasons(basin, years=2), model.prepare(basin)
    space = simulator.space
    drawn = space.parameter_sets(np.random.default_rng(0).uniform(0.2, 0.8, (1, len(space.free))))[0]
    cases = [Case(model, basin, simulator, forcing, values) for values in (space.defaults, space.values(drawn))]
    checks = (parameters, shapes, units, repeatability, causality, restart, water_balance, batched_path, branches)
    run_checks(model, cases, (*checks, members), skip)


def parameters(case: Case) -> None:
    space = case.simulator.space
    require(len(set(space.names)) == len(space.names), "two parameters have the same name")
    for each in space.parameters:
        (low, high), (least, most) = each.range, each.limits
        require(
            least <= low <= each.default <= high <= most,
            f"{each.name}: its default must lie in its range, and its range within its limits",
        )
        require(low > 0 or not each.log, f"{each.name}: a logarithmic range must lie above 0")


def shapes(case: Case) -> None:
    whole, days = case.whole, len(case.forcing.days)
    require_flows(whole, (days, len(case.basin.gauges)), 1e-9)
    if whole.sources:
        require_same(sum(whole.sources.values()), whole.discharge, "the sources do not sum to the discharge", 1e-6)
    for name, values in whole.series.items():
        require_shape(values, (days,), f"the series {name}")
    for name, values in whole.maps.items():
        require_shape(values, (case.basin.cells,), f"the map {name}")
    for name, values in whole.state.items():
        require(values.dtype.kind in "fiub", f"the state's {name} is not an array of numbers, so it cannot be saved")


def units(case: Case) -> None:
    runoff = to_depth(case.whole.discharge.mean(axis=0), case.basin.gauge_area)
    ratio = runoff / case.forcing["precipitation"].mean(case.basin.shares).mean(axis=0)
    require(((ratio > 0.1) & (ratio < 8)).all(), f"runoff is {ratio.round(3)} times the precipitation; give m³/s")


def repeatability(case: Case) -> None:
    first = case.whole.discharge.copy()
    case.simulator.simulate(case.simulator.space.defaults, weather_changed_from(case.forcing, 0), None)
    require_same(case.whole.discharge, first, "a later run overwrote the result of an earlier one")
    require_same(case.simulate(case.forcing).discharge, first, "the same parameters and weather gave another flow")
    fresh = case.model.prepare(case.basin).simulate(case.values, case.forcing, None)
    require_same(fresh.discharge, first, "a newly prepared model gave another flow")


def causality(case: Case) -> None:
    day = case.flood
    for forcing in (weather_changed_from(case.forcing, day), case.forcing.rows(slice(day))):
        found = case.simulate(forcing).discharge[:day]
        require_same(found, case.whole.discharge[:day], f"the weather from day {day} on changed the flow before it")


def restart(case: Case) -> None:
    require(case.whole.state, "the simulation has no state, without which the model cannot forecast")
    day = case.flood
    state = case.simulate(case.forcing.rows(slice(day))).state
    for rows in (slice(day, day + 1), slice(day + 1, None)):
        for _ in range(2):  # forecasts start many times from one state
            part = case.simulate(case.forcing.rows(rows), state)
            require_same(part.discharge, case.whole.discharge[rows], f"a run restarted on day {rows.start} differs")
        state = part.state


def water_balance(case: Case) -> None:
    balance, shape = case.whole.balance, case.whole.discharge.shape
    assert balance, "the simulation has no balance, without which the report cannot say where the water went"
    require_shape(balance.precipitation, shape, "the balance's precipitation")
    require_shape(balance.evaporation, shape, "the balance's evaporation")
    runoff = to_depth(case.whole.discharge.sum(axis=0), case.basin.gauge_area)
    spent = runoff + balance.evaporation.sum(axis=0) + sum(balance.storage_change.values())
    problem = "discharge, evaporation and the stores' changes do not add up to the precipitation, in mm"
    require_same(spent, balance.precipitation.sum(axis=0), problem, 1e-6)


def batched_path(case: Case) -> None:
    if not isinstance(simulator := case.simulator, BatchSimulator):
        return
    space, expected = simulator.space, {"discharge": case.whole.discharge, **case.whole.series}
    sets = space.parameter_sets(np.random.default_rng(1).uniform(0.2, 0.8, (3, len(space.free))))
    sets[1] = [case.values[name] for name in space.names]
    outputs = simulator.outputs(sets, case.forcing, list(expected))
    for name, values in expected.items():
        require_shape(outputs[name], (3, *values.shape), f"the batch's {name}")
        require_same(outputs[name][1], values, f"`outputs` and `simulate` differ in {name}", SINGLE_PRECISION)
    alone = simulator.outputs(sets[1:2], case.forcing, ["discharge"])["discharge"][0]
    require_same(alone, outputs["discharge"][1], "a parameter set's flow depends on its batch", 1e-5)


def branches(case: Case) -> None:
    if not isinstance(case.simulator, BranchingSimulator):
        return
    ahead = synthetic.outlook(case.forcing, [case.flood, case.flood + 1, case.flood + 9], 3, case.whole.discharge)
    plain = Calibrated(SimpleNamespace(simulate=case.simulator.simulate), case.values)
    expected = plain.forecast(Inputs(case.basin, case.forcing), ahead)
    found = case.simulator.branches(case.values, case.forcing, None, ahead)
    require_same(found.discharge, expected.discharge, "`branches` differs from runs restarted on each issue day", 1e-6)


def members(case: Case) -> None:
    if isinstance(simulator := case.simulator, EnsembleSimulator):
        sets = [simulator.space.defaults, case.values]
        expected = np.mean([simulator.simulate(values, case.forcing, None).discharge for values in sets], axis=0)
        found = simulator.simulate_members(sets, case.forcing, None).discharge
        require_same(found, expected, "`simulate_members` is not the mean of the sets' runs", SINGLE_PRECISION)
