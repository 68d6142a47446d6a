"""Other people's leaves, of which no network has learnt: is each read rightly, and flagged when it is not?"""

import zlib
from unittest.mock import patch

import numpy as np

import leafkey
from benchmarks.common import RESULTS, computed, data_folder, images, print_table
from leafkey.geometry.outline import angle_between, contains, distance_to, norm, solidity
from leafkey.geometry.raster import turned
from leafkey.imaging.photo import read_photo
from leafkey.reading import margin_term
from leafkey.species.table import lookup
from leafkey.terms import BLADE_TYPES, COMPOUND_TYPES, SPOILING_FLAGS, Flag, LeafType
from leafkey.threads import use_one_thread
from leafkey.user_tables import read_table
from scripts.common import main_leaf
from scripts.lists import listed
from scripts.networks.margin_folds import margin_fold, network_without

TRACED_CM2 = {"graph-paper-1.jpg": 58.1, "graph-paper-2.jpg": 55.7}
# A point in each leaf of overlapping.jpg, model-labelled.
ON_TOP = (204, 469), (571, 653), (551, 1276)
PARTLY_HIDDEN = (816, 265), (265, 1020), (837, 1000), (184, 1265)


def is_flagged(reading, flag):
    return reading is None or bool({flag, *SPOILING_FLAGS} & set(reading.flags))


def sheet_is_right(task):
    """The stated number of leaves, none withheld. Leaves that overlap have no stated number."""
    path, count = task
    try:
        readings = leafkey.read(path)
    except leafkey.LeafkeyError:
        return False
    withheld = [one for one in readings if SPOILING_FLAGS.intersection(one.flags)]
    return len(readings) == int(count) and not withheld if count else overlaps_are_right(readings)


def overlaps_are_right(readings):
    """Each of the seven leaves is in a row, and every row that has sizes holds just one leaf that lies on top."""
    points = [*ON_TOP, *PARTLY_HIDDEN]
    held = [[point for point in points if contains(one.outline, point)] for one in readings]
    measured = (own for own, one in zip(held, readings, strict=True) if not SPOILING_FLAGS.intersection(one.flags))
    return sum(map(len, held)) == len(points) and all(len(own) == 1 and own[0] in ON_TOP for own in measured)


def awkward_sheets(data):
    rows = read_table(data / "hard/expected.csv", ["file"])
    return [(data / "hard" / row["file"], row["leaves"]) for row in rows if row["file"].endswith(".jpg")]


def graph_paper_errors(data):
    return [
        leafkey.measure(data / "hard" / name, dpi=150)[0]["blade_area_cm2"] / traced - 1
        for name, traced in TRACED_CM2.items()
    ]


def landmarks(data, folder):
    """Each image, with the base and apex of each leaf traced on it."""
    tasks = {}
    for row in read_table(data / folder / "landmarks.csv", ["image"]):
        path = next((data / folder).glob(row["image"].rsplit(".", 1)[0] + ".*"))
        tasks.setdefault(path, []).append([[float(row[f"{end}_{c}"]) for c in "xy"] for end in ("base", "apex")])
    return list(tasks.items())


def end_errors(task):
    """For each traced leaf, the larger miss over the length of its midvein, and whether it was flagged."""
    path, traced = task
    readings, results = leafkey.read(path), []
    for ends in np.array(traced):
        one = min(readings, key=lambda one: distance_to(one.outline, ends.mean(axis=0)))
        miss = norm(np.array([one.base, one.apex]) - ends).max() / norm(ends[1] - ends[0])
        results.append((miss, is_flagged(one, Flag.UNCERTAIN_AXIS)))
    return results


def ends_within(data, folder, share):
    return [(miss < share, flagged) for own in computed(end_errors, landmarks(data, folder)) for miss, flagged in own]


def axis_is_right(task):
    """After a random turn."""
    path, truth, tolerance = task
    degrees = zlib.crc32(path.name.encode()) % 360
    reading = main_leaf(turned(read_photo(path).pixels, degrees))
    found = reading and np.degrees(angle_between(np.array(truth), reading.apex - reading.base))
    is_right = reading is not None and abs((found + degrees + 180) % 360 - 180) < tolerance
    return is_right, is_flagged(reading, Flag.UNCERTAIN_AXIS)


def labelled_axes(data):
    return [
        (data / row["path"], [float(row[f"apex_{c}"]) - float(row[f"base_{c}"]) for c in "xy"], 15)
        for row in read_table(data / "labels/axes.csv", ["path"])
    ]


def type_is_right(task):
    """Also whether it was flagged, taken for a conifer's, and withheld. None where a leaflet may stand for the leaf."""
    path, species = task
    known, reading = lookup(species), main_leaf(path)
    if reading and known.leaf_type in COMPOUND_TYPES and solidity(reading.leaf.blade) > 0.85:
        return None
    allowed = BLADE_TYPES if 1 in known.lobes and max(known.lobes) > 1 else (known.leaf_type,)
    found, conifers = reading and reading.leaf_type, (LeafType.NEEDLE, LeafType.SCALE)
    return (
        found in allowed,
        is_flagged(reading, Flag.UNCERTAIN_TYPE),
        found in conifers and known.leaf_type not in conifers,
        bool(reading) and bool({Flag.TOUCHING_LEAVES, Flag.OVERLAPPED} & set(reading.flags)),
    )


def typed(data):
    def of_folder(name):
        return [(path, path.parent.name) for path in images(data / name) if lookup(path.parent.name).leaf_type]

    field = [(one.path, one.species) for one in listed(data, "field-test")[::4]]
    return {"silva": of_folder("silva"), "students": of_folder("students"), "field-test": field}


def has_no_teeth(path):
    reading = main_leaf(path)
    return reading is not None and reading.teeth == [], is_flagged(reading, Flag.UNCERTAIN_MARGIN)


def margin_is_right(task):
    """None for a leaf that gets no term. `leave_out` swaps in a network that never saw the species."""
    path, leave_out = task
    known = lookup(path.parent.name)
    with patch.object(
        margin_term, "NETWORK", network_without(margin_fold(known.name)) if leave_out else margin_term.NETWORK
    ):
        reading = main_leaf(path)
        if reading and reading.margin:
            return reading.margin in known.margins, is_flagged(reading, Flag.UNCERTAIN_MARGIN)
    return None


def margin_tasks(data, folder, leave_out):
    known = ((path, lookup(path.parent.name)) for path in images(data / folder))
    return [(path, leave_out) for path, species in known if species.margins and species.leaf_type in BLADE_TYPES]


def count_is_right(task):
    path, count = task
    reading = main_leaf(path)
    found = reading and reading.leaflet_count
    return found == count, is_flagged(reading, Flag.UNCERTAIN_TYPE)


def counted(data):
    rows = read_table(data / "cannabis/landmarks.csv", ["image"])
    return [(data / "cannabis" / row["image"], int(row["leaflets"])) for row in rows]


def row(name, results):
    is_right, flagged = np.array([result[:2] for result in results if result], bool).T
    return name, len(is_right), *(float(share.mean()) for share in (is_right, flagged, ~is_right & ~flagged))


def main():
    data = data_folder()
    use_one_thread()
    upright = [(path, (0, -1), 30) for path in images(data / "silva-masks")]
    types = {name: list(filter(None, computed(type_is_right, tasks))) for name, tasks in typed(data).items()}
    rows = [
        row("Base and apex within a tenth, grapevine", ends_within(data, "grapevine", 0.1)),
        row("Within a fifth, coca", ends_within(data, "coca", 0.2)),
        row("Within a tenth, cannabis", ends_within(data, "cannabis", 0.1)),
        row("Axis within 30°, silva-masks", computed(axis_is_right, upright)),
        row("Within 15°, labels/axes.csv", computed(axis_is_right, labelled_axes(data))),
        *(row(f"Leaf type, {name}", results) for name, results in types.items()),
        row("Margin term, silva", computed(margin_is_right, margin_tasks(data, "silva", False))),
        row("No teeth, coffee", computed(has_no_teeth, images(data / "coffee"))),
        row("Exact leaflet count, cannabis", computed(count_is_right, counted(data))),
    ]
    if (RESULTS / "margin-without-0.onnx").exists():
        rows.append(
            row("Margin term, uci100, species left out", computed(margin_is_right, margin_tasks(data, "uci100", True)))
        )
    print_table("Other people's leaves", ("Measure", "Leaves", "Right", "Flagged", "Wrong with no flag"), rows)
    sheets = awkward_sheets(data)
    missed = [path.name for (path, _), right in zip(sheets, computed(sheet_is_right, sheets), strict=True) if not right]
    *_, as_conifer, withheld = np.sum([one for results in types.values() for one in results], axis=0)
    total = sum(map(len, types.values()))
    rows = [
        (
            "Awkward sheets with the right leaves, each measured",
            f"{len(sheets) - len(missed)} of {len(sheets)} {missed}",
        ),
        ("Area on graph paper against a hand trace (%)", np.round(100 * np.array(graph_paper_errors(data)), 1)),
        ("Broad leaves called needles or scales", f"{as_conifer} of {total}"),
        ("Single leaves withheld as touching or overlapped", f"{withheld} of {total}"),
    ]
    print_table("Sheets", ("Measure", "Result"), rows)


if __name__ == "__main__":
    main()
