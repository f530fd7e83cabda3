"""Worker processes, on this machine or on a Dask cluster. A task whose worker dies is tried again on another."""

import ctypes
import multiprocessing
import os
import platform
import signal
import sys
import threading
import traceback
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

from attrs import frozen

from hydrofw.contracts.errors import InputError
from hydrofw.io.files import DiskFullError

Task = TypeVar("Task")
Result = TypeVar("Result")

ATTEMPTS = 3
CONNECT_SECONDS = 10
THREAD_SETTINGS = (
    "NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS",
    "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS",
)  # fmt: skip
_ONE_TASK = threading.Lock()


class Failure(NamedTuple):
    status: str
    """`refused` for bad input, or else `failed`."""
    problem: str


WORKER_LOST = Failure(
    "failed", "its worker process died each time it was tried; it may have run out of memory, or crashed in a library"
)


def attempt(function: Callable[[Task], Result], task: Task) -> Result | Failure:
    """One basin's bad files must not end hours of work on the others."""
    try:
        return function(task)
    except DiskFullError:
        raise
    except InputError as error:
        return Failure("refused", "; ".join(error.problems))
    except (Exception, SystemExit) as error:  # a damaged file or a stranger's plugin may fail in any way
        place = traceback.extract_tb(error.__traceback__)[-1]
        return Failure("failed", f"{type(error).__name__}: {error} ({place.filename}, line {place.lineno})")


@contextmanager
def open_pool(workers: int | None, scheduler: str | None, tasks: int = sys.maxsize) -> Iterator["Pool"]:
    """The workers of a Dask scheduler, or else local ones: by default one for each core, and no more than `tasks`."""
    if workers is not None and (scheduler or workers < 1):
        raise InputError(f"--workers: found {workers}; give 1 or more, or --scheduler alone, which brings its workers")
    if scheduler:
        with _connect(scheduler) as client:
            yield Cluster(client)
        return
    count = min(workers or cores(), tasks)
    pool = Processes([_process() for _ in range(count)], max(cores() // count, 1))
    try:
        yield pool
    finally:
        for process in pool.processes:
            process.shutdown(cancel_futures=True)


def cores() -> int:
    """Those that this process may use, which under a batch system are fewer than the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_settings(threads: int) -> dict[str, str]:
    """The environment that holds each library to so many threads, unless the user has said otherwise."""
    return {name: str(threads) for name in THREAD_SETTINGS if name not in os.environ}


@frozen
class Processes:
    """An executor for each process, since one that loses a process fails the tasks of all its others."""

    processes: list[ProcessPoolExecutor]
    threads: int
    """For each."""

    def each(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[tuple[int, Result | Failure]]:
        """Each task's position and result, as they finish. The function must be importable and the tasks plain."""
        waiting, idle, deaths = deque(range(len(tasks))), list(range(len(self.processes))), Counter[int]()
        running: dict[Future[Result], tuple[int, int]] = {}
        while waiting or running:
            while waiting and idle:
                position, slot = waiting.popleft(), idle.pop()
                running[self._submit(slot, function, tasks[position])] = position, slot
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                position, slot = running.pop(future)
                idle.append(slot)
                if not isinstance(future.exception(), BrokenProcessPool):
                    yield position, future.result()
                    continue
                deaths[position] += 1
                if deaths[position] < ATTEMPTS:
                    waiting.appendleft(position)
                elif self._submit(slot, abs, 0).exception():
                    raise InputError(
                        "the workers cannot start, for the reason that they printed. They import the calling script, "
                        'which must call hydrofw under `if __name__ == "__main__":`'
                    )
                else:
                    yield position, WORKER_LOST

    def _submit(self, slot: int, function: Callable[[Task], Result], task: Task) -> Future[Result]:
        with _environment(thread_settings(self.threads)):
            try:
                return self.processes[slot].submit(function, task)
            except BrokenProcessPool:
                self.processes[slot].shutdown()
                self.processes[slot] = _process()
                return self.processes[slot].submit(function, task)


def _process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _end_with_parent)


def _end_with_parent() -> None:
    """A worker that outlived a killed command would keep its run folder locked against the next."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C then ends it at once, even within a kernel, and in silence

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _environment(added: Mapping[str, str]) -> Iterator[None]:
    """Workers must inherit their thread counts: they import NumPy before any code of ours can run in them."""
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)


@frozen
class Cluster:
    client: Any

    def each(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[tuple[int, Result | Failure]]:
        from distributed import KilledWorker, as_completed

        futures = self.client.map(_alone, [function] * len(tasks), list(tasks), pure=False)
        positions = {future.key: position for position, future in enumerate(futures)}
        for future in as_completed(futures, loop=self.client.loop):
            try:
                yield positions[future.key], future.result()
            except KilledWorker:
                yield positions[future.key], WORKER_LOST
            except CancelledError:
                raise OSError("the Dask scheduler was lost; the same command resumes once there is one") from None
            future.release()  # or else the scheduler would run it again if its worker died later


Pool = Processes | Cluster


def _alone(function: Callable[[Task], Result], task: Task) -> Result:
    """One task at a time in a Dask worker, with all its threads: NetCDF, Keras and many plugins cannot share one."""
    from distributed import get_worker

    with _ONE_TASK:
        if "numba" not in sys.modules:
            os.environ.update(thread_settings(get_worker().state.nthreads))
        _keep_freed_memory()
        return function(task)


def _keep_freed_memory() -> None:
    """Dask tells glibc to hand back freed memory at once, so that each new array costs page faults.

    Left alone, glibc would have raised its thresholds as far as these.
    """
    if "MALLOC_TRIM_THRESHOLD_" in os.environ and platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 64 << 20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask; install hydrofw with the extra, as ".[dask]"') from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"--scheduler {address}: {error}; give the address that `dask scheduler` printed, as tcp://HOST:8786"
        ) from None
