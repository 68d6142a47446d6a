"""Sharpen a coarse mask into sub-pixel outlines, looking only along its edge."""

import cv2
import numpy as np

from leafkey.arrays import Floats, Mask, Pixels, Points
from leafkey.geometry.outline import area, contains, extent, norm, resample, turning
from leafkey.geometry.raster import dilate, erode, halved_to, resize_like, trace
from leafkey.reading.segmentation.silhouette import Silhouette

# The finest teeth are about 1/500 of a leaf's length; more pixels than this add only time.
MAX_TRACED_PX = 2200
_MARGIN_PX = 8
_MIN_HOLE_SHARE = 1e-4
_MIN_HOLE_PX2 = 4


def refine(pixels: Pixels, small: Pixels, mask: Mask, reach: int = 2) -> Silhouette:
    """Trace the object that `mask` marks on `small`, a reduced copy of `pixels`.

    Within `reach` of the mask's edge, each pixel is read as a mixture of the nearby leaf colour and the
    nearby background colour. The outline runs where the mixture is half and half.
    """
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    low = np.maximum([left - _MARGIN_PX, top - _MARGIN_PX], 0)
    high = np.minimum([left + width + _MARGIN_PX, top + height + _MARGIN_PX], mask.shape[::-1])
    zoom = np.array(pixels.shape[1::-1]) / mask.shape[::-1]
    full_low, full_high = np.round(low * zoom).astype(int), np.round(high * zoom).astype(int)
    box = np.s_[low[1] : high[1], low[0] : high[0]]
    crop = halved_to(pixels[full_low[1] : full_high[1], full_low[0] : full_high[0]], MAX_TRACED_PX)

    outlines = trace(_keep_connected(_coverage(crop, small[box], mask[box], reach), mask[box]))
    coarse = mask[box].sum() * crop[..., 0].size / mask[box].size
    if not outlines or area(outlines[0]) < 0.3 * coarse:
        # Too little contrast to improve on the mask.
        outlines = trace(resize_like(mask[box].astype(np.float32), crop))
    outer = outlines[0]
    smallest = max(_MIN_HOLE_PX2, _MIN_HOLE_SHARE * area(outer))
    inner = [line for line in outlines[1:] if area(line) >= smallest and contains(outer, line[0])]
    holes = [line for index, line in enumerate(inner) if not any(contains(other, line[0]) for other in inner[:index])]
    step = (full_high - full_low) / crop.shape[1::-1]
    placed = [(line + 0.5) * step - 0.5 + full_low for line in (outer, *holes)]
    pixel = float(step.mean())
    return Silhouette(placed[0], tuple(placed[1:]), pixel, _frame_flags(placed[0], pixels.shape, pixel), pixels)


def _frame_flags(outline: Points, shape: tuple[int, ...], pixel: float) -> tuple[str, ...]:
    """A leaf that touches the frame meets it at a point or a tangent; one that is cut off, at two corners."""
    points = resample(outline, 1000)
    gaps = np.hstack([points + 0.5, np.array(shape[1::-1]) - 0.5 - points])
    if (
        gaps.min() > 1.5 * pixel
        and outline.min() > pixel
        and (outline.max(axis=0) < np.array(shape[1::-1]) - 1 - pixel).all()
    ):
        return ()
    size, turns = extent(points), turning(points, 8)
    for on_side in (gaps < pixel).T:
        for start in np.flatnonzero(on_side & ~np.roll(on_side, 1)):
            end = (start + np.roll(on_side, -start).argmin() - 1) % len(points)
            if norm(points[end] - points[start]) > 0.06 * size and min(turns[start], turns[end]) > 0.3:
                return ("touches_border", "cut_off")
    return ("touches_border",)


def _coverage(crop: Pixels, small: Pixels, mask: Mask, reach: int) -> Floats:
    """The share of each pixel of `crop` that is leaf."""
    colours = small.astype(np.float32)
    near = dilate(mask, reach)
    outside = _local_mean(colours, (~dilate(mask, 1)).astype(np.float32) + 1e-3 * ~mask, 2.5)
    core = erode(mask, 1)
    # A thin stalk has no core, and its most distinct pixels stand in for one.
    distinct = cv2.transform((colours - outside) ** 2, np.ones((1, 3), np.float32)) / 255**2
    span = _local_mean(colours, mask * (core + 0.3 * distinct + 1e-5), 2.0) - outside
    gain = span / np.maximum(np.einsum("ijc,ijc->ij", span, span), 50)[..., None]
    offset = np.einsum("ijc,ijc->ij", gain, outside)

    zones = resize_like(near.view(np.uint8) * np.uint8(100) + erode(mask, reach).view(np.uint8) * np.uint8(100), crop)
    coverage = (zones > 150).astype(np.float32)
    band = np.flatnonzero((zones > 50) & (zones <= 150))
    rows, columns = np.divmod(band, crop.shape[1])
    source = (
        ((rows + 0.5) * (mask.shape[0] / crop.shape[0])).astype(int),
        ((columns + 0.5) * (mask.shape[1] / crop.shape[1])).astype(int),
    )
    mixture = np.einsum("nc,nc->n", crop[rows, columns].astype(np.float32), gain[source]) - offset[source]
    coverage.ravel()[band] = mixture.clip(0, 1)
    return coverage


def _keep_connected(coverage: Floats, mask: Mask) -> Floats:
    """Mend stalks too faint to reach half coverage, which would shed the petiole or the leaflets."""
    stalks = mask & ~dilate(erode(mask, 2), 2)
    covered = cv2.resize(coverage, mask.shape[::-1], interpolation=cv2.INTER_LINEAR) > 0.6
    _, pieces = cv2.connectedComponents(covered.view(np.uint8), connectivity=4)
    body = pieces == 1 + np.bincount(pieces[covered], minlength=2)[1:].argmax()
    shed = mask & ~dilate(body, 3)
    if shed.sum() < 3:
        return coverage
    weak = (
        mask
        & dilate(shed, 5)
        & (dilate(stalks, 2) | ~dilate(covered, 1) | (dilate(body, 2) & dilate(covered & ~body, 2)))
    )
    # A stalk that steps diagonally touches itself only at corners.
    joined = weak.copy()
    joined[:-1, :-1] |= weak[1:, :-1] & weak[:-1, 1:]
    joined[:-1, 1:] |= weak[:-1, :-1] & weak[1:, 1:]
    return np.asarray(np.maximum(coverage, resize_like(0.85 * joined.astype(np.float32), coverage)))


def _local_mean(colours: Floats, weights: Floats, sigma: float) -> Floats:
    weights = weights.astype(np.float32)
    weighted = cv2.GaussianBlur(cv2.multiply(colours, cv2.merge([weights] * 3)), (0, 0), sigma)
    return cv2.divide(weighted, cv2.merge([cv2.GaussianBlur(weights, (0, 0), sigma) + np.float32(1e-12)] * 3))
