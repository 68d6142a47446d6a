"""Give each leaf of a file one number, which no correction to another leaf can change.

The leaves that segmentation finds are numbered from 1, through the pages. Each object that was left out has one of the
next numbers in reserve. Leaves that a person draws come last; the pages take those numbers in turn.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from leafkey.arrays import Points
from leafkey.geometry.outline import bounds
from leafkey.reading.corrections import Correction
from leafkey.reading.segmentation.region import RegionCounts


class Numbering:
    """Other pages are segmented only when a number depends on them."""

    def __init__(
        self,
        corrections: Sequence[Correction] = (),
        count_pages: Callable[[], int] = lambda: 1,
        count_regions: Callable[[int], RegionCounts] = lambda page: RegionCounts(),
        counts: dict[int, RegionCounts] | None = None,
    ) -> None:
        """`counts` holds those of the pages that have been segmented, and is filled in as more are."""
        self._corrections, self._count_pages, self._count_regions = corrections, count_pages, count_regions
        self.counts = {} if counts is None else counts

    def first_leaf(self, page: int) -> int:
        return 1 + sum(self._of(earlier).leaves for earlier in range(1, page))

    def first_object(self, page: int) -> int:
        return self.first_leaf(self._pages + 1) + sum(self._of(earlier).objects for earlier in range(1, page))

    def for_drawn_leaves(self, page: int) -> Iterator[int]:
        """The numbers for leaves that rows add to this page without giving one."""
        given = {row.leaf for row in self._corrections if row.point or "outline" in row.changes}
        given |= {row.changes.get("split_off") for row in self._corrections}
        return (number for number in itertools.count(self._first_drawn + page - 1, self._pages) if number not in given)

    def is_of_found_leaf(self, number: int) -> bool:
        return number < self.first_leaf(self._pages + 1)

    def page_of(self, row: Correction) -> int:
        """A row that names no page is about the first, unless it picks its leaf by number alone."""
        if row.page or row.point or not row.leaf or self._pages == 1:
            return row.page or 1
        for other in self._corrections:
            if other.point and row.leaf in (other.leaf, other.changes.get("split_off")):
                return self.page_of(other)
        for first in (self.first_leaf, self.first_object):
            for page in range(1, self._pages + 1):
                if row.leaf < first(page + 1):
                    return page
        return (row.leaf - self._first_drawn) % self._pages + 1

    @property
    def _first_drawn(self) -> int:
        return self.first_object(self._pages + 1)

    @cached_property
    def _pages(self) -> int:
        return self._count_pages()

    def _of(self, page: int) -> RegionCounts:
        if page not in self.counts:
            self.counts[page] = self._count_regions(page)
        return self.counts[page]


def reading_order(outlines: Sequence[Points]) -> list[int]:
    """The outlines' indices, in rows from the top and each from the left. A row is level with its topmost outline."""
    boxes = np.array(list(map(bounds, outlines))).reshape(-1, 2, 2)
    middles = boxes.mean(axis=1)
    rows: list[list[int]] = []
    for index in middles[:, 1].argsort(kind="stable").tolist():
        if rows and (middles[index, 1] < boxes[rows[-1][0], 1, 1] or boxes[index, 0, 1] < middles[rows[-1][0], 1]):
            rows[-1].append(index)
        else:
            rows.append([index])
    return [index for row in rows for index in sorted(row, key=lambda index: middles[index, 0])]
