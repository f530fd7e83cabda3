"""The [periods] table of a drafted manifest."""

from collections.abc import Iterator, Sequence
from functools import reduce

import pandas as pd

from hydrofw.drafting.writing import UNKNOWN, Entry, Heading, Line

DESIGN_YEARS, FEWEST_TO_SPLIT = 30, 30


def union(days: Sequence[pd.DatetimeIndex]) -> pd.DatetimeIndex:
    return reduce(pd.DatetimeIndex.union, days, pd.DatetimeIndex([]))


def period_lines(weather: Sequence[pd.DatetimeIndex], discharge: Sequence[pd.DatetimeIndex]) -> Iterator[Line]:
    """Two thirds of the gauged days to calibrate on and the rest to test on. Each variable and gauge gives its days.

    The periods span 30 years if the weather does, for the design figures. Spot gaugings are all calibrated on.
    """
    yield Heading("periods")
    days, gauged = union(weather or discharge), union(discharge)
    for each in filter(len, weather):
        days = days[(days >= each[0]) & (days <= each[-1])]
    gauged = gauged[(gauged >= days.min()) & (gauged <= days.max())]
    if len(days) < 3 or (discharge and gauged.empty):
        yield Entry("calibration", [UNKNOWN, UNKNOWN], "found no days with both weather and discharge")
        return
    start, end = days[0] + pd.DateOffset(years=1) if len(days) > 2 * 365 else days[0], days[-1]
    if len(gauged) > 6 * 365:
        gauged = gauged[gauged >= start]
    start = min([max(start, end + pd.Timedelta(days=1) - pd.DateOffset(years=DESIGN_YEARS)), *gauged[:1]])
    if len(gauged) < FEWEST_TO_SPLIT:
        yield Entry("calibration", [start.date(), end.date()])
        return
    cut = gauged[2 * len(gauged) // 3]
    if len(gauged) >= 3 * 365:
        cut = pd.Timestamp((cut + pd.Timedelta(days=182)).year, 1, 1)  # The nearest New Year.
    yield Entry("calibration", [start.date(), (cut - pd.Timedelta(days=1)).date()])
    yield Entry("test", [cut.date(), end.date()])
