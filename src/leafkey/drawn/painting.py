"""Render synthetic leaves as a scanner or a camera would show them."""

from collections.abc import Sequence
from typing import TypeAlias

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels, Points
from leafkey.drawn.shapes import LeafForm, LeafGeometry, construct
from leafkey.geometry.raster import cover

Colour: TypeAlias = tuple[int, int, int]
LEAF_GREEN: Colour = (62, 112, 48)
PAPER: Colour = (246, 245, 240)


def lay_out(
    form: LeafForm | LeafGeometry, length_px: float = 600, degrees: float = 0
) -> tuple[LeafGeometry, tuple[int, int]]:
    """A leaf rotated clockwise from upright and centred in an image, and that image's (height, width)."""
    turn = np.radians(degrees)
    axis = length_px * np.array([np.sin(turn), -np.cos(turn)])
    leaf = form if isinstance(form, LeafGeometry) else construct(form)
    upright = leaf.placed(np.zeros(2), axis)
    points = np.concatenate([*upright.blades, *upright.stalks])
    margin = 0.15 * length_px
    base = margin - points.min(axis=0)
    width, height = (np.ptp(points, axis=0) + 2 * margin).astype(int)
    return leaf.placed(base, base + axis), (height, width)


def paint(
    leaves: Sequence[LeafGeometry],
    shape: tuple[int, int],
    *,
    colour: Colour = LEAF_GREEN,
    background: Colour = PAPER,
    shadow: float = 0.0,
    eaten: Sequence[Points] = (),
) -> Pixels:
    """Render leaves on a plain background, without the `eaten` polygons.

    `shadow` is the strength of the cast shadow, such as 0.3, and also of a lighting gradient across the background.
    """
    fineness = int(np.clip(6000 // max(shape), 2, 8))
    tissue = cover([part for leaf in leaves for part in (*leaf.blades, *leaf.stalks)], shape, eaten, fineness)
    size = max((float(np.hypot(*(leaf.apex - leaf.base))) for leaf in leaves), default=100)
    backdrop = np.full((*shape, 3), background, np.float32)
    if shadow:
        offset = round(0.015 * size)
        cast = cv2.GaussianBlur(np.roll(tissue, (offset, offset), axis=(0, 1)), (0, 0), 0.015 * size)
        backdrop *= ((1 - shadow * cast) * np.linspace(1, 1 - shadow, shape[1], dtype=np.float32))[..., None]
    blade = np.array(colour, np.float32) * _texture(leaves, shape, size)[..., None]
    return np.asarray((backdrop + (blade - backdrop) * tissue[..., None] + 0.5).clip(0, 255).astype(np.uint8))


def _texture(leaves: Sequence[LeafGeometry], shape: tuple[int, int], size: float) -> Floats:
    veins = np.zeros(shape, np.uint8)
    lines = [np.round(vein * 16).astype(np.int32) for leaf in leaves for vein in leaf.veins]
    cv2.polylines(veins, lines, False, (255,), max(1, round(size / 260)), cv2.LINE_AA, 4)
    mottle = np.random.default_rng(0).normal(1, 0.04, (12, 12)).astype(np.float32)
    return np.asarray(cv2.resize(mottle, shape[::-1], interpolation=cv2.INTER_CUBIC) + veins * np.float32(0.3 / 255))
