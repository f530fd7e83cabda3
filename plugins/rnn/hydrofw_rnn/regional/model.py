"""The plugin."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from attrs import evolve, frozen

from hydrofw import Arrays, Attributes, Basin, Context, Example, InputError, Training, option, to_depth
from hydrofw_rnn.regional import episodes, intervals, pretraining
from hydrofw_rnn.regional.features import Weather
from hydrofw_rnn.regional.networks import Networks
from hydrofw_rnn.regional.predictor import FittedGauge, RegionalPredictor
from hydrofw_rnn.regional.pretraining import Recipe
from hydrofw_rnn.regional.tuning import fine_tune
from hydrofw_rnn.regional.weights import SHIPPED, Pretrained

LENDING = 0.25
"""The share that is lent is the ratio of the two areas to this power: a half for a sixteenth of the area."""


@frozen
class Regional:
    """A network trained on a thousand rivers. It needs no discharge, and fine-tunes on any that there is."""

    weights: Path | None = option("A file that `hydrofw train` wrote; by default the one that comes with it.", None)
    tuning: Literal["all", "code", "none"] = option(
        "What discharge may change: all weights; only the weather's bias and the basin's code; or nothing.", "all"
    )
    training: Recipe = option("For `hydrofw train`.", Recipe())

    def fit(self, training: Training, context: Context) -> RegionalPredictor:
        if training.signed:
            raise InputError("the regional network gives flow, not a correction; put it in an average instead")
        basin, forcing, pretrained = training.inputs.basin, training.inputs.forcing, self._read()
        attributes, weather = Attributes.of(basin, forcing), Weather.of(basin, forcing)
        targets = to_depth(training.target, basin.gauge_area).T * (np.nan if self.tuning == "none" else 1)
        gauges = []
        for at, (gauge, target) in enumerate(zip(basin.gauges, targets, strict=True)):
            context.progress(at, len(basin.gauges), gauge.name)
            own, days = attributes[[at]], int(np.isfinite(target).sum())
            networks = Networks.ungauged(own, pretrained.weights, pretrained.scaler)
            record = weather.part([at]), target
            tuned = fine_tune(networks, pretrained.code_covariance, *record, self.tuning == "all", context.seed)
            excess, folds = pretrained.scaler.excess(own)[0], (tuned.fold_adjustments, forcing.days, tuned.held_out_by)
            width = intervals.width_factor(days, tuned.needed, excess, pretrained.widening)
            gauges.append(FittedGauge(tuned.networks, *folds, days, width, intervals.doubt(days, excess)))
            if days:
                context.note(f"Gauge {gauge.name}: {tuned.summary}")
            if outliers := "; ".join(pretrained.scaler.outliers(own)):
                context.note(f"Gauge {gauge.name} is unlike the training basins, so its interval is wider: {outliers}.")
        return RegionalPredictor(_lend(gauges, basin, context))

    def load(self, folder: Path) -> RegionalPredictor:
        return RegionalPredictor.load(folder)

    def summarise(self, training: Training) -> Sequence[Arrays]:
        return episodes.summarise(training)

    def pretrain(self, examples: Sequence[Example], checkpoint: Path, context: Context) -> Arrays:
        start = self._read() if self.training.start == "weights" else None
        basins = episodes.TrainingSet.of(examples)
        return pretraining.pretrain(basins, start, self.training, checkpoint, context).arrays()

    def pretrained(self, file: Path) -> "Regional":
        return evolve(self, weights=file)

    def widened(self, learned: Arrays, factors: Mapping[float, float]) -> Arrays:
        pretrained, (days, further) = Pretrained.of(learned), np.array(sorted(factors.items())).T
        widening = np.array([days, further * intervals.by_record(days, pretrained.widening)])
        return evolve(pretrained, widening=widening).arrays()

    def _read(self) -> Pretrained:
        return Pretrained.read(self.weights or SHIPPED)


def _lend(gauges: Sequence[FittedGauge], basin: Basin, context: Context) -> list[FittedGauge]:
    """An ungauged point takes part of the adjustments of the gauge on its river that is nearest to it in area."""
    area, gauged, found = basin.gauge_area, np.array([each.record_days > 0 for each in gauges]), list(gauges)
    overlap = (basin.nesting | basin.nesting.T) * gauged * np.minimum.outer(area, area) / np.maximum.outer(area, area)
    for at in np.flatnonzero(~gauged & overlap.any(axis=1)).tolist():
        donor = int(overlap[at].argmax())
        share, names = overlap[at, donor] ** LENDING, (basin.gauges[at].name, basin.gauges[donor].name)
        lent = share * gauges[donor].networks.adjustments
        found[at] = evolve(gauges[at], networks=evolve(gauges[at].networks, adjustments=lent))
        context.note(f"Gauge {names[0]}: takes {share:.0%} of the adjustments of {names[1]}.")
    return found
