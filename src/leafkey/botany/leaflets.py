"""Count the leaflets of a compound leaf."""

import cv2
import numpy as np

from leafkey.botany.leaf import Leaf
from leafkey.geometry.outline import solidity
from leafkey.geometry.raster import fill, pixel_outline, regions

_GRID_PX = 400


def count_leaflets(leaf: Leaf) -> int | None:
    """The number of leaflets, or None where they overlap too much to be told apart."""
    zoom, low = _GRID_PX / leaf.size, leaf.blade.min(axis=0)
    blade, *holes = ((line - low) * zoom + 2 for line in (leaf.blade, *leaf.holes))
    depth = cv2.distanceTransform(fill([blade], (_GRID_PX + 5,) * 2, holes).view(np.uint8), cv2.DIST_L2, 5)
    for share in (0.3, 0.45):
        cores = regions(depth > share * depth.max(), min_area=4)
        cores = [core for core in cores if core.sum() > 0.04 * cores[0].sum()]
        sizes = [core.sum() for core in cores]
        distinct = all(solidity(pixel_outline(core)) > 0.8 for core in cores if core.sum() > 60)
        if len(cores) > 1 and distinct and sizes[0] < 3.5 * np.median(sizes):
            return len(cores)
    return None
