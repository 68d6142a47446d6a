"""The one list of traits. Table columns, report labels and the reference page all come from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from leafkey.geometry.outline import area, feret_diameters, perimeter, solidity
from leafkey.reading.description import Description
from leafkey.traits.sentence import sentence

Value: TypeAlias = float | int | str | None
Unit: TypeAlias = Literal["length", "area", "per_length", "degrees", "ratio", "count", "term"]

# A leaf with one of these flags is not whole, or not one leaf.
SPOILING_FLAGS = frozenset({"cut_off", "overlapped", "touching_leaves"})
_POWERS = {"length": 1, "area": 2, "per_length": -1}
_SUFFIXES = {"length": "_{}", "area": "_{}2", "per_length": "_per_{}"}


@dataclass(frozen=True)
class Trait:
    name: str
    unit: Unit
    definition: str
    read: Callable[[Description], Value]
    """Gives lengths and areas in pixels."""
    needs_whole_leaf: bool = True
    needs_blade: bool = False
    """Whether it applies only to simple and palmately lobed leaves."""

    @property
    def columns(self) -> list[str]:
        if self.unit in _SUFFIXES:
            return [self.name + _SUFFIXES[self.unit].format(unit) for unit in ("cm", "px")]
        return [self.name + ("_deg" if self.unit == "degrees" else "")]

    def value(self, described: Description) -> Value:
        spoilt = self.needs_whole_leaf and SPOILING_FLAGS.intersection(described.leaf.flags)
        return None if spoilt or (self.needs_blade and not described.has_blade_terms) else self.read(described)

    def values(self, described: Description, px_per_cm: float | None) -> dict[str, Value]:
        value = self.value(described)
        values = [value]
        if self.unit in _POWERS:
            values.insert(
                0, float(value) / px_per_cm ** _POWERS[self.unit] if px_per_cm and value is not None else None
            )
        return {
            column: float(f"{v:.6g}") if isinstance(v, float) else v
            for column, v in zip(self.columns, values, strict=True)
        }


def _hole_area(d: Description) -> float:
    return float(sum(map(area, d.leaf.holes)))


def _petiole_area(d: Description) -> float:
    return area(d.leaf.petiole.outline) if d.leaf.petiole else 0.0


def _span(d: Description, axis: int) -> float:
    return float(np.ptp(d.leaf.framed[:, axis])) * d.leaf.midvein_length


def _share_eaten(d: Description) -> float:
    bitten = sum(bite.area for bite in d.bites)
    return (_hole_area(d) + bitten) / (area(d.leaf.blade) + bitten)


def _of_teeth(read: Callable[[Description], Value]) -> Callable[[Description], Value]:
    return lambda d: None if d.teeth is None else read(d)


def _mean_tooth(size: str) -> Callable[[Description], Value]:
    return lambda d: float(np.mean([getattr(tooth, size) for tooth in d.teeth])) if d.teeth else None


def _count(d: Description, *ranks: bool) -> int:
    return sum(tooth.is_primary in ranks for tooth in d.teeth or [])


def _blade(name: str, unit: Unit, definition: str, read: Callable[[Description], Value]) -> Trait:
    return Trait(name, unit, definition, read, needs_blade=True)


TRAITS = (
    Trait(
        "leaf_type",
        "term",
        "`simple`, `palmately_lobed`, `trifoliate`, `palmately_compound`, `pinnately_compound`, "
        "`needle` or `scale`. A pinnately lobed oak leaf is `simple`.",
        lambda d: d.leaf_type,
        needs_whole_leaf=False,
    ),
    _blade("lobe_count", "count", "Palmate lobes; 1 for a simple leaf.", lambda d: d.lobe_count),
    _blade(
        "pinnate_lobe_count",
        "count",
        "Lobes along both sides of the midvein, without the one at the apex.",
        lambda d: d.pinnate_lobe_count,
    ),
    Trait("leaflet_count", "count", "Leaflets of a compound leaf, where they are distinct.", lambda d: d.leaflet_count),
    Trait("blade_area", "area", "Inside the blade's outline, holes included.", lambda d: area(d.leaf.blade)),
    Trait("hole_area", "area", "Holes in the blade; on a compound leaf, also gaps enclosed by leaflets.", _hole_area),
    Trait("petiole_area", "area", "The petiole; 0 if there is none.", _petiole_area),
    Trait(
        "leaf_area",
        "area",
        "Tissue: blade minus holes plus petiole.",
        lambda d: area(d.leaf.blade) - _hole_area(d) + _petiole_area(d),
    ),
    Trait("blade_length", "length", "The blade's extent along the line from base to apex.", lambda d: _span(d, 0)),
    Trait("blade_width", "length", "The blade's extent across that line.", lambda d: _span(d, 1)),
    Trait("perimeter", "length", "The blade's outer edge.", lambda d: perimeter(d.leaf.blade)),
    Trait(
        "feret",
        "length",
        "The blade's greatest length in any direction.",
        lambda d: feret_diameters(d.leaf.blade[::2])[0],
    ),
    Trait(
        "minimum_feret",
        "length",
        "The blade's least width in any direction.",
        lambda d: feret_diameters(d.leaf.blade[::2])[1],
    ),
    Trait(
        "petiole_length",
        "length",
        "Along the petiole's curve.",
        lambda d: d.leaf.petiole.length if d.leaf.petiole else None,
    ),
    Trait(
        "petiole_width",
        "length",
        "The petiole's median width.",
        lambda d: d.leaf.petiole.width if d.leaf.petiole else None,
    ),
    Trait("solidity", "ratio", "Blade area over that of its convex hull.", lambda d: solidity(d.leaf.blade)),
    Trait(
        "circularity",
        "ratio",
        "4 pi times blade area over perimeter squared.",
        lambda d: 4 * np.pi * area(d.leaf.blade) / perimeter(d.leaf.blade) ** 2,
    ),
    Trait(
        "hole_count",
        "count",
        "Holes of at least 4 pixels and a ten-thousandth of the blade.",
        lambda d: len(d.leaf.holes),
    ),
    _blade(
        "share_eaten",
        "ratio",
        "Holes and bites over the blade with its bites restored. A bite is closed by a straight line.",
        _share_eaten,
    ),
    _blade(
        "blade_shape",
        "term",
        "From `length_to_width` and `widest_at`; simple leaves only.",
        lambda d: None if d.is_palmate else d.form.shape,
    ),
    _blade(
        "length_to_width",
        "ratio",
        "Blade length over its greatest width, without teeth.",
        lambda d: d.form.length_to_width,
    ),
    _blade(
        "widest_at",
        "ratio",
        "Where the blade is widest, from 0 at its lower end to 1 at its upper.",
        lambda d: d.form.widest_at,
    ),
    _blade(
        "asymmetry",
        "ratio",
        "Difference between the areas on either side of the axis, over their sum.",
        lambda d: d.form.asymmetry,
    ),
    _blade("base_shape", "term", "From `base_angle` and `base_notch`.", lambda d: d.form.base),
    _blade(
        "base_angle",
        "degrees",
        "At the base, between the margins a quarter of the blade's length away.",
        lambda d: d.form.base_angle,
    ),
    _blade(
        "base_notch",
        "ratio",
        "How far the blade reaches below its base, over its length.",
        lambda d: abs(d.form.base_notch),
    ),
    _blade("apex_shape", "term", "From `apex_angle` and `tip_taper`.", lambda d: d.form.apex),
    _blade(
        "apex_angle",
        "degrees",
        "At the apex, between the margins a quarter of the blade's length away.",
        lambda d: d.form.apex_angle,
    ),
    _blade(
        "tip_taper",
        "ratio",
        "The angle close to the tip over `apex_angle`; under 1 the tip is drawn out.",
        lambda d: d.form.tip_taper,
    ),
    Trait("margin", "term", "The likeliest of the twelve margin terms.", lambda d: d.margin, needs_whole_leaf=False),
    Trait("margin_runner_up", "term", "The next likeliest.", lambda d: d.margin_runner_up, needs_whole_leaf=False),
    Trait(
        "tooth_count",
        "count",
        "All teeth, without the apex and lobe tips.",
        _of_teeth(lambda d: _count(d, True, False)),
    ),
    Trait("primary_tooth_count", "count", "Teeth that are not subsidiary.", _of_teeth(lambda d: _count(d, True))),
    Trait(
        "subsidiary_tooth_count",
        "count",
        "Teeth that ride on a larger one, parted from it by a sinus under 55% as deep as those around.",
        _of_teeth(lambda d: _count(d, False)),
    ),
    Trait(
        "teeth",
        "per_length",
        "`tooth_count` over `internal_perimeter`.",
        _of_teeth(lambda d: _count(d, True, False) / perimeter(d.internal_outline)),
    ),
    Trait(
        "mean_tooth_height",
        "length",
        "From a tooth's tip to the line between its sinuses.",
        _mean_tooth("height"),
        needs_whole_leaf=False,
    ),
    Trait(
        "mean_tooth_area", "area", "Between a tooth's edge and that line.", _mean_tooth("area"), needs_whole_leaf=False
    ),
    Trait("internal_area", "area", "The blade with its teeth cut off.", _of_teeth(lambda d: area(d.internal_outline))),
    Trait(
        "internal_perimeter",
        "length",
        "The edge of the blade with its teeth cut off.",
        _of_teeth(lambda d: perimeter(d.internal_outline)),
    ),
    Trait("description", "term", "The leaf in one sentence.", sentence),
)

FLAGS = {
    "touches_border": "The leaf reaches the edge of the image.",
    "cut_off": "Part of the leaf is outside the image. Traits that need a whole leaf are withheld.",
    "overlapped": "Something seems to hide part of the leaf. Traits that need a whole leaf are withheld.",
    "touching_leaves": "This seems to be two or more leaves. Traits that need a whole leaf are withheld.",
    "split_from_neighbour": "The leaf touched another, and was parted from it along a straight line.",
    "too_small_for_teeth": "The image is too coarse to count teeth or to rule them out.",
    "damaged_margin": "Bites or tears were found in the margin, and are not counted as teeth.",
    "natural_background": "A network outlined the leaf, less exactly than on a plain background.",
    "not_leaf_like": "The object is a disc, a rectangle or an unnatural colour, and gets no botanical terms.",
}

OTHER_FIELDS = {
    "file": "The path as given or found.",
    "leaf": "The leaf's number in the file, from 1, in reading order.",
    "page": "The page of a TIFF, from 1.",
    "error": "Only for a file or page that gave no leaf: the cause, and what to do.",
    "flags": "Cautions, listed below.",
    "px_per_cm": "The scale.",
    "scale_source": "`dpi`, `px_per_cm`, `dots` or `scanner_tag`.",
    "mean_colour": "Mean sRGB colour of the blade, as `#rrggbb`.",
}

COLUMNS = (*OTHER_FIELDS, *(column for trait in TRAITS for column in trait.columns))
