"""The notches of a path: its hollows under the convex hull, the hollows within those, and so on."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from leafkey.arrays import Floats, Indices, Points
from leafkey.geometry.outline import as_complex


@dataclass(frozen=True)
class Notch:
    """The deepest point of a hollow and the two shoulders that bridge it, as indices."""

    index: int
    left: int
    right: int
    depth: float


def rise(path: Points, start: int, end: int) -> Floats:
    """How far each point from `start` to `end` stands outside the chord between them."""
    (x0, y0), (x1, y1) = path[start].tolist(), path[end].tolist()
    length = max(((x1 - x0) ** 2 + (y1 - y0) ** 2) ** 0.5, 1e-12)
    normal = np.array([(y1 - y0) / length, (x0 - x1) / length])
    return np.asarray(path[start : end + 1] @ normal - (x0 * normal[0] + y0 * normal[1]))


class PathSegments:
    """Parts of one path, both ends included, laid end to end so that one array operation serves them all."""

    def __init__(self, starts: Indices, ends: Indices) -> None:
        self.starts, self.ends, self._counts = starts, ends, ends - starts + 1
        self.firsts = np.cumsum(self._counts) - self._counts
        self.indices = np.arange(self._counts.sum()) + self.spread(starts - self.firsts)

    def spread(self, values: Floats) -> Floats:
        """One value for each part becomes one for each of its points."""
        return values.repeat(self._counts, axis=0)

    def rise(self, path: Points) -> Floats:
        points = as_complex(path)
        turns = np.exp(-1j * np.angle(points[self.ends] - points[self.starts]))
        return np.asarray(-((points[self.indices] - self.spread(points[self.starts])) * self.spread(turns)).imag)

    def greatest(self, values: Floats) -> Floats:
        return np.asarray(np.maximum.reduceat(values, self.firsts))

    def best(self, values: Floats) -> Indices:
        """Where on the path each part's greatest value first is."""
        places = np.flatnonzero(values == self.spread(self.greatest(values)))
        return np.asarray(self.indices[places[np.searchsorted(places, self.firsts)]])

    def areas(self, path: Points) -> Floats:
        """Between each part and its chord."""
        points = as_complex(path)
        spokes = points[self.indices] - self.spread(points[self.starts])
        return np.asarray(np.abs(np.add.reduceat((spokes.conj() * np.roll(spokes, -1)).imag, self.firsts)) / 2)


def peaks(values: Floats, prominence: float) -> list[int]:
    """Where the values have risen by `prominence`, and then fall by as much before they rise higher."""
    found, heights, turn, sign = [], values.tolist(), 0, -1
    for index, height in enumerate(heights):
        if sign * (height - heights[turn]) > 0:
            turn = index
        elif abs(height - heights[turn]) > prominence:
            found += [turn] * (sign > 0)
            turn, sign = index, -sign
    return found


def nested_concavities(path: Points, min_depth: float) -> list[tuple[Notch, float]]:
    """Of a clockwise path, in order, each with the greatest `min_depth` at which it would still be found."""
    found: list[tuple[Notch, float]] = []
    starts, ends, limits = np.array([0]), np.array([len(path) - 1]), np.array([np.inf])
    while (is_long := ends - starts >= 4).any():
        parts = PathSegments(starts[is_long], ends[is_long])
        heights = parts.rise(path)
        limits = np.minimum(limits[is_long], parts.greatest(heights) + parts.greatest(-heights))
        bridges, owners = _bridges(path, parts, heights, np.flatnonzero(limits >= min_depth))
        depths = -bridges.rise(path)
        deepest = bridges.greatest(depths)
        kept = deepest >= min_depth
        at, left, right = bridges.best(depths)[kept], bridges.starts[kept], bridges.ends[kept]
        limits = np.minimum(limits[owners], deepest)[kept]
        notches = map(Notch, at.tolist(), left.tolist(), right.tolist(), deepest[kept].tolist())
        found += zip(notches, limits.tolist(), strict=True)
        starts, ends, limits = np.append(left, at), np.append(at, right), np.tile(limits, 2)
    return sorted(found, key=lambda one: one[0].index)


def distinct_notches(path: Points, hollows: list[tuple[Notch, float]], min_depth: float) -> list[Notch]:
    """Those that are parted from the next by a rise of `min_depth`."""
    notches = [notch for notch, limit in hollows if limit >= min_depth]
    if len(notches) < 2:
        return notches
    places = np.array([notch.index for notch in notches])
    between = PathSegments(places[:-1], places[1:])
    kept = notches[:1]
    for (before, notch), height in zip(pairwise(notches), between.greatest(between.rise(path)).tolist(), strict=True):
        if (height if before is kept[-1] else rise(path, kept[-1].index, notch.index).max()) >= min_depth:
            kept.append(notch)
        elif notch.depth > kept[-1].depth:
            kept[-1] = notch
    return kept


def _bridges(path: Points, parts: PathSegments, heights: Floats, wanted: Indices) -> tuple[PathSegments, Indices]:
    """The sides of each wanted part's convex hull that skip some of its points, and the part that each is of."""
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
