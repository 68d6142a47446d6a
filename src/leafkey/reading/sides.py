"""A blade's two margins, each running from base to apex, so that one piece of code reads both."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leafkey.arrays import Floats, Indices, Mask, Points
from leafkey.geometry.notches import Notch, distinct_notches, nested_concavities
from leafkey.geometry.outline import side_indices
from leafkey.reading.damage import Bite
from leafkey.reading.leaf import Leaf

# A shallower notch cannot be told from the pixel staircase.
_MIN_NOTCH_DEPTH_PX = 0.6
# As a share of the leaf's size: a shallower notch cannot be told from a rough edge.
_MIN_NOTCH_DEPTH = 0.0014


@dataclass(frozen=True)
class Side:
    """One margin in the leaf's frame, mirrored if need be to lie on the left (y < 0) and run clockwise."""

    path: Points
    blade_indices: Indices
    midvein: Points
    is_bitten: Mask
    """Whether each point of the path is on a bite."""
    least_depth: float
    """The least depth at which a notch is distinguishable from noise."""

    def notches(self, depth: float) -> list[Notch]:
        """The notches at least `depth` deep, in order, each separated from the next by a rise of `depth`."""
        return distinct_notches(self.path, self._concavities, depth)

    @property
    def notch_depths(self) -> Floats:
        """The depth of every concavity that can be told from noise."""
        return np.array([depth for _, depth in self._concavities])

    @cached_property
    def _concavities(self) -> list[tuple[Notch, float]]:
        return nested_concavities(self.path, self.least_depth)

    def to_midvein(self, at: Indices | int) -> Floats:
        return np.asarray(abs(self.path[at, 1] - np.interp(self.path[at, 0], self.midvein[:, 0], self.midvein[:, 1])))


def sides_of(leaf: Leaf, bites: list[Bite]) -> tuple[Side, Side]:
    is_bitten = np.zeros(len(leaf.blade), bool)
    for bite in bites:
        is_bitten[bite.edge] = True
    least_depth = max(_MIN_NOTCH_DEPTH_PX * leaf.pixel, _MIN_NOTCH_DEPTH * leaf.size) / leaf.axis_length
    left, right = (
        Side(leaf.framed[own] * [1, sign], own, leaf.framed_midvein * [1, sign], is_bitten[own], least_depth)
        for own, sign in zip(side_indices(len(leaf.blade), leaf.apex_index), (1, -1), strict=True)
    )
    return left, right
