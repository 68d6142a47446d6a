"""Silhouettes from a user's own mask: white on black, or one level or colour for each leaf."""

import os
from typing import TypeAlias

import cv2
import numpy as np
from PIL import Image

from leafkey.arrays import Floats, Indices
from leafkey.errors import ImageError
from leafkey.geometry.outline import area
from leafkey.geometry.raster import border, dilate, trace
from leafkey.imaging.photo import FORMATS, explained, upright
from leafkey.reading.segmentation.edges import Patch
from leafkey.reading.segmentation.holes import MIN_HOLE_PX2
from leafkey.reading.segmentation.objects import LEAST_LEAF_PX, MOST_OBJECTS
from leafkey.reading.segmentation.silhouette import Silhouette, frame_flags

MaskSource: TypeAlias = str | os.PathLike[str] | Image.Image | Indices


def silhouettes_in_mask(source: MaskSource, shape: tuple[int, ...], page: int = 1) -> list[tuple[Silhouette, bool]]:
    """Each part of the mask, largest first, and whether it is a leaf and not a speck or a stray piece of one."""
    levels = _levels(source, page)
    zoom = np.array(shape[1::-1]) / levels.shape[::-1]
    if abs(zoom[0] / zoom[1] - 1) > 0.01:
        raise ImageError(
            f"the mask is {levels.shape[1]} by {levels.shape[0]} pixels "
            f"and the upright image {shape[1]} by {shape[0]}; make it from this image, turned as a viewer shows it"
        )
    parts = []
    layers = _layers(levels)
    for coverage, corner in layers:
        count, labels, stats, _ = cv2.connectedComponentsWithStats((coverage > 0.5).view(np.uint8))
        if count > MOST_OBJECTS:
            raise ImageError(
                f"the mask has more than {MOST_OBJECTS} parts; give a mask, not a photo, and clear its specks"
            )
        sizes = stats[:, cv2.CC_STAT_AREA]
        for label in (1 + np.flatnonzero(sizes[1:] > 1)).tolist():
            patch = Patch.of(labels, label, tuple(stats[label, :4].tolist()))
            lines = trace(coverage[patch.box] * (dilate(patch.mask, 1) & ~patch.others))
            outer, *holes = ((line + patch.corner + corner + 0.5) * zoom - 0.5 for line in lines)
            pixel = float(zoom.mean())
            holes = [hole for hole in holes if area(hole) >= MIN_HOLE_PX2 * pixel**2]
            is_leaf = sizes[label] >= (LEAST_LEAF_PX if len(layers) == 1 else sizes[1:].max())
            parts.append((Silhouette(outer, tuple(holes), pixel, frame_flags(outer, shape, pixel)), bool(is_leaf)))
    return sorted(parts, key=lambda part: -area(part[0].outline))


def _levels(source: MaskSource, page: int) -> Indices:
    """One number for each pixel, as it was saved: labels must not be rescaled."""
    if isinstance(source, str | os.PathLike):
        try:
            with explained(), Image.open(source, formats=FORMATS) as image:
                image.seek(page - 1 if getattr(image, "n_frames", 1) > 1 else 0)
                source = upright(image).copy()
        except ImageError as error:
            raise ImageError(f"its mask {source}: {error}") from error
    levels = np.asarray(source.convert("RGBA") if isinstance(source, Image.Image) and source.mode == "LA" else source)
    if levels.ndim == 3 and levels.shape[2] in (3, 4) and levels.dtype == np.uint8:
        colours = levels[..., :3] * (levels[..., 3:] > 127).all(axis=2, keepdims=True)
        if not colours.any():
            return np.asarray(levels[..., -1])
        is_grey = np.ptp(colours[::4, ::4], axis=2).max() < 16
        return np.asarray(colours[..., 1] if is_grey else colours @ np.array([1 << 16, 1 << 8, 1]))
    if levels.ndim != 2 or not levels.size or levels.dtype.kind not in "biuf":
        raise ImageError(f"expected a mask of shape (height, width), not {levels.dtype} {levels.shape}")
    return levels.view(np.uint8) if levels.dtype == bool else levels


def _layers(levels: Indices) -> list[tuple[Floats, Indices]]:
    """The coverage of each label, with its corner; or of all the leaves at once, if the mask has only two tones."""
    # ImageJ's masks are often black on white.
    values, counts = np.unique(border(levels), return_counts=True)
    ground = 0 if counts[values == 0].sum() > 0.25 * counts.sum() else values[counts.argmax()]
    rows, columns = np.nonzero(levels != ground)
    if not len(rows):
        return []
    labels, which, sizes = np.unique(levels[rows, columns], return_inverse=True, return_counts=True)
    beside = (levels[np.maximum(rows - 1, 0), columns], levels[rows, np.maximum(columns - 1, 0)])
    solid = np.bincount(which, (beside[0] == labels[which]) & (beside[1] == labels[which])) > 0.5 * sizes
    # The further tones of a soft edge, or of JPEG's ripples, lie in threads and specks.
    if len(labels) == 1 or solid.mean() < 0.5:
        away = np.abs(levels.astype(np.float32) - np.float32(ground))
        return [((away / np.percentile(away[away > away.max() / 2], 50)).clip(0, 1), np.zeros(2))]
    layers = []
    for points in np.split(np.column_stack([columns, rows])[which.argsort(kind="stable")], np.cumsum(sizes)[:-1]):
        corner = points.min(axis=0)
        coverage = np.zeros(np.ptp(points, axis=0)[::-1] + 1, np.float32)
        coverage[tuple((points - corner).T[::-1])] = 1
        layers.append((coverage, corner))
    return layers
