"""Requests to public services. Nothing calls these unless the user has asked for a download."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import filelock
import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from hydrofw.contracts.digest import digest, file_digest
from hydrofw.contracts.errors import InputError
from hydrofw.contracts.learning import Progress
from hydrofw.io.files import cache_folder, replacing

RETRY = Retry(connect=1, read=2, status=5, status_forcelist=(429, 500, 502, 503, 504), backoff_factor=4)
"""A busy service is asked again at once and then after 8, 16, 32 and 64 s, or when its Retry-After says."""
TIMEOUT_S = (10, 120)
"""To connect, and between two pieces of the reply."""


@contextmanager
def request(url: str, by_hand: str, query: Mapping[str, str] | None = None) -> Iterator[requests.Response]:
    """The reply, whatever its status. If none comes whole, the error ends with what to do `by_hand`."""
    try:
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=RETRY.new(raise_on_status=False)))
            yield session.get(url, params=query, stream=True, timeout=TIMEOUT_S)
    except requests.RequestException as error:
        cause = f"it answered {error.response.status_code}" if error.response is not None else type(error).__name__
        raise InputError(f"{url}: the download failed ({cause}). Try again, or {by_hand}") from None


def cached_download(url: str, by_hand: str, progress: Progress) -> Path | None:
    """A file that never changes, from the cache if it is there and whole. None if the service has no such file."""
    folder = cache_folder() / "downloads" / digest(url)
    path, seal = folder / url.rpartition("/")[2], folder / "sha256"
    folder.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder.with_suffix(".lock")):
        if path.is_file() and seal.is_file() and seal.read_bytes() == file_digest(path).encode():
            return path
        for left in folder.glob(".*.partial*"):  # by a download that was killed
            left.unlink()
        with request(url, by_hand) as reply:
            if reply.status_code == requests.codes.not_found:
                return None
            reply.raise_for_status()
            with replacing(path) as scratch:
                with scratch.open("wb") as file:
                    for piece in reply.iter_content(2**18):
                        file.write(piece)
                        progress(file.tell(), max(int(reply.headers.get("Content-Length", 0)), file.tell()), path.name)
                seal.write_text(file_digest(scratch), encoding="ascii")
    return path
