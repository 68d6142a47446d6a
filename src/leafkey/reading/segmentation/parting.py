"""Part a clump of leaves, along the seams that the sheet network sees or at narrow necks."""

from collections.abc import Callable

import cv2
import numpy as np

from leafkey.arrays import Floats, Indices, Mask, sigmoid
from leafkey.geometry.raster import dilate
from leafkey.reading.confidence import log_odds

# A clump is cut wherever a seam is as likely as the first. A neck with no seam counts as one of the second belief.
_FAINT_SEAM, _BARE_NECK = 0.15, 0.1
# The cut stays if the seam's log odds, and those that the clump is several leaves, add up. Leaflets have seams too.
_CLUMP_WEIGHT, _ENOUGH, _PLAINEST_SEAM = 0.8, -1.5, 0.85
# A leaf's core is at least this share as thick as the thickest, and a neck at most this share as thick as its cores.
_THINNEST, _NECK = 0.18, 0.65
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def parted(clump: Mask, seam_odds: Floats, several_belief: Callable[[], float]) -> list[Mask]:
    seams = sigmoid(seam_odds)
    unseamed = np.pad(clump & ~dilate(seams > _FAINT_SEAM, 1), 1)
    depth = cv2.distanceTransform(unseamed.view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    cores = max((_cores(depth, share * depth.max()) for share in (0, 0.3, 0.5)), key=np.max)
    if cores.max() < 2:
        return [clump]
    owners = _flooded(cores, depth, clump)
    highest = cv2.dilate(owners.astype(np.float32), _NEIGHBOURS).astype(int)
    meeting = (owners > 0) & (highest > owners)
    pairs, which = np.unique([owners[meeting], highest[meeting]], axis=1, return_inverse=True)
    beliefs = np.bincount(which, cv2.dilate(seams, np.ones((5, 5), np.uint8))[meeting]) / np.bincount(which)
    odds = log_odds(beliefs.clip(_BARE_NECK, _PLAINEST_SEAM)) + _CLUMP_WEIGHT * log_odds(several_belief())
    groups = np.arange(cores.max() + 1)
    for one, other in pairs.T[odds < _ENOUGH]:
        groups[groups == groups[one]] = groups[other]
    pieces = [groups[owners] == group for group in np.unique(groups[1:])]
    # A patch that lies wholly within the rest is a lesion.
    return pieces if all((piece & dilate(~clump, 1)).any() for piece in pieces) else [clump]


def _cores(depth: Floats, level: float) -> Indices:
    """The parts deeper than `level` that are thick enough to be leaves, numbered from 1."""
    count, labels = cv2.connectedComponents((depth > level).view(np.uint8), connectivity=4)
    least = max(level / _NECK, _THINNEST * depth.max(), 2)
    is_core = np.bincount(labels[depth >= least], minlength=count) > 0
    return np.asarray((np.cumsum(is_core) * is_core)[labels.astype(int)])


def _flooded(cores: Indices, depth: Floats, clump: Mask) -> Indices:
    """Each core spreads over the deeper parts first, so that two meet where the clump is narrowest."""
    owners = cores.astype(np.float32)
    for level in (*np.linspace(depth.max() / 2, 0, 12), -1):
        free = clump & (depth > level)
        while (reached := free & (owners == 0) & ((grown := cv2.dilate(owners, _NEIGHBOURS)) > 0)).any():
            owners[reached] = grown[reached]
    return owners.astype(int)
