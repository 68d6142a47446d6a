"""A leaf cut out and stood upright."""

import numpy as np

from leafkey.arrays import Floats, Pixels
from leafkey.geometry.outline import project, solidity, unit
from leafkey.geometry.raster import cover
from leafkey.reading.leaf import Leaf
from leafkey.reading.reading import Reading

SIDE_PX = 224
_FILL = 0.96


def upright(leaf: Leaf) -> Floats:
    """The affine map that puts the blade in the middle of the portrait, apex up."""
    x, y = unit(leaf.apex - leaf.base)
    turn = np.array([[-y, x], [-x, -y]])
    blade = leaf.blade @ turn.T
    zoom = _FILL * SIDE_PX / np.ptp(blade, axis=0).max()
    return np.column_stack([zoom * turn, (SIDE_PX - 1) / 2 - zoom * (blade.min(axis=0) + blade.max(axis=0)) / 2])


def coverage(leaf: Leaf) -> Floats:
    # Gaps between leaflets are part of the shape; holes in a whole blade are accidents.
    holes, placing = leaf.gaps if solidity(leaf.blade) < 0.85 else (), upright(leaf)
    return cover([project(leaf.blade, placing)], (SIDE_PX, SIDE_PX), [project(hole, placing) for hole in holes])


def upright_crop(reading: Reading) -> Pixels:
    """The leaf on white, with as much of its petiole as fits."""
    return reading.cutout.warped(upright(reading.leaf), SIDE_PX)
