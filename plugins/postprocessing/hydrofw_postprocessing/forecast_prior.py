"""How forecasts erred across basins, in years after their record. `benchmarks/forecasts.py prior` writes the file."""

import json
from functools import cache
from pathlib import Path

import numpy as np
from attrs import field, frozen

from hydrofw import Floats
from hydrofw_postprocessing.intervals import ErrorModel
from hydrofw_postprocessing.stored import restored

FILE = Path(__file__).with_name("forecast_prior.json")


@frozen(eq=False)
class LeadPrior:
    """At one lead, for a river whose mean simulated flow is 1 m³/s."""

    coefficients: Floats = field(converter=np.asarray)
    """Of the `update_predictors` that come from the gauge itself."""
    updated: ErrorModel
    without_gauge: ErrorModel


def lead_prior(weather: str, lead: int) -> LeadPrior:
    """Weather forecasts lie half way between unknown and observed weather. Longer leads take the longest learned."""
    priors = {name: each[min(lead, len(each)) - 1] for name, each in _shipped().items()}
    if weather in priors:
        return priors[weather]
    one, other = priors.values()
    return LeadPrior(
        (one.coefficients + other.coefficients) / 2,
        one.updated.blended(other.updated, 0.5),
        one.without_gauge.blended(other.without_gauge, 0.5),
    )


@cache
def _shipped() -> dict[str, list[LeadPrior]]:
    stored = json.loads(FILE.read_text(encoding="utf-8"))["weather"]
    return {name: restored(LeadPrior, leads) for name, leads in stored.items()}
