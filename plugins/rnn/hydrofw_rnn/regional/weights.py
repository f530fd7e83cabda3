"""What training across basins gives, and the file that holds it."""

from collections.abc import Mapping
from pathlib import Path

import attrs
import numpy as np
from attrs import frozen

from hydrofw import Arrays, Floats, InputError
from hydrofw.io import read_arrays
from hydrofw_rnn.regional import equations
from hydrofw_rnn.regional.statics import STATICS, Scaler

SHIPPED = Path(__file__).with_name("weights.npz")
FORMAT = 1
"""It rises whenever the stores, the inputs or the equations change, since earlier weights then mean something else."""
LARGEST = 100
"""Of the weights and the intervals' factors. Trained ones lie below 10."""


@frozen(eq=False)
class Pretrained:
    weights: Mapping[str, Floats]
    """Each is [network, rows, columns]."""
    scaler: Scaler
    code_covariance: Floats
    """[network, 1 + CODE, 1 + CODE] mean products, among the training basins, of being regulated and of the code."""
    widening: Floats
    """[2, record] rising numbers of days with discharge, and the factor on the interval's reach with each."""

    def arrays(self) -> Arrays:
        own = {"format": np.array(FORMAT), "code_covariance": self.code_covariance, "widening": self.widening}
        return {**self.weights, **attrs.asdict(self.scaler), **own}

    @classmethod
    def of(cls, arrays: Arrays) -> "Pretrained":
        weights = {name: arrays[name].astype(np.float32) for name in equations.shapes(1)}
        scaler = Scaler(*(arrays[name] for name in attrs.fields_dict(Scaler)))
        return cls(weights, scaler, arrays["code_covariance"], arrays["widening"])

    @classmethod
    def read(cls, file: Path) -> "Pretrained":
        arrays = read_arrays(file)
        if not np.array_equal(arrays.get("format", 0), FORMAT):
            raise InputError(f"{file}: these are not regional weights of format {FORMAT}; `hydrofw train` makes them")
        networks, units = (*np.shape(arrays.get("recurrent", 0)), 0, 0)[:2]
        wanted: dict[str, tuple[int, ...]] = {
            **{name: (max(networks, 1), *shape) for name, shape in equations.shapes(units).items()},
            **dict.fromkeys(attrs.fields_dict(Scaler), (len(STATICS),)),
            "code_covariance": (networks, equations.CODE + 1, equations.CODE + 1),
            "widening": (2, max(np.size(arrays.get("widening", 0)) // 2, 1)),
        }
        for name, shape in wanted.items():
            array = arrays.get(name, np.empty(0))
            if array.shape != shape or array.dtype.kind != "f" or not np.isfinite(array).all():
                raise InputError(f"{file}: {name!r} is not {shape} finite numbers; `hydrofw train` makes the file anew")
        found = cls.of(arrays)
        largest = max(
            np.abs(each).max() for each in (*found.weights.values(), found.code_covariance, found.widening[1])
        )
        ranges = found.scaler.highest - found.scaler.lowest
        if largest > LARGEST or ranges.min() < 0 or min(found.scaler.deviation.min(), found.widening[1].min()) < 0.01:
            raise InputError(f"{file}: it holds numbers that no training gives; `hydrofw train` makes the file anew")
        return found
