"""The manifest's tables and the plugins in words, for `hydrofw describe` and the reference page."""

import sys
import typing
from collections.abc import Iterator
from typing import Any

import attrs

from hydrofw.contracts.parameters import Parameter
from hydrofw.contracts.period import Period
from hydrofw.manifest.experiment import Experiment
from hydrofw.manifest.structuring import alternatives, default_of, in_words, options_of, summary_of
from hydrofw.registry import Registry, discover

Row = tuple[str, ...]


@attrs.frozen
class Description:
    name: str
    kind: str
    summary: str
    tables: tuple[list[Row], ...]
    """Each starts with its headings."""


def descriptions(registry: Registry) -> list[Description]:
    found = [Description("manifest", "table", summary_of(Experiment), (_options(Experiment, nested=False),))]
    for name, field in options_of(Experiment).items():
        found += [Description(name, "table", summary_of(kind), (_options(kind),)) for _, kind in _tables(field.type)]
    for plugin in registry.plugins:
        tables = (_options(plugin.factory), _parameters(plugin.factory))
        found.append(Description(plugin.name, plugin.kind, plugin.summary, tuple(t for t in tables if len(t) > 1)))
    return found


def reference_page(registry: Registry) -> str:
    """docs/reference/manifest.md."""
    lines = ["# Reference", "", "Every table, option and parameter. `hydrofw describe NAME` prints one entry."]
    for description in descriptions(registry):
        lines += ["", f"## `{description.name}` ({description.kind})", "", description.summary]
        for headings, *rows in description.tables:
            cells = [headings, ("---",) * len(headings), *((f"`{key}`", *rest) for key, *rest in rows)]
            lines += ["", *("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in cells)]
    return "\n".join(lines) + "\n"


def _tables(kind: Any) -> Iterator[tuple[str, type]]:
    """The attrs classes within a type, each with what stands between their keys and its own."""
    for each in alternatives(kind):
        if attrs.has(each) and isinstance(each, type):
            yield from [("", each)] if each is not Period else []
        elif typing.get_origin(each) in (dict, tuple):
            step = ".<name>" if typing.get_origin(each) is dict else "[]"
            yield from ((step + path, table) for inner in typing.get_args(each) for path, table in _tables(inner))


def _options(kind: type, nested: bool = True) -> list[Row]:
    return [("option", "takes", "default", "meaning"), *_option_rows(kind, "", nested)]


def _option_rows(kind: type, prefix: str, nested: bool) -> Iterator[Row]:
    for name, field in sorted(options_of(kind).items(), key=lambda item: _default(item[1]) != "required"):
        if name == getattr(kind, "inline", None):
            continue
        least, most, unit = (field.metadata.get(key) for key in ("minimum", "maximum", "unit"))
        limits = [f"{word} {limit:,.10g}" for word, limit in (("from", least), ("up to", most)) if limit is not None]
        takes = " ".join([in_words(field.type), *limits, *([f"in {unit}"] if unit else [])])
        yield prefix + name, takes, _default(field), field.metadata.get("description", "")
        for path, table in _tables(field.type) if nested else ():
            yield from _option_rows(table, f"{prefix}{name}{path}.", nested)


def _default(field: "attrs.Attribute[Any]") -> str:
    if (value := default_of(field)) is attrs.NOTHING:
        return "required"
    if isinstance(value, tuple | list):
        return str(list(value)).replace("'", '"') if value else ""
    return str(value).lower() if isinstance(value, bool) else str(value) if isinstance(value, str | int | float) else ""


def _parameters(factory: type) -> list[Row]:
    """A process model lists its parameters through an optional method `space()`, which needs no basin."""
    required = any(field.default is attrs.NOTHING for field in options_of(factory).values())
    parameters = factory().space().parameters if hasattr(factory, "space") and not required else ()
    return [("parameter", "symbol", "unit", "default", "range", "meaning"), *map(_parameter_row, parameters)]


def _parameter_row(parameter: Parameter) -> Row:
    low, high = parameter.range
    searched = f"{low:g} to {high:g}{', log' if parameter.log else ''}" if parameter.free else "fixed"
    searched += f"; usually {parameter.prior[0]:g}" if parameter.prior else ""
    return parameter.name, parameter.symbol, parameter.unit, f"{parameter.default:g}", searched, parameter.description


if __name__ == "__main__":
    sys.stdout.buffer.write(reference_page(discover()).encode())
