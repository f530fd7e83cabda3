"""The contract of a learned model or a combiner."""

import tempfile
from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import Path

import numpy as np
from attrs import evolve, frozen

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.conversions import to_discharge
from hydrofw.contracts.flows import Flows
from hydrofw.contracts.learning import Context, Inputs, Outlook, Training
from hydrofw.contracts.protocols import Forecaster, LearnedModel, Predictor
from hydrofw.fitting.fitted import map_flows
from hydrofw.manifest.reading import members_of
from hydrofw.testing import synthetic
from hydrofw.testing.checking import (
    changed_from,
    require,
    require_flows,
    require_same,
    require_shape,
    run_checks,
    weather_changed_from,
)

TRAINING_DAYS, ISSUES, HORIZON = 730, (900, 901, 930), 2
SINGLE_PRECISION = 1e-4
PICKLE_STARTS = tuple(bytes([0x80, protocol]) for protocol in range(2, 6))


@frozen(eq=False)
class Case:
    model: LearnedModel
    inputs: Inputs
    observed: Floats

    def fit(self, horizon: int = 0) -> Predictor:
        """On two years, the first of which is mostly warm-up, with gaps and without a validation period."""
        target = self.observed[:TRAINING_DAYS].copy()
        target[:120], target[400:430], target[::29, 0] = np.nan, np.nan, np.nan
        training = Training(self.until(TRAINING_DAYS), target, np.full_like(target, np.nan))
        return self.model.fit(training, Context(seed=1, horizon=horizon, blind=False))

    @cached_property
    def predictor(self) -> Predictor:
        return self.fit()

    @cached_property
    def predicted(self) -> Flows:
        return self.predictor.predict(self.inputs)

    def members(self, change: Callable[[Floats], Floats]) -> dict[str, Flows]:
        return {name: map_flows(change, flows) for name, flows in self.inputs.members.items()}

    def until(self, day: int) -> Inputs:
        return Inputs(self.inputs.basin, self.inputs.forcing.rows(slice(day)), self.members(lambda each: each[:day]))

    def changed_from(self, day: int) -> Inputs:
        members = self.members(lambda each: changed_from(each, day))
        return Inputs(self.inputs.basin, weather_changed_from(self.inputs.forcing, day), members)

    @cached_property
    def outlook(self) -> Outlook:
        days = np.add.outer(ISSUES, np.arange(1, HORIZON + 1))
        members = self.members(lambda each: np.stack([each[days], 1.2 * each[days]]))
        return evolve(synthetic.outlook(self.inputs.forcing, ISSUES, HORIZON, self.observed), members=members)


def check_learned(model: LearnedModel, *, skip: Collection[str] = ()) -> None:
    """Check a learned model or a combiner, or raise `ContractError`. It is fitted up to three times, on two years.

    Its `members`, whatever their names, are imperfect copies of the synthetic flow.
    """
    basin, random = synthetic.valley(), np.random.default_rng(0)
    forcing = synthetic.seasons(basin)
    water = forcing["precipitation"].values[:, 0] / 2 + forcing["temperature"].values[:, 0].clip(0) / 3
    depth = 0.3 + np.convolve(water, 0.2 * 0.8 ** np.arange(30))[: len(water)]
    observed = to_discharge(depth[:, None], basin.gauge_area)
    copies = {name: observed * random.lognormal(0.1, 0.2, observed.shape) for name in members_of(model)}
    members = {name: Flows(flow, {"quick": 0.6 * flow, "slow": 0.4 * flow}) for name, flow in copies.items()}
    case = Case(model, Inputs(basin, forcing, members), observed)
    run_checks(model, [case], (shapes, units, repeatability, causality, saving, forecasts), skip)


def shapes(case: Case) -> None:
    require_flows(case.predicted, case.observed.shape, SINGLE_PRECISION)


def units(case: Case) -> None:
    ratio = case.predicted.discharge.mean(axis=0) / case.observed.mean(axis=0)
    require(((ratio > 1 / 3) & (ratio < 3)).all(), f"the mean flow is {ratio.round(3)} times the target's; give m³/s")


def repeatability(case: Case) -> None:
    first = case.predicted.discharge.copy()
    case.predictor.predict(case.changed_from(0))
    require_same(case.predictor.predict(case.inputs).discharge, first, "the same inputs gave another flow")
    again = case.fit().predict(case.inputs).discharge
    require_same(again, first, "the same seed and data gave another fit", SINGLE_PRECISION)


def causality(case: Case) -> None:
    day = ISSUES[0]
    for inputs in (case.changed_from(day), case.until(day)):
        found, expected = case.predictor.predict(inputs).discharge[:day], case.predicted.discharge[:day]
        require_same(found, expected, f"the inputs from day {day} on changed the flow before it", SINGLE_PRECISION)


def saving(case: Case) -> None:
    found = _reloaded(case.model, case.predictor).predict(case.inputs).discharge
    require_same(found, case.predicted.discharge, "the loaded model differs from the saved one", SINGLE_PRECISION)


def forecasts(case: Case) -> None:
    """As in a run, they come from the saved model."""
    if not isinstance(case.predictor, Forecaster):
        return
    predictor, unknown = _reloaded(case.model, case.fit(HORIZON)), ISSUES[0] + 1
    assert isinstance(predictor, Forecaster), "the loaded model has no `forecast`, though the fitted one has"
    flows = predictor.forecast(case.inputs, case.outlook)
    shape = (len(ISSUES), HORIZON, len(case.inputs.basin.gauges))
    require_shape(flows.discharge[0], shape, "each trace's forecast")
    require_flows(flows, (min(len(flows.discharge), 2), *shape), SINGLE_PRECISION)
    changed = evolve(case.outlook, observed=changed_from(case.observed, unknown))
    found = predictor.forecast(case.changed_from(unknown), changed).discharge[:, 0]
    require_same(found, flows.discharge[:, 0], "the history after the issue day changed it", SINGLE_PRECISION)


def _reloaded(model: LearnedModel, predictor: Predictor) -> Predictor:
    with tempfile.TemporaryDirectory() as scratch:
        (written := Path(scratch, "written")).mkdir()
        predictor.save(written)
        moved = written.rename(Path(scratch, "moved"))
        for file in filter(Path.is_file, moved.rglob("*")):
            require(not file.read_bytes().startswith(PICKLE_STARTS), f"{file.name} is a pickle; use JSON or .npz")
        return model.load(moved)
