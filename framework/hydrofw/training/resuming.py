"""Training that goes on after a kill, from files whose SHA-256 shows them to be whole."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from attrs import evolve

from hydrofw.contracts.errors import InputError
from hydrofw.contracts.learning import Context
from hydrofw.contracts.pretraining import Arrays, Example, Pretrainable
from hydrofw.io.arrays import read_arrays
from hydrofw.store.folder import SharedFolder

LEARNED, LAST_ROUND = "weights.npz", "last-round.npz"


def learn(model: Pretrainable, examples: Sequence[Example], work: Path, context: Context) -> Arrays:
    """The result also lies in `work`, as LEARNED. The model's checkpoint is put on record when it reports progress."""
    folder, checkpoint = SharedFolder(work), work / "checkpoint.npz"
    work.mkdir(parents=True, exist_ok=True)
    folder.ledger.sweep(())
    checkpoint.unlink(missing_ok=True)
    for name in (LEARNED, LAST_ROUND):
        if (work / name).exists() and not folder.ledger.owns(name):
            context.note(f"{work / name} is damaged, so its work is done again.")
            (work / name).unlink()
    if (work / LEARNED).exists():
        context.note("Nothing has changed, so it is not trained again.")
        return read_arrays(work / LEARNED)
    if (work / LAST_ROUND).exists():
        shutil.copyfile(work / LAST_ROUND, checkpoint)

    def progress(done: int, total: int, status: str = "") -> None:
        if checkpoint.exists():
            with folder.file(LAST_ROUND) as scratch:
                checkpoint.replace(scratch)
        context.progress(done, total, status)

    learned = model.pretrain(examples, checkpoint, evolve(context, progress=progress))
    if lost := [name for name, each in learned.items() if each.dtype.kind == "f" and not np.isfinite(each).all()]:
        raise InputError(f"the training diverged, and {lost[0]!r} is not finite; lower its learning rate")
    folder.arrays(LEARNED, learned)
    return learned
