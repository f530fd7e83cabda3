"""Spreading the evaluations of a slow model over workers.

No plugin is sent: it may hold an open file, or come from a local Python file. Each worker reads the manifest and
prepares its own.
"""

import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path

from attrs import evolve, field, frozen

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.digest import digest, source_digest
from hydrofw.contracts.errors import InputError
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.protocols import BatchSimulator, ProcessModel, Simulator
from hydrofw.fitting.parameter_sets import Outputs, joined, run_sets
from hydrofw.fitting.planning import Plan
from hydrofw.fitting.regulated import regulated
from hydrofw.inputs.loading import Data, load
from hydrofw.manifest.reading import Manifest, parse_manifest
from hydrofw.workers import Failure, Pool, open_pool


@frozen
class Recipe:
    """What a worker needs to prepare a model, and to know that it has the same one."""

    text: str
    path: Path
    overrides: tuple[tuple[str, str], ...]
    model: str
    fingerprint: str
    occasion: str = field(factory=lambda: uuid.uuid4().hex)
    """Keeps a long-lived worker from reusing the model that it prepared for an earlier run."""


@contextmanager
def spread(
    plans: Mapping[str, Plan], manifest: Manifest, data: Data, workers: int | None, scheduler: str | None
) -> Iterator[Mapping[str, Plan]]:
    """The plans, with workers if any are asked for. A model with a batched path is faster without them."""
    if workers is None and not scheduler:
        yield plans
        return
    overrides = tuple(manifest.overrides.items())
    recipes = [
        Recipe(manifest.text, manifest.path, overrides, name, _fingerprint(manifest, data, name))
        for name, plan in plans.items()
        if not isinstance(plan.simulator, BatchSimulator)
    ]
    with open_pool(workers, scheduler) as pool:
        runners = {recipe.model: partial(_run_on, pool, recipe) for recipe in recipes}
        yield {name: evolve(plan, runner=runners.get(name)) for name, plan in plans.items()}


def _fingerprint(manifest: Manifest, data: Data, name: str) -> str:
    code = source_digest(manifest.plugins[manifest.key_of(name)].package)
    # Rounded, since another processor may differ in the last digits of what is derived, such as evaporation.
    sums = [f"{each.values.sum():.8g}" for each in data.forcing.variables.values()]
    return digest(manifest.models[name], code, sums, data.basin.cells)


def _run_on(pool: Pool, recipe: Recipe, members: Floats, forcing: Forcing, wanted: Collection[str]) -> Outputs:
    """`forcing` is the run's weather from its first day."""
    runs: dict[int, Outputs] = {}
    for position, outputs in pool.each(partial(_run_one, recipe, len(forcing.days), tuple(wanted)), list(members)):
        if isinstance(outputs, Failure):
            raise OSError(f"{recipe.model}, with the parameters {members[position].tolist()}: {outputs.problem}")
        runs[position] = outputs
    return joined([runs[position] for position in range(len(members))])


def _run_one(recipe: Recipe, days: int, wanted: tuple[str, ...], member: Floats) -> Outputs:
    simulator, forcing = _prepared(recipe, days)
    return run_sets(simulator, member[None], forcing, wanted)


@lru_cache(maxsize=1)
def _prepared(recipe: Recipe, days: int) -> tuple[Simulator, Forcing]:
    manifest = parse_manifest(recipe.text, recipe.path, dict(recipe.overrides), [recipe.model], need_files=True)
    data, model = load(manifest.experiment), manifest.models[recipe.model]
    if _fingerprint(manifest, data, recipe.model) != recipe.fingerprint:
        raise InputError("a worker has other code or files for this model; install the same everywhere and restart it")
    assert isinstance(model, ProcessModel)
    return regulated(model.prepare(data.basin), data.regulation), data.forcing.rows(slice(days))
