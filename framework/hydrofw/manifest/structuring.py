"""From TOML's values to attrs classes, strictly, with every problem reported under its key."""

import inspect
import math
import os
import types
import typing
from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal

import attrs

from hydrofw.contracts.errors import InputError, Problems, located, suggest
from hydrofw.contracts.period import Period
from hydrofw.contracts.protocols import ForecastProvider, LearnedModel, ProcessModel
from hydrofw.registry import KINDS, Plugin, Registry

PLUGIN_KINDS: dict[Any, str] = {protocol: kind for kind, (_, protocols) in KINDS.items() for protocol in protocols}
PLUGIN_KINDS[ProcessModel | LearnedModel] = "model"
DEFAULT_USE: dict[Any, str] = {ForecastProvider: "forecast_table"}
"""The plugin of a table that has no `use`."""
PLAIN: dict[Any, tuple[str, tuple[type, ...]]] = {
    bool: ("true or false", (bool,)),
    int: ("a whole number", (int,)),
    float: ("a number", (int, float)),
    str: ("text in quotes", (str,)),
    Path: ("a path in quotes", (str,)),
    date: ("a date such as 2001-12-31", (date, str)),
    Period: ("two dates, such as [2001-01-01, 2010-12-31]", (list,)),
}
"""For each simple type, its name in messages and the TOML types that it is written as."""


def options_of(kind: type) -> dict[str, "attrs.Attribute[Any]"]:
    """The fields that a manifest may set, with their types resolved."""
    return {field.alias: field for field in attrs.fields(attrs.resolve_types(kind)) if field.init}


def default_of(field: "attrs.Attribute[Any]") -> Any:
    """What stands in for an option that is left out; `attrs.NOTHING` if it is required."""
    return field.default if (implied := field.metadata.get("implied")) is None else implied


def summary_of(kind: type) -> str:
    return " ".join((inspect.getdoc(kind) or "").split())


def alternatives(kind: Any) -> tuple[Any, ...]:
    """The members of a union, without None, which TOML cannot write."""
    is_union = kind not in PLUGIN_KINDS and typing.get_origin(kind) in (typing.Union, types.UnionType)
    return tuple(each for each in typing.get_args(kind) if each is not types.NoneType) if is_union else (kind,)


def in_words(kind: Any) -> str:
    return " or ".join(dict.fromkeys(_form(each)[0] for each in alternatives(kind)))


def _form(kind: Any) -> tuple[str, tuple[type, ...]]:
    origin, arguments = typing.get_origin(kind) or kind, typing.get_args(kind)
    if kind in PLAIN:
        return PLAIN[kind]
    if kind in PLUGIN_KINDS or hasattr(kind, "inline"):
        return f"the name of a {PLUGIN_KINDS.get(kind, 'metric')}, or a table with `use`", (str, dict)
    if origin is Literal:
        return " or ".join(map(_shown, arguments)), tuple(map(type, arguments))
    if origin in (tuple, list):
        count = f" of {len(arguments)}" if origin is tuple and arguments and ... not in arguments else ""
        return f"a list{count}" + (f" [{in_words(arguments[0])}, …]" if arguments else ""), (list,)
    return "a table", (dict,)


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return "a table"
    text = str(value).lower() if isinstance(value, bool) else str(value)[:80]
    return f'"{text}"' if isinstance(value, str) else text


@attrs.frozen
class Structurer:
    folder: Path
    """What paths are relative to."""
    registry: Registry = attrs.Factory(Registry)
    files: dict[str, Path] = attrs.Factory(dict)
    """Every path met so far, by key."""
    plugins: dict[str, Plugin] = attrs.Factory(dict)
    """Every plugin met so far, by key."""

    def build(self, kind: Any, value: Any, key: str) -> Any:
        if kind in (Any, None):
            return value
        if value == "?":
            raise InputError(f'{key}: replace the "?" with {in_words(kind)}')
        if type(value) is int and abs(value) >= 2**63:
            raise InputError(f"{key}: the number is over the limit of TOML, which is 19 digits")
        if type(value) is int and alternatives(kind) == (str,):  # a gauge's id, typed without quotes
            return str(value)
        if type(value) is str and {Path, tuple[Path, ...]} <= set(alternatives(kind)):  # one file is a list of one
            return (self._plain(Path, value, key),)
        fitting = [each for each in alternatives(kind) if type(value) in _form(each)[1]]
        problems = Problems()
        for each in fitting:
            with problems.gather():
                return self._build_one(each, value, key)
        if len(fitting) == 1:
            problems.raise_any()
        hint = "; leave out the time of day" if isinstance(value, datetime) else ""
        raise InputError(f"{key}: found {_shown(value)}; give {in_words(kind)}{hint}")

    def each(self, items: dict[Any, tuple[Any, Any, str]]) -> dict[Any, Any]:
        """Build several (kind, value, key), reporting the problems of all."""
        built, problems = {}, Problems()
        for name, item in items.items():
            with problems.gather():
                built[name] = self.build(*item)
        problems.raise_any()
        return built

    def _build_one(self, kind: Any, value: Any, key: str) -> Any:
        origin, arguments = typing.get_origin(kind) or kind, typing.get_args(kind)
        if kind in PLAIN:
            return self._plain(kind, value, key)
        if kind in PLUGIN_KINDS:
            return self._plugin(kind, value, key)
        if origin is Literal:
            if value not in arguments:
                raise InputError(f"{key}: found {_shown(value)}; {suggest(str(value), map(str, arguments))}")
            return value
        if origin in (tuple, list):
            repeated = origin is list or not arguments or ... in arguments
            kinds = (arguments[:1] or (Any,)) * len(value) if repeated else arguments
            if len(kinds) != len(value):
                raise InputError(f"{key}: found {len(value)} values; give {in_words(kind)}")
            return origin(self.each({at: (kinds[at], item, f"{key}.{at}") for at, item in enumerate(value)}).values())
        if attrs.has(kind):
            return self._table(kind, value, key)
        inner = arguments[1] if arguments else Any
        return self.each({name: (inner, item, f"{key}.{name}") for name, item in value.items()})

    def _plain(self, kind: Any, value: Any, key: str) -> Any:
        if kind is Period:
            return _located(key, Period, *self.build(tuple[date, date], value, key))
        if kind is Path:
            if not value.isprintable():
                raise InputError(f"{key}: the path {value[:200]!r} has a backslash escape; use / or single quotes")
            path = self.folder / os.path.expanduser(value.replace("\\", "/"))  # noqa: PTH111  Path's own raises
            if max(len(part.encode()) for part in path.parts) > 255 or len(str(path).encode()) > 4000:
                raise InputError(f"{key}: {_shown(value)} is too long to name a file")
            self.files[key] = path.resolve()
            return self.files[key]
        if kind is date and isinstance(value, str):
            try:
                return date.fromisoformat(value)
            except ValueError:
                raise InputError(f"{key}: found {_shown(value)}; give {in_words(kind)}") from None
        if kind is float and not math.isfinite(value):
            raise InputError(f"{key}: found {value}; give a finite number")
        return float(value) if kind is float else value

    def _plugin(self, kind: Any, value: Any, key: str) -> Any:
        table = {"use": value} if isinstance(value, str) else dict(value)
        name = table.pop("use", DEFAULT_USE.get(kind))
        if not isinstance(name, str):
            names = ", ".join(self.registry.named(PLUGIN_KINDS[kind]))
            raise InputError(
                f"{key}.use: {'missing' if name is None else f'found {_shown(name)}'}; give one of: {names}"
            )
        self.plugins[key] = _located(f"{key}.use", self.registry.find, PLUGIN_KINDS[kind], name[:80])
        built = self._table(self.plugins[key].factory, table, key)
        if not isinstance(built, kind):
            raise InputError(f"{key}.use: {name!r} is not a {kind.__name__}, which is needed here")
        return built

    def _table(self, kind: Any, value: Any, key: str) -> Any:
        """A class may name one plugin field as `inline`, whose `use` and options then stand among the class's own."""
        fields, prefix, problems = options_of(kind), f"{key}." if key else "", Problems()
        implied = {name: each for name in fields if (each := fields[name].metadata.get("implied")) is not None}
        table = implied | ({"use": value} if isinstance(value, str) else value)
        items = {name: (fields[name].type, table[name], prefix + name) for name in table if name in fields}
        others = {name: item for name, item in table.items() if name not in fields}
        if inline := getattr(kind, "inline", None):
            items[inline] = (fields[inline].type, others | {"use": table.get("use")}, key)
        else:
            problems += [f"{prefix}{name[:80]}: no such key; {suggest(name, fields)}" for name in others]
        for name, field in fields.items():
            if field.default is attrs.NOTHING and name not in items:
                if attrs.has(field.type or type) and field.type is not Period:  # An empty table says what it needs.
                    items[name] = (field.type, {}, prefix + name)
                else:
                    problems.append(f"{prefix}{name}: missing; give {in_words(field.type)}")
        built = {}
        for name, item in items.items():
            with problems.gather():
                built[name] = self.build(*item)
                _check_limits(built[name], fields[name], prefix + name)
        problems.raise_any()
        return _located(key, kind, **built)


def _check_limits(value: Any, field: "attrs.Attribute[Any]", key: str) -> None:
    least, most = field.metadata.get("minimum"), field.metadata.get("maximum")
    if isinstance(value, tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            _check_limits(item, field, key)
    elif isinstance(value, int | float):
        if least is not None and value < least:
            raise InputError(f"{key}: found {value:g}; give at least {least:,}")
        if most is not None and value > most:
            raise InputError(f"{key}: found {value:g}; give at most {most:,}")


def _located(key: str, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """Call it, and put the key before its complaints. attrs' own validators complain with ValueError."""
    with located(key):
        try:
            return function(*arguments, **keywords)
        except ValueError as error:
            raise InputError(str(error.args[0])) from None
