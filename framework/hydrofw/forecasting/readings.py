"""The background check: a reading that the river's last days and every model contradict updates no forecast.

The limits were set on 46 `train` basins. They widen to what the gauge did in the calibration period.
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from hydrofw.contracts.arrays import Bools, Days, Floats
from hydrofw.contracts.flows import Flows
from hydrofw.inputs.loading import Data
from hydrofw.manifest.quality import Quality
from hydrofw.quality.findings import Finding, Flags, decide

OFFSET = 0.05
"""Flows are compared after adding this share of the mean flow, since rivers run dry."""
JUMP, RARE = 4, 0.999
"""A reading is held back at this many times the flow expected, or at this quantile of the calibration days' ratios."""
STUCK_DAYS, STUCK_CHANGE = 3, 0.1
"""So is the third equal reading in a row, once the simulated log flow has moved by this much."""


def background_check(
    data: Data, days: Days, observed: Floats, flows: Mapping[str, Flows], overrules: Quality
) -> Iterator[Finding]:
    """Beyond the calibration period, a reading is judged on its own day and earlier ones."""
    simulated = np.maximum([each.discharge for each in flows.values()], 0)
    calibration = data.periods.within(days, "calibration")
    for at, gauge in enumerate(data.basin.gauges):
        if (reference := calibration & (observed[:, at] > 0)).any() and not gauge.regulated:
            flags = contradicted(observed[:, at], simulated[..., at], reference)
            yield from decide("discharge", gauge.name, days, observed[:, at], flags, {}, overrules)


def contradicted(observed: Floats, simulated: Floats, reference: Bools) -> Flags:
    """From [day] readings and [model, day] flows. A second reading as high as the first confirms it, and is used."""
    offset = OFFSET * observed[reference].mean()
    reading, simulated = observed + offset, simulated + offset
    # The last reading, as it was and carried forward by each model's rise or fall.
    last, ratios = pd.Series(reading).ffill().shift(), pd.DataFrame((reading / simulated).T).ffill().shift()
    expected = np.vstack([last, ratios.to_numpy().T * simulated, simulated])
    high, low = reading / np.fmax.reduce(expected), np.fmin.reduce(expected) / reading
    return {
        "is far above the last reading and what the models expect": high > _limit(high[reference]),
        "is far below the last reading and what the models expect": low > _limit(low[reference]),
        "stands still while the models' flow changes": _stuck(observed, np.fmax.reduce(simulated), reference),
    }


def _limit(ratios: Floats) -> float:
    return max(JUMP, float(np.quantile(np.nan_to_num(ratios), RARE)))


def _stuck(observed: Floats, simulated: Floats, reference: Bools) -> Bools:
    """Only above the mean flow, since low flows under ice are often estimated as one value.

    A coarse gauge stands still too, so the change must be twice any that it sat out at half this flow or more.
    """
    spells = pd.Series(np.log(simulated)).groupby(np.cumsum(np.diff(observed, prepend=np.nan) != 0))
    change = np.nan_to_num((spells.cummax() - spells.cummin()) * (spells.cumcount() >= STUCK_DAYS - 1))
    order = np.argsort(observed[reference])
    usual = np.append(np.maximum.accumulate(change[reference][order][::-1])[::-1], 0)
    limit = np.maximum(STUCK_CHANGE, 2 * usual[np.searchsorted(observed[reference][order], observed / 2)])
    return np.asarray((change > limit) & (observed > observed[reference].mean()))
