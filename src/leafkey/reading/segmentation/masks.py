"""Regions from a user's own mask: two tones, or one level or colour for each leaf.

A mask may have 200 megapixels, so whole-image work is done in strips, on one byte for each pixel where that will do.
"""

import os
from collections.abc import Iterator
from typing import TypeAlias

import cv2
import numpy as np
from PIL import Image

from leafkey.arrays import Indices, Pixels
from leafkey.errors import ImageError
from leafkey.geometry.outline import area
from leafkey.geometry.raster import border, trace
from leafkey.imaging.photo import FORMATS, explained, upright
from leafkey.reading.segmentation.components import MAX_OBJECTS, MIN_LEAF_PX
from leafkey.reading.segmentation.edges import MAX_TRACED_PX
from leafkey.reading.segmentation.holes import MIN_HOLE_PX2
from leafkey.reading.segmentation.region import Region
from leafkey.reading.segmentation.silhouette import Silhouette, frame_flags

MaskSource: TypeAlias = str | os.PathLike[str] | Image.Image | Indices

_STRIP_ROWS = 256
_MARGIN_PX = 2
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def regions_in_mask(source: MaskSource, shape: tuple[int, ...], frame: int = 1) -> list[Region]:
    """Each connected part of the mask, largest first. Specks, and stray pieces of a label, are not leaves."""
    levels = _levels(source, frame)
    zoom = np.array(shape[1::-1]) / levels.shape[::-1]
    if abs(zoom[0] / zoom[1] - 1) > 0.01:
        raise ImageError(
            f"the mask is {levels.shape[1]} by {levels.shape[0]} pixels "
            f"and the upright image {shape[1]} by {shape[0]}; make it from this image, turned as a viewer shows it"
        )
    layers, regions = _layers(levels), []
    del levels
    for coverage, corner, is_label in layers:
        parts = [(size, _silhouette(own, at + corner, zoom, shape)) for size, own, at in _parts(coverage)]
        least = max((size for size, _ in parts), default=0) if is_label else MIN_LEAF_PX
        regions += [Region.of(silhouette, size >= least) for size, silhouette in parts if silhouette]
    return sorted(regions, key=lambda region: -area(region.outline))


def _parts(coverage: Pixels) -> Iterator[tuple[int, Pixels, Indices]]:
    """For each connected component: its size in pixels, the coverage of it alone, and that crop's corner."""
    contours, links = cv2.findContours((coverage > 127).view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    outer = [contour for number, contour in enumerate(contours) if links[0, number, 3] < 0]
    if len(outer) >= MAX_OBJECTS:
        raise ImageError(f"the mask has more than {MAX_OBJECTS} parts; give a mask, not a photo, and clear its specks")
    for contour in outer:
        left, top, width, height = cv2.boundingRect(contour)
        corner = np.maximum([left - _MARGIN_PX, top - _MARGIN_PX], 0)
        crop = coverage[corner[1] : top + height + _MARGIN_PX, corner[0] : left + width + _MARGIN_PX]
        own = (crop > 127).view(np.uint8)
        size = cv2.floodFill(own, None, (contour[0, 0] - corner).tolist(), (2,), flags=8)[0]
        if size > 1:
            # The soft edge just outside the component places its outline to a fraction of a pixel.
            cv2.dilate(np.equal(own, 2, own.view(bool)).view(np.uint8), _CROSS, own)
            yield size, np.multiply(own, crop, own), corner


def _silhouette(coverage: Pixels, corner: Indices, zoom: Indices, shape: tuple[int, ...]) -> Silhouette | None:
    step = -(-max(coverage.shape) // (2 * MAX_TRACED_PX))
    if step > 1:
        coverage = cv2.resize(coverage, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
    lines = [((line + 0.5) * step + corner) * zoom - 0.5 for line in trace(coverage / np.float32(255))]
    if not lines:
        return None
    pixel = step * float(zoom.mean())
    holes = tuple(hole for hole in lines[1:] if area(hole) >= MIN_HOLE_PX2 * pixel**2)
    return Silhouette(lines[0], holes, pixel, frame_flags(lines[0], shape, pixel))


def _strips(height: int) -> list[slice]:
    return [slice(top, min(top + _STRIP_ROWS, height)) for top in range(0, height, _STRIP_ROWS)]


def _levels(source: MaskSource, frame: int) -> Indices:
    """One number for each pixel. Labels must not be rescaled."""
    if not isinstance(source, str | os.PathLike):
        if frame > 1:
            raise ImageError("one mask goes with one page; for several pages, give a folder of masks")
        return _levels_of(source if isinstance(source, Image.Image) else np.asarray(source))
    try:
        with explained(), Image.open(source, formats=FORMATS) as image:
            if frame > getattr(image, "n_frames", 1):
                raise ImageError(f"it has no page {frame}; give each page a mask, named with -page{frame}")
            image.seek(frame - 1)
            return _levels_of(upright(image))
    except ImageError as error:
        raise ImageError(f"its mask {source}: {error}") from error


def _levels_of(mask: Image.Image | Indices) -> Indices:
    height = mask.height if isinstance(mask, Image.Image) else len(np.atleast_1d(mask))

    def strip(rows: slice) -> Indices:
        if not isinstance(mask, Image.Image):
            return np.atleast_1d(mask)[rows]
        crop = mask.crop((0, rows.start, mask.width, rows.stop))
        return np.asarray(crop.convert("RGBA") if crop.mode == "LA" else crop)

    first, strips = strip(slice(0, 1)), _strips(height)
    if first.ndim == 3 and first.shape[2] in (3, 4) and first.dtype == np.uint8:
        samples = np.concatenate([_opaque(strip(rows)[::4, ::4]) for rows in strips])
        if not samples.any():
            return np.concatenate([strip(rows)[..., -1].copy() for rows in strips])
        if np.ptp(samples, axis=2).max() < 16:
            return np.concatenate([_opaque(strip(rows))[..., 1].copy() for rows in strips])
        return _colour_labels(map(_opaque, map(strip, strips)))
    if first.ndim != 2 or not first.size or first.dtype.kind not in "biuf":
        raise ImageError(f"expected a mask of shape (height, width), not {first.dtype} {(height, *first.shape[1:])}")
    levels = np.empty((height, first.shape[1]), np.uint8 if first.dtype == bool else first.dtype)
    for rows in strips:
        levels[rows] = strip(rows)
    return levels


def _opaque(colours: Pixels) -> Pixels:
    """Transparent pixels become black."""
    return np.asarray(colours[..., :3] * (colours[..., 3:] > 127).all(axis=2, keepdims=True))


def _colour_labels(strips: Iterator[Pixels]) -> Indices:
    """Each colour's rank by its red, green and blue, in as few bytes as their number allows. Black is 0."""
    parts = []
    for strip in strips:
        packed = strip @ np.array([1 << 16, 1 << 8, 1], np.int32)
        colours = np.unique(packed)
        parts.append((colours, np.searchsorted(colours, packed).astype(np.min_scalar_type(len(colours)))))
    every = np.unique(np.concatenate([[0], *(colours for colours, _ in parts)]))
    kind = np.min_scalar_type(len(every))
    return np.concatenate([np.searchsorted(every, colours).astype(kind)[ranks] for colours, ranks in parts])


def _layers(levels: Indices) -> Iterator[tuple[Pixels, Indices, bool]]:
    """Coverage from 0 to 255, with its corner: for each label, or for all the leaves if the mask has two tones."""
    # ImageJ's masks are often black on white.
    values, counts = np.unique(border(levels), return_counts=True)
    ground = 0 if counts[values == 0].sum() > 0.25 * counts.sum() else values[counts.argmax()]
    labels, sizes, interior_sizes = _label_sizes(levels, ground)
    # The further tones of a soft edge, or of JPEG's ripples, have almost no interior.
    if len(labels) > 1 and (interior_sizes > 0.5 * sizes).mean() >= 0.5:
        for label, (low, high) in zip(labels, _bounding_boxes(levels, labels), strict=True):
            is_own = levels[low[1] : high[1] + 1, low[0] : high[0] + 1] == label
            yield is_own.view(np.uint8) * np.uint8(255), low, True
    elif len(labels):
        away = np.abs(labels.astype(float) - float(ground))
        is_far = away > away.max() / 2
        full = np.percentile(away[is_far], 50, weights=sizes[is_far], method="inverted_cdf")
        coverage = np.empty(levels.shape, np.uint8)
        for rows in _strips(len(levels)):
            coverage[rows] = (np.abs(levels[rows].astype(np.float32) - ground) * (255 / full) + 0.5).clip(0, 255)
        del levels
        yield coverage, np.zeros(2, int), False


def _label_sizes(levels: Indices, ground: float) -> tuple[Indices, Indices, Indices]:
    """Each level but the ground's; its pixels; and those of them that equal the pixels above and to the left."""
    found = []
    for rows in _strips(len(levels)):
        own, above = levels[rows], levels[np.arange(rows.start - 1, rows.stop - 1).clip(0)]
        is_interior = (own == above) & (own == np.hstack([own[:, :1], own[:, :-1]]))
        for weight, pixels in enumerate((own[(own != ground) & ~is_interior], own[(own != ground) & is_interior])):
            values, counts = np.unique(pixels, return_counts=True)
            found.append((values, counts, weight * counts))
    values, counts, interior = map(np.concatenate, zip(*found, strict=True))
    labels, which = np.unique(values, return_inverse=True)
    return labels, np.bincount(which, counts), np.bincount(which, interior)


def _bounding_boxes(levels: Indices, labels: Indices) -> Indices:
    """The least and the greatest (x, y) of each label, from the two ends of each of its runs along a row."""
    low, high = np.full((len(labels), 2), max(levels.shape)), np.zeros((len(labels), 2), int)
    for rows in _strips(len(levels)):
        own = levels[rows]
        changes = np.pad(own[:, 1:] != own[:, :-1], ((0, 0), (1, 1)), constant_values=True)
        y, x = np.nonzero(changes[:, 1:] | changes[:, :-1])
        which = np.searchsorted(labels, own[y, x]).clip(max=len(labels) - 1)
        is_label = labels[which] == own[y, x]
        points = np.column_stack([x, y + rows.start])[is_label]
        np.minimum.at(low, which[is_label], points)
        np.maximum.at(high, which[is_label], points)
    return np.stack([low, high], axis=1)
