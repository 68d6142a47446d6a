"""Run one function over many items, in order, so that a worker's death costs one item at most."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Results wait their turn in memory, so only this many are asked for ahead, for each worker.
_AHEAD = 4


@dataclass(frozen=True)
class Lost:
    """Stands for the result of an item that killed its worker."""

    reason: str = "the worker process died on this file, perhaps out of memory; try it alone, or at a lower resolution"


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def use_one_thread() -> None:
    """Keep each library to one thread: files, not arrays, are what is shared out."""
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    import cv2
    from threadpoolctl import threadpool_limits

    cv2.setNumThreads(1)
    threadpool_limits(1)


_work: Callable[[Any], Any]
"""In a worker, its function: sent once, since it may hold a whole model."""


def _do(item: Any) -> Any:
    return _work(item)


def _start_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    use_one_thread()

    def leave_with_parent() -> None:
        parent = multiprocessing.parent_process()
        if parent:
            parent.join()
            os._exit(1)

    threading.Thread(target=leave_with_parent, daemon=True).start()


def _pool(work: Callable[[Any], Any], jobs: int) -> ProcessPoolExecutor:
    # A forked worker can hang in OpenCV's thread pool.
    return ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker, (work,))


def run_locally(work: Callable[[Item], Result], items: Iterable[Item], jobs: int) -> Iterator[Result | Lost]:
    """`work(item)` for each item. With one job it runs in this process."""
    if jobs <= 1:
        yield from map(work, items)
        return
    waiting = iter(items)
    running: deque[tuple[Item, Future[Result] | None]] = deque()
    pool = _pool(work, jobs)
    try:
        while True:
            for item in islice(waiting, _AHEAD * jobs - len(running)):
                running.append((item, _submit(pool, item)))
            if not running:
                return
            if _survived(running[0][1]):
                yield _result(running.popleft()[1])
                continue
            # A death fails everything under way. Each of those is run alone, to find which was to blame.
            pool.shutdown()
            pool = _pool(work, 1)
            while running:
                item, future = running.popleft()
                if not _survived(future):
                    future = _submit(pool, item)
                if _survived(future):
                    yield _result(future)
                else:
                    pool = _pool(work, 1)
                    yield Lost()
            pool.shutdown()
            pool = _pool(work, jobs)
    finally:
        pool.shutdown(cancel_futures=True)


def _submit(pool: ProcessPoolExecutor, item: object) -> Future[Any] | None:
    try:
        return pool.submit(_do, item)
    except BrokenProcessPool:
        return None


def _survived(future: Future[Any] | None) -> bool:
    return future is not None and not isinstance(future.exception(), BrokenProcessPool)


def _result(future: Future[Result] | None) -> Result:
    assert future is not None
    return future.result()


def run_on_dask(work: Callable[[Item], Result], items: Iterable[Item], scheduler: str) -> Iterator[Result | Lost]:
    """The same on a Dask cluster, which itself runs again the tasks of a worker that died."""
    from distributed import Client, KilledWorker

    waiting = iter(items)
    running: deque[Any] = deque()
    with Client(scheduler, timeout=15) as client:  # type: ignore[no-untyped-call]
        while True:
            threads = max(sum(client.nthreads().values()), 1)
            for item in islice(waiting, max(_AHEAD * threads - len(running), 0)):
                running.append(client.submit(work, item, pure=False))
            if not running:
                return
            try:
                yield running.popleft().result()
            except KilledWorker:
                yield Lost()
