"""An ensemble of networks of one architecture, run in NumPy."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from threading import Lock
from typing import Any

import numpy as np
from attrs import frozen
from cachetools import LRUCache, cached

from hydrofw import Floats, Ints, digest
from hydrofw_rnn.cells import ACTIVATIONS, CELLS, NumpyOps, Tensor

AT_ONCE = 256
"""Windows and branches run in batches of this many, which bounds the memory."""

Sweep = Callable[[str, Tensor], Tensor]
"""Runs the named layer along [network, day, sequence, input]."""


@frozen
class Architecture:
    """With no layers and a shortcut it is a linear regression."""

    cell: str = "lstm"
    bidirectional: bool = False
    layers: int = 0
    units: int = 0
    activation: str = "linear"
    shortcut: bool = True
    """Whether the output also reads the day's inputs directly."""
    window: int = 0
    """The days that each prediction reads afresh; 0 for a network that carries its state from day to day."""

    @property
    def directions(self) -> tuple[str, ...]:
        return ("forward", "backward") if self.bidirectional else ("forward",)

    def encode(self, ops: Any, sweep: Sweep, inputs: Tensor) -> Tensor:
        """The last layer's outputs on every day or, for a window, each direction's once it has read all of it."""
        for layer in range(self.layers):
            outputs = [sweep(f"forward{layer}", inputs)]
            if self.bidirectional:
                outputs.append(sweep(f"backward{layer}", inputs[:, ::-1]))
            if self.window and layer == self.layers - 1:
                outputs = [output[:, -1:] for output in outputs]
            elif self.bidirectional:
                outputs[1] = outputs[1][:, ::-1]
            inputs = ACTIVATIONS[self.activation](ops, ops.concatenate(outputs, -1))
        return inputs


@frozen(eq=False)
class NetworkEnsemble:
    """Maps inputs [day, gauge, input] to outputs [network, day, gauge, output]."""

    architecture: Architecture
    weights: Mapping[str, Floats]
    """Each [network, rows, columns]."""

    def run(self, inputs: Floats) -> Floats:
        if self.architecture.window:
            return self._read_windows(inputs, np.arange(len(inputs)), inputs[None][:0])
        return self._replayed(inputs)[0]

    @cached(LRUCache(8), digest, Lock())
    def _replayed(self, inputs: Floats) -> tuple[Floats, Mapping[str, Floats]]:
        """The outputs and states on each day. Scores, bands, combiners and forecasts all ask for the same ones."""
        passed: dict[str, Floats] = {}
        return self._outputs(inputs, {}, passed), passed

    def single(self, index: int) -> "NetworkEnsemble":
        return NetworkEnsemble(self.architecture, {name: each[[index]] for name, each in self.weights.items()})

    def sequences(self, inputs: Floats) -> Floats:
        """Independent sequences [day, sequence, input], each from an empty state."""
        return np.concatenate([self._outputs(inputs[:, part], {}, {}) for part in _batches(inputs.shape[1])], axis=2)

    def brancher(self, inputs: Floats, issues: Ints) -> Callable[[Floats], Floats]:
        """Runs on from each issue day, from [lead, issue, gauge, input] to [network, lead, issue, gauge, output]."""
        if self.architecture.window:
            return lambda ahead: np.stack(
                [self._read_windows(inputs, issues, ahead[: lead + 1]) for lead in range(len(ahead))], axis=1
            )
        _, passed = self._replayed(inputs)

        def run_on(ahead: Floats) -> Floats:
            parts = []
            for part in _batches(len(issues)):
                start = {name: _merged(states[:, :, issues[part]], 2) for name, states in passed.items()}
                outputs = self._outputs(_merged(ahead[:, part], 1), start, {})
                parts.append(outputs.reshape(*outputs.shape[:2], -1, inputs.shape[1], outputs.shape[-1]))
            return np.concatenate(parts, axis=2)

        return run_on

    def _read_windows(self, inputs: Floats, ends: Ints, ahead: Floats) -> Floats:
        """Each window holds the inputs up to one of the `ends`, and then that end's days `ahead`."""
        parts = []
        for part in _batches(len(ends)):
            windows = spans(inputs, ends[part], self.architecture.window)
            if len(ahead):
                windows = np.concatenate([windows, ahead[:, part]])[-self.architecture.window :]
            outputs = self.sequences(_merged(windows, 1))
            parts.append(outputs.reshape(len(outputs), -1, inputs.shape[1], outputs.shape[-1]))
        return np.concatenate(parts, axis=1)

    def _outputs(self, inputs: Floats, start: Mapping[str, Floats], passed: dict[str, Floats]) -> Floats:
        """Fills `passed` with each layer's states, as [part, network, day, sequence, unit]."""
        cell, count = CELLS[self.architecture.cell], len(self.weights["output_bias"])

        def sweep(name: str, values: Floats) -> Floats:
            kernel, recurrent, bias = (self.weights[f"{name}_{part}"] for part in ("kernel", "recurrent", "bias"))
            driven = _product(values, kernel)
            states = np.empty((cell.states, count, *values.shape[1:3], self.architecture.units), np.float32)
            state: Sequence[Floats] = list(start.get(name, np.zeros_like(states[:, :, 0])))
            for day in range(values.shape[1]):
                states[:, :, day] = state = cell.step(NumpyOps, driven[:, day] + bias, recurrent, state)
            passed[name] = states
            return np.asarray(states[0])

        outputs, inputs = self.weights["output_bias"][:, None], inputs[None]
        if self.architecture.layers:
            outputs = outputs + _product(self.architecture.encode(NumpyOps, sweep, inputs), self.weights["output"])
        if self.architecture.shortcut:
            today = inputs[:, -1:] if self.architecture.window else inputs
            outputs = outputs + _product(today, self.weights["shortcut"])
        return outputs


def spans(values: Floats, ends: Ints, length: int, gauges: Ints | slice = slice(None)) -> Floats:
    """[day of the span, end, ...] from [day, gauge, ...]. The first and last days stand in for those beyond."""
    return values[np.clip(ends + np.arange(1 - length, 1)[:, None], 0, len(values) - 1), gauges]


def _product(values: Floats, weights: Floats) -> Floats:
    return (_merged(values, 1) @ weights).reshape(len(weights), *values.shape[1:3], -1)


def _merged(values: Floats, axis: int) -> Floats:
    return values.reshape(*values.shape[:axis], -1, *values.shape[axis + 2 :])


def _batches(count: int) -> Iterator[slice]:
    return (slice(start, start + AT_ONCE) for start in range(0, count, AT_ONCE))
