"""Does a tooth count stay within 10% when the image is reduced to 0.6 of its size, or else carry a flag?"""

import numpy as np

from benchmarks.common import computed, data_folder, images, print_table
from leafkey.terms import Flag
from scripts.fit_tooth_doubt import reduced_reading


def outcome(path):
    """Whether the count changed, and whether it is flagged. None unless the leaf has a count at both sizes."""
    reading, has_changed = reduced_reading(path) or (None, False)
    return reading and (has_changed, Flag.UNCERTAIN_TEETH in reading.flags)


def row(name, paths):
    changed, flagged = np.array(list(filter(None, computed(outcome, paths)))).T
    return name, len(changed), *(float(share.mean()) for share in (~changed, flagged, ~changed | flagged))


def main():
    data = data_folder()
    sets = {
        "flavia-large": images(data / "flavia-large"),
        "silva, every third": images(data / "silva")[::3],
        "uci100, one leaf in eight": images(data / "uci100")[1::8],
    }
    header = "Set", "Leaves", "Within 10%", "Flagged", "Either"
    print_table("Tooth counts at 0.6 of the size", header, [row(*one) for one in sets.items()])


if __name__ == "__main__":
    main()
