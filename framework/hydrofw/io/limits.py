"""How large an input may be. Each limit lies well above real use."""

from hydrofw.contracts.errors import InputError

MANIFEST_BYTES = 2_000_000
TABLE_BYTES = 500_000_000
"""Of text, or of a workbook once it is unpacked."""
WORKBOOK_BYTES = 50_000_000
SHEET_CELLS = 20_000_000
"""From A1 to the last cell with a value, empty ones included."""
COLUMNS = 5_000
LINE_CHARACTERS = 100_000
DAYS = 150_000
GAUGES = 500
GAUGE_YEARS = 10_000
"""Gauges times the years of the periods. Each takes about 1 MB of memory."""
NAMED_TABLES = 200
"""Of plants, of scenarios, and of structures."""
GRID_VALUES = 60_000_000
"""Days times grid boxes over the basin, for one variable."""
PIXELS_READ = 4_000_000_000
TEXT_GRID_BYTES = 1_000_000_000
SHAPES = 1_000_000
CELLS = 1_000_000
BANDS = 10_000
FILES, TABLES = 100_000, 2_000
"""That `init` looks at."""


def refuse_over(limit: int, found: float, what: str, advice: str) -> None:
    """`what` follows the number, such as `columns`."""
    if found > limit:
        raise InputError(f"{found:,.0f} {what} are over the limit of {limit:,}; {advice}")
