"""Prediction intervals, as an ensemble whose members lie on the quantiles of a two-piece log-normal distribution."""

import math
from statistics import NormalDist

import numpy as np

from hydrofw import LOW_FLOW, Days, Floats
from hydrofw_rnn.regional.equations import GAUGED_REACH

MEMBERS = 50
"""So many that the third and the third last are the 5 % and 95 % quantiles."""
QUANTILES = np.array([NormalDist().inv_cdf((rank + 0.5) / MEMBERS) for rank in range(MEMBERS)])
POSITIONS = (QUANTILES / NormalDist().inv_cdf(0.95)).astype(np.float32)
"""Of the members, from −1 at the interval's lower end to 1 at its upper."""
WAVES, PERIODS = 8, (8.0, 800.0)
"""A member's rank wanders as a sum of so many waves, with periods between these, in days."""
LASTING = np.array([(0, 12, 365), (0.35, 0.15, 0.07)])
"""By days with discharge, the share of the error's variance that is a lasting bias."""
HALF_GAUGED = 12
"""With so many days of discharge, a river counts as half gauged."""
OWN_DAYS = 200
"""With so many days of discharge, a river's own errors count as much as the network's expectation."""
WIDER_OUTSIDE, WIDEST = 0.25, 2.0
"""The interval's growth for each standard deviation outside the training basins' range, and the most of that factor."""


def by_record(days: Floats | int, table: Floats) -> Floats:
    """From a table of rising numbers of days with discharge, above their values."""
    return np.asarray(np.interp(np.log1p(days), np.log1p(table[0]), table[1]))


def width_factor(days: int, needed: Floats, excess: Floats, widening: Floats) -> float:
    """On the network's reach at a gauge with so many `days` of discharge.

    `needed` is the factor that would have covered each held-out day, `excess` is how far each attribute lies outside
    the training range, and `widening` is what held-out basins asked for.
    """
    expected = GAUGED_REACH ** (days / (days + HALF_GAUGED)) * min(1 + WIDER_OUTSIDE * math.hypot(*excess), WIDEST)
    trust = len(needed) / (len(needed) + OWN_DAYS)
    own = max(float(np.quantile(needed, 0.9)), 0.05) if len(needed) else 1.0
    return float(expected ** (1 - trust) * own**trust * by_record(days, widening))


def doubt(days: int, excess: Floats) -> float:
    """From 0 to 1. It is a half one standard deviation outside the training range, and fades with days of discharge."""
    return float(excess @ excess / (1 + excess @ excess) * HALF_GAUGED / (days + HALF_GAUGED))


def pooled_reach(discharge: Floats, reach: Floats) -> Floats:
    """[day, 2] from each network's [day, network] discharge and reach. Their disagreement adds to it."""
    disagreement = NormalDist().inv_cdf(0.95) * np.log(discharge + LOW_FLOW).std(axis=1, keepdims=True)
    return np.asarray(np.hypot(reach.mean(axis=1), disagreement))


def needed_factor(target: Floats, discharge: Floats, reach: Floats) -> Floats:
    """[day] on the reach [day, 2], for the interval to end at the target."""
    miss = np.log((target + LOW_FLOW) / (discharge + LOW_FLOW))
    return np.asarray(np.abs(miss) / np.maximum(np.where(miss < 0, reach[:, 0], reach[:, 1]), 1e-3))


def ensemble(days: Days, discharge: Floats, reach: Floats, record_days: Floats) -> Floats:
    """[member, day, gauge] in mm/d. A member's rank depends on the date alone, and is alike at like gauges."""
    random = np.random.default_rng(0)
    lasting, phases = random.permutation(QUANTILES)[:, None], random.random((WAVES, MEMBERS, 1))
    classes = (np.arange(WAVES)[:, None, None] + random.random(phases.shape)) / WAVES
    frequencies = (PERIODS[0] / PERIODS[1]) ** classes / PERIODS[0]
    turns = (phase + frequency * days.astype(np.int64) for phase, frequency in zip(phases, frequencies, strict=True))
    passing = sum(np.cos((2 * np.pi * (each - np.floor(each))).astype(np.float32)) for each in turns)

    members = np.empty((MEMBERS, *discharge.shape), np.float32)
    for at, share in enumerate(by_record(record_days, LASTING)):
        order = (np.sqrt(share) * lasting + np.sqrt((1 - share) * 2 / WAVES) * passing).argsort(axis=0)
        rising = POSITIONS[:, None] * np.where(POSITIONS[:, None] < 0, reach[:, at, 0], reach[:, at, 1])
        np.put_along_axis(members[..., at], order, (discharge[:, at] + LOW_FLOW) * np.exp(rising) - LOW_FLOW, axis=0)
    return np.maximum(members, 0)
