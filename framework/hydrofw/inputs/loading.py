"""Reading all of an experiment's data, and refusing what cannot work, before anything is fitted."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import timedelta
from functools import cached_property

import numpy as np
from attrs import evolve, frozen

from hydrofw.basin.building import build_basin
from hydrofw.contracts.arrays import Bools, Floats
from hydrofw.contracts.basin import Basin
from hydrofw.contracts.errors import InputError, Problems, suggest
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.period import ALL_TIME, Period
from hydrofw.contracts.protocols import Dataset, ForcingProvider
from hydrofw.contracts.screen import SILENT, Screen
from hydrofw.inputs.observations import Observations, read_observations
from hydrofw.inputs.resampling import with_warm_up
from hydrofw.io.series import read_discharge
from hydrofw.io.spells import runs
from hydrofw.manifest.experiment import Experiment, Periods
from hydrofw.manifest.quality import Quality
from hydrofw.physics.years import balance_year
from hydrofw.quality.balance import KEEP_ADVICE, balance_of, impossible
from hydrofw.quality.catchment import catchments
from hydrofw.quality.control import control
from hydrofw.quality.findings import Finding
from hydrofw.regulation.operation import Regulation, load_regulation

FEWEST_DAYS = 30


@frozen(eq=False)
class Data:
    basin: Basin
    forcing: Forcing
    """From the start of the warm-up to the end of the last period, or of any evidence beyond it."""
    observed: Floats
    """[day, gauge] m³/s; NaN in gaps and outside the periods."""
    periods: Periods
    observations: Mapping[str, Observations]
    findings: tuple[Finding, ...] = ()
    """Of the quality control."""
    regulation: Regulation | None = None

    @property
    def gauges(self) -> list[str]:
        return [gauge.name for gauge in self.basin.gauges]

    def within(self, *periods: str) -> Bools:
        """[day] whether it lies in one of the named periods, which need not exist."""
        return self.periods.within(self.forcing.days, *periods)

    def observed_in(self, *periods: str) -> Floats:
        return np.where(self.within(*periods)[:, None], self.observed, np.nan)

    @cached_property
    def gauged(self) -> Bools:
        """[gauge] whether it has enough discharge to learn the errors of forecasts from."""
        return np.asarray(np.isfinite(self.observed_in("calibration")).sum(axis=0) >= FEWEST_DAYS)

    @cached_property
    def records(self) -> dict[str, Observations]:
        """The discharge of the calibration period, for each gauge that has any."""
        records = {}
        for at, flow in enumerate(self.observed_in("calibration").T):
            if len(days := self.forcing.days[np.isfinite(flow)]):
                record = Observations("discharge", days, days, flow[np.isfinite(flow)], gauge=at)
                records[f"discharge at {self.gauges[at]}"] = record
        return records

    @cached_property
    def evidence(self) -> dict[str, Observations]:
        """All that a process model may be fitted to."""
        return self.records | {name: each for name, each in self.for_fitting.observations.items() if len(each)}

    @cached_property
    def for_fitting(self) -> "Data":
        """All that anything fitted may see: no observation from the test period, and no day after the last it needs.

        Without a calibration period, that is the weather of the whole run, and the observations outside the periods.
        """
        fitted = np.flatnonzero(self.within("calibration", "validation"))
        span, others = self.periods.calibration, self.periods.scored.values()
        rows = slice(int(fitted[-1]) + 1 if span else None)
        observed = self.observed_in("calibration", "validation")
        observations = {
            name: each.within(span) if span else each.outside(others).within(self.forcing.period)
            for name, each in self.observations.items()
        }
        periods = evolve(self.periods, test=None) if span else self.periods
        return Data(self.basin, self.forcing.rows(rows), observed[rows], periods, observations, (), self.regulation)


def load(experiment: Experiment, screen: Screen = SILENT) -> Data:
    return controlled(read(experiment, screen), experiment.quality)


def controlled(data: Data, overrules: Quality) -> Data:
    """Without what the quality control leaves out, and with its findings."""
    sound = control(data.basin, data.forcing, data.observed, data.periods, overrules)
    data = evolve(data, forcing=sound.forcing, observed=sound.observed)
    Problems(_impossible_flows(data, overrules)).raise_any()
    return evolve(data, findings=(*sound.findings, *_unused(data)))


def _impossible_flows(data: Data, overrules: Quality) -> Iterator[str]:
    """Discharge in a table is held to the same water balance as a gauge's record."""
    for name, seen in data.for_fitting.observations.items():
        if seen.variable == "discharge" and len(seen) and seen.gauge is not None:
            flows, gauge = np.full_like(data.observed, np.nan), data.gauges[seen.gauge]
            for first, last, value in zip(*seen.rows(data.forcing.days), seen.values, strict=True):
                flows[first : last + 1, seen.gauge] = value
            balance = balance_of(catchments(data.basin, data.forcing, flows)[seen.gauge])
            if balance and not overrules.vouches_for("discharge", gauge) and (reason := impossible(balance)):
                yield f"observations.{name}: {reason}. {KEEP_ADVICE.format(gauge)}"


def _unused(data: Data) -> Iterator[Finding]:
    """Tables that are neither fitted to nor scored."""
    for name, seen in data.observations.items():
        if name not in data.evidence and not any(len(seen.within(span)) for span in data.periods.scored.values()):
            where = "within one of the periods" + ("" if data.periods.calibration else ", or outside them with weather")
            remedy = "A long-term mean flow counts if its period is left out." * (seen.variable == "discharge")
            reason = f"is not used: it runs from {seen.start.min()} to {seen.end.max()}, and too little lies {where}"
            yield Finding(seen.variable, f"observations.{name}", "doubtful", reason, remedy=remedy)


def read(experiment: Experiment, screen: Screen = SILENT) -> Data:
    """As the files have it, before the quality control."""
    basin, periods, problems = load_basin_of(experiment, screen), experiment.periods, Problems()
    observations, areas = {}, _gauge_areas(experiment, basin)
    for name, source in experiment.observations.items():
        with problems.gather(f"observations.{name}"):
            observations[name] = read_observations(name, source, areas, periods.calibration or periods.span)
    needed = periods.span if periods.calibration else _with_evidence(experiment, basin, observations.values())
    warm_up = periods.warm_up if periods.warm_up and periods.warm_up.start < needed.start else year_before(needed)
    whole = Period(warm_up.start, needed.end)
    # Dated to the warm-up, the glaciers follow the same course under weather that starts sooner.
    basin = evolve(basin, glacier_year=basin.glacier_year or int(balance_year(whole.days[:1], basin.latitude)[0]))
    with problems.gather():
        forcing = load_weather(experiment.forcing, basin, needed, whole)
    with problems.gather():
        observed = load_discharge(experiment, basin, whole)
    with problems.gather():
        regulation = load_regulation(experiment, basin, {})
    problems += _unknown_gauges(experiment, [gauge.name for gauge in basin.gauges])
    problems.raise_any()
    basin = regulation.network.marked() if regulation else basin
    data = Data(basin, forcing, observed, periods, observations, regulation=regulation)
    data = evolve(data, observed=data.observed_in(*periods.scored))
    _refuse_empty_gauges(experiment, data)
    return data


def _with_evidence(experiment: Experiment, basin: Basin, observations: Iterable[Observations]) -> Period:
    """The periods' span, widened to the observations outside it for which there is weather."""
    span, periods = experiment.periods.span, experiment.periods.scored.values()
    if not (beyond := [seen for each in observations if len(seen := each.outside(periods))]):
        return span

    def widened(observations: Iterable[Observations]) -> Period:
        days = [day for seen in observations if len(seen) for day in (seen.start.min().item(), seen.end.max().item())]
        return Period(min([span.start, *days]), max([span.end, *days]))

    weather = experiment.forcing.load(basin, widened(seen.within(ALL_TIME) for seen in beyond))
    return widened(seen.within(weather.period) for seen in beyond) if len(weather.days) else span


def _gauge_areas(experiment: Experiment, basin: Basin) -> dict[str, float]:
    """In m², as declared or else as delineated."""
    areas = {gauge.name: float(area) for gauge, area in zip(basin.gauges, basin.gauge_area, strict=True)}
    return areas | {name: gauge.area_km2 * 1e6 for name, gauge in experiment.gauges.items() if gauge.area_km2}


def load_basin_of(experiment: Experiment, screen: Screen = SILENT) -> Basin:
    if experiment.basin:
        return build_basin(experiment.basin, experiment.gauges, screen.say)
    assert isinstance(experiment.forcing, Dataset)
    return experiment.forcing.basin()


def year_before(period: Period) -> Period:
    start = period.start.replace(year=period.start.year - 1, day=min(period.start.day, 28))
    return Period(start, period.start - timedelta(days=1))


def load_weather(provider: ForcingProvider, basin: Basin, needed: Period, whole: Period) -> Forcing:
    """Weather for the whole span. Of that, only the warm-up before `needed` may be missing: later years fill it."""
    forcing = provider.load(basin, whole)
    days = forcing.days
    if not len(days) or (np.diff(days) != np.timedelta64(1, "D")).any():
        raise InputError(f"forcing: the provider must give consecutive days within {whole}")
    have = forcing.period
    if uncovered := [Period(*needed.days[run][[0, -1]].tolist()) for run in runs(~have.holds(needed.days))]:
        spans = " or ".join(map(str, uncovered))
        problems = Problems()
        # Asked for those days alone, a provider names the file that lacks them, or fails on having no days to give.
        with suppress(LookupError, ValueError), problems.gather():
            provider.load(basin, uncovered[0])
        raise InputError(
            f"forcing: there is no weather for {spans}; it covers {have}. Shorten the periods or add weather", *problems
        )
    return with_warm_up(forcing.during(whole), whole.start)


def load_discharge(experiment: Experiment, basin: Basin, period: Period) -> Floats:
    """[day, gauge]"""
    if not experiment.basin and isinstance(experiment.forcing, Dataset):
        return experiment.forcing.discharge(period)
    observed, problems = np.full((len(period), len(basin.gauges)), np.nan), Problems()
    areas = _gauge_areas(experiment, basin)
    for at, (name, gauge) in enumerate(experiment.gauges.items()):
        if gauge.discharge:
            with problems.gather(f"gauges.{name}.discharge"):
                observed[:, at] = read_discharge(gauge.discharge, areas[name], period)
    problems.raise_any()
    return observed


def _unknown_gauges(experiment: Experiment, gauges: list[str]) -> list[str]:
    named = {
        "evaluation.flood_peaks": experiment.evaluation.flood_peaks,
        "forecast.thresholds": experiment.forecast.thresholds if experiment.forecast else {},
        **{f"plants.{name}.gauge": [plant.gauge] for name, plant in experiment.plants.items()},
    }
    unknown = [(key, name) for key, names in named.items() for name in names if name not in gauges]
    return [f"{key}: there is no gauge {name!r}; {suggest(name, gauges)}" for key, name in unknown]


def _refuse_empty_gauges(experiment: Experiment, data: Data) -> None:
    observed, where = data.observed, "the periods"
    if (calibration := data.periods.calibration) and np.isnan(fitted := data.observed_in("calibration")).all():
        observed, where = fitted, f"the calibration period ({calibration})"
    Problems(
        f"gauges.{name}.discharge: 0 usable days in {where}. "
        "Check its column, move the periods, or leave out discharge to simulate without it"
        for name, flow in zip(data.gauges, observed.T, strict=True)
        if (name not in experiment.gauges or experiment.gauges[name].discharge) and not np.isfinite(flow).any()
    ).raise_any()
