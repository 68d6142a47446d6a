"""Choose how a page is segmented: from a mask, on a plain background, or outdoors."""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np

from leafkey.arrays import Points
from leafkey.geometry.outline import centroid, contains, distance_to, extent, norm
from leafkey.imaging.dots import square_of_dots
from leafkey.imaging.view import View
from leafkey.reading.segmentation.outdoor import OutdoorSegmenter
from leafkey.reading.segmentation.plain import PlainSegmenter
from leafkey.reading.segmentation.region import PageRegions, Region

Point: TypeAlias = tuple[float, float]
# As a share of the square's diagonal: a region this near to a dot's centre is that dot.
_DOT_REACH = 0.03


class Segmenter:
    """Each method runs at most once on a page, so that a correction does not segment it again."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._outdoors: dict[Point | None, list[Region]] = {}

    @cached_property
    def plain(self) -> PlainSegmenter:
        return PlainSegmenter(self._view)

    @cached_property
    def dots(self) -> Points:
        return square_of_dots(self._view.pixels)

    def on_plain_background(self, all_objects: bool, within_dots: bool) -> PageRegions:
        regions, outside = self.split_by_dots(self.plain.regions) if within_dots else (self.plain.regions, [])
        return page_regions(regions, all_objects, outside)

    def split_by_dots(self, regions: list[Region]) -> tuple[list[Region], list[Region]]:
        """Those inside the square of dots, and those outside. The dots themselves are in neither list."""
        reach = _DOT_REACH * extent(self.dots)
        centres = {region: centroid(region.outline) for region in regions}
        kept = [region for region in regions if norm(self.dots - centres[region]).min() > reach]
        inside = [region for region in kept if contains(self.dots, centres[region])]
        return inside, [region for region in kept if region not in inside]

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


def page_regions(regions: list[Region], all_objects: bool, others: Sequence[Region] = ()) -> PageRegions:
    leaves = [region for region in regions if region.is_leaf or all_objects]
    return PageRegions(leaves, [region for region in regions if not (region.is_leaf or all_objects)], list(others))
