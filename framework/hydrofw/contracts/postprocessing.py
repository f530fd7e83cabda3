"""Post-processing: from a model's raw ensemble to the flows and prediction intervals that are issued."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from statistics import NormalDist
from typing import Any, Protocol, runtime_checkable

import numpy as np
from attrs import field, frozen

from hydrofw.contracts.arrays import Days, Floats, Ints, readonly
from hydrofw.contracts.basin import Basin
from hydrofw.contracts.flows import Flows

LEVELS = readonly(np.array([0.01, *np.arange(1, 20) / 20, 0.99]).round(2))
"""The probabilities at which a predictive distribution is given."""
NORMAL = readonly(np.array([NormalDist().inv_cdf(level) for level in LEVELS]))
"""The standard normal quantiles at the LEVELS."""


@frozen(eq=False, kw_only=True)
class RawOutput:
    """One model's simulation of some days, or its forecasts from some of them. Flows are in m³/s."""

    basin: Basin
    days: Days
    simulation: Flows
    observed: Floats = field(converter=readonly)
    """[day, gauge] readings, which a forecast may use up to its issue day. NaN in gaps, and all for a simulation."""
    members: Floats = field(converter=readonly)
    """[member, day, gauge] of a simulation, or [member, issue, lead, gauge] of forecasts, from a lead of one day."""
    issues: Ints | None = None
    """[issue] positions in `days`; None for a simulation."""
    weather: str = "observed"
    """The source of the weather after the issue days: `observed`, `none` or `file`."""
    climatology: Floats | None = None
    """[issue, lead, gauge] other years' mean flow on the days forecast, where a forecast may lean toward it."""
    reconcile: bool = True
    """Whether the user wants nested gauges' forecasts to agree."""
    other_evidence: float = 0.0
    """In a fit, how many gaugings the observations other than daily discharge behind the model are worth."""

    @cached_property
    def mean(self) -> Floats:
        """The model's own best estimate, in the shape of one member."""
        return self.simulation.discharge if self.issues is None else np.asarray(self.members.mean(axis=0))

    def aligned(self, series: Floats) -> Floats:
        """A [day, gauge] series on the days predicted, in the shape of one member."""
        if self.issues is None:
            return series
        return series.take(self.issues[:, None] + np.arange(1, self.members.shape[2] + 1), axis=0, mode="clip")


@frozen(eq=False)
class Prediction:
    """An ensemble in m³/s, shaped as `RawOutput.members` but with any number of them. Its mean is the forecast.

    A simulation's members are equally likely series of the river's flow, from which design figures are taken.
    """

    members: Floats = field(converter=readonly)
    quantiles: Floats = field(kw_only=True)
    """[..., gauge, LEVELS]; NaN where there is no interval. By default those of the members."""
    gauge_weight: Floats | float = field(default=0.0, kw_only=True)
    """[issue, gauge] from 0 to 1, how fully the gauge's readings corrected each forecast."""
    variance: Floats | float = field(default=np.nan, kw_only=True)
    """[lead, gauge] the expected squared error in (m³/s)², by which the bulletin chooses its model."""
    reconciliation: Sequence[Mapping[str, Any]] = field(default=(), kw_only=True)
    """Rows for reconciliation.csv. A value that is an [issue, lead] array is averaged over the forecasts scored."""

    @quantiles.default
    def _of_members(self) -> Floats:
        return ensemble_quantiles(self.members)

    @cached_property
    def discharge(self) -> Floats:
        return np.asarray(self.members.mean(axis=0))


@runtime_checkable
class PostProcessor(Protocol):
    """Fitted for each model, once on its simulation and once on its forecasts. A simulation gains only intervals."""

    def fit(self, raw: RawOutput, observed: Floats, parameters: int) -> Mapping[str, Any]:
        """What it learns, as JSON values, from [day, gauge] flow outside the test period, which may be all NaN.

        Learned models' flows are out of sample. `parameters` of process models were calibrated on these same days.
        """

    def apply(self, fitted: Mapping[str, Any], raw: RawOutput) -> Prediction: ...


def ensemble_quantiles(members: Floats) -> Floats:
    """[..., LEVELS] of [member, ...], at Hazen's plotting positions. One member gives NaN."""
    if len(members) == 1:
        return np.full((*members.shape[1:], len(LEVELS)), np.nan)
    ordered, position = np.sort(members, axis=0), np.clip(LEVELS * len(members) - 0.5, 0, len(members) - 1)
    below, above = (np.moveaxis(ordered[rank(position).astype(int)], 0, -1) for rank in (np.floor, np.ceil))
    return np.asarray(below + position % 1 * (above - below))
