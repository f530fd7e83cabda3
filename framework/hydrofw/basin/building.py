"""From a manifest's [basin] and [gauges] to a Basin, which is made once and then read from the cache."""

from collections.abc import Callable, Mapping
from contextlib import suppress

import attrs

from hydrofw.basin.sources import BasinSource, GaugeSite
from hydrofw.basin.storage import load_basin, save_basin
from hydrofw.contracts.basin import Basin
from hydrofw.contracts.digest import digest, source_digest
from hydrofw.contracts.errors import InputError
from hydrofw.io.files import cache_folder


def build_basin(source: BasinSource, sites: Mapping[str, GaugeSite], say: Callable[[str], None]) -> Basin:
    """The basin above the sites, which become its gauges in the order given. `say` is told of slow steps."""
    places = {name: [getattr(site, key) for key in attrs.fields_dict(GaugeSite)] for name, site in sites.items()}
    code = [source_digest(f"hydrofw.{package}") for package in ("basin", "io", "contracts")]
    path = cache_folder() / "basins" / f"{digest(source, places, code)}.npz"
    with suppress(InputError):
        return load_basin(path)
    if source.dem:
        from hydrofw.basin import delineation, surface, terrain, upscaling

        say("Tracing the rivers on the DEM. The first time, pyflwdir takes some seconds to compile.")
        dem = terrain.read_terrain(source.dem, source.outline, source.crs)
        cells, label = upscaling.upscale(dem, delineation.delineate(dem, source, sites), source.cell_size_m)
        basin = surface.with_surface(cells, label, dem, source)
    else:
        from hydrofw.basin.band_table import tabled_basin

        basin = tabled_basin(source, sites)
    basin = attrs.evolve(basin, glacier_year=source.glacier_year)
    with suppress(OSError):
        save_basin(basin, path)
    return basin
