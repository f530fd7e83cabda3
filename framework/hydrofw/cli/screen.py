"""What all commands share: the console, progress bars and the common arguments."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

from hydrofw.contracts.errors import InputError
from hydrofw.contracts.learning import Progress
from hydrofw.contracts.screen import Screen

if TYPE_CHECKING:
    from rich.progress import Task

LOG_EVERY_SECONDS = 4

console = Console(markup=False, highlight=False, emoji=False)

ManifestArgument = Annotated[Path, typer.Argument(help="The TOML manifest.", show_default=False)]
RunArgument = Annotated[Path, typer.Argument(metavar="RUN_DIR", help="A folder that `hydrofw run` wrote.")]
OnlyOption = Annotated[
    list[str] | None, typer.Option("--only", metavar="NAME", help="Just this model or combiner, and what it needs.")
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a dotted key of the manifest.")
]


def parse_overrides(settings: list[str] | None) -> dict[str, str]:
    for setting in settings or ():
        if "=" not in setting:
            raise InputError(f"--set {setting}: give KEY=VALUE, such as calibration.evaluations=1000")
    return {key.strip(): value.strip() for key, _, value in (setting.partition("=") for setting in settings or ())}


class Terminal(Screen):
    """A bar with a time estimate for each task; in a log file, a line every few seconds instead."""

    def say(self, text: str) -> None:
        console.print(text, soft_wrap=True)

    @contextmanager
    def task(self, title: str) -> Iterator[Progress]:
        from rich import progress

        columns = (
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(20),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            progress.TimeRemainingColumn(),
            progress.TextColumn("{task.fields[status]}", markup=False),
        )
        started, finished = time.monotonic(), threading.Event()
        with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bars:
            bar = bars.add_task(title, total=None, status="")

            def show(done: int, total: int, status: str = "") -> None:
                bars.update(bar, completed=done, total=total, status=status)

            def log() -> None:
                while not console.is_terminal and not finished.wait(LOG_EVERY_SECONDS):
                    self.say(_log_line(bars.tasks[0]))

            logger = threading.Thread(target=log, daemon=True)
            logger.start()
            try:
                yield show
            finally:
                finished.set()
                logger.join()
        self.say(f"{title}: done in {time.monotonic() - started:.1f} s.")


def _log_line(task: "Task") -> str:
    done = f"{task.completed:,.0f} of {task.total:,.0f}" if task.total else f"{task.elapsed:.0f} s so far"
    left = f", about {task.time_remaining:.0f} s left" if task.time_remaining else ""
    return f"{task.description}: {done}{left}. {task.fields['status']}".strip()
