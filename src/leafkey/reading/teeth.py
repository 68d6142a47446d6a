"""Teeth: small projections with a sinus on at least one side, other than the apex and lobe tips."""

from dataclasses import dataclass, replace

import numpy as np

from leafkey.arrays import Floats, Indices, Mask, Points
from leafkey.geometry.notches import Notch, PathSegments, rise
from leafkey.geometry.outline import as_complex, close, cross, nearest, norm, step_lengths, unit
from leafkey.reading.leaf import Leaf
from leafkey.reading.lobes import LOBE_CUT, Lobe
from leafkey.reading.sides import Side

# A bump lower than this share of the height of the leaf's clear teeth is roughness.
_MIN_RELATIVE_HEIGHT = 0.2
# The tip's turning angle is measured over this share of the leaf's size. A wave turns less there than a tooth.
_TURN_REACH = 0.025
# A sinus under this share of the depth of its neighbours separates a subsidiary tooth from its primary.
_SUBSIDIARY_SINUS_RATIO = 0.55
# Within this share of the leaf's size from the base, the outline is the petiole's flare and has no teeth.
_BASE_EXCLUSION = 0.05
_MIN_TURN = np.radians(17)
# The greatest length of one flank of a tooth that a user placed, as a share of its side of the blade.
_WIDEST_FLANK = 0.06
MANY_TEETH = 24
# A projection higher than this share of the leaf's size, and cut as deeply as a lobe, is not a tooth, even if it has no
# partner across the midvein.
_MIN_LOBE_HEIGHT = 0.07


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
    """The tip's position along the chord between its sinuses: 0.5 in the middle, 1 above the upper sinus."""
    is_primary: bool = True

    def spans(self, index: int) -> bool:
        return min(self.lower_sinus, self.upper_sinus) < index < max(self.lower_sinus, self.upper_sinus)


def find_teeth(leaf: Leaf, sides: tuple[Side, Side], lobes: list[list[Lobe]], is_spiny: bool = False) -> list[Tooth]:
    """The teeth in order round the blade. On a margin that `is_spiny`, no projection is too large to be one."""
    size, floor = leaf.size / leaf.axis_length, sides[0].least_depth

    def sinuses(depth: float) -> list[list[Notch]]:
        return [[n for n in side.notches(depth) if norm(side.path[n.index]) > _BASE_EXCLUSION * size] for side in sides]

    def read(notches: list[list[Notch]]) -> list[Tooth]:
        return [
            tooth
            for number, side in enumerate(sides)
            for tooth in _teeth_of_side(leaf, side, number, notches[number], lobes[number])
            if is_spiny or not _is_lobe_sized(tooth, leaf, side)
        ]

    teeth = read(sinuses(floor))
    depth = floor
    while (roughness := _roughness(teeth, depth * leaf.axis_length, leaf) / leaf.axis_length) > 1.2 * depth:
        depth = roughness
        teeth = read(sinuses(depth))
    return _in_order(teeth, leaf.blade) if _is_toothed(teeth, floor * leaf.axis_length, leaf) else []


def teeth_at(leaf: Leaf, sides: tuple[Side, Side], tips: Points, found: list[Tooth]) -> list[Tooth]:
    """A tooth at each of the `tips` that a user gave. One that was already `found` keeps its sinuses."""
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
            at, chord = np.array([tip]), PathSegments(np.array([start]), np.array([end]))
            teeth += _teeth(leaf, side, number, chord, at, _turning_angles(path, at, widest // 2, start, end))
    return _in_order(teeth, leaf.blade)


def _in_order(teeth: list[Tooth], blade: Points) -> list[Tooth]:
    ranked = (
        tooth
        for side in (0, 1)
        for tooth in _with_subsidiaries_marked([one for one in teeth if one.side == side], blade)
    )
    return sorted(ranked, key=lambda tooth: tooth.tip)


def without_teeth(blade: Points, teeth: list[Tooth]) -> Points:
    """The outline with every tooth cut off along the line between its sinuses."""
    return blade[outside_teeth(blade, teeth)]


def outside_teeth(blade: Points, teeth: list[Tooth]) -> Mask:
    """Which of an outline's points are on no tooth.

    A concave margin dips below the line between a tooth's sinuses. Those points stay, or the cut would add area.
    """
    keep = np.ones(len(blade) + 1, bool)
    if teeth:
        sinuses = np.sort([[at or len(blade) * one.side for at in (one.lower_sinus, one.upper_sinus)] for one in teeth])
        chords = PathSegments(*sinuses.T)
        keep[chords.indices[chords.rise(close(blade)) > 0]] = False
        keep[sinuses] = True
    return keep[:-1]


def _teeth_of_side(leaf: Leaf, side: Side, number: int, notches: list[Notch], lobes: list[Lobe]) -> list[Tooth]:
    if not notches:
        return []
    path, size = side.path, leaf.size / leaf.axis_length
    reach = max(3, round(_TURN_REACH * size / float(step_lengths(path).mean())))
    bounds = np.array([0, *(notch.index for notch in notches), len(path) - 1])
    starts, ends, lobe_tips = bounds[:-1].copy(), bounds[1:].copy(), np.array([lobe.tip for lobe in lobes])
    is_lobe = ((starts[:, None] < lobe_tips) & (lobe_tips < ends[:, None])).any(axis=1)
    # The first and last teeth have a sinus on one side only, so estimate their extent from that flank.
    starts[0] = max(ends[0] - 4 * max(ends[0] - notches[0].left, 2), ends[0] // 5)
    ends[-1] = min(ends[-1] - reach, starts[-1] + 2 * (notches[-1].right - starts[-1]))
    kept = ~is_lobe & (ends - starts >= 4)
    starts, ends, needed = starts[kept], ends[kept], np.array([1.5, *[1] * (len(notches) - 1), 2.2])[kept]
    tips = _tips(path, PathSegments(starts, ends), reach)
    turns, bitten = _turning_angles(path, tips, reach, starts, ends), np.append(0, np.cumsum(side.is_bitten))
    is_near_bite = bitten.take(tips + reach, mode="clip") > bitten.take(tips - reach, mode="clip")
    # A true corner keeps its turning angle at half the scale, whereas a smooth curve's angle shrinks.
    short = (np.minimum(tips - starts, ends - tips).clip(max=reach) // 2).clip(2)
    near, far = (_turning_angles(path, tips, own, 0, len(path) - 1) for own in (short, 2 * short))
    kept = ~is_near_bite & (turns >= _MIN_TURN * needed) & ((needed == 1) | (near > np.maximum(0.66 * far, _MIN_TURN)))
    kept &= norm(path[tips]) >= _BASE_EXCLUSION * size
    return _teeth(leaf, side, number, PathSegments(starts[kept], ends[kept]), tips[kept], turns[kept])


def _is_lobe_sized(tooth: Tooth, leaf: Leaf, side: Side) -> bool:
    if tooth.height < _MIN_LOBE_HEIGHT * leaf.size:
        return False
    tip = len(leaf.blade) - tooth.tip if tooth.side else tooth.tip
    return bool(tooth.height >= LOBE_CUT * side.to_midvein(tip) * leaf.axis_length)


def _teeth(leaf: Leaf, side: Side, number: int, chords: PathSegments, tips: Indices, turns: Floats) -> list[Tooth]:
    points, length = as_complex(side.path), leaf.axis_length
    chord = points[chords.ends] - points[chords.starts] + 1e-12
    over = (points[tips] - points[chords.starts]) / chord
    places = side.blade_indices[[tips, chords.starts, chords.ends]].T.tolist()
    sizes = (-over.imag).clip(0) * abs(chord) * length, abs(chord) * length, chords.areas(side.path) * length**2
    return [
        Tooth(tip, lower, upper, number, *measures)
        for (tip, lower, upper), measures in zip(places, np.array([*sizes, turns, over.real]).T.tolist(), strict=True)
    ]


def _turning_angles(
    path: Points, at: Indices, reach: Indices | int, start: Indices | int, end: Indices | int
) -> Floats:
    points = as_complex(path)
    before, after = points[np.maximum(at - reach, start)], points[np.minimum(at + reach, end)]
    return np.asarray(np.angle((after - points[at]) * (points[at] - before).conj()))


def _tips(path: Points, chords: PathSegments, longest_reach: int) -> Indices:
    """The tip of each projection: the point that maximises height above the chord times turning angle."""
    starts, ends = chords.spread(chords.starts), chords.spread(chords.ends)
    turns = _turning_angles(path, chords.indices, ((ends - starts) // 4).clip(2, longest_reach), starts, ends)
    is_inner = (chords.indices > starts) & (chords.indices < ends)
    return chords.argmax(np.where(is_inner, turns.clip(0) * chords.rise(path).clip(0), -1))


def _roughness(teeth: list[Tooth], depth: float, leaf: Leaf) -> float:
    """The notch depth below which this margin is merely rough, estimated from the teeth found at `depth`."""
    if len(teeth) < 4:
        return 0.0
    heights, widths = np.array([(tooth.height, tooth.width) for tooth in teeth]).T
    roughness = _MIN_RELATIVE_HEIGHT * float(np.percentile(heights, 75, weights=widths, method="inverted_cdf"))
    # Fine teeth are evenly spaced, whereas a ragged edge has clusters of bumps between smooth stretches.
    narrow, wide = np.percentile(widths, [10, 80])
    if narrow < 12 * leaf.pixel and wide > 3 * narrow and depth < 2.2 * leaf.pixel:
        roughness = max(roughness, 1.5 * depth)
    return min(roughness, 0.006 * leaf.size)


def _is_toothed(teeth: list[Tooth], floor: float, leaf: Leaf) -> bool:
    """Teeth come in numbers and on both sides; a few bumps on an entire margin do not."""
    clear = [tooth for tooth in teeth if tooth.height > 1.7 * floor and tooth.turn > np.radians(24)]
    large = [tooth for tooth in clear if tooth.height > 0.012 * leaf.size and tooth.turn > np.radians(40)]
    return len(teeth) >= MANY_TEETH or any(
        len(some) >= least and len({tooth.side for tooth in some}) == 2 for some, least in ((clear, 6), (large, 2))
    )


def _with_subsidiaries_marked(teeth: list[Tooth], blade: Points) -> list[Tooth]:
    """Mark the smaller of two neighbouring teeth as subsidiary if the sinus between them is unusually shallow."""
    tips, lower, upper = np.array([(one.tip, one.lower_sinus, one.upper_sinus) for one in teeth], int).reshape(-1, 3).T
    gaps = cross(unit(np.diff(blade[tips], axis=0)), blade[upper[:-1]] - blade[tips[:-1]])
    depths = (np.abs(gaps) * (upper[:-1] == lower[1:])).tolist()
    ranked = list(teeth)
    for n, depth in enumerate(depths):
        below, above = (max(depths[max(start, 0) : end], default=0) for start, end in ((n - 2, n), (n + 1, n + 3)))
        if 0 < depth < _SUBSIDIARY_SINUS_RATIO * min(below or above, above or below):
            smaller = min(n, n + 1, key=lambda index: teeth[index].area)
            ranked[smaller] = replace(teeth[smaller], is_primary=False)
    return ranked
