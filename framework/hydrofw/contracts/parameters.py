"""Model parameters, and the unit cube in which optimisers search for them."""

from collections.abc import Collection, Mapping
from functools import cached_property

import numpy as np
from attrs import evolve, frozen

from hydrofw.contracts.arrays import Bools, Floats
from hydrofw.contracts.errors import Problems, suggest

TAILS = 4
"""The degrees of freedom of the priors. Student's heavy tails let a record overrule one for an unusual basin."""

Setting = float | tuple[float, float]
"""What a user may say of a parameter: a fixed value, or a range to search."""
Prior = tuple[float, float]
"""A parameter's usual value, and how far from it most basins lie, as a share of the range."""


@frozen
class Parameter:
    """Declared once; validation, the search space, `hydrofw describe` and the docs derive from it."""

    name: str
    default: float
    range: tuple[float, float]
    """What is searched. Equal ends fix the parameter."""
    unit: str = ""
    description: str = ""
    symbol: str = ""
    log: bool = False
    """Whether it is searched on a logarithmic scale."""
    limits: tuple[float, float] = (-np.inf, np.inf)
    """The values for which the equations hold, and within which a user may move the range."""
    prior: Prior | None = None
    """Without one, a calibration takes all values in the range to be equally likely."""
    neutral: float | None = None
    """The value at which it does nothing, which it takes in a fit that was stored before the model had it."""

    @property
    def free(self) -> bool:
        return self.range[0] < self.range[1]

    def fixed(self, value: float | None = None) -> "Parameter":
        return self.set(self.default if value is None else value)

    def set(self, setting: Setting) -> "Parameter":
        low, high = setting if isinstance(setting, tuple) else (setting, setting)
        default = min(max(self.default, low), high)
        return evolve(self, range=(low, high), default=default, log=self.log and low > 0, prior=None)

    def at(self, position: Floats) -> Floats:
        """The values at positions from 0 to 1 along the range."""
        return _along(position, *self.range, self.log)

    def position(self, value: float) -> float:
        """The inverse of `at`, for a free parameter."""
        low, high = self.range
        return float(np.log(value / low) / np.log(high / low) if self.log else (value - low) / (high - low))


@frozen
class Space:
    """All of a model's parameters, free or fixed, in the order of the batched path's columns."""

    parameters: tuple[Parameter, ...]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.parameters)

    @property
    def free(self) -> tuple[Parameter, ...]:
        return tuple(parameter for parameter in self.parameters if parameter.free)

    @property
    def defaults(self) -> dict[str, float]:
        return {parameter.name: parameter.default for parameter in self.parameters}

    def members(self, points: Floats) -> Floats:
        """From [member, free parameter] in the unit cube to [member, parameter]."""
        default, low, high, log = self._table
        members, free = np.tile(default, (len(points), 1)), low < high
        members[:, free] = _along(points, low[free], high[free], log[free] > 0)
        return members

    @cached_property
    def _table(self) -> Floats:
        return np.reshape([(each.default, *each.range, each.log) for each in self.parameters], (-1, 4)).T.astype(float)

    def surprise(self, points: Floats) -> Floats:
        """[point] of the unit cube, summed over the parameters."""
        usual, spread = self._priors
        return np.asarray(surprise((points - usual) / spread).sum(axis=1))

    @cached_property
    def _priors(self) -> Floats:
        priors = [(p.position(p.prior[0]), p.prior[1]) if p.prior else (0, np.inf) for p in self.free]
        return np.reshape(priors, (-1, 2)).T

    def expecting(self, priors: Mapping[str, Prior], keep_defaults: Collection[str] = ()) -> "Space":
        """The space with priors on free parameters, whose usual values become defaults. A spread of 0 fixes one."""

        def expected(parameter: Parameter) -> Parameter:
            if not parameter.free or not (prior := priors.get(parameter.name)):
                return parameter
            default = parameter.default if parameter.name in keep_defaults else prior[0]
            return evolve(parameter, default=default, prior=prior) if prior[1] else parameter.fixed(default)

        return Space(tuple(map(expected, self.parameters)))

    def values(self, member: Floats) -> dict[str, float]:
        return dict(zip(self.names, member.tolist(), strict=True))

    def set(self, settings: Mapping[str, Setting]) -> "Space":
        """The space with the user's fixed values and ranges."""
        parameters, problems = dict(zip(self.names, self.parameters, strict=True)), Problems()
        for name, setting in settings.items():
            if name not in parameters:
                problems.append(f"parameters.{name}: no such parameter; {suggest(name, parameters)}")
                continue
            parameters[name] = parameter = parameters[name].set(setting)
            (low, high), (least, most) = parameter.range, parameter.limits
            if not least <= low <= high <= most:
                problems.append(
                    f"parameters.{name}: found {setting}; give a value, or a range [low, high], "
                    f"from {least:g} to {most:g} {parameter.unit}".rstrip()
                )
        problems.raise_any()
        return Space(tuple(parameters.values()))


def surprise(spreads: Floats) -> Floats:
    """−2·log of a prior's density so many spreads from its usual value, over its density there."""
    return (TAILS + 1) * np.log1p(spreads**2 / TAILS)


def _along(position: Floats, low: Floats | float, high: Floats | float, log: Bools | bool) -> Floats:
    ratio = np.where(log, high, 1) / np.where(log, low, 1)
    return np.clip(np.where(log, low * ratio**position, low + (high - low) * position), low, high)
