"""Evidence of every kind, and a model's counterpart to it."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
import pandas as pd
from attrs import evolve, frozen

from hydrofw.contracts.arrays import Bools, Days, Floats, Ints
from hydrofw.contracts.conversions import to_discharge
from hydrofw.contracts.errors import InputError, suggest
from hydrofw.contracts.period import DAYS_PER_YEAR, Period
from hydrofw.io.cells import GAPS
from hydrofw.io.table import Table
from hydrofw.io.tables import read_tables
from hydrofw.io.units import FLOW_UNITS
from hydrofw.manifest.observations import ObservationSource
from hydrofw.quality.monthly import monthly_means

SCALES = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "mm/yr": 1.0, "m/yr": 1000.0, "fraction": 1.0, "%": 0.01, "hm3": 1.0}
"""To mm, to a fraction, or to 10⁶ m³."""
LEVELS = {"m": 1.0, "cm": 0.01, "mm": 1e-3, "ft": 0.3048}
UNITS = {
    "mass_balance": ("mm", "m", "mm/yr", "m/yr"),
    "swe": ("mm", "m", "cm"),
    "snow_cover": ("fraction", "%"),
    "discharge": (*FLOW_UNITS, "mm/d", "mm/yr", "m/yr", "mm"),
    "water_level": tuple(LEVELS),
}
LARGEST = {"mass_balance": 20_000, "swe": 20_000, "snow_cover": 1}
SURVEY_DAYS = 45
"""Field visits to two glaciers for the same season's balance lie at most about this far apart."""
RATING_EXPONENTS = (0.35, 0.5, 0.65)
"""Of discharge in a rating curve, level = a + b·discharge^c, from a V-shaped section to a rectangular one."""
FEWEST_LEVELS = 5


@frozen(eq=False)
class Observations:
    """Values over spans of days, both ends included: discharge in m³/s, water level in m, or a model's series."""

    variable: str
    start: Days
    end: Days
    values: Floats
    uncertainty: float | None = None
    per_year: bool = False
    gauge: int | None = None
    """Its position, for discharge and water level."""
    long_term: bool = False
    """Whether it is a mean of no particular years, for which the run's own stand in."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def output(self) -> str:
        """The name of what a model must simulate for it."""
        return self.variable if self.gauge is None else "discharge"

    @property
    def span_days(self) -> float:
        return float((self.end - self.start).astype(int).mean() + 1)

    def within(self, period: Period) -> "Observations":
        return self._only(period.holds(self.start) & period.holds(self.end))

    def outside(self, periods: Iterable[Period]) -> "Observations":
        clear = np.ones(len(self), dtype=bool)
        for period in periods:
            clear &= (self.end < np.datetime64(period.start)) | (self.start > np.datetime64(period.end))
        return self._only(clear | self.long_term)

    def rows(self, days: Days) -> tuple[Ints, Ints]:
        """The positions of each span's first and last day."""
        return (self.start - days[0]).astype(int), (self.end - days[0]).astype(int)

    def counterpart(self, days: Days) -> Callable[[Mapping[str, Floats]], Floats]:
        """The function from a batch of outputs on these days to each run's [run, observation] values."""
        first, last = self.rows(days)
        summed = self.variable == "mass_balance" and not self.per_year
        scale = 1 if summed else (DAYS_PER_YEAR if self.per_year else 1) / (last - first + 1)
        daily = not self.per_year and np.array_equal(first, last)
        rows = slice(first[0], first[-1] + 1) if (np.diff(first) == 1).all() else first

        def simulated(outputs: Mapping[str, Floats]) -> Floats:
            series = outputs[self.output] if self.gauge is None else outputs["discharge"][..., self.gauge]
            if daily:
                values = series[:, rows]
            else:
                running = np.cumsum(series, axis=-1, dtype=np.float64)
                values = (running[:, last] - running[:, first] + series[:, first]) * scale
            return _rated(values, self.values) if self.variable == "water_level" else values

        return simulated

    def forgiven(self, simulated: Floats) -> Floats:
        """Moved toward the measurements by as much as they are said to be uncertain."""
        if not self.uncertainty:
            return simulated
        return simulated - np.clip(simulated - self.values, -self.uncertainty, self.uncertainty)

    def _only(self, chosen: Bools) -> "Observations":
        """Too few water levels to fit a rating curve to are none."""
        if self.variable == "water_level" and (chosen.sum() < FEWEST_LEVELS or not np.ptp(self.values[chosen])):
            chosen = np.zeros(len(self), dtype=bool)
        return evolve(self, start=self.start[chosen], end=self.end[chosen], values=self.values[chosen])


def _rated(discharge: Floats, levels: Floats) -> Floats:
    """[run, observation] levels by the rising rating curve that fits each run's discharge best."""
    powers = np.maximum(discharge, 0) ** np.array(RATING_EXPONENTS, discharge.dtype)[:, None, None]
    powers = powers - powers.mean(axis=-1, keepdims=True, dtype=np.float64)
    covariance = np.maximum(np.einsum("ero,o->er", powers, levels - levels.mean()), 0)
    slope = covariance / np.maximum(np.einsum("ero,ero->er", powers, powers), 1e-300)
    best = (slope * covariance).argmax(axis=0), np.arange(len(discharge))
    return np.asarray(levels.mean() + slope[best][:, None] * powers[best])


def read_observations(name: str, source: ObservationSource, gauges: Mapping[str, float], usual: Period) -> Observations:
    """`gauges` gives each one's area in m². `usual` stands for the years of a long-term mean."""
    variable = source.variable or name
    gauge = _gauge(variable, source, list(gauges))
    if source.unit not in (units := UNITS.get(variable, ("hm3",) if variable.endswith("_hm3") else tuple(SCALES))):
        hint = "" if variable in UNITS else ". For a flow or a level, set variable to discharge or water_level"
        raise InputError(f"unit: found {source.unit!r}; {variable} is in {' or '.join(units)}{hint}")
    if source.file and source.column:
        if variable == "mass_balance" and not source.end and not source.span:
            raise InputError("end: missing; name the columns with the first and the last day of each balance")
        tables = read_tables(source.file, source)
        table = max([table for table in tables if source.column in table] or tables, key=len)
        start, end, values = _spans(table, source, source.column, variable)
    elif source.period or (variable == "discharge" and source.unit != "mm"):
        days = (source.period or usual).days
        start, end, values = days[:1], days[-1:], np.array([source.value])
    else:
        raise InputError("period: missing; give either file and column, or value and period")
    if gauge is None:
        scale: Floats | float = SCALES[source.unit]
        _refuse_unlikely(variable, source.unit, values, start, end)
    elif variable == "discharge":
        scale = _flow_scale(source.unit, list(gauges.values())[gauge], (end - start).astype(int) + 1)
        if values.min() < 0:
            raise InputError(f"value: found {values.min():g}; a discharge is 0 or more")
    else:
        scale = LEVELS[source.unit]
        if len(values) < FEWEST_LEVELS or not np.ptp(values):
            raise InputError(
                f"found {len(values)} level(s); a rating curve takes {FEWEST_LEVELS} or more, not all alike"
            )
    uncertainty = None if source.uncertainty is None else source.uncertainty * float(np.mean(scale))
    per_year, long_term = gauge is None and "/yr" in source.unit, not (source.file or source.period)
    return Observations(variable, start, end, values * scale, uncertainty, per_year, gauge, long_term)


def _gauge(variable: str, source: ObservationSource, gauges: list[str]) -> int | None:
    if variable not in ("discharge", "water_level"):
        if source.gauge:
            raise InputError(f"gauge: {variable} is of the whole basin; only discharge and water_level have a gauge")
        return None
    if (name := source.gauge or (gauges[0] if len(gauges) == 1 else "")) not in gauges:
        raise InputError(f"gauge: {f'there is no gauge {name!r}' if name else 'missing'}; {suggest(name, gauges)}")
    return gauges.index(name)


def _flow_scale(unit: str, area: float, days: Ints) -> Floats | float:
    """To m³/s."""
    if unit in FLOW_UNITS:
        return FLOW_UNITS[unit]
    return to_discharge(SCALES.get(unit, 1) / (days if unit == "mm" else 1 if unit == "mm/d" else DAYS_PER_YEAR), area)


def _refuse_unlikely(variable: str, unit: str, values: Floats, start: Days, end: Days) -> None:
    scale, largest, size = SCALES[unit], LARGEST.get(variable, np.inf), np.abs(values)
    years = np.maximum((end - start).astype(int) / DAYS_PER_YEAR, 1)
    if (size * scale > largest * years).any() or (scale == 1 < largest < np.inf and 0 < size.max(initial=0) < 10):
        others = " or ".join(other for other in UNITS[variable] if SCALES[other] != scale)
        raise InputError(f"unit: values up to {size.max():g} {unit} are unlikely; is it {others}?")


def _spans(table: Table, source: ObservationSource, column: str, variable: str) -> tuple[Days, Days, Floats]:
    """First days, last days and values of the rows that have all three, each span once."""
    gaps = (-9999, -999.0, *source.missing)
    usable = table.numbers(column, gaps) >= (0 if variable == "discharge" else -np.inf)
    for name in filter(None, (source.start, source.end)):
        usable &= np.array([cell.casefold() not in GAPS for cell in table.texts(name)])
    if not usable.any():
        raise InputError(f"{table.where}: no row has both its dates and a value in column {column!r}")
    table = table.subset(usable)
    values = table.numbers(column, gaps)
    if source.start and source.end:
        start, end = table.spans(source.start, source.end, source.date_format)
    else:
        start = table.dates(source.start, source.date_format)
        end = table.dates(source.end, source.date_format) if source.end else start
    if source.span:
        calendar = start.astype("datetime64[M]" if source.span == "month" else "datetime64[Y]")
        start, end = calendar.astype("datetime64[D]"), (calendar + 1).astype("datetime64[D]") - 1
    if (backward := end < start).any():
        raise InputError(f"{table.place(int(backward.argmax()))}: the span ends before it starts; swap start and end")
    if variable in ("discharge", "water_level") and not source.end and not source.span:
        return _daily_means(start, values, variable)
    once = ~pd.DataFrame({"start": start, "end": end, "value": values}).duplicated().to_numpy()
    _refuse_repeats(table.subset(once), start[once], end[once], SURVEY_DAYS if variable == "mass_balance" else 0)
    return start[once], end[once], values[once]


def _daily_means(dates: Days, values: Floats, variable: str) -> tuple[Days, Days, Floats]:
    """A gauge may be read several times a day."""
    days, position = np.unique(dates, return_inverse=True)
    means, every_day = np.bincount(position, values) / np.bincount(position), np.arange(days[0], days[-1] + 1)
    record = pd.Series(means, days).reindex(every_day).to_numpy()
    if variable == "discharge" and (sign := monthly_means(record, every_day)):
        raise InputError(
            f'{sign}. For monthly means add span = "month"; for gaugings on those days, name their dates as end too'
        )
    return days, days, means


def _refuse_repeats(table: Table, start: Days, end: Days, slack: int) -> None:
    """Each row stands for the whole basin, so two rows for one span are of several glaciers, sites or bands.

    Ends that both differ, by `slack` days at most, are the same span. A winter shares only its start with its year.
    """
    order = np.lexsort((end, start))
    for distance in range(1, min(len(order), 4)):
        one, other = order[:-distance], order[distance:]
        apart = np.abs([start[other] - start[one], end[other] - end[one]]).astype(int)
        near = (apart.min(axis=0) > 0) & (apart.max(axis=0) <= np.minimum(slack, (end - start)[one].astype(int) / 4))
        if (repeated := near | ~apart.any(axis=0)).any():
            first, second = sorted(int(rows[repeated.argmax()]) for rows in (one, other))
            labels = (name for name, kind in zip(table.names, table.kinds, strict=True) if kind == "text")
            name = next((name for name in labels if table.texts(name)[first] != table.texts(name)[second]), None)
            choice = f'"{name}" = "{table.texts(name)[first]}"' if name else 'column = "value"'
            raise InputError(
                f"{table.place(first)}: the span {start[first]} to {end[first]} comes again in line "
                f"{table.body.index[second]}, but each row counts as the whole basin. Of several glaciers or sites, "
                f"choose one with rows = {{ {choice} }}; of elevation bands, give their area-weighted mean"
            )
