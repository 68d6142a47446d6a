"""A path's concavity tree: the concavities under its convex hull, the concavities within those, and so on."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from leafkey.arrays import Floats, Indices, Points
from leafkey.geometry.outline import as_complex


@dataclass(frozen=True)
class Notch:
    """A concavity: the path indices of its deepest point and of the ends of the hull edge that spans it."""

    index: int
    left: int
    right: int
    depth: float


def rise(path: Points, start: int, end: int) -> Floats:
    """The signed distance of each point from `start` to `end` from their chord; positive outside."""
    (x0, y0), (x1, y1) = path[start].tolist(), path[end].tolist()
    length = max(((x1 - x0) ** 2 + (y1 - y0) ** 2) ** 0.5, 1e-12)
    normal = np.array([(y1 - y0) / length, (x0 - x1) / length])
    return np.asarray(path[start : end + 1] @ normal - (x0 * normal[0] + y0 * normal[1]))


class PathSegments:
    """Segments of one path, both ends included, concatenated so that operations on them can be vectorised."""

    def __init__(self, starts: Indices, ends: Indices) -> None:
        self.starts, self.ends, self._counts = starts, ends, ends - starts + 1
        self.firsts = np.cumsum(self._counts) - self._counts
        self.indices = np.arange(self._counts.sum()) + self.spread(starts - self.firsts)

    def spread(self, values: Floats) -> Floats:
        """Repeat each segment's value for each of its points."""
        return values.repeat(self._counts, axis=0)

    def rise(self, path: Points) -> Floats:
        points = as_complex(path)
        turns = np.exp(-1j * np.angle(points[self.ends] - points[self.starts]))
        return np.asarray(-((points[self.indices] - self.spread(points[self.starts])) * self.spread(turns)).imag)

    def maxima(self, values: Floats) -> Floats:
        return np.asarray(np.maximum.reduceat(values, self.firsts))

    def argmax(self, values: Floats) -> Indices:
        """The path index of each segment's first maximum."""
        places = np.flatnonzero(values == self.spread(self.maxima(values)))
        return np.asarray(self.indices[places[np.searchsorted(places, self.firsts)]])

    def areas(self, path: Points) -> Floats:
        """The area between each segment and its chord."""
        points = as_complex(path)
        spokes = points[self.indices] - self.spread(points[self.starts])
        return np.asarray(np.abs(np.add.reduceat((spokes.conj() * np.roll(spokes, -1)).imag, self.firsts)) / 2)


def peaks(values: Floats, prominence: float) -> list[int]:
    """The indices of the local maxima that rise, and then fall, by more than `prominence`."""
    found, heights, turn, sign = [], values.tolist(), 0, -1
    for index, height in enumerate(heights):
        if sign * (height - heights[turn]) > 0:
            turn = index
        elif abs(height - heights[turn]) > prominence:
            found += [turn] * (sign > 0)
            turn, sign = index, -sign
    return found


def nested_concavities(path: Points, min_depth: float) -> list[tuple[Notch, float]]:
    """The concavities of a clockwise path, in order, each with the greatest `min_depth` that would find it."""
    found: list[tuple[Notch, float]] = []
    starts, ends, limits = np.array([0]), np.array([len(path) - 1]), np.array([np.inf])
    while (is_long := ends - starts >= 4).any():
        parts = PathSegments(starts[is_long], ends[is_long])
        heights = parts.rise(path)
        limits = np.minimum(limits[is_long], parts.maxima(heights) + parts.maxima(-heights))
        edges, owners = _hull_edges(path, parts, heights, np.flatnonzero(limits >= min_depth))
        depths = -edges.rise(path)
        deepest = edges.maxima(depths)
        kept = deepest >= min_depth
        at, left, right = edges.argmax(depths)[kept], edges.starts[kept], edges.ends[kept]
        limits = np.minimum(limits[owners], deepest)[kept]
        notches = map(Notch, at.tolist(), left.tolist(), right.tolist(), deepest[kept].tolist())
        found += zip(notches, limits.tolist(), strict=True)
        starts, ends, limits = np.append(left, at), np.append(at, right), np.tile(limits, 2)
    return sorted(found, key=lambda one: one[0].index)


def distinct_notches(path: Points, concavities: list[tuple[Notch, float]], min_depth: float) -> list[Notch]:
    """The concavities at least `min_depth` deep. Of two with no rise of `min_depth` between, the deeper is kept."""
    notches = [notch for notch, limit in concavities if limit >= min_depth]
    if len(notches) < 2:
        return notches
    places = np.array([notch.index for notch in notches])
    between = PathSegments(places[:-1], places[1:])
    kept = notches[:1]
    for (before, notch), height in zip(pairwise(notches), between.maxima(between.rise(path)).tolist(), strict=True):
        if (height if before is kept[-1] else rise(path, kept[-1].index, notch.index).max()) >= min_depth:
            kept.append(notch)
        elif notch.depth > kept[-1].depth:
            kept[-1] = notch
    return kept


def _hull_edges(path: Points, parts: PathSegments, heights: Floats, wanted: Indices) -> tuple[PathSegments, Indices]:
    """The convex hull edges that span a concavity in each wanted segment, and the segment that each belongs to."""
    points = (path[parts.indices] - parts.spread(path[parts.starts])).astype(np.float32, order="C")
    firsts, lasts = parts.firsts[wanted], (parts.firsts + parts.ends - parts.starts)[wanted]
    on_hull = np.zeros(len(points), bool)
    for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
        on_hull[first : last + 1][cv2.convexHull(points[first : last + 1], returnPoints=False)] = True
    on_hull &= heights > 0
    on_hull[firsts] = on_hull[lasts] = True
    corners = np.flatnonzero(on_hull)
    owners = np.searchsorted(parts.firsts, corners, "right") - 1
    sides = np.flatnonzero((np.diff(owners) == 0) & (np.diff(corners) > 1))
    return PathSegments(parts.indices[corners[sides]], parts.indices[corners[sides + 1]]), owners[sides]
