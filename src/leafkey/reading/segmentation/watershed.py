"""Split a clump of touching leaves by watershed, along the seams that the network predicts or at narrow necks."""

from collections.abc import Callable

import cv2
import numpy as np

from leafkey.arrays import Floats, Indices, Mask, sigmoid
from leafkey.geometry.outline import solidity
from leafkey.geometry.raster import depth_in, dilate, pixel_outline
from leafkey.reading.confidence import log_odds

# Pixels above this seam probability are removed before the distance transform, and so propose a cut.
_MIN_SEAM_PROBABILITY = 0.15
# The seam probability assigned to a neck where the network sees no seam.
_NECK_SEAM_PROBABILITY = 0.05
# Leaflets have seams too, so a cut's score is its seam logit plus this times the logit of several leaves.
_SEVERAL_LEAVES_WEIGHT = 0.8
# Regions are merged again if their cut scores less than this.
_MIN_CUT_LOGIT = -1.5
_MAX_SEAM_PROBABILITY = 0.85
# As a share of the clump's greatest thickness.
_MIN_MARKER_THICKNESS = 0.18
# As a share of the thickness of the markers that the neck joins.
_MAX_NECK_THICKNESS = 0.65
# A clump as convex as this has no neck, and need not be searched for one.
_SOLIDITY_WITHOUT_NECK = 0.95
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def split_clump(clump: Mask, seam_logits: Floats, several_probability: Callable[[], float]) -> list[Mask]:
    seams = sigmoid(seam_logits)
    cuts = clump & dilate(seams > _MIN_SEAM_PROBABILITY, 1)
    if not cuts.any() and solidity(pixel_outline(clump)) > _SOLIDITY_WITHOUT_NECK:
        return [clump]
    depth = depth_in(clump & ~cuts)
    labels, is_marker = watershed_markers(depth)
    if is_marker.sum() < 2:
        return [clump]
    owners = _watershed((np.cumsum(is_marker) * is_marker)[labels], depth, clump)
    highest = cv2.dilate(owners.astype(np.float32), _NEIGHBOURS).astype(int)
    meeting = (owners > 0) & (highest > owners)
    pairs, which = np.unique([owners[meeting], highest[meeting]], axis=1, return_inverse=True)
    probabilities = np.bincount(which, cv2.dilate(seams, np.ones((5, 5), np.uint8))[meeting]) / np.bincount(which)
    logits = log_odds(
        probabilities.clip(_NECK_SEAM_PROBABILITY, _MAX_SEAM_PROBABILITY)
    ) + _SEVERAL_LEAVES_WEIGHT * log_odds(several_probability())
    groups = np.arange(is_marker.sum() + 1)
    for one, other in pairs.T[logits < _MIN_CUT_LOGIT]:
        groups[groups == groups[one]] = groups[other]
    pieces = [groups[owners] == group for group in np.unique(groups[1:])]
    # A region that is wholly enclosed by the others is a lesion, not a leaf.
    return pieces if all((piece & dilate(~clump, 1)).any() for piece in pieces) else [clump]


def watershed_markers(depth: Floats) -> tuple[Indices, Mask]:
    """Labelled regions of the thresholded distance transform, and which are thick enough to be leaves or leaflets."""
    return max((_markers_at(depth, share) for share in (0, 0.3, 0.5)), key=lambda markers: markers[1].sum())


def _markers_at(depth: Floats, share: float) -> tuple[Indices, Mask]:
    deepest = float(depth.max())
    count, labels = cv2.connectedComponents((depth > share * deepest).view(np.uint8), connectivity=4)
    return labels, np.bincount(
        labels[depth >= max(max(share / _MAX_NECK_THICKNESS, _MIN_MARKER_THICKNESS) * deepest, 2)], minlength=count
    ) > 0


def _watershed(markers: Indices, depth: Floats, clump: Mask) -> Indices:
    """Marker-based watershed on the distance transform, so that regions meet where the clump is narrowest."""
    owners = markers.astype(np.float32)
    for level in (*np.linspace(depth.max() / 2, 0, 12), -1):
        free = clump & (depth > level)
        while (reached := free & (owners == 0) & ((grown := cv2.dilate(owners, _NEIGHBOURS)) > 0)).any():
            owners[reached] = grown[reached]
    return owners.astype(int)
