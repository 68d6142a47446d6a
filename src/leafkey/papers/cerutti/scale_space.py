"""Curvature scale space, its dominant points and their chains (Cerutti et al. 2013, 3.2, 3.3 and 4.2)."""

from dataclasses import dataclass

import numpy as np
import scipy

from leafkey.arrays import Floats, Indices, Points
from leafkey.geometry.curvature import smoothed

# The paper counts scale in vertices; a fixed number of them makes it relative to the leaf.
VERTICES = 1536
SCALES = np.array([4, 5, 6, 8, 10, 12, 15, 18, 22, 27, 33, 40, 48, 58, 70, 85, 100, 120])
SIGMA_PER_SCALE = 0.35
K_MIN = 0.012
"""In radians per vertex: about three times the curvature of a circle."""


@dataclass(frozen=True)
class ScaleSpace:
    curvature: Floats
    """One row for each of `SCALES`; positive where convex."""
    dominant: tuple[Indices, ...]
    """The dominant vertices at each scale."""
    vertex: Indices
    scale: Indices
    mean_curvature: Floats
    """With `vertex` and `scale`, the (u, S, K) of each chain. Smoothing makes points drift, so u is its foot."""


def scale_space(outline: Points) -> ScaleSpace:
    curvature = smoothed(outline, SIGMA_PER_SCALE * SCALES).turn_rate
    count = len(outline)
    dominant: list[Indices] = []
    parents: list[Indices] = []
    totals: list[Floats] = []
    roots: list[Indices] = []
    for level, (scale, row) in enumerate(zip(SCALES, curvature, strict=True)):
        points = _local_optima(row, int(scale))
        parent = np.zeros(len(points), int)
        total, root = row[points], points
        if level and len(points) and len(dominant[-1]):
            gaps = _apart(points[:, None], dominant[-1], count).astype(float)
            gaps[(row[points] > 0)[:, None] != (curvature[level - 1, dominant[-1]] > 0)] = np.inf
            traced = gaps.min(axis=1) <= scale / 2
            points, parent = points[traced], gaps.argmin(axis=1)[traced]
            total, root = row[points] + totals[-1][parent], roots[-1][parent]
        elif level:
            points, parent, total, root = points[:0], parent[:0], total[:0], root[:0]
        dominant.append(points)
        parents.append(parent)
        totals.append(total)
        roots.append(root)

    taken = np.zeros((2, count), bool)
    continued = np.zeros(0, int)
    terminals = []
    for level in reversed(range(len(SCALES))):
        points, scale = dominant[level], int(SCALES[level])
        convex = (curvature[level, points] > 0).astype(int)
        ends_here = ~taken[convex, points]
        ends_here[continued] = False
        continued = parents[level] if level else continued
        terminals.append(
            (roots[level][ends_here], np.full(ends_here.sum(), scale), totals[level][ends_here] / (level + 1))
        )
        taken[convex[ends_here, None], (points[ends_here, None] + np.arange(-(scale // 2), scale // 2 + 1)) % count] = (
            True
        )
    vertex, scales, means = map(np.concatenate, zip(*terminals, strict=True))
    order = vertex.argsort(kind="stable")
    return ScaleSpace(curvature, tuple(dominant), vertex[order], scales[order], means[order])


def _local_optima(row: Floats, scale: int) -> Indices:
    """Steps 1, 2 and 4: optima within `scale` vertices and above `K_MIN`, one for each run of ties."""
    found = []
    for signed in (row, -row):
        nearby_peak = scipy.ndimage.maximum_filter1d(signed, scale | 1, mode="wrap")
        points = np.flatnonzero((signed > K_MIN) & (signed == nearby_peak))
        starts = np.flatnonzero(np.diff(points, prepend=-len(row)) > scale // 2)
        found.append(points[(starts + np.append(starts[1:], len(points))[: len(starts)] - 1) // 2])
    return np.sort(np.concatenate(found))


def _apart(a: Indices, b: Indices, count: int) -> Indices:
    gap = np.abs(a - b)
    return np.asarray(np.minimum(gap, count - gap))
