"""From each member's figures to changes with intervals, and to the design figures that follow."""

import numpy as np
import pandas as pd

from hydrofw.contracts.arrays import Floats

LEVELS = {"": 0.5, "_low": 0.05, "_high": 0.95}
PLACE = ["scenario", "model", "gauge", "plant"]


def changes(members: pd.DataFrame) -> pd.DataFrame:
    """Each member is compared with the reference of its own climate model and parameter set.

    `members` has the `PLACE`, `climate_model`, `set`, `period` and the figures. Each climate model has the same sets.
    """
    tables = []
    for place, own in members.groupby(PLACE, sort=False):
        periods, count = dict(list(own.groupby("period", sort=False))), own["climate_model"].nunique()
        reference = periods.pop("reference")
        periods.pop("run", None)
        for period, later in periods.items():
            names = later.dropna(axis="columns", how="all").columns.drop([*PLACE, "climate_model", "set", "period"])
            before, after = (each[names].to_numpy().reshape(count, -1, len(names)) for each in (reference, later))
            labels = dict(zip(PLACE, place, strict=True)) | {"period": period, "figure": names}
            tables.append(pd.DataFrame(labels | _compared(names.to_numpy(), before, after)))
    return pd.concat(tables, ignore_index=True)


def _compared(names: Floats, before: Floats, after: Floats) -> dict[str, Floats | float]:
    """From [climate model, set, figure]. A rise from nothing has no size in per cent."""
    relative = 100 * np.where(after == before, 0, after / np.where(before > 0, before, np.nan) - 1)
    change = np.where(names == "temperature", after - before, relative)
    varying, (models, sets, _) = np.where(names == "peak_water_year", after, change), after.shape
    return {
        "reference": np.median(before, axis=(0, 1)),
        **interval("value", after, (0, 1)),
        **interval("change", change, (0, 1)),
        "climate_sd": varying.mean(axis=1).std(axis=0, ddof=1) if models > 1 else np.nan,
        "parameter_sd": np.sqrt(varying.var(axis=1, ddof=1).mean(axis=0)) if sets > 1 else np.nan,
    }


def interval(name: str, values: Floats, axis: int | tuple[int, ...]) -> dict[str, Floats]:
    """The median and the central 90 %; NaN unless every member has a value."""
    found = np.quantile(values, list(LEVELS.values()), axis=axis)
    return {f"{name}{ending}": each for ending, each in zip(LEVELS, found, strict=True)}


def future_figures(today: pd.DataFrame, changed: pd.DataFrame) -> pd.DataFrame:
    """Each design figure with the change that its process `model` gives it, and the figure so changed.

    The two intervals are taken as independent, so on each side their widths in the logarithm add in squares.
    """
    keys, shifts = ["model", "gauge", "plant", "figure"], [f"change{ending}" for ending in LEVELS]
    table = changed[["scenario", "period", *keys, *shifts]].merge(today, on=keys)
    table = table[[*keys[1:], "value", "low", "high", "scenario", "period", "model", *shifts]]
    factor = 1 + table["change"] / 100
    future = {"future": table["value"] * factor}
    for end, sign, within in (("low", -1, np.fmax), ("high", 1, np.fmin)):
        furthest = 1 + table[f"change_{end}"] / 100
        with np.errstate(divide="ignore"):
            width = np.hypot(np.log(table[end] / table["value"]), np.log(furthest / factor))
        # The product of the two ends serves where a value of 0 has no logarithm.
        future[f"future_{end}"] = within(future["future"] * np.exp(sign * width), table[end] * furthest)
    return table.assign(**future)
