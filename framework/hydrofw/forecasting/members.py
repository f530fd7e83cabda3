"""Equally likely series of the days ahead, error included, for what no single day's interval can say."""

import numpy as np

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.postprocessing import LEVELS, NORMAL

MEMBERS = 200
ERROR_MEMORY = 0.85
"""The correlation of the added error from one lead to the next. Chosen on 23 training basins, so that the 90 % interval
of a week's volume covers as often as that of a day's flow."""


def with_errors(members: Floats, quantiles: Floats) -> Floats:
    """[MEMBERS, lead] from one forecast's [member, lead] flows and its [lead, LEVELS] quantiles.

    It is ensemble copula coupling (Schefzik et al. 2013): each day has the issued distribution, and the members are
    ranked in it by their own flow plus an autoregressive error, which supplies the variance that they lack.
    """
    errors = np.random.default_rng(0).standard_normal((MEMBERS, len(quantiles)))
    for lead in range(1, len(quantiles)):
        errors[:, lead] = ERROR_MEMORY * errors[:, lead - 1] + np.sqrt(1 - ERROR_MEMORY**2) * errors[:, lead]
    own = members[np.arange(MEMBERS) % len(members)]
    lacking = np.sqrt(np.maximum(quantiles.var(axis=1) / NORMAL.var() - own.var(axis=0), 0))
    levels = ((own + lacking * errors).argsort(axis=0, kind="stable").argsort(axis=0) + 0.5) / MEMBERS
    return np.column_stack([np.interp(at, LEVELS, flows) for at, flows in zip(levels.T, quantiles, strict=True)])
