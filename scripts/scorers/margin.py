"""The scorer behind the margin term, learnt from the terms that each species is allowed."""

from collections import Counter

import numpy as np

from leafkey.species.table import MARGIN_TERMS, lookup
from leafkey.training.perceptron import PartialLabelPerceptron

MIN_SIZE_PX = 280


def drawn_terms(form):
    if form.pinnate_lobes:
        return ("pinnatifid",) if form.lobe_depth > 0.5 else ("lobate",)
    if not form.teeth:
        return ("entire",)
    return (form.tooth_form, "denticulate") if form.tooth_height < 0.006 else (form.tooth_form,)


def examples(labelled, drawn):
    """(description, allowed terms, species) for every blade that is large enough to show its margin."""
    real = [(described, lookup(species).margins, species) for described, species in labelled]
    made = [(described, drawn_terms(form), f"drawn {number % 40}") for number, (described, form) in enumerate(drawn)]
    return [
        (described, terms, group)
        for described, terms, group in real + made
        if terms and described.leaf.size / described.leaf.pixel >= MIN_SIZE_PX and described.has_blade_terms
    ]


def fit(rows):
    described, terms, groups = zip(*rows, strict=True)
    sizes = Counter(groups)
    weights = np.array([1 / (sizes[group] + 8) for group in groups])
    allowed = np.array([[term in own for term in MARGIN_TERMS] for own in terms], float)
    features = np.array([one.margin_features for one in described])
    return PartialLabelPerceptron(MARGIN_TERMS).fit(features, allowed, weights=weights).net
