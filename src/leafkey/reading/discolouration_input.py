"""The discolouration network's input: a small crop of the blade, in colours relative to its greenest tissue."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafkey.arrays import Floats, Mask, Pixels
from leafkey.geometry.outline import area, project
from leafkey.geometry.raster import cover, erode, sampled
from leafkey.imaging.view import View
from leafkey.reading.leaf import Leaf
from leafkey.reading.segmentation.colour import GREEN, LIGHTNESS_WEIGHT, YELLOW, opponent

PLANES = 7
STRIDE_PX = 8
"""The crop's sides are multiples of this."""
# The network's time goes with the crop's area, most of which is empty around a compound or a bent leaf.
_MAX_BLADE_PX2, _MAX_CROP_PX2 = 8000, 28000
# JPEG and camera sensors record colour at half of the image's resolution.
_MAX_ZOOM = 0.5
_COLOUR_SAMPLES, _GREENEST_SHARE = 600, 0.3
# These give each of the three colour planes a spread of about 1.
_GAINS = np.array([2 / LIGHTNESS_WEIGHT, 6, 4], np.float32)


@dataclass(frozen=True, eq=False)
class BladeCrop:
    """A blade, turned to fit the smallest rectangle and reduced."""

    pixels: Pixels
    tissue: Floats
    """The share of each pixel that is on the blade, and not in a hole."""
    frame: Floats
    """The affine map from the leaf's coordinates to these pixels."""

    @classmethod
    def of(cls, leaf: Leaf, view: View) -> "BladeCrop":
        blade = leaf.blade[:: len(leaf.blade) // 500 or 1]
        centre, sides, degrees = cv2.minAreaRect(blade.astype(np.float32))
        zoom = min(np.sqrt([_MAX_BLADE_PX2 / (area(blade) + 1), _MAX_CROP_PX2 / (np.prod(sides) + 1), _MAX_ZOOM**2]))
        size = STRIDE_PX * np.ceil((zoom * np.array(sides) + 2) / STRIDE_PX).astype(int)
        frame: Floats = cv2.getRotationMatrix2D(centre, degrees, zoom)
        frame[:, 2] += (size - 1) / 2 - centre
        shape = int(size[1]), int(size[0])
        tissue = cover([project(blade, frame)], shape, [project(hole, frame) for hole in leaf.holes], fineness=2)
        return cls(view.sampled(frame, shape), tissue, frame)


def interior(tissue: Floats) -> Mask:
    """The pixels that the background does not tint, or the best that a very thin blade has."""
    inner = erode(tissue > 0.5, 1)
    return inner if inner.any() else np.asarray(tissue == tissue.max())


def discolouration_planes(pixels: Pixels, tissue: Floats) -> Floats:
    """Each pixel's colour less that of the greenest tissue, then that colour itself, then the mask.

    The difference cancels the exposure and the colour of the light. The colour itself shows whether even the greenest
    tissue has turned.
    """
    colours = opponent(pixels)
    samples = sampled(colours, interior(tissue), _COLOUR_SAMPLES)
    # Green exceeds both red and blue. Yellow, glare and a blue background each fail one of the two.
    greenness = np.minimum(2 * samples[:, GREEN], samples[:, GREEN] + 3**0.5 * samples[:, YELLOW])
    greenest = samples[np.argsort(-greenness)[: 1 + int(_GREENEST_SHARE * len(samples))]].mean(axis=0)
    mid_grey = opponent(np.full((1, 1, 3), 100, np.uint8))[0, 0]
    planes = np.empty((PLANES, *tissue.shape), np.float32)
    planes[:3] = (colours.transpose(2, 0, 1) - greenest[:, None, None]) * _GAINS[:, None, None]
    planes[3:6], planes[6] = ((greenest - mid_grey) * _GAINS / 2)[:, None, None], tissue
    return np.asarray(planes * (tissue > 0.5))
