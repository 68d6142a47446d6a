"""Hamid and Al-Haddad (2019), in the paper's order: preprocessing (3), alignment (3.1), features (3.2), 1-NN (3.3)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import cv2
import numpy as np
import scipy

from leafkey.arrays import Floats, Indices, Mask, Pixels
from leafkey.estimator import Blocks, Classifier, matrix
from leafkey.geometry.raster import border, cover, largest_region, rotate, turned
from leafkey.reading.reading import Reading

# The paper's T: a leaf may be rotated by 90 degrees only if its height over its width exceeds this.
ASPECT_THRESHOLD = 0.85
# A petiole shorter than this share of the blade is a stub.
_MAX_STUB_LENGTH = 0.1


@dataclass(frozen=True)
class Alignment:
    mask: Mask
    """Cropped, with the heavier half on the left."""
    degrees: float
    """The whole turn that was applied, anticlockwise."""


def binarise(pixels: Pixels) -> Mask:
    """Greyscale, Otsu's threshold, noise removed and holes filled. The background is the class on the border."""
    _, light = cv2.threshold(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), 0, 1, cv2.THRESH_OTSU)
    leaf = (light != round(border(light).mean())).view(np.uint8)
    return np.asarray(
        scipy.ndimage.binary_fill_holes(
            largest_region(cv2.morphologyEx(leaf, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)).view(bool))
        )
    )


def blade_mask(reading: Reading) -> Mask:
    """The binary mask of a reading's leaf, without its petiole, which the paper requires to be removed."""
    leaf = reading.leaf
    # Keep a stub: the paper's own leaves have one, and so short a petiole is detected only at some rotations.
    outline = leaf.whole if leaf.petiole and leaf.petiole.length < _MAX_STUB_LENGTH * leaf.size else leaf.blade
    blade = (outline - np.floor(outline.min(axis=0))) / leaf.pixel + 2
    width, height = blade.max(axis=0).astype(int) + 3
    return np.asarray(cover([blade], (height, width), fineness=int(np.clip(3000 // max(width, height), 1, 6))) > 0.5)


def crop(mask: Mask) -> Mask:
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return mask[top : top + height, left : left + width]


def align_major_axis(mask: Mask) -> Alignment:
    """Steps a and b: rotate the major axis to horizontal, and crop."""
    mask = np.pad(crop(mask), 2).view(np.uint8)
    moments = cv2.moments(mask, binaryImage=True)
    degrees = float(np.degrees(np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2))
    return Alignment(crop(rotate(mask * np.uint8(255), degrees) > 127), degrees)


def aligned_picture(pixels: Pixels, mask: Mask, degrees: float) -> Pixels:
    """The image turned by `degrees` and cropped to the leaf that `mask` marks."""
    left, top, width, height = cv2.boundingRect((rotate(mask * np.uint8(255), degrees) > 127).view(np.uint8))
    return turned(pixels, degrees)[top : top + height, left : left + width]


def align(mask: Mask) -> Alignment:
    """Steps a to e: the midvein horizontal, and the larger half, assumed to be the base, on the left."""
    level = align_major_axis(mask)
    mask, degrees = level.mask, level.degrees
    upper_lower, left_right = (mask & mask[::-1]).sum(), (mask & mask[:, ::-1]).sum()
    if mask.shape[0] / mask.shape[1] > ASPECT_THRESHOLD and left_right > upper_lower:
        mask, degrees = np.rot90(mask), degrees + 90
    half = mask.shape[1] // 2
    if mask[:, :half].sum() <= mask[:, mask.shape[1] - half :].sum():
        mask, degrees = np.rot90(mask, 2), degrees + 180
    return Alignment(np.ascontiguousarray(mask), degrees % 360)


# Cached because both descriptors need it for the same leaf, one after the other.
@lru_cache(maxsize=1)
def aligned_blade(reading: Reading) -> Mask:
    return align(blade_mask(reading)).mask


def quartile_ratios(aligned: Mask) -> Floats:
    """Area and perimeter ratios of neighbouring quarters of an aligned leaf.

    Returns HF1-HF6, then VF1-VF6 (equations 1-12).
    """
    ratios = []
    for strips in (aligned, aligned.T):
        # Four copies of each row make the quarters exactly equal, which matters on a needle 10 pixels wide.
        areas = np.repeat(strips.sum(axis=1), 4).reshape(4, -1).sum(axis=1)
        edges = np.round(np.linspace(0, len(strips), 5)).astype(int)
        perimeters = np.array([_perimeter(strips[edges[n] : max(edges[n + 1], edges[n] + 1)]) for n in range(4)])
        for sizes in (np.maximum(areas, 1), np.maximum(perimeters, 1)):
            ratios.append(sizes[:-1] / sizes[1:])
    return np.concatenate(ratios)


def _perimeter(part: Mask) -> float:
    if not part.size:
        return 0.0
    outlines, _ = cv2.findContours(part.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return sum(cv2.arcLength(outline, True) for outline in outlines)


def hu_moments(mask: Mask) -> Floats:
    """The log magnitude of each of Hu's seven moments, which span many orders of magnitude."""
    moments = cv2.HuMoments(cv2.moments(mask.astype(np.uint8), binaryImage=True)).ravel()
    return np.asarray(np.log10(np.abs(moments) + 1e-30))


class NearestNeighbour(Classifier):
    """1-NN by city-block distance, on features scaled to the training range."""

    def __init__(self, blocks: Sequence[str] = ()) -> None:
        self.blocks = blocks

    def fit(self, X: Blocks, y: Indices, sources: Indices | None = None) -> Self:
        self.classes_, labels = np.unique(y, return_inverse=True)
        X = matrix(X, self.blocks)
        order = labels.argsort(kind="stable")
        self.low_, self.range_ = X.min(axis=0), np.maximum(np.ptp(X, axis=0), 1e-12)
        self.examples_ = ((X - self.low_) / self.range_)[order]
        self.first_of_class_ = np.searchsorted(labels[order], np.arange(len(self.classes_)))
        return self

    def decision_function(self, X: Blocks) -> Floats:
        distances = scipy.spatial.distance.cdist(
            (matrix(X, self.blocks) - self.low_) / self.range_, self.examples_, "cityblock"
        )
        return np.asarray(-np.minimum.reduceat(distances, self.first_of_class_, axis=1))
