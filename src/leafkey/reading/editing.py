"""Apply a user's corrections to a leaf's base or apex, and check the points that they give."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from leafkey.arrays import Points
from leafkey.errors import CorrectionError
from leafkey.geometry.outline import (
    arc,
    area,
    clockwise,
    contains,
    distance_to,
    distances_along,
    nearest,
    norm,
    perimeter,
    resample,
    signed_area,
    signed_distances,
)
from leafkey.reading.leaf import Leaf, Petiole, cut_off, holes_in
from leafkey.reading.orientation import ON_OUTLINE, apex_near, outline_start

# As a share of the leaf's size: a point further than this from the outline is rejected as a mistake.
MAX_POINT_DISTANCE = 0.15
# As a share of the leaf's size.
_WIDEST_PETIOLE = 0.12
_SAME_END = "the base and the apex are at the same end of the leaf"


def checked_points(points: ArrayLike, name: str, single: bool = False) -> Points:
    try:
        array = np.array(points, float)
    except (TypeError, ValueError):
        array = np.zeros(1)
    array = array.reshape(0, 2) if not array.size else array
    if array.ndim != (1 if single else 2) or array.shape[-1] != 2 or not (np.abs(array) < 1e6).all():
        raise CorrectionError(f"give the {name} as {'(x, y)' if single else 'a list of (x, y)'}, in pixels")
    return array


def checked_patches(
    leaf: Leaf, outlines: Iterable[ArrayLike], flatten: Callable[[Points], Points]
) -> tuple[Points, ...]:
    """Validate a user's discoloured patches, and `flatten` them from the image to the leaf's coordinates."""
    if not isinstance(outlines, Iterable):
        raise CorrectionError("give the discoloured outlines as a list, with a list of (x, y) for each patch")
    patches = tuple(flatten(checked_points(outline, "outline of each discoloured patch")) for outline in outlines)
    for patch in patches:
        if len(patch) < 3:
            raise CorrectionError("a discoloured outline needs at least three points")
        if signed_distances(leaf.blade, patch).max() < -leaf.pixel and signed_distances(patch, leaf.blade).max() < 0:
            raise CorrectionError(
                "a discoloured outline is not on this leaf; give pixels from the image's top left corner"
            )
    return patches


def check_on_outline(leaf: Leaf, points: Points, name: str) -> None:
    for point in points.reshape(-1, 2):
        if norm(leaf.whole - point).min() > MAX_POINT_DISTANCE * leaf.size:
            raise CorrectionError(
                f"the {name} is not on this leaf's edge; give pixels from the image's top left corner"
            )


def with_ends(leaf: Leaf, base: Points | None, apex: Points | None) -> Leaf:
    """The leaf with a new base, apex or both. An end that is not given is kept, unless the other has moved to it."""
    whole = leaf.whole
    if apex is not None:
        if base is not None and norm(apex - base) < MAX_POINT_DISTANCE * leaf.size:
            raise CorrectionError(_SAME_END)
        check_on_outline(leaf, apex, "apex")
        if base is None:
            turned_round = norm(apex - leaf.base) < norm(apex - leaf.apex)
            base = _base_if_reversed(whole, leaf) if turned_round else leaf.base
    assert base is not None
    if distance_to(whole, base) > MAX_POINT_DISTANCE * leaf.size:
        raise CorrectionError("the base is not on this leaf; give pixels from the image's top left corner")
    moved = leaf if np.allclose(base, leaf.base, atol=0.01) else _cut_at(leaf, whole, base, apex)
    if apex is None and norm(base - leaf.base) < MAX_POINT_DISTANCE * leaf.size:
        apex = leaf.apex
    index = _apex_opposite_base(moved, leaf) if apex is None else nearest(moved.blade, apex)
    if min(index, len(moved.blade) - index) < 0.05 * len(moved.blade):
        raise CorrectionError(_SAME_END)
    return replace(moved, apex_index=index)


def _apex_opposite_base(moved: Leaf, earlier: Leaf) -> int:
    """The apex's index after the base has moved.

    It is the point furthest from the new base if the ends were swapped, and otherwise halfway round the outline.
    """
    if norm(moved.base - earlier.apex) < norm(moved.base - earlier.base):
        return apex_near(moved.blade, moved.blade[norm(moved.blade - moved.base).argmax()])
    return apex_near(moved.blade, moved.blade[len(moved.blade) // 2])


def _base_if_reversed(whole: Points, leaf: Leaf) -> Points:
    """If the supposed apex is a petiole with parallel sides, the point where it joins the blade; otherwise the apex."""
    tip, count = nearest(whole, leaf.apex), len(whole)
    one, other = (whole[(tip + sign * np.arange(count // 3)) % count] for sign in (1, -1))
    widths, reach = norm(one - other), norm(one - leaf.apex)
    usual = np.interp(0.04 * leaf.size, np.maximum.accumulate(reach), widths)
    end = int((widths > 1.5 * usual + leaf.pixel).argmax())
    return np.asarray((one[end] + other[end]) / 2) if reach[end] > max(0.09 * leaf.size, 3 * usual) else leaf.apex


def _cut_at(leaf: Leaf, whole: Points, base: Points, apex: Points | None) -> Leaf:
    """Move the base. If a petiole is attached there, cut it off across the narrowest neck."""
    count, gaps = len(whole), norm(whole - base)
    near = int(gaps.argmin())
    offsets = (np.arange(count) - near + count // 2) % count - count // 2
    across = gaps + gaps[near]
    arc_lengths = np.abs(offsets) * perimeter(whole) / count
    necks = (arc_lengths > np.maximum(2.2 * across, 0.02 * leaf.size)) & (across < _WIDEST_PETIOLE * leaf.size)
    for far in np.flatnonzero(necks)[gaps[necks].argsort()][:: max(1, int(necks.sum()) // 40)]:
        before, after = (near, int(far)) if offsets[far] > 0 else (int(far), near)
        piece = arc(whole, before, after)
        if apex is not None and (nearest(whole, apex) - before) % count < len(piece):
            before, after = after, before
            piece = arc(whole, before, after)
        along = float(distances_along(piece)[-1])
        width = 2 * signed_area(piece) / along
        if 0 < width < _WIDEST_PETIOLE * leaf.size / 2 and area(piece) < area(whole) / 2:
            blade = cut_off(whole, before, after, base)
            petiole = Petiole.between(whole, before, after)
            return replace(leaf, blade=blade, petiole=petiole, holes=holes_in(blade, leaf.holes), inner_base=None)
    within = gaps[near] > ON_OUTLINE * leaf.size and contains(whole, base)
    start = outline_start(whole, base, leaf.apex if apex is None else apex, within)
    return replace(leaf, blade=np.roll(whole, -start, axis=0), petiole=None, inner_base=base if within else None)


def checked_outline(points: Points, pixel: float) -> Points:
    """Validate a user's polygon, and resample it evenly and clockwise."""
    if len(points) < 3 or area(points) < 4 * pixel**2:
        raise CorrectionError("an outline needs at least three points, around some area")
    points = clockwise(points)
    return resample(points, int(np.clip(2 * perimeter(points) / pixel, 768, 12000)))


def checked_restored(leaf: Leaf, points: Points) -> Points:
    restored = checked_outline(points, leaf.pixel)
    if np.percentile(signed_distances(restored, resample(leaf.blade, 100)), 10) < -ON_OUTLINE * leaf.size:
        raise CorrectionError("the restored outline must go round the whole blade, and not the bite alone")
    return restored
