"""The command train."""

from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from hydrofw.cli.screen import ManifestArgument, SetOption, Terminal, console, parse_overrides

app = typer.Typer()
WorkersOption = Annotated[int | None, typer.Option(metavar="N", help="Local processes; by default one per core.")]
SchedulerOption = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Use this Dask scheduler instead.")]


@app.command()
def train(
    manifest: ManifestArgument,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default runs/<manifest>.")] = None,
    overrides: SetOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Train a model across many basins, and score it on some that are held out."""
    from hydrofw.training import training

    settings = parse_overrides(overrides)
    trained = training.train(manifest, out, settings, workers=workers, scheduler=scheduler, screen=Terminal())
    roles = ", ".join(f"{count:,} {role}" for role, count in trained.basins["role"].value_counts().items())
    console.print(f"Basins: {roles}. The flow is not natural in {(trained.basins['regulated'] != '').sum():,}.")
    if len(trained.scores):
        table = Table("record", "held-out basins", "median NSE", "before training", box=None)
        for record, own in trained.scores.groupby("record", sort=False):
            table.add_row(
                str(record),
                f"{len(own):,}",
                *(f"{value:.3f}".replace("nan", "") for value in own[["nse", "nse_before"]].median()),
            )
        console.print(table)
    console.print(f"Weights: {trained.weights}\nReport: {trained.report}", soft_wrap=True)
