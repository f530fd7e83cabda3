"""The one answer: a process model and the regional network, weighted as across basins and then by the record."""

import csv
import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve, frozen

from hydrofw import Context, Floats, Flows, InputError, Inputs, Members, Training, by_gaugings, gaugings_worth, option
from hydrofw_hybrid.average import Mixture

ACROSS_BASINS = Path(__file__).with_name("across_basins.json")
"""By length of record, the process model's best weight and the skill reached. benchmarks/recommended.py writes it."""
PRIOR_DAYS = 3650
"""With so many days of discharge, the record's own weights count as much as those from across basins."""
OPTIMISM, OPTIMISM_DAYS = 0.3, 100
"""The process model was calibrated on the days that judge it, which is taken to hide this share of its squared error,
and so many days' worth besides."""
UNGAUGED_WORTH = 2
"""What a model knows without any record is taken to be worth so many gaugings. A round figure."""
LEAST_WEIGHT = 0.05
YEAR_OF_GAUGINGS = 31


@frozen(eq=False)
class Answer(Mixture):
    expected: Sequence[Mapping[str, Any]] = ()
    """The rows of expected.csv."""

    def predict(self, inputs: Inputs) -> Flows:
        (process, weights), (network, _) = self.weights.items()
        shares = np.array([weights.get(gauge.name, 0.5) for gauge in inputs.basin.gauges])
        shares = with_doubt(shares, inputs.members[network].doubt)
        members = leaning_members(inputs.members[process], inputs.members[network], shares)
        return evolve(super().predict(inputs), members=members)

    def save(self, folder: Path) -> None:
        super().save(folder)
        with (folder / "expected.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, ["gauge", "record", "gaugings", *across_basins()["expected"]])
            writer.writeheader()
            writer.writerows(self.expected)


@frozen
class Recommended:
    """The mean of a process model and the regional network that did best across basins with as much evidence."""

    process: str = option("The process model. Without a table of its own, it runs with its defaults", "gdm")
    network: str = option("The pre-trained network, likewise", "regional")

    def __attrs_post_init__(self) -> None:
        if self.process == self.network:
            raise InputError(f"process and network: found {self.process!r} for both; name two models")

    @property
    def members(self) -> tuple[str, ...]:
        return self.process, self.network

    def fit(self, training: Training, context: Context) -> Answer:
        inputs, observed = training.inputs, np.fmax(training.target, training.validation)
        process, network = (inputs.members[name].discharge - observed for name in self.members)
        weights, expected = {}, []
        doubts = np.broadcast_to(inputs.members[self.network].doubt, network.shape).mean(axis=0)
        for at, gaugings in enumerate(gaugings_worth(inputs.basin, training.target).tolist()):
            gauge, start = inputs.basin.gauges[at].name, starting_weight(gaugings, training.other_evidence)
            weights[gauge] = updated_weight(start, process[:, at], network[:, at])
            weight = with_doubt(np.array(weights[gauge]), doubts[at])
            context.note(
                f"Weights at {gauge}: {self.process} {weight:.2f}, {self.network} {1 - weight:.2f}; "
                f"across basins with as much evidence, {start:.2f} and {1 - start:.2f}."
            )
            for record, more in (("now", 0), ("another year", YEAR_OF_GAUGINGS)):
                worth = gaugings + training.other_evidence + more
                expected.append({"gauge": gauge, "record": record, "gaugings": round(worth, 1)} | expected_skill(worth))
        others = {gauge: 1 - weight for gauge, weight in weights.items()}
        return Answer({self.process: weights, self.network: others}, expected)

    def load(self, folder: Path) -> Answer:
        return Answer.load(folder)


def with_doubt(weights: Floats, doubt: Floats | float) -> Floats:
    """The process model's weights, once the network has lost a share of its own, as in any `Mixture`."""
    return weights / (1 - doubt * (1 - weights))


def leaning_members(process: Flows, network: Flows, weights: Floats) -> Members:
    """The process model's members, leaning to it and to the network in turn, so that their disagreement counts too."""
    own = process.members.discharge if process.members else process.discharge[None].repeat(2, axis=0)
    shares = weights + np.resize([1, -1], len(own))[:, None, None] * np.minimum(weights, 1 - weights)
    other = np.where(np.isnan(network.discharge), process.discharge, network.discharge)
    return Members((other + shares * np.nan_to_num(own - other)).astype(np.float32))


@cache
def across_basins() -> Mapping[str, Any]:
    return dict(json.loads(ACROSS_BASINS.read_text(encoding="utf-8")))


def expected_skill(gaugings: float) -> dict[str, float]:
    known, table = across_basins()["gaugings"], across_basins()["expected"]
    return {name: round(float(by_gaugings(gaugings, known, values)), 3) for name, values in table.items()}


def starting_weight(gaugings: float, other_evidence: float) -> float:
    """The process model's. Evidence that it alone uses raises its odds in proportion to all that it knows."""
    weight = float(by_gaugings(gaugings, across_basins()["gaugings"], across_basins()["weight"]))
    odds = weight / (1 - weight) * (1 + other_evidence / (gaugings + UNGAUGED_WORTH))
    return odds / (1 + odds)


def updated_weight(start: float, process: Floats, network: Floats) -> float:
    """Toward the least-squares weight, from the two models' [day] errors, of which the network's are out of sample."""
    known = np.isfinite(process + network)
    process, network, days = process[known], network[known], int(known.sum())
    gap, hidden = network - process, process @ process * (OPTIMISM + OPTIMISM_DAYS / max(days, OPTIMISM_DAYS))
    if not gap.any():
        return start
    best = np.clip(network @ gap / (gap @ gap + hidden), 0, 1)
    return float(np.clip(start + (best - start) * days / (days + PRIOR_DAYS), LEAST_WEIGHT, 1 - LEAST_WEIGHT))
