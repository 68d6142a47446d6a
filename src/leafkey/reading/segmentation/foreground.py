"""Separate the things that lie on a plain background from their shadows."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from leafkey.arrays import Floats, Mask, Pixels
from leafkey.geometry.raster import dilate, erode
from leafkey.reading.segmentation.colour import GREEN, LIGHT, LIGHTNESS_WEIGHT, leaf_hue, magnitude

_MIN_CONTRAST = 0.045
# Shares of an object's own contrast: above the first a pixel is surely object, below the second surely not.
_SURE, _SURELY_NOT = 0.62, 0.2
# No shadow turns paper this green or yellow.
_SURE_LEAF_HUE = 0.22
_WIDEST_FRAME_STRIP = 0.06
_WIDEST_STALK_PX = 14
_OBJECT, _BACKGROUND = 2, 1


def foreground(pixels: Pixels, colours: Floats, difference: Floats, seen: Mask) -> Mask:
    """Pixels that belong to some object, given their colour `difference` from the backdrop.

    What is surely object and surely background is settled by contrast. Between them, the sharpest edge
    wins, which leaves out shadows because theirs are soft.
    """
    contrast = magnitude(difference)
    floor = max(_MIN_CONTRAST, 4 * float(np.median(contrast[seen][::7])))
    hue = leaf_hue(difference)
    contrast[_bluish_surround(colours, difference, hue, contrast < floor)] = 0
    level = _object_contrast(contrast, floor)
    sure = (contrast > _SURE * level) | ((hue > _SURE_LEAF_HUE) & (contrast > 0.4 * level))
    width = min(max(contrast.shape) // 90, _WIDEST_STALK_PX // 2) * 2 + 3
    ridge = cv2.morphologyEx(contrast, cv2.MORPH_TOPHAT, np.ones((width, width), np.uint8))
    stalks = _thin_lines(contrast, ridge, difference, level, floor)
    markers = np.zeros(contrast.shape, np.int32)
    markers[(contrast < np.maximum(floor, _SURELY_NOT * level)) & ~((hue > 0.1) & (contrast > floor))] = _BACKGROUND
    markers[sure | stalks] = _OBJECT
    # OpenCV's watershed gives up the outermost pixels.
    markers = np.pad(markers, 1)
    cv2.watershed(cv2.copyMakeBorder(pixels, 1, 1, 1, 1, cv2.BORDER_REPLICATE), markers)
    markers = markers[1:-1, 1:-1]
    found: Mask = (markers == _OBJECT) | sure | stalks | ((markers == -1) & (contrast > 0.5 * level))
    found |= _links(found, (ridge > np.maximum(0.5 * floor, 0.06 * level)) & ~found)
    return found | _gaps_in_stalks(found, stalks)


def without_frame_strips(mask: Mask) -> Mask:
    """Clear a scanner's edge, so that a leaf whose tip touches it is not joined to it."""
    mask = mask.copy()
    for side in (mask, mask[::-1], mask.T, mask.T[::-1]):
        strip = side[: max(2, round(_WIDEST_FRAME_STRIP * len(side)))]
        depth = np.where(strip.all(axis=0), len(strip), strip.argmin(axis=0))
        if ((depth > 0) & (depth < len(strip))).mean() > 0.5:
            reach = len(depth) // 8
            typical = np.median(sliding_window_view(np.pad(depth, reach, mode="edge"), 2 * reach + 1), axis=1)
            strip[(np.arange(len(strip))[:, None] <= typical) & (typical > 0) & (typical < len(strip))] = False
    return mask


def _links(found: Mask, faint_lines: Mask) -> Mask:
    """The short, faint lines that join two blades: a rachis between leaflets, where it is too pale to be sure of."""
    objects = cv2.connectedComponents(found.view(np.uint8))[1].astype(int)
    has_body = np.bincount(objects[erode(found, 2)], minlength=objects.max() + 1) > 3
    if has_body.sum() < 2:
        return np.zeros_like(found)
    bodies = has_body[objects]
    faint_lines = faint_lines | (found & ~bodies)
    count, lines, stats, _ = cv2.connectedComponentsWithStats(faint_lines.view(np.uint8))
    highest, lowest = _labels_nearby(bodies, 1)
    on_line = lines[faint_lines].astype(int)
    top, bottom = np.zeros(count, np.float32), np.full(count, np.inf, np.float32)
    np.maximum.at(top, on_line, highest[faint_lines])
    np.minimum.at(bottom, on_line, lowest[faint_lines])
    short = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) < 0.15 * max(found.shape)
    links = np.zeros_like(found)
    links[faint_lines] = ((top > bottom) & short)[on_line]
    return links


def _labels_nearby(found: Mask, reach: int) -> tuple[Floats, Floats]:
    """The highest and lowest numbers of the objects within reach; they differ between two objects."""
    labels = cv2.connectedComponents(found.view(np.uint8))[1].astype(np.float32)
    window = np.ones((2 * reach + 1,) * 2, np.uint8)
    return cv2.dilate(labels, window), cv2.erode(np.where(found, labels, np.float32(np.inf)), window)


def _gaps_in_stalks(found: Mask, stalks: Mask) -> Mask:
    """A stalk thinner than a pixel comes out dashed; these pixels join the dashes."""
    reach = 3 if max(found.shape) < 260 else 1
    highest, lowest = _labels_nearby(found, reach)
    return np.asarray((highest > lowest) & dilate(stalks & ~dilate(erode(found, 2), 2), reach))


def _bluish_surround(colours: Floats, difference: Floats, hue: Floats, bare: Mask) -> Mask:
    """Paper in shade, around a leaf that is plainly leaf-coloured. Glare within a blade is not in reach of it."""
    own_hue = leaf_hue(colours)
    bluish = (
        (hue < 0.015)
        & (own_hue < 0.015)
        & (difference[..., LIGHT] > -0.85 * LIGHTNESS_WEIGHT)
        & (difference[..., LIGHT] < 0)
    )
    bluish &= (np.abs(colours[..., GREEN]) < 0.15) & (own_hue > -0.35) & ~bare
    if bluish.mean() < 0.02 or ((hue > _SURE_LEAF_HUE) & (own_hue > _SURE_LEAF_HUE / 2)).sum() < 0.15 * bluish.sum():
        return np.zeros_like(bare)
    count, labels = cv2.connectedComponents((bluish | bare).view(np.uint8))
    outside = np.bincount(labels[bare], minlength=count) > 0.01 * bare.size
    return np.asarray(bluish & np.take(outside, labels.astype(int)))


def _object_contrast(contrast: Floats, floor: float) -> Floats:
    """At each pixel, the typical contrast of the object there, so that a pale leaf is not lost beside a dark one."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats((contrast > floor).view(np.uint8))
    levels = np.full(count, np.inf, np.float32)
    for label in 1 + np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= 4):
        left, top, width, height = stats[label, :4]
        box = np.s_[top : top + height, left : left + width]
        values = np.sort(contrast[box][labels[box] == label])
        # Weighting by contrast keeps a wide, faint shadow from setting the level.
        weights = np.cumsum(values**2)
        levels[label] = max(values[np.searchsorted(weights, weights[-1] / 2)], 2 * floor)
    return np.asarray(np.take(levels, labels.astype(int)))


def _thin_lines(contrast: Floats, ridge: Floats, difference: Floats, level: Floats, floor: float) -> Mask:
    """Petioles and needles: paler than a blade, but standing out on both sides."""
    crest = contrast > 0.7 * cv2.dilate(contrast, np.ones((3, 3), np.uint8))
    lines = (ridge > np.maximum(floor, 0.16 * level)) & (ridge > 0.5 * contrast)
    # A petiole's shadow is a line too, but soft and without a colour of its own.
    rows, columns = np.nonzero(lines)
    lines[rows, columns] = magnitude(difference[rows, columns, GREEN:]) > 0.38 * contrast[rows, columns]
    sharp = cv2.morphologyEx(contrast, cv2.MORPH_TOPHAT, np.ones((3, 3), np.uint8))
    lines |= (sharp > np.maximum(floor, 0.07 * level)) & (sharp > 0.6 * contrast)
    return np.asarray(crest & lines)
