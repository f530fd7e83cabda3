"""`init` and `check` on a synthetic basin, with ten times the rows, stations, gauges, grid boxes or DEM pixels.

All the gauges lie on one river, so that each is nested in all those below it.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
import xarray as xr
from affine import Affine

import hydrofw
from harness import show, timed_call

SMALL = {"rows": 4_000, "stations": 10, "gauges": 10, "boxes": 100, "pixels": 250_000}
PLAIN = {"rows": 7_305, "stations": 1, "gauges": 1, "boxes": 0, "pixels": 40_000}
WEST, SOUTH, SIDE = 8.0, 46.0, 0.5
"""Degrees."""
AREA_KM2 = 2140


def write_basin(folder, rows, stations, gauges, boxes, pixels):
    folder.mkdir()
    random, days = np.random.default_rng(0), pd.date_range(end="2020-12-31", periods=rows, name="date")
    side = int(pixels**0.5) | 1
    south, east = (np.indices((side, side)) + 0.5) / side
    transform = Affine(SIDE / side, 0, WEST, 0, -SIDE / side, SOUTH + SIDE)
    with rasterio.open(folder / "dem.tif", "w", "GTiff", side, side, 1, "EPSG:4326", transform, "float32") as file:
        file.write(1500 - 500 * south + 2000 * abs(east - 0.5), 1)
    rain = random.gamma(0.8, 10, rows) * (random.random(rows) < 0.5)
    air = 9 - 8 * np.cos(2 * np.pi * (days.day_of_year.to_numpy() - 20) / 365) + random.normal(0, 2, rows)

    def write_table(name, facts, columns):
        title = "".join(f"{label}: {value:.4f}\n" for label, value in facts.items())
        (folder / name).write_text(title + pd.DataFrame(columns, days).round(3).to_csv(), encoding="utf-8")

    for number, share in enumerate(np.linspace(0.98, 0.2, gauges)):
        facts = {"Longitude": WEST + SIDE / 2, "Latitude": SOUTH + SIDE * (1 - share), "Area (km2)": AREA_KM2 * share}
        flow = 0.6 * pd.Series(rain).ewm(alpha=0.1).mean().to_numpy() * AREA_KM2 * share / 86.4
        write_table(f"gauge-{number}.csv", facts, {"discharge (m3/s)": flow})
    for number, (east, north) in enumerate(random.random((0 if boxes else stations, 2))):
        facts = {"Longitude": WEST + SIDE * east, "Latitude": SOUTH + SIDE * north, "Elevation": 1700}
        weather = {"precipitation (mm)": rain * random.uniform(0.5, 1.5, rows), "temperature (degC)": air + east}
        write_table(f"station-{number}.csv", facts, pd.DataFrame(weather, days).mask(random.random((rows, 2)) < 0.002))
    if boxes:
        steps = np.linspace(0, SIDE, round(boxes**0.5))
        grid = xr.Dataset(coords={"time": days.to_numpy(), "lat": SOUTH + steps, "lon": WEST + steps})
        for name, values, unit in (("pr", rain, "mm/d"), ("tas", air, "degC")):
            field = values[:, None, None] * random.uniform(0.9, 1.1, (len(steps), len(steps)))
            grid[name] = ("time", "lat", "lon"), field.astype("f4"), {"units": unit}
        grid.to_netcdf(folder / "weather.nc")


def measure(folder, **sizes):
    """For each command its processor seconds, and the peak memory of both in MB."""
    write_basin(folder, **PLAIN | sizes)
    seconds = {}

    def commands():
        started = time.process_time()
        hydrofw.init([folder], folder / "basin.toml")
        seconds["init"] = time.process_time() - started
        assert not (problems := hydrofw.check(folder / "basin.toml", folder / "out").problems), problems
        seconds["check"] = time.process_time() - started - seconds["init"]

    return seconds, timed_call(commands).peak_mb


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HYDROFW_CACHE"] = scratch
        measure(Path(scratch, "imports"), rows=400, boxes=4)
        for name in sys.argv[1:] or SMALL:
            (small, before), (large, after) = (
                measure(Path(scratch, f"{name}-{count}"), **{name: count}) for count in (SMALL[name], 10 * SMALL[name])
            )
            for command, seconds in large.items():
                label = f"{10 * SMALL[name]:,} {name}: {command} takes {seconds:.1f} CPU s"
                show(label, seconds / small[command], "times a tenth", "12")
            show(f"  and {after:,.0f} MB", after / before, "times a tenth", "12")
