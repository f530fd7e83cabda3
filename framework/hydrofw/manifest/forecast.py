"""The [forecast] table."""

from typing import Literal

from attrs import frozen

from hydrofw.contracts.errors import InputError
from hydrofw.contracts.options import option
from hydrofw.contracts.protocols import ForecastProvider

MOST_THRESHOLDS = 10


@frozen
class Forecast:
    """Forecasts by every model, from what was known at the end of each issue day."""

    leads: tuple[int, ...] = option("Days after the issue day.", (1, 2, 3, 4, 5, 6, 7), minimum=1, maximum=30)
    weather: Literal["none", "observed"] | ForecastProvider = option(
        "After the issue day: unknown, as it turned out (an upper bound on skill), or from a provider of forecasts, "
        "by default `forecast_table`.",
        "none",
    )
    traces: int = option("How many spells from earlier years stand in for unknown weather.", 12, minimum=1, maximum=100)
    correct_weather: bool = option("Correct weather forecasts for their bias and their loss of skill with lead.", True)
    update: bool = option("Use the recent observed flow.", True)
    reconcile: bool = option("Make nested gauges' forecasts agree.", True)
    thresholds: dict[str, tuple[float, ...]] = option("By gauge, the flows to warn of.", {}, unit="m³/s", minimum=0)
    season: tuple[int, ...] = option(
        "The first and last month of the season whose volume is forecast, such as [4, 9].", (), minimum=1, maximum=12
    )

    def __attrs_post_init__(self) -> None:
        if not self.leads or list(self.leads) != sorted(set(self.leads)):
            raise InputError(f"leads: found {list(self.leads)}; list each once, in rising order")
        if (count := max(map(len, self.thresholds.values()), default=0)) > MOST_THRESHOLDS:
            raise InputError(f"thresholds: found {count} at one gauge; give at most {MOST_THRESHOLDS}")
        if len(self.season) not in (0, 2):
            raise InputError(f"season: found {list(self.season)}; give its first and last month, such as [4, 9]")

    @property
    def horizon(self) -> int:
        return self.leads[-1]

    @property
    def mode(self) -> str:
        return self.weather if isinstance(self.weather, str) else "file"
