"""Write records as they come: JSON Lines, CSV, dilp's table, or TPS outlines."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TextIO, TypeAlias

import numpy as np

from leafkey.geometry.outline import nearest, resample_path, to_frame
from leafkey.traits.catalogue import COLUMNS
from leafkey.traits.measurement import Record

Writer: TypeAlias = Callable[[Record], None]

_DILP_TRAITS = {
    "feret": "feret_cm",
    "minimum_feret": "minimum_feret_cm",
    "blade_area": "blade_area_cm2",
    "blade_perimeter": "perimeter_cm",
    "petiole_area": "petiole_area_cm2",
    "petiole_width": "petiole_width_cm",
}
# dilp reports an error for an entire leaf with any of these.
_DILP_TOOTH_TRAITS = {
    "raw_blade_area": "blade_area_cm2",
    "raw_blade_perimeter": "perimeter_cm",
    "internal_raw_blade_area": "internal_area_cm2",
    "internal_raw_blade_perimeter": "internal_perimeter_cm",
    "length_of_cut_perimeter": "",
    "no_of_primary_teeth": "primary_tooth_count",
    "no_of_subsidiary_teeth": "subsidiary_tooth_count",
}
TPS_SIDE_POINTS = 100


def printable(text: str) -> str:
    """Text without control characters, or the stray bytes of a file name that is not UTF-8."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", text)


def as_cell(value: Any) -> Any:
    """A value for a spreadsheet, in which text stays text."""
    if isinstance(value, list):
        value = "|".join(map(str, value))
    if isinstance(value, str) and (value.lstrip()[:1] in set("=+-@") or value[:1] in set("\t\r\n")):
        return "'" + value
    return value


def row_writer(stream: TextIO, columns: Sequence[str]) -> Writer:
    rows = csv.writer(stream, lineterminator="\n")
    rows.writerow(columns)

    def write(record: Record) -> None:
        cells = [as_cell(record.get(column)) for column in columns]
        # The csv module quotes only the line ending that it writes itself.
        rows.writerow(cell.replace("\r", "\n") if isinstance(cell, str) else cell for cell in cells)

    return write


def json_writer(stream: TextIO) -> Writer:
    return lambda record: print(json.dumps(record, allow_nan=False), file=stream)


def traits_writer(stream: TextIO) -> Writer:
    return row_writer(stream, COLUMNS)


def candidates_writer(stream: TextIO, top: int) -> Writer:
    ranked = [f"{field}_{rank}" for rank in range(1, top + 1) for field in ("species", "probability")]
    write = row_writer(stream, [*COLUMNS[:2], "verdict", "name", "method", *ranked, *COLUMNS[2:]])

    def flattened(record: Record) -> None:
        cells = (candidate[field] for candidate in record.get("candidates", []) for field in ("species", "probability"))
        write(record | dict(zip(ranked, cells, strict=False)))

    return flattened


def dilp_writer(stream: TextIO, site: str | None, folders: Iterable[Path]) -> Writer:
    """The site is `site` or the folder that was measured; the morphotype is the subfolder that holds the image."""
    write = row_writer(stream, ["site", "specimen_number", "morphotype", "margin", *_DILP_TRAITS, *_DILP_TOOTH_TRAITS])
    roots = list(folders)

    def converted(record: Record) -> None:
        if "error" in record:
            return
        path = Path(record["file"])
        root = next((root for root in roots if path.is_relative_to(root)), path.parent)
        row = {column: record[field] for column, field in _DILP_TRAITS.items()}
        if record["tooth_count"]:
            row |= {column: record[field] if field else 0 for column, field in _DILP_TOOTH_TRAITS.items()}
        write(
            row
            | {
                "site": site or root.resolve().name,
                "specimen_number": f"{path.relative_to(root).as_posix()}#{record['leaf']}",
                "morphotype": path.parent.name if path.parent != root else None,
                "margin": None if record["tooth_count"] is None else int(not record["tooth_count"]),
            }
        )

    return converted


def tps_writer(stream: TextIO) -> Writer:
    """Outlines from the base, apex up and y up: in cm where there is a scale, otherwise in pixels."""

    def write(record: Record) -> None:
        if record.get("blade_area_px2") is None:
            return
        base, apex, outline = (np.array(record[field]) for field in ("base", "apex", "outline"))
        outline = np.roll(outline, -nearest(outline, base), axis=0)
        tip = max(nearest(outline, apex), 1)
        sides = (np.vstack([base, outline[1:tip], apex]), np.vstack([apex, outline[tip + 1 :], base]))
        points = np.concatenate([resample_path(side, TPS_SIDE_POINTS + 1)[:-1] for side in sides])
        length = np.hypot(*(apex - base)) / (record["px_per_cm"] or 1)
        lines = [f"{across:.5f} {along:.5f}" for along, across in to_frame(points, base, apex) * length]
        name = printable(f"{record['file']}#{record['leaf']}")
        print(f"LM={len(lines)}", *lines, f"ID={name}", sep="\n", file=stream)

    return write
