"""The thresholds, odds and sentences by which the app's `answer.js` gets from probabilities to an answer."""

from dataclasses import asdict
from typing import Any

import numpy as np

from leafkey.arrays import Mask
from leafkey.naming import answer, calibration, model_input, pooling, sentences
from leafkey.naming.explanation import comparable_traits, tell_apart, titled_marks
from leafkey.naming.model import Model
from leafkey.offline.tensors import calibrations, default_prior
from leafkey.photo_analysis import THUMBNAIL_PX
from leafkey.species.look_alikes import contrast
from leafkey.species.places import prior_tables
from leafkey.species.table import genera_of, in_words, lookup
from leafkey.terms import Verdict
from leafkey.web.wording import in_page_words

# Text that depends on a warning is given as a pair, in this order.
_MAY_TOUCH = (False, True)


def naming_data(model: Model, listed: Mask) -> dict[str, Any]:
    """As JSON. Species that the checklist leaves out are there too, since they may still cause a warning."""
    genera, genus = genera_of(model.species)
    return {
        "model": f"{model.description}, in the offline app",
        "method": model.method,
        "is_general": model.is_general,
        "uses_imagenet": model.uses_imagenet,
        "view_px": model_input.VIEW_PX,
        "thumbnail_px": THUMBNAIL_PX,
        "calibrations": {graph: asdict(one) for graph, one in calibrations(model).items()},
        "limits": {
            "top": answer.NamingOptions.top,
            "top_rivals": answer.TOP_RIVALS,
            "min_listed_share": min(answer.MIN_LISTED_SHARE, listed.mean()),
            "warning_probability": answer.WARNING_PROBABILITY,
            "unlisted_probability": answer.UNLISTED_PROBABILITY,
            "unseen_error_factor": calibration.UNSEEN_ERROR_FACTOR,
            "most_pooled": calibration.MOST_POOLED,
            "duplicate_difference": pooling.DUPLICATE_THUMBNAIL_DIFFERENCE,
            "most_percent": sentences.MOST_PERCENT,
        },
        "sentences": sentences.SENTENCES | {"not_a_leaf": in_page_words(model_input.NOT_A_LEAF)},
        "likelihoods": sentences.LIKELIHOODS,
        "advice": [sentences.ADVICE_WITHOUT_TOUCHING, answer.advice_for((), is_whole_view=True)],
        "species": [_species(model, label, listed) | {"genus": own} for label, own in enumerate(genus.tolist())],
        "genera": [_taxon(Verdict.GENUS, name) | {"kind": sentences.kind_of(name)} for name in genera.tolist()],
        "default_prior": default_prior(model).tolist(),
        "places": prior_tables(model.species),
    }


def _taxon(rank: Verdict, name: str) -> dict[str, Any]:
    return {"name": name, "called": sentences.called(rank, name), "common_name": sentences.common_name_of(name)}


def _species(model: Model, label: int, listed: Mask) -> dict[str, Any]:
    name = model.species[label]
    known = lookup(name)
    look_alikes = [other for other in np.flatnonzero(listed).tolist() if contrast(name, model.species[other])]
    return _taxon(Verdict.SPECIES, name) | {
        "in_words": in_words(name),
        "is_listed": bool(listed[label]),
        "is_unseen": not model.profiles.leaves[label],
        "is_added": name in model.added,
        "warning": sentences.warning_of(name) if known.harm else None,
        "field_marks": [known.marks(may_touch) or None for may_touch in _MAY_TOUCH],
        "titled_marks": [titled_marks(name, known.field_marks, may_touch) for may_touch in _MAY_TOUCH],
        "contrasts": {other: [tell_apart(model, label, other, one) for one in _MAY_TOUCH] for other in look_alikes},
        "traits": {trait: asdict(usual) for trait, usual in comparable_traits(model, label).items()},
    }
