"""The scores of a calibration so far, from which it resumes by asking the optimiser the same questions again."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import numpy as np
from attrs import define

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.digest import digest


@define
class Journal:
    """A line for each batch, with a digest of the calibration's fingerprint, the points and the scores."""

    file: IO[bytes]
    fingerprint: str
    replayed: int = 0
    """How many evaluations came from the file."""
    appending: bool = False
    """Whether all that the file held has been used or dropped."""

    def scores(self, points: Floats, evaluate: Callable[[Floats], Floats]) -> Floats:
        if not self.appending:
            position, line = self.file.tell(), self.file.readline()
            with suppress(ValueError, KeyError, TypeError):  # the end of the file, or a line that a crash tore
                entry = json.loads(line)["scores"]
                if line == self._line(points, entry):
                    self.replayed += len(points)
                    return np.array(entry, dtype=np.float64)
            self.file.seek(position)
            self.file.truncate()
            self.appending = True
        scores = evaluate(points)
        plain = np.where(np.isfinite(scores), scores, None).tolist()  # type: ignore[call-overload]
        self.file.write(self._line(points, plain))
        self.file.flush()
        return scores

    def _line(self, points: Floats, scores: object) -> bytes:
        key = digest(self.fingerprint, points, json.dumps(scores))
        return json.dumps({"batch": key, "scores": scores}).encode() + b"\n"


@contextmanager
def open_journal(path: Path, fingerprint: str) -> Iterator[Journal]:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    with path.open("r+b") as file:
        yield Journal(file, fingerprint)
