"""Find bites: where the outline lies inside the undamaged blade that the layout network predicts."""

from dataclasses import dataclass

import numpy as np

from leafkey.arrays import Indices, Points
from leafkey.geometry.outline import (
    arc,
    area,
    nearest,
    norm,
    perimeter,
    resample_path,
    runs,
    side_indices,
    signed_area,
    signed_distances,
    simplify,
    solidity,
    step_lengths,
)
from leafkey.reading.leaf import Leaf

# As a share of the leaf's size.
_MIN_BITE_DEPTH = 0.015
# A bite extends along the outline until its depth falls to this share (hysteresis).
_BITE_END_DEPTH = 0.005
# As a share of the blade's area. The sinus behind a hooked tooth is smaller than this.
_MIN_BITE_AREA = 0.0025
# A smaller gap still counts, as a tear, if it is deeper than this share of the leaf's size.
_MIN_TEAR_DEPTH = 0.08
# An edge is straight if the area between it and its chord is under this share of the chord's square.
_MAX_STRAIGHT_BULGE = 0.01
# A slit's edge is this many times as long as its mouth.
_SLIT_RATIO = 5
# An undamaged blade that fills less of its convex hull has lobes.
_LOBED_SOLIDITY = 0.9
_MAX_SAMPLES = 500
# As a share of the leaf's size: how far the undamaged outline may be simplified to save time.
_TOLERANCE = 0.001
# The two sides are symmetric where they differ by less than this share of the leaf's size.
_SYMMETRY_TOLERANCE = 0.06
# The weight of the mirrored opposite side, against the network's prediction, in a restored margin.
_MIRROR_WEIGHT = 0.5


@dataclass(frozen=True)
class Bite:
    """A piece missing from the margin."""

    edge: Indices
    """The bitten edge from one end to the other, as indices into the blade's outline."""
    restored: Points
    """The estimated original margin, with a point for each of `edge`."""
    area: float


def find_bites(leaf: Leaf, drawn: Points | None = None) -> list[Bite]:
    """The bites in a blade. `drawn`, a user's outline of the undamaged blade, replaces the network's prediction."""
    assert leaf.prediction
    predicted = leaf.prediction
    whole, certain, min_depth = (
        (predicted.whole, predicted.surely_whole, _MIN_BITE_DEPTH) if drawn is None else (drawn, drawn, _BITE_END_DEPTH)
    )
    if not len(certain):
        return []
    count = len(leaf.blade)
    samples = min(int(perimeter(leaf.blade) / leaf.size / _MIN_BITE_DEPTH), _MAX_SAMPLES)
    sampled = np.arange(0, count, 1 + count // samples)
    sampled_depths = signed_distances(simplify(whole, _TOLERANCE * leaf.size), leaf.blade[sampled]) / leaf.size
    if sampled_depths.max() <= min_depth:
        return []
    depths = np.interp(np.arange(count), sampled, sampled_depths, period=count)
    bites = []
    for edge in runs(depths > _BITE_END_DEPTH):
        is_deep = (
            depths[edge].max() > min_depth
            and signed_distances(certain, leaf.blade[edge[::4]]).max() > min_depth * leaf.size
        )
        if is_deep and len(edge) < 0.8 * count:
            ends = leaf.blade[edge[[0, -1]]]
            between = arc(whole, nearest(whole, ends[0]), nearest(whole, ends[1]))
            if len(between) < 0.7 * len(whole):
                restored = resample_path(np.vstack([ends[0], between[1:-1], ends[1]]), len(edge))
                bites.append(_bite(leaf, edge, restored))
    if drawn is not None:
        return bites
    bites = [
        bite
        for bite in bites
        if bite.area > _MIN_BITE_AREA * area(leaf.blade) or depths[bite.edge].max() > _MIN_TEAR_DEPTH
    ]
    false_bites = _is_blunt_base, _follows_margin, _is_narrow_sinus
    bites = [bite for bite in bites if not any(check(leaf, bite) for check in false_bites)]
    return [_blended_with_mirror(leaf, bite, bites) for bite in bites]


def _is_blunt_base(leaf: Leaf, bite: Bite) -> bool:
    """A bite is concave. A straight or convex edge across the base is that of a sessile leaf, or was cut."""
    edge = leaf.framed[bite.edge]
    along, across = np.ptp(edge, axis=0)
    return bool(0 in bite.edge and along < across and signed_area(edge) > -_MAX_STRAIGHT_BULGE * across**2)


def _follows_margin(leaf: Leaf, bite: Bite) -> bool:
    """Where the coarse prediction bridges a slit between leaflets, the way round it is along sound margin."""
    # A tear's mouth is also close to the margin, but is shorter than its edge.
    if step_lengths(bite.restored).sum() < step_lengths(leaf.blade[bite.edge]).sum():
        return False
    points = bite.restored[:: 1 + len(bite.restored) // 15]
    return bool(np.median(-signed_distances(leaf.blade, points)) < _BITE_END_DEPTH * leaf.size)


def _is_narrow_sinus(leaf: Leaf, bite: Bite) -> bool:
    """The coarse prediction also closes a slit between lobes. A slit is a tear only on a blade that has no lobes."""
    assert leaf.prediction
    is_slit = step_lengths(leaf.blade[bite.edge]).sum() > _SLIT_RATIO * step_lengths(bite.restored).sum()
    return bool(is_slit and solidity(leaf.prediction.whole) < _LOBED_SOLIDITY)


def _bite(leaf: Leaf, edge: Indices, restored: Points) -> Bite:
    return Bite(edge, restored, area(np.vstack([restored, leaf.blade[edge[::-1]]])))


def _blended_with_mirror(leaf: Leaf, bite: Bite, bites: list[Bite]) -> Bite:
    """Blend in the mirror image of the opposite margin, if that is undamaged and meets both ends of the bite."""
    if 0 in bite.edge or leaf.apex_index in bite.edge:
        return bite
    opposite = side_indices(len(leaf.blade), leaf.apex_index)[int(bite.edge[0] < leaf.apex_index)]
    mirrored, ends = leaf.mirrored(leaf.blade[opposite]), leaf.blade[bite.edge[[0, -1]]]
    first, last = (nearest(mirrored, end) for end in ends)
    stretch = np.linspace(first, last, len(bite.edge)).round().astype(int)
    offsets = ends - mirrored[[first, last]]
    if norm(offsets).max() > _SYMMETRY_TOLERANCE * leaf.size or any(
        np.isin(opposite[stretch], one.edge).any() for one in bites
    ):
        return bite
    from_mirror = mirrored[stretch] + np.linspace(offsets[0], offsets[1], len(stretch))
    return _bite(leaf, bite.edge, bite.restored + _MIRROR_WEIGHT * (from_mirror - bite.restored))


def with_bites_restored(blade: Points, bites: list[Bite]) -> Points:
    restored = blade.copy()
    for bite in bites:
        restored[bite.edge] = bite.restored
    return restored
