"""What is said of one climate's members: the figures of a period, and the course of the years."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from attrs import evolve, frozen

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.period import DAYS_PER_YEAR, Period, month_of_year
from hydrofw.design.figures import flow_figures
from hydrofw.design.hydropower import energy_figures
from hydrofw.design.sampling import Years, group_means
from hydrofw.design.tables import EXCEEDED
from hydrofw.design.writing import Design
from hydrofw.inputs.loading import Data
from hydrofw.scenarios.disaggregation import basin_mean
from hydrofw.scenarios.members import Outcome

PEAK_WINDOW_YEARS = 11
"""Of the running mean whose highest year is peak water, as in Huss and Hock (2018)."""
RISING = EXCEEDED[::-1]


@frozen(eq=False)
class Indicators:
    """Of one process model, whose `run` has the run's own weather."""

    data: Data
    designs: Mapping[str, Design]
    run: Outcome
    sets: range

    def of(self, outcome: Outcome, period: Period, others: Mapping[str, Floats]) -> pd.DataFrame:
        """The weather, the regime, the [member, gauge] `others` and, given a year, the design figures.

        Each `set` has a row for each `gauge`, whose `plant` is empty, and one for each plant.
        """
        days = outcome.forcing.days[inside := period.holds(outcome.forcing.days)]
        means, months = basin_mean(self.data.basin, outcome.forcing.during(period)).mean(), month_of_year(days)
        weather = {"temperature": means["temperature"], "precipitation": means["precipitation"] * DAYS_PER_YEAR}
        names, rows = [f"month_{month}" for month in np.unique(months)], []
        for at, gauge in enumerate(self.data.gauges):
            flows = outcome.discharge[:, inside, at].astype(float)
            keys = {"set": self.sets, "gauge": gauge, "plant": ""}
            river = {"mean": flows.mean(axis=1), **dict(zip(names, group_means(flows, months).T, strict=True))}
            if len(days) >= 365:
                river |= flow_figures(years := Years.plain(flows, days, self.data.basin.latitude))
            rows.append(keys | weather | river | {name: each[:, at] for name, each in others.items()})
            if len(days) >= 365 and gauge in self.designs and (plants := self.designs[gauge].plants):
                years = evolve(years, flows=self._as_designed(gauge, years.flows))
                rows += [keys | {"plant": name} | energy_figures(plant, years) for name, plant in plants.items()]
        return pd.concat(map(pd.DataFrame, rows), ignore_index=True)

    def _as_designed(self, gauge: str, flows: Floats) -> Floats:
        """Each member's flows, mapped from its duration curve in the run to the design's.

        A turbine's limits are in m³/s, so a model with too little water would overstate what more of it yields.
        """
        run = self.run.discharge[:, self.data.periods.span.holds(self.run.forcing.days), self.data.gauges.index(gauge)]
        curves = np.quantile(run, 1 - np.divide(RISING, 100), axis=1).T
        design = self.designs[gauge].figures["value"][""][[f"q{percent}" for percent in RISING]]
        mapped = [np.interp(each, [0, *own], [0, *design]) for each, own in zip(flows, curves, strict=True)]
        return np.asarray(mapped * np.maximum(flows / np.maximum(curves[:, -1:], 1e-9), 1))


def ice_at_end(outcome: Outcome, period: Period) -> dict[str, Floats]:
    """[member, gauge] the whole basin's on the period's last day, or else on the nearest day that was simulated."""
    day = np.clip((period.end - outcome.forcing.period.start).days, 0, len(outcome.forcing.days) - 1)
    return {name: values[:, [day] * outcome.discharge.shape[2]] for name, values in outcome.ice.items()}


def annual(outcome: Outcome, period: Period) -> tuple[list[int], dict[str, Floats]]:
    """The period's whole years, and their means of discharge, its components and the ice as [member, gauge, year]."""
    days = outcome.forcing.days
    rows = np.flatnonzero(period.holds(days))
    years, first, count = np.unique(days[rows].astype("datetime64[Y]"), return_index=True, return_counts=True)
    whole, inside = count >= min(360, count.max()), slice(rows[0], rows[-1] + 1)
    daily = {"discharge": outcome.discharge, **outcome.components} | {n: v[..., None] for n, v in outcome.ice.items()}
    shape = len(outcome.discharge), outcome.discharge.shape[2], whole.sum()
    sums = {name: np.add.reduceat(values[:, inside], first, axis=1, dtype=float) for name, values in daily.items()}
    means: dict[str, Floats] = {n: np.broadcast_to((v.mT / count)[..., whole], shape) for n, v in sums.items()}
    return (years[whole].astype(int) + 1970).tolist(), means


def running_mean(discharge: Floats) -> Floats:
    """Of [..., year], centred; NaN in the first and last years."""
    by_year = pd.DataFrame(discharge.reshape(-1, discharge.shape[-1]).T)
    return by_year.rolling(PEAK_WINDOW_YEARS, center=True).mean().to_numpy().T.reshape(discharge.shape)


def peak_water(years: list[int], means: dict[str, Floats]) -> dict[str, Floats]:
    """[member, gauge] the year in which the running mean of discharge is highest, given ice and enough years."""
    if "glacier_km2" not in means or len(years) < 2 * PEAK_WINDOW_YEARS:
        return {}
    highest = np.nan_to_num(running_mean(means["discharge"]), nan=-1).argmax(axis=2)
    return {"peak_water_year": np.array(years, dtype=float)[highest]}
