"""Choose how a page is segmented: from a mask, on a plain background, or outdoors."""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np

from leafkey.arrays import Points
from leafkey.errors import ScaleError
from leafkey.geometry.outline import distance_to
from leafkey.imaging.scale_targets import ScaleTarget, TargetFinder
from leafkey.imaging.view import View
from leafkey.reading.segmentation.outdoor import OutdoorSegmenter
from leafkey.reading.segmentation.plain import PlainSegmenter
from leafkey.reading.segmentation.region import PageRegions, Region

Point: TypeAlias = tuple[float, float]


class Segmenter:
    """Each method runs at most once on a page, so that a correction does not segment it again."""

    def __init__(self, view: View) -> None:
        self._view, self.targets = view, TargetFinder(view)
        self._outdoors: dict[Point | None, list[Region]] = {}

    @cached_property
    def plain(self) -> PlainSegmenter:
        return PlainSegmenter(self._view)

    def on_plain_background(self, all_objects: bool, target: ScaleTarget | None) -> PageRegions:
        regions, outside = self.split_by_target(self.plain.regions, target, all_objects)
        return page_regions(regions, all_objects, outside)

    def split_by_target(
        self, regions: list[Region], target: ScaleTarget | None, all_objects: bool
    ) -> tuple[list[Region], list[Region]]:
        """Those within the target's rectangle, and those outside. Markers and dots are in neither list.

        Dots that are not found are a `ScaleError`. Without paper or markers, leaves are still measured, in pixels.
        """
        targets = self.targets
        kept = [region for region in regions if not targets.is_printed_mark(region.outline, target, all_objects)]
        try:
            outside = [region for region in kept if target and not targets.is_within(_deciding(region), target)]
        except ScaleError:
            outside = []
        return [region for region in kept if region not in outside], outside

    def outdoors(self, chosen: Point | None, points: Sequence[Point]) -> PageRegions:
        """Only the `chosen` or most prominent leaf is measured. The regions at `points` can be brought in."""
        main, *rest = self._outdoors_at(chosen)
        regions = [main]
        for point in points:
            if all(distance_to(region.outline, np.array(point)) > 0 for region in regions):
                regions.append(self._outdoors_at(point)[0])
        others = regions[1:] + [
            one for one in rest if all(distance_to(region.outline, one.outline.mean(axis=0)) > 0 for region in regions)
        ]
        return page_regions([main], all_objects=False, others=others)

    @cached_property
    def _outdoor_segmenter(self) -> OutdoorSegmenter:
        return OutdoorSegmenter(self._view)

    def _outdoors_at(self, point: Point | None) -> list[Region]:
        if point not in self._outdoors:
            self._outdoors[point] = self._outdoor_segmenter.leaves(None if point is None else np.array(point))
        return self._outdoors[point]


def _deciding(region: Region) -> Points:
    """A leaf may reach over a target's edge, but another object counts only if its middle is inside."""
    return region.outline if region.is_leaf else region.outline.mean(axis=0, keepdims=True)


def page_regions(regions: list[Region], all_objects: bool, others: Sequence[Region] = ()) -> PageRegions:
    leaves = [region for region in regions if region.is_leaf or all_objects]
    return PageRegions(leaves, [region for region in regions if not (region.is_leaf or all_objects)], list(others))
