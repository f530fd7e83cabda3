"""Accumulated precipitation lands on the right day, or is refused."""

import numpy as np
import pandas as pd
import pytest

from hydrofw import InputError
from hydrofw.io import Column, Record, Source
from hydrofw.io.columns import Clock
from hydrofw.io.daily import Readings, to_days
from hydrofw.io.units import unit_of

DAYS = pd.date_range("2010-05-13", periods=12)
RAIN = pd.Series([0, 0, 12, 0, 3, 6, 0, 0, 24, 0, 0, 0.0], DAYS)
HOURLY = pd.Series(np.repeat(RAIN.to_numpy() / 24, 24), pd.date_range(DAYS[0], periods=24 * 12, freq="h"))
"""Under the start of each hour."""
HOUR, DAY = pd.Timedelta(hours=1), pd.Timedelta(days=1)


@pytest.fixture
def read(tmp_path):
    def rain(series, heading="p", **declared):
        series.rename(heading).rename_axis("time").to_csv(tmp_path / "gauge.csv")
        column = Column(column=heading, unit="mm", **declared)
        return Record(Source(file=tmp_path / "gauge.csv")).daily(column, "precipitation")

    return rain


def assert_right(found, tolerance=1e-6):
    np.testing.assert_allclose(found.reindex(DAYS[1:-1]), RAIN[1:-1], atol=tolerance)


def test_a_total_without_a_time_of_day_is_declared(read):
    evening = 200 + RAIN.cumsum()
    with pytest.raises(InputError, match=r'stamp = "end".*stamp = "start"'):
        read(evening, accumulated="total")
    assert_right(read(evening, accumulated="total", stamp="start"))
    assert_right(read(evening.shift(freq=DAY), accumulated="total", stamp="end"))


def test_a_heading_or_a_time_says_when_a_total_was_read(read):
    evening = 200 + RAIN.cumsum()
    assert_right(read(evening.shift(freq=DAY), "Total (Start of Day)", accumulated="total"))
    assert_right(read(evening, "total_end_of_day", accumulated="total"))
    assert_right(read(evening.shift(freq=31 * HOUR), accumulated="total"))
    assert_right(read(evening.shift(freq=23 * HOUR), accumulated="total"))


def test_daily_sums_are_not_taken_for_running_totals(read):
    with pytest.raises(InputError, match="remove `accumulated`"):
        read(RAIN, accumulated="daily")
    assert_right(read(RAIN.shift(freq=DAY), accumulated="daily", stamp="end"))


@pytest.mark.parametrize(
    ("times", "heading", "unit"),
    [("valid_time", "tp", "m"), ("valid_time", "tp_mm", "mm"), ("date", "total_precipitation", "m")],
)
def test_a_table_of_era5_land_at_midnight_must_say_its_day(tmp_path, times, heading, unit):
    def read(series, **declared):
        (series / (1000 if unit == "m" else 1)).rename(heading).rename_axis(times).to_csv(tmp_path / "era5.csv")
        return Record(Source(file=tmp_path / "era5.csv")).daily(
            Column(column=heading, unit=unit, **declared), "precipitation"
        )

    with pytest.raises(InputError, match=r'stamp = "end".*stamp = "start"'):
        read(RAIN.shift(freq=DAY))
    assert_right(read(RAIN.shift(freq=DAY), stamp="end"))
    assert_right(read(RAIN, stamp="start"))
    assert_right(read(HOURLY))


def test_a_daily_sum_at_24_belongs_to_its_date(read):
    assert_right(read(RAIN.set_axis(DAYS.strftime("%Y-%m-%d 24:00"))))


@pytest.mark.parametrize(("restart", "shift"), [(0, 1), (0, 0), (9, 1), (22, 1)])
def test_totals_that_restart_at_any_hour(read, restart, shift):
    totals = HOURLY.groupby((HOURLY.index - restart * HOUR).date).cumsum().shift(freq=shift * HOUR)
    assert_right(read(totals, accumulated="daily"))
    with pytest.raises(InputError, match='accumulated = "daily"'):
        read(totals)


def test_a_noisy_weighing_gauge(read):
    bucket = (300 + HOURLY.cumsum() + np.random.default_rng(0).normal(0, 0.03, len(HOURLY))).round(2).shift(freq=HOUR)
    assert_right(read(bucket, accumulated="total"), 0.12)
    with pytest.raises(InputError, match='accumulated = "total"'):
        read(bucket)


def test_a_level_that_dips_and_returns_gives_no_rain(read):
    level = 200 + RAIN.cumsum() - 2.5 * (DAYS[6] == DAYS)
    assert_right(read(level, accumulated="total", stamp="start"))


@pytest.mark.parametrize(("left", "expected"), [(0, 6), (80, np.nan), (250, np.nan)])
def test_what_is_left_in_an_emptied_gauge_is_not_rain(read, left, expected):
    level = RAIN.cumsum() + np.where(DAYS[5] > DAYS, 400, left - 15)
    found = read(level, accumulated="total", stamp="start")
    np.testing.assert_allclose(found[4:], [3, expected, 0, 0, 24, 0, 0, 0], atol=1e-9)


def test_a_grid_s_total_at_midnight_ends_the_day_before():
    totals = RAIN.cumsum().shift(freq=DAY)
    times, values = totals.index.to_numpy("datetime64[s]"), totals.to_numpy()[:, None]
    readings = Readings(times, values, unit_of("mm", "precipitation"), "precipitation", "total", closing=True)
    assert_right(to_days(readings, Clock())[0])


def test_evaporation_that_rises_each_morning_is_no_running_total(tmp_path):
    times = pd.date_range(DAYS[0], periods=48, freq="6h", name="time")
    pd.Series([0, 0.5, 1.5, 0] * 12, times, name="e").to_csv(tmp_path / "pan.csv")
    assert Record(Source(file=tmp_path / "pan.csv")).daily(Column(column="e", unit="mm"), "pet").tolist() == [2] * 12
