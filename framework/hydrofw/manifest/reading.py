"""From a manifest file to a checked experiment."""

import graphlib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from hydrofw.contracts.digest import files_of, source_digest
from hydrofw.contracts.errors import InputError, Problems, suggest
from hydrofw.contracts.protocols import RECOMMENDED, Combiner, Dataset, LearnedModel, Metric, ProcessModel
from hydrofw.manifest.calibration import Calibration
from hydrofw.manifest.document import as_overrides, parse, read_text
from hydrofw.manifest.experiment import Experiment
from hydrofw.manifest.structuring import Structurer, options_of
from hydrofw.registry import Plugin, Registry, discover

Model = ProcessModel | LearnedModel
MODEL_TABLES = {"models": Model, "combiners": Combiner}
TAKEN = ("date", "year", "month", "observed", "climatology", "persistence", *options_of(Calibration))
FILE_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w([\w .()+-]{0,62}[\w)])?", re.IGNORECASE)
LONGEST_NAME_BYTES = 240
"""In UTF-8. File systems allow 255, and an ending must fit too."""


@frozen
class Manifest:
    """An experiment, and how it came about."""

    path: Path
    text: str
    overrides: Mapping[str, str]
    only: tuple[str, ...]
    experiment: Experiment
    models: Mapping[str, Model]
    """The chosen models and combiners, each after its members."""
    calibrations: Mapping[str, Calibration]
    """For each process model."""
    metrics: Mapping[str, Metric]
    files: Mapping[str, Path]
    """By dotted key."""
    plugins: Mapping[str, Plugin]
    """By dotted key."""
    broken: tuple[str, ...]

    def code(self, key: str = "") -> list[str]:
        """Fingerprints of the core's code, and of that of the plugins used under a key."""
        used = {plugin.package for at, plugin in self.plugins.items() if not key or f"{at}.".startswith(f"{key}.")}
        return [source_digest(package) for package in sorted({"hydrofw", *used})]

    def key_of(self, model: str) -> str:
        return f"{'combiners' if model in self.experiment.combiners else 'models'}.{model}"


def members_of(model: object) -> tuple[str, ...]:
    return tuple(getattr(model, "members", ()))


def read_manifest(
    path: Path | str, overrides: Mapping[str, object] | None = None, only: Sequence[str] = ()
) -> Manifest:
    """Raises InputError with every problem that shows without opening the data files."""
    names = [only] if isinstance(only, str) else only
    return parse_manifest(read_text(Path(path)), Path(path).resolve(), as_overrides(overrides), names, need_files=True)


def parse_manifest(
    text: str, path: Path, overrides: Mapping[str, str], only: Sequence[str], need_files: bool = False
) -> Manifest:
    document, problems = parse(text, overrides, path), Problems()
    if "basins" in document:
        raise InputError(f"{path}: it has many basins; give it to `hydrofw batch` or `hydrofw train`")
    structurer = Structurer(path.parent, discover(plugin_files(document, path)))
    tables = {name: structurer.build(dict, document.pop(name, {}), name) for name in (*MODEL_TABLES, "calibration")}
    _add_recommended_set(structurer, tables["models"], tables["combiners"])
    names = [name for table in MODEL_TABLES for name in tables[table]]
    specific = {name: tables["calibration"].pop(name) for name in names if name in tables["calibration"]}
    shared = tables["calibration"]

    retired = list(_take_retired_keys(structurer.registry, tables))
    problems += retired if need_files else []  # the manifest of a stored run may still have them
    with problems.gather():
        experiment = structurer.build(Experiment, document | {"calibration": shared}, "")
    with problems.gather():
        models = _models(structurer, tables, only or names)
    if need_files:
        missing = {key: file for key, file in structurer.files.items() if not (file.exists() or files_of(file))}
        problems += [f"{key}: there is no file {file}; {_nearest(file)}" for key, file in missing.items()]
    problems.raise_any()

    process = [name for name, model in models.items() if isinstance(model, ProcessModel)]
    calibrations = dict.fromkeys(process, experiment.calibration)
    for name in specific.keys() & models.keys():
        with problems.gather():
            if name not in process:
                raise InputError(f"calibration.{name}: only a process model is calibrated; set a learner's own options")
            table = shared | structurer.build(dict, specific[name], f"calibration.{name}")
            calibrations[name] = structurer.build(Calibration, table, f"calibration.{name}")
    with problems.gather():
        wanted = enumerate(experiment.evaluation.metrics)
        metrics = structurer.each({name: (Metric, name, f"evaluation.metrics.{at}") for at, name in wanted})
    chosen = {table: {name: models[name] for name in models if name in tables[table]} for table in MODEL_TABLES}
    experiment = evolve(experiment, name=experiment.name or path.stem, **chosen)
    problems += _unfit_names(experiment, names)
    problems += _contradictions(experiment, calibrations)
    problems.raise_any()
    found = structurer.files, structurer.plugins, structurer.registry.broken
    return Manifest(path, text, dict(overrides), tuple(only), experiment, models, calibrations, metrics, *found)


def plugin_files(document: Mapping[str, Any], path: Path) -> tuple[Path, ...]:
    """The Python files that reading this manifest runs."""
    return tuple(Structurer(path.parent).build(tuple[Path, ...], document.get("plugins", []), "plugins"))


def _add_recommended_set(structurer: Structurer, models: dict[str, Any], combiners: dict[str, Any]) -> None:
    """Where no table names a plugin, RECOMMENDED runs. Its members need no table, or one with options alone."""
    if not any(not isinstance(table, dict) or "use" in table for table in (*models.values(), *combiners.values())):
        combiners[RECOMMENDED] = {"use": RECOMMENDED} | combiners.get(RECOMMENDED, {})
    for name, table in combiners.items():
        if RECOMMENDED in (table, isinstance(table, dict) and table.get("use")):
            for member in members_of(structurer.build(Combiner, table, f"combiners.{name}")):
                known = member in structurer.registry.named("model") and member not in combiners
                if known and isinstance(models.setdefault(member, {}), dict):
                    models[member].setdefault("use", member)


def _take_retired_keys(registry: Registry, tables: Mapping[str, Mapping[str, Any]]) -> Iterable[str]:
    """Removes the options that a plugin lists in `retired`, and gives the upgrade step for each."""
    for table, kind in (("models", "model"), ("combiners", "combiner")):
        for name, keys in tables[table].items():
            if isinstance(keys, dict) and (plugin := registry.named(kind).get(str(keys.get("use")))):
                for key, step in getattr(plugin.factory, "retired", {}).items():
                    yield from [f"{table}.{name}.{key}: {step}"] if keys.pop(key, None) is not None else []


def _models(structurer: Structurer, tables: Mapping[str, Mapping[str, Any]], wanted: Sequence[str]) -> dict[str, Model]:
    """The wanted ones and their members. No plugin is looked up for the others."""
    items = {
        name: (kind, value, f"{table}.{name}")
        for table, kind in MODEL_TABLES.items()
        for name, value in tables[table].items()
    }
    built: dict[str, Model] = {}
    problems, pending, seen = Problems(), [(name, "--only") for name in wanted], set()
    for name, asker in pending:
        if name not in items:
            problems.append(f"{asker}: there is no model or combiner {name[:80]!r}; {suggest(name, items)}")
        elif name not in seen:
            seen.add(name)
            with problems.gather():
                built[name] = structurer.build(*items[name])
                pending += [(member, items[name][2]) for member in members_of(built[name])]
    problems.raise_any()
    try:
        order = graphlib.TopologicalSorter({name: members_of(built[name]) for name in items if name in built})
        return {name: built[name] for name in order.static_order()}
    except graphlib.CycleError as error:
        raise InputError(f"combiners: {' needs '.join(reversed(error.args[1]))}; break the circle") from None


def _nearest(file: Path) -> str:
    beside = [each.name for each in file.parent.glob(f"*{file.suffix}")][:20]
    return suggest(file.name, beside) if beside else "paths are relative to the manifest"


def _unfit_names(experiment: Experiment, models: Sequence[str]) -> Iterable[str]:
    """Names become file names and column headings."""
    structures = [*experiment.reservoirs, *experiment.lakes, *experiment.abstractions, *experiment.transfers]
    tables = {"models": models, "reservoirs, lakes, abstractions and transfers": structures}
    tables |= {name: getattr(experiment, name) for name in ("gauges", "scenarios", "plants")}
    for table, names in tables.items():
        taken = set({"models": TAKEN, "scenarios": ("reference",)}.get(table, ()))
        for name in names:
            folded = unicodedata.normalize("NFC", name).casefold()  # as macOS compares file names
            if not FILE_NAME.fullmatch(name[:1] + "".join("_" if _is_mark(each) else each for each in name[1:])):
                yield f"{table}: {name[:80]!r} cannot name a file; use up to 64 letters, digits, inner spaces, _ and -"
            elif (size := len(name.encode())) > LONGEST_NAME_BYTES:
                yield f"{table}: {name!r} takes {size} bytes as a file name; use at most {LONGEST_NAME_BYTES}"
            elif folded in taken:
                yield f"{table}: the name {name!r} is taken; choose another"
            taken.add(folded)


def _is_mark(character: str) -> bool:
    """Vowel signs, accents and the joiners of Indic and Persian scripts belong to words, though not to `\\w`."""
    return unicodedata.category(character).startswith("M") or character in "\u200c\u200d"


def _contradictions(experiment: Experiment, calibrations: Mapping[str, Calibration]) -> Iterable[str]:
    if experiment.basin is None and not isinstance(experiment.forcing, Dataset):
        yield "basin: missing; give a table with a dem or with bands"
    if experiment.basin and not experiment.gauges:
        yield "gauges: missing; give a table such as [gauges.outlet] for each point on the river"
    if experiment.gauges and not experiment.basin and isinstance(experiment.forcing, Dataset):
        yield "gauges: the data set brings its own gauge; leave this out, or add a [basin]"
    known = ["discharge", *experiment.observations]
    for objective in (objective for calibration in calibrations.values() for objective in calibration.objectives):
        if objective.of not in known:
            yield f"calibration.objectives: there are no observations {objective.of!r}; {suggest(objective.of, known)}"
    periods = experiment.periods
    if experiment.forecast and not periods.calibration:
        yield "forecast: needs periods.calibration, from which its updating and bands are learned"
    for years in experiment.study.record_years:
        if not periods.calibration or not periods.test or years * 365 > len(periods.calibration):
            yield f"study.record_years: {years} needs a calibration period of at least that length, and a test period"
