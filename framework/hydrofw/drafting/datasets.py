"""The [forcing] and [periods] tables for a large-sample data set, whose plugin recognises its files."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from hydrofw.contracts.errors import InputError
from hydrofw.contracts.period import ALL_TIME
from hydrofw.contracts.protocols import Dataset
from hydrofw.contracts.sources import RecognisableDataset
from hydrofw.drafting.periods import period_lines
from hydrofw.drafting.writing import Entry, Heading, Line, one_of
from hydrofw.manifest.structuring import options_of
from hydrofw.registry import discover


def dataset_lines(folder: Path, files: Sequence[Path]) -> list[Line]:
    """Empty if no plugin recognises the files."""
    found = {
        name: basins
        for name, plugin in discover().named("forcing").items()
        if issubclass(plugin.factory, RecognisableDataset) and (basins := plugin.factory.recognise(folder, files))
    }
    if len(found) > 1:
        raise InputError(
            f"{folder}: holds several data sets ({', '.join(found)}); name one's folder, or a basin's files"
        )
    return [line for name, basins in found.items() for line in _lines(name, basins)]


def _lines(name: str, basins: Sequence[Dataset]) -> Iterator[Line]:
    yield f"The data set {name} brings its own basin and discharge; no other file is used."
    yield from (Heading("forcing"), Entry("use", name))
    for key, option in options_of(type(basins[0])).items():
        values = list(dict.fromkeys(getattr(basin, option.name) for basin in basins))
        if values != [option.default]:
            yield one_of(key, values)
    first, weather = basins[0], []
    gauged = pd.DatetimeIndex(ALL_TIME.days[np.isfinite(first.discharge(ALL_TIME)).any(axis=1)])
    with suppress(InputError):  # A gap in the weather, which `check` will name.
        days = pd.DatetimeIndex(first.load(first.basin(), ALL_TIME).days)
        weather.append(days[days <= gauged.max()])
    yield from period_lines(weather, [gauged])
    if len(basins) > 1:
        yield "These suit the first of the choices above; `hydrofw check` shows the days of another."
