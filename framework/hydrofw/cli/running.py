"""The commands run and report."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.table import Column

from hydrofw.cli.options import ManifestArgument, OnlyOption, RunArgument, SetOption, parse_overrides
from hydrofw.cli.screen import Terminal, say, show_table

if TYPE_CHECKING:
    from hydrofw.store.run import Run

app = typer.Typer()
OutOption = Annotated[Path | None, typer.Option(metavar="DIR", help="The run folder; by default runs/<manifest>.")]


@app.command()
def run(
    manifest: ManifestArgument,
    out: OutOption = None,
    only: OnlyOption = None,
    overrides: SetOption = None,
    workers: Annotated[int | None, typer.Option(metavar="N", help="Processes for a slow third-party model.")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use Dask's workers for that.")] = None,
) -> None:
    """Calibrate, train, forecast and report: everything in the manifest."""
    run_and_show(manifest, out, only, overrides, workers=workers, scheduler=scheduler)


@app.command()
def report(
    folder: RunArgument,
    gauges: Annotated[list[str] | None, typer.Argument(metavar="[GAUGE]...", help="Each gets a page.")] = None,
) -> None:
    """Draw a finished run's report, or the pages of gauges that it shows only in its overview."""
    from hydrofw import Run, write_report

    for gauge in gauges or (None,):
        say(f"Report: {write_report(Run(folder), gauge)}")


def run_and_show(manifest: Path, out: Path | None, only: OnlyOption, overrides: SetOption, **options: Any) -> None:
    from hydrofw.report.excerpt import Excerpt
    from hydrofw.report.series import headline
    from hydrofw.runs import running

    finished = running.run(manifest, out, only or (), parse_overrides(overrides), screen=Terminal(), **options)
    shown = Excerpt(finished.folder)
    for gauge in shown.gauges if shown.recommended else ():
        say(headline(shown, gauge))
    _show_scores(shown)
    if more := len(finished.gauges) - len(shown.gauges):
        say(f"The report has an overview with the other {more:,} gauges.")
    say(f"Report: {finished.report}")


def _show_scores(run: "Run") -> None:
    import pandas as pd

    from hydrofw.report.series import PERIODS, recommended_first, scores_at

    scores = run.scores[run.scores["lead"].isna() & run.scores["gauge"].isin(run.gauges)]
    if scores.empty:
        return
    metrics, periods = list(scores["metric"].unique()), [each for each in PERIODS[::-1] if each in {*scores["period"]}]
    metrics = [name for name in metrics if name in ("nse", "kge", "pbias")] or metrics[:3]
    columns = [(period, metrics[0]) for period in periods[:-1]] + [(periods[-1], metric) for metric in metrics]
    rows: list[tuple[object, ...]] = []
    for gauge in run.gauges:
        by_period = {period: scores_at(run, gauge, period) for period in periods}
        values = pd.concat(by_period, axis="columns").reindex(columns=columns)
        rows += [(gauge, model, *values.loc[model]) for model in recommended_first(run, values.index)]
    show_table(("gauge", "model", *(Column("\n".join(column), justify="right") for column in columns)), rows)
