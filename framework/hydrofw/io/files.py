"""Writing files so that a crash leaves the old one whole, and where caches go."""

import errno
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from hydrofw.contracts.errors import InputError

SCRATCH = re.compile(r"\.[0-9a-f]{32}\.partial(\.[^.]+)?")
"""The names that `replacing` gives to its scratch files."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file beside `path`, with the same suffix, that takes its place if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial{path.suffix}")
    try:
        yield scratch
        with unless_held(path):
            scratch.replace(path)
    except OSError as error:
        if error.errno and not error.filename:  # as when the disk is full
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def unless_held(path: Path) -> Iterator[None]:
    """Explains a refusal to replace, rename or delete the file, as Windows gives while a program has it open."""
    try:
        yield
    except PermissionError as error:
        raise InputError(
            f"{path}: it cannot be changed ({error.strerror}); if a program such as Excel has it open, close it. "
            "Then give the same command again: nothing is lost"
        ) from None


def is_disk_full(error: BaseException) -> bool:
    """Work on many basins then stops, since every one would fail in turn."""
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def inside(folder: Path, name: str) -> Path:
    """The path to write a file to, which neither its name nor a link may lead out of the folder."""
    path = folder / name
    if not path.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{path}: it leads out of {folder}, and hydrofw writes only within; remove the link or name")
    return path


def cache_folder() -> Path:
    """For what can be made again: HYDROFW_CACHE, or else the user's cache folder."""
    return Path(os.environ.get("HYDROFW_CACHE") or platformdirs.user_cache_path("hydrofw"))
