"""The blade's outline without its fine teeth, which one camera shows and another does not."""

import cv2
import numpy as np

from leafkey.arrays import Floats
from leafkey.geometry.outline import nearest, perimeter, resample, smooth
from leafkey.geometry.signature import POINTS, SIGNATURE_FEATURES
from leafkey.naming.descriptors.upright_crop import SIDE_PX, coverage
from leafkey.reading.leaf import Leaf

# Every outline is blurred as if the leaf had been this many pixels long.
_COARSE_PX = 90
_GRID = 24
_DIRECTIONS = np.arange(12, dtype=np.float32) * np.pi / 6
# The blur in pixels of the portrait, and the number of zones along the blade and across one half of it.
_SCALES = ((1.5, 3, 1), (4.0, 6, 4))
COARSE_SIZE = SIGNATURE_FEATURES + len(_DIRECTIONS) * sum(along * across for _, along, across in _SCALES)
# Leaves curl across their width, so narrow ones are drawn part of the way out to this share of their length.
_USUAL_WIDTH = 0.72


def coarse_outline(leaf: Leaf) -> Floats:
    return np.concatenate([_coarse_signature(leaf), _margin_directions(leaf)])


def _coarse_signature(leaf: Leaf) -> Floats:
    points = resample(leaf.blade, POINTS)
    blur = np.sqrt(max((leaf.size / _COARSE_PX) ** 2 - leaf.pixel**2, 0))
    return Leaf(smooth(points, max(0.1, blur * POINTS / perimeter(points))), nearest(points, leaf.apex)).signature


def _margin_directions(leaf: Leaf) -> Floats:
    """How much of the margin faces each way in each zone of the upright blade, with its two halves folded together."""
    inside = coverage(leaf)
    inside = np.pad(cv2.warpAffine(inside, _widening(inside), inside.shape), 8)
    histograms = []
    for blur, along, across in _SCALES:
        down, right = np.gradient(cv2.resize(cv2.GaussianBlur(inside, (0, 0), blur), None, fx=0.5, fy=0.5))
        right[:, : right.shape[1] // 2] *= -1
        agreement = np.exp(6 * (np.cos(np.arctan2(down, right)[..., None] - _DIRECTIONS) - 1))
        votes = agreement * np.hypot(down, right)[..., None]
        cells = votes.reshape(_GRID, len(votes) // _GRID, _GRID, -1, len(_DIRECTIONS)).sum(axis=(1, 3))
        folded = (cells + cells[:, ::-1])[:, _GRID // 2 :]
        rows, columns = _zones(_GRID, np.linspace(0.05, 0.95, along)), _zones(_GRID // 2, np.linspace(0, 0.75, across))
        histogram = (columns @ np.tensordot(rows, folded, 1)).ravel()
        histograms.append(np.sqrt(histogram / (histogram.sum() + 1e-9)))
    return np.concatenate(histograms)


def _zones(cells: int, centres: Floats) -> Floats:
    """Each cell's weight in each of several overlapping zones."""
    return np.asarray(np.exp(-(((np.linspace(0, 1, cells) - centres[:, None]) * 1.15 * len(centres)) ** 2)))


def _widening(inside: Floats) -> Floats:
    """The affine map that draws a narrow blade out across the portrait."""
    width = max(float((inside.max(axis=0) > 0.3).mean()), 0.01)
    stretch = float(np.clip((_USUAL_WIDTH / width) ** 0.6, 1, 2.5))
    return np.array([[stretch, 0, (SIDE_PX - 1) / 2 * (1 - stretch)], [0, 1, 0]])
