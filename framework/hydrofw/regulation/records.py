"""The structures' recorded series, and the rule that stands in on the days that they lack."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from attrs import evolve, frozen

from hydrofw.contracts.arrays import Days, Floats
from hydrofw.contracts.digest import files_of
from hydrofw.contracts.errors import InputError, Problems
from hydrofw.contracts.period import ALL_TIME, Period, month_of_year
from hydrofw.io.columns import Series
from hydrofw.io.series import read_discharge
from hydrofw.io.units import unit_of
from hydrofw.manifest.structures import Structure
from hydrofw.quality.repeats import nines


@frozen(eq=False)
class Record:
    """Flows in m³/s on rising days, with no gap among the values."""

    days: Days
    values: Floats

    def on(self, days: Days) -> Floats:
        """NaN on a day that it lacks."""
        rows = np.searchsorted(self.days, days).clip(max=len(self.days) - 1)
        return np.where(self.days[rows] == days, self.values[rows], np.nan)


def record_arrays(records: Mapping[str, Record]) -> dict[str, Days | Floats]:
    """To be stored among a run's inputs."""
    return {f"{part}.{name}": getattr(record, part) for name, record in records.items() for part in ("days", "values")}


def stored_records(path: Path) -> dict[str, Record]:
    with np.load(path) as stored:
        names = [key.removeprefix("days.") for key in stored if key.startswith("days.")]
        return {name: Record(stored[f"days.{name}"], stored[f"values.{name}"]) for name in names}


def read_records(structures: Mapping[str, Structure], stored: Mapping[str, Record]) -> dict[str, Record]:
    """By names such as `dam.release`. The files win over what a run stored, which serves if they are gone."""
    records, problems = {}, Problems()
    for name, structure in structures.items():
        for option in structure.records:
            key, source = f"{name}.{option}", getattr(structure, option)
            with problems.gather(f"{structure.table}.{key}"):
                if source and key in stored and not files_of(source.file):
                    records[key] = stored[key]
                elif source:
                    read = _read(source, getattr(structure, "area_km2", 0) if option == "evaporation" else 0)
                    if key in stored:
                        read = read.combine_first(pd.Series(stored[key].values, stored[key].days)).sort_index()
                    records[key] = Record(read.index.to_numpy().astype("datetime64[D]"), read.to_numpy(float))
    problems.raise_any()
    return records


def _read(source: Series, area_km2: float) -> "pd.Series[float]":
    if unit_of(source.unit, "discharge").depth and not area_km2:
        raise InputError(f"unit: found {source.unit!r}; give a flow such as m3/s. Evaporation in mm needs area_km2")
    flow = pd.Series(read_discharge(source, area_km2 * 1e6, ALL_TIME), pd.DatetimeIndex(ALL_TIME.days)).dropna()
    marked = nines(flow.to_numpy(), unit_of(source.unit, "discharge").scale)
    flow = flow[~marked | (flow < 3 * flow.mask(marked).ffill())]
    if flow.empty:
        raise InputError(f"{source.file}: column {source.column!r} has no value of 0 or more")
    return flow


def with_fallback(name: str, structure: Structure, records: Mapping[str, Record], period: Period) -> Structure:
    """Where a record has no rule beside it, its monthly means over the period become the rule."""
    for option, rule in structure.records.items():
        if rule and getattr(structure, option) and getattr(structure, rule) is None:
            flow = pd.Series(records[f"{name}.{option}"].on(period.days))
            if not flow.count():
                raise InputError(
                    f"{structure.table}.{name}.{option}: it has no value in {period}, whose monthly means would "
                    f"serve on the days that it lacks; give {rule} too"
                )
            means = flow.groupby(month_of_year(period.days)).mean().reindex(range(1, 13)).fillna(flow.mean())
            implied: dict[str, Any] = {rule: tuple(means.tolist())}
            structure = evolve(structure, **implied)
    return structure
