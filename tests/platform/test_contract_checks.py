import pickle
from datetime import date
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from attrs import evolve, frozen

from hydrofw import Balance, Flows, LearnedModel, Parameter, Period, ProcessModel, Simulation, Space, testing
from hydrofw.manifest.structuring import PLUGIN_KINDS, Structurer
from hydrofw.registry import discover

REGISTRY = discover()
YEARS = Period(date(2001, 1, 1), date(2002, 12, 31))
TINY = {"epochs": 1, "units": 4, "window": 10, "folds": 1, "seeds": 1}


def build(kind, table, folder=None):
    protocol = next(protocol for protocol, name in PLUGIN_KINDS.items() if name == kind)
    protocol = ProcessModel | LearnedModel if kind == "model" else protocol
    return Structurer(folder, REGISTRY).build(protocol, table, kind)


def failed(check, *arguments, **options):
    with pytest.raises(testing.ContractError) as caught:
        check(*arguments, **options)
    return set(caught.value.failures)


@pytest.mark.parametrize("structure", ["extended", "published"])
@pytest.mark.parametrize("name", ["gdm", "btop"])
def test_the_physical_models_keep_the_contract(name, structure):
    testing.check_process(build("model", {"use": name, "structure": structure}))


@pytest.mark.parametrize("name", ["simple_rnn", "gru", "lstm", "bilstm"])
def test_the_networks_keep_the_contract(name):
    # These two fit again, by code that all the networks share.
    skip = () if name == "lstm" else ("repeatability", "forecasts")
    testing.check_learned(build("model", {"use": name, **TINY}), skip=skip)


@pytest.mark.parametrize(
    ("kind", "table"),
    [
        ("model", {"use": "ridge"}),
        ("combiner", {"use": "average", "members": ["one", "other"]}),
        ("combiner", {"use": "residual", "base": "one", "learner": "ridge"}),
    ],
)
def test_ridge_and_the_combiners_keep_the_contract(kind, table):
    testing.check_learned(build(kind, table))


def test_another_tools_series_keeps_the_contract(tmp_path):
    days = testing.seasons(testing.valley()).days
    flow = 100 + np.arange(len(days)) % 30
    pd.DataFrame({"date": days, "upper": flow, "lower": 2 * flow}).to_csv(tmp_path / "flow.csv", index=False)
    series = {gauge: {"file": "flow.csv", "column": gauge, "unit": "m3/s"} for gauge in ("upper", "lower")}
    testing.check_learned(build("model", {"use": "external", "discharge": series}, tmp_path))


@pytest.mark.parametrize("name", REGISTRY.named("optimiser"))
def test_the_optimisers_keep_the_contract(name):
    testing.check_optimiser(build("optimiser", name))


@pytest.mark.parametrize("name", REGISTRY.named("metric"))
def test_the_metrics_keep_the_contract(name):
    testing.check_metric(build("metric", name))


def test_stations_keep_the_contract(river):
    columns = {"precipitation": "mm/d", "temperature": "degC"}
    station = {name: {"column": name, "unit": unit} for name, unit in columns.items()}
    table = {"use": "stations", "stations": [station | {"file": "river.csv", "elevation_m": 2000}]}
    testing.check_forcing(build("forcing", table, river.parent), YEARS)


def test_grids_keep_the_contract(tmp_path):
    weather, boxes = testing.seasons(testing.bands()), np.linspace(0.8, 1.2, 12).reshape(3, 4)
    units = {"precipitation": "mm/d", "temperature": "degC"}
    axes = {"time": pd.DatetimeIndex(weather.days), "lat": [45.7, 46.2, 46.7], "lon": [7.4, 7.9, 8.4, 8.9]}
    grids = {name: (list(axes), weather[name].values[..., None] * boxes, {"units": units[name]}) for name in units}
    xr.Dataset(grids, axes).to_netcdf(tmp_path / "weather.nc")
    table = {"use": "grid", "files": "weather.nc"} | {name: {"variable": name} for name in units}
    testing.check_forcing(build("forcing", table, tmp_path), YEARS)


@pytest.mark.parametrize(
    ("name", "folder", "gauge"),
    [
        ("camels_ch", "camels-ch", "2268"),
        ("camels_us", "camels-us", "01022500"),
        ("caravan", "formats/test_caravan_file.nc", "camels_03439000"),
    ],
)
def test_the_data_sets_keep_the_contract(data, name, folder, gauge):
    provider = build("forcing", {"use": name, "folder": folder, "gauge": gauge}, data)
    testing.check_forcing(provider, provider.load(provider.basin(), Period(date(1950, 1, 1), date(2030, 1, 1))).period)


@frozen
class Store:
    """A linear store, sound but for one fault."""

    fault: str = ""

    def prepare(self, basin):
        space = Space((Parameter("leak", 2 if self.fault == "parameters" else 0.3, (0.1, 0.9)),))
        runs = []

        def simulate(values, forcing, state=None):
            runs.append(1)
            leak = min(values["leak"], 0.9) * (1 + len(runs) / 1e6 * (self.fault == "repeatability"))
            rain = forcing["precipitation"].mean(basin.shares)
            rain = rain * (rain.mean() / 4 if self.fault == "causality" else 1)
            first = store = state["store"] if state and self.fault != "restart" else 0 * rain[0]
            runoff = np.empty_like(rain)
            for day, falling in enumerate(rain):
                runoff[day] = leak * (store + falling)
                store = store + falling - runoff[day]
            change = {"store": store - first + 0.01 * (self.fault == "water_balance")}
            return Simulation(
                runoff if self.fault == "units" else runoff * basin.gauge_area / 86.4e6,
                state={"store": store},
                balance=Balance(precipitation=rain, evaporation=0 * rain, storage_change=change),
                series={"swe": rain if self.fault == "shapes" else rain[:, 0]},
                sources={"rain": rain} if self.fault == "sources" else {},
            )

        def outputs(members, forcing, wanted):
            each = [simulate(space.values(member), forcing) for member in members]
            return {
                "discharge": np.array([1.01 * run.discharge for run in each]),
                "swe": [r.series["swe"] for r in each],
            }

        def branches(values, forcing, state, outlook):
            ahead = simulate(values, forcing).discharge[outlook.issues[:, None] + np.arange(outlook.horizon)]
            return Flows(np.array([ahead, ahead]))

        extra = {
            "batched_path": {"outputs": outputs},
            "branches": {"branches": branches},
            "members": {"simulate_members": lambda sets, *rest: simulate(sets[0], *rest), "branch_members": branches},
        }
        return SimpleNamespace(space=space, simulate=simulate, **extra.get(self.fault, {}))


@pytest.mark.parametrize(
    "fault", ["parameters", "shapes", "restart", "water_balance", "batched_path", "branches", "members"]
)
def test_a_fault_of_a_process_model_fails_its_own_check_alone(fault):
    assert failed(testing.check_process, Store(fault)) == {fault}
    testing.check_process(Store(fault), skip=[fault])


@pytest.mark.parametrize("fault", ["units", "repeatability", "causality"])
def test_a_fault_of_a_process_model_that_spoils_much_fails_its_own_check_too(fault):
    assert fault in failed(testing.check_process, Store(fault))


def test_sources_must_sum_to_the_discharge():
    assert failed(testing.check_process, Store("sources")) == {"shapes"}


def test_a_class_that_cannot_be_described_fails():
    @frozen
    class Mute:
        ideal = 0

        def __call__(self, observed, simulated, days):
            return abs(simulated - observed).mean(axis=-1)

    assert failed(testing.check_metric, Mute()) == {"options"}
    with pytest.raises(ValueError, match="did you mean 'options'"):
        testing.check_metric(Mute(), skip=["option"])


@frozen
class Scaled:
    """A member times a factor, sound but for one fault. It is its own predictor."""

    fault: str = ""
    factor: float = 1.0
    members = ("base",)

    def fit(self, training, context):
        mean = np.mean if self.fault == "gaps" else np.nanmean
        factor = mean(training.target) / training.inputs.members["base"].discharge.mean()
        factor *= {"units": 100, "repeatability": np.random.default_rng().uniform(0.5, 1.5)}.get(self.fault, 1)
        return evolve(self, factor=factor)

    def predict(self, inputs):
        flow = self.factor * inputs.members["base"].discharge
        flow = np.roll(flow, -1, axis=0) if self.fault == "causality" else flow
        return Flows(flow, {"part": flow / 2} if self.fault == "components" else {})

    def forecast(self, history, outlook):
        seen = outlook.observed[outlook.issues + (self.fault == "forecasts")]
        return Flows((outlook.members["base"].discharge + seen[:, None]) / 2)

    def save(self, folder):
        (folder / "factor.txt").write_text(f"{self.factor:.1f}" if self.fault == "rounding" else str(self.factor))
        if self.fault == "pickle":
            (folder / "more").write_bytes(pickle.dumps(self.factor))

    def load(self, folder):
        return evolve(self, factor=float((folder / "factor.txt").read_text()))


@pytest.mark.parametrize("fault", ["units", "repeatability", "causality", "forecasts"])
def test_a_fault_of_a_learned_model_fails_its_own_check_alone(fault):
    assert failed(testing.check_learned, Scaled(fault)) == {fault}


@pytest.mark.parametrize(
    ("fault", "check"), [("gaps", "shapes"), ("components", "shapes"), ("rounding", "saving"), ("pickle", "saving")]
)
def test_other_faults_of_a_learned_model_are_found(fault, check):
    assert check in failed(testing.check_learned, Scaled(fault))


@frozen
class Shooting:
    """Random search about the best point, sound but for one fault."""

    fault: str = ""

    def start(self, dimensions, objectives, seed, budget):
        random = np.random.default_rng(None if self.fault == "repeatability" else seed)
        centre = np.full(dimensions, 0.5)
        points = np.empty((budget + 1 if self.fault == "budget" else 20, dimensions))

        def ask():
            points[:] = random.normal(centre, 0.1, points.shape).clip(-1 if self.fault == "bounds" else 0, 1)
            return points

        def tell(losses):
            centre[:] = points[(-losses if self.fault == "direction" else losses).argmin()]
            if self.fault == "failures" and np.isinf(losses).any():
                centre[:] = np.nan

        return SimpleNamespace(ask=ask, tell=tell)


@pytest.mark.parametrize("fault", ["bounds", "budget", "repeatability", "direction", "failures"])
def test_a_fault_of_an_optimiser_fails_its_own_check_alone(fault):
    assert failed(testing.check_optimiser, Shooting(fault), skip=["failures"] * (fault == "bounds")) == {fault}


@frozen
class Distance:
    """The mean absolute error, sound but for one fault."""

    fault: str = ""
    seen: list[float] = ()

    @property
    def ideal(self):
        return 1 if self.fault == "ideal" else 0

    def __call__(self, observed, simulated, days):
        if self.fault == "repeatability":
            self.seen.append(observed.mean())
            return abs(simulated - observed).mean(axis=-1) / max(self.seen)
        mean = np.nanmean if self.fault == "failures" else np.mean
        return mean(abs(simulated - observed), axis=None if self.fault == "shapes" else -1)


@pytest.mark.parametrize("fault", ["shapes", "ideal", "repeatability", "failures"])
def test_a_fault_of_a_metric_fails_its_own_check_alone(fault):
    assert failed(testing.check_metric, Distance(fault, [])) == {fault}


@frozen
class Generator:
    """Synthetic weather, sound but for one fault."""

    fault: str = ""

    def load(self, basin, period):
        forcing = testing.seasons(basin, seed=None if self.fault == "repeatability" else 0).during(period)
        warmth = forcing["temperature"]
        changes = {
            "shapes": {"weight": warmth.weight / 2},
            "units": {"values": warmth.values + 273.15},
            "causality": {"values": warmth.values - warmth.values.mean()},
        }
        variables = {**forcing.variables, "temperature": evolve(warmth, **changes.get(self.fault, {}))}
        return evolve(forcing, days=forcing.days + (self.fault == "days"), variables=variables)


@pytest.mark.parametrize("fault", ["days", "shapes", "units", "repeatability", "causality"])
def test_a_fault_of_a_provider_fails_its_own_check_alone(fault):
    skip = ["causality"] * (fault == "repeatability")
    assert failed(testing.check_forcing, Generator(fault), YEARS, skip=skip) == {fault}
