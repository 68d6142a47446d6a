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

    def is_marker(self, outline: Points) -> bool:
        reach = np.array([extent(marker) / 2 for marker in self._markers])
        return bool((norm(centres_of(self._markers) - centroid(outline)) < reach).any())

    def is_dot(self, outline: Points, target: ScaleTarget) -> bool:
        """Where the dots give no scale, only black ones count, since four leaf discs may also lie in a square."""
        dots = self.rectangle(target).corners if target.source == ScaleSource.DOTS else self._black_dots
        return len(dots) > 0 and bool(norm(dots - centroid(outline)).min() < _DOT_REACH * extent(dots))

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
