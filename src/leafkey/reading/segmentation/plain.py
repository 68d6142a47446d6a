"""Segment the objects on a plain background, with a small network that was trained on composed scenes."""

from dataclasses import replace
from functools import cached_property, partial

import cv2
import numpy as np

from leafkey.arrays import Floats, Mask, Pixels, sigmoid
from leafkey.geometry.raster import dilate, fill, halved, lightness, shrink, trace
from leafkey.imaging.view import View
from leafkey.networks.runtime import Network
from leafkey.reading.layout import LayoutMaps
from leafkey.reading.segmentation.edges import Patch, refine
from leafkey.reading.segmentation.network_input import STRIDE_PX, centred, with_contrast
from leafkey.reading.segmentation.objects import POSSIBLE_LEAF_LOGIT, Component, components_in
from leafkey.reading.segmentation.region import Region
from leafkey.reading.segmentation.silhouette import Silhouette
from leafkey.reading.segmentation.tiles import maps_by_tiles

NETWORK = Network("segmentation")
# Objects are found on a copy of this size. Only edges are read at full size.
SEARCH_PX = 512
_MIN_SEARCH_PX = 384
# A second pass at a higher resolution is made if a leaf has fewer pixels than this, or if there are more leaves.
_ENOUGH_LEAF_PX, _MAX_LEAVES = 600, 24
# Components with more pixels than this are kept from the first pass.
_LARGE_PX = 1500
# A component is dirt if it has at most this many pixels, and at most this share of the largest leaf's area.
_DIRT_PX, _DIRT_SHARE = 120, 0.03
_MAX_ZOOM = 4
# Components from the two passes are the same object if this share of one lies within the other.
_SAME_OVERLAP = 0.3
# A small leaf that touches a large one can pass for its lobe, so one undivided blade is never certain.
_MIN_SEVERAL_PROBABILITY = 0.03
# Limits on the network's probability that a picture was taken outdoors.
_PLAIN_BELOW, _SURELY_PLAIN_BELOW = 0.5, 0.2
# In log lightness: the most that an evenly lit background varies, and how far from its median a pixel of it may be.
_EVEN_LIGHT, _BACKGROUND_RANGE = 0.08, 0.3


class PlainSegmenter:
    def __init__(self, view: View) -> None:
        self._view = view
        self._small = _fitted(view, int(np.clip(max(view.pixels.shape), _MIN_SEARCH_PX, SEARCH_PX)))
        self._maps, cells, outdoors = _predict(self._small)
        self._sheet, self._outdoors = sigmoid(cells[0]), float(sigmoid(outdoors).item())

    @property
    def is_plain(self) -> bool:
        """False where the background is foliage, soil or the like."""
        return self._outdoors < _PLAIN_BELOW

    @property
    def is_clear(self) -> bool:
        """Whether the main object is clear of the frame, on a background that is surely plain, unlike sky or a hand."""
        return self._outdoors < _SURELY_PLAIN_BELOW and any(one.on_frame < 0.1 for one in self._components[:1])

    @property
    def is_evenly_lit(self) -> bool:
        """Lamps, daylight and lenses leave one part of a photo's background darker."""
        light = lightness(shrink(self._small, 128))
        bare = light[~dilate(_leaf_mask(self._components, light.shape), 3)]
        background = bare[np.abs(bare - np.sort(bare)[len(bare) // 2]) < _BACKGROUND_RANGE] if len(bare) else light
        return bool(np.ptp(np.percentile(background, [5, 95])) < _EVEN_LIGHT)

    @cached_property
    def regions(self) -> list[Region]:
        """The most prominent first."""
        size = self._view.pixels.shape[1::-1]
        return [
            Region(one.outline * size - 0.5, partial(_traced, self._view, one), one.is_leaf, may_be_several=True)
            for one in self._components
        ]

    @cached_property
    def _components(self) -> list[Component]:
        """Where some leaves lie on a sheet, those beside it are the ground's or the plant's, and are not measured."""
        found = self._at_best_resolution()
        is_beside = [one.is_leaf and one.mean_of(self._sheet) < 0.5 for one in found]
        if sum(is_beside) == sum(one.is_leaf for one in found):
            return found
        marked = (replace(one, is_leaf=False) if beside else one for one, beside in zip(found, is_beside, strict=True))
        return sorted(marked, key=lambda one: one.prominence, reverse=True)

    def _at_best_resolution(self) -> list[Component]:
        """Small objects are found again at a higher resolution, at which large ones exceed the network's field."""
        first = _components_of(self._small, self._maps)
        side = min(_zoom_needed(first) * SEARCH_PX, max(self._view.pixels.shape))
        if side < 1.25 * SEARCH_PX:
            return _without_dirt(first)
        large = [found for found in first if found.size_px > _LARGE_PX]
        enlarged = _fitted(self._view, side)
        is_faint = (self._maps[0] > POSSIBLE_LEAF_LOGIT) | (self._maps[1] > 0)
        is_wanted = is_faint & ~dilate(fill([one.outline * is_faint.shape[::-1] for one in large], is_faint.shape), 3)
        rest = [
            found
            for found in _components_of(enlarged, maps_by_tiles(NETWORK, enlarged, is_wanted))
            if not any(found.share_within(one) > _SAME_OVERLAP for one in large if one.is_leaf or not found.is_leaf)
            and not self._was_ruled_out(found)
        ]
        small_leaves = (found for found in first if found.is_leaf and _DIRT_PX < found.size_px <= _LARGE_PX)
        found_again = _leaf_mask(rest, enlarged.shape[:2])
        rest += [found for found in small_leaves if found.mean_of(found_again) <= _SAME_OVERLAP]
        return sorted(_without_dirt(large + rest), key=lambda one: one.prominence, reverse=True)

    def _was_ruled_out(self, found: Component) -> bool:
        """Close up, a stain or part of a hand can pass for a leaf. If it is large, the first pass saw it better."""
        is_large = found.area * self._maps[0].size > _LARGE_PX
        return found.is_leaf and is_large and found.mean_of(self._maps[0]) < 0


def _traced(view: View, component: Component) -> Silhouette:
    silhouette = refine(view, component.small, component.patch, possible=component.possible)
    return replace(silhouette, flags=(*silhouette.flags, *component.flags))


def _leaf_mask(objects: list[Component], shape: tuple[int, ...]) -> Mask:
    return fill([one.outline * shape[::-1] - 0.5 for one in objects if one.is_leaf], shape)


def _without_dirt(objects: list[Component]) -> list[Component]:
    largest = max((found.area for found in objects if found.is_leaf), default=0)
    return [one for one in objects if one.area > _DIRT_SHARE * largest or one.size_px > _DIRT_PX]


def _fitted(view: View, long_side: int) -> Pixels:
    """Stretched a little, so that the network can halve both sides six times."""
    size = np.array(view.pixels.shape[1::-1]) * long_side / max(view.pixels.shape[:2])
    width, height = (STRIDE_PX * np.maximum(np.round(size / STRIDE_PX), 1)).astype(int).tolist()
    if (excess := max(view.pixels.shape) / max(width, height)) <= 1:
        return cv2.resize(view.pixels, (width, height))
    # Averaging by an odd factor takes four times as long as these two steps.
    return halved(cv2.resize(view.halved(int(np.log2(excess))), (2 * width, 2 * height)))


def _predict(small: Pixels) -> list[Floats]:
    """The logits of the maps at full resolution, of those in cells, and of outdoors."""
    return [one[0] for one in NETWORK(picture=centred(with_contrast(small))[None])]


def _components_of(small: Pixels, maps: Floats) -> list[Component]:
    def several_probability(clump: Patch) -> float:
        outline, *holes = (line + clump.corner for line in trace(clump.mask.astype(np.float32)))
        layout = LayoutMaps.of(Silhouette(outline, tuple(holes)), View(small))
        return max(float(layout.several_probability), _MIN_SEVERAL_PROBABILITY * layout.blade_probability)

    return components_in(small, maps, several_probability)


def _zoom_needed(objects: list[Component]) -> int:
    # Beside a large leaf, what the network doubts is dust or the scanner's edge, and is not worth a second pass.
    has_large_leaf = any(found.is_leaf and found.size_px > _LARGE_PX for found in objects)
    sizes = [found.size_px for found in objects if (found.is_leaf if has_large_leaf else found.may_be_leaf)]
    if not sizes:
        return 1 if any(found.size_px > _LARGE_PX for found in objects) else 3
    # The percentile is weighted by area, so that a speck beside a large leaf at most doubles the resolution.
    usual = np.percentile(sizes, 25, weights=sizes, method="inverted_cdf")
    is_wanted = len(sizes) > _MAX_LEAVES or min(sizes) < _ENOUGH_LEAF_PX
    return int(np.clip(np.ceil(np.sqrt(_ENOUGH_LEAF_PX / usual)), 1 + is_wanted, _MAX_ZOOM))
