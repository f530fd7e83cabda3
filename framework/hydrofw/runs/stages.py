"""The stages of a run, from fitting to scenarios."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from threadpoolctl import threadpool_limits

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.flows import Flows
from hydrofw.contracts.screen import Screen
from hydrofw.design.writing import Design, design_models, write_design, write_series_tables
from hydrofw.evaluation.evaluating import predictions, write_inputs, write_intervals, write_simulations
from hydrofw.evaluation.scoring import Scores
from hydrofw.evaluation.structures import write_structures
from hydrofw.fitting.fitted import FittedModels, cross_validated, predict_all
from hydrofw.fitting.planning import plan_all
from hydrofw.fitting.regulated import with_regulation
from hydrofw.fitting.sensitivity import require_salib, write_sensitivity
from hydrofw.fitting.spreading import spread
from hydrofw.fitting.storage import fit_all
from hydrofw.forecasting.chain import ForecastChain
from hydrofw.forecasting.hindcast import write_hindcast
from hydrofw.forecasting.weather import load_weather_forecasts
from hydrofw.inputs.loading import Data
from hydrofw.manifest.experiment import Experiment
from hydrofw.manifest.reading import Manifest
from hydrofw.quality import findings
from hydrofw.scenarios.climates import load_climates
from hydrofw.scenarios.writing import write_scenarios
from hydrofw.store.folder import Folder
from hydrofw.store.staging import next_run


@contextmanager
def staged_run(
    manifest: Manifest, data: Data, root: Path, workers: int | None, scheduler: str | None, screen: Screen
) -> Iterator[tuple[Folder, FittedModels, list[str]]]:
    """A folder with every stage's results, its models and notes. It becomes the root's run if the block succeeds."""
    experiment, forecast = manifest.experiment, manifest.experiment.forecast
    archive = load_weather_forecasts(forecast, data.basin) if forecast else None
    if experiment.sensitivity:
        require_salib()
    climates = load_climates(manifest, data, screen)

    with screen.task("preparing the models"):
        prepared = plan_all(manifest, data)
    with (
        spread(prepared, manifest, data, workers, scheduler) as plans,
        next_run(root) as folder,
        threadpool_limits(1, "blas"),  # the matrices are small, and on a busy machine BLAS threads crawl
    ):
        models = fit_all(manifest, data, plans, folder, screen)
        with screen.task("simulating and scoring"):
            flows = predict_all(models, data.basin, data.forcing)
            write_inputs(data, folder)
            folder.table("quality.csv", findings.table(data.findings))
            scores = write_simulations(manifest, data, flows, folder)
            designs = _write_intervals_and_design(experiment, models, data, flows, folder, scores)
            shortfalls = write_structures(data, models, flows, folder)
        for note in shortfalls:
            screen.say(note)
        scores.notes.extend(shortfalls)
        if forecast:
            chain = ForecastChain(manifest, archive, data.for_fitting, models, folder, screen)
            scores.extend(write_hindcast(chain, data, flows, manifest.metrics))
        scores.write(folder)
        if experiment.sensitivity:
            write_sensitivity(experiment.sensitivity, plans, experiment.seed, folder, screen)
        if climates or experiment.sensitivity:
            by_rule = with_regulation(models, data.regulation and data.regulation.by_rule())
            write_scenarios(climates, designs, data, by_rule, folder, screen)
        yield folder, models, scores.notes


def _write_intervals_and_design(
    experiment: Experiment, models: FittedModels, data: Data, flows: Mapping[str, Flows], folder: Folder, scores: Scores
) -> dict[str, Design]:
    forcing = data.for_fitting.forcing
    known = flows if len(forcing.days) == len(data.forcing.days) else None
    held_out = predict_all(cross_validated(models), data.basin, forcing, known)
    chosen = design_models(models, data, held_out)
    ensembles: dict[str, tuple[str, Floats]] = {}
    for name, prediction in predictions(experiment.postprocessing, models, data, flows, held_out):
        scores.extend(write_intervals(name, prediction, flows[name], data, folder))
        own = zip(data.gauges, prediction.members.transpose(2, 0, 1), strict=True)
        ensembles |= {gauge: (name, members) for gauge, members in own if chosen.get(gauge) == name}
    write_series_tables(data, flows, folder)
    designs, notes = write_design(experiment, data, ensembles, folder)
    scores.notes.extend(notes)
    return designs
