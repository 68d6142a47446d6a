"""Recognise the images that a model was trained on. A model keeps neither their names nor their files."""

from collections.abc import Sequence

import cv2
import numpy as np
import scipy

from leafkey.arrays import Floats, Indices
from leafkey.naming.descriptors.registry import WHOLE_VIEW
from leafkey.naming.model import KeptImage
from leafkey.reading.storage import from_bytes
from leafkey.training.extraction import Extracted

# Two analyses of one file give outline moments closer than this, in pixels.
_SAME_OUTLINE_PX = 0.15
# The same for the Euclidean distance between normalised whole-view embeddings.
_SAME_VIEW_DISTANCE = 0.05
NEW = -1


def kept_index(images: Sequence[Extracted], kept: Sequence[KeptImage]) -> Indices:
    """For each image, the index of the kept image that it repeats, or `NEW`."""
    found = np.full(len(images), NEW)
    for key, tolerance in ((_view, _SAME_VIEW_DISTANCE), (_outline_moments, _SAME_OUTLINE_PX)):
        ours = {row: own for row, one in enumerate(images) if (own := key(one)) is not None}
        theirs = {row: own for row, one in enumerate(kept) if (own := key(one)) is not None}
        if ours and theirs:
            distances, nearest = scipy.spatial.KDTree(list(theirs.values())).query(list(ours.values()))
            is_same = distances < tolerance
            found[np.array(list(ours))[is_same]] = np.array(list(theirs))[nearest[is_same]]
    return found


def _view(image: Extracted | KeptImage) -> Floats | None:
    view = image.vectors.get(WHOLE_VIEW)
    return None if view is None else np.asarray(view / np.linalg.norm(view))


def _outline_moments(image: Extracted | KeptImage) -> Floats | None:
    """The leaf's position, size and spread in its photo, all as lengths. They do not depend on its axis."""
    if not image.reading:
        return None
    moments = cv2.moments(from_bytes(image.reading).leaf.whole.astype(np.float32))
    x, y, xx, xy, yy = (moments[name] / moments["m00"] for name in ("m10", "m01", "mu20", "mu11", "mu02"))
    return np.array([x, y, *np.sqrt([moments["m00"] / 4, xx, yy]), xy / np.sqrt(xx + yy)])
