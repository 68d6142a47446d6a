"""Synthetic example leaves, realistic enough for the model to identify."""

from dataclasses import dataclass, replace
from itertools import pairwise

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels
from leafkey.drawn.painting import Colour, lay_out, paint
from leafkey.drawn.shapes import LeafForm, LeafGeometry, construct
from leafkey.geometry.outline import from_frame, resample_path, smooth_path
from leafkey.geometry.raster import cover

_LENGTH_PX = 560


@dataclass(frozen=True)
class Example:
    form: LeafForm
    colour: Colour
    margin: tuple[tuple[float, float], ...] = ()
    """Control points of one side, in per cent of the midvein's length. If empty, the side comes from `form`."""
    veins: tuple[tuple[float, float, float], ...] = ()
    """For each side vein: the x at which it leaves the midvein, then the x and y of its end."""
    rounding: float = 12


EXAMPLES = {
    "birch": Example(
        LeafForm(teeth=13, tooth_form="doubly_serrate", tooth_height=0.017, petiole=0.36, petiole_width=0.012),
        (60, 96, 40),
        ((4, 24), (16, 38), (28, 35), (52, 22), (69, 10), (85, 3)),
        ((3, 19, 35), (12, 36, 32), (25, 50, 24), (38, 61, 17), (51, 71, 11), (63, 78, 7)),
    ),
    "oak": Example(
        LeafForm(petiole=0.06),
        (62, 100, 48),
        (
            (-3, 4), (0, 9), (8, 6), (14, 14), (23, 19), (27, 15), (24, 4), (34, 18), (45, 26), (50, 21), (42, 8),
            (54, 23), (68, 32), (74, 25), (63, 9), (76, 21), (87, 23), (90, 15), (81, 6), (93, 11), (101, 6),
        ),
        ((3, 2, 7), (10, 22, 13), (25, 45, 23), (44, 68, 28), (65, 86, 19), (80, 94, 8)),
        rounding=5,
    ),
    "sweetgum": Example(LeafForm(palmate_lobes=5, teeth=12, tooth_height=0.008, petiole=0.7), (62, 104, 48)),
    "lime": Example(
        LeafForm(teeth=40, tooth_height=0.015, petiole=0.55, petiole_width=0.016, lopsided=0.15),
        (72, 108, 58),
        ((-10, 10), (-12, 28), (2, 47), (27, 55), (55, 46), (75, 26), (84, 6), (90, 2)),
        ((0, -6, 30), (0, 18, 50), (0, 56, 42), (30, 69, 30), (48, 77, 19), (63, 82, 9)),
    ),
}  # fmt: skip


def example(name: str) -> Pixels:
    """One of `EXAMPLES`, as if photographed on paper."""
    chosen, rng = EXAMPLES[name], np.random.default_rng(0)
    leaf, shape = lay_out(_geometry(chosen), _LENGTH_PX, 14)
    picture = paint([replace(leaf, veins=())], shape, colour=chosen.colour, shadow=0.1)
    light = _venation(leaf, shape, rng)[..., None] ** np.array([1.3, 1, 1.1]) - 1
    return np.asarray((picture * (1 + light * cover(leaf.blades, shape, fineness=2)[..., None])).clip(0, 255), np.uint8)


def _geometry(chosen: Example) -> LeafGeometry:
    if not chosen.margin:
        return construct(chosen.form)
    side = smooth_path(resample_path(np.array([(0, 0), *chosen.margin, (100, 0)]) / 100, 400), chosen.rounding)
    t = np.linspace(0, 1, 20)
    arch = np.column_stack([t, 0.22 * t * (1 - t)])
    laterals = [from_frame(arch, np.array([start, 0]), np.array(end)) / 100 for start, *end in chosen.veins]
    midvein = np.outer(t, [0.97, 0])
    return replace(construct(chosen.form, side), veins=(midvein, *laterals, *(vein * [1, -1] for vein in laterals)))


def _venation(leaf: LeafGeometry, shape: tuple[int, int], rng: np.random.Generator) -> Floats:
    """A brightness factor for each pixel: pale tapering veins, a fine vein network, and shading of the tissue."""
    veins = np.zeros(shape, np.uint8)
    for vein in leaf.veins:
        stoutness = 3.2 * np.hypot(*(vein[-1] - vein[0])) / _LENGTH_PX
        for number, (start, end) in enumerate(pairwise(np.round(16 * vein).astype(int).tolist())):
            width = 0.7 + stoutness * (1 - number / len(vein))
            cv2.line(veins, start, end, (255 * min(width / 2, 1),), max(round(width), 1), cv2.LINE_AA, 4)
    apart = cv2.distanceTransform((veins < 60).view(np.uint8), cv2.DIST_L2, 3)
    nets = [_vein_network(shape, spacing, rng) for spacing in (26, 8)]
    height = np.sqrt(apart.clip(0, 40)) - 1.2 * cv2.GaussianBlur(nets[0], (0, 0), 3)
    slope = cv2.Sobel(cv2.GaussianBlur(height, (0, 0), 2), cv2.CV_32F, 1, 0) / 8
    grain = cv2.GaussianBlur(rng.normal(0, 0.08, shape).astype(np.float32), (0, 0), 1)
    return np.asarray(np.exp(0.3 * veins / 255 + 0.1 * nets[0] + 0.06 * nets[1] + 0.35 * slope + grain))


def _vein_network(shape: tuple[int, int], spacing: int, rng: np.random.Generator) -> Floats:
    """A vein network: the boundaries of the Voronoi cells of random points."""
    bare = rng.random(shape) > 1 / spacing**2
    cells = cv2.distanceTransformWithLabels(bare.view(np.uint8), cv2.DIST_L2, 5)[1].astype(np.float32)
    walls = cv2.morphologyEx(cells, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0
    return cv2.GaussianBlur(walls.astype(np.float32), (0, 0), 0.6)
