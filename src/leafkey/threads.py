"""How many threads the numerical libraries may use."""

import os

_held_to_one = False


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def allowed_threads() -> int:
    return 1 if _held_to_one else all_cores()


def use_one_thread() -> None:
    """Keep each library to one thread: files, not arrays, are what is shared out."""
    global _held_to_one
    if _held_to_one:
        return
    _held_to_one = True
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    import cv2
    from threadpoolctl import threadpool_limits

    # 0 runs in the calling thread with every back end; that of macOS ignores any other number.
    cv2.setNumThreads(0)
    threadpool_limits(1)
