"""Writes a manifest of the Sitter with any number of gauges: `python benchmarks/gauges.py FOLDER 100`.

Every second gauge has discharge, which is synthetic: St. Gallen's, scaled by area, with noise.
"""

import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import tomlkit

from harness import DATA, MANIFESTS
from hydrofw.inputs.loading import load_basin_of
from hydrofw.manifest.reading import read_manifest

SMALLEST_KM2 = 2


def write_manifest(folder, count):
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
    folder.mkdir(parents=True, exist_ok=True)
    (path := folder / f"{count}.toml").write_text(tomlkit.dumps(manifest), encoding="utf-8")
    shares = load_basin_of(read_manifest(path).experiment).gauge_area / basin.area.sum()
    flow = pd.read_csv(DATA / "sitter/stgallen/discharge.csv", index_col=0, parse_dates=True, dayfirst=True).iloc[:, 0]
    for name, share in list(zip(gauges, shares, strict=True))[::2]:
        own = share * flow * random.lognormal(0, 0.1, len(flow))
        own.rename("synthetic").to_csv(folder / f"{name}.csv", float_format="%.4g")
        gauges[name]["discharge"] = {"file": f"{name}.csv", "column": "synthetic", "unit": "m3/s"}
    path.write_text(tomlkit.dumps(manifest), encoding="utf-8")
    return path


if __name__ == "__main__":
    print(write_manifest(Path(sys.argv[1]), int(sys.argv[2])))
