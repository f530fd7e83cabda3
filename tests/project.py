"""A small synthetic band basin on disk, whose flow comes from GDM plus an error that persists from day to day."""

import os
import subprocess
import sys
import textwrap
from functools import cache

import numpy as np
import pandas as pd

import hydrofw
from hydrofw.testing import synthetic
from hydrofw_gdm import GDM

BANDS = pd.DataFrame({"elevation_m": [3000, 2500, 2000, 1500], "area_km2": 10.0, "glacier_km2": [7.0, 2, 0, 0]})
MANIFEST = """
name = "Synthetic"
seed = 1
basin = { bands = "bands.csv", latitude = 46 }
gauges.outlet.discharge = { file = "flow.csv", column = "flow", unit = "m3/s" }
periods = { calibration = [2002-01-01, 2004-12-31], test = [2005-01-01, 2006-12-31] }
calibration.evaluations = 300
models.gdm.use = "gdm"

[forcing]
use = "stations"

[[forcing.stations]]
file = "weather.csv"
elevation_m = 2000
precipitation = { column = "p", unit = "mm/d" }
temperature = { column = "t", unit = "degC" }
pet = { column = "e", unit = "mm/d" }
"""
PLUGIN_HEAD = """
import numpy as np
from attrs import frozen
from hydrofw import *
"""
RESERVOIR = """
@frozen
class Reservoir:
    '''A linear store, with neither fast path.'''

    fails_above: float = np.inf

    @property
    def space(self):
        return Space((Parameter("keep", 0.5, (0, 0.99)), Parameter("share", 1, (0.1, 3))))

    def prepare(self, basin):
        return self

    def simulate(self, values, forcing, state=None):
        from scipy.signal import lfilter

        keep, rain = values["keep"], forcing["precipitation"].values * values["share"] / 2
        flow, last = lfilter([1 - keep], [1, -keep], rain, axis=0, zi=state["flow"] if state else [[0.0]])
        return Simulation(np.where(flow > self.fails_above, np.nan, flow), state={"flow": last})

@hookimpl
def hydrofw_models():
    return {"reservoir": Reservoir}
"""


def simulated(values):
    basin = hydrofw.band_basin(*BANDS.to_numpy().T, latitude=46)
    forcing = synthetic.seasons(basin, years=7.01)
    return forcing, GDM().prepare(basin).simulate(values, forcing).discharge[:, 0]


@cache
def series():
    forcing, flow = simulated({})
    error = pd.Series(np.random.default_rng(1).normal(0, 0.6, len(flow))).ewm(alpha=0.15).mean().to_numpy()
    columns = {short: forcing[name].values[:, 0] for short, name in zip("pte", forcing.variables, strict=True)}
    return pd.DataFrame(columns | {"flow": flow * np.exp(error)}, index=pd.Index(forcing.days, name="date")).round(4)


class Project:
    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.folder, self.manifest, self.out = folder, folder / "basin.toml", folder / "out"
        self.manifest.write_text(MANIFEST, encoding="utf-8")
        BANDS.to_csv(folder / "bands.csv", index=False)
        self.table = series().copy()
        self.save()

    def save(self, rows=slice(None)):
        self.table.loc[rows, ["p", "t", "e"]].to_csv(self.folder / "weather.csv")
        self.table.loc[rows, ["flow"]].to_csv(self.folder / "flow.csv")

    def twin(self, truth):
        """Makes the flow GDM's own with these values, and gives the overrides that fix all the others."""
        self.table["flow"] = simulated(truth)[1]
        self.save()
        return {"models.gdm.parameters": {k: v for k, v in GDM().space().defaults.items() if k not in truth}}

    def plugin(self, code):
        """The overrides that load it."""
        (self.folder / "local.py").write_text(PLUGIN_HEAD + textwrap.dedent(code), encoding="utf-8")
        return {"plugins": ["local.py"]}

    def run(self, overrides=None, out="out", **options):
        return hydrofw.run(self.manifest, self.folder / out, overrides=overrides, **{"report": False} | options)


def score(run, model="gdm", period="test", metric="nse", lead=None, gauge=None):
    rows = run.scores[run.scores["lead"].isna() if lead is None else run.scores["lead"] == lead]
    return rows.set_index(["model", "gauge", "period", "metric"])["value"][
        model, gauge or run.gauges[0], period, metric
    ]


def run_tests(folder, *paths):
    """Runs a plugin package's own tests."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths)), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", folder]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
