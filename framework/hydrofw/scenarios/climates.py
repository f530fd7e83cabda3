"""The weather of each scenario and projection, joined to the run's own, and the reference that it is judged against."""

from collections.abc import Callable, Iterable, Mapping
from datetime import date, timedelta
from functools import partial

import numpy as np
import pandas as pd
from attrs import evolve, field, frozen

from hydrofw.contracts.errors import InputError, Problems
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.period import ALL_TIME, DAYS_PER_YEAR, Period, month_of_year
from hydrofw.contracts.screen import SILENT, Screen
from hydrofw.inputs.climate import changed
from hydrofw.inputs.joining import led_in, same_sources
from hydrofw.inputs.loading import Data, load_weather
from hydrofw.inputs.resampling import whole_years, with_years_repeated
from hydrofw.io import limits
from hydrofw.manifest.projections import Projections
from hydrofw.manifest.reading import Manifest
from hydrofw.manifest.studies import Scenario
from hydrofw.quality.catchment import STANDARD_LAPSE
from hydrofw.quality.units import refuse_implausible
from hydrofw.scenarios.bridging import bridged, refuse_many_gaps
from hydrofw.scenarios.disaggregation import at_sources, basin_mean, mean_height
from hydrofw.scenarios.quantile_mapping import consecutive, corrected

COMPARED_YEARS = 30
"""The length of a climate normal (WMO)."""
FEWEST_COMMON_YEARS, SOUND_COMMON_YEARS = 5, 20
COVERED = 0.95
"""The share of a compared period's days that the model itself must give."""
MOST_FLOWS = 100_000_000
"""Of one climate: members times days times gauges and structures. A scenario takes about 150 bytes for each."""
DAY = timedelta(days=1)


@frozen(eq=False, kw_only=True)
class Climate:
    """Its weather is made when asked for, since that of hundreds of series would not fit in memory together."""

    name: str
    """The scenario or the pathway."""
    climate_model: str = ""
    """Only a projection has one."""
    weather: Callable[[], Forcing]
    """The run's own days until `period` starts, so that snow and ice carry on, and then the climate's."""
    period: Period
    compared: tuple[Period, ...]
    reference: Period
    reference_weather: Callable[[], Forcing] | None = None
    """The run's days with the climate model's own weather, if it has that. Otherwise the run is the reference."""
    facts: Mapping[str, float] = field(factory=dict)
    """The years that it shares with the run, and its bias over them."""
    bridged_years: float = 0
    """The length of the gaps in the model's weather that reach beyond the run."""
    notes: tuple[str, ...] = ()


def last_years(period: Period, years: int = COMPARED_YEARS) -> Period:
    """Whole years if it has one, so that each season counts alike."""
    start = _years_on(period.end + DAY, -min(years, whole_years(len(period))))
    return Period(max(start, period.start), period.end)


def _years_on(day: date, years: int) -> date:
    return (pd.Timestamp(day) + pd.DateOffset(years=years)).date()


def load_climates(manifest: Manifest, data: Data, screen: Screen = SILENT) -> list[Climate]:
    experiment, climates, problems = manifest.experiment, [], Problems()
    for name, scenario in experiment.scenarios.items():
        with problems.gather(f"scenarios.{name}"):
            climates.append(_scenario(name, scenario, data))
    if experiment.projections:
        with problems.gather("projections"):
            climates += _projections(experiment.projections, experiment.scenarios, data, screen)
    members = max((each.members for each in manifest.calibrations.values()), default=0)
    days = max(((each.period.end - data.forcing.period.start).days for each in climates), default=0)
    if members * (places := len(data.gauges) + len(experiment.structures)) * days > MOST_FLOWS:
        problems.append(
            f"scenarios and projections: {members:,} members at {places:,} gauges and structures over {days:,} days "
            f"are over the limit of {MOST_FLOWS:,} flows; lower calibration.members, or end them sooner"
        )
    problems.raise_any()
    for note in dict.fromkeys(note for climate in climates for note in climate.notes):
        names = dict.fromkeys(each.climate_model or each.name for each in climates if note in each.notes)
        screen.say(f"{', '.join(names) if len(names) < 4 else f'{len(names)} climates'}: {note}")
    return climates


def _scenario(name: str, scenario: Scenario, data: Data) -> Climate:
    span = data.periods.span
    if scenario.forcing:
        climate = _other_weather(name, scenario, data)
    elif scenario.years or scenario.by:
        cycle = whole_years(len(span))
        end = (
            _end_around(scenario.by, cycle, data)
            if scenario.by
            else _years_on(span.end + DAY, scenario.years or 0) - DAY
        )
        period, repeated = Period(span.end + DAY, end), last_years(span, cycle)
        # A whole cycle of the weather against itself, so that wet and dry years cancel.
        compared = last_years(period, cycle)
        climate = Climate(
            name=name,
            weather=partial(with_years_repeated, data.forcing, cycle, end),
            period=period,
            compared=(compared,),
            reference=evolve(repeated, end=min(repeated.start + timedelta(len(compared) - 1), span.end)),
        )
    else:
        compared = last_years(span)
        climate = Climate(
            name=name, weather=lambda: data.forcing, period=span, compared=(compared,), reference=compared
        )
    return evolve(climate, weather=partial(_with_changes, climate, scenario))


def _end_around(year: int, count: int, data: Data) -> date:
    """The last day of `count` calendar years around that one."""
    span = data.periods.span
    if year < (earliest := span.end.year + 1 + count // 2):
        raise InputError(
            f"by: found {year}, but the {count} years around it must follow the run, which ends on {span.end}; give "
            f"{earliest} or later, or remove by to change the run's own years"
        )
    end = date(year + (count - 1) // 2, 12, 31)
    _refuse_unusable(data.forcing, Period(span.start, end))
    return end


def _with_changes(climate: Climate, scenario: Scenario) -> Forcing:
    forcing, period = climate.weather(), climate.period
    strength, month = np.ones(len(forcing.days)), month_of_year(forcing.days) - 1
    elapsed = np.maximum((forcing.days - period.days[0]).astype(int) + 1, 0)
    if scenario.by:
        strength = elapsed / elapsed[climate.compared[0].holds(forcing.days)].mean()
    elif scenario.years or scenario.forcing:
        strength = np.minimum(elapsed / (len(period) if scenario.years and scenario.ramp else 1), 1)
    warming, wetting = (
        np.broadcast_to(each, 12)[month] * strength
        for each in (scenario.temperature_change, scenario.precipitation_change)
    )
    return changed(forcing, warming, np.maximum(1 + wetting / 100, 0))


def _other_weather(name: str, scenario: Scenario, data: Data) -> Climate:
    basin, own, wanted = data.basin, data.forcing, scenario.period
    other = _load_other(scenario, data)
    refuse_implausible(basin, other)
    weather = basin_mean(basin, other)
    if scenario.corrected:
        weather["temperature"] += STANDARD_LAPSE * (mean_height(basin, other) - mean_height(basin, own))
    span = data.periods.span
    after = Period(span.start, other.period.end) if other.period.holds(span.days[:1])[0] else other.period
    compared = last_years(wanted or after)
    period = wanted or Period(min(max(span.end + DAY, other.period.start), compared.start), compared.end)
    as_given = other if scenario.corrected and same_sources(own, other) else None
    return _modelled(name, "", weather, scenario.corrected, period, (compared,), data, as_given)


def _load_other(scenario: Scenario, data: Data) -> Forcing:
    """All that there is, for the years in common with the run and those that lead from it to the scenario's period."""
    assert scenario.forcing
    wanted = scenario.period
    if not wanted:
        return scenario.forcing.load(data.basin, ALL_TIME)
    within = load_weather(scenario.forcing, data.basin, wanted, wanted)
    own = data.forcing.period
    try:
        return scenario.forcing.load(data.basin, Period(min(own.start, wanted.start), max(own.end, wanted.end)))
    except InputError as error:
        if scenario.corrected:  # a gap outside the period is then bridged
            return within
        raise InputError(*error.problems, "or give slices of a climate model under [projections]") from None


def _projections(projections: Projections, taken: Iterable[str], data: Data, screen: Screen) -> list[Climate]:
    from hydrofw.scenarios.catalogue import find_series, place_of, read_series  # it imports xarray

    files, place, problems = find_series(projections), place_of(projections, data.basin), Problems()
    if clash := sorted({pathway for pathway, _ in files} & {"reference", *taken}):
        raise InputError(f"the pathway {clash[0]!r} has the name of a scenario; rename one")
    read, notes, own = {}, {}, data.forcing.period
    with screen.task("reading the climate models") as progress:
        for done, ((pathway, model), stages) in enumerate(files.items()):
            progress(done, len(files), f"{model}, {pathway}")
            with problems.gather(f"{model}, {pathway}"):
                weather, notes[pathway, model] = read_series(projections, stages, place)
                refuse_many_gaps(weather)
                if projections.elevation_m is not None:
                    drop = projections.elevation_m - mean_height(data.basin, data.forcing)
                    weather["temperature"] += STANDARD_LAPSE * drop
                read[pathway, model] = weather
    problems.raise_any()
    compared = projections.periods or _default_periods(list(read.values()), data.periods.span)
    compared = tuple(sorted(compared, key=lambda each: (each.end, each.start)))
    period = Period(min(own.end + DAY, *(each.start for each in compared)), compared[-1].end)
    if period.start < own.start:
        raise InputError(f"periods: {period.start} is before the run, which starts on {own.start}; give later years")
    climates = []
    with screen.task("correcting their weather") as progress:
        for done, (pathway, model) in enumerate(files):
            progress(done, len(files), f"{model}, {pathway}")
            with problems.gather(f"{model}, {pathway}"):
                weather = read.pop((pathway, model))
                climate = _modelled(pathway, model, weather, projections.corrected, period, compared, data)
                climates.append(evolve(climate, notes=(*notes[pathway, model], *climate.notes)))
    problems.raise_any()
    return climates


def _default_periods(tables: list[pd.DataFrame], span: Period) -> tuple[Period, ...]:
    """Spans of thirty years after the run, counted back from the end of each slice; or else the last thirty years.

    They are cut from the whole years that all series have, so that each period has the same climate models.
    """
    counts = [pd.DatetimeIndex(table.index).year.value_counts() for table in tables]
    years = sorted(set.intersection(*(set(each.index[each >= 365]) for each in counts)))
    if not (years := [year for year in years if date(year, 1, 1) >= span.start]):
        spans = dict.fromkeys(f"{table.index[0].year}–{table.index[-1].year}" for table in tables)
        raise InputError(
            f"the series cover {', '.join(spans)}, and share no whole year from the run's start on; add files, or "
            "choose some with models and pathways"
        )
    chunks = [
        spell[max(stop - COMPARED_YEARS, 0) : stop]
        for spell in consecutive(np.array(years))
        for stop in range(len(spell), 0, -COMPARED_YEARS)[::-1]
    ]
    kept = [each for each in chunks[:-1] if each[0] > span.end.year and len(each) >= SOUND_COMMON_YEARS] + chunks[-1:]
    return tuple(Period(date(each[0], 1, 1), date(each[-1], 12, 31)) for each in kept)


def _modelled(
    name: str,
    climate_model: str,
    table: pd.DataFrame,
    already_corrected: bool,
    period: Period,
    compared: tuple[Period, ...],
    data: Data,
    as_given: Forcing | None = None,
) -> Climate:
    """From a model's basin means. `as_given` is the same weather at the run's own sources, if it needs no change."""
    own, notes = basin_mean(data.basin, data.forcing), []
    have, span = _span_of(table.index), data.periods.span
    for each in compared:
        if len(table.loc[str(each.start) : str(each.end)]) < COVERED * len(each) or have.end < each.end:
            raise InputError(f"its weather, from {have}, does not fill {each}; add files, or give other periods")
    _refuse_unusable(data.forcing, Period(min(period.start, span.start), max(period.end, span.end)))
    common = table.index.intersection(own.index)
    years, facts = len(common) / DAYS_PER_YEAR, {}
    if enough := years > FEWEST_COMMON_YEARS - 0.01 and pd.DatetimeIndex(common).month.nunique() == 12:
        modelled, seen = table.loc[common].mean(), own.loc[common].mean()
        facts = {
            "temperature_bias": modelled["temperature"] - seen["temperature"],
            "precipitation_bias": 100 * (modelled["precipitation"] / max(seen["precipitation"], 1e-9) - 1),
        }
    if already_corrected:
        notes.append("Declared as corrected, so used as it is." + " The run itself is its reference." * (not enough))
    elif enough:
        table = corrected(table, own)
        if years < SOUND_COMMON_YEARS:
            notes.append(f"Corrected on only {years:.0f} years, so chance weather adds to the changes.")
    else:
        raise InputError(
            f"its weather ({have}) shares {years:.1f} years with the run's ({data.forcing.period}), and correcting its "
            f"bias takes {FEWEST_COMMON_YEARS}; add its historical years or lengthen the run, or if it is already "
            "corrected declare corrected = true"
        )
    table, gaps = bridged(pd.concat([own, table]) if have.start > span.end else table)
    gaps = [gap for gap in gaps if gap.end >= min(span.start, period.start) and gap.start <= period.end]
    notes += [
        f"There is no weather from {gap}: earlier years are repeated, and drift towards the climate after the gap."
        for gap in gaps
    ]
    table = table.loc[str(min(period.start, data.forcing.period.start)) : str(max(period.end, span.end))]
    reference = last_years(span)
    if enough:
        shared = _span_of(common)
        reference = last_years(Period(max(shared.start, span.start), shared.end) if shared.overlaps(span) else shared)
    joined = partial(_joined, data, table, as_given)
    return Climate(
        name=name,
        climate_model=climate_model,
        weather=partial(joined, Period(min(period.start, span.end + DAY), period.end)),
        period=period,
        compared=compared,
        reference=reference,
        reference_weather=partial(joined, _span_of(common)) if enough else None,
        facts={"common_years": round(years, 1)} | facts,
        bridged_years=sum(len(gap) for gap in gaps if gap.end > span.end) / DAYS_PER_YEAR,
        notes=tuple(notes),
    )


def _joined(data: Data, table: pd.DataFrame, as_given: Forcing | None, period: Period) -> Forcing:
    """The run's own weather, and then the table's over the period."""
    forcing = at_sources(data.basin, data.forcing, table.loc[str(period.start) : str(period.end)])
    if as_given:
        rows, given = as_given.period.holds(forcing.days), period.holds(as_given.days)
        values = {name: each.values.copy() for name, each in forcing.variables.items()}
        for name, each in values.items():
            each[rows] = as_given[name].values[given]
        forcing = forcing.with_values(forcing.days, values)
    return led_in(data.forcing, forcing)


def _refuse_unusable(own: Forcing, simulated: Period) -> None:
    if len(own.days) < 365:
        raise InputError(f"the run has {len(own.days)} days of weather, and other weather needs a year; lengthen it")
    if len(simulated) > limits.DAYS:
        raise InputError(f"{simulated} is over the limit of {limits.DAYS / DAYS_PER_YEAR:.0f} years; end it sooner")
    if len(simulated) * (sources := max(len(each.names) for each in own.variables.values())) > limits.GRID_VALUES:
        raise InputError(
            f"the run's {sources:,} sources of weather over {len(simulated):,} days are over the limit of "
            f"{limits.GRID_VALUES:,}; use a coarser grid in [forcing], or end the periods sooner"
        )


def _span_of(days: pd.Index) -> Period:
    return Period(days[0].date(), days[-1].date())
