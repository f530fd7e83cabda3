"""From raw forecasts to the ones that are issued: updated, reconciled and with prediction intervals."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from attrs import field, frozen

from hydrofw import LEVELS, Floats, Prediction, RawOutput, Simulation, ensemble_quantiles
from hydrofw_postprocessing.forecast_prior import lead_prior
from hydrofw_postprocessing.intervals import FEWEST_DAYS, ErrorModel, fit_errors, flow_quantiles
from hydrofw_postprocessing.reconciling import LONGEST_TRAVEL_DAYS, Reach, contradictions, find_reaches, reconcile
from hydrofw_postprocessing.simulations import SimulationErrors
from hydrofw_postprocessing.updating import RecentErrors, fit_update, lowest_update, recent_errors, update_predictors

LEAST_SPREAD = 0.01
"""Members that differ by less than this share of the mean error differ by rounding, which predicts nothing."""
HALF_WAY_DAYS = 250
"""With so many days of record, a gauge's own errors count as much in its intervals as those across basins."""
PULL = 0.1
"""The share of the way to the climatology that a long lead's update starts from. Chosen on 19 training basins."""
NEIGHBOURS = 4
"""The most gauges above and below whose errors enter an update: those nearest in area."""


@frozen(eq=False)
class LeadErrors:
    """The errors of the forecasts at one gauge and lead."""

    gauge: int
    lead: int
    coefficients: Floats = field(converter=np.asarray)
    """Of the `update_predictors`."""
    updated: ErrorModel
    without_gauge: ErrorModel
    variance: float
    """The updated forecasts' mean squared error, (m³/s)²."""


@frozen(eq=False)
class ForecastErrors:
    leads: Sequence[LeadErrors]
    reaches: Sequence[Reach]
    mean_flow: Floats = field(converter=np.asarray)
    """[gauge] m³/s."""
    simulation: SimulationErrors | None = None
    """For the gauges with too short a record for `leads`. Runs of formats 1 and 2 have none."""
    neighbours: int | None = None
    """Those runs drew on all."""

    @classmethod
    def of(cls, raw: RawOutput, observed: Floats, parameters: int) -> "ForecastErrors":
        assert raw.issues is not None
        mean_flow = np.nansum(observed, axis=0) / np.maximum(np.isfinite(observed).sum(axis=0), 1) + 1e-9
        outcomes, misses, leads = raw.aligned(observed), raw.aligned(observed - raw.simulation.discharge), []
        spread, learned = raw.members.std(axis=0), not isinstance(raw.simulation, Simulation)
        simulated_mean = np.nanmean(np.abs(raw.simulation.discharge), axis=0) + 1e-9
        for at, (recent, terms) in enumerate(gauge_predictors(raw, mean_flow, NEIGHBOURS)):
            for lead in range(raw.mean.shape[1]):
                known = np.isfinite(outcomes[:, lead, at] + terms[:, lead].sum(axis=1) + raw.mean[:, lead, at])
                if known.sum() < FEWEST_DAYS:
                    continue
                outcome, flow, miss = outcomes[known, lead, at], raw.mean[known, lead, at], misses[known, lead, at]
                level = np.abs(flow) / mean_flow[at]
                prior, share = lead_prior(raw.weather, lead + 1), 1 / (1 + (known.sum() / HALF_WAY_DAYS) ** 2)
                pull, read = PULL * lead / (lead + 1), np.bincount(raw.issues[known]) > 0
                coefficients, corrections = fit_update(
                    terms[known, lead], outcome - flow, level, lead + 1, prior.coefficients, pull, partly=learned
                )
                updated = np.maximum(flow + corrections, 0)
                sizes = [each[known] for each in variance_predictors(recent, raw.mean[..., at], spread[..., at], lead)]
                sizes[1] *= sizes[1].mean() > LEAST_SPREAD * np.abs(outcome - updated).mean()
                # A network's raw forecast has seen the gauge, so without it expect at least the simulation's error.
                unaided = outcome - flow if np.var(outcome - flow) > np.nanvar(miss) else np.nan_to_num(miss)
                live = fit_errors(outcome - updated, parameters, updated, *sizes).with_yearly_bias(read, updated=True)
                dead = fit_errors(unaided, parameters, flow, *sizes[:-1]).with_yearly_bias(read)
                live = live.blended(prior.updated.scaled(simulated_mean[at]), share)
                dead = dead.blended(prior.without_gauge.scaled(simulated_mean[at]), share)
                leads.append(LeadErrors(at, lead + 1, coefficients, live, dead, np.mean((outcome - updated) ** 2)))
        simulation = SimulationErrors.of(raw, observed, parameters)
        return cls(leads, find_reaches(raw.basin, observed), mean_flow, simulation, NEIGHBOURS)

    def apply(self, raw: RawOutput) -> Prediction:
        assert raw.issues is not None
        recents, terms = zip(*gauge_predictors(raw, self.mean_flow, self.neighbours), strict=True)
        week = np.maximum(raw.issues[:, None] + np.arange(-LONGEST_TRAVEL_DAYS, 1), 0)
        past = np.where(np.isfinite(raw.observed), raw.observed, raw.simulation.discharge)[week]
        updated, variance = np.maximum(raw.mean, 0), np.full(raw.mean.shape[1:], np.nan)
        for each in self.leads:
            lead, at = each.lead - 1, each.gauge
            least = lowest_update(past[..., at], each.lead) * recents[at].freshness[:, 0]
            updated[:, lead, at] = np.maximum(raw.mean[:, lead, at] + terms[at][:, lead] @ each.coefficients, least)
            variance[lead, at] = each.variance
        final = reconcile(self.reaches, past, updated, variance) if raw.reconcile else updated
        positive = np.maximum(raw.members, 0) + 1e-300
        members = positive / positive.mean(axis=0) * final
        reconciliation = [
            {
                "gauge": raw.basin.gauges[reach.gauge].name,
                "above": ", ".join(raw.basin.gauges[at].name for at in reach.above),
                "travel_days": max(reach.travel_days),
                "floor": reach.floor,
                "contradictory_before": contradictions(reach, past, updated),
                "contradictory_after": contradictions(reach, past, final),
            }
            for reach in self.reaches
        ]
        return Prediction(
            members,
            quantiles=self._quantiles(raw, recents, final, members),
            gauge_weight=np.hstack([recent.freshness for recent in recents]),
            variance=variance,
            reconciliation=reconciliation,
        )

    def _quantiles(self, raw: RawOutput, recents: Sequence[RecentErrors], final: Floats, members: Floats) -> Floats:
        """Where nothing was learned, members take the errors of the model's own ensemble, or of its simulation."""
        simulation, spread = raw.simulation, raw.members.std(axis=0)
        doubt = np.broadcast_to(simulation.doubt, simulation.discharge.shape)[raw.issues]
        quantiles = np.full((*final.shape, len(LEVELS)), np.nan)
        if simulation.ensemble is not None:
            errors = simulation.ensemble[:, raw.issues] / np.maximum(simulation.discharge[raw.issues], 1e-9)
            quantiles = ensemble_quantiles(members.take(range(len(errors)), axis=0, mode="wrap") * errors[:, :, None])
        elif self.simulation:
            learned = Counter(each.gauge for each in self.leads)
            for at in (at for at in range(final.shape[-1]) if learned[at] < final.shape[1]):
                quantiles[:, :, at] = self.simulation.around(raw, members[..., at], at)
        for each in self.leads:
            lead, at = each.lead - 1, each.gauge
            flow = final[:, lead, at]
            sizes = variance_predictors(recents[at], raw.mean[..., at], spread[..., at], lead)
            live = each.updated.offsets(flow, *sizes, doubt=doubt[:, at])
            dead = each.without_gauge.offsets(flow, *sizes[:-1], doubt=doubt[:, at])
            quantiles[:, lead, at] = flow_quantiles(flow, dead + recents[at].freshness ** 4 * (live - dead))
        return quantiles


def gauge_predictors(raw: RawOutput, mean_flow: Floats, most: int | None) -> Iterator[tuple[RecentErrors, Floats]]:
    """For each gauge, its recent errors and the update's predictors, which draw on the `most` nearest gauges too."""
    assert raw.issues is not None
    simulated, area = raw.simulation.discharge.T, np.log(raw.basin.gauge_area)
    recents = [recent_errors(*pair, raw.issues) for pair in zip(raw.observed.T, simulated, strict=True)]
    for at, nested in enumerate(map(np.flatnonzero, raw.basin.nesting ^ raw.basin.nesting.T)):
        nearest = [recents[each] for each in sorted(nested[np.argsort(abs(area[nested] - area[at]))[:most]])]
        usual = None if raw.climatology is None else raw.climatology[..., at]
        yield recents[at], update_predictors(recents[at], nearest, raw.mean[..., at], usual, mean_flow[at])


def variance_predictors(recent: RecentErrors, mean: Floats, spread: Floats, lead: int) -> tuple[Floats, ...]:
    """[issue] the forecast's change over the day, the members' spread and, from the gauge, the errors' volatility."""
    before = mean[:, lead - 1] if lead else recent.simulated[:, 0]
    return np.abs(mean[:, lead] - before), spread[:, lead], recent.volatility[:, 0]
