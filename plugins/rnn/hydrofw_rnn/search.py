"""Hyper-parameter search, judged on days that no candidate learned from."""

import itertools
import math
from collections.abc import Callable
from typing import Any, Literal, cast

import numpy as np
from attrs import asdict, evolve, frozen

from hydrofw import Context, Floats, InputError, LearnedModel, Training, option
from hydrofw_rnn.recipe import Activation, Loss, Schedule

MOST_TRIALS = 1000


@frozen
class HyperparameterSearch:
    """The values to try. A grid tries every combination; optuna samples numbers between the least and the greatest."""

    method: Literal["grid", "optuna"] = option("How candidates are chosen", "grid")
    trials: int = option("Candidates that optuna tries", 20, minimum=1, maximum=MOST_TRIALS)
    layers: tuple[int, ...] = option("Numbers of layers", (), minimum=1, maximum=8)
    units: tuple[int, ...] = option("Units in each layer", (), minimum=1, maximum=1024)
    window: tuple[int, ...] = option("Sequence lengths", (), unit="d", minimum=1, maximum=1500)
    batch: tuple[int, ...] = option("Sequences in a batch", (), minimum=1)
    epochs: tuple[int, ...] = option("Passes over the record", (), minimum=1)
    dropout: tuple[float, ...] = option("Dropout rates", (), minimum=0, maximum=0.9)
    l2: tuple[float, ...] = option("L2 penalties", (), minimum=0)
    learning_rate: tuple[float, ...] = option("Learning rates", (), minimum=1e-6, maximum=1)
    activation: tuple[Activation, ...] = option("Activations", ())
    schedule: tuple[Schedule, ...] = option("Learning-rate schedules", ())
    loss: tuple[Loss, ...] = option("Losses", ())

    def __attrs_post_init__(self) -> None:
        if not self.space:
            raise InputError("there is nothing to search; list the values to try, such as units = [16, 32]")
        if self.count > MOST_TRIALS:
            raise InputError(f'the grid has {self.count} points, and {MOST_TRIALS} is the most; use method = "optuna"')

    @property
    def space(self) -> dict[str, tuple[Any, ...]]:
        return {name: each for name, each in asdict(self, recurse=False).items() if isinstance(each, tuple) and each}

    @property
    def count(self) -> int:
        return math.prod(map(len, self.space.values())) if self.method == "grid" else self.trials

    def best(self, model: Any, training: Training, context: Context) -> LearnedModel:
        """The learned model with the values that did best."""
        split, where = _with_validation(training)
        tried: list[tuple[float, dict[str, Any]]] = []

        def judge(values: dict[str, Any]) -> float:
            predicted = evolve(model, **values).fit(split, Context(context.seed)).predict(split.inputs).discharge
            tried.append((_unexplained(split.validation, predicted), values))
            context.progress(len(tried), self.count, f"search: best NSE {1 - min(loss for loss, _ in tried):.3f}")
            return tried[-1][0]

        if self.method == "grid":
            for values in itertools.product(*self.space.values()):
                judge(dict(zip(self.space, values, strict=True)))
        else:
            self._sample(judge, context.seed)
        loss, chosen = min(tried, key=lambda trial: trial[0])
        settings = ", ".join(f"{key} = {each:{'' if isinstance(each, str) else '.4g'}}" for key, each in chosen.items())
        context.note(f"Of {len(tried)} candidates, {settings} did best on {where} (NSE {1 - loss:.3f}).")
        return cast(LearnedModel, evolve(model, **chosen))

    def _sample(self, judge: Callable[[dict[str, Any]], float], seed: int) -> None:
        try:
            import optuna
        except ImportError:
            raise InputError('search.method = "optuna" needs optuna: install hydrofw as ".[search]"') from None

        def draw(trial: optuna.Trial, name: str, values: tuple[Any, ...]) -> Any:
            if isinstance(values[0], str):
                return trial.suggest_categorical(name, values)
            suggest = trial.suggest_int if isinstance(values[0], int) else trial.suggest_float
            return suggest(name, min(values), max(values), log=min(values) > 0)

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed % 2**32)).optimize(
            lambda trial: judge({name: draw(trial, name, each) for name, each in self.space.items()}), self.trials
        )


def _with_validation(training: Training) -> tuple[Training, str]:
    if (np.isfinite(training.validation).any(axis=0) & np.isfinite(training.target).any(axis=0)).any():
        return training, "the validation period"
    seen = np.isfinite(training.target).cumsum(axis=0)
    late = seen > 0.75 * seen[-1]
    target, validation = np.where(late, np.nan, training.target), np.where(late, training.target, np.nan)
    return evolve(training, target=target, validation=validation), "the last quarter of the calibration record"


def _unexplained(observed: Floats, predicted: Floats) -> float:
    """1 − NSE, as a mean over the gauges."""
    pairs = [
        (seen[known], made[known])
        for seen, made in zip(observed.T, predicted.T, strict=True)
        if (known := np.isfinite(seen - made)).any()
    ]
    return float(np.mean([np.mean((made - seen) ** 2) / max(seen.var(), 1e-12) for seen, made in pairs] or [np.inf]))
