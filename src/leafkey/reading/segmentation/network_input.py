"""The segmentation network's input."""

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels
from leafkey.geometry.raster import border, dot
from leafkey.reading.segmentation.colour import opponent

PLANES = 5
COARSE_CELL_PX = 8
"""The side of a cell in the maps of the sheet and of shoots."""
# The distance in log colour at which a contrast channel reaches half of its range.
_HALF_SATURATION_DISTANCE = 0.2


def with_contrast(picture: Pixels) -> Pixels:
    """Red, green and blue, then each pixel's colour distance from the border's median and from the image's median."""
    colours, planes = opponent(picture, lift=20), list(cv2.split(picture))
    for sample in (border(colours[2:-2:4, 2:-2:4]), colours[::8, ::8].reshape(-1, 3)):
        apart = cv2.subtract(colours, np.append(np.median(sample, axis=0), 0).astype(float))
        distance = cv2.sqrt(dot(apart, apart))
        planes.append((255 * distance / (distance + _HALF_SATURATION_DISTANCE)).astype(np.uint8))
    return np.stack(planes)


def centred(planes: Pixels) -> Floats:
    """The channels scaled to the range -1 to 1."""
    return planes / np.float32(128) - 1
