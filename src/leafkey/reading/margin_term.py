"""The margin term that users see, from a scorer trained on the terms allowed for each species."""

import numpy as np

from leafkey.arrays import Floats
from leafkey.geometry.outline import perimeter
from leafkey.networks.small_net import small_net
from leafkey.reading.leaf import Leaf
from leafkey.reading.lobes import Lobe
from leafkey.reading.teeth import Tooth

LOBED_TERMS = frozenset({"lobate", "pinnatifid"})
UNTOOTHED_TERMS = frozenset({"entire", "undulate", "sinuate", "angular"}) | LOBED_TERMS
_MANY_TEETH = 40


def tooth_statistics(leaf: Leaf, teeth: list[Tooth], lobes: list[Lobe], is_palmate: bool) -> Floats:
    """Counts of teeth and lobes, and the spread of the teeth's sizes and forms."""
    cuts = [lobe.cut for lobe in lobes] or [0.0]
    counts = [np.log1p(len(teeth)), float(is_palmate), np.log1p(len(lobes)), np.mean(cuts), max(cuts)]
    sizes = np.zeros(17)
    if teeth:
        table = np.array(
            [
                (
                    np.log(max(t.height / leaf.size, 5e-4)),
                    np.log(max(t.width / leaf.size, 1e-3)),
                    t.turn,
                    t.lean,
                    t.area / max(t.height * t.width, 1e-9),
                )
                for t in teeth
            ]
        ).clip(-10, 3)
        toothed_share = sum(tooth.width for tooth in teeth) / perimeter(leaf.blade)
        subsidiary_share = np.mean([not tooth.is_primary for tooth in teeth])
        sizes = np.array([*np.percentile(table, [20, 50, 80], axis=0).ravel(), toothed_share, subsidiary_share])
    return np.concatenate([counts, sizes])


def rank_terms(beliefs: dict[str, float], tooth_count: int, has_lobes: bool) -> list[str]:
    """The terms in order of belief, less those that the measured teeth and lobes rule out."""

    def fits(term: str) -> bool:
        if term == "pinnatifid":
            return has_lobes
        if term == "entire":
            return not tooth_count
        if term in UNTOOTHED_TERMS and tooth_count > _MANY_TEETH and not (term == "lobate" and has_lobes):
            return False
        # Denticulate teeth may be too fine to count, yet roughen the outline enough to be recognised.
        return tooth_count > 0 or term in UNTOOTHED_TERMS or (term == "denticulate" and beliefs[term] > 0.5)

    return sorted(filter(fits, beliefs), key=lambda term: -beliefs[term])


def margin_beliefs(features: Floats) -> dict[str, float]:
    return small_net("margin").probabilities(features)
