"""Taking up a finished run again, and joining other weather to its own."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path

import numpy as np
from attrs import evolve

from hydrofw.contracts.basin import Basin
from hydrofw.contracts.errors import InputError
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.period import Period
from hydrofw.manifest.document import as_toml
from hydrofw.manifest.experiment import Experiment
from hydrofw.manifest.reading import Manifest, parse_manifest
from hydrofw.physics.options import SurfaceOptions
from hydrofw.store.inputs import load_inputs
from hydrofw.store.run import Run
from hydrofw.workflow.fitting.fitted import Fleet
from hydrofw.workflow.fitting.fleet import load_fleet
from hydrofw.workflow.inputs.loading import Data, with_warm_up, year_before

ALL_TIME = Period(date(1850, 1, 1), date(2250, 12, 31))


def reopen(
    folder: Path | str, overrides: Mapping[str, object] | None = None, weather: Sequence[Path | str] = ()
) -> tuple[Manifest, Data, Fleet]:
    """The run's manifest, data and fitted models. `weather` files take the place of the forcing's, in order."""
    run = Run(Path(folder))
    stored = run.record["manifest"]
    settings = stored["set"] | {key: as_toml(value) for key, value in (overrides or {}).items()}
    manifest = parse_manifest(stored["text"], Path(stored["path"]), settings, stored["only"])
    if weather:
        keys = [key for key in manifest.files if key.startswith("forcing.")]
        if len(keys) != len(weather):
            raise InputError(f"--weather: found {len(weather)} file(s); give one for each of {', '.join(keys)}")
        settings |= {key: as_toml(Path(file).resolve()) for key, file in zip(keys, weather, strict=True)}
        manifest = parse_manifest(stored["text"], Path(stored["path"]), settings, stored["only"])
    data = Data(run.basin, *load_inputs(run.file("inputs.npz")), manifest.experiment.periods, {})
    if run.record["format"] == 1:
        manifest = _from_format_1(manifest)
    return manifest, data, load_fleet(manifest, run.basin, run.folder)


def _from_format_1(manifest: Manifest) -> Manifest:
    """In that format, all physical models were fitted on elevation steps of 100 m unless told otherwise."""
    stepped = {
        name: evolve(model, elevation_step_m=model.elevation_step_m or 100)
        for name, model in manifest.models.items()
        if isinstance(model, SurfaceOptions)
    }
    return evolve(manifest, models={**manifest.models, **stepped})


def newest_weather(experiment: Experiment, basin: Basin, start: date = ALL_TIME.start) -> Forcing:
    """All that the forcing's files hold today."""
    return experiment.forcing.load(basin, Period(start, ALL_TIME.end))


def continued(earlier: Forcing, later: Forcing) -> Forcing | None:
    """The earlier weather up to where the later starts, then the later; nothing if they do not fit together."""
    kept = (later.period.start - earlier.period.start).days
    if not _same_sources(earlier, later) or not 0 <= kept <= len(earlier.days):
        return None
    values = {name: np.vstack([each.values[:kept], later[name].values]) for name, each in earlier.variables.items()}
    return earlier.with_values(np.concatenate([earlier.days[:kept], later.days]), values)


def _same_sources(first: Forcing, second: Forcing) -> bool:
    """Judged by their places, since their names may come from their files'."""
    return first.variables.keys() == second.variables.keys() and all(
        np.array_equal(each.elevation, second[name].elevation) and np.array_equal(each.index, second[name].index)
        for name, each in first.variables.items()
    )


def led_in(own: Forcing, other: Forcing) -> Forcing:
    """Other weather with a warm-up: the run's own days if it starts within or right after them, else its first year."""
    if _same_sources(own, other):
        other = own.with_values(other.days, {name: each.values for name, each in other.variables.items()})
    return continued(own, other) or with_warm_up(other, year_before(other.period).start)
