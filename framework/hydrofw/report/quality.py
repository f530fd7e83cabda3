"""What the quality control left out or doubts."""

from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from hydrofw.report.layout import Block, Callout, Section, section
from hydrofw.store.run import Run

FILE = "quality.csv"
HEADLINES = {
    "left out": ("These values were left out.", "bad"),
    "doubtful": ("These look doubtful, and were used.", "doubtful"),
    "kept": ("These look wrong, and were used because the manifest keeps them.", "doubtful"),
}
FLOW_MARK, WEATHER_MARK = "#c2182f", "#e0a000"


def quality(run: Run) -> Section | None:
    blocks: list[Block] = []
    for action, (headline, tone) in HEADLINES.items():
        if found := run.record.get("quality", {}).get(action):
            blocks.append(Callout(headline, found, tone))
    advice = f"{FILE} lists every day. To overrule the control, list days as keep or leave_out under [quality]."
    return section("Data quality", [*blocks, advice] if blocks else [])


def mark_left_out(axes: Axes, run: Run, gauge: str, shown: pd.Index) -> None:
    """Readings at their own height, or at the frame's edge if they lie beyond it; weather along the top."""
    if not run.has(FILE):
        return
    table, top = run.table(FILE), axes.get_ylim()[1]
    table = table[(table["action"] == "left out") & table.index.isin(shown)]
    of_flow = table["variable"] == "discharge"
    mark = partial(axes.plot, ms=5, clip_on=False, scaley=False, zorder=3)
    if len(flow := table["value"][of_flow & (table["at"].astype(str) == gauge)]):
        mark(flow.index.to_numpy(), flow.clip(upper=top), "x", color=FLOW_MARK, label="reading left out")
    if len(days := table.index[~of_flow].unique()):
        mark(days.to_numpy(), [top] * len(days), "v", color=WEATHER_MARK, label="weather replaced")
