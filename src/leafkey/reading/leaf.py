"""Split a silhouette into blade and petiole, and give it its axis."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from leafkey.arrays import Floats, Points
from leafkey.geometry.outline import (
    arc,
    centroid,
    contains,
    distances_along,
    extent,
    nearest,
    norm,
    perimeter,
    resample,
    smooth,
    solidity,
    to_frame,
    unit,
)
from leafkey.geometry.signature import axial_signature, bulk_signature, curvature_signature
from leafkey.imaging.view import View
from leafkey.reading.axis import find_apex, find_base
from leafkey.reading.axis_map import AxisMap
from leafkey.reading.petiole import Stalk, find_stalks, stalk_at, stalk_from, thickness
from leafkey.reading.segmentation.silhouette import Silhouette, gaps_among
from leafkey.terms import Flag

# Enough to take the staircase off a silhouette's edge, and no more: smoothing shortens a toothed margin.
_STAIRCASE_SIGMA_PX = 0.8
_COARSE_POINTS = 768
_STUB_LOG_ODDS = 1.6


@dataclass(frozen=True, eq=False)
class Petiole:
    outline: Points
    length: float
    width: float

    @property
    def insertion_width(self) -> float:
        """Across the petiole just below the blade, clear of the flare into it."""
        along = distances_along(self.outline)
        below = min(self.width, self.length / 3)
        one = self.outline[np.searchsorted(along, np.linspace(0.5, 1.5, 5) * below).clip(max=len(along) - 1)]
        other = self.outline[along >= along[-1] - min(4 * below, 0.45 * along[-1])]
        return float(np.median(norm(one[:, None] - other).min(axis=1)))


@dataclass(frozen=True, eq=False)
class Leaf:
    """A leaf in pixels of the full-size image. The blade's outline starts at the base."""

    blade: Points
    apex_index: int
    petiole: Petiole | None = None
    holes: tuple[Points, ...] = ()
    pixel: float = 1.0
    flags: tuple[Flag, ...] = ()
    inner_base: Points | None = None
    """The base, where it lies within the outline: behind overlapping lobes, or on a peltate leaf."""

    @property
    def base(self) -> Points:
        return np.asarray(self.blade[0]) if self.inner_base is None else self.inner_base

    @property
    def apex(self) -> Points:
        return np.asarray(self.blade[self.apex_index])

    @cached_property
    def midvein_length(self) -> float:
        return max(float(norm(self.apex - self.base)), 1e-6)

    @cached_property
    def size(self) -> float:
        """The blade's greatest extent, to which thresholds are relative."""
        return extent(self.blade)

    @cached_property
    def framed(self) -> Points:
        """The blade with its base at (0, 0) and its apex at (1, 0). The left margin comes first."""
        return to_frame(self.blade, self.base, self.apex)

    @cached_property
    def gaps(self) -> tuple[Points, ...]:
        return gaps_among(self.holes, self.blade)

    @property
    def whole(self) -> Points:
        """The outline of blade and petiole together."""
        if not self.petiole:
            return self.blade
        before, after = (nearest(self.blade, end) for end in self.petiole.outline[[0, -1]])
        joined = np.concatenate([self.petiole.outline[1:-1], arc(self.blade, after, before)])
        return resample(joined, round(len(self.blade) * perimeter(joined) / perimeter(self.blade)))

    @cached_property
    def signature(self) -> Floats:
        """The blade's outline as a vector, the same at any angle and size and in a mirror."""
        return np.concatenate(
            [curvature_signature(self.blade), bulk_signature(self.blade), axial_signature(self.blade, self.apex_index)]
        )


def even_outline(silhouette: Silhouette) -> Points:
    """The outline in steps of about half a pixel, or a whole one on large leaves, without its staircase."""
    length_px = perimeter(silhouette.outline) / silhouette.pixel
    count = int(np.clip(2 * length_px, _COARSE_POINTS, max(3000, min(length_px, 12000))))
    return smooth(resample(silhouette.outline, count), _STAIRCASE_SIGMA_PX * min(count / length_px, count / 200))


def orient(silhouette: Silhouette, view: View, is_even: bool = False) -> Leaf:
    """`is_even` says that the outline has been evened already, and would be blunted by more."""
    outline = silhouette.outline if is_even else even_outline(silhouette)
    coarse = resample(outline, _COARSE_POINTS)
    seen = AxisMap.of(silhouette, view)
    base, stalk = _base_and_stalk(coarse, silhouette.pixel, seen)
    if stalk is None:
        blade, petiole = np.roll(outline, -nearest(outline, base), axis=0), None
    else:
        before, after = (
            round(index * len(outline) / len(coarse)) % len(outline) for index in (stalk.before, stalk.after)
        )
        blade = cut_off(outline, before, after, (outline[before] + outline[after]) / 2)
        petiole = Petiole(arc(outline, before, after), float(stalk.length), stalk.width)
    return Leaf(
        blade, find_apex(blade, seen), petiole, holes_in(blade, silhouette.holes), silhouette.pixel, silhouette.flags
    )


def cut_off(outline: Points, before: int, after: int, base: Points) -> Points:
    """The blade, from `base`, once the petiole from point `before` to point `after` is gone."""
    blade = np.vstack([base, arc(outline, after, before)])
    return resample(blade, max(_COARSE_POINTS, round(len(outline) * perimeter(blade) / perimeter(outline))))


def holes_in(blade: Points, holes: tuple[Points, ...]) -> tuple[Points, ...]:
    polygon = blade.astype(np.float32)
    return tuple(hole for hole in holes if contains(polygon, hole[0]))


def unoriented(silhouette: Silhouette) -> Leaf:
    """An object that is no leaf. It has no petiole, and its axis runs the way it is longest when boxed."""
    outline = even_outline(silhouette)
    _, (width, height), degrees = cv2.minAreaRect(outline.astype(np.float32))
    heading = np.radians(degrees + (90 if height > width else 0))
    offsets = outline - centroid(outline)
    alignment = unit(offsets) @ np.array([np.cos(heading), np.sin(heading)])
    base, apex = int(alignment.argmin()), int(alignment.argmax())
    flags = (*silhouette.flags, Flag.NOT_LEAF_LIKE)
    return Leaf(
        np.roll(outline, -base, axis=0), (apex - base) % len(outline), None, silhouette.holes, silhouette.pixel, flags
    )


def _base_and_stalk(outline: Points, pixel: float, seen: AxisMap) -> tuple[Points, Stalk | None]:
    leaf_thickness, size, compactness = thickness(outline), extent(outline), solidity(outline)
    stalks = find_stalks(outline, leaf_thickness, pixel, most=4 if compactness > 0.8 else 10)
    if stalks and stalks[0].is_unmistakable and stalks[0].length > 0.15 * size:
        return outline[stalks[0].tip], stalks[0]
    if leaf_thickness < 0.25 * size and compactness < 0.8:
        # Among leaflets, any thin, even projection is the petiole, and nothing broader is.
        thin = [stalk for stalk in stalks if stalk.width < 0.035 * size]
        if thin and thin[0].parallel > 0.75 and thin[0].length > max(3 * thin[0].width, 0.05 * size):
            return outline[thin[0].tip], thin[0]
        leaf_thickness, stalks = min(leaf_thickness, 0.1 * size), thin
    base, stub_end = find_base(outline, seen)
    index = nearest(outline, base)
    stubs = [stalk_at(outline, tip, leaf_thickness, pixel) for tip in (nearest(outline, stub_end), index)]
    for stalk in (*stalks, *stubs):
        if stalk and stalk.is_stalk and stalk.holds(index, len(outline), slack=12):
            return base, stalk
    stalk, stub = stalk_from(outline, index, leaf_thickness), stubs[0]
    if stalk is None and stub and stub.is_stalk:
        # The map is too coarse to tell a stub from a drawn-out tip, so a measured stub settles a close call.
        doubt = seen.base_odds(outline).max() - seen.base_odds(arc(outline, stub.before, stub.after)).max()
        if doubt < _STUB_LOG_ODDS:
            return stub_end, stub
    return base, stalk
