"""Cache a computation that several traits share, for the most recent leaf."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar, cast
from weakref import ref

from leafkey.reading.reading import Reading

Result = TypeVar("Result")


def memoize_last(work: Callable[[Reading], Result]) -> Callable[[Reading], Result]:
    # The key is a weak reference: a reading holds its whole scan, which the cache must not keep alive.
    @lru_cache(maxsize=1)
    def of(weak: ref[Reading]) -> Result:
        return work(cast("Reading", weak()))

    return wraps(work)(lambda reading: of(ref(reading)))
