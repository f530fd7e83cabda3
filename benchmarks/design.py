"""Design figures against the observed ones of many basins; the constants behind them; and the time that they take.

    python benchmarks/regions.py --model recommended --out FOLDER
    python benchmarks/design.py FOLDER
    python benchmarks/design.py --fit FLOWS

It scores every run below FOLDER whose path names a basin and a record, as in `switzerland-2268-year`. A run's figures
see only that record, and the observed ones are those of all the basin's years.

`--fit` prints the constants of hydrofw/design, from `train` basins alone. recommended.py fills the folder FLOWS.
"""

import argparse
import re
import time
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pandas as pd
from attrs import evolve

import hydrofw
from harness import DATA, show
from hydrofw.batches.stacks import stacked_sites
from hydrofw.design.extension import FITTED, extend
from hydrofw.design.figures import Prior, flow_figures, summary
from hydrofw.design.frequency import gev_floods, l_moments
from hydrofw.design.sampling import Years
from hydrofw.design.tables import series_tables
from hydrofw_hybrid.recommended import starting_weight
from hydrofw_postprocessing.prior import ErrorPrior
from hydrofw_postprocessing.simulations import SimulationErrors
from recommended import Case

RECORDS = ["none", "twelve", "year", "all"]
FIGURES = ["mean", "q95", "mean_annual_flood", "flood_10", "flood_100"]
FEWEST_MAXIMA = 25
"""To which a distribution is fitted, with no prior, for the observed floods by return period."""
DRY = 0.001
"""A flow below this share of the mean counts as this much, so that a dry river has a ratio."""
QUANTILES = np.array([0.05, 0.5, 0.95])
PENALTY = 40
"""A coverage that is five points off counts as a tenth more loss."""
STEP, LEAST_GAIN = 1.6, 0.02
"""The search multiplies or divides one error at a time by the step, while that lowers the loss by this share.

Less is within the noise of fifty basins.
"""


def sites():
    return {
        f"{each.region}-{each.name}": each for file in (DATA / "basins").glob("*.nc") for each in stacked_sites(file)
    }


def observed_flow(gauged):
    return pd.Series(gauged.observed[:, 0], gauged.forcing.days, name="flow")


def observed_maxima(gauged):
    return series_tables(observed_flow(gauged).to_frame(), gauged.basin.latitude)["annual_maxima"]["flow"].to_numpy()


def observed_figures(gauged):
    flow, maxima = observed_flow(gauged), observed_maxima(gauged)
    floods = gev_floods(*l_moments(maxima[None]), [10, 100])[:, 0] if len(maxima) >= FEWEST_MAXIMA else [np.nan] * 2
    return pd.Series([flow.mean(), flow.quantile(0.05), maxima.mean(), *floods], FIGURES)


def compared(found, observed, record):
    """A row for each figure of a summary.csv that was observed."""
    table = found.loc[FIGURES].assign(observed=observed).clip(lower=DRY * observed["mean"])
    return table.dropna().reset_index().assign(record=record)


def show_scores(table):
    def scores(rows):
        ratio = rows["value"] / rows["observed"]
        return pd.Series(
            {
                "basins": len(rows),
                "median bias, %": 100 * (ratio.median() - 1),
                "median absolute log error": np.log(ratio).abs().median(),
                "inside, %": 100 * rows["observed"].between(rows["low"], rows["high"]).mean(),
                "median high / low": (rows["high"] / rows["low"]).median(),
            }
        )

    table = table.groupby(["record", "figure"]).apply(scores).reindex(RECORDS, level=0).reindex(FIGURES, level=1)
    print(table.round(3).to_string())


def show_skill(root):
    known, tables = sites(), []
    for file in sorted(root.rglob("design/*/summary.csv")):
        words = re.split(r"[-/]", file.relative_to(root).as_posix())
        site = next(known[name] for name in map("-".join, pairwise(words)) if name in known)
        found, record = pd.read_csv(file, index_col="figure"), next(filter(RECORDS.count, words))
        tables.append(compared(found, observed_figures(site.load()), record))
    show_scores(pd.concat(tables))


def fit_flood_priors(training):
    ratios, spreads = [], []
    for gauged in (site.load() for site in training.values()):
        if len(maxima := observed_maxima(gauged)) >= FEWEST_MAXIMA:
            ratios.append([*np.ravel(l_moments(maxima[None]))[1:], len(maxima)])
            years = observed_flow(gauged).resample("YE-SEP")
            spreads.append(np.log(years.mean()[years.count() > 328].clip(lower=1e-6)).std())
    variation, skewness, years = np.transpose(ratios)
    slope, intercept = np.polyfit(variation, skewness, 1)
    usual = (
        [np.median(variation), variation.std(), 1],
        [intercept, np.std(skewness - slope * variation), np.median(years)],
    )
    print(f"From {len(years)} basins: VARIATION, SKEWNESS =", *(Prior(*np.round(each, 2).tolist()) for each in usual))
    print(f"SKEWNESS_SLOPE = {slope:.2f}; YEARLY_SPREAD = {np.median(spreads):.2f}")


def trials(folder, training):
    """After the warm-up year: the members, the given flow and the days; then the observed figures and the record."""
    for file in sorted(folder.glob("*.npz")):
        name, _, record = file.stem.rpartition("-")
        gauged, case = training[name].load(), Case(**np.load(file))
        days = np.datetime64(min(gauged.test.end, gauged.forcing.period.end)) + np.arange(1 - len(case.test), 1)
        flows, unseen = case.answer(starting_weight(float(case.gaugings), 0)), case.test[:, None] * np.nan
        raw = hydrofw.RawOutput(
            basin=gauged.basin, days=days, simulation=flows, observed=unseen, members=flows.discharge[None]
        )
        members = SimulationErrors([case.errors(flows, ErrorPrior.of(float(case.gaugings)))]).apply(raw).members[..., 0]
        given = np.append(case.given, unseen[len(case.given) :])
        if observed_flow(gauged).reindex(days[365:]).notna().mean() > 0.8:
            series = members[:, 365:].astype(float), given[365:], days[365:]
            yield series, gauged.basin.latitude, observed_figures(gauged)[:3], record


def tried(trials, errors):
    tables = []
    for (members, given, days), latitude, observed, record in trials:
        random = np.random.default_rng(0)
        years = Years.of(*extend(members, given, days, random, errors), days, latitude, random)
        tables.append(compared(years.intervals(flow_figures(years)), observed, record))
    return pd.concat(tables, ignore_index=True)


def loss(table):
    """The quantile loss of the logs, times a penalty on coverage, as the geometric mean over records and figures.

    Without the penalty, a few basins that are far off would widen every interval.
    """
    misses, groups = (
        np.log(table[["observed"]].to_numpy() / table[["low", "value", "high"]]),
        table[["record", "figure"]],
    )
    losses = np.maximum(QUANTILES * misses, (QUANTILES - 1) * misses) @ [2, 0.5, 2]
    inside = table["observed"].between(table["low"], table["high"])
    means = groups.assign(loss=losses, inside=inside).groupby(list(groups)).mean()
    return np.exp((np.log(means["loss"]) + PENALTY * (means["inside"] - 0.9) ** 2).mean())


def fit_errors(trials):
    best, before, table = FITTED, None, tried(trials, FITTED)
    while best != before:
        before = best
        for name, factor in product(("prior", "yearly", "drift", "scatter"), (STEP, 1 / STEP)):
            sizes = np.round(factor * np.array(getattr(best, name)), 3).tolist()
            errors = evolve(best, **{name: min(sizes, 1) if name == "scatter" else tuple(sizes)})
            gain = 1 - loss(found := tried(trials, errors)) / loss(table)
            print(f"{name} times {factor:.2f} lowers the loss by {gain:.1%}", flush=True)
            if gain > LEAST_GAIN:
                best, table = errors, found
    print(f"FITTED = {best}")
    show_scores(table)


def show_speed():
    """On synthetic flows."""
    random, days = np.random.default_rng(0), np.arange("2001-01-01", "2021-01-01", dtype="datetime64[D]")
    members, observed = random.lognormal(size=(50, len(days))), random.lognormal(size=len(days))
    observed[len(days) // 2 :], started = np.nan, time.process_time()
    summary(Years.of(*extend(members, observed, days, random), days, 46, random))
    show("A gauge's design figures, 50 members and 20 years", time.process_time() - started, "s of CPU", "at most 1")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?", metavar="FOLDER", help="without it, no runs are scored")
    parser.add_argument("--fit", type=Path, metavar="FLOWS")
    parsed = parser.parse_args()
    show_speed()
    if parsed.folder:
        show_skill(parsed.folder)
    if parsed.fit:
        unreserved = {name: site for name, site in sites().items() if not site.reserved}
        fit_flood_priors(unreserved)
        fit_errors(list(trials(parsed.fit, unreserved)))
