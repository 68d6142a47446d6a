"""Whether a leaf is simple, lobed, compound, a needle or a spray of scales; and its lobes."""

from typing import TypeAlias

import numpy as np

from leafkey.arrays import Floats
from leafkey.geometry.outline import area, hull, perimeter, solidity
from leafkey.geometry.signature import COARSE_FEATURES
from leafkey.networks.perceptron import Perceptron
from leafkey.reading.leaf import Leaf
from leafkey.reading.lobes import Lobe, palmate_lobes, pinnate_lobes
from leafkey.reading.sides import Side
from leafkey.terms import BLADE_TYPES, COMPOUND_TYPES, LeafType

SCORER = Perceptron("leaf_type")
_PALMATE_ODDS = 0.04
_LEAFLET_CUT = 0.88
# Gaps between leaflets are larger than this share of the leaf; the holes that insects and hail make are often less.
_SHOT_HOLE = 0.004

SideLobes: TypeAlias = list[list[Lobe]]


def type_features(leaf: Leaf) -> Floats:
    return np.append(leaf.signature[COARSE_FEATURES], np.log(_gap_share(leaf) + 0.02))


def type_and_lobes(leaf: Leaf, sides: tuple[Side, Side], chosen: LeafType | None = None) -> tuple[LeafType, SideLobes]:
    size = leaf.size / leaf.midvein_length
    leaf_type, radiating = (chosen, palmate_lobes(sides, size)) if chosen else _likeliest(leaf, sides, size)
    if leaf_type not in BLADE_TYPES:
        return leaf_type, [[], []]
    if leaf_type is LeafType.PALMATELY_LOBED and (chosen or any(radiating)):
        return leaf_type, radiating
    return LeafType.SIMPLE, pinnate_lobes(sides, size)


def _likeliest(leaf: Leaf, sides: tuple[Side, Side], size: float) -> tuple[LeafType, SideLobes]:
    beliefs = SCORER.probabilities(type_features(leaf))
    radiating = palmate_lobes(sides, size) if beliefs[LeafType.PALMATELY_LOBED] > _PALMATE_ODDS**2 else [[], []]
    # The scorer sees the outline as a whole; measured lobes that radiate from the base are evidence too.
    if any(radiating):
        beliefs[LeafType.SIMPLE] *= _PALMATE_ODDS
        if not leaf.gaps and max(lobe.cut for side in radiating for lobe in side) < _LEAFLET_CUT:
            beliefs |= {name: beliefs[name] / 5 for name in COMPOUND_TYPES}
    return max(_possible_types(leaf), key=beliefs.__getitem__), radiating


def _gap_share(leaf: Leaf) -> float:
    shares = [area(gap) / max(area(leaf.blade), 1e-9) for gap in leaf.gaps]
    return 0.0 if shares and max(shares) < _SHOT_HOLE and _is_smooth(leaf) else sum(shares)


def _is_smooth(leaf: Leaf) -> bool:
    return perimeter(leaf.blade) < 1.1 * perimeter(hull(leaf.blade[::4]))


def _possible_types(leaf: Leaf) -> tuple[LeafType, ...]:
    """Whatever it resembles, a smooth, undivided outline is one blade or one needle."""
    length, width = np.ptp(leaf.framed, axis=0)
    if length > 22 * width:
        return (LeafType.NEEDLE,)
    if solidity(leaf.blade[::4]) < 0.9 or _gap_share(leaf):
        return tuple(LeafType)
    return BLADE_TYPES if _is_smooth(leaf) and length < 5 * width else (*BLADE_TYPES, LeafType.NEEDLE, LeafType.SCALE)
