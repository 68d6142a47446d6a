"""The connected components of a mask, each in its own box."""

import cv2
import numpy as np

from leafkey.arrays import Mask
from leafkey.errors import NoLeafError
from leafkey.reading.segmentation.edges import Patch

MAX_OBJECTS = 5000
# Fewer pixels than this have no shape to measure.
MIN_LEAF_PX = 30


def connected_components(mask: Mask, least_px: float) -> list[Patch]:
    # `cv2.connectedComponentsWithStats` takes ten times as long as this.
    labels = cv2.connectedComponents(mask.view(np.uint8))[1]
    rims, links = cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    outer = [rim for number, rim in enumerate(rims) if links[0, number, 3] < 0]
    bounds = {int(labels[rim[0, 0, 1], rim[0, 0, 0]]): cv2.boundingRect(rim) for rim in outer}
    patches = (
        Patch.of(labels, label, tuple(box)) for label, box in sorted(bounds.items()) if box[2] * box[3] >= least_px
    )
    parts = [patch for patch in patches if np.count_nonzero(patch.mask) >= least_px]
    if len(parts) > MAX_OBJECTS:
        raise NoLeafError(f"the image holds more than {MAX_OBJECTS} objects; scan fewer at a time")
    return parts
