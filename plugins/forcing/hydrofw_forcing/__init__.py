"""Weather from stations, from grids and from large-sample datasets."""

from hydrofw import ForcingProvider, ForecastProvider, Stack, hookimpl
from hydrofw_forcing.camels import CamelsCH, CamelsUS
from hydrofw_forcing.caravan import Caravan
from hydrofw_forcing.forecast_grid import ForecastGrid
from hydrofw_forcing.forecast_table import ForecastTable
from hydrofw_forcing.grid import Grid
from hydrofw_forcing.open_meteo import OpenMeteo
from hydrofw_forcing.stations import Stations


@hookimpl
def hydrofw_forcing_providers() -> dict[str, type[ForcingProvider | ForecastProvider]]:
    return {
        "stations": Stations,
        "grid": Grid,
        "camels_ch": CamelsCH,
        "camels_us": CamelsUS,
        "caravan": Caravan,
        "stack": Stack,
        "open_meteo": OpenMeteo,
        "forecast_table": ForecastTable,
        "forecast_grid": ForecastGrid,
    }
