"""Whether a leaf is simple, lobed, compound, a needle or a spray of scales; and its lobes or leaflets."""

from dataclasses import dataclass, field

from leafkey.reading.confidence import is_doubtful
from leafkey.reading.leaf import Leaf
from leafkey.reading.lobes import Lobe, palmate_lobes, pinnate_lobes
from leafkey.reading.sides import Side
from leafkey.terms import BLADE_TYPES, COMPOUND_TYPES, Flag, LeafType

# A leaflet tip is counted above this probability.
_SURE_TIP_PROBABILITY = 0.3
# Too many tips between this and the above leave the count unknown.
_POSSIBLE_TIP_PROBABILITY = 0.15


@dataclass(frozen=True)
class Division:
    leaf_type: LeafType | None = None
    side_lobes: list[list[Lobe]] = field(default_factory=lambda: [[], []])
    leaflet_count: int | None = None
    is_uncertain: bool = False


def division_of(leaf: Leaf, sides: tuple[Side, Side], chosen: LeafType | None = None) -> Division:
    """Classify a leaf. The network picks the broad class, and the count of lobes or leaflets then settles the type."""
    assert leaf.prediction
    probabilities = dict(zip(LeafType, leaf.prediction.types.tolist(), strict=True))
    kinds = (BLADE_TYPES, COMPOUND_TYPES, (LeafType.NEEDLE,), (LeafType.SCALE,))
    kind = (chosen,) if chosen else max(kinds, key=lambda kind: sum(map(probabilities.__getitem__, kind)))
    leaf_type = max(kind, key=probabilities.__getitem__)
    is_uncertain = not chosen and is_doubtful(Flag.UNCERTAIN_TYPE, probabilities[leaf_type])
    if leaf_type in BLADE_TYPES:
        size = leaf.size / leaf.axis_length
        if leaf_type is LeafType.PALMATELY_LOBED and (any(radiating := palmate_lobes(sides, size)) or chosen):
            return Division(leaf_type, radiating, None, is_uncertain)
        is_uncertain |= not chosen and leaf_type is not LeafType.SIMPLE
        return Division(LeafType.SIMPLE, pinnate_lobes(sides, size), None, is_uncertain)
    if leaf_type not in COMPOUND_TYPES:
        return Division(leaf_type, is_uncertain=is_uncertain)
    tips = leaf.prediction.leaflet_confidences
    sure, possible = (
        int((tips > probability).sum()) for probability in (_SURE_TIP_PROBABILITY, _POSSIBLE_TIP_PROBABILITY)
    )
    count = sure if sure > 1 and possible - sure <= 0.25 * sure else None
    if count and not chosen and (count == 3) != (leaf_type is LeafType.TRIFOLIATE):
        others = (LeafType.TRIFOLIATE,) if count == 3 else COMPOUND_TYPES[1:]
        leaf_type, is_uncertain = max(others, key=probabilities.__getitem__), True
    return Division(leaf_type, [[], []], 3 if leaf_type is LeafType.TRIFOLIATE else count, is_uncertain)
