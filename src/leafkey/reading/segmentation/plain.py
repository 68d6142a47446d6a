"""Find what lies on a plain background, with a small network that has learnt from composed scenes."""

from dataclasses import dataclass

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels, sigmoid
from leafkey.geometry.raster import dilate, fill, halved, lightness, shrink, trace
from leafkey.imaging.view import View
from leafkey.networks.runtime import Network
from leafkey.reading.layout import LayoutMaps
from leafkey.reading.segmentation.edges import Patch
from leafkey.reading.segmentation.network_input import centred, with_contrast
from leafkey.reading.segmentation.objects import Component, components_in
from leafkey.reading.segmentation.silhouette import Silhouette

NETWORK = Network("segmentation")
# Outdoors is told from plain at a glance. Objects are found on a larger copy; only their edges are read in full.
CLASSIFY_PX, SEARCH_PX = 256, 512
_LEAST_SEARCH_PX, _STRIDE_PX = 384, 64
# Where a leaf has fewer pixels, or there are more leaves, stalks and gaps need a larger copy.
_ENOUGH_PX, _CROWD = 600, 24
_LARGE_PX = 1500
# What has no more pixels than this even from closer, and is this small beside a leaf, is dirt.
_SPECK_PX, _SPECK = 120, 0.03
_MOST_ZOOM = 4
# Two looks have found the same thing if this share of one lies within the other.
_SAME = 0.3
# The belief that a picture was taken outdoors. On paper it is seldom above a twentieth.
_PLAIN, _SURELY_PLAIN = 0.14, 0.08
# In log lightness: the spread over a scanner's lid, and how far from the usual a pixel may be and still be of it.
_EVEN_LIGHT, _SAME_SHEET = 0.08, 0.3


@dataclass(frozen=True)
class Scene:
    """A reduced image and the objects on it, most prominent first."""

    small: Pixels
    objects: list[Component]

    @property
    def evenly_lit(self) -> bool:
        """Whether it is lit as a scanner lights it. Lamps, daylight and lenses leave one part darker."""
        light = lightness(shrink(self.small, 128))
        taken = fill([found.outline * light.shape[::-1] - 0.5 for found in self.objects if found.is_leaf], light.shape)
        bare = light[~dilate(taken, 3)]
        sheet = bare[np.abs(bare - np.sort(bare)[len(bare) // 2]) < _SAME_SHEET] if len(bare) else light
        return bool(np.ptp(np.percentile(sheet, [5, 95])) < _EVEN_LIGHT)


class Survey:
    def __init__(self, view: View) -> None:
        self._view = view
        self._small = _fitted(view, int(np.clip(max(view.pixels.shape), _LEAST_SEARCH_PX, SEARCH_PX)))
        self._outdoors = float(sigmoid(_answers(_fitted(View(self._small), CLASSIFY_PX))[1]).item())

    @property
    def is_plain(self) -> bool:
        """False where the background is foliage, soil or the like."""
        return self._outdoors < _PLAIN

    @property
    def is_surely_plain(self) -> bool:
        """A spray against the sky, or a leaf on a hand, is barely plain."""
        return self._outdoors < _SURELY_PLAIN

    def scene(self) -> Scene:
        """Small things are looked at again from closer. Large ones would then be more than the network takes in."""
        first = _objects(self._small)
        side = min(_zoom_needed(first) * SEARCH_PX, max(self._view.pixels.shape))
        if side < 1.25 * SEARCH_PX:
            return Scene(self._small, _without_dirt(first))
        large = [found for found in first if found.size_px > _LARGE_PX]
        rest = [
            found
            for found in _objects(_fitted(self._view, side))
            if not any(found.share_within(one) > _SAME for one in large if one.is_leaf or not found.is_leaf)
        ]
        unmatched = (found for found in first if found.is_leaf and not any(found is one for one in large))
        closer = [one for one in rest if one.is_leaf]
        rest += [found for found in unmatched if sum(map(found.share_within, closer)) <= _SAME]
        return Scene(self._small, sorted(_without_dirt(large + rest), key=lambda one: one.prominence, reverse=True))


def _without_dirt(objects: list[Component]) -> list[Component]:
    largest = max((found.area for found in objects if found.is_leaf), default=0)
    return [one for one in objects if one.area > _SPECK * largest or one.size_px > _SPECK_PX]


def _fitted(view: View, long_side: int) -> Pixels:
    """Stretched a little, so that the network can halve both sides six times."""
    size = np.array(view.pixels.shape[1::-1]) * long_side / max(view.pixels.shape[:2])
    width, height = (_STRIDE_PX * np.maximum(np.round(size / _STRIDE_PX), 1)).astype(int).tolist()
    if (excess := max(view.pixels.shape) / max(width, height)) <= 1:
        return cv2.resize(view.pixels, (width, height))
    # Averaging by an odd factor takes four times as long as these two steps.
    return halved(cv2.resize(view.halved(int(np.log2(excess))), (2 * width, 2 * height)))


def _answers(small: Pixels) -> list[Floats]:
    return NETWORK(picture=centred(with_contrast(small))[None])


def _objects(small: Pixels) -> list[Component]:
    def several_probability(clump: Patch) -> float:
        outline, *holes = (line + clump.corner for line in trace(clump.mask.astype(np.float32)))
        return float(LayoutMaps.of(Silhouette(outline, tuple(holes)), View(small)).several_probability)

    return components_in(small, _answers(small)[0][0], several_probability)


def _zoom_needed(objects: list[Component]) -> int:
    sizes = [found.size_px for found in objects if found.may_be_leaf]
    if not sizes:
        return 1 if any(found.size_px > _LARGE_PX for found in objects) else 3
    # A speck beside a large leaf earns one closer look at most.
    usual = np.percentile(sizes, 25, weights=sizes, method="inverted_cdf")
    is_wanted = len(sizes) > _CROWD or min(sizes) < _ENOUGH_PX
    return int(np.clip(np.ceil(np.sqrt(_ENOUGH_PX / usual)), 1 + is_wanted, _MOST_ZOOM))
