"""Hamid and Al-Haddad's preprocessing and automated alignment (2019, sections 3 and 3.1)."""

from dataclasses import dataclass

import cv2
import numpy as np
import scipy

from leafkey.arrays import Mask, Pixels
from leafkey.geometry.raster import largest_region

# The paper's T: only a leaf at least this high for its width may be turned a quarter.
ASPECT_THRESHOLD = 0.85


@dataclass(frozen=True)
class Alignment:
    mask: Mask
    """Cropped, with the heavier half on the left."""
    degrees: float
    """The whole turn that was applied, anticlockwise."""


def binarise(pixels: Pixels) -> Mask:
    """Grey, Otsu's threshold, noise removed and holes filled. The background is whichever tone lines the frame."""
    _, light = cv2.threshold(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), 0, 1, cv2.THRESH_OTSU)
    leaf = (light != round(_frame(light).mean())).view(np.uint8)
    return np.asarray(
        scipy.ndimage.binary_fill_holes(
            largest_region(cv2.morphologyEx(leaf, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)).view(bool))
        )
    )


def rotate(image: Pixels, degrees: float, background: tuple[float, ...] = (0,)) -> Pixels:
    """Turn an image anticlockwise on a canvas large enough to hold it."""
    height, width = image.shape[:2]
    transform = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
    size = np.ceil(np.abs(transform[:, :2]) @ [width, height] - 1e-6).astype(int)
    transform[:, 2] += (size - [width, height]) / 2
    return cv2.warpAffine(image, transform, (int(size[0]), int(size[1])), borderValue=background)


def turned(pixels: Pixels, degrees: float) -> Pixels:
    """The image turned anticlockwise, with the new corners in the colour of its frame."""
    return rotate(pixels, degrees, tuple(np.median(_frame(pixels), axis=0).tolist())) if degrees % 360 else pixels


def _frame(image: Pixels) -> Pixels:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def crop(mask: Mask) -> Mask:
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return mask[top : top + height, left : left + width]


def align_major_axis(mask: Mask) -> Alignment:
    """Steps a and b: lay the major axis level, and crop."""
    mask = np.pad(crop(mask), 2).view(np.uint8)
    moments = cv2.moments(mask, binaryImage=True)
    degrees = float(np.degrees(np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2))
    return Alignment(crop(rotate(mask * np.uint8(255), degrees) > 127), degrees)


def aligned_picture(pixels: Pixels, mask: Mask, degrees: float) -> Pixels:
    """The image turned by `degrees` and cropped to the leaf that `mask` marks."""
    left, top, width, height = cv2.boundingRect((rotate(mask * np.uint8(255), degrees) > 127).view(np.uint8))
    return turned(pixels, degrees)[top : top + height, left : left + width]


def align(mask: Mask) -> Alignment:
    """Steps a to e: the midvein level, and the heavier half, taken for the base, on the left."""
    level = align_major_axis(mask)
    mask, degrees = level.mask, level.degrees
    upper_lower, left_right = (mask & mask[::-1]).sum(), (mask & mask[:, ::-1]).sum()
    if mask.shape[0] / mask.shape[1] > ASPECT_THRESHOLD and left_right > upper_lower:
        mask, degrees = np.rot90(mask), degrees + 90
    half = mask.shape[1] // 2
    if mask[:, :half].sum() <= mask[:, mask.shape[1] - half :].sum():
        mask, degrees = np.rot90(mask, 2), degrees + 180
    return Alignment(np.ascontiguousarray(mask), degrees % 360)
