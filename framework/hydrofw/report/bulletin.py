"""The one page of a daily forecast."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from hydrofw.contracts.protocols import RECOMMENDED
from hydrofw.report.figures import DISCHARGE, GREY, chart, new_axes
from hydrofw.report.layout import Block, Bullets, Callout, Cell, Chart, Section, Table, figure, number, section
from hydrofw.report.rendering import render_page
from hydrofw.report.series import BLACK, PALETTE

FANS = (("q05", "q95", "90 % band", 0.18), ("q25", "q75", "50 % band", 0.35))
WATCH_FROM, WARN_FROM = 0.1, 0.5
"""The odds of passing a threshold at which the headline turns amber, and red."""
SHOWN_DAYS = 14
DAY = "%a\N{NO-BREAK SPACE}%d\N{NO-BREAK SPACE}%b"
BAND = ("5\N{NO-BREAK SPACE}%", "95\N{NO-BREAK SPACE}%")
Tables = Mapping[str, pd.DataFrame]
"""The day's files, by name."""


def bulletin_page(
    title: str, tables: Tables, thresholds: Mapping[str, Sequence[float]], warnings: Sequence[str], basis: Sequence[str]
) -> str:
    table, by_gauge = tables["forecast"], {name: t.groupby("gauge") for name, t in tables.items() if "gauge" in t}
    sections, alarms = [], []
    for gauge in table["gauge"].unique():
        own = {name: each.get_group(gauge) for name, each in by_gauge.items() if gauge in each.groups}
        callout, *blocks = gauge_blocks(own, sorted(thresholds.get(gauge, ())))
        sections.append(Section(gauge, [callout, *blocks]))
        if len(by_gauge["forecast"]) > 1 and isinstance(callout, Callout) and callout.tone in ("bad", "doubtful"):
            alarms.append(Callout(f"{gauge}: {callout.headline}", callout.details, callout.tone))
    first = [Callout("Today's data", warnings, "doubtful")] if warnings else []
    for name, rows in tables["energy"].groupby("name", sort=False) if "energy" in tables else ():
        caption = "At the forecast flow, and at the ends of its band."
        body = flow_rows(rows["valid_date"].dt.strftime(DAY), rows, "energy_mwh")
        sections.append(Section(f"Energy at {name}", [Table(["Day", "Energy (MWh)", *BAND], body, "", caption)]))
    subtitle = (
        f"Forecast of daily mean flow, from what was known at the end of {table['issue_date'].iloc[0]:%a %Y-%m-%d}"
    )
    top = section("Check first", [*first, *alarms])
    return render_page(title, subtitle, [top, *sections, Section("What it rests on", [Bullets(basis)])])


def gauge_blocks(tables: Tables, thresholds: Sequence[float]) -> list[Block]:
    rows = tables["forecast"][tables["forecast"]["best"]]
    model, issue = rows["model"].iloc[0], rows["issue_date"].iloc[0]
    week, inputs = tables["week"][tables["week"]["model"] == model], tables["inputs"].set_index("date")
    shown, odds = inputs.loc[issue - pd.Timedelta(days=SHOWN_DAYS) :], [f"Odds over {each:g}" for each in thresholds]
    reason = "" if model == RECOMMENDED else ", whose past forecasts erred least"
    source = f"From {model}{reason}; forecast.csv has every model. Nine flows in ten should lie from 5 to 95 %."
    days = rows["valid_date"].dt.strftime("%a\N{NO-BREAK SPACE}%d")
    blocks: list[Block] = [
        headline(rows, week, inputs["discharge"].dropna(), thresholds),
        fan(rows, shown.loc[:issue], thresholds),
        weather_chart(shown, issue),
        Table(["Day", "Flow (m³/s)", *BAND, *odds], flow_rows(days, rows, "discharge", thresholds), "", source),
        Table(
            ["Days ahead", "Volume (hm³)", *BAND, *(f"{each} on any day" for each in odds)],
            flow_rows(week["days"].astype(str), week, "volume_hm3", thresholds),
            "In all",
            "1 hm³ is a million m³.",
        ),
    ]
    if (season := tables.get("season")) is not None:
        title = f"Seasonal outlook, {season['start'].iloc[0]:%d %b} to {season['end'].iloc[0]:%d %b %Y}"
        caption = "From today's snow, ice and groundwater, under the weather of past years."
        body = flow_rows(season["model"], season, "volume_hm3")
        blocks.append(Table(["Model", "Volume (hm³)", *BAND], body, title, caption))
    return blocks


def flow_rows(
    labels: "pd.Series[str]", rows: pd.DataFrame, column: str, thresholds: Sequence[float] = ()
) -> list[list[object]]:
    columns = column, "q05", "q95"
    return [
        [label, *(number(row[name]) for name in columns), *(odds_cell(row[f"odds_over_{t:g}"]) for t in thresholds)]
        for label, row in zip(labels, rows.to_dict("records"), strict=True)
    ]


def odds_cell(odds: float) -> Cell:
    text = "–" if np.isnan(odds) else "< 1 %" if odds < 0.01 else "> 99 %" if odds > 0.99 else f"{100 * odds:.0f} %"
    return Cell(text, numeric=True, strong=odds >= WARN_FROM, flagged=odds >= WATCH_FROM)


def headline(
    rows: pd.DataFrame, week: pd.DataFrame, readings: "pd.Series[float]", thresholds: Sequence[float]
) -> Callout:
    days, peak, details, worst = rows["valid_date"].dt.strftime(DAY), rows["discharge"].argmax(), [], 0.0
    for threshold in thresholds:
        odds = rows[column := f"odds_over_{threshold:g}"]
        if (chance := max(odds.max(), week[column].max())) >= WATCH_FROM:
            worst = max(worst, chance)
            details.append(
                f"The odds of a day over {threshold:g} m³/s by {days.iloc[-1]} are {odds_cell(chance).text}; "
                f"the likeliest is {days.iloc[odds.argmax()]}."
            )
    if len(readings):
        details.append(f"The last reading used is {figure(readings.iloc[-1])} m³/s, on {readings.index[-1]:{DAY}}.")
    calm = "good" if thresholds and rows["q95"].notna().all() else "plain"
    tone = "bad" if worst >= WARN_FROM else "doubtful" if worst else calm
    return Callout(
        f"The highest flow forecast is {figure(rows['discharge'].max())} m³/s, on {days.iloc[peak]}", details, tone
    )


def fan(rows: pd.DataFrame, past: pd.DataFrame, thresholds: Sequence[float]) -> Chart:
    axes, now = new_axes(DISCHARGE), past["discharge"].iloc[-1]
    days = np.append(past.index.to_numpy()[-1], rows["valid_date"].to_numpy())
    for low, high, label, alpha in FANS if rows["q95"].notna().any() else ():
        edges = np.append(now, rows[low]), np.append(now, rows[high])
        axes.fill_between(days, *edges, color=PALETTE[0], alpha=alpha, lw=0, label=label)
    axes.plot(days, np.append(now, rows["discharge"]), color=PALETTE[0], lw=2, marker=".", label="forecast")
    axes.plot(past["simulated"], color=GREY, lw=1, ls="--", label="simulated, without the gauge")
    if past["discharge"].notna().any():
        axes.plot(past["discharge"], color=BLACK, marker=".", label="observed")
    axes.set_ylim(bottom=0)
    for threshold in (each for each in thresholds if each < 2 * axes.get_ylim()[1]):
        axes.axhline(threshold, color=PALETTE[1], lw=1, ls=":", label="threshold")
        frame = axes.get_yaxis_transform()
        axes.text(0.01, threshold, f"{threshold:g}", color=PALETTE[1], size=9, va="bottom", transform=frame)
        axes.set_ylim(top=max(axes.get_ylim()[1], 1.1 * threshold))
    return dated(axes, past.index[-1], "Flow")


def weather_chart(inputs: pd.DataFrame, issue: pd.Timestamp) -> Chart:
    axes = new_axes("Precipitation (mm)")
    axes.set_position(axes.get_position().shrunk(0.92, 1))
    axes.bar(inputs.index, inputs["precipitation"], color=PALETTE[0], alpha=0.5)[0].set_label("precipitation")
    axes.set_ylim(0, max(10, axes.get_ylim()[1]))
    air = axes.twinx()
    air.plot(inputs["temperature"], color=PALETTE[1])
    axes.plot([], color=PALETTE[1], label="temperature (°C, right)")
    air.spines[:].set_visible(False)
    air.tick_params(labelsize=9, colors=PALETTE[1], right=False)
    return dated(axes, issue, "Weather above the gauge", "After the issue day, the mean of the members.")


def dated(axes: Axes, issue: pd.Timestamp, title: str, caption: str = "") -> Chart:
    axes.axvline(issue, color=GREY, lw=0.8)  # type: ignore[arg-type]
    weeks = pd.date_range(issue - pd.Timedelta(days=SHOWN_DAYS), pd.Timestamp(axes.get_xlim()[1], unit="D"), freq="7D")
    axes.set_xticks(weeks, weeks.strftime("%d %b"))
    return chart(axes, title, caption)
