"""Several traits rest on one piece of work, which is done once for the leaf in hand."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar, cast
from weakref import ref

from leafkey.reading.reading import Reading

Result = TypeVar("Result")


def memoize_last(work: Callable[[Reading], Result]) -> Callable[[Reading], Result]:
    # A reading holds its whole scan, which must not be kept alive.
    @lru_cache(maxsize=1)
    def of(weak: ref[Reading]) -> Result:
        return work(cast("Reading", weak()))

    return wraps(work)(lambda reading: of(ref(reading)))
