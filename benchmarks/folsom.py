"""Folsom Lake, from its records and from a fitted rule; and what a reservoir adds to a calibration at Gletsch."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution

import hydrofw
from harness import DATA, MANIFESTS, show
from hydrofw.fitting import storage as fitting
from hydrofw.manifest.structures import Reservoir
from hydrofw.regulation.operation import Batches, initial_storage, operate, schedule
from hydrofw.regulation.reservoirs import yield_curve
from hydrofw.regulation.rules import Rule
from hydrofw.regulation.tables import PER_HM3, Account

HM3_PER_UNIT = 1.233482
"""The file is in thousands of acre-feet."""
CAPACITY_HM3, AREA_KM2 = 977 * HM3_PER_UNIT, 46.3
FITTED, JUDGED = slice(None, "1999-09-30"), slice("1999-10-01", None)
RECORD = pd.read_csv(DATA / "folsom" / "folsom.csv", index_col="date", parse_dates=True) * HM3_PER_UNIT * PER_HM3


def nse(observed, simulated):
    observed = np.asarray(observed)
    return 1 - ((np.asarray(simulated) - observed) ** 2).mean(axis=-1) / observed.var()


def operated(record, values=None, pet=0.0, recorded=None, **options):
    """From the second day on, starting with the storage of the first."""
    dam = Reservoir(initial_hm3=record["storage"].iloc[0] / PER_HM3, **options)
    rule = Rule.of("dam", dam).table(values or {}, np.size(next(iter(values.values()))) if values else 1)
    days, flow = record.index[1:].to_numpy("datetime64[D]")[None], np.tile(record["inflow"][1:], (len(rule), 1, 1))
    series = {name: record[column].to_numpy()[None, 1:] for name, column in (recorded or {}).items()}
    given = schedule(dam, days, np.broadcast_to(pet, 12)[None, record.index.month[1:] - 1], series)
    batches, first = Batches(len(rule), fast=False), initial_storage(dam, rule, flow[..., 0], given)
    account = operate(dam, *map(batches.pack, (flow, first, rule)), given, kept=True)
    return Account(*(batches.unpack(each)[:, 0] for each in account))


def from_records():
    recorded = {"release": "outflow", "evaporation": "evap"}
    settings = {"recorded": recorded, "capacity_hm3": RECORD["storage"].max() / PER_HM3}
    run = operated(RECORD, **settings)
    error = (run.storage[0] - RECORD["storage"][1:]) / PER_HM3
    unbalanced = RECORD["storage"].diff() - RECORD["inflow"] + RECORD["outflow"] + RECORD["evap"]
    show("From records, 35 years unbroken: NSE of storage", nse(RECORD["storage"][1:], run.storage[0]))
    show("  mean absolute error", error.abs().mean(), "10⁶ m³")
    show("  largest error", error.abs().max(), "10⁶ m³")
    show("  what the record itself leaves unbalanced", unbalanced.sum() / PER_HM3, "10⁶ m³")
    years = [each for _, each in RECORD.groupby(RECORD.index.to_period("Y-SEP"))]
    errors = [operated(each, **settings).storage[0] - each["storage"][1:] for each in years]
    show("Started afresh each October: mean absolute error", pd.concat(errors).abs().mean() / PER_HM3, "10⁶ m³")


def from_rule():
    earlier, later = RECORD.loc[FITTED], RECORD.loc[JUDGED]
    surface = AREA_KM2 * 1e6 * np.sqrt(earlier["storage"] / PER_HM3 / CAPACITY_HM3)
    pet = (earlier["evap"] * 86_400_000 / surface).groupby(earlier.index.month).mean().to_numpy()
    options = {"capacity_hm3": CAPACITY_HM3, "area_km2": AREA_KM2, "minimum_release": (0.0, 40.0)}
    options |= {"demand": ((0.0, 200.0),) * 12, "rule_curve_hm3": ((300.0, CAPACITY_HM3),) * 12}
    options |= {"hedging_hm3": (0.0, CAPACITY_HM3), "drawdown_days": (1.0, 19.0), "maximum_release": (200.0, 3500.0)}
    space = hydrofw.Space(tuple(each for each, _, _ in Rule.of("dam", Reservoir(**options)).ranges))

    def run(record, points):
        account = operated(record, dict(zip(space.names, space.parameter_sets(points).T, strict=True)), pet, **options)
        return {"storage": account.storage, "outflow": account.release + account.withdrawal}

    def loss(points):
        return -sum(nse(earlier[name][1:], each) for name, each in run(earlier, points.T).items())

    search = {"popsize": 1, "maxiter": 500, "tol": 0, "polish": False, "updating": "deferred", "vectorized": True}
    best = differential_evolution(loss, [(0, 1)] * len(space.names), seed=0, **search).x[None]
    usual = earlier.groupby(earlier.index.day_of_year).mean().loc[later.index.day_of_year[1:]]
    for name in ("storage", "outflow"):
        show(f"Fitted rule, 1981-1999: NSE of {name}", nse(earlier[name][1:], run(earlier, best)[name][0]))
        show("  1999-2016, which it did not see", nse(later[name][1:], run(later, best)[name][0]))
        show("  the earlier years' mean for the day", nse(later[name][1:], usual[name]))
    show("  outflow taken to equal inflow", nse(later["outflow"], later["inflow"]))
    for lead in (1, 3, 7):
        show(f"  outflow held for {lead} day(s)", nse(later["outflow"][lead:], later["outflow"][:-lead]))


def yields():
    inflow = RECORD["inflow"].to_numpy()
    curve = yield_curve(inflow, CAPACITY_HM3).set_index(["live_storage_hm3", "reliability"])["yield"][CAPACITY_HM3]
    for reliability, draft in curve.items():
        show(f"Yield on {reliability:.0%} of days", draft, "m³/s")
    deficit = np.cumsum(np.tile(curve[1.0] - inflow, 2))
    needed = (deficit - np.minimum.accumulate(deficit.clip(max=0))).max() / PER_HM3
    show("  the sequent peak at the first of these", needed, "10⁶ m³", f"{CAPACITY_HM3:.0f}")


def calibration_cost():
    """CPU time for each evaluation, the least of three runs."""
    calibrate, seconds = fitting.calibrate, []

    def timed(*arguments):
        started = time.process_time()
        record = calibrate(*arguments)
        seconds.append((time.process_time() - started) / record["evaluations"])
        return record

    fitting.calibrate = timed
    dam = {"share": 0.3, "capacity_hm3": 1, "area_km2": 0.1, "minimum_release": [0.01, 1], "rule_curve_hm3": 0.8}
    for structures in [{}, {"reservoirs.dam": dam}] * 3:
        with tempfile.TemporaryDirectory() as out:
            hydrofw.run(MANIFESTS / "gletsch.toml", Path(out), ["gdm"], {"forecast": None} | structures, report=False)
    show("A reservoir adds to a calibration", 100 * (min(seconds[1::2]) / min(seconds[::2]) - 1), "%", "at most 20")


if __name__ == "__main__":
    from_records()
    from_rule()
    yields()
    calibration_cost()
