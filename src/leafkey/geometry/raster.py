"""Raster operations, and conversion between masks and polygons."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from leafkey.arrays import Floats, Indices, Mask, Pixels, Points
from leafkey.geometry.outline import area, bounds, clockwise, close, gaps_between, rolled, simplify

_FIXED_POINT_BITS = 4
_HALF_RESOLUTION_SIGMA_PX = 2
# Freeman chain code: the (dx, dy) of each of the eight neighbours, in OpenCV's contour search order.
_CHAIN_STEPS = np.array([(1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1)])
# The inverse: the code of a step, indexed by [dy + 1, dx + 1].
_CHAIN_CODES = np.array([[3, 2, 1], [4, 0, 0], [5, 6, 7]])
# For the codes of the steps into and out of a boundary pixel, the neighbours that are swept in turning from the
# previous pixel to the next. Those with even codes are its 4-neighbours outside the mask; -1 stands for the rest.
_OUTSIDE_NEIGHBOURS = np.array(
    [
        [
            ([code % 8 for code in range(into + 5, into + 5 + (out - into - 5) % 8) if code % 2 == 0] + [-1] * 4)[:4]
            for out in range(8)
        ]
        for into in range(8)
    ],
    np.int8,
)
# The contour level. Just over 0.5, since an outline through a pixel's exact centre would repeat points.
_EDGE_LEVEL = 0.5001
# The least side of the blocks of an enlarged image, and the fewest of them across an outline, for their grid to show.
_MIN_BLOCK_PX, _MIN_BLOCKS = 2.5, 50


def halved(image: Pixels) -> Pixels:
    """Downsample by 2, which is much quicker than area averaging by an arbitrary factor."""
    return cv2.resize(image, (max(image.shape[1] // 2, 1), max(len(image) // 2, 1)), interpolation=cv2.INTER_LINEAR)


def halved_to(image: Pixels, long_side: int) -> Pixels:
    while max(image.shape[:2]) > long_side:
        image = halved(image)
    return image


def shrink(image: Pixels, long_side: int) -> Pixels:
    """The image averaged down to at most `long_side` pixels."""
    height, width = image.shape[:2]
    factor = long_side / max(height, width)
    if factor >= 1:
        return image
    image = halved_to(image, 2 * long_side - 1)
    size = max(1, round(width * factor)), max(1, round(height * factor))
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def border(image: Pixels) -> Pixels:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def sampled(pixels: Pixels, where: Mask, about: int) -> Pixels:
    """An evenly spaced sample of at most `about` of the pixels in the mask."""
    chosen = np.flatnonzero(where) if where.any() else np.zeros(1, int)
    return np.asarray(pixels[np.divmod(chosen[:: 1 + len(chosen) // (about + 1)], where.shape[1])])


def rotate(image: Pixels, degrees: float, background: tuple[float, ...] = (0,)) -> Pixels:
    """Turn an image anticlockwise on a canvas large enough to hold it."""
    height, width = image.shape[:2]
    transform = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
    size = np.ceil(np.abs(transform[:, :2]) @ [width, height] - 1e-6).astype(int)
    transform[:, 2] += (size - [width, height]) / 2
    return cv2.warpAffine(image, transform, (int(size[0]), int(size[1])), borderValue=background)


def turned(pixels: Pixels, degrees: float) -> Pixels:
    """The image rotated anticlockwise, with the new corners filled with the median colour of its border."""
    return rotate(pixels, degrees, tuple(np.median(border(pixels), axis=0).tolist())) if degrees % 360 else pixels


def lightness(pixels: Pixels) -> Floats:
    """Log luminance, so that a change of exposure only adds a constant."""
    return np.asarray(np.log(pixels.astype(np.float32) @ np.array([0.3, 0.6, 0.1], np.float32) + 6))


def dot(colours: Floats, others: Floats) -> Floats:
    """The per-pixel dot product of two float32 colour images."""
    return cv2.transform(colours * others, np.ones((1, 3), np.float32))


def local_mean(values: Floats, weights: Floats, sigma: float) -> Floats:
    """Normalised convolution: a Gaussian blur, of one channel or three, with a weight for each pixel."""
    weights = weights.astype(np.float32)
    channels = 1 if values.ndim == 2 else values.shape[2]
    weighted = cv2.multiply(values, cv2.merge([weights] * channels))
    # A wide blur is as accurate at half resolution, and quicker.
    is_broad = sigma >= _HALF_RESOLUTION_SIGMA_PX and min(weights.shape) > 8 * sigma
    if is_broad:
        half = (weights.shape[1] + 1) // 2, (weights.shape[0] + 1) // 2
        weighted, weights, sigma = cv2.resize(weighted, half), cv2.resize(weights, half), sigma / 2
    total = cv2.merge([cv2.GaussianBlur(weights, (0, 0), sigma) + np.float32(1e-12)] * channels)
    mean = cv2.divide(cv2.GaussianBlur(weighted, (0, 0), sigma), total)
    return resize_like(mean, values) if is_broad else mean


def high_pass_detail(pixels: Pixels, weights: Floats, broadest_px: float, noise_floor: float) -> Floats:
    """High-pass filtered log luminance where `weights` is high, scaled to a standard deviation of about 1.

    It shows veins and folds up to `broadest_px` across. `noise_floor`, in log luminance, is added to the divisor, so
    that detail no stronger than that is not amplified.
    """
    light = lightness(pixels).astype(np.float32)
    marks = (light - local_mean(light, weights, broadest_px)) * weights
    return np.asarray(marks / (np.sqrt((marks**2).sum() / (weights.sum() + 1)) + noise_floor))


def resize_like(image: Floats, other: Pixels) -> Floats:
    return cv2.resize(image, (other.shape[1], other.shape[0]), interpolation=cv2.INTER_LINEAR)


def dilate(mask: Mask, radius: int) -> Mask:
    return cv2.dilate(np.asarray(mask, bool).view(np.uint8), _disc(radius)).view(bool)


def erode(mask: Mask, radius: int) -> Mask:
    return cv2.erode(mask.view(np.uint8), _disc(radius)).view(bool)


@cache
def _disc(radius: int) -> Pixels:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))


def contact_share(mask: Mask, others: Mask) -> float:
    """The share of a mask's edge that touches `others`."""
    rim = mask & ~erode(mask, 1)
    return float((rim & dilate(others, 1)).sum() / max(rim.sum(), 1))


def depth_in(mask: Mask) -> Floats:
    """The distance transform: each pixel's distance to the nearest pixel outside the mask."""
    padded = cv2.copyMakeBorder(mask.view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    return cv2.distanceTransform(padded, cv2.DIST_L2, 3)[1:-1, 1:-1]


def largest_region(mask: Mask) -> Mask:
    count, labels = cv2.connectedComponents(mask.astype(np.uint8))
    return np.asarray(labels == np.bincount(labels[mask]).argmax()) if count > 2 else mask.copy()


def pixel_outline(mask: Mask) -> Points:
    """The centres of the boundary pixels of the mask's largest connected component."""
    found, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return clockwise(max(found, key=cv2.contourArea).reshape(-1, 2).astype(float))


def trace(coverage: Floats) -> list[Points]:
    """Sub-pixel contours of `coverage` at 0.5: the outline of the largest component, then its holes."""
    chains, links = cv2.findContours((coverage > _EDGE_LEVEL).view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    if not chains:
        return []
    parents = links[0, :, 3]
    outer = max(
        np.flatnonzero(parents < 0).tolist(), key=lambda number: (cv2.contourArea(chains[number]), len(chains[number]))
    )
    wanted = (chains[number] for number in (outer, *np.flatnonzero(parents == outer).tolist()))
    outlines = [clockwise(_crossings(chain[:, 0], coverage)) for chain in wanted if len(chain) > 1]
    return sorted(outlines, key=area, reverse=True)


def trace_patches(coverage: Floats, tolerance: float) -> list[Points]:
    """Sub-pixel contours of `coverage` at 0.5, simplified to within `tolerance`: one polygon for each component.

    A component's holes are joined to its edge by cuts of no width, so each polygon has its component's area.
    """
    chains, links = cv2.findContours((coverage > _EDGE_LEVEL).view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    rings = {
        number: clockwise(simplify(_crossings(chain[:, 0], coverage), tolerance))
        for number, chain in enumerate(chains)
        if len(chain) > 1
    }
    patches = {number: ring for number, ring in rings.items() if links[0, number, 3] < 0}
    for number in sorted(rings.keys() - patches.keys()):
        parent = int(links[0, number, 3])
        patches[parent] = _with_hole(patches[parent], rings[number])
    return list(patches.values())


def _with_hole(outline: Points, hole: Points) -> Points:
    gaps = gaps_between(outline, hole)
    at, start = divmod(int(gaps.argmin()), len(hole))
    return np.vstack([outline[: at + 1], close(rolled(hole, -start))[::-1], outline[at:]])


def _crossings(chain: Indices, coverage: Floats) -> Points:
    """Marching squares along one chain of boundary pixels: a point between each and its outside 4-neighbours."""
    steps = rolled(chain, -1) - chain
    onward = _CHAIN_CODES.take(3 * steps[:, 1] + steps[:, 0] + 4)
    neighbours = _OUTSIDE_NEIGHBOURS.reshape(-1, 4).take(8 * rolled(onward, 1) + onward, axis=0).ravel()
    (found,) = (neighbours >= 0).nonzero()
    inner, outward = chain.take(found >> 2, axis=0), _CHAIN_STEPS.take(neighbours[found], axis=0)
    (x, y), (height, width) = (inner + outward).T, coverage.shape
    inside = coverage[inner[:, 1], inner[:, 0]].astype(float)
    outside = coverage.take(y * width + x, mode="clip") * ((x >= 0) & (y >= 0) & (x < width) & (y < height))
    return np.asarray(inner + outward * ((inside - _EDGE_LEVEL) / (inside - outside))[:, None])


def fill(outlines: Sequence[Points], shape: tuple[int, ...], holes: Sequence[Points] = ()) -> Mask:
    """Rasterise the outlines, less the holes. Edge pixels are included, so the mask is half a pixel too large."""
    canvas = np.zeros(shape[:2], np.uint8)
    for value, polygons in ((1, outlines), (0, holes)):
        for polygon in polygons:
            fixed = np.round(polygon * 2**_FIXED_POINT_BITS).astype(np.int32)
            cv2.fillPoly(canvas, [fixed], (value,), shift=_FIXED_POINT_BITS)
    return canvas.view(bool)


def cover(
    outlines: Sequence[Points], shape: tuple[int, ...], holes: Sequence[Points] = (), fineness: int = 4
) -> Floats:
    """The share of each pixel that is inside the outlines, by supersampling `fineness` times."""

    def magnified(polygons: Sequence[Points]) -> list[Points]:
        return [(polygon + 0.5) * fineness - 0.5 for polygon in polygons]

    height, width = shape[:2]
    fine = fill(magnified(outlines), (height * fineness, width * fineness), magnified(holes))
    return shrink(fine.view(np.uint8) * np.uint8(255), max(width, height)) * np.float32(1 / 255)


def block_size(outline: Points) -> float:
    """The enlargement factor if the outline was traced on a nearest-neighbour upscaled image; otherwise 1.

    The vertical and horizontal stretches of such an outline lie on a regular grid, whose period an FFT finds.
    """
    low, high = bounds(outline)
    if (high - low).max() < _MIN_BLOCK_PX * _MIN_BLOCKS:
        return 1.0
    steps, middles = np.abs(np.diff(outline, axis=0)), (outline[1:] + outline[:-1]) / 2 - low
    count = 1 << int(8 * middles.max() + 64).bit_length()
    sizes = count / 2 / np.arange(1, count // 2 + 1)
    wanted, found = (sizes > _MIN_BLOCK_PX) & (sizes < middles.max() / _MIN_BLOCKS), []
    for axis in (0, 1) if wanted.any() else ():
        places = np.bincount((2 * middles[:, axis]).round().astype(int), steps[:, 1 - axis], count)
        strengths = np.abs(np.fft.rfft(places))[1:][wanted]
        is_clear = strengths > max(0.8 * strengths.max(), 5.5 * np.median(strengths), 0.15 * places.sum())
        found.append(float(sizes[wanted][is_clear].max(initial=1)))
    return max(found) if found and min(found) > 0.7 * max(found) else 1.0


def innermost(outline: Points) -> tuple[float, float]:
    """The pixel inside an outline that is furthest from its edge."""
    low, high = bounds(outline)
    zoom = min(200 / max(float((high - low).max()), 1), 1)
    depth = depth_in(fill([(outline - low) * zoom + 2], tuple(((high - low) * zoom + 5).astype(int)[::-1])))
    x, y = ((np.array(cv2.minMaxLoc(depth)[3]) - 2) / zoom + low).round().tolist()
    return x, y
