"""Writing results into a folder, each file whole or not at all."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from attrs import Factory, field, frozen

from hydrofw.contracts.digest import digest, file_digest
from hydrofw.contracts.errors import InputError
from hydrofw.io.files import inside, replacing
from hydrofw.store.ledger import Ledger
from hydrofw.store.locks import writing

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@frozen
class Folder:
    """A folder that hydrofw alone writes to."""

    root: Path
    written: dict[str, str] = Factory(dict)
    """The SHA-256 of each file written or kept, by its name in the folder."""
    earlier: Path | None = None
    """A finished run, from which `recall` copies what is still valid."""

    @contextmanager
    def file(self, name: str) -> Iterator[Path]:
        with replacing(inside(self.root, name)) as scratch:
            yield scratch
        self.keep(name)

    def keep(self, name: str) -> None:
        """Count a file that is already there as part of this run."""
        self.written[name] = file_digest(self.root / name)

    def copy(self, name: str, source: Path) -> None:
        with self.file(name) as path:
            shutil.copyfile(source, path)

    def text(self, name: str, text: str) -> None:
        with self.file(name) as path:
            path.write_text(text, encoding="utf-8")

    def table(self, name: str, table: pd.DataFrame) -> None:
        """A named index comes first. Text that a spreadsheet would run as a formula gains an apostrophe."""
        table = table.reset_index(drop=table.index.name is None)
        columns = [_cells(column) for _, column in table.items()]
        line = ",".join(form for form, _ in columns) + "\n"  # one format a line is three times as fast as to_csv
        lines = map(line.__mod__, zip(*(cells for _, cells in columns), strict=True))
        with self.file(name) as path:
            path.write_bytes((",".join(map(_field, table.columns)) + "\n" + "".join(lines)).encode())

    def json(self, name: str, content: Mapping[str, Any]) -> None:
        """A record with a `fingerprint` gains a digest of itself, by which `recall` tells damage."""
        seal = {"seal": digest(json.dumps(content))} if "fingerprint" in content else {}
        self.text(name, json.dumps({**content, **seal}, indent=1, ensure_ascii=False) + "\n")

    def arrays(self, name: str, arrays: Mapping[str, Any]) -> None:
        with self.file(name) as path:
            np.savez(path, allow_pickle=False, **arrays)

    def intact(self, name: str, content: str) -> bool:
        return (self.root / name).is_file() and file_digest(self.root / name) == content

    def recall(self, name: str, fingerprint: str | None = None) -> dict[str, Any] | None:
        """A JSON record, if it has that `fingerprint` and the `files` that it lists are as they were written."""
        if (
            self.earlier
            and (found := Folder(self.earlier).recall(name, fingerprint))
            and Ledger(self.earlier).owns(name)
        ):
            for each in (*found["files"], name):
                Folder(self.root).copy(each, self.earlier / each)
            return found
        try:
            record = json.loads((self.root / name).read_text(encoding="utf-8"))
        except (OSError, ValueError, RecursionError):
            return None
        match record:
            case {"fingerprint": stored, "files": dict(files)} if fingerprint in (None, stored):
                whole = record.pop("seal", None) in (digest(json.dumps(record)), None)  # formats 1 and 2 have none
                return dict(record) if whole and all(self.intact(*file) for file in files.items()) else None
        return None


@frozen
class SharedFolder(Folder):
    """A folder in which the user may save and edit files too. None of those is overwritten."""

    ledger: Ledger = field(init=False, default=Factory(lambda self: Ledger(self.root), takes_self=True))

    @contextmanager
    def file(self, name: str) -> Iterator[Path]:
        with replacing(inside(self.root, name)) as scratch:
            yield scratch
            self.ledger.protect(name)
            self.written[name] = file_digest(scratch)
            self.ledger.enter(name, self.written[name])


def _cells(column: "pd.Series[Any]") -> tuple[str, list[Any]]:
    """A %-format, and the values for it. Missing values are empty."""
    if column.dtype.kind == "f":
        if not column.hasnans:
            return "%.10g", column.tolist()
        return "%s", [f"{x:.10g}" if x == x else "" for x in column.tolist()]
    if column.dtype.kind == "M":
        return "%s", np.datetime_as_string(column.to_numpy(), unit="D").tolist()
    codes, values = pd.factorize(column)
    return "%s", np.array([*map(_field, values), ""], dtype=object)[codes].tolist()


def _field(value: object) -> str:
    text = f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else str(value)
    return '"' + text.replace('"', '""') + '"' if {*text} & {*',"\r\n'} else text


@contextmanager
def open_folder(root: Path, names: tuple[str, ...] = ()) -> Iterator[SharedFolder]:
    """Claim a folder, in order to write anew the files and subfolders of these names."""
    if (root / "run.json").exists():
        raise InputError(f"{root}: it holds a single run, whose results would be overwritten; choose another --out")
    folder = SharedFolder(root)
    folder.ledger.refuse_strangers(names)
    with writing(root):
        folder.ledger.sweep(names)
        for name in names:
            if not (root / name).is_dir():
                folder.ledger.protect(name)
        yield folder
