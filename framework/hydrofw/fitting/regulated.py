"""Models of natural flow, with the basin's structures applied to what they give."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve, frozen

from hydrofw.contracts.arrays import Days, Floats
from hydrofw.contracts.cross_validation import out_of_sample
from hydrofw.contracts.flows import Flows, Members, Simulation, State
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.learning import Inputs, Outlook, Training
from hydrofw.contracts.parameters import Space
from hydrofw.contracts.protocols import BatchSimulator, Predictor, Simulator
from hydrofw.fitting.fitted import Calibrated, Fitted, FittedModels, Learned
from hydrofw.fitting.parameter_sets import run_sets
from hydrofw.manifest.structures import Lake
from hydrofw.regulation.accounts import balance_with, daily_series, with_change
from hydrofw.regulation.operation import Regulation

STATE = "regulation."
"""Begins the names of the structures' part of a state."""
Sets = Sequence[Mapping[str, float]]


@frozen(eq=False)
class Regulated:
    """A `Simulator` whose parameters are the model's and then the structures'. Its forecasts use no later record."""

    natural: Simulator
    regulation: Regulation

    @cached_property
    def space(self) -> Space:
        return Space((*self.natural.space.parameters, *self.regulation.parameters))

    def simulate(self, values: Mapping[str, float], forcing: Forcing, state: State | None = None) -> Simulation:
        return evolve(self._simulate([values], forcing, state, members=False), members=None)

    def simulate_members(self, sets: Sets, forcing: Forcing, state: State | None) -> Simulation:
        return self._simulate(sets, forcing, state, members=True)

    def branches(self, values: Mapping[str, float], forcing: Forcing, state: State | None, outlook: Outlook) -> Flows:
        return self._branches([values], forcing, state, outlook, members=False)

    def branch_members(self, sets: Sets, forcing: Forcing, state: State | None, outlook: Outlook) -> Flows:
        return self._branches(sets, forcing, state, outlook, members=True)

    def _simulate(self, sets: Sets, forcing: Forcing, state: State | None, members: bool) -> Simulation:
        own, stores = _apart(state)
        run = self._model(sets, members).predict(Inputs(self.regulation.network.basin, forcing), own)
        natural = _members(run, members)
        operated = self.regulation.simulate(natural.discharge, self._values(sets), forcing, stores)
        discharge, series = operated.discharge[:, 0], daily_series(self.regulation.network, operated)
        last = {STATE + name: each[slice(None) if members else 0, 0, -1] for name, each in operated.stores.items()}
        return evolve(
            with_change(run, discharge.mean(axis=0), natural.discharge.mean(axis=0, dtype=float)),
            state=run.state and {**run.state, **last},
            balance=run.balance and balance_with(run.balance, self.regulation.network, operated),
            series={**run.series, **{name: each.mean(axis=0) for name, each in series.items()}},
            members=evolve(with_change(natural, discharge), series={**natural.series, **series}),
        )

    def _branches(self, sets: Sets, forcing: Forcing, state: State | None, outlook: Outlook, members: bool) -> Flows:
        own, stores = _apart(state)
        model, history = self._model(sets, members), Inputs(self.regulation.network.basin, forcing)
        natural, values = _members(model.predict(history, own), members).discharge, self._values(sets)
        past, ahead = self.regulation.simulate(natural, values, forcing, stores), model.forecast(history, outlook, own)
        return with_change(ahead, self.regulation.branch(past, ahead.discharge, values, forcing, outlook))

    def _model(self, sets: Sets, members: bool) -> Calibrated:
        names = set(self.natural.space.names)
        own = [{name: value for name, value in each.items() if name in names} for each in sets]
        return Calibrated(self.natural, own[0], parameter_sets=own if members else ())

    def _values(self, sets: Sets) -> dict[str, Floats]:
        parameters = self.regulation.parameters
        return {each.name: np.array([own.get(each.name, each.default) for own in sets]) for each in parameters}


@frozen(eq=False)
class RegulatedBatches(Regulated):
    """For a model with a batched path."""

    def outputs(self, members: Floats, forcing: Forcing, wanted: Collection[str]) -> Mapping[str, Floats]:
        count, names = len(self.natural.space.parameters), self.regulation.series_names
        natural = run_sets(self.natural, members[:, :count], forcing, {"discharge", *wanted} - names)
        values = dict(zip(self.space.names[count:], members[:, count:].T, strict=True))
        if names.isdisjoint(wanted):
            return {**natural, "discharge": self.regulation.discharge(natural["discharge"], values, forcing)}
        operated = self.regulation.simulate(natural["discharge"], values, forcing)
        series = daily_series(self.regulation.network, operated)
        return {
            **natural,
            **{name: series[name] for name in wanted if name in names},
            "discharge": operated.discharge[:, 0],
        }

    def warm_up(self, forcing: Forcing) -> None:
        getattr(self.natural, "warm_up", lambda forcing: None)(forcing)
        dry = np.zeros((1, len(forcing.days), len(self.regulation.network.basin.gauges)))
        self.regulation.discharge(dry, {}, forcing)


@frozen(eq=False)
class RegulatedPredictor:
    """A learned model with structures that it did not learn. It is shown no reading that they changed."""

    natural: Predictor
    regulation: Regulation
    values: Mapping[str, Any]
    """Of the structures' parameters."""

    def predict(self, inputs: Inputs) -> Flows:
        flows, regulated = self.natural.predict(inputs), self.regulation.regulated(inputs.forcing.days)

        def passed(natural: Floats) -> Floats:
            operated = self.regulation.simulate(natural, self.values, inputs.forcing)
            return np.where(regulated, operated.discharge[:, 0], natural)

        ensemble = None if flows.ensemble is None else passed(flows.ensemble)
        members = flows.members and with_change(flows.members, passed(flows.members.discharge))
        return evolve(with_change(flows, passed(flows.discharge[None])[0]), ensemble=ensemble, members=members)

    def forecast(self, history: Inputs, outlook: Outlook) -> Flows:
        forcing, model = history.forcing, Learned(self.natural)
        unregulated = np.where(self.regulation.regulated(forcing.days), np.nan, outlook.observed)
        ahead = model.forecast(history, evolve(outlook, observed=unregulated))
        past = self.regulation.simulate(model.predict(history).discharge[None], self.values, forcing)
        return with_change(ahead, self.regulation.branch(past, ahead.discharge, self.values, forcing, outlook))

    def out_of_sample(self) -> Predictor | None:
        held_out = out_of_sample(self.natural)
        return held_out and evolve(self, natural=held_out)

    def save(self, folder: Path) -> None:
        self.natural.save(folder)


def regulated(simulator: Simulator, regulation: Regulation | None) -> Simulator:
    """With these structures, in place of any that it has."""
    natural = simulator.natural if isinstance(simulator, Regulated) else simulator
    if regulation is None:
        return natural
    return (RegulatedBatches if isinstance(natural, BatchSimulator) else Regulated)(natural, regulation)


def with_regulation(models: FittedModels, regulation: Regulation | None) -> FittedModels:
    """The models with these structures. A learned one gets those it did not learn, with a process model's rules."""
    if regulation is None:
        return models
    values = next((each.model.values for each in models.values() if isinstance(each.model, Calibrated)), {})

    def changed(fitted: Fitted) -> Calibrated | Learned:
        if isinstance(model := fitted.model, Calibrated):
            return evolve(model, simulator=regulated(model.simulator, regulation))
        if fitted.members or not (others := regulation.without(fitted.record.get("learned_structures", ()))):
            return model
        natural = model.predictor.natural if isinstance(model.predictor, RegulatedPredictor) else model.predictor
        return Learned(RegulatedPredictor(natural, others, values))

    return {name: evolve(fitted, model=changed(fitted)) for name, fitted in models.items()}


def training_below(regulation: Regulation | None, model: object, training: Training) -> tuple[Training, dict[str, Any]]:
    """What a learned model may be fitted to; and for its record, the structures whose effect it learns from that.

    A pre-trained model knows natural rivers, lakes included, and is kept to them.
    """
    if regulation is None or training.inputs.members:
        return training, {}
    days, sites, pretrained = training.inputs.forcing.days, regulation.network.sites, hasattr(model, "pretrain")
    learned = [
        site.name
        for site, below in zip(sites, regulation.below(days), strict=True)
        if np.isfinite(training.target[below]).any() and (isinstance(site.structure, Lake) or not pretrained)
    ]
    notes = [f"It learns the effect of {', '.join(learned)} from the record, without their rules."] * bool(learned)
    if others := regulation.without(learned):
        names, below = ", ".join(site.name for site in others.network.sites), others.regulated(days)
        notes.append(f"Its flow then passes {names}, and it is fitted to no reading that they changed.")
        target, validation = (np.where(below, np.nan, each) for each in (training.target, training.validation))
        training = evolve(training, target=target, validation=validation)
    return training, {"learned_structures": learned, "notes": notes}


def follows_records(model: Calibrated) -> bool:
    """Whether its simulation uses recorded releases or withdrawals, which a forecast cannot know."""
    return isinstance(model.simulator, Regulated) and bool(model.simulator.regulation.records)


def regulation_so_far(model: Calibrated | Learned, days: Days) -> list[Floats]:
    """The rules and records on which its state after these days depends."""
    if not (isinstance(model, Calibrated) and isinstance(model.simulator, Regulated)):
        return []
    rules, records = model.simulator.regulation.rules, model.simulator.regulation.records
    return [each.numbers for each in rules.values()] + [each.on(days) for each in records.values()]


def _apart(state: State | None) -> tuple[State | None, State | None]:
    """The model's own state, and the structures'."""
    if state is None:
        return None, None
    stores = {name.removeprefix(STATE): each for name, each in state.items() if name.startswith(STATE)}
    return {name: each for name, each in state.items() if not name.startswith(STATE)}, stores


def _members(run: Simulation, members: bool) -> Members:
    return run.members if members and run.members else Members(run.discharge[None])
