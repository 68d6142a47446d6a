"""Thread limits and memory allocator settings for the numerical libraries."""

import ctypes
import os
import sys

_is_single_threaded = False
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def allowed_threads() -> int:
    return 1 if _is_single_threaded else all_cores()


def use_one_thread() -> None:
    """Limit each library to one thread, since the work is parallelised over files."""
    global _is_single_threaded
    if _is_single_threaded:
        return
    _is_single_threaded = True
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    import cv2
    from threadpoolctl import threadpool_limits

    # 0 disables threading on every OpenCV back end; the macOS one ignores any other number.
    cv2.setNumThreads(0)
    threadpool_limits(1)


def reuse_memory() -> None:
    """Make glibc keep freed memory. By default it unmaps each large array, which costs a tenth of a scan's time."""
    # Pillow's default blocks are too large to reuse the free chunks that other work leaves in the heap.
    os.environ.setdefault("PILLOW_BLOCK_SIZE", "256k")
    if sys.platform == "linux" and hasattr(library := ctypes.CDLL(None), "mallopt"):
        for setting, value in ((_M_MMAP_THRESHOLD, 32 * 2**20), (_M_TRIM_THRESHOLD, 96 * 2**20), (_M_ARENA_MAX, 1)):
            library.mallopt(setting, value)
