"""How often the leaf type and the other terms are right outdoors. The truth is the model-labelled species table.

Further arguments choose parts: view, outline.
"""

import sys
from collections import defaultdict
from itertools import product

import numpy as np

from benchmarks.common import computed, data_folder, print_table
from benchmarks.identification import held_out_model, with_imagenet
from leafkey.imaging.photo import read_photo
from leafkey.naming.answer import NamingOptions, conclude
from leafkey.naming.evidence import Evidence
from leafkey.naming.whole_leaf_type import whole_leaf_type
from leafkey.reading.margin_term import LOBED_TERMS, UNTOOTHED_TERMS
from leafkey.reading.page_reader import PageReader
from leafkey.species.table import lookup
from leafkey.terms import BLADE_TYPES, COMPOUND_TYPES, LeafType
from leafkey.traits.blade_shape import shape_of
from leafkey.traits.outdoors import OutdoorLeaf, WholeLeaf
from scripts.common import main_leaf
from scripts.lists import capped, listed

SAMPLE = 185
HEADER = ("Test", "Photos", "Share")


def outdoor_photos(data, *lists):
    examples = [one for name in lists for one in listed(data, name)]
    return [one for one in examples if one.view == "outdoors" and lookup(one.species).leaf_type]


def rows_of(tests):
    return [(title, len(results), float(np.mean(results))) for title, results in tests.items()]


def view(data):
    """The built-in model as it would be without the test lists."""
    model = held_out_model(data)[0]
    test, tests = with_imagenet(outdoor_photos(data, "wild-test")), defaultdict(list)
    for species, vectors, evidence in zip(test.species, test.vectors, Evidence.of(test.vectors, model), strict=True):
        (answer,) = conclude([evidence], model, NamingOptions(top=len(model.species)))
        by_name = {one.species: one.probability for one in answer.candidates}
        whole = whole_leaf_type(model, vectors, np.array([by_name[name] for name in model.species]))
        truth = lookup(species).leaf_type
        tests["a type is given"].append(whole.leaf_type is not None)
        if whole.leaf_type:
            tests["it is right"].append(whole.leaf_type is truth)
        if truth in COMPOUND_TYPES:
            tests["compound, and called so"].append(whole.is_compound)
            tests["compound, and called simple or lobed"].append(whole.leaf_type in BLADE_TYPES)
    print_table("The type from the whole view, wild-test.csv", HEADER, rows_of(tests))


def outlined(path):
    reader = PageReader(read_photo(path))
    return reader.main_leaf_if_any if reader.is_outdoors else None


def term_rows(leaves):
    tests = defaultdict(list)
    for species, reading in leaves:
        known = lookup(species)
        tests["type right"].append(reading.leaf_type is known.leaf_type)
        if known.leaf_type in COMPOUND_TYPES:
            tests["compound, and read as simple"].append(reading.leaf_type is LeafType.SIMPLE)
        if reading.leaf_type in COMPOUND_TYPES:
            tests["read as compound, rightly"].append(known.leaf_type in COMPOUND_TYPES)
        if known.margins and reading.margin:
            tests["margin right"].append(reading.margin in known.margins)
        toothed = {term not in UNTOOTHED_TERMS for term in known.margins}
        if len(toothed) == 1 and reading.is_toothed is not None:
            tests["toothed or not, right"].append(reading.is_toothed in toothed)
        if OutdoorLeaf(reading, WholeLeaf(known.leaf_type)).is_whole_leaf and reading.lobes:
            if reading.is_palmate:
                tests["count of palmate lobes right"].append(reading.lobe_count in known.lobes)
            else:
                tests["side lobes found, rightly"].append(bool(LOBED_TERMS.intersection(known.margins)))
    return rows_of(tests)


def shape_terms(reading):
    shape = shape_of(reading)
    return shape.term, shape.base, shape.apex


def shape_rows(leaves, data):
    """No table has the shape, base and apex of each species, so they are compared with those read on paper."""
    simple = [(name, one) for name, one in leaves if lookup(name).leaf_type is one.leaf_type is LeafType.SIMPLE]
    names = {name for name, _ in simple}
    examples = capped([one for one in listed(data, "all") + listed(data, "wild") if one.view != "outdoors"], 1)
    examples = [one for one in examples if one.species in names]
    on_paper = [
        (one.species, one.source, shape_terms(reading))
        for one, reading in zip(examples, computed(main_leaf, [one.path for one in examples]), strict=True)
        if reading and reading.leaf_type is LeafType.SIMPLE
    ]

    def row(title, first, same_species=True):
        pairs = defaultdict(list)
        for (number, (name, source, terms)), (other, other_source, others) in product(enumerate(first), on_paper):
            if (name == other) == same_species and source != other_source:
                pairs[number].append(np.equal(terms, others))
        return title, len(pairs), *np.mean([np.mean(one, axis=0) for one in pairs.values()], axis=0).tolist()

    def outdoors(is_sound):
        chosen = [(name, one) for name, one in simple if OutdoorLeaf(one, WholeLeaf()).is_sound == is_sound]
        return [(name, None, shape_terms(one)) for name, one in chosen]

    return [
        row("on paper, from another source", on_paper),
        row("outdoors, sound outline", outdoors(True)),
        row("outdoors, other outlines", outdoors(False)),
        row("on paper, another species", on_paper, same_species=False),
    ]


def report_outlines(leaves, data):
    print_table("Terms as the outline alone would give them", HEADER, term_rows(leaves))
    header = ("Leaf", "Photos", "Shape", "Base", "Apex")
    print_table("Same term as a leaf of the species on paper", header, shape_rows(leaves, data))


def outline(data):
    # The photos of inat-grids are thumbnails.
    photos = [one for one in outdoor_photos(data, "wild", "more") if one.source != "inat-grids"]
    sample = [photos[number] for number in np.random.default_rng(0).permutation(len(photos))[:SAMPLE]]
    readings = zip(sample, computed(outlined, [one.path for one in sample]), strict=True)
    report_outlines([(one.species, reading) for one, reading in readings if reading and reading.leaf_type], data)


if __name__ == "__main__":
    parts = {"view": view, "outline": outline}
    for part in sys.argv[2:] or parts:
        parts[part](data_folder())
