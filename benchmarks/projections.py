"""Twenty climate series of 150 years at Gletsch, and the run's own weather given as a biased climate model.

Then the time and memory at ten times the scenarios, years, members, plants and structures.

The twenty series are synthetic: CanESM2 at three Canadian places, each with its own warming and wetting added.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

import hydrofw
from harness import DATA, HYDROFW, MANIFESTS, show, show_timing, timed, timed_call


def write_series(folder):
    """As CMIP6 has them: a file for each variable, model and experiment, on a grid, with 365 or 360 days a year."""
    source = xr.open_dataset(DATA / "climate" / "CanESM2_1950-2100.nc", decode_times=False).isel(time=slice(365, None))
    for model in range(10):
        year = 360 if model % 3 == 2 else 365
        place = source.isel(location=model % 3, time=np.arange(source.sizes["time"]) % 365 < year)
        days = np.arange(150 * year)
        future = np.clip((days / year - 64) / 86, 0, 1)
        for pathway, warming in (("historical", 0), ("ssp245", -2.5), ("ssp585", 0)):
            values = {
                "tas": place["tasmax"].values + future * (warming + (model - 6) / 3),
                "pr": place["pr"].values * (1 + future * (model % 4 - 2) / 15),
            }
            rows = (days < 64 * year) == (pathway == "historical")
            time = ("time", days[rows] + 0.5, {"units": "days since 1951-01-01", "calendar": f"{year}_day"})
            for name, unit in (("tas", "K"), ("pr", "kg m-2 s-1")):
                grid = np.tile(values[name][rows, None, None].astype("f4"), (1, 3, 3))
                xr.Dataset(
                    {name: (("time", "lat", "lon"), grid, {"units": unit})},
                    {"time": time, "lat": [45.0, 47, 49], "lon": [6.0, 8, 10]},
                ).to_netcdf(folder / f"{name}_day_Synthetic-{model}_{pathway}_r1i1p1f1.nc")


def main(scratch):
    write_series(scratch)
    out = scratch / "run"
    run = (*HYDROFW, "run", MANIFESTS / "glacier.toml", "--out", out, *sys.argv[1:])
    timed(run)
    files = (scratch / "*_day_{model}_{pathway}_*.nc").as_posix()
    timing = timed([*run, "--set", f"projections.files='{files}'"])
    sets = hydrofw.Run(out).table("scenarios/members.csv")["set"].nunique()
    show_timing(f"run again, adding 20 series of 150 years, with {sets} sets", timing, "60 s, 1 GB")

    weather = pd.read_csv(DATA / "gletsch" / "meteo.csv")
    weather.assign(pr=1.5 * weather["precip(mm/day)"], tas=weather["temp(C)"] - 3).to_csv(scratch / "biased.csv")
    variables = "precipitation={variable='pr', unit='mm/d'}, temperature={variable='tas', unit='degC'}"
    timed([*run, "--set", f"projections={{files='{(scratch / 'biased.csv').as_posix()}', {variables}}}"])
    mean = hydrofw.Run(out).table("scenarios/members.csv").groupby("period", sort=False)["mean"].mean()
    show(
        "own weather, 3 °C colder and 50 % wetter: change in mean flow",
        100 * (mean.iloc[-1] / mean["run"] - 1),
        "%",
        "4",
    )


def growth(scratch):
    """Whole runs of GDM with their reports, in processor time."""
    plant, dam = {"gauge": "gletsch", "head_m": 300, "design_flow": 4}, {"capacity_hm3": 1, "minimum_release": 0.5}
    warm = {"temperature_change": 2, "years": 30}
    settings = {
        "scenarios": lambda times: {"scenarios": {f"s{at}": warm for at in range(2 * times)}},
        "years": lambda times: {"scenarios.warm.years": 30 * times},
        "members": lambda times: {"calibration.members": 16 * times},
        "plants": lambda times: {"plants": {f"p{at}": plant for at in range(4 * times)}},
        "structures": lambda times: {"reservoirs": {f"r{at}": dam for at in range(4 * times)}},
    }

    def cost(more):
        with tempfile.TemporaryDirectory(dir=scratch) as out:
            overrides, started = {"scenarios.warm": warm, "plants.mill": plant} | more, time.process_time()
            timing = timed_call(lambda: hydrofw.run(MANIFESTS / "bands.toml", out, ["gdm"], overrides))
            return timing._replace(seconds=time.process_time() - started)

    cost({"reservoirs.dam": dam})  # to import and compile
    for name, sized in settings.items():
        small, large = cost(sized(1)), cost(sized(10))
        label = f"Ten times the {name} ({large.seconds:.1f} s; {small.peak_mb:,.0f} and {large.peak_mb:,.0f} MB)"
        show(label, large.seconds / small.seconds, "times", "at most 12")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
        growth(Path(folder))
