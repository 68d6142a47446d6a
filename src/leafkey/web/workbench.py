"""The workbench's requests. All that a person sets is a row of corrections, read as the command line reads it."""

import json
import secrets
from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, HTTPException
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, ConfigDict, FiniteFloat, Json

from leafkey.arrays import Points
from leafkey.batch.matching import uploads_named
from leafkey.errors import CorrectionError, Failure, LeafkeyError, NoLeafError, ScaleError, TableError
from leafkey.geometry.outline import simplify
from leafkey.geometry.raster import innermost
from leafkey.output.corrections_table import write_corrections
from leafkey.reading.corrections import Correction, cells_of, correction_in, read_corrections
from leafkey.reading.finding import Findings
from leafkey.reading.page_reader import PageReader
from leafkey.reading.pages import ImageInput, Settings
from leafkey.reading.reading import Reading
from leafkey.traits.fields import COLUMNS
from leafkey.traits.measurement import Measurement, Record
from leafkey.user_tables import Row, Upload
from leafkey.web.api import Pair
from leafkey.web.replies import csv_reply, traits_reply
from leafkey.web.shelf import Contents, OpenPage, PageNumber, Shelf
from leafkey.web.wording import in_page_words


class Changes(BaseModel):
    outline: list[Pair] | None = None
    restored_outline: list[Pair] | None = None
    base: Pair | None = None
    apex: Pair | None = None
    tooth_tips: list[Pair] | None = None
    leaf_type: str | None = None
    margin: str | None = None
    px_per_cm: FiniteFloat | None = None
    dpi: FiniteFloat | None = None
    ruler: bool | None = None
    dots_cm: FiniteFloat | None = None
    reference_cm2: FiniteFloat | None = None


class Edit(BaseModel):
    file: str = "image"
    page: int | None = None
    point: Pair | None = None
    exclude: bool = False
    changes: Changes = Changes()

    def correction(self) -> Correction:
        """By way of the table's text, so that the saved table gives the very same numbers."""
        given = Correction(
            "", self.file, self.page, self.point, self.exclude, self.changes.model_dump(exclude_none=True)
        )
        cells = {column: str(value) for column, value in cells_of(given).items() if value is not None}
        return correction_in(Row(cells, "A correction"))


class Asked(BaseModel):
    rows: list[Edit] = []
    known: set[str] = set()
    """The keys of the leaves whose records the page has."""


class TableRow(BaseModel):
    """Any further field takes the place of that cell."""

    model_config = ConfigDict(extra="allow")

    cells: Json[Record] = {}
    """Kept as text by the page, where 5.0 would turn into 5."""


class Loaded(BaseModel):
    table: list[Edit]
    files: list[str]


def workbench_routes(shelf: Shelf) -> APIRouter:
    routes = APIRouter()

    @routes.post("/files/{digest}/{number}/leaves")
    def leaves(digest: str, number: PageNumber, asked: Asked) -> Response:
        """Rows that do not fit are refused. A page that gives no leaf is a result."""
        rows = [edit.correction() for edit in asked.rows]
        try:
            with shelf.opened(digest, number) as page:
                return JSONResponse(_read(page, rows, asked.known))
        except HTTPException:
            raise
        except (CorrectionError, ScaleError) as error:
            raise (error.__cause__ if isinstance(error.__cause__, LeafkeyError) else error) from None
        except Exception as error:  # One odd image must not end a batch.
            return JSONResponse({"leaves": [], "left_out": []} | _failed(error, number))

    @routes.post("/traits")
    def traits(rows: list[TableRow]) -> Response:
        return traits_reply(row.cells | (row.model_extra or {}) for row in rows)

    @routes.post("/corrections/write")
    def write(rows: list[Edit]) -> Response:
        return csv_reply(lambda stream: write_corrections(stream, map(Edit.correction, rows)))

    @routes.post("/corrections/read")
    def read(name: str, contents: Contents = b"") -> list[dict[str, Any]]:
        return [
            {key: value for key, value in asdict(row).items() if key != "where"}
            for row in read_corrections(Upload(name, contents))
        ]

    @routes.post("/corrections/match")
    def match(loaded: Loaded) -> list[str | None]:
        """For each row, the file that it is about, if that is here."""
        meant = {row.file: uploads_named(row.file, loaded.files) for row in loaded.table}
        for file, uploads in meant.items():
            if len(uploads) > 1:
                raise TableError(f"{len(uploads)} of these images are called {file}; give its folder in the table")
        folders = {file: uploads[0] for file, uploads in meant.items() if uploads and "/" in file.replace("\\", "/")}
        if len(set(folders.values())) < len(folders):
            raise TableError(
                "the table names images of one name in several folders; add their folder, not single files"
            )
        return [next(iter(meant[row.file]), None) for row in loaded.table]

    return routes


def _read(page: OpenPage, rows: list[Correction], known: set[str]) -> dict[str, Any]:
    photo = page.photo
    source = ImageInput(photo, corrections=rows).for_page(photo.page)
    reply: dict[str, Any] = {"size": photo.pixels.shape[1::-1], "leaves": []}
    try:
        found, readings = PageReader(photo, source, Settings(wants_scale=True), page.findings).leaves()
    except NoLeafError as error:
        return reply | _failed(error, photo.page) | {"left_out": list(map(_rough, error.left_out or ()))}
    for reading in readings:
        leaf = _measured(reading, page.findings)
        reply["leaves"].append({"key": leaf["key"]} if leaf["key"] in known else leaf)
    if readings:
        scale = readings[0].scale
        reply["scale_note"] = scale.note and in_page_words(scale.note)
        reply["scale_marks"] = [] if scale.marks is None else scale.marks.round(1).tolist()
    return reply | {"left_out": list(map(_rough, found.left_out))}


def _measured(reading: Reading, findings: Findings) -> dict[str, Any]:
    """A leaf keeps its key until something about it changes. Its number and its page's `left_out` do not count."""
    chosen = reading.chosen_type, reading.chosen_margin, id(reading.chosen_tips), id(reading.chosen_restored)

    def measure() -> dict[str, Any]:
        record = Measurement.of(reading).record
        return {
            "key": secrets.token_hex(8),
            "anchor": reading.anchor or innermost(reading.outline),
            "record": record,
            "cells": json.dumps({column: record.get(column) for column in COLUMNS}),
        }

    return findings.once((reading.leaf, reading.scale, reading.corrected, reading.anchor, *chosen), measure)


def _rough(outline: Points) -> dict[str, Any]:
    return {"outline": simplify(outline, 1).round().tolist(), "anchor": innermost(outline)}


def _failed(error: Exception, number: int) -> dict[str, Any]:
    failure = Failure.of(error, None, number)
    return {"failure": failure.record, "message": in_page_words(failure.error)}
