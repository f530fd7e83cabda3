"""The duration curve, seasonal means and annual maxima of each series as it stands, with no interval."""

import numpy as np
import pandas as pd

from hydrofw.contracts.arrays import Days, Ints
from hydrofw.contracts.period import month_of_year
from hydrofw.physics.years import balance_year

EXCEEDED = (1, 5, 10, 20, 30, 40, 50, 60, 70, 75, 80, 90, 95, 99)
COMPLETE = 0.9


def series_tables(flows: pd.DataFrame, latitude: float) -> dict[str, pd.DataFrame]:
    """From a table of daily flows. Years run from October to September, or April to March south of the equator."""
    flows = flows.dropna(axis="columns", how="all")
    days = pd.DatetimeIndex(flows.index)
    third = pd.Index(ten_day_period(days.to_numpy("datetime64[D]")), name="ten_days")
    years = flows.groupby(pd.Index(balance_year(days.to_numpy(), latitude), name="year"))
    duration = flows.quantile([1 - percent / 100 for percent in EXCEEDED])
    return {
        "duration": duration.set_axis(pd.Index(EXCEEDED, name="exceeded_percent")),
        "monthly": flows.groupby(days.month.rename("month")).mean(),
        "ten_day": flows.groupby(third).mean(),
        "annual_maxima": years.max().where(years.count() >= COMPLETE * 365).dropna(how="all"),
    }


def ten_day_period(days: Days) -> Ints:
    """From 1 to 36. A month's third runs from the 21st to its end."""
    day = (days - days.astype("datetime64[M]")).astype(np.int64)
    return np.asarray((month_of_year(days) - 1) * 3 + np.minimum(day // 10, 2) + 1)
