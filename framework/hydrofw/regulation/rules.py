"""The numbers of the structures' rules. Those given as ranges are parameters, named as `dam.demand_jan`."""

from collections.abc import Mapping

import numpy as np
from attrs import frozen

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.parameters import Parameter
from hydrofw.contracts.period import MONTHS
from hydrofw.manifest.structures import Structure, by_month

WIDE_RANGE = 20
"""A range whose ends differ by this factor is searched on a logarithmic scale."""


@frozen(eq=False)
class Rule:
    numbers: Floats
    """[month, option], with the middle of each range."""
    ranges: tuple[tuple[Parameter, slice, int], ...]
    """Each parameter, with the months and the option that it sets."""

    @classmethod
    def of(cls, name: str, structure: Structure) -> "Rule":
        numbers, ranges = np.tile([*structure.rule.values()], (12, 1)), []
        for column, option in enumerate(structure.rule):
            settings = () if (value := getattr(structure, option)) is None else by_month(value)
            for at, setting in enumerate(settings):
                months, suffix = (slice(None), "") if len(settings) == 1 else (slice(at, at + 1), f"_{MONTHS[at]}")
                if isinstance(setting, tuple):
                    parameter = _parameter(f"{name}.{option}{suffix}", setting, structure.unit(option))
                    ranges.append((parameter, months, column))
                numbers[months, column] = ranges[-1][0].default if isinstance(setting, tuple) else setting
        return cls(numbers, tuple(ranges))

    def table(self, values: Mapping[str, Floats | float], members: int) -> Floats:
        """[member, month, option] from the parameters' [member] values."""
        table = np.tile(self.numbers, (members, 1, 1))
        for parameter, months, column in self.ranges:
            table[:, months, column] = np.reshape(values.get(parameter.name, parameter.default), (-1, 1))
        return table


def _parameter(name: str, ends: tuple[float, float], unit: str) -> Parameter:
    low, high = ends
    log = 0 < WIDE_RANGE * low <= high
    middle = (low * high) ** 0.5 if log else (low + high) / 2
    return Parameter(name, middle, ends, unit, "Of a structure's rule.", log=log)
