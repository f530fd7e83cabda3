"""From raw forecasts to the ones that are issued: updated, reconciled and with bands."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

import attrs
import numpy as np
from attrs import field, frozen

from hydrofw.contracts.arrays import Floats, Ints, readonly
from hydrofw.workflow.forecasting.raw import History, Raw, valid_rows
from hydrofw.workflow.forecasting.reconciling import LONGEST_TRAVEL_DAYS, Reach, reconcile
from hydrofw.workflow.forecasting.updating import Recent, fit_update, predictors, recent
from hydrofw.workflow.inputs.loading import FEWEST_DAYS
from hydrofw.workflow.results.bands import LEVELS, Bands, fit_bands, quantiles


def _bands(value: Bands | Mapping[str, Any]) -> Bands:
    return value if isinstance(value, Bands) else Bands(**value)


@frozen(eq=False)
class Lesson:
    """What the calibration period taught of one model's forecasts, at one gauge and lead."""

    model: str
    gauge: int
    lead: int
    coefficients: Floats = field(converter=readonly)
    bands: Bands = field(converter=_bands)
    silent_bands: Bands = field(converter=_bands)
    """For when the gauge is dead."""
    variance: float


@frozen(eq=False)
class Issued:
    """[issue, lead, gauge] one model's forecasts."""

    discharge: Floats
    quantiles: Floats
    """With a last axis of LEVELS; NaN at a gauge without a record."""
    unreconciled: Floats
    past: Floats
    """[issue, day, gauge] the flow up to the issue day, observed or else simulated."""
    freshness: Floats
    """[issue, gauge]"""
    doubt: Floats
    """[issue, gauge]"""


@frozen(eq=False)
class Finisher:
    lessons: Sequence[Lesson]
    reaches: Sequence[Reach]
    mean_flow: Floats = field(converter=readonly)
    """[gauge]"""

    def as_json(self) -> dict[str, Any]:
        return attrs.asdict(self, value_serializer=lambda _, __, v: v.tolist() if isinstance(v, np.ndarray) else v)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Finisher":
        lessons, reaches = [Lesson(**each) for each in stored["lessons"]], [Reach(**each) for each in stored["reaches"]]
        return cls(lessons, reaches, stored["mean_flow"])

    def finish(self, model: str, raw: Raw, history: History, issues: Ints, usual: Floats | None, agree: bool) -> Issued:
        """`usual` is the climatology [issue, lead, gauge], toward which forecasts lean when the weather is unknown."""
        simulated, lessons = history.flows[model].discharge, [each for each in self.lessons if each.model == model]
        nows, terms = zip(*_evidence(model, raw, history, issues, usual, self.mean_flow), strict=True)
        updated, variance = raw.mean.copy(), np.full(raw.mean.shape[1:], np.nan)
        for lesson in lessons:
            updated[:, lesson.lead - 1, lesson.gauge] += terms[lesson.gauge][:, lesson.lead - 1] @ lesson.coefficients
            variance[lesson.lead - 1, lesson.gauge] = lesson.variance
        updated = np.maximum(updated, 0)
        rows = np.maximum(issues[:, None] + np.arange(-LONGEST_TRAVEL_DAYS, 1), 0)
        past = np.where(np.isfinite(history.observed), history.observed, simulated)[rows]
        final = reconcile(self.reaches, past, updated, variance) if agree else updated

        doubt = np.broadcast_to(history.flows[model].doubt, simulated.shape)[issues]
        offsets = np.full((*final.shape, len(LEVELS)), np.nan)
        for lesson in lessons:
            lead, at, now = lesson.lead - 1, lesson.gauge, nows[lesson.gauge]
            signs = _signs(now, raw, lead, at)
            live = lesson.bands.offsets(final[:, lead, at], *signs, doubt=doubt[:, at])
            silent = lesson.silent_bands.offsets(final[:, lead, at], *signs[:-1], doubt=doubt[:, at])
            offsets[:, lead, at] = silent + now.freshness**4 * (live - silent)
        freshness = np.hstack([now.freshness for now in nows])
        return Issued(final, quantiles(final, offsets), updated, past, freshness, doubt)


def learn_lessons(
    model: str, raw: Raw, history: History, issues: Ints, usual: Floats | None, truth: Floats, parameters: int
) -> list[Lesson]:
    """From hindcasts of the calibration period. `truth` is the observed flow, whether or not forecasts may use it."""
    simulated, lessons, horizon = history.flows[model].discharge, [], raw.mean.shape[1]
    rows, mean = valid_rows(issues, horizon), mean_flow(truth)
    outcomes, misses = truth[rows], (truth - simulated)[rows]
    for at, (now, terms) in enumerate(_evidence(model, raw, history, issues, usual, mean)):
        for lead in range(horizon):
            known = np.isfinite(outcomes[:, lead, at] + terms[:, lead].sum(axis=1) + raw.mean[:, lead, at])
            if known.sum() < FEWEST_DAYS:
                continue
            outcome, flow, miss = outcomes[known, lead, at], raw.mean[known, lead, at], misses[known, lead, at]
            level = np.abs(flow) / mean[at]
            coefficients, corrections = fit_update(terms[known, lead], outcome - flow, level, lead + 1)
            updated, signs = np.maximum(flow + corrections, 0), [each[known] for each in _signs(now, raw, lead, at)]
            # A network's raw forecast has seen the gauge, so without one expect no less than the simulation's error.
            silent = outcome - flow if np.var(outcome - flow) > np.nanvar(miss) else np.nan_to_num(miss)
            live_bands = fit_bands(outcome - updated, parameters, updated, *signs).for_other_years(known, updated=True)
            silent_bands = fit_bands(silent, parameters, flow, *signs[:-1]).for_other_years(known)
            variance = float(np.mean((outcome - updated) ** 2))
            lessons.append(Lesson(model, at, lead + 1, coefficients, live_bands, silent_bands, variance))
    return lessons


def mean_flow(observed: Floats) -> Floats:
    return np.asarray(np.nansum(observed, axis=0) / np.maximum(np.isfinite(observed).sum(axis=0), 1) + 1e-9)


def _evidence(
    model: str, raw: Raw, history: History, issues: Ints, usual: Floats | None, mean: Floats
) -> Iterator[tuple[Recent, Floats]]:
    """For each gauge, its recent errors and the predictors, which draw on the gauges above and below it too."""
    simulated, nested = history.flows[model].discharge, history.basin.nesting ^ history.basin.nesting.T
    nows = [recent(*series, issues) for series in zip(history.observed.T, simulated.T, strict=True)]
    for at, now in enumerate(nows):
        neighbours, normal = list(compress(nows, nested[at])), None if usual is None else usual[..., at]
        yield now, predictors(now, neighbours, raw.mean[..., at], normal, float(mean[at]))


def _signs(now: Recent, raw: Raw, lead: int, gauge: int) -> tuple[Floats, ...]:
    """Signs of uncertainty. Only the last needs the gauge."""
    flow = raw.mean[:, lead, gauge]
    before = raw.mean[:, lead - 1, gauge] if lead else now.simulated[:, 0]
    return np.abs(flow - before), raw.spread[:, lead, gauge], now.unrest[:, 0]
