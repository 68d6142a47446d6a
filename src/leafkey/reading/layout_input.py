"""The layout network's input: a leaf's silhouette and veins, in a frame aligned with its principal axes."""

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels, Points
from leafkey.geometry.outline import bounds, centroid, norm
from leafkey.geometry.raster import erode, high_pass_detail

SIDE_PX = 160
CELL_PX = 2
_FRAME_FILL = 0.88
# A blade of grass must be widened this much for its taper to show.
_MAX_WIDENING = 5
# In standard deviations of the silhouette along its major axis. Only a long petiole reaches further, and is cropped.
_MAX_REACH_SIGMAS = 3.3
# Detail fainter than this, as a difference of log luminance, is mostly noise.
_NOISE_FLOOR = 0.03
_ENOUGH_POINTS = 1000


def layout_frame(outline: Points, zoom: float = 1) -> Floats:
    """The affine map that makes an outline's major axis vertical in the input, and widens a narrow outline."""
    outline = outline[:: len(outline) // _ENOUGH_POINTS or 1]
    middle = centroid(outline)
    moments = cv2.moments((outline - middle).astype(np.float32))
    inertia = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
    variances, axes = np.linalg.eigh(inertia / max(moments["m00"], 1e-9))
    turned = (outline - middle) @ axes
    # Third moments fix the sign of each axis, so that a rotated or mirrored leaf gets the same input.
    signs = np.where(np.ones(len(turned)) @ (turned * turned * turned) < 0, -1, 1)
    reach = _MAX_REACH_SIGMAS * np.sqrt(max(variances[1], 1))
    low, high = bounds(turned * signs).clip(-reach, reach)
    width, length = high - low + 1e-3
    stretch = (
        zoom
        * _FRAME_FILL
        * SIDE_PX
        / max(length, width)
        * np.array([np.clip((0.7 * length / width) ** 0.5, 1, _MAX_WIDENING), 1])
    )
    linear = (axes * signs * stretch).T
    return np.column_stack([linear, (SIDE_PX - 1) / 2 - (low + high) / 2 * stretch - linear @ middle])


def planes(inside: Floats, picture: Pixels | None, frame: Floats) -> Floats:
    """The three input channels: the silhouette, its contrast-normalised veins, and the log of the widening factor."""
    across, along = norm(frame)
    stacked = np.zeros((3, *inside.shape), np.float32)
    stacked[0], stacked[2] = inside, np.log(across / along)
    if picture is not None:
        marks = high_pass_detail(picture, erode(inside > 0.9, 2).astype(np.float32), 2.5, _NOISE_FLOOR)
        (marks / 3).clip(-1, 1, out=stacked[1])
    return stacked
