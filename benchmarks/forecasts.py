"""GDM's forecasts in real basins with a short record, and the prior of the forecasts' error model.

python benchmarks/forecasts.py skill [--record summer]    scores the `judge` basins, with no future weather
python benchmarks/forecasts.py prior                      remakes forecast_prior.json from `train` basins
python benchmarks/forecasts.py quebec                     scores real weather forecasts, and none
python benchmarks/forecasts.py growth                     costs of ten times the members, leads, days and gauges
"""

import argparse
import json
import re
import tempfile
import time
import tracemalloc
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import tomlkit
import xarray as xr
from attrs import asdict
from gauges import write_manifest

import hydrofw
from harness import DATA, MANIFESTS
from hydrofw.contracts.learning import no_progress
from hydrofw.fitting.fitted import predict_all
from hydrofw.forecasting.chain import ForecastChain
from hydrofw.forecasting.hindcast import write_hindcast
from hydrofw.runs.reopening import reopen
from hydrofw.store.folder import Folder
from hydrofw_postprocessing import forecast_prior
from hydrofw_postprocessing.forecasts import gauge_predictors, variance_predictors
from hydrofw_postprocessing.intervals import fit_errors
from hydrofw_postprocessing.updating import huber_ridge

COUNTRIES = ("switzerland", "usa", "norway", "austria", "chile")
DAYS = re.compile(r"\d{4}-\d\d-\d\d")
BANDS, TEST_DAYS, LEADS = 20, 1095, 7
LEAST_RELIEF_M, BASINS_A_COUNTRY = 600, 10
"""Of the basins that the prior is learned from."""


def basins(role):
    for country in COUNTRIES:
        stack = xr.load_dataset(DATA / "basins" / f"{country}.nc")
        chosen = np.flatnonzero(stack["role"] == role)
        if role == "train":
            chosen = chosen[np.ptp(stack["elevation"].to_numpy()[chosen], axis=1) >= LEAST_RELIEF_M]
            chosen = np.random.default_rng(0).permutation(chosen)[:BASINS_A_COUNTRY]
        yield from ((country, stack.isel(basin=at)) for at in chosen)


def write_basin(basin, folder, record):
    """Its manifest. The record is the calibration period's last year, or that year's four summer months."""
    (start, end), (first, last) = (
        map(date.fromisoformat, DAYS.findall(basin.attrs[n])) for n in ("calibration", "test")
    )
    table = basin[["precipitation", "temperature", "discharge"]].to_dataframe().dropna(subset="precipitation")
    last = min(last, first + timedelta(TEST_DAYS - 1), table.index[-1].date())
    table = table.loc[str(start - timedelta(366)) : str(last), ["precipitation", "temperature", "discharge"]]
    summer = table.index.month.isin([6, 7, 8, 9] if basin["latitude"] > 0 else [12, 1, 2, 3])
    given = (table.index > str(end - timedelta(365))) & (summer | (record == "year"))
    table["discharge"] = table["discharge"].where(given | (table.index >= str(first)))
    table.round(4).to_csv(folder / "series.csv")
    middles, area = (np.arange(BANDS) + 0.5) / BANDS, float(basin["area"]) / BANDS
    ice = np.clip(float(basin["glacier_fraction"]) * BANDS - np.arange(BANDS)[::-1], 0, 1)
    heights = np.interp(100 * middles, basin["percentile"], basin["elevation"])
    pd.DataFrame({"elevation_m": heights, "area_km2": area, "glacier_km2": area * ice}).to_csv(
        folder / "bands.csv", index=False
    )
    station = {"file": "series.csv", "elevation_m": float(basin["weather_elevation"])}
    station |= {n: {"column": n, "unit": unit} for n, unit in (("precipitation", "mm/d"), ("temperature", "degC"))}
    manifest = {
        "seed": 1,
        "basin": {"bands": "bands.csv", "latitude": float(basin["latitude"])},
        "gauges": {"outlet": {"discharge": {"file": "series.csv", "column": "discharge", "unit": "mm/d"}}},
        "forcing": {"use": "stations", "stations": [station]},
        "periods": {"calibration": [max(start, table.index[0].date()), end], "test": [first, last]},
        "calibration": {"evaluations": 1500},
        "models": {"gdm": {"use": "gdm"}},
    }
    (folder / "basin.toml").write_text(tomlkit.dumps(manifest), encoding="utf-8")
    return folder / "basin.toml"


def runs(role, record, overrides):
    """Each basin's run, or None if it is refused."""
    for country, basin in basins(role):
        with tempfile.TemporaryDirectory() as scratch:
            try:
                manifest = write_basin(basin, Path(scratch), record)
                yield hydrofw.run(manifest, Path(scratch, "run"), overrides=overrides, report=False)
            except hydrofw.InputError as error:
                print(f"{country} {basin['basin'].item()} is refused: {error}", flush=True)
                yield None


def by_lead(run, model="gdm"):
    rows = run.scores[run.scores["model"] == model].dropna(subset="lead")
    return rows.pivot(index="metric", columns="lead", values="value")


def skill(record):
    tables = [run and by_lead(run) for run in runs("judge", record, {"forecast": {}})]
    found = pd.concat({at: each for at, each in enumerate(tables) if each is not None}, names=["basin"])
    found = found.query("metric in ('nse', 'coverage90', 'crpss_climatology', 'crpss_persistence')")
    for name in ("median", "min"):
        print(f"\n{name} of the basins\n{found.groupby('metric').agg(name).round(3)}")
    better = (found.query("metric.str.startswith('crpss')") > 0).all(axis="columns").unstack(fill_value=False)
    print(f"\nOf {len(tables)} basins, better in CRPS at every lead:\n{better.assign(both=better.all(axis=1)).sum()}")


def quebec(_):
    with tempfile.TemporaryDirectory() as scratch:
        for weather in ({}, {"forecast.correct_weather": False}, {"forecast.weather": "none"}):
            run = hydrofw.run(MANIFESTS / "quebec.toml", scratch, overrides=weather, only=["gdm"], report=False)
            print(weather, by_lead(run).reindex(["nse", "crps", "coverage90"]).round(3), sep="\n")
        print("climatology", by_lead(run, "climatology").reindex(["nse", "crps"]).round(3), sep="\n")


def growth(_):
    """Processor time and allocated memory of the hindcast and of a morning, on the Sitter with synthetic gauges."""

    def cost(folder, gauges=5, members=10, leads=3, years=1):
        settings = {"calibration.evaluations": 100, "periods.calibration": ["2009-01-01", "2010-12-31"]}
        settings |= {"periods.test": ["2011-01-01", f"{2010 + years}-12-31"], "models.gdm.use": "gdm"}
        settings |= {"forecast": {"leads": [*range(1, leads + 1)], "traces": members}}
        manifest, data, models = reopen(
            hydrofw.run(write_manifest(folder, gauges), folder / "run", (), settings, report=False).folder
        )
        chain = ForecastChain(manifest, None, data.for_fitting, models, Folder(Path(tempfile.mkdtemp(dir=folder))))
        flows, found = predict_all(models, data.basin, data.forcing), {}
        jobs = {
            "hindcast": (write_hindcast, chain, data, flows, manifest.metrics),
            "morning": (hydrofw.forecast, folder / "run"),
        }
        for name, (job, *arguments) in jobs.items():
            tracemalloc.start()
            started = time.process_time()
            job(*arguments)
            found |= {
                f"{name} s": time.process_time() - started,
                f"{name} MB": tracemalloc.get_traced_memory()[1] / 1e6,
            }
            tracemalloc.stop()
        return pd.Series(found)

    with tempfile.TemporaryDirectory() as scratch:
        _, base = (cost(Path(scratch)) for _ in range(2))
        print(base.round(1).to_dict())
        for name, size in {"members": 100, "leads": 30, "years": 10, "gauges": 50}.items():
            print(f"Ten times the {name}:", (cost(Path(scratch), **{name: size}) / base).round(1).to_dict(), flush=True)


def hindcast_cases(run):
    """By weather and lead, every third test day's [outcome, forecast, 3 variance predictors, 9 update predictors]."""
    manifest, data, models = reopen(run.source, {"forecast": {}})
    chain = ForecastChain(manifest, None, data.for_fitting, models, None)
    history = chain.history(data.forcing, data.observed, predict_all(models, data.basin, data.forcing))
    mean, cases = history.flows["gdm"].discharge[: len(chain.data.observed)].mean(), {}
    for weather in ("none", "observed"):
        raw = chain.raw(weather, history, np.flatnonzero(data.within("test"))[:-LEADS:3], models, no_progress)["gdm"]
        ((recent, terms),) = gauge_predictors(raw, np.nanmean(chain.data.observed, axis=0), 0)
        outcome, flow = raw.aligned(data.observed)[..., 0], raw.mean[..., 0]
        for lead in range(LEADS):
            # Not every model has an ensemble, so the prior does without its spread.
            sizes = variance_predictors(recent, flow, 0 * flow, lead)
            rows = np.column_stack([outcome[:, lead], flow[:, lead], *sizes, terms[:, lead, :-1]]) / mean
            cases[weather, lead] = rows[np.isfinite(rows).all(axis=1)]
    return cases


def pooled(basins):
    """In the update, each basin counts alike whatever the size of its errors."""
    rows = np.vstack(basins)
    size = np.concatenate([np.full(len(each), np.abs(each[:, 0] - each[:, 1]).mean()) for each in basins])
    outcome, flow, sizes, terms = rows[:, 0], rows[:, 1], rows[:, 2:5].T, rows[:, 5:]
    coefficients = huber_ridge(terms / size[:, None], (outcome - flow) / size, (1 + flow) ** -0.5, 2, 100)
    updated = np.maximum(flow + terms @ coefficients, 0)
    models = fit_errors(outcome - updated, 0, updated, *sizes), fit_errors(outcome - flow, 0, flow, *sizes[:-1])
    return asdict(forecast_prior.LeadPrior(coefficients, *models))


def prior(record):
    cases = [hindcast_cases(run) for run in runs("train", record, {}) if run]
    cases = [each for each in cases if len(each["none", 0]) >= 100]
    leads = {w: [pooled([each[w, lead] for each in cases]) for lead in range(LEADS)] for w in ("none", "observed")}
    content = {"source": f"GDM in {len(cases)} basins of CAMELS-CH, Caravan and NVE", "weather": leads}
    text = json.dumps(content, default=lambda array: array.round(5).tolist())
    forecast_prior.FILE.write_text(text + "\n", encoding="utf-8")
    print(content["source"])


if __name__ == "__main__":
    commands = {each.__name__: each for each in (skill, prior, quebec, growth)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=commands)
    parser.add_argument("--record", choices=("year", "summer"), default="year")
    arguments = parser.parse_args()
    commands[arguments.command](arguments.record)
