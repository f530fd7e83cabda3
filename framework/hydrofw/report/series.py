"""What all sections agree on: each model's colour, the cells of tables, and the period on which a gauge is judged."""

from collections.abc import Callable, Iterable, Sequence
from itertools import cycle

import numpy as np
import pandas as pd

from hydrofw.report.layout import Block, Cell, Group, figure, number
from hydrofw.store.run import Run

PALETTE = (
    *("#0072b2", "#d55e00", "#009e73", "#c4589b", "#e0a000"),
    *("#6a3fb5", "#3fb6e8", "#8c5a2b", "#8fa821", "#c2182f"),
)
BLACK = "#1c2530"
BASELINES = {"climatology": "#8b96a3", "persistence": "#c0c7cf"}
PERIODS = ("test", "validation", "calibration")
"""In the order of what they prove."""
GAUGES_UNFOLDED = 3
FEWEST_DAYS = 60
"""Fewer readings make no regime, no duration curve, no rating of a model and no baseline for their own days."""


def colours(run: Run) -> dict[str, str]:
    """For each model, each baseline and `observed`."""
    return dict(zip(recommended_first(run, run.models), cycle(PALETTE))) | BASELINES | {"observed": BLACK}


def model_cell(run: Run, name: str) -> Cell:
    return Cell(name, colour=colours(run)[name])


def interval_cell(median: float, low: float, high: float, form: str = "", unit: str = "") -> Cell:
    middle, lowest, highest = (figure(value, form) for value in (median, low, high))
    return Cell(f"{middle}{unit}" + f" ({lowest} to {highest})" * (lowest != highest), numeric=True)


def table_rows(run: Run, table: pd.DataFrame, **forms: str) -> list[list[object]]:
    """A number takes the format given for its column, if any, and a name in the column `model` its colour."""

    def cell(column: object, value: str | float) -> object:
        if isinstance(value, str):
            return model_cell(run, value) if column == "model" else value
        return number(value, forms.get(str(column), ""))

    return [[cell(*each) for each in row.items()] for row in table.to_dict("records")]


def scores_at(run: Run, gauge: str, period: str) -> pd.DataFrame:
    """[model, metric] for the simulations, in the run's order. Models and baselines without a score are left out."""
    rows = run.scores[run.scores["gauge"].isin([gauge]) & run.scores["lead"].isna()]
    cases = zip(*(rows[name].tolist() for name in ("model", "metric", "period", "value")), strict=True)
    values = {(model, metric): value for model, metric, scored, value in cases if scored == period}
    baselines = () if period == "calibration" and is_sparse(run, gauge, period) else BASELINES
    models, metrics = [*run.models, *baselines], [*dict.fromkeys(metric for _, metric in values)]
    table = [[values.get((model, metric)) for metric in metrics] for model in models]
    return pd.DataFrame(table, models, metrics, float).dropna(how="all")


def is_sparse(run: Run, gauge: str, period: str | None) -> bool:
    return bool(run.record["gauges"][gauge]["observed_days"].get(period, 0) < FEWEST_DAYS)


def judged_period(run: Run, gauge: str) -> str | None:
    """The most telling period in which the gauge has observations."""
    return next((period for period in PERIODS if run.record["gauges"][gauge]["observed_days"].get(period, 0) > 1), None)


def ranking(run: Run, gauge: str) -> list[str]:
    """The models with an NSE in the judged period, best first, but the recommended one before all."""
    scores = scores_at(run, gauge, judged_period(run, gauge) or "").reindex(index=run.models, columns=["nse"])
    return recommended_first(run, scores["nse"].dropna().sort_values(ascending=False, kind="stable").index)


def recommended_first(run: Run, models: Iterable[str]) -> list[str]:
    return sorted(models, key=lambda name: name != run.recommended)


def judged_flows(run: Run, gauge: str) -> pd.DataFrame:
    """Observations and models over the judged period, or the whole run without one; empty columns are left out."""
    flows = run.discharge(gauge)[["observed", *recommended_first(run, run.models)]]
    if period := judged_period(run, gauge):
        flows = flows.loc[slice(*run.record["periods"][period])]
    return flows.dropna(axis="columns", how="all")


def by_gauge(run: Run, blocks: Callable[[Run, str], Sequence[Block]]) -> list[Block]:
    """The blocks of each gauge: under its name if there are several, and folded if there are many."""
    found = {gauge: made for gauge in run.gauges if (made := blocks(run, gauge))}
    if len(run.gauges) == 1:
        return [block for made in found.values() for block in made]
    many = len(found) > GAUGES_UNFOLDED
    return [Group(gauge, made, folded=many and index > 0) for index, (gauge, made) in enumerate(found.items())]


def weekly_means(daily: pd.DataFrame) -> pd.DataFrame:
    """Over all years, indexed by days of the year that span `season_axes`."""
    week = np.minimum((pd.DatetimeIndex(daily.index).day_of_year - 1) // 7, 51)
    return daily.groupby(week).mean().reindex(range(52)).set_axis(np.linspace(1, 366, 52))


def model_tables(run: Run, file: str) -> dict[str, pd.DataFrame]:
    """A CSV file of each model that has it."""
    return {model: run.table(name) for model in run.models if run.has(name := f"models/{model}/{file}")}


def design_summary(run: Run, gauge: str) -> pd.DataFrame | None:
    """`value`, `low` and `high` by design figure, if the gauge has them."""
    return run.table(file).set_index("figure") if run.has(file := f"design/{gauge}/summary.csv") else None


def headline(run: Run, gauge: str) -> str:
    """The recommended flow in a sentence, for the report and the terminal."""
    flow = run.discharge(gauge)[str(run.recommended)]
    text = f"The recommended flow at {gauge} averages {figure(flow.mean())} m³/s"
    text += f" from {flow.index[0]:%Y-%m-%d} to {flow.index[-1]:%Y-%m-%d}."
    if (figures := design_summary(run, gauge)) is not None:
        low, high = (figure(figures[end]["mean"]) for end in ("low", "high"))
        text += f" The river's true mean is likely to lie between {low} and {high} (90\N{NO-BREAK SPACE}% interval)."
    return text
