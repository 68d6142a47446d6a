"""Apply the rows of a table of corrections to one page's numbered leaves."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from leafkey.arrays import Points
from leafkey.errors import CorrectionError, LeafkeyError
from leafkey.geometry.outline import area, distance_to
from leafkey.reading.corrections import Correction
from leafkey.reading.reading import Reading
from leafkey.reading.region_reader import RegionReader
from leafkey.reading.segmentation.region import Region

Item = TypeVar("Item")
# As a share of the image's length: how far a point in a table may miss.
_POINT_SLACK = 0.004


@dataclass(eq=False)
class NumberedLeaf:
    number: int
    region: Region
    found: Reading
    """Before any correction. Rows are matched to this, so that their order does not matter."""
    reading: Reading
    is_excluded: bool = False
    is_outside_target: bool = False
    """Whether the paper, markers or dots that a correction names leave it out. Pointing at it brings it back."""
    is_redrawn: bool = False
    drawn_by: Correction | None = None
    """The row that added it, if it had no number in reserve."""

    @property
    def is_measured(self) -> bool:
        return not (self.is_excluded or self.is_outside_target)

    @property
    def whole_outline(self) -> Points:
        return self.found.scale.unflatten(self.found.leaf.whole)


@dataclass(frozen=True, eq=False)
class CorrectedPage:
    leaves: list[NumberedLeaf]
    left_out: list[Region]


@dataclass(eq=False)
class Corrector:
    """`apply` moves regions from `left_out` to `leaves`, and corrects those."""

    leaves: list[NumberedLeaf]
    left_out: list[Region]
    reader: RegionReader
    reserved_number: Callable[[Region], int | None]
    free_numbers: Callable[[], Iterator[int]]
    is_of_found_leaf: Callable[[int], bool]

    def apply(self, rows: Sequence[Correction]) -> CorrectedPage:
        # A row may pick by number a leaf that a later row adds.
        for row in sorted(rows, key=lambda row: bool(row.leaf) and not (row.point or "outline" in row.changes)):
            try:
                for leaf in self._targets(row):
                    leaf.is_redrawn |= "outline" in row.changes
                    leaf.is_excluded |= row.exclude
                    leaf.is_outside_target &= not (row.point or row.leaf)
                    if not row.exclude:
                        leaf.reading = self.reader.corrected(leaf.reading, row)
            except LeafkeyError as error:
                raise CorrectionError(f"{row.where}: {error}") from error
        return CorrectedPage(self.leaves, self.left_out)

    def _targets(self, row: Correction) -> list[NumberedLeaf]:
        if row.point:
            return self._at_point(row, np.array(row.point))
        if row.leaf:
            return self._by_number(row)
        leaves = [leaf for leaf in self.leaves if not leaf.is_outside_target]
        is_about_one = row.changes.keys() & {"base", "apex", "tooth_tips"} or row.changes.get("discoloured_outlines")
        if not row.exclude and (not leaves or (len(leaves) > 1 and is_about_one)):
            raise CorrectionError(f"the image has {len(leaves)} leaves; give `leaf`, or x and y of a point inside one")
        return leaves

    def _by_number(self, row: Correction) -> list[NumberedLeaf]:
        assert row.leaf
        if numbered := [leaf for leaf in self.leaves if leaf.number == row.leaf]:
            return numbered
        if row.exclude and row.leaf in map(self.reserved_number, self.left_out):
            return []
        if "outline" in row.changes and not self.is_of_found_leaf(row.leaf):
            return [self._added(self.reader.drawn_region(row), row)]
        numbers = ", ".join(map(str, sorted(leaf.number for leaf in self.leaves))) or "none"
        raise CorrectionError(f"there is no leaf {row.leaf} here; the page's leaves are numbered {numbers}")

    def _at_point(self, row: Correction, point: Points) -> list[NumberedLeaf]:
        slack, has_outline = _POINT_SLACK * max(self.reader.view.pixels.shape), "outline" in row.changes
        region = closest(point, {one: one.outline for one in self.left_out}, slack)
        # An object within another's outline, such as a leaf inside a ring of tape, is the one meant.
        if hit := closest(point, {one: one.whole_outline for one in self.leaves}, 0 if region else slack):
            parts = [leaf for leaf in self.leaves if leaf.region is hit.region]
            if has_outline and parts[-1].is_redrawn and row.leaf not in [leaf.number for leaf in parts]:
                # A second outline on one object splits it into two leaves.
                return [self._numbered(replace(hit, reading=hit.found, is_excluded=False), row, None)]
            if row.leaf and not (parts := [leaf for leaf in parts if leaf.number == row.leaf]):
                raise CorrectionError(
                    f"its x and y are on leaf {hit.number}, and not on leaf {row.leaf}; give only one"
                )
            return parts if row.exclude and not has_outline else parts[-1:]
        if region is None and not has_outline:
            raise CorrectionError(f"there is no leaf or object at {point[0]:g}, {point[1]:g}; give a point inside one")
        if region and row.exclude and not has_outline:
            return []
        return [self._added(region or self.reader.drawn_region(row), row)]

    def _added(self, region: Region, row: Correction) -> NumberedLeaf:
        reserved = self.reserved_number(region) if region in self.left_out else None
        self.left_out = [other for other in self.left_out if other is not region]
        reading = self.reader.read(region, is_included=True)
        return self._numbered(NumberedLeaf(0, region, reading, reading), row, reserved)

    def _numbered(self, leaf: NumberedLeaf, row: Correction, reserved: int | None) -> NumberedLeaf:
        taken = {other.number for other in self.leaves}
        if row.leaf and row.leaf != reserved and (row.leaf in taken or self.is_of_found_leaf(row.leaf)):
            raise CorrectionError(f"it adds a leaf, but leaf {row.leaf} is another one; leave `leaf` empty")
        wanted = row.leaf or (None if reserved in taken else reserved)
        leaf.number = wanted or next(number for number in self.free_numbers() if number not in taken)
        leaf.drawn_by = None if leaf.number == reserved else row
        self.leaves.append(leaf)
        return leaf


def closest(point: Points, outlines: dict[Item, Points], slack: float) -> Item | None:
    """The item whose outline holds the point, the smallest if several do; or else the nearest within `slack`."""
    gaps = {item: distance_to(outline, point) for item, outline in outlines.items()}
    near = [item for item, gap in gaps.items() if gap <= slack]
    return min(near, key=lambda item: (gaps[item], area(outlines[item])), default=None)
