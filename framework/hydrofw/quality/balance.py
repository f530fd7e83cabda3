"""A gauge's whole record against the water balance, and against the gauges above and below it."""

from collections.abc import Mapping

import numpy as np
from attrs import frozen

from hydrofw.contracts.arrays import Bools
from hydrofw.contracts.errors import InputError
from hydrofw.contracts.period import DAYS_PER_YEAR, month_of_year
from hydrofw.quality.catchment import Catchment

FEW_DAYS = 30
MOST_ICE_MELT_MM, USUAL_ICE_LOSS_MM = 15, 3
"""Daily means over the year: one that no whole glacier reaches, and about a metre of water a year."""
LOWEST_RATIO, HIGHEST_RATIO = 0.03, 12
"""Of runoff to precipitation. The lowest holds only where precipitation exceeds the potential evaporation."""
DISAGREEMENT = 1.5
"""Between nested gauges, in the share that each carries of the runoff that its weather should give."""
WETTER_PER_M = 0.001
"""The most that precipitation is taken to grow with height above its sources: 10 % in 100 m."""
KEEP_ADVICE = 'If the record is right, add keep = [{{ at = "{}" }}] under [quality]'


@frozen
class Balance:
    """Means in mm/d: runoff over the days that have it, and the weather over the years that they lie in."""

    river: Catchment
    runoff: float
    precipitation: float
    pet: float
    all_seasons: bool
    drizzle: bool
    """Many wet days and never a storm, as when the amounts are 25 times too small."""

    @property
    def ratio(self) -> float:
        return self.runoff / max(self.precipitation, 1e-9)

    @property
    def expected(self) -> float:
        """Runoff by the Turc–Pike curve, and from shrinking glaciers."""
        evaporation = self.precipitation * self.pet / max(float(np.hypot(self.precipitation, self.pet)), 1e-9)
        return max(self.precipitation - evaporation + self.river.ice * USUAL_ICE_LOSS_MM, 1e-9)

    def __str__(self) -> str:
        return (
            f"{DAYS_PER_YEAR * self.runoff:,.{0 if self.runoff > 0.01 else 3}f} mm a year over "
            f"{self.river.area / 1e6:,.1f} km², against {DAYS_PER_YEAR * self.precipitation:,.0f} mm of precipitation"
        )


def balance_of(river: Catchment) -> Balance | None:
    """None for a record too short to tell anything by."""
    known = np.flatnonzero(np.isfinite(river.flow))
    if len(known) < 3:
        return None
    years = slice(max(min(known[0], known[-1] - 365), 0), known[-1] + 1)
    rain = river.precipitation[years]
    all_seasons = len(known) >= FEW_DAYS and len(set(month_of_year(river.days[known]).tolist())) > 9
    drizzle = bool(np.quantile(rain, 0.99) < 5 and np.mean(rain > 0) > 0.2)
    runoff = river.flow[known].mean() if len(known) >= FEW_DAYS else np.median(river.flow[known])
    return Balance(river, float(runoff), float(rain.mean()), float(river.pet[years].mean()), all_seasons, drizzle)


def impossible(balance: Balance) -> str | None:
    """Why the record cannot be right, with the likely cause."""
    runoff, rain, ratio, found = balance.runoff, balance.precipitation, balance.ratio, f"runoff is {balance}"
    # A valley station may catch a sixth of what falls on the mountains, but then the runoff itself is ordinary.
    most = (max(6 * rain, 8) + balance.river.ice * MOST_ICE_MELT_MM) * (1 if balance.all_seasons else 3)
    too_much = runoff > most or (balance.all_seasons and ratio > HIGHEST_RATIO)
    unfed = too_much or (ratio > 8 and not balance.river.ice)
    if unfed and balance.all_seasons and balance.drizzle and runoff < most:
        return (
            f"{found}. The precipitation is likely 24 times too small, as ERA5's daily mean of hourly amounts is: "
            'declare unit = "m/h" or "mm/h". If it is in inches, declare unit = "in"'
        )
    if too_much:
        excess = runoff / max(rain, 0.5)
        likely = "m3/d" if excess > 1e4 else "L/s" if excess > 100 else "ft3/s"
        return f'{found}. The discharge is likely in {likely}: declare unit = "{likely}", or else check the area'
    if balance.river.water.mean() < 0.1 * rain:  # Snow that never melts gives no runoff.
        return None
    if 0 < ratio < 2e-5:
        return f"{found}. The area is likely in m², not km²; or else check the unit of discharge"
    if balance.all_seasons and ratio < LOWEST_RATIO and rain > min(balance.pet, 2 if ratio < 3e-3 else np.inf):
        return (
            f"{found}, so more water is missing than can evaporate. The discharge is likely in m3/s: declare "
            'unit = "m3/s". Or else check the area and the unit of precipitation'
        )
    return None


def doubt(balance: Balance) -> str | None:
    if not balance.all_seasons or not balance.precipitation:
        return None
    found = f"has a runoff ratio of {balance.ratio:.2f}: {balance}"
    if balance.ratio > 1.25 + 2 * balance.river.ice:
        return f"{found}. Precipitation is undercaught, or else the area or a unit is wrong"
    if balance.ratio < 0.05 or balance.runoff < 0.5 * (balance.precipitation - balance.pet):
        return f"{found}. Unless the basin is dry or water is diverted, the area or a unit is wrong"
    return None


def faulty_gauges(balances: Mapping[int, Balance], nesting: Bools) -> dict[int, str]:
    """Of nested gauges that disagree, the one that breaks the water balance, and why. Refuses if that is unclear."""
    faulty, unclear = {}, {}
    for high, low in _disagreeing(balances, nesting):
        misses = {at: abs(np.log(balances[at].runoff / balances[at].expected)) for at in (high, low)}
        sound, wrong = (balances[at] for at in sorted(misses, key=misses.__getitem__))
        shares = [f"{each.runoff / each.expected:.0%}" for each in (wrong, sound)]
        reason = (
            f"disagrees with {sound.river.gauge}: it carries {shares[0]} of the runoff that its weather should give, "
            f"against {shares[1]} there,"
        )
        if max(misses.values()) > 2 * min(misses.values()):
            faulty[max(misses, key=misses.__getitem__)] = reason
        else:
            unclear[high, low] = (
                f"gauges.{wrong.river.gauge}: its discharge {reason} and the water balance cannot tell which is wrong; "
                f"check their units and areas. {KEEP_ADVICE.format(wrong.river.gauge)}"
            )
    if problems := [problem for pair, problem in unclear.items() if not faulty.keys() & set(pair)]:
        raise InputError(*problems)
    return faulty


def _disagreeing(balances: Mapping[int, Balance], nesting: Bools) -> list[list[int]]:
    """Nested pairs of which the first carries far more than the second, on the days that both have."""
    if len(gauges := [at for at, each in balances.items() if each.all_seasons]) < 2:
        return []
    flow = np.array([balances[at].river.flow / balances[at].expected for at in gauges])
    aridity = np.array([balances[at].pet / max(balances[at].precipitation, 1e-9) for at in gauges])
    height, known = np.array([balances[at].river.height for at in gauges]), np.isfinite(flow).astype(float)
    # The drier the climate, the less its balance says of runoff.
    tolerance = DISAGREEMENT * np.maximum.outer(aridity, aridity).clip(1) ** 2
    tolerance *= np.exp(WETTER_PER_M * np.subtract.outer(height, height).clip(0))
    carried, nested = np.nan_to_num(flow) @ known.T, (nesting | nesting.T)[np.ix_(gauges, gauges)]
    apart = nested & (known @ known.T >= 6 * FEW_DAYS) & (carried > tolerance * carried.T) & (carried.T > 0)
    return list(np.take(gauges, np.argwhere(apart)).tolist())


def exceeds_downstream(upper: Catchment, lower: Catchment) -> Bools:
    """[day] whether the upper gauge has twice the flow of the lower on that day and the next, beyond gauging error."""
    below = lower.area * np.maximum(lower.flow, np.append(lower.flow[1:], np.nan))
    return np.asarray(upper.area * upper.flow > 2 * below)
