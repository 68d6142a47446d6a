"""A rectangle of known size seen in perspective: whether four corners can be it, and the scale that it gives."""

from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np

from leafkey.arrays import Floats, Points
from leafkey.geometry.outline import area, resample
from leafkey.imaging.scale import Scale
from leafkey.terms import ScaleSource

Sides: TypeAlias = tuple[float, float]

# What is assumed of an unknown camera, as means and standard deviations. Lengths are in long sides of the image.
_USUAL_FOCAL_LENGTH, _LOG_FOCAL_LENGTH_SD = 0.85, 0.5
# Cropping moves the optical axis away from the image's centre.
_CENTRE_SD = 0.06
_TILT_SD = np.radians(35)
_FOCAL_SCORES, _CENTRE_SCORES = np.linspace(-2, 3, 81), np.linspace(-2, 2, 9)
MAX_MISFIT = 8
"""The `camera_misfit` above which corners are not those of the rectangle."""
_OUTLINE_MARKS = 120


@dataclass(frozen=True, eq=False)
class Rectangle:
    corners: Points
    """In pixels of the image, clockwise."""
    sides_cm: Sides
    """From the first corner to the second, and from the second to the third."""

    def scale(self, source: ScaleSource) -> Scale:
        """The view from straight above is turned as the image is, and the rectangle keeps its area in pixels."""
        px_per_cm = float(np.sqrt(area(self.corners) / np.prod(self.sides_cm)))
        first = int(self.corners.sum(axis=1).argmin())
        corners, sides = np.roll(self.corners, -first, axis=0), np.roll(self.sides_cm, first)
        upright = corners[0] + px_per_cm * upright_corners(sides)
        return Scale(px_per_cm, source, homography_between(corners, upright), marks=resample(corners, _OUTLINE_MARKS))


def upright_corners(sides: Sides | Floats) -> Points:
    return np.asarray(np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float) * sides)


def homography_between(corners: Points, targets: Points) -> Floats:
    return cv2.getPerspectiveTransform(corners.astype(np.float32), targets.astype(np.float32))


def camera_misfit(corners: Points, sides: Sides, image_shape: tuple[int, ...], shape_sd: float) -> float:
    """How unlikely it is that a camera saw a rectangle of these proportions at these corners, as a chi-square.

    With the camera matrix K and the homography's columns h1 and h2, K⁻¹h1 and K⁻¹h2 must be perpendicular and equally
    long (Zhang 2000). The best K is sought on a grid. `shape_sd` is the usual error in each of these two conditions.
    """
    size = np.array(image_shape[1::-1])
    homography = homography_between(upright_corners(sides), (corners - size / 2) / size.max())
    focal, x, y = np.meshgrid(_FOCAL_SCORES, _CENTRE_SCORES, _CENTRE_SCORES, sparse=True)
    focal_length = _USUAL_FOCAL_LENGTH * np.exp(_LOG_FOCAL_LENGTH_SD * focal)
    across, down = (
        (h[0] - _CENTRE_SD * x * h[2], h[1] - _CENTRE_SD * y * h[2], focal_length * h[2]) for h in homography.T[:2]
    )
    width, height = (np.sqrt(sum(part**2 for part in side)) for side in (across, down))
    skew = sum(a * b for a, b in zip(across, down, strict=True)) / (width * height)
    tilt = np.arcsin(np.hypot(across[2] / width, down[2] / height).clip(0, 1))
    shape = (np.log(width / height) ** 2 + skew**2) / shape_sd**2
    return float((shape + focal**2 + x**2 + y**2 + (tilt / _TILT_SD) ** 2).min())
