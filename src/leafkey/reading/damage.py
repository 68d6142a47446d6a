"""Bites: where the blade falls short of the whole one that the layout network sees in it."""

from dataclasses import dataclass

import numpy as np

from leafkey.arrays import Indices, Points
from leafkey.geometry.outline import (
    arc,
    area,
    nearest,
    norm,
    resample_path,
    runs,
    side_indices,
    signed_area,
    signed_distances,
)
from leafkey.reading.leaf import Leaf

# As shares of the leaf's size: a bite is at least this deep, and ends where it is this shallow.
_DEEP, _SHALLOW = 0.015, 0.005
# The sinus behind a hooked tooth is less than this share of the blade, and less deep than a tear.
_LEAST, _TEAR = 0.0025, 0.08
# An edge is straight if the area between it and its chord is under this share of the chord's square.
_STRAIGHT = 0.01
_SAMPLES = 500
# The two sides are alike where they differ by less than this share of the leaf's size.
_ALIKE, _MIRROR_SHARE = 0.06, 0.5


@dataclass(frozen=True)
class Bite:
    """A piece missing from the margin."""

    edge: Indices
    """From lip to lip, as indices into the blade's outline."""
    restored: Points
    """The margin that was there, with a point for each of `edge`."""
    area: float


def find_bites(leaf: Leaf, drawn: Points | None = None) -> list[Bite]:
    """`drawn` is the whole blade's outline as a person gave it."""
    assert leaf.prediction
    seen = leaf.prediction
    whole, sure, least = (seen.whole, seen.surely_whole, _DEEP) if drawn is None else (drawn, drawn, _SHALLOW)
    if not len(sure):
        return []
    count = len(leaf.blade)
    sampled = np.arange(0, count, 1 + count // _SAMPLES)
    depths = (
        np.interp(np.arange(count), sampled, signed_distances(whole, leaf.blade[sampled]), period=count) / leaf.size
    )
    bites = []
    for edge in runs(depths > _SHALLOW):
        is_deep = depths[edge].max() > least and signed_distances(sure, leaf.blade[edge[::4]]).max() > least * leaf.size
        if is_deep and len(edge) < 0.8 * count:
            lips = leaf.blade[edge[[0, -1]]]
            between = arc(whole, nearest(whole, lips[0]), nearest(whole, lips[1]))
            if len(between) < 0.7 * len(whole):
                restored = resample_path(np.vstack([lips[0], between[1:-1], lips[1]]), len(edge))
                bites.append(_bite(leaf, edge, restored))
    if drawn is not None:
        return bites
    bites = [bite for bite in bites if bite.area > _LEAST * area(leaf.blade) or depths[bite.edge].max() > _TEAR]
    bites = [bite for bite in bites if not _is_blunt_base(leaf, bite)]
    return [_like_the_other_side(leaf, bite, bites) for bite in bites]


def _is_blunt_base(leaf: Leaf, bite: Bite) -> bool:
    """A bite is concave. A straight or convex edge across the base is that of a sessile leaf, or was cut."""
    edge = leaf.framed[bite.edge]
    along, across = np.ptp(edge, axis=0)
    return bool(0 in bite.edge and along < across and signed_area(edge) > -_STRAIGHT * across**2)


def _bite(leaf: Leaf, edge: Indices, restored: Points) -> Bite:
    return Bite(edge, restored, area(np.vstack([restored, leaf.blade[edge[::-1]]])))


def _like_the_other_side(leaf: Leaf, bite: Bite, bites: list[Bite]) -> Bite:
    """Where the stretch opposite is sound and its mirror image meets both lips, that has a say in the margin too."""
    if 0 in bite.edge or leaf.apex_index in bite.edge:
        return bite
    opposite = side_indices(len(leaf.blade), leaf.apex_index)[int(bite.edge[0] < leaf.apex_index)]
    mirrored, lips = leaf.mirrored(leaf.blade[opposite]), leaf.blade[bite.edge[[0, -1]]]
    first, last = (nearest(mirrored, lip) for lip in lips)
    stretch = np.linspace(first, last, len(bite.edge)).round().astype(int)
    misses = lips - mirrored[[first, last]]
    if norm(misses).max() > _ALIKE * leaf.size or any(np.isin(opposite[stretch], one.edge).any() for one in bites):
        return bite
    from_mirror = mirrored[stretch] + np.linspace(misses[0], misses[1], len(stretch))
    return _bite(leaf, bite.edge, bite.restored + _MIRROR_SHARE * (from_mirror - bite.restored))


def with_bites_restored(blade: Points, bites: list[Bite]) -> Points:
    restored = blade.copy()
    for bite in bites:
        restored[bite.edge] = bite.restored
    return restored
