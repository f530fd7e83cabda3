"""Design figures from members and observations. All flows are synthetic."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from hydrofw.design.extension import extend
from hydrofw.design.figures import ranked_maxima, summary
from hydrofw.design.frequency import gev_floods, l_moments, lognormal_low_flows
from hydrofw.design.sampling import Years, dependable

pytestmark = pytest.mark.filterwarnings("error")
DATES = pd.date_range("2000-10-01", "2020-09-30")
DAYS = DATES.to_numpy("datetime64[D]")
WATER_YEAR = DATES.year + (DATES.month > 9)
SEASON = np.exp(2 - np.cos(2 * np.pi * DATES.day_of_year.to_numpy() / 365))
RIVER = SEASON * np.random.default_rng(0).lognormal(0, 0.3, len(DAYS))
NOTHING = RIVER * np.nan
MAIN = ["mean", "q95", "mean_annual_flood"]
TRUTH = np.array([RIVER.mean(), np.quantile(RIVER, 0.05), pd.Series(RIVER).groupby(WATER_YEAR).max().mean()])


def members(bias=1.0, count=10):
    random = np.random.default_rng(1)
    lasting = np.exp(0.2 * stats.norm.ppf((np.arange(count) + 0.5) / count))[:, None]
    return bias * lasting * SEASON * random.lognormal(0, 0.3, (count, len(DAYS)))


def figures(flows, observed=NOTHING, days=slice(None), latitude=46):
    random = np.random.default_rng(0)
    series = extend(flows[:, days], observed[days], DAYS[days], random)
    return summary(Years.of(*series, DAYS[days], latitude, random))


def width(table):
    return np.log(table["high"] / table["low"])


@settings(deadline=None, derandomize=True, max_examples=30)
@given(st.lists(st.integers(1, 1000), min_size=3, max_size=40, unique=True))
def test_l_moments_are_scipys(values):
    mean, scale, skewness = stats.lmoment(values, [1, 2, 3])
    assert np.ravel(l_moments(np.array([values], float))) == pytest.approx([mean, scale / mean, skewness], abs=1e-9)


def population(distribution):
    return l_moments(distribution.ppf((np.arange(200_000)[None] + 0.5) / 200_000))


@pytest.mark.parametrize("shape", [-0.25, 0, 0.2])
def test_a_gev_is_found_again_from_its_l_moments(shape):
    truth = stats.genextreme(shape, 100, 20)
    assert gev_floods(*population(truth), [2, 10, 100]).ravel() == pytest.approx(truth.isf([0.5, 0.1, 0.01]), rel=2e-3)


def test_low_flows_are_lognormal_and_zero_where_the_river_dries_that_often():
    truth = stats.lognorm(0.4, scale=2)
    found = lognormal_low_flows(*population(truth)[:2], np.array([0.1]), [2, 5, 10, 20]).ravel()
    assert found == pytest.approx([*truth.ppf([0.5, 0.2]), 0, 0], rel=1e-3)


def test_a_whole_record_gives_its_own_figures_whatever_the_model():
    found, flows = figures(members(3), RIVER)["value"], pd.Series(RIVER, DATES)
    assert found[MAIN].tolist() == pytest.approx(TRUTH, rel=1e-4)
    july, late_february = flows[DATES.month == 7], flows[(DATES.month == 2) & (DATES.day > 20)]
    ranked = np.sort(july.groupby(july.index.year).mean())
    assert found["month_7_dependable_90"] == pytest.approx(0.9 * ranked[1] + 0.1 * ranked[2])  # rank 0.1 × 21
    assert found["ten_day_6_dependable_50"] == pytest.approx(late_february.groupby(lambda d: d.year).mean().median())
    weekly = flows.rolling(7).mean()
    assert found["low_7_day_2"] == pytest.approx(weekly.groupby(WATER_YEAR).min().median(), rel=0.03)
    maxima = flows.groupby(WATER_YEAR).max()
    assert found["flood_10"] == pytest.approx(stats.genextreme(*stats.genextreme.fit(maxima, 0)).isf(0.1), rel=0.05)


def test_a_record_corrects_a_biased_model_as_far_as_its_length_supports():
    records = [NOTHING, *(np.where(np.arange(len(DAYS)) < days, RIVER, np.nan) for days in (365, 3650))]
    none, year, decade = (figures(members(1.5), record).loc[MAIN] for record in records)
    assert (none["value"] / TRUTH).tolist() == pytest.approx([1.5] * 3, rel=0.07)
    assert (year["value"] / TRUTH).tolist() == pytest.approx([1.05] * 3, abs=0.1)
    assert (decade["value"] / TRUTH).tolist() == pytest.approx([1] * 3, abs=0.04)
    assert ((width(none) > width(year)) & (width(year) > width(decade))).all()
    assert ((year["low"] < TRUTH) & (year["high"] > TRUTH)).all()


def test_one_summer_leaves_low_water_less_sure_than_one_winter_does():
    summer, winter = (
        figures(members(), np.where((WATER_YEAR == 2010) & DATES.month.isin(months), RIVER, np.nan))
        for months in ([6, 7, 8], [12, 1, 2])
    )
    assert width(summer)["q95"] > 1.2 * width(winter)["q95"]
    assert width(summer)["q5"] < width(winter)["q5"]


def test_the_interval_of_an_observed_mean_is_the_sampling_error_of_its_years():
    wetness = np.random.default_rng(2).lognormal(0, 0.3, 20)
    found = figures(members(), wetness[WATER_YEAR - 2001]).loc["mean"]
    assert found["high"] - found["low"] == pytest.approx(2 * 1.645 * stats.sem(wetness), rel=0.15)


@pytest.mark.parametrize("days", [365, 366, 500, 730, 1100])
@pytest.mark.parametrize("latitude", [46, -30])
def test_a_few_years_give_wide_and_sane_floods(days, latitude):
    found = figures(members(), RIVER, slice(40, 40 + days), latitude)
    assert np.isfinite(found.to_numpy()).all()
    assert 1.15 < found.loc["flood_100", "value"] / found.loc["mean_annual_flood", "value"] < 4
    assert width(found)["flood_100"] > 0.4
    assert (np.diff(found.filter(like="flood_", axis=0), axis=0) > 0).all()


def test_one_great_flood_in_four_years_does_not_set_the_shape():
    maxima, flow = np.array([10.0, 11, 12, 60]), np.ones(len(DAYS))
    flow[200 + 365 * np.arange(4)] = maxima
    mean, scale, skewness = stats.lmoment(maxima, [1, 2, 3])
    variation = (3 * scale / mean + 0.3) / 4
    shrunk = np.array([[mean], [variation], [(2 * skewness + 33 * (0.07 + 0.65 * variation)) / 35]])
    found = figures(members(), flow, slice(1461))["value"]["flood_100"]
    assert found == pytest.approx(gev_floods(*shrunk, [100]).item())


@pytest.mark.parametrize("count", [1, 2, 4, 8, 19])
def test_a_dependable_flow_from_a_few_years_is_not_merely_the_driest(count):
    years = np.random.default_rng(0).lognormal(0, 0.3, (4000, count))
    assert dependable(years, [90]).mean() == pytest.approx(stats.lognorm(0.3).ppf(0.1), rel=0.08)


def test_a_dry_river_has_no_low_flow():
    dry = DATES.month < 4
    assert figures(members(), RIVER * ~dry).loc[["q95", "low_7_day_2"]].eq(0).all(axis=None)
    assert figures(members(1e-10)).eq(0).all(axis=None)


def test_a_river_that_flows_in_two_years_of_five_has_no_two_year_flood():
    found = figures(members(), RIVER * (WATER_YEAR % 5 < 2))["value"]
    assert found["flood_2"] == 0 < found["flood_5"]


def test_the_ends_of_calendar_years_make_one_water_year():
    days = pd.date_range("2001-01-01", "2003-12-31")
    flow = pd.Series(1.0, days)
    flow[["2001-03-01", "2003-11-01", "2001-11-01", "2002-09-30", "2002-10-01"]] = [5, 9, 7, 6, 4]
    ranked = ranked_maxima(Years.plain(flow.to_numpy()[None], days.to_numpy("datetime64[D]"), 46))
    assert ranked["value"].tolist() == [9, 7, 4]
    assert ranked["return_period"].tolist() == pytest.approx([3.12 / 0.56, 2, 3.12 / 2.56])
