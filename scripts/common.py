"""Helpers that the scripts and the benchmarks share."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from leafkey.arrays import Pixels
from leafkey.batch.workers import WorkerDied, run_locally
from leafkey.imaging.photo import read_photo
from leafkey.reading.page_reader import PageReader
from leafkey.reading.reading import Reading
from leafkey.threads import all_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

RESULTS = Path("results")


def computed(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`work(item)` for each item, in order, on all cores."""
    return list(require_results(run_locally(work, items, all_cores())))


def require_results(results: Iterable[Result | WorkerDied]) -> Iterator[Result]:
    """The results, raising `RuntimeError` at one whose worker died."""
    for result in results:
        if isinstance(result, WorkerDied):
            raise RuntimeError(result.reason)
        yield result


def main_leaf(image: Path | Pixels) -> Reading | None:
    """None for an outdoor photo, or an image with no leaf."""
    reader = PageReader(read_photo(image))
    return None if reader.is_outdoors else reader.main_leaf_if_any
