"""The rectangles of known size that give a scale and correct perspective: a sheet, four markers or four dots."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leafkey.arrays import Points
from leafkey.errors import ScaleError
from leafkey.geometry.outline import centroid, extent, norm, resample, signed_distances
from leafkey.imaging.dots import black_dots, square_of_dots
from leafkey.imaging.markers import centres_of, find_markers, rectangle_of_markers
from leafkey.imaging.paper import rectangle_of_paper
from leafkey.imaging.rectangle import Rectangle, Sides
from leafkey.imaging.view import View
from leafkey.terms import ScaleSource

# As a share of the square's diagonal: an object this near to a dot's centre is that dot.
_DOT_REACH = 0.03
# Something that only borders on the rectangle has less than this share of its outline well within it.
_MIN_SHARE_INSIDE, _BORDER_SHARE = 0.1, 0.01


@dataclass(frozen=True)
class ScaleTarget:
    source: ScaleSource
    """`PAPER`, `MARKERS` or `DOTS`."""
    sides_cm: Sides


class TargetFinder:
    """Each search runs at most once on a page."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._found: dict[ScaleTarget, Rectangle | str] = {}

    def rectangle(self, target: ScaleTarget) -> Rectangle:
        """Raises `ScaleError`, with the reason, if it is not found."""
        if target not in self._found:
            try:
                self._found[target] = self._search(target)
            except ScaleError as error:
                self._found[target] = str(error)
        if isinstance(found := self._found[target], str):
            raise ScaleError(found)
        return found

    def is_printed_mark(self, outline: Points, target: ScaleTarget | None, all_objects: bool) -> bool:
        """Whether an object is a marker or a dot.

        Those that give no scale are sought only with `all_objects`, since otherwise they are left out as no leaves.
        """
        centre, source = centroid(outline), target and target.source
        dots: Points = np.empty((0, 2))
        if target and source == ScaleSource.DOTS:
            dots = self.rectangle(target).corners
        elif target and all_objects:
            # Only black ones count here, since four leaf discs may also lie in a square.
            dots = self._black_dots
        if len(dots) and norm(dots - centre).min() < _DOT_REACH * extent(dots):
            return True
        # A lone marker may be a chance pattern on a leaf.
        if not (all_objects or source == ScaleSource.MARKERS) or len(self._markers) < 2:
            return False
        return bool((norm(centres_of(self._markers) - centre) < [extent(one) / 2 for one in self._markers]).any())

    def is_within(self, outline: Points, target: ScaleTarget) -> bool:
        """Whether the object lies in the target's rectangle, at least in part."""
        corners = self.rectangle(target).corners
        depths = signed_distances(corners, resample(outline, 60))
        return bool((depths > _BORDER_SHARE * extent(corners)).mean() >= _MIN_SHARE_INSIDE)

    def _search(self, target: ScaleTarget) -> Rectangle:
        if target.source == ScaleSource.PAPER:
            return rectangle_of_paper(self._view, target.sides_cm)
        if target.source == ScaleSource.MARKERS:
            return rectangle_of_markers(self._markers, target.sides_cm)
        return Rectangle(square_of_dots(self._view), target.sides_cm)

    @cached_property
    def _markers(self) -> Points:
        return find_markers(self._view)

    @cached_property
    def _black_dots(self) -> Points:
        return black_dots(self._view)
