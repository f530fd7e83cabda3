"""A basin with its weather and discharge, and the records of it that a model may be given."""

import numpy as np
from attrs import frozen

from hydrofw.contracts.arrays import Bools, Floats
from hydrofw.contracts.basin import Basin
from hydrofw.contracts.forcing import Forcing
from hydrofw.contracts.learning import Inputs, Training
from hydrofw.contracts.period import Period

RECORDS = {
    "none": slice(0),
    "twelve gaugings": slice(-350, None, 30),
    "one year": slice(-365, None),
    "all": slice(None),
}
"""Lengths of record, as days of the calibration period."""


@frozen(eq=False)
class GaugedBasin:
    basin: Basin
    forcing: Forcing
    observed: Floats
    """[day, gauge] m³/s; NaN in gaps."""
    calibration: Period | None
    test: Period | None

    def within(self, period: Period | None) -> Bools:
        return period.holds(self.forcing.days) if period else np.zeros(len(self.observed), bool)

    def outside_test(self) -> Training:
        """All that training across basins may see."""
        return self._training(~self.within(self.test), ~self.within(self.test))

    def with_record(self, record: str) -> Training:
        """As a run with one of the `RECORDS` would give it."""
        calibration, given = self.within(self.calibration), np.zeros(len(self.observed), bool)
        given[np.flatnonzero(calibration)[RECORDS[record]]] = True
        return self._training(calibration, given)

    def _training(self, needed: Bools, given: Bools) -> Training:
        rows = slice(np.flatnonzero(needed).max(initial=0) + 1)
        target = np.where(given[:, None], self.observed, np.nan)[rows]
        return Training(Inputs(self.basin, self.forcing.rows(rows)), target, np.full_like(target, np.nan))
