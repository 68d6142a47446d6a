"""One page: which of its objects are read as leaves, at what scale, and with whose corrections."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from leafkey.arrays import Points
from leafkey.errors import CorrectionError, ImageError, LeafkeyError, NoLeafError
from leafkey.geometry.outline import area, centroid, contains, distance_to, extent, norm
from leafkey.imaging.photo import Photo
from leafkey.imaging.resolution_tag import ResolutionTag
from leafkey.imaging.ruler import scale_from_ruler
from leafkey.imaging.scale import Scale, scale_from_dots
from leafkey.reading import layout
from leafkey.reading.corrections import Correction
from leafkey.reading.damage import find_bites
from leafkey.reading.editing import checked_outline
from leafkey.reading.finding import Findings, Thing, things_in_mask
from leafkey.reading.leaf import Leaf
from leafkey.reading.orientation import orient, oriented_by_box
from leafkey.reading.pages import ImageInput, Settings
from leafkey.reading.reading import Page, Reading
from leafkey.reading.scaling import ruler_hint, scale_from_reference
from leafkey.reading.segmentation import plain
from leafkey.reading.segmentation.silhouette import Silhouette
from leafkey.terms import Flag

READING_VERSION = 11
"""Raise this when segmentation, the axis, the petiole or the cut-out changes: caches and users' models follow it."""

_NO_LEAF = "no leaf was found; lay one flat on a plain background that contrasts with it"
# As shares of the image's length: how far a finger, and a point in a table, may miss.
_FINGER, _SLIP = 0.03, 0.004
# Withholding a sound leaf's sizes is a loss too, so the belief that an outline holds several must be this high.
_SEVERAL = 0.9
# Outdoors, a leaf that lacks this share of its blade is taken to be partly hidden.
_HIDDEN = 0.12


@cache
def reading_identity() -> str:
    """All that a leaf's outline, axis and cut-out depend on."""
    return " ".join([str(READING_VERSION), plain.NETWORK.identity, layout.NETWORK.identity])


class PageReader:
    def __init__(
        self,
        photo: Photo,
        source: ImageInput | None = None,
        settings: Settings | None = None,
        findings: Findings | None = None,
    ) -> None:
        """`findings` are those of an earlier sheet of the same photo."""
        self.photo, self.source, self.findings = photo, source or ImageInput(photo), findings or Findings(photo.view)
        self.rows = [row for row in self.source.corrections if row.point or row.exclude or row.of_leaf]
        own, self.settings = _own_scale(self.source.corrections), settings or Settings()
        self._given_scale = {name: own.pop(name) for name in ("px_per_cm", "dpi") if name in own}
        if own:
            self.settings = self.settings.scaled_by(**own)
        self.point = self.settings.point_in(photo)
        self._way = self.settings, *self._given_scale.items()

    @property
    def is_clear(self) -> bool:
        """Whether the main object lies in the open, on what is surely a plain background."""
        return self.findings.survey.is_surely_plain and any(
            found.on_frame < 0.1 for found in self.findings.scene.objects[:1]
        )

    @property
    def is_outdoors(self) -> bool:
        """Whether finding a leaf needs the slow network."""
        told = self.source.mask is not None or self.settings.dots_cm or self.settings.all_objects
        return not (told or self.findings.survey.is_plain)

    def leaves(self) -> tuple[Page, list[Reading]]:
        """Every leaf in reading order, or the one at the point. Outdoors, the most prominent one."""
        if self.point is not None:
            main = self.main_leaf
            return main.page, [main]
        readings, left_out = self._read_all()
        if not readings and not any(row.exclude for row in self.rows):
            others = any(thing.is_object for thing in self._things) and not self.settings.all_objects
            seen = f", or use --all-objects for discs and pieces ({len(left_out)} left out)" if others else ""
            raise NoLeafError(_NO_LEAF + seen, left_out)
        return self._placed(_in_reading_order(readings), left_out)

    @property
    def main_leaf_if_any(self) -> Reading | None:
        try:
            return self.main_leaf
        except NoLeafError:
            return None

    @cached_property
    def main_leaf(self) -> Reading:
        """The leaf at the point, or else the most prominent one; failing that an object, flagged as no leaf."""
        if self.rows:
            readings, left_out = self._read_all()
        else:
            seen = [thing for thing in self._things if thing.is_object]
            thing = next(iter(seen), None) if self.point is None else self._thing_at(self.point, self._things, _FINGER)
            readings = [self._read(thing)] if thing else []
            left_out = [other.outline for other in self._things if other is not thing]
        main = next(iter(readings), None) if self.point is None else self._reading_at(self.point, readings, _FINGER)
        if main is None:
            at_point = "there is no leaf at the point; give X,Y in pixels from the top left corner"
            raise NoLeafError(_NO_LEAF if self.point is None else at_point, left_out)
        return self._placed([main], left_out + [other.outline for other in readings if other is not main])[1][0]

    def _placed(self, readings: list[Reading], left_out: list[Points]) -> tuple[Page, list[Reading]]:
        page = Page(self.source.name, self.photo.page, tuple(left_out))
        return page, [replace(one, page=page, number=number) for number, one in enumerate(readings, 1)]

    @cached_property
    def _things(self) -> list[Thing]:
        pixels, mask = self.photo.pixels, self.source.mask
        if isinstance(mask, ImageError):
            raise mask
        if mask is not None:
            return things_in_mask(mask, pixels.shape, self.photo.page)
        if self.is_outdoors:
            return self.findings.outdoors(self.settings.point, [row.point for row in self.rows if row.point])
        things = self.findings.on_sheet
        if not self.settings.dots_cm:
            return things
        reach = 0.03 * extent(self.findings.dots)
        return [
            thing
            if contains(self.findings.dots, centroid(thing.outline))
            else replace(thing, is_leaf=False, is_object=False)
            for thing in things
            if norm(self.findings.dots - centroid(thing.outline)).min() > reach
        ]

    def _scale(self) -> Scale:
        settings, tag = self.settings, self.photo.tag
        if self._given_scale:
            return Scale()
        if settings.px_per_cm or settings.dpi:
            return settings.stated_scale
        if settings.dots_cm:
            return scale_from_dots(self.findings.dots, settings.dots_cm)
        if settings.ruler:
            return scale_from_ruler(self.photo.pixels)
        if settings.reference_cm2:
            return scale_from_reference(self.photo.pixels, self._beside_leaves, settings.reference_cm2)
        scale = Scale() if tag is None else self._scale_from(tag)
        hint = None if scale.px_per_cm or not settings.wants_scale else ruler_hint(self.photo.pixels, self._things)
        return replace(scale, note=" ".join(filter(None, [scale.note, hint]))) if hint else scale

    @property
    def _beside_leaves(self) -> list[Thing]:
        is_found = self.source.mask is None and not self.is_outdoors
        return self._things if is_found else self.findings.on_sheet

    def _scale_from(self, tag: ResolutionTag) -> Scale:
        things = [thing for thing in self._things if thing.is_leaf] or self._things
        longest = max((extent(thing.outline) for thing in things), default=max(self.photo.pixels.shape))
        is_plain = self.findings.survey.is_plain
        return tag.scale(longest, is_plain, is_plain and self.findings.scene.evenly_lit)

    def _read(self, thing: Thing, is_leaf: bool = False) -> Reading:
        return self.findings.once((thing.trace, is_leaf, self._way), lambda: self._traced(thing, is_leaf))

    def _traced(self, thing: Thing, is_leaf: bool) -> Reading:
        scale = self.findings.once((Scale, self._way), self._scale)
        silhouette, view = thing.trace(), self.photo.view.seen_through(scale.homography)
        if scale.homography is not None:
            silhouette = silhouette.moved(scale.flatten)
        if is_leaf or thing.is_leaf:
            leaf = _flagged(orient(silhouette, view), thing.may_be_several and not self.settings.all_objects)
        else:
            leaf = oriented_by_box(silhouette)
        reading = Reading(leaf, view, scale, corrected=("included",) * is_leaf)
        return reading.correct(**self._given_scale) if self._given_scale else reading

    def _corrected(self, reading: Reading, row: Correction) -> Reading:
        return self.findings.once(
            (reading, repr(row)), lambda: replace(reading.correct(**row.of_leaf), anchor=row.point or reading.anchor)
        )

    def _read_all(self) -> tuple[list[Reading], list[Points]]:
        """The readings, corrected and most prominent first, and the outlines of what was left out."""
        wanted = [thing for thing in self._things if thing.is_leaf or (thing.is_object and self.settings.all_objects)]
        readings = list(map(self._read, wanted))
        others = [thing for thing in self._things if thing not in wanted]
        # Rows are matched to the leaves as they were found, so that their order does not matter.
        fates: dict[Reading, list[Reading]] = {reading: [reading] for reading in readings}
        excluded: set[Reading] = set()
        for row in self.rows:
            try:
                for target in self._targets(row, fates, others):
                    if row.exclude:
                        excluded.add(target)
                    elif "outline" in row.changes and "outline" in fates[target][-1].corrected:
                        # A second outline on one object parts it into two leaves.
                        fates[target].append(self._corrected(target, row))
                    else:
                        fates[target][-1] = self._corrected(fates[target][-1], row)
            except LeafkeyError as error:
                raise CorrectionError(f"{row.where}: {error}") from error
        kept = [one for found, versions in fates.items() if found not in excluded for one in versions]
        kept.sort(key=lambda one: "included" not in one.corrected)
        return kept, [thing.outline for thing in others] + [found.outline for found in fates if found in excluded]

    def _targets(self, row: Correction, fates: dict[Reading, list[Reading]], others: list[Thing]) -> list[Reading]:
        """The leaves that a row is about. What it brings in moves from `others` to `fates`."""
        drawn = np.array(row.changes["outline"]) if "outline" in row.changes else None
        if row.point is None:
            if not row.exclude and (
                not fates or (len(fates) > 1 and row.changes.keys() & {"base", "apex", "tooth_tips"})
            ):
                raise CorrectionError(f"the image has {len(fates)} leaves; give x and y of a point inside one")
            return list(fates)
        point = np.array(row.point)
        thing = self._thing_at(point, others, _SLIP)
        # An object within another's outline, such as a leaf inside a ring of tape, is the one meant.
        if (found := self._reading_at(point, list(fates), 0 if thing else _SLIP)) is not None:
            return [found]
        if thing is None and drawn is None:
            raise CorrectionError(f"there is no leaf or object at {point[0]:g}, {point[1]:g}; give a point inside one")
        if row.exclude:
            return []
        if thing is not None:
            others.remove(thing)
        elif drawn is not None:
            outline = checked_outline(drawn, 1)
            thing = self.findings.once(drawn.tobytes(), lambda: Thing(outline, lambda: Silhouette(outline), True))
        assert thing is not None
        added = self._read(thing, is_leaf=True)
        fates[added] = [added]
        return [added]

    def _thing_at(self, point: Points, things: list[Thing], slack: float) -> Thing | None:
        index = self._closest(point, [thing.outline for thing in things], slack)
        return None if index is None else things[index]

    def _reading_at(self, point: Points, readings: list[Reading], slack: float) -> Reading | None:
        index = self._closest(point, [one.scale.unflatten(one.leaf.whole) for one in readings], slack)
        return None if index is None else readings[index]

    def _closest(self, point: Points, outlines: list[Points], slack: float) -> int | None:
        reach = slack * max(self.photo.pixels.shape)
        gaps = {index: distance_to(outline, point) for index, outline in enumerate(outlines)}
        near = [index for index, gap in gaps.items() if gap <= reach]
        return min(near, key=lambda index: (gaps[index], area(outlines[index])), default=None)


def _own_scale(corrections: Sequence[Correction]) -> dict[str, Any]:
    rows = [row for row in corrections if row.scale]
    # A page's own row outranks one for the whole file.
    rows = [row for row in rows if row.page] or rows
    if differing := [row for row in rows if row.scale != rows[0].scale]:
        raise CorrectionError(f"{differing[0].where} gives the image a second scale; keep one")
    return rows[0].scale if rows else {}


def _flagged(leaf: Leaf, may_be_several: bool) -> Leaf:
    assert leaf.prediction
    if may_be_several and leaf.prediction.several_probability > _SEVERAL:
        return replace(leaf, flags=(*leaf.flags, Flag.TOUCHING_LEAVES))
    outdoors = Flag.NATURAL_BACKGROUND in leaf.flags
    hidden = outdoors and sum(bite.area for bite in find_bites(leaf)) > _HIDDEN * area(leaf.blade)
    return replace(leaf, flags=(*leaf.flags, Flag.OVERLAPPED)) if hidden else leaf


def _in_reading_order(readings: list[Reading]) -> list[Reading]:
    """Rows from the top, each from the left. A row holds the leaves that are level with its topmost one."""
    boxes = {one: np.array([one.outline.min(axis=0), one.outline.max(axis=0)]) for one in readings}
    middles = {one: box.mean(axis=0) for one, box in boxes.items()}
    rows: list[list[Reading]] = []
    for one in sorted(readings, key=lambda one: middles[one][1]):
        if rows and (middles[one][1] < boxes[rows[-1][0]][1, 1] or boxes[one][0, 1] < middles[rows[-1][0]][1]):
            rows[-1].append(one)
        else:
            rows.append([one])
    return [one for row in rows for one in sorted(row, key=lambda one: middles[one][0])]
