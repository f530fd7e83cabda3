"""Reading a .npz file."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hydrofw.contracts.errors import InputError

LARGEST_BYTES = 500_000_000


def read_arrays(
    file: Path, remedy: str = "copy it again, or make it with `hydrofw train`", largest: float = LARGEST_BYTES
) -> dict[str, NDArray[Any]]:
    """Its checksums reveal damage. Nothing is unpickled."""
    try:
        with zipfile.ZipFile(file) as archive:
            if (size := sum(each.file_size for each in archive.infolist())) > largest:
                raise InputError(f"{file}: it holds {size:,} bytes; the limit is {largest:,}")
            if archive.testzip():  # NumPy would parse an array's header before it met the checksum
                raise zipfile.BadZipFile
        with np.load(file) as stored:
            return {name: np.asarray(values) for name, values in stored.items()}
    except (OSError, ValueError, EOFError, RuntimeError, MemoryError, zipfile.BadZipFile, zlib.error):
        raise InputError(f"{file}: it is damaged; {remedy}") from None
