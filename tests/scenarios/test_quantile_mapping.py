"""The correction, the way to the run's sources and the bridge, on synthetic weather."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hydrofw
from hydrofw.scenarios.bridging import bridged
from hydrofw.scenarios.disaggregation import at_sources, basin_mean
from hydrofw.scenarios.quantile_mapping import corrected, map_precipitation, map_temperature, probabilities
from hydrofw.scenarios.spread import PLACE, changes


def weather(first, last, seed=0, wet=0.4, depth=8.0, noise=3.0):
    days, random = pd.date_range(f"{first}-01-01", f"{last}-12-31"), np.random.default_rng(seed)
    rain = random.exponential(depth, len(days)) * (random.random(len(days)) < wet)
    warmth = -10 * np.cos(2 * np.pi * days.day_of_year.to_numpy() / 365) + random.normal(0, noise, len(days))
    return pd.DataFrame({"precipitation": rain, "temperature": warmth}, days)


def test_each_quantile_keeps_its_change():
    observed, modelled, future = np.array([[2.0, 6, 10, 30], [4, 5, 8, 10], [20, 4, 12, 5]])
    probability = probabilities(future, np.random.default_rng(0))
    assert map_temperature(observed, modelled, future, probability) == pytest.approx([40, 2, 14, 6])
    # Ratios of 2, 1, 1.5 and 1 give a mean of 83/4, where the model's change asks for 12 × 41/27.
    expected = np.array([60, 2, 15, 6]) * (12 * 41 / 27) / (83 / 4)
    assert map_precipitation(observed, modelled, future, probability) == pytest.approx(expected)


@given(st.floats(-15, 15), st.floats(0.2, 5), st.integers(0, 9))
def test_a_constant_bias_is_undone_day_by_day(offset, factor, seed):
    observed = weather(2001, 2006, seed)
    found = corrected(observed * [factor, 1] + [0, offset], observed)
    assert np.abs(found["temperature"] - observed["temperature"]).max() < 1e-9
    assert np.abs(found["precipitation"] - observed["precipitation"]).max() < 0.1


@pytest.mark.parametrize("wet", [1.0, 0.15])
def test_the_climate_becomes_the_observed_one_and_keeps_the_models_trend(wet):
    observed, past = weather(1981, 2010), weather(1981, 2010, seed=1, wet=wet, depth=5, noise=6).add([0, 7])
    future = (past * [1.3, 1] + [0, 4]).set_axis(past.index + pd.Timedelta(days=round(88 * 365.25)))
    found = corrected(pd.concat([past, future]), observed)
    before, after = found[:"2010"], found["2011":]
    assert (before["precipitation"] > 0).mean() == pytest.approx(0.4, abs=0.015)
    levels = [0.8, 0.9, 0.99]
    assert before.quantile(levels).to_numpy() == pytest.approx(observed.quantile(levels).to_numpy(), rel=0.02)
    assert after["temperature"].mean() - before["temperature"].mean() == pytest.approx(4, abs=0.01)
    assert after["precipitation"].mean() / before["precipitation"].mean() == pytest.approx(1.3, rel=0.01)


@given(st.floats(0, 1), st.floats(0, 1), st.floats(0, 1), st.sampled_from([1e-6, 0.01, 1]))
def test_dry_seasons_give_no_wild_rain(seen, past, future, depth):
    observed = weather(2001, 2006, wet=seen)
    model = pd.concat([weather(2001, 2006, 1, past, depth), weather(2070, 2075, 2, future)])
    rain = corrected(model, observed)["precipitation"]["2070":]
    assert rain.min() >= 0 and rain.mean() <= 4 * (observed["precipitation"].mean() + 8 * future) + 1e-9


def test_sources_keep_their_differences_and_evaporation_follows_the_temperature():
    basin = hydrofw.band_basin(np.array([2000.0, 1000]), np.array([10.0, 30]), np.zeros(2), latitude=46)
    high, low = weather(2001, 2006, 1), weather(2001, 2006, 2, depth=4).add([0, 6])

    def variable(*columns):
        places = {"names": ("high", "low"), "elevation": [2000, 1000], "index": [[0], [1]], "weight": [[1.0], [1.0]]}
        return hydrofw.Variable(values=np.column_stack(columns), **places)

    variables = {name: variable(high[name], low[name]) for name in high}
    pet = (variables["temperature"].values.mean(axis=1) + 5).clip(0) / 5
    own = hydrofw.Forcing(high.index.to_numpy("datetime64[D]"), variables | {"pet": variable(pet, pet)})
    means = basin_mean(basin, own)
    assert means.to_numpy() == pytest.approx(0.25 * high.to_numpy() + 0.75 * low.to_numpy())

    found = at_sources(basin, own, means * [1.2, 1] + [0, 2])
    assert basin_mean(basin, found).to_numpy() == pytest.approx((means * [1.2, 1] + [0, 2]).to_numpy())
    assert found["temperature"].values == pytest.approx(own["temperature"].values + 2)
    assert found["precipitation"].values == pytest.approx(1.2 * own["precipitation"].values, abs=0.25)
    summer = pet > 2
    assert found["pet"].values[summer].mean() == pytest.approx(pet[summer].mean() + 2 / 5, rel=0.02)


def test_a_bridge_moves_from_the_climate_before_it_to_the_one_after():
    def steady(first, last, rain, warmth):
        return weather(first, last) * 0 + [rain, warmth]

    found, gaps = bridged(pd.concat([steady(1991, 2020, 2, 0), steady(2071, 2100, 3, 4)]))
    assert [str(gap) for gap in gaps] == ["2021-01-01 to 2070-12-31"]
    # The middles of the two spans are 80 years apart, at the starts of 2006 and 2086.
    assert found.loc["2026-01-01"].to_numpy() == pytest.approx([2.25, 1], abs=0.01)
    assert found.loc["2066-01-01"].to_numpy() == pytest.approx([2.75, 3], abs=0.02)


def test_spread_is_split_between_climate_models_and_parameters():
    rows = [
        {"climate_model": model, "set": at, "period": period, "mean": 100 + (climate + own) * (period == "later")}
        for model, climate in zip("abc", (-10.0, 0, 10), strict=True)
        for period in ("reference", "later")
        for at, own in enumerate((-1, 1))
    ]
    members = pd.DataFrame(rows).assign(**dict.fromkeys(PLACE, "one"))
    assert [*changes(members).loc[0, ["climate_sd", "parameter_sd"]]] == pytest.approx([10, np.sqrt(2)])
    assert np.isnan(changes(members[:4]).loc[0, "climate_sd"])
