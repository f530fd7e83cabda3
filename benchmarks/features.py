"""Each model and optimiser through the Python API, in one process whose libraries and kernels are loaded.

The small case is one year on elevation bands. The large one is thirty years of the Yellowstone at Corwin Springs,
on which nothing was tuned for speed.
"""

import tempfile
from functools import partial
from pathlib import Path

import hydrofw
from harness import MANIFESTS, YELLOWSTONE, show, show_timing, timed_call
from hydrofw_optimisers import hydrofw_optimisers


def run(manifest, only=(), settings=None):
    with tempfile.TemporaryDirectory() as folder:
        finished = hydrofw.run(MANIFESTS / manifest, Path(folder), only, settings, report=False)
        return finished.record["models"]


def optimisers():
    for model in ("gdm", "btop"):
        run("gletsch.toml", [model], {"forecast": None, "calibration.evaluations": 200})
        for name in hydrofw_optimisers():
            fit = run("gletsch.toml", [model], {"forecast": None, "calibration.optimiser.use": name})[model]
            label = f"{model} with {name} at Gletsch: calibration NSE {fit['objectives']['nse']:.3f} (target 0.92)"
            show(label, fit["fit_seconds"], "s")


def learners():
    run("bands.toml", ["lstm"], {"models.lstm.units": 2})
    for size, case in {"1 year": {}, "30 years": YELLOWSTONE}.items():
        for kind in ("gdm", "ridge", "simple_rnn", "gru", "lstm", "bilstm"):
            settings = case | {"models.model.use": kind}
            show_timing(f"{kind}, {size}", timed_call(partial(run, "bands.toml", ["model"], settings)))
        show_timing(f"hybrid with its gdm, {size}", timed_call(partial(run, "bands.toml", ["hybrid"], case)))


optimisers()
learners()
