"""The regional network's speed: an ungauged run, fine-tuning, and training beside NeuralHydrology.

    python benchmarks/regional.py [UPDATES]

The peer makes so many updates: by default 6,000, which take about an hour. With 0 it is left out.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import xarray as xr

import hydrofw
from harness import DATA, HYDROFW, MANIFESTS, peer, show, show_timing, timed
from hydrofw.batches.screening import signs_of_regulation
from hydrofw.batches.stacks import stacked_sites
from hydrofw_rnn.regional.model import Regional
from hydrofw_rnn.regional.pretraining import Recipe
from hydrofw_rnn.startup import load_keras


def ungauged_run(folder):
    settings = ["models={net={use='regional'}}", "combiners=", "gauges={gletsch={}}"]
    settings += ["periods={test=[1991-01-01,2020-12-31]}"]
    command = [*HYDROFW, "run", MANIFESTS / "bands.toml", *(word for each in settings for word in ("--set", each))]
    timed([*command, "--out", folder / "compiling"])
    show_timing("A 30-year ungauged run, as a whole command", timed([*command, "--out", folder / "ungauged"]), "3 s")


def fine_tuning(folder):
    models = {"models": {name: {"use": name} for name in ("lstm", "regional")}, "combiners": None}
    models["periods.calibration"] = ["2001-01-01", "2010-12-31"]
    load_keras()
    run = hydrofw.run(MANIFESTS / "bands.toml", folder / "tuned", overrides=models, report=False)
    ours, lstm = (run.record["models"][name]["fit_seconds"] for name in ("regional", "lstm"))
    show("Fine-tuning on ten years, once TensorFlow is loaded", ours, "s")
    show("That over the time of fitting lstm", ours / lstm, "×", "at most 2")


def screened_copy(file):
    """The Swiss basins from 1990, without the training basins whose flow is not natural."""
    sites = stacked_sites(DATA / "basins" / "switzerland.nc")
    kept = [site.reserved or not signs_of_regulation(site.load().outside_test())[0] for site in sites]
    xr.load_dataset(sites[0].file).sel(basin=np.array(kept), time=slice("1990", None)).to_netcdf(file)


def training_to(skill, file, folder):
    """Seconds to read and train, and the ungauged median NSE, of the first of ever longer trainings that reaches it."""
    load_keras()
    started, sites = time.process_time(), stacked_sites(file)
    trainings = (site.load().outside_test() for site in sites if not site.reserved)
    summaries = (Regional().summarise(each)[0] for each in trainings if np.isfinite(each.target).sum() > 1000)
    examples = [hydrofw.Example(each, regulated=False) for each in summaries]
    reading = time.process_time() - started
    judges = [site.load() for site in sites if site.reserved]
    judges = [each for each in judges if np.isfinite(each.observed[each.within(each.test)]).sum() > 1000]
    for rounds in 2 ** np.arange(8):
        model, started = Regional(training=Recipe(start="nothing", networks=1, rounds=int(rounds))), time.process_time()
        learned = model.pretrain(examples, folder / f"checkpoint-{rounds}.npz", hydrofw.Context(1))
        seconds = reading + time.process_time() - started
        np.savez(folder / "weights.npz", **learned)
        reached = np.median([ungauged_nse(model.pretrained(folder / "weights.npz"), each) for each in judges])
        if reached >= skill:
            break
    return seconds, reached


def ungauged_nse(model, gauged):
    flows = model.fit(gauged.with_record("none"), hydrofw.Context(1)).predict(
        hydrofw.Inputs(gauged.basin, gauged.forcing)
    )
    days = gauged.within(gauged.test)
    return 1 - np.nanmean((flows.discharge - gauged.observed)[days] ** 2) / np.nanvar(gauged.observed[days])


def against_peer(folder, updates):
    screened_copy(file := folder / "screened.nc")
    before = os.times().children_user
    theirs = peer("neuralhydrology", file, updates, script="neuralhydrology_regional.py")
    their_seconds = os.times().children_user - before
    seconds, reached = training_to(theirs["median_nse"], file, folder)
    show(f"NeuralHydrology, {updates:,} updates and the scoring, summed over the cores", their_seconds, "s")
    show("NeuralHydrology: ungauged median NSE", theirs["median_nse"])
    show("hydrofw: training, summed over the cores", seconds, "s")
    show("hydrofw: ungauged median NSE", reached, target=f"at least {theirs['median_nse']:.3f}")
    show("Times faster", their_seconds / seconds, "×", "at least 30")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        ungauged_run(Path(scratch))
        fine_tuning(Path(scratch))
        if updates := int(sys.argv[1]) if sys.argv[1:] else 6000:
            against_peer(Path(scratch), updates)
