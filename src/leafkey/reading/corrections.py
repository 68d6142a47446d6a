"""The table of corrections, as people save it."""

import difflib
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from leafkey.errors import LeafkeyError, TableError
from leafkey.geometry.outline import centroid
from leafkey.imaging.scale import check_one_scale
from leafkey.terms import LeafType, Margin
from leafkey.user_tables import Row, Upload, read_table

COLUMNS = (
    "file", "page", "x", "y", "exclude", "base_x", "base_y", "apex_x", "apex_y", "leaf_type", "margin", "outline",
    "restored_outline", "tooth_tips", "px_per_cm", "dpi", "ruler", "dots_cm", "reference_cm2", "note",
)  # fmt: skip
NO_TEETH = "none"
_SCALES = ("px_per_cm", "dpi", "ruler", "dots_cm", "reference_cm2")
_YES, _NO = (
    ("yes", "y", "true", "1", "x", "ja", "oui", "si", "wahr", "vrai"),
    ("", "no", "n", "false", "0", "nein", "non", "falsch", "faux"),
)


@dataclass(frozen=True)
class Correction:
    """One row."""

    where: str = field(repr=False)
    """Its file and line, for messages. Moving a row does not change it."""
    file: str = ""
    page: int | None = None
    point: tuple[float, float] | None = None
    exclude: bool = False
    changes: dict[str, Any] = field(default_factory=dict)
    """Arguments for `Reading.correct`, and the image's scale."""

    @property
    def scale(self) -> dict[str, Any]:
        return {name: value for name, value in self.changes.items() if name in _SCALES}

    @property
    def of_leaf(self) -> dict[str, Any]:
        return {name: value for name, value in self.changes.items() if name not in self.scale}


def read_corrections(table: Path | Upload) -> list[Correction]:
    rows = read_table(table, ["file"])
    for key, title in rows[0].titles.items() if rows else ():
        if key not in COLUMNS:
            close = difflib.get_close_matches(key, COLUMNS, 1)
            hint = f"did you mean '{close[0]}'?" if close else f"the columns are {', '.join(COLUMNS)}."
            raise TableError(f"{table} has an unknown column, '{title}'; {hint} Remarks go in a column called 'note'")
    if unnamed := [row for row in rows if row[""]]:
        raise TableError(f"{unnamed[0].where} has a value in a column with no name; name the column")
    # A row that stands twice counts once.
    return list({repr(one): one for one in map(correction_in, rows)}.values())


def correction_in(row: Row) -> Correction:
    def pair(x: str, y: str) -> tuple[float, float] | None:
        across, down = row.number(x), row.number(y)
        if across is None and down is None:
            return None
        if across is None or down is None:
            raise TableError(f"{row.where} has only one of {x} and {y}; fill in both")
        return across, down

    def is_yes(column: str) -> bool:
        if row.filled(column).lower() not in (*_YES, *_NO):
            raise TableError(f"{row.where}: {column} is '{row[column]}'; write yes, or leave it empty")
        return row.filled(column).lower() in _YES

    if not row["file"]:
        raise TableError(f"{row.where} names no file; fill it in")
    page = row.number("page")
    if page is not None and (page < 1 or page % 1):
        raise TableError(f"{row.where}: pages are whole numbers from 1")
    changes: dict[str, Any] = {
        "outline": _points(row, "outline"),
        "restored_outline": _points(row, "restored_outline"),
        "base": pair("base_x", "base_y"),
        "apex": pair("apex_x", "apex_y"),
        "tooth_tips": [] if row["tooth_tips"].lower() in (NO_TEETH, "0") else _points(row, "tooth_tips"),
        **{name: (is_yes(name) or None) if name == "ruler" else row.number(name) for name in _SCALES},
    }
    try:
        changes |= {
            name: kind.of(row[name]) for name, kind in (("leaf_type", LeafType), ("margin", Margin)) if row.filled(name)
        }
        check_one_scale(*(changes[name] for name in _SCALES))
    except LeafkeyError as error:
        raise TableError(f"{row.where}: {error}") from error
    given = {name: value for name, value in changes.items() if value is not None}
    point = pair("x", "y")
    if point is None and "outline" in given:
        point = tuple(centroid(np.array(given["outline"])).round(2).tolist())
    return Correction(row.where, row["file"], int(page) if page else None, point, is_yes("exclude"), given)


def cells_of(row: Correction) -> dict[str, Any]:
    """The inverse of `correction_in`."""
    cells = {"file": row.file, "page": row.page, "exclude": "yes" if row.exclude else None}
    for name, value in {"point": row.point, **row.changes}.items():
        if name in ("point", "base", "apex") and value is not None:
            cells |= dict(zip(("x", "y") if name == "point" else (f"{name}_x", f"{name}_y"), value, strict=True))
        elif name in ("outline", "restored_outline", "tooth_tips"):
            # A leading minus would make the cell a formula.
            cells[name] = ";".join(f"{max(x, 0):.10g} {max(y, 0):.10g}" for x, y in value) or NO_TEETH
        elif value is not None:
            cells[name] = "yes" if value is True else value
    return cells


def _points(row: Row, column: str) -> list[tuple[float, float]] | None:
    points = []
    for text in filter(str.strip, re.split(r"[;|\n]", row.filled(column))):
        parts = text.replace(", ", " ").split()
        parts = parts[0].split(",") if len(parts) == 1 else parts
        if len(parts) != 2:
            raise TableError(f"{row.where}: write {column} as points, such as 10 20;30 40, not '{text[:30]}'")
        x, y = (row.as_number(part, column) for part in parts)
        points.append((x, y))
    return points or None
