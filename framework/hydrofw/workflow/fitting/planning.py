"""Preparing the process models, and refusing whatever would fail later, before the long work starts."""

from functools import cached_property, partial

import numpy as np
from attrs import frozen

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.errors import Problems
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.protocols import ProcessModel, Simulator
from hydrofw.manifest.reading import Manifest
from hydrofw.workflow.fitting.members import Runner, run_members
from hydrofw.workflow.fitting.objectives import Goal, goal_of
from hydrofw.workflow.inputs.loading import Data


@frozen(eq=False)
class Plan:
    """A process model ready to calibrate. Without a goal it runs with the parameters given."""

    simulator: Simulator
    data: Data
    """For fitting."""
    goal: Goal | None
    runner: Runner | None = None
    """Runs its parameter sets in other processes."""

    @cached_property
    def forcing(self) -> Forcing:
        """Up to the end of the calibration period."""
        return self.data.forcing.rows(slice(int(np.flatnonzero(self.data.within("calibration")).max(initial=0)) + 1))

    def scores(self, points: Floats) -> Floats:
        """[point, term and then surprise] for points of the unit cube."""
        assert self.goal
        runner = self.runner or partial(run_members, self.simulator)
        return self.goal.scores_and_surprise(
            runner(self.simulator.space.members(points), self.forcing, self.goal.wanted)
        )


def plan_all(manifest: Manifest, data: Data) -> dict[str, Plan]:
    plans, problems, data = {}, Problems(), data.for_fitting
    for name, model in manifest.models.items():
        with problems.gather(manifest.key_of(name)):
            if isinstance(model, ProcessModel):
                simulator, calibration = model.prepare(data.basin), manifest.calibrations[name]
                observed = data.gauged.any() or any(each.of != "discharge" for each in calibration.objectives)
                goal = (
                    goal_of(calibration, data, simulator.space)
                    if calibration.evaluations and simulator.space.free and observed
                    else None
                )
                plans[name] = Plan(simulator, data, goal)
    problems.raise_any()
    return plans
