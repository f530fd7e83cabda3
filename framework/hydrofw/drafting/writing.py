"""The lines of a drafted manifest, written as TOML."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit
from attrs import frozen

from hydrofw.manifest.document import CONFIRM

UNKNOWN = "?"
"""Stands for a value that only the user knows. The manifest is refused until it is replaced."""
MOST_CHOICES = 20


@frozen
class Heading:
    """Opens the table [section] or [section.name]; if `repeated`, one more [[section.name]]."""

    section: str
    name: str = ""
    repeated: bool = False


@frozen
class Entry:
    key: str
    value: Any
    doubt: str = ""
    """Why the user should confirm it."""
    choices: Sequence[object] = ()
    """Values that could replace it, listed below it as comments."""


Line = Heading | Entry | str
"""A string is a comment."""


def one_of(key: str, choices: Sequence[object]) -> Entry:
    """The only choice, or else a question mark above all of them."""
    return Entry(key, choices[0]) if len(choices) == 1 else Entry(key, UNKNOWN, "several fit; paste one", choices)


def paths_in(value: object) -> Iterator[Path]:
    """All that some lines name, as values or as choices."""
    if isinstance(value, Entry):
        value = [value.value, *value.choices]
    if isinstance(value, Path):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from paths_in(item)


def render(lines: Iterable[Line], folder: Path) -> str:
    """TOML, with paths relative to the folder."""
    text = []
    for line in lines:
        if isinstance(line, Heading):
            name = ".".join(tomlkit.key(part).as_string() for part in (line.section, line.name) if part)
            text += ["", f"[[{name}]]" if line.repeated else f"[{name}]"]
        elif isinstance(line, Entry):
            value, *choices = (_item(each, folder).as_string() for each in (line.value, *line.choices[:MOST_CHOICES]))
            text.append(f"{line.key} = {value}" + f" {_comment(f'{CONFIRM}: {line.doubt}')}" * bool(line.doubt))
            text += [_comment(f"  {choice}") for choice in choices]
            if more := len(line.choices) - len(choices):
                text.append(_comment(f"  and {more:,} more"))
        else:
            text.append(_comment(line))
    return "\n".join(text) + "\n"


def _item(value: Any, folder: Path) -> tomlkit.items.Item:
    if isinstance(value, Mapping):
        table = tomlkit.inline_table()
        table.update({key: _item(item, folder) for key, item in value.items()})
        return table
    if isinstance(value, list):
        value = [_item(item, folder) for item in value]
    if isinstance(value, Path):
        value = Path(os.path.relpath(value, folder) if value.drive == folder.drive else value).as_posix()
    item: tomlkit.items.Item = tomlkit.item(value)
    return item


def _comment(text: str) -> str:
    return "# " + "".join(letter if letter.isprintable() else " " for letter in text)
