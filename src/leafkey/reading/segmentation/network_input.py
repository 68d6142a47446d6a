"""The segmentation network's input."""

from collections.abc import Sequence

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels, percentiles
from leafkey.geometry.raster import border
from leafkey.reading.segmentation.colour import opponent

PLANES = 5
STRIDE_PX = 64
"""The sides of the input are multiples of this."""
COARSE_CELL_PX = 8
"""The side of a cell in the maps of the sheet and of shoots."""
# The distance in log colour at which a contrast channel reaches half of its range.
_HALF_SATURATION_DISTANCE = 0.2
# Added before taking logarithms, so that noise in dark pixels is not magnified.
_LIFT = 20


def reference_pixels(picture: Pixels) -> tuple[Pixels, Pixels]:
    """Two samples that are likely to be mostly background: one of the border, and one of the whole image."""
    return border(picture[2:-2:4, 2:-2:4]), picture[::8, ::8].reshape(-1, 3)


def with_contrast(picture: Pixels, references: Sequence[Pixels] = ()) -> Pixels:
    """Red, green and blue, then each pixel's colour distance from the median of each sample of reference pixels."""
    colours, planes = cv2.split(opponent(picture, _LIFT)), list(cv2.split(picture))
    for sample in references or reference_pixels(picture):
        squares = np.zeros_like(colours[0])
        for channel, median in zip(colours, percentiles(opponent(sample[None], _LIFT)[0], 50)[0].tolist(), strict=True):
            cv2.accumulateSquare(channel - median, squares)
        distance = cv2.sqrt(squares)
        planes.append(cv2.divide(distance, distance + _HALF_SATURATION_DISTANCE, scale=255).astype(np.uint8))
    return np.stack(planes)


def centred(planes: Pixels) -> Floats:
    """The channels scaled to the range -1 to 1."""
    scaled: Floats = planes * np.float32(1 / 128)
    scaled -= 1
    return scaled
