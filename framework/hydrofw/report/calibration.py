"""Convergence, Pareto fronts and parameter values."""

import pandas as pd
from matplotlib.ticker import MaxNLocator

from hydrofw.report.figures import chart, draw_lines, new_axes
from hydrofw.report.layout import Block, Bullets, Cell, Chart, Group, Section, Table, figure, listing, number, section
from hydrofw.report.series import BLACK, colours, model_cell, model_tables
from hydrofw.store.run import Run

OBJECTIVES_SHOWN = 6


def calibration(run: Run) -> Section | None:
    histories = model_tables(run, "convergence.csv")
    objectives = dict.fromkeys(label for table in histories.values() for label in table.columns.drop("evaluations"))
    labels = [label for label in objectives if not label.startswith("log_") or label[4:] not in objectives]
    charts = [convergence(run, histories, label) for label in labels[:OBJECTIVES_SHOWN]]
    for model, front in model_tables(run, "pareto.csv").items():
        first, *others = run.record["models"][model]["objectives"]
        charts += [trade_off(run, model, front, first, other) for other in others[:OBJECTIVES_SHOWN]]
    trained = {model: record for model, record in run.record["models"].items() if record["kind"] != "process"}
    remarks = [f"{model}: {note}" for model, record in trained.items() for note in record["notes"]]
    return section("Fitting", [fitting_table(run), *evidence_table(run), Bullets(remarks), *charts])


def fitting_table(run: Run) -> Table:
    rows = []
    for model, record in run.record["models"].items():
        if record.get("objectives"):
            named = [f"{label} {figure(value, '.4g')}" for label, value in record["objectives"].items()]
            scores = ", ".join(named[:OBJECTIVES_SHOWN]) + ", … (all in run.json)" * (len(named) > OBJECTIVES_SHOWN)
            how = f"{record['optimiser']}, {record['evaluations']:,} evaluations ({record['stopped']}): {scores}"
            how += f"; the mean of {members} members" if (members := record.get("posterior_members")) else ""
        elif members := record.get("posterior_members"):
            how = f"not calibrated: the mean of {members} members drawn from the prior"
        elif record["kind"] == "process":
            how = "not calibrated"
        else:
            how = f"from the flows of {listing(record['members'])}" if record["members"] else "a learned model"
        rows.append([model_cell(run, model), record["use"], how, number(record["fit_seconds"], ",.1f")])
    return Table(["Model", "Plugin", "Fit", "Seconds"], rows)


def evidence_table(run: Run) -> list[Table]:
    rows = []
    for model, record in run.record["models"].items():
        for name, each in record.get("evidence", {}).items():
            dates = "long-term mean" if each.get("long_term") else f"{each['start']} to {each['end']}"
            counts = number(each["values"], ",d"), number(each["independent"], ",.0f")
            rows.append([model_cell(run, model), name, dates, *counts])
    caption = "Errors persist, so values that lie close together count as fewer independent ones."
    header = ["Model", "Observations", "Dates", "Values", "Independent"]
    return [Table(header, rows, "The evidence that was fitted", caption)] if rows else []


def convergence(run: Run, histories: dict[str, pd.DataFrame], label: str) -> Chart:
    """The axis is scaled to the last nine tenths of the evaluations, since the first scores are far worse."""
    axes, shown = new_axes(label, "Evaluations", height=2.8), []
    for model, history in histories.items():
        if label in history and len(history):
            record = run.record["models"][model]
            evaluations = record.get("searched", record["evaluations"])
            counts, scores = [*history["evaluations"], evaluations], [*history[label], history[label].iloc[-1]]
            draw_lines(axes, run, {model: pd.Series(scores, counts)}, 1.6, drawstyle="steps-post")
            shown += scores[max(sum(count <= evaluations / 10 for count in counts) - 1, 0) :]
    if (margin := (max(shown, default=0) - min(shown, default=0)) / 10) > 0:
        axes.set_ylim(min(shown) - margin, max(shown) + margin)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    caption = "A curve still moving at its end would gain from more evaluations. The prior can make it dip."
    return chart(axes, f"Convergence: {label}", caption)


def trade_off(run: Run, model: str, front: pd.DataFrame, across: str, up: str) -> Chart:
    axes, chosen = new_axes(up, across, height=2.8), front[front["chosen"].astype(bool)]
    axes.scatter(front[across], front[up], s=14, color=colours(run)[model], lw=0, label=f"Pareto set of {model}")
    axes.scatter(chosen[across], chosen[up], s=70, color=BLACK, label="the chosen compromise")
    axes.xaxis.set_major_locator(MaxNLocator(5))
    return chart(axes, f"{model}: trade-off between objectives")


def parameters(run: Run) -> Section | None:
    tables = {model: table for model, table in model_tables(run, "parameters.csv").items() if len(table)}
    blocks = [Group(model, parameter_tables(tables[model]), folded=index > 1) for index, model in enumerate(tables)]
    introduction = (
        "A value is the likeliest one. Its interval holds 90 % of the posterior: where that is wide, "
        "the evidence says little about the parameter."
        if any(has_intervals(table) for table in tables.values())
        else "Other sets may fit almost as well, so read calibrated values with care."
    )
    return section("Parameters", blocks, introduction)


def has_intervals(table: pd.DataFrame) -> bool:
    return "q05" in table and bool((table["q05"] < table["q95"]).any())


def parameter_tables(table: pd.DataFrame) -> list[Block]:
    free, fixed = table[table["free"]], table[~table["free"]]
    if free.empty or fixed.empty:
        return [parameter_table(table)]
    return [parameter_table(free), Group("Fixed parameters", [parameter_table(fixed)], folded=True)]


def parameter_table(table: pd.DataFrame) -> Table:
    intervals, rows = has_intervals(table), []
    for row in table.astype(object).fillna({"unit": "", "description": ""}).to_dict("records"):
        bound, span = row["at_bound"], between(row["low"], row["high"], "g") if row["free"] else "fixed"
        values = [Cell(figure(row["value"], ".4g"), numeric=True, flagged=bound)]
        values += [Cell(between(row["q05"], row["q95"], ".3g"), numeric=True)] if intervals else []
        searched = Cell(span + ", at a bound" * bound, flagged=bound)
        rows.append([Cell(row["name"], flagged=bound), *values, row["unit"], searched, row["description"]])
    return Table(["Parameter", "Value", *["90 % interval"] * intervals, "Unit", "Range", "Meaning"], rows)


def between(low: float, high: float, form: str) -> str:
    return f"{figure(low, form)}\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}{figure(high, form)}"
