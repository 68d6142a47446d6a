"""What can be corrected, and the table in which people write it."""

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from leafkey.errors import CorrectionError, LeafkeyError, TableError
from leafkey.geometry.outline import centroid
from leafkey.imaging.scale import check_one_scale
from leafkey.imaging.sizes import written_size
from leafkey.terms import LeafType, Margin, Term
from leafkey.user_tables import Row, Upload, read_table


@dataclass(frozen=True)
class Field:
    name: str
    kind: Literal["outline", "outlines", "point", "points", "tips", "count", "number", "size", "switch"] | type[Term]
    subject: Literal["leaf", "pieces", "scale", "scale_method"] = "leaf"
    """`pieces` say which leaves there are. A `scale` is a number that `Reading.correct` takes too, and a
    `scale_method` says how to find one in the image."""

    @property
    def columns(self) -> tuple[str, ...]:
        return (f"{self.name}_x", f"{self.name}_y") if self.kind == "point" else (self.name,)


HOLE_MARKS = ("eaten_hole", "natural_hole", "false_hole")
LEAFLET_MARKS = ("split_leaflet", "join_leaflets", "add_leaflet", "remove_leaflet")
FIELDS = (
    Field("outline", "outline"),
    Field("restored_outline", "outline"),
    Field("base", "point"),
    Field("apex", "point"),
    Field("leaf_type", LeafType),
    Field("margin", Margin),
    Field("tooth_tips", "tips"),
    Field("discoloured_outlines", "outlines"),
    Field("leaflet_count", "count"),
    Field("edge", "points"),
    Field("restored_edge", "points"),
    *(Field(name, "points") for name in (*HOLE_MARKS, *LEAFLET_MARKS)),
    Field("whole", "switch"),
    Field("checked", "switch"),
    Field("add", "switch", "pieces"),
    Field("split", "points", "pieces"),
    Field("split_off", "count", "pieces"),
    Field("join", "points", "pieces"),
    Field("px_per_cm", "number", "scale"),
    Field("dpi", "number", "scale"),
    Field("ruler", "switch", "scale_method"),
    Field("dots_cm", "number", "scale_method"),
    Field("reference_cm2", "number", "scale_method"),
    Field("paper", "size", "scale_method"),
    Field("markers_cm", "size", "scale_method"),
)
"""The one list of what a person can set. The table's columns, the page and the manual's reference follow it."""
SCALE_FIELDS = tuple(one.name for one in FIELDS if one.subject.startswith("scale"))
STATED_SCALE_FIELDS = tuple(one.name for one in FIELDS if one.subject == "scale")
SIZE_FIELDS = tuple(one.name for one in FIELDS if one.kind == "size")
_LEAF_FIELDS = tuple(one.name for one in FIELDS if one.subject == "leaf")
_PLACED_FIELDS = tuple(one.name for one in FIELDS if one.kind in ("point", "points", "tips"))
CORRECTABLE = (
    "included",
    "split",
    "join",
    *(name for name in _LEAF_FIELDS if not name.endswith("edge")),
    *STATED_SCALE_FIELDS,
)
"""What a reading's `corrected` may list. A new stretch of edge is listed as its outline."""
_FIELD_COLUMNS = tuple(column for one in FIELDS for column in one.columns)
COLUMNS = ("file", "page", "x", "y", "exclude", *_FIELD_COLUMNS, "leaf", "note", "species")

_NONE = "none"
_YES, _NO = (
    ("yes", "y", "true", "1", "1.0", "x", "ja", "oui", "si", "wahr", "vrai"),
    ("", "no", "n", "false", "0", "0.0", "nein", "non", "falsch", "faux"),
)


@dataclass(frozen=True, kw_only=True)
class Correction:
    """One row."""

    where: str = field(default="", repr=False, compare=False)
    """Its file and line, for messages."""
    file: str = field(default="", repr=False)
    page: int | None = None
    point: tuple[float, float] | None = None
    leaf: int | None = None
    exclude: bool = False
    changes: dict[str, Any] = field(default_factory=dict)
    """By the names of `FIELDS`."""
    species: str = field(default="", repr=False)
    """The name that a person gives the tree, as they wrote it."""
    note: str = field(default="", repr=False)
    """The representation leaves out what cannot change a reading, and so serves as a key for caches."""

    @property
    def scale(self) -> dict[str, Any]:
        return {name: value for name, value in self.changes.items() if name in SCALE_FIELDS}

    @property
    def of_leaf(self) -> dict[str, Any]:
        return {name: value for name, value in self.changes.items() if name in _LEAF_FIELDS}

    @property
    def is_about_leaves(self) -> bool:
        return bool(self.point or self.leaf or self.exclude or self.changes.keys() - SCALE_FIELDS)

    @property
    def has_places(self) -> bool:
        """Whether it sets points that can be on one leaf only."""
        return bool(self.changes.keys() & _PLACED_FIELDS or self.changes.get("discoloured_outlines"))

    @property
    def is_repeatable(self) -> bool:
        """Whether applying it twice is the same as applying it once."""
        return not self.changes.keys() & {"outline", "split", "join", *LEAFLET_MARKS}


def read_corrections(table: Path | Upload) -> list[Correction]:
    return corrections_in(read_table(table, ["file"]), str(table))


def corrections_in(rows: Sequence[Row], table: str) -> list[Correction]:
    for key, title in rows[0].titles.items() if rows else ():
        if key not in COLUMNS:
            close = difflib.get_close_matches(key, COLUMNS, 1)
            hint = f"did you mean '{close[0]}'?" if close else f"the columns are {', '.join(COLUMNS)}."
            raise TableError(f"{table} has an unknown column, '{title}'; {hint} Remarks go in a column called 'note'")
    return list(map(correction_in, rows))


def check_scale_fields(values: Mapping[str, Any]) -> None:
    """At most one of `SCALE_FIELDS` may have a value. Sizes were checked when they were read."""
    given = {name: value for name in SCALE_FIELDS if (value := values.get(name)) is not None}
    check_one_scale(*(1 if name in SIZE_FIELDS else value for name, value in given.items()))


def scale_of_page(corrections: Sequence[Correction], page: int) -> dict[str, Any]:
    """A page's own row outranks one for the whole file."""
    rows = [row for row in corrections if row.scale and row.page in (None, page)]
    rows = [row for row in rows if row.page] or rows
    if differing := [row for row in rows if row.scale != rows[0].scale]:
        raise CorrectionError(f"{differing[0].where} gives the image a second scale; keep one")
    return rows[0].scale if rows else {}


def correction_in(row: Row) -> Correction:
    if row[""]:
        raise TableError(f"{row.where} has a value in a column with no name; name the column")
    if not row["file"]:
        raise TableError(f"{row.where} names no file; fill it in")
    changes = {one.name: value for one in FIELDS if (value := _value(row, one)) is not None}
    try:
        check_scale_fields(changes)
    except LeafkeyError as error:
        raise TableError(f"{row.where}: {error}") from error
    for name, needed in (("add", "outline"), ("split_off", "split")):
        if name in changes and needed not in changes:
            raise TableError(f"{row.where} has `{name}` but no `{needed}`; fill that in")
    if changes.keys() >= {"add", "split"}:
        raise TableError(f"{row.where} both adds a leaf and splits one; give each a row")
    point, leaf = _point(row, "x", "y"), row.count("leaf")
    if point is None and leaf is None and "outline" in changes:
        point = tuple(centroid(np.array(changes["outline"])).round(2).tolist())
    return Correction(
        where=row.where,
        file=row["file"],
        page=row.count("page"),
        point=point,
        leaf=leaf,
        exclude=_is_yes(row, "exclude"),
        changes=changes,
        species=row.filled("species"),
        note=row["note"],
    )


def cells_of(row: Correction) -> dict[str, Any]:
    """The inverse of `correction_in`. Empty cells are left out."""
    given = {"file": row.file, "page": row.page, "leaf": row.leaf, "exclude": row.exclude and "yes", "note": row.note}
    given["species"] = row.species
    cells: dict[str, Any] = {column: value for column, value in given.items() if value}
    cells |= dict(zip(("x", "y"), row.point or (), strict=False))
    for one in FIELDS:
        if (value := row.changes.get(one.name)) is not None:
            cells |= _cells(one, value)
    return cells


def as_saved(row: Correction) -> Correction:
    """The row as it reads back from a table, checked as a person's own would be."""
    return from_cells(cells_of(row), row.where)


def from_cells(cells: Mapping[str, Any], where: str = "") -> Correction:
    return correction_in(Row({column: str(value) for column, value in cells.items()}, where))


def _cells(one: Field, value: Any) -> Mapping[str, Any]:
    if one.kind == "point":
        return dict(zip(one.columns, value, strict=True))
    if one.kind in ("outline", "points", "tips"):
        return {one.name: _written_points(value) or _NONE}
    if one.kind == "outlines":
        return {one.name: "|".join(map(_written_points, value)) or _NONE}
    return {one.name: "yes" if value is True else value}


def _written_points(points: Sequence[Sequence[float]]) -> str:
    # A leading minus would make the cell a formula.
    return ";".join(f"{max(x, 0):.10g} {max(y, 0):.10g}" for x, y in points)


def _value(row: Row, one: Field) -> Any:
    """None for an empty cell."""
    match one.kind:
        case "point":
            return _point(row, *one.columns)
        case "tips" | "outlines" if row[one.name].lower() in (_NONE, "0"):
            return []
        case "outline" | "points" | "tips":
            return _points(row, one.name, row.filled(one.name))
        case "outlines":
            return [
                points for text in row.filled(one.name).split("|") if (points := _points(row, one.name, text))
            ] or None
        case "count":
            return row.count(one.name)
        case "number":
            return row.number(one.name)
        case "switch":
            return _is_yes(row, one.name) or None
    if not (text := row.filled(one.name)):
        return None
    try:
        return written_size(text, is_paper=one.name == "paper") if one.kind == "size" else one.kind.of(text)
    except LeafkeyError as error:
        raise TableError(f"{row.where}: {error}") from error


def _is_yes(row: Row, column: str) -> bool:
    if row.filled(column).lower() not in (*_YES, *_NO):
        raise TableError(f"{row.where}: {column} is '{row[column]}'; write yes, or leave it empty")
    return row.filled(column).lower() in _YES


def _point(row: Row, x: str, y: str) -> tuple[float, float] | None:
    across, down = row.number(x), row.number(y)
    if across is None and down is None:
        return None
    if across is None or down is None:
        raise TableError(f"{row.where} has only one of {x} and {y}; fill in both")
    return across, down


def _points(row: Row, column: str, written: str) -> list[tuple[float, float]] | None:
    points = []
    for text in filter(str.strip, re.split(r"[;|\n]", written)):
        parts = text.replace(", ", " ").split()
        parts = parts[0].split(",") if len(parts) == 1 else parts
        if len(parts) != 2:
            raise TableError(f"{row.where}: write {column} as points, such as 10 20;30 40, not '{text[:30]}'")
        x, y = (row.as_number(part, column) for part in parts)
        points.append((x, y))
    return points or None
