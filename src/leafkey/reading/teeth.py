"""Teeth: small projections with a sinus on at least one side, other than the apex and lobe tips."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from leafkey.arrays import Floats, Mask, Points
from leafkey.geometry.notches import Notch, distinct_notches, nested_hollows, rise
from leafkey.geometry.outline import area, nearest, norm
from leafkey.reading.leaf import Leaf
from leafkey.reading.lobes import LOBE_CUT, Lobe
from leafkey.reading.sides import Side

# Below this depth a notch cannot be told from the pixel staircase.
MIN_SINUS_DEPTH_PX = 0.6
# And below this share of the leaf's size, from a rough edge.
MIN_SINUS_DEPTH = 0.0014
# Among clear teeth, a bump this much lower than they are is roughness too.
_MIN_RELATIVE_HEIGHT = 0.2
# A wave in the margin turns less than a tooth does, over this share of the leaf's size.
_TURN_REACH = 0.025
_LESSER_SINUS = 0.55
# The flare of the petiole is not margin.
_CLEAR_OF_BASE = 0.05
_MIN_TURN = np.radians(17)
# As a share of its side of the blade.
_WIDEST_FLANK = 0.06
_MANY = 24
# A projection this high, and cut as deeply as a lobe, is one even if it has no partner across the midvein.
_LOBE_SIZED = 0.07


@dataclass(frozen=True)
class Tooth:
    """A tooth, as indices into the blade's outline, with its sizes in pixels."""

    tip: int
    lower_sinus: int
    upper_sinus: int
    side: int
    """0 on the left of the midvein, 1 on the right."""
    height: float
    width: float
    area: float
    turn: float
    """How sharply the margin turns at the tip, in radians."""
    lean: float
    """Where the tip stands over the tooth's foot: 0.5 in the middle, 1 above the upper sinus."""
    is_primary: bool = True

    def spans(self, index: int) -> bool:
        return min(self.lower_sinus, self.upper_sinus) < index < max(self.lower_sinus, self.upper_sinus)


def find_teeth(leaf: Leaf, sides: tuple[Side, Side], lobes: list[list[Lobe]]) -> list[Tooth]:
    size = leaf.size / leaf.axis_length
    floor = max(MIN_SINUS_DEPTH_PX * leaf.pixel / leaf.axis_length, MIN_SINUS_DEPTH * size)

    hollows = [nested_hollows(side.path, floor) for side in sides]

    def sinuses(depth: float) -> list[list[Notch]]:
        return [
            [n for n in distinct_notches(side.path, own, depth) if norm(side.path[n.index]) > _CLEAR_OF_BASE * size]
            for side, own in zip(sides, hollows, strict=True)
        ]

    def read(notches: list[list[Notch]]) -> list[Tooth]:
        return [
            tooth
            for number, side in enumerate(sides)
            for tooth in _teeth_of_side(leaf, side, number, notches[number], lobes[number])
        ]

    teeth = read(sinuses(floor))
    depth = floor
    while (roughness := _roughness(teeth, depth * leaf.axis_length, leaf) / leaf.axis_length) > 1.2 * depth:
        depth = roughness
        teeth = read(sinuses(depth))
    return _in_order(teeth, leaf.blade) if _is_toothed(teeth, floor * leaf.axis_length, leaf) else []


def teeth_at(leaf: Leaf, sides: tuple[Side, Side], tips: Points, found: list[Tooth]) -> list[Tooth]:
    """A tooth at each of the `tips` that a person gave. One that was `found` keeps the sinuses that it had."""
    wanted = sorted({nearest(leaf.blade, tip) for tip in tips})
    teeth = []
    for number, side in enumerate(sides):
        path, last = side.path, len(side.path) - 1
        own = [index for index in wanted if (index > leaf.apex_index) == number]
        places = sorted(int(np.clip(len(leaf.blade) - index if number else index, 1, last - 1)) for index in own)
        widest = max(2, round(_WIDEST_FLANK * last))
        for below, tip, above in zip([0, *places], places, [*places[1:], last], strict=False):
            index = int(side.blade_indices[tip])
            same = [tooth for tooth in found if tooth.spans(index) and sum(map(tooth.spans, wanted)) == 1]
            if same:
                teeth.append(replace(same[0], tip=index, is_primary=True))
                continue
            below, above = max(below, tip - widest), min(above, tip + widest)
            start = below + int(rise(path, below, tip)[:-1].argmin()) if below < tip else tip - 1
            end = above - int(rise(path, tip, above)[:0:-1].argmin()) if tip < above else tip + 1
            turn = float(_turns(path, np.array([tip]), widest // 2, start, end)[0])
            teeth.append(_tooth(leaf, side, number, start, tip, end, turn))
    return _in_order(teeth, leaf.blade)


def _in_order(teeth: list[Tooth], blade: Points) -> list[Tooth]:
    ranked = (tooth for side in (0, 1) for tooth in _ranked([one for one in teeth if one.side == side], blade))
    return sorted(ranked, key=lambda tooth: tooth.tip)


def without_teeth(blade: Points, teeth: list[Tooth]) -> Points:
    """The outline with every tooth cut off along the line between its sinuses."""
    return blade[beneath_teeth(len(blade), teeth)]


def beneath_teeth(count: int, teeth: list[Tooth]) -> Mask:
    """Which of an outline's points are on no tooth."""
    keep = np.ones(count, bool)
    for tooth in teeth:
        first, last = sorted(index or count * tooth.side for index in (tooth.lower_sinus, tooth.upper_sinus))
        keep[first + 1 : last] = False
    return keep


def _teeth_of_side(leaf: Leaf, side: Side, number: int, notches: list[Notch], lobes: list[Lobe]) -> list[Tooth]:
    path = side.path
    last = len(path) - 1
    step = float(norm(np.diff(path, axis=0)).mean())
    longest_reach = max(3, round(_TURN_REACH * leaf.size / leaf.axis_length / step))
    teeth = []
    for start, end in pairwise([0, *(notch.index for notch in notches), last]):
        if (start == 0 and end == last) or any(start < lobe.tip < end for lobe in lobes):
            continue
        # Next to the base or the apex there is no sinus, and the tooth is as long as its one clear flank allows.
        at_base, at_apex = start == 0, end == last
        if at_base:
            start = max(start, end - 4 * max(end - notches[0].left, 2), end // 5)
        if at_apex:
            end = min(end - longest_reach, start + 2 * (notches[-1].right - start))
        if end - start < 4:
            continue
        tip, turn = _tip(path, start, end, longest_reach)
        is_lip = side.is_bitten[max(tip - longest_reach, 0) : tip + longest_reach].any()
        if is_lip or turn < _MIN_TURN * (2.2 if at_apex else 1.5 if at_base else 1):
            continue
        if (at_base or at_apex) and not _is_corner(path, tip, min(tip - start, end - tip, longest_reach)):
            continue
        if norm(path[tip]) < _CLEAR_OF_BASE * leaf.size / leaf.axis_length:
            continue
        tooth = _tooth(leaf, side, number, start, tip, end, turn)
        if tooth.height < max(_LOBE_SIZED * leaf.size, LOBE_CUT * side.to_midvein(tip) * leaf.axis_length):
            teeth.append(tooth)
    return teeth


def _tooth(leaf: Leaf, side: Side, number: int, start: int, tip: int, end: int, turn: float) -> Tooth:
    path, foot = side.path, side.path[end] - side.path[start]
    return Tooth(
        tip=int(side.blade_indices[tip]),
        lower_sinus=int(side.blade_indices[start]),
        upper_sinus=int(side.blade_indices[end]),
        side=number,
        height=max(float(rise(path, start, end)[tip - start]), 0) * leaf.axis_length,
        width=float(norm(foot)) * leaf.axis_length,
        area=area(path[start : end + 1]) * leaf.axis_length**2,
        turn=turn,
        lean=float((path[tip] - path[start]) @ foot / max(foot @ foot, 1e-12)),
    )


def _turns(path: Points, at: Floats, reach: int, start: int, end: int) -> Floats:
    points = path.view(complex)[:, 0]
    here = points[at]
    return np.asarray(
        np.angle((points[np.minimum(at + reach, end)] - here) * (here - points[np.maximum(at - reach, start)]).conj())
    )


def _tip(path: Points, start: int, end: int, longest_reach: int) -> tuple[int, float]:
    """The point of a projection that is both high and sharp, and the margin's turn there."""
    inner = np.arange(start + 1, end)
    height = rise(path, start, end)[1:-1].clip(0)
    tip = int(
        inner[
            (_turns(path, inner, min(longest_reach, max(2, (end - start) // 4)), start, end).clip(0) * height).argmax()
        ]
    )
    return tip, float(_turns(path, np.array([tip]), longest_reach, start, end)[0])


def _is_corner(path: Points, at: int, reach: int) -> bool:
    """A corner keeps its angle as one looks closer, where a smooth shoulder flattens."""
    near, far = (
        float(_turns(path, np.array([at]), r, 0, len(path) - 1)[0])
        for r in (max(reach // 2, 2), 2 * max(reach // 2, 2))
    )
    return near > max(0.66 * far, _MIN_TURN)


def _roughness(teeth: list[Tooth], depth: float, leaf: Leaf) -> float:
    """The notch depth below which this margin is merely rough, judged from the teeth found at `depth`."""
    if len(teeth) < 4:
        return 0.0
    heights, widths = np.array([(tooth.height, tooth.width) for tooth in teeth]).T
    roughness = _MIN_RELATIVE_HEIGHT * float(np.percentile(heights, 75, weights=widths, method="inverted_cdf"))
    # Fine teeth are evenly spaced, where a ragged edge has crowds of bumps and bare stretches.
    narrow, wide = np.percentile(widths, [10, 80])
    if narrow < 12 * leaf.pixel and wide > 3 * narrow and depth < 2.2 * leaf.pixel:
        roughness = max(roughness, 1.5 * depth)
    return min(roughness, 0.006 * leaf.size)


def _is_toothed(teeth: list[Tooth], floor: float, leaf: Leaf) -> bool:
    """Teeth come in numbers and on both sides; a few bumps on an entire margin do not."""
    clear = [tooth for tooth in teeth if tooth.height > 1.7 * floor and tooth.turn > np.radians(24)]
    large = [tooth for tooth in clear if tooth.height > 0.012 * leaf.size and tooth.turn > np.radians(40)]
    return len(teeth) >= _MANY or any(
        len(some) >= least and len({tooth.side for tooth in some}) == 2 for some, least in ((clear, 6), (large, 2))
    )


def _ranked(teeth: list[Tooth], blade: Points) -> list[Tooth]:
    """Mark as subsidiary a tooth that rides on a larger neighbour, parted from it by a lesser sinus."""
    depths = [
        float(abs(rise(blade[[lower.tip, lower.upper_sinus, upper.tip]], 0, 2)[1]))
        if lower.upper_sinus == upper.lower_sinus
        else 0.0
        for lower, upper in pairwise(teeth)
    ]
    ranked = list(teeth)
    for n, depth in enumerate(depths):
        below, above = (max(depths[max(start, 0) : end], default=0) for start, end in ((n - 2, n), (n + 1, n + 3)))
        if 0 < depth < _LESSER_SINUS * min(below or above, above or below):
            smaller = min(n, n + 1, key=lambda index: teeth[index].area)
            ranked[smaller] = replace(teeth[smaller], is_primary=False)
    return ranked
