"""Segment one leaf on the tree, on the ground or in a hand, with Segment Anything (SAM)."""

from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from leafkey.arrays import Floats, Mask, Points
from leafkey.errors import NoLeafError
from leafkey.geometry.outline import area, centroid, norm, perimeter, solidity
from leafkey.geometry.raster import dilate, erode, fill, largest_region, pixel_outline
from leafkey.imaging.view import View
from leafkey.networks.sam import PointSegmenter
from leafkey.reading.segmentation.colour import leaf_hue, opponent
from leafkey.reading.segmentation.edges import Patch, refine
from leafkey.reading.segmentation.region import Region
from leafkey.reading.segmentation.silhouette import Silhouette
from leafkey.terms import Flag

_WORKING_SIDE_PX = 512
# Where to try when the user gives no point, as shares of the frame.
_DEFAULT_PROMPTS = np.array([(x, y) for x in (0.5, 0.3, 0.7) for y in (0.5, 0.3, 0.7)])
# SAM's confidence above which a mask is taken for a separate object.
_CONFIDENT = 0.8
# The score of a mask that seems to hold two leaves is multiplied by this.
_MERGED_PENALTY = 0.5
# A proposal with this share of the best one's score is another leaf.
_OTHER_LEAF_SCORE = 0.1
# No leaf fills more than this share of its bounding rectangle, but a label does.
_MAX_RECTANGULARITY = 0.9


class OutdoorSegmenter:
    def __init__(self, view: View) -> None:
        self._view, self._small = view, view.reduced(_WORKING_SIDE_PX)
        self._segmenter, self._colours = PointSegmenter(self._small), opponent(self._small)
        self._zoom = np.array(view.pixels.shape[1::-1]) / self._small.shape[1::-1]

    def leaves(self, point: Points | None) -> list[Region]:
        """The leaf under `point`; or the most prominent single leaf, and then the others that stand out."""
        prompts = _DEFAULT_PROMPTS * self._small.shape[1::-1] if point is None else [(point + 0.5) / self._zoom]
        proposals = [proposal for prompt in prompts for proposal in self._segmenter.proposals(prompt)]
        rated = [_rate(logits, sure, self._colours, chosen=point is not None) for logits, sure in proposals]
        sure = [mask for (_, mask), (_, confidence) in zip(rated, proposals, strict=True) if confidence > _CONFIDENT]
        rated = [(score * (_MERGED_PENALTY if _holds_another(mask, sure) else 1), mask) for score, mask in rated]
        (best, main), *others = sorted(rated, key=lambda pair: -pair[0])
        if best <= 0:
            raise NoLeafError("no leaf stands out; point at one with --point X,Y, or lay it on plain paper")
        masks = [main]
        for score, mask in others:
            if score > _OTHER_LEAF_SCORE * best and all((mask & taken).sum() < 0.1 * mask.sum() for taken in masks):
                masks.append(mask)
        return list(map(self._region, masks))

    def _region(self, mask: Mask) -> Region:
        outline = pixel_outline(mask)
        boxed = np.prod(cv2.minAreaRect(outline.astype(np.float32))[1])
        return Region(
            (outline + 0.5) * self._zoom - 0.5, partial(self._trace, mask), area(outline) < _MAX_RECTANGULARITY * boxed
        )

    def _trace(self, mask: Mask) -> Silhouette:
        labels = mask.view(np.uint8)
        found = refine(self._view, self._small, Patch.of(labels, 1, tuple(cv2.boundingRect(labels))), reach=1)
        return replace(found, holes=(), flags=(*found.flags, Flag.NATURAL_BACKGROUND))


def _holds_another(mask: Mask, objects: list[Mask]) -> bool:
    """Whether part of the mask's margin belongs to a smaller object, as when two neighbouring leaves are merged."""
    size, margin = np.count_nonzero(mask), mask & ~erode(mask, 3)
    for other in objects:
        shared = np.count_nonzero(other & mask)
        if 0.04 * size < shared < 0.4 * size and shared > 0.85 * np.count_nonzero(other) and (other & margin).any():
            return True
    return False


def _rate(logits: Floats, confidence: float, colours: Floats, chosen: bool) -> tuple[float, Mask]:
    """How much a proposal looks like one whole leaf, and its cleaned mask."""
    raw = logits > 0
    # A morphological opening removes twigs and neighbouring leaves that are joined on by a thin neck.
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
