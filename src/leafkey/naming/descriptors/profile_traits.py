"""The traits and the outline by which a model remembers what each species looks like."""

import numpy as np

from leafkey.arrays import Floats
from leafkey.geometry.outline import resample_path
from leafkey.reading.reading import Reading
from leafkey.terms import SPOILING_FLAGS, Flag, LeafType, Margin
from leafkey.traits.catalogue import TRAITS

NUMBERS = (
    "lobe_count",
    "pinnate_lobe_count",
    "leaflet_count",
    "length_to_width",
    "widest_at",
    "base_angle",
    "apex_angle",
    "tooth_count",
)
TERMS: dict[str, tuple[str, ...]] = {"leaf_type": tuple(LeafType), "margin": tuple(Margin)}
TRAIT_COUNT = len(NUMBERS) + len(TERMS)
SIDE_POINTS = 80
_DOUBTED = {
    Flag.UNCERTAIN_AXIS: ("length_to_width", "widest_at", "base_angle", "apex_angle"),
    Flag.UNCERTAIN_TYPE: ("leaf_type", "lobe_count", "pinnate_lobe_count", "leaflet_count"),
    Flag.UNCERTAIN_MARGIN: ("margin", "tooth_count"),
    Flag.DAMAGED_MARGIN: ("tooth_count", "pinnate_lobe_count"),
    **dict.fromkeys((*SPOILING_FLAGS, Flag.NATURAL_BACKGROUND), (*NUMBERS, *TERMS)),
}
_TRAITS = {trait.name: trait for trait in TRAITS}


def trait_vector(reading: Reading) -> Floats:
    """`NUMBERS`, then the index of each of `TERMS`; NaN where unknown or in doubt."""
    doubted = {name for flag in reading.flags for name in _DOUBTED.get(flag, ())} - set(reading.corrected)
    numbers, terms = (
        [None if name in doubted else _TRAITS[name].value(reading) for name in names] for names in (NUMBERS, TERMS)
    )
    indices = [
        None if term is None else options.index(str(term)) for term, options in zip(terms, TERMS.values(), strict=True)
    ]
    return np.array([*numbers, *indices], float)


def half_outlines(reading: Reading) -> Floats:
    """Both margins from base to apex, as if the midvein were straight and both were on the left."""
    blade = reading.leaf.straightened(reading.leaf.blade)
    sides = (blade[side.blade_indices] * [1, sign] for side, sign in zip(reading.sides, (1, -1), strict=True))
    return np.concatenate([resample_path(side, SIDE_POINTS).ravel() for side in sides])
