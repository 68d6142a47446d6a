"""Correct the segmentation on surfaces of one colour, where the network has no texture to go by."""

from collections.abc import Iterator

import cv2
import numpy as np

from leafkey.arrays import Floats, Mask, Pixels, sigmoid
from leafkey.geometry.outline import area, hull
from leafkey.geometry.raster import border, dilate, erode, pixel_outline, sampled
from leafkey.reading.segmentation.components import MIN_LEAF_PX, connected_components
from leafkey.reading.segmentation.edges import Patch

# In levels of 255: the most that one colour varies in any channel, and the least that a card differs from the border.
_SAME_COLOUR_LEVELS, _CARD_CONTRAST = 12, 40
# As a share of the image. The network needs no help with smaller cards.
_MIN_CARD_AREA = 0.05
# A card fills this share of the smallest quadrilateral around it.
_MIN_FILL = 0.95
# Written into the maps to override the network.
_LIKELY_LOGIT, _CERTAIN_LOGIT = 1.0, 9.0


def corrected_by_colour(small: Pixels, leaf: Floats, other: Floats) -> tuple[Floats, Floats]:
    """The logits of leaves and of other objects, with each surface wholly one or the other."""
    leaf, other = leaf.copy(), other.copy()
    for card in _bare_cards(small, leaf > 0):
        other[card.box][dilate(card.mask, 3)] = -_CERTAIN_LOGIT
        leaf[card.box][card.mask], other[card.box][card.mask] = -_CERTAIN_LOGIT, _CERTAIN_LOGIT
    is_leaf = leaf > 0
    is_object = (sigmoid(leaf) + sigmoid(other) > 0.5) & ~is_leaf
    if (dilate(is_leaf, 1) & is_object).any():
        # The cut end of a leaf looks like a label, and the corner of a green card like a leaf.
        for part in _continuations(small, is_object, is_leaf):
            leaf[part.box][part.mask] = _LIKELY_LOGIT
        for part in _continuations(small, is_leaf, is_object):
            leaf[part.box][part.mask], other[part.box][part.mask] = -_CERTAIN_LOGIT, _CERTAIN_LOGIT
    return leaf, other


def _bare_cards(small: Pixels, is_leaf: Mask) -> Iterator[Patch]:
    """Large four-sided shapes with no leaf on them, such as test targets. The network takes them for a sheet."""
    is_distinct = _differs(small, border(small[::4, ::4]), _CARD_CONTRAST)
    for patch in connected_components(is_distinct, _MIN_CARD_AREA * is_leaf.size):
        if border(patch.mask).any() or not _is_four_sided(patch.mask):
            continue
        pixels = small[patch.box]
        marks = _differs(pixels, sampled(pixels, patch.mask, 200), _SAME_COLOUR_LEVELS) & erode(patch.mask, 2)
        if (marks & is_leaf[patch.box]).sum() < MIN_LEAF_PX and is_leaf[patch.box][patch.mask].mean() < 0.5:
            yield patch


def _is_four_sided(mask: Mask) -> bool:
    corners = hull(pixel_outline(mask)).astype(np.float32)
    return len(corners) >= 4 and mask.sum() > _MIN_FILL * area(cv2.approxPolyN(corners, 4).reshape(-1, 2))


def _differs(pixels: Pixels, samples: Pixels, levels: int) -> Mask:
    """The pixels that differ from the samples' median by more than `levels` in some channel."""
    usual = np.median(samples, axis=0)
    return np.asarray(cv2.inRange(pixels, usual - levels, usual + levels) == 0)


def _continuations(small: Pixels, parts: Mask, hosts: Mask) -> Iterator[Patch]:
    """The components of `parts` that adjoin a larger component of `hosts`, with no change of colour."""
    labels = np.asarray(cv2.connectedComponents(hosts.view(np.uint8))[1], np.int32)
    sizes = np.bincount(labels[hosts], minlength=1)
    for part in connected_components(parts, MIN_LEAF_PX) if sizes.max() > MIN_LEAF_PX else ():
        is_larger = sizes[labels[part.box]] > np.count_nonzero(part.mask)
        if is_larger.any() and (beside := dilate(part.mask, 3) & erode(is_larger, 1)).any():
            own, host = (np.median(sampled(small[part.box], one, 200), axis=0) for one in (part.mask, beside))
            if np.abs(own - host).max() < _SAME_COLOUR_LEVELS:
                yield part
