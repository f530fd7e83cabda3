import numpy as np
import pytest
import xarray as xr

from hydrofw import Context, Inputs, Training
from hydrofw.testing import synthetic
from hydrofw_gdm import GDM
from hydrofw_rnn.regional.model import Regional

RATIO = """
import numpy as np
from attrs import evolve, frozen
from pathlib import Path
from hydrofw import *

@frozen
class Ratio:
    '''Runoff is a share of the rain, learned across basins. Its interval reaches from half to double.'''
    file: Path | None = None
    def summarise(self, training):
        rain = training.inputs.forcing["precipitation"].values
        depth = to_depth(training.target, training.inputs.basin.gauge_area)
        return [{"ratio": np.nanmean(each) / rain.mean()} for each in depth.T]
    def pretrain(self, examples, checkpoint, context):
        return {"ratios": np.array([each.summary["ratio"] for each in examples if not each.regulated])}
    def pretrained(self, file): return evolve(self, file=file)
    def widened(self, learned, factors): return {**learned, "factors": np.array(sorted(factors.items()))}
    def fit(self, training, context): return self
    def save(self, folder): pass
    def load(self, folder): return self
    def predict(self, inputs):
        rain = inputs.forcing["precipitation"].values[:, 0] * np.load(self.file)["ratios"].mean()
        flow = to_discharge(np.convolve(rain, 0.1 * 0.9 ** np.arange(80))[: len(rain), None], inputs.basin.gauge_area)
        return Flows(flow, ensemble=np.array([flow / 2, flow * 2]))

@hookimpl
def hydrofw_models():
    return {"ratio": Ratio}
"""


@pytest.fixture(scope="session")
def valley():
    """Two nested gauges, under five years of synthetic weather."""
    basin = synthetic.valley()
    return Inputs(basin, synthetic.seasons(basin, years=5))


@pytest.fixture(scope="session")
def fit():
    """Fits on the first three years of the inputs, to a [day, gauge] discharge on the given days."""

    def fitted(inputs, observed=None, days=slice(0), notes=None, **options):
        target = np.full((1095, len(inputs.basin.gauges)), np.nan)
        if observed is not None:
            target[days] = observed[:1095][days]
        training = Training(Inputs(inputs.basin, inputs.forcing.rows(slice(1095))), target, target * np.nan)
        return Regional(**options).fit(training, Context(1, note=([] if notes is None else notes).append))

    return fitted


@pytest.fixture(scope="session")
def river(valley):
    """Synthetic discharge that owes nothing to the network: GDM's, with more precipitation than was measured."""
    return GDM().prepare(valley.basin).simulate({"precipitation_correction": 1.5}, valley.forcing).discharge


@pytest.fixture
def stack():
    """Eight synthetic basins in the layout of a NetCDF collection. Each is a linear store of 80 % of its rain."""
    random, days = np.random.default_rng(0), np.arange("2001-01-01", "2005-01-01", dtype="datetime64[D]")
    rain = random.gamma(0.4, 10, (8, len(days)))
    flow = [np.convolve(0.8 * each, 0.1 * 0.9 ** np.arange(80))[: len(days)] for each in rain]
    series = {"precipitation": rain, "temperature": random.normal(6, 2, rain.shape), "discharge": np.array(flow)}
    scalars = {"area": 50.0, "latitude": 46.0, "glacier_fraction": 0.0, "weather_elevation": 1000.0, "role": "train"}
    return xr.Dataset(
        {name: (("basin", "time"), values) for name, values in series.items()}
        | {name: ("basin", np.full(8, value)) for name, value in scalars.items()}
        | {"elevation": (("basin", "percentile"), np.tile([500.0, 1000, 1500], (8, 1)))},
        {"basin": [f"b{at}" for at in range(8)], "time": days.astype("datetime64[ns]"), "percentile": [0, 50, 100]},
        {"calibration": "2002-01-01/2003-12-31", "test": "2004-01-01/2004-12-31"},
    )


@pytest.fixture
def manifest(tmp_path, stack):
    stack.to_netcdf(tmp_path / "alps.nc")
    (tmp_path / "ratio.py").write_text(RATIO, encoding="utf-8")
    path = tmp_path / "train.toml"
    path.write_text('plugins = ["ratio.py"]\nmodel = "ratio"\nbasins = [{ files = "*.nc" }]\nholdout.share = 0\n')
    return path
