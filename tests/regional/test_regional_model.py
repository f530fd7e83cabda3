"""The regional network with its shipped weights, on synthetic basins."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from attrs import evolve

import hydrofw
from hydrofw import Attributes, Context, InputError, Inputs, Training, band_basin, out_of_sample, testing, to_depth
from hydrofw.testing import synthetic
from hydrofw_rnn.regional import equations, features, intervals, networks, stores
from hydrofw_rnn.regional.model import Regional
from hydrofw_rnn.regional.weights import SHIPPED, Pretrained

LATER = slice(1095, None)


def nse(observed, simulated):
    return 1 - np.mean((simulated - observed) ** 2, axis=0) / observed.var(axis=0)


def interval(flows):
    return np.quantile(flows.ensemble, [0.05, 0.95], axis=0, method="hazen")


def test_it_keeps_the_contract_of_a_learner():
    testing.check_learned(Regional(tuning="code"))


def test_the_stores_hold_all_the_water_that_does_not_leave(valley):
    """Without evaporation, what fell is in the late variant's snow, soil or slow store, or has left that store."""
    weather = np.zeros((1, len(valley.forcing.days), 4), np.float32)
    weather[0, :, :2] = np.hstack([valley.forcing[name].values[:, :1] for name in ("precipitation", "temperature")])
    bands = np.array([[np.linspace(3, -12, 10), np.linspace(0.5, 1.5, 10), np.zeros(10)]])
    state, outputs = np.zeros((1, stores.STATES)), np.empty((weather.shape[1], 1, stores.OUTPUTS), np.float32)
    stores.advance(weather, bands, state, outputs)
    slow = stores.FLOWS.index("late_60")
    held = state[0, 10:20].mean() + state[0, stores.SOILS + 1] + state[0, stores.ROUTING + slow]
    assert state[0, 19] > 500, "the top band must keep snow, for the test to cover it"
    assert held + outputs[:, 0, slow].sum(dtype=float) == pytest.approx(weather[0, :, 0].sum(dtype=float), rel=1e-5)


def test_a_warm_day_melts_bare_ice_by_its_degree_days():
    state, outputs = np.zeros((1, stores.STATES)), np.empty((1, 1, stores.OUTPUTS), np.float32)
    bands = np.array([[np.zeros(10), np.ones(10), np.arange(10) >= 8]])
    stores.advance(np.array([[[0, 8.5, 0, 1]]], np.float32), bands, state, outputs)
    melt = 0.2 * 4.5 * (8.5 + 1.5) * 1.5
    assert outputs[0, 0, stores.FLOWS.index("ice_1")] == pytest.approx(melt / 2)


def test_the_network_equals_keras_own_gru():
    import keras

    random = np.random.default_rng(0)
    weights = {name: random.normal(0, 0.3, shape).astype(np.float32) for name, shape in equations.shapes(5).items()}
    description, inputs = random.normal(size=(1, equations.DESCRIPTION)), random.normal(size=(9, 1, features.DAILY))
    flows = random.random((9, 1, features.FLOWS))
    embedded = np.tanh(description @ weights["embedding"] + weights["embedding_bias"])
    layer = keras.layers.GRU(5, return_sequences=True)
    layer.build((1, 9, features.DAILY))
    bias = embedded @ weights["static_kernel"] + weights["bias"]
    layer.set_weights([weights["kernel"], weights["recurrent"], np.vstack([bias, 0 * bias])])
    states = np.array(layer(inputs.swapaxes(0, 1).astype(np.float32)))[0]
    factors = np.log1p(
        np.exp(states @ weights["output"] + embedded @ weights["static_output"] + weights["output_bias"])
    )
    discharge, reach, _ = equations.run(weights, description, inputs, flows, np.zeros((1, 5)))
    assert discharge[:, 0] == pytest.approx((factors[:, :-2] * flows[:, 0]).sum(axis=1), rel=1e-4)
    assert reach[:, 0] == pytest.approx(factors[:, -2:], rel=1e-4)


def test_a_run_in_spells_equals_an_unbroken_one(valley, fit, monkeypatch):
    predictor = fit(valley)
    whole = predictor.predict(valley).discharge
    monkeypatch.setattr(networks, "AT_ONCE", 834)
    assert predictor.predict(valley).discharge == pytest.approx(whole, rel=1e-4)


def test_a_forecast_under_the_true_weather_is_the_simulation(valley, fit, river):
    predictor, issues = fit(valley, river, slice(730, None), tuning="code"), np.array([400, 800, 801, 1500])
    days = issues[:, None] + np.arange(1, 4)
    weather = {
        name: np.stack([each.values[days], each.values[days] + 15]) for name, each in valley.forcing.variables.items()
    }
    outlook = evolve(synthetic.outlook(valley.forcing, issues, 3, river), weather=weather)
    for view in (predictor, out_of_sample(predictor)):
        true, stormy = view.forecast(valley, outlook).discharge
        assert true == pytest.approx(view.predict(valley).discharge[days], rel=1e-4)
        assert stormy.sum() > 1.3 * true.sum()


def test_the_southern_hemisphere_is_the_northern_half_a_year_later(fit):
    north = band_basin([1500, 2200, 3000], 50, [0, 0, 20], latitude=40)
    forcing = synthetic.seasons(north, years=4)
    south = Inputs(evolve(north, latitude=-40.0), evolve(forcing, days=forcing.days + 182))
    first, second = (fit(each).predict(each).discharge[365:] for each in (Inputs(north, forcing), south))
    assert nse(first, second) > 0.99


def test_a_valley_station_gives_about_the_flow_of_the_basins_mean_weather(fit):
    basin = band_basin([1000, 2000, 3000], 50, latitude=46)

    def station(elevation, wetting, warming):
        made = synthetic.seasons(basin, years=4)
        values = {
            "precipitation": made["precipitation"].values * wetting,
            "temperature": made["temperature"].values + warming,
        }
        variables = {name: evolve(made[name], values=each, elevation=[elevation]) for name, each in values.items()}
        return Inputs(basin, evolve(made, variables=variables))

    mean, low = (fit(each).predict(each).discharge[365:] for each in (station(2000, 1, 0), station(1200, 0.82, 4.8)))
    assert nse(mean, low) > 0.9


def test_more_discharge_gives_more_skill_and_a_narrower_interval(valley, fit, river):
    records = [
        {},
        {"days": slice(745, None, 30)},
        {"days": slice(365, None), "tuning": "code"},
        {"days": slice(365, None)},
    ]
    flows = [fit(valley, river, **record).predict(valley) for record in records]
    skill = np.array([nse(river[LATER], each.discharge[LATER]) for each in flows])
    assert (np.diff(skill, axis=0) > 0).all()
    assert (skill[-1] > 0.9).all()
    widths = [np.median(np.diff(interval(each), axis=0) / each.discharge) for each in flows]
    assert widths[0] > widths[1] > widths[3]
    low, high = interval(flows[-1])[:, LATER]
    assert 0.8 < np.mean((low <= river[LATER]) & (river[LATER] <= high)) < 0.995


def test_a_record_that_it_already_fits_leaves_it_alone(valley, fit):
    untuned = fit(valley).predict(valley).discharge
    tuned = fit(valley, untuned, slice(730, None), tuning="code").predict(valley).discharge
    assert (nse(untuned[LATER], tuned[LATER]) > 0.99).all()


def test_out_of_sample_days_do_not_follow_their_own_discharge(valley, fit, river):
    predictor, wetter = fit(valley, river, slice(900, 1000), tuning="code"), river.copy()
    held = np.flatnonzero(predictor.gauges[0].held_out_by == 1)
    assert 20 <= len(held) == np.ptp(held) + 1 <= 25
    wetter[held] *= 1.5
    changed = fit(valley, wetter, slice(900, 1000), tuning="code")
    own, apart = (
        view(changed).predict(valley).discharge[held].sum() / view(predictor).predict(valley).discharge[held].sum()
        for view in (lambda each: each, out_of_sample)
    )
    assert own > 1.01
    assert 0.95 < apart < (1 + own) / 2
    assert out_of_sample(fit(valley, river, slice(745, None, 30))) is None


def test_an_ungauged_point_learns_from_the_gauge_on_its_river(valley, fit):
    untuned, notes = fit(valley).predict(valley).discharge, []
    tuned = fit(valley, untuned * [np.nan, 1.5], slice(730, None), notes, tuning="code").predict(valley).discharge
    upper, lower = tuned[LATER].sum(axis=0) / untuned[LATER].sum(axis=0)
    assert lower == pytest.approx(1.5, abs=0.1)
    assert 1.15 < upper < lower
    assert any("of the adjustments of" in note for note in notes)


def test_a_basin_beyond_the_training_range_is_named_and_gets_a_wider_interval(fit):
    found = {}
    for area in (100, 1e6):
        basin, notes = band_basin([1000, 1500, 2000], area / 3, latitude=46), []
        predictor = fit(Inputs(basin, synthetic.seasons(basin)), notes=notes)
        found[area] = " ".join(notes), predictor.gauges[0].width, predictor.gauges[0].doubt
    assert "area is" not in found[100][0]
    assert "area is 1,000,000 km² (trained on" in found[1e6][0]
    assert found[1e6][1] > 1.3 * found[100][1]
    assert found[100][2] < 0.1 and found[1e6][2] > 0.9


def test_gauged_weather_in_a_dry_high_basin_gives_runoff_within_a_factor_two_of_budykos(fit):
    basin = band_basin(np.linspace(300, 3000, 10), 400, latitude=32)
    made = synthetic.seasons(basin)
    rain, warmth = (made[name].values for name in ("precipitation", "temperature"))
    weather = {"precipitation": rain * 2.2 / rain.mean(), "temperature": warmth - warmth.mean() + 8}
    inputs = Inputs(basin, made.with_values(made.days, weather))
    aridity = Attributes.of(basin, inputs.forcing).aridity[0]
    expected = 2.2 * (1 - np.sqrt(aridity * np.tanh(1 / aridity) * (1 - np.exp(-aridity))))
    runoff = to_depth(fit(inputs).predict(inputs).discharge, basin.gauge_area)[365:].mean()
    assert expected / 2 < runoff < expected * 2


@pytest.mark.parametrize(("wetting", "warming"), [(0, 0), (20, 0), (1, -40), (1, 30)])
def test_extreme_climates_give_finite_flow_of_the_order_of_the_water_that_came(fit, wetting, warming):
    basin = band_basin([1000, 2000], 50, latitude=-10)
    made = synthetic.seasons(basin)
    rain = made["precipitation"].values * wetting
    inputs = Inputs(
        basin, made.with_values(made.days, {"precipitation": rain, "temperature": made["temperature"].values + warming})
    )
    flows = fit(inputs).predict(inputs)
    assert np.isfinite(flows.ensemble).all()
    assert 0 <= to_depth(flows.discharge, basin.gauge_area).mean() < 2 * rain.mean() + 0.1


def test_members_lie_on_the_quantiles_and_keep_their_ranks_for_a_while():
    days = np.arange("2001-01-01", "2021-01-01", dtype="datetime64[D]")
    discharge, reach = np.full((len(days), 2), 9.99), np.broadcast_to(np.log([2, 3]), (len(days), 2, 2))
    members = intervals.ensemble(days, discharge, reach, np.array([0, 3650]))
    assert np.sort(members, axis=0)[[2, -3], 77, 0] == pytest.approx([4.99, 29.99], rel=1e-5)
    ranks = members.argsort(axis=0).argsort(axis=0)
    assert np.corrcoef(ranks[:, 1:, 1].ravel(), ranks[:, :-1, 1].ravel())[0, 1] > 0.9
    ungauged, gauged = ranks.mean(axis=1).var(axis=0) / ranks.var()
    assert ungauged == pytest.approx(intervals.LASTING[1, 0], abs=0.05)
    assert gauged == pytest.approx(intervals.LASTING[1, -1], abs=0.03)
    assert np.array_equal(
        intervals.ensemble(days[900:], discharge[900:], reach[900:], np.array([0, 3650])), members[:, 900:]
    )


def test_later_weather_does_not_change_the_attributes_of_a_saved_fit(valley, fit, tmp_path):
    fit(valley).save(tmp_path)
    saved = Regional().load(tmp_path).gauges[1].networks.attributes[[0]]
    assert saved.precipitation == pytest.approx(
        Attributes.of(valley.basin, valley.forcing.rows(slice(1095))).precipitation[1]
    )
    assert saved.precipitation != pytest.approx(Attributes.of(valley.basin, valley.forcing).precipitation[1])


def test_it_refuses_to_learn_a_correction(valley, river):
    with pytest.raises(InputError, match="not a correction"):
        Regional().fit(Training(valley, river, river, signed=True), Context(0))


def test_the_shipped_weights_are_small():
    assert SHIPPED.stat().st_size < 5e6


@pytest.mark.parametrize(
    "damage", ["cut", "flipped", "pickle", "empty", "other", "shape", "nan", "objects", "huge", "flat"]
)
def test_a_damaged_weights_file_is_refused_by_name(tmp_path, damage):
    file, whole, arrays = tmp_path / "mine.npz", SHIPPED.read_bytes(), Pretrained.read(SHIPPED).arrays()
    contents = {
        "cut": whole[:9000],
        "flipped": whole[:5000] + b"1234" + whole[5004:],
        "pickle": pickle.dumps(1),
        "empty": b"",
    }
    changes = {
        "other": {"format": 99},
        "shape": {"kernel": arrays["kernel"][1:]},
        "nan": {"mean": arrays["mean"] * np.nan},
        "huge": {"output": arrays["output"] * 1e4},
        "flat": {"deviation": arrays["deviation"] * 0},
        "objects": {"mean": np.array([print])},
    }
    if damage in contents:
        file.write_bytes(contents[damage])
    else:
        np.savez(file, **arrays | changes[damage])
    with pytest.raises(InputError, match=r"mine\.npz: .*hydrofw train"):
        Pretrained.read(file)


def test_a_run_with_few_gaugings_gives_bands_without_tensorflow(project):
    project.table.loc[np.arange(len(project.table)) % 100 > 0, "flow"] = np.nan
    project.save()
    code = (
        "import sys, hydrofw\n"
        f"hydrofw.run({str(project.manifest)!r}, {str(project.out)!r}, report=False, "
        "overrides={'models': {'net': {'use': 'regional'}}})\n"
        "assert not {'keras', 'tensorflow'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
    assert "fine-tuned" in " ".join(hydrofw.Run(project.out).record["models"]["net"]["notes"])
    assert (project.out / "models/net/bands/outlet.csv").is_file()


def test_it_forecasts_feeds_an_average_and_passes_the_audit(project, cli):
    settings = {
        "models.net": '{ use = "regional", tuning = "code" }',
        "combiners.both": '{ use = "average", members = ["gdm", "net"] }',
        "forecast": "{ leads = [1, 2], traces = 2 }",
    }
    status, printed = cli(
        "audit", project.manifest, *(word for key in settings for word in ("--set", f"{key}={settings[key]}"))
    )
    assert (status, "LEAK" in printed) == (0, False), printed
