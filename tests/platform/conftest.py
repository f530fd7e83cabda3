import numpy as np
import pandas as pd
import pytest

from hydrofw import testing

MANIFEST = """
seed = 1
plugins = ["tank.py"]

[basin]
bands = "bands.csv"
latitude = 46

[gauges.outlet]
discharge = { file = "river.csv", column = "north", unit = "m3/s" }

[forcing]
use = "stations"

[[forcing.stations]]
file = "river.csv"
elevation_m = 2000
precipitation = { column = "precipitation", unit = "mm/d" }
temperature = { column = "temperature", unit = "degC" }

[periods]
calibration = [2002-01-01, 2002-12-31]
test = [2003-01-01, 2003-12-31]

[calibration]
optimiser = { use = "dds", batch = 4 }
evaluations = 200

[models.tank]
use = "tank"
"""
TANK = '''
import os
from pathlib import Path

import numpy as np
from attrs import frozen

from hydrofw import Parameter, Simulation, Space, hookimpl, option


@frozen
class Tank:
    """A linear store that keeps a file open, and notes each run in it."""

    trouble: str = option("What goes wrong.", "")
    log: Path | None = option("A folder.", None)

    def prepare(self, basin):
        log = (self.log / f"{os.getpid()}.log").open("a", buffering=1) if self.log else None
        return Simulator(self, log)


class Simulator:
    space = Space((Parameter("gain", 1, (0.1, 2)), Parameter("keep", 0.5, (0.1, 0.95))))

    def __init__(self, model, log):
        self.model, self.log, self.runs = model, log, 0

    def simulate(self, values, forcing, state=None):
        self.runs += 1
        if self.log:
            self.log.write(f"{os.environ.get('NUMBA_NUM_THREADS')}\\n")
        if self.model.trouble == "raises":
            raise ZeroDivisionError("the tank burst")
        if self.model.trouble == "always dies":
            os._exit(9)
        if self.model.trouble == "dies once" and self.runs == 80 and not (self.model.log / "died").exists():
            (self.model.log / "died").touch()
            os._exit(9)
        rain, response = forcing["precipitation"].values[:, 0], (1 - values["keep"]) * values["keep"] ** np.arange(60)
        return Simulation(values["gain"] * np.convolve(rain, response)[: len(rain), None])


@hookimpl
def hydrofw_models():
    return {"tank": Tank}
'''


def write_river(folder):
    """A synthetic basin with two records of flow, and a model in a local file."""
    weather = testing.seasons(testing.bands(), years=3.1)
    rain, warmth = (weather[name].values[:, 0] for name in ("precipitation", "temperature"))
    random = np.random.default_rng(1)
    flows = {
        name: np.convolve(rain, gain * 0.2 * 0.8 ** np.arange(60))[: len(rain)] * random.lognormal(0, noise, len(rain))
        for name, gain, noise in (("north", 0.7, 0.1), ("south", 1.1, 0.3))
    }
    columns = {"date": weather.days, "precipitation": rain, "temperature": warmth, **flows}
    pd.DataFrame(columns).to_csv(folder / "river.csv", index=False, float_format="%.3f")
    (folder / "bands.csv").write_text("elevation_m,area_km2\n1500,43.2\n2100,43.2\n", encoding="utf-8")
    (folder / "tank.py").write_text(TANK, encoding="utf-8")
    (folder / "river.toml").write_text(MANIFEST, encoding="utf-8")
    return folder / "river.toml"


@pytest.fixture(scope="session")
def river(tmp_path_factory):
    return write_river(tmp_path_factory.mktemp("river"))
