"""Priors on a process model's parameters as a function of a basin's attributes. `hydrofw train` learns them."""

from collections.abc import Collection, Mapping
from typing import Any

import attrs
import numpy as np
from attrs import evolve, field, frozen
from numpy.typing import NDArray

from hydrofw.contracts.arrays import Bools, Floats
from hydrofw.contracts.basin import Basin
from hydrofw.contracts.errors import InputError
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.parameters import Parameter, Prior, Priors, Space
from hydrofw.physics.attributes import Attributes
from hydrofw.physics.parameters import USUAL_GRADIENT

FORMAT = 1
"""It rises whenever the predictors or the basis change, since earlier files then mean something else."""
PREDICTORS = 15
LENGTH_SCALE = 3.5
"""Of the Gaussian kernel, in standard deviations of the predictors. Chosen by cross-validation."""
WIDENING = 2.0
"""How many times the variance of the centres is added for a basin wholly unlike the training basins."""
LARGEST = 1000
"""No sound file has a larger number, other than in its ranges."""


def predictors(attributes: Attributes) -> Floats:
    """[gauge, PREDICTORS], each transformed so that it spreads about evenly among basins."""
    gain = 1 + USUAL_GRADIENT * attributes.height_above_precipitation / 100
    precipitation, relief = attributes.precipitation * np.maximum(gain, 0) + 0.1, attributes.relief + 50
    return np.column_stack(
        [
            np.log(attributes.area),
            np.sqrt(np.maximum(attributes.elevation, 0)) / 10,
            np.log(relief),
            np.log(relief / np.sqrt(attributes.area)),
            np.sqrt(attributes.glacier_fraction) * 5,
            np.log(precipitation),
            attributes.temperature / 5,
            attributes.temperature_range / 5,
            np.log((attributes.pet + 0.1) / precipitation),
            attributes.snow_fraction * 3,
            attributes.seasonality,
            np.log(attributes.precipitation_variability + 0.1) * 2,
            attributes.wet_days * 3,
            attributes.reanalysis,
            attributes.height_above_precipitation / 2000,
        ]
    )


@frozen(eq=False)
class Basis:
    """Gaussian kernels around typical basins, scaled so that they approximate a Gaussian process (Nyström's method)."""

    lowest: Floats = field(metadata={"axes": [PREDICTORS]})
    highest: Floats = field(metadata={"axes": [PREDICTORS]})
    deviation: Floats = field(metadata={"axes": [PREDICTORS]})
    knots: Floats = field(metadata={"axes": ["knot", PREDICTORS]})

    def __call__(self, values: Floats) -> Floats:
        """[basin, knot] from the predictors, held within the training range. Far from every knot it is zero."""
        return self._whitened(np.clip(values, self.lowest, self.highest))

    def novelty(self, values: Floats) -> Floats:
        """[basin] from 0 at a knot to 1 far from all of them."""
        return np.asarray(1 - (self._whitened(values) ** 2).sum(axis=1))

    def _whitened(self, values: Floats) -> Floats:
        root = np.linalg.cholesky(self._kernel(self.knots) + 1e-6 * np.eye(len(self.knots)))
        return np.asarray(np.linalg.solve(root, self._kernel(values).T).T)

    def _kernel(self, values: Floats) -> Floats:
        distance = (values[:, None] - self.knots) / (LENGTH_SCALE * self.deviation)
        return np.asarray(np.exp(-(distance**2).sum(axis=2) / 2))


@frozen(eq=False)
class RegionalPriors:
    """Centres, spreads and covariances are of positions along the `ranges`, from 0 to 1."""

    basis: Basis
    names: NDArray[np.str_] = field(metadata={"axes": ["parameter"]})
    ranges: Floats = field(metadata={"axes": ["parameter", 2]})
    log: Bools = field(metadata={"axes": ["parameter"]})
    intercept: Floats = field(metadata={"axes": ["parameter"]})
    weights: Floats = field(metadata={"axes": ["knot", "parameter"]})
    """With the intercept, they turn the basis into the logits of the centres."""
    covariance: Floats = field(metadata={"axes": [2, "parameter", "parameter"]})
    """The priors' scale matrix, for gauged and for modelled weather."""
    mean: Floats = field(metadata={"axes": ["parameter"]})
    variance: Floats = field(metadata={"axes": ["parameter"]})
    """Like the mean, of the centres among the training basins."""

    def priors(self, space: Space, basin: Basin | None = None, forcing: Forcing | None = None) -> Priors:
        """For the basin above its outlet or, without one, for any basin."""
        centre, covariance = self.mean, self.covariance.mean(axis=0) + np.diag(self.variance)
        if basin and forcing:
            values = predictors(Attributes.of(basin, forcing)[[basin.gauge_area.argmax()]])
            centre = (1 + np.tanh((self.intercept + self.basis(values)[0] @ self.weights) / 2)) / 2
            widening = WIDENING * self.basis.novelty(values)[0] * self.variance
            covariance = self.covariance[int(forcing.reanalysis)] + np.diag(widening)
        names, spread = self.names.tolist(), np.sqrt(np.diag(covariance))
        correlation, own = covariance / np.outer(spread, spread), {each.name: each for each in space.free}
        found = {}
        for at, name in enumerate(names):
            trained = Parameter(name, 0, tuple(self.ranges[at]), log=bool(self.log[at]))
            value, used = float(trained.at(centre[at])), own.get(name, trained)
            stretch = 1.0 if used.overridden else _stretch(trained, used)
            value = min(max(value, used.range[0]), used.range[1])
            found[name] = Prior(centre=value, spread=float(spread[at] * stretch), as_default=basin is not None)
        pairs = {name: dict(zip(names, correlation[at, :at].tolist(), strict=False)) for at, name in enumerate(names)}
        return Priors(parameters=found, correlations=pairs)

    def only(self, names: Collection[str]) -> "RegionalPriors":
        """The marginal distribution of those parameters that are among these."""
        kept = np.flatnonzero([name in names for name in self.names])
        rows = {name: getattr(self, name)[kept] for name in ("names", "ranges", "log", "intercept", "mean", "variance")}
        return evolve(self, weights=self.weights[:, kept], covariance=self.covariance[:, kept][:, :, kept], **rows)

    def arrays(self) -> dict[str, NDArray[Any]]:
        own = attrs.asdict(self, recurse=False)
        return {"format": np.array(FORMAT), **attrs.asdict(own.pop("basis")), **own}

    @classmethod
    def of(cls, arrays: Mapping[str, NDArray[Any]]) -> "RegionalPriors":
        """The inverse of `arrays`, for a file that anyone may have written."""
        if not np.array_equal(arrays.get("format", 0), FORMAT) or "names" not in arrays:
            raise InputError(f"these are not a process model's priors of format {FORMAT}; `hydrofw train` makes them")
        sizes = {"parameter": arrays["names"].size, "knot": np.size(arrays.get("knots", ())) // PREDICTORS}
        if not all(0 < size <= 1000 for size in sizes.values()):
            raise InputError("it must have from 1 to 1,000 parameters and knots; `hydrofw train` makes the file anew")
        basis, own = attrs.fields(Basis), attrs.fields(cls)[1:]
        for each in (*basis, *own):
            shape = tuple(sizes.get(axis, axis) for axis in each.metadata["axes"])
            found, kind = arrays.get(each.name, np.empty(0)), {"names": "U", "log": "b"}.get(each.name, "f")
            largest = 1e30 if each.name == "ranges" else LARGEST
            if found.shape != shape or found.dtype.kind != kind or (kind == "f" and not (abs(found) < largest).all()):
                raise InputError(f"{each.name!r} is not {shape} sound values; `hydrofw train` makes the file anew")
        priors = cls(Basis(*(arrays[each.name] for each in basis)), *(arrays[each.name] for each in own))
        (low, high), scales = priors.ranges.T, (np.linalg.eigvalsh(priors.covariance), priors.basis.deviation)
        positive = np.concatenate([*scales, high - low, low[priors.log], priors.variance + 1e-12], axis=None)
        if positive.min() <= 1e-13:
            raise InputError("a spread or a range is not positive; `hydrofw train` makes the file anew")
        return priors


def _stretch(trained: Parameter, used: Parameter) -> float:
    """The width of the range in training over that of today's."""
    if trained.log != used.log:
        raise InputError(f"parameters.{used.name}: its scale has changed since these priors were learned; train again")
    return used.position(trained.range[1]) - used.position(trained.range[0])
