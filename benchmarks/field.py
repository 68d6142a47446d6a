"""Leaves as they are photographed in the field: on boards and cards, as grass blades, as shoots and compound leaves."""

import numpy as np

import leafkey
from benchmarks.common import computed, data_folder, print_table
from leafkey.geometry.outline import solidity
from leafkey.species.table import lookup
from leafkey.terms import COMPOUND_TYPES, SPOILING_FLAGS, Flag, LeafType
from leafkey.threads import use_one_thread
from leafkey.user_tables import read_table
from scripts.common import main_leaf
from scripts.lists import capped, listed

SHEETS = ("board", "clipboard", "markers", "held-card", "blueberry", "aspen")


def leaves_in(path):
    try:
        return leafkey.read(path)
    except leafkey.LeafkeyError:
        return []


def expected_counts(data, kinds):
    rows = read_table(data / "field-sheets/expected.csv", ["file"])
    return [(data / "field-sheets" / row["file"], int(row["leaves"])) for row in rows if row["file"].startswith(kinds)]


def has_right_leaves(task):
    """The stated number of rows, each with its size."""
    path, count = task
    readings = leaves_in(path)
    return len(readings) == count and not any(SPOILING_FLAGS.intersection(one.flags) for one in readings)


def grass_blades(task):
    """For each blade, whether its base is at the left, and whether it is a simple, linear leaf with no petiole."""
    path, count = task
    leaves = leafkey.measure(path)
    results = [
        (one.base[0] < one.apex[0], (one.leaf_type, one.blade_shape, one.petiole_area_px2) == ("simple", "linear", 0))
        for one in leaves
    ]
    return results + [(False, False)] * (count - len(leaves))


def compound_leaf(example):
    """Its share eaten, whether it has a leaflet that can be measured, and whether it is a shoot or a needle.

    None for an image that shows one leaflet.
    """
    reading = main_leaf(example.path)
    if reading is None or solidity(reading.leaf.blade) > 0.85:
        return None
    eaten = leafkey.Measurement.of(reading, with_geometry=False).share_eaten
    has_leaflet = any(one.has_blade_terms and not SPOILING_FLAGS.intersection(one.flags) for one in reading.leaflets)
    return eaten, has_leaflet, Flag.SHOOT in reading.flags, reading.leaf_type is LeafType.NEEDLE, reading.leaflet_count


def pinnate_leaves(data):
    of_test = capped(listed(data, "field-test"), 8)
    return [one for one in of_test if lookup(one.species).leaf_type is LeafType.PINNATELY_COMPOUND]


def trifoliate_leaves(data):
    tests = listed(data, "field-test") + [one for one in listed(data, "wild-test") if one.view == "plain"]
    return [one for one in tests if lookup(one.species).leaf_type is LeafType.TRIFOLIATE]


def is_called_shoot(example):
    reading = main_leaf(example.path)
    return reading is not None and Flag.SHOOT in reading.flags


def main():
    data = data_folder()
    use_one_thread()
    folder, sheets = data / "field-sheets", expected_counts(data, SHEETS)
    missed = [
        path.name for (path, _), right in zip(sheets, computed(has_right_leaves, sheets), strict=True) if not right
    ]
    blades = np.vstack(computed(grass_blades, expected_counts(data, ("wheat",))))
    examples = pinnate_leaves(data)
    pinnate = [(one.species, *own) for one, own in zip(examples, computed(compound_leaf, examples), strict=True) if own]
    species, eaten, has_leaflet, is_shoot, is_needle, _ = zip(*pinnate, strict=True)
    with_leaflets = {name for name, has_one in zip(species, has_leaflet, strict=True) if has_one}
    counts = [own[-1] for own in computed(compound_leaf, trifoliate_leaves(data)) if own]
    single = [
        one for one in capped(listed(data, "field-test"), 4) if lookup(one.species).leaf_type not in COMPOUND_TYPES
    ]
    plants = [reading for number in (1, 2) for reading in leaves_in(folder / f"herbarium-{number}.jpg")]
    rows = [
        ("Sheets with the right leaves, each measured", f"{len(sheets) - len(missed)} of {len(sheets)} {missed}"),
        (f"Of {len(blades)} wheat blades, the right way up (%)", float(blades[:, 0].mean())),
        ("Simple and linear, with no petiole (%)", float(blades[:, 1].mean())),
        (f"Of {len(pinnate)} pinnate leaves, over 2% eaten (%)", float(np.mean([(one or 0) > 0.02 for one in eaten]))),
        ("With no share eaten; called shoots; called needles", (eaten.count(None), sum(is_shoot), sum(is_needle))),
        ("Pinnate species with a leaflet that can be measured", f"{len(with_leaflets)} of {len(set(species))}"),
        (f"Of {len(counts)} trifoliate leaves, counted as three (%)", counts.count(3) / len(counts)),
        ("Leaflets of the two tomato leaves", [leaves_in(folder / f"tomato-{n}.jpg")[0].leaflet_count for n in (1, 2)]),
        (
            "Herbarium rows that are flagged as shoots",
            f"{sum(Flag.SHOOT in one.flags for one in plants)} of {len(plants)}",
        ),
        ("Undivided leaves called shoots", f"{sum(computed(is_called_shoot, single))} of {len(single)}"),
    ]
    print_table("In the field", ("Measure", "Result"), rows)


if __name__ == "__main__":
    main()
