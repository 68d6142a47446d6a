"""Outlines in the TPS format of geometric morphometrics."""

import re
from typing import TextIO

from leafkey.output.writers import Result, Writer, part_name, printable
from leafkey.traits.outline_shape import has_whole_outline, landmarks

SIDE_POINTS = 100
# Momocs treats any line that contains one of these as a keyword line, so they are percent-escaped in IDs.
_KEYWORDS = re.compile(r"%|=|L(?=M)|I(?=MAGE)|C(?=URVE)|P(?=OINTS)")


def tps_writer(stream: TextIO) -> Writer:
    """Outlines from the base, apex up and y up: in cm where there is a scale, and otherwise marked as pixels."""

    def write(leaf: Result) -> None:
        if not has_whole_outline(leaf):
            return
        px_per_cm = leaf["px_per_cm"]
        lines = [f"{x:.5f} {y:.5f}" for x, y in landmarks(leaf, SIDE_POINTS) / (px_per_cm or 1)]
        name = _KEYWORDS.sub(lambda found: f"%{ord(found[0]):02X}", printable(f"{leaf.file}#{part_name(leaf)}"))
        tail = [f"ID={name}", "SCALE=1"] if px_per_cm else [f"ID={name}_pixels"]
        print(f"LM={len(lines)}", *lines, *tail, sep="\n", file=stream)

    return write
