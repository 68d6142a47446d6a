"""Lay sheets of paper, boards, clipboards and hand-held cards over a scene's background."""

import cv2
import numpy as np

from leafkey.arrays import Pixels, Points
from leafkey.geometry.outline import hull, project, resample, smooth
from scripts.networks import clutter
from scripts.networks.noise import apply_gain, blob, fixed_point, log_uniform, noise, pick
from scripts.networks.scene import Scene
from scripts.networks.surfaces import card, ink_colour, paper, random_surface

_UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)


def add_loose_paper(scene: Scene) -> None:
    """A sheet that fills most of the frame, and may reach beyond it or be a torn patch."""
    rng = scene.rng
    insets = rng.uniform(-0.12, 0.22, (2, 2)) if rng.random() < 0.7 else rng.uniform(-0.03, 0.04, (2, 2))
    corners = _rectangle((insets * [[1], [-1]] + [[0], [1]]) * scene.size)
    corners += rng.normal(0, 0.03 * rng.random() ** 2 * scene.side, (4, 2))
    if rng.random() < 0.12:
        corners = smooth(resample(hull(blob(rng, np.zeros(2), 1, 0.15)), 60), rng.uniform(0.3, 2))
        corners = (corners * 0.55 + 0.5) * scene.size
    scene.add_sheet(corners, pick(rng, [paper, paper, random_surface])(rng, scene.shape))


def add_board(scene: Scene, around: Points | None = None) -> None:
    """A board, clipboard or card in perspective, with a frame or markers. It holds the box `around`, if given."""
    rng = scene.rng
    if around is None:
        size = scene.size * np.sqrt(rng.uniform(0.16, 1.15, 2)) * rng.uniform(0.8, 1)
        low = (scene.size - size) * rng.uniform(-0.1, 1.1, 2)
        box = np.array([low, low + size])
    else:
        box = around + rng.uniform(0.04, 0.5, (2, 2)) * np.ptp(around, axis=0).max() * [[-1], [1]]
    corners = _rectangle(box) + rng.normal(0, 0.05 * rng.random(), (4, 2)) * (box[1] - box[0])
    corners = project(corners, cv2.getRotationMatrix2D(tuple(box.mean(axis=0)), rng.normal(0, 4), 1))
    to_scene = cv2.getPerspectiveTransform(_UNIT_SQUARE.astype(np.float32), corners.astype(np.float32))
    if rng.random() < 0.3:
        backing = _rectangle(np.array([-rng.uniform(0, 0.07, 2), 1 + rng.uniform(0, 0.07, 2)]))
        scene.add_sheet(project(backing, to_scene), card(rng, scene.shape))
    surface = pick(rng, [paper, _dirty_board, card, random_surface], [6, 3, 1, 1])(rng, scene.shape)
    inset = rng.uniform(0.04, 0.14)
    frame = project(_rectangle(np.array([[inset] * 2, [1 - inset] * 2])), to_scene)
    if rng.random() < 0.35:
        cv2.polylines(surface, [fixed_point(frame)], True, ink_colour(rng).tolist(), pick(rng, [1, 1, 2]), 16, 4)
    scene.add_sheet(smooth(resample(corners, 200), 1.2) if rng.random() < 0.3 else corners, surface)
    scene.bounds = np.sort(corners, axis=0)[1:3].clip(0, scene.size)
    if rng.random() < 0.3:
        colour, alpha = clutter.marker(rng, int(np.ptp(corners, axis=0).max()))
        for corner in frame:
            scene.paste(colour, alpha, corner - len(alpha) / 2, is_leaf=False)


def _rectangle(box: Points) -> Points:
    return np.asarray(box[0] + _UNIT_SQUARE * (box[1] - box[0]))


def _dirty_board(rng: np.random.Generator, shape: tuple[int, ...]) -> Pixels:
    stains = rng.uniform(0.01, 0.05) * noise(rng, shape, log_uniform(rng, 2, 8))
    stains += rng.uniform(0.01, 0.07) * noise(rng, shape, log_uniform(rng, 15, 90))
    return apply_gain(paper(rng, shape), rng.uniform(0.5, 0.95) * np.exp(stains[..., None] * [0.7, 1, 1.4]))
