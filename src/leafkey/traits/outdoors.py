"""What can be said of a leaf that was outlined outdoors. `benchmarks/outdoor_type.py` measures each term.

The outline is often that of one leaflet, or of a fruit, and its edge is too rough for teeth, base or tip.
"""

from dataclasses import dataclass, replace
from typing import Any

from leafkey.reading.reading import Reading
from leafkey.terms import BLADE_TYPES, COMPOUND_TYPES, SPOILING_FLAGS, Flag, LeafType
from leafkey.traits.blade_shape import shape_of
from leafkey.traits.catalogue import TRAITS
from leafkey.traits.sentence import type_phrase

_BLADE = tuple(trait.name for trait in TRAITS if trait.needs_blade)
_NEVER_READ = "pinnate_lobe_count", "base_shape", "apex_shape", "margin_runner_up"
_PETIOLE = tuple(trait.name for trait in TRAITS if trait.name.startswith("petiole"))
_TEETH = (
    *("tooth_count", "primary_tooth_count", "subsidiary_tooth_count", "teeth", "mean_tooth_height", "mean_tooth_area"),
    *("internal_area", "internal_perimeter", "internal_raw_area", "internal_raw_perimeter"),
    *("raw_area", "raw_perimeter", "cut_perimeter"),
)
# These are cautions about terms that are not taken from an outdoor outline.
_UNUSED_FLAGS = Flag.UNCERTAIN_TYPE, Flag.UNCERTAIN_MARGIN, Flag.UNCERTAIN_TEETH, Flag.TOO_SMALL_FOR_TEETH


@dataclass(frozen=True)
class WholeLeaf:
    """What is known of the leaf apart from its outline; by default, nothing."""

    leaf_type: LeafType | None = None
    is_compound: bool = False
    """This may be known where the kind of compound leaf is not."""


@dataclass(frozen=True)
class OutdoorLeaf:
    reading: Reading
    whole: WholeLeaf

    @classmethod
    def of(cls, reading: Reading, seen: WholeLeaf | None) -> "OutdoorLeaf | None":
        """None on a plain background, and for an object that is no leaf. A person's type overrules what was seen."""
        if Flag.NATURAL_BACKGROUND not in reading.leaf.flags or reading.leaf_type is None:
            return None
        chosen = reading.chosen_type if "leaf_type" in reading.corrected else None
        if chosen is None:
            return cls(reading, seen or WholeLeaf())
        whole = WholeLeaf(chosen, chosen in COMPOUND_TYPES)
        as_found = cls(replace(reading, chosen_type=None), whole)
        return as_found if as_found.is_leaflet else cls(reading, whole)

    @property
    def is_sound(self) -> bool:
        """The outline of a fruit, a cone or a scrap of foliage seldom has a sure base and apex."""
        return not {*SPOILING_FLAGS, Flag.UNCERTAIN_AXIS}.intersection(self.reading.flags)

    @property
    def is_one_blade(self) -> bool:
        return self.is_sound and self.reading.leaf_type is LeafType.SIMPLE

    @property
    def is_leaflet(self) -> bool:
        return self.whole.is_compound and self.is_one_blade

    @property
    def is_whole_leaf(self) -> bool:
        return self.is_sound and self.reading.leaf_type is self.whole.leaf_type

    def revised(self, record: dict[str, Any]) -> dict[str, Any]:
        """The record with the whole leaf's type, and without what the outline cannot support."""
        withheld, leaf_type = self._withheld(), self.whole.leaf_type
        changes: dict[str, Any] = {column: None for one in TRAITS if one.name in withheld for column in one.columns}
        changes["leaf_type"] = leaf_type and str(leaf_type)
        changes["flags"] = [flag for flag in record["flags"] if flag not in _UNUSED_FLAGS]
        changes["description"] = self._sentence(record | changes)
        if "teeth" in withheld:
            changes |= {"tooth_tips": None, "teeth": None}
        if not (self.is_whole_leaf and self.reading.is_palmate):
            changes["lobe_tips"] = []
        return {name: changes.get(name, value) for name, value in record.items()}

    def _withheld(self) -> set[str]:
        reading, whole = self.reading, self.whole
        has_margin, has_teeth = reading.chosen_margin is not None, reading.chosen_tips is not None
        has_no_blade = whole.is_compound or whole.leaf_type not in (None, *BLADE_TYPES)
        # Most outlines that look compound are sprays of simple leaves, so a person must have given the type.
        has_leaflets = "leaflet_count" in reading.corrected or (self.is_whole_leaf and "leaf_type" in reading.corrected)
        rules = (
            (_NEVER_READ, True),
            (_BLADE, has_no_blade),
            (_PETIOLE, has_no_blade and not self.is_whole_leaf),
            (("blade_shape",), not (self.is_one_blade and whole.leaf_type in (None, LeafType.SIMPLE))),
            (("lobe_count",), not self.is_whole_leaf),
            (("leaflet_count",), not has_leaflets),
            (("margin",), not has_margin),
            (("margin_type",), not (has_margin or has_teeth)),
            (_TEETH, not has_teeth),
        )
        return {name for names, applies in rules if applies for name in names}

    def _sentence(self, kept: dict[str, Any]) -> str | None:
        if (opening := self._opening(kept)) is None:
            return None
        margin, teeth = self.reading.chosen_margin, kept["tooth_count"]
        edge = " with ".join(filter(None, [margin and f"margin {margin.spoken}", teeth and f"{teeth} teeth"]))
        return f"{opening}; {edge}." if edge else f"{opening}."

    def _opening(self, kept: dict[str, Any]) -> str | None:
        leaf_type = self.whole.leaf_type
        shape = shape_of(self.reading).term.spoken if self.is_one_blade else None
        if self.is_leaflet:
            subject = f"The leaf is {leaf_type.spoken}, and the leaflet" if leaf_type else "The leaflet is"
            return f"The outline is one leaflet of a compound leaf. {subject} {shape}"
        if self.whole.is_compound:
            compound = type_phrase(leaf_type, leaflets=kept["leaflet_count"]) if leaf_type else "Compound"
            return compound + "; the outline may be only one leaflet" * (self.reading.leaf_type is LeafType.SIMPLE)
        if leaf_type is None:
            return shape and f"The outline is {shape}, and may be a whole leaf or one leaflet"
        if leaf_type is LeafType.SIMPLE and shape:
            return f"Simple, {shape}"
        return type_phrase(leaf_type, lobes=kept["lobe_count"])
