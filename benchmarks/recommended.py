"""Remakes the constants of `recommended` and of the error model, from basins that its models were not trained on.

    python benchmarks/recommended.py runs/regional/basins.csv FLOWS

It fits the two models to each held-out basin with each length of record, keeps their flows in the folder FLOWS, and
writes across_basins.json and prior.json into the plugins. The scores that it prints are those of the same basins:
`benchmarks/regions.py --model recommended` scores others.
"""

import argparse
import json
import re
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from attrs import asdict, evolve, frozen

import regions
from hydrofw import LEVELS, NORMAL, Flows, InputError, Members, gaugings_worth
from hydrofw.contracts.screen import SILENT
from hydrofw.evaluation.intervals import HIGH, LOW, crps
from hydrofw.fitting.fitted import calibrated_parameters, cross_validated, predict_all
from hydrofw.fitting.planning import plan_all
from hydrofw.fitting.storage import fit_all
from hydrofw.inputs.loading import load
from hydrofw.manifest.reading import read_manifest
from hydrofw.store.folder import open_folder
from hydrofw_hybrid import recommended
from hydrofw_postprocessing import prior
from hydrofw_postprocessing.intervals import scale_weights
from hydrofw_postprocessing.members import FURTHEST_SCORE, SEASON_DAYS
from hydrofw_postprocessing.simulations import GaugeErrors

COVERAGE = {"none": 0.93, "twelve": 0.915, "year": 0.91, "all": 0.91}
"""Of the 90 % interval in the median basin. It is over 90 %, since the worst basins lie far below."""
FEWEST_TEST_DAYS, DAYS_A_BASIN = 365, 700
MOST_LASTING = 0.8
"""Of the errors' variance."""
SLOW_LAG = 30
BLANK = prior.ErrorPrior([], [], 1, [], 0, [])


def collect(arguments):
    for site in regions.chosen_sites(arguments):
        with tempfile.TemporaryDirectory() as scratch:
            for record, path in zip(
                arguments.records, regions.write_basin(site.load(), Path(scratch), arguments), strict=True
            ):
                if not (file := arguments.flows / f"{site.region}-{site.name}-{record}.npz").exists():
                    try:
                        np.savez(file, **member_flows(path, dict(each.split("=", 1) for each in arguments.set)))
                    except InputError as error:
                        print(f"{file.stem} is left out: {error}")


def member_flows(path, overrides):
    manifest = read_manifest(path, overrides, only=["gdm", "regional"])
    data = load(manifest.experiment)
    with open_folder(path.with_suffix("")) as folder:
        models = fit_all(manifest, data, plan_all(manifest, data), folder, SILENT)
    flows, given = predict_all(cross_validated(models), data.basin, data.forcing), data.for_fitting.observed
    return {
        "process": flows["gdm"].members.discharge.astype(np.float32),
        "network": flows["regional"].discharge,
        "given": given[:, 0],
        "test": data.observed_in("test")[:, 0],
        "area": data.basin.gauge_area[0],
        "gaugings": gaugings_worth(data.basin, given)[0],
        "parameters": calibrated_parameters(models, "gdm"),
    }


@frozen(eq=False)
class Case:
    """One basin with one record. `given` ends with the calibration period, and `test` is NaN outside its own."""

    process: np.ndarray
    network: np.ndarray
    given: np.ndarray
    test: np.ndarray
    area: float
    gaugings: float
    parameters: int

    @property
    def gdm(self):
        return Flows(self.process.mean(axis=0, dtype=float), members=Members(self.process))

    def mean(self, start):
        process = self.gdm.discharge
        errors = (each[: len(self.given), 0] - self.given for each in (process, self.network))
        weight = recommended.updated_weight(start, *errors)
        return weight, weight * process + (1 - weight) * self.network

    def answer(self, start):
        weight, flow = self.mean(start)
        return Flows(flow, members=recommended.leaning_members(self.gdm, Flows(self.network), np.array([weight])))

    def nse(self, flow):
        return 1 - np.nanmean((flow[:, 0] - self.test) ** 2) / np.nanvar(self.test)

    def errors(self, flows, errors_prior):
        rows = slice(len(self.given))
        seen = Flows(flows.discharge[rows], members=Members(flows.members.discharge[:, rows]))
        expected = GaugeErrors.expected(seen.discharge[:, 0], self.area, errors_prior)
        return expected.updated(seen, 0, self.given, self.parameters) if errors_prior is not BLANK else expected


def read_cases(folder, record):
    """Of the basins that have every record."""
    basins = Counter(file.stem.rpartition("-")[0] for file in sorted(folder.glob("*.npz")))
    whole = [basin for basin, count in basins.items() if count == len(regions.RECORD_NAMES)]
    cases = [Case(**np.load(folder / f"{basin}-{record}.npz")) for basin in whole]
    return [each for each in cases if np.isfinite(each.test).sum() >= FEWEST_TEST_DAYS]


def best_weight(cases):
    """By the mean of NSE / (2 − NSE), which no one basin can dominate. Each model keeps at least a quarter."""

    def skill(start):
        nse = np.array([each.nse(each.mean(start)[1]) for each in cases])
        return np.mean(nse / (2 - nse))

    return max(np.arange(5, 16) / 20, key=skill)


def expected_skill(cases, start):
    flows = [each.mean(start)[1] for each in cases]
    nse = [each.nse(flow) for each, flow in zip(cases, flows, strict=True)]
    volume = [
        abs(flow[np.isfinite(each.test)].mean() / np.nanmean(each.test) - 1)
        for each, flow in zip(cases, flows, strict=True)
    ]
    return {
        "nse": np.median(nse),
        "nse_worst_tenth": np.quantile(nse, 0.1),
        "mean_flow_error": np.median(volume),
        "mean_flow_error_worst_tenth": np.quantile(volume, 0.9),
    }


def marginal(runs):
    """The scale and the quantiles of the errors, from as many test days of each simulation."""
    errors, predictors, shares = [], [], []
    for case, flows in runs:
        own, days = case.errors(flows, BLANK), np.flatnonzero(np.isfinite(case.test))
        days = days[np.linspace(0, len(days) - 1, DAYS_A_BASIN).astype(int)]
        level = own.log(flows.discharge[days, 0])
        errors.append(own.log(case.test[days]) - level)
        predictors.append(own.scale_predictors(flows, 0)[days])
        shares.append(own.shares(level))
    errors, predictors, shares = map(np.concatenate, (errors, predictors, shares))
    weights = scale_weights(errors, predictors)
    scaled = errors / (predictors @ weights)
    ratios = [np.quantile(scaled, LEVELS, weights=share, method="inverted_cdf") for share in shares.T]
    return evolve(BLANK, weights=weights, ratios=ratios)


def log_quantiles(own, flows):
    level = own.log(flows.discharge[:, 0])
    return level[:, None] + own.quantiles(level, own.scale_predictors(flows, 0), np.zeros(len(level)))


def interval_scores(case, flows, errors_prior):
    own, known = case.errors(flows, errors_prior), np.isfinite(case.test)
    quantiles, observed = own.flow_quantiles(log_quantiles(own, flows))[known], case.test[known]
    inside = (quantiles[:, LOW] <= observed) & (observed <= quantiles[:, HIGH])
    return inside.mean(), crps(quantiles, observed).mean() / observed.mean()


def widened(runs, errors_prior, coverage):
    low, high = 0.5, 2.5
    for _ in range(7):
        trial = evolve(errors_prior, widening=(low + high) / 2)
        enough = np.median([interval_scores(*each, trial)[0] for each in runs]) >= coverage
        low, high = (low, trial.widening) if enough else (trial.widening, high)
    return evolve(errors_prior, widening=high)


def with_persistence(runs, errors_prior):
    """A basin's mean normal score over its test period is taken to last."""
    biases, lagged, steps = [], [], []
    for case, flows in runs:
        own, days = case.errors(flows, errors_prior), np.flatnonzero(np.isfinite(case.test))
        logs, shares = log_quantiles(own, flows)[days], own.shares(own.log(flows.discharge[days, 0]))
        knots = [-FURTHEST_SCORE, *NORMAL, FURTHEST_SCORE]
        logs = np.column_stack([3 * logs[:, 0] - 2 * logs[:, 1], logs, 3 * logs[:, -1] - 2 * logs[:, -2]])
        scores = np.array([np.interp(*each, knots) for each in zip(own.log(case.test[days]), logs, strict=True)])
        biases.append((scores @ shares + scores.mean()) / (shares.sum(axis=0) + 1))
        passing = scores - shares @ biases[-1]
        passing /= passing.std()
        lagged.append(np.mean(passing[SLOW_LAG:] * passing[:-SLOW_LAG]))
        change, step = own.change(flows, 0)[days[1:]], np.abs(np.diff(passing)) / NORMAL[LEVELS == 0.75]
        fifths = np.array_split(np.argsort(change), 5)
        steps.append([[np.median(change[rows]), np.median(step[rows]) ** 2 / 2] for rows in fifths])
    lasting = np.transpose(biases) @ biases / len(biases)
    lasting *= min(MOST_LASTING / lasting.diagonal().max(), 1)
    slow, (change, step) = np.clip(np.mean(lagged) * np.exp(SLOW_LAG / SEASON_DAYS), 0, 0.9), np.median(steps, axis=0).T
    decay = np.maximum(np.polyfit(change, step - slow / SEASON_DAYS, 1)[::-1] / (1 - slow), 0.01)
    return evolve(errors_prior, lasting=lasting, slow_share=slow, decay=decay)


def write(file, table):
    text = json.dumps(table, indent=1, default=lambda each: each.round(4).tolist())
    file.write_text(re.sub(r"\[[^][{]*\]", lambda row: "".join(row[0].split()), text) + "\n", encoding="utf-8")


def learn(folder):
    gaugings, weights, expected, errors, shown = [], [], [], [], {}
    for record in regions.RECORD_NAMES:
        cases = read_cases(folder, record)
        gaugings.append(round(float(np.median([each.gaugings for each in cases]))))
        weights.append(best_weight(cases))
        expected.append(expected_skill(cases, weights[-1]))
        answers, alone = [(each, each.answer(weights[-1])) for each in cases], [(each, each.gdm) for each in cases]
        errors_prior = widened(answers, marginal(answers + alone), COVERAGE[record])
        errors.append(asdict(with_persistence(answers, errors_prior)))
        shown[record] = {"basins": len(cases), "gaugings": gaugings[-1], "weight": weights[-1], **expected[-1]}
        shown[record]["nse of gdm"] = np.median([each.nse(each.gdm.discharge) for each in cases])
        shown[record]["nse of regional"] = np.median([each.nse(each.network) for each in cases])
        for name, runs in (("recommended", answers), ("gdm", alone)):
            scores = np.median([interval_scores(*each, prior.ErrorPrior(**errors[-1])) for each in runs], axis=0)
            shown[record] |= {f"coverage of {name}": scores[0], f"CRPS over mean flow of {name}": scores[1]}
    print(pd.DataFrame(shown).round(3))

    def by_name(rows):
        return {name: np.array([row[name] for row in rows], dtype=float) for name in rows[0]}

    head = {"source": f"benchmarks/recommended.py, on {len(cases)} held-out basins", "gaugings": gaugings}
    write(recommended.ACROSS_BASINS, head | {"weight": weights, "expected": by_name(expected)})
    write(prior.FILE, head | {"errors": by_name(errors)})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("held_out", type=Path, metavar="CSV", help="the basins.csv of `hydrofw train`")
    parser.add_argument("flows", type=Path, metavar="FLOWS")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.set_defaults(model="recommended", records=list(regions.RECORD_NAMES), countries=None, every=1, valley=False)
    parsed = parser.parse_args()
    parsed.flows.mkdir(parents=True, exist_ok=True)
    collect(parsed)
    learn(parsed.flows)
