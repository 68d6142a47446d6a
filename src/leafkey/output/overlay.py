"""Draw what was measured on the image it was measured in."""

from collections.abc import Sequence

import cv2
import numpy as np

from leafkey.arrays import Pixels, Points
from leafkey.geometry.outline import centroid, from_frame
from leafkey.geometry.raster import cover, shrink
from leafkey.papers.cerutti.contour_parts import Part
from leafkey.traits.measurement import Measurement

Colour = tuple[int, int, int]
PART_COLOURS: dict[int, Colour] = {
    Part.LEFT_MARGIN: (0, 220, 130),
    Part.RIGHT_MARGIN: (170, 235, 0),
    Part.BASE: (30, 110, 255),
    Part.APEX: (255, 40, 40),
    Part.LOBE_TIP: (190, 110, 30),
}
PETIOLE, HOLE, AXIS = (255, 150, 0), (0, 220, 255), (255, 255, 255)
TOOTH, SUBSIDIARY_TOOTH, SINUS = (255, 0, 170), (255, 170, 230), (90, 60, 255)
_BITS = 4


class Canvas:
    """Draws in the coordinates of an image on a resized copy of it."""

    def __init__(self, pixels: Pixels, long_side: int, origin: Points | None = None) -> None:
        self.origin = np.zeros(2) if origin is None else origin
        self.zoom = long_side / max(pixels.shape[:2])
        enlarged = self.zoom > 1
        self.pixels = (
            cv2.resize(pixels, None, fx=self.zoom, fy=self.zoom, interpolation=cv2.INTER_CUBIC)
            if enlarged
            else shrink(pixels, long_side).copy()
        )
        self.weight = max(1, round(long_side / 900))

    def _fixed(self, points: Points) -> Points:
        return np.asarray(np.round(((points - self.origin + 0.5) * self.zoom - 0.5) * 2**_BITS).astype(np.int32))

    def line(self, points: Points, colour: Colour, closed: bool = False, weight: int = 1) -> None:
        cv2.polylines(self.pixels, [self._fixed(points)], closed, colour, self.weight * weight, cv2.LINE_AA, _BITS)

    def dots(self, points: Points, colour: Colour, radius: float) -> None:
        for x, y in self._fixed(points.reshape(-1, 2)).tolist():
            cv2.circle(self.pixels, (x, y), round(radius * self.weight * 2**_BITS), colour, -1, cv2.LINE_AA, _BITS)

    def label(self, text: str, point: Points) -> None:
        x, y = (self._fixed(point) >> _BITS).tolist()
        self.dots(point, (20, 20, 20), 8 + 4 * len(text))
        size = 0.5 * self.weight
        (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, self.weight)
        cv2.putText(
            self.pixels,
            text,
            (x - width // 2, y + height // 3),
            cv2.FONT_HERSHEY_SIMPLEX,
            size,
            AXIS,
            self.weight,
            cv2.LINE_AA,
        )


def overlay(
    pixels: Pixels, leaves: Sequence[Measurement], long_side: int | None = None, origin: Points | None = None
) -> Pixels:
    """The image with each leaf's contour parts, petiole, holes, axis, teeth and sinuses.

    If `pixels` is a crop, `origin` is where it starts, and leaves are not numbered.
    """
    canvas = Canvas(pixels, long_side or int(np.clip(max(pixels.shape[:2]), 900, 2400)), origin)
    for measured in leaves:
        described, place = measured.description, measured.in_image
        leaf = described.leaf
        if leaf.petiole:
            canvas.line(place(leaf.petiole.outline), PETIOLE)
        for hole in leaf.holes:
            canvas.line(place(hole), HOLE, closed=True)
        canvas.line(place(np.array([leaf.base, leaf.apex])), AXIS)
        draw_parts(canvas, measured)
        for tooth in described.teeth or []:
            canvas.dots(place(leaf.blade[[tooth.lower_sinus, tooth.upper_sinus]]), SINUS, 1.5)
            canvas.dots(place(leaf.blade[tooth.tip]), TOOTH if tooth.is_primary else SUBSIDIARY_TOOTH, 2.2)
        for points, part in ((described.lobe_tips, Part.LOBE_TIP), (leaf.base, Part.BASE), (leaf.apex, Part.APEX)):
            canvas.dots(place(points), PART_COLOURS[part], 4)
        if origin is None:
            canvas.label(str(measured.number), place(centroid(leaf.blade)))
    return canvas.pixels


def draw_parts(canvas: Canvas, measured: Measurement, weight: int = 1) -> None:
    described = measured.description
    if not described.has_blade_terms:
        canvas.line(measured.in_image(described.leaf.blade), PART_COLOURS[Part.LEFT_MARGIN], True, weight)
        return
    parts = described.structures.parts
    outline = measured.in_image(from_frame(described.structures.outline, described.leaf.base, described.leaf.apex))
    for run in np.split(np.arange(len(parts)), 1 + np.flatnonzero(np.diff(parts))):
        canvas.line(outline[np.append(run, (run[-1] + 1) % len(parts))], PART_COLOURS[parts[run[0]]], weight=weight)


def leaf_mask(shape: tuple[int, ...], leaves: Sequence[Measurement]) -> Pixels:
    """White where there is blade or petiole, at the image's full size."""
    mask = np.zeros(shape[:2], np.uint8)
    for measured in leaves:
        leaf = measured.description.leaf
        solids = [measured.in_image(line) for line in (leaf.blade, *([leaf.petiole.outline] if leaf.petiole else []))]
        corners = np.concatenate(solids)
        low = np.maximum(corners.min(axis=0), 0).astype(int)
        box = mask[low[1] : int(corners[:, 1].max()) + 2, low[0] : int(corners[:, 0].max()) + 2]
        holes = [measured.in_image(hole) - low for hole in leaf.holes]
        fineness = int(np.clip(6000 // max(box.shape), 1, 4))
        # Filling counts edge pixels, so a little over half marks the true edge.
        box[cover([line - low for line in solids], box.shape, holes, fineness) > 0.6] = 255
    return mask


def close_up(pixels: Pixels, measured: Measurement, long_side: int) -> Pixels:
    """The overlay of one leaf alone, for reports."""
    leaf = measured.description.leaf
    points = measured.in_image(np.concatenate([leaf.blade, leaf.petiole.outline if leaf.petiole else leaf.blade]))
    low = np.maximum(points.min(axis=0) - 0.06 * leaf.size, 0).astype(int)
    high = (points.max(axis=0) + 0.06 * leaf.size + 2).astype(int)
    return overlay(pixels[low[1] : high[1], low[0] : high[0]], [measured], long_side, origin=low)
