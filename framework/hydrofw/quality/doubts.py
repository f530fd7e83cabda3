"""Faults of a whole record that no single value shows. They are named, and nothing is changed for them.

The thresholds are set on the `train` basins of benchmarks/quality.py.
"""

import numpy as np

from hydrofw.contracts.arrays import Days, Floats, Ints
from hydrofw.contracts.period import DAYS_PER_YEAR, day_of_year
from hydrofw.quality.catchment import Catchment, smoothed

BLOCK_DAYS = 30
SHIFT, SHIFT_ERRORS = 1.25, 4
"""A step is named if it is at least this factor, and this many standard errors."""
DRIFT = 0.08
"""The standard deviation of natural steps in log flow, as after a drought, per unit of the aridity index."""
MEMORIES = (3, 30, 180)
"""Days, the time constants of the stores that stand for the catchment."""
LAGS = np.arange(-3, 6)
SLOWEST_KM_A_DAY = 25
COLDEST_DAY = 20
"""Of the northern year."""


def rating_shift(river: Catchment) -> str | None:
    """The largest step in a regression of monthly log flow on the season and on the recent water."""
    known, flow, predictors = _monthly(river)
    if len(known) < 36 or not flow.any() or not river.water.any():
        return None
    starts = np.arange(12, len(known) - 11)
    series = np.column_stack([np.log(flow + 0.1 * flow.mean()), np.arange(len(known))[:, None] >= starts])
    # Months of low flow count for less, since their relative errors are large.
    usual = np.exp(predictors @ np.linalg.lstsq(predictors, series[:, 0])[0])
    series, predictors = (each * np.sqrt(np.minimum(usual / usual.mean(), 1))[:, None] for each in (series, predictors))
    series -= predictors @ np.linalg.lstsq(predictors, series)[0]
    residual, steps = series[:, 0], series[:, 1:]
    weight = (steps**2).sum(axis=0) + 1e-9
    sizes = residual @ steps / weight
    best = int((sizes**2 * weight).argmax())
    rest = residual - sizes[best] * steps[:, best]
    persistence = np.clip(rest[1:] @ rest[:-1] / (rest @ rest + 1e-12), 0, 0.95)
    error = rest.std() * np.sqrt((1 + persistence) / (1 - persistence) / weight[best])
    aridity = river.pet.mean() / river.water.mean()
    if abs(sizes[best]) < max(np.log(SHIFT), SHIFT_ERRORS * np.hypot(error, DRIFT * aridity)):
        return None
    # The offset under the logarithm makes the step smaller than that of the flow itself.
    factor = np.exp(1.1 * sizes[best])
    month = river.days[known[starts[best]] * BLOCK_DAYS].astype("datetime64[M]")
    return (
        f"shifts by {factor - 1:+.0%} around {month}, for the same weather. The rating curve, a diversion "
        "or the source of the weather may have changed then"
    )


def _monthly(river: Catchment) -> tuple[Ints, Floats, Floats]:
    """The blocks of days with a whole record, their mean flow, and [block, predictor] what should explain it."""

    def recent(values: Floats, days: int) -> Floats:
        return np.asarray(smoothed(values - values.mean(), days) + values.mean())

    def means(*series: Floats) -> Floats:
        count = len(river.days) // BLOCK_DAYS
        return np.array([each[: count * BLOCK_DAYS].reshape(count, BLOCK_DAYS).mean(axis=1) for each in series]).T

    wet, angle = recent(river.water, 45), 2 * np.pi * day_of_year(river.days) / DAYS_PER_YEAR
    effective = river.water * (wet / (wet + recent(river.pet, 45) + 0.01)) ** 2
    stores = means(*(recent(effective, days) for days in MEMORIES)) + 0.05 * effective.mean() + 1e-9
    seasons = means(*(wave(turns * angle) for wave in (np.sin, np.cos) for turns in (1, 2)))
    flow = means(river.flow)[:, 0]
    known = np.flatnonzero(np.isfinite(flow))
    return known, flow[known], np.column_stack([np.ones(len(flow)), seasons, np.log(stores)])[known]


def unreal_lag(river: Catchment) -> str | None:
    """Rises of flow that come before the rain, or later than water takes to cross the catchment."""
    rise = np.maximum(np.diff(river.flow, prepend=np.nan), 0)
    known = np.flatnonzero(np.isfinite(rise[LAGS[-1] : LAGS[0]])) + LAGS[-1]
    if len(known) < 180 or not rise[known].any() or not river.precipitation[known].std():
        return None
    fits = np.corrcoef(rise[known], river.precipitation[known - LAGS[:, None]])[0, 1:]
    lag, real = int(LAGS[fits.argmax()]), (LAGS >= 0) & (1 + np.sqrt(river.area) / 1000 / SLOWEST_KM_A_DAY >= LAGS)
    if fits.max() < 0.25 or fits.max() < fits[real].max() + (0.05 if lag < 0 else 0.2):
        return None
    return (
        f"rises {abs(lag)} day(s) {'before' if lag < 0 else 'after'} the precipitation, a lag that cannot be real "
        "here. One of them is likely dated to the wrong day; check `stamp`, `accumulated` and when days end"
    )


def wrong_hemisphere(temperature: Floats, days: Days, latitude: float) -> str | None:
    """In the tropics the seasons of temperature need not follow the sun."""
    if len(days) < 365 or abs(latitude) < 10 or not temperature.std():
        return None
    summer = -np.sign(latitude) * np.cos(2 * np.pi * (day_of_year(days) - COLDEST_DAY) / DAYS_PER_YEAR)
    if np.corrcoef(temperature, summer)[0, 1] > -0.45:
        return None
    return (
        f"has the seasons of the {'southern' if latitude > 0 else 'northern'} hemisphere, but the latitude is "
        f"{latitude:g}. Its sign is likely wrong, which puts evaporation and melt in the wrong season"
    )
