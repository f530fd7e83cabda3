"""A fitted network or regression: one ensemble that simulates, and one that forecasts with the gauge's help."""

import json
from pathlib import Path

import numpy as np
from attrs import asdict, evolve, field, frozen

from hydrofw import (
    Basin,
    Bools,
    Context,
    Days,
    Floats,
    Flows,
    Folds,
    InputError,
    Inputs,
    Outlook,
    Training,
    calendar_distances,
    day_of_year,
    to_depth,
    to_discharge,
)
from hydrofw_rnn.features import FeatureArrays, Features, with_gaps_of
from hydrofw_rnn.gauge_updating import GaugeHistory, following, with_outages
from hydrofw_rnn.recipe import Recipe
from hydrofw_rnn.regression import Regression, Trainer, fit_regression

FEWEST_DAYS = 30
DOUBT_DAYS = (4, 24)
"""Doubt rises from 0 to 1 between these distances from the nearest date that has discharge in any year."""


@frozen(eq=False, kw_only=True)
class Learner:
    """It works in mm/d, so that gauges of any size share one network."""

    features: Features
    signed: bool
    simulator: Regression
    forecaster: Regression | None = None
    blind: bool = True
    """Whether the forecaster was trained to do without future weather."""
    doubt: Floats = field(default=((0.0,),) * 366, converter=np.array)
    """[day of the year, gauge]"""

    def out_of_sample(self) -> "Learner | None":
        forecaster = self.forecaster and evolve(self.forecaster, out_of_sample=True)
        view = evolve(self, simulator=evolve(self.simulator, out_of_sample=True), forecaster=forecaster)
        return view if self.simulator.folds.count > 1 else None

    def predict(self, inputs: Inputs) -> Flows:
        days = inputs.forcing.days
        return self._flows(self._simulated(days, self.features.past(inputs)), inputs.basin, days)

    def forecast(self, history: Inputs, outlook: Outlook) -> Flows:
        past, basin, days, issues = self.features.past(history), history.basin, history.forcing.days, outlook.issues
        forecaster, valid = self.forecaster, days[issues, None] + np.arange(1, outlook.horizon + 1)
        if forecaster is None or self.blind != outlook.blind or outlook.horizon > forecaster.output_mask.shape[1]:
            return self._flows(self._run_on(history, outlook, past)[0], basin, valid)
        simulated = self._simulated(days, past)
        gauge = GaugeHistory.of(simulated, to_depth(outlook.observed, basin.gauge_area), self._river(simulated, past))
        outputs = forecaster.run(gauge.inputs(past.inputs))[:, issues]
        factors = forecaster.factors(outputs, days[issues])[:, :, : outlook.horizon]
        if self.blind:
            ahead = forecaster.scaler.restore(factors, self._past_only_basis(gauge, days, past)[issues])
            return self._flows(with_gaps_of(simulated[issues, :, None], ahead).swapaxes(1, 2)[None], basin, valid)
        traces, rivers = self._run_on(history, outlook, past)
        for trace, river in zip(traces, rivers, strict=True):
            trace += forecaster.scaler.restore(factors, gauge.update_basis(issues, river.swapaxes(1, 2))).swapaxes(1, 2)
        return self._flows(traces, basin, valid)

    def _simulated(self, days: Days, arrays: FeatureArrays) -> Floats:
        return self._depths(self.simulator.factors(self.simulator.run(arrays.inputs), days), arrays)

    def _run_on(self, history: Inputs, outlook: Outlook, past: FeatureArrays) -> tuple[Floats, Floats]:
        """The simulation continued under each trace, and the river's flow: both [trace, issue, lead, gauge]."""
        simulator, issued = self.simulator, history.forcing.days[outlook.issues]
        run_on = simulator.networks.brancher(simulator.scaler.inputs(past.inputs), outlook.issues)
        traces, rivers = [], []
        for arrays in self.features.ahead(history, outlook):
            outputs = run_on(simulator.scaler.inputs(arrays.inputs))
            factors = [simulator.factors(outputs[:, lead], issued + lead + 1) for lead in range(outlook.horizon)]
            traces.append(self._depths(np.array(factors), arrays))
            rivers.append(self._river(traces[-1], arrays))
        return np.swapaxes(traces, 1, 2), np.swapaxes(rivers, 1, 2)

    def _depths(self, factors: Floats, arrays: FeatureArrays) -> Floats:
        depths = self.simulator.scaler.restore(factors, arrays.basis[..., None, :])[..., 0]
        return with_gaps_of(arrays.base_flow, depths if self.signed else np.maximum(depths, 0))

    def _river(self, simulated: Floats, arrays: FeatureArrays) -> Floats:
        return simulated + arrays.base_flow if self.signed else simulated

    def _past_only_basis(self, gauge: GaugeHistory, days: Days, past: FeatureArrays) -> Floats:
        return (gauge.past_only_basis(days, past.basis) if self.features.stores else past.basis)[:, :, None]

    def _flows(self, depths: Floats, basin: Basin, days: Days) -> Flows:
        discharge = to_discharge(depths if self.signed else np.maximum(depths, 0), basin.gauge_area)
        return Flows(discharge, doubt=self.doubt[day_of_year(days) - 1])

    def with_forecaster(
        self, training: Training, context: Context, train: Trainer, per_lead: bool = False
    ) -> "Learner":
        """If forecasts are wanted. It learns from the simulator's out-of-sample errors, as those are what it meets."""
        if not (horizon := context.horizon):
            return self
        days, area, blind = training.inputs.forcing.days, training.inputs.basin.gauge_area, context.blind
        past, given = self.features.past(training.inputs), to_depth([training.target, training.validation], area)
        simulated = (self.out_of_sample() or self)._simulated(days, past)
        river, observed = self._river(simulated, past), np.fmax(*given)
        gauge = GaugeHistory.of(simulated, with_outages(observed, context.seed) if blind else observed, river)
        if blind:
            start = with_gaps_of(simulated, np.zeros(1))
            basis = self._past_only_basis(gauge, days, past).repeat(horizon, axis=2)
        else:
            start, basis = simulated, gauge.update_basis(slice(None), following(river, horizon))
        arrays = gauge.inputs(past.inputs), basis, *(following(each - start, horizon) for each in given)
        leads = np.eye(horizon, dtype=bool) if per_lead else np.ones((1, horizon), dtype=bool)
        folds, mask = self.simulator.folds, np.tile(leads, (len(self.simulator.output_mask), 1))
        centred, linear = blind and not self.signed, self.features.stores or not blind
        forecaster, _ = fit_regression(train, training.inputs, arrays, folds, mask, centred=centred, linear=linear)
        return evolve(self, forecaster=forecaster, blind=blind)

    def save(self, folder: Path) -> None:
        about = {"features": asdict(self.features), "signed": self.signed, "blind": self.blind}
        about |= {"doubt": self.doubt.tolist()} if self.doubt.any() else {}
        (folder / "learner.json").write_text(json.dumps(about, indent=1), encoding="utf-8")
        self.simulator.save(folder / "simulator")
        if self.forecaster:
            self.forecaster.save(folder / "forecaster")

    @classmethod
    def load(cls, folder: Path) -> "Learner":
        about = json.loads((folder / "learner.json").read_text(encoding="utf-8"))
        return cls(
            features=Features(**about.pop("features")),
            simulator=Regression.load(folder / "simulator"),
            forecaster=Regression.load(folder / "forecaster") if (folder / "forecaster").exists() else None,
            **about,
        )


def fit_simulator(training: Training, context: Context, recipe: Recipe, train: Trainer, seeds: int = 1) -> Learner:
    at, days = training.inputs, training.inputs.forcing.days
    inputs, basis, base_flow = (features := Features.of(at, recipe)).past(at)
    target, validation = with_gaps_of(base_flow, to_depth([training.target, training.validation], at.basin.gauge_area))
    counts = np.isfinite(target).sum(axis=0)
    if counts.max() < FEWEST_DAYS:
        raise InputError(
            f"found {counts.max()} days of discharge to learn from in the calibration period; "
            f"at least {FEWEST_DAYS} are needed"
        )
    target[:, counts < FEWEST_DAYS] = np.nan
    known, arrays = np.isfinite(target), (inputs, basis[:, :, None], target[..., None], validation[..., None])
    folds, mask = Folds.of(days[known.any(axis=1)], recipe.folds, 2), np.ones((seeds, 1), dtype=bool)
    simulator, outcome = fit_regression(train, at, arrays, folds, mask, centred=not training.signed, linear=False)
    doubt = _seasonal_doubt(days, known)
    context.note(outcome)
    if guessed := int((doubt.min(axis=1) > 0.5).sum()):
        context.note(f"No discharge lies near {guessed} days of the year, on which it can only guess.")
    if recipe.folds == 1:
        context.note("With folds = 1 its bands rest on days that it was fitted on, and will be too narrow.")
    return Learner(features=features, signed=training.signed, simulator=simulator, doubt=doubt)


def _seasonal_doubt(days: Days, known: Bools) -> Floats:
    """[day of the year, gauge]. Many mountain gauges are read in summer alone."""
    apart = calendar_distances()
    nearest = [apart[np.unique(day_of_year(days[seen])) - 1].min(axis=0, initial=183) for seen in known.T]
    return np.asarray(np.interp(np.transpose(nearest), DOUBT_DAYS, (0, 1)))
