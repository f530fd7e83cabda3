"""Training a committee as one Keras model. This is the only module that imports Keras."""

import math
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import keras
import numpy as np
from cachetools import LRUCache, cached
from keras import ops

from hydrofw import Floats, InputError, Progress, digest
from hydrofw_rnn.batches import Batch, Tiling
from hydrofw_rnn.cells import CELLS, Tensor
from hydrofw_rnn.lessons import TOLERANCE, Lesson
from hydrofw_rnn.network import Network, Shape
from hydrofw_rnn.recipe import Recipe
from hydrofw_rnn.ridge import constant_factors

FINE_TUNING = 0.3
"""The share of the learning rate with which a rehearsed committee goes on."""
CHECKS = 20
"""How often in a training the held-out days are scored."""
SPREAD_POWERS = {"mse": 2, "mae": 1}
"""These losses count errors in m³/s; the others in each gauge's standard units."""

LOSSES: Mapping[str, Callable[[Tensor], Tensor]] = {
    "nse": lambda error: error * error,
    "mse": lambda error: error * error,
    "mae": lambda error: abs(error),
    "huber": lambda error: 2 * ((1 + error * error) ** 0.5 - 1),
}
SCHEDULES: Mapping[str, Callable[[float], float]] = {
    "constant": lambda done: 1.0,
    "cosine": lambda done: (1 + math.cos(math.pi * done)) / 2,
    "exponential": lambda done: 0.1**done,
    "inverse_time": lambda done: 1 / (1 + 9 * done),
}


class MemberCell(keras.layers.Layer):  # type: ignore[misc]
    """One layer of every member. Keras takes the members for its batch, and the sequences lie on a further axis."""

    def __init__(self, shape: Shape, parts: Sequence[Tensor]) -> None:
        super().__init__()
        self.cell, self.parts = shape.cell, list(parts)
        self.state_size = [shape.units] * CELLS[shape.cell].states

    def call(self, inputs: Tensor, state: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
        kernel, recurrent, bias = self.parts
        after = CELLS[self.cell].step(ops, inputs @ kernel + bias, recurrent, state)
        return after[0], after


class Committee(keras.Model):  # type: ignore[misc]
    """From inputs [day, sequence, input] and carriers to predictions [member, scored day, sequence, output]."""

    def __init__(self, shape: Shape, sizes: Mapping[str, tuple[int, ...]], recipe: Recipe) -> None:
        super().__init__()
        self.shape, self.recipe = shape, recipe
        self.named = {name: self.add_weight(size, "zeros") for name, size in sizes.items()}
        layers = [f"{direction}{layer}" for layer in range(self.shape.layers) for direction in self.shape.directions]
        self.sweeps = {
            layer: keras.layers.RNN(
                MemberCell(self.shape, [self.named[f"{layer}_{part}"] for part in ("kernel", "recurrent", "bias")]),
                return_sequences=True,
            )
            for layer in layers
        }
        self.dropout = keras.layers.Dropout(recipe.dropout, seed=0)
        self.built = True
        self.compile(keras.optimizers.Adam(recipe.learning_rate), jit_compile=False)

    def restart(self, network: Network, seed: int) -> None:
        """Take these weights, and forget all earlier training."""
        for name, value in network.weights.items():
            self.named[name].assign(value)
        for variable in self.dropout.variables:
            variable.assign([seed, 0])
        for variable in self.optimizer.variables:
            variable.assign(np.zeros(variable.shape))

    def call(self, batch: Sequence[Tensor], training: bool = False) -> Tensor:
        inputs, carriers = batch
        members, (days, sequences, outputs, _) = self.named["output"].shape[0], carriers.shape
        empty = [ops.zeros((members, sequences, self.shape.units))] * CELLS[self.shape.cell].states
        hidden = self.shape.encode(
            ops,
            lambda name, values: self.sweeps[name](values, initial_state=empty),
            ops.broadcast_to(inputs, (members, *inputs.shape)),
        )
        hidden = ops.reshape(self.dropout(hidden[:, -days:], training=training), (members, days * sequences, -1))
        factors = hidden @ self.named["output"] + self.named["output_bias"]
        if self.shape.shortcut:
            factors += ops.reshape(inputs[-days:], (1, days * sequences, -1)) @ self.named["shortcut"]
        return ops.sum(ops.reshape(factors, (members, days, sequences, outputs, -1)) * carriers, axis=-1)

    def compute_loss(self, x: Any, y: Tensor, y_pred: Tensor, sample_weight: Tensor, training: bool = True) -> Tensor:
        """The sum of the members' losses, so that each is trained as if it were alone."""
        penalised = [each for name, each in self.named.items() if name.endswith(("kernel", "shortcut", "output"))]
        penalty = self.recipe.l2 * sum(ops.sum(ops.square(each)) for each in penalised)
        return ops.sum(sample_weight * LOSSES[self.recipe.loss](y_pred - y)) + penalty

    def network(self) -> Network:
        return Network(self.shape, {name: ops.convert_to_numpy(each) for name, each in self.named.items()})


@cached(LRUCache(6), digest)
def _compiled(
    shape: Shape, sizes: Mapping[str, tuple[int, ...]], recipe: Recipe, *batch_and_thread: object
) -> Committee:
    """Tracing a committee takes as long as training it, so like problems share one."""
    return Committee(shape, sizes, recipe)


def train(lesson: Lesson, shape: Shape, recipe: Recipe, seed: int, progress: Progress) -> tuple[Network, str]:
    """The trained committee, and how its training ended, in words.

    All members stop at the same step: chosen one by one, the steps would flatter their out-of-sample errors.
    """
    random = np.random.default_rng(seed)
    weights = dict(lesson.start.weights) if lesson.start else _initial_weights(lesson, shape, random)
    emphasis = np.nan_to_num(lesson.spread)[:, None] ** SPREAD_POWERS.get(recipe.loss, 0)
    if lesson.linear_start:
        factors, left = constant_factors(lesson)
        weights["output_bias"], emphasis = factors.reshape(len(factors), 1, -1), emphasis / np.maximum(left, 1e-6)
    scored = 1 if shape.window else min(recipe.scored_days, recipe.window)
    learned, checked = (Tiling(wanted, recipe.window, scored) for wanted in (lesson.learned, lesson.checked))
    stopping = bool(recipe.patience and lesson.checked.any())
    held_out = checked.by_member(lesson, emphasis) if stopping else None
    sizes, sequences = {name: each.shape for name, each in weights.items()}, recipe.batch or learned.tiles().shape[1]
    model = _compiled(shape, sizes, recipe, sequences, lesson.carriers.shape[2:], threading.get_ident())
    model.restart(Network(shape, weights), int(random.integers(2**31)))
    steps = _steps(learned, recipe)
    every = math.ceil(steps / CHECKS)
    best, kept, tolerance = model.network(), 0, 1 if lesson.linear_start else TOLERANCE
    lowest = _loss(best, held_out, recipe) if held_out and (lesson.linear_start or lesson.start) else math.inf
    for step, tiles in zip(range(1, steps + 1), learned.shuffled(recipe.batch, random), strict=False):
        model.optimizer.learning_rate = (
            recipe.learning_rate * (FINE_TUNING if lesson.start else 1) * SCHEDULES[recipe.schedule]((step - 1) / steps)
        )
        batch = learned.batch(lesson, tiles, emphasis)
        if not np.isfinite(model.train_on_batch((batch.inputs, batch.carriers), batch.target, batch.weights)):
            raise InputError(f"training diverged at a learning_rate of {recipe.learning_rate:g}; try a tenth of it")
        if step % every and step < steps:
            continue
        network = model.network()
        loss = _loss(network, held_out, recipe) if held_out else 0.0
        progress(step, steps, f"held-out loss {loss:.3f}" if stopping else "")
        if loss <= tolerance * lowest:
            best, lowest, kept = network, min(loss, lowest), step
        elif step - kept >= recipe.patience * every:
            break
    members = len(lesson.learned)
    ending = "" if kept == steps else f" of {steps}, since more did worse on held-out days"
    return best, f"{members} network{'s' * (members > 1)} trained for {kept} steps{ending}."


def _steps(learned: Tiling, recipe: Recipe) -> int:
    if recipe.epochs:
        return recipe.epochs * (math.ceil(learned.tiles().shape[1] / recipe.batch) if recipe.batch else 1)
    years = learned.wanted.any(axis=(0, 3)).sum() / 365
    return round(recipe.steps * min(years / 10, 4) ** 0.3)


def _loss(network: Network, batches: Mapping[int, Batch], recipe: Recipe) -> float:
    """The members' mean, each on its own batch."""
    total = 0.0
    for member, batch in batches.items():
        factors = network.member(member).sequences(batch.inputs)[0, -len(batch.target) :].reshape(batch.carriers.shape)
        total += float(np.sum(batch.weights * LOSSES[recipe.loss]((factors * batch.carriers).sum(-1) - batch.target)))
    return total / len(batches)


def _initial_weights(lesson: Lesson, shape: Shape, random: np.random.Generator) -> dict[str, Floats]:
    """Glorot-uniform kernels and orthogonal recurrent weights, as in Keras's own layers; the output starts at zero."""
    members, inputs = len(lesson.learned), lesson.inputs.shape[-1]
    outputs, biases = math.prod(lesson.carriers.shape[2:]), np.repeat(CELLS[shape.cell].biases, shape.units)
    weights = {"shortcut": np.zeros((members, inputs, outputs))} if shape.shortcut else {}
    for layer in range(shape.layers):
        for direction in shape.directions:
            limit = math.sqrt(6 / (inputs + len(biases)))
            rotations = np.linalg.qr(random.normal(size=(members, len(biases), shape.units))).Q
            weights[f"{direction}{layer}_kernel"] = random.uniform(-limit, limit, (members, inputs, len(biases)))
            weights[f"{direction}{layer}_recurrent"] = rotations.swapaxes(1, 2)
            weights[f"{direction}{layer}_bias"] = np.tile(biases, (members, 1, 1))
        inputs = shape.units * len(shape.directions)
    return weights | {"output": np.zeros((members, inputs, outputs)), "output_bias": np.zeros((members, 1, outputs))}
