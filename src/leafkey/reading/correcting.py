"""Apply the rows of a table of corrections to one page's numbered leaves."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from leafkey.arrays import Points
from leafkey.errors import CorrectionError, LeafkeyError
from leafkey.geometry.outline import closest, distance_to
from leafkey.reading.corrections import Correction
from leafkey.reading.reading import Reading
from leafkey.reading.region_reader import RegionReader
from leafkey.reading.segmentation.region import Region

# As a share of the image's length: how far a point in a table may miss.
_POINT_SLACK = 0.004


@dataclass(eq=False)
class NumberedLeaf:
    number: int
    region: Region
    found: Reading
    """Before any correction but a split or a join. Rows are matched to this, so a new edge does not move them."""
    reading: Reading
    is_excluded: bool = False
    is_outside_target: bool = False
    """Whether the paper, markers or dots that a correction names leave it out. Pointing at it brings it back."""
    is_redrawn: bool = False
    is_drawn_over: bool = False
    """Whether a row added it without regard to what lies beneath, which a point there still picks."""
    drawn_by: Correction | None = None
    """The row that added it, if it had no number in reserve."""
    own_rows: list[Correction] = field(default_factory=list)
    """Those that pick it and affect no other leaf."""
    history: list[Correction] = field(default_factory=list)
    """Those that were applied to it, or to the leaves that it was made from."""
    origin: tuple[Correction, ...] = ()
    """Its `history` up to the last row that added, split or joined it."""

    @property
    def is_measured(self) -> bool:
        return not (self.is_excluded or self.is_outside_target)

    @property
    def whole_outline(self) -> Points:
        return self.found.scale.unflatten(self.found.leaf.whole)

    def become(self, region: Region, reading: Reading) -> None:
        self.region, self.found, self.reading, self.is_redrawn = region, reading, reading, False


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
    is_recorded: bool = False
    """Whether the regions are from leafkey's own mask, in which these rows may have added and split leaves already."""

    def apply(self, rows: Sequence[Correction]) -> CorrectedPage:
        """In their order, except that a row which picks by number a leaf that a later row adds waits for it."""
        waiting = []
        for row in rows:
            if row.leaf and not (row.point or "outline" in row.changes or self._numbered(row.leaf)):
                waiting.append(row)
            else:
                self._apply(row)
        for row in waiting:
            self._apply(row)
        return CorrectedPage(self.leaves, self.left_out)

    def _apply(self, row: Correction) -> None:
        try:
            for leaf in self._targets(row):
                if row.point or row.leaf:
                    leaf.is_outside_target = False
                    leaf.own_rows.append(row)
                leaf.history.append(row if row.point and not leaf.is_drawn_over else replace(row, leaf=leaf.number))
                if "join" in row.changes:
                    self._join(leaf, row)
                if "split" in row.changes:
                    self._split(leaf, row)
                if row.changes.keys() & {"add", "split", "join"}:
                    leaf.origin = tuple(leaf.history)
                leaf.is_redrawn |= "outline" in row.changes
                leaf.is_excluded |= row.exclude
                if not row.exclude:
                    leaf.reading = self.reader.corrected(leaf.reading, row)
        except LeafkeyError as error:
            raise CorrectionError(f"{row.where}: {error}") from error

    def _numbered(self, number: int | None) -> NumberedLeaf | None:
        return next((leaf for leaf in self.leaves if leaf.number == number), None)

    def _targets(self, row: Correction) -> list[NumberedLeaf]:
        numbered = self._numbered(row.leaf)
        if numbered and (numbered.is_drawn_over or (self.is_recorded and not self.is_of_found_leaf(numbered.number))):
            return [numbered]
        if "add" in row.changes and not (self.is_recorded and not row.leaf):
            leaf = self._added(self.reader.drawn_region(row), row)
            leaf.is_drawn_over = True
            return [leaf]
        if row.point:
            return self._at_point(row, np.array(row.point))
        if row.leaf:
            return [numbered] if numbered else self._by_unused_number(row)
        leaves = [leaf for leaf in self.leaves if not leaf.is_outside_target]
        if not row.exclude and (not leaves or (len(leaves) > 1 and row.has_places)):
            raise CorrectionError(f"the image has {len(leaves)} leaves; give `leaf`, or x and y of a point inside one")
        return leaves

    def _by_unused_number(self, row: Correction) -> list[NumberedLeaf]:
        assert row.leaf
        if row.exclude and row.leaf in map(self.reserved_number, self.left_out):
            return []
        if "outline" in row.changes and not self.is_of_found_leaf(row.leaf):
            return [self._added(self.reader.drawn_region(row), row)]
        numbers = ", ".join(map(str, sorted(leaf.number for leaf in self.leaves))) or "none"
        raise CorrectionError(f"there is no leaf {row.leaf} here; the page's leaves are numbered {numbers}")

    def _found_at(self, point: Points, leaves: list[NumberedLeaf]) -> NumberedLeaf | Region | None:
        slack = _POINT_SLACK * max(self.reader.view.pixels.shape)
        region = closest(point, {one: one.outline for one in self.left_out}, slack)
        found, drawn = (
            {one: one.whole_outline for one in leaves if one.is_drawn_over == kind} for kind in (False, True)
        )
        # An object within another's outline, such as a leaf inside a ring of tape, is the one meant.
        return closest(point, found, 0 if region else slack) or region or closest(point, drawn, slack)

    def _at_point(self, row: Correction, point: Points) -> list[NumberedLeaf]:
        hit, has_outline = self._found_at(point, self.leaves), "outline" in row.changes
        if isinstance(hit, NumberedLeaf):
            parts = [leaf for leaf in self.leaves if leaf.region is hit.region]
            is_taken = parts[-1].is_redrawn or (parts[-1].is_excluded and not row.exclude)
            if has_outline and is_taken and row.leaf not in [leaf.number for leaf in parts]:
                # A second outline on one object, or one on an object that was excluded, is another leaf.
                return [self._appended(NumberedLeaf(0, hit.region, hit.found, hit.found), row, row.leaf)]
            if row.leaf and not (parts := [leaf for leaf in parts if leaf.number == row.leaf]):
                raise CorrectionError(
                    f"its x and y are on leaf {hit.number}, and not on leaf {row.leaf}; give only one"
                )
            return parts if row.exclude and not has_outline else parts[-1:]
        if hit is None and not has_outline:
            raise _nothing_at(point)
        if hit and row.exclude and not has_outline:
            return []
        return [self._added(hit or self.reader.drawn_region(row), row)]

    def _added(self, region: Region, row: Correction) -> NumberedLeaf:
        reserved = self.reserved_number(region) if region in self.left_out else None
        self.left_out = [other for other in self.left_out if other is not region]
        reading = self.reader.read(region, is_included=True)
        return self._appended(NumberedLeaf(0, region, reading, reading), row, row.leaf, reserved)

    def _appended(
        self, leaf: NumberedLeaf, row: Correction, given: int | None, reserved: int | None = None
    ) -> NumberedLeaf:
        taken = {other.number for other in self.leaves}
        if given and given != reserved and (given in taken or self.is_of_found_leaf(given)):
            column = "split_off" if "split" in row.changes else "leaf"
            raise CorrectionError(f"it adds a leaf, but leaf {given} is another one; leave `{column}` empty")
        wanted = given or (None if reserved in taken else reserved)
        leaf.number = wanted or next(number for number in self.free_numbers() if number not in taken)
        leaf.drawn_by = None if leaf.number == reserved else row
        self.leaves.append(leaf)
        return leaf

    def _split(self, leaf: NumberedLeaf, row: Correction) -> None:
        parts = self.reader.split(leaf.region, leaf.reading, row)
        if parts is None:
            if self.is_recorded:
                return
            raise CorrectionError("the line does not cut the leaf in two; draw it right across, from edge to edge")
        (region, reading), (other_region, other_reading) = parts
        other = NumberedLeaf(0, other_region, other_reading, other_reading, is_drawn_over=leaf.is_drawn_over)
        self._appended(other, row, row.changes.get("split_off"))
        leaf.become(region, reading)
        leaf.own_rows = []
        leaf.history[-1] = replace(leaf.history[-1], changes=row.changes | {"split_off": other.number})
        other.history, other.origin = list(leaf.history), tuple(leaf.history)

    def _join(self, leaf: NumberedLeaf, row: Correction) -> None:
        pieces = [(leaf.region, leaf.reading)]
        for point in np.array(row.changes["join"]):
            hit = self._found_at(point, [other for other in self.leaves if other is not leaf])
            if self.is_recorded and not distance_to(leaf.whole_outline, point):
                continue
            if isinstance(hit, NumberedLeaf):
                pieces.append((hit.region, hit.reading))
                leaf.history[-1:-1] = [one for one in hit.history if one not in leaf.history]
                self.leaves.remove(hit)
            elif hit:
                pieces.append((hit, self.reader.read(hit)))
                self.left_out = [other for other in self.left_out if other is not hit]
            else:
                raise _nothing_at(point, "other ")
        if len(pieces) > 1:
            leaf.become(*self.reader.joined(tuple(pieces)))


def _nothing_at(point: Points, kind: str = "") -> CorrectionError:
    return CorrectionError(f"there is no {kind}leaf or object at {point[0]:g}, {point[1]:g}; give a point inside one")
