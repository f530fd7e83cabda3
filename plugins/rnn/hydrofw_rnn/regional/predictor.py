"""The networks fitted to a basin's gauges: their simulations, forecasts and saved form."""

from collections.abc import Sequence
from pathlib import Path

import attrs
import numpy as np
from attrs import evolve, frozen

from hydrofw import Arrays, Attributes, Days, Floats, Flows, InputError, Inputs, Ints, Outlook, to_discharge
from hydrofw.io import read_arrays
from hydrofw_rnn.regional import equations, intervals
from hydrofw_rnn.regional.features import Weather
from hydrofw_rnn.regional.networks import Networks, State
from hydrofw_rnn.regional.statics import Scaler
from hydrofw_rnn.regional.weights import FORMAT


@frozen(eq=False)
class FittedGauge:
    networks: Networks
    fold_adjustments: Floats
    """Each network's, as fitted without the days that it held out."""
    days: Days
    """Of the training."""
    held_out_by: Ints
    """[day] which network held it out, or -1."""
    record_days: int
    """How many had discharge."""
    width: float
    """The factor on the reach of the networks' interval."""
    doubt: float

    def simulate(self, weather: Weather, cross_validating: bool) -> tuple[Floats, Floats]:
        """[day] discharge in mm/d, and [day, 2] its interval's reach."""
        run = self.networks.run(weather)
        discharge, reach = run.discharge.mean(axis=1), intervals.pooled_reach(run.discharge, run.reach)
        if cross_validating and len(days := np.flatnonzero((held := self._held_out(weather.days)) >= 0)):
            run = self._folds.run(weather)
            discharge[days], reach[days] = run.discharge[days, held[days]], run.reach[days, held[days]]
        return discharge, reach * self.width

    def forecast(self, past: Weather, issues: Ints, ahead: Weather, cross_validating: bool) -> Floats:
        """[trace, issue, lead] in mm/d, under weather of that shape on [issue, lead] days."""
        discharge = _branches(self.networks, past, issues, ahead).mean(axis=0)
        if cross_validating and ((held := self._held_out(ahead.days)) >= 0).any():
            apart = np.take_along_axis(_branches(self._folds, past, issues, ahead), held[None, None], axis=0)
            discharge = np.where(held >= 0, apart[0], discharge)
        return np.asarray(discharge)

    def arrays(self) -> Arrays:
        networks, own = (
            self.networks,
            attrs.asdict(self, recurse=False, filter=lambda field, _: field.name != "networks"),
        )
        described = networks.attributes.arrays() | attrs.asdict(networks.scaler) | {"adjustments": networks.adjustments}
        return {**networks.weights, **described, **own, "format": np.array(FORMAT)}

    @classmethod
    def of(cls, arrays: Arrays) -> "FittedGauge":
        attributes = Attributes(**{name: arrays[name] for name in attrs.fields_dict(Attributes)})
        scaler = Scaler(*(arrays[name] for name in attrs.fields_dict(Scaler)))
        weights = {name: arrays[name] for name in equations.shapes(1)}
        networks = Networks(attributes, arrays["adjustments"], weights, scaler)
        folds = arrays["fold_adjustments"], arrays["days"], arrays["held_out_by"]
        return cls(networks, *folds, int(arrays["record_days"]), float(arrays["width"]), float(arrays["doubt"]))

    @property
    def _folds(self) -> Networks:
        return evolve(self.networks, adjustments=self.fold_adjustments)

    def _held_out(self, days: Days) -> Ints:
        rows = (days - self.days[0]).astype(np.int64)
        return np.where((rows >= 0) & (rows < len(self.days)), self.held_out_by.take(rows, mode="clip"), -1)


def _branches(networks: Networks, past: Weather, issues: Ints, ahead: Weather) -> Floats:
    """[network, trace, issue, lead] the simulation, continued from each issue day."""
    count, branches = len(networks.adjustments), networks.repeated(len(issues))
    states = networks.run(past, kept=issues).states
    start = State._make(each.swapaxes(0, 1).reshape(count * len(issues), -1) for each in states)
    traces = [
        branches.run(Weather._make(np.tile(each, (count, 1)) for each in (ahead.days, *trace)), start).discharge
        for trace in zip(ahead.precipitation, ahead.temperature, strict=True)
    ]
    return np.reshape(traces, (len(traces), -1, count, len(issues))).transpose(2, 0, 3, 1)


@frozen(eq=False)
class RegionalPredictor:
    gauges: Sequence[FittedGauge]
    cross_validating: bool = False

    def out_of_sample(self) -> "RegionalPredictor | None":
        held_out = any((gauge.held_out_by >= 0).any() for gauge in self.gauges)
        return evolve(self, cross_validating=True) if held_out else None

    def predict(self, inputs: Inputs) -> Flows:
        weather, area = Weather.of(inputs.basin, inputs.forcing), inputs.basin.gauge_area
        found = (gauge.simulate(weather.part([at]), self.cross_validating) for at, gauge in enumerate(self.gauges))
        discharge, reach = (np.stack(each, axis=1) for each in zip(*found, strict=True))
        members = intervals.ensemble(weather.days, discharge, reach, np.array([g.record_days for g in self.gauges]))
        members *= to_discharge(1, area).astype(np.float32)
        return Flows(to_discharge(discharge, area), ensemble=members, doubt=self._doubt)

    def forecast(self, history: Inputs, outlook: Outlook) -> Flows:
        basin, forcing, issues = history.basin, history.forcing, outlook.issues
        past = Weather.of(basin, forcing.rows(slice(issues[-1] + 1)))
        days = forcing.days[issues, None] + np.arange(1, outlook.horizon + 1)
        sources = {name: forcing[name].source_weights(basin.shares) for name in Weather._fields[1:]}
        found = []
        for at, gauge in enumerate(self.gauges):
            ahead = Weather(days, *(outlook.weather[name] @ weights[at] for name, weights in sources.items()))
            found.append(gauge.forecast(past.part([at]), issues, ahead, self.cross_validating))
        return Flows(to_discharge(np.stack(found, axis=-1), basin.gauge_area), doubt=self._doubt)

    @property
    def _doubt(self) -> Floats:
        return np.array([gauge.doubt for gauge in self.gauges])

    def save(self, folder: Path) -> None:
        for at, gauge in enumerate(self.gauges):
            np.savez(folder / f"gauge-{at}.npz", allow_pickle=False, **gauge.arrays())

    @classmethod
    def load(cls, folder: Path) -> "RegionalPredictor":
        stored = [read_arrays(folder / f"gauge-{at}.npz") for at, _ in enumerate(folder.glob("gauge-*.npz"))]
        if any(each["format"] != FORMAT for each in stored):
            raise InputError(f"{folder}: another release of hydrofw fitted this network; `hydrofw run` fits it again")
        return cls([FittedGauge.of(each) for each in stored])
