"""The input table of the R package dilp."""

import hashlib
import os
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TextIO

from leafkey.errors import Failure
from leafkey.output.writers import Result, Writer, row_writer
from leafkey.terms import BLADE_TYPES, Flag

_TRAITS = {
    "feret": "feret_cm",
    "minimum_feret": "minimum_feret_cm",
    "blade_area": "blade_area_cm2",
    "blade_perimeter": "perimeter_cm",
    "petiole_area": "petiole_area_cm2",
    "petiole_width": "petiole_insertion_width_cm",
}
# dilp reports an error for an entire leaf with any of these.
_TOOTH_TRAITS = {
    "raw_blade_area": "blade_area_cm2",
    "raw_blade_perimeter": "perimeter_cm",
    "internal_raw_blade_area": "internal_area_cm2",
    "internal_raw_blade_perimeter": "internal_perimeter_cm",
    "length_of_cut_perimeter": "",
    "no_of_primary_teeth": "primary_tooth_count",
    "no_of_subsidiary_teeth": "subsidiary_tooth_count",
}


def dilp_writer(stream: TextIO, site: str | None, folders: Sequence[Path], warn: Callable[[str], None]) -> Writer:
    """The site is `site` or the folder that was measured; the morphotype is the subfolder that holds the image."""
    write = row_writer(stream, ["site", "specimen_number", "morphotype", "margin", *_TRAITS, *_TOOTH_TRAITS])
    warned = False

    def converted(leaf: Result) -> None:
        nonlocal warned
        if isinstance(leaf, Failure):
            return
        # The table has no place for a caution.
        doubts = [str(flag) for flag in leaf["flags"] if flag != Flag.TOUCHES_BORDER]
        if doubts or leaf["leaf_type"] not in BLADE_TYPES:
            why = ", ".join(doubts) or leaf["leaf_type"]
            return warn(f"{leaf.file}, leaf {leaf['leaf']} is left out of the dilp table ({why}); check or correct it")
        path = Path(leaf["file"])
        root = next((root for root in folders if path.is_relative_to(root)), path.parent)
        place = site or root.resolve().name
        # dilp matches rows on this alone, also when the tables of several runs are joined.
        number = f"{place}/{path.relative_to(root).as_posix()}~{_fingerprint(path)}#{leaf['leaf']}"
        if path.parent == root and not warned:
            warned = True
            warn("Images outside a subfolder have no morphotype, so each leaf counts as its own until you fill it in.")
        row = {column: leaf[field] for column, field in _TRAITS.items()}
        if leaf["tooth_count"]:
            row |= {column: leaf[field] if field else 0 for column, field in _TOOTH_TRAITS.items()}
        morphotype = f"unassigned {number}" if path.parent == root else path.parent.name
        write(
            row
            | {
                "site": place,
                "specimen_number": number,
                "morphotype": morphotype,
                "margin": int(not leaf["tooth_count"]),
            }
        )

    return converted


@lru_cache(maxsize=1)
def _fingerprint(path: Path) -> str:
    """Cameras reuse names, and people reuse folders."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha256(os.fsencode(path.resolve()))).hexdigest()[:8]
