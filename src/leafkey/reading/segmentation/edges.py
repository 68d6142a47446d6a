"""Refine a coarse mask into sub-pixel outlines, by alpha matting in a band along its edge."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafkey.arrays import Floats, Indices, Mask, Pixels, Points, percentiles
from leafkey.geometry.outline import area
from leafkey.geometry.raster import (
    dilate,
    dot,
    erode,
    fill,
    largest_region,
    local_mean,
    resize_like,
    sampled,
    shrink,
    trace,
)
from leafkey.imaging.view import View
from leafkey.reading.segmentation.holes import MIN_HOLE_PX2, pinholes, true_holes
from leafkey.reading.segmentation.silhouette import Silhouette, frame_flags

# The finest teeth are about 1/500 of a leaf's length; more pixels than this add only time.
MAX_TRACED_PX = 2200
_MARGIN_PX, _SNAP_PX = 10, 6
# An RGB distance. Where leaf and background differ by less, colour does not remove pixels from the network's mask.
_MIN_CONTRAST = 40
# Keeps noise from being amplified where leaf and background have the same colour.
_MIN_SQUARED_SPAN = 50
# A mask shorter than this has few pure leaf pixels, so its colour is estimated again at a higher resolution.
_SMALL_MASK_PX = 32
# The least weighted area of a detached part that is worth reconnecting.
_MIN_DETACHED_PX = 12
_MAX_RECONNECTIONS = 12


@dataclass(frozen=True)
class Patch:
    """One object's mask in a padded bounding box, on the reduced image."""

    box: tuple[slice, slice]
    mask: Mask
    others: Mask
    """The mask of the other objects in the box."""

    @classmethod
    def of(cls, labels: Indices, label: int, bounds: tuple[int, ...]) -> "Patch":
        left, top, width, height = bounds
        box = (
            slice(max(top - _MARGIN_PX, 0), min(top + height + _MARGIN_PX, labels.shape[0])),
            slice(max(left - _MARGIN_PX, 0), min(left + width + _MARGIN_PX, labels.shape[1])),
        )
        mask = labels[box] == label
        return cls(box, mask, (labels[box] > 0) & ~mask)

    @classmethod
    def around(cls, mask: Mask, all_objects: Mask, corner: Indices) -> "Patch":
        """The patch for one part of a larger patch, whose top left `corner` is given."""
        own = cls.of(all_objects.view(np.uint8) + mask, 2, tuple(cv2.boundingRect(mask.view(np.uint8))))
        rows, columns = (slice(one.start + by, one.stop + by) for one, by in zip(own.box, corner[::-1], strict=True))
        return cls((rows, columns), own.mask, own.others)

    @property
    def corner(self) -> Indices:
        return np.array([self.box[1].start, self.box[0].start])


def refine(view: View, small: Pixels, patch: Patch, reach: int = 2, possible: Mask | None = None) -> Silhouette:
    """Trace the object that `patch` marks on `small`, a reduced copy of the view.

    Within `reach` of the mask's edge, each pixel is modelled as a mixture of the local leaf colour and the local
    background colour (alpha matting), and the outline is the contour at alpha 0.5. If `possible` is given, the mask is
    first snapped to colour edges, and may grow only where `possible` is true.
    """
    mask, others, reduced = patch.mask, patch.others, small[patch.box]
    size = np.array(view.pixels.shape[1::-1])
    pixels = view.halved(int(np.ceil(np.log2((size / small.shape[1::-1] * mask.shape[::-1]).max() / MAX_TRACED_PX))))
    zoom, step = np.array(pixels.shape[1::-1]) / small.shape[1::-1], size / pixels.shape[1::-1]
    low, high = (np.round(corner * zoom).astype(int) for corner in (patch.corner, patch.corner + mask.shape[::-1]))
    crop = np.ascontiguousarray(pixels[low[1] : high[1], low[0] : high[0]])
    if possible is not None:
        mask = _snap_to_colour(reduced, mask, others, possible)
    if max(mask.shape) < _SMALL_MASK_PX + 2 * _MARGIN_PX and zoom.min() > 1.5:
        closer = shrink(crop, 4 * max(mask.shape))
        rough = resize_like(_alpha_matte(crop, reduced, mask, others, reach)[0], closer) > 0.5
        if rough.any():
            mask, others, reduced = rough, resize_like(others.astype(np.float32), closer) > 0.5, closer

    coverage, leaf, background = _alpha_matte(crop, reduced, mask, others, reach)
    outlines = _trace_connected(coverage, mask)
    if not outlines or area(outlines[0]) < 0.3 * mask.mean() * coverage.size:
        # Too little contrast to improve on the mask.
        outlines = trace(resize_like(mask.astype(np.float32), crop))
    inner_contours = [line for line in outlines[1:] if area(line) >= max(MIN_HOLE_PX2 / step.prod(), MIN_HOLE_PX2 / 2)]
    outer, *holes = (
        (line + low + 0.5) * step - 0.5
        for line in (outlines[0], *true_holes(crop, outlines[0], inner_contours, leaf, background))
    )
    pixel = float(step.mean())
    return Silhouette(outer, tuple(holes), pixel, frame_flags(outer, view.pixels.shape, pixel))


def _snap_to_colour(small: Pixels, mask: Mask, others: Mask, possible: Mask) -> Mask:
    """Correct the mask's edge by colour, since the network rounds off spines and notches."""
    colours = small.astype(np.float32)
    background = local_mean(colours, ~dilate(mask | others, 2) + np.float32(1e-3) * ~mask, 5)
    span = local_mean(colours, erode(mask, 1) + np.float32(1e-2) * mask, 4) - background
    strength = dot(span, span)
    mixture = dot(colours - background, span) / np.maximum(strength, _MIN_CONTRAST**2)
    added = (mixture > 0.5) & possible & dilate(mask, _SNAP_PX) & ~dilate(others, 2)
    lost = (mixture < 0.15) & (strength > _MIN_CONTRAST**2) & ~erode(mask, _SNAP_PX)
    # Keep a low-contrast stalk if removing it would disconnect part of the leaf.
    for kept in ((mask | added) & ~lost, (mask | added) & ~(lost & dilate(erode(mask, 2), 2))):
        if ((snapped := largest_region(kept)) & mask).sum() > 0.995 * (kept & mask).sum() > 0:
            return snapped
    return largest_region(mask | added)


def _alpha_matte(crop: Pixels, small: Pixels, mask: Mask, others: Mask, reach: int) -> tuple[Floats, Floats, Floats]:
    """The alpha matte of `crop` (the share of each pixel that is leaf), and the median leaf and background colours."""
    colours = small.astype(np.float32)
    near, bare, core = dilate(mask, reach), ~dilate(mask | others, 1), erode(mask, 1)
    outside = local_mean(colours, bare.astype(np.float32) + 1e-3 * ~mask, 2.5)
    # A thin stalk vanishes under erosion, so its colour comes from the pixels that differ most from the background.
    distinct = dot(unlike := colours - outside, unlike) / 255**2
    span = local_mean(colours, mask * (core + 0.3 * distinct + 1e-5), 2.0) - outside

    own = near & ~(dilate(others, 1) & ~dilate(mask, 1))
    zones = resize_like(own.view(np.uint8) * np.uint8(100) + erode(mask, reach).view(np.uint8) * np.uint8(100), crop)
    interior = zones > 150
    coverage = interior.astype(np.float32)
    band = np.flatnonzero(cv2.inRange(zones, (51,), (150,)).view(bool))
    rows, columns = np.divmod(band, crop.shape[1])
    down = ((np.arange(len(crop)) + 0.5) * (len(mask) / len(crop))).astype(int)
    across = ((np.arange(crop.shape[1]) + 0.5) * (mask.shape[1] / crop.shape[1])).astype(int)
    source = (down * mask.shape[1]).take(rows) + across.take(columns)
    # Alpha is linear in a pixel's colour, with coefficients that vary slowly and so are found on the reduced image.
    slopes = span / np.maximum(dot(span, span), _MIN_SQUARED_SPAN)[..., None]
    products = crop.reshape(-1, 3).take(band, axis=0) * slopes.reshape(-1, 3).take(source, axis=0)
    coverage.ravel()[band] = (products @ np.ones(3, np.float32) - dot(outside, slopes).take(source)).clip(0, 1)

    leaf, background = (
        percentiles(sampled(colours, own, 500), 50)[0] for own in (mask, dilate(mask, reach + 3) & bare)
    )
    if (specks := pinholes(crop, interior, leaf, background)) is not None:
        at, apart = np.divmod(np.flatnonzero(specks), crop.shape[1]), leaf - background
        coverage[at] = ((crop[at] - background) @ apart / max(apart @ apart, 1)).clip(0, 1)
    return coverage, leaf, background


def _trace_connected(coverage: Floats, mask: Mask) -> list[Points]:
    """Trace the matte, raising it along stalks whose alpha is below 0.5, so that petiole and leaflets stay attached."""
    covered = resize_like(coverage, mask) > 0.6
    zoom = np.array(mask.shape[::-1]) / coverage.shape[::-1]
    for attempt in range(_MAX_RECONNECTIONS):
        outlines = trace(coverage)
        body = fill([(line + 0.5) * zoom - 0.5 for line in outlines[:1]], mask.shape)
        if not (detached := _detached_parts(mask, body, covered)).any():
            break
        if attempt:
            weak = dilate(mask & dilate(body, 4) & dilate(detached, 4), 1)
        else:
            stalks = mask & ~dilate(erode(mask, 2), 2)
            weak = mask & dilate(detached, 5) & (dilate(stalks, 2) | ~dilate(covered, 1))
        coverage = np.maximum(coverage, resize_like(0.85 * weak.astype(np.float32), coverage))
    return outlines


def _detached_parts(mask: Mask, body: Mask, covered: Mask) -> Mask:
    """The sizeable connected components of `mask` that the traced `body` misses."""
    count, parts = cv2.connectedComponents((apart := mask & ~dilate(body, 3)).view(np.uint8))
    # Weight well-covered pixels more: a faint speck beside the margin is JPEG ringing, not the end of a stalk.
    is_large = np.bincount(parts[apart], 1 + 3 * covered[apart], count) >= _MIN_DETACHED_PX
    return np.asarray(is_large[parts.astype(int)]) if is_large.any() else apart & False
