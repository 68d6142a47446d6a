"""The type of the leaves in an outdoor photo, from the species that the whole view suggests."""

from collections.abc import Mapping

from leafkey.arrays import Floats
from leafkey.naming.descriptors.registry import WHOLE_VIEW
from leafkey.naming.explanation import usual_terms
from leafkey.naming.model import Model
from leafkey.terms import COMPOUND_TYPES, LeafType
from leafkey.traits.outdoors import WholeLeaf

# On held-out sources, a type just above this probability was right nine times in ten.
_SURE = 0.8


def whole_leaf_type(model: Model, vectors: Mapping[str, Floats], probabilities: Floats) -> WholeLeaf:
    """Sum the probabilities of `model.species` by leaf type.

    A model that saw only the outline cannot tell a leaflet from a leaf. One that knows only a user's species would give
    their type to every other tree.
    """
    if WHOLE_VIEW not in vectors or not model.is_general:
        return WholeLeaf()
    shares = dict.fromkeys(LeafType, 0.0)
    for label, probability in enumerate(probabilities.tolist()):
        # A species whose leaves may be lobed or not counts half for each type.
        for term in (terms := usual_terms(model, label, "leaf_type")):
            shares[LeafType(term)] += probability / len(terms)
    likeliest = max(shares, key=shares.__getitem__)
    is_compound = sum(shares[term] for term in COMPOUND_TYPES) >= _SURE
    return WholeLeaf(likeliest if shares[likeliest] >= _SURE else None, is_compound)
