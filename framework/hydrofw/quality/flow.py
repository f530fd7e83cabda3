"""Single readings of discharge, against the river's own history and the water that there was.

The thresholds are set on the `train` basins of benchmarks/quality.py. Outside the reference days, which are those
of the calibration period, the decision on a reading rests on that day and earlier ones.
"""

from itertools import takewhile

import numpy as np
from attrs import frozen

from hydrofw.contracts.arrays import Bools, Floats
from hydrofw.contracts.conversions import to_depth
from hydrofw.io.spells import runs
from hydrofw.io.units import FLOW_UNITS
from hydrofw.quality.catchment import Catchment, smoothed
from hydrofw.quality.findings import Flags
from hydrofw.quality.repeats import (
    GAP_MARK,
    SHORTEST_STUCK_DAYS,
    UNCHANGED,
    beyond_usual,
    nines,
    so_far,
    spell_numbers,
    stuck,
    with_hindsight,
)

FEWEST_READINGS = 60
"""To learn how the river behaves. With fewer it is only held to what is physically possible."""
SUPPLY_DAYS = 3
STORM_MM = 10
"""Recent water of this depth may all run off in a day."""
LEAP = 5
"""A reading is wrong at this many times the last sound one plus the river's response to the recent water."""
PLUNGE, PLUNGE_DAYS = 7, 3
"""Or at this fraction of that reading, for so many days, if the river never recedes nearly so fast."""
TENFOLD = 7, 14
"""The day's rise, as a factor, that a misplaced decimal mark gives."""
EPHEMERAL = 0.25
"""The share of days without flow from which a river's floods may come from storms that the weather missed."""
DROP = 10
"""A river has almost no flow at this fraction of its Q95."""
COARSE = 10
"""A value of fewer steps of the record's resolution may stand still through rounding alone."""
RESPONSE_MM, REWETTING_MM = 30, 500
"""Of water beyond the potential evaporation. The first moves a river, and the second even one that has dried up."""
FLUSHING_MM = 20
"""What a reservoir may release in a dry day beyond its usual floods. A round figure."""
FLAT_DAYS = 40
"""Even with no water to move it, a river recedes within this time."""


@frozen(eq=False)
class _Bounds:
    """What a reading is held to, in mm/d. The arrays are [day]."""

    leap: float
    allowance: Floats
    """It is at most `leap` times the last sound reading, plus this."""
    believed: Floats
    """Up to this it is believed all the same."""
    utmost: Floats
    """Beyond this it never is, however gradually it is reached."""
    ordinary: float
    """As the last sound reading ages, any flow up to this becomes believable again."""
    step: float
    """The resolution of the record, and at least a thousandth of the mean flow."""
    plunge: float
    """The least share of the last sound reading."""


def judge_flow(river: Catchment, reference: Bools) -> tuple[Flags, Flags]:
    """What is wrong, and what is doubtful."""
    marks = _gap_marks(river)
    if river.regulated:
        return {GAP_MARK: marks, "is far higher than any release can explain": _beyond_release(river, reference)}, {}
    dropped = _dropouts(river.on(~marks), reference)
    excess = _excess(river.on(~marks & ~dropped), reference)
    high = excess > 1
    sound, spell = ~marks & ~dropped & ~high, spell_numbers(river.flow)
    wrong = {
        GAP_MARK: marks,
        "is about 1,000 times too high, as if in L/s,": _in_litres(river.flow, high),
        "is far higher than rain and melt can explain": high,
        "is about ten times too high, as if by a misplaced decimal mark,": _tenfold(river.on(sound), reference),
        "drops to almost nothing in a river that does not run dry": dropped,
        "falls far faster than this river recedes": excess < 0,
        UNCHANGED: _stuck(river.on(sound), reference),
    }
    flood = _level(river, reference, 0.99)
    doubtful = {
        "is high for the rain and melt that there were": (excess > 0.7) & (river.flow > flood),
        UNCHANGED: (np.bincount(spell)[spell] >= FLAT_DAYS) & (river.flow > _level(river, reference, 0.25)),
    }
    return wrong, doubtful


def _beyond_release(river: Catchment, reference: Bools) -> Bools:
    """Below a structure the flow may stand still, leap or stop whatever the weather, so only its size is judged."""
    flood = _level(river, reference, 0.99)
    supply = SUPPLY_DAYS * smoothed(np.maximum(river.water, river.precipitation), SUPPLY_DAYS)
    return np.asarray(river.flow > 3 * flood + 5 * supply + FLUSHING_MM)


def _level(river: Catchment, reference: Bools, share: float) -> float:
    """The flow that this share of the reference days with any flow stays under."""
    flows = river.flow[reference & (river.flow > 0)]
    return float(np.quantile(flows, share, method="lower")) if len(flows) else np.inf


def _gap_marks(river: Catchment) -> Bools:
    """Nines in any usual unit, unless the river rose to them from at least a third as much."""
    units = [1.0, *to_depth(list(FLOW_UNITS.values()), river.area)]
    marked = np.any([nines(river.flow, unit) for unit in units], axis=0)
    before = _last(river.flow, np.isfinite(river.flow) & ~marked)
    return np.asarray(marked & ~(river.flow < 3 * before) & (river.flow > river.water))


def _last(flow: Floats, sound: Bools) -> Floats:
    """[day] the latest sound reading before it, or NaN."""
    latest = np.maximum.accumulate(np.where(sound, np.arange(len(flow)), -1))
    return np.asarray(np.append(flow, np.nan)[np.append(-1, latest[:-1])])


def _excess(river: Catchment, reference: Bools) -> Floats:
    """[day] each reading as a share of the most that can be believed; -1 where it is too low to be."""
    flow = river.flow
    # Precipitation counts even where it should be snow, since a warm storm can rain on the summits.
    wet = np.maximum(river.water, river.precipitation / 3)
    supply = SUPPLY_DAYS * smoothed(wet, SUPPLY_DAYS) + smoothed(wet, 30)
    known = reference & np.isfinite(flow)
    typical = float(np.median(flow[known])) if known.any() else 1.0
    sane = known & (flow <= 20 * typical + 3 * supply)
    before = np.append(np.nan, flow[:-1])
    pairs = sane & np.append(False, sane[:-1])
    if pairs.sum() < FEWEST_READINGS or not flow[sane].any():
        return flow / (20 * typical + 5 * supply + 5)
    mean, flood = flow[sane].mean(), np.quantile(flow[sane], 0.99)
    utmost = 3 * flood + 5 * supply + 5
    if np.mean(flow[sane] == 0) > EPHEMERAL:
        return np.asarray(flow / utmost)
    response = np.quantile(((flow - before) / (supply + 1))[pairs], 0.99).clip(0.02)
    added = response * supply + 0.05 * mean
    leap = max(LEAP, 2 * np.quantile((flow / (before + added))[pairs], 0.995))
    # In a flood all of a storm may run off, and the weather may have caught only half of it.
    storm = supply * np.minimum(supply / STORM_MM, 2) * (flow > mean)
    allowance = np.maximum(np.minimum(leap * added, 2 * supply + leap * mean / 10), storm)
    step = float(np.clip(_resolution(flow[sane]), mean / 1000, mean))
    falls = (flow / np.where(before > 0, before, np.nan))[pairs & (before > 0)]
    plunge = min(1 / PLUNGE, np.quantile(falls, 0.005) / 4) if len(falls) else 0
    believed = np.where(_recedes(flow, reference), 10 * supply, 0) + 3 * step
    return _against_last_sound(flow, _Bounds(leap, allowance, believed, utmost, 2 * float(flood), step, plunge))


def _recedes(flow: Floats, reference: Bools) -> Bools:
    """[day] whether a recession follows, as after a real flood and not after a slip. Only in the reference days."""
    known = np.pad(np.where(reference, flow, np.nan), (2, 3), constant_values=np.nan)
    before, tail = np.minimum(known[:-5], known[1:-4]), np.minimum(known[3:-2], known[4:-1])
    return np.asarray((tail > np.maximum(2 * before, flow / 40)) & (known[5:] < known[2:-3] / 2))


def _against_last_sound(flow: Floats, bounds: _Bounds) -> Floats:
    """Each reading against the last sound one."""
    excess, last, since = np.zeros(len(flow)), bounds.ordinary, -PLUNGE_DAYS - 1
    known = np.flatnonzero(np.isfinite(flow))
    rows = np.column_stack([flow, bounds.allowance, bounds.believed, bounds.utmost])[known]
    for day, (value, allowed, believed, utmost) in zip(known.tolist(), rows.tolist(), strict=True):
        ceiling = min(max(bounds.leap * last + allowed, believed), utmost)
        if day - since > 1:
            ceiling = max(ceiling, min(ceiling * (day - since), bounds.ordinary))
        plunged = value + bounds.step < bounds.plunge * min(last, bounds.ordinary) and day - since <= PLUNGE_DAYS
        excess[day] = -1 if plunged else value / ceiling
        if value <= ceiling and not plunged:
            last, since = value, day
    return excess


def _tenfold(river: Catchment, reference: Bools) -> Bools:
    """[day] whether it is about ten times the day before, and a greater rise for its water than the river makes.

    In the reference days the next reading counts too: a recession clears it, and a return to the old level tells
    against it.
    """
    flow, earlier = river.flow, np.pad(river.flow, (2, 0), constant_values=np.nan)
    before, after = earlier[1:-1], np.append(np.where(reference, flow, np.nan)[1:], np.nan)
    if (pairs := reference & (before > 0) & np.isfinite(flow)).sum() < FEWEST_READINGS:
        return np.zeros(len(flow), dtype=bool)
    # Steady melt is in the day before's flow already. A wet catchment responds more than a dry one.
    new_water = np.maximum(river.precipitation, river.water - smoothed(river.water, 5))
    lately = np.convolve(new_water, (1, 1, 0.5))[: len(flow)] + 1
    rise = (flow - before) / lately / np.sqrt(before + 0.1 * flow[pairs].mean())
    steepest = np.quantile(rise[pairs], 0.995)
    unusual = ((rise > 3 * steepest) & ~(after > 2.5 * before)) | ((rise > 0.7 * steepest) & (after < 1.5 * before))
    return np.asarray(
        unusual & (flow > TENFOLD[0] * before) & (flow < TENFOLD[1] * before) & ~(flow < 3 * earlier[:-2])
    )


def _in_litres(flow: Floats, high: Bools) -> Bools:
    found, before = np.zeros(len(flow), dtype=bool), _last(flow, np.isfinite(flow) & ~high)
    for spell in runs(high):
        found[spell] = 500 * before[spell.start] < flow[spell.start] < 2000 * before[spell.start]
    return found


def _dropouts(river: Catchment, reference: Bools) -> Bools:
    """Spells far under the lowest flows that begin with a sudden fall.

    A river that has once dwindled to nothing, or has three times stopped from a low flow, may do so again.
    """
    flow = river.flow
    low, median = _level(river, reference, 0.05), _level(river, reference, 0.5)
    under = flow < low / DROP
    known = np.flatnonzero(np.isfinite(flow))
    spells = [known[each] for each in runs(under[known])]
    found, before = np.zeros(len(flow), dtype=bool), _last(flow, np.isfinite(flow))
    step = _resolution(flow[reference])
    sudden = before > np.maximum(DROP * flow, max(low / 5, 3.5 * step))
    coarse = low < max(median / 20, 5 * step)
    starts = [each[0] for each in spells if reference[each[0]]]
    dries = not sudden[starts].all() or (before[starts] <= 2 * low).sum() >= 3
    if (reference & (flow > 0)).sum() >= FEWEST_READINGS and not coarse and not dries:
        for each in takewhile(lambda each: sudden[each[0]], spells):
            found[each] = True
    return found


def _resolution(flow: Floats) -> float:
    """The smallest step between two values."""
    return float(np.diff(np.unique(flow[np.isfinite(flow)])).min(initial=np.inf))


def _stuck(river: Catchment, reference: Bools) -> Bools:
    """One value for far longer, or through far more water, than flows of its size and above usually stand still."""
    flow, spell = river.flow, spell_numbers(river.flow)
    found, age = np.zeros(len(flow), dtype=bool), so_far(np.ones(len(flow)), spell)
    lasting = age >= SHORTEST_STUCK_DAYS
    surplus = np.maximum(smoothed(river.water - river.pet, SUPPLY_DAYS), 0)
    step = _resolution(flow[reference])
    fine, entered = flow > COARSE * step, _last(flow, np.diff(spell, append=-1) != 0)
    often_dry = len(runs(reference & (flow == 0))) >= 3
    dwindled = (flow < 2.5 * step) & (often_dry | ~(entered > flow + 2.5 * step))
    wetted = so_far(surplus, spell) > np.where(dwindled, REWETTING_MM, 0)
    should_move = (so_far(river.water, spell) > RESPONSE_MM / 3) | (age >= FLAT_DAYS)
    for value in np.unique(flow[lasting]):
        comparable = flow >= 0.9 * value
        soaked = beyond_usual(surplus, spell, reference & comparable, RESPONSE_MM) & wetted
        long = stuck(flow, reference, comparable) & fine & should_move
        found |= (flow == value) & lasting & (soaked | long)
    return with_hindsight(found, spell, reference)
