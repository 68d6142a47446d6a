"""Find four dark dots that mark the corners of a square."""

from collections.abc import Iterator
from itertools import combinations

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels, Points
from leafkey.errors import ScaleError
from leafkey.geometry.outline import area, norm
from leafkey.imaging.rectangle import MAX_MISFIT, camera_misfit, homography_between, upright_corners
from leafkey.imaging.view import View

_SIDE_PX = 1400
# As a share of the image's long side.
_MAX_DOT_DIAMETER = 0.06
# Relative to the paper around the dot. The second finds a dot in a narrow shadow.
_MAX_DOT_BRIGHTNESSES = 0.65, 0.35
_MIN_DOT_PX = 12
# In grey levels, which keeps out the noise of a dark background.
_MIN_CONTRAST = 20
# A dot seen askew is an ellipse: the least share of that ellipse that it fills, and its greatest length over width.
_MIN_FILL, _MAX_ELONGATION = 0.88, 3.2
# The most that the paper just around a dot varies, as a share of the dot's contrast with it. Grass and soil vary more.
_MAX_SURROUND_RANGE = 0.25
_MAX_BLOBS, _MAX_CANDIDATE_DOTS = 200, 12
# The most that the channels of a black dot differ, as shares of the paper's.
_MAX_BLACK_CHROMA = 0.1
# Dots may be drawn by hand, so they differ in area by up to this factor, and their square is less exact than paper.
_MAX_AREA_RATIO, _SHAPE_SD = 2.5, 0.05


def square_of_dots(view: View) -> Points:
    """The centres of the four dots that, seen from above, are most alike and best form a square; clockwise."""
    centres, areas = _dark_discs(view)
    squares = []
    for four in map(np.array, combinations(range(len(centres)), 4)):
        four = four[cv2.convexHull(centres[four].astype(np.float32), returnPoints=False).ravel()]
        if len(four) < 4:
            continue
        corners = centres[four]
        # A homography scales areas by the inverse cube of its denominator.
        denominator = homography_between(corners, upright_corners((1, 1)))[2]
        true_areas = areas[four] / np.abs(corners @ denominator[:2] + denominator[2]) ** 3
        likeness = true_areas.min() / true_areas.max()
        if likeness * _MAX_AREA_RATIO > 1:
            misfit = camera_misfit(corners, (1, 1), view.pixels.shape, _SHAPE_SD)
            if misfit < MAX_MISFIT:
                squares.append((area(corners) * areas[four].mean() * likeness * np.exp(-misfit / 4), corners))
    if not squares:
        raise ScaleError("four dots in a square were not found; keep all four in the frame and clear of the leaf")
    return np.asarray(max(squares, key=lambda square: square[0])[1])


def black_dots(view: View) -> Points:
    """The centres of four dots in a square if they are printed in black; otherwise none."""
    try:
        dots = square_of_dots(view)
    except ScaleError:
        return np.empty((0, 2))
    reach = round(_MAX_DOT_DIAMETER * max(view.pixels.shape) / 2)
    for x, y in dots.round().astype(int):
        around = view.pixels[max(y - reach, 0) : y + reach : 4, max(x - reach, 0) : x + reach : 4]
        if np.ptp(view.pixels[y, x] / (np.percentile(around, 90, axis=(0, 1)) + 1)) > _MAX_BLACK_CHROMA:
            return np.empty((0, 2))
    return dots


def _dark_discs(view: View) -> tuple[Points, Floats]:
    # The brightest channel: a dot is dark in all three, and a green leaf disc is less so.
    red, green, blue = cv2.split(view.reduced(_SIDE_PX))
    grey = cv2.GaussianBlur(cv2.max(cv2.max(red, green), blue), (0, 0), 0.6)
    window = round(_MAX_DOT_DIAMETER * max(grey.shape)) | 1
    # A closing finds the paper's level even where a marker or a leaf lies close to the dot.
    paper = cv2.morphologyEx(cv2.blur(grey, (5, 5)), cv2.MORPH_CLOSE, np.ones((window, window), np.uint8))
    discs: list[tuple[Points, int]] = []
    for brightness in _MAX_DOT_BRIGHTNESSES:
        for inside in _compact_blobs(
            cv2.compare(grey, cv2.convertScaleAbs(paper, alpha=brightness), cv2.CMP_LT), window
        ):
            centre = inside.mean(axis=0)
            if all(norm(centre - other) ** 2 > count for other, count in discs) and _is_dot(grey, inside):
                discs.append((centre, len(inside)))
    discs = sorted(discs, key=lambda disc: -disc[1])[:_MAX_CANDIDATE_DOTS]
    zoom = np.array(view.pixels.shape[1::-1]) / grey.shape[::-1]
    centres = np.reshape([centre for centre, _ in discs], (-1, 2))
    return (centres + 0.5) * zoom - 0.5, np.array([count for _, count in discs])


def _compact_blobs(mask: Pixels, longest_px: int) -> Iterator[Points]:
    """The pixels of each of the largest components that fill half of their boxes."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    counts, boxes = stats[:, cv2.CC_STAT_AREA], stats[:, 2:4]
    is_compact = (counts >= _MIN_DOT_PX) & (boxes.max(axis=1) < longest_px) & (2 * counts > boxes.prod(axis=1))
    for label in sorted(np.flatnonzero(is_compact), key=lambda label: -counts[label])[:_MAX_BLOBS]:
        left, top, width, height, _ = stats[label]
        yield np.argwhere(labels[top : top + height, left : left + width] == label)[:, ::-1] + (left, top)


def _is_dot(grey: Pixels, inside: Points) -> bool:
    variances, directions = np.linalg.eigh(np.cov(inside.T, bias=True) + np.eye(2) / 12)
    radii = 2 * np.sqrt(variances)
    if len(inside) < _MIN_FILL * np.pi * radii.prod() or radii[1] > _MAX_ELONGATION * radii[0]:
        return False
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    ring = inside.mean(axis=0) + np.column_stack([np.cos(angles), np.sin(angles)]) * (1.25 * radii + 2) @ directions.T
    x, y = ring.round().astype(int).clip(0, np.array(grey.shape[::-1]) - 1).T
    low, high = np.sort(grey[y, x].astype(float))[[6, -3]]
    contrast = high - np.median(grey[inside[:, 1], inside[:, 0]])
    return bool(contrast > _MIN_CONTRAST and high - low < _MAX_SURROUND_RANGE * contrast)
