"""The notches of a path: its hollows under the convex hull, the hollows within those, and so on."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafkey.arrays import Floats, Points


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


def find_notches(path: Points, min_depth: float) -> list[Notch]:
    """Notches of a clockwise path, in order, each parted from the next by a rise of `min_depth`."""
    return distinct_notches(path, nested_hollows(path, min_depth), min_depth)


def nested_hollows(path: Points, min_depth: float) -> list[tuple[Notch, float]]:
    """In order, each with the greatest `min_depth` at which it would still be found."""
    found = []
    pending = [(0, len(path) - 1, np.inf)]
    while pending:
        start, end, outer = pending.pop()
        for notch, relief in _hollows(path, start, end, min_depth):
            found.append((notch, limit := min(outer, relief, notch.depth)))
            pending += [(notch.left, notch.index, limit), (notch.index, notch.right, limit)]
    return sorted(found, key=lambda one: one[0].index)


def distinct_notches(path: Points, hollows: list[tuple[Notch, float]], min_depth: float) -> list[Notch]:
    kept: list[Notch] = []
    for notch in (notch for notch, limit in hollows if limit >= min_depth):
        if not kept or rise(path, kept[-1].index, notch.index).max() >= min_depth:
            kept.append(notch)
        elif notch.depth > kept[-1].depth:
            kept[-1] = notch
    return kept


def _hollows(path: Points, start: int, end: int, min_depth: float) -> list[tuple[Notch, float]]:
    """Those of one stretch, each with the relief of the stretch."""
    if end - start < 4:
        return []
    height = rise(path, start, end)
    if (relief := float(height.max() - height.min())) < min_depth:
        return []
    part = np.subtract(path[start : end + 1], path[start], dtype=float, order="C")
    on_hull = np.zeros(len(part), bool)
    on_hull[cv2.convexHull(part.astype(np.float32), returnPoints=False).ravel()] = True
    on_hull &= height > 0
    on_hull[0] = on_hull[-1] = True
    corners = on_hull.nonzero()[0]
    # As complex numbers, a point's depth below its bridge is one product.
    points, lengths = part.view(complex)[:, 0], corners[1:] - corners[:-1]
    feet = points[corners]
    turns = np.exp(-1j * np.angle(feet[1:] - feet[:-1]))
    depth = ((points[:-1] - feet[:-1].repeat(lengths)) * turns.repeat(lengths)).imag
    deepest, ends = np.maximum.reduceat(depth, corners[:-1]), (start + corners).tolist()
    return [
        (
            Notch(ends[n] + int(depth[corners[n] : corners[n + 1]].argmax()), ends[n], ends[n + 1], float(deepest[n])),
            relief,
        )
        for n in (deepest >= min_depth).nonzero()[0].tolist()
    ]
