"""The one list of traits. Table columns, report labels and the reference page all come from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from leafkey.geometry.outline import area, feret_diameters, perimeter, solidity
from leafkey.reading.reading import Reading
from leafkey.terms import SPOILING_FLAGS
from leafkey.traits.blade_shape import shape_of
from leafkey.traits.memoize import memoize_last
from leafkey.traits.sentence import sentence
from leafkey.traits.undamaged import Undamaged, undamaged

Value: TypeAlias = float | int | str | None
Unit: TypeAlias = Literal["length", "area", "per_length", "degrees", "ratio", "count", "term"]

_POWERS = {"length": 1, "area": 2, "per_length": -1}
_SUFFIXES = {"length": "_{}", "area": "_{}2", "per_length": "_per_{}"}
# Numbers are those of the characters in the Manual of Leaf Architecture (Ellis et al. 2009).
_SOURCES = {
    "Manual, 3": "leaf_type leaflet_count",
    "Manual, 6": "petiole_length petiole_width",
    "Manual, 8": "blade_area",
    "Manual, 9": "blade_length blade_width midvein_length length_to_width",
    "Manual, 10": "blade_shape widest_at parallel_share",
    "after Manual, 11": "asymmetry",
    "after Manual, 12": "base_evenness",
    "Manual, 13": "lobe_count pinnate_lobe_count",
    "Manual, 14": "margin_type tooth_count primary_tooth_count subsidiary_tooth_count teeth",
    "Manual, 16, built as in 1999": "apex_angle",
    "after Manual, 17 and 20": "apex_shape apex_curve apex_notch tip_taper bristle_share",
    "Manual, 18, built as in 1999": "base_angle",
    "after Manual, 19": "base_shape base_curve base_notch",
    "Royer et al. 2005": "internal_area internal_perimeter raw_area raw_perimeter internal_raw_area "
    "internal_raw_perimeter cut_perimeter",
    "Cerutti et al. 2013": "margin margin_runner_up",
}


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
    def source(self) -> str:
        """Where its definition comes from."""
        for source, names in _SOURCES.items():
            if self.name in names.split():
                return source
        return ""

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


@memoize_last
def _length_and_width(r: Reading) -> list[float]:
    return [float(np.ptp(along)) * r.leaf.midvein_length for along in r.leaf.straightened(r.leaf.blade).T]


@memoize_last
def _ferets(r: Reading) -> tuple[float, float]:
    return feret_diameters(r.leaf.blade[::2])


def _restored_ferets(r: Reading) -> tuple[float, float]:
    return feret_diameters(r.restored_blade[::2]) if r.bites or r.chosen_restored is not None else _ferets(r)


def _restored_area(r: Reading) -> float:
    return max(area(r.restored_blade), area(r.leaf.blade))


def _eaten_area(r: Reading) -> float:
    return _restored_area(r) - area(r.leaf.blade) + sum(map(area, r.eaten_holes))


def _broadleaf_trait(name: str, unit: Unit, definition: str, read: Callable[[Reading], Value]) -> Trait:
    return Trait(name, unit, definition, lambda r: read(r) if r.is_broad else None)


def _undamaged_trait(name: str, unit: Unit, definition: str, read: Callable[[Undamaged], float]) -> Trait:
    return Trait(name, unit, definition, _if_teeth_counted(lambda r: read(undamaged(r))))


def _shape_trait(name: str, unit: Unit, definition: str) -> Trait:
    return _blade_trait(name, unit, definition, lambda r: getattr(shape_of(r), name))


def _if_teeth_counted(read: Callable[[Reading], Value]) -> Callable[[Reading], Value]:
    return lambda r: None if r.teeth is None else read(r)


def _mean_tooth(size: str) -> Callable[[Reading], Value]:
    return lambda r: float(np.mean([getattr(tooth, size) for tooth in r.teeth])) if r.teeth else None


def _tooth_count(r: Reading, *ranks: bool) -> int:
    return sum(tooth.is_primary in ranks for tooth in r.teeth or [])


def _blade_trait(name: str, unit: Unit, definition: str, read: Callable[[Reading], Value]) -> Trait:
    return Trait(name, unit, definition, read, needs_blade=True)


TRAITS = (
    Trait(
        "leaf_type",
        "term",
        "`simple`, `palmately_lobed`, `trifoliate`, `palmately_compound`, `pinnately_compound`, "
        "`needle` or `scale`. A pinnately lobed oak leaf is `simple`. Outdoors it is the type of the whole leaf, "
        "which `identify` infers from the whole photo. It is `null` there if `identify` is unsure, and in `measure`.",
        lambda r: r.leaf_type,
        needs_whole_leaf=False,
    ),
    _blade_trait(
        "lobe_count", "count", "The number of palmate lobes. It is 1 for a simple leaf.", lambda r: r.lobe_count
    ),
    _blade_trait(
        "pinnate_lobe_count",
        "count",
        "The number of lobes along both sides of the midvein, not counting the one at the apex.",
        lambda r: r.pinnate_lobe_count,
    ),
    Trait(
        "leaflet_count",
        "count",
        "The number of leaflets of a compound leaf, if they are distinct.",
        lambda r: r.leaflet_count,
    ),
    Trait("blade_area", "area", "The area inside the blade's outline, including holes.", lambda r: area(r.leaf.blade)),
    Trait("hole_area", "area", "The area of holes, including gaps enclosed by leaflets.", _hole_area),
    Trait("petiole_area", "area", "The petiole's area, or 0 if there is no petiole.", _petiole_area),
    Trait(
        "leaf_area",
        "area",
        "The area of tissue: `blade_area` minus `hole_area` plus `petiole_area`.",
        lambda r: area(r.leaf.blade) - _hole_area(r) + _petiole_area(r),
    ),
    Trait(
        "blade_length",
        "length",
        "The blade's extent along the midvein, basal lobes included.",
        lambda r: _length_and_width(r)[0],
    ),
    Trait("blade_width", "length", "The blade's extent across the midvein.", lambda r: _length_and_width(r)[1]),
    Trait("perimeter", "length", "The length of the blade's outer edge.", lambda r: perimeter(r.leaf.blade)),
    Trait(
        "feret",
        "length",
        "The blade's greatest length in any direction.",
        lambda r: _ferets(r)[0],
    ),
    Trait(
        "minimum_feret",
        "length",
        "The blade's least width in any direction.",
        lambda r: _ferets(r)[1],
    ),
    Trait(
        "petiole_length",
        "length",
        "The length along the petiole's curve.",
        lambda r: r.leaf.petiole.length if r.leaf.petiole else None,
    ),
    Trait(
        "petiole_width",
        "length",
        "The petiole's median width.",
        lambda r: r.leaf.petiole.width if r.leaf.petiole else None,
    ),
    Trait(
        "solidity", "ratio", "The blade's area divided by that of its convex hull.", lambda r: solidity(r.leaf.blade)
    ),
    Trait(
        "circularity",
        "ratio",
        "4 pi times the blade's area, divided by its perimeter squared.",
        lambda r: 4 * np.pi * area(r.leaf.blade) / perimeter(r.leaf.blade) ** 2,
    ),
    Trait(
        "hole_count",
        "count",
        "The number of holes of at least 4 pixels through which the background shows.",
        lambda r: len(r.leaf.holes),
    ),
    _broadleaf_trait(
        "share_eaten",
        "ratio",
        "`eaten_area` divided by `restored_area`.",
        lambda r: _eaten_area(r) / _restored_area(r),
    ),
    _blade_trait(
        "blade_shape",
        "term",
        "A simple leaf's shape term, based on `length_to_width`, `widest_at`, `parallel_share` and `fullness`.",
        lambda r: None if r.is_palmate else shape_of(r).term,
    ),
    _shape_trait("length_to_width", "ratio", "The blade's length divided by its greatest width, ignoring teeth."),
    _shape_trait("widest_at", "ratio", "Where the blade is widest, from 0 at its lower end to 1 at its upper."),
    _shape_trait(
        "asymmetry", "ratio", "The difference between the areas on the two sides of the midvein, divided by their sum."
    ),
    _blade_trait(
        "base_shape",
        "term",
        "The term for the base, based on `base_notch`, `base_evenness`, `base_curve` and `base_angle`.",
        lambda r: shape_of(r).base,
    ),
    _shape_trait(
        "base_angle",
        "degrees",
        "The angle from the base to the two margins, a quarter of the way up the midvein. With basal lobes, it is "
        "the angle to their lowest points. It is 360 if the base lies inside the blade.",
    ),
    _shape_trait("base_notch", "ratio", "How far basal lobes reach below the base, divided by the blade's length."),
    _blade_trait(
        "apex_shape",
        "term",
        "The term for the apex, based on `apex_notch`, `bristle_share`, `tip_taper`, `apex_curve` and `apex_angle`.",
        lambda r: shape_of(r).apex,
    ),
    _shape_trait(
        "apex_angle",
        "degrees",
        "The angle from the apex to the two margins, a quarter of the way down the midvein. With a notch, it is "
        "the angle to the highest points beside the notch.",
    ),
    _shape_trait(
        "tip_taper",
        "ratio",
        "The angle close to the tip divided by the angle a quarter of the length away. Below 1, the tip is drawn out.",
    ),
    Trait("margin", "term", "The likeliest of the twelve margin terms.", lambda r: r.margin, needs_whole_leaf=False),
    Trait(
        "margin_runner_up",
        "term",
        "The second likeliest margin term.",
        lambda r: r.margin_runner_up,
        needs_whole_leaf=False,
    ),
    Trait(
        "tooth_count",
        "count",
        "The number of teeth, not counting the apex and lobe tips.",
        _if_teeth_counted(lambda r: _tooth_count(r, True, False)),
    ),
    Trait(
        "primary_tooth_count",
        "count",
        "The number of teeth that are not subsidiary.",
        _if_teeth_counted(lambda r: _tooth_count(r, True)),
    ),
    Trait(
        "subsidiary_tooth_count",
        "count",
        "The number of teeth that sit on a larger tooth, separated from it by a sinus under 55% as deep as those "
        "around it.",
        _if_teeth_counted(lambda r: _tooth_count(r, False)),
    ),
    Trait(
        "teeth",
        "per_length",
        "`tooth_count` divided by `internal_perimeter`.",
        _if_teeth_counted(lambda r: _tooth_count(r, True, False) / perimeter(r.internal_outline)),
    ),
    Trait(
        "mean_tooth_height",
        "length",
        "The mean distance from a tooth's tip to the line between its two sinuses.",
        _mean_tooth("height"),
        needs_whole_leaf=False,
    ),
    Trait(
        "mean_tooth_area",
        "area",
        "The mean area between a tooth's edge and that line.",
        _mean_tooth("area"),
        needs_whole_leaf=False,
    ),
    Trait(
        "internal_area",
        "area",
        "The area of the blade with its teeth cut off.",
        _if_teeth_counted(lambda r: area(r.internal_outline)),
    ),
    Trait(
        "internal_perimeter",
        "length",
        "The perimeter of the blade with its teeth cut off.",
        _if_teeth_counted(lambda r: perimeter(r.internal_outline)),
    ),
    Trait("description", "term", "The leaf in one sentence.", sentence),
    Trait(
        "petiole_insertion_width",
        "length",
        "The petiole's width where it meets the blade.",
        lambda r: r.leaf.petiole.insertion_width if r.leaf.petiole else None,
    ),
    Trait(
        "midvein_length",
        "length",
        "The length along the midvein's curve, from base to apex.",
        lambda r: r.leaf.midvein_length,
    ),
    _broadleaf_trait(
        "restored_area",
        "area",
        "The area of the restored blade, which is the blade as it was before it was bitten.",
        _restored_area,
    ),
    _broadleaf_trait("eaten_area", "area", "The area of the bites and eaten holes.", _eaten_area),
    _shape_trait(
        "parallel_share", "ratio", "The proportion of its length over which the blade is within 4% of its full width."
    ),
    _shape_trait("fullness", "ratio", "The area of the blade's convex hull, divided by length times width."),
    _shape_trait("base_curve", "degrees", "The angle from the base to the two margins, 8% of the blade's length away."),
    _shape_trait(
        "base_evenness", "ratio", "In the blade's lowest quarter, the smaller side's area divided by the larger side's."
    ),
    _shape_trait("apex_curve", "degrees", "The angle from the apex to the two margins, 4% of the blade's length away."),
    _shape_trait("apex_notch", "ratio", "How far the blade reaches beyond its apex, divided by its length."),
    _shape_trait("bristle_share", "ratio", "The length of a bristle at the tip, divided by the blade's length."),
    _broadleaf_trait(
        "share_discoloured",
        "ratio",
        "The proportion of the blade's tissue that has turned yellow, red, brown or black.",
        lambda r: r.discolouration.share if r.discolouration else None,
    ),
    _broadleaf_trait(
        "restored_perimeter", "length", "The restored blade's perimeter.", lambda r: perimeter(r.restored_blade)
    ),
    _broadleaf_trait(
        "restored_feret", "length", "The restored blade's greatest length.", lambda r: _restored_ferets(r)[0]
    ),
    _broadleaf_trait(
        "restored_minimum_feret", "length", "The restored blade's least width.", lambda r: _restored_ferets(r)[1]
    ),
    _undamaged_trait(
        "raw_area",
        "area",
        "The blade's area after each bitten part is removed by straight cuts from the margin to the midvein.",
        lambda part: area(part.raw),
    ),
    _undamaged_trait(
        "raw_perimeter", "length", "The perimeter of that shape, including the cuts.", lambda part: perimeter(part.raw)
    ),
    _undamaged_trait(
        "internal_raw_area", "area", "`raw_area` with the teeth cut off.", lambda part: area(part.internal)
    ),
    _undamaged_trait(
        "internal_raw_perimeter",
        "length",
        "`raw_perimeter` with the teeth cut off.",
        lambda part: perimeter(part.internal),
    ),
    _undamaged_trait(
        "cut_perimeter", "length", "The length of the cuts, or 0 if nothing was bitten.", lambda part: part.cut_length
    ),
    Trait(
        "margin_type",
        "term",
        "`toothed` or `untoothed`. It is given for blades of 150 pixels or more, even if `tooth_count` is not.",
        lambda r: None if r.is_toothed is None else "toothed" if r.is_toothed else "untoothed",
        needs_whole_leaf=False,
    ),
)
