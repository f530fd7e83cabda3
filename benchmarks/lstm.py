"""The default LSTM beside NeuralHydrology's at Gletsch: fitted on 2001-2010, scored on 2011-2020."""

import tempfile

import hydrofw
from harness import DATA, MANIFESTS, peer, show

with tempfile.TemporaryDirectory() as folder:
    run = hydrofw.run(MANIFESTS / "gletsch.toml", folder, only=["lstm"], overrides={"forecast": None}, report=False)
    seconds = run.record["models"]["lstm"]["fit_seconds"]
    nse = run.scores.query("model == 'lstm' and period == 'test' and metric == 'nse'")["value"].item()
show("hydrofw lstm: fit", seconds, "s")
theirs = peer("neuralhydrology", DATA / "gletsch")
show("NeuralHydrology: fit", theirs["seconds"], "s")
show("NeuralHydrology: test NSE", theirs["test_nse"])
show("hydrofw lstm: test NSE", nse, target=f"at least {theirs['test_nse']:.3f}")
show("Times faster", theirs["seconds"] / seconds, "×", "at least 30")
