"""The member axis, from the weather and the parameters to intervals and design figures."""

import numpy as np
import pandas as pd
import pytest
from attrs import evolve
from scipy import stats

import hydrofw
from hydrofw import LEVELS, Flows, Inputs, RawOutput, Variable, WeatherForecasts, ensemble_quantiles, testing
from hydrofw.evaluation.intervals import HIGH, LOW
from hydrofw.fitting.fitted import Calibrated
from hydrofw.forecasting.weather import as_forecast
from hydrofw.testing import synthetic
from hydrofw_gdm import GDM
from hydrofw_postprocessing import Regression

FAN = """
@frozen
class Fan:
    '''A steady 10 m³/s, give or take half.'''
    def fit(self, training, context): return self
    def load(self, folder): return self
    def save(self, folder): pass
    def predict(self, inputs):
        flow = np.full((len(inputs.forcing.days), 1), 10.0)
        return Flows(flow, ensemble=np.multiply.outer(0.5 + (np.arange(50) + 0.5) / 50, flow))
    def forecast(self, history, outlook):
        return Flows(np.full((1, len(outlook.issues), outlook.horizon, 1), 20.0))

@frozen
class Deluge:
    '''Two members, of no rain and of 80 mm a day, issued on every day of January 2005.'''
    def load_forecasts(self, basin, period, horizon):
        def variable(*members):
            values = np.multiply.outer(members, np.ones((31, horizon, 1)))
            cells = np.zeros((basin.cells, 1), dtype=int)
            return Variable(values=values, names=("box",), elevation=[2000.0], index=cells, weight=cells + 1.0)
        issues = np.datetime64("2005-01-01") + np.arange(31)
        return WeatherForecasts(issues, {"precipitation": variable(0, 80), "temperature": variable(12, 12)})

@hookimpl
def hydrofw_models():
    return {"fan": Fan}

@hookimpl
def hydrofw_forcing_providers():
    return {"deluge": Deluge}
"""


def forecast_case(members, simulated, observed, weather="observed"):
    days = np.datetime64("2001-01-01") + np.arange(len(simulated))
    return RawOutput(
        basin=testing.bands(),
        days=days,
        simulation=Flows(simulated[:, None]),
        observed=observed[:, None],
        members=members[..., None],
        issues=np.arange(members.shape[1]),
        weather=weather,
    )


def test_the_built_in_post_processor_keeps_the_contract():
    testing.check_postprocessor(Regression())


@pytest.mark.parametrize("count", [2, 7, 50])
def test_an_ensembles_quantiles_are_numpys(count):
    members = np.random.default_rng(0).random((count, 4, 3))
    expected = np.quantile(members, LEVELS, axis=0, method="hazen")
    assert ensemble_quantiles(members) == pytest.approx(np.moveaxis(expected, 0, -1))


def test_intervals_follow_the_spread_of_a_weather_ensemble():
    random, days = np.random.default_rng(0), 4000
    spread = random.choice([0.3, 2.0], days - 1)
    observed = 20 + np.append(0, random.normal(0, spread))
    raw = forecast_case(20 + np.multiply.outer([-1, 1], spread[:, None]), np.full(days, 20.0), observed, "file")
    prediction = Regression().apply(Regression().fit(raw, raw.observed, 0), raw)
    width = (prediction.quantiles[..., HIGH] - prediction.quantiles[..., LOW]).ravel()
    yearly_bias = 0.06 * 20 / (days / 365.25) ** 0.3
    for deviation in (0.3, 2.0):
        expected = 2 * stats.norm.ppf(0.95) * np.hypot(deviation, yearly_bias)
        assert width[spread == deviation].mean() == pytest.approx(expected, rel=0.1)
    assert np.diff(prediction.members, axis=0).ravel() == pytest.approx(2 * spread, rel=0.05)


def test_updating_never_dries_a_perennial_river():
    errors = pd.Series(np.random.default_rng(0).normal(0, 2, 800)).ewm(alpha=0.05).mean().to_numpy()
    simulated = np.full(800, 5.0)
    raw = forecast_case(np.full((1, 793, 7), 5.0), simulated, 5 + errors)
    fitted = Regression().fit(raw, raw.observed, 0)
    false_flood = evolve(raw, simulation=Flows(np.where(np.arange(800) < 785, 5.0, 500)[:, None]))
    lowest = raw.observed[785:793].min()
    found = Regression().apply(fitted, false_flood).discharge[-1, :, 0]
    assert (found >= lowest / 7).all() and found[0] == pytest.approx(lowest / 2)


def test_members_differ_in_parameters_state_and_weather():
    basin = testing.bands([2000, 1200])
    forcing, simulator = testing.seasons(basin, 2), GDM().prepare(basin)
    sets = [{"precipitation_correction": 1.0}, {"precipitation_correction": 1.7}]
    outlook = synthetic.outlook(forcing, [500], 3, np.full((730, 1), np.nan))
    outlook = evolve(outlook, weather={name: each[[0, 1, 1]] for name, each in outlook.weather.items()})
    found = Calibrated(simulator, {}, parameter_sets=sets).forecast(Inputs(basin, forcing), outlook)
    for member, values in enumerate([*sets, sets[0]]):
        weather = {n: np.vstack([v.values[:501], outlook.weather[n][member, 0]]) for n, v in forcing.variables.items()}
        unbroken = simulator.simulate(values, forcing.with_values(forcing.days[:504], weather)).discharge
        assert found.discharge[member, 0] == pytest.approx(unbroken[-3:], rel=1e-4)


def test_a_models_ensemble_gives_intervals_and_design_figures_without_a_gauge(project):
    settings = {"models.gdm.use": "fan", "gauges.outlet": {}, "forecast": {"leads": [2], "traces": 2}}
    run = project.run(project.plugin(FAN) | settings)
    assert run.table("models/gdm/bands/outlet.csv").drop_duplicates().to_numpy() == pytest.approx(
        np.array([[5.5, 14.5]])
    )
    design = run.table("design/outlet/summary.csv").set_index("figure")
    assert design.loc["q50", "low"] < 6 and design.loc["q50", "high"] > 14
    assert design.loc["q50", "value"] == pytest.approx(10)
    own = run.forecasts("outlet").query("model == 'gdm'")[["discharge", "q05", "q95"]]
    assert own.drop_duplicates().to_numpy() == pytest.approx(np.array([[20, 11, 29]]))


def test_a_third_partys_weather_ensemble_reaches_the_bulletin_as_members(project):
    project.run(
        project.plugin(FAN)
        | {"forecast": {"leads": [1, 2], "weather": "deluge", "update": False, "correct_weather": False}}
    )
    bulletin = hydrofw.forecast(project.out, pd.Timestamp("2005-01-10").date())
    dry, wet = (bulletin.members.query("lead == 2")["discharge"].iloc[first::2] for first in (0, 1))
    assert wet.mean() > dry.mean() + 5
    assert dry.mean() < bulletin.table.query("lead == 2")["discharge"].item() < wet.mean()


def test_each_station_takes_the_forecast_for_the_area_that_it_serves():
    basin = testing.bands([3000, 2000, 1000], area_km2=[1, 1, 3])

    def variable(values, elevation, index):
        names, index = tuple("ab"), np.array(index)[:, None]
        return Variable(values=values, names=names, elevation=elevation, index=index, weight=np.ones((3, 1)))

    usual = {"precipitation": [8, 4], "temperature": [0, 10], "pet": [1, 2]}
    stations = {n: variable(np.tile(v, (400, 1)).astype(float), [2800, 1200], [0, 1, 1]) for n, v in usual.items()}
    past = hydrofw.Forcing(np.datetime64("2001-01-01") + np.arange(400), stations)
    forecast = {"precipitation": [12, 20], "temperature": [2, 14]}
    boxes = {n: variable(np.reshape(v, (1, 1, 1, 2)), [2500, 1000], [0, 0, 1]) for n, v in forecast.items()}
    found = as_forecast(WeatherForecasts(past.days[-1:], boxes), basin, past)(past.days[-1:])
    # The upper box usually has 6 mm, so its 12 mm double both stations; the lower box's 20 mm are the lower station's.
    assert found["precipitation"].ravel() == pytest.approx([16, (8 + 3 * 20) / 4])
    assert found["temperature"].ravel() == pytest.approx([2 - 0.3 * 6.5, (2 + 1.3 * 6.5 + 3 * (14 - 0.2 * 6.5)) / 4])


def test_too_many_members_or_thresholds_are_refused_before_fitting(project):
    crowd = project.plugin(FAN.replace("variable(12, 12)", "variable(*[12] * 501)"))
    with pytest.raises(hydrofw.InputError, match="found 501 members; give at most 500"):
        project.run(crowd | {"forecast.weather": "deluge"})
    with pytest.raises(hydrofw.InputError, match="found 11 at one gauge; give at most 10"):
        project.run({"forecast.thresholds.outlet": [*range(11)]})
    assert not project.out.exists()
