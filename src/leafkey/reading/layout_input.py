"""What the layout network is shown of one leaf: its silhouette and its veins, in a frame that turns with it."""

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels, Points
from leafkey.geometry.outline import centroid
from leafkey.geometry.raster import erode, fine_marks

SIDE_PX = 160
CELL_PX = 2
_FILL = 0.88
# In standard deviations of the leaf's area. Only a long petiole reaches further, and it is let run out of the frame.
_REACH = 3.3
# Marks fainter than this, as a difference of log lightness, are mostly noise.
_FAINT = 0.03


def layout_frame(outline: Points, zoom: float = 1) -> Floats:
    """The affine map that stands an outline on end in the picture, and widens it if it is narrow."""
    middle = centroid(outline)
    moments = cv2.moments((outline - middle).astype(np.float32))
    inertia = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
    variances, axes = np.linalg.eigh(inertia / max(moments["m00"], 1e-9))
    turned = (outline - middle) @ axes
    # Its third moments settle which way each axis points, so that a turned or mirrored leaf is framed alike.
    signs = np.where((turned * turned * turned).sum(axis=0) < 0, -1, 1)
    reach = _REACH * np.sqrt(max(variances[1], 1))
    low, high = (end(turned * signs, axis=0).clip(-reach, reach) for end in (np.min, np.max))
    width, length = high - low + 1e-3
    stretch = (
        zoom * _FILL * SIDE_PX / max(length, width) * np.array([np.clip((0.7 * length / width) ** 0.5, 1, 2.5), 1])
    )
    linear = (axes * signs * stretch).T
    return np.column_stack([linear, (SIDE_PX - 1) / 2 - (low + high) / 2 * stretch - linear @ middle])


def planes(inside: Floats, picture: Pixels | None, frame: Floats) -> Floats:
    """The silhouette, the fine marks on it at a standard contrast, and how much it was widened."""
    marks = np.zeros_like(inside)
    if picture is not None:
        marks = fine_marks(picture, erode(inside > 0.9, 2).astype(np.float32), 2.5, _FAINT)
    across, along = np.linalg.norm(frame[:, :2], axis=1)
    return np.stack([inside, marks.clip(-3, 3) / 3, np.full_like(inside, np.log(across / along))]).astype(np.float32)
