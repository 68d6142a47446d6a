"""Pictures of the steps by which a leaf was read."""

import cv2
import numpy as np

from leafkey.arrays import Pixels
from leafkey.geometry.outline import from_frame
from leafkey.geometry.raster import cover, shrink
from leafkey.output.overlay import PART_COLOURS, Canvas, draw_parts, leaf_mask
from leafkey.papers.cerutti.contour_parts import Part
from leafkey.papers.cerutti.scale_space import K_MIN, SCALES, VERTICES
from leafkey.papers.hamid import align
from leafkey.reading.description import Description
from leafkey.traits.measurement import Measurement

_SIDE_PX = 640
_CONVEX, _CONCAVE = np.array([232, 110, 20]), np.array([30, 100, 210])
_QUARTER_GREENS = np.array([(44, 98, 62), (92, 148, 96), (146, 190, 134), (198, 222, 178)], np.uint8)
_ROW_PX = 20


def scale_space_picture(described: Description) -> Pixels:
    """Curvature round the outline (across) and at growing scale (upward), with the chains of dominant points.

    Rings mark terminal points, filled where matched across the midvein. The strip below shows the contour parts.
    """
    structures = described.structures
    space = structures.space
    strength = np.tanh(np.abs(space.curvature) / (4 * K_MIN))[..., None]
    heat = 255 + strength * (np.where(space.curvature[..., None] > 0, _CONVEX, _CONCAVE) - 255)
    picture = cv2.resize(heat[::-1].astype(np.uint8), (VERTICES, _ROW_PX * len(SCALES)), interpolation=cv2.INTER_LINEAR)
    for level, vertices in enumerate(space.dominant):
        top = (len(SCALES) - 1 - level) * _ROW_PX
        picture[top : top + _ROW_PX, vertices] = 40
    for vertex, scale, matched in zip(space.vertex, space.scale, structures.matched, strict=True):
        centre = int(vertex), (len(SCALES) - 1 - int(np.searchsorted(SCALES, scale))) * _ROW_PX + 4
        cv2.circle(picture, centre, 4, (20, 20, 20), -1 if matched else 1, cv2.LINE_AA)
    strip = np.array([PART_COLOURS[part] for part in Part], np.uint8)[structures.parts]
    return np.concatenate([picture, np.repeat(strip[None], _ROW_PX, axis=0)])


def stage_pictures(pixels: Pixels, measured: Measurement) -> dict[str, Pixels]:
    """Mask, alignment, quartiles, contour parts and scale space, by name."""
    described, leaf = measured.description, measured.description.leaf
    blade = (leaf.blade - leaf.blade.min(axis=0)) * _SIDE_PX / leaf.size + 2
    aligned = align(cover([blade], (_SIDE_PX + 5,) * 2, fineness=1) > 0.5).mask
    rows, columns = np.indices(aligned.shape)
    quarters = _QUARTER_GREENS[columns * 4 // aligned.shape[1]]
    quarters[np.diff(rows * 4 // aligned.shape[0], axis=0, prepend=0) > 0] = 255

    canvas = Canvas(255 - (255 - shrink(pixels, 4 * _SIDE_PX)) // 4, _SIDE_PX)
    canvas.zoom = _SIDE_PX / max(pixels.shape[:2])
    if described.has_blade_terms:
        for polygon in described.polygon.polygons:
            canvas.line(measured.in_image(from_frame(polygon, leaf.base, leaf.apex)), (60, 60, 60), closed=True)
    draw_parts(canvas, measured, weight=3)
    return {
        "mask": 255 - shrink(leaf_mask(pixels.shape, [measured]), _SIDE_PX),
        "alignment": np.where(aligned[..., None], _QUARTER_GREENS[0], np.uint8(255)),
        "quartiles": np.where(aligned[..., None], quarters, np.uint8(255)),
        "parts": canvas.pixels,
        "scale_space": scale_space_picture(described),
    }
