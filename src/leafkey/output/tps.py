"""Outlines in the TPS format of geometric morphometrics."""

import re
from typing import TextIO

import numpy as np

from leafkey.arrays import Points
from leafkey.geometry.outline import nearest, resample_path, to_frame, two_sides
from leafkey.output.writers import Result, Writer, part_name, printable

SIDE_POINTS = 100
# Momocs treats any line that contains one of these as a keyword line, so they are percent-escaped in IDs.
_KEYWORDS = re.compile(r"%|=|L(?=M)|I(?=MAGE)|C(?=URVE)|P(?=OINTS)")


def landmarks(leaf: Result, side_points: int) -> Points:
    """Semilandmarks evenly spaced up the left margin and down the right.

    Each is (along the axis, across it), in pixels from the base.
    """
    base, apex, outline = (np.array(leaf[field]) for field in ("base", "apex", "outline"))
    outline = np.roll(outline, -nearest(outline, base), axis=0)
    left, right = (np.vstack([base, side[1:-1], apex]) for side in two_sides(outline, max(nearest(outline, apex), 1)))
    points = np.concatenate([resample_path(side, side_points + 1)[:-1] for side in (left, right[::-1])])
    return np.asarray(to_frame(points, base, apex) * np.hypot(*(apex - base)))


def tps_writer(stream: TextIO) -> Writer:
    """Outlines from the base, apex up and y up: in cm where there is a scale, and otherwise marked as pixels."""

    def write(leaf: Result) -> None:
        if leaf["blade_area_px2"] is None:
            return
        px_per_cm = leaf["px_per_cm"]
        lines = [f"{across:.5f} {along:.5f}" for along, across in landmarks(leaf, SIDE_POINTS) / (px_per_cm or 1)]
        name = _KEYWORDS.sub(lambda found: f"%{ord(found[0]):02X}", printable(f"{leaf.file}#{part_name(leaf)}"))
        tail = [f"ID={name}", "SCALE=1"] if px_per_cm else [f"ID={name}_pixels"]
        print(f"LM={len(lines)}", *lines, *tail, sep="\n", file=stream)

    return write
