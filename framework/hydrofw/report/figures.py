"""Drawing: start with `new_axes` or its like, plot on them, and finish with `chart`.

Pyplot, layout engines and matplotlib's tick objects each cost more than the drawing, so none is used.
"""

import base64
import html
import io
import re
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import Collection, PathCollection
from matplotlib.colors import to_hex
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FixedFormatter, FixedLocator, LogLocator, MaxNLocator

from hydrofw.report.layout import Chart, Key, Scale
from hydrofw.report.series import BASELINES, BLACK, colours
from hydrofw.store.run import Run

INCHES = {"wide": 10.5, "half": 5.1, "third": 3.3}
POINTS_PER_INCH = 72
GREY = "#566270"
DISCHARGE = "Discharge (m³/s)"
MONTH_STARTS = np.array([1, 32, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335])
MID_MONTHS = MONTH_STARTS + 15


def new_axes(ylabel: str = "", xlabel: str = "", *, span: str = "half", height: float = 3, left: float = 0.78) -> Axes:
    """Axes across the whole page (`wide`), or a `half` or a `third` of it. Height and left margin are in inches."""
    width, bottom = INCHES[span], 0.5 if xlabel else 0.3
    figure = Figure((width, height), POINTS_PER_INCH)
    axes = figure.add_axes((left / width, bottom / height, 1 - (left + 0.2) / width, 1 - (bottom + 0.1) / height))
    axes.margins(x=0.03)
    axes.set_xlabel(xlabel)
    axes.set_ylabel(ylabel)
    axes.xaxis.set_major_formatter(lambda value, _: tick_label(value).replace(",", ""))  # it may be a year
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]))
    axes.yaxis.set_major_formatter(tick_label)
    axes.set_title("", y=1)  # placed here, it spares matplotlib from measuring the ticks
    return axes


def tick_label(value: float, _: float = 0) -> str:
    return f"{round(value, 10) + 0:,.8g}".replace("-", "−")


def date_axes(ylabel: str = "", span: str = "wide", height: float = 3) -> Axes:
    axes = new_axes(ylabel, span=span, height=height)
    axes.margins(x=0)
    locator = AutoDateLocator(minticks=2, maxticks=12 if span == "wide" else 7)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    formats = ["%Y", "%b %Y", "%d %b", *["%H:%M"] * 3], ["", "%b %Y", "%b %Y", *["%d %b"] * 3]
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, None, formats[0], None, formats[1]))  # type: ignore[no-untyped-call]
    return axes


def season_axes(ylabel: str, height: float = 3) -> Axes:
    """For x as the day of the year."""
    axes = new_axes(ylabel, height=height)
    axes.xaxis.set_major_locator(FixedLocator(MONTH_STARTS[::2].tolist()))
    axes.xaxis.set_major_formatter(FixedFormatter(["Jan", "Mar", "May", "Jul", "Sep", "Nov"]))
    axes.set_xlim(1, 366)
    return axes


def year_axes(ylabel: str) -> Axes:
    axes = new_axes(ylabel)
    axes.xaxis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    return axes


def log_axis(axes: Axes) -> None:
    axes.set_yscale("log", nonpositive="mask")
    low, high = axes.get_ylim()
    axes.yaxis.set_major_locator(LogLocator(subs=(1,) if high > 300 * low else (1, 2, 5)))
    axes.yaxis.set_major_formatter(tick_label)


def draw_lines(axes: Axes, run: Run, series: pd.DataFrame | Mapping[str, Any], width: float, **style: Any) -> None:
    """Series named for models, baselines or `observed`, each in its own colour against its index."""
    for name, values in series.items():
        order = 2.2 if name == "observed" else 2.1 if name == run.recommended else 2
        look = {"lw": width * (1.35 if name == "observed" else 1), "ls": ":" if name in BASELINES else "-", **style}
        axes.plot(values.index.to_numpy(), values, color=colours(run)[str(name)], zorder=order, label=name, **look)


def draw_observed(axes: Axes, at: Any, values: Any, size: float = 3, label: str = "observed") -> None:
    axes.plot(at, values, "o", ms=size, color=BLACK, label=label)


def band(axes: Axes, at: Any, low: Any, high: Any, colour: str, label: str = "") -> None:
    axes.fill_between(at, low, high, color=colour, alpha=0.2, lw=0, label=label)


def chart(axes: Axes, title: str, caption: str = "", scale: Scale | None = None, *, from_zero: bool = False) -> Chart:
    """Whatever was drawn with a `label` goes into the legend."""
    if from_zero:
        axes.set_ylim(bottom=0)
    figure, drawn = axes.figure, io.StringIO()
    assert isinstance(figure, Figure)
    frame = "".join(frame_elements(axes)) if axes.axison else ""
    axes.set_axis_off()
    for text in axes.texts:
        text.set_parse_math(False)
    with (
        mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "hydrofw", "svg.image_inline": True}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph")  # the browser's fonts draw the text
        figure.savefig(drawn, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    # Six decimals of a point are half of the file.
    svg = re.sub(r"(?m)^([ML]) (-?\d+\.\d)\d* (-?\d+\.\d)\d* $", r"\1\2 \3", drawn.getvalue())
    svg = svg.replace("</svg>", f"{frame}</svg>")
    image = f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
    span = next(name for name, inches in INCHES.items() if inches == figure.get_figwidth())
    return Chart(title, image, span, [*dict.fromkeys(keys(axes))], scale, caption)


def frame_elements(axes: Axes) -> Iterator[str]:
    """SVG for the grid, the x axis and the labels, in points from the top left."""
    height, (left, bottom, right, top) = axes.figure.bbox.height, axes.bbox.extents
    bottom, top = height - bottom, height - top
    yield f'<g fill="{GREY}" font-size="9" font-family="system-ui, Helvetica, Arial, sans-serif" text-anchor="middle">'
    yield f'<path d="M{left:.1f} {bottom:.1f}H{right:.1f}" stroke="{GREY}" stroke-width=".8"/>'
    for share, label in ticks(axes.xaxis, axes.get_xlim()):
        x = left + share * (right - left)
        yield f'<path d="M{x:.1f} {bottom:.1f}v3" stroke="{GREY}"/>'
        yield f'<text x="{x:.1f}" y="{bottom + 14:.1f}">{label}</text>'
    for share, label in ticks(axes.yaxis, axes.get_ylim()):
        y = bottom + share * (top - bottom)
        yield f'<path d="M{left:.1f} {y:.1f}H{right:.1f}" stroke="{GREY}" stroke-opacity=".18" stroke-width=".7"/>'
        yield f'<text x="{left - 5:.1f}" y="{y + 3:.1f}" text-anchor="end">{label}</text>'
    yield f'<text x="{(left + right) / 2:.1f}" y="{bottom + 30:.1f}">{html.escape(axes.get_xlabel())}</text>'
    yield f'<text x="{-(top + bottom) / 2:.1f}" y="10" transform="rotate(-90)">{html.escape(axes.get_ylabel())}</text>'
    yield "</g>"


def ticks(axis: Axis, limits: tuple[float, float]) -> list[tuple[float, str]]:
    """The position of each, as a share of the axis's length, and its escaped label."""
    values = axis.get_majorticklocs()
    start, end, *scaled = axis.get_transform().transform(np.array([*limits, *values], dtype=float))
    labelled = zip(
        (np.array(scaled) - start) / (end - start), axis.get_major_formatter().format_ticks([*values]), strict=True
    )
    return [(share, html.escape(label)) for share, label in labelled if -1e-9 <= share <= 1 + 1e-9]


def keys(axes: Axes) -> Iterator[Key]:
    for artist in axes.get_children():
        label = str(artist.get_label())
        if re.fullmatch(r"(_child\d+|_nolegend_)?", label):
            continue
        if isinstance(artist, Line2D):
            mark = {"-": "line", "None": "dot"}.get(str(artist.get_linestyle()), "dashed")
            yield Key(label, to_hex(artist.get_color()), mark)
        elif isinstance(artist, Collection | Patch):
            colour = to_hex(np.reshape(artist.get_facecolor(), (-1, 4))[0], keep_alpha=True)
            yield Key(label, colour, "dot" if isinstance(artist, PathCollection) else "area")
