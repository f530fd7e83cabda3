"""A column of dated tables to one value a day."""

import re
from collections.abc import Sequence
from datetime import tzinfo
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from attrs import evolve, field, frozen

from hydrofw.contracts.arrays import Days, Floats
from hydrofw.contracts.conversions import to_discharge
from hydrofw.contracts.errors import InputError, located
from hydrofw.contracts.period import Period
from hydrofw.io.columns import Column, Series, Source
from hydrofw.io.daily import NOISE_MM, Readings, in_utc, is_subdaily, to_days, with_valid_signs, zone
from hydrofw.io.dates import Stamps
from hydrofw.io.table import Table
from hydrofw.io.tables import read_tables
from hydrofw.io.units import Quantity, unit_of
from hydrofw.io.yearbooks import dated

_WEATHER_FLAGS = (-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999, -32768, 999.9, 9999, 9999.9, 99999)
_ERA5_AMOUNTS = r"(?i)(tp|pev|total[ _]precipitation|potential[ _]evaporation)[\W_]*(mm?\W*)?"
"""Their headings from ECMWF and from Earth Engine, whose daily sums end in `_sum`."""


def read_discharge(source: Series, area_m2: float, period: Period) -> Floats:
    """[day] in m³/s on every day of the period; NaN in gaps, which include all negative values."""
    flow = Record(source).daily(Column(column=source.column, unit=source.unit), "discharge")
    scale = to_discharge(1, area_m2) if unit_of(source.unit, "discharge").depth else 1
    return np.asarray(scale * flow.reindex(pd.DatetimeIndex(period.days)))


@frozen(eq=False)
class Record:
    """The tables of a source, read once for all its columns."""

    source: Source
    _stamps: dict[Table, Stamps] = field(factory=dict, init=False)

    @cached_property
    def tables(self) -> list[Table]:
        return [dated(table, self.source.year) for table in read_tables(self.source.file, self.source)]

    @property
    def table(self) -> Table:
        """The longest."""
        return max(self.tables, key=len)

    def daily(self, column: Column, quantity: Quantity, how: str = "mean") -> "pd.Series[float]":
        """From the first day to the last, in °C, mm/d or m³/s; NaN in gaps. `how` is `mean`, `min` or `max`."""
        where = f"{self.source.file}, column {column.column!r}"
        with located(where):
            unit = unit_of(column.unit, quantity)
        tables = [table for table in self.tables if column.column in table] or self.tables[:1]
        flags = (*self.source.missing, *(() if quantity == "discharge" else _WEATHER_FLAGS))
        values = np.concatenate([table.numbers(column.column, flags, quantity == "precipitation") for table in tables])
        if quantity in ("precipitation", "discharge"):
            values[values < (0 if quantity == "discharge" else -NOISE_MM / unit.scale)] = np.nan
        stamps = [self.stamps_of(table) for table in tables]
        with located(str(self.source.file)):
            times, day_zone = self._instants(stamps)
        times, values = _in_order(times, values, tables, column.column)
        clock = evolve(self.source, stamp=column.stamp or self.source.stamp or _stated_stamp(column, stamps))
        readings = Readings(times, values[:, None], unit, quantity, column.accumulated)
        with located(where):
            if not clock.stamp and column.accumulated == "no" and (unit.name == "m" or "valid_time" in tables[0]):
                _refuse_era5_land(column, times)
            return with_valid_signs(to_days(readings, clock, day_zone, how), quantity, column.negative)[0]

    def stamps_of(self, table: Table) -> Stamps:
        if table not in self._stamps:
            self._stamps[table] = table.stamps(self.source.date_column, self.source.date_format)
        return self._stamps[table]

    def _instants(self, stamps: Sequence[Stamps]) -> tuple[Days, tzinfo | None]:
        """Times in UTC with the zone of the days, or else as written."""
        source, times = self.source, np.concatenate([each.times for each in stamps])
        offsets = [each.offset for each in stamps if each.offset is not None]
        day_zone = source.day_zone or source.time_zone
        if not (offsets and source.day_zone) and not ((day_zone or offsets) and is_subdaily(times)):
            return times, None
        if len(offsets) == len(stamps):
            offset = np.concatenate(offsets).astype("timedelta64[s]")
            # Without a zone, days follow the stamps' winter time, so that all are equally long.
            return (times - offset, zone(day_zone)) if day_zone else (times - offset + offset.min(), None)
        if not source.time_zone or not day_zone:
            raise InputError("the time stamps do not all name their zone; declare time_zone")
        return in_utc(times, source.time_zone), zone(day_zone)


def _stated_stamp(column: Column, stamps: Sequence[Stamps]) -> Literal["start", "end"] | None:
    """What the table says: midnight as 24:00, or a running total read as the day begins, closes the day before."""
    read_at = re.search(r"(?i)(start|end)[\W_]*of[\W_]*day", column.column) if column.accumulated == "total" else None
    if any(each.closing for each in stamps) or (read_at and read_at[1].lower() == "start"):
        return "end"
    return "start" if read_at else None


def _refuse_era5_land(column: Column, times: Days) -> None:
    if re.fullmatch(_ERA5_AMOUNTS, column.column) and (times == times.astype("datetime64[D]")).all():
        raise InputError(
            "there is one value a day, and in ERA5-Land that of 00 UTC is the total of the day before. Beside "
            '`column`, declare stamp = "end" if so, or stamp = "start" if each is the sum of its own date'
        )


def _in_order(times: Days, values: Floats, tables: Sequence[Table], column: str) -> tuple[Days, Floats]:
    """Sorted, with each time once. Rows of one time must agree, though a blank gives way to a value."""
    if (times[1:] > times[:-1]).all():
        return times, values
    order = np.lexsort((values, times))
    times, values = times[order], values[order]
    repeated = np.append(False, times[1:] == times[:-1])
    if (clash := repeated & (np.diff(values, prepend=np.nan) > 0)).any():
        row = int(clash.argmax())
        places = [(table, index) for table in tables for index in range(len(table))]
        (one, first), (other, second) = places[order[row - 1]], places[order[row]]
        when = str(times[row]).removesuffix("T00:00:00")
        advice = "keep one"
        if one is not other:
            advice += ", or declare sheet" if "sheet" in one.where else ""
        elif "T" in when:
            advice += " or, if the clocks went back, declare time_zone"
        if one is other and repeated.mean() > 0.25:
            advice = 'if the table holds several sites, choose one with rows = { column = "value" }'
        raise InputError(
            f"{one.place(first)}: duplicate date {when}, with {values[row - 1]:g} in column {column!r} here and "
            f"{values[row]:g} in {other.place(second)}; {advice}"
        )
    return times[~repeated], values[~repeated]
