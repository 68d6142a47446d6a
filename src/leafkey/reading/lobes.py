"""Lobes: projections cut more than a quarter of the way to the midvein."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from leafkey.arrays import Floats, Points
from leafkey.geometry.notches import Notch, rise
from leafkey.geometry.outline import angle_between, cross, norm, turning, unit
from leafkey.reading.sides import Side

LOBE_CUT = 0.25
# Near the apex every tooth is cut a quarter of the way; a lobe's sinus must also be this share of the leaf.
_MIN_SINUS_DEPTH = 0.028
# The concavity beside an acuminate tip is deep, but opens at a wider angle than a sinus does.
_WIDEST_SINUS = np.radians(135)
_WIDEST_LONE_SINUS = np.radians(112)
# The angle at the base between two palmate lobe tips. Large teeth on a lobe lie closer to its tip.
_MIN_LOBE_SPACING = np.radians(22)


@dataclass(frozen=True)
class Lobe:
    """A side lobe, as indices into its side's path."""

    tip: int
    sinus: int
    """The sinus on the side toward the apex."""
    cut: float
    """How far that sinus reaches toward the vein, from 0 to 1."""


def pinnate_lobes(sides: tuple[Side, Side], size: float) -> list[list[Lobe]]:
    """The lobes along each side of the midvein; `size` is the leaf's extent in its own frame."""
    cuts = [
        [
            notch
            for notch in side.notches(_MIN_SINUS_DEPTH * size)
            if _cut_share(notch, side.to_midvein(notch.index)) > LOBE_CUT
            and _opening_angle(side.path, notch) < _WIDEST_SINUS
            and norm(side.path[notch.index]) > 0.08 * size
            and not side.is_bitten[notch.index]
        ]
        for side in sides
    ]
    # Lobes come on both sides; cuts on one side only are bites or tears.
    if not all(cuts):
        return [[], []]
    # Where the blade narrows to its tip, even plain teeth are cut a quarter of the way.
    if all(
        side.path[n.index, 0] > 0.7 and n.depth < 0.06 * size
        for side, own in zip(sides, cuts, strict=True)
        for n in own
    ):
        return [[], []]
    if all(len(notches) == 1 for notches in cuts):
        (left,), (right,) = cuts
        opposite = abs(sides[0].path[left.index, 0] - sides[1].path[right.index, 0]) < 0.15
        narrow = _opening_angle(sides[0].path, left) + _opening_angle(sides[1].path, right) < 2 * _WIDEST_LONE_SINUS
        pointed = all(
            turning(side.path, len(side.path) // 30)[notch.left] > 0.9
            for side, (notch,) in zip(sides, cuts, strict=True)
        )
        deep = left.depth + right.depth > 0.11 * size
        if not (opposite and deep and (narrow or pointed)):
            return [[], []]
    return [
        [
            Lobe(_pinnate_tip(side.path, start, notch), notch.index, _cut_share(notch, side.to_midvein(notch.index)))
            for start, notch in zip([0, *(n.index for n in notches[:-1])], notches, strict=True)
        ]
        for side, notches in zip(sides, cuts, strict=True)
    ]


def palmate_lobes(sides: tuple[Side, Side], size: float) -> list[list[Lobe]]:
    """The lobes that radiate from the base on each side of the middle one, in equal numbers."""
    found = [_palmate_lobes_of_side(side, size) for side in sides]
    counts = sorted(map(len, found))
    pairs = counts[0] or min(counts[1], 1)
    return [
        sorted(sorted(lobes, key=lambda lobe: -norm(side.path[lobe.tip]))[:pairs], key=lambda lobe: lobe.tip)
        for side, lobes in zip(sides, found, strict=True)
    ]


def _palmate_lobes_of_side(side: Side, size: float) -> list[Lobe]:
    path, notches = side.path, side.notches(0.5 * _MIN_SINUS_DEPTH * size)
    reach = norm(path)
    bearing = np.arctan2(-path[:, 1], path[:, 0])
    spans = pairwise([0, *(notch.index for notch in notches)])
    candidates = [_palmate_tip(path, start, end) for start, end in spans]
    tips = [len(path) - 1]
    for tip in sorted(candidates, key=lambda tip: -reach[tip]):
        if reach[tip] > 0.3 * reach.max() and np.abs(bearing[tips] - bearing[tip]).min() > _MIN_LOBE_SPACING:
            tips.append(tip)
    lobes: list[Lobe] = []
    upper = tips[0]
    for tip in sorted(tips[1:], reverse=True):
        depth = -rise(path, tip, upper)
        notch = Notch(tip + int(depth.argmax()), tip, upper, float(depth.max()))
        cut = _cut_share(notch, abs(cross(unit(path[upper]), path[notch.index])))
        if cut > LOBE_CUT and notch.depth > _MIN_SINUS_DEPTH * size:
            lobes.append(Lobe(tip, notch.index, cut))
            upper = tip
    return lobes


def _palmate_tip(path: Points, start: int, end: int) -> int:
    return start + int((norm(path[start : end + 1]) + 0.6 * rise(path, start, end)).argmax())


def _pinnate_tip(path: Points, start: int, notch: Notch) -> int:
    if start == 0:
        return _palmate_tip(path, max(2 * notch.left - notch.index, 0), notch.index)
    neck = (path[start] + path[notch.index]) / 2
    return start + int((norm(path[start : notch.index + 1] - neck) + rise(path, start, notch.index)).argmax())


def _cut_share(notch: Notch, to_vein: Floats) -> float:
    return notch.depth / max(notch.depth + float(to_vein), 1e-12)


def _opening_angle(path: Points, notch: Notch) -> float:
    return abs(float(angle_between(path[notch.left] - path[notch.index], path[notch.right] - path[notch.index])))
