"""Count the leaflets of a compound leaf."""

import cv2
import numpy as np

from leafkey.geometry.outline import norm, solidity
from leafkey.geometry.raster import fill, pixel_outline, regions
from leafkey.reading.leaf import Leaf

_GRID_PX = 400


def count_leaflets(leaf: Leaf, radiate: bool) -> int | None:
    """The number of leaflets, or None where they overlap too much to be told apart."""
    zoom, low = _GRID_PX / leaf.size, leaf.blade.min(axis=0)
    blade, *holes = ((line - low) * zoom + 2 for line in (leaf.blade, *leaf.gaps))
    depth = cv2.distanceTransform(fill([blade], (_GRID_PX + 5,) * 2, holes).view(np.uint8), cv2.DIST_L2, 5)
    for share in (0.3, 0.45, 0.6):
        cores = regions(depth > share * depth.max(), min_area=4)
        cores = [core for core in cores if core.sum() > 0.04 * cores[0].sum()]
        sizes = [core.sum() for core in cores]
        distinct = all(solidity(pixel_outline(core)) > 0.8 for core in cores if core.sum() > 60)
        if len(cores) > 1 and distinct and sizes[0] < 3.5 * np.median(sizes):
            return len(cores)
    return _count_from_centre(leaf) if radiate else None


def _count_from_centre(leaf: Leaf) -> int | None:
    """Leaflets that spread from one point may overlap near it, and still be parted for most of their length."""
    from scipy.signal import find_peaks  # Slow to import, and rarely needed.

    reach = norm(leaf.framed)
    peaks, found = find_peaks(reach, height=0.25 * reach.max(), prominence=0.08 * reach.max())
    return len(peaks) if len(peaks) > 2 and (found["prominences"] > 0.4 * reach[peaks]).all() else None
