"""Test-year skill with default settings. Usage: python skill.py FOLDER [recommended] [basins] [camels] [elsewhere]

The runs stay in FOLDER, so a second call only prints.
"""

import sys
from pathlib import Path

import pandas as pd

import hydrofw
from harness import DATA, MANIFESTS, YELLOWSTONE

EXAMPLES = Path(__file__).parents[1] / "examples"


def print_scores(title, run, metric="nse"):
    rows = run.scores.query("period == 'test' and metric == @metric").fillna({"lead": 0})
    print(f"\n{title}: {metric} by lead (0 is the simulation)")
    print(rows.pivot_table("value", ["gauge", "model"], "lead", sort=False).round(4), flush=True)


def recommended(folder):
    unnamed = dict.fromkeys(("models", "combiners", "calibration"))
    for name in ("gletsch", "sitter", "budhi-gandaki"):
        run = hydrofw.run(MANIFESTS / f"{name}.toml", folder / f"{name}-recommended", overrides=unnamed)
        for metric in ("nse", "coverage90", "crps"):
            print_scores(name, run, metric)


def basins(folder):
    print_scores("Gletsch, one year", hydrofw.run(MANIFESTS / "bands.toml", folder / "bands"))
    for name in ("gletsch", "sitter"):
        for weather in ("observed", "none"):
            changes = {"forecast.weather": weather}
            run = hydrofw.run(MANIFESTS / f"{name}.toml", folder / f"{name}-{weather}", overrides=changes)
            for metric in ("nse", "coverage90"):
                print_scores(f"{name}, weather {weather}", run, metric)
            print(
                "Seconds of fitting:",
                {key: round(each["fit_seconds"], 1) for key, each in run.record["models"].items()},
            )
            if run.has("reconciliation.csv"):
                print(run.table("reconciliation.csv").filter(regex="model|contradictory").round(4))


def camels(folder):
    over = {"forcing.gauge": list(pd.read_csv(EXAMPLES / "camels-ch.csv", dtype=str)["forcing.gauge"])}
    records = {f"{years} years": [f"{2011 - years}-01-01", "2010-12-31"] for years in (10, 3, 1)}
    for title, period in (records | {"one summer": ["2010-06-01", "2010-09-30"]}).items():
        settings = {
            "forcing.folder": DATA / "camels-ch",
            "periods.calibration": period,
            "forecast": {"leads": [1, 3, 7], "weather": "none"},
        }
        batch = hydrofw.batch(EXAMPLES / "camels-ch.toml", over, folder / f"camels, {title}", overrides=settings)
        scores = batch.scores.query("period == 'test'").fillna({"lead": 0})
        table = scores.query("metric == 'nse' and lead == 0").pivot(index="gauge", columns="model", values="value")
        gain = table["hybrid"] - table["gdm"]
        print(f"\nCAMELS-CH, {title}\n{table.round(3)}")
        print(f"The hybrid's median gain is {gain.median():.4f}; it loses over 0.01 in {(gain < -0.01).sum()}")
        shown = scores.query("metric in ['nse', 'coverage90'] or lead == 0 and metric.str.contains('log_|flow_')")
        spread = shown.groupby(["metric", "lead", "model"])["value"].agg(["min", "median", "mean", "max"])
        print(spread.round(4).to_string(), flush=True)


def elsewhere(folder):
    """A basin that the usual parameter values do not come from."""
    for years in (10, 1):
        settings = YELLOWSTONE | {"periods.calibration": [f"{2011 - years}-01-01", "2010-12-31"]}
        run = hydrofw.run(MANIFESTS / "bands.toml", folder / f"yellowstone-{years}", overrides=settings)
        print_scores(f"Yellowstone, {years} year(s)", run)


if __name__ == "__main__":
    for part in (recommended, basins, camels, elsewhere):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part(Path(sys.argv[1]))
