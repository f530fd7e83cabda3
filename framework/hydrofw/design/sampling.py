"""Whole years of daily series, and the 90 % intervals that come of resampling them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from attrs import frozen
from numpy.typing import ArrayLike

from hydrofw.contracts.arrays import Bools, Days, Floats, Ints
from hydrofw.contracts.period import DAYS_PER_YEAR
from hydrofw.inputs.resampling import whole_years

DECIMALS = 6
"""Less than a millilitre a second is a dry river."""
RESAMPLES = 4
"""Of each series' years."""
YEARLY_SPREAD = 0.34
"""The standard deviation of the log of a year's mean flow, in the median training basin (benchmarks/design.py)."""


@frozen(eq=False)
class Years:
    """Daily series over whole years, as cases: each member as it stands, then other series with resampled years."""

    flows: Floats
    """[series, day] m³/s, the members first."""
    members: int
    wetness: Floats
    """[series, 1] a factor that the flows include, for the 1/n of their variance that resampling n years misses."""
    days: Days
    first_month: int
    """Of the water year."""
    source: Ints
    """[case] its series."""
    drawn: Ints
    """[case, year]"""
    random: np.random.Generator

    @classmethod
    def of(cls, members: Floats, others: Floats, days: Days, latitude: float, random: np.random.Generator) -> "Years":
        """From [series, day]. The years are counted back from the last day."""
        count, first = whole_years(len(days)), len(members)
        kept = slice(-int(np.ceil(count * DAYS_PER_YEAR)), None)
        wetness = np.append(np.ones(first), random.lognormal(0, YEARLY_SPREAD / count, len(others)))[:, None]
        source = np.append(np.arange(first), np.tile(first + np.arange(len(others)), RESAMPLES))
        drawn = random.integers(count, size=(len(source), count))
        drawn[:first] = np.arange(count)
        flows = np.vstack([members, others])[:, kept] * wetness
        return cls(flows, first, wetness, days[kept], 10 if latitude >= 0 else 4, source, drawn, random)

    @classmethod
    def plain(cls, members: Floats, days: Days, latitude: float) -> "Years":
        """The members alone, with nothing resampled."""
        return cls.of(members, members[:0], days, latitude, np.random.default_rng(0))

    @property
    def count(self) -> int:
        return int(self.drawn.shape[1])

    @property
    def resampled(self) -> Bools:
        """[case]"""
        return self.source >= self.members

    def labels(self, first_month: int = 0) -> Ints:
        """[day] its year, from 0. The broken years at the two ends make one together."""
        months = self.days.astype("datetime64[M]").astype(np.int64) + 1 - (first_month or self.first_month)
        return months // 12 % self.count

    def cases(self, yearly: Floats) -> Floats:
        """From [series, year, ...] to [case, year, ...]."""
        return np.asarray(yearly[self.source[:, None], self.drawn])

    def durations(self, daily: Floats, exceeded: ArrayLike) -> Floats:
        """[share, case] the value of [series, day] that is exceeded on each share of days."""
        labels, found = self.labels(), []
        by_year = [daily[:, labels == year].astype(np.float32, order="C") for year in range(self.count)]
        for series, years in zip(self.source, self.drawn, strict=True):
            ordered = np.sort(np.concatenate([by_year[year][series] for year in years]))
            part, rank = np.modf(np.subtract(1, exceeded) * (len(ordered) - 1))
            found.append((1 - part) * ordered[rank.astype(int)] + part * ordered[rank.astype(int) + 1])
        return np.array(found).T

    def intervals(self, figures: Mapping[Any, Floats]) -> pd.DataFrame:
        """From each figure's [case] values: the median of the members, within the 90 % range of the resampled cases."""
        plain, resampled = np.split(np.round(list(figures.values()), DECIMALS), [self.members], axis=1)
        value, (low, high) = np.median(plain, axis=1), np.quantile(resampled, [0.05, 0.95], axis=1)
        columns = {"value": value, "low": np.minimum(low, value), "high": np.maximum(high, value)}
        return pd.DataFrame(columns, pd.Index(list(figures), name="figure"))


def grouped(operation: np.ufunc, daily: Floats, labels: Ints) -> Floats:
    """[series, label] of [series, day], for the labels in rising order."""
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    order = np.argsort(labels[starts], kind="stable")
    spells = operation.reduceat(daily, starts, axis=1)[:, order]
    return np.asarray(operation.reduceat(spells, np.unique(labels[starts][order], return_index=True)[1], axis=1))


def group_means(daily: Floats, labels: Ints) -> Floats:
    return np.asarray(grouped(np.add, daily, labels) / np.unique(labels, return_counts=True)[1])


def dependable(yearly: Floats, percents: ArrayLike) -> Floats:
    """[percent, case, ...] the value of [case, year, ...] that these shares of years reach, at Weibull's positions.

    Beyond the driest year's position it falls as in a lognormal distribution with the years' spread.
    """
    from scipy.special import ndtri

    count, odds = yearly.shape[1], 1 - np.divide(percents, 100)
    found = np.quantile(yearly, odds, axis=1, method="weibull")
    spread = yearly.std(axis=1, ddof=1) / np.maximum(yearly.mean(axis=1), 1e-12) if count > 1 else YEARLY_SPREAD
    beyond = np.minimum(ndtri(odds) - ndtri(1 / (count + 1)), 0)
    return np.asarray(found * np.exp(beyond.reshape(-1, *[1] * (found.ndim - 1)) * spread))
