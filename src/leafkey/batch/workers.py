"""An ordered parallel map in which a crashed worker loses at most one item."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from leafkey.errors import SettingError
from leafkey.threads import reuse_memory, use_one_thread

Item = TypeVar("Item")
Result = TypeVar("Result")

# Finished results are held in memory until their turn, so the look-ahead is limited.
_TASKS_AHEAD_PER_WORKER = 4
# Windows cannot wait on more handles at once.
_MAX_WORKERS_ON_WINDOWS = 60
_CANNOT_START = 'workers cannot start; in a script, put the work under `if __name__ == "__main__":`, or use jobs=1'


@dataclass(frozen=True)
class WorkerDied:
    """A placeholder for the result of an item whose worker crashed."""

    reason: str = "the worker process died on this file, perhaps out of memory; try it alone, or at a lower resolution"


@dataclass
class _Task:
    item: Any
    done: bool = False
    result: Any = None
    error: Exception | None = None


class _Pool:
    """A process pool on plain pipes. The standard pools use locks, which an interrupt can leave held for ever."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        self.work = work
        self.processes: dict[Connection, Any] = {}
        self.busy: dict[Connection, _Task] = {}
        self.any_started = False

    def start(self, task: _Task) -> None:
        pipe = next((pipe for pipe in self.processes if pipe not in self.busy), None) or self._spawn()
        self.busy[pipe] = task
        # If the worker has died, `collect` finds its pipe closed.
        with suppress(ConnectionError):
            pipe.send(task.item)

    def collect(self) -> None:
        """Block until a worker reports that it has started, returns a result, or dies."""
        ready = wait(list(self.busy))
        for pipe in [pipe for pipe in self.busy if pipe in ready]:
            try:
                outcome = pipe.recv()
            except (EOFError, OSError):
                outcome, process = (WorkerDied(), None), self.processes.pop(pipe)
                process.join()
                if process.exitcode == 1 and not self.any_started:
                    raise SettingError(_CANNOT_START) from None
            if outcome is None:
                self.any_started = True
            else:
                task = self.busy.pop(pipe)
                task.done, (task.result, task.error) = True, outcome

    def close(self) -> None:
        for process in self.processes.values():
            process.kill()
        for process in self.processes.values():
            process.join()

    def _spawn(self) -> Connection:
        # A forked worker can hang in OpenCV's thread pool.
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs, self.work), daemon=True)
        process.start()
        theirs.close()
        self.processes[ours] = process
        return ours


def _serve(pipe: Connection, work: Callable[[Any], Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    use_one_thread()
    reuse_memory()

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        pipe.send(None)
        while True:
            item = pipe.recv()
            try:
                outcome: tuple[Any, Exception | None] = work(item), None
            except Exception as error:  # Raised again in the parent.
                outcome = None, error
            pipe.send(outcome)


def run_locally(work: Callable[[Item], Result], items: Iterable[Item], jobs: int) -> Iterator[Result | WorkerDied]:
    """`work(item)` for each item. With one job it runs in this process."""
    if jobs <= 1:
        yield from map(work, items)
        return
    if sys.platform == "win32":
        jobs = min(jobs, _MAX_WORKERS_ON_WINDOWS)
    waiting, tasks, pool = iter(items), deque[_Task](), _Pool(work)
    try:
        while True:
            for item in islice(waiting, min(jobs - len(pool.busy), _TASKS_AHEAD_PER_WORKER * jobs - len(tasks))):
                tasks.append(_Task(item))
                pool.start(tasks[-1])
            if not tasks:
                return
            if not tasks[0].done:
                pool.collect()
                continue
            task = tasks.popleft()
            if isinstance(task.result, WorkerDied):
                # It may have run out of memory only because another large file was open, so retry it once, alone.
                while pool.busy:
                    pool.collect()
                pool.start(task)
                while pool.busy:
                    pool.collect()
            if task.error:
                raise task.error
            yield task.result
    finally:
        pool.close()


def _on_one_thread(work: Callable[[Item], Result], item: Item) -> Result:
    use_one_thread()
    return work(item)


def run_on_dask(work: Callable[[Item], Result], items: Iterable[Item], scheduler: str) -> Iterator[Result | WorkerDied]:
    """Like `run_locally`, on a Dask cluster. Dask itself retries the tasks of a worker that died."""
    from distributed import Client, KilledWorker

    waiting = iter(items)
    running: deque[Any] = deque()
    with Client(scheduler, timeout=15) as client:  # type: ignore[no-untyped-call]
        while True:
            threads = max(sum(client.nthreads().values()), 1)
            for item in islice(waiting, max(_TASKS_AHEAD_PER_WORKER * threads - len(running), 0)):
                running.append(client.submit(partial(_on_one_thread, work), item, pure=False))
            if not running:
                return
            try:
                yield running.popleft().result()
            except KilledWorker:
                yield WorkerDied()
