"""The margin term that users see, from a scorer trained on the terms allowed for each species."""

from dataclasses import dataclass

import numpy as np

from leafkey.arrays import Floats
from leafkey.geometry.outline import perimeter
from leafkey.networks.perceptron import Perceptron
from leafkey.reading.leaf import Leaf
from leafkey.reading.lobes import Lobe
from leafkey.reading.teeth import Tooth, are_regular
from leafkey.terms import Margin

SCORER = Perceptron("margin")
LOBED_TERMS = frozenset({Margin.LOBATE, Margin.PINNATIFID})
UNTOOTHED_TERMS = frozenset({Margin.ENTIRE, Margin.UNDULATE, Margin.SINUATE, Margin.ANGULAR}) | LOBED_TERMS
_MANY_TEETH = 40
# A blade shorter than the first shows no teeth reliably; below the second, it may hide fine ones.
MIN_PX_FOR_TEETH, MIN_PX_FOR_ENTIRE = 150, 350
_MIN_TOOTH_HEIGHT_PX = 1.6


@dataclass(frozen=True)
class MarginReading:
    teeth: list[Tooth] | None
    """None where they cannot be counted."""
    terms: list[Margin]
    """Those that agree with the teeth, likeliest first."""
    is_uncertain: bool = False


def read_margin(
    leaf: Leaf,
    teeth: list[Tooth],
    beliefs: dict[Margin, float],
    has_lobes: bool,
    chosen: Margin | None = None,
    teeth_are_given: bool = False,
) -> MarginReading:
    if teeth_are_given:
        return MarginReading(
            teeth, [t for t in rank_terms(beliefs, len(teeth), has_lobes) if teeth or t in UNTOOTHED_TERMS]
        )
    if chosen in (Margin.ENTIRE, Margin.UNDULATE):
        return MarginReading([], [])
    height = float(np.median([tooth.height for tooth in teeth])) if teeth else 0.0
    looks_entire = not chosen and height < 0.012 * leaf.size and beliefs[Margin.ENTIRE] + beliefs[Margin.UNDULATE] > 0.7
    # The scorer is blind to the finest teeth, and the tooth finder is fooled by a rough edge. Where they differ,
    # evenness decides, and the leaf is worth a look.
    is_uncertain = looks_entire and bool(teeth)
    if is_uncertain and not are_regular(teeth):
        teeth, height = [], 0.0
    terms, size_px = rank_terms(beliefs, len(teeth), has_lobes), leaf.size / leaf.pixel
    if size_px < MIN_PX_FOR_TEETH or (size_px < MIN_PX_FOR_ENTIRE and height < _MIN_TOOTH_HEIGHT_PX * leaf.pixel):
        return MarginReading(None, terms[:1] if terms[0] in LOBED_TERMS else [])
    return MarginReading(teeth if teeth or (chosen or terms[0]) in UNTOOTHED_TERMS else None, terms, is_uncertain)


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


def rank_terms(beliefs: dict[Margin, float], tooth_count: int, has_lobes: bool) -> list[Margin]:
    """The terms in order of belief, less those that the measured teeth and lobes rule out."""

    def fits(term: Margin) -> bool:
        if term is Margin.PINNATIFID:
            return has_lobes
        if term is Margin.ENTIRE:
            return not tooth_count
        if term in UNTOOTHED_TERMS and tooth_count > _MANY_TEETH and not (term is Margin.LOBATE and has_lobes):
            return False
        # Denticulate teeth may be too fine to count, yet roughen the outline enough to be recognised.
        return tooth_count > 0 or term in UNTOOTHED_TERMS or (term is Margin.DENTICULATE and beliefs[term] > 0.5)

    return sorted(filter(fits, beliefs), key=lambda term: -beliefs[term])


def margin_beliefs(features: Floats) -> dict[Margin, float]:
    return {Margin(term): belief for term, belief in SCORER.probabilities(features).items()}
