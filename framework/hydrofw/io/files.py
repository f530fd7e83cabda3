"""Writing files so that a crash leaves the old one whole, and where caches go."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file beside `path`, with the same suffix, that takes its place if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.errno and not error.filename:  # as when the disk is full
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def cache_folder() -> Path:
    """For what can be made again: HYDROFW_CACHE, or else the user's cache folder."""
    return Path(os.environ.get("HYDROFW_CACHE") or platformdirs.user_cache_path("hydrofw"))
