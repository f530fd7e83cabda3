"""The commands demo and example."""

from pathlib import Path
from typing import Annotated

import typer

from hydrofw.cli.options import OnlyOption, SetOption
from hydrofw.cli.running import run_and_show
from hydrofw.cli.screen import say

app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to write it.")] = Path("hydrofw-demo"),
    only: OnlyOption = None,
    overrides: SetOption = None,
) -> None:
    """Write a small synthetic glacier basin and run it, offline. Files that exist are kept."""
    from hydrofw.examples.demo import write_demo

    manifest = write_demo(folder)
    say(f"A basin of synthetic data is in {folder}. Edit {manifest} and run this command again to try changes.")
    run_and_show(manifest, folder / "run", only, overrides)


@app.command()
def example(
    name: Annotated[str, typer.Argument(metavar="NAME", help="gletsch (a glacier basin) or sitter (two gauges).")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to put the data and the manifest.")],
    origin: Annotated[
        Path | None, typer.Option("--from", metavar="FOLDER", help="Copy the data from here, with no download.")
    ] = None,
) -> None:
    """Fetch a real Swiss basin and write its manifest. Files that exist are kept."""
    from hydrofw.examples.real_basins import CREDITS, write_example

    manifest = write_example(name, folder, origin, say)
    say(f"Data: {CREDITS[name]}, as gathered by the hydrobricks project. Each source's terms apply.")
    say(f'Next: hydrofw run "{manifest}"')
