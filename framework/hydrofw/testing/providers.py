"""The contract of a forcing provider."""

from collections.abc import Collection
from datetime import timedelta
from functools import cached_property

import numpy as np
from attrs import frozen

from hydrofw.contracts.basin import Basin
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.period import Period
from hydrofw.contracts.protocols import Dataset, ForcingProvider
from hydrofw.quality.units import refuse_implausible
from hydrofw.testing import synthetic
from hydrofw.testing.checking import require, require_same, require_shape, run_checks


@frozen(eq=False)
class Case:
    provider: ForcingProvider
    basin: Basin
    period: Period

    @cached_property
    def forcing(self) -> Forcing:
        return self.provider.load(self.basin, self.period)

    def require_same(self, other: Forcing, problem: str) -> None:
        for name, variable in other.variables.items():
            require_same(variable.values, self.forcing.during(other.period)[name].values, f"{problem} {name}")


def check_forcing(
    provider: ForcingProvider, period: Period, basin: Basin | None = None, *, skip: Collection[str] = ()
) -> None:
    """Check a provider over a period for which it has weather, or raise `ContractError`.

    The basin is by default a data set's own, or else `valley()`.
    """
    basin = basin or (provider.basin() if isinstance(provider, Dataset) else synthetic.valley())
    run_checks(provider, [Case(provider, basin, period)], (days, shapes, units, repeatability, causality), skip)


def days(case: Case) -> None:
    found = case.forcing.days
    require(found.dtype == "datetime64[D]", f"the days are {found.dtype}, not datetime64[D]")
    require(np.array_equal(found, case.period.days), f"give each day of {case.period} once, in order, and no other")


def shapes(case: Case) -> None:
    for name in dict.fromkeys(("precipitation", "temperature", "pet", *case.forcing.variables)):
        require(name in case.forcing.variables, f"there is no {name}")
        each = case.forcing[name]
        require_shape(each.values, (len(case.forcing.days), len(each.names)), f"{name}, as [day, source],")
        require_shape(each.elevation, (len(each.names),), f"the elevation of {name}")
        require_shape(each.index, (case.basin.cells, each.weight.shape[-1]), f"the index of {name}")
        require(np.isfinite(each.values).all(), f"{name} has gaps; fill them and add a note, or raise InputError")
        require(np.isin(each.index, range(len(each.names))).all(), f"the index of {name} points to no source")
        require_same(each.weight.sum(axis=1), np.ones(case.basin.cells), f"the weights of {name} must sum to 1", 1e-6)
    if isinstance(case.provider, Dataset):
        require_shape(case.provider.discharge(case.period), (len(case.period), len(case.basin.gauges)), "the discharge")


def units(case: Case) -> None:
    unmeasured = np.full((len(case.period), len(case.basin.gauges)), np.nan)
    observed = case.provider.discharge(case.period) if isinstance(case.provider, Dataset) else unmeasured
    refuse_implausible(case.basin, case.forcing, observed)
    for name in ("precipitation", "pet"):
        require((case.forcing[name].values >= 0).all(), f"{name} is negative; give mm/d, positive")


def repeatability(case: Case) -> None:
    case.require_same(case.provider.load(case.basin, case.period), "a second load gave other")


def causality(case: Case) -> None:
    half = Period(case.period.start, case.period.start + timedelta(days=len(case.period) // 2))
    case.require_same(case.provider.load(case.basin, half).during(half), "a shorter period gave other")
