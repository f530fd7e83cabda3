"""A run as one page shows it."""

from collections.abc import Callable
from functools import cached_property, lru_cache

import pandas as pd
from attrs import frozen

from hydrofw.store.run import Run

DETAILED_GAUGES = 5
"""Each takes half a megabyte of figures."""


@frozen
class Excerpt(Run):
    """Its `gauges` are those shown in detail: the chosen one, or else the first few. `record` still has them all."""

    chosen: str | None = None

    @property
    def gauges(self) -> list[str]:
        return [self.chosen] if self.chosen else list(self.record["gauges"])[:DETAILED_GAUGES]

    @cached_property
    def _read(self) -> Callable[[str], pd.DataFrame]:
        return lru_cache(100)(Run(self.folder).table)

    def table(self, name: str) -> pd.DataFrame:
        """Many sections ask for the same file, which is read once."""
        return self._read(name).copy(deep=False)
