"""Finding the installed plugins, and who supplied what."""

import importlib.util
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

import attrs
import pluggy

from hydrofw.contracts.digest import digest
from hydrofw.contracts.errors import InputError, suggest
from hydrofw.contracts.postprocessing import PostProcessor
from hydrofw.contracts.protocols import (
    Combiner,
    ForcingProvider,
    ForecastProvider,
    LearnedModel,
    Metric,
    Optimiser,
    ProcessModel,
)
from hydrofw.hookspecs import Hooks

KINDS: dict[str, tuple[str, tuple[type, ...]]] = {
    "forcing": ("hydrofw_forcing_providers", (ForcingProvider, ForecastProvider)),
    "model": ("hydrofw_models", (ProcessModel, LearnedModel)),
    "combiner": ("hydrofw_combiners", (Combiner,)),
    "optimiser": ("hydrofw_optimisers", (Optimiser,)),
    "metric": ("hydrofw_metrics", (Metric,)),
    "postprocessor": ("hydrofw_postprocessors", (PostProcessor,)),
}
"""Each kind's hook, and the protocols of which its classes implement one."""


@attrs.frozen
class Plugin:
    kind: str
    name: str
    factory: type
    supplier: str
    """The distribution, or the local file."""
    version: str = ""

    @property
    def package(self) -> str:
        return self.factory.__module__.partition(".")[0]

    @property
    def summary(self) -> str:
        return (inspect.getdoc(self.factory) or "").partition("\n")[0]


@attrs.frozen
class Registry:
    plugins: tuple[Plugin, ...] = ()
    broken: tuple[str, ...] = ()
    """What could not be loaded, and why."""

    def named(self, kind: str) -> dict[str, Plugin]:
        return {plugin.name: plugin for plugin in self.plugins if plugin.kind == kind}

    def find(self, kind: str, name: str) -> Plugin:
        found = [plugin for plugin in self.plugins if (plugin.kind, plugin.name) == (kind, name)]
        if not found:
            broken = "".join(f" (Note that {problem}.)" for problem in self.broken)
            raise InputError(f"there is no {kind} {name!r}; {suggest(name, self.named(kind))}{broken}")
        if len(found) > 1:
            suppliers = " and ".join(plugin.supplier for plugin in found)
            raise InputError(f"the {kind} {name!r} is supplied by both {suppliers}; remove or rename one")
        return found[0]


def discover(files: Iterable[Path] = ()) -> Registry:
    """The plugins of every installed distribution and of the given Python files. A broken one stops no other."""
    sources: list[tuple[str, str, Callable[[], object]]] = [
        (point.dist.name, point.dist.version, point.load) for point in entry_points(group="hydrofw") if point.dist
    ]
    sources += [(str(file), "", partial(import_file, file)) for file in files]
    plugins, broken = [], []
    for supplier, version, load in sources:
        try:
            plugins += [Plugin(*offer, supplier, version) for offer in _offers(load())]
        except Exception as error:  # a stranger's code may fail in any way
            broken.append(f"the plugin {supplier} failed to load ({type(error).__name__}: {error})")
    return Registry(tuple(plugins), tuple(broken))


def import_file(file: Path) -> ModuleType:
    """Run a Python file as a module, under a name that changes with its content."""
    name = f"hydrofw_local_{digest(file)}"
    specification = importlib.util.spec_from_file_location(name, file)
    if specification is None or specification.loader is None:
        raise ImportError("it is not a Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(specification)
    exec(compile(file.read_bytes(), file, "exec"), vars(module))  # bytecode caches miss edits within one second
    return module


def _offers(module: object) -> Iterator[tuple[str, str, type]]:
    manager = pluggy.PluginManager("hydrofw")
    manager.add_hookspecs(Hooks)
    manager.register(module)
    manager.check_pending()
    for kind, (hook, protocols) in KINDS.items():
        for offered in getattr(manager.hook, hook)():
            for name, factory in offered.items():
                if not attrs.has(factory):
                    raise TypeError(f"the {kind} {name!r} is not an attrs class")
                if all(lacking := [_lacking(factory, protocol) for protocol in protocols]):
                    raise TypeError(f"the {kind} {name!r} lacks {' or '.join(map(', '.join, lacking))}")
                yield kind, name, factory


def _lacking(factory: type, protocol: type) -> list[str]:
    wanted = [name for name in dir(protocol) if not name.startswith("_")]
    return [name for name in wanted if not hasattr(factory, name) and name not in attrs.fields_dict(factory)]
