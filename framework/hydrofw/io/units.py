"""The units that users write, and the way from each to °C, mm/d or m³/s."""

import re
from typing import Literal

from attrs import evolve, frozen

from hydrofw.contracts.errors import InputError
from hydrofw.contracts.period import SECONDS_PER_DAY
from hydrofw.io.cells import key

Quantity = Literal["temperature", "precipitation", "pet", "discharge", "lai"]


@frozen
class Unit:
    name: str
    scale: float = 1.0
    offset: float = 0.0
    summed: bool = False
    """Whether a value is the amount of its time step, so that a day's values add up."""
    depth: bool = False
    """Whether it leads to mm/d."""


def _table(*units: tuple[Unit, str]) -> dict[str, Unit]:
    return {spelling: unit for unit, others in units for spelling in (key(unit.name), *others.split())}


_TEMPERATURES = _table(
    (Unit("degC"), "c oc celsius"),
    (Unit("K", offset=-273.15), "kelvin"),
    (Unit("degF", 5 / 9, -160 / 9), "f fahrenheit"),
)
_FLOWS = _table(
    (Unit("m3/s"), "cms cumec cumecs m3/sec м3/с"),
    (Unit("L/s", 1e-3), "lps l/sec л/с"),
    (Unit("ft3/s", 0.3048**3), "cfs cusec cusecs"),
    (Unit("m3/h", 1 / 3600), ""),
    (Unit("m3/d", 1 / SECONDS_PER_DAY), ""),
    (Unit("ML/d", 1000 / SECONDS_PER_DAY), ""),
    (Unit("hm3/d", 1e6 / SECONDS_PER_DAY), "mcm/d"),
    (Unit("acre-ft/d", 43_560 * 0.3048**3 / SECONDS_PER_DAY), "af/d ac-ft/d acre-feet/d"),
)
FLOW_UNITS = {name: _FLOWS[key(name)].scale for name in ("m3/s", "L/s", "ft3/s")}
"""The commonest, each in m³/s."""
_LENGTHS = _table(
    (Unit("mm"), "millimeter millimeters millimetre millimetres kg/m2 l/m2 мм"),
    (Unit("cm", 10), ""),
    (Unit("m", 1000), "meter meters metre metres mofwaterequivalent"),
    (Unit("in", 25.4), "inch inches"),
)
_PER_DAY = {"d": 1, "h": 24, "s": SECONDS_PER_DAY}
_DEPTHS = {spelling: Unit(unit.name, unit.scale, summed=True, depth=True) for spelling, unit in _LENGTHS.items()} | {
    f"{spelling}/{time}": Unit(f"{unit.name}/{time}", unit.scale * count, depth=True)
    for spelling, unit in _LENGTHS.items()
    for time, count in _PER_DAY.items()
}
_DEPTH_EXAMPLES = "mm/d, mm/h, m/d or kg m-2 s-1 for rates; mm, m or in for the amount of each time step"
_KNOWN: dict[Quantity, tuple[dict[str, Unit], str]] = {
    "temperature": (_TEMPERATURES, "degC, K or degF"),
    "precipitation": (_DEPTHS, _DEPTH_EXAMPLES),
    "pet": (_DEPTHS, _DEPTH_EXAMPLES),
    "discharge": (_FLOWS | _DEPTHS, "m3/s, L/s, ft3/s, m3/h, m3/d, ML/d or mm/d"),
    "lai": (_table((Unit("m2/m2"), "1 - none")), "m2/m2"),
}


def find_unit(spelling: str, quantity: Quantity) -> Unit | None:
    """Any usual spelling, such as `kg m**-2 s**-1`, `m³ s⁻¹` or `mm/day`; `0.1 mm` is a tenth of the unit."""
    factor = re.match(r"\s*(0\.0*1|10+)\s*\*?(?=\s*[^\d\s])", spelling)
    plain = re.sub(r"[\^*·.{}]", "", key(spelling[factor.end() :] if factor else spelling)).replace("−", "-")
    plain = re.sub(r"(day|hour|hr|sec|[dhsm])-(\d)", r"/\1\2", plain)
    plain = re.sub(r"^(deg(rees?)?|°)(?=.)", "", plain)
    plain = re.sub(r"(/[dhs][a-z]*1?)(/m2)$", r"\2\1", plain)
    plain = re.sub(r"(?:/|per)(d|h|s)(?:ay|our|r|ec|econd)?1?$", r"/\1", plain)
    unit = _KNOWN[quantity][0].get(plain)
    if unit and factor:
        return evolve(unit, name=f"{factor[1]} {unit.name}", scale=unit.scale * float(factor[1]))
    return unit


def unit_of(spelling: str, quantity: Quantity) -> Unit:
    if unit := find_unit(spelling, quantity):
        return unit
    raise InputError(f"{spelling!r} is not a unit of {quantity}; declare unit as {_KNOWN[quantity][1]}")
