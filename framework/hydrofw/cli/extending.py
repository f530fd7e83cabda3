"""The commands new-plugin, schema, batch, compare and export."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Column

from hydrofw.cli.options import OnlyOption, RunArgument, SchedulerOption, SetOption, WorkersOption, parse_overrides
from hydrofw.cli.screen import Terminal, say, show_table
from hydrofw.contracts.errors import InputError
from hydrofw.registry import KINDS, discover

if TYPE_CHECKING:
    import pandas as pd

app = typer.Typer()


@app.command()
def batch(
    manifests: Annotated[list[Path], typer.Argument(metavar="MANIFEST...", help="One or more TOML manifests.")],
    over: Annotated[
        list[str] | None, typer.Option(metavar="KEY=A,B", help="Run with each value; several give every combination.")
    ] = None,
    table: Annotated[Path | None, typer.Option(metavar="FILE", help="A run for each row, under dotted keys.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default runs/<manifest>-batch.")] = None,
    only: OnlyOption = None,
    overrides: SetOption = None,
    reports: Annotated[bool, typer.Option("--reports", help="Also draw each run's own report.")] = False,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Run manifests over many basins, seeds or settings, into one score table and one report."""
    from hydrofw.batches import batch
    from hydrofw.batches.jobs import parse_over
    from hydrofw.store.batch import FIRST_RANKS

    finished = batch.batch(
        manifests,
        parse_over(over or ()),
        out,
        table=table,
        only=only or (),
        overrides=parse_overrides(overrides),
        reports=reports,
        workers=workers,
        scheduler=scheduler,
        screen=Terminal(),
    )
    if len(finished.judged):
        title = f"NSE in the {finished.judged['period'].iloc[0]} period"
        _show(title, finished.summary().astype({"count": int}), ".3f")
    if reasons := finished.reasons:
        say(f"\nNeeding attention: {len(reasons):,} of {len(finished.runs):,} runs. The first:", style="bold")
    for rank, run in enumerate([*reasons][:FIRST_RANKS], 1):
        say("\n   ".join([f"{rank}. {finished.title(run)}", *reasons[run][:FIRST_RANKS]]))
    say(f"Report: {finished.report}")
    if len(failures := finished.failures):
        runs = finished.folder / "runs.csv"
        summary = f"{len(failures):,} of {len(finished.runs):,} runs did not finish; {runs} says why"
        raise InputError(summary) if (failures["status"] == "refused").all() else OSError(summary)


@app.command()
def compare(
    folders: Annotated[list[Path], typer.Argument(metavar="RUN_DIR...", help="Two or more run folders.")],
    metric: Annotated[str, typer.Option(metavar="NAME", help="Any that the runs were scored by.")] = "nse",
    period: Annotated[str | None, typer.Option(metavar="NAME", help="By default test, if all have it.")] = None,
    parameters: Annotated[bool, typer.Option("--parameters", help="Also show the calibrated parameters.")] = False,
) -> None:
    """Set the scores of several runs side by side, and show what differs between the runs."""
    from hydrofw.batches import comparison

    found = comparison.compare(folders, metric, period)
    has_leads = any(found.scores.index.get_level_values("lead"))
    scores = found.scores.rename({0: ""}, level="lead") if has_leads else found.scores.droplevel("lead")
    _show(f"{found.metric} in the {found.period} period", scores, ".3f")
    _show("What differs", found.differences)
    if parameters:
        _show("Parameters", found.parameters, ".4g")
    for warning in found.warnings:
        say(f"warning: {warning}", style="yellow")


@app.command()
def export(folder: RunArgument, file: Annotated[Path, typer.Argument(metavar="FILE.nc", help="A new file.")]) -> None:
    """Write a run's discharge, forecasts and weather as one CF NetCDF file."""
    from hydrofw.store.dataset import write_netcdf
    from hydrofw.store.run import Run

    if file.exists():
        raise InputError(f"{file}: it exists; give a new name, or remove it")
    write_netcdf(Run(folder), file)
    say(f"Wrote {file}")


@app.command()
def new_plugin(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the package.")],
    kind: Annotated[str, typer.Option("--kind", metavar="KIND", help=f"One of {', '.join(KINDS)}.")],
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="What manifests will call it.")],
) -> None:
    """Write a small plugin package that works as it is, with a test."""
    from hydrofw.scaffolding.package import write_plugin

    module, *_ = write_plugin(folder, kind, name)
    say(f"The code to edit is {module}. To install and test it:")
    say(f'  pip install -e "{folder}" pytest\n  pytest "{folder}"')


@app.command()
def schema(
    plugins: Annotated[
        list[Path] | None, typer.Option("--plugin", metavar="FILE", help="A local plugin to add.")
    ] = None,
) -> None:
    """Print a JSON Schema of the manifest and the installed plugins, for editors."""
    from hydrofw.manifest.schema import manifest_schema

    registry = discover(plugins or ())
    for problem in registry.broken:
        typer.echo(f"warning: {problem}", err=True)
    typer.echo(json.dumps(manifest_schema(registry), indent=1))


def _show(title: str, frame: "pd.DataFrame", form: str = "") -> None:
    say(f"\n{title}{': nothing' if frame.empty else ''}", style="bold")
    if not frame.empty:
        frame = frame.reset_index(allow_duplicates=True)
        sides = ((str(name), kind.kind in "fi") for name, kind in frame.dtypes.items())
        header = [Column(name, justify="right" if numeric else "left", overflow="fold") for name, numeric in sides]
        show_table(header, frame.itertuples(index=False), form)
