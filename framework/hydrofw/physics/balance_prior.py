"""What is known of glaciers' mass balance without measuring it.

Discharge alone hardly tells ice melt from precipitation, so a search would waste a glacier to make up for dry stations.
"""

import numpy as np

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.parameters import surprise
from hydrofw.contracts.period import DAYS_PER_YEAR
from hydrofw.physics.surface import Pack
from hydrofw.physics.units import Units

USUAL_BALANCE, SPREAD = -600.0, 200.0
"""mm a year, for mountain glaciers since about 1990."""
TELLING_COVER = 0.2
"""A smaller share of glacier counts for less, so that a patch of ice cannot bend the whole basin's parameters."""


def balance_surprise(units: Units, pack: Pack, first_snow: Floats, days: int) -> Floats:
    """[member] from the pack at the end of a run. The balance is taken over the glaciers' first area."""
    glacier = units.area * units.cover[:, -2:].sum(axis=1)
    ice = (units.area * (units.ice > 0)) @ (pack.ice + pack.ice_gain - units.ice[:, None])
    balance = (ice + glacier @ (pack.snow - first_snow)) / glacier.sum() * DAYS_PER_YEAR / days
    weight = min(glacier.sum() / units.area.sum() / TELLING_COVER, 1)
    return np.asarray(weight * surprise((balance - USUAL_BALANCE) / SPREAD))
