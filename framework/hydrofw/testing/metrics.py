"""The contract of a metric."""

from collections.abc import Collection

import numpy as np

from hydrofw.contracts.arrays import Floats, readonly
from hydrofw.contracts.protocols import Metric
from hydrofw.testing.checking import require, require_same, require_shape, run_checks

DAYS = np.datetime64("2001-01-01") + np.arange(1095)
_NOISE = np.random.default_rng(0).lognormal(0, 0.3, (4, len(DAYS)))
OBSERVED = readonly((11 - 10 * np.cos(np.arange(len(DAYS)) / 58)) * _NOISE[0])
SIMULATED = readonly(np.roll(OBSERVED, 20) * _NOISE[1:] * [[0.6], [1.3], [2]])


def check_metric(metric: Metric, *, skip: Collection[str] = ()) -> None:
    """Check a metric on three years of synthetic flow, which it must not write to, or raise `ContractError`."""
    run_checks(metric, [metric], (shapes, ideal, repeatability, failures), skip)


def _score(metric: Metric, simulated: Floats, observed: Floats = OBSERVED) -> Floats:
    return np.asarray(metric(observed, simulated, DAYS))


def shapes(metric: Metric) -> None:
    require_shape(_score(metric, SIMULATED[0]), (), "the score of one series")
    each = [_score(metric, series) for series in SIMULATED]
    require_same(_score(metric, SIMULATED), each, "a batch does not score as its series do; work on the last axis")


def ideal(metric: Metric) -> None:
    require(abs(_score(metric, OBSERVED) - metric.ideal) < 1e-6, f"a perfect simulation does not score {metric.ideal}")
    require(abs(_score(metric, SIMULATED[0]) - metric.ideal) > 1e-6, "a poor simulation scores as perfect, or NaN")


def repeatability(metric: Metric) -> None:
    first = _score(metric, SIMULATED[0]).copy()
    _score(metric, SIMULATED[1], SIMULATED[2])
    require_same(_score(metric, SIMULATED[0]), first, "the same series gave another score", 0)


def failures(metric: Metric) -> None:
    floods_missing = np.where(np.quantile(OBSERVED, 0.9) < OBSERVED, np.nan, SIMULATED[0])
    with np.errstate(all="ignore"):
        failed, dry = _score(metric, floods_missing), _score(metric, SIMULATED[0], np.zeros(len(DAYS)))
    require(np.isnan(failed), "a simulation with NaN in floods must score NaN, not skip them")
    require(not np.isinf(dry), "against a dry river it is infinite; give NaN where the score is undefined")
