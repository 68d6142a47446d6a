"""The result of segmentation: an object's outline and holes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from leafkey.arrays import Points
from leafkey.geometry.outline import area, contains, extent, norm, resample, turning
from leafkey.terms import Flag

# As a share of the outline's area.
_MIN_GAP_AREA = 1e-4


@dataclass(frozen=True)
class Silhouette:
    """One object's outer edge and holes, in pixels of the full-size image."""

    outline: Points
    holes: tuple[Points, ...] = ()
    pixel: float = 1.0
    """Side of the pixels that the outline was traced on; above 1 for very large leaves."""
    flags: tuple[Flag, ...] = ()

    @property
    def gaps(self) -> tuple[Points, ...]:
        return gaps_among(self.holes, self.outline)

    def holds(self, point: Points) -> bool:
        return contains(self.outline, point) and not any(contains(hole, point) for hole in self.holes)

    def moved(self, move: Callable[[Points], Points]) -> "Silhouette":
        """The same object under a smooth mapping of the plane that keeps areas nearly as they are."""
        corner = self.outline.mean(axis=0) + np.array([[0, 0], [1, 0], [0, 1]])
        placed = move(corner)
        stretch = max(float(norm(placed[1:] - placed[0]).max()), 1)
        return Silhouette(move(self.outline), tuple(map(move, self.holes)), self.pixel * stretch, self.flags)


def gaps_among(holes: tuple[Points, ...], outline: Points) -> tuple[Points, ...]:
    """The holes that are large enough to be part of the leaf's shape, as those between leaflets are."""
    least = _MIN_GAP_AREA * area(outline) if holes else 0
    return tuple(hole for hole in holes if area(hole) >= least)


def frame_flags(outline: Points, shape: tuple[int, ...], pixel: float) -> tuple[Flag, ...]:
    """Flag a leaf at the image's border. One that only touches it does so at a point or a tangent.

    One that is cut off runs along the border, with a corner at each end.
    """
    size = np.array(shape[1::-1])
    if outline.min() > pixel and (outline.max(axis=0) < size - 1 - pixel).all():
        return ()
    points = resample(outline, 1000)
    gaps = np.hstack([points + 0.5, size - 0.5 - points])
    length, turns = extent(points), turning(points, 8)
    for on_side in (gaps < pixel).T:
        for start in np.flatnonzero(on_side & ~np.roll(on_side, 1)):
            end = (start + np.roll(on_side, -start).argmin() - 1) % len(points)
            if norm(points[end] - points[start]) > 0.06 * length and min(turns[start], turns[end]) > 0.3:
                return (Flag.TOUCHES_BORDER, Flag.CUT_OFF)
    return (Flag.TOUCHES_BORDER,)
