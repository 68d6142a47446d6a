"""Draw a reading on its image, so that a person can check it."""

from collections.abc import Sequence

import cv2
import numpy as np

from leafkey.arrays import Pixels
from leafkey.geometry.outline import extent, unit
from leafkey.geometry.raster import cover
from leafkey.imaging.photo import Photo
from leafkey.imaging.view import View
from leafkey.output.canvas import INK, PAPER, Canvas, Colour
from leafkey.reading.reading import Page, Reading
from leafkey.terms import Flag

OUTLINE, PETIOLE, HOLE, BITE = (0, 220, 130), (255, 150, 0), (0, 220, 255), (255, 225, 0)
BASE, APEX, LOBE_TIP, LEFT_OUT = (30, 110, 255), (255, 40, 40), (190, 110, 30), (175, 95, 215)
TOOTH, SUBSIDIARY_TOOTH, SINUS = (255, 0, 170), (255, 170, 230), (90, 60, 255)
SCALE, DISCOLOURED = (230, 0, 0), (255, 90, 255)
LEGEND: tuple[tuple[str, str, Colour], ...] = (
    ("outline", "line", OUTLINE),
    ("petiole", "line", PETIOLE),
    ("midvein", "edged", PAPER),
    ("base", "square", BASE),
    ("apex", "triangle", APEX),
    ("lobe tip", "dot", LOBE_TIP),
    ("tooth", "dot", TOOTH),
    ("lesser tooth", "dot", SUBSIDIARY_TOOTH),
    ("sinus", "dot", SINUS),
    ("hole", "line", HOLE),
    ("discoloured", "line", DISCOLOURED),
    ("restored edge", "edged", BITE),
    ("scale", "dot", SCALE),
    ("left out", "box", LEFT_OUT),
)
# Marks shrink on a leaf that is drawn shorter than this many times their usual weight.
_ROOMY = 160
_MASK_STRIP_ROWS = 1024


def overlay(photo: Photo, page: Page, readings: Sequence[Reading], long_side: int | None = None) -> Pixels:
    """The whole image with its leaves numbered and what was left out boxed, above a legend."""
    canvas = Canvas.of(photo.view, long_side or int(np.clip(max(photo.pixels.shape[:2]), 900, 2400)))
    for outline in page.left_out:
        canvas.box(outline, LEFT_OUT)
    for reading in readings:
        _draw(canvas, reading)
    if readings and (marks := readings[0].scale.marks) is not None:
        canvas.dots(marks, SCALE, 1.2)
    canvas.number([(one.name, one.outline) for one in readings], page.left_out)
    return with_legend(canvas.pixels)


def close_up(reading: Reading, long_side: int) -> Pixels:
    """One leaf alone, for reports and notebooks."""
    canvas = canvas_around(reading, long_side)
    _draw(canvas, reading)
    return canvas.pixels


def canvas_around(reading: Reading, long_side: int) -> Canvas:
    whole, margin = reading.scale.unflatten(reading.leaf.whole), 0.06 * reading.leaf.size
    corners = np.array([whole.min(axis=0) - margin, whole.max(axis=0) + margin])
    homography = reading.scale.homography
    view = reading.view.transformed(None if homography is None else np.linalg.inv(homography))
    return Canvas.of(view.around(corners, 2 * long_side / extent(corners)), long_side)


def _draw(canvas: Canvas, reading: Reading) -> None:
    outline, base, apex = reading.outline, reading.base, reading.apex
    size = float(np.clip(reading.leaf.size * canvas.zoom / (_ROOMY * canvas.weight), 0.25, 1))
    if (petiole := reading.petiole_outline) is not None:
        canvas.line(petiole, PETIOLE, size=size)
    for hole in reading.hole_outlines:
        canvas.line(hole, HOLE, closed=True, size=size)
    canvas.line(outline, OUTLINE, closed=True, size=size)
    canvas.patches(reading.discoloured_outlines or [], DISCOLOURED, size)
    for bite in reading.bites:
        canvas.bordered_line(reading.scale.unflatten(bite.restored), BITE, size=1.5 * size)
    canvas.bordered_line(reading.midvein, PAPER, size=size)
    # An outline outdoors is too rough for teeth and lobes, so they are not reported unless a person set them.
    is_rough = Flag.NATURAL_BACKGROUND in reading.leaf.flags
    for tooth in (reading.teeth if reading.chosen_tips is not None or not is_rough else None) or []:
        canvas.dots(outline[[tooth.lower_sinus, tooth.upper_sinus]], SINUS, 1.5 * size)
        canvas.dots(outline[tooth.tip], TOOTH if tooth.is_primary else SUBSIDIARY_TOOTH, 2.2 * size)
    if not is_rough:
        canvas.dots(reading.lobe_tips, LOBE_TIP, 4 * size)
    canvas.marker(base, unit(apex - base), "square", BASE, 5 * size)
    canvas.marker(apex, unit(apex - base), "triangle", APEX, 6 * size)


def with_legend(picture: Pixels) -> Pixels:
    weight = max(1, round(picture.shape[1] / 1000))
    cell = np.array([130, 24]) * weight
    across = max(1, picture.shape[1] // int(cell[0]))
    rows = -(-len(LEGEND) // across)
    strip = Canvas(View(np.full((rows * cell[1] + 8 * weight, picture.shape[1], 3), 235, np.uint8)), weight)
    for number, (name, kind, colour) in enumerate(LEGEND):
        at = cell * divmod(number, across)[::-1] + 16 * weight
        stroke = at + weight * np.array([[-8, 0], [8, 0]])
        if kind == "line":
            strip.line(stroke, colour, size=2)
        elif kind == "edged":
            strip.bordered_line(stroke, colour)
        elif kind == "dot":
            strip.dots(at, colour, 4)
        elif kind == "box":
            strip.box(at + weight * np.array([[-3, -2], [3, 2]]), colour)
        else:
            strip.marker(at, np.array([0, -1]), kind, colour, 6)
        strip.text(name, at + weight * np.array([14, 5]), INK)
    return np.concatenate([picture, strip.pixels])


def leaf_mask(shape: tuple[int, ...], readings: Sequence[Reading]) -> Pixels:
    """White where there is blade or petiole, at the image's full size. One black pixel parts leaves that touch."""
    mask = np.zeros(shape[:2], np.uint8)
    for reading in readings:
        whole = reading.scale.unflatten(reading.leaf.whole)
        low = np.maximum(whole.min(axis=0) - 1, 0).astype(int)
        box = mask[low[1] : int(whole[:, 1].max()) + 3, low[0] : int(whole[:, 0].max()) + 3]
        if not box.size:
            continue
        own, fineness = np.empty_like(box), int(np.clip(6000 // max(box.shape), 1, 4))
        for top in range(0, len(box), _MASK_STRIP_ROWS):
            strip, corner = own[top : top + _MASK_STRIP_ROWS], low + np.array([0, top])
            holes = [hole - corner for hole in reading.hole_outlines]
            # Filling counts edge pixels, so a little over half marks the true edge.
            strip[:] = 255 * (cover([whole - corner], strip.shape, holes, fineness) > 0.6).view(np.uint8)
        if box.any():
            box[cv2.dilate(own, np.ones((3, 3), np.uint8)) > 0] = 0
        box |= own
    return mask
