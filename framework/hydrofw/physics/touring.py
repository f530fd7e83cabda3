"""A batch of forecasts as one sequence of days, so that a kernel runs thousands of them in a single call."""

from collections.abc import Mapping

import numpy as np
from attrs import frozen

from hydrofw.contracts.arrays import Floats, Ints
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.learning import Outlook
from hydrofw.physics.surface import GO_ON, RESTORE, SAVE


@frozen(eq=False)
class Tour:
    """It follows the history, and after each issue day goes out along every trace and back."""

    weather: Mapping[str, Floats]
    """Per variable, [row, source]: the history, and then the traces."""
    source: Ints
    """[step] the row of its weather."""
    day: Ints
    """[step] its date, counted from the history's first."""
    turn: Ints
    ahead: Ints
    """[trace, issue, lead] the step of each forecast."""


def tour_of(forcing: Forcing, outlook: Outlook, traces: Ints) -> Tour:
    issues, horizon, detour = outlook.issues, outlook.horizon, len(traces) * outlook.horizon
    history = np.arange(issues[-1] + 1)
    known = history + detour * np.searchsorted(issues, history)
    ahead = known[issues, None] + 1 + np.arange(detour).reshape(-1, 1, horizon)
    source, day, turn = np.full((3, len(history) + ahead.size), GO_ON)
    source[known], source[ahead] = history, len(history) + np.arange(ahead.size).reshape(ahead.shape)
    day[known], day[ahead] = history, issues[:, None] + np.arange(1, horizon + 1)
    turn[ahead[..., 0]] = turn[ahead[-1, :-1, -1] + 1] = RESTORE
    turn[ahead[0, :, 0]] = SAVE
    weather = {
        name: np.vstack([forcing[name].values[history], values[traces].reshape(ahead.size, -1)])
        for name, values in outlook.weather.items()
    }
    return Tour(weather, source, day, turn, ahead)
