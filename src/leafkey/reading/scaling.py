"""Find a page's scale: as it was stated, from paper, markers, dots, a ruler or a reference, or from the file's tag."""

import cv2
import numpy as np

from leafkey.arrays import Pixels, Points
from leafkey.errors import ScaleError
from leafkey.geometry.outline import area, extent, hull
from leafkey.geometry.raster import erode, fill, shrink
from leafkey.imaging.photo import Photo
from leafkey.imaging.ruler import scale_from_ruler
from leafkey.imaging.scale import Scale
from leafkey.reading.inputs import Settings
from leafkey.reading.segmentation.colour import GREEN, magnitude, opponent
from leafkey.reading.segmentation.region import PageRegions, Region
from leafkey.reading.segmentation.segmenter import Segmenter
from leafkey.terms import Flag, ScaleSource

# A disc fills this share of the circle around it, and a square of its box, even when seen a little askew.
_MIN_FILL = 0.88
# In log opponent colour: the most that a uniform reference varies, and the least chroma that is not grey.
_MAX_COLOUR_SPREAD, _MIN_CHROMA = 0.24, 0.2
_MIN_ACROSS_PX, _MAX_TRIED = 12, 30
_SAME_SIZE = 0.1


def find_scale(photo: Photo, settings: Settings, segmenter: Segmenter, regions: PageRegions) -> Scale:
    if settings.px_per_cm or settings.dpi:
        return settings.stated_scale
    if target := settings.scale_target:
        try:
            return segmenter.targets.rectangle(target).scale(target.source)
        except ScaleError as error:
            if target.source == ScaleSource.DOTS:
                raise
            return Scale(note=f"There is no scale from the {target.source}: {error}.")
    if settings.ruler:
        return scale_from_ruler(photo.pixels)
    if settings.reference_cm2:
        return scale_from_reference(photo.pixels, segmenter.plain.regions, settings.reference_cm2)
    if not photo.tag:
        return Scale()
    leaves = [region for region in regions.leaves if region.is_leaf] or [*regions.leaves, *regions.left_out]
    longest = max((extent(region.outline) for region in leaves), default=max(photo.pixels.shape))
    is_plain = segmenter.plain.is_plain
    return photo.tag.scale(longest, is_plain, is_plain and segmenter.plain.is_evenly_lit)


def scale_from_reference(pixels: Pixels, regions: list[Region], area_cm2: float) -> Scale:
    candidates = []
    for region in [region for region in regions if not region.is_leaf and _is_regular(hull(region.outline), 0.7)][
        :_MAX_TRIED
    ]:
        found = region.trace()
        outline = found.outline
        if (
            Flag.TOUCHES_BORDER in found.flags
            or extent(outline) < _MIN_ACROSS_PX
            or not _is_regular(outline, _MIN_FILL)
        ):
            continue
        low, high = outline.min(axis=0).astype(int).clip(0), outline.max(axis=0).astype(int) + 1
        crop = shrink(pixels[low[1] : high[1], low[0] : high[0]], 64)
        inside = erode(fill([(outline - low) * crop.shape[1] / (high - low)[0]], crop.shape), 2)
        colours = opponent(crop)[inside]
        if len(colours) and np.percentile(magnitude(colours - np.median(colours, axis=0)), 80) < _MAX_COLOUR_SPREAD:
            candidates.append((bool(magnitude(np.median(colours, axis=0)[GREEN:]) > _MIN_CHROMA), outline))
    outlines = [outline for is_coloured, outline in candidates if is_coloured] or [one for _, one in candidates]
    if not outlines:
        return Scale(note="No disc or square of one colour was found; lay it clear of the leaves and of the frame.")
    areas = np.array(list(map(area, outlines)))
    if np.ptp(areas) > _SAME_SIZE * areas.max():
        return Scale(note=f"{len(areas)} discs or squares of different sizes could be the reference; keep one.")
    return Scale(float(np.sqrt(areas.mean() / area_cm2)), ScaleSource.REFERENCE, marks=outlines[0])


def _is_regular(outline: Points, least: float) -> bool:
    sides = cv2.minAreaRect(outline.astype(np.float32))[1]
    fullness = max(area(outline) / (np.pi * extent(outline) ** 2 / 4), area(outline) / max(sides[0] * sides[1], 1))
    return bool(fullness > least and min(sides) > 0.8 * max(sides))
