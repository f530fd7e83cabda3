"""The learned models as a manifest names them."""

from abc import ABC, abstractmethod
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from attrs import asdict, evolve, fields_dict, frozen

from hydrofw import Context, InputError, Training, option
from hydrofw_rnn.learner import Learner, fit_simulator
from hydrofw_rnn.lessons import Lesson
from hydrofw_rnn.network import Network, Shape
from hydrofw_rnn.recipe import ADJUSTMENTS, PRESETS, Activation, Loss, Preset, Recipe, Schedule, Variable, Weather
from hydrofw_rnn.ridge import solve
from hydrofw_rnn.search import Search
from hydrofw_rnn.startup import load_keras

# ruff: noqa: RUF009 (`setting` declares a field, as `option` does)


def setting(name: str, description: str, **limits: Any) -> Any:
    """An option that the preset decides unless the manifest does."""
    value = getattr(Recipe(), name)
    shown = ", ".join(value) if isinstance(value, tuple) else str(value).lower()
    return option(f"{description}. Unless a preset says otherwise: {shown}", None, **limits)


@frozen
class Learned(ABC):
    """The options that networks and ridge regression share."""

    members: tuple[str, ...] = option("Other models, whose flows and components become inputs", ())
    weather: Weather | None = setting("weather", "Whether to read the mean above each gauge, each source, or both")
    variables: tuple[Variable, ...] | None = setting("variables", "The weather variables to read")
    season: bool | None = setting("season", "Whether to read the time of year")
    stores: bool | None = setting("stores", "Whether to read rough snow, soil and delay stores, and scale with them")
    folds: int | None = setting(
        "folds", "Members that are averaged, each kept from other blocks of the record", minimum=1, maximum=20
    )

    def __attrs_post_init__(self) -> None:
        if self.variables == ():
            raise InputError('variables: the list is empty; name at least one, such as "precipitation"')

    def load(self, folder: Path) -> Learner:
        return Learner.load(folder)

    def _given(self) -> dict[str, Any]:
        options = asdict(self, recurse=False)
        return {name: value for name, value in options.items() if value is not None and name in fields_dict(Recipe)}

    @abstractmethod
    def _solve(self, lesson: Lesson, recipe: Recipe, context: Context) -> tuple[Network, str]:
        """The fitted committee, and a sentence on what was chosen."""

    def _fit(self, training: Training, recipe: Recipe, context: Context) -> Learner:
        def simulating(lesson: Lesson) -> Network:
            network, outcome = self._solve(lesson, recipe, context)
            context.note(f"After that rehearsal, on the real record: {outcome}" if lesson.start else outcome)
            return network

        def forecasting(lesson: Lesson) -> Network:
            return self._solve(lesson, recipe.for_forecasts, context)[0]

        learner = fit_simulator(training, recipe, simulating)
        if guessed := int((learner.doubt.min(axis=1) > 0.5).sum()):
            context.note(f"No discharge lies near {guessed} days of the year, on which it can only guess.")
        if recipe.folds == 1:
            context.note("With folds = 1 its bands rest on days that it was fitted on, and will be too narrow.")
        return learner.with_forecaster(training, context, recipe, forecasting) if context.horizon else learner


@frozen
class Ridge(Learned):
    """Ridge regression on the networks' inputs and their products with the flow: the cheap rival."""

    penalties: tuple[float, ...] = option(
        "L2 penalties, among which held-out days choose",
        (10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001),
        minimum=1e-9,
    )

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if not self.penalties:
            raise InputError("penalties: the list is empty; give at least one, such as [0.1]")

    def fit(self, training: Training, context: Context) -> Learner:
        return self._fit(evolve(training, rehearsal=None), Recipe(**self._given()), context)

    def _solve(self, lesson: Lesson, recipe: Recipe, context: Context) -> tuple[Network, str]:
        return solve(lesson, self.penalties)


@frozen
class Recurrent(Learned):
    kind: ClassVar[str]

    preset: Preset = option("Our recipe or a source study's; any other option overrides it", "default")
    layers: int | None = setting("layers", "Stacked recurrent layers", minimum=1, maximum=8)
    units: int | None = setting("units", "Units in each layer", minimum=1, maximum=1024)
    activation: Activation | None = setting("activation", "Applied to each layer's output")
    shortcut: bool | None = setting("shortcut", "Whether the output also reads the day's inputs directly")
    window: int | None = setting("window", "Length of a training sequence", unit="d", minimum=1, maximum=1500)
    scored_days: int | None = setting(
        "scored_days",
        "Days at the end of a sequence that enter the loss. With 1, as always in a BiLSTM, each day is predicted "
        "from its own window; with more, the state is carried from day to day",
        minimum=1,
    )
    loss: Loss | None = setting("loss", "nse and huber weigh gauges equally; mse and mae count errors in m³/s")
    l2: float | None = setting("l2", "Penalty on the squared input and output weights", minimum=0)
    dropout: float | None = setting("dropout", "Share of the last layer's outputs dropped", minimum=0, maximum=0.9)
    learning_rate: float | None = setting("learning_rate", "Adam's first rate", minimum=1e-6, maximum=1)
    schedule: Schedule | None = setting("schedule", "cosine ends at 0; exponential and inverse_time at a tenth")
    batch: int | None = setting("batch", "Sequences in a batch; 0 for all of them", minimum=0, maximum=10_000)
    epochs: int | None = setting("epochs", "Passes over the record; 0 suits the steps to its length", minimum=0)
    patience: int | None = setting(
        "patience", "Twentieths of the training with a worse held-out loss that end it; 0 for never", minimum=0
    )
    seeds: int | None = setting("seeds", "Networks for each fold, from different starts", minimum=1, maximum=20)
    per_lead: bool | None = setting("per_lead", "Whether each forecast lead has its own network")
    search: Search | None = option("Hyper-parameters to choose on validation data", None)

    @property
    def recipe(self) -> Recipe:
        return Recipe(**{**PRESETS[self.preset], **ADJUSTMENTS.get((self.preset, self.kind), {}), **self._given()})

    def warm_up(self) -> None:
        load_keras()

    def fit(self, training: Training, context: Context) -> Learner:
        recipe = self.recipe
        if self.search:
            recipe = self.search.best(recipe, training, context, partial(self._fit, context=Context(context.seed)))
        return self._fit(training, recipe, context)

    def _solve(self, lesson: Lesson, recipe: Recipe, context: Context) -> tuple[Network, str]:
        load_keras()
        from hydrofw_rnn.training import train

        both_ways = self.kind == "bilstm"
        shape = Shape(
            cell="lstm" if both_ways else self.kind,
            bidirectional=both_ways,
            layers=recipe.layers,
            units=recipe.units,
            activation=recipe.activation,
            shortcut=recipe.shortcut,
            window=recipe.window if both_ways or min(recipe.scored_days, recipe.window) == 1 else 0,
        )
        return train(lesson, shape, recipe, context.seed, context.progress)


@frozen
class SimpleRNN(Recurrent):
    """A plain recurrent network."""

    kind = "simple_rnn"


@frozen
class GRU(Recurrent):
    """A recurrent network of gated units."""

    kind = "gru"


@frozen
class LSTM(Recurrent):
    """A long short-term memory network."""

    kind = "lstm"


@frozen
class BiLSTM(Recurrent):
    """An LSTM that reads the days up to each prediction both forwards and backwards."""

    kind = "bilstm"
