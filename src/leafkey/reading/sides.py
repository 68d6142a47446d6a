"""A blade's two margins, each running from base to apex, so that one piece of code reads both."""

from dataclasses import dataclass

import numpy as np

from leafkey.arrays import Floats, Indices, Points
from leafkey.geometry.outline import resample_path, side_indices
from leafkey.reading.leaf import Leaf


@dataclass(frozen=True)
class Side:
    """One margin in the leaf's frame, mirrored if need be to lie on the left (y < 0) and run clockwise."""

    path: Points
    blade_indices: Indices
    midvein: Points

    def to_midvein(self, index: int) -> float:
        return float(np.abs(self.path[index, 1] - np.interp(self.path[index, 0], *self.midvein.T)))


def sides_of(leaf: Leaf) -> tuple[Side, Side]:
    left, right = side_indices(len(leaf.blade), leaf.apex_index)
    flip = np.array([1, -1])
    midvein = _midvein(leaf.framed[left], leaf.framed[right])
    return Side(leaf.framed[left], left, midvein), Side(leaf.framed[right] * flip, right, midvein * flip)


def _midvein(left: Points, right: Points) -> Points:
    """The arc from base to apex that runs midway between the margins."""
    middle = (resample_path(left, 64) + resample_path(right, 64)) / 2
    along = middle[:, 0].clip(0, 1)
    bow: Floats = along * (1 - along)
    x = np.linspace(0, 1, 17)
    return np.column_stack([x, x * (1 - x) * (bow @ middle[:, 1]) / max(bow @ bow, 1e-9)])
