"""Everything a botanist would read from one leaf."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leafkey.arrays import Floats, Points
from leafkey.geometry.outline import area, hull, perimeter, solidity
from leafkey.geometry.signature import COARSE_FEATURES, CURVATURE_FEATURES
from leafkey.networks.small_net import small_net
from leafkey.papers.cerutti.end_curves import end_curves
from leafkey.papers.cerutti.margin_structures import MarginStructures, read_structures
from leafkey.papers.cerutti.polygon import PolygonModel, fit_polygon
from leafkey.reading.blade_shape import BladeShape, blade_shape
from leafkey.reading.leaf import Leaf
from leafkey.reading.leaflets import count_leaflets
from leafkey.reading.lobes import Lobe, palmate_lobes, pinnate_lobes
from leafkey.reading.margin_term import LOBED_TERMS, UNTOOTHED_TERMS, margin_beliefs, rank_terms, tooth_statistics
from leafkey.reading.sides import Side, sides_of
from leafkey.reading.teeth import Bite, Tooth, find_teeth, without_teeth

BLADE_TYPES = ("simple", "palmately_lobed")
COMPOUND_TYPES = ("trifoliate", "palmately_compound", "pinnately_compound")
# A blade shorter than the first shows no teeth reliably; below the second, it may hide fine ones.
MIN_PX_FOR_TEETH, MIN_PX_FOR_ENTIRE = 150, 350
_MIN_TOOTH_HEIGHT_PX = 1.6
_PALMATE_ODDS = 0.04
_LEAFLET_CUT = 0.88


def type_features(leaf: Leaf) -> Floats:
    gaps = sum(map(area, leaf.holes)) / max(area(leaf.blade), 1e-9)
    return np.append(leaf.signature[COARSE_FEATURES], np.log(gaps + 0.02))


def _possible_types(leaf: Leaf) -> tuple[str, ...]:
    """Whatever it resembles, a smooth, undivided outline is one blade or one needle."""
    length, width = np.ptp(leaf.framed, axis=0)
    if length > 22 * width:
        return ("needle",)
    if solidity(leaf.blade[::4]) < 0.9 or leaf.holes:
        return (*BLADE_TYPES, *COMPOUND_TYPES, "needle", "scale")
    smooth = perimeter(leaf.blade) < 1.1 * perimeter(hull(leaf.blade[::4]))
    return BLADE_TYPES if smooth and length < 5 * width else (*BLADE_TYPES, "needle", "scale")


@dataclass(frozen=True)
class Description:
    """Each reading is made when first asked for, so that a caller pays only for what it uses."""

    leaf: Leaf

    @cached_property
    def sides(self) -> tuple[Side, Side]:
        return sides_of(self.leaf)

    @cached_property
    def _type_and_lobes(self) -> tuple[str | None, list[list[Lobe]]]:
        if "not_leaf_like" in self.leaf.flags:
            return None, [[], []]
        beliefs = small_net("leaf_type").probabilities(type_features(self.leaf))
        size = self.leaf.size / self.leaf.midvein_length
        radiating = palmate_lobes(self.sides, size) if beliefs["palmately_lobed"] > _PALMATE_ODDS**2 else [[], []]
        # The scorer sees the outline as a whole; measured lobes that radiate from the base are evidence too.
        if any(radiating):
            beliefs["simple"] *= _PALMATE_ODDS
            if not self.leaf.holes and max(lobe.cut for side in radiating for lobe in side) < _LEAFLET_CUT:
                beliefs |= {name: beliefs[name] / 5 for name in COMPOUND_TYPES}
        leaf_type = max(_possible_types(self.leaf), key=beliefs.__getitem__)
        if leaf_type not in BLADE_TYPES:
            return leaf_type, [[], []]
        if leaf_type == "palmately_lobed" and any(radiating):
            return leaf_type, radiating
        return "simple", pinnate_lobes(self.sides, size)

    @property
    def leaf_type(self) -> str | None:
        return self._type_and_lobes[0]

    @property
    def has_blade_terms(self) -> bool:
        return self.leaf_type in BLADE_TYPES

    @property
    def is_palmate(self) -> bool:
        return self.leaf_type == "palmately_lobed"

    @property
    def lobes(self) -> list[Lobe]:
        return [lobe for side in self._type_and_lobes[1] for lobe in side]

    @property
    def lobe_tips(self) -> Points:
        sides = zip(self.sides, self._type_and_lobes[1], strict=True)
        return self.leaf.blade[[side.blade_indices[lobe.tip] for side, lobes in sides for lobe in lobes]]

    @property
    def lobe_count(self) -> int | None:
        if not self.has_blade_terms:
            return None
        return 1 + 2 * max(map(len, self._type_and_lobes[1])) if self.is_palmate else 1

    @property
    def pinnate_lobe_count(self) -> int | None:
        if not self.has_blade_terms:
            return None
        return 0 if self.is_palmate else len(self.lobes)

    @cached_property
    def leaflet_count(self) -> int | None:
        return (
            count_leaflets(self.leaf, self.leaf_type != "pinnately_compound")
            if self.leaf_type in COMPOUND_TYPES
            else None
        )

    @cached_property
    def _projections(self) -> tuple[list[Tooth], list[Bite]]:
        return find_teeth(self.leaf, self.sides, self._type_and_lobes[1]) if self.has_blade_terms else ([], [])

    @property
    def projections(self) -> list[Tooth]:
        """Everything tooth-shaped, before asking whether the image is fine enough to trust it."""
        return self._projections[0]

    @property
    def bites(self) -> list[Bite]:
        return self._projections[1]

    @cached_property
    def tooth_statistics(self) -> Floats:
        return tooth_statistics(self.leaf, self.projections, self.lobes, self.is_palmate)

    @property
    def margin_features(self) -> Floats:
        return np.concatenate([self.tooth_statistics, self.leaf.signature[:CURVATURE_FEATURES]])

    @cached_property
    def _teeth_and_terms(self) -> tuple[list[Tooth] | None, list[str]]:
        if not self.has_blade_terms:
            return None, []
        return self.read_margin(margin_beliefs(self.margin_features))

    def read_margin(self, beliefs: dict[str, float]) -> tuple[list[Tooth] | None, list[str]]:
        """The teeth, or None if they cannot be counted, and the margin terms that agree with them."""
        teeth, size_px = self.projections, self.leaf.size / self.leaf.pixel
        height = float(np.median([tooth.height for tooth in teeth])) if teeth else 0.0
        if height < 0.012 * self.leaf.size and beliefs["entire"] + beliefs["undulate"] > 0.7:
            teeth, height = [], 0.0
        terms = rank_terms(beliefs, len(teeth), bool(self.lobes) and not self.is_palmate)
        if size_px < MIN_PX_FOR_TEETH or (
            size_px < MIN_PX_FOR_ENTIRE and height < _MIN_TOOTH_HEIGHT_PX * self.leaf.pixel
        ):
            return None, terms[:1] if terms[0] in LOBED_TERMS else []
        return (teeth if teeth or terms[0] in UNTOOTHED_TERMS else None), terms

    @property
    def teeth(self) -> list[Tooth] | None:
        return self._teeth_and_terms[0]

    @property
    def margin(self) -> str | None:
        return next(iter(self._teeth_and_terms[1]), None)

    @property
    def margin_runner_up(self) -> str | None:
        return next(iter(self._teeth_and_terms[1][1:]), None)

    @cached_property
    def internal_outline(self) -> Points:
        """The blade with its teeth cut off."""
        return without_teeth(self.leaf.blade, self.teeth or [])

    @cached_property
    def form(self) -> BladeShape:
        return blade_shape(without_teeth(self.leaf.framed, self.projections))

    @cached_property
    def polygon(self) -> PolygonModel:
        side, lobes = max(zip(self.sides, self._type_and_lobes[1], strict=True), key=lambda pair: len(pair[1]))
        return fit_polygon(self.leaf.framed, side.path[[lobe.tip for lobe in lobes if self.is_palmate]])

    @cached_property
    def structures(self) -> MarginStructures:
        return read_structures(self.leaf, self.polygon)

    @cached_property
    def end_curves(self) -> Floats:
        return end_curves(self.sides)

    @property
    def flags(self) -> tuple[str, ...]:
        cautions = {
            "too_small_for_teeth": self.has_blade_terms and self.teeth is None,
            "damaged_margin": bool(self.bites),
        }
        return (*self.leaf.flags, *(flag for flag, applies in cautions.items() if applies))
