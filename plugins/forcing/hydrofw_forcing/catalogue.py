"""What the large-sample datasets share: finding a gauge's files and attributes, and making bands from them."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from hydrofw import Basin, Floats, InputError, band_basin, io, suggest

BAND_QUANTILES = (np.arange(20) + 0.5) / 20
"""The share of the basin below the middle of each band."""
_DEEPEST = 5


def find_file(folder: Path, pattern: str, prefer: str = "") -> Path:
    """The file nearest the top of the folder; among several of one name, that in the folder called `prefer`."""
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder; name the top folder of the unpacked dataset")
    if "/" not in pattern and "\\" not in pattern:
        for depth in range(_DEEPEST + 1):
            found = sorted(folder.glob("*/" * depth + pattern))
            if fitting := [
                file for file in found if not prefer or depth == 0 or prefer in file.relative_to(folder).parts
            ]:
                return fitting[0]
    under = f" under a folder {prefer!r}" if prefer else ""
    raise InputError(
        f"{folder}: there is no file {pattern}{under}; check the gauge id, and that this is the dataset's top folder"
    )


@lru_cache(4)
def _table(file: Path, modified: int) -> "io.Table":
    """Kept while the file is unchanged, since every basin of a batch asks for the same few."""
    return io.read_table(file)


def attributes(file: Path, gauge: str, *names: str) -> list[float]:
    """The named values in the gauge's row of an attribute table."""
    table = _table(file, file.stat().st_mtime_ns)
    if gauge not in (gauges := table.texts("gauge_id")):
        raise InputError(f"{file}: there is no gauge {gauge!r}; {suggest(gauge, gauges)}")
    row = gauges.index(gauge)
    values = [float(table.numbers(name)[row]) for name in names]
    if blank := [name for name, value in zip(names, values, strict=True) if np.isnan(value)]:
        raise InputError(
            f"{table.place(row)}: gauge {gauge} has no {', '.join(blank)}; fill it in, or use another gauge"
        )
    return values


def gauge_longitude(file: Path, gauge: str) -> float | None:
    """Degrees east, if the attribute table has it."""
    try:
        return attributes(file, gauge, "gauge_lon")[0]
    except InputError:
        return None


def equal_area_basin(
    elevation_m: Floats, area_km2: float, glacier_km2: float, latitude: float, longitude: float | None, gauge: str
) -> Basin:
    """Bands of equal area at these rising elevations, with the glacier filling them from the top."""
    areas = np.full(len(elevation_m), area_km2 / len(elevation_m))
    glacier = np.clip(glacier_km2 - (areas.sum() - areas.cumsum()), 0, areas)
    return band_basin(elevation_m, areas, glacier, latitude=latitude, longitude=longitude, gauge=gauge)
