"""Everything that is wrong or doubtful about a manifest and its data, at once, with nothing fitted."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from attrs import evolve, frozen

from hydrofw.basin.bands import band_basin
from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.basin import Basin, Gauge
from hydrofw.contracts.conversions import to_depth
from hydrofw.contracts.errors import Problems
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.period import DAYS_PER_YEAR, Period
from hydrofw.contracts.screen import SILENT, Screen
from hydrofw.contracts.sources import RecordKeeper, Records
from hydrofw.fitting.planning import plan_all
from hydrofw.inputs.loading import (
    Data,
    controlled,
    load_basin_of,
    load_discharge,
    load_weather,
    read,
    year_before,
)
from hydrofw.io.spells import which_days
from hydrofw.manifest.document import CONFIRM
from hydrofw.manifest.experiment import Experiment
from hydrofw.manifest.reading import Manifest, read_manifest
from hydrofw.quality.findings import Finding, sentences
from hydrofw.quality.units import unit_problems
from hydrofw.scenarios.climates import load_climates

FAR_ABOVE_M = 1000
_Pieces = tuple[Basin | None, Forcing | None, Floats]
"""The basin, the weather and the discharge, from the start of the warm-up."""


@frozen
class Inspection:
    problems: tuple[str, ...]
    """What would stop a run."""
    warnings: tuple[str, ...]
    """What would not, but deserves a look."""
    facts: tuple[str, ...]
    page: Path
    """Pictures of the basin and of the data's coverage."""


@frozen
class _Read:
    """As much as could be read, on the days of the periods."""

    basin: Basin | None
    forcing: Forcing | None
    records: Records
    findings: tuple[Finding, ...]


def check(
    manifest: Path | str,
    out: Path | str | None = None,
    only: Sequence[str] = (),
    overrides: Mapping[str, object] | None = None,
    *,
    screen: Screen = SILENT,
) -> Inspection:
    """Do what `hydrofw check` does. Raises InputError only if the manifest itself cannot be understood."""
    from hydrofw.report.coverage import write_check

    checked = read_manifest(manifest, overrides, only)
    periods, problems = checked.experiment.periods, Problems()
    with screen.task("reading the data"):
        seen = _read(checked, problems, screen)
    warnings = [*sentences(seen.findings), *_unconfirmed(checked)]
    facts = list(_gaps(seen.records.get("discharge", {}), periods.scored, periods.span))
    if seen.basin:
        facts = [_size(seen.basin), *seen.basin.notes, *facts]
    if seen.basin and seen.forcing:
        facts += seen.forcing.notes
        discharge = seen.records.get("discharge", {})
        facts += _ratios(seen.basin, seen.forcing, discharge)
        for finding, doubtful in _heights(seen.basin, seen.forcing):
            (warnings if doubtful else facts).append(finding)
    page = Path(out or Path("runs", checked.path.stem), "check.html")
    found = Inspection(tuple(dict.fromkeys(problems)), tuple(warnings), tuple(facts), page)
    with screen.task("drawing"):
        findings = (found.problems, found.warnings, found.facts)
        write_check(page, checked.experiment.name, *findings, seen.basin, seen.records, periods.scored, periods.span)
    return found


def _read(manifest: Manifest, problems: Problems, screen: Screen) -> _Read:
    """As a run does; and where that fails, piece by piece, so that one problem hides no other."""
    experiment, span = manifest.experiment, manifest.experiment.periods.span
    pieces: _Pieces | None = None
    findings: tuple[Finding, ...] = ()
    with problems.gather():
        data = read(experiment, screen)
        pieces = data.basin, data.forcing, data.observed
        data = controlled(data, experiment.quality)
        pieces, findings = (data.basin, data.forcing, data.observed), data.findings
        plan_all(manifest, data)
        load_climates(experiment, data, screen)
    basin, weather, observed = pieces or _pieces(experiment, problems)
    forcing = weather.during(span) if weather else None
    records: dict[str, Mapping[str, Floats]] = {}
    if isinstance(experiment.forcing, RecordKeeper):
        with problems.gather():
            records = dict(experiment.forcing.records(basin or _stand_in(experiment), span))
    elif basin and forcing:
        shares = basin.area[None] / basin.area.sum()
        records = {name: {"the basin": each.mean(shares)[:, 0]} for name, each in forcing.variables.items()}
    if not (basin and forcing):
        problems += unit_problems(records)
    gauges = zip((basin or _stand_in(experiment)).gauges, observed[-len(span) :].T, strict=True)
    records["discharge"] = {gauge.name: flow for gauge, flow in gauges if np.isfinite(flow).any()}
    return _Read(basin, forcing, records, findings)


def _pieces(experiment: Experiment, problems: Problems) -> _Pieces:
    """Each is read just as a run reads it, so that a problem met twice is told once."""
    periods, basin, forcing = experiment.periods, None, None
    whole = Period((periods.warm_up or year_before(periods.span)).start, periods.span.end)
    with problems.gather():
        basin = load_basin_of(experiment)
    place = basin or _stand_in(experiment)
    observed: Floats = np.full((len(whole), len(place.gauges)), np.nan)
    with problems.gather():
        observed = load_discharge(experiment, place, whole)
    with problems.gather():
        if basin or isinstance(experiment.forcing, RecordKeeper):
            forcing = load_weather(experiment.forcing, place, periods.span, whole)
        if basin and forcing:
            controlled(Data(basin, forcing, observed, periods, {}), experiment.quality)
    return basin, forcing, observed


def _stand_in(experiment: Experiment) -> Basin:
    """Lets the tables be read while the real basin cannot be built."""
    gauges = tuple(Gauge(name, 0) for name in experiment.gauges or ["outlet"])
    return evolve(band_basin(np.zeros(1), np.ones(1), latitude=0.0), gauges=gauges)


def _unconfirmed(manifest: Manifest) -> Iterator[str]:
    if lines := [str(number) for number, line in enumerate(manifest.text.splitlines(), 1) if f" # {CONFIRM}:" in line]:
        yield f"{manifest.path.name} has {CONFIRM} marks (line {', '.join(lines)}); check and unmark each"


def _size(basin: Basin) -> str:
    area = basin.area.sum()
    return (
        f"The basin covers {area / 1e6:,.1f} km² in {basin.cells:,} {'cells' if basin.grid else 'bands'} from "
        f"{basin.elevation.min():,.0f} to {basin.elevation.max():,.0f} m; "
        f"{basin.area @ basin.glacier / area:.0%} is glacier."
    )


def _gaps(discharge: Mapping[str, Floats], periods: Mapping[str, Period], span: Period) -> Iterator[str]:
    for gauge, flow in discharge.items():
        for name, period in periods.items():
            gaps = np.isnan(flow) & period.holds(span.days)
            missing = f"; it is missing {which_days(gaps, span.days)}" if gaps.any() else ""
            yield f"Gauge {gauge} has flow on {len(period) - gaps.sum():,} of {len(period):,} {name} days{missing}."


def _ratios(basin: Basin, forcing: Forcing, discharge: Mapping[str, Floats]) -> Iterator[str]:
    precipitation = forcing["precipitation"].mean(basin.shares)
    for at, gauge in enumerate(basin.gauges):
        if (flow := discharge.get(gauge.name)) is None or not (rain := precipitation[np.isfinite(flow), at].mean()):
            continue
        runoff = np.nanmean(to_depth(flow, basin.gauge_area[at]))
        yield (
            f"Gauge {gauge.name} has a runoff ratio of {runoff / rain:.2f}: {DAYS_PER_YEAR * runoff:,.0f} mm a year "
            f"from {DAYS_PER_YEAR * rain:,.0f} mm of precipitation, on its observed days."
        )


def _heights(basin: Basin, forcing: Forcing) -> Iterator[tuple[str, bool]]:
    """Each finding, and whether it is doubtful."""
    tops = {name: forcing[name].elevation.max() for name in ("precipitation", "temperature")}
    for top in dict.fromkeys(tops.values()):
        above, far = (np.average(basin.elevation > top + rise, weights=basin.area) for rise in (0, FAR_ABOVE_M))
        variables = " and ".join(name for name, height in tops.items() if height == top)
        found = f"{above:.0%} of the basin lies above the highest station or grid box with {variables} ({top:,.0f} m)."
        if far > 0.5:
            yield (
                f"{found} Most lies over {FAR_ABOVE_M:,} m higher, so the calibrated gradients decide its weather.",
                True,
            )
        else:
            yield found, False
