"""The skill of any model across real basins, by country and length of record, run as a user would run it.

    python benchmarks/regions.py --model gdm --records none all
    python benchmarks/regions.py --model regional --set model.weights=/full/path/weights.npz
    python benchmarks/regions.py --model regional --held-out runs/regional/basins.csv

Each basin becomes a table of 20 bands, one station's weather and a discharge file, and `hydrofw batch` runs them. The
discharge file holds the record that the model is given and the test years, on which it is scored.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import tomlkit

import hydrofw
from harness import DATA
from hydrofw.batches.gauged import RECORDS
from hydrofw.batches.stacks import stacked_sites

RECORD_NAMES = dict(zip(("none", "twelve", "year", "all"), RECORDS, strict=True))
FAILED = -1000.0
"""The NSE of a run that was refused or failed."""


def chosen_sites(arguments):
    sites = [site for file in sorted((DATA / "basins").glob("*.nc")) for site in stacked_sites(file)]
    sites = [site for site in sites if site.region in (arguments.countries or [site.region])]
    if not arguments.held_out:
        return [site for site in sites if site.reserved != arguments.train][:: arguments.every]
    rows = pd.read_csv(arguments.held_out, dtype=str).query("role == 'held out'")
    wanted = set(zip(rows["region"], rows["basin"], strict=True))
    return [site for site in sites if (site.region, site.name) in wanted][:: arguments.every]


def write_basin(gauged, folder, arguments):
    """Its files, and a manifest for each record."""
    basin, forcing, days = gauged.basin, gauged.forcing, pd.Index(gauged.forcing.days, name="date")
    height, (rain, warmth) = (
        forcing["temperature"].elevation[0],
        (forcing[name].values[:, 0] for name in ("precipitation", "temperature")),
    )
    if arguments.valley:
        rain, warmth, height = as_valley_station(rain, warmth, height, basin.elevation.min(), folder.name)
    folder.mkdir(exist_ok=True)
    bands = {
        "elevation_m": basin.elevation,
        "area_km2": basin.area / 1e6,
        "glacier_km2": basin.area * basin.glacier / 1e6,
    }
    pd.DataFrame(bands).to_csv(folder / "bands.csv", index=False)
    first = np.datetime64(gauged.calibration.start) - 366
    pd.DataFrame({"p": rain, "t": warmth}, days)[first:].round(3).to_csv(folder / "weather.csv")
    station = {"file": "weather.csv", "elevation_m": float(height)}
    station |= {"precipitation": {"column": "p", "unit": "mm/d"}, "temperature": {"column": "t", "unit": "degC"}}
    whole = {"calibration": gauged.calibration, "test": gauged.test}
    for record in arguments.records:
        flow = np.where(gauged.within(gauged.test), gauged.observed[:, 0], np.nan)
        given = gauged.with_record(RECORD_NAMES[record]).target[:, 0]
        flow[: len(given)] = np.fmax(flow[: len(given)], given)
        pd.Series(flow, days, name="flow").dropna().to_csv(folder / f"{record}.csv")
        known = forcing.period
        periods = {name: [max(each.start, known.start), min(each.end, known.end)] for name, each in whole.items()}
        if np.isnan(given).all():
            del periods["calibration"]
        manifest = {
            "seed": 1,
            "basin": {"bands": "bands.csv", "latitude": basin.latitude},
            "gauges": {"outlet": {"discharge": {"file": f"{record}.csv", "column": "flow", "unit": "m3/s"}}},
            "forcing": {"use": "stations", "reanalysis": forcing.reanalysis, "stations": [station]},
            "periods": periods,
        }
        if arguments.model != "recommended":
            manifest["models"] = {"model": {"use": arguments.model}}
        path = folder / f"{folder.name}-{record}.toml"
        path.write_text(tomlkit.dumps(manifest), encoding="utf-8")
        yield path


def as_valley_station(precipitation, temperature, height, foot, name):
    """Synthetic: the weather moved to the foot of the basin, with gradients of its own and a station's noise."""
    random, drop = np.random.default_rng(list(name.encode())), height - foot
    wetting = np.exp(-drop * random.normal(0.00025, 0.00015) + random.normal(-0.08, 0.4, len(precipitation)))
    warming = drop * random.normal(0.0057, 0.0008) + random.normal(0, 1.2, len(temperature))
    return precipitation * wetting, temperature + warming, foot


def scores(run, test):
    """A row for each model of the run."""
    flows = run.discharge("outlet")[str(test.start) : str(test.end)].dropna(subset="observed")
    crps = run.scores.query("period == 'test' and metric == 'crps'").groupby("model")["value"].first()
    for name in run.record["models"]:
        observed, simulated = flows["observed"], flows[name]
        bands = pd.read_csv(run.folder / f"models/{name}/bands/outlet.csv", index_col="date", parse_dates=True)
        yield {
            "model": name,
            "nse": 1 - ((simulated - observed) ** 2).mean() / observed.var(ddof=0),
            "mean_flow_error": abs(simulated.mean() / observed.mean() - 1),
            "coverage": observed.between(*(bands[end].reindex(flows.index) for end in ("q05", "q95"))).mean(),
            "crps": crps.get(name, np.nan) / observed.mean(),
        }


def show(results, basins, records):
    """`basins` are all that were tried, so that a failed run counts as the worst."""

    def by_basin(column):
        table = results.pivot(index=["country", "basin"], columns="record", values=column)
        return table.reindex(index=basins, columns=records)

    nse = by_basin("nse").fillna(FAILED)
    table = nse.groupby("country").median()
    table.loc["all"], table.loc["worst tenth below"] = nse.median(), nse.quantile(0.1)
    table.loc["90 % interval covers"] = by_basin("coverage").median()
    table.loc["the same, worst tenth"] = by_basin("coverage").quantile(0.1)
    table.loc["error of the mean flow"] = by_basin("mean_flow_error").median()
    table.loc["CRPS over the mean flow"] = by_basin("crps").median()
    table.loc["basins 0.05 below the first"] = nse.lt(nse[records[0]] - 0.05, axis="index").sum()
    print(table.to_string(float_format="{:.3f}".format))


def main(arguments, root):
    cases, sites = {}, chosen_sites(arguments)
    for site in sites:
        gauged, label = site.load(), {"country": site.region, "basin": site.name}
        for path in write_basin(gauged, root / f"{site.region}-{site.name}", arguments):
            cases[path] = label | {"record": path.stem.rpartition("-")[2]}, gauged.test
    settings = (each.partition("=") for each in arguments.set)
    overrides = {f"models.{key}" if key.startswith("model.") else key: value for key, _, value in settings}
    batch = hydrofw.batch(list(cases), out=root / "batch", overrides=overrides, workers=arguments.workers)
    results = pd.DataFrame(
        label | row
        for (label, test), run in zip(cases.values(), batch.runs.itertuples(), strict=True)
        if run.status == "done"
        for row in scores(hydrofw.Run(root / "batch" / "runs" / run.run), test)
    )
    results.to_csv(root / "results.csv", index=False)
    for run in batch.failures.itertuples():
        print(f"{run.run} counts as the worst, since it was {run.status}: {run.problem}")
    basins = pd.MultiIndex.from_tuples([(site.region, site.name) for site in sites], names=["country", "basin"])
    for name, own in results.groupby("model"):
        print(f"\n{name}: median NSE on the test years of {len(sites)} basins")
        show(own, basins, arguments.records)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="regional", help="a model's `use`, or `recommended` for no [models]")
    parser.add_argument("--records", nargs="+", choices=RECORD_NAMES, default=list(RECORD_NAMES))
    parser.add_argument("--countries", nargs="+", help="the files' names; by default all")
    parser.add_argument("--train", action="store_true", help="the `train` basins, in place of the `judge` basins")
    parser.add_argument("--held-out", type=Path, metavar="CSV", help="those that this basins.csv lists as held out")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only every Nth basin")
    parser.add_argument("--valley", action="store_true", help="with weather made into a valley station's (synthetic)")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="model.KEY is the model's")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--out", type=Path, help="keep the runs and results.csv here, and reuse them")
    parsed = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := (parsed.out or Path(scratch)).resolve()).mkdir(parents=True, exist_ok=True)
        main(parsed, folder)
