"""The scorer that tells simple, lobed and compound leaves, needles and scales apart."""

from collections import Counter

import numpy as np

from leafkey.geometry.outline import solidity
from leafkey.reading.leaf_type import type_features
from leafkey.species.table import lookup
from leafkey.terms import COMPOUND_TYPES
from leafkey.training.perceptron import fit_perceptron
from scripts.scorers import save


def drawn_type(form):
    if form.leaflets == 1:
        return "palmately_lobed" if form.palmate_lobes > 1 else "simple"
    if form.leaflets == 3:
        return "trifoliate"
    return "palmately_compound" if form.leaflets_radiate else "pinnately_compound"


def train(labelled, drawn):
    """`labelled` holds (reading, species), and `drawn` holds (reading, form)."""
    examples = [(one.leaf, drawn_type(form), f"drawn {number % 30}") for number, (one, form) in enumerate(drawn)]
    for reading, species in labelled:
        leaf, leaf_type = reading.leaf, lookup(species).leaf_type
        # Compound species are often pictured as one leaflet, whose outline says nothing of the whole.
        if leaf_type and not (leaf_type in COMPOUND_TYPES and solidity(leaf.blade) > 0.85):
            examples.append((leaf, leaf_type, species))
    leaves, types, groups = zip(*examples, strict=True)
    sizes = Counter(groups)
    weights = np.array([sizes[group] ** -0.5 for group in groups])
    features = np.array([type_features(leaf) for leaf in leaves])
    net = fit_perceptron(features, np.array(types), (96,), epochs=25, alpha=0.3, weights=weights / weights.mean())
    save(net, "leaf_type")
