"""The convex and concave structures of a margin, and its 11 parameters (Cerutti et al. 2013, 4.2 and 4.3)."""

from dataclasses import dataclass

import numpy as np

from leafkey.arrays import Floats, Indices, Mask, Points
from leafkey.papers.cerutti.contour_parts import Part
from leafkey.papers.cerutti.scale_space import ScaleSpace

# Two structures match if they are within one unit: a factor of this in scale and in curvature,
# and these shares of the midvein along it and away from it.
_MATCH_FACTOR, _MATCH_ALONG, _MATCH_ACROSS = 3.0, 0.25, 0.2


@dataclass(frozen=True)
class MarginStructures:
    outline: Points
    """`VERTICES` points in the leaf's frame."""
    parts: Indices
    space: ScaleSpace
    matched: Mask
    """Which terminal points lie on a margin and have a counterpart across the midvein."""

    @property
    def parameters(self) -> Floats:
        """Mean plus and minus deviation of S and K, for convex then concave points; w0; two spacing ratios."""
        vertex, scale, curvature = (
            x[self.matched] for x in (self.space.vertex, self.space.scale, self.space.mean_curvature)
        )
        side = self.parts[vertex]
        spreads, ratios = [], []
        for own in (curvature > 0, curvature < 0):
            for values in (scale, curvature):
                mean, deviation = _weighted(values[own], scale[own])
                spreads += [mean + deviation, mean - deviation]
            ratios.append(_spacing_ratio(vertex, side, own))
        plain = max(1 - scale.sum() / max((self.parts <= Part.RIGHT_MARGIN).sum(), 1), 0)
        return np.array([*spreads, plain, *ratios])


def matched_across(outline: Points, parts: Indices, space: ScaleSpace) -> Mask:
    sizes = np.log([space.scale, np.abs(space.mean_curvature)]) / np.log(_MATCH_FACTOR)
    along, across = outline[space.vertex].T
    traits = np.column_stack([*sizes, along / _MATCH_ALONG, np.abs(across) / _MATCH_ACROSS])
    left, right = (np.flatnonzero(parts[space.vertex] == side) for side in (Part.LEFT_MARGIN, Part.RIGHT_MARGIN))
    convex = space.mean_curvature > 0
    alike = (((traits[left, None] - traits[right]) ** 2).sum(axis=2) < 1) & (convex[left, None] == convex[right])
    matched = np.zeros(len(traits), bool)
    matched[left], matched[right] = alike.any(axis=1), alike.any(axis=0)
    return matched


def _weighted(values: Floats, weights: Floats) -> tuple[float, float]:
    if not len(values):
        return 0.0, 0.0
    mean = float(np.average(values, weights=weights))
    return mean, float(np.sqrt(np.average((values - mean) ** 2, weights=weights)))


def _spacing_ratio(vertex: Indices, side: Indices, own: Mask) -> float:
    """Mean distance toward the apex over that toward the base, to the next point of opposite curvature."""
    upward, downward = [], []
    for part, direction in ((Part.LEFT_MARGIN, 1), (Part.RIGHT_MARGIN, -1)):
        points, others = (np.sort(direction * vertex[(side == part) & which]) for which in (own, ~own))
        following = np.searchsorted(others, points)
        flanked = (following > 0) & (following < len(others))
        upward += list(others[following[flanked]] - points[flanked])
        downward += list(points[flanked] - others[following[flanked] - 1])
    return float(np.mean(upward) / max(np.mean(downward), 1)) if upward else 1.0
