"""Weighted means of other models."""

import json
from pathlib import Path
from typing import Literal, Self

import numpy as np
from attrs import frozen

from hydrofw import Context, Floats, Flows, InputError, Inputs, Outlook, Training, option
from hydrofw_hybrid.blending import inverse_variance_weights

PRIOR_DAYS = 3650
"""With this many days, the weights lie halfway from inverse-variance ones to least-squares ones, which overfit."""
MOST_DOUBT = 1 - 1e-12
"""The share of its weight that a member loses at full doubt. It is under 1, so that such members have a mean."""


@frozen(eq=False)
class Mixture:
    """A member with no value at a gauge or on a day leaves its weight to the others. One in doubt leaves a share."""

    weights: dict[str, dict[str, float]]
    """By member and gauge."""

    def predict(self, inputs: Inputs) -> Flows:
        return self._mixed(inputs, [inputs.members[name] for name in self.weights])

    def forecast(self, history: Inputs, outlook: Outlook) -> Flows:
        return self._mixed(history, [outlook.members[name] for name in self.weights])

    def _mixed(self, inputs: Inputs, flows: list[Flows]) -> Flows:
        weights = [
            np.isfinite(flow.discharge)
            * (1 - MOST_DOUBT * flow.doubt)
            * np.array([by_gauge.get(gauge.name, 1.0) for gauge in inputs.basin.gauges])
            for flow, by_gauge in zip(flows, self.weights.values(), strict=True)
        ]
        total = sum(weights)
        total = np.where(total > 0, total, np.nan)
        shares = [(flow, weight / total) for flow, weight in zip(flows, weights, strict=True)]
        parts = [np.nan_to_num(flow.discharge) * share for flow, share in shares]
        doubt = np.nan_to_num(sum(flow.doubt * share for flow, share in shares))
        return Flows(np.sum(parts, axis=0), dict(zip(self.weights, parts, strict=True)), doubt=doubt)

    def save(self, folder: Path) -> None:
        (folder / "weights.json").write_text(json.dumps(self.weights, indent=1), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(json.loads((folder / "weights.json").read_text(encoding="utf-8")))


@frozen
class Average:
    """The mean of several models, with equal, given or fitted weights."""

    members: tuple[str, ...] = option("The models and combiners to average")
    weights: Literal["equal", "fitted"] | tuple[float, ...] = option(
        "equal, a number for each member, or fitted at each gauge to the members' out-of-sample flows", "fitted"
    )

    def __attrs_post_init__(self) -> None:
        if not self.members or len(set(self.members)) < len(self.members):
            raise InputError(f"members: found {list(self.members)}; name one or more models, each once")
        if isinstance(self.weights, tuple) and (len(self.weights) != len(self.members) or not min(self.weights) > 0):
            raise InputError(f"weights: found {list(self.weights)}; give a positive number for each member")

    def fit(self, training: Training, context: Context) -> Mixture:
        flows = np.stack([training.inputs.members[name].discharge for name in self.members], axis=-1)
        observed = np.fmax(training.target, training.validation)
        given = np.array(self.weights) if isinstance(self.weights, tuple) else np.ones(len(self.members))
        chosen: dict[str, dict[str, float]] = {name: {} for name in self.members}
        for index, gauge in enumerate(each.name for each in training.inputs.basin.gauges):
            weights = given / given.sum()
            if self.weights == "fitted":
                weights = fitted_weights(flows[:, index] - observed[:, [index]])
                shares = ", ".join(f"{name} {weight:.2f}" for name, weight in zip(self.members, weights, strict=True))
                context.note(f"Weights at {gauge}: {shares}.")
            for name, weight in zip(self.members, weights, strict=True):
                chosen[name][gauge] = float(weight)
        return Mixture(chosen)

    def load(self, folder: Path) -> Mixture:
        return Mixture.load(folder)


def fitted_weights(errors: Floats) -> Floats:
    """Positive weights that sum to one, from the members' errors [day, member], which are NaN where unknown."""
    from scipy.optimize import nnls

    present = np.isfinite(errors).sum(axis=0) > 0
    errors = errors[np.isfinite(errors[:, present]).all(axis=1)][:, present]
    if not errors.any():
        return np.full(len(present), 1 / len(present))
    # With the sum as one more equation, the solution is a multiple of the best weights on the simplex.
    system = np.vstack([errors / np.linalg.norm(errors), np.ones(present.sum())])
    best, _ = nnls(system, np.append(np.zeros(len(errors)), 1))
    share = len(errors) / (len(errors) + PRIOR_DAYS)
    weights = np.full(len(present), 1e-9)
    weights[present] = share * best / best.sum() + (1 - share) * inverse_variance_weights(errors)
    return weights
