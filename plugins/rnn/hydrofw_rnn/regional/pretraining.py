"""Training the networks across basins, in rounds that can be resumed."""

from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from attrs import frozen

from hydrofw import Context, Floats, option
from hydrofw.io import read_arrays, replacing
from hydrofw_rnn.regional import equations
from hydrofw_rnn.regional.episodes import LENGTH, Episodes, TrainingSet
from hydrofw_rnn.regional.statics import Scaler
from hydrofw_rnn.regional.weights import Pretrained
from hydrofw_rnn.startup import load_keras

if TYPE_CHECKING:
    from hydrofw_rnn.regional.descent import Descent

EPISODES, SERIES, DAYS = 1024, 128, 32
"""A round draws so many episodes. A step learns from some days of some of them, and hands its state to a later one."""
WARM_UP_STEPS, DECAY = 50, 0.7
"""The learning rate rises over so many steps, and falls to nothing over this share of them all."""
FEWEST_ROUNDS = 2
"""By default. From weights, with 40 to 150 basins, eight rounds did no better in other basins, and thirty did harm."""


@frozen
class Recipe:
    """How `hydrofw train` trains the networks."""

    start: Literal["weights", "nothing"] = option("Go on from the model's `weights`, or start afresh.", "weights")
    networks: int = option(
        "How many are trained apart and averaged, when starting from nothing.", 5, minimum=1, maximum=20
    )
    rounds: int | None = option(
        "For each network, of 120 steps each. By default one for every 10 basins from nothing, and 50 from weights.",
        None,
        minimum=1,
        maximum=100_000,
    )
    units: int = option("The size of the recurrent layer, when starting from nothing.", 96, minimum=4, maximum=512)
    learning_rate: float | None = option(
        "By default 0.006 from nothing, and 0.002 from weights.", None, minimum=1e-6, maximum=1
    )


def pretrain(
    basins: TrainingSet, start: Pretrained | None, recipe: Recipe, checkpoint: Path, context: Context
) -> Pretrained:
    """One network after another. Each round has its own seed, so a resumed training equals an unbroken one."""
    load_keras()
    from hydrofw_rnn.regional.descent import Descent

    scaler, done = Scaler.of(basins.attributes, start.scaler if start else None), 0
    given = start.weights if start else equations.initial_weights(recipe.networks, recipe.units, context.seed)
    weights = {name: each.copy() for name, each in given.items()}
    networks, units, _ = weights["recurrent"].shape
    weights["codes"] = np.zeros((networks, len(basins.records), equations.CODE), np.float32)
    each_rounds = recipe.rounds or max(len(basins.records) // (50 if start else 10), FEWEST_ROUNDS)
    model, rounds = Descent(units, len(basins.records), SERIES), networks * each_rounds
    if checkpoint.exists():
        stored = read_arrays(checkpoint)
        weights, done = {name: stored[name] for name in weights}, int(stored["done"])
        model.restart({name: each[(done - 1) // each_rounds] for name, each in weights.items()})
        for at, variable in enumerate(model.optimizer.variables):
            variable.assign(stored[f"arr_{at}"])
        context.note(f"Resumed after round {done} of {rounds}.")

    steps = np.arange(1, each_rounds * (LENGTH // DAYS) * (EPISODES // SERIES) + 1)
    rates = np.minimum(np.minimum(steps / WARM_UP_STEPS, 1), steps[::-1] / (DECAY * len(steps)))
    rates = (recipe.learning_rate or (0.002 if start else 0.006)) * rates.reshape(each_rounds, -1)
    for number in range(done, rounds):
        member, own = divmod(number, each_rounds)
        if not own:
            model.restart({name: each[member] for name, each in weights.items()})
        episodes = basins.draw(EPISODES, scaler, np.random.default_rng([context.seed, member, own]))
        loss = _learn(model, episodes, units, rates[own])
        for name, learned in model.arrays().items():
            weights[name][member] = learned
        with replacing(checkpoint) as scratch:
            optimiser = (each.numpy() for each in model.optimizer.variables)
            np.savez(scratch, *optimiser, allow_pickle=False, done=number + 1, **weights)
        context.progress(number + 1, rounds, f"network {member + 1} of {networks}, loss {loss:.3f}")

    regulated = np.broadcast_to(basins.regulated[:, None], (networks, len(basins.records), 1))
    codes = np.concatenate([regulated, equations.CODE_GAIN * weights.pop("codes")], axis=-1, dtype=float)
    covariance = np.einsum("nbi,b,nbj->nij", codes, basins.chances, codes)
    if start:
        return Pretrained(weights, scaler, (covariance + start.code_covariance) / 2, start.widening)
    return Pretrained(weights, scaler, covariance, np.array([[0.0], [1.0]]))


def _learn(model: "Descent", episodes: Episodes, units: int, rates: Floats) -> float:
    """One round, and its mean loss."""
    from hydrofw_rnn.regional.descent import Batch

    state, losses = np.zeros((EPISODES, units), np.float32), []
    for rate, (day, first) in zip(rates, product(range(0, LENGTH, DAYS), range(0, EPISODES, SERIES)), strict=True):
        days, series = slice(day, day + DAYS), slice(first, first + SERIES)
        fixed, daily = (each[series] for each in episodes[:4]), (each[days, series] for each in episodes[4:])
        loss, state[series] = model.step(Batch._make((*fixed, state[series], *daily)), float(rate))
        losses.append(loss)
    return float(np.mean(losses))
