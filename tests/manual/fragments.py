"""A TOML block must be part of a file that hydrofw reads: keys may be missing, but none may be wrong."""

import json
import tomllib

from jsonschema import Draft7Validator

from hydrofw.bmi import Configuration
from hydrofw.contracts.parameters import Priors
from hydrofw.manifest.schema import _table, manifest_schema
from hydrofw.manifest.training import TrainingPlan
from hydrofw.registry import discover


def check(text):
    document, registry = json.loads(json.dumps(tomllib.loads(text), default=str)), discover()
    manifest = manifest_schema(registry)
    others = [_table(kind, registry) for kind in (TrainingPlan, Priors, Configuration)]
    schemas = [_relaxed(schema | {"definitions": manifest["definitions"]}) for schema in (manifest, *others)]
    errors = [list(Draft7Validator(schema).iter_errors(document)) for schema in schemas]
    assert not all(errors), f"{text}\nas a manifest: {[f'{each.json_path}: {each.message}' for each in errors[0]]}"


def _relaxed(schema):
    """Nothing is required, and a plugin's table without `use` must fit one of the plugins."""
    if isinstance(schema, list):
        return [*map(_relaxed, schema)]
    if not isinstance(schema, dict):
        return schema
    relaxed = {key: value if key == "if" else _relaxed(value) for key, value in schema.items() if key != "required"}
    if schema.get("required") == ["use"] and (cases := relaxed.get("allOf", [])[1:]):
        relaxed |= {"if": {"required": ["use"]}, "else": {"anyOf": [case["then"] for case in cases]}}
    return relaxed
