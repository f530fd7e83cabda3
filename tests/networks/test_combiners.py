import numpy as np
import pytest
from attrs import evolve, frozen
from hypothesis import given
from hypothesis import strategies as st

from hydrofw import Flows, Forecaster, InputError, month_of_year
from hydrofw.io import Series
from hydrofw_hybrid.average import Average, fitted_weights
from hydrofw_hybrid.blending import BlendWeights, error_weight, second_share
from hydrofw_hybrid.external import External
from hydrofw_hybrid.residual import Residual
from hydrofw_rnn.models import Ridge


@frozen
class Parrot:
    """Repeats what it was taught, and guesses on other days."""

    guess: float = 3.0
    taught: np.ndarray | None = None

    def fit(self, training, context):
        return evolve(self, taught=training.target)

    def predict(self, inputs):
        answer = np.full((len(inputs.forcing.days), 2), np.nan)
        answer[: len(self.taught)] = self.taught
        return Flows(np.nan_to_num(answer, nan=self.guess))


def in_parts(flow):
    return {"base": Flows(flow, {"quick": 0.75 * flow, "slow": 0.25 * flow})}


def noise(river, seed=0):
    return np.random.default_rng(seed).normal(size=river.flow.shape)


@pytest.fixture(scope="module")
def late(river):
    """A base that is a day late and too low."""
    return in_parts(0.7 * np.roll(river.flow, 1, axis=0))


def test_a_hybrid_mends_a_poor_base_and_shows_the_correction(river, late, tmp_path):
    model, notes, inputs = Residual(base="base", learner=Ridge()), [], river.until(None, late)
    hybrid = river.fit(model, members=late, note=notes.append)
    flows = hybrid.predict(inputs)
    assert river.skill(late["base"].discharge) < 0.75 < 0.9 < river.skill(flows.discharge)
    assert list(flows.components) == ["quick", "slow", "correction"]
    np.testing.assert_allclose(sum(flows.components.values()), flows.discharge, atol=1e-12)
    assert "of the predicted error is added" in notes[-1]
    hybrid.save(tmp_path)
    np.testing.assert_array_equal(model.load(tmp_path).predict(inputs).discharge, flows.discharge)


def test_in_a_season_never_gauged_combiners_fall_back_on_the_base(river, late, tmp_path):
    month, notes = month_of_year(river.inputs.forcing.days), []
    summer, winter = np.isin(month, (6, 7, 8, 9)), np.isin(month, (11, 12, 1, 2, 3, 4))
    seen, base = np.where(summer[:, None], river.flow, np.nan), late["base"].discharge
    river.fit(Ridge(), seen, note=notes.append).save(tmp_path)
    members = late | {"ridge": Ridge().load(tmp_path).predict(river.inputs)}
    assert "can only guess" in notes[-1]
    for model in (Residual(base="base", learner=Ridge()), Average(members=("base", "ridge"), weights="equal")):
        combiner = river.fit(model, seen, members, horizon=3, blind=False)
        flows = combiner.predict(evolve(river.inputs, members=members)).discharge
        assert flows[winter] == pytest.approx(base[winter])
        assert (flows - river.flow)[summer].std() < 0.7 * (base - river.flow)[summer].std()
    hybrid = river.fit(Residual(base="base", learner=Ridge()), seen, late, horizon=3, blind=False)
    outlook = river.outlook([1110], blind=False, members=late)
    assert hybrid.forecast(river.until(None, late), outlook).discharge[0, 0] == pytest.approx(base[1111:1114])


def test_a_learner_that_only_memorises_gets_no_weight(river):
    base, notes = in_parts(river.flow), []
    model = Residual(base="base", learner=Parrot(), second_opinion=False)
    hybrid = river.fit(model, river.flow - 0.1 + 0.1 * noise(river), base, note=notes.append)
    np.testing.assert_array_equal(hybrid.predict(river.until(None, base)).discharge, river.flow)
    assert "left as it is" in notes[0]
    assert not isinstance(hybrid, Forecaster)


def test_a_base_that_errs_only_by_noise_is_hardly_changed(river):
    base, flow = in_parts(river.flow), river.flow * (1 + 0.1 * noise(river))
    discharge = river.fit(Residual(base="base", learner=Ridge()), flow, base).predict(river.until(None, base)).discharge
    assert river.skill(discharge, flow) > river.skill(river.flow, flow) - 0.005


def test_a_correction_larger_than_the_winter_flow_leaves_zero(river):
    base = in_parts(np.full_like(river.flow, 0.2))
    hybrid = river.fit(Residual(base="base", learner=Parrot(guess=-0.5), weight=1.0), members=base)
    flows = hybrid.predict(river.until(None, base))
    assert (flows.discharge[1095:] == 0).all()
    np.testing.assert_allclose(flows.components["correction"][1095:], -0.2)


def test_no_predicted_error_is_believed_beyond_the_largest_seen():
    assert BlendWeights(error=0.5, limit=2.0).corrected(np.array(10.0), np.array(100.0), np.array(np.nan)) == 11


@pytest.mark.parametrize("blind", [False, True])
def test_a_hybrid_forecasts_and_is_its_base_at_an_ungauged_point(river, late, blind):
    model = Residual(base="base", learner=Ridge(penalties=(0.1,), folds=2))
    hybrid = river.fit(model, river.flow * [np.nan, 1], late, horizon=3, blind=blind)
    inputs, outlook = river.until(None, late), river.outlook(range(1100, 1400), blind, members=late)
    np.testing.assert_array_equal(hybrid.predict(inputs).discharge[:, 0], late["base"].discharge[:, 0])
    ahead, base = hybrid.forecast(inputs, outlook), outlook.members["base"].discharge
    np.testing.assert_array_equal(ahead.discharge[..., 0], base[..., 0])
    np.testing.assert_allclose(sum(ahead.components.values()), ahead.discharge, atol=1e-12)
    errors = [np.mean((each[0, :, 0, 1] - river.flow[1101:1401, 1]) ** 2) for each in (ahead.discharge, base)]
    assert errors[0] < errors[1]


def test_weights_in_worked_examples():
    predicted = np.tile([1.0, -1.0], 60)
    assert error_weight(0.4 * predicted, predicted) == pytest.approx(0.4)
    assert error_weight(-predicted, predicted) == 0
    # Twelve blocks that alternate between weights of 0.4 and 1.6: a mean of 1, with a variance of 0.6² / 12 = 0.03.
    assert error_weight(np.tile([0.4, 1.6], 6).repeat(10) * predicted, predicted) == pytest.approx(0.25 + 0.75 * 0.3)
    unrelated = np.tile([2.0, 2.0, -2.0, -2.0], 30)
    assert second_share(predicted, unrelated) == 0.2
    assert second_share(np.tile(predicted, 100), np.tile(2 * predicted, 100)) == 0


def test_an_average_passes_a_missing_members_weight_to_the_others(river):
    members = {"a": Flows(river.flow), "b": Flows(river.flow * [np.nan, 2])}
    mixture = river.fit(Average(members=("a", "b"), weights=(3.0, 1.0)), members=members)
    flows = mixture.predict(river.until(None, members))
    np.testing.assert_allclose(flows.discharge, river.flow * [1, 1.25])
    np.testing.assert_allclose(flows.components["b"], river.flow * [0, 0.5])
    outlook = river.outlook([1200], False, members=members)
    traces = {"a": outlook.members["a"], "b": Flows(outlook.members["b"].discharge.repeat(4, axis=0))}
    ahead = mixture.forecast(river.inputs, evolve(outlook, members=traces)).discharge
    np.testing.assert_allclose(ahead, np.broadcast_to(flows.discharge[1201:1204], (4, 1, 3, 2)))


def test_fitted_weights_favour_the_better_member(river, tmp_path):
    members = {"good": Flows(river.flow + 0.1 * noise(river)), "bad": Flows(river.flow + 3 * noise(river, 1))}
    model = Average(members=("good", "bad"), weights="fitted")
    river.fit(model, river.flow * [np.nan, 1], members).save(tmp_path)
    weights = model.load(tmp_path).weights
    assert weights["good"]["upper"] == 0.5
    assert weights["good"]["lower"] > 0.95


@given(st.integers(0, 1000))
def test_fitted_weights_lie_on_the_simplex(seed):
    random = np.random.default_rng(seed)
    weights = fitted_weights(random.normal(size=(200, 3)) @ random.normal(size=(3, 3)))
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)


@pytest.mark.parametrize("options", [{"members": ()}, {"members": ("a", "a")}, {"members": ("a",), "weights": (1, 2)}])
def test_an_average_refuses_senseless_options(options):
    with pytest.raises(InputError, match="found"):
        Average(**options)


@pytest.fixture
def series(river, tmp_path):
    rows = (
        f"{day},{1000 * flow}" for day, flow in zip(river.inputs.forcing.days[400:], river.flow[400:, 1], strict=True)
    )
    (tmp_path / "other.csv").write_text("\n".join(["date,flow", *rows]), encoding="utf-8")
    return Series(file=tmp_path / "other.csv", column="flow", unit="L/s")


def test_an_external_series_is_joined_by_date(river, series):
    notes = []
    model = river.fit(External(discharge={"lower": series}), note=notes.append)
    discharge = model.predict(river.inputs).discharge
    np.testing.assert_allclose(discharge[400:, 1], river.flow[400:, 1])
    assert np.isnan(discharge[:400]).all()
    assert np.isnan(discharge[:, 0]).all()
    assert "lacks 35 of the 730" in notes[0]
    for blind, days in ((True, [1200] * 3), (False, [1201, 1202, 1203])):
        ahead = model.forecast(river.until(1201), river.outlook([1200], blind)).discharge
        np.testing.assert_allclose(ahead[0, 0, :, 1], river.flow[days, 1])


def test_an_external_series_needs_a_known_gauge_and_a_likely_unit(river, series):
    with pytest.raises(InputError, match="did you mean 'lower'"):
        river.fit(External(discharge={"lowr": series}))
    with pytest.raises(InputError, match="check the unit"):
        river.fit(External(discharge={"lower": evolve(series, unit="m3/s")}))
