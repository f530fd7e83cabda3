"""From the [projections] table to each climate model's daily weather over the basin, under each pathway."""

import fnmatch
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from attrs import asdict, fields

from hydrofw.contracts.basin import Basin
from hydrofw.contracts.digest import PLACEHOLDER, files_of
from hydrofw.contracts.errors import InputError, Problems, suggest
from hydrofw.contracts.period import DAYS_PER_YEAR
from hydrofw.io import limits
from hydrofw.io.climate_models import Place, Wanted, read_model_file, stated_names
from hydrofw.io.columns import Source, TableFormat
from hydrofw.manifest.projections import Projections
from hydrofw.quality.units import POSSIBLE, unit_problems

HISTORICAL = "historical"
MOST_SERIES = 200
"""Climate models times pathways."""
OVERLAP_DAYS = 31
"""Files may disagree on this many days, since some models begin each file with the December before."""
TEMPERATURES = (("tas",), ("tasmin", "tasmax"), ("tasmax",), ("tasmin",))
"""CMIP's names, from the best choice on."""


def find_series(projections: Projections) -> dict[tuple[str, str], list[list[Path]]]:
    """By pathway and climate model, the files of each stage: the historical ones, and then the pathway's."""
    found: dict[tuple[str, str], list[Path]] = {}
    for pattern in [projections.files] if isinstance(projections.files, Path) else projections.files:
        for file in files_of(pattern):
            names = _names_in_path(pattern, file)
            names = names if len(names) == 2 else stated_names(file) | names
            pathway = names.get("pathway", "projection")
            pathway = HISTORICAL if pathway.lower() in ("hist", HISTORICAL) else pathway
            found.setdefault((pathway, names.get("model", "climate model")), []).append(file)
    pathways, models = ({key[at] for key in found} for at in (0, 1))
    Problems(
        f"{key}: the files have no {name!r}; {suggest(name, sorted(known))}"
        for key, names, known in (("models", projections.models, models), ("pathways", projections.pathways, pathways))
        for name in names
        if name not in known
    ).raise_any()
    pathways = set(projections.pathways) or pathways
    series = {
        (pathway, model): [found.get((HISTORICAL, model), [])] * (pathway != HISTORICAL) + [files]
        for (pathway, model), files in sorted(found.items())
        if pathway in (pathways - {HISTORICAL} or pathways) and model in (projections.models or models)
    }
    if not series:
        raise InputError("no file has one of those models under one of those pathways; check files")
    if len(series) > MOST_SERIES:
        raise InputError(
            f"the files hold {len(series):,} series; the limit is {MOST_SERIES}. Choose some with models and pathways"
        )
    return series


def _names_in_path(pattern: Path, file: Path) -> dict[str, str]:
    """A pathway has no underscore, and the matches of a repeated placeholder are joined."""
    names: dict[str, list[str]] = {}
    for wanted, part in zip(pattern.parts, file.parts, strict=False):
        pieces = PLACEHOLDER.split(wanted)
        expression = "".join(
            {"model": "(.+?)", "pathway": "([^_]+)"}[piece] if at % 2 else ".*?".join(map(_fixed, piece.split("*")))
            for at, piece in enumerate(pieces)
        )
        if pieces[1:] and not (match := re.fullmatch(expression, part)):
            raise InputError(f"{file} does not fit {wanted}; a pathway's name can have no underscore")
        for at, what in enumerate(pieces[1::2], 1):
            assert match
            names.setdefault(what, []).append(match[at])
    return {what: " ".join(dict.fromkeys(each)) for what, each in names.items()}


def _fixed(pattern: str) -> str:
    """The regular expression of a pattern without a star, less the anchor at its end."""
    return fnmatch.translate(pattern)[:-2]


def place_of(projections: Projections, basin: Basin) -> Place:
    if isinstance(projections.location, str):
        return projections.location
    if projections.location:
        return np.array([[*projections.location, 1]])
    if basin.grid:
        from pyproj import Transformer

        x, y = (each.tolist() for each in basin.grid.centres)
        east, north = Transformer.from_crs(basin.grid.crs, "EPSG:4326", always_xy=True).transform(x, y)
        return np.column_stack([np.unwrap(east, period=360), north, basin.area])
    return None if basin.longitude is None else np.array([[basin.longitude, basin.latitude, 1]])


def read_series(projections: Projections, stages: Iterable[list[Path]], place: Place) -> tuple[pd.DataFrame, list[str]]:
    """`precipitation` (mm/d) and `temperature` (°C) on the days that have both, and notes.

    Where stages overlap, the later one holds.
    """
    rain, warmth = projections.precipitation, projections.temperature
    precipitation = rain.variable if rain else "pr"
    choices = ((warmth.variable,),) if warmth else TEMPERATURES
    wanted: Wanted = {
        precipitation: ("precipitation", rain.unit if rain else None),
        **{name: ("temperature", warmth.unit if warmth else None) for choice in choices for name in choice},
    }
    read = [_read_stage(projections, files, wanted, place) for files in stages if files]
    if not all(precipitation in stage for stage in read):
        raise InputError(_lacking("precipitation", precipitation))
    if not (chosen := next((names for names in choices if all(set(names) <= set(each) for each in read)), None)):
        raise InputError(_lacking("temperature", choices[0][0]))
    notes = []
    if chosen in TEMPERATURES[2:] and not (warmth and projections.corrected):
        if projections.corrected:
            raise InputError(f"there is only {chosen[0]}, which is no daily mean; add tas, or remove corrected")
        notes.append(f"{chosen[0]} stands in for the daily mean temperature, which is taken to change as it does.")
    tables = [
        pd.DataFrame(
            {"precipitation": stage[precipitation], "temperature": sum(stage[name] for name in chosen) / len(chosen)}
        ).dropna()
        for stage in read
    ]
    table = pd.concat(tables)
    table = table[~table.index.duplicated(keep="last")].sort_index()
    _refuse_implausible(table)
    return table, notes


def _lacking(quantity: str, name: str) -> str:
    return (
        f"its historical or its later files have no {name!r}; add those files, or declare "
        f'{quantity} = {{ variable = "..." }}'
    )


def _read_stage(
    projections: Projections, files: Iterable[Path], wanted: Wanted, place: Place
) -> "Mapping[str, pd.Series[float]]":
    declared = asdict(projections, recurse=False)
    options = {each.name: declared[each.name] for each in fields(TableFormat)}
    read = {file: read_model_file(Source(file=file, **options), wanted, place) for file in files}
    joined = {}
    for name in {name for variables in read.values() for name in variables}:
        parts = {file: variables[name].dropna() for file, variables in read.items() if name in variables}
        values = pd.concat(parts.values())
        joined[name] = values[~values.index.duplicated()]
        if (clash := ~np.isclose(values, joined[name].reindex(values.index), 1e-3, 1e-3)).sum() > OVERLAP_DAYS:
            day = values.index[int(clash.argmax())]
            one, other, *_ = [file for file, part in parts.items() if day in part.index]
            raise InputError(
                f"{one} and {other} give different {name!r} from {day:%Y-%m-%d} on; mark what tells them apart with "
                "{model} or {pathway} in files, or narrow the pattern"
            )
    return joined


def _refuse_implausible(table: pd.DataFrame) -> None:
    """A correction would hide a wrong unit, and carry a wild value along."""
    if table.empty:
        raise InputError("no day has both precipitation and temperature; give daily values of both")
    first, last = table.index[[0, -1]]
    if (last - first).days >= limits.DAYS or not 1000 <= first.year <= last.year <= 3000:
        raise InputError(
            f"it runs from {first.year} to {last.year}; the limit is {limits.DAYS / DAYS_PER_YEAR:.0f} years, between "
            "1000 and 3000"
        )
    columns = {str(name): values.to_numpy() for name, values in table.items()}
    Problems(unit_problems({name: {"the basin": values} for name, values in columns.items()})).raise_any()
    Problems(
        f"{name} is {values[row]:g} on {table.index[row]:%Y-%m-%d}; correct it or, in a table, list it under `missing`"
        for name, values in columns.items()
        for row in np.flatnonzero((values < POSSIBLE[name][0]) | (values > POSSIBLE[name][1]))[:1]
    ).raise_any()
