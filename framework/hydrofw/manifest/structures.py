"""The [reservoirs], [lakes], [abstractions] and [transfers] tables."""

import math
from collections.abc import Iterator
from datetime import date
from typing import Any, ClassVar

from attrs import fields, frozen

from hydrofw.contracts.errors import Problems
from hydrofw.contracts.options import option
from hydrofw.contracts.parameters import Setting
from hydrofw.io.columns import Series

Monthly = float | tuple[Setting, ...]
"""A number, a range [low, high] to calibrate, or twelve of either, from January."""
MONTHLY = "One number, a range to calibrate, or twelve of either."
TINY = 1e-6
LARGEST_HM3, LARGEST_FLOW = 1e6, 1e6
"""Above the largest reservoir, and the largest flood in m³/s."""
FLOW: dict[str, Any] = {"unit": "m³/s", "minimum": 0, "maximum": LARGEST_FLOW}
FLOW_TERMS = ("inflow", "release", "withdrawal", "evaporation", "shortfall")
"""Of a daily account, in m³/s."""


def by_month(value: Monthly) -> tuple[Setting, ...]:
    """Twelve settings, or one for the whole year."""
    return value if isinstance(value, tuple) and len(value) == 12 else (value,)  # type: ignore[return-value]


def ends(value: Monthly) -> tuple[float, float]:
    """The least and the most that it can be."""
    numbers = [end for each in by_month(value) for end in (each if isinstance(each, tuple) else (each,))]
    return min(numbers), max(numbers)


@frozen
class Structure:
    table: ClassVar[str]
    rule: ClassVar[dict[str, float]]
    """The options that may be calibrated, each with its value where it is not given."""
    records: ClassVar[dict[str, str]] = {}
    """The options that are recorded series, each with the option of the rule that it overrules."""
    terms: ClassVar[tuple[str, ...]]
    """Of its daily account."""

    at: str | None = option("The gauge or ungauged point just below it. Needed if the basin has several.", None)
    share: float = option("The share of that point's natural flow that reaches it.", 1.0, minimum=TINY, maximum=1)
    since: date | None = option("Its first day of operation; by default it was always there.", None)

    def __attrs_post_init__(self) -> None:
        Problems(self._misshapen()).raise_any()
        Problems(self._contradictions()).raise_any()

    def _misshapen(self) -> Iterator[str]:
        for name in self.rule:
            for each in by_month(value := getattr(self, name)):
                plain = isinstance(each, tuple) and not any(isinstance(end, tuple) for end in each)
                if isinstance(each, tuple) and not (plain and len(each) == 2 and each[0] <= each[1]):
                    yield f"{name}: found {list(value)}; give a number, a rising range [low, high], or twelve of either"

    def _contradictions(self) -> Iterator[str]:
        yield from ()

    def unit(self, name: str) -> str:
        return str(getattr(fields(type(self)), name).metadata["unit"])


@frozen
class Reservoir(Structure):
    """A dam. Each day it loses evaporation, releases the minimum, supplies the demand, and sheds what is too much."""

    table = "reservoirs"
    rule = {  # noqa: RUF012
        "capacity_hm3": 0.0,
        "dead_hm3": 0.0,
        "minimum_release": 0.0,
        "demand": 0.0,
        "hedging_hm3": 0.0,
        "rule_curve_hm3": LARGEST_HM3,
        "drawdown_days": 1.0,
        "maximum_release": LARGEST_FLOW,
    }
    records = {"release": "minimum_release", "withdrawal": "demand", "evaporation": ""}  # noqa: RUF012
    terms = ("storage", *FLOW_TERMS)

    capacity_hm3: Setting = option("Above this it spills.", unit="10⁶ m³", minimum=TINY, maximum=LARGEST_HM3)
    dead_hm3: Setting = option("The storage below its outlets.", 0.0, unit="10⁶ m³", minimum=0)
    initial_hm3: float | None = option(
        "As the warm-up starts. By default it is full, or empty if it was built later.", None, unit="10⁶ m³", minimum=0
    )
    area_km2: float = option("Its surface when full, which evaporates at the potential rate.", 0.0, minimum=0)
    minimum_release: Monthly | None = option(f"To the river, before any demand is met. {MONTHLY}", None, **FLOW)
    demand: Monthly | None = option(f"Drawn from the reservoir. {MONTHLY}", None, **FLOW)
    to: str | None = option("The point where what is drawn returns to a river; by default it leaves the basin.", None)
    hedging_hm3: Monthly | None = option(
        f"Below this storage the demand is cut in proportion to the live storage. {MONTHLY}",
        None,
        unit="10⁶ m³",
        minimum=0,
    )
    rule_curve_hm3: Monthly | None = option(
        f"The most that it is to hold on the first of a month. {MONTHLY}", None, unit="10⁶ m³", minimum=0
    )
    drawdown_days: Setting = option(
        "Storage above the rule curve is released over this time.", 1.0, unit="d", minimum=1
    )
    maximum_release: Monthly | None = option(
        f"The most that it releases to come down to the rule curve. {MONTHLY}", None, **FLOW
    )
    release: Series | None = option("The recorded outflow to the river, spills included.", None)
    withdrawal: Series | None = option("What was recorded as drawn from it.", None)
    evaporation: Series | None = option("As recorded: a flow, or a depth over `area_km2`.", None)

    def _contradictions(self) -> Iterator[str]:
        least, most = ends(self.capacity_hm3)
        for name, limit in {
            "initial_hm3": least,
            "dead_hm3": least,
            "hedging_hm3": most,
            "rule_curve_hm3": most,
        }.items():
            if (found := ends(getattr(self, name) or 0.0)[1]) > limit:
                yield f"{name}: found {found:g}, which is above the capacity; give at most {limit:g}"
        if ends(self.dead_hm3)[1] == least:
            yield f"dead_hm3: found {least:g}, which leaves no live storage; give less than the capacity"
        lowest, highest = (by_month(each) for each in (self.minimum_release or 0.0, self.maximum_release or math.inf))
        for low, high in zip(lowest * 12, highest * 12, strict=False):
            if ends(low)[0] > ends(high)[1]:
                yield f"minimum_release: found {ends(low)[0]:g}; give at most maximum_release, {ends(high)[1]:g}"


@frozen
class Lake(Structure):
    """A level pool that drains over a sill, as over a broad-crested weir."""

    table = "lakes"
    rule = {"area_km2": 0.0, "outlet_width_m": 0.0}  # noqa: RUF012
    terms = ("storage", "inflow", "release", "evaporation")

    area_km2: Setting = option("Its surface, which evaporates at the potential rate.", unit="km²", minimum=TINY)
    outlet_width_m: Setting = option("Of the sill. Give a range to calibrate it.", unit="m", minimum=TINY)


@frozen
class Abstraction(Structure):
    """An intake whose water leaves the basin or is consumed."""

    table = "abstractions"
    rule = {"demand": 0.0, "minimum_flow": 0.0}  # noqa: RUF012
    records = {"withdrawal": "demand"}  # noqa: RUF012
    terms = ("inflow", "release", "withdrawal", "shortfall")

    demand: Monthly | None = option(f"What it takes, if the river has it. {MONTHLY}", None, **FLOW)
    minimum_flow: Monthly = option(f"What the demand must leave in the river. {MONTHLY}", 0.0, **FLOW)
    withdrawal: Series | None = option("What was recorded as taken.", None)

    def _contradictions(self) -> Iterator[str]:
        if self.demand is None and not self.withdrawal:
            yield "demand: missing; give a demand in m³/s, or a recorded withdrawal"


@frozen
class Transfer(Abstraction):
    """A canal or tunnel to another point. Without `at`, its water comes from outside the basin."""

    table = "transfers"

    to: str = option("The point that it feeds, above any structures there; or its own, which it rejoins below them.")
