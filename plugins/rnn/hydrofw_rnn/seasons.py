"""The seasons that a learner never saw. Many mountain gauges are read in summer alone."""

import numpy as np

from hydrofw import Bools, Days, Floats, calendar_distances, day_of_year

GRACE_DAYS, FADING_DAYS = 4, 20


def seasonal_doubt(days: Days, known: Bools) -> Floats:
    """[day of the year, gauge] from 0 at a date that has discharge in some year, to 1 far from all such dates."""
    apart = calendar_distances()
    nearest = [apart[np.unique(day_of_year(days[seen])) - 1].min(axis=0, initial=183) for seen in known.T]
    return np.asarray(np.clip((np.transpose(nearest) - GRACE_DAYS) / FADING_DAYS, 0, 1))
