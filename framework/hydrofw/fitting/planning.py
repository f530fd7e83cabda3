"""Preparing the process models, and refusing whatever would fail later, before the long work starts."""

from collections.abc import Mapping
from functools import cached_property, partial

import numpy as np
from attrs import evolve, frozen

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.errors import Problems, located
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.parameters import Space
from hydrofw.contracts.protocols import EnsembleSimulator, ProcessModel, Simulator
from hydrofw.fitting.goal import Goal
from hydrofw.fitting.likelihood import likelihood_of
from hydrofw.fitting.objectives import objectives_of
from hydrofw.fitting.parameter_sets import Runner, run_sets
from hydrofw.fitting.regulated import regulated
from hydrofw.inputs.loading import Data
from hydrofw.inputs.observations import Observations
from hydrofw.manifest.calibration import Calibration
from hydrofw.manifest.priors import read_priors
from hydrofw.manifest.reading import Manifest


@frozen(eq=False)
class Plan:
    """A process model ready to calibrate. Without a goal it runs with the parameters given."""

    simulator: Simulator
    space: Space
    """The simulator's, with the priors that the manifest chose."""
    data: Data
    """Without the test period's observations."""
    goal: Goal | None
    runner: Runner | None = None
    """Runs its parameter sets in other processes."""
    notes: tuple[str, ...] = ()

    @cached_property
    def forcing(self) -> Forcing:
        """Up to the end of the calibration period, if there is one.

        With neither evidence nor glaciers, runs only show which draws from the prior fail. A model that is built to
        run many members is then tried on two years.
        """
        only_trials = self.goal and not self.goal.criterion.terms and not self.data.basin.glacier.any()
        if only_trials and isinstance(self.simulator, EnsembleSimulator):
            return self.data.forcing.rows(slice(730))
        days = np.flatnonzero(self.data.within("calibration"))
        return self.data.forcing.rows(slice(int(days[-1]) + 1 if len(days) else None))

    def scores(self, points: Floats) -> Floats:
        """[point, term] for points of the unit cube, and a last column with the log prior. NaN where a run failed."""
        assert self.goal
        runner = self.runner or partial(run_sets, self.simulator)
        outputs = runner(self.space.parameter_sets(points), self.forcing, self.goal.wanted)
        log_prior = self.space.log_prior(points) - outputs.get("surprise", 0) / 2
        finite = np.all([np.isfinite(each).reshape(len(each), -1).all(axis=1) for each in outputs.values()], axis=0)
        return np.where(finite[:, None], np.column_stack([self.goal.scores(outputs), log_prior]), np.nan)


def plan_all(manifest: Manifest, data: Data) -> dict[str, Plan]:
    plans, problems, climate, data = {}, Problems(), _untested_weather(data), data.for_fitting
    for name, model in manifest.models.items():
        with problems.gather(manifest.key_of(name)):
            if isinstance(model, ProcessModel):
                simulator = regulated(model.prepare(data.basin), data.regulation)
                space, calibration = simulator.space, manifest.calibrations[name]
                if file := calibration.prior_file:
                    priors = read_priors(file)
                    with located(str(file)):
                        space = space.with_priors(priors)
                if calibration.evaluations or file:  # else the manifest asks for the given and default values alone
                    space = space.for_basin(data.basin, climate)
                plans[name] = _plan(simulator, space, calibration, data)
    problems.raise_any()
    return plans


def _untested_weather(data: Data) -> Forcing:
    """The days that give a basin its attributes: those for fitting, less a test period that comes before the others."""
    forcing = data.for_fitting.forcing
    kept = ~data.within("test")[: len(forcing.days)] if data.periods.calibration else slice(None)
    return forcing.with_values(forcing.days[kept], {name: v.values[kept] for name, v in forcing.variables.items()})


def _plan(simulator: Simulator, space: Space, calibration: Calibration, data: Data) -> Plan:
    """From data that hold nothing of the test period."""
    if not calibration.evaluations or not space.free:
        return Plan(simulator, space, data, None)
    if any(data.records or each.of != "discharge" for each in calibration.objectives):
        goal, reason = Goal(calibration, objectives_of(calibration, data)), "no objective names it"
    else:
        evidence = {} if calibration.objectives else _simulated(data.evidence, simulator, space, data.forcing)
        reason = "no objective names it" if calibration.objectives else "this model does not simulate it"
        goal = Goal(evolve(calibration, objectives=()), likelihood_of(evidence, data))
    unused = [name for name in data.observations if name in data.evidence and name not in goal.criterion.evidence]
    notes = tuple(f"It is not fitted to {name}, since {reason}." for name in unused)
    # With neither evidence nor a prior, draws from the whole of the ranges would be worse than the defaults.
    informed = calibration.prior * np.ptp(space.log_prior(np.linspace(0, 1, 5)[:, None].repeat(len(space.free), 1)))
    useful = goal.criterion.terms or (informed and calibration.members > 1)
    return Plan(simulator, space, data, goal if useful else None, notes=notes)


def _simulated(
    evidence: Mapping[str, Observations], simulator: Simulator, space: Space, forcing: Forcing
) -> Mapping[str, Observations]:
    """The evidence that a model has a counterpart to, as a trial run of a year shows."""
    if all(each.output == "discharge" for each in evidence.values()):
        return evidence
    outputs = {"discharge", *simulator.simulate(space.defaults, forcing.rows(slice(366)), None).series}
    return {name: each for name, each in evidence.items() if each.output in outputs}
