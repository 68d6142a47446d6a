"""Divide the outline into apex, base, lobe tips and the two margins (Cerutti et al. 2013, 3.1)."""

from enum import IntEnum

import numpy as np

from leafkey.arrays import Indices, Mask, Points
from leafkey.geometry.outline import angle_between, norm
from leafkey.papers.cerutti.polygon import PolygonModel
from leafkey.papers.cerutti.scale_space import ScaleSpace

# Half the opening of each sector, and how far out it starts, as a share of its axis.
_SECTOR = np.radians(5)
_MIN_REACH = 0.88


class Part(IntEnum):
    LEFT_MARGIN = 0
    RIGHT_MARGIN = 1
    BASE = 2
    APEX = 3
    LOBE_TIP = 4


def partition(framed: Points, apex_index: int, model: PolygonModel) -> Indices:
    """The `Part` of each point of an outline in the leaf's frame."""
    parts = np.where(np.arange(len(framed)) < apex_index, Part.LEFT_MARGIN, Part.RIGHT_MARGIN)
    base = np.array([model.base, 0])
    apex, *lobe_tips = (polygon[4] for polygon in model.polygons)
    for tip in lobe_tips:
        parts[_sector(framed, base, tip)] = Part.LOBE_TIP
    parts[_sector(framed, base, apex)] = Part.APEX
    parts[_sector(framed, apex, base)] = Part.BASE
    parts[0], parts[apex_index] = Part.BASE, Part.APEX
    return parts


def salient_ends(parts: Indices, space: ScaleSpace) -> tuple[int, int]:
    """The base and the apex: the most salient structure of each one's area, or its middle if it has none."""
    salience = space.scale * np.abs(space.mean_curvature)
    ends = []
    for part in (Part.BASE, Part.APEX):
        within = np.flatnonzero(parts[space.vertex] == part)
        middle = np.angle(np.exp(2j * np.pi * np.flatnonzero(parts == part) / len(parts)).sum()) / (2 * np.pi)
        ends.append(
            int(space.vertex[within[salience[within].argmax()]])
            if len(within)
            else round(middle * len(parts)) % len(parts)
        )
    return ends[0], ends[1]


def _sector(points: Points, origin: Points, target: Points) -> Mask:
    within = np.abs(angle_between(target - origin, points - origin)) < _SECTOR
    return np.asarray(within & (norm(points - origin) > _MIN_REACH * norm(target - origin)))
