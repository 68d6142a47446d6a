"""Metadata as the page holds it: for each image, a list of filled cells."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, TypeAlias

from pydantic import BaseModel, Field

from leafkey.errors import TableError
from leafkey.study.metadata import MASS, Metadata
from leafkey.user_tables import Row, column_key

KEY_COLUMNS = ("file", "page", "leaf")
Place: TypeAlias = tuple[int | None, int | None]
"""The page and the leaf that a row is about; None for all."""


class Entry(BaseModel, frozen=True):
    page: Annotated[int, Field(ge=1)] | None = None
    leaf: Annotated[int, Field(ge=1)] | None = None
    column: str
    value: str

    @property
    def cell(self) -> tuple[Place, str]:
        if (key := column_key(self.column)) in ("", *KEY_COLUMNS):
            raise TableError("give the column a name other than file, page and leaf")
        return (self.page, self.leaf), key


def place_of(row: Row) -> Place:
    return row.count("page"), row.count("leaf")


def place_cells(place: Place) -> dict[str, str]:
    return {name: str(number) for name, number in zip(("page", "leaf"), place, strict=True) if number}


def own_columns(row: Row) -> dict[str, str]:
    return {key: title for key, title in row.titles.items() if key not in KEY_COLUMNS}


def entries_in(rows: Iterable[Row]) -> list[Entry]:
    return [
        Entry(page=row.count("page"), leaf=row.count("leaf"), column=title, value=row[key])
        for row in rows
        for key, title in own_columns(row).items()
        if row[key]
    ]


def loaded_entries(rows: Sequence[Row]) -> list[Entry]:
    """Those of one image's rows in another table. A mass is written plainly, whatever that table's decimal mark."""
    cells: dict[tuple[Place, str], Entry] = {}
    for row in rows:
        if row[""]:
            raise TableError(f"{row.where} has a value in a column with no name; name the column")
        for entry in entries_in([row]):
            _, key = entry.cell
            if not row.filled(key):
                continue
            if key == MASS:
                entry = entry.model_copy(update={"column": MASS, "value": f"{row.number(MASS):.12g}"})
            if cells.setdefault(entry.cell, entry) != entry:
                raise TableError(f"{row.where} gives {row['file']} a second {entry.column}; keep one, or add `leaf`")
    return list(cells.values())


def rows_of(entries: Mapping[str, Sequence[Entry]]) -> list[Row]:
    """The table that entries make. They are given by their files' names."""
    titles: dict[str, str] = {}
    rows: dict[tuple[str, Place], dict[str, str]] = {}
    for file, own in entries.items():
        for entry in own:
            place, key = entry.cell
            titles.setdefault(key, entry.column)
            rows.setdefault((file, place), {})[key] = entry.value

    def row(file: str, place: Place, cells: dict[str, str]) -> Row:
        numbers = place_cells(place)
        where = ", ".join([file, *map(" ".join, numbers.items())])
        return Row({"file": file} | numbers | cells, where, titles=titles)

    return [row(*key, cells) for key, cells in rows.items()]


def metadata_of_uploads(entries: Mapping[str, Sequence[Entry]], warn: Callable[[str], None]) -> Metadata | None:
    """`entries` are by the uploads' labels. None if there are none."""
    rows = rows_of(entries)
    return Metadata(Path("the metadata"), list(map(Path, entries)), warn, confined=True, rows=rows) if rows else None
