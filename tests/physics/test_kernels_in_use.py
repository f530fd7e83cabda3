"""Kernels without the compiler."""

import os
import subprocess
import sys

import numpy as np
import pytest

from hydrofw.testing import seasons, valley
from hydrofw_btop import BTOP
from hydrofw_gdm import GDM

WITHOUT_JIT = """
import sys, numpy as np
from hydrofw.testing import seasons, valley
from hydrofw_btop import BTOP
from hydrofw_gdm import GDM
flows, weather = [], seasons(valley(), 0.1, start="2001-09-15")
for model in (GDM().prepare(valley()), BTOP().prepare(valley())):
    flows.append(model.simulate({}, weather).discharge)
    flows.extend(model.outputs(np.array([[*model.space.defaults.values()]] * 2), weather, ["swe"])["discharge"])
np.save(sys.argv[1], flows)
"""


def test_without_the_compiler_the_models_give_the_same_flow(tmp_path):
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", WITHOUT_JIT, tmp_path / "flows.npy"]
    subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, check=True)
    weather = seasons(valley(), 0.1, start="2001-09-15")
    compiled = [model().prepare(valley()).simulate({}, weather).discharge for model in (GDM, BTOP)]
    assert np.load(tmp_path / "flows.npy") == pytest.approx(np.repeat(compiled, 3, axis=0), rel=1e-6)
