"""How the numerical libraries may use a process: its threads and its memory."""

import ctypes
import os
import sys

_held_to_one = False
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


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


def reuse_memory() -> None:
    """glibc hands each large array back to the system, and getting it again costs a tenth of a scan's time."""
    # Pillow's usual blocks are too large to fit the gaps that other work leaves.
    os.environ.setdefault("PILLOW_BLOCK_SIZE", "256k")
    if sys.platform == "linux" and hasattr(library := ctypes.CDLL(None), "mallopt"):
        for setting, value in ((_M_MMAP_THRESHOLD, 32 * 2**20), (_M_TRIM_THRESHOLD, 96 * 2**20), (_M_ARENA_MAX, 1)):
            library.mallopt(setting, value)
