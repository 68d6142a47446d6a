"""Tell eaten holes from the gaps that overlapping lobes or leaflets enclose.

The layout network proposes gaps, but it also proposes many large holes. A logistic regression on each proposal's
shape and position, fitted by `scripts/fit_lobe_gaps.py`, decides.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np

from leafkey.arrays import Floats, Points
from leafkey.geometry.outline import (
    area,
    centroid,
    contains,
    gaps_between,
    norm,
    perimeter,
    resample,
    solidity,
    to_frame,
    turning,
    unit,
)
from leafkey.reading.leaf import LayoutPrediction, Leaf
from leafkey.terms import COMPOUND_TYPES, LeafType

WEIGHTS_FILE = Path(__file__).parent.parent / "networks/lobe_gaps.json"
_EDGE_POINTS, _HOLE_POINTS = 600, 64
# A hole is at the base if it reaches within this share of the midvein's length.
_BASAL_ZONE = 0.05
# As shares of the leaf's size, and of a leaflet's length.
_RACHIS_ZONE, _LEAFLET_HALF_WIDTH = 0.02, 0.3


def eaten_holes(leaf: Leaf, is_divided: bool) -> list[Points]:
    """The holes that are damage. Unless a leaf `is_divided` into lobes or leaflets, only its base encloses gaps."""
    gaps = [
        hole
        for hole in proposed_gaps(leaf)
        if (is_divided or to_frame(hole, leaf.base, leaf.apex)[:, 0].min() < _BASAL_ZONE)
        and (_borders_rachis(leaf, hole) or gap_features(leaf, hole) @ _weights() > 0)
    ]
    return [hole for hole in leaf.holes if not any(hole is gap for gap in gaps)]


def proposed_gaps(leaf: Leaf) -> list[Points]:
    """On a compound leaf every hole is proposed: the network's map is too coarse for the stalks that enclose gaps."""
    if leaf.prediction and _compound_probability(leaf.prediction) > 0.5:
        return list(leaf.holes)
    points = leaf.prediction.gaps if leaf.prediction else ()
    return [hole for hole in leaf.holes if any(contains(hole, point) for point in points)]


def gap_features(leaf: Leaf, hole: Points) -> Floats:
    """A gap is narrow, has cusps where the two margins cross, and lies in line with a sinus of the outer edge."""
    assert leaf.prediction
    edge, rim, centre = resample(leaf.blade, _EDGE_POINTS), resample(hole, _HOLE_POINTS), centroid(hole)
    distances = gaps_between(edge, rim).min(axis=1) / leaf.size + 0.01
    reach = max(2, round(0.02 * leaf.size * _EDGE_POINTS / perimeter(edge)))
    inward, to_hole = unit(2 * edge - np.roll(edge, reach, axis=0) - np.roll(edge, -reach, axis=0)), unit(centre - edge)
    aimed_sinus = (-turning(edge, reach)).clip(0, 2) * (inward * to_hole).sum(axis=1).clip(0) ** 2
    long_axis = np.linalg.eigh(np.cov(rim.T))[1][:, 1]

    off_leaflet = _off_leaflets(leaf.prediction, centre)
    compound = _compound_probability(leaf.prediction)
    sizes = [
        2 * area(hole) / perimeter(hole) / leaf.size + 1e-4,
        distances.min(),
        norm(rim - leaf.base).min() / leaf.size + 0.02,
        gaps_between(rim, leaf.midvein).min() / leaf.size + 0.02,
        1.01 - solidity(rim),
        1.01 - solidity(edge),
    ]
    shape = [
        turning(rim, 4).max(),
        (aimed_sinus * distances.min() / distances).max(),
        (aimed_sinus * (to_hole @ long_axis) ** 4 * np.exp(-distances / 0.15)).max(),
    ]
    return np.array([*np.log(sizes), *shape, compound, compound * off_leaflet, 1])


def _borders_rachis(leaf: Leaf, hole: Points) -> bool:
    """A rachis has no blade to eat. The regression has seen too few large gaps to know that."""
    assert leaf.prediction
    return bool(
        _compound_probability(leaf.prediction) > 0.5
        and gaps_between(resample(hole, _HOLE_POINTS), leaf.midvein).min() < _RACHIS_ZONE * leaf.size
        and _off_leaflets(leaf.prediction, centroid(hole)) > _LEAFLET_HALF_WIDTH
    )


def _off_leaflets(prediction: LayoutPrediction, point: Points) -> float:
    """The distance to the outer part of the nearest leaflet's axis, in lengths of that leaflet."""
    along, across = np.reshape([to_frame(point, *axis) for axis in prediction.leaflet_axes], (-1, 2)).T
    return float(np.hypot(along - along.clip(0.35, 1), across).min(initial=0.4))


def _compound_probability(prediction: LayoutPrediction) -> float:
    return float(prediction.types @ [term in COMPOUND_TYPES for term in LeafType])


@cache
def _weights() -> Floats:
    return np.array(json.loads(WEIGHTS_FILE.read_text()))
