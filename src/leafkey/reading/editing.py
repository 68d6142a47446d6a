"""A leaf with its base, apex or outline put where a person says."""

from dataclasses import replace

import numpy as np

from leafkey.arrays import Points
from leafkey.errors import CorrectionError
from leafkey.geometry.outline import (
    arc,
    area,
    clockwise,
    contains,
    distance_to,
    distances_along,
    extent,
    nearest,
    norm,
    perimeter,
    resample,
    signed_area,
)
from leafkey.imaging.view import View
from leafkey.reading.axis import find_apex, find_base
from leafkey.reading.axis_map import AxisMap
from leafkey.reading.leaf import Leaf, Petiole, cut_off, holes_in, orient
from leafkey.reading.petiole import stalk_at, thickness
from leafkey.reading.segmentation.silhouette import Silhouette

# As shares of the leaf's size: a point this near the outline is on it; one this far off is a mistake.
_ON_OUTLINE, _FAR_OFF = 0.025, 0.15
_WIDEST_PETIOLE = 0.12


def check_on_outline(leaf: Leaf, points: Points, name: str) -> None:
    for point in points.reshape(-1, 2):
        if norm(leaf.whole - point).min() > _FAR_OFF * leaf.size:
            raise CorrectionError(
                f"the {name} is not on this leaf's edge; give pixels from the image's top left corner"
            )


def with_ends(leaf: Leaf, base: Points | None, apex: Points | None) -> Leaf:
    """An end that is not given stays, unless the other has taken its place."""
    whole = leaf.whole
    if apex is not None:
        check_on_outline(leaf, apex, "apex")
        if base is None:
            turned_round = norm(apex - leaf.base) < norm(apex - leaf.apex)
            base = _foot_of_tip(whole, leaf) if turned_round else leaf.base
    assert base is not None
    if distance_to(whole, base) > _FAR_OFF * leaf.size:
        raise CorrectionError("the base is not on this leaf; give pixels from the image's top left corner")
    moved = leaf if np.allclose(base, leaf.base, atol=0.01) else _cut_at(leaf, whole, base, apex)
    if apex is None and norm(base - leaf.base) < _FAR_OFF * leaf.size:
        apex = leaf.apex
    index = find_apex(moved.blade) if apex is None else nearest(moved.blade, apex)
    if min(index, len(moved.blade) - index) < 0.05 * len(moved.blade):
        raise CorrectionError("the base and the apex are at the same end of the leaf")
    return replace(moved, apex_index=index)


def _foot_of_tip(whole: Points, leaf: Leaf) -> Points:
    """Where what was taken for the apex meets the blade, if it is really a petiole."""
    coarse = resample(whole, 768)
    stalk = stalk_at(coarse, nearest(coarse, leaf.apex), thickness(coarse), leaf.pixel)
    return np.asarray(coarse[[stalk.before, stalk.after]].mean(axis=0)) if stalk and stalk.is_stalk else leaf.apex


def _cut_at(leaf: Leaf, whole: Points, base: Points, apex: Points | None) -> Leaf:
    """Cut across the narrowest neck at `base`, if a stalk hangs there."""
    count, gaps = len(whole), norm(whole - base)
    near = int(gaps.argmin())
    offsets = (np.arange(count) - near + count // 2) % count - count // 2
    across = gaps + gaps[near]
    hanging = np.abs(offsets) * perimeter(whole) / count
    necks = (hanging > np.maximum(2.2 * across, 0.02 * leaf.size)) & (across < _WIDEST_PETIOLE * leaf.size)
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
            length = max((along - width) / 2, width / 2)
            petiole = Petiole(piece, length, area(piece) / length)
            return replace(leaf, blade=blade, petiole=petiole, holes=holes_in(blade, leaf.holes), inner_base=None)
    within = gaps[near] > _ON_OUTLINE * leaf.size and contains(whole, base)
    return replace(leaf, blade=np.roll(whole, -near, axis=0), petiole=None, inner_base=base if within else None)


def checked_outline(points: Points, pixel: float) -> Points:
    """A person's polygon, clockwise and in even steps."""
    if len(points) < 3 or area(points) < 4 * pixel**2:
        raise CorrectionError("an outline needs at least three points, around some area")
    points = clockwise(points)
    return resample(points, int(np.clip(2 * perimeter(points) / pixel, 768, 12000)))


def with_outline(leaf: Leaf, outline: Points, view: View) -> Leaf:
    """The outline is the blade's, unless it takes in the petiole too. The ends stay if they are still on it."""
    outline = checked_outline(outline, leaf.pixel)
    holes, reach = holes_in(outline, leaf.holes), 4 * _ON_OUTLINE * extent(outline)
    redrawn = Leaf(outline, len(outline) // 2, None, holes, leaf.pixel)
    petiole = leaf.petiole
    if (
        petiole
        and np.median([distance_to(outline, point) for point in resample(petiole.outline, 9)]) < petiole.width / 2
    ):
        if (
            norm(outline - petiole.outline[len(petiole.outline) // 2]).min() < reach
            and petiole.length > 3 * petiole.width
        ):
            return orient(Silhouette(outline, holes, leaf.pixel), view, is_even=True)
        petiole = None
    seen = None
    if norm(outline - leaf.base).min() < reach:
        base = leaf.base
    else:
        seen, petiole = AxisMap.of(Silhouette(outline, holes, leaf.pixel), view), None
        base = find_base(outline, seen)[0]
    blade = np.roll(outline, -nearest(outline, base), axis=0)
    index = nearest(blade, leaf.apex)
    stays = seen is None and norm(blade[index] - leaf.apex) < reach and 0.1 < index / len(blade) < 0.9
    return replace(redrawn, blade=blade, apex_index=index if stays else find_apex(blade, seen), petiole=petiole)
