"""The scorer behind the margin term, learnt from the terms that each species is allowed."""

from collections import Counter

import numpy as np

from leafkey.species.table import lookup
from leafkey.terms import Margin
from leafkey.training.perceptron import PartialLabelPerceptron

MIN_SIZE_PX = 280


def drawn_terms(form):
    if form.pinnate_lobes:
        return ("pinnatifid",) if form.lobe_depth > 0.5 else ("lobate",)
    if not form.teeth:
        return ("entire",)
    return (form.tooth_form, "denticulate") if form.tooth_height < 0.006 else (form.tooth_form,)


def examples(labelled, drawn):
    """(reading, allowed terms, species) for every blade that is large enough to show its margin."""
    real = [(reading, lookup(species).margins, species) for reading, species in labelled]
    made = [(reading, drawn_terms(form), f"drawn {number % 40}") for number, (reading, form) in enumerate(drawn)]
    return [
        (reading, terms, group)
        for reading, terms, group in real + made
        if terms and reading.leaf.size / reading.leaf.pixel >= MIN_SIZE_PX and reading.has_blade_terms
    ]


def fit(rows):
    reading, terms, groups = zip(*rows, strict=True)
    sizes = Counter(groups)
    weights = np.array([1 / (sizes[group] + 8) for group in groups])
    allowed = np.array([[term in own for term in Margin] for own in terms], float)
    features = np.array([one.margin_features for one in reading])
    return PartialLabelPerceptron().fit(features, allowed, weights=weights).net_
