"""A manifest's TOML as plain values, with the command line's overrides."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any

import charset_normalizer

from hydrofw.contracts.errors import InputError
from hydrofw.contracts.period import Period
from hydrofw.io import limits

DEEPEST_NESTING = 20
CONFIRM = "CONFIRM"
"""Marks the lines of a drafted manifest that the user must check."""


def read_text(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"{path}: there is no such manifest; give a TOML file, which `hydrofw init` can draft")
    limits.refuse_over(limits.MANIFEST_BYTES, path.stat().st_size, f"bytes in {path}", "is it a manifest?")
    decoded = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if decoded is None:
        raise InputError(f"{path}: this is not text; give a TOML file")
    return str(decoded)


def parse(text: str, overrides: Mapping[str, str], where: Path) -> dict[str, Any]:
    """Each override is a dotted key with a TOML value or a bare word; an empty one removes the key."""
    try:
        document = tomllib.loads(re.sub(r"\r\n?", "\n", text))
        for key, value in overrides.items():
            _assign(document, key, _value(value))
        too_deep = _depth(document) > DEEPEST_NESTING
    except RecursionError:
        too_deep = True
    except ValueError as error:
        raise InputError(f"{where}: this is not valid TOML: {str(error)[:300]}{_cause(text, str(error))}") from None
    if too_deep:
        raise InputError(f"{where}: tables and lists are nested beyond the limit of {DEEPEST_NESTING} levels")
    return document


def _cause(text: str, message: str) -> str:
    """The line that the parser's message names, with what is commonly wrong in it."""
    if not (place := re.search(r"line (\d+), column (\d+)\)$", message)):
        return ""
    line = re.split(r"\r\n?|\n", text)[int(place[1]) - 1]
    if not (character := line[int(place[2]) - 1 :][:1]).isascii():
        return f" in {line[:100]!r}; replace the {unicodedata.name(character, 'character').lower()} with a plain one"
    return f" in {line[:100]!r}; " + ("in a path, use / or single quotes" if "\\" in line else "correct or remove it")


def as_toml(value: object) -> str:
    """A Python value as an override. Text is left as it is, since it may be TOML already."""
    if value is None or isinstance(value, str):
        return value or ""
    import tomlkit

    array = tomlkit.array()  # within which tables are written inline
    array.append(_plain(value))
    return array.as_string()[1:-1]


def as_overrides(values: Mapping[str, object] | None) -> dict[str, str]:
    return {key: as_toml(value) for key, value in (values or {}).items()}


def _plain(value: Any) -> Any:
    match value:
        case Period():
            return [value.start, value.end]
        case Mapping():
            return {key: _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [*map(_plain, value)]
        case str() | int() | float() | date():
            return value
    return value.tolist() if hasattr(value, "tolist") else str(value)  # NumPy's values, and paths


def _value(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except ValueError:
        return text


def _assign(document: dict[str, Any], key: str, value: Any) -> None:
    *parents, last = key.strip().split(".")
    node: Any = document
    for part in parents:
        slot = _slot(node, part, key)
        if isinstance(node, dict):
            node.setdefault(slot, {})
        if isinstance(node[slot], str):  # a plugin given by its name alone
            node[slot] = {"use": node[slot]}
        node = node[slot]
    if value == "" and isinstance(node, dict):
        node.pop(last, None)
    else:
        node[_slot(node, last, key)] = value


def _slot(node: Any, part: str, key: str) -> Any:
    if isinstance(node, dict):
        return part
    if isinstance(node, list) and part.isdecimal() and int(part) < len(node):
        return int(part)
    wanted = (
        f"a position from 0 to {len(node) - 1}"
        if isinstance(node, list)
        else f"nothing, since that is {str(node)[:80]}"
    )
    raise InputError(f"--set {key}: found {part!r} where there should follow {wanted}")


def _depth(value: Any) -> int:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + max(map(_depth, inner), default=0)
