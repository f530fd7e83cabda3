"""The figures that an intake or a spillway is designed from, each with its 90 % interval, in m³/s."""

import numpy as np
import pandas as pd
from attrs import frozen

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.period import month_of_year
from hydrofw.design.frequency import gev_floods, l_moments, lognormal_low_flows
from hydrofw.design.sampling import Years, dependable, group_means, grouped
from hydrofw.design.tables import EXCEEDED, ten_day_period

DEPENDABLE = (50, 75, 90)
"""Per cent of years."""
FLOOD_PERIODS = (2, 5, 10, 20, 50, 100)
LOW_FLOW_PERIODS = (2, 5, 10, 20)
LOW_FLOW_DAYS = 7
MOST_SKEWNESS = 0.9
"""At an L-skewness of 1 the distribution has no mean."""


@frozen
class Prior:
    """The prior of an L-moment ratio of annual floods, from training basins with 25 years or more."""

    mean: float
    spread: float
    years: float
    """The length of a series that says as much."""

    def update(self, found: Floats, known: int, years: Years) -> Floats:
        """[case] from the ratio `found` in so many `known` years. A resampled case draws its own prior value."""
        weight = max(known, 0) / (max(known, 0) + self.years)
        prior = self.mean + self.spread * years.resampled * years.random.standard_normal(len(found))
        return np.asarray(weight * found + (1 - weight) * prior)


# From `benchmarks/design.py --fit`. The prior on the L-skewness is of what is left beyond the slope times the L-CV.
VARIATION, SKEWNESS, SKEWNESS_SLOPE = Prior(0.3, 0.14, 1), Prior(0.07, 0.1, 33), 0.65


def summary(years: Years) -> pd.DataFrame:
    return years.intervals(flow_figures(years) | _dependable_flows(years))


def flow_figures(years: Years) -> dict[str, Floats]:
    """[case] the mean flow, the duration curve, low flows and floods."""
    figures = {"mean": years.cases(group_means(years.flows, years.labels())).mean(axis=1)}
    curve = years.durations(years.flows, np.divide(EXCEEDED, 100))
    figures |= {f"q{percent}": flows for percent, flows in zip(EXCEEDED, curve, strict=True)}
    return figures | _low_flows(years) | _floods(years)


def ranked_maxima(years: Years) -> pd.DataFrame:
    """For a probability plot: the members' median annual maximum of each rank, at Gringorten's return periods."""
    maxima = np.sort(grouped(np.maximum, years.flows[: years.members], years.labels()), axis=1)[:, ::-1]
    periods = (years.count + 0.12) / (np.arange(years.count) + 0.56)
    return pd.DataFrame({"return_period": periods, "value": np.median(maxima, axis=0)})


def _floods(years: Years) -> dict[str, Floats]:
    maxima = years.cases(grouped(np.maximum, years.flows, years.labels()))
    mean, variation, skewness = l_moments(maxima)
    variation = _variation(variation, years)
    expected = SKEWNESS_SLOPE * variation
    skewness = np.minimum(expected + SKEWNESS.update(skewness - expected, years.count - 2, years), MOST_SKEWNESS)
    floods = gev_floods(mean, variation, skewness, FLOOD_PERIODS)
    floods *= np.less.outer(1 / np.array(FLOOD_PERIODS), (maxima > 0).mean(axis=1))  # it may not flow that often
    return {"mean_annual_flood": mean} | {f"flood_{n}": each for n, each in zip(FLOOD_PERIODS, floods, strict=True)}


def _low_flows(years: Years) -> dict[str, Floats]:
    """Their year starts with the wettest month, so that one drought is not counted twice."""
    wettest = int(group_means(years.flows, month_of_year(years.days)).mean(axis=0).argmax()) + 1
    padded = np.pad(years.flows, ((0, 0), (LOW_FLOW_DAYS // 2,) * 2), mode="reflect")
    weekly = sum(padded[:, day : day + len(years.days)] for day in range(LOW_FLOW_DAYS))
    minima = years.cases(grouped(np.minimum, np.asarray(weekly), years.labels(wettest))) / LOW_FLOW_DAYS
    mean, variation, _ = l_moments(minima)
    dry = (minima == 0).mean(axis=1)
    flows = lognormal_low_flows(mean, _variation(variation, years), dry, LOW_FLOW_PERIODS)
    return {f"low_{LOW_FLOW_DAYS}_day_{n}": each for n, each in zip(LOW_FLOW_PERIODS, flows, strict=True)}


def _variation(found: Floats, years: Years) -> Floats:
    """Years drawn twice make a resampled case's L-CV too small by one part in as many as there are years."""
    unbiased = found * (1 + years.resampled / max(years.count - 1, 1))
    return np.asarray(np.clip(VARIATION.update(unbiased, years.count - 1, years), 0.001, 0.99))


def _dependable_flows(years: Years) -> dict[str, Floats]:
    figures: dict[str, Floats] = {}
    for name, parts, part in (("month", 12, month_of_year(years.days)), ("ten_day", 36, ten_day_period(years.days))):
        means = group_means(years.flows, years.labels() * parts + part - 1).reshape(-1, years.count, parts)
        for percent, flows in zip(DEPENDABLE, dependable(years.cases(means), DEPENDABLE), strict=True):
            figures |= {f"{name}_{at + 1}_dependable_{percent}": flows[:, at] for at in range(parts)}
    return figures
