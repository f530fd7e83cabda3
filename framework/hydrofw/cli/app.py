"""The commands gathered into one program, and its exit status."""

import io
import sys

import typer
from rich.console import Console

from hydrofw.cli import catalogue, examples, extending, forecasting, running, setting_up, training
from hydrofw.contracts.errors import InputError

app = typer.Typer(
    help="Daily river flow in mountain basins with little data. Start with `hydrofw demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for commands in (examples, setting_up, running, forecasting, training, catalogue, extending):
    app.add_typer(commands.app)


def run_command(arguments: list[str] | None) -> None:
    """Exit with 0 when done, 2 for bad input and 1 for anything else."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a log file on Windows may have no Γ or ³
    errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    try:
        app(arguments, prog_name="hydrofw")
    except InputError as error:
        for problem in error.problems:
            errors.print(f"error: {problem}", style="red")
        sys.exit(2)
    except OSError as error:
        errors.print(f"error: {error}", style="red")
        sys.exit(1)
