"""Time and memory at ten times each size. The bands, their weather and the many gauges' discharge are synthetic."""

import tempfile
import tomllib
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import tomlkit

from harness import DATA, HYDROFW, MANIFESTS, show, timed, timed_call
from hydrofw.inputs.loading import load_basin_of
from hydrofw.manifest.reading import read_manifest
from hydrofw.testing import bands, seasons
from hydrofw_gdm import GDM

EXAMPLES = Path(__file__).parents[1] / "examples"
SMALLEST_KM2 = 2


def kernel(cells):
    basin = bands(np.linspace(4000, 1000, cells), ice=np.linspace(0.8, -0.8, cells).clip(0))
    model, forcing = GDM(elevation_step_m=1).prepare(basin), seasons(basin, 10)
    members = model.space.parameter_sets(np.random.default_rng(0).random((320, len(model.space.free))))
    model.outputs(members[:1], forcing, ["discharge"])
    return timed_call(lambda: [model.outputs(batch, forcing, ["discharge"]) for batch in np.split(members, 10)])


def run(*settings, manifest=MANIFESTS / "gletsch.toml", only=("gdm",)):
    """The whole command, with its report."""
    options = [*(f"--set={each}" for each in settings), *(f"--only={each}" for each in only)]
    with tempfile.TemporaryDirectory() as out:
        return timed([*HYDROFW, "run", manifest, "--out", out, *options])


def models(count):
    names = [f"gdm{at}" for at in range(count)]
    return run(*(f"models.{name}.use=gdm" for name in names), only=names)


def years(count):
    middle = 1981 + count // 2
    return run(f"periods={{calibration=[1981-01-01, {middle - 1}-12-31], test=[{middle}-01-01, {1980 + count}-12-31]}}")


def write_manifest(folder, count):
    """The Sitter with so many gauges. Every second has synthetic discharge: St. Gallen's, scaled, with noise."""
    sitter, random = MANIFESTS / "sitter.toml", np.random.default_rng(0)
    manifest = tomllib.loads(sitter.read_text(encoding="utf-8").replace("../data", DATA.as_posix()))
    basin = load_basin_of(read_manifest(sitter).experiment)
    drained = basin.area / 1e6
    for cell in np.flatnonzero(basin.downstream >= 0):
        drained[basin.downstream[cell]] += drained[cell]
    cells = [basin.cells - 1, *random.permutation(np.flatnonzero(drained[:-1] > SMALLEST_KM2))]
    places = np.column_stack(basin.grid.centres)[cells[:count]].tolist()
    gauges = {f"point-{at + 1}": dict(zip("xy", place, strict=True)) for at, place in enumerate(places)}
    manifest = {key: manifest[key] for key in ("seed", "basin", "forcing", "periods")}
    manifest |= {"name": f"The Sitter with {count} synthetic gauges", "gauges": gauges}
    (path := folder / f"{count}.toml").write_text(tomlkit.dumps(manifest), encoding="utf-8")
    shares = load_basin_of(read_manifest(path).experiment).gauge_area / basin.area.sum()
    flow = pd.read_csv(DATA / "sitter/stgallen/discharge.csv", index_col=0, parse_dates=True, dayfirst=True).iloc[:, 0]
    for name, share in list(zip(gauges, shares, strict=True))[::2]:
        own = share * flow * random.lognormal(0, 0.1, len(flow))
        own.rename("synthetic").to_csv(folder / f"{name}.csv", float_format="%.4g")
        gauges[name]["discharge"] = {"file": f"{name}.csv", "column": "synthetic", "unit": "m3/s"}
    path.write_text(tomlkit.dumps(manifest), encoding="utf-8")
    return path


def batch(folder, basins):
    """The 14 basins of the example, which come round again with other seeds."""
    gauges = (EXAMPLES / "camels-ch.csv").read_text(encoding="utf-8").split()[1:]
    rows = [f"{gauges[at % len(gauges)].split(',')[0]},{at}" for at in range(basins)]
    (table := folder / f"{basins}.csv").write_text("\n".join(["forcing.gauge,seed", *rows]), encoding="utf-8")
    options = "--only", "gdm", "--set", f"forcing.folder={DATA / 'camels-ch'}", "--out", folder / str(basins)
    return timed([*HYDROFW, "batch", EXAMPLES / "camels-ch.toml", "--table", table, *options])


def compare(label, size, measure):
    small, large = measure(size), measure(10 * size)
    both = f"{small.seconds:.1f} and {large.seconds:.1f} s, {small.peak_mb:,.0f} and {large.peak_mb:,.0f} MB"
    show(f"{size} and {10 * size} {label} ({both})", large.seconds / small.seconds, "times", "at most 12")


with tempfile.TemporaryDirectory() as scratch:
    compare("cells", 20, kernel)
    run()  # fills the caches
    compare("evaluations", 2000, lambda n: run(f"calibration={{evaluations={n}, optimiser='dds'}}"))
    compare("members", 16, lambda count: run(f"calibration.members={count}", "calibration.evaluations=10000"))
    compare("models", 1, models)
    compare("years", 4, years)
    compare("gauges", 10, lambda count: run(manifest=write_manifest(Path(scratch), count)))
    compare("basins", 2, partial(batch, Path(scratch)))
