"""The command line: typer and rich, with no logic of its own."""

import atexit
import gc


def main(arguments: list[str] | None = None) -> None:
    # Importing makes many objects and little garbage, so collecting often, or at exit, only costs time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from hydrofw.cli.app import run_command

    run_command(arguments)
