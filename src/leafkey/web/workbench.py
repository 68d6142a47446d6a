"""The workbench's request: one page's leaves in full, read with the file's corrections as the command reads them."""

import secrets
from collections.abc import Sequence
from typing import Any

from fastapi import APIRouter, HTTPException
from fastapi.responses import Response
from pydantic import BaseModel

from leafkey.arrays import Points
from leafkey.errors import NoLeafError, explain
from leafkey.geometry.outline import simplify
from leafkey.geometry.raster import innermost
from leafkey.reading.correcting import NumberedLeaf
from leafkey.reading.corrections import Correction
from leafkey.reading.inputs import ImageInput, Settings
from leafkey.reading.page_reader import PageReader, file_numbering
from leafkey.reading.reading import Reading
from leafkey.terms import SPOILING_FLAGS
from leafkey.traits.measurement import Measurement
from leafkey.web.files import FileStore, LeafReply, OpenPage, PageNumber
from leafkey.web.overviews import is_doubtful, refusal
from leafkey.web.replies import json_reply
from leafkey.web.rows import PageRow, corrections_of
from leafkey.web.wording import in_page_words


class LeavesRequest(BaseModel):
    rows: list[PageRow] = []
    """All the file's rows, since a leaf's number can depend on those of other pages."""
    known: set[str] = set()
    """The keys of the leaves whose records the page has."""


def workbench_routes(files: FileStore) -> APIRouter:
    routes = APIRouter()

    @routes.post("/files/{ref}/{number}/leaves")
    def leaves(ref: str, number: PageNumber, asked: LeavesRequest) -> Response:
        """A page that gives no leaf has a `message`. If its rows are the cause, it has a `refusal` too."""
        rows = corrections_of(asked.rows)
        reply: dict[str, Any] = {"page": number, "leaves": [], "left_out": [], "numbers": []}
        try:
            with files.opened(ref, number) as page:
                reply["size"] = page.photo.pixels.shape[1::-1]
                reply |= _read(page, ImageInput(files.source(ref), corrections=rows), asked.known)
        except HTTPException:
            raise
        except Exception as error:  # Shown on the page, whatever it is.
            reply |= {"message": refusal(error) or in_page_words(explain(error)), "refusal": refusal(error)}
        return json_reply(reply | {"left_out_count": len(reply["left_out"])})

    return routes


def _read(page: OpenPage, source: ImageInput, known: set[str]) -> dict[str, Any]:
    targets = repr([(row.page, row.scale) for row in source.corrections if Settings(**row.scale).scale_target])
    numbering = file_numbering(source, Settings(), page.counts.setdefault(targets, {}))
    reader = PageReader(page.photo, source, Settings(), numbering=numbering, cache=page.cache)
    try:
        _, readings = reader.leaves()
    except NoLeafError as error:
        return {"message": in_page_words(str(error)), "left_out": list(map(_object, error.left_out or ()))}
    by_number = {leaf.number: leaf for leaf in reader.corrected.leaves}
    leaves = [_measured(reading, by_number[reading.number], page) for reading in readings]
    excluded = [leaf for leaf in reader.corrected.leaves if not leaf.is_measured]
    reply: dict[str, Any] = {
        "leaves": [{"key": leaf["key"]} if leaf["key"] in known else leaf for leaf in leaves],
        "left_out": [
            *(_object(region.outline) for region in reader.corrected.left_out),
            *(_object(leaf.reading.outline, leaf.number) for leaf in excluded),
        ],
        "numbers": _numbers_to_pin(reader, source.corrections),
        "own_rows": {leaf.number: _indices(leaf.own_rows, source.corrections) for leaf in reader.corrected.leaves},
    }
    if readings:
        scale = readings[0].scale
        reply["scale_note"] = scale.note and in_page_words(scale.note)
        reply["scale_marks"] = [] if scale.marks is None else scale.marks.round(1).tolist()
    return reply


def _numbers_to_pin(reader: PageReader, rows: Sequence[Correction]) -> list[tuple[int, int]]:
    """The index of each row that draws or splits off a leaf without giving its number, and the number that it got."""
    made = ((leaf.drawn_by, leaf.number) for leaf in reader.corrected.leaves if leaf.drawn_by)
    return [
        (index, number)
        for row, number in made
        if not (row.changes.get("split_off") if "split" in row.changes else row.leaf)
        for index in _indices([row], rows)
    ]


def _indices(wanted: Sequence[Correction], rows: Sequence[Correction]) -> list[int]:
    return [index for index, row in enumerate(rows) if row in wanted]


def _measured(reading: Reading, leaf: NumberedLeaf, page: OpenPage) -> LeafReply:
    """A leaf keeps its key until something about it changes."""
    if (identity := (leaf.reading, leaf.number)) not in page.leaves:
        record, eaten = Measurement.of(reading).record, set(map(id, reading.eaten_holes))
        page.leaves[identity] = {
            "key": secrets.token_hex(8),
            "anchor": reading.anchor or innermost(reading.outline),
            "record": record,
            "doubtful": is_doubtful(record),
            "is_drawn": leaf.is_drawn_over,
            "is_withheld": bool(SPOILING_FLAGS.intersection(reading.flags)),
            "holes": [
                {"anchor": innermost(outline), "kind": "eaten_hole" if id(hole) in eaten else "natural_hole"}
                for hole, outline in zip(reading.leaf.holes, reading.hole_outlines, strict=True)
            ],
            "leaflets": [simplify(outline, 0.5).round(1).tolist() for outline in reading.leaflet_outlines],
        }
    return page.leaves[identity]


def _object(outline: Points, number: int | None = None) -> dict[str, Any]:
    """Something that was left out. It has a number if it is a leaf that was excluded."""
    return {"outline": simplify(outline, 1).round().tolist(), "anchor": innermost(outline), "leaf": number}
