"""Part a clump of leaves, along the seams that the sheet network sees or at narrow necks."""

from collections.abc import Callable

import cv2
import numpy as np

from leafkey.arrays import Floats, Indices, Mask, sigmoid
from leafkey.geometry.raster import depth_in, dilate
from leafkey.reading.confidence import log_odds

# A clump is cut wherever a seam is as likely as the first. A neck with no seam counts as one of the second belief.
_FAINT_SEAM, _BARE_NECK = 0.15, 0.1
# The cut stays if the seam's log odds, and those that the clump is several leaves, add up. Leaflets have seams too.
_CLUMP_WEIGHT, _ENOUGH, _PLAINEST_SEAM = 0.8, -1.5, 0.85
# A leaf's core is at least this share as thick as the thickest, and a neck at most this share as thick as its cores.
_THINNEST, _NECK = 0.18, 0.65
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def split_clump(clump: Mask, seam_odds: Floats, several_probability: Callable[[], float]) -> list[Mask]:
    seams = sigmoid(seam_odds)
    depth = depth_in(clump & ~dilate(seams > _FAINT_SEAM, 1))
    labels, is_core = watershed_markers(depth)
    if is_core.sum() < 2:
        return [clump]
    owners = _watershed((np.cumsum(is_core) * is_core)[labels], depth, clump)
    highest = cv2.dilate(owners.astype(np.float32), _NEIGHBOURS).astype(int)
    meeting = (owners > 0) & (highest > owners)
    pairs, which = np.unique([owners[meeting], highest[meeting]], axis=1, return_inverse=True)
    probabilities = np.bincount(which, cv2.dilate(seams, np.ones((5, 5), np.uint8))[meeting]) / np.bincount(which)
    odds = log_odds(probabilities.clip(_BARE_NECK, _PLAINEST_SEAM)) + _CLUMP_WEIGHT * log_odds(several_probability())
    groups = np.arange(is_core.sum() + 1)
    for one, other in pairs.T[odds < _ENOUGH]:
        groups[groups == groups[one]] = groups[other]
    pieces = [groups[owners] == group for group in np.unique(groups[1:])]
    # A patch that lies wholly within the rest is a lesion.
    return pieces if all((piece & dilate(~clump, 1)).any() for piece in pieces) else [clump]


def watershed_markers(depth: Floats) -> tuple[Indices, Mask]:
    """The deep parts, by number, and which of them are thick enough to be leaves or leaflets."""
    return max((_cores(depth, share) for share in (0, 0.3, 0.5)), key=lambda cores: cores[1].sum())


def _cores(depth: Floats, share: float) -> tuple[Indices, Mask]:
    deepest = float(depth.max())
    count, labels = cv2.connectedComponents((depth > share * deepest).view(np.uint8), connectivity=4)
    return labels, np.bincount(labels[depth >= max(max(share / _NECK, _THINNEST) * deepest, 2)], minlength=count) > 0


def _watershed(cores: Indices, depth: Floats, clump: Mask) -> Indices:
    """Each core spreads over the deeper parts first, so that two meet where the clump is narrowest."""
    owners = cores.astype(np.float32)
    for level in (*np.linspace(depth.max() / 2, 0, 12), -1):
        free = clump & (depth > level)
        while (reached := free & (owners == 0) & ((grown := cv2.dilate(owners, _NEIGHBOURS)) > 0)).any():
            owners[reached] = grown[reached]
    return owners.astype(int)
