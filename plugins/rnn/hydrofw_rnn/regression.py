"""A scaled, cross-validated ensemble of networks: the part that simulation and forecasting share."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from attrs import asdict, fields, frozen

from hydrofw import Bools, Days, Floats, Folds, Inputs, to_discharge
from hydrofw.io import read_arrays
from hydrofw_rnn.network import Architecture, NetworkEnsemble
from hydrofw_rnn.training_set import Scaler, TrainingSet

Trainer = Callable[[TrainingSet], tuple[NetworkEnsemble, str]]
"""Gives the fitted ensemble, and a sentence on what was chosen."""


@frozen(eq=False)
class Regression:
    networks: NetworkEnsemble
    scaler: Scaler
    folds: Folds
    output_mask: Bools
    """[group, output] which outputs each group gives; `duties` in files. A group has a network for each fold."""
    out_of_sample: bool = False
    """Whether each calibration day is given by the folds that held it out."""

    def run(self, inputs: Floats) -> Floats:
        return self.networks.run(self.scaler.inputs(inputs))

    def factors(self, outputs: Floats, days: Days) -> Floats:
        """[day, gauge, output, basis function], the mean of the networks' outputs [network, day, gauge, factor]."""
        held, (groups, count) = self.folds.held_out(days) & self.out_of_sample, self.output_mask.shape
        split = outputs.reshape(groups, -1, *outputs.shape[1:3], count, outputs.shape[-1] // count)
        by_group = np.einsum("fd,nfdgob->ndgob", np.where(held.any(axis=0), held, 1 / self.folds.count), split)
        return np.asarray(np.einsum("no,ndgob->dgob", self.output_mask / self.output_mask.sum(axis=0), by_group))

    def save(self, folder: Path) -> None:
        folder.mkdir()
        (folder / "shape.json").write_text(json.dumps(asdict(self.networks.architecture), indent=1), encoding="utf-8")
        scaler = {each.alias: getattr(self.scaler, each.name) for each in fields(Scaler)}
        np.savez(folder / "weights.npz", allow_pickle=False, **self.networks.weights)
        np.savez(folder / "scaler.npz", allow_pickle=False, **scaler)
        np.savez(folder / "members.npz", allow_pickle=False, duties=self.output_mask, **asdict(self.folds))

    @classmethod
    def load(cls, folder: Path) -> "Regression":
        architecture = Architecture(**json.loads((folder / "shape.json").read_text(encoding="utf-8")))
        files = (folder / f"{name}.npz" for name in ("weights", "scaler", "members"))
        weights, scaler, folds = (read_arrays(file, "`hydrofw run` makes it again", np.inf) for file in files)
        networks = NetworkEnsemble(architecture, weights)
        return cls(networks, Scaler(**scaler), Folds(folds["edges"], folds["count"]), folds["duties"])


def fit_regression(
    train: Trainer, at: Inputs, arrays: Sequence[Floats], folds: Folds, mask: Bools, *, centred: bool, linear: bool
) -> tuple[Regression, str]:
    """From the inputs, the basis, and the calibration and validation targets in mm/d, shaped as in `TrainingSet`."""
    inputs, basis, target, validation = arrays
    scaler, known = Scaler.of(inputs, basis, target, centred), np.isfinite(target)
    target = (np.where(known, target, validation) - scaler.target_mean) / scaler.target_spread
    held, gives = folds.held_out(at.forcing.days)[:, :, None, None], mask[:, None, None, None, :]
    data = TrainingSet(
        inputs=scaler.inputs(inputs),
        basis=np.nan_to_num(basis * scaler.basis_gain),
        target=np.nan_to_num(target),
        learned=(gives & known & ~held).reshape(-1, *known.shape),
        checked=(gives & np.isfinite(target) & (held | ~known)).reshape(-1, *known.shape),
        spread=to_discharge(scaler.target_spread[:, 0], at.basin.gauge_area),
        linear_start=linear,
    )
    networks, outcome = train(data)
    return Regression(networks, scaler, folds, mask), outcome
