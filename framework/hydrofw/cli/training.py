"""The command train."""

from pathlib import Path
from typing import Annotated

import typer

from hydrofw.cli.options import ManifestArgument, SchedulerOption, SetOption, WorkersOption, parse_overrides
from hydrofw.cli.screen import Terminal, say, show_table

app = typer.Typer()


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
    say(f"Basins: {roles}. The flow is not natural in {(trained.basins['regulated'] != '').sum():,}.")
    if len(trained.scores):
        records = trained.scores.groupby("record", sort=False)
        rows = [(record, f"{len(own):,}", *own[["nse", "nse_before"]].median()) for record, own in records]
        show_table(("record", "held-out basins", "median NSE", "before training"), rows)
    say(f"Weights: {trained.weights}\nReport: {trained.report}")
