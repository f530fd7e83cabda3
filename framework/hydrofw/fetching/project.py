"""The work of `hydrofw init FOLDER --at LAT,LON`. Files that are in the folder already are used, not fetched."""

import statistics
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from pathlib import Path

from attrs import frozen

from hydrofw.basin.sources import GaugeSite
from hydrofw.contracts.basin import Basin
from hydrofw.contracts.errors import InputError, suggest
from hydrofw.contracts.screen import SILENT, Screen
from hydrofw.contracts.sources import FetchesWeather
from hydrofw.drafting.writing import Entry, Heading, Line, render
from hydrofw.fetching.elevation import fetch_dem
from hydrofw.fetching.outlines import fetch_glaciers, outline_years
from hydrofw.inputs.loading import load_basin_of, year_before
from hydrofw.io.files import replacing
from hydrofw.io.rasters import bounds_in, raster_frame
from hydrofw.manifest.reading import parse_manifest
from hydrofw.runs.inspection import check

MAP_ADDRESSES = {
    "dem": "https://copernicus-dem-90m.s3.amazonaws.com",
    "glaciers": "https://cluster.klima.uni-bremen.de/~oggm/rgi/www.glims.org/RGI/rgi60_files",
}
WEATHER_ADDRESSES = ("archive", "forecast", "ensemble")
YEARS, ARCHIVE_DELAY_DAYS = 30, 10
CREDITS = """# Sources for the outlet at {latitude}, {longitude}

| File | Credit | Terms |
|---|---|---|
| dem.tif | Produced using Copernicus WorldDEM-90 © DLR e.V. 2010-2014 and © Airbus Defence and Space GmbH 2014-2018, \
provided under COPERNICUS by the European Union and ESA; all rights reserved | Free, with this notice |
| glaciers.geojson | RGI Consortium (2017), Randolph Glacier Inventory 6.0 | CC BY 4.0 |
| weather/ | Open-Meteo.com, from ERA5 and ERA5-Land (Copernicus Climate Change Service) and ECMWF's forecasts | \
CC BY 4.0. The free service is for non-commercial use |

A file that you supplied yourself has its own source.
"""


@frozen(eq=False)
class FetchedProject:
    manifest: Path
    basin: Basin
    page: Path
    """Pictures of the catchment and its weather, to confirm them by."""


def init_at(
    folder: Path | str,
    latitude: float,
    longitude: float,
    area_km2: float | None = None,
    addresses: Mapping[str, str] | None = None,
    *,
    screen: Screen = SILENT,
) -> FetchedProject:
    """Download what a basin needs and draft its manifest. `addresses` replace those of the public services."""
    folder, addresses = Path(folder).resolve(), {name: url.rstrip("/") for name, url in (addresses or {}).items()}
    dem, glaciers, manifest = folder / "dem.tif", folder / "glaciers.geojson", folder / "manifest.toml"
    if not (-90 < latitude < 90 and -180 <= longitude <= 180):
        raise InputError(f"--at: found {latitude:g},{longitude:g}; give degrees north (±90), then east (±180)")
    if area_km2 is not None and not area_km2 > 0:
        raise InputError(f"--area: found {area_km2:g}; give the drained area in km²")
    for name in addresses.keys() - {*MAP_ADDRESSES, *WEATHER_ADDRESSES}:
        raise InputError(f"--address: there is no {name!r}; {suggest(name, [*MAP_ADDRESSES, *WEATHER_ADDRESSES])}")
    _claim(manifest, CREDITS.format(latitude=latitude, longitude=longitude))
    site, maps = GaugeSite(x=longitude, y=latitude, area_km2=area_km2), MAP_ADDRESSES | addresses
    if not dem.exists():
        with screen.task("elevations") as progress:
            fetch_dem(site, maps["dem"], dem, progress)
    if not glaciers.exists():
        with screen.task("glacier outlines") as progress:
            fetch_glaciers(bounds_in("EPSG:4326", raster_frame(dem)), maps["glaciers"], glaciers, progress)
    text = render(_lines(folder, site, addresses, None), folder)
    experiment = parse_manifest(text, manifest, {}, ()).experiment
    basin = load_basin_of(experiment, screen)
    assert isinstance(experiment.forcing, FetchesWeather) and experiment.forecast
    with screen.task("weather") as progress:
        start = year_before(experiment.periods.span).start
        experiment.forcing.fetch(basin, start, experiment.forecast.horizon, progress)
    with replacing(manifest) as scratch:
        scratch.write_text(render(_lines(folder, site, addresses, basin), folder), encoding="utf-8")
    return FetchedProject(manifest, basin, check(manifest, folder / "runs" / "manifest", screen=screen).page)


def _claim(manifest: Path, credits: str) -> None:
    """The credits name the outlet, so that an interrupted start for another one is not taken up."""
    path = manifest.with_name("SOURCES.md")
    if manifest.exists() or (path.exists() and path.read_text(encoding="utf-8") != credits):
        raise InputError(f"{manifest.parent}: it holds another project; give a new folder")
    with replacing(path) as scratch:
        scratch.write_text(credits, encoding="utf-8")


def _lines(folder: Path, site: GaugeSite, addresses: Mapping[str, str], basin: Basin | None) -> Iterator[Line]:
    last = (date.today() - timedelta(ARCHIVE_DELAY_DAYS)).year - 1
    weather = [Entry("use", "open_meteo"), Entry("folder", folder / "weather")]
    yield from (Entry("name", folder.name), Heading("basin"), Entry("dem", folder / "dem.tif"))
    if years := outline_years(folder / "glaciers.geojson"):
        yield Entry("glaciers", folder / "glaciers.geojson")
        if dated := [year for year in years if year]:
            yield Entry("glacier_year", statistics.median_low(dated))
    yield from (Heading("gauges", "outlet"), Entry("x", site.x), Entry("y", site.y), Entry("crs", "EPSG:4326"))
    if site.area_km2:
        yield Entry("area_km2", site.area_km2)
    elif basin:
        yield Entry("area_km2", round(float(basin.gauge_area[0]) / 1e6, 2), "from the DEM; is this your river?")
    yield 'discharge = { file = "flow.csv", column = "flow", unit = "m3/s" }'
    yield Heading("forcing")
    yield from weather
    yield from (Entry(f"{name}_url", addresses[name]) for name in WEATHER_ADDRESSES if name in addresses)
    yield from (Heading("periods"), Entry("calibration", [date(last - YEARS + 1, 1, 1), date(last, 12, 31)]))
    yield Heading("forecast", "weather")
    yield from weather
