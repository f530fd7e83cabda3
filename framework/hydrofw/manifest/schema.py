"""The manifest as a JSON Schema (draft 7), for editors. It knows keys, types and limits; the reader checks the rest."""

import typing
from datetime import date
from pathlib import Path
from typing import Any, Literal

import attrs

from hydrofw.contracts.period import Period
from hydrofw.manifest.experiment import Experiment
from hydrofw.manifest.structuring import DEFAULT_USE, PLUGIN_KINDS, alternatives, default_of, options_of, summary_of
from hydrofw.registry import KINDS, Plugin, Registry

Schema = dict[str, Any]

DATE: Schema = {"type": "string", "pattern": r"^\d{4}-\d\d-\d\d$"}
"""Editors hand TOML's dates to the schema as text."""
PLAIN: dict[Any, Schema] = {
    Any: {},
    None: {},
    bool: {"type": "boolean"},
    int: {"type": "integer"},
    float: {"type": "number"},
    str: {"type": "string"},
    Path: {"type": "string"},
    date: DATE,
    Period: {"type": "array", "items": DATE, "minItems": 2, "maxItems": 2},
}


def manifest_schema(registry: Registry) -> Schema:
    definitions = {kind: _choice(registry.named(kind)) for kind in KINDS}
    root = _table(Experiment, registry)
    calibration = root["properties"]["calibration"]
    root["properties"]["calibration"] = calibration | {"additionalProperties": calibration}
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "hydrofw manifest"}
    return head | root | {"definitions": definitions}


def _choice(plugins: dict[str, Plugin], beside: Schema | None = None) -> Schema:
    """A plugin's name, or a table in which `use` decides the other keys. `beside` are keys that all of them take."""
    tables = {name: _table(plugin.factory, Registry()) for name, plugin in plugins.items()}
    use = {"enum": list(plugins), "description": "\n".join(f"{name}: {p.summary}" for name, p in plugins.items())}
    cases = [
        {
            "if": {"type": "object", "properties": {"use": {"const": name}}, "required": ["use"]},
            "then": table | {"properties": table["properties"] | (beside or {}) | {"use": True}},
        }
        for name, table in tables.items()
    ]
    alone = [name for name, table in tables.items() if not table["required"]]
    named = {"if": {"type": "string"}, "then": {"enum": alone} if alone else False}
    return {"type": ["string", "object"], "properties": {"use": use}, "required": ["use"], "allOf": [named, *cases]}


def _table(kind: type, registry: Registry) -> Schema:
    fields = options_of(kind)
    inline = fields.pop(getattr(kind, "inline", ""), None)
    properties = {name: _option(field, registry) for name, field in fields.items()}
    if inline:
        return _choice(registry.named(PLUGIN_KINDS[inline.type]), properties)
    return {
        "type": "object",
        "description": summary_of(kind),
        "properties": properties,
        "required": [name for name, field in fields.items() if default_of(field) is attrs.NOTHING],
        "additionalProperties": False,
    }


def _option(field: "attrs.Attribute[Any]", registry: Registry) -> Schema:
    limits = {key: limit for key in ("minimum", "maximum") if (limit := field.metadata.get(key)) is not None}
    schema = _type(field.type, limits, registry)
    schema = {"allOf": [schema]} if "$ref" in schema else schema  # draft 7 ignores what stands beside a reference
    if description := field.metadata.get("description"):
        schema["description"] = f"{description} ({unit})" if (unit := field.metadata.get("unit")) else description
    if isinstance(default := default_of(field), str | int | float):
        schema["default"] = default
    return schema


def _type(kind: Any, limits: Schema, registry: Registry) -> Schema:
    if len(choices := alternatives(kind)) > 1:
        return {"anyOf": [_type(each, limits, registry) for each in choices]}
    kind = choices[0]
    origin, arguments = typing.get_origin(kind) or kind, typing.get_args(kind)
    if kind in PLAIN:
        return PLAIN[kind] | (limits if kind in (int, float) else {})
    if kind in PLUGIN_KINDS:
        chosen, default = {"$ref": f"#/definitions/{PLUGIN_KINDS[kind]}"}, DEFAULT_USE.get(kind, "")
        plugin = registry.named(PLUGIN_KINDS[kind]).get(default)
        return {"anyOf": [chosen, _table(plugin.factory, registry)]} if plugin else chosen
    if origin is Literal:
        return {"enum": list(arguments)}
    if attrs.has(kind):
        return _table(kind, registry)
    inner = [_type(each, limits, registry) for each in arguments if each is not ...] or [{}]
    if origin is tuple and arguments and ... not in arguments:
        return {"type": "array", "items": inner, "minItems": len(inner), "maxItems": len(inner)}
    if origin in (tuple, list):
        return {"type": "array", "items": inner[0]}
    return {"type": "object", "additionalProperties": inner[-1]}
