"""Find one leaf on the tree, on the ground or in a hand."""

from dataclasses import replace

import numpy as np

from leafkey.arrays import Floats, Mask, Pixels, Points
from leafkey.errors import NoLeafError
from leafkey.geometry.outline import area, centroid, norm, perimeter, solidity
from leafkey.geometry.raster import dilate, erode, fill, largest_region, pixel_outline, shrink
from leafkey.networks.sam import PointSegmenter
from leafkey.reading.segmentation.colour import leaf_hue, opponent
from leafkey.reading.segmentation.edges import refine
from leafkey.reading.segmentation.silhouette import Silhouette

_WORKING_SIDE_PX = 512
# Where to try when the user gives no point, as shares of the frame.
_PROBES = np.array([(x, y) for x in (0.5, 0.3, 0.7) for y in (0.5, 0.3, 0.7)])
# The network's confidence above which a proposal is a thing in its own right.
_SURE = 0.8
_MERGED_ODDS = 0.5


def leaf_in_scene(pixels: Pixels, point: Points | None) -> Silhouette:
    """The leaf under `point`, or the most prominent single leaf."""
    small = shrink(pixels, _WORKING_SIDE_PX)
    size = np.array(small.shape[1::-1])
    segmenter = PointSegmenter(small)
    colours = opponent(small)
    probes = _PROBES * size if point is None else [(point + 0.5) * size / pixels.shape[1::-1]]
    proposals = [proposal for probe in probes for proposal in segmenter.proposals(probe)]
    rated = [_rate(logits, confidence, colours, chosen=point is not None) for logits, confidence in proposals]
    sure = [mask for (_, mask), (_, confidence) in zip(rated, proposals, strict=True) if confidence > _SURE]
    rated = [(score * (_MERGED_ODDS if _holds_another(mask, sure) else 1), mask) for score, mask in rated]
    score, mask = max(rated, key=lambda pair: pair[0])
    if score <= 0:
        raise NoLeafError("no leaf stands out; point at one with --point X,Y, or lay it on plain paper")
    found = refine(pixels, small, mask, reach=1)
    return replace(found, holes=(), flags=(*found.flags, "natural_background"))


def _holds_another(mask: Mask, things: list[Mask]) -> bool:
    """Whether part of the mask's margin belongs to a smaller thing, as when two neighbouring leaves are merged."""
    size, margin = np.count_nonzero(mask), mask & ~erode(mask, 3)
    for thing in things:
        shared = np.count_nonzero(thing & mask)
        if 0.04 * size < shared < 0.4 * size and shared > 0.85 * np.count_nonzero(thing) and (thing & margin).any():
            return True
    return False


def _rate(logits: Floats, confidence: float, colours: Floats, chosen: bool) -> tuple[float, Mask]:
    """How much a proposal looks like one whole leaf, and its cleaned mask."""
    raw = logits > 0
    # Opening parts a leaf from the twigs and neighbours that hang on by a thread.
    mask = dilate(largest_region(erode(raw, 2)), 4) & raw
    if mask.mean() < 0.002:
        return 0.0, mask
    outline = pixel_outline(mask)
    solid = fill([outline], mask.shape)
    size = np.array(mask.shape[::-1])
    on_frame = ((outline < 3) | (outline > size - 4)).any(axis=1).mean()
    crisp = (logits > 1).sum() / (logits > -1).sum()
    whole = mask.sum() / raw.sum() * mask.sum() / solid.sum()
    ragged = perimeter(outline) ** 2 / (4 * np.pi * max(area(outline), 1))
    score = (
        confidence**2
        * crisp**2
        * whole**3
        * np.exp(-3 * on_frame)
        * min(1, solidity(outline) / 0.7)
        * min(1, 5 / ragged)
    )
    if chosen:
        return float(score * mask.mean() ** 0.1), solid
    leafy = float((leaf_hue(colours[mask][::5]) > 0.03).mean())
    off_centre = float(norm(2 * centroid(outline) / size - 1))
    return float(score * mask.mean() ** 0.7 * (0.1 + leafy) * np.exp(-1.5 * off_centre**2)), solid
