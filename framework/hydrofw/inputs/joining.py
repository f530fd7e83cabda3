"""Joining newer or other weather to a run's own."""

import numpy as np

from hydrofw.contracts.forcing import Forcing
from hydrofw.inputs.loading import year_before
from hydrofw.inputs.resampling import with_warm_up


def continued(earlier: Forcing, later: Forcing) -> Forcing | None:
    """The earlier weather up to where the later starts, then the later; nothing if they do not fit together."""
    kept = (later.period.start - earlier.period.start).days
    if not same_sources(earlier, later) or not 0 <= kept <= len(earlier.days):
        return None
    values = {name: np.vstack([each.values[:kept], later[name].values]) for name, each in earlier.variables.items()}
    return earlier.with_values(np.concatenate([earlier.days[:kept], later.days]), values)


def same_sources(first: Forcing, second: Forcing) -> bool:
    """Judged by their places, since their names may come from their files'."""
    return first.variables.keys() == second.variables.keys() and all(
        np.array_equal(each.elevation, second[name].elevation) and np.array_equal(each.index, second[name].index)
        for name, each in first.variables.items()
    )


def led_in(own: Forcing, other: Forcing) -> Forcing:
    """Other weather with a warm-up: the run's own days if it starts within or right after them, else its first year."""
    if same_sources(own, other):
        other = own.with_values(other.days, {name: each.values for name, each in other.variables.items()})
    return continued(own, other) or with_warm_up(other, year_before(other.period).start)
