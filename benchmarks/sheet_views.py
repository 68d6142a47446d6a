"""Seeded photographs of a sheet of known geometry, from a pinhole camera, for checking the scales that it can give."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafkey.drawn.painting import paint
from leafkey.drawn.shapes import LeafForm, construct
from leafkey.geometry.outline import area, project
from leafkey.imaging.rectangle import upright_corners

SHEET_CM, MARKERS_CM, DOTS_CM = (21.0, 29.7), (17.0, 25.5), 15.0
PX_PER_CM = 36
# The canvas has this much room round the sheet, for a board, fingers and overhanging leaves.
_ROOM_CM = 5
DICTIONARIES = ("4X4_50", "5X5_250", "6X6_250", "7X7_100", "ARUCO_ORIGINAL", "APRILTAG_16h5", "APRILTAG_36h11")
HAZARDS = ("none", "finger", "clipboard", "leaf over the edge", "shadow", "pale table", "ruler", "cut off")


@dataclass(frozen=True)
class SheetView:
    pixels: np.ndarray
    homography: np.ndarray
    """From cm on the sheet to the picture's pixels."""
    leaf_area_cm2: float
    leaf_length_cm: float

    def errors(self, scale):
        """The largest relative error in the area of a 6 cm square near any corner of the sheet, and in its sides."""
        squares = upright_corners((6, 6)) + upright_corners(np.subtract(SHEET_CM, 10))[:, None] + 2
        seen = scale.flatten(project(squares, self.homography)) / scale.px_per_cm
        sides = np.linalg.norm(seen - np.roll(seen, 1, axis=1), axis=2)
        return max(abs(area(one) / 36 - 1) for one in seen), np.abs(sides / 6 - 1).max()


def sheet_view(seed, tilt_degrees, hazard="none", background=None, printed=True, sheet_cm=SHEET_CM, size=(1200, 1600)):
    """An A4 sheet with a leaf, and with `printed` also four markers and four dots, over a photo or mottled soil."""
    rng = np.random.default_rng(seed)
    canvas, leaf = _from_above(rng, hazard, printed, sheet_cm)
    homography = _camera(rng, tilt_degrees, size, sheet_cm, is_cut_off=hazard == "cut off")
    to_cm = np.array([[1 / PX_PER_CM, 0, -_ROOM_CM], [0, 1 / PX_PER_CM, -_ROOM_CM], [0, 0, 1]])
    seen = cv2.warpPerspective(canvas, homography @ to_cm, size).astype(np.float32)
    if hazard == "pale table":
        background = np.full((2, 2, 3), rng.uniform(200, 222) + rng.uniform(-6, 6, 3))
    elif background is None:
        background = rng.uniform(0.4, 1.6, (120, 90, 1)) * (85, 75, 45)
    picture = seen[..., :3] + (1 - seen[..., 3:] / 255) * cv2.resize(background.astype(np.float32), size)
    picture *= _light(rng, size, has_shadow=hazard == "shadow")
    picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 1.5))
    picture += 2 * rng.standard_normal((*size[::-1], 1), np.float32)
    jpeg = cv2.imencode(".jpg", picture.clip(0, 255).astype(np.uint8), (cv2.IMWRITE_JPEG_QUALITY, rng.integers(60, 92)))
    length = np.linalg.norm(leaf.apex - leaf.base) / PX_PER_CM
    return SheetView(cv2.imdecode(jpeg[1], cv2.IMREAD_COLOR), homography, area(leaf.blades[0]) / PX_PER_CM**2, length)


def _px(cm):
    return np.round((np.asarray(cm) + _ROOM_CM) * PX_PER_CM).astype(int)


def _upright_leaf(base_cm, length_cm):
    return construct(LeafForm()).placed(_px(base_cm).astype(float), _px(base_cm - (0, length_cm)).astype(float))


def _from_above(rng, hazard, printed, sheet_cm):
    """An RGBA picture, with pixel centres at whole multiples of 1 / PX_PER_CM, and its main leaf."""
    sheet, shape = np.array(sheet_cm), tuple(_px(np.add(sheet_cm, _ROOM_CM))[::-1])
    canvas, centre = np.zeros((*shape, 4), np.uint8), sheet / 2

    def box(low, high, colour):
        (left, top), (right, bottom) = _px(low), _px(high)
        canvas[top:bottom, left:right] = (*colour, 255)

    if hazard == "clipboard":
        box(-rng.uniform(0.6, 1.6, 2) - (0, 1), sheet + rng.uniform(0.6, 1.6, 2), rng.uniform(20, 170, 3))
    box((0, 0), sheet, (236, 236, 238))
    if printed:
        dictionary = cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{rng.choice(DICTIONARIES)}"))
        ids = rng.choice(len(dictionary.bytesList), 4, replace=False)
        for number, (x, y) in zip(
            ids, _px(centre + upright_corners(MARKERS_CM) - np.divide(MARKERS_CM, 2)), strict=True
        ):
            marker = np.rot90(cv2.aruco.generateImageMarker(dictionary, int(number), 73), rng.integers(4))
            canvas[y - 36 : y + 37, x - 36 : x + 37, :3] = marker.clip(30, 236)[..., None]
        for dot in _px(centre + DOTS_CM * (upright_corners((1, 1)) - 0.5)):
            cv2.circle(canvas, dot.tolist(), 9, (30, 30, 30, 255), -1, cv2.LINE_AA)
    leaves = [_upright_leaf(centre + np.array([0, 5]), 11)]
    if hazard == "leaf over the edge":
        leaves.append(_upright_leaf(np.array([sheet[0] + rng.uniform(-0.5, 1), centre[1] + 5]), 10))
    painted = paint(leaves, shape, background=(236, 236, 238))
    is_leaf = cv2.dilate((painted[..., 2] < 200).view(np.uint8), np.ones((3, 3))).view(bool)
    canvas[is_leaf] = np.column_stack([painted[is_leaf], np.full(is_leaf.sum(), 255)])
    if hazard == "clipboard":
        box((centre[0] - 5, -1.5), (centre[0] + 5, 1.5), (150, 150, 155))
    if hazard == "ruler":
        box((top := rng.uniform(3.2, 4), -0.5), (top + 2.5, 30.5), (200, 175, 120))
    if hazard == "finger":
        for tip in (np.zeros(2), np.array([0, rng.uniform(8, 20)])):
            cv2.line(canvas, _px(tip).tolist(), _px(tip - (4, 2)).tolist(), (205, 150, 125, 255), 2 * PX_PER_CM)
    return canvas, leaves[0]


def _camera(rng, tilt_degrees, size, sheet_cm, is_cut_off):
    """The homography of a camera that is tilted about any axis, with the sheet filling half to most of the frame."""
    focal = rng.uniform(0.7, 1.4) * max(size)
    azimuth, roll = rng.uniform(0, 2 * np.pi), rng.normal(0, 0.2) + rng.integers(4) * np.pi / 2
    tilt = cv2.Rodrigues(np.radians(tilt_degrees) * np.array([np.cos(azimuth), np.sin(azimuth), 0]))[0]
    rotation = tilt @ cv2.Rodrigues(np.array([0, 0, roll]))[0]
    camera = np.array([[focal, 0, size[0] / 2], [0, focal, size[1] / 2], [0, 0, 1]])
    aim, filled = np.divide(sheet_cm, 2) + rng.normal(0, 1.5, 2), 1.7 if is_cut_off else rng.uniform(0.65, 0.97)
    for distance in np.geomspace(20, 300, 200):
        homography = camera @ np.column_stack([rotation[:, :2], (0, 0, distance) - rotation[:, :2] @ aim])
        if np.abs(2 * project(upright_corners(sheet_cm), homography) / size - 1).max() < filled:
            break
    return homography


def _light(rng, size, has_shadow):
    """Uneven and tinted; with `has_shadow`, dappled and crossed by a straight shadow."""
    light = cv2.resize(rng.uniform(0.75, 1.05, (3, 3)), (300, 400), interpolation=cv2.INTER_CUBIC)
    if has_shadow:
        dapples = cv2.resize(rng.normal(size=(9, 7)), (300, 400), interpolation=cv2.INTER_CUBIC) > 0.6
        y, x = np.mgrid[-200:200, -150:150]
        angle = rng.uniform(0, 2 * np.pi)
        shade = dapples | (x * np.cos(angle) + y * np.sin(angle) > rng.uniform(0, 90))
        light *= 1 - rng.uniform(0.3, 0.55) * cv2.GaussianBlur(shade.astype(float), (0, 0), rng.uniform(0.7, 3))
    return cv2.resize(light.astype(np.float32), size)[..., None] * rng.uniform(0.92, 1, 3).astype(np.float32)
