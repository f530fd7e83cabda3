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


def whole_years(days: int) -> int:
    """How many of a run's last days the balance is taken over. A spare summer would pass for a wasting glacier."""
    return min(round((days + 1) // DAYS_PER_YEAR * DAYS_PER_YEAR), days)


def glacier_store(units: Units, pack: Pack) -> Floats:
    """[member] mm of ice and snow over the glaciers' first area."""
    ice = (units.area * (units.ice > 0)) @ (pack.ice + pack.ice_gain)
    return np.asarray((ice + units.glacier_area @ pack.snow) / units.glacier_area.sum())


def balance_surprise(units: Units, daily_gain: Floats) -> Floats:
    """[member] from the mean change in the `glacier_store`."""
    weight = min(units.glacier_area.sum() / units.area.sum() / TELLING_COVER, 1)
    return np.asarray(weight * surprise((daily_gain * DAYS_PER_YEAR - USUAL_BALANCE) / SPREAD))
