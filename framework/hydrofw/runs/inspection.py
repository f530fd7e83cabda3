"""Everything that is wrong or doubtful about a manifest and its data, at once, with nothing fitted."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from attrs import evolve, frozen

from hydrofw.basin.bands import band_basin
from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.basin import Basin, Gauge
from hydrofw.contracts.errors import Problems
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.period import Period
from hydrofw.contracts.screen import SILENT, Screen
from hydrofw.contracts.sources import RecordKeeper, Records
from hydrofw.fitting.planning import plan_all
from hydrofw.inputs.loading import Data, controlled, load_basin_of, load_discharge, load_weather, read, year_before
from hydrofw.io.spells import which_days
from hydrofw.manifest.document import CONFIRM
from hydrofw.manifest.experiment import Experiment, Periods
from hydrofw.manifest.reading import Manifest, read_manifest
from hydrofw.quality.balance import balance_of
from hydrofw.quality.catchment import catchments
from hydrofw.quality.findings import Finding, sentences
from hydrofw.quality.units import unit_problems
from hydrofw.scenarios.climates import load_climates

FAR_ABOVE_M = 1000
_Pieces = tuple[Basin | None, Forcing | None, Floats]
"""The basin, the weather and the discharge [day, gauge], as far as they could be read."""


@frozen
class Inspection:
    problems: tuple[str, ...]
    """What would stop a run."""
    warnings: tuple[str, ...]
    """What would not, but deserves a look."""
    facts: tuple[str, ...]
    page: Path
    """Pictures of the basin and of the data's coverage."""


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
        (basin, forcing, observed), findings = _read(checked, problems, screen)
        forcing, observed = forcing and forcing.during(periods.span), observed[-len(periods.span) :]
        records = _records(checked.experiment, (basin, forcing, observed), problems)
    warnings = [*sentences(findings), *_unconfirmed(checked)]
    facts = [*([_size(basin), *basin.notes] if basin else []), *_gaps(records["discharge"], periods)]
    if basin and forcing:
        facts += [*forcing.notes, *_ratios(basin, forcing, observed)]
        for finding, doubtful in _heights(basin, forcing):
            (warnings if doubtful else facts).append(finding)
    page = Path(out or Path("runs", checked.path.stem), "check.html")
    found = Inspection(tuple(dict.fromkeys(problems)), tuple(warnings), tuple(facts), page)
    with screen.task("drawing"):
        texts = found.problems, found.warnings, found.facts
        write_check(page, checked.experiment.name, *texts, basin, records, periods.scored, periods.span)
    return found


def _read(manifest: Manifest, problems: Problems, screen: Screen) -> tuple[_Pieces, tuple[Finding, ...]]:
    """As a run does; and where that fails, piece by piece, so that one problem hides no other."""
    experiment, data = manifest.experiment, None
    with problems.gather():
        data = read(experiment, screen)
        data = controlled(data, experiment.quality)
        plan_all(manifest, data)
        load_climates(manifest, data, screen)
    return ((data.basin, data.forcing, data.observed), data.findings) if data else (_pieces(experiment, problems), ())


def _records(experiment: Experiment, pieces: _Pieces, problems: Problems) -> Records:
    """The series to draw: as measured where the provider can tell, and else the basin's means."""
    basin, forcing, observed = pieces
    records: Records = {}
    if isinstance(experiment.forcing, RecordKeeper):
        with problems.gather():
            records = experiment.forcing.records(basin or _stand_in(experiment), experiment.periods.span)
    elif basin and forcing:
        shares = basin.area[None] / basin.area.sum()
        records = {name: {"the basin": each.mean(shares)[:, 0]} for name, each in forcing.variables.items()}
    if not (basin and forcing):
        problems += unit_problems(records)
    gauges = zip((basin or _stand_in(experiment)).gauges, observed.T, strict=True)
    return {**records, "discharge": {gauge.name: flow for gauge, flow in gauges if np.isfinite(flow).any()}}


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


def _gaps(discharge: Mapping[str, Floats], periods: Periods) -> Iterator[str]:
    days = periods.span.days
    for gauge, flow in discharge.items():
        for name, period in periods.scored.items():
            gaps = np.isnan(flow) & period.holds(days)
            missing = f"; it is missing {which_days(gaps, days)}" if gaps.any() else ""
            yield f"Gauge {gauge} has flow on {len(period) - gaps.sum():,} of {len(period):,} {name} days{missing}."


def _ratios(basin: Basin, forcing: Forcing, observed: Floats) -> Iterator[str]:
    for river in catchments(basin, forcing, observed).values():
        if (balance := balance_of(river)) and balance.precipitation:
            yield f"Gauge {river.gauge} has a runoff ratio of {balance.ratio:.2f}: {balance}."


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
