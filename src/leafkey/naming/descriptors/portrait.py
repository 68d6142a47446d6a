"""A leaf cut out and stood upright: what the appearance descriptor looks at, and what a user's model keeps."""

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels, Points
from leafkey.geometry.outline import solidity, to_frame
from leafkey.geometry.raster import cover, shrink
from leafkey.reading.leaf import Leaf

SIDE_PX = 224
_FILL = 0.96
# Leaves curl across their width, so narrow ones are drawn part of the way out to this share of their length.
_USUAL_WIDTH = 0.72


def upright(leaf: Leaf, points: Points) -> Points:
    """Where image points fall on the portrait."""
    quarter_turn = np.array([[0, -1], [1, 0]])
    blade = leaf.framed @ quarter_turn
    centre, span = (blade.min(axis=0) + blade.max(axis=0)) / 2, np.ptp(blade, axis=0).max()
    turned = to_frame(points, leaf.base, leaf.apex) @ quarter_turn
    return np.asarray((turned - centre) * _FILL * SIDE_PX / span + (SIDE_PX - 1) / 2)


def coverage(leaf: Leaf) -> Floats:
    # Gaps between leaflets are part of the shape; holes and glints in a whole blade are accidents.
    holes = leaf.holes if solidity(leaf.blade) < 0.85 else ()
    return cover([upright(leaf, leaf.blade)], (SIDE_PX, SIDE_PX), [upright(leaf, hole) for hole in holes])


def widening(inside: Floats) -> Floats:
    """The affine map that draws a narrow blade out across the portrait."""
    width = max(float((inside.max(axis=0) > 0.3).mean()), 0.01)
    stretch = float(np.clip((_USUAL_WIDTH / width) ** 0.6, 1, 2.5))
    return np.array([[stretch, 0, (SIDE_PX - 1) / 2 * (1 - stretch)], [0, 1, 0]])


def portrait(pixels: Pixels, leaf: Leaf) -> Pixels:
    """The blade alone, apex up, on white."""
    low = np.maximum(leaf.blade.min(axis=0) - 0.02 * leaf.size - 2, 0).astype(int)
    high = (leaf.blade.max(axis=0) + 0.02 * leaf.size + 3).astype(int)
    crop = pixels[low[1] : high[1], low[0] : high[0]]
    # Averaging first keeps a large photo's veins from aliasing.
    reduced = shrink(crop, max(8, round(max(crop.shape[:2]) * 1.2 * SIDE_PX / leaf.size)))
    corners = np.array([[0, 0], [100, 0], [0, 100]], np.float32)
    in_image = (corners + 0.5) * (np.array(crop.shape[1::-1]) / reduced.shape[1::-1]) - 0.5 + low
    transform = cv2.getAffineTransform(corners, upright(leaf, in_image).astype(np.float32))
    warped = cv2.warpAffine(
        reduced, transform, (SIDE_PX, SIDE_PX), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    inside = cv2.dilate((coverage(leaf) > 0).view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    return np.where(inside[..., None], warped, np.uint8(255))
