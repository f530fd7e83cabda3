"""The folders of the daily forecasts."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path

import pandas as pd

from hydrofw.store.folder import SharedFolder

WHAT_IF = "what-if.txt"
"""Marks the folder of a forecast that is not the real one of its day."""


def real_forecasts(root: Path) -> list[Path]:
    """Their folders, each named for its issue day, the oldest first."""
    days = (file.parent for file in root.glob("operations/????-??-??/bulletin.html"))
    return sorted(day for day in days if not (day / WHAT_IF).exists())


def publish(folder: SharedFolder, issue: date, tables: Mapping[str, pd.DataFrame], page: str, what_if: str) -> Path:
    """A what-if goes below the day's real forecast if there is one, and is never the latest."""
    issued = [day.name for day in real_forecasts(folder.root)]
    place = f"operations/{issue}/what-if" if what_if and str(issue) in issued else f"operations/{issue}"
    if what_if:
        folder.text(f"{place}/{WHAT_IF}", what_if + "\n")
    for name, table in tables.items():
        folder.table(f"{place}/{name}.csv", table)
    folder.text(f"{place}/bulletin.html", page)
    if not what_if:
        folder.ledger.protect(f"{place}/{WHAT_IF}")
        folder.ledger.remove(f"{place}/{WHAT_IF}")
        if str(issue) >= max(issued, default=""):
            folder.text("operations/latest.html", page)
    return folder.root / place / "bulletin.html"
