"""Weather from the tables of one or many stations."""

from attrs import evolve, frozen

from hydrofw import Basin, Floats, Forcing, InputError, Period, option
from hydrofw.io import Column, Source, refuse_over
from hydrofw_forcing.choices import Formula, Rule
from hydrofw_forcing.grid import Grid, from_1800, refuse_missing_variables

MOST_STATIONS = 1_000


@frozen
class Station(Source):
    """A place with a table of weather. It need not have every variable."""

    elevation_m: float = option(
        "Of the station, or the mean of the area that it stands for.", unit="m", minimum=-500, maximum=9000
    )
    name: str | None = option("By default the file's name.", None)
    x: float | None = option("In the basin's coordinate system. One station alone needs no position.", None)
    y: float | None = option("In the basin's coordinate system.", None)
    lon: float | None = option("Instead of x.", None, unit="°E", minimum=-180, maximum=360)
    lat: float | None = option("Instead of y.", None, unit="°N", minimum=-90, maximum=90)
    precipitation: Column | None = option("Rain and snow together.", None)
    temperature: Column | None = option("Of the air. Without it, the mean of the minimum and the maximum.", None)
    temperature_min: Column | None = option("The day's lowest.", None)
    temperature_max: Column | None = option("The day's highest.", None)
    pet: Column | None = option("Potential evaporation.", None)
    lai: Column | None = option("Leaf area index; each value holds until the next.", None)

    def __attrs_post_init__(self) -> None:
        for one, other in (("x", "y"), ("lon", "lat"), ("temperature_min", "temperature_max")):
            if (getattr(self, one) is None) != (getattr(self, other) is None):
                raise InputError(f"give both {one} and {other}, or neither")
        if self.x is not None and self.lon is not None:
            raise InputError("give either x and y or lon and lat, not both")
        if not (self.precipitation or self.temperature or self.temperature_min or self.pet or self.lai):
            raise InputError('name a variable, such as precipitation = { column = "rain", unit = "mm/d" }')


@frozen
class Stations:
    """Weather from station tables, weighted by inverse squared distance."""

    stations: tuple[Station, ...] = option("One [[forcing.stations]] table for each.")
    pet: Formula | None = option("The formula for evaporation. By default the stations' `pet`, or else `oudin`.", None)
    nearest: int = option("How many stations each cell draws on.", 4, minimum=1, maximum=16)
    fill: Rule | tuple[Rule, ...] = option("Rules for gaps, tried in this order. Without one a gap is an error.", ())
    fill_grid: Grid | None = option("The grid for the rule `grid`, with the options of the provider `grid`.", None)
    reanalysis: bool = option("Whether the weather is modelled, as ERA5's is, rather than gauged.", False)

    def __attrs_post_init__(self) -> None:
        refuse_over(MOST_STATIONS, len(self.stations), "stations", "keep those in and near the basin")
        refuse_missing_variables(self.stations, self.pet, '{ column = "...", unit = "..." }')
        if ("grid" in self.rules) != (self.fill_grid is not None):
            raise InputError('the rule "grid" in `fill` and [forcing.fill_grid] go together; give both or neither')

    @property
    def rules(self) -> tuple[Rule, ...]:
        return (self.fill,) if isinstance(self.fill, str) else self.fill

    def load(self, basin: Basin, period: Period) -> Forcing:
        from hydrofw_forcing.filling import filled
        from hydrofw_forcing.records import station_weather
        from hydrofw_forcing.sources import assemble

        donors = None
        if self.fill_grid:
            from hydrofw_forcing.boxes import grid_weather

            donors, _ = grid_weather(self.fill_grid, basin, from_1800(period), self.pet)
        weather, notes = filled(station_weather(self.stations, basin, self.pet), self.rules, period, donors)
        return evolve(assemble(basin, period, weather, self.pet, self.nearest, notes), reanalysis=self.reanalysis)

    def records(self, basin: Basin, period: Period) -> dict[str, dict[str, Floats]]:
        """For `hydrofw check`: by variable and station, the measured value or NaN on each day of the period."""
        from hydrofw_forcing.records import station_weather

        return {
            variable: {str(name): values.to_numpy() for name, values in sources.during(period).items()}
            for variable, sources in station_weather(self.stations, basin, self.pet).items()
        }
