"""The command line: typer and rich, with no logic of its own."""

import atexit
import gc
import os


def main(arguments: list[str] | None = None) -> None:
    # Importing makes many objects and little garbage, so collecting often, or at exit, only costs time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # a run holds BLAS to one thread, so others need not start
    from hydrofw.cli.app import run_command

    run_command(arguments)
