"""Each kind of fault is left out, named or refused, and real extremes are not."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from hydrofw import InputError, Period
from hydrofw.manifest.experiment import Periods
from hydrofw.manifest.quality import Quality, Selection
from hydrofw.quality.control import control, control_values
from hydrofw.quality.findings import sentences
from hydrofw.testing import bands, seasons, station

PERIODS = Periods(
    calibration=Period(date(2002, 1, 1), date(2005, 12, 31)), test=Period(date(2006, 1, 1), date(2008, 12, 31))
)
BASIN = bands()
NEWEST = "2008-12-31"
NOTHING = Quality()


@pytest.fixture
def table():
    return sound()


def sound():
    """A synthetic rain-fed river on 86.4 km², where m³/s are mm/d. The last three days are dry."""
    forcing = seasons(BASIN, years=8)
    table = pd.DataFrame(dict(zip("pte", (each.values[:, 0] for each in forcing.variables.values()), strict=True)))
    table = table.set_axis(pd.DatetimeIndex(forcing.days))
    table.loc["2008-12-29":, "p"] = 0
    table["t"] += 12
    table["q"] = 0.4 * table["p"].ewm(alpha=0.3).mean() + 0.3 * table["p"].ewm(alpha=0.02).mean()
    table.loc[:"2001", "q"] = np.nan
    return table


def weather(table, basin=BASIN):
    return station(basin, table["p"], table["t"], table["e"])


def controlled(table, overrules=NOTHING, basin=BASIN):
    return control(basin, weather(table, basin), table.filter(like="q").to_numpy(), PERIODS, overrules)


def gaps(table, result):
    return list(table.index[np.isnan(result.observed[:, 0]) & table["q"].notna()])


def told(result):
    return " ".join(sentences(result.findings))


def test_a_sound_record_is_untouched(table):
    result = controlled(table)
    assert not result.findings
    np.testing.assert_array_equal(result.observed[:, 0], table["q"])
    np.testing.assert_array_equal(result.forcing["precipitation"].values[:, 0], table["p"])


@pytest.mark.parametrize(
    ("first", "last", "fault", "reason"),
    [
        (NEWEST, NEWEST, lambda q: 100 * q, "higher than rain and melt"),
        (NEWEST, NEWEST, lambda q: 9999, "mark of a gap"),
        (NEWEST, NEWEST, lambda q: 1000 * q, "L/s"),
        (NEWEST, NEWEST, lambda q: q / 1000, "drops to almost nothing"),
        (NEWEST, NEWEST, lambda q: 10 * q, "ten times too high"),
        ("2007-05-05", "2007-05-05", lambda q: q / 30, "almost nothing"),
        ("2003-05-05", "2003-05-05", lambda q: 888, "higher than rain and melt"),
        ("2003-05-05", "2003-05-06", lambda q: 9999, "mark of a gap"),
        ("2007-05-05", "2007-05-06", lambda q: 9999, "mark of a gap"),
        ("2007-05-05", "2007-05-06", lambda q: 9999 * 0.3048**3, "mark of a gap"),
        ("2004-06-01", "2004-06-30", lambda q: 1000 * q, "as if in L/s"),
        ("2004-01-01", "2004-12-31", lambda q: 1000 * q, "as if in L/s"),
        ("2004-01-01", "2004-12-31", lambda q: 0, "does not run dry"),
        ("2007-01-01", "2007-12-31", lambda q: 0, "does not run dry"),
        ("2004-03-01", "2004-04-29", lambda q: q.iloc[0], "does not change"),
    ],
)
def test_bad_readings_and_no_others_are_left_out(table, first, last, fault, reason):
    table.loc[first:last, "q"] = fault(table.loc[first:last, "q"])
    result = controlled(table)
    assert gaps(table, result) == list(pd.date_range(first, last))
    assert reason in told(result) and len(result.findings) == 1


def test_a_gauge_that_sticks_later_is_left_out_from_its_fourteenth_day(table):
    table.loc["2008-11-02":, "q"] = table.loc["2008-11-02", "q"]
    assert gaps(table, controlled(table)) == list(pd.date_range("2008-11-15", NEWEST))


def test_a_plunge_from_a_flood_is_left_out_and_the_next_reading_is_not(table):
    peak = table.loc["2007", "q"].idxmax()
    table.loc[peak + pd.Timedelta(days=1), "q"] /= 40
    result = controlled(table)
    assert gaps(table, result) == [peak + pd.Timedelta(days=1)] and "falls far faster" in told(result)


@pytest.mark.parametrize("year", ["2003", "2007"])
def test_a_tenfold_reading_is_left_out_on_a_wet_day_too(table, year):
    wet = table[table["q"].pct_change().abs() < 0.2].loc[year].query("p > 8").index[0]
    table.loc[wet, "q"] *= 10
    result = controlled(table)
    assert gaps(table, result) == [wet] and "ten times too high" in told(result)


def test_a_tenth_of_a_reading_is_left_out_and_the_next_is_not(table):
    table.loc["2007-05-05", "q"] /= 10
    assert gaps(table, controlled(table)) == [pd.Timestamp("2007-05-05")]


def test_a_record_flood_is_used_if_it_has_the_rain(table):
    table.loc[NEWEST, "q"] = flood = 4 * table["q"].max()
    assert gaps(table, controlled(table)) == [pd.Timestamp(NEWEST)]
    table.loc[NEWEST, "p"] = storm = 2 * table["p"].max()
    result = controlled(table)
    assert (result.observed[-1, 0], result.forcing["precipitation"].values[-1, 0]) == (flood, storm)


def test_a_river_may_run_dry_slowly(table):
    table.loc["2007-06-01":"2007-07-20", "p"], table.loc["2007-07-21", "p"] = 0.1, 25
    table.loc["2007-06-01":"2007-07-20", "q"] = (table.loc["2007-05-31", "q"] * 0.8 ** np.arange(50)).round(2)
    assert table.loc["2007-07-20", "q"] == 0 and not gaps(table, controlled(table))


@pytest.mark.parametrize("day", ["2003-07-09", NEWEST])
@pytest.mark.parametrize("rain", [999, 750, 8888])
def test_impossible_rain_is_replaced_by_the_usual_of_its_month(table, day, rain):
    others = table.loc[:"2005", "p"].drop(pd.Timestamp(day), errors="ignore")
    table.loc[day, "p"] = rain
    result = controlled(table)
    expected = table["p"].mask(table.index == day, others[others.index.month == pd.Timestamp(day).month].mean())
    np.testing.assert_allclose(result.forcing["precipitation"].values[:, 0], expected)
    assert f"{day}: {rain} mm. The month's usual value stands in" in told(result)


def test_a_year_without_rain_is_replaced_and_its_flow_not_fitted(table):
    table.loc["2003-12-31", "p"] = table.loc["2005-01-01", "p"] = 5
    table.loc["2004", "p"] = 0
    result = controlled(table)
    assert result.forcing["precipitation"].values[table.index.year == 2004].mean() == pytest.approx(4.3, abs=0.4)
    assert gaps(table, result) == list(pd.date_range("2004-01-01", "2004-12-31"))


def test_evaporation_follows_a_bad_temperature(table):
    table.loc["2007-01-15", ["t", "e"]] = 48, 6
    result, row = controlled(table), table.index.get_loc("2007-01-15")
    january = table[(table.index.month == 1) & (table.index.year < 2006)].mean()
    assert result.forcing["temperature"].values[row, 0] == pytest.approx(january["t"])
    assert result.forcing["pet"].values[row, 0] == pytest.approx(january["e"])


def test_another_station_exposes_and_replaces_a_cloudburst(table):
    def with_second(first, second):
        forcing = weather(table)
        values, places = np.column_stack([first, second]), np.full(2, 2000.0)
        pair = evolve(forcing["precipitation"], values=values, names=("a", "b"), elevation=places)
        forcing = evolve(forcing, variables=forcing.variables | {"precipitation": pair})
        return control_values(BASIN, forcing, table[["q"]].to_numpy(), PERIODS, NOTHING).forcing["precipitation"].values

    first, second = table["p"].copy(), table["p"] / 2
    first[NEWEST], second[NEWEST] = 300, 4
    assert with_second(first, second)[-1] == pytest.approx([8, 4])
    second[NEWEST] = 140
    assert with_second(first, second)[-1] == pytest.approx([300, 140])


@pytest.mark.parametrize(("factor", "shift"), [(0.6, "-40%"), (1.4, "+40%")])
def test_a_rating_shift_is_named_with_its_date(table, factor, shift):
    table.loc["2005-06-09":, "q"] *= factor
    (finding,) = controlled(table).findings
    _, _, size, _, month, *_ = finding.reason.split()
    assert float(size[:-1]) == pytest.approx(float(shift[:-1]), abs=5) and month == "2005-06,"


def test_in_a_dry_climate_such_a_step_may_be_natural(table):
    table.loc["2005-06-09":, "q"] *= 0.6
    assert "shifts by" not in told(controlled(table.assign(e=10.0)))


def test_the_wrong_sign_of_the_latitude_is_named(table):
    assert "seasons of the northern hemisphere, but the latitude is -46" in told(
        controlled(table, basin=bands(latitude=-46.0))
    )


@pytest.mark.parametrize(("late", "words"), [(1, "rises 1 day(s) before"), (-3, "rises 3 day(s) after"), (-1, None)])
def test_a_lag_that_cannot_be_real_is_named(table, late, words):
    table["p"] = np.roll(table["p"], late)
    assert words in told(controlled(table)) if words else "lag" not in told(controlled(table))


@pytest.mark.parametrize(
    "monthly",
    [
        lambda q: q.resample("MS").mean(),
        lambda q: q.resample("ME").mean(),
        lambda q: q.resample("MS").mean().shift(14, freq="D"),
        lambda q: q.groupby(q.index.to_period("M")).transform("mean"),
        lambda q: pd.concat([q[:"2003"].resample("MS").mean(), q["2004":]]),
    ],
)
def test_monthly_means_are_refused(table, monthly):
    table["q"] = monthly(table["q"])
    with pytest.raises(InputError, match="these are monthly means"):
        controlled(table)


@pytest.mark.parametrize(
    "days",
    [
        pd.date_range("2005-01-16", periods=12, freq="30D"),
        pd.date_range("2005-01-01", periods=12, freq="MS").shift(14, freq="D"),
        pd.date_range("2002-01-01", periods=80, freq="WOM-1MON"),
    ],
)
def test_roughly_monthly_gaugings_pass(table, days):
    table["q"] = table["q"][days]
    assert np.isfinite(controlled(table).observed).sum() == len(days)


def nested(table, upper, lower):
    basin = bands((2000, 2000), gauges={"upper": 0, "lower": 1})
    return controlled(table.assign(q=upper * table["q"], q2=2 * lower * table["q"]), basin=basin)


@pytest.mark.parametrize(("upper", "lower"), [(0.5, 1), (0.3, 1), (0.3048**3, 1), (1, 0.5), (2, 1)])
def test_of_nested_gauges_the_one_that_breaks_the_balance_is_left_out(table, upper, lower):
    result = nested(table, upper, lower)
    assert list(np.isfinite(result.observed).sum(axis=0)) == [
        table["q"].count() * (each == 1) for each in (upper, lower)
    ]
    assert "disagrees with" in told(result)


def test_nested_gauges_that_are_both_off_are_refused(table):
    with pytest.raises(InputError, match="cannot tell which is wrong"):
        nested(table, 0.7, 1.5)


def test_the_user_has_the_last_word(table):
    table.loc[["2003-05-05", "2007-05-05"], "q"] = 888
    week = Period(date(2004, 1, 1), date(2004, 1, 7))
    result = controlled(table, Quality(keep=(Selection(days=date(2003, 5, 5)),), leave_out=(Selection(days=week),)))
    assert gaps(table, result) == [*pd.DatetimeIndex(week.days), pd.Timestamp("2007-05-05")]
    assert "Kept: Discharge at outlet is far higher" in told(result)
    with pytest.raises(InputError, match="did you mean 'outlet'"):
        controlled(table, Quality(keep=(Selection(at="outlett"),)))


def test_a_diverted_river_runs_once_it_is_vouched_for(table):
    table["q"] *= 0.02 * table["p"].mean() / table["q"].mean()
    with pytest.raises(InputError, match="more water is missing than can evaporate"):
        controlled(table)
    assert not gaps(table, controlled(table, Quality(keep=(Selection(at="outlet"),))))


SPELLS = st.tuples(
    st.sampled_from("pqt"), st.integers(1830, 2900), st.integers(1, 150), st.sampled_from([0, 0.5, 40, 999])
)


@given(st.lists(SPELLS, min_size=1, max_size=4), st.integers(0, 100))
def test_no_decision_depends_on_later_days(spells, ahead):
    def decided(table):
        result = control_values(BASIN, weather(table), table[["q"]].to_numpy(), PERIODS, NOTHING)
        return np.hstack([result.observed, *(each.values for each in result.forcing.variables.values())])

    table, cut = sound(), spells[0][1] + ahead
    for column, start, length, value in spells:
        table.iloc[start : start + length, table.columns.get_loc(column)] = value
    np.testing.assert_allclose(decided(table[:cut]), decided(table)[:cut])
