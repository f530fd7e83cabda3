"""The commands init and check."""

from pathlib import Path
from typing import Annotated

import typer

from hydrofw.cli.options import ManifestArgument, OnlyOption, SetOption, parse_overrides
from hydrofw.cli.screen import Terminal, say
from hydrofw.contracts.errors import InputError

app = typer.Typer()


@app.command()
def init(
    files: Annotated[list[Path], typer.Argument(help="The basin's files, or folders of them.", show_default=False)],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="The manifest.")] = Path("manifest.toml"),
    force: Annotated[bool, typer.Option("--force", help="Replace the manifest if it exists.")] = False,
    at: Annotated[
        str | None, typer.Option(metavar="LAT,LON", help="Download a project for this outlet into the folder instead.")
    ] = None,
    area: Annotated[float | None, typer.Option(metavar="KM2", help="With --at: the drained area, if known.")] = None,
    address: Annotated[list[str] | None, typer.Option(metavar="NAME=URL", help="With --at: another service.")] = None,
) -> None:
    """Look at your files and write a first manifest, marking what you must confirm."""
    if at:
        _init_at(files, at, area, parse_overrides(address, "--address", "NAME=URL"))
        return
    from hydrofw.drafting import draft as drafting

    draft = drafting.init(files, out, overwrite=force)
    say(draft.text)
    for reason in draft.unused:
        say(f"Not used: {reason}", style="dim")
    say(f"Wrote {draft.path}. Edit it, then run: hydrofw check {draft.path}")


def _init_at(folders: list[Path], at: str, area: float | None, addresses: dict[str, str]) -> None:
    from hydrofw.fetching.project import init_at

    try:
        [folder], (latitude, longitude) = folders, map(float, at.split(","))
    except ValueError:
        raise InputError(f"--at: found {at!r}; give one folder, and decimal degrees such as 46.562,8.362") from None
    made = init_at(folder, latitude, longitude, area, addresses, screen=Terminal())
    basin = made.basin
    say(
        f"The catchment covers {basin.area.sum() / 1e6:,.1f} km² from {basin.elevation.min():,.0f} to "
        f"{basin.elevation.max():,.0f} m, and {basin.shares[0] @ basin.glacier:.0%} of it is glacier.\n"
        f"Confirm it on the map in {made.page}\nThen run: hydrofw run {made.manifest}"
    )


@app.command()
def check(
    manifest: ManifestArgument,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="For check.html; by default runs/<manifest>.")] = None,
    only: OnlyOption = None,
    overrides: SetOption = None,
) -> None:
    """Report every problem with a manifest and its data, with pictures of the basin and of the data's coverage."""
    from hydrofw.runs import inspection

    found = inspection.check(manifest, out, only or (), parse_overrides(overrides), screen=Terminal())
    for fact in found.facts:
        say(fact)
    for warning in found.warnings:
        say(f"warning: {warning}", style="yellow")
    say(f"Pictures: {found.page}")
    if found.problems:
        raise InputError(*found.problems)
    say(f"Ready: hydrofw run {manifest}", style="green")
