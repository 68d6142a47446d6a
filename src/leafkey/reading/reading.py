"""All that was decided about one leaf. Traits, names and drawings are functions of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from leafkey.arrays import Points
from leafkey.geometry.outline import project
from leafkey.geometry.raster import cover
from leafkey.imaging.scale import Scale
from leafkey.imaging.view import View
from leafkey.reading.confidence import is_doubtful
from leafkey.reading.corrections import HOLE_MARKS, LEAFLET_MARKS, Correction
from leafkey.reading.damage import Bite, find_bites, with_bites_restored
from leafkey.reading.discolouration import Discolouration, find_discolouration
from leafkey.reading.discolouration_input import BladeCrop
from leafkey.reading.leaf import Leaf
from leafkey.reading.leaf_type import Division, division_of
from leafkey.reading.leaflets import Leaflet, oriented_leaflet
from leafkey.reading.lobe_gaps import eaten_holes
from leafkey.reading.lobes import Lobe
from leafkey.reading.margin_term import MIN_PX_FOR_TEETH, MarginReading, is_spiny, margin_probabilities, read_margin
from leafkey.reading.marks import Mark, marked_as_eaten, marked_leaflets, type_with
from leafkey.reading.orientation import with_prediction
from leafkey.reading.redrawing import bites_along
from leafkey.reading.revising import revised
from leafkey.reading.sides import Side, sides_of
from leafkey.reading.teeth import Tooth, find_teeth, teeth_at, without_teeth
from leafkey.reading.tooth_doubt import is_count_doubtful
from leafkey.terms import BLADE_TYPES, COMPOUND_TYPES, SPOILING_FLAGS, Flag, LeafType, Margin

CUTOUT_PX = 448


@dataclass(frozen=True, eq=False)
class Page:
    """Where a leaf was found, and what else was there."""

    file: str | None = None
    number: int = 1
    left_out: tuple[Points, ...] = ()
    """The outlines of what was seen and not measured."""


@dataclass(frozen=True, eq=False, repr=False)
class Reading:
    """One leaf. Its points are in pixels of the upright image; each part is worked out when first asked for."""

    leaf: Leaf
    """As seen from straight above in square pixels, which is as in the image unless the scale says otherwise."""
    view: View
    scale: Scale = field(default_factory=Scale)
    page: Page = field(default_factory=Page)
    number: int = 1
    corrected: tuple[str, ...] = ()
    """What a person set, among `CORRECTABLE`."""
    chosen_type: LeafType | None = None
    chosen_margin: Margin | None = None
    chosen_tips: Points | None = None
    chosen_restored: Points | None = None
    leaflet: int | None = None
    """Its number, if this is one leaflet of leaf `number`."""
    anchor: tuple[float, float] | None = None
    """The point by which a row of corrections found it."""
    chosen_discoloured: tuple[Points, ...] | None = None
    chosen_leaflet_count: int | None = None
    marks: tuple[Mark, ...] = ()
    """What a person marked on holes and leaflets, in order."""
    bite_margins: tuple[Points, ...] | None = None
    """Once part of the edge has been redrawn, the bites are those with these restored margins."""
    origin: tuple[Correction, ...] = ()
    """The rows that make this leaf, if it was drawn, split or joined."""
    to_html: ClassVar[Callable[["Reading"], str] | None] = None
    """How a notebook shows a reading. That needs its traits and overlay, so `leafkey.measuring` sets it."""

    def correct(
        self,
        *,
        outline: ArrayLike | None = None,
        restored_outline: ArrayLike | None = None,
        base: ArrayLike | None = None,
        apex: ArrayLike | None = None,
        leaf_type: str | None = None,
        margin: str | None = None,
        tooth_tips: ArrayLike | None = None,
        discoloured_outlines: Iterable[ArrayLike] | None = None,
        leaflet_count: int | None = None,
        edge: ArrayLike | None = None,
        restored_edge: ArrayLike | None = None,
        eaten_hole: ArrayLike | None = None,
        natural_hole: ArrayLike | None = None,
        false_hole: ArrayLike | None = None,
        split_leaflet: ArrayLike | None = None,
        join_leaflets: ArrayLike | None = None,
        add_leaflet: ArrayLike | None = None,
        remove_leaflet: ArrayLike | None = None,
        whole: bool = False,
        checked: bool = False,
        px_per_cm: float | None = None,
        dpi: float | None = None,
    ) -> "Reading":
        """Set parts of the reading by hand. All that depends on them follows, and earlier corrections stay.

        Points are (x, y) in pixels from the top left corner of the upright image.

        Parameters
        ----------
        outline, restored_outline : array-like of shape (N, 2), optional
            The blade's edge as it is, and as it was before it was eaten.
        base, apex : (x, y), optional
            The two ends of the midvein. The petiole is cut off at the base.
        leaf_type, margin : str, optional
            A member of `LeafType` or of `Margin`.
        tooth_tips : array-like of shape (N, 2), optional
            Every tooth's tip. An empty list says that there are no teeth.
        discoloured_outlines : list of array-like of shape (N, 2), optional
            An outline around every discoloured patch. They may overlap, and reach beyond the blade. An empty list
            says that nothing is discoloured.
        leaflet_count : int, optional
            The leaf's type follows it. The leaflets are parted afresh.
        edge, restored_edge : array-like of shape (N, 2), optional
            A line that replaces the stretch between its ends, of the outline or of the restored outline.
        eaten_hole, natural_hole, false_hole : array-like of shape (N, 2), optional
            A point in each hole that was eaten, that is a natural gap, or that is really tissue.
        split_leaflet : array-like of shape (N, 2), optional
            A line that cuts a leaflet in two.
        join_leaflets, remove_leaflet : array-like of shape (N, 2), optional
            A point in each leaflet that is to be joined into one, or that is no leaflet.
        add_leaflet : array-like of shape (N, 2), optional
            The outline of a leaflet that was missed.
        whole : bool
            It is one whole leaf, whatever its flags say, and so its sizes are given.
        checked : bool
            A person has looked at it. This changes nothing but `corrected`.
        px_per_cm, dpi : float, optional
            The scale. Give at most one.

        Returns
        -------
        Reading
            A new reading. This one does not change.

        Raises
        ------
        CorrectionError
            If a point is not on this leaf, or the base and apex are at the same end.
        SettingError
            If a term is unknown.
        ScaleError
            If both scales are given, or one is out of range.
        """
        given = {name: value for name, value in locals().items() if value is not None and name != "self"}
        return revised(
            self, {name: value for name, value in given.items() if name not in ("whole", "checked") or value}
        )

    @property
    def name(self) -> str:
        """Such as 3 for a leaf, and 3.2 for its second leaflet."""
        return f"{self.number}.{self.leaflet}" if self.leaflet else str(self.number)

    @property
    def outline(self) -> Points:
        """The blade's edge, clockwise from the base."""
        return self.scale.unflatten(self.leaf.blade)

    @property
    def petiole_outline(self) -> Points | None:
        return self.scale.unflatten(self.leaf.petiole.outline) if self.leaf.petiole else None

    @property
    def hole_outlines(self) -> list[Points]:
        return list(map(self.scale.unflatten, self.leaf.holes))

    @property
    def base(self) -> Points:
        return self.scale.unflatten(self.leaf.base)

    @property
    def apex(self) -> Points:
        return self.scale.unflatten(self.leaf.apex)

    @property
    def midvein(self) -> Points:
        """The curve from base to apex."""
        return self.scale.unflatten(self.leaf.midvein)

    @property
    def restored_outline(self) -> Points:
        """The blade's edge as it was before it was bitten."""
        return self.scale.unflatten(self.restored_blade)

    @property
    def lobe_tips(self) -> Points:
        sides = zip(self.sides, self.side_lobes, strict=True)
        return self.outline[[side.blade_indices[lobe.tip] for side, lobes in sides for lobe in lobes]]

    @property
    def tooth_tips(self) -> Points | None:
        return None if self.teeth is None else self.outline[[tooth.tip for tooth in self.teeth]]

    @property
    def discoloured_outlines(self) -> list[Points] | None:
        """None where discolouration cannot be judged."""
        return list(map(self.scale.unflatten, self.discolouration.outlines)) if self.discolouration else None

    @cached_property
    def crop(self) -> BladeCrop:
        return BladeCrop.of(self.leaf, self.view)

    @cached_property
    def discolouration(self) -> Discolouration | None:
        is_judged = self.is_broad and not SPOILING_FLAGS.intersection(self.leaf.flags)
        return find_discolouration(self.crop, self.chosen_discoloured) if is_judged else None

    @cached_property
    def _predicted(self) -> Leaf:
        """An object that a person calls a leaf, or a leaf from an old model file, has no prediction yet."""
        return self.leaf if self.leaf.prediction else with_prediction(self.leaf, self.view)

    @cached_property
    def _candidate_bites(self) -> list[Bite]:
        if self.bite_margins is not None:
            return bites_along(self.leaf, self.bite_margins)
        return [] if Flag.NOT_LEAF_LIKE in self.leaf.flags else find_bites(self._predicted, self.chosen_restored)

    @cached_property
    def sides(self) -> tuple[Side, Side]:
        return sides_of(self.leaf, self._candidate_bites)

    @cached_property
    def _division(self) -> Division:
        if {Flag.NOT_LEAF_LIKE, Flag.SHOOT}.intersection(self.leaf.flags):
            return Division()
        count = len(self._leaflet_parts) if self._leaflet_marks else self.chosen_leaflet_count
        leaf_type = type_with(count, self.chosen_type, self._predicted) if count else self.chosen_type
        division = division_of(self._predicted, self.sides, leaf_type)
        return division if count is None else replace(division, leaflet_count=count or None)

    @cached_property
    def _margin_probabilities(self) -> dict[Margin, float]:
        return margin_probabilities(self.leaf)

    @property
    def _shows_margin(self) -> bool:
        """False for a blade that is too small for any term but a lobed one, and has no lobes."""
        is_set = self.chosen_margin is not None or self.chosen_tips is not None
        return is_set or any(self._division.side_lobes) or self.leaf.size >= MIN_PX_FOR_TEETH * self.leaf.pixel

    @cached_property
    def _is_spiny(self) -> bool:
        lobes = [lobe for side in self._division.side_lobes for lobe in side]
        is_judged = self.leaf_type is LeafType.SIMPLE and self._shows_margin
        return is_judged and is_spiny(self._margin_probabilities, lobes, self.chosen_margin)

    @property
    def leaf_type(self) -> LeafType | None:
        return self._division.leaf_type

    @property
    def has_blade_terms(self) -> bool:
        return self.leaf_type in BLADE_TYPES

    @property
    def is_broad(self) -> bool:
        """Not a needle or a spray of scales, which have no ends or margin to speak of."""
        return self.leaf_type in (*BLADE_TYPES, *COMPOUND_TYPES)

    @property
    def is_palmate(self) -> bool:
        return self.leaf_type is LeafType.PALMATELY_LOBED

    @property
    def side_lobes(self) -> list[list[Lobe]]:
        """A holly's margin is cut as deeply as an oak's, but its spines are teeth."""
        return [[], []] if self._is_spiny else self._division.side_lobes

    @property
    def lobes(self) -> list[Lobe]:
        return [lobe for side in self.side_lobes for lobe in side]

    @property
    def lobe_count(self) -> int | None:
        if self.is_palmate:
            return 1 + 2 * max(map(len, self.side_lobes)) if self.lobes else None
        return 1 if self.has_blade_terms else None

    @property
    def pinnate_lobe_count(self) -> int | None:
        if not self.has_blade_terms:
            return None
        return 0 if self.is_palmate else len(self.lobes)

    @property
    def leaflet_count(self) -> int | None:
        return self._division.leaflet_count

    @cached_property
    def projections(self) -> list[Tooth]:
        """Everything tooth-shaped, before asking whether the margin is toothed and the image fine enough to tell."""
        teeth = find_teeth(self.leaf, self.sides, self.side_lobes, self._is_spiny) if self.has_blade_terms else []
        return teeth if self.chosen_tips is None else teeth_at(self.leaf, self.sides, self.chosen_tips, teeth)

    @property
    def bites(self) -> list[Bite]:
        return self._candidate_bites if self.is_broad else []

    @cached_property
    def restored_blade(self) -> Points:
        return (
            with_bites_restored(self.leaf.blade, self.bites) if self.chosen_restored is None else self.chosen_restored
        )

    @property
    def eaten_holes(self) -> list[Points]:
        """In the leaf's own coordinates."""
        found = eaten_holes(self.leaf, is_divided=bool(self.lobes) or not self.has_blade_terms)
        return marked_as_eaten(self.leaf, found, self.marks)

    @property
    def _leaflet_marks(self) -> tuple[Mark, ...]:
        return tuple(mark for mark in self.marks if mark.column in LEAFLET_MARKS)

    @cached_property
    def _leaflet_parts(self) -> tuple[Leaflet, ...]:
        if not self._leaflet_marks and not self.leaflet_count:
            return ()
        count = self.chosen_leaflet_count or division_of(self._predicted, self.sides, self.chosen_type).leaflet_count
        return marked_leaflets(self._predicted, count or 0, self._leaflet_marks)

    @property
    def leaflet_outlines(self) -> list[Points]:
        return [self.scale.unflatten(part.silhouette.outline) for part in self._leaflet_parts]

    @cached_property
    def leaflets(self) -> list["Reading"]:
        """Those of a compound leaf, each read as a simple leaf; none if they cannot be told apart."""
        if self.leaf_type not in COMPOUND_TYPES or SPOILING_FLAGS.intersection(self.leaf.flags):
            return []
        # One crop for all the leaflets, so that its colours are converted once.
        view = self.view.around(self.leaf.blade, 1 / self.leaf.pixel) if self.view.profile else self.view
        shared = Reading(self.leaf, self.view, self.scale, self.page, self.number, chosen_type=LeafType.SIMPLE)
        hole_marks = tuple(mark for mark in self.marks if mark.column in HOLE_MARKS)
        shared = replace(shared, chosen_discoloured=self.chosen_discoloured, marks=hole_marks)
        return [
            replace(shared, leaf=oriented_leaflet(part, view), leaflet=number)
            for number, part in enumerate(self._leaflet_parts, 1)
        ]

    @cached_property
    def _margin(self) -> MarginReading:
        teeth_are_given = self.chosen_tips is not None
        if not (self.has_blade_terms and self._shows_margin):
            return MarginReading(self.projections if teeth_are_given else None, [])
        return read_margin(
            self.leaf, self._margin_probabilities, self.projections, self.lobes, self.chosen_margin, teeth_are_given
        )

    @property
    def teeth(self) -> list[Tooth] | None:
        """None where they cannot be counted."""
        return self._margin.teeth

    @property
    def is_toothed(self) -> bool | None:
        return self._margin.is_toothed

    @property
    def margin(self) -> Margin | None:
        return self.chosen_margin or next(iter(self._margin.terms), None)

    @property
    def margin_runner_up(self) -> Margin | None:
        return None if self.chosen_margin else next(iter(self._margin.terms[1:]), None)

    @cached_property
    def internal_outline(self) -> Points:
        """The blade with its teeth cut off."""
        return without_teeth(self.leaf.blade, self.teeth or [])

    @cached_property
    def _has_doubtful_count(self) -> bool:
        is_set = self.chosen_tips is not None or (self.chosen_margin is not None and not self.teeth)
        return (
            not is_set
            and self.teeth is not None
            and is_count_doubtful(self.leaf, self.sides, self.teeth, self.projections)
        )

    @property
    def flags(self) -> tuple[Flag, ...]:
        prediction, is_placed = self.leaf.prediction, bool({"base", "apex"} & set(self.corrected))
        cautions = {
            Flag.UNCERTAIN_AXIS: self.is_broad
            and not is_placed
            and prediction is not None
            and is_doubtful(Flag.UNCERTAIN_AXIS, prediction.axis_confidence),
            Flag.UNCERTAIN_TYPE: self._division.is_uncertain,
            Flag.TOO_SMALL_FOR_TEETH: self.has_blade_terms and self.teeth is None,
            Flag.UNCERTAIN_MARGIN: self._margin.is_uncertain,
            Flag.UNCERTAIN_TEETH: self._has_doubtful_count,
            Flag.DAMAGED_MARGIN: bool(self.bites),
        }
        return (*self.leaf.flags, *(flag for flag, applies in cautions.items() if applies))

    @cached_property
    def cutout(self) -> View:
        """The leaf's own pixels, at most `CUTOUT_PX` long, on white. Nothing beyond it or in its holes shows."""
        if self.view.is_cutout:
            return self.view
        whole = self.leaf.whole
        near = self.view.around(whole, CUTOUT_PX / self.leaf.size)
        holes = [project(hole, near.placing) for hole in self.leaf.holes]
        inside = cover([project(whole, near.placing)], near.pixels.shape, holes, fineness=3) > 0.6
        return View(np.where(inside[..., None], near.pixels, np.uint8(255)), near.placing, is_cutout=True)

    def __repr__(self) -> str:
        where = f"{self.page.file}, " if self.page.file else ""
        return f"<Reading of {where}leaf {self.name}: {self.leaf_type or 'no leaf'}, margin {self.margin or 'unread'}>"

    def _repr_html_(self) -> str | None:
        return None if Reading.to_html is None else Reading.to_html(self)
