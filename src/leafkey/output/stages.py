"""Illustrations of the processing steps of the two papers' methods."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafkey.arrays import Pixels
from leafkey.geometry.outline import from_frame
from leafkey.geometry.raster import shrink
from leafkey.output.overlay import APEX, BASE, LOBE_TIP, OUTLINE, canvas_around
from leafkey.papers.cerutti.analysis import analysed
from leafkey.papers.cerutti.contour_parts import Part
from leafkey.papers.cerutti.scale_space import K_MIN, SCALES, VERTICES
from leafkey.papers.hamid import aligned_blade
from leafkey.reading.reading import Reading

_PART_COLOURS = {
    Part.LEFT_MARGIN: OUTLINE,
    Part.RIGHT_MARGIN: (170, 235, 0),
    Part.BASE: BASE,
    Part.APEX: APEX,
    Part.LOBE_TIP: LOBE_TIP,
}
_SIDE_PX = 640
_CONVEX, _CONCAVE = np.array([232, 110, 20]), np.array([30, 100, 210])
_QUARTER_GREENS = np.array([(44, 98, 62), (92, 148, 96), (146, 190, 134), (198, 222, 178)], np.uint8)
_ROW_PX = 20


@dataclass(frozen=True, eq=False)
class Step:
    title: str
    text: str
    picture: Pixels | None = None


def scale_space_picture(reading: Reading) -> Pixels:
    """Curvature round the outline (across) and at growing scale (upward), with the chains of dominant points.

    Rings mark terminal points, filled where matched across the midvein. The strip below shows the contour parts.
    """
    structures = analysed(reading).structures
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
    strip = np.array([_PART_COLOURS[part] for part in Part], np.uint8)[structures.parts]
    return np.concatenate([picture, np.repeat(strip[None], _ROW_PX, axis=0)])


def paper_views(reading: Reading) -> dict[str, Step]:
    aligned = shrink(aligned_blade(reading) * np.uint8(255), _SIDE_PX) > 127
    rows, columns = np.indices(aligned.shape)
    quarters = _QUARTER_GREENS[columns * 4 // aligned.shape[1]]
    quarters[np.diff(rows * 4 // aligned.shape[0], axis=0, prepend=0) > 0] = 255
    return {
        "alignment": Step(
            "Laid level",
            "The leaf's longest direction is laid level, with the heavier half to the left.",
            np.where(aligned[..., None], _QUARTER_GREENS[0], np.uint8(255)),
        ),
        "quartiles": Step(
            "Cut into quarters",
            "It is cut into quarters both ways. Comparing neighbours shows where the blade is broad.",
            np.where(aligned[..., None], quarters, np.uint8(255)),
        ),
        "parts": Step(
            "The parts of the outline",
            "A fitted polygon marks off the base (blue), apex (red), lobe tips (brown) and each margin (green).",
            _parts_picture(reading),
        ),
        "scale_space": Step(
            "The teeth, from fine to coarse",
            "The outline runs from left to right, and is smoothed more toward the top. Each tooth is an orange streak "
            "and each sinus a blue one; the larger it is, the higher it reaches.",
            scale_space_picture(reading),
        ),
    }


def _parts_picture(reading: Reading) -> Pixels:
    canvas, analysis, leaf = canvas_around(reading, _SIDE_PX), analysed(reading), reading.leaf
    canvas.pixels = 255 - (255 - canvas.pixels) // 4
    *polygons, outline = (
        reading.scale.unflatten(from_frame(line, leaf.base, leaf.apex))
        for line in (*analysis.polygon.polygons, analysis.structures.outline)
    )
    for polygon in polygons:
        canvas.line(polygon, (60, 60, 60), closed=True)
    parts = analysis.structures.parts
    for run in np.split(np.arange(len(parts)), 1 + np.flatnonzero(np.diff(parts))):
        canvas.line(outline[np.append(run, (run[-1] + 1) % len(parts))], _PART_COLOURS[parts[run[0]]], size=3)
    return np.asarray(canvas.pixels)
