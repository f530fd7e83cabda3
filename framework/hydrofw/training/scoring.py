"""A trained model's skill on a basin that it has not seen, with each length of record."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from hydrofw.batches.gauged import RECORDS, GaugedBasin
from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.conversions import to_discharge
from hydrofw.contracts.errors import InputError
from hydrofw.contracts.learning import Context, Inputs
from hydrofw.contracts.pretraining import LOW_FLOW
from hydrofw.contracts.protocols import LearnedModel

FEWEST_TEST_DAYS, FEWEST_BASINS = 180, 10
PERCENTS = np.arange(101)
WIDENING_LIMITS = (0.5, 4.0)


def score(model: LearnedModel, gauged: GaugedBasin, seed: int) -> Iterator[dict[str, Any]]:
    """A row for each record and gauge. `needed` has the percentiles of the widening that would cover each test day."""
    observed = np.where(gauged.within(gauged.test)[:, None], gauged.observed, np.nan)
    scored = np.flatnonzero(np.isfinite(observed).sum(axis=0) >= FEWEST_TEST_DAYS)
    if not len(scored) or not gauged.within(gauged.calibration).any():
        raise InputError(f"it needs weather in the calibration period, and {FEWEST_TEST_DAYS} test days of discharge")
    for record in RECORDS:
        training = gauged.with_record(record)
        flows = model.fit(training, Context(seed)).predict(Inputs(gauged.basin, gauged.forcing))
        for at in scored:
            days, given = np.isfinite(observed[:, at]), int(np.isfinite(training.target[:, at]).sum())
            truth, simulated = observed[days, at], flows.discharge[days, at]
            if not truth.var() or (record != "none" and not given):
                continue
            row = {"gauge": gauged.basin.gauges[at].name, "record": record, "days": given}
            row["nse"] = float(1 - np.mean((simulated - truth) ** 2) / truth.var())
            if flows.ensemble is not None:
                floor = float(to_discharge(LOW_FLOW, gauged.basin.gauge_area[at]))
                row["needed"] = _needed_widening(truth + floor, simulated + floor, flows.ensemble[:, days, at] + floor)
            yield row


def widening(scores: pd.DataFrame) -> pd.DataFrame:
    """By record: its usual `days`, and the `factor` with which the 90 % interval covers 90 % in the median basin.

    A record that too few basins have is left out.
    """
    if scores["needed"].isna().all():
        return pd.DataFrame(columns=["days", "factor"])
    groups = scores.assign(factor=[each[90] for each in scores["needed"]]).groupby("record", sort=False)
    found = groups[["days", "factor"]].median()[groups.size() >= FEWEST_BASINS]
    return found.assign(factor=found["factor"].clip(*WIDENING_LIMITS))


def coverage(scores: pd.DataFrame, factors: "pd.Series[float]") -> list[float]:
    """For each row, the per cent of test days within the interval, once that is widened."""
    if scores["needed"].isna().all():
        return [np.nan] * len(scores)
    rows = zip(scores["record"], scores["needed"], strict=True)
    return [float(np.interp(factors.get(record, 1.0), needed, PERCENTS)) for record, needed in rows]


def _needed_widening(truth: Floats, simulated: Floats, ensemble: Floats) -> list[float]:
    low, high = np.log(np.quantile(ensemble, [0.05, 0.95], axis=0, method="hazen") / simulated)
    miss = np.log(truth / simulated)
    return list(np.percentile(np.abs(miss) / np.maximum(np.where(miss < 0, -low, high), 1e-6), PERCENTS).tolist())
