"""Rows of corrections as the page sends and receives them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from leafkey.errors import TableError
from leafkey.reading.corrections import FIELDS, Correction, as_saved, cells_of
from leafkey.web.api import Pair

_FIELD_NAMES = frozenset(field.name for field in FIELDS)


class PageRow(BaseModel):
    file: str = "image"
    page: int | None = None
    point: Pair | None = None
    leaf: int | None = None
    exclude: bool = False
    changes: dict[str, Any] = {}
    """By the names of `FIELDS`."""
    note: str = ""
    species: str = ""

    def correction(self) -> Correction:
        """Checked and rounded as a table's row is, so that the saved table gives the same numbers."""
        if unknown := self.changes.keys() - _FIELD_NAMES:
            raise TableError(f"'{min(unknown)}' is not something that can be corrected")
        try:
            return as_saved(Correction(where="A correction", **self.model_dump()))
        except (TypeError, ValueError) as error:
            raise TableError("a correction has a value of the wrong kind") from error


def corrections_of(rows: Iterable[PageRow]) -> list[Correction]:
    return [row.correction() for row in rows]


def row_json(row: Correction) -> dict[str, Any]:
    """Without its file, which the page knows from where it keeps the row."""
    return {name: getattr(row, name) for name in PageRow.model_fields if name != "file"}


def comparable(rows: Iterable[Correction]) -> list[dict[str, Any]]:
    """Equal for rows that say the same, however they spell their file and their numbers."""
    return [cells_of(as_saved(replace(row, file="image"))) for row in rows]
