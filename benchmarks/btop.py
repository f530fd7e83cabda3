"""BTOP's calibration speed beside smash, and both physical models at the size of the Upper Jinsha.

The Jinsha's terrain and land cover are real. Its weather and discharge are synthetic, and show nothing about skill.
Name parts to run only those: python benchmarks/btop.py speed scale
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from harness import DATA, HYDROFW, MANIFESTS, peer, show, timed

GRIDS = (DATA / "zhimenda" / "ASC_file").as_posix()
ZHIMENDA_KM2 = 135_500
MANIFEST = """
name = "Zhimenda with synthetic weather"

[basin]
dem = "{grids}/zhimenda_DEM.asc"
land_cover = "{grids}/zhimenda_VegetationType.asc"
land_cover_classes = {{ water = [0], forest = [2], grass = [7, 10], crops = [11], bare = [12], settlement = [13] }}
crs = "EPSG:4326"
cell_size_m = {cell_size}

[gauges.zhimenda]
x = 97.213
y = 33.033
{discharge}

[periods]
calibration = [2001-01-01, {last_year}-12-31]

[calibration]
optimiser = {{ use = "sceua", spread = 0, stall = 0 }}
evaluations = 5000

[models.gdm]
use = "gdm"

[models.btop]
use = "btop"
soil = "{grids}/zhimenda_0-30cmSoilType.asc"
crs = "EPSG:4326"
leaf_area = {{ grass = [0.3, 0.3, 0.3, 0.4, 0.7, 1.4, 2, 1.8, 1, 0.5, 0.3, 0.3], forest = 4, crops = 1 }}

[models.btop.soil_classes]
sand = [1]
loamy_sand = [2]
sandy_loam = [3]
loam = [6]
silty_clay_loam = [8]
clay_loam = [9]
silty_clay = [11]
clay = [12]

[forcing]
use = "stations"
"""
STATION = """
[[forcing.stations]]
file = "station{number}.csv"
x = {x}
y = {y}
elevation_m = {elevation}
precipitation = {{ column = "precipitation", unit = "mm/d" }}
temperature = {{ column = "temperature", unit = "degC" }}
"""


def run(manifest, model, out, *settings):
    """The whole command's timing, and its run.json."""
    options = [word for setting in settings for word in ("--set", setting)]
    timing = timed([*HYDROFW, "run", manifest, "--only", model, "--out", out, "--set", "forecast=", *options])
    return timing, json.loads((out / "run.json").read_text(encoding="utf-8"))


def speed(folder):
    smash = peer("smash")["cell_steps_per_second"]
    show("smash, GR4 with kinematic-wave routing", smash / 1e6, "M cell-steps/s")
    for label, settings in {"": (), ", soil on every cell": ("models.btop.index_step=0",)}.items():
        fit = run(MANIFESTS / "sitter.toml", "btop", folder / f"speed{len(settings)}", *settings)[1]["models"]["btop"]
        rate = fit["evaluations"] * fit["days"] * fit["cells"] / fit["fit_seconds"]
        show(f"Sitter, {fit['evaluations']} evaluations{label}", fit["fit_seconds"], "s")
        show("    throughput", rate / 1e6, "M cell-steps/s")
        show("    against smash", rate / smash, "times", "400")


def synthetic_stations(folder):
    """Monsoon weather on a plateau at 15 stations, wetter to the east; returns their part of a manifest."""
    random, days = np.random.default_rng(0), pd.date_range("2000-01-01", "2017-12-31", name="date")
    summer = -np.cos(2 * np.pi * (days.day_of_year.to_numpy() - 15) / 365)
    storms, warmth, tables = random.normal(size=len(days)), random.normal(0, 2.5, len(days)), []
    for number in range(15):
        x, y, elevation = 91 + 1.5 * (number // 3), 33 + 1.1 * (number % 3), round(random.uniform(3700, 4800))
        wet = np.maximum(0.8 * storms + 0.6 * random.normal(size=len(days)) + 0.8 * summer - 0.5, 0)
        weather = {
            "precipitation": wet * (3.5 + 0.3 * (x - 91)),
            "temperature": 24 - 0.006 * elevation + 11 * summer + warmth + random.normal(size=len(days)),
        }
        pd.DataFrame(weather, days).round(2).to_csv(folder / f"station{number}.csv")
        tables.append(STATION.format(number=number, x=x, y=y, elevation=elevation))
    return "".join(tables)


def scale(folder):
    stations = synthetic_stations(folder)

    def manifest(cell_size, last_year, discharge=""):
        path = folder / f"zhimenda{cell_size}.toml"
        text = MANIFEST.format(grids=GRIDS, cell_size=cell_size, last_year=last_year, discharge=discharge)
        path.write_text(text + stations, encoding="utf-8")
        return path

    def show_area(record):
        show("    drained area", 100 * (record["gauges"]["zhimenda"]["area_km2"] / ZHIMENDA_KM2 - 1), "% off", "2")

    for model in ("gdm", "btop"):
        timing, record = run(manifest(1000, 2017), model, folder / model)
        show(
            f"Zhimenda at 0.01°, {record['models'][model]['cells']} cells, 17 years of {model}",
            timing.seconds,
            "s",
            "4",
        )
        show("    memory", timing.peak_mb, "MB", "540")
    show_area(record)
    discharge = 'discharge = { file = "gdm/discharge/zhimenda.csv", column = "gdm", unit = "m3/s" }'
    timing, record = run(manifest(5000, 2012, discharge), "btop", folder / "calibrated")
    show(
        f"Zhimenda at 5 km, 12 years, {record['models']['btop']['evaluations']} evaluations",
        timing.seconds,
        "s",
        "1200",
    )
    show("    memory", timing.peak_mb, "MB", "1000")
    show_area(record)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (speed, scale):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part(Path(scratch))
