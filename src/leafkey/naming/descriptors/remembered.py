"""The traits and the outline by which a model remembers what each species looks like."""

import numpy as np

from leafkey.arrays import Floats
from leafkey.geometry.outline import resample_path
from leafkey.reading.description import BLADE_TYPES, COMPOUND_TYPES, Description
from leafkey.species.table import MARGIN_TERMS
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
TERMS = {"leaf_type": (*BLADE_TYPES, *COMPOUND_TYPES, "needle", "scale"), "margin": MARGIN_TERMS}
SIDE_POINTS = 80
_TRAITS = {trait.name: trait for trait in TRAITS}


def trait_vector(described: Description) -> Floats:
    """`NUMBERS`, then the index of each of `TERMS`; NaN where unknown."""
    numbers = [_TRAITS[name].value(described) for name in NUMBERS]
    terms = [_TRAITS[name].value(described) for name in TERMS]
    indices = [
        None if term is None else options.index(term) for term, options in zip(terms, TERMS.values(), strict=True)
    ]
    return np.array([*numbers, *indices], float)


def half_outlines(described: Description) -> Floats:
    """Both margins from base to apex in the leaf's frame, as if both were on the left."""
    return np.concatenate([resample_path(side.path, SIDE_POINTS).ravel() for side in described.sides])
