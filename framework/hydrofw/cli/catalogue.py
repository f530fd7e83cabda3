"""The commands plugins and describe."""

from collections import Counter
from typing import Annotated

import typer
from rich.table import Column

from hydrofw.cli.screen import console, show_table
from hydrofw.contracts.errors import InputError, suggest
from hydrofw.registry import KINDS, discover

app = typer.Typer()


@app.command()
def plugins() -> None:
    """List the installed forcing providers, models, combiners, optimisers, metrics and post-processors."""
    registry = discover()
    ordered = sorted(registry.plugins, key=lambda each: list(KINDS).index(each.kind))
    rows = [(each.kind, each.name, f"{each.supplier} {each.version}", each.summary) for each in ordered]
    show_table(("kind", "name", "from", "what it is"), rows)
    for problem in registry.broken:
        console.print(f"warning: {problem}", style="yellow")
    for (kind, name), count in Counter((plugin.kind, plugin.name) for plugin in registry.plugins).items():
        if count > 1:
            console.print(f"warning: {count} plugins supply the {kind} {name!r}, so it cannot be used", style="yellow")


@app.command()
def describe(name: Annotated[str, typer.Argument(help="A plugin's name, or a table such as basin.")]) -> None:
    """Show the options and parameters of a plugin or a manifest table, with units and ranges."""
    from hydrofw.manifest.reference import descriptions

    known = descriptions(discover())
    if not (found := [each for each in known if each.name == name]):
        raise InputError(f"there is no plugin or table {name!r}; {suggest(name, [each.name for each in known])}")
    for description in found:
        console.print(f"{description.name} ({description.kind})", style="bold")
        console.print(description.summary)
        for (first, *headings), *rows in description.tables:
            console.print()
            show_table((Column(first, no_wrap=True), *headings), rows)
