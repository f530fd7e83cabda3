"""The console: its lines, tables and progress bars."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Column, Table

from hydrofw.contracts.learning import Progress
from hydrofw.contracts.screen import Screen

if TYPE_CHECKING:
    from rich.progress import Task

LOG_EVERY_SECONDS = 4

console = Console(markup=False, highlight=False, emoji=False)
say = partial(console.print, soft_wrap=True)


def show_table(header: Iterable[str | Column], rows: Iterable[Iterable[object]], form: str = ".3f") -> None:
    """Floats take the format, and NaN is left blank."""
    table = Table(*header, box=None)
    for row in rows:
        cells = (format(each, form).replace("nan", "") if isinstance(each, float) else str(each) for each in row)
        table.add_row(*cells)
    console.print(table)


class Terminal(Screen):
    """A bar with a time estimate for each task; in a log file, a line every few seconds instead."""

    def say(self, text: str) -> None:
        say(text)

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
