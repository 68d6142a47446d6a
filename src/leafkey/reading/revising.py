"""What `Reading.correct` does for each thing that can be set."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from leafkey.arrays import Points
from leafkey.errors import CorrectionError
from leafkey.geometry.outline import contains
from leafkey.imaging.scale import CM_PER_INCH, Scale, check_one_scale
from leafkey.reading.corrections import CORRECTABLE, HOLE_MARKS, LEAFLET_MARKS, STATED_SCALE_FIELDS
from leafkey.reading.damage import with_bites_restored
from leafkey.reading.editing import check_on_outline, checked_patches, checked_points, checked_restored, with_ends
from leafkey.reading.marks import Mark, can_have, hole_at
from leafkey.reading.redrawing import Redrawing, bites_along, distances_from, spliced
from leafkey.terms import SPOILING_FLAGS, Flag, LeafType, Margin, ScaleSource

if TYPE_CHECKING:
    from leafkey.reading.reading import Reading

_ENDS = ("base", "apex")
# Whoever gives a type or counts leaflets says that this is one leaf.
_FLAGS_THAT_A_TYPE_CLEARS = frozenset({Flag.NOT_LEAF_LIKE, Flag.TOUCHING_LEAVES, Flag.SHOOT})
_MISSED_LEAFLETS = {
    "split_leaflet": "the line does not cut a leaflet in two; draw it right across, from edge to edge",
    "join_leaflets": "the points are not in two different leaflets",
    "remove_leaflet": "there is no leaflet at that point",
}


def revised(reading: "Reading", given: Mapping[str, Any]) -> "Reading":
    """`given` holds the arguments of `Reading.correct` that have a value."""
    earlier = reading.leaf
    if "outline" in given:
        reading = _redrawn(reading, Redrawing.of_outline(reading.leaf, _flat(reading, given, "outline"), reading.view))
    if "edge" in given:
        reading = _redrawn(reading, Redrawing.of_edge(reading.leaf, _line(reading, given, "edge"), reading.view))
    if given.keys() & _ENDS:
        reading = _with_ends(reading, given)
    if "whole" in given:
        reading = _without_flags(reading, SPOILING_FLAGS)
    for name in (name for name in HOLE_MARKS if name in given):
        reading = _with_hole_mark(reading, Mark(name, _flat(reading, given, name)))
    if given.keys() & {"leaf_type", "leaflet_count"}:
        reading = _with_type(reading, given.get("leaf_type"), given.get("leaflet_count"))
    for name in (name for name in LEAFLET_MARKS if name in given):
        points = _line(reading, given, name) if name == "split_leaflet" else _flat(reading, given, name)
        reading = _with_leaflet_mark(reading, Mark(name, points))
    if "margin" in given:
        reading = replace(reading, chosen_margin=Margin.of(given["margin"]))
    if "tooth_tips" in given:
        tips = reading.scale.flatten(checked_points(given["tooth_tips"], "tooth tip"))
        reading = _with_tips(reading, tips, earlier.whole if given.keys() & {"outline", "edge"} else None)
    if "restored_outline" in given:
        reading = _with_restored(reading, _flat(reading, given, "restored_outline"))
    if "restored_edge" in given:
        reading = _with_restored(reading, spliced(reading.restored_blade, _line(reading, given, "restored_edge")))
    if "discoloured_outlines" in given:
        patches = checked_patches(reading.leaf, given["discoloured_outlines"], reading.scale.flatten)
        reading = replace(reading, chosen_discoloured=patches)
    if given.keys() & STATED_SCALE_FIELDS:
        reading = _with_scale(reading, given.get("px_per_cm"), given.get("dpi"))
    return noted(reading, *given)


def noted(reading: "Reading", *names: str, dropped: tuple[str, ...] = ()) -> "Reading":
    """With these among what a person set, and without the `dropped`."""
    corrected = {*reading.corrected, *names}.difference(dropped)
    return replace(reading, corrected=tuple(name for name in CORRECTABLE if name in corrected))


def _flat(reading: "Reading", given: Mapping[str, Any], name: str) -> Points:
    return reading.scale.flatten(checked_points(given[name], name.replace("_", " "), single=name in _ENDS))


def _line(reading: "Reading", given: Mapping[str, Any], name: str) -> Points:
    if len(line := _flat(reading, given, name)) < 2:
        raise CorrectionError("a line needs at least two points")
    return line


def _redrawn(reading: "Reading", redrawing: Redrawing) -> "Reading":
    """Whatever was found or set on the stretch that has moved goes, and the rest stays."""
    leaf, ends = redrawing.leaf, {name: getattr(reading.leaf, name) for name in _ENDS if name in reading.corrected}
    kept_ends = {name: end for name, end in ends.items() if redrawing.keeps_end(end)}
    dropped = tuple(ends.keys() - kept_ends.keys())
    tips = restored = margins = None
    if redrawing.is_retouch:
        were_drawn = reading.chosen_restored is not None
        kept = redrawing.kept_margins(reading.bites, were_drawn)
        bites = bites_along(leaf, kept)
        restored = with_bites_restored(leaf.blade, bites) if were_drawn else None
        margins = (*kept, *([] if were_drawn else redrawing.new_margins(bites)))
        tips = None if reading.chosen_tips is None else redrawing.kept_tips(reading.chosen_tips)
    else:
        dropped += ("tooth_tips", "restored_outline")
    if kept_ends:
        leaf = with_ends(leaf, kept_ends.get("base"), kept_ends.get("apex"))
    reading = replace(reading, leaf=leaf, chosen_tips=tips, chosen_restored=restored, bite_margins=margins)
    return noted(reading, "outline", dropped=dropped)


def _with_ends(reading: "Reading", given: Mapping[str, Any]) -> "Reading":
    earlier = {name: getattr(reading.leaf, name) for name in _ENDS if name in reading.corrected}
    base, apex = (_flat(reading, given, name) if name in given else earlier.get(name) for name in _ENDS)
    return replace(reading, leaf=with_ends(reading.leaf, base, apex))


def _without_flags(reading: "Reading", flags: frozenset[Flag]) -> "Reading":
    if not flags.intersection(reading.leaf.flags):
        return reading
    return replace(
        reading, leaf=replace(reading.leaf, flags=tuple(one for one in reading.leaf.flags if one not in flags))
    )


def _with_hole_mark(reading: "Reading", mark: Mark) -> "Reading":
    leaf, is_filled = reading.leaf, mark.column == "false_hole"
    holes = [hole_at(leaf, point) for point in mark.points]
    for point, hole in zip(mark.points, holes, strict=True):
        if hole is None and not (is_filled and contains(leaf.blade, point)):
            raise CorrectionError("there is no hole at that point; give pixels from the image's top left corner")
    if is_filled:
        leaf = replace(leaf, holes=tuple(hole for index, hole in enumerate(leaf.holes) if index not in holes))
    return replace(reading, leaf=leaf, marks=(*reading.marks, mark))


def _with_type(reading: "Reading", term: str | None, count: Any) -> "Reading":
    """A count, or a type that cannot have the leaflets that were set, parts the leaflets afresh."""
    if count is not None and (isinstance(count, bool) or not isinstance(count, Integral) or int(count) < 1):
        raise CorrectionError("the number of leaflets must be a whole number from 1")
    leaf_type, count = None if term is None else LeafType.of(term), count and int(count)
    if leaf_type and count and not can_have(leaf_type, count):
        raise CorrectionError(f"a {leaf_type.spoken} leaf cannot have that number of leaflets, {count}")
    earlier_count = reading.leaflet_count if "leaflet_count" in reading.corrected else None
    if count or (leaf_type and earlier_count and not can_have(leaf_type, earlier_count)):
        marks = tuple(mark for mark in reading.marks if mark.column not in LEAFLET_MARKS)
        reading = replace(reading, marks=marks, chosen_leaflet_count=count)
        reading = noted(reading, dropped=("leaflet_count", *LEAFLET_MARKS))
    return replace(_without_flags(reading, _FLAGS_THAT_A_TYPE_CLEARS), chosen_type=leaf_type or reading.chosen_type)


def _with_leaflet_mark(reading: "Reading", mark: Mark) -> "Reading":
    reading = _without_flags(reading, _FLAGS_THAT_A_TYPE_CLEARS)
    count, marked = len(reading.leaflet_outlines), replace(reading, marks=(*reading.marks, mark))
    if len(marked.leaflet_outlines) == count:
        raise CorrectionError(_MISSED_LEAFLETS[mark.column])
    return noted(marked, "leaflet_count")


def _with_tips(reading: "Reading", tips: Points, earlier_outline: Points | None) -> "Reading":
    """Tips that are given together with an outline may be of teeth that it has cut off."""
    leaf = reading.leaf
    if earlier_outline is not None and len(tips):
        to_new, to_earlier = (np.abs(distances_from(one, tips, leaf.pixel)) for one in (leaf.whole, earlier_outline))
        tips = tips[(to_earlier > leaf.pixel) | (to_new < 2 * leaf.pixel)]
    check_on_outline(leaf, tips, "tooth tip")
    return replace(reading, chosen_tips=tips)


def _with_restored(reading: "Reading", outline: Points) -> "Reading":
    restored = checked_restored(reading.leaf, outline)
    return noted(replace(reading, chosen_restored=restored, bite_margins=None), "restored_outline")


def _with_scale(reading: "Reading", px_per_cm: float | None, dpi: float | None) -> "Reading":
    check_one_scale(px_per_cm, dpi)
    scale = Scale(px_per_cm or (dpi or 0) / CM_PER_INCH, ScaleSource.CORRECTIONS, reading.scale.homography)
    return noted(replace(reading, scale=scale), dropped=STATED_SCALE_FIELDS)
