"""A basin from a table of elevation bands, or from a hypsometric curve."""

import re
from collections.abc import Mapping

import numpy as np
from attrs import evolve

from hydrofw.basin.bands import band_basin
from hydrofw.basin.sources import BasinSource, GaugeSite
from hydrofw.contracts.arrays import Floats
from hydrofw.contracts.basin import Basin
from hydrofw.contracts.errors import InputError, Problems, located
from hydrofw.io import limits
from hydrofw.io.cells import key
from hydrofw.io.table import Table
from hydrofw.io.tables import read_table

CURVE_BANDS = 20
ICE_COLUMNS = {
    "ice_thickness_m": r"^thick|(ice|glac).*(thick|depth)",
    "debris_km2": "debris",
    "glacier_km2": r"glac|(?<![a-z])ice|gletscher",
}
"""The optional columns, each with a pattern for the headings that are probably meant as it."""
_PERCENTILE = "percentile|quantile"
_SHARE = (
    rf"{_PERCENTILE}|cumul|exceed|^(area|basin)?[\W_]*(share|frac|percent|pct|%)[a-z]*[\W_]*((of)?[\W_]*area)?[\W_]*$"
)


def tabled_basin(source: BasinSource, sites: Mapping[str, GaugeSite]) -> Basin:
    assert source.bands is not None and source.latitude is not None
    if len(sites) > 1:
        raise InputError(f"gauges: found {len(sites)}, but bands drain to one outlet; keep one gauge, or give a dem")
    [(name, site)] = sites.items()
    table = read_table(source.bands)
    shares = None if "area_km2" in table else next((name for name in table.names if re.search(_SHARE, key(name))), None)
    columns, notes = _columns(table, shares or "area_km2")
    with located(table.where):
        if shares:
            if not site.area_km2:
                raise InputError(f"column {shares!r} gives no total area; add area_km2 under [gauges.{name}]")
            columns = _from_shares(columns, shares, site.area_km2)
        limits.refuse_over(limits.BANDS, len(columns["area_km2"]), "bands", "merge those of like elevation")
        basin = band_basin(**columns, latitude=source.latitude, longitude=source.longitude, gauge=name)
    if site.area_km2 and not shares:
        with located(f"gauges.{name}"):
            notes.append(f"Gauge {name} {site.compare(basin.area.sum() / 1e6, 'the bands', 'check both')}.")
    return evolve(basin, notes=tuple(notes))


def _columns(table: Table, area: str) -> tuple[dict[str, Floats], list[str]]:
    """The columns that are used, and a note on the others. One that looks like a misnamed ice column is refused."""
    columns, problems = {}, Problems()
    for name in ("elevation_m", area):
        with problems.gather():
            columns[name] = table.numbers(name)
    columns |= {name: np.nan_to_num(table.numbers(name)) for name in ICE_COLUMNS if name in table}
    used = set(map(key, columns))
    unused = [headings[0] for headings in table.headings if used.isdisjoint(map(key, headings))]
    for heading in unused:
        meant = next((name for name, pattern in ICE_COLUMNS.items() if re.search(pattern, heading.lower())), None)
        if meant and meant not in columns:
            problems.append(f"{table.where}: column {heading!r} would go unused; head it {meant}, in that unit")
    problems.raise_any()
    return columns, [f"These columns of the band table are not used: {', '.join(unused)}."] * bool(unused)


def _from_shares(columns: dict[str, Floats], heading: str, total_km2: float) -> dict[str, Floats]:
    """Bands with `area_km2`, from each band's share of the area or from the cumulative share at each elevation."""
    shares, elevation = columns.pop(heading), columns["elevation_m"]
    if len(shares) < 2 or not np.isfinite([shares, elevation]).all():
        raise InputError(f"give two rows or more, each with an elevation_m and a value of {heading!r}")
    whole = 100 if shares.max() > 1.001 else 1
    order = np.lexsort((shares, elevation))
    below = shares[order] / whole
    if below[0] > below[-1]:  # The curve gives the share of the area above each elevation.
        below = 1 - shares[np.lexsort((-shares, elevation))] / whole
    is_curve = (np.diff(below) >= 0).all() and below[0] > -0.001 and below[-1] < 1.001
    named_curve = re.search(_PERCENTILE, key(heading))
    if is_curve and (named_curve or np.isclose(shares.max(), whole, 0.001)):
        if ice := [name for name in ICE_COLUMNS if name in columns]:
            raise InputError(f"{ice[0]} cannot go with a cumulative curve; give each band's own area_km2 or share")
        middles = np.interp((np.arange(CURVE_BANDS) + 0.5) / CURVE_BANDS, below, elevation[order])
        return {"elevation_m": middles, "area_km2": np.full(CURVE_BANDS, total_km2 / CURVE_BANDS)}
    if named_curve or not np.isclose(shares.sum(), whole, 0.02):
        raise InputError(
            f"column {heading!r} runs from {shares.min():g} to {shares.max():g} and sums to {shares.sum():g}; give "
            "shares that sum to 1 or 100, or a cumulative curve that rises with elevation to 1 or 100"
        )
    return columns | {"area_km2": total_km2 * shares / shares.sum()}
