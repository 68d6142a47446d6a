"""From a region to its reading, remembering each so that one correction costs one leaf's work."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from leafkey.geometry.outline import area
from leafkey.imaging.scale import Scale
from leafkey.imaging.view import View
from leafkey.reading import pieces
from leafkey.reading.corrections import Correction
from leafkey.reading.damage import find_bites
from leafkey.reading.editing import checked_outline
from leafkey.reading.leaf import Leaf
from leafkey.reading.orientation import orient, oriented_by_box
from leafkey.reading.reading import Reading
from leafkey.reading.redrawing import FRAME_FLAGS, reaches_frame
from leafkey.reading.revising import noted
from leafkey.reading.segmentation.region import Region
from leafkey.reading.segmentation.silhouette import Silhouette
from leafkey.terms import Flag

# Withholding a sound leaf's sizes is a loss too, so the probability that an outline holds several must be this high.
_SEVERAL_LEAVES = 0.9
# Outdoors, a leaf that lacks this share of its blade is taken to be partly hidden.
_HIDDEN_SHARE = 0.12
# A piece is read afresh, and gets these again if they still apply.
_JUDGED_FLAGS = (Flag.TOUCHING_LEAVES, Flag.NOT_LEAF_LIKE, Flag.SHOOT)

Piece: TypeAlias = tuple[Region, Reading]


@dataclass(eq=False)
class RegionReader:
    """For one page at one scale."""

    view: View
    find_scale: Callable[[], Scale]
    stated_scale: Mapping[str, Any]
    """A scale that a correction gives as a number."""
    all_objects: bool
    _scale: Scale | None = None
    _silhouettes: dict[Region, Silhouette] = field(default_factory=dict)
    _readings: dict[tuple[Region, bool], Reading] = field(default_factory=dict)
    _corrected: dict[tuple[Reading, str], Reading] = field(default_factory=dict)
    _drawn: dict[str, Region] = field(default_factory=dict)
    _splits: dict[tuple[Reading, str], tuple[Piece, Piece] | None] = field(default_factory=dict)
    _joins: dict[tuple[Piece, ...], Piece] = field(default_factory=dict)

    def silhouette(self, region: Region) -> Silhouette:
        if region not in self._silhouettes:
            self._silhouettes[region] = region.trace()
        return self._silhouettes[region]

    def read(self, region: Region, is_included: bool = False) -> Reading:
        """`is_included` says that a person has called it a leaf."""
        if (region, is_included) not in self._readings:
            self._readings[region, is_included] = self._read(region, is_included)
        return self._readings[region, is_included]

    def corrected(self, reading: Reading, row: Correction) -> Reading:
        key = reading, repr((row.point, row.of_leaf))
        if key not in self._corrected:
            self._corrected[key] = replace(reading.correct(**row.of_leaf), anchor=row.point or reading.anchor)
        return self._corrected[key]

    def drawn_region(self, row: Correction) -> Region:
        if (key := repr(row.changes["outline"])) not in self._drawn:
            self._drawn[key] = Region.of(Silhouette(checked_outline(np.array(row.changes["outline"]), 1)), True)
        return self._drawn[key]

    def reshaped(self, region: Region, reading: Reading) -> Silhouette:
        """The region's silhouette, with any changes that a person made to its outline, holes and flags."""
        silhouette = self.silhouette(region)
        if not {"outline", "false_hole", "whole"} & set(reading.corrected):
            return silhouette
        flags = tuple(flag for flag in reading.leaf.flags if flag is not Flag.NOT_LEAF_LIKE)
        outline = reading.scale.unflatten(reading.leaf.whole)
        return replace(silhouette, outline=outline, holes=tuple(reading.hole_outlines), flags=flags)

    def split(self, region: Region, reading: Reading, row: Correction) -> tuple[Piece, Piece] | None:
        """The part that keeps the leaf's number, and the other. None if the row's line cuts nothing off."""
        line, whole = row.changes["split"], self.reshaped(region, reading)
        is_leaf = Flag.NOT_LEAF_LIKE not in reading.leaf.flags

        def piece(part: Silhouette) -> Piece:
            lost = (*_JUDGED_FLAGS, *(() if reaches_frame(part.outline, whole.outline, self.view) else FRAME_FLAGS))
            part = replace(part, flags=tuple(flag for flag in part.flags if flag not in lost))
            return self._piece(Region.of(part, is_leaf, region.may_be_several), "split")

        if (key := (reading, repr((row.point, line)))) not in self._splits:
            parts = pieces.split(whole, np.array(line), None if row.point is None else np.array(row.point))
            self._splits[key] = parts and (piece(parts[0]), piece(parts[1]))
        return self._splits[key]

    def joined(self, given: tuple[Piece, ...]) -> Piece:
        if given not in self._joins:
            silhouettes = [self.reshaped(*piece) for piece in given]
            lost = (*_JUDGED_FLAGS, Flag.SPLIT_FROM_NEIGHBOUR)
            flags = tuple(dict.fromkeys(flag for one in silhouettes for flag in one.flags if flag not in lost))
            self._joins[given] = self._piece(Region.of(pieces.joined(silhouettes, flags), True), "join")
        return self._joins[given]

    def _piece(self, region: Region, column: str) -> Piece:
        return region, noted(self.read(region), column)

    def _read(self, region: Region, is_included: bool) -> Reading:
        scale = self._scale = self._scale or self.find_scale()
        silhouette, view = self.silhouette(region), self.view.transformed(scale.homography)
        if scale.homography is not None:
            silhouette = silhouette.moved(scale.flatten)
        if is_included or region.is_leaf:
            leaf = _flagged(orient(silhouette, view), region.may_be_several and not self.all_objects)
        else:
            leaf = oriented_by_box(silhouette)
        reading = Reading(leaf, view, scale, corrected=("included",) * is_included)
        return reading.correct(**self.stated_scale) if self.stated_scale else reading


def _flagged(leaf: Leaf, may_be_several: bool) -> Leaf:
    assert leaf.prediction
    if Flag.SHOOT in leaf.flags:
        return leaf
    if may_be_several and leaf.prediction.several_probability > _SEVERAL_LEAVES:
        return replace(leaf, flags=(*leaf.flags, Flag.TOUCHING_LEAVES))
    may_be_hidden = Flag.NATURAL_BACKGROUND in leaf.flags and Flag.OVERLAPPED not in leaf.flags
    hidden = may_be_hidden and sum(bite.area for bite in find_bites(leaf)) > _HIDDEN_SHARE * area(leaf.blade)
    return replace(leaf, flags=(*leaf.flags, Flag.OVERLAPPED)) if hidden else leaf
