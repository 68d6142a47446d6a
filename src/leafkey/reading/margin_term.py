"""Choose the margin term: the one that a small network rates highest among those that fit the teeth and lobes."""

from dataclasses import dataclass

import numpy as np

from leafkey.arrays import median, softmax
from leafkey.networks.runtime import Network
from leafkey.reading.confidence import is_doubtful
from leafkey.reading.leaf import Leaf
from leafkey.reading.lobes import Lobe
from leafkey.reading.margin_input import HALF_POINTS, margin_features
from leafkey.reading.teeth import MANY_TEETH, Tooth
from leafkey.terms import Flag, Margin

NETWORK = Network("margin", is_tiny=True)
SMOOTH_TERMS = frozenset({Margin.ENTIRE, Margin.UNDULATE})
LOBED_TERMS = frozenset({Margin.LOBATE, Margin.PINNATIFID})
UNTOOTHED_TERMS = frozenset({Margin.SINUATE, Margin.ANGULAR}) | SMOOTH_TERMS | LOBED_TERMS
# On a blade shorter than this, no teeth can be detected reliably.
MIN_PX_FOR_TEETH = 150
# On a blade shorter than this, fine teeth may be missed.
MIN_PX_FOR_ENTIRE = 350
_MIN_TOOTH_HEIGHT_PX = 1.6
# A tooth higher than this is clearly resolved.
_CLEAR_TOOTH_PX = 2
# With this many clear teeth, the margin is toothed whatever the network predicts.
_TEETH_TO_OVERRULE_NETWORK = 60
# Lobes are cut "about halfway" between these shares, and either term fits.
_ABOUT_HALFWAY = 0.4, 0.65


@dataclass(frozen=True)
class MarginReading:
    teeth: list[Tooth] | None
    """None where they cannot be counted."""
    terms: list[Margin]
    """Those that agree with the teeth and lobes, likeliest first."""
    is_uncertain: bool = False
    is_toothed: bool | None = None
    """Also judged where the teeth are too fine to count. None if the blade is too small to show any."""


def margin_probabilities(leaf: Leaf, network: Network | None = None) -> dict[Margin, float]:
    """By default, from the shipped network."""
    features = margin_features(leaf.blade, leaf.apex, leaf.pixel)
    halves = np.stack([features[:, :HALF_POINTS], features[:, : HALF_POINTS - 1 : -1]])
    probabilities = softmax((network or NETWORK)(planes=halves)[0]).mean(axis=0)
    return dict(zip(Margin, probabilities.tolist(), strict=True))


def is_spiny(probabilities: dict[Margin, float], lobes: list[Lobe], chosen: Margin | None) -> bool:
    """Whether all that projects from a simple leaf's margin is spines, however large.

    The network also takes the bristle-tipped lobes of some oaks for spines, but those are cut over halfway.
    """
    if chosen is Margin.SPINY or chosen in LOBED_TERMS:
        return chosen is Margin.SPINY
    return probabilities[Margin.SPINY] > 0.5 and _median_cut(lobes) < 0.5


def _median_cut(lobes: list[Lobe]) -> float:
    return median([lobe.cut for lobe in lobes] or [0])


def read_margin(
    leaf: Leaf,
    probabilities: dict[Margin, float],
    teeth: list[Tooth],
    lobes: list[Lobe],
    chosen: Margin | None = None,
    teeth_are_given: bool = False,
) -> MarginReading:
    """Classify the margin. `teeth` are candidates: if the network finds it smooth, they are waves or flaws."""
    if chosen in SMOOTH_TERMS and not teeth_are_given:
        return MarginReading([], [], is_toothed=False)
    cut = _median_cut(lobes)
    is_smooth = sum(probabilities[term] for term in SMOOTH_TERMS) > 0.5
    # The network can miss very fine teeth. Waves and flaws never come in such numbers.
    is_overruled = (
        is_smooth and sum(tooth.height > _CLEAR_TOOTH_PX * leaf.pixel for tooth in teeth) >= _TEETH_TO_OVERRULE_NETWORK
    )
    is_smooth &= not is_overruled
    teeth = [] if is_smooth and not (teeth_are_given or chosen) else teeth

    def fits(term: Margin) -> bool:
        if is_overruled:
            return term not in UNTOOTHED_TERMS
        if term in LOBED_TERMS:
            return bool(lobes) and (cut < _ABOUT_HALFWAY[1] if term is Margin.LOBATE else cut > _ABOUT_HALFWAY[0])
        if term in UNTOOTHED_TERMS:
            return len(teeth) < (1 if term in SMOOTH_TERMS else MANY_TEETH)
        # Teeth may be too fine to count, yet roughen the outline enough to be recognised.
        return bool(teeth) or not (is_smooth or teeth_are_given)

    terms = sorted(filter(fits, probabilities), key=lambda term: -probabilities[term])
    height, size_px = median([tooth.height for tooth in teeth] or [0]), leaf.size / leaf.pixel
    is_coarse = size_px < (MIN_PX_FOR_ENTIRE if height < _MIN_TOOTH_HEIGHT_PX * leaf.pixel else MIN_PX_FOR_TEETH)
    is_toothed = bool(teeth) or not (teeth_are_given or (chosen or terms[0]) in UNTOOTHED_TERMS)
    if is_coarse and not teeth_are_given:
        is_judged = chosen or size_px >= MIN_PX_FOR_TEETH
        return MarginReading(
            None, terms[:1] if terms[0] in LOBED_TERMS else [], False, is_toothed if is_judged else None
        )
    is_uncertain = not chosen and is_doubtful(Flag.UNCERTAIN_MARGIN, probabilities[terms[0]])
    return MarginReading(None if is_toothed and not teeth else teeth, terms, is_uncertain, is_toothed)
