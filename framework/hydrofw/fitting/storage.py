"""Fitting the manifest's models in turn, or taking them from the run folder when nothing has changed."""

import shutil
import tempfile
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from attrs import evolve

from hydrofw.contracts.digest import digest
from hydrofw.contracts.errors import InputError, located
from hydrofw.contracts.learning import Context, Inputs, Training
from hydrofw.contracts.protocols import LearnedModel, ProcessModel, Simulator
from hydrofw.contracts.screen import Screen
from hydrofw.fitting.calibrating import calibrate
from hydrofw.fitting.evidence import other_evidence
from hydrofw.fitting.fitted import Calibrated, Fitted, FittedModels, Learned, cross_validated, predict_all
from hydrofw.fitting.planning import Plan
from hydrofw.fitting.regulated import training_below, with_regulation
from hydrofw.inputs.loading import Data
from hydrofw.manifest.reading import Manifest, members_of
from hydrofw.store.folder import Folder
from hydrofw.store.run import Run

Record = dict[str, Any]


def fit_all(manifest: Manifest, data: Data, plans: Mapping[str, Plan], folder: Folder, screen: Screen) -> FittedModels:
    models: dict[str, Fitted] = {}
    data, seed, forecast = data.for_fitting, manifest.experiment.seed, manifest.experiment.forecast
    horizon, blind = (forecast.horizon, forecast.mode == "none") if forecast else (0, True)
    for name, model in manifest.models.items():
        key, place, members = manifest.key_of(name), f"models/{name}", members_of(model)
        settings: tuple[object, ...] = (horizon, blind)
        if name in plans:  # the space holds the priors, which are data and so not in the code's fingerprint
            settings = (manifest.calibrations[name], manifest.code("calibration"), plans[name].space)
        fingerprint = digest(model, manifest.code(key), settings, seed, data, [models[m].fingerprint for m in members])
        if stored := folder.recall(f"{place}/fit.json", fingerprint):
            screen.say(f"{name}: unchanged, so not fitted again")
        else:
            own = Folder(folder.root)
            with located(key), screen.task(name) as progress:
                if isinstance(model, ProcessModel):
                    record = calibrate(plans[name], seed, fingerprint, own, place, progress)
                else:
                    context = Context(seed, progress, horizon=horizon, blind=blind)
                    training, below = training_below(data.regulation, model, _training(data, models, members))
                    record = _train(model, training, context, own, place)
                    record |= below | {"notes": record["notes"] + below.get("notes", [])}
            record = _identity(manifest, name) | record
            stored = {"fingerprint": fingerprint, "record": record, "files": {**own.written}}
            own.json(f"{place}/fit.json", stored)
            for note in record["notes"]:
                screen.say(f"{name}: {note}")
        folder.written.update(stored["files"])
        folder.keep(f"{place}/fit.json")
        models[name] = _revive(model, stored, folder.root / place, plans[name].simulator if name in plans else None)
        models = dict(with_regulation(models, data.regulation))
    return models


def load_models(manifest: Manifest, run: Run) -> FittedModels:
    """The models as a finished run fitted them."""
    models = {}
    for name, model in manifest.models.items():
        path = run.file(f"models/{name}/fit.json")
        if "record" not in (stored := Folder(run.source).recall(f"models/{name}/fit.json") or {}):
            raise InputError(f"{path.parent}: its files are damaged or missing; `hydrofw run` makes them again")
        simulator = model.prepare(run.basin) if isinstance(model, ProcessModel) else None
        models[name] = _revive(model, stored, path.parent, simulator)
    return models


def _identity(manifest: Manifest, name: str) -> Record:
    plugin = manifest.plugins[manifest.key_of(name)]
    record = {"use": plugin.name, "members": list(members_of(manifest.models[name]))}
    if name not in manifest.calibrations:
        return record | {"kind": "combiner" if plugin.kind == "combiner" else "learned"}
    optimiser = manifest.plugins.get(f"calibration.{name}.optimiser", manifest.plugins["calibration.optimiser"])
    return record | {"kind": "process", "optimiser": optimiser.name}


def _revive(model: Any, stored: Record, place: Path, simulator: Simulator | None) -> Fitted:
    record = dict(stored["record"])
    values, sets = record.pop("values", {}), record.pop("parameter_sets", ())
    record.pop("other_sets", None)  # formats 1 and 2 kept sets that fitted nearly as well, which are no posterior
    if simulator:
        values = {each.name: each.neutral for each in simulator.space.parameters if each.neutral is not None} | values
    sets = [values | each for each in sets]
    revived = Calibrated(simulator, values, parameter_sets=sets) if simulator else Learned(model.load(place / "fitted"))
    return Fitted(revived, tuple(record["members"]), record, stored["fingerprint"])


def _training(data: Data, models: FittedModels, members: tuple[str, ...]) -> Training:
    flows = predict_all(cross_validated(_with_members(models, members)), data.basin, data.forcing)
    inputs = Inputs(data.basin, data.forcing, {member: flows[member] for member in members})
    targets = data.observed_in("calibration"), data.observed_in("validation")
    return Training(inputs, *targets, other_evidence=other_evidence(models, members))


def _with_members(models: FittedModels, names: Iterable[str]) -> FittedModels:
    return {needed: models[needed] for name in names for needed in (*_with_members(models, models[name].members), name)}


def _train(model: LearnedModel, training: Training, context: Context, folder: Folder, place: str) -> Record:
    notes: list[str] = []
    getattr(model, "warm_up", lambda: None)()
    started = time.perf_counter()
    predictor = model.fit(training, evolve(context, note=notes.append))
    seconds = time.perf_counter() - started
    shutil.rmtree(folder.root / place / "fitted", ignore_errors=True)  # an interrupted run's, which `load` would see
    with tempfile.TemporaryDirectory(dir=folder.root) as scratch:
        predictor.save(Path(scratch))
        (folder.root / place / "fitted").mkdir(parents=True, exist_ok=True)
        for file in sorted(filter(Path.is_file, Path(scratch).rglob("*"))):
            with folder.file(f"{place}/fitted/{file.relative_to(scratch).as_posix()}") as path:
                shutil.move(file, path)
    return {"fit_seconds": seconds, "notes": notes}
