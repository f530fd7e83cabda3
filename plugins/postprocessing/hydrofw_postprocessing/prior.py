"""How simulations erred across many basins, by length of record. benchmarks/recommended.py writes prior.json."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from attrs import field, frozen

from hydrofw import Floats, by_gaugings

FILE = Path(__file__).with_name("prior.json")


@frozen(eq=False)
class ErrorPrior:
    """Of errors in the logarithm of flow, on later years, in basins with one length of record."""

    weights: Floats = field(converter=np.asarray)
    """The error's scale per unit of each of the `scale_predictors`."""
    ratios: Floats = field(converter=np.asarray)
    """[class of flow, LEVELS] quantiles of the error over its scale."""
    widening: Floats = field(converter=np.asarray)
    """The factor on the interval that gave the median basin its coverage."""
    lasting: Floats = field(converter=np.asarray)
    """[class, class] the covariance, between basins, of the errors' mean normal score."""
    slow_share: Floats = field(converter=np.asarray)
    """The share of the remaining variance that persists for a season."""
    decay: Floats = field(converter=np.asarray)
    """The rate at which the rest is forgotten, per day: in steady flow, and per unit of change in log flow."""

    @classmethod
    def of(cls, gaugings: float) -> "ErrorPrior":
        lengths, errors = shipped()["gaugings"], shipped()["errors"]
        return cls(**{name: by_gaugings(gaugings, lengths, each) for name, each in errors.items()})


@cache
def shipped() -> Mapping[str, Any]:
    return dict(json.loads(FILE.read_text(encoding="utf-8")))
