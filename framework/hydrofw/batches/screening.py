"""Finding the rivers whose flow is not natural. Dams and diversions would teach a model that mountains lose water."""

import numpy as np

from hydrofw.contracts.arrays import Days, Floats
from hydrofw.contracts.conversions import to_depth
from hydrofw.contracts.learning import Training
from hydrofw.physics.attributes import Attributes

FEWEST_DAYS = 365
"""Of discharge, for a gauge to be screened or trained on."""
WEEKLY_DIP, STANDARD_ERRORS = 0.05, 5
"""A weekday's flow must be this much below its week's, in logarithms and in standard errors."""
WEEKDAYS = ("Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday")
"""From 1970-01-01."""
MOST_EVAPORATION = 1.3
"""Times Oudin's potential evaporation, which wet forests exceed."""
MISSING, MISSING_IN_REANALYSIS = 0.15, 0.45
"""The share of precipitation that may be unaccounted for. A reanalysis is often far too wet in mountains."""


def signs_of_regulation(training: Training) -> list[str]:
    """For each gauge, why its flow seems not to be natural, or else nothing."""
    basin, forcing = training.inputs.basin, training.inputs.forcing
    attributes, depth = Attributes.of(basin, forcing), to_depth(training.target, basin.gauge_area)
    allowed = MISSING_IN_REANALYSIS if forcing.reanalysis else MISSING
    signs = []
    for flow, rain, pet in zip(depth.T, forcing["precipitation"].mean(basin.shares).T, attributes.pet, strict=True):
        found = (
            (_weekly_dip(flow, forcing.days), _missing_water(flow, rain, pet, allowed))
            if np.isfinite(flow).any()
            else ()
        )
        signs.append("; ".join(filter(None, found)))
    return signs


def _weekly_dip(flow: Floats, days: Days) -> str:
    """Power stations rest on one day of the week, and which it is depends on the country."""
    level = np.log(flow + 0.05 * np.nanmean(flow) + 1e-3)
    dip, weekday = np.convolve(level, np.full(7, 1 / 7), "valid") - level[3:-3], days[3:-3].astype(int) % 7
    dips = {name: dip[(weekday == at) & np.isfinite(dip)] for at, name in enumerate(WEEKDAYS)}
    clear = {
        name: each.mean()
        for name, each in dips.items()
        if len(each) >= 20 and each.mean() > max(WEEKLY_DIP, STANDARD_ERRORS * each.std() / np.sqrt(len(each)))
    }
    if not clear:
        return ""
    name = max(clear, key=clear.__getitem__)
    return f"flow is {-100 * np.expm1(-clear[name]):.0f} % lower on {name}s"


def _missing_water(flow: Floats, precipitation: Floats, pet: float, allowed: float) -> str:
    measured = np.isfinite(flow)
    fallen = precipitation[measured].mean()
    missing = fallen - flow[measured].mean() - MOST_EVAPORATION * pet
    if missing <= allowed * fallen:
        return ""
    return f"{100 * missing / fallen:.0f} % of the precipitation neither runs off nor could evaporate"
