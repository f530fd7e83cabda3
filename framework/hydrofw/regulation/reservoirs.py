"""The yield that a reservoir would give at other sizes."""

import numpy as np
import pandas as pd

from hydrofw.contracts.arrays import Floats
from hydrofw.manifest.structures import Reservoir
from hydrofw.regulation.operation import Batches, batch_width, operate, schedule
from hydrofw.regulation.rules import Rule
from hydrofw.regulation.tables import PER_HM3

RELIABILITIES = (1.0, 0.99, 0.95, 0.9)
"""Shares of the days on which a yield is met in full."""
SIZES = (0.0, 0.1, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0)
"""Multiples of the reservoir's live storage."""
BISECTIONS = 16


def storage_yield(inflow: Floats, live_hm3: Floats, reliability: Floats) -> Floats:
    """The largest steady draft in m³/s that each live storage meets on its share of the days, up to the mean inflow.

    By behaviour analysis without losses. The record is run twice and judged on the second pass, so that starting full
    counts for nothing. At a reliability of 1 this is the inverse of the sequent-peak method.
    """
    twice, plain = np.tile(inflow, 2), Reservoir(capacity_hm3=1.0)
    days, batches = np.datetime64("2000-01-01") + np.arange(len(twice))[None], Batches(len(live_hm3), batch_width() > 1)
    given, options = schedule(plain, days, np.zeros(days.shape), {}), list(plain.rule)
    rule, flow = Rule.of("", plain).table({}, len(live_hm3)), batches.pack(np.tile(twice, (len(live_hm3), 1, 1)))
    rule[..., options.index("capacity_hm3")] = np.maximum(live_hm3, 1e-12)[:, None]
    low, high, full = np.zeros(len(rule)), np.full(len(rule), inflow.mean()), batches.pack(live_hm3[:, None] * PER_HM3)
    for _ in range(BISECTIONS):
        draft = (low + high) / 2
        rule[..., options.index("minimum_release")] = draft[:, None]
        shortfall = operate(plain, flow.copy(), full, batches.pack(rule), given, kept=True).shortfall
        met = batches.unpack((shortfall[:, 0, len(inflow) :] == 0).mean(axis=1)) >= reliability
        low, high = np.where(met, draft, low), np.where(met, high, draft)
    return low


def yield_curve(inflow: Floats, live_hm3: float) -> pd.DataFrame:
    """A row for each of the SIZES and RELIABILITIES."""
    sizes, reliability = (each.ravel() for each in np.meshgrid(live_hm3 * np.array(SIZES), RELIABILITIES))
    table = {"live_storage_hm3": sizes, "reliability": reliability, "yield": storage_yield(inflow, sizes, reliability)}
    return pd.DataFrame(table)
