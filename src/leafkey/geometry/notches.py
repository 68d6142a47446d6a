"""The notches of a path: its hollows under the convex hull, the hollows within those, and so on."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafkey.arrays import Floats, Points
from leafkey.geometry.outline import cross, unit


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
    found = []
    pending = [(0, len(path) - 1)]
    while pending:
        start, end = pending.pop()
        for notch in _hollows(path, start, end, min_depth):
            found.append(notch)
            pending += [(notch.left, notch.index), (notch.index, notch.right)]
    kept: list[Notch] = []
    for notch in sorted(found, key=lambda notch: notch.index):
        if not kept or rise(path, kept[-1].index, notch.index).max() >= min_depth:
            kept.append(notch)
        elif notch.depth > kept[-1].depth:
            kept[-1] = notch
    return kept


def _hollows(path: Points, start: int, end: int, min_depth: float) -> list[Notch]:
    if end - start < 4:
        return []
    height = rise(path, start, end)
    if height.max() - height.min() < min_depth:
        return []
    part = path[start : end + 1] - path[start]
    on_hull = np.zeros(len(part), bool)
    on_hull[cv2.convexHull(part.astype(np.float32), returnPoints=False).ravel()] = True
    on_hull &= height > 0
    on_hull[0] = on_hull[-1] = True
    corners = np.flatnonzero(on_hull)
    bridge = np.cumsum(on_hull[:-1]) - 1
    depth = cross(unit(part[corners[1:]] - part[corners[:-1]])[bridge], part[:-1] - part[corners[bridge]])
    deepest = np.maximum.reduceat(depth, corners[:-1])
    return [
        Notch(
            start + int(corners[n] + depth[corners[n] : corners[n + 1]].argmax()),
            start + int(corners[n]),
            start + int(corners[n + 1]),
            float(deepest[n]),
        )
        for n in np.flatnonzero(deepest >= min_depth)
    ]
