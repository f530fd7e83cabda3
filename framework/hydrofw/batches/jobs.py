"""Which runs a batch consists of: each manifest, with each row of a table, with each combination of values."""

import csv
import math
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import charset_normalizer
from attrs import evolve, frozen

from hydrofw.contracts.digest import digest
from hydrofw.contracts.errors import InputError, Problems, suggest
from hydrofw.io.tables import ENCODINGS
from hydrofw.manifest.document import as_toml
from hydrofw.manifest.experiment import Experiment
from hydrofw.manifest.reading import FILE_NAME
from hydrofw.manifest.structuring import options_of

if TYPE_CHECKING:
    from hydrofw.batches.sites import Site

MOST_RUNS = 100_000
LARGEST_TABLE_BYTES = 20_000_000


@frozen
class Job:
    name: str
    """Of its folder. It stays the same when the batch gains more values, so that finished runs are reused."""
    manifest: Path
    settings: Mapping[str, str]
    """The overrides that set it apart from the other runs."""
    site: "Site | None" = None
    """Its basin, if the manifest has [[basins]]."""

    def overrides(self) -> dict[str, str]:
        return {key: quoted(value) if key == "name" else value for key, value in self.settings.items()}


def quoted(name: str) -> str:
    """As an override that stays text, even if it looks like a number."""
    return as_toml([name])[1:-1]


def parse_over(arguments: Iterable[str]) -> dict[str, list[str]]:
    """From `KEY=A,B,...`, where `1..5` stands for whole numbers and a value may be a TOML list or table."""
    over: dict[str, list[str]] = {}
    for argument in arguments:
        key, _, listed = argument.partition("=")
        if not (values := [value for item in _items(listed) for value in _spelled_out(item)]):
            raise InputError(f"--over {argument}: give KEY=A,B,..., such as forcing.gauge=2105,2112 or seed=1..5")
        over.setdefault(key.strip(), []).extend(values)
    return over


def plan_jobs(
    manifests: Sequence[Path],
    over: Mapping[str, Sequence[str]],
    table: Path | None = None,
    sites: Callable[[Path], Sequence["Site | None"]] = lambda _: [None],
) -> list[Job]:
    """`sites` gives the basins that a manifest stands for."""
    rows = _rows(table) if table else [{}]
    problems = Problems(f"{path}: there is no such manifest" for path in manifests if not path.is_file())
    problems += [f"{key}: it is in both --over and {table}; keep one" for key in over if any(key in r for r in rows)]
    for key in dict.fromkeys(key for row in (over, *rows) for key in row):
        if (first := key.partition(".")[0]) not in options_of(Experiment):
            problems.append(f"{key}: a manifest has no {first!r}; {suggest(first, options_of(Experiment))}")
    problems.raise_any()
    basins = [(path, site) for path in map(Path.resolve, manifests) for site in sites(path)]
    if not 0 < (count := len(basins) * len(rows) * math.prod(map(len, over.values()))) <= MOST_RUNS:
        raise InputError(f"the batch has {count:,} runs; give from 1 to {MOST_RUNS:,}")
    combinations = [dict(zip(over, values, strict=True)) for values in product(*over.values())]
    jobs = {}
    for (path, site), row, chosen in product(basins, rows, combinations):
        place = [site.region, site.name] if site else []
        words = [*place, *([row["name"]] if "name" in row else _words(row)), *_words(chosen)]
        title = "_".join([path.stem, *words] if len(manifests) > 1 or not words else words)
        jobs[digest(str(path), row, chosen, *place)] = Job(title, path, row | chosen, site)
    uses = Counter(job.name.casefold() for job in jobs.values())
    return [
        job
        if uses[job.name.casefold()] == 1 and FILE_NAME.fullmatch(job.name)
        else evolve(job, name=f"{re.sub(r'[^A-Za-z0-9_]+', '-', job.name).strip('-')[:50]}_{identity[:8]}")
        for identity, job in jobs.items()
    ]


def _words(settings: Mapping[str, str]) -> list[str]:
    return [f"{key.removesuffix('.use').rpartition('.')[2]}-{value}" for key, value in settings.items()]


def _rows(path: Path) -> list[dict[str, str]]:
    """Cells are taken as written, unlike measurements. A blank one leaves the manifest's own value."""
    if not path.is_file() or path.stat().st_size > LARGEST_TABLE_BYTES:
        raise InputError(f"--table {path}: give a CSV file that exists, of at most {LARGEST_TABLE_BYTES:,} bytes")
    lines = str(charset_normalizer.from_path(path, cp_isolation=ENCODINGS, threshold=1).best() or "").splitlines()
    separator = max(",;\t", key=next((line for line in lines if "#" not in line and line.strip()), "").count)
    cells = ([cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator, skipinitialspace=True))
    filled = {line: row for line, row in enumerate(cells, 1) if any(row) and not row[0].startswith("#")}
    if len(filled) < 2:
        raise InputError(f"--table {path}: give a CSV file with dotted keys in its first row, and a row for each run")
    # A heading that a spreadsheet capitalised; further along a key, a gauge's or a model's name may have capitals.
    keys, rows = [key.lower() if key[:1].isupper() else key for key in filled.pop(min(filled))], []
    for line, row in filled.items():
        rows.append({key: cell for key, cell in zip(keys, row, strict=False) if key and cell})
        if len(rows[-1]) < sum(map(bool, row)):
            raise InputError(f"{path}, line {line}: a value has no heading of its own; put a list in double quotes")
    return rows


def _items(listed: str) -> list[str]:
    items: list[str] = []
    for piece in listed.split(","):
        if items and _unfinished(items[-1]):
            items[-1] += f",{piece}"
        else:
            items.append(piece.lstrip())
    if _unfinished(items[-1]):
        raise InputError(
            f"--over: {items[-1]} is not valid TOML; close its brackets, and put text within them in quotes"
        )
    return [item.strip() for item in items if item]


def _unfinished(item: str) -> bool:
    try:
        tomllib.loads(f"value = {item}")
    except tomllib.TOMLDecodeError:
        return item.startswith(tuple("[{\"'"))
    return False


def _spelled_out(item: str) -> list[str]:
    if not (ends := re.fullmatch(r"(\d{1,18})\.\.(\d{1,18})", item)):
        return [item]
    numbers = range(int(ends[1]), int(ends[2]) + 1)
    if not 0 < len(numbers) <= MOST_RUNS:
        raise InputError(f"--over: found {item}; give a rising range of at most {MOST_RUNS:,} numbers")
    return [str(number).zfill(len(ends[1])) for number in numbers]
