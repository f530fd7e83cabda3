"""How a network is built and trained: our defaults, and the recipes of the two source studies."""

from collections.abc import Mapping
from typing import Any, Literal

from attrs import evolve, frozen

Activation = Literal["linear", "tanh", "relu", "leaky_relu"]
Loss = Literal["nse", "mse", "mae", "huber"]
Schedule = Literal["constant", "cosine", "exponential", "inverse_time"]
Weather = Literal["mean", "stations", "both"]
Variable = Literal["precipitation", "temperature", "pet", "lai"]
Preset = Literal["default", "jinsha", "marsyangdi", "marsyangdi_residual"]


@frozen(kw_only=True)
class Recipe:
    weather: Weather = "mean"
    variables: tuple[Variable, ...] = ("precipitation", "temperature", "pet")
    season: bool = True
    stores: bool = True
    layers: int = 1
    units: int = 16
    activation: Activation = "linear"
    shortcut: bool = False
    window: int = 32
    scored_days: int = 24
    loss: Loss = "huber"
    l2: float = 1e-3
    dropout: float = 0.2
    learning_rate: float = 0.02
    schedule: Schedule = "cosine"
    batch: int = 16
    epochs: int = 0
    patience: int = 6
    folds: int = 5
    seeds: int = 1
    per_lead: bool = False
    steps: int = 300
    """For ten years at one gauge, when no epochs are given. Shorter records get somewhat fewer, longer ones more."""

    @property
    def for_forecasts(self) -> "Recipe":
        """What is left after a linear forecast is mostly noise, so it is learned gently, unless epochs are given.

        That noise is skewed, so a robust loss would forecast too low.
        """
        if self.epochs:
            return self
        loss = "nse" if self.loss == "huber" else self.loss
        return evolve(self, steps=self.steps // 3, learning_rate=self.learning_rate / 2, l2=self.l2 * 15, loss=loss)


_STUDY: Mapping[str, Any] = {
    "weather": "stations",
    "variables": ("precipitation", "temperature"),
    "season": False,
    "stores": False,
    "shortcut": False,
    "loss": "nse",
    "l2": 0.0,
    "dropout": 0.0,
    "patience": 0,
    "folds": 1,
}
_MARSYANGDI = {
    **_STUDY,
    "window": 365,
    "scored_days": 365,
    "batch": 0,
    "epochs": 100,
    "learning_rate": 0.01,
    "schedule": "exponential",
}

PRESETS: Mapping[str, Mapping[str, Any]] = {
    "default": {},
    "jinsha": {
        **_STUDY,
        "layers": 2,
        "units": 60,
        "activation": "leaky_relu",
        "l2": 0.01,
        "window": 60,
        "scored_days": 1,
        "learning_rate": 0.002,
        "schedule": "constant",
        "batch": 64,
        "epochs": 100,
        "per_lead": True,
    },
    "marsyangdi": {**_MARSYANGDI, "units": 128, "loss": "mae"},
    "marsyangdi_residual": {**_MARSYANGDI, "units": 64, "dropout": 0.4, "loss": "mae"},
}
ADJUSTMENTS: Mapping[tuple[str, str], Mapping[str, Any]] = {
    ("marsyangdi", "simple_rnn"): {"units": 32},
    ("default", "bilstm"): {"window": 8, "batch": 64},
}
"""Where a preset differs for one kind of network."""
