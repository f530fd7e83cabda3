"""Writing files so that a crash leaves the old one whole, and where caches go."""

import errno
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from hydrofw.contracts.errors import InputError

SCRATCH = re.compile(r"\.[0-9a-f]{32}\.partial(\.[^.]+)?")
"""The names that `replacing` gives to its scratch files."""
FULL_BYTES = 65_536


class DiskFullError(OSError):
    """It ends the work on many basins too, since each would fail in turn."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file beside `path`, with the same suffix, that takes its place if the block succeeds."""
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial{path.suffix}")
    try:
        with unless_full(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield scratch
            with unless_held(path):
                scratch.replace(path)
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def unless_full(path: Path) -> Iterator[None]:
    """Explains a full disk, which the NetCDF library reports as an "HDF error" or as a lack of permission."""
    try:
        yield
    except DiskFullError:
        raise
    except (OSError, RuntimeError) as error:
        folder = next(each for each in (path, *path.resolve().parents) if each.exists())
        if getattr(error, "errno", 0) in (errno.ENOSPC, errno.EDQUOT) or shutil.disk_usage(folder).free < FULL_BYTES:
            advice = "the disk is full. Free some space and give the same command again; earlier results are whole"
            raise DiskFullError(f"{path}: {advice}") from None
        raise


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


def inside(folder: Path, name: str) -> Path:
    """The path to write a file to, which neither its name nor a link may lead out of the folder."""
    path = folder / name
    if not path.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{path}: it leads out of {folder}, and hydrofw writes only within; remove the link or name")
    return path


def cache_folder() -> Path:
    """For what can be made again: HYDROFW_CACHE, or else the user's cache folder."""
    return Path(os.environ.get("HYDROFW_CACHE") or platformdirs.user_cache_path("hydrofw"))
