"""All the gauges of a run, side by side."""

from hydrofw.report.layout import Block, Section, Table, listing, number, section
from hydrofw.report.purposes import assess
from hydrofw.report.series import design_summary, interval_cell, judged_period, model_cell, ranking, scores_at
from hydrofw.report.verdict import advice
from hydrofw.store.run import Run

FIGURES = {"mean": "Mean flow", "q95": "Q95", "flood_100": "100-year flood"}


def overview(run: Run) -> Section | None:
    if len(run.gauges) == 1:
        return None
    count = len(run.record["gauges"])
    introduction = (
        f"The sections below show {listing(run.gauges)}, the first of {count:,} gauges. For any other, the command "
        "“hydrofw report RUN_DIR GAUGE” draws a page of its own. The run folder has the tables of all."
    )
    return section("All gauges", [*verdict_table(run), *flow_table(run)], introduction * (count > len(run.gauges)))


def verdict_table(run: Run) -> list[Block]:
    leading = {gauge: models[0] for gauge in run.record["gauges"] if (models := ranking(run, gauge))}
    found, rows, nse = {gauge: assess(run, gauge) for gauge in leading}, {}, {}
    purposes = dict.fromkeys(name for own in found.values() for name, each in own.items() if each.scores)
    for gauge, model in leading.items():
        period = str(judged_period(run, gauge))
        nse[gauge], covered = scores_at(run, gauge, period).reindex([model], columns=["nse", "coverage90"]).iloc[0]
        rows[gauge] = [gauge, model_cell(run, model), period, number(nse[gauge], ".2f"), number(100 * covered, ".0f")]
        rows[gauge] += [advice(found[gauge][name]) if name in found[gauge] else "" for name in purposes]
    header = ["Gauge", "Model", "Period", "NSE", "Covered (%)", *map(str.capitalize, purposes)]
    ordered = [rows[gauge] for gauge in sorted(nse, key=nse.__getitem__)]
    caption = "Covered: the test days within the 90 % interval."
    return [Table(header, ordered, "The verdict at observed gauges, the lowest NSE first", caption)] if rows else []


def flow_table(run: Run) -> list[Block]:
    rows = []
    for gauge, area in zip(run.record["gauges"], run.basin.gauge_area, strict=True):
        if (figures := design_summary(run, gauge)) is not None:
            cells = (interval_cell(*each) for each in figures.reindex([*FIGURES]).to_numpy())
            rows.append([gauge, number(area / 1e6), *cells])
    title = "Design figures of daily flow in m³/s, with 90 % intervals"
    return [Table(["Gauge", "Area (km²)", *FIGURES.values()], rows, title)] if rows else []
