"""The CAMELS-CH basins as a batch: one single-threaded worker against two, local and on Dask.

Arguments go to `hydrofw batch`; without any, they are `--only gdm`.
`--growth` instead sets 70 Norwegian basins against 7, in a batch and in learning priors.
"""

import os
import sys
import tempfile
from pathlib import Path

import xarray as xr
from distributed import LocalCluster

from harness import DATA, HYDROFW, show, timed
from hydrofw import Batch
from hydrofw.workers import THREAD_SETTINGS

EXAMPLES = Path(__file__).parents[1] / "examples"


def seconds(out, *arguments):
    chosen = ["--set", f"forcing.folder={DATA / 'camels-ch'}", *(sys.argv[1:] or ["--only", "gdm"])]
    return timed([*HYDROFW, "batch", EXAMPLES / "camels-ch.toml", "--out", out, *chosen, *arguments]).seconds


def growth(folder):
    commands = {
        "batch": ["--only", "gdm", "--set", "calibration.evaluations=0"],
        "train": ["--set", "model=gdm", "--set", "holdout.share=0"],
    }
    with xr.open_dataset(DATA / "basins/norway.nc") as norway:
        for count in (7, 70):
            norway.isel(basin=norway["role"] == "train").head(basin=count).to_netcdf(folder / f"{count}.nc")
            (folder / f"{count}.toml").write_text(f'basins = [{{ files = "{count}.nc" }}]')
    for command, options in commands.items():
        costs = []
        for at, count in enumerate((7, 7, 70)):  # the first compiles
            started, out = sum(os.times()[2:4]), folder / f"{command}-{at}"
            timing = timed([*HYDROFW, command, folder / f"{count}.toml", "--out", out, "--workers", 1, *options])
            costs.append((sum(os.times()[2:4]) - started, timing.peak_mb))
        (seconds, memory), (more_seconds, more_memory) = costs[1:]
        show(f"{command}, ten times the basins, from {seconds:.1f} s of CPU", more_seconds / seconds, "times", "12")
        show(f"{command}, ten times the basins, from {memory:.0f} MB", more_memory / memory, "times", "12")


def main(folder):
    os.environ.update(dict.fromkeys(THREAD_SETTINGS, "1"))
    seconds(folder / "compiling")
    basins = ("--table", EXAMPLES / "camels-ch.csv")
    one = seconds(folder / "one", *basins, "--workers", 1)
    show("14 basins, one single-threaded worker", one, "s")
    times = {"local": seconds(folder / "local", *basins, "--workers", 2)}
    private = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **private) as cluster:
        times["Dask"] = seconds(folder / "Dask", *basins, "--scheduler", cluster.scheduler_address)
    for place, taken in times.items():
        differences = Batch(folder / place).scores["value"] - Batch(folder / "one").scores["value"]
        show(f"Two {place} workers, speed-up", one / taken, "times", "1.7")
        show(f"Two {place} workers, largest difference in any score", differences.abs().max(), "", "0")
    show("The same batch again, with nothing to do", seconds(folder / "local", *basins, "--workers", 2), "s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        (growth if sys.argv[1:] == ["--growth"] else main)(Path(scratch))
