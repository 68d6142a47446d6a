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
from leafkey.reading.corrections import Correction
from leafkey.reading.inputs import ImageInput, Settings
from leafkey.reading.page_reader import PageReader, file_numbering
from leafkey.reading.reading import Reading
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
    reader = PageReader(page.photo, source, Settings(), numbering=numbering, cache=page.cache, hints=True)
    try:
        _, readings = reader.leaves()
    except NoLeafError as error:
        return {"message": in_page_words(str(error)), "left_out": list(map(_object, error.left_out or ()))}
    leaves = [_measured(reading, page) for reading in readings]
    excluded = [leaf for leaf in reader.corrected.leaves if not leaf.is_measured]
    reply: dict[str, Any] = {
        "leaves": [{"key": leaf["key"]} if leaf["key"] in known else leaf for leaf in leaves],
        "left_out": [
            *(_object(region.outline) for region in reader.corrected.left_out),
            *(_object(leaf.reading.outline, leaf.number) for leaf in excluded),
        ],
        "numbers": _numbers_to_pin(reader, source.corrections),
    }
    if readings:
        scale = readings[0].scale
        reply["scale_note"] = scale.note and in_page_words(scale.note)
        reply["scale_marks"] = [] if scale.marks is None else scale.marks.round(1).tolist()
    return reply


def _numbers_to_pin(reader: PageReader, rows: Sequence[Correction]) -> list[tuple[int, int]]:
    """The index of each row that draws a leaf without giving its number, and the number that it got."""
    drawn = {repr(leaf.drawn_by): leaf.number for leaf in reader.corrected.leaves if leaf.drawn_by}
    return [(index, drawn[repr(row)]) for index, row in enumerate(rows) if not row.leaf and repr(row) in drawn]


def _measured(reading: Reading, page: OpenPage) -> LeafReply:
    """A leaf keeps its key until something about it changes."""
    chosen = reading.chosen_type, reading.chosen_margin, id(reading.chosen_tips), id(reading.chosen_restored)
    identity = reading.leaf, reading.scale, reading.corrected, reading.anchor, reading.number, *chosen
    if identity not in page.leaves:
        record = Measurement.of(reading).record
        page.leaves[identity] = {
            "key": secrets.token_hex(8),
            "anchor": reading.anchor or innermost(reading.outline),
            "record": record,
            "doubtful": is_doubtful(record),
        }
    return page.leaves[identity]


def _object(outline: Points, number: int | None = None) -> dict[str, Any]:
    """Something that was left out. It has a number if it is a leaf that was excluded."""
    return {"outline": simplify(outline, 1).round().tolist(), "anchor": innermost(outline), "leaf": number}
