"""Keeping processes that share a folder out of each other's way. A lock ends with its process."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from hydrofw.contracts.errors import InputError
from hydrofw.io.files import inside, unless_full
from hydrofw.store.ledger import PRIVATE


@contextmanager
def writing(root: Path) -> Iterator[None]:
    """For the whole of a run, a batch or a simulation. A second one is refused."""
    with unless_full(root):
        try:
            held = _lock(root, "lock").acquire(timeout=0)
        except filelock.Timeout:
            raise InputError(
                f"{root}: another hydrofw is writing there; wait for it, or choose another --out"
            ) from None
        with held:
            yield


def wait_for_writer(root: Path) -> None:
    """A Dask worker finishes its run even if the batch that asked for it was stopped."""
    if (root / PRIVATE).is_dir():
        with _lock(root, "lock"):
            pass


def serving(root: Path) -> filelock.BaseFileLock:
    """For a daily forecast, and for the moment in which one run takes the place of another. Each waits its turn."""
    return _lock(root, "serving")


def _lock(root: Path, name: str) -> filelock.BaseFileLock:
    path = inside(root, f"{PRIVATE}/{name}")
    path.parent.mkdir(parents=True, exist_ok=True)
    return filelock.FileLock(path)
