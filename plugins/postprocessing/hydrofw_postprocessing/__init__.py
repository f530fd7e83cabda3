"""Error updating, reconciling along the river, and prediction intervals."""

from collections.abc import Mapping
from typing import Any

from attrs import frozen

from hydrofw import Floats, PostProcessor, Prediction, RawOutput, hookimpl
from hydrofw_postprocessing.stored import as_stored, restored


@frozen
class Regression:
    """Corrects forecasts by the gauge's recent errors, and takes intervals from past errors here and across basins."""

    def fit(self, raw: RawOutput, observed: Floats, parameters: int) -> Mapping[str, Any]:
        return as_stored(_errors_of(raw).of(raw, observed, parameters))

    def apply(self, fitted: Mapping[str, Any], raw: RawOutput) -> Prediction:
        prediction: Prediction = restored(_errors_of(raw), fitted).apply(raw)
        return prediction


def _errors_of(raw: RawOutput) -> Any:
    from hydrofw_postprocessing import forecasts, simulations

    return simulations.SimulationErrors if raw.issues is None else forecasts.ForecastErrors


@hookimpl
def hydrofw_postprocessors() -> dict[str, type[PostProcessor]]:
    return {"regression": Regression}
