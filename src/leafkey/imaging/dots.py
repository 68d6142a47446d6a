"""Find four dark dots that mark the corners of a square."""

from itertools import combinations

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels, Points
from leafkey.errors import ScaleError
from leafkey.geometry.outline import area, clockwise, extent, hull, norm
from leafkey.geometry.raster import shrink

_SIDE_PX = 1200
# As a share of the image's long side.
_MAX_DOT_DIAMETER = 0.06
# Relative to the paper around the dot.
_MAX_DOT_BRIGHTNESS = 0.65
_MAX_CANDIDATE_DOTS = 16


def square_of_dots(pixels: Pixels) -> Points:
    """The centres of the four dots of similar size that best form a square, clockwise."""
    centres, areas = _dark_discs(pixels)
    best, corners = 0.0, None
    for four in map(list, combinations(range(len(centres)), 4)):
        quad = hull(centres[four])
        if len(quad) < 4 or areas[four].max() > 2.5 * areas[four].min():
            continue
        sides = norm(quad - np.roll(quad, 1, axis=0))
        squareness = area(quad) / sides.mean() ** 2
        merit = area(quad) * squareness**4 * areas[four].min()
        if sides.min() > 0.65 * sides.max() and squareness > 0.85 and merit > best:
            best, corners = merit, clockwise(quad)
    if corners is None:
        raise ScaleError("four dots in a square were not found; keep all four in the frame and clear of the leaf")
    return corners


def _dark_discs(pixels: Pixels) -> tuple[Points, Floats]:
    # The brightest channel: a dot is dark in all three, and a green leaf disc is less so.
    grey = cv2.GaussianBlur(shrink(pixels, _SIDE_PX).max(axis=2), (0, 0), 0.8)
    window = round(_MAX_DOT_DIAMETER * max(grey.shape)) | 1
    paper = cv2.medianBlur(grey, window)
    dark = (grey < _MAX_DOT_BRIGHTNESS * paper).view(np.uint8)
    _, labels, stats, centres = cv2.connectedComponentsWithStats(dark)
    discs = []
    for label in np.argsort(-stats[:, cv2.CC_STAT_AREA])[:300]:
        left, top, width, height, count = stats[label]
        if label and count >= 12 and max(width, height) < window:
            inside = np.argwhere(labels[top : top + height, left : left + width] == label).astype(float)
            if count > 0.62 * np.pi * (extent(inside) / 2 + 0.5) ** 2:
                discs.append(label)
    discs = discs[:_MAX_CANDIDATE_DOTS]
    zoom = np.array(pixels.shape[1::-1]) / grey.shape[::-1]
    return (centres[discs] + 0.5) * zoom - 0.5, stats[discs, cv2.CC_STAT_AREA]
