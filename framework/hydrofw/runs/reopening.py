"""Taking up a finished run again."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from attrs import evolve

from hydrofw.contracts.errors import InputError
from hydrofw.fitting.fitted import FittedModels
from hydrofw.fitting.regulated import with_regulation
from hydrofw.fitting.storage import load_models
from hydrofw.inputs.loading import Data
from hydrofw.manifest.document import as_overrides, as_toml, parse
from hydrofw.manifest.reading import Manifest, parse_manifest, plugin_files
from hydrofw.regulation.operation import load_regulation
from hydrofw.regulation.records import stored_records
from hydrofw.runs.migrations import migrated_manifest
from hydrofw.store.consent import require_consent
from hydrofw.store.inputs import load_inputs
from hydrofw.store.run import Run
from hydrofw.store.whereabouts import manifest_path

FULLER = "operations/run"
"""A copy of the run that goes on forecasting after `--only` has run a part of its manifest."""


def reopen(
    folder: Path | str,
    overrides: Mapping[str, object] | None = None,
    weather: Sequence[Path | str] = (),
    *,
    trust_plugins: bool = False,
    run: Run | None = None,
) -> tuple[Manifest, Data, FittedModels]:
    """The manifest, data and fitted models of the folder's run, or of another `run` that is kept within it."""
    run = run or Run(Path(folder))
    manifest = stored_manifest(Path(folder), run, overrides, weather, trust_plugins=trust_plugins)
    inputs, experiment = run.file("inputs.npz"), manifest.experiment
    data = Data(run.basin, *load_inputs(inputs), experiment.periods, {})
    data = evolve(data, regulation=load_regulation(experiment, run.basin, stored_records(inputs)))
    return manifest, data, with_regulation(load_models(manifest, run), data.regulation)


def stored_manifest(
    folder: Path,
    run: Run,
    overrides: Mapping[str, object] | None = None,
    weather: Sequence[Path | str] = (),
    *,
    trust_plugins: bool = False,
) -> Manifest:
    """`weather` files take the place of the forcing's, in order."""
    stored, path = run.record["manifest"], manifest_path(folder, run.record)
    settings = stored["set"] | as_overrides(overrides)
    if not trust_plugins:
        require_consent(folder, plugin_files(parse(stored["text"], settings, path), path))
    manifest = parse_manifest(stored["text"], path, settings, stored["only"])
    if weather:
        keys = [key for key in manifest.files if key.startswith("forcing.")]
        if len(keys) != len(weather):
            raise InputError(f"--weather: found {len(weather)} file(s); give one for each of {', '.join(keys)}")
        settings |= {key: as_toml(Path(file).resolve()) for key, file in zip(keys, weather, strict=True)}
        manifest = parse_manifest(stored["text"], path, settings, stored["only"])
    return migrated_manifest(manifest, run)


def forecasting_run(folder: Path) -> Run:
    """The run that daily forecasts come from."""
    run = Run(folder)
    return Run(run.file(f"{FULLER}/run.json").parent) if run.has(f"{FULLER}/run.json") else run
