"""What a picture shows, leaf or not, before any of it is traced."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np

from leafkey.arrays import Points
from leafkey.geometry.outline import distance_to
from leafkey.imaging.dots import square_of_dots
from leafkey.imaging.view import View
from leafkey.reading.segmentation.edges import refine
from leafkey.reading.segmentation.masks import MaskSource, silhouettes_in_mask
from leafkey.reading.segmentation.objects import Component
from leafkey.reading.segmentation.outdoor import Outlined, Surroundings
from leafkey.reading.segmentation.plain import Scene, Survey
from leafkey.reading.segmentation.silhouette import Silhouette

Result = TypeVar("Result")
Point: TypeAlias = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Thing:
    outline: Points
    """Rough, in pixels of the full-size image."""
    trace: Callable[[], Silhouette]
    is_leaf: bool
    is_object: bool = True
    """False for what lies outside the four dots."""
    may_be_several: bool = False


class Findings:
    """What the pixels of one page show. Each part is worked out once, so that a correction costs no second look."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._kept: dict[Hashable, Any] = {}

    def once(self, key: Hashable, make: Callable[[], Result]) -> Result:
        if key not in self._kept:
            self._kept[key] = make()
        return cast("Result", self._kept[key])

    @cached_property
    def survey(self) -> Survey:
        return Survey(self._view)

    @cached_property
    def scene(self) -> Scene:
        return self.survey.scene()

    @cached_property
    def dots(self) -> Points:
        return square_of_dots(self._view.pixels)

    @cached_property
    def on_sheet(self) -> list[Thing]:
        size = self._view.pixels.shape[1::-1]
        return [
            Thing(found.outline * size - 0.5, partial(_traced, self._view, found), found.is_leaf, may_be_several=True)
            for found in self.scene.objects
        ]

    def outdoors(self, chosen: Point | None, others: Sequence[Point]) -> list[Thing]:
        """The `chosen` or most prominent leaf; then, not to be measured, the `others` and what else stands out."""
        main, *rest = self._outlined_at(chosen)
        things = [Thing(main.outline, main.trace, main.is_leaf)]
        for point in others:
            if all(distance_to(thing.outline, np.array(point)) > 0 for thing in things):
                found = self._outlined_at(point)[0]
                things.append(Thing(found.outline, found.trace, is_leaf=False))
        return things + [
            Thing(found.outline, found.trace, is_leaf=False)
            for found in rest
            if all(distance_to(thing.outline, np.mean(found.outline, axis=0)) > 0 for thing in things)
        ]

    def _outlined_at(self, point: Point | None) -> list[Outlined]:
        surroundings = self.once(Surroundings, lambda: Surroundings(self._view))
        return self.once((Outlined, point), lambda: surroundings.leaves(None if point is None else np.array(point)))


def _traced(view: View, found: Component) -> Silhouette:
    silhouette = refine(view, found.small, found.patch, possible=found.possible)
    return replace(silhouette, flags=(*silhouette.flags, *found.flags))


def things_in_mask(mask: MaskSource, shape: tuple[int, ...], page: int) -> list[Thing]:
    return [
        Thing(silhouette.outline, partial(lambda traced: traced, silhouette), is_leaf)
        for silhouette, is_leaf in silhouettes_in_mask(mask, shape, page)
    ]
