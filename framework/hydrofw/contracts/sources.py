"""What a forcing provider may offer besides its weather."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Protocol, runtime_checkable

from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.basin import Basin
from hydrofw.contracts.learning import Progress
from hydrofw.contracts.period import Period
from hydrofw.contracts.protocols import Dataset

Records = Mapping[str, Mapping[str, Floats]]
"""By variable and then by source, [day] values with NaN in gaps."""


@runtime_checkable
class RecordKeeper(Protocol):
    """A forcing provider that can show `hydrofw check` its series before any gap is filled."""

    def records(self, basin: Basin, period: Period) -> Records:
        """On every day of the period. The basin is a one-band placeholder if the real one cannot be built."""


@runtime_checkable
class RecognisableDataset(Dataset, Protocol):
    """A data set that knows its own files, so that `hydrofw init` can draft its options."""

    @classmethod
    def recognise(cls, folder: Path, files: Sequence[Path]) -> Sequence[Dataset]:
        """One provider for each basin in these files of the folder; none if they are not this data set's."""


@runtime_checkable
class ReadsFiles(Protocol):
    """A forcing provider that finds files for itself, as in a data set's folder. Its `Path` options need no mention."""

    @property
    def files(self) -> Sequence[Path]:
        """The files whose SHA-256 goes into run.json."""


@runtime_checkable
class FetchesWeather(Protocol):
    """A forcing provider with a service behind it. Its `load` reads only what has been fetched."""

    def fetch(self, basin: Basin, start: date, horizon: int, progress: Progress) -> None:
        """Download the days since `start` that its files lack, and the newest forecast of `horizon` days."""
