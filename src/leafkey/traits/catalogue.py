"""The one list of traits. Table columns, report labels and the reference page all come from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from leafkey.geometry.outline import area, feret_diameters, perimeter, solidity
from leafkey.reading.reading import Reading
from leafkey.terms import SPOILING_FLAGS, Flag
from leafkey.traits.sentence import sentence

Value: TypeAlias = float | int | str | None
Unit: TypeAlias = Literal["length", "area", "per_length", "degrees", "ratio", "count", "term"]

_POWERS = {"length": 1, "area": 2, "per_length": -1}
_SUFFIXES = {"length": "_{}", "area": "_{}2", "per_length": "_per_{}"}


@dataclass(frozen=True)
class Trait:
    name: str
    unit: Unit
    definition: str
    read: Callable[[Reading], Value]
    """Gives lengths and areas in pixels."""
    needs_whole_leaf: bool = True
    needs_blade: bool = False
    """Whether it applies only to simple and palmately lobed leaves."""

    @property
    def columns(self) -> list[str]:
        if self.unit in _SUFFIXES:
            return [self.name + _SUFFIXES[self.unit].format(unit) for unit in ("cm", "px")]
        return [self.name + ("_deg" if self.unit == "degrees" else "")]

    def value(self, reading: Reading) -> Value:
        spoilt = self.needs_whole_leaf and SPOILING_FLAGS.intersection(reading.leaf.flags)
        return None if spoilt or (self.needs_blade and not reading.has_blade_terms) else self.read(reading)

    def values(self, reading: Reading) -> dict[str, Value]:
        value, px_per_cm = self.value(reading), reading.scale.px_per_cm
        values = [str(value) if isinstance(value, str) else value]
        if self.unit in _POWERS:
            values.insert(
                0, float(value) / px_per_cm ** _POWERS[self.unit] if px_per_cm and value is not None else None
            )
        return {
            column: float(f"{v:.6g}") if isinstance(v, float) else v
            for column, v in zip(self.columns, values, strict=True)
        }


def _hole_area(r: Reading) -> float:
    return float(sum(map(area, r.leaf.holes)))


def _petiole_area(r: Reading) -> float:
    return area(r.leaf.petiole.outline) if r.leaf.petiole else 0.0


def _span(r: Reading, axis: int) -> float:
    return float(np.ptp(r.leaf.framed[:, axis])) * r.leaf.midvein_length


def _share_eaten(r: Reading) -> float:
    bitten = sum(bite.area for bite in r.bites)
    return (_hole_area(r) + bitten) / (area(r.leaf.blade) + bitten)


def _of_teeth(read: Callable[[Reading], Value]) -> Callable[[Reading], Value]:
    return lambda r: None if r.teeth is None else read(r)


def _mean_tooth(size: str) -> Callable[[Reading], Value]:
    return lambda r: float(np.mean([getattr(tooth, size) for tooth in r.teeth])) if r.teeth else None


def _count(r: Reading, *ranks: bool) -> int:
    return sum(tooth.is_primary in ranks for tooth in r.teeth or [])


def _blade(name: str, unit: Unit, definition: str, read: Callable[[Reading], Value]) -> Trait:
    return Trait(name, unit, definition, read, needs_blade=True)


TRAITS = (
    Trait(
        "leaf_type",
        "term",
        "`simple`, `palmately_lobed`, `trifoliate`, `palmately_compound`, `pinnately_compound`, "
        "`needle` or `scale`. A pinnately lobed oak leaf is `simple`.",
        lambda r: r.leaf_type,
        needs_whole_leaf=False,
    ),
    _blade("lobe_count", "count", "Palmate lobes; 1 for a simple leaf.", lambda r: r.lobe_count),
    _blade(
        "pinnate_lobe_count",
        "count",
        "Lobes along both sides of the midvein, without the one at the apex.",
        lambda r: r.pinnate_lobe_count,
    ),
    Trait("leaflet_count", "count", "Leaflets of a compound leaf, where they are distinct.", lambda r: r.leaflet_count),
    Trait("blade_area", "area", "Inside the blade's outline, holes included.", lambda r: area(r.leaf.blade)),
    Trait("hole_area", "area", "Holes in the blade; on a compound leaf, also gaps enclosed by leaflets.", _hole_area),
    Trait("petiole_area", "area", "The petiole; 0 if there is none.", _petiole_area),
    Trait(
        "leaf_area",
        "area",
        "Tissue: blade minus holes plus petiole.",
        lambda r: area(r.leaf.blade) - _hole_area(r) + _petiole_area(r),
    ),
    Trait("blade_length", "length", "The blade's extent along the line from base to apex.", lambda r: _span(r, 0)),
    Trait("blade_width", "length", "The blade's extent across that line.", lambda r: _span(r, 1)),
    Trait("perimeter", "length", "The blade's outer edge.", lambda r: perimeter(r.leaf.blade)),
    Trait(
        "feret",
        "length",
        "The blade's greatest length in any direction.",
        lambda r: feret_diameters(r.leaf.blade[::2])[0],
    ),
    Trait(
        "minimum_feret",
        "length",
        "The blade's least width in any direction.",
        lambda r: feret_diameters(r.leaf.blade[::2])[1],
    ),
    Trait(
        "petiole_length",
        "length",
        "Along the petiole's curve.",
        lambda r: r.leaf.petiole.length if r.leaf.petiole else None,
    ),
    Trait(
        "petiole_width",
        "length",
        "The petiole's median width.",
        lambda r: r.leaf.petiole.width if r.leaf.petiole else None,
    ),
    Trait("solidity", "ratio", "Blade area over that of its convex hull.", lambda r: solidity(r.leaf.blade)),
    Trait(
        "circularity",
        "ratio",
        "4 pi times blade area over perimeter squared.",
        lambda r: 4 * np.pi * area(r.leaf.blade) / perimeter(r.leaf.blade) ** 2,
    ),
    Trait(
        "hole_count",
        "count",
        "Holes of at least 4 pixels, through which the background shows.",
        lambda r: len(r.leaf.holes),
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
        lambda r: None if r.is_palmate else r.shape.term,
    ),
    _blade(
        "length_to_width",
        "ratio",
        "Blade length over its greatest width, without teeth.",
        lambda r: r.shape.length_to_width,
    ),
    _blade(
        "widest_at",
        "ratio",
        "Where the blade is widest, from 0 at its lower end to 1 at its upper.",
        lambda r: r.shape.widest_at,
    ),
    _blade(
        "asymmetry",
        "ratio",
        "Difference between the areas on either side of the axis, over their sum.",
        lambda r: r.shape.asymmetry,
    ),
    _blade("base_shape", "term", "From `base_angle` and `base_notch`.", lambda r: r.shape.base),
    _blade(
        "base_angle",
        "degrees",
        "At the base, between the margins a quarter of the blade's length away.",
        lambda r: r.shape.base_angle,
    ),
    _blade(
        "base_notch",
        "ratio",
        "How far the blade reaches below its base, over its length.",
        lambda r: abs(r.shape.base_notch),
    ),
    _blade("apex_shape", "term", "From `apex_angle` and `tip_taper`.", lambda r: r.shape.apex),
    _blade(
        "apex_angle",
        "degrees",
        "At the apex, between the margins a quarter of the blade's length away.",
        lambda r: r.shape.apex_angle,
    ),
    _blade(
        "tip_taper",
        "ratio",
        "The angle close to the tip over `apex_angle`; under 1 the tip is drawn out.",
        lambda r: r.shape.tip_taper,
    ),
    Trait("margin", "term", "The likeliest of the twelve margin terms.", lambda r: r.margin, needs_whole_leaf=False),
    Trait("margin_runner_up", "term", "The next likeliest.", lambda r: r.margin_runner_up, needs_whole_leaf=False),
    Trait(
        "tooth_count",
        "count",
        "All teeth, without the apex and lobe tips.",
        _of_teeth(lambda r: _count(r, True, False)),
    ),
    Trait("primary_tooth_count", "count", "Teeth that are not subsidiary.", _of_teeth(lambda r: _count(r, True))),
    Trait(
        "subsidiary_tooth_count",
        "count",
        "Teeth that ride on a larger one, parted from it by a sinus under 55% as deep as those around.",
        _of_teeth(lambda r: _count(r, False)),
    ),
    Trait(
        "teeth",
        "per_length",
        "`tooth_count` over `internal_perimeter`.",
        _of_teeth(lambda r: _count(r, True, False) / perimeter(r.internal_outline)),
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
    Trait("internal_area", "area", "The blade with its teeth cut off.", _of_teeth(lambda r: area(r.internal_outline))),
    Trait(
        "internal_perimeter",
        "length",
        "The edge of the blade with its teeth cut off.",
        _of_teeth(lambda r: perimeter(r.internal_outline)),
    ),
    Trait("description", "term", "The leaf in one sentence.", sentence),
    Trait(
        "petiole_insertion_width",
        "length",
        "The petiole's width where it meets the blade.",
        lambda r: r.leaf.petiole.insertion_width if r.leaf.petiole else None,
    ),
)

FLAGS = {
    Flag.TOUCHES_BORDER: "The leaf reaches the edge of the image.",
    Flag.CUT_OFF: "Part of the leaf is outside the image. Traits that need a whole leaf are withheld.",
    Flag.OVERLAPPED: "Something seems to hide part of the leaf. Traits that need a whole leaf are withheld.",
    Flag.TOUCHING_LEAVES: "This seems to be two or more leaves. Traits that need a whole leaf are withheld.",
    Flag.SPLIT_FROM_NEIGHBOUR: "The leaf touched another, and was parted from it along a straight line.",
    Flag.TOO_SMALL_FOR_TEETH: "The image is too coarse to count teeth or to rule them out.",
    Flag.UNCERTAIN_MARGIN: "The edge has fine bumps, but looks entire as a whole. Check the teeth.",
    Flag.DAMAGED_MARGIN: "Bites or tears were found in the margin, and are not counted as teeth.",
    Flag.NATURAL_BACKGROUND: "A network outlined the leaf, less exactly than on a plain background.",
    Flag.NOT_LEAF_LIKE: "The object does not look like a leaf, and gets no botanical terms.",
    Flag.NO_OUTLINE: "No single leaf could be outlined, so there are no traits. The name is from the whole photo.",
}

FIRST_FIELDS = {
    "file": "The path as given or found.",
    "leaf": "The leaf's number in the file, from 1, in reading order.",
    "page": "The page of a TIFF or PDF, from 1.",
    "error": "Only for a file or page that gave no leaf: the cause, and what to do.",
    "flags": "Cautions, listed below.",
    "px_per_cm": "The scale.",
    "scale_source": "`dpi`, `px_per_cm`, `dots`, `scanner_tag` or `corrections`.",
    "mean_colour": "Mean sRGB colour of the blade, as `#rrggbb`.",
}

LAST_FIELDS = {
    "corrected": "What a person set: `included`, `outline`, `base`, `apex`, `leaf_type`, `margin`, `tooth_tips`, "
    "`px_per_cm` or `dpi`.",
    "left_out": "How many objects in the image were seen and not measured. The overlay boxes them.",
    "scale_note": "Why the file's own resolution was not used.",
}

COLUMNS = (*FIRST_FIELDS, *(column for trait in TRAITS for column in trait.columns), *LAST_FIELDS)
