"""Find four dark dots that mark the corners of a square."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels, Points
from leafkey.errors import ScaleError
from leafkey.geometry.outline import area, hull, norm, project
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
_MIN_FILL, _MAX_ELONGATION = 0.75, 3.2
# The same limits for a clean dot, seen from above.
_CLEAN_FILL, _CLEAN_ELONGATION = 0.93, 1.45
# How much the paper usually changes from one point around a dot to the next, as a share of the dot's contrast.
# Grass and soil change more, and the edge of a shadow changes in only two places.
_MAX_ROUGHNESS = 0.12
_MAX_BLOBS, _MAX_CANDIDATE_DOTS = 100, 12
# The most that the channels of a black dot differ, as shares of the paper's.
_MAX_BLACK_CHROMA = 0.1
# Dots may be drawn by hand, so they differ in area by up to this factor, and their square is less exact than paper.
_MAX_AREA_RATIO, _SHAPE_SD = 2.5, 0.05


@dataclass(frozen=True, eq=False)
class _Blob:
    centre: Points
    area_px: int
    axes: Points
    """The semi-axes of the ellipse with the same second moments, as rows; the shorter first."""

    @classmethod
    def of(cls, pixels: Points) -> "_Blob":
        variances, directions = np.linalg.eigh(np.cov(pixels.T, bias=True) + np.eye(2) / 12)
        return cls(pixels.mean(axis=0), len(pixels), (2 * np.sqrt(variances) * directions).T)

    @property
    def fill(self) -> float:
        return float(self.area_px / (np.pi * norm(self.axes).prod()))

    def from_above(self, homography: Floats) -> tuple[float, bool]:
        """Its area under the homography, and whether it is then a clean disc."""
        axes = project(self.centre + self.axes, homography) - project(self.centre, homography)
        longer, shorter = np.linalg.svd(axes, compute_uv=False)
        return self.fill * longer * shorter, self.fill > _CLEAN_FILL and longer < _CLEAN_ELONGATION * shorter


def square_of_dots(view: View) -> Points:
    """The centres of the four dots that, seen from above, are most alike and best form a square; clockwise."""
    grey = _brightest_channel(view)
    squares = []
    for four in combinations(_dark_discs(grey), 4):
        corners = hull(np.array([dot.centre for dot in four]))
        if len(corners) < 4:
            continue
        homography = homography_between(corners, upright_corners((1, 1)))
        areas, is_clean = zip(*(dot.from_above(homography) for dot in four), strict=True)
        # Glare or a leaf may spoil one dot.
        if sum(is_clean) >= 3 and max(areas) < _MAX_AREA_RATIO * min(areas):
            misfit = camera_misfit(corners, (1, 1), grey.shape, _SHAPE_SD)
            if misfit < MAX_MISFIT:
                squares.append((area(corners) ** 2 * min(areas) ** 2 / max(areas) * np.exp(-misfit / 4), corners))
    if not squares:
        raise ScaleError("four dots in a square were not found; keep all four in the frame and clear of the leaf")
    zoom = np.array(view.pixels.shape[1::-1]) / grey.shape[::-1]
    return np.asarray((max(squares, key=lambda square: square[0])[1] + 0.5) * zoom - 0.5)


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


def _brightest_channel(view: View) -> Pixels:
    """A dot is dark in all three channels, and a green leaf disc is less so."""
    red, green, blue = cv2.split(view.reduced(_SIDE_PX))
    return cv2.GaussianBlur(cv2.max(cv2.max(red, green), blue), (0, 0), 0.6)


def _dark_discs(grey: Pixels) -> list[_Blob]:
    window = round(_MAX_DOT_DIAMETER * max(grey.shape)) | 1
    # A closing finds the paper's level even where a marker or a leaf lies close to the dot.
    paper = cv2.morphologyEx(cv2.blur(grey, (5, 5)), cv2.MORPH_CLOSE, np.ones((window, window), np.uint8))
    blobs = [blob for brightness in _MAX_DOT_BRIGHTNESSES for blob in _dark_blobs(grey, paper, brightness, window)]
    discs: list[_Blob] = []
    for _, blob in sorted(blobs, key=lambda one: -one[0]):
        if _is_dot(grey, blob) and all(norm(blob.centre - other.centre) ** 2 > other.area_px for other in discs):
            discs.append(blob)
    return discs[:_MAX_CANDIDATE_DOTS]


def _dark_blobs(grey: Pixels, paper: Pixels, brightness: float, longest_px: int) -> Iterator[tuple[float, _Blob]]:
    """The most prominent compact components that are darker than this, each with its prominence."""
    is_dark = cv2.compare(grey, cv2.convertScaleAbs(paper, alpha=brightness), cv2.CMP_LT)
    _, labels, stats, centres = cv2.connectedComponentsWithStats(is_dark)
    counts, boxes = stats[:, cv2.CC_STAT_AREA], stats[:, 2:4]
    kept = np.flatnonzero((counts >= _MIN_DOT_PX) & (boxes.max(axis=1) < longest_px) & (2 * counts > boxes.prod(1)))
    x, y = centres[kept].round().astype(int).T
    # Contrast counts for more than size, since soil and grass have many larger dark patches.
    prominence = (paper[y, x].astype(float) - grey[y, x]) * counts[kept] ** 0.25
    for at in np.argsort(-prominence)[:_MAX_BLOBS]:
        left, top, width, height, _ = stats[kept[at]]
        inside = np.argwhere(labels[top : top + height, left : left + width] == kept[at])
        yield prominence[at], _Blob.of(inside[:, ::-1] + (left, top))


def _is_dot(grey: Pixels, blob: _Blob) -> bool:
    radii = norm(blob.axes)
    if blob.fill < _MIN_FILL or radii[1] > _MAX_ELONGATION * radii[0]:
        return False
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    rings = blob.centre + np.array([circle / 2, circle * (1.25 + 2 / radii)]) @ blob.axes
    x, y = rings.round().astype(int).clip(0, np.array(grey.shape[::-1]) - 1).transpose(2, 0, 1)
    inside, around = grey[y, x].astype(float)
    contrast = np.sort(around)[len(around) // 4] - np.median(inside)
    roughness = np.sort(np.abs(around - np.roll(around, 1)))[len(around) * 2 // 3]
    return bool(contrast > _MIN_CONTRAST and roughness < _MAX_ROUGHNESS * contrast)
