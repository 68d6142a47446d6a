"""Part leaves that touch where that is clear, and flag them where it is not."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from leafkey.arrays import Points
from leafkey.geometry.notches import find_notches
from leafkey.geometry.outline import arc, area, centroid, contains, extent, nearest, norm, resample, solidity, turning
from leafkey.imaging.view import View
from leafkey.reading.axis import lopsidedness
from leafkey.reading.leaf import Leaf, even_outline, holes_in, orient
from leafkey.reading.petiole import Stalk, find_stalks, thickness
from leafkey.reading.segmentation.silhouette import Silhouette
from leafkey.terms import Flag

_POINTS = 768
# Sound leaves are more symmetric than this.
MAX_LOPSIDEDNESS = 0.03
_MIN_PART_SHARE = 0.1
_MOST_NECKS = 3
# An outline this convex is one leaf.
_CONVEX = 0.96
# A crease turns inward by at least this many radians. An outline with more creases is one divided leaf.
_CREASE_TURN, _MOST_CREASES = 0.8, 24
# A neck's width over the root of the smaller part's area: worth a look below the first, and a cut below the second.
_WIDEST_NECK, _WIDEST_CUT = 1.3, 0.6


def separate(silhouette: Silhouette, view: View) -> list[Leaf]:
    """The leaves that one silhouette holds."""
    parts = _split(silhouette, view, depth=3)
    if parts is not None:
        return [replace(leaf, flags=(*leaf.flags, Flag.SPLIT_FROM_NEIGHBOUR)) for leaf in parts]
    leaf = orient(silhouette, view)
    return [replace(leaf, flags=(*leaf.flags, Flag.TOUCHING_LEAVES)) if _is_several(silhouette, leaf) else leaf]


def _necks(outline: Points) -> list[tuple[float, int, int]]:
    """Pairs of creases that face each other across two broad parts: (relative gap, index, index), narrowest first."""
    if solidity(outline) > _CONVEX:
        return []
    start = int(norm(outline - centroid(outline)).argmax())
    rolled = np.roll(outline, -start, axis=0)
    far, size = int(norm(rolled - rolled[0]).argmax()), extent(outline)
    halves = ((0, rolled[: far + 1]), (far, rolled[far:]))
    notches = [
        (offset + notch.index + start) % _POINTS
        for offset, path in halves
        for notch in find_notches(path, 0.035 * size)
    ]
    turns = turning(outline, 4)
    creases = [index for index in notches if turns[np.arange(index - 2, index + 3) % _POINTS].min() < -_CREASE_TURN]
    if len(creases) > _MOST_CREASES:
        return []
    whole = area(outline)
    necks = []
    for a, b in combinations(creases, 2):
        smaller = min(area(arc(outline, a, b)), area(arc(outline, b, a)))
        gap = float(norm(outline[a] - outline[b])) / np.sqrt(max(smaller, 1e-9))
        if (
            smaller > _MIN_PART_SHARE * whole
            and gap < _WIDEST_NECK
            and contains(outline, (outline[a] + outline[b]) / 2)
        ):
            necks.append((gap, a, b))
    return sorted(necks)


def _split(silhouette: Silhouette, view: View, depth: int) -> list[Leaf] | None:
    coarse = resample(silhouette.outline, _POINTS)
    for gap, a, b in _necks(coarse)[:_MOST_NECKS] if depth else []:
        if gap > _WIDEST_CUT:
            break
        first, second = (nearest(silhouette.outline, coarse[index]) for index in (a, b))
        pieces = [
            replace(silhouette, outline=outline, holes=holes_in(outline, silhouette.holes))
            for outline in (arc(silhouette.outline, first, second), arc(silhouette.outline, second, first))
        ]
        if all(_joins_by_its_point(piece.outline) for piece in pieces):
            continue
        leaves: list[Leaf] = []
        for piece in pieces:
            found = _split(piece, view, depth - 1) or _whole_leaf(piece, view, (coarse[a] + coarse[b]) / 2)
            if not found:
                break
            leaves += found
        else:
            return leaves
    return None


def _whole_leaf(piece: Silhouette, view: View, contact: Points) -> list[Leaf]:
    """The piece as a leaf, if it is symmetric and was not hanging from the rest by its base."""
    leaf = orient(piece, view)
    foot = leaf.petiole.outline if leaf.petiole else leaf.blade[:1]
    hung_by_base = norm(foot - contact).min() < 0.15 * leaf.size
    sound = lopsidedness(leaf.blade, leaf.apex_index) < MAX_LOPSIDEDNESS and solidity(leaf.blade) > 0.6
    return [leaf] if sound and not hung_by_base else []


def _is_several(silhouette: Silhouette, leaf: Leaf) -> bool:
    outline = resample(even_outline(silhouette), _POINTS)
    if solidity(outline) > _CONVEX:
        return False
    size, breadth = extent(outline), thickness(outline)
    # Needles, sprays and most compound leaves are too slender to be mistaken for two blades.
    if breadth < 0.14 * size:
        return False
    stalks = find_stalks(outline, breadth, silhouette.pixel, most=6)
    if sum(stalk.parallel > 0.85 and stalk.length > max(5 * stalk.width, 0.05 * size) for stalk in _apart(stalks)) > 1:
        return True
    if leaf.petiole and lopsidedness(leaf.blade, leaf.apex_index) < MAX_LOPSIDEDNESS:
        return False
    return any(_are_two_blades(outline, a, b) for _, a, b in _necks(outline)[:_MOST_NECKS])


def _apart(stalks: list[Stalk]) -> list[Stalk]:
    """Without second readings of one stalk."""
    return [one for n, one in enumerate(stalks) if not any(other.holds(one.tip, _POINTS) for other in stalks[:n])]


def _are_two_blades(outline: Points, a: int, b: int) -> bool:
    """Whether the neck from `a` to `b` joins two broad, smooth shapes that meet at deep creases."""
    parts = sorted((arc(outline, a, b), arc(outline, b, a)), key=area)
    if turning(outline, 20)[[a, b]].max() > -_CREASE_TURN or _joins_by_its_point(parts[0]):
        return False
    neck = norm(outline[a] - outline[b]) / min(map(thickness, parts))
    compact = min(map(solidity, parts))
    return bool(
        (compact > 0.93 and neck < 1.3)
        or (compact > 0.8 and neck < 0.9)
        or (compact > 0.6 and neck < 0.5 and area(parts[0]) > 0.3 * area(outline))
    )


def _joins_by_its_point(part: Points) -> bool:
    """Leaflets and lobes narrow to where they join; leaves that merely touch meet on a flank."""
    cut = np.concatenate([(part[:1] + part[-1:]) / 2, part])
    return bool(turning(resample(cut, 200), 14)[0] > 1.2)
