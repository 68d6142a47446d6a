"""Find the tissue that has lost its green: a small network rates each pixel of the blade."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from leafkey.arrays import Floats, Points, sigmoid
from leafkey.geometry.outline import project
from leafkey.geometry.raster import cover, sampled, trace_patches
from leafkey.networks.runtime import Network
from leafkey.reading.discolouration_input import BladeCrop, discolouration_planes, interior
from leafkey.reading.segmentation.colour import GREEN, YELLOW, opponent

NETWORK = Network("discolouration", is_tiny=True)
# Below this, a colour is grey and its hue is meaningless.
_MIN_CHROMA = 0.08
# A blade with a smaller share of coloured pixels is a grey picture or a silhouette.
_MIN_COLOURED_SHARE = 0.1
# In pixels of the crop.
_OUTLINE_TOLERANCE = 0.15


@dataclass(frozen=True, eq=False)
class Discolouration:
    crop: BladeCrop
    coverage: Floats
    """The share of each of the crop's pixels that is discoloured."""
    drawn: Sequence[Points] | None = None
    """The outlines that a person gave, if any."""

    @property
    def share(self) -> float:
        """Of the blade's tissue, which leaves out the holes and the petiole."""
        tissue = self.crop.tissue
        return float(np.minimum(self.coverage, tissue).sum() / max(tissue.sum(), 1e-6))

    @cached_property
    def outlines(self) -> list[Points]:
        """One for each patch, in the leaf's coordinates."""
        if self.drawn is not None:
            return list(self.drawn)
        back = cv2.invertAffineTransform(self.crop.frame)
        patches = trace_patches(np.minimum(self.coverage, self.crop.tissue), _OUTLINE_TOLERANCE)
        return [project(patch, back) for patch in patches]


def find_discolouration(crop: BladeCrop, drawn: Sequence[Points] | None = None) -> Discolouration | None:
    """None for a grey image, unless a person has `drawn` the patches."""
    if drawn is not None:
        outlines = [project(outline, crop.frame) for outline in drawn]
        return Discolouration(crop, cover(outlines, crop.tissue.shape, fineness=16), drawn)
    colours = opponent(sampled(crop.pixels, interior(crop.tissue), 400)[None])[0]
    if (np.hypot(colours[:, GREEN], colours[:, YELLOW]) > _MIN_CHROMA).mean() < _MIN_COLOURED_SHARE:
        return None
    probabilities = sigmoid(NETWORK(planes=discolouration_planes(crop.pixels, crop.tissue)[None])[0][0, 0])
    # A middling probability is that of a pixel on a patch's edge. A low one, summed over a sound blade, is only noise.
    coverage = (2 * probabilities - 0.5).clip(0, 1)
    return Discolouration(crop, coverage * cv2.dilate((coverage > 0.5).view(np.uint8), np.ones((3, 3), np.uint8)))
