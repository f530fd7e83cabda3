"""The unit of a column that states none, from the size of its values."""

from collections.abc import Sequence
from pathlib import Path

from hydrofw.contracts.conversions import to_depth
from hydrofw.contracts.period import DAYS_PER_YEAR
from hydrofw.drafting.series import Candidate
from hydrofw.drafting.vocabulary import quantity_of
from hydrofw.drafting.writing import UNKNOWN, Entry
from hydrofw.io.units import FLOW_UNITS, unit_of

USUAL_YEARLY_MM = (150, 5000)
POSSIBLE_YEARLY_MM = (20, 12_000)
"""From a desert to the wettest stations on record, in Meghalaya."""
RUNOFF_RATIOS = (0.05, 3)
"""Wide enough for dry basins, and for glacier basins whose gauges miss much of the snow."""
_DEPTH_UNITS = ("mm", "0.1 mm", "in", "m", "kg m-2 s-1")


def possible_units(column: Candidate, area_km2: float = 0, precipitation: float = 0) -> list[str]:
    """Those that give believable values. Flow is compared with the basin's mean precipitation in mm/d, if known."""
    quantity, values = quantity_of(column.variable), column.values
    if column.unit or quantity == "lai":
        return [column.unit or "m2/m2"]
    if quantity == "temperature":
        cold, warm = values.quantile([0.05, 0.95])
        return ["K" if cold > 200 else "0.1 degC" if warm > 120 else "degF" if warm > 47 else "degC"]
    if quantity == "discharge":
        depth = float(to_depth(1, area_km2 * 1e6)) if area_km2 else float("nan")
        scales = {name: scale * depth for name, scale in FLOW_UNITS.items()} | {"mm/d": 1}
        low, high = (ratio * (precipitation or float("nan")) for ratio in RUNOFF_RATIOS)
    else:
        scales = {name: unit_of(name, quantity).scale * DAYS_PER_YEAR for name in _DEPTH_UNITS}
        low, high = POSSIBLE_YEARLY_MM
        short = len(values) < 365 and not 0 < values.max() < 1  # Its mean says little about a year's.
        if short or USUAL_YEARLY_MM[0] < values.mean() * DAYS_PER_YEAR < USUAL_YEARLY_MM[1]:
            return ["mm"]
    # A unit that cannot be tested compares as NaN, and stays.
    means = {name: values.mean() * scale for name, scale in scales.items()}
    return [name for name, mean in means.items() if not (mean < low or mean > high)] or list(scales)


def column_entry(
    key: str,
    columns: Sequence[Candidate],
    named_file: Path | None = None,
    area_km2: float = 0,
    precipitation: float = 0,
) -> Entry:
    """A variable's line: the one column that fits, or a question mark above all that do.

    `named_file` is the one that the enclosing table names already.
    """
    choices, doubts, open_units = [], [], []
    for column in columns:
        source, units = column.record.source, possible_units(column, area_km2, precipitation)
        choice: dict[str, object] = {} if source.file == named_file else {"file": source.file}
        choices.append(choice | {"column": column.column, "unit": units[0] if len(units) == 1 else UNKNOWN})
        doubts += [column.problem, column.doubt]
        if not column.unit:
            open_units += units
    unit_doubt = f"no unit is stated; the values fit {' or '.join(dict.fromkeys(open_units))}" if open_units else ""
    if len(columns) == 1:
        return Entry(key, choices[0], "; ".join(filter(None, (*doubts, unit_doubt))))
    return Entry(key, UNKNOWN, "; ".join(filter(None, ("paste one of these", unit_doubt))), choices)
