"""Training an ensemble as one Keras model. Importing this module loads Keras."""

import math
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import keras
import numpy as np
from cachetools import LRUCache, cached
from keras import ops

from hydrofw import Context, Floats, InputError, digest
from hydrofw_rnn.batches import Sequences, Tiling
from hydrofw_rnn.cells import CELLS, Tensor
from hydrofw_rnn.network import Architecture, NetworkEnsemble
from hydrofw_rnn.recipe import NetworkRecipe
from hydrofw_rnn.ridge import constant_factors
from hydrofw_rnn.training_set import TOLERANCE, TrainingSet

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


class EnsembleCell(keras.layers.Layer):  # type: ignore[misc]
    """One layer of every network. Keras takes the networks for its batch, and the sequences lie on a further axis."""

    def __init__(self, architecture: Architecture, weights: Mapping[str, Tensor], layer: str) -> None:
        super().__init__()
        self.cell = architecture.cell
        self.parts = [weights[f"{layer}_{part}"] for part in ("kernel", "recurrent", "bias")]
        self.state_size = [architecture.units] * CELLS[architecture.cell].states

    def call(self, inputs: Tensor, state: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
        kernel, recurrent, bias = self.parts
        after = CELLS[self.cell].step(ops, inputs @ kernel + bias, recurrent, state)
        return after[0], after


class KerasEnsemble(keras.Model):  # type: ignore[misc]
    """From inputs [day, sequence, input] and basis functions to [network, scored day, sequence, output]."""

    def __init__(self, architecture: Architecture, sizes: Mapping[str, tuple[int, ...]], recipe: NetworkRecipe) -> None:
        super().__init__()
        self.architecture, self.recipe = architecture, recipe
        self.named = {name: self.add_weight(size, "zeros") for name, size in sizes.items()}
        self.sweeps = {
            layer: keras.layers.RNN(EnsembleCell(architecture, self.named, layer), return_sequences=True)
            for layer in (name.removesuffix("_kernel") for name in sizes if name.endswith("_kernel"))
        }
        self.dropout = keras.layers.Dropout(recipe.dropout, seed=0)
        self.built = True
        self.compile(keras.optimizers.Adam(recipe.learning_rate), jit_compile=False)

    def restart(self, networks: NetworkEnsemble, seed: int) -> None:
        """Take these weights, and forget all earlier training."""
        for name, value in networks.weights.items():
            self.named[name].assign(value)
        for variable in self.dropout.variables:
            variable.assign([seed, 0])
        for variable in self.optimizer.variables:
            variable.assign(np.zeros(variable.shape))

    def call(self, batch: Sequence[Tensor], training: bool = False) -> Tensor:
        inputs, basis = batch
        count, (days, sequences, outputs, _) = self.named["output"].shape[0], basis.shape
        empty = [ops.zeros((count, sequences, self.architecture.units))] * CELLS[self.architecture.cell].states
        hidden = self.architecture.encode(
            ops,
            lambda name, values: self.sweeps[name](values, initial_state=empty),
            ops.broadcast_to(inputs, (count, *inputs.shape)),
        )
        hidden = ops.reshape(self.dropout(hidden[:, -days:], training=training), (count, days * sequences, -1))
        factors = hidden @ self.named["output"] + self.named["output_bias"]
        if self.architecture.shortcut:
            factors += ops.reshape(inputs[-days:], (1, days * sequences, -1)) @ self.named["shortcut"]
        return ops.sum(ops.reshape(factors, (count, days, sequences, outputs, -1)) * basis, axis=-1)

    def compute_loss(self, x: Any, y: Tensor, y_pred: Tensor, sample_weight: Tensor, training: bool = True) -> Tensor:
        """The sum of the networks' losses, so that each is trained as if it were alone."""
        penalised = [each for name, each in self.named.items() if name.endswith(("kernel", "shortcut", "output"))]
        penalty = self.recipe.l2 * sum(ops.sum(ops.square(each)) for each in penalised)
        return ops.sum(sample_weight * LOSSES[self.recipe.loss](y_pred - y)) + penalty

    def networks(self) -> NetworkEnsemble:
        weights = {name: ops.convert_to_numpy(each) for name, each in self.named.items()}
        return NetworkEnsemble(self.architecture, weights)


@cached(LRUCache(6), digest)
def _compiled(
    architecture: Architecture, sizes: Mapping[str, tuple[int, ...]], recipe: NetworkRecipe, *batch_and_thread: object
) -> KerasEnsemble:
    """Tracing an ensemble takes as long as training it, so like problems share one."""
    return KerasEnsemble(architecture, sizes, recipe)


def train(
    data: TrainingSet, architecture: Architecture, recipe: NetworkRecipe, steps: int, context: Context
) -> tuple[NetworkEnsemble, str]:
    """The trained ensemble, and how its training ended, in words.

    All networks stop at the same step: chosen one by one, the steps would flatter their out-of-sample errors.
    """
    random = np.random.default_rng(context.seed)
    weights = _initial_weights(data, architecture, random)
    emphasis = np.nan_to_num(data.spread)[:, None] ** SPREAD_POWERS.get(recipe.loss, 0)
    if data.linear_start:
        factors, left = constant_factors(data)
        weights["output_bias"], emphasis = factors.reshape(len(factors), 1, -1), emphasis / np.maximum(left, 1e-6)
    scored = 1 if architecture.window else min(recipe.scored_days, recipe.window)
    learned, checked = (Tiling(wanted, recipe.window, scored) for wanted in (data.learned, data.checked))
    stopping = bool(recipe.patience and data.checked.any())
    held_out = checked.by_network(data, emphasis) if stopping else None
    sizes, sequences = {name: each.shape for name, each in weights.items()}, recipe.batch or learned.tiles().shape[1]
    model = _compiled(architecture, sizes, recipe, sequences, data.basis.shape[2:], threading.get_ident())
    model.restart(NetworkEnsemble(architecture, weights), int(random.integers(2**31)))
    steps = _steps(learned, recipe, steps)
    every = math.ceil(steps / CHECKS)
    best, kept, tolerance = model.networks(), 0, 1 if data.linear_start else TOLERANCE
    lowest = _loss(best, held_out, recipe) if held_out and data.linear_start else math.inf
    for step, tiles in zip(range(1, steps + 1), learned.shuffled(recipe.batch, random), strict=False):
        model.optimizer.learning_rate = recipe.learning_rate * SCHEDULES[recipe.schedule]((step - 1) / steps)
        batch = learned.batch(data, tiles, emphasis)
        if not np.isfinite(model.train_on_batch((batch.inputs, batch.basis), batch.target, batch.weights)):
            raise InputError(f"training diverged at a learning_rate of {recipe.learning_rate:g}; try a tenth of it")
        if step % every and step < steps:
            continue
        networks = model.networks()
        loss = _loss(networks, held_out, recipe) if held_out else 0.0
        context.progress(step, steps, f"held-out loss {loss:.3f}" if stopping else "")
        if loss <= tolerance * lowest:
            best, lowest, kept = networks, min(loss, lowest), step
        elif step - kept >= recipe.patience * every:
            break
    count = len(data.learned)
    ending = "" if kept == steps else f" of {steps}, since more did worse on held-out days"
    return best, f"{count} network{'s' * (count > 1)} trained for {kept} steps{ending}."


def _steps(learned: Tiling, recipe: NetworkRecipe, for_ten_years: int) -> int:
    if recipe.epochs:
        return recipe.epochs * (math.ceil(learned.tiles().shape[1] / recipe.batch) if recipe.batch else 1)
    years = learned.wanted.any(axis=(0, 3)).sum() / 365
    return round(for_ten_years * min(years / 10, 4) ** 0.3)


def _loss(networks: NetworkEnsemble, batches: Mapping[int, Sequences], recipe: NetworkRecipe) -> float:
    """The networks' mean, each on its own batch."""
    total = 0.0
    for index, batch in batches.items():
        factors = networks.single(index).sequences(batch.inputs)[0, -len(batch.target) :].reshape(batch.basis.shape)
        total += float(np.sum(batch.weights * LOSSES[recipe.loss]((factors * batch.basis).sum(-1) - batch.target)))
    return total / len(batches)


def _initial_weights(data: TrainingSet, architecture: Architecture, random: np.random.Generator) -> dict[str, Floats]:
    """Glorot-uniform kernels and orthogonal recurrent weights, as in Keras's own layers; the output starts at zero."""
    count, inputs = len(data.learned), data.inputs.shape[-1]
    outputs, biases = math.prod(data.basis.shape[2:]), np.repeat(CELLS[architecture.cell].biases, architecture.units)
    weights = {"shortcut": np.zeros((count, inputs, outputs))} if architecture.shortcut else {}
    for layer in range(architecture.layers):
        for direction in architecture.directions:
            limit = math.sqrt(6 / (inputs + len(biases)))
            rotations = np.linalg.qr(random.normal(size=(count, len(biases), architecture.units))).Q
            weights[f"{direction}{layer}_kernel"] = random.uniform(-limit, limit, (count, inputs, len(biases)))
            weights[f"{direction}{layer}_recurrent"] = rotations.swapaxes(1, 2)
            weights[f"{direction}{layer}_bias"] = np.tile(biases, (count, 1, 1))
        inputs = architecture.units * len(architecture.directions)
    return weights | {"output": np.zeros((count, inputs, outputs)), "output_bias": np.zeros((count, 1, outputs))}
