"""Take off a hard shadow that the sheet network has half taken for leaf."""

import cv2
import numpy as np

from leafkey.arrays import Floats, Mask, Pixels
from leafkey.geometry.raster import dilate, erode, largest_region, sampled
from leafkey.reading.segmentation.colour import GREEN, LIGHT, opponent

# As a share of the leaf's usual log odds: below this the network is in some doubt.
_DOUBT = 0.65
# In log colour: hues closer than this say nothing.
_OTHER_HUE = 0.15
# How far a shadow's hue may lie on the way from the ground's to the leaf's.
_LIKE_GROUND = 0.3


def without_shadow(small: Pixels, mask: Mask, odds: Floats) -> Mask:
    """A shadow has the ground's hue, is darker than the ground, and lies along the leaf's edge."""
    usual, around = np.median(odds[mask]), dilate(mask, 6) & ~dilate(mask, 3)
    doubted = mask & (odds < _DOUBT * usual) & dilate(erode(mask, 2), 2)
    if not (around.any() and doubted.any()):
        return mask
    ground, leaf = (np.median(_colours(small, where, 500), axis=0) for where in (around, mask & (odds >= usual)))
    span = (leaf - ground)[GREEN:]
    if np.hypot(*span) < _OTHER_HUE:
        return mask
    own = _colours(small, doubted, doubted.size) - ground
    shaded = np.zeros_like(mask)
    shaded[doubted] = (own[:, GREEN:] @ span < _LIKE_GROUND * span @ span) & (own[:, LIGHT] < 0)
    if not shaded.any():
        return mask
    _, parts = cv2.connectedComponents((shaded | ~mask).view(np.uint8), connectivity=4)
    kept = mask & ~np.bincount(parts[~mask], minlength=parts.max() + 1).astype(bool)[parts.astype(int)]
    body = largest_region(kept)
    # Were a petiole or a leaflet to come off with it, it was no shadow.
    return body if (kept & ~body).sum() < 0.004 * mask.sum() < body.sum() else mask


def _colours(small: Pixels, where: Mask, most: int) -> Floats:
    return np.asarray(opponent(sampled(small, where, most)[None])[0])
