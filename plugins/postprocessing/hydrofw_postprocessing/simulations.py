"""The distribution of the river's flow around a simulation: as across basins at first, then as the record shows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from attrs import evolve, field, frozen

from hydrofw import LEVELS, NORMAL, Floats, Flows, Prediction, RawOutput, Simulation, gaugings_worth, to_depth
from hydrofw_postprocessing.members import at_scores, normal_scores
from hydrofw_postprocessing.prior import ErrorPrior

CLASSES = (0.05, 0.3, 0.7, 0.95, 0.995)
"""The quantiles of the simulated flow at which errors are tabulated."""
MEDIAN = len(LEVELS) // 2
OFFSET = 0.05
"""Errors are those of log(flow + offset), the offset being this share of the mean flow, since rivers run dry."""
SIZE_DAYS, CLASS_DAYS = 300, 200
"""With so many days the record counts as much as the prior: for the errors' size, and for one class's quantiles."""
DRIEST_MM = 0.1
"""A mean runoff in mm/d below which errors grow no further."""
LARGEST_SCALE = 1.0
"""Of the log error. A flash flood in a dry river would otherwise carry its predictors far beyond their fitted range."""
DRIFT = 0.08
"""The standard deviation of a log error that no record shows, as when a rating or a weather network changes later.

It gave the best interval score in 48 training basins with a year or more of record.
"""
NEARLY_DRY = 0.01
"""Lower quantiles under this share of the mean flow are zero, so that the interval holds a dry or frozen river."""
DOUBT = 1.0
"""The standard deviation of the further log error where a model has no data to go on."""


@frozen(eq=False)
class GaugeErrors:
    """The errors of one model's simulation at one gauge."""

    offset: float
    """m³/s."""
    runoff: float
    """The mean simulated, mm/d."""
    classes: Floats = field(converter=np.asarray)
    """[CLASSES] in log flow."""
    prior: ErrorPrior
    ratios: Floats = field(converter=np.asarray)
    """[class, LEVELS] quantiles of the log error over its scale."""

    @classmethod
    def expected(cls, flow: Floats, area: float, prior: ErrorPrior) -> "GaugeErrors":
        """Before any record is seen, from the [day] simulation and the area in m²."""
        flow = np.maximum(flow[np.isfinite(flow)], 0) if np.isfinite(flow).any() else np.zeros(1)
        offset = OFFSET * float(flow.mean()) + 1e-9
        classes = np.quantile(np.log(flow + offset), CLASSES) + 1e-9 * np.arange(len(CLASSES))
        return cls(offset, float(to_depth(flow.mean(), area)), classes, prior, prior.ratios)

    def updated(self, flows: Flows, at: int, observed: Floats, parameters: int) -> "GaugeErrors":
        """If `parameters` were calibrated on these very days, their errors widen by Akaike's final prediction error."""
        level = self.log(flows.discharge[:, at])
        ratios = (self.log(observed) - level) / self.scale(self.scale_predictors(flows, at))
        ratios, shares, table = ratios[known := np.isfinite(ratios)], self.shares(level[known]), self.ratios
        if days := len(ratios):
            independent = max(days / 3, 3 * parameters)
            optimism = np.sqrt((independent + parameters) / (independent - parameters))
            size = np.abs(ratios - shares @ table[:, MEDIAN]).mean() * optimism
            usual = (shares @ np.abs(table - table[:, [MEDIAN]])).mean()
            table = table * max(size / usual, 0.01) ** (days / (days + SIZE_DAYS))
            for row, share in zip(table, shares.T, strict=True):
                if share.any():
                    own = _widened(np.quantile(ratios, LEVELS, weights=share, method="inverted_cdf"), optimism)
                    row += (own - row) * share.sum() / (share.sum() + CLASS_DAYS)
        # The 90 % interval always holds the simulated flow.
        lowest, highest = np.where(LEVELS >= 0.95, 0, -np.inf), np.where(LEVELS <= 0.05, 0, np.inf)
        return evolve(self, ratios=np.clip(_widened(table, self.prior.widening), lowest, highest))

    def log(self, flow: Floats) -> Floats:
        return np.asarray(np.log(np.maximum(flow, 0) + self.offset))

    def flow(self, log: Floats) -> Floats:
        return np.asarray(np.maximum(np.exp(log) - self.offset, 0))

    def flow_quantiles(self, logs: Floats) -> Floats:
        """[..., LEVELS] in m³/s."""
        flow = self.flow(logs)
        return np.where((LEVELS < 0.5) & (flow < NEARLY_DRY * self.offset / OFFSET), 0, flow)

    def shares(self, level: Floats) -> Floats:
        """[..., class] how far each log flow belongs to each class."""
        return np.stack([np.interp(level, self.classes, row) for row in np.eye(len(self.classes))], axis=-1)

    def departures(self, flows: Flows, at: int) -> Floats:
        """[member, day] of the model's posterior members from their mean, in log flow."""
        logs = self.log(flows.members.discharge[..., at] if flows.members else flows.discharge[None, :, at])
        return np.asarray(np.nan_to_num(logs - logs.mean(axis=0)))

    def change(self, flows: Flows, at: int) -> Floats:
        """[day] in log flow since the day before."""
        level = self.log(flows.discharge[:, at])
        return np.nan_to_num(np.abs(np.diff(level, prepend=level[0])))

    def scale_predictors(self, flows: Flows, at: int) -> Floats:
        """[day, predictor] 1, the basin's dryness, the flow's change today and lately, and the posterior's spread."""
        change, dryness = self.change(flows, at), max(self.runoff, DRIEST_MM) ** -0.5
        lately = pd.Series(change).ewm(halflife=30, adjust=False).mean().to_numpy()
        return np.column_stack(np.broadcast_arrays(1, dryness, change, lately, self.departures(flows, at).std(axis=0)))

    def scale(self, predictors: Floats) -> Floats:
        return np.minimum(predictors @ self.prior.weights, LARGEST_SCALE)

    def quantiles(self, level: Floats, predictors: Floats, doubt: Floats) -> Floats:
        """[..., LEVELS] of the log error around a log flow."""
        errors = self.scale(predictors)[..., None] * (self.shares(level) @ self.ratios)
        return combined(errors, np.hypot(DRIFT, DOUBT * doubt)[..., None] * NORMAL)


@frozen(eq=False)
class SimulationErrors:
    gauges: Sequence[GaugeErrors]

    @classmethod
    def of(cls, raw: RawOutput, observed: Floats, parameters: int) -> "SimulationErrors":
        flows, worth = raw.simulation, gaugings_worth(raw.basin, observed, raw.other_evidence)
        expected = map(GaugeErrors.expected, flows.discharge.T, raw.basin.gauge_area, map(ErrorPrior.of, worth))
        return cls([each.updated(flows, at, observed[:, at], parameters) for at, each in enumerate(expected)])

    def apply(self, raw: RawOutput) -> Prediction:
        """A model's own ensemble already includes its error."""
        if (flows := raw.simulation).ensemble is not None:
            return Prediction(raw.members)
        members, quantiles, doubt = [], [], np.broadcast_to(flows.doubt, flows.discharge.shape)
        for at, own in enumerate(self.gauges):
            level = own.log(flows.discharge[:, at])
            logs = level[:, None] + own.quantiles(level, own.scale_predictors(flows, at), doubt[:, at])
            scores = normal_scores(
                own.prior, own.shares(np.nan_to_num(level)), own.change(flows, at), own.departures(flows, at), logs
            )
            members.append(own.flow(at_scores(logs, scores)).astype(np.float32))
            quantiles.append(own.flow_quantiles(logs))
        return Prediction(np.moveaxis(np.array(members), 0, -1), quantiles=np.stack(quantiles, axis=1))

    def around(self, raw: RawOutput, members: Floats, at: int) -> Floats:
        """[issue, lead, LEVELS] in m³/s: the simulation's errors, with the spread of a gauge's forecast members."""
        own, flows, logs = self.gauges[at], raw.simulation, self.gauges[at].log(members)
        level, doubt = own.log(members.mean(axis=0)), np.broadcast_to(flows.doubt, flows.discharge.shape)[:, at]
        errors = own.quantiles(level, own.scale_predictors(flows, at)[raw.issues, None], doubt[raw.issues, None])
        # A process model's members differ in their parameters too, which the errors already include.
        shared = own.departures(flows, at).var(axis=0)[raw.issues, None] * isinstance(flows, Simulation)
        weather = np.sqrt(np.maximum(1 - shared / np.maximum(logs.var(axis=0), 1e-12), 0))
        spread = weather[..., None] * (np.moveaxis(np.quantile(logs, LEVELS, axis=0), 0, -1) - level[..., None])
        return own.flow_quantiles(level[..., None] + combined(errors, spread))


def combined(first: Floats, second: Floats) -> Floats:
    """[..., LEVELS] quantiles of the sum of two independent errors, exact if both are normal."""
    one, other = first[..., [MEDIAN]], second[..., [MEDIAN]]
    return np.asarray(one + other + np.sign(NORMAL) * np.sqrt((first - one) ** 2 + (second - other) ** 2))


def _widened(quantiles: Floats, factor: Any) -> Floats:
    return np.asarray(quantiles[..., [MEDIAN]] + factor * (quantiles - quantiles[..., [MEDIAN]]))
