"""What the sheet network sees too faintly, and the picture itself shows plainly."""

import cv2
import numpy as np

from leafkey.arrays import Floats, Mask, Pixels, sigmoid
from leafkey.geometry.raster import dilate, erode

# In levels of 255: how far one ink, and one thing, may vary; and how far a stalk stands out from both sides.
_SAME_INK, _SAME_THING, _RIDGE = 14, 30, 22
_SURE_ODDS = 3.0
# The network's belief in a thing: enough for a thin line by itself, and enough where the picture shows one.
_FAINT, _FAINTEST = 0.12, 0.012


def with_ink_filled(small: Pixels, odds: Floats) -> Floats:
    """Far inside a silhouette there is nothing to see, so all that is joined to it in the same ink is leaf."""
    samples = small[::3, ::3][odds[::3, ::3] > 0].astype(int)
    if not len(samples) or np.percentile(np.abs(samples - (ink := np.median(samples, axis=0))).max(axis=1), 70) > 2:
        return odds
    count, parts = cv2.connectedComponents(cv2.inRange(small, ink - _SAME_INK, ink + _SAME_INK))
    is_leaf = np.bincount(parts.ravel(), odds.ravel() > 0, count) > 0.3 * np.bincount(parts.ravel(), minlength=count)
    is_leaf[0] = False
    return np.where(is_leaf[parts.astype(int)], np.maximum(odds, _SURE_ODDS), odds)


def stalks(small: Pixels, leaf: Floats, other: Floats) -> Mask:
    """Thin lines that may be a petiole, or join leaflets."""
    things, window = sigmoid(leaf) + sigmoid(other), np.ones((5, 5), np.uint8)
    ridges = cv2.morphologyEx(small[..., 2], cv2.MORPH_BLACKHAT, window) > _RIDGE
    possible = (other < leaf + _SURE_ODDS) & (things > _FAINT)
    body = dilate(erode(possible, 2), 2)
    # Close to a blade, a thin dark line is more often a notch or a shadow.
    lines = ridges & (leaf > np.log(_FAINTEST))
    lines &= dilate(lines & ~dilate(body, 3), 4)
    return np.asarray((possible & ~body) | lines)


def with_like_colour(small: Pixels, leaves: Mask, things: Mask) -> Mask:
    """A narrow leaf may be taken for a pen along part of its length. One thing of one colour is judged as one."""
    rest = things & ~leaves
    if not (rest.any() and leaves.any()):
        return leaves
    count, parts = cv2.connectedComponents(things.view(np.uint8))
    is_mixed = np.logical_and(*(np.bincount(parts[where], minlength=count) for where in (leaves, rest)))
    if not is_mixed.any():
        return leaves
    parts, tones = parts.astype(int), [small[where] for where in (leaves, rest)]
    own, others = (
        np.array([np.bincount(parts[where], channel, count) for channel in tone.T])
        / np.bincount(parts[where], minlength=count).clip(1)
        for where, tone in zip((leaves, rest), tones, strict=True)
    )
    is_one = (np.abs(own - others).max(axis=0) < _SAME_THING) & is_mixed
    return np.asarray(leaves | (rest & is_one[parts]))
