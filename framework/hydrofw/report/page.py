"""The report of a run. Each section is a function of the run folder alone."""

from collections.abc import Callable
from pathlib import Path

from hydrofw.contracts.errors import InputError, suggest
from hydrofw.report import (
    answer,
    calibration,
    design,
    floods,
    forecasts,
    glaciers,
    hydrographs,
    hydropower,
    maps,
    notes,
    observations,
    outlook,
    overview,
    provenance,
    quality,
    regime,
    regulation,
    scenarios,
    studies,
    verdict,
    water,
)
from hydrofw.report.excerpt import Excerpt
from hydrofw.report.layout import Section
from hydrofw.report.rendering import write_page
from hydrofw.store.run import Run

SECTIONS: tuple[Callable[[Run], Section | None], ...] = (
    quality.quality,
    overview.overview,
    answer.answer,
    verdict.verdict,
    notes.notes,
    maps.basin,
    hydrographs.hydrographs,
    regime.regime,
    floods.floods,
    forecasts.forecasts,
    outlook.seasons,
    forecasts.bands,
    studies.record_length,
    design.design,
    hydropower.hydropower,
    scenarios.scenarios,
    regulation.regulation,
    water.components,
    water.balance,
    maps.maps,
    glaciers.glaciers,
    observations.observations,
    calibration.calibration,
    calibration.parameters,
    studies.sensitivity,
    provenance.provenance,
)


def write_report(run: Run, gauge: str | None = None) -> Path:
    """Do what `hydrofw report` does: draw the run's report, or a page for one of its gauges, into its folder."""
    if gauge is not None and gauge not in run.gauges:
        raise InputError(f"{run.folder}: there is no gauge {gauge!r}; {suggest(gauge, run.gauges)}")
    path, title = run.report, run.record["name"]
    if gauge:
        path, title = path.with_name(f"report-{gauge}.html"), f"{title}: {gauge}"
    shown, subtitle = (
        Excerpt(run.folder, gauge),
        f"Daily river flow, simulated by hydrofw on {run.record['created'][:10]}",
    )
    write_page(path, title, subtitle, [build(shown) for build in SECTIONS])
    return path
