"""The layout network's input: a leaf's silhouette and veins, in a frame aligned with its principal axes."""

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels, Points
from leafkey.geometry.outline import centroid
from leafkey.geometry.raster import erode, high_pass_detail

SIDE_PX = 160
CELL_PX = 2
_FRAME_FILL = 0.88
# In standard deviations of the silhouette along its major axis. Only a long petiole reaches further, and is cropped.
_MAX_REACH_SIGMAS = 3.3
# Detail fainter than this, as a difference of log luminance, is mostly noise.
_NOISE_FLOOR = 0.03


def layout_frame(outline: Points, zoom: float = 1) -> Floats:
    """The affine map that makes an outline's major axis vertical in the input, and widens a narrow outline."""
    middle = centroid(outline)
    moments = cv2.moments((outline - middle).astype(np.float32))
    inertia = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
    variances, axes = np.linalg.eigh(inertia / max(moments["m00"], 1e-9))
    turned = (outline - middle) @ axes
    # Third moments fix the sign of each axis, so that a rotated or mirrored leaf gets the same input.
    signs = np.where((turned * turned * turned).sum(axis=0) < 0, -1, 1)
    reach = _MAX_REACH_SIGMAS * np.sqrt(max(variances[1], 1))
    low, high = (end(turned * signs, axis=0).clip(-reach, reach) for end in (np.min, np.max))
    width, length = high - low + 1e-3
    stretch = (
        zoom
        * _FRAME_FILL
        * SIDE_PX
        / max(length, width)
        * np.array([np.clip((0.7 * length / width) ** 0.5, 1, 2.5), 1])
    )
    linear = (axes * signs * stretch).T
    return np.column_stack([linear, (SIDE_PX - 1) / 2 - (low + high) / 2 * stretch - linear @ middle])


def planes(inside: Floats, picture: Pixels | None, frame: Floats) -> Floats:
    """The three input channels: the silhouette, its contrast-normalised veins, and the log of the widening factor."""
    marks = np.zeros_like(inside)
    if picture is not None:
        marks = high_pass_detail(picture, erode(inside > 0.9, 2).astype(np.float32), 2.5, _NOISE_FLOOR)
    across, along = np.linalg.norm(frame[:, :2], axis=1)
    return np.stack([inside, marks.clip(-3, 3) / 3, np.full_like(inside, np.log(across / along))]).astype(np.float32)
