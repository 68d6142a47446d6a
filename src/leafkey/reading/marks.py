"""A person's marks on a leaf's holes and leaflets. They are kept in order, since each acts on what the last left."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from leafkey.arrays import Points
from leafkey.geometry.outline import closest, nearest, norm, resample_path
from leafkey.reading.editing import checked_outline
from leafkey.reading.leaf import Leaf, holes_in
from leafkey.reading.leaflets import Leaflet, part_leaflets
from leafkey.reading.pieces import joined, split
from leafkey.reading.segmentation.silhouette import Silhouette
from leafkey.terms import BLADE_TYPES, COMPOUND_TYPES, Flag, LeafType

# As a share of the leaf's size: how far a point may miss.
_SLACK = 0.01


@dataclass(frozen=True, eq=False)
class Mark:
    column: str
    points: Points


def hole_at(leaf: Leaf, point: Points) -> int | None:
    return closest(point, dict(enumerate(leaf.holes)), _SLACK * leaf.size)


def marked_as_eaten(leaf: Leaf, found: list[Points], marks: tuple[Mark, ...]) -> list[Points]:
    """The holes that are eaten: those that were `found` to be, unless a person says otherwise."""
    is_eaten = {index: any(hole is one for one in found) for index, hole in enumerate(leaf.holes)}
    for mark in (mark for mark in marks if mark.column in ("eaten_hole", "natural_hole")):
        marked = (hole_at(leaf, point) for point in mark.points)
        is_eaten |= {index: mark.column == "eaten_hole" for index in marked if index is not None}
    return [hole for index, hole in enumerate(leaf.holes) if is_eaten[index]]


def can_have(leaf_type: LeafType, leaflet_count: int) -> bool:
    if leaf_type is LeafType.TRIFOLIATE:
        return leaflet_count == 3
    return (leaflet_count > 1) == (leaf_type in COMPOUND_TYPES)


def type_with(leaflet_count: int, chosen: LeafType | None, leaf: Leaf) -> LeafType:
    """The type that a person chose if it can have so many leaflets, or else the likeliest that can."""
    assert leaf.prediction
    if chosen and can_have(chosen, leaflet_count):
        return chosen
    if leaflet_count == 3:
        return LeafType.TRIFOLIATE
    probabilities = dict(zip(LeafType, leaf.prediction.types.tolist(), strict=True))
    return max(
        (one for one in (*BLADE_TYPES, *COMPOUND_TYPES) if can_have(one, leaflet_count)), key=probabilities.__getitem__
    )


@lru_cache(maxsize=16)
def marked_leaflets(leaf: Leaf, count: int, marks: tuple[Mark, ...]) -> tuple[Leaflet, ...]:
    """The `count` likeliest leaflets after the marks, clockwise from the base. A mark that misses changes nothing."""
    if not marks:
        assert leaf.prediction
        axes = leaf.prediction.leaflet_axes[np.argsort(-leaf.prediction.leaflet_confidences)[:count]]
        return tuple(part_leaflets(leaf, axes)) if count > 1 and len(axes) else ()
    leaflets = _edited(list(marked_leaflets(leaf, count, marks[:-1])), marks[-1], leaf)

    def place(leaflet: Leaflet) -> int:
        outline = leaflet.silhouette.outline
        return nearest(leaf.blade, outline[norm(outline - leaf.base).argmax()] if leaflet.tip is None else leaflet.tip)

    return tuple(sorted(leaflets, key=place))


def _edited(leaflets: list[Leaflet], mark: Mark, leaf: Leaf) -> list[Leaflet]:
    def drawn(outline: Points) -> Leaflet:
        return Leaflet(Silhouette(outline, holes_in(outline, leaf.holes), leaf.pixel, leaf.flags))

    if mark.column == "add_leaflet":
        return [*leaflets, drawn(checked_outline(mark.points, leaf.pixel))]
    if mark.column == "split_leaflet":
        along = resample_path(mark.points, 50)
        crossed = max(leaflets or [drawn(leaf.blade)], key=lambda one: sum(map(one.silhouette.holds, along)))
        parts = split(crossed.silhouette, mark.points)
        return [*(one for one in leaflets if one is not crossed), *map(Leaflet, parts)] if parts else leaflets
    outlines = {one: one.silhouette.outline for one in leaflets}
    hits = dict.fromkeys(filter(None, (closest(point, outlines, _SLACK * leaf.size) for point in mark.points)))
    others = [one for one in leaflets if one not in hits]
    if mark.column == "remove_leaflet":
        return others
    if len(hits) < 2:
        return leaflets
    flags = tuple(flag for flag in leaf.flags if flag is not Flag.OVERLAPPED)
    return [*others, Leaflet(joined([one.silhouette for one in hits], flags))]
