"""Weather forecasts from a table."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from attrs import frozen

from hydrofw import Basin, Floats, InputError, Period, Variable, WeatherForecasts, io, located, option

if TYPE_CHECKING:
    import pandas as pd

PLAUSIBLE: "dict[io.Quantity, tuple[float, float]]" = {"precipitation": (-0.1, 2000), "temperature": (-90, 60)}
FORECAST = ["issue", "member"]
ROUNDING_MM = 0.1
"""By how much a running total may fall, through the packing of the values."""
TELLING_STEPS = 5
"""Daily amounts fall after most wet days, so this many wet days without a fall show running totals."""


@frozen
class ForecastColumn:
    column: str = option("Its heading.")
    unit: str = option("Such as `mm/d`, `degC` or `K`.")


@frozen
class ForecastPrecipitation(ForecastColumn):
    accumulated: Literal["no", "total"] = option("`total` for sums since the issue time, as ECMWF gives them.", "no")


@frozen
class ForecastTable:
    """Archived or live weather forecasts for one place: a row for each issue day, valid day and member."""

    file: Path = option("A table; a pattern such as `forecasts/*.csv` joins several.")
    issue: str = option("The heading of the issue days: the last day whose weather was known.", "issue_date")
    valid: str = option("The heading of the days forecast.", "valid_date")
    member: str | None = option("The heading of the members, for an ensemble.", None)
    date_format: str | None = option("Needed only if the dates can be read two ways.", None)
    elevation_m: float = option("That the values stand for.", unit="m", minimum=-500, maximum=9000)
    precipitation: ForecastPrecipitation = option("Daily.")
    temperature: ForecastColumn = option("The daily mean.")

    def load_forecasts(self, basin: Basin, period: Period, horizon: int) -> WeatherForecasts:
        """An issue day with fewer members than the others repeats them."""
        rows, total = self._read(), self.precipitation.accumulated == "total"
        with located(str(self.file)):
            before = rows.groupby(FORECAST)["precipitation"].shift().to_numpy()
            rows = rows.assign(precipitation=step_amounts(before, rows["precipitation"].to_numpy(), total)).dropna()
        rows = rows[rows["lead"].between(1, horizon) & period.holds(rows["issue"].to_numpy())]
        rows = rows[rows.groupby(FORECAST)["lead"].transform("size") == horizon]
        if rows.empty:
            raise InputError(f"{self.file}: no forecast has both variables for the {horizon} days after its issue")
        issues, first, members = np.unique(rows["issue"].to_numpy("datetime64[D]")[::horizon], True, False, True)
        chosen = np.asarray(first + np.arange(members.max())[:, None] % members, dtype=np.int64)
        variables: dict[str, Variable] = {
            name: Variable(
                values=rows[name].to_numpy().reshape(-1, horizon, 1)[chosen],
                names=(self.file.stem,),
                elevation=np.array([self.elevation_m]),
                index=np.zeros((basin.cells, 1), dtype=int),
                weight=np.ones((basin.cells, 1)),
            )
            for name in PLAUSIBLE
        }
        return WeatherForecasts(issues, variables)

    def _read(self) -> "pd.DataFrame":
        import pandas as pd

        rows = pd.concat([pd.DataFrame(self._columns(table)) for table in io.read_tables(self.file)])
        rows = rows.dropna(subset=["issue", "precipitation"]).drop_duplicates().sort_values([*FORECAST, "lead"])
        if len(twice := rows[rows.duplicated([*FORECAST, "lead"])]):
            raise InputError(
                f"{self.file}: the forecast issued on {twice['issue'].iloc[0]:%Y-%m-%d} has two values for one day; "
                "for an ensemble, name the column under forecast.weather.member"
            )
        return rows.reset_index(drop=True)

    def _columns(self, table: "io.Table") -> dict[str, object]:
        issue, valid = (table.dates(name, self.date_format) for name in (self.issue, self.valid))
        columns: dict[str, object] = {"issue": issue, "lead": (valid - issue).astype(int)}
        for quantity, (least, most) in PLAUSIBLE.items():
            declared = getattr(self, quantity)
            with located(f"forecast.weather.{quantity}"):
                unit = io.unit_of(declared.unit, quantity)
            columns[quantity] = values = table.numbers(declared.column, (-9999, -999)) * unit.scale + unit.offset
            if (odd := (values < least) | (values > most)).any():
                found = f"{table.place(int(odd.argmax()))}, column {declared.column!r}"
                raise InputError(f"{found}: this is no {quantity} in {declared.unit}; check the unit")
        return columns | {"member": table.texts(self.member) if self.member else ""}


def step_amounts(before: Floats, values: Floats, total: bool) -> Floats:
    """Each step's own precipitation in mm, from the values given for it and for the step before, which may be NaN."""
    wet, falls = before > 2 * ROUNDING_MM, values < before - ROUNDING_MM
    if total and falls.any():
        raise InputError(
            "precipitation falls from one step to the next, so it is no running total; leave out `accumulated`"
        )
    if not total and wet.sum() >= TELLING_STEPS and falls.sum() < 0.02 * wet.sum() and (values > before)[wet].any():
        raise InputError(
            'precipitation never falls from one step to the next; for running totals, declare accumulated = "total"'
        )
    if (values < -ROUNDING_MM).any():
        raise InputError(
            f"precipitation goes down to {np.nanmin(values):.4g} mm; declare this as the file's fill value"
        )
    return np.asarray(np.maximum(values - total * np.nan_to_num(before), 0))
