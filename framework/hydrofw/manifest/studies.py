"""The [study], [scenarios] and [sensitivity] tables."""

from typing import Literal

from attrs import frozen

from hydrofw.contracts.errors import InputError
from hydrofw.contracts.options import option
from hydrofw.contracts.period import Period
from hydrofw.contracts.protocols import ForcingProvider


@frozen
class Study:
    """How skill grows with the length of the record."""

    record_years: tuple[int, ...] = option(
        "Also fit every model on this many years from the end of the calibration period.", (), minimum=1
    )


@frozen
class Scenario:
    """Changed or other weather. Changes are one number, or twelve from January on."""

    temperature_change: float | tuple[float, ...] = option("Added.", 0.0, unit="°C", minimum=-20, maximum=20)
    precipitation_change: float | tuple[float, ...] = option("Relative.", 0.0, unit="%", minimum=-100, maximum=500)
    by: int | None = option(
        "The changes grow steadily from the end of the run and have their size in this year. The years around it are "
        "compared.",
        None,
        minimum=1000,
        maximum=3000,
    )
    years: int | None = option(
        "Go on from the end of the run for this long, repeating its weather. Otherwise its own days are run again.",
        None,
        minimum=1,
        maximum=400,
    )
    ramp: bool = option("With `years`: the changes grow steadily to their full size in the last year.", True)
    forcing: ForcingProvider | None = option("Other weather, written like [forcing].", None)
    corrected: bool = option(
        "Whether that weather is used as it is. Otherwise it is corrected against the run's own.", False
    )
    period: Period | None = option(
        "The days of that weather to give. By default those after the run, or at least its last thirty years.", None
    )

    def __attrs_post_init__(self) -> None:
        for key in ("temperature_change", "precipitation_change"):
            if isinstance(change := getattr(self, key), tuple) and len(change) != 12:
                raise InputError(f"{key}: found {len(change)} values; give one number, or twelve")
        if self.by and (self.years or self.forcing or not self.ramp):
            raise InputError("by sets the years and the ramp of the run's own weather; remove years, ramp and forcing")
        if self.forcing and self.years:
            raise InputError("years repeats the run's own weather; with forcing, give period instead")
        if self.corrected and not self.forcing:
            raise InputError("corrected goes with forcing; remove it")
        if self.period and not self.forcing:
            raise InputError("period goes with forcing; to go on with the run's own weather, give years")


@frozen
class Sensitivity:
    """Each free parameter's effect, over its range, on the objectives. Needs the extra `sensitivity`."""

    method: Literal["morris", "sobol"] = option("Elementary effects, or variance shares.", "morris")
    samples: int | None = option(
        "Trajectories or base samples; by default 100 or 512. Each takes about a run per parameter.",
        None,
        minimum=4,
        maximum=65_536,
    )
