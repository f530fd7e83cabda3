"""The commands forecast, simulate and audit."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from hydrofw.cli.options import ManifestArgument, OnlyOption, RunArgument, SetOption, parse_overrides
from hydrofw.cli.screen import Terminal, console, say, show_table

app = typer.Typer()
ISO = ["%Y-%m-%d"]
WeatherOption = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="Instead of the manifest's weather files; one for each.")
]
TrustOption = Annotated[
    bool, typer.Option("--trust-plugins", help="Run the Python files that the run's manifest names as plugins.")
]
KeepOption = Annotated[
    bool, typer.Option("--keep", help="--weather and --set give real data: remember them, and update latest.html.")
]


@app.command()
def forecast(
    run: RunArgument,
    issue: Annotated[datetime | None, typer.Option(formats=ISO, help="By default the last day with weather.")] = None,
    weather: WeatherOption = None,
    overrides: SetOption = None,
    fetch: Annotated[bool, typer.Option("--fetch", help="First download the newest weather and its forecast.")] = False,
    keep: KeepOption = False,
    trust_plugins: TrustOption = False,
) -> None:
    """Forecast from the newest observations and write a bulletin, without fitting again."""
    from hydrofw.operations import daily

    day, settings = issue.date() if issue else None, parse_overrides(overrides)
    bulletin = daily.forecast(
        run, day, weather or (), settings, fetch=fetch, keep=keep, trust_plugins=trust_plugins, screen=Terminal()
    )
    for note in bulletin.notes:
        say(note)
    best = bulletin.table[bulletin.table["best"]]
    bands = [f"{low:.4g} to {high:.4g}" if high >= 0 else "" for low, high in best[["q05", "q95"]].to_numpy()]
    rows = zip(best["gauge"], best["model"], best["valid_date"].dt.date, best["discharge"], bands, strict=True)
    show_table(("gauge", "model", "day", "m³/s", "90 % band"), rows, ".4g")
    say(f"Bulletin: {bulletin.page}")


@app.command()
def simulate(
    run: RunArgument,
    weather: WeatherOption = None,
    start: Annotated[datetime | None, typer.Option(formats=ISO, help="By default the weather's first day.")] = None,
    end: Annotated[datetime | None, typer.Option(formats=ISO, help="By default its last day.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default RUN_DIR/simulation.")] = None,
    overrides: SetOption = None,
    trust_plugins: TrustOption = False,
) -> None:
    """Apply a run's fitted models to other weather."""
    from hydrofw.io.files import inside
    from hydrofw.runs import simulating

    out = out or inside(run, "simulation")
    first, last = (day.date() if day else None for day in (start, end))
    settings = parse_overrides(overrides)
    for note in simulating.simulate(run, weather or (), settings, first, last, out, trust_plugins=trust_plugins).notes:
        say(note)
    say(f"Discharge: {out / 'discharge'}")


@app.command()
def audit(manifest: ManifestArgument, only: OnlyOption = None, overrides: SetOption = None) -> None:
    """Disturb the future and the test period, and check that nothing earlier changes. Exits with 1 on a leak."""
    from hydrofw.runs import auditing

    findings = auditing.audit(manifest, only or (), parse_overrides(overrides), screen=Terminal())
    table = Table("check", "of", "largest change", "", box=None)
    for check, model, change, passed in findings.itertuples(index=False):
        table.add_row(check, model, f"{change:.2g}", "passed" if passed else "LEAK", style="" if passed else "red")
    console.print(table)
    if not findings["passed"].all():
        raise typer.Exit(1)
