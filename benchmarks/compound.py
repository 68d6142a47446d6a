"""Pinnate leaves of the phone photos: how much seems eaten, and whether their leaflets can be measured."""

import numpy as np

import leafkey
from benchmarks.common import computed, data_folder, print_table
from leafkey.species.table import lookup
from leafkey.terms import COMPOUND_TYPES, SPOILING_FLAGS, LeafType
from leafkey.threads import use_one_thread
from scripts.common import main_leaf
from scripts.lists import capped, listed


def compound_leaf(example):
    """Its share eaten, and whether it has a whole leaflet. None for a leaflet alone, or a leaf that is withheld."""
    reading = main_leaf(example.path)
    if reading is None or reading.leaf_type not in COMPOUND_TYPES or SPOILING_FLAGS.intersection(reading.flags):
        return None
    has_leaflet = any(not SPOILING_FLAGS.intersection(one.flags) for one in reading.leaflets)
    return example.species, leafkey.Measurement.of(reading, with_geometry=False).share_eaten, has_leaflet


def main():
    data = data_folder()
    use_one_thread()
    examples = capped(listed(data, "field-test"), 10)
    pinnate = [one for one in examples if lookup(one.species).leaf_type is LeafType.PINNATELY_COMPOUND]
    species, eaten, has_leaflet = map(np.array, zip(*filter(None, computed(compound_leaf, pinnate)), strict=True))
    rows = [
        (f"Of {len(eaten)} whole pinnate leaves, over 2% eaten (%)", float((eaten > 0.02).mean())),
        ("With a leaflet that can be measured (%)", float(has_leaflet.mean())),
        ("Species with such a leaflet", f"{len(set(species[has_leaflet]))} of {len(set(species))}"),
    ]
    print_table("Compound leaves", ("Measure", "Result"), rows)


if __name__ == "__main__":
    main()
