"""The limits that the manual states, each from both sides, on synthetic series."""

import numpy as np
import pytest
from attrs import evolve

from hydrofw.manifest.quality import Quality
from hydrofw.quality.balance import balance_of, doubt, exceeds_downstream
from hydrofw.quality.catchment import Catchment, catchments
from hydrofw.quality.flow import judge_flow
from hydrofw.quality.repeats import beyond_usual, spell_numbers
from hydrofw.quality.weather import control_weather
from hydrofw.testing import bands, station

DAYS, DAY = 1500, 1400
REFERENCE = np.arange(DAYS) < 1100
NOISE = np.random.default_rng(0).normal(size=(3, DAYS))
SHOWERS = np.resize([0, 40.0, 0, 5, 12], DAYS)


def river(flow, water=0.0, pet=1.0, area=1e8, ice=0.0):
    flow, water, pet = np.broadcast_arrays(*(np.array(each, dtype=float) for each in (flow, water, pet)))
    return Catchment("g", np.datetime64("2001-01-01") + np.arange(len(flow)), flow, water, pet, water, area, ice, 0)


def judged(variable, columns):
    """The value used at the first source on DAY, from [source, day] series."""
    forcing, count = station(bands(), SHOWERS, 8 + NOISE[0], 2), len(columns)
    names, elevation = tuple(map(str, range(count))), np.full(count, 2000.0)
    sources = evolve(forcing[variable], values=np.transpose(columns), names=names, elevation=elevation)
    forcing = evolve(forcing, variables={**forcing.variables, variable: sources})
    return control_weather(forcing, REFERENCE, Quality())[0][variable].values[DAY, 0]


def with_value(series, value):
    return np.where(np.arange(DAYS) == DAY, value, series)


def left_out(catchment):
    return np.flatnonzero(
        np.any([*judge_flow(catchment, REFERENCE[: len(catchment.flow)])[0].values()], axis=0)
    ).tolist()


@pytest.mark.parametrize(
    ("rain", "elsewhere", "used"), [(279, 0, True), (281, 0, False), (300, 101, True), (300, 99, False)]
)
def test_a_cloudburst_is_seven_times_the_heavy_days_unless_a_neighbour_had_a_third(rain, elsewhere, used):
    columns = [with_value(SHOWERS, rain), *[with_value(SHOWERS, elsewhere)] * bool(elsewhere)]
    assert (judged("precipitation", columns) == rain) == used


@pytest.mark.parametrize(
    ("spread", "anomaly", "used"), [(1, 19, True), (1, 21, False), (1, -21, False), (5, 29, True), (5, 39, False)]
)
def test_a_wild_temperature_is_twenty_degrees_and_six_deviations_off(spread, anomaly, used):
    assert (judged("temperature", [with_value(8 + spread * NOISE[0], 8 + anomaly)]) == 8 + anomaly) == used


@pytest.mark.parametrize("sources", [3, 60])
def test_a_temperature_is_replaced_by_its_mean_and_the_other_sources_anomaly(sources):
    others = [with_value(20 + NOISE[1], 23)] * (sources - 1)
    assert judged("temperature", [with_value(-12 + NOISE[0], 14), *others]) == pytest.approx(-9, abs=0.4)


@pytest.mark.parametrize(("apart", "used"), [(18, True), (23, False)])
def test_in_changeable_weather_the_other_sources_expose_a_temperature(apart, used):
    shared = with_value(8 + 6 * NOISE[0], 8)
    assert (judged("temperature", [with_value(shared, 8 + apart), shared, shared]) == 8 + apart) == used


def test_the_water_that_reaches_the_ground_is_rain_and_degree_day_melt():
    basin = bands([3000.0], ice=0.5)
    forcing = station(basin, [10, 0, 0, 3], [4, 8.5, 8.5, 7.5], elevation=2000)
    water = catchments(basin, forcing, np.ones((4, 1)))[0].water
    assert water == pytest.approx([0, 8 + 0.5 * 7 * 2, 2 + 0.5 * 7 * 2, 3 + 0.5 * 7])


@pytest.mark.parametrize(("flow", "expected"), [(64, []), (66, [30])])
def test_a_short_record_is_held_to_twenty_times_its_median_and_five_millimetres(flow, expected):
    flows = 3 + 1e-3 * NOISE[0, :40]
    flows[30] = flow
    assert left_out(river(flows)) == expected


@pytest.mark.parametrize(("share", "expected"), [(1 / 6, []), (1 / 8, [DAY])])
def test_a_fall_to_under_a_seventh_in_a_day_is_left_out(share, expected):
    flow = np.exp(2 * np.cos(2 * np.pi * (np.arange(DAYS) - DAY) / 365))
    assert [day for day in left_out(river(with_value(flow, share * flow[DAY]), flow)) if day == DAY] == expected


def test_a_gauge_that_stands_still_through_storms_is_stuck_though_it_often_stands_in_droughts():
    flow, water = 3 + 0.1 * NOISE[0], np.zeros(DAYS)
    for start in (100, 300, 500, 700, DAY):
        flow[start : start + 20] = 3
    assert left_out(river(flow, water)) == []
    water[DAY : DAY + 20] = 15
    assert left_out(river(flow, water)) == list(range(DAY + 13, DAY + 20))


@pytest.mark.parametrize(("least", "first"), [(2, 9), (12, 12)])
def test_a_spell_is_long_from_three_times_the_third_longest(least, first):
    values = np.repeat([1, 2, 3, 4], [3, 4, 5, 15])
    long = beyond_usual(np.ones(27), spell_numbers(values), values < 4, least)
    assert np.flatnonzero(long)[0] == 12 + first - 1


@pytest.mark.parametrize(("rain", "drizzle"), [(4.9, True), (5.1, False)])
def test_drizzle_is_many_wet_days_and_none_of_five_millimetres(rain, drizzle):
    assert balance_of(river(np.ones(400), np.resize([rain, 0], 400))).drizzle == drizzle


@pytest.mark.parametrize(
    ("ratio", "ice", "doubtful"), [(1.2, 0, False), (1.3, 0, True), (2.2, 0.5, False), (2.3, 0.5, True)]
)
def test_glaciers_allow_a_higher_runoff_ratio(ratio, ice, doubtful):
    assert bool(doubt(balance_of(river(np.full(400, 4 * ratio), 4, ice=ice)))) == doubtful


def test_an_upper_gauge_is_doubted_at_twice_the_lower_ones_flow_today_and_tomorrow():
    upper, lower = river([3.9, 4.1, 4.1, 1, 1], area=1e8), river([1, 1, 1, 2, 1], area=2e8)
    assert exceeds_downstream(upper, lower).tolist() == [False, True, False, False, False]
