"""The [quality] table."""

from datetime import date
from typing import Literal

import numpy as np
from attrs import frozen

from hydrofw.contracts.arrays import Bools, Days
from hydrofw.contracts.options import option
from hydrofw.contracts.period import Period


@frozen
class Selection:
    """Some values of one variable."""

    variable: Literal["discharge", "precipitation", "temperature", "pet"] = option("Which values.", "discharge")
    at: str | None = option("The gauge, station or grid box; by default all of them.", None)
    days: date | Period | None = option("One day, or the first and the last; by default the whole record.", None)

    def names(self, variable: str, source: str) -> bool:
        return self.variable == variable and self.at in (None, source)

    def holds(self, days: Days) -> Bools:
        if self.days is None:
            return np.ones(len(days), dtype=bool)
        return (self.days if isinstance(self.days, Period) else Period(self.days, self.days)).holds(days)


@frozen
class Quality:
    """Overrules the quality control."""

    keep: tuple[Selection, ...] = option("Values to use as they are, whatever the control finds.", ())
    leave_out: tuple[Selection, ...] = option("Values not to use. This wins over `keep`.", ())

    def kept(self, variable: str, source: str, days: Days) -> Bools:
        return _selected(self.keep, variable, source, days)

    def left_out(self, variable: str, source: str, days: Days) -> Bools:
        return _selected(self.leave_out, variable, source, days)

    def vouches_for(self, variable: str, source: str) -> bool:
        """Whether the whole record is to be kept, so that it is not judged as a whole either."""
        return any(each.names(variable, source) and each.days is None for each in self.keep)


def _selected(selections: tuple[Selection, ...], variable: str, source: str, days: Days) -> Bools:
    named = [each.holds(days) for each in selections if each.names(variable, source)]
    return np.asarray(np.any([np.zeros(len(days), dtype=bool), *named], axis=0))
