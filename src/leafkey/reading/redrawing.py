"""Give a leaf a person's outline, or a new stretch of edge, and keep what that does not touch."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from leafkey.arrays import Floats, Mask, Points
from leafkey.errors import CorrectionError
from leafkey.geometry.outline import (
    arc,
    area,
    contains,
    distance_to,
    extent,
    nearest,
    norm,
    perimeter,
    project,
    resample,
    resample_path,
    signed_distances,
    simplify,
)
from leafkey.imaging.view import View
from leafkey.reading.damage import Bite, find_bites
from leafkey.reading.editing import MAX_POINT_DISTANCE, checked_outline
from leafkey.reading.leaf import Leaf, holes_in
from leafkey.reading.orientation import ON_OUTLINE, apex_near, orient, with_prediction
from leafkey.reading.segmentation.silhouette import Silhouette
from leafkey.terms import Flag

FRAME_FLAGS = (Flag.TOUCHES_BORDER, Flag.CUT_OFF)
# In pixels. An outline that has been saved and read back lies closer than this to what it was.
_UNMOVED_PX = 0.5
# An outline that keeps this share of the object's area still goes round the same leaves.
_SAME_OBJECT_AREA = 0.8
# As a share of the leaf's size: a tooth lies within this distance of its tip.
_TOOTH_REACH = 0.02


def spliced(outline: Points, line: Points) -> Points:
    """The outline with the stretch between the line's ends replaced by the line."""
    if len(line) < 2:
        raise CorrectionError("an edge needs at least two points")
    start, end = (nearest(outline, point) for point in line[[0, -1]])
    if norm(outline[[start, end]] - line[[0, -1]]).max() > MAX_POINT_DISTANCE * extent(outline):
        raise CorrectionError("an edge must begin and end on the leaf's outline")
    if start == end:
        return np.vstack([line, np.roll(outline, -start, axis=0), outline[start]])
    return max(np.vstack([line, arc(outline, end, start)]), np.vstack([line[::-1], arc(outline, start, end)]), key=area)


def reaches_frame(part: Points, whole: Points, view: View) -> bool:
    """Whether a part of an object lies where that meets the image's border. True if the image is no longer known."""
    if view.is_cutout:
        return True
    placed = project(whole, view.placing)
    gaps = np.hstack([placed, np.array(view.pixels.shape[1::-1]) - 1 - placed]).min(axis=1)
    return bool(
        signed_distances(simplify(part, 1), whole[gaps < gaps.min() + 2]).max() > -2 * ON_OUTLINE * extent(part)
    )


def distances_from(outline: Points, points: Points, pixel: float) -> Floats:
    """Signed, and positive inside. Simplifying the outline first makes it quick."""
    return signed_distances(simplify(outline, 0.1 * pixel), points)


@dataclass(frozen=True, eq=False)
class Redrawing:
    """A new outline is taken as the blade's, unless it includes the petiole too."""

    old: Leaf
    outline: Points
    view: View
    is_edge: bool = False
    """Whether a person drew only one stretch, which says nothing about the rest of the leaf."""

    @classmethod
    def of_outline(cls, leaf: Leaf, outline: Points, view: View) -> "Redrawing":
        return cls(leaf, checked_outline(outline, leaf.pixel), view)

    @classmethod
    def of_edge(cls, leaf: Leaf, line: Points, view: View) -> "Redrawing":
        is_on_petiole = leaf.petiole and any(
            norm(leaf.petiole.outline - end).min() + leaf.petiole.width < norm(leaf.blade - end).min()
            for end in line[[0, -1]]
        )
        outline = spliced(leaf.whole if is_on_petiole else leaf.blade, line)
        return cls(leaf, checked_outline(outline, leaf.pixel), view, is_edge=True)

    @cached_property
    def _depths(self) -> Floats:
        """How far inside the new outline each point of the old blade's lies."""
        return distances_from(self.outline, self.old.blade, self.old.pixel)

    @cached_property
    def _is_moved(self) -> Mask:
        return np.asarray(np.abs(self._depths) > _UNMOVED_PX * self.old.pixel)

    @property
    def _is_same_object(self) -> bool:
        return area(self.outline) > _SAME_OBJECT_AREA * area(self.old.blade)

    @property
    def is_retouch(self) -> bool:
        """Whether most of the leaf is as it was."""
        is_leaf = Flag.NOT_LEAF_LIKE not in self.old.flags
        return is_leaf and self._is_same_object and (self.is_edge or bool(self._is_moved.mean() < 0.5))

    @property
    def _flags(self) -> tuple[Flag, ...]:
        if self.is_edge or self.is_retouch:
            return tuple(flag for flag in self.old.flags if flag is not Flag.NOT_LEAF_LIKE)
        kept = [Flag.TOUCHING_LEAVES] if self._is_same_object else []
        if self._is_same_object or reaches_frame(self.outline, self.old.whole, self.view):
            kept += FRAME_FLAGS
        return tuple(flag for flag in self.old.flags if flag in kept)

    @cached_property
    def _found_afresh(self) -> Leaf:
        holes = holes_in(self.outline, self.old.holes)
        return orient(Silhouette(self.outline, holes, self.old.pixel, self._flags), self.view, is_even=True)

    @property
    def _keeps_base(self) -> bool:
        """A base stays where its petiole still meets the blade, or where the edge is as it was."""
        petiole, gap = self.old.petiole, abs(self._depths[0]) / self.old.size
        if petiole is None:
            return self.is_retouch and not self._is_moved[0]
        middle = resample_path(petiole.outline, 5)[[1, 3]].mean(axis=0)
        middle = middle if contains(petiole.outline, middle) else petiole.outline[len(petiole.outline) // 2]
        return bool(gap < 2 * ON_OUTLINE and distance_to(self.outline, middle) > self.old.pixel)

    @cached_property
    def _with_own_prediction(self) -> Leaf:
        if not self._keeps_base:
            return self._found_afresh
        old = self.old
        blade = np.roll(self.outline, -nearest(self.outline, old.blade[0]), axis=0)
        if self.is_retouch:
            # Teeth are found again, and at the same spacing of points they come out the same.
            blade = resample(blade, round(len(old.blade) * perimeter(blade) / perimeter(old.blade)))
        if self.is_retouch and not self._is_moved[old.apex_index]:
            apex = nearest(blade, old.apex)
        else:
            ends = self._found_afresh.apex, self._found_afresh.base
            apex = apex_near(blade, max(ends, key=lambda end: float(norm(end - old.base))))
        inner_base = old.inner_base if old.inner_base is not None and contains(blade, old.inner_base) else None
        leaf = Leaf(blade, apex, old.petiole, holes_in(blade, old.holes), old.pixel, self._flags, inner_base)
        return with_prediction(leaf, self.view)

    @property
    def leaf(self) -> Leaf:
        """After a retouch, the type, the midvein and the gaps between lobes are those that were found before."""
        keeps_prediction = self.is_retouch and self._keeps_base and not self._is_moved[self.old.apex_index]
        new = self._with_own_prediction
        return replace(new, prediction=self.old.prediction or new.prediction) if keeps_prediction else new

    def keeps_end(self, end: Points) -> bool:
        """Whether the edge at a base or an apex is as it was, or about so if all of it was drawn afresh."""
        index = nearest(self.old.blade, end)
        return bool(
            not self._is_moved[index] if self.is_retouch else abs(self._depths[index]) < ON_OUTLINE * self.old.size
        )

    def kept_tips(self, tips: Points) -> Points:
        reach = _TOOTH_REACH * self.old.size
        around = (norm(self.old.blade - self.old.blade[nearest(self.old.blade, tip)]) < reach for tip in tips)
        return np.asarray(tips[[bool(self._is_moved[near].mean() < 0.5) for near in around]]).reshape(-1, 2)

    def kept_margins(self, bites: list[Bite], were_drawn: bool) -> list[Points]:
        """The restored margins of the old bites that are untouched. One that a person drew needs only its two ends."""
        return [
            bite.restored for bite in bites if not self._is_moved[bite.edge[[0, -1]] if were_drawn else bite.edge].any()
        ]

    def new_margins(self, kept: list[Bite]) -> list[Points]:
        """Those of the bites on the stretch that was drawn. `kept` are the other bites of the new blade."""
        new = self._with_own_prediction
        is_drawn = np.abs(distances_from(self.old.blade, new.blade, new.pixel)) > _UNMOVED_PX * new.pixel
        bites = (bite for bite in find_bites(new) if is_drawn[bite.edge].any())
        return [bite.restored for bite in bites if not any(np.isin(bite.edge, other.edge).any() for other in kept)]


def bites_along(leaf: Leaf, margins: Iterable[Points]) -> list[Bite]:
    """The bites whose restored margins are known already. Each begins and ends on the blade's outline."""
    bites, count = [], len(leaf.blade)
    for margin in margins:
        start, end = (nearest(leaf.blade, point) for point in margin[[0, -1]])
        edge = (start + np.arange((end - start) % count + 1)) % count
        restored = resample_path(margin, len(edge))
        bites.append(Bite(edge, restored, area(np.vstack([restored, leaf.blade[edge[::-1]]]))))
    return bites
