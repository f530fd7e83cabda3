import subprocess
import sys

import numpy as np
import pytest
from attrs import evolve, frozen
from hypothesis import given
from hypothesis import strategies as st

from hydrofw import Context, Flows, Folds, Forcing, InputError, Inputs, Training, Variable
from hydrofw.testing import synthetic
from hydrofw_rnn.batches import Tiling
from hydrofw_rnn.models import GRU, LSTM, BiLSTM, Ridge, SimpleRNN
from hydrofw_rnn.ridge import solve
from hydrofw_rnn.search import HyperparameterSearch
from hydrofw_rnn.training_set import TrainingSet

QUICK = {"units": 6, "window": 8, "scored_days": 4, "batch": 64, "epochs": 5, "folds": 2, "learning_rate": 0.03}
CASES = {
    "lstm, given weather": (LSTM(**QUICK), False),
    "gru, blind, a network per lead": (GRU(**QUICK, per_lead=True), True),
    "bilstm, blind": (BiLSTM(**QUICK | {"window": 4, "epochs": 1}), True),
    "ridge, given weather": (Ridge(), False),
    "ridge, blind": (Ridge(penalties=(1.0, 0.01), folds=2), True),
}


@pytest.fixture(scope="module", params=CASES)
def fitted(request, river):
    model, blind = CASES[request.param]
    return model, river.fit(model, horizon=3, blind=blind), blind


def test_it_learns_the_river_and_is_never_negative(river, fitted):
    discharge = fitted[1].predict(river.inputs).discharge
    assert river.skill(discharge) > 0.6
    assert discharge.min() >= 0


def test_no_prediction_sees_a_later_day(river, fitted):
    whole, start = (fitted[1].predict(inputs).discharge for inputs in (river.inputs, river.until(1300)))
    np.testing.assert_allclose(start, whole[:1300], atol=1e-4)


def test_a_forecast_from_files_cut_at_the_issue_day_equals_the_hindcast(river, fitted):
    _, learner, blind = fitted
    observed = river.flow.copy()
    observed[1298:1303] = np.nan
    hindcast = learner.forecast(river.inputs, river.outlook(range(1100, 1400), blind, observed)).discharge
    assert hindcast.shape == (1, 300, 3, 2)
    for issue in (1250, 1300):
        single = learner.forecast(river.until(issue + 1), river.outlook([issue], blind, observed[: issue + 1]))
        np.testing.assert_allclose(single.discharge[0, 0], hindcast[0, issue - 1100], atol=1e-4)


def test_forecasts_use_the_gauge_and_do_without_it(river, fitted):
    _, learner, blind = fitted
    issues = np.arange(1100, 1400)
    live, dead = (
        learner.forecast(river.inputs, river.outlook(issues, blind, observed)).discharge[0]
        for observed in (river.flow, river.flow + np.nan)
    )
    assert not np.allclose(live, dead)
    if blind:
        assert np.corrcoef(dead[:, 0, 1], river.flow[issues + 1, 1])[0, 1] > 0.75
    else:
        simulated = learner.predict(river.inputs).discharge
        np.testing.assert_allclose(dead, simulated[issues[:, None] + [1, 2, 3]], atol=1e-4)


def test_only_a_forecast_with_given_weather_reads_it(river, fitted):
    _, learner, blind = fitted
    outlook = river.outlook([1300], blind)
    storm = outlook.weather["precipitation"] + np.array([0, 50, 0])[:, None]
    wet = evolve(outlook, weather={**outlook.weather, "precipitation": storm})
    change = learner.forecast(river.inputs, wet).discharge - learner.forecast(river.inputs, outlook).discharge
    assert not change[:, :, 0].any()
    assert not change.any() if blind else change[:, :, 1].min() > 1


def test_it_reloads_without_training(river, fitted, tmp_path):
    model, learner, blind = fitted
    learner.save(tmp_path)
    again, outlook = model.load(tmp_path), river.outlook([1300], blind)
    np.testing.assert_array_equal(again.predict(river.inputs).discharge, learner.predict(river.inputs).discharge)
    np.testing.assert_array_equal(*(each.forecast(river.inputs, outlook).discharge for each in (again, learner)))


def test_the_seed_decides_the_network(river):
    model = SimpleRNN(**QUICK | {"epochs": 1})
    first, same, other = (river.fit(model, seed=seed).predict(river.inputs).discharge for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, same)
    assert not np.allclose(first, other)


def test_year_long_sequences_learn_from_every_day_between_gaps(river):
    flow = river.flow.copy()
    flow[::30] = np.nan
    model = SimpleRNN(preset="marsyangdi", units=8, epochs=30, learning_rate=0.03)
    assert river.skill(river.fit(model, flow).predict(river.inputs).discharge) > 0.5

    wanted = np.isfinite(river.training(flow).target)[None, ..., None]
    counts = np.zeros(wanted.shape[1:3])
    tiling = Tiling(wanted, window=365, scored=365)
    days, gauges, weights = tiling.weights(tiling.tiles(shift=100), np.ones(2))
    np.add.at(counts, (days, gauges), weights[0, ..., 0] > 0)
    np.testing.assert_array_equal(counts, wanted[0, ..., 0])


def test_a_column_that_was_constant_in_the_fit_is_ignored(river):
    def with_pet(inputs, value):
        return evolve(
            inputs,
            forcing=inputs.forcing.with_values(inputs.forcing.days, {"pet": value + 0 * inputs.forcing["pet"].values}),
        )

    training = river.training()
    learner = LSTM(**QUICK, stores=False).fit(evolve(training, inputs=with_pet(training.inputs, 0.1)), Context(1))
    same, other = (learner.predict(with_pet(river.inputs, value)).discharge for value in (0.1, 5.0))
    assert river.skill(same) > 0.5
    np.testing.assert_array_equal(same, other)


def two_stations(inputs, order):
    def spread(variable):
        return Variable(
            values=np.hstack([variable.values, np.roll(variable.values, 1)])[:, order],
            names=tuple(np.array(["east", "west"])[order].tolist()),
            elevation=np.array([2000.0, 1500.0])[order],
            index=np.array([order, order]),
            weight=np.array([[0.8, 0.2], [0.4, 0.6]]),
        )

    return evolve(
        inputs, forcing=Forcing(inputs.forcing.days, {k: spread(v) for k, v in inputs.forcing.variables.items()})
    )


def test_stations_are_found_by_name(river):
    training = river.training()
    learner = Ridge(weather="both").fit(evolve(training, inputs=two_stations(training.inputs, [0, 1])), Context(1))
    np.testing.assert_allclose(
        *(learner.predict(two_stations(river.inputs, o)).discharge for o in ([0, 1], [1, 0])), atol=1e-5
    )
    with pytest.raises(InputError, match="fitted with the precipitation source 'east'"):
        learner.predict(river.inputs)


def test_out_of_sample_days_come_from_members_that_never_saw_them(river):
    swapped = river.flow.copy()
    swapped[[515, 530]] = swapped[[530, 515]]
    fits = [river.fit(Ridge(penalties=(0.01,), stores=False), flow) for flow in (river.flow, swapped)]
    plain = [each.predict(river.inputs).discharge for each in fits]
    held_out = [each.out_of_sample().predict(river.inputs).discharge for each in fits]
    np.testing.assert_allclose(*(each[515:531] for each in held_out), atol=1e-4)
    assert not np.allclose(*(each[515:531] for each in plain), atol=1e-4)
    np.testing.assert_array_equal(held_out[0][1095:], plain[0][1095:])
    assert river.fit(Ridge(folds=1)).out_of_sample() is None


@given(st.sets(st.integers(0, 400), min_size=40), st.integers(2, 20))
def test_every_calibration_day_is_held_out_by_one_member(offsets, count):
    days = np.datetime64("2001-01-01") + np.array(sorted(offsets))
    held = Folds.of(days, count, 2).held_out(days)
    assert (held.sum(axis=0) == 1).all()
    assert np.ptp(held.sum(axis=1)) <= 2


def test_a_gauge_without_discharge_has_no_prediction(river):
    learner = river.fit(Ridge(penalties=(0.1,), folds=2), river.flow * [np.nan, 1], horizon=3)
    for flows in (learner.predict(river.inputs), learner.forecast(river.inputs, river.outlook([1200], True))):
        assert np.isnan(flows.discharge[..., 0]).all()
        assert np.isfinite(flows.discharge[..., 1]).all()


def test_too_short_a_record_is_refused_with_its_length(river):
    flow = river.flow + np.nan
    flow[400:412] = 1
    with pytest.raises(InputError, match="found 12 days"):
        river.fit(Ridge(), flow)


def test_another_models_flow_is_an_input(river):
    flow = np.random.default_rng(0).gamma(2, 2, river.flow.shape)
    members = {"other": Flows(np.where(np.arange(len(flow))[:, None] == 700, np.nan, flow))}
    discharge = river.fit(Ridge(members=("other",)), flow, members).predict(river.until(None, members)).discharge
    assert river.skill(discharge, flow) > 0.99
    assert np.flatnonzero(np.isnan(discharge).any(axis=1)).tolist() == [700]


def test_ridge_solves_the_penalised_least_squares():
    random = np.random.default_rng(0)
    inputs, target, every = random.normal(size=(50, 1, 3)), random.normal(size=(50, 1, 1)), np.ones((1, 50, 1, 1), bool)
    data = TrainingSet(
        inputs=inputs, basis=np.ones((50, 1, 1, 1)), target=target, learned=every, checked=~every, spread=np.ones(1)
    )
    design = np.c_[inputs[:, 0], np.ones(50)]
    weights = np.linalg.lstsq(np.vstack([design, np.sqrt(50 * 0.2) * np.eye(4)]), np.append(target, np.zeros(4)))[0]
    np.testing.assert_allclose(solve(data, [0.2])[0].run(inputs).ravel(), design @ weights, atol=1e-6)


def test_presets_follow_the_studies_and_yield_to_options():
    jinsha = BiLSTM(preset="jinsha", epochs=3)
    assert (jinsha.layers, jinsha.units, jinsha.window, jinsha.l2, jinsha.batch, jinsha.epochs) == (
        2,
        60,
        60,
        0.01,
        64,
        3,
    )
    assert [model(preset="marsyangdi").units for model in (SimpleRNN, GRU, LSTM)] == [32, 128, 128]


@pytest.mark.parametrize("method", ["grid", "optuna"])
@pytest.mark.parametrize("validated", [False, True])
def test_search_picks_by_days_that_no_candidate_learned_from(river, method, validated):
    training, notes = river.training(), []
    if validated:
        late = np.arange(1095)[:, None] >= 900
        training = evolve(
            training, target=np.where(late, np.nan, training.target), validation=np.where(late, training.target, np.nan)
        )

    @frozen
    class Candidate:
        l2: float = 1.0

        def fit(self, split, context):
            assert np.isnan(split.target[915:]).all()
            return Ridge(penalties=(self.l2,), folds=1, stores=False).fit(split, context)

    search = HyperparameterSearch(method=method, trials=6, l2=(1000.0, 0.01))
    assert search.best(Candidate(), training, Context(1, note=notes.append)).l2 < 1
    assert ("the validation period" if validated else "the last quarter") in notes[0]


def test_a_search_needs_values():
    with pytest.raises(InputError, match="nothing to search"):
        HyperparameterSearch()


def test_a_network_searches_and_says_what_it_chose(river):
    notes = []
    river.fit(
        SimpleRNN(**QUICK | {"epochs": 2}, search=HyperparameterSearch(learning_rate=(1e-6, 0.02))), note=notes.append
    )
    assert "learning_rate = 0.02 did best" in notes[0]


def test_keras_loads_only_to_train_and_without_a_word():
    script = "import sys, hydrofw_rnn as r; assert not {'keras', 'numba'} & {*sys.modules}; r.LSTM().warm_up()"
    script += "; sys.modules['keras']"
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert finished.stdout + finished.stderr == ""


def test_a_dry_frozen_basin_with_steady_flow_gives_that_flow():
    basin = synthetic.bands()
    inputs, flow = Inputs(basin, synthetic.station(basin, np.zeros(200), -20)), np.full((200, 1), 0.2)
    learner = Ridge().fit(Training(inputs, flow, flow + np.nan), Context(1, horizon=2))
    np.testing.assert_allclose(learner.predict(inputs).discharge, 0.2)


def test_too_many_gauges_and_days_are_refused_before_any_work():
    basin = synthetic.bands([2000] * 500, gauges={f"g{at}": at for at in range(500)})
    flow = np.ones((1095, 500))
    with pytest.raises(InputError, match=r"1,095 days at 500 gauges, .* can read 943"):
        Ridge().fit(Training(Inputs(basin, synthetic.seasons(basin)), flow, flow), Context(1))
