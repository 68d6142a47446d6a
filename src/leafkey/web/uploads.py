"""Name a browser's uploads, and match a table of corrections to those names."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from fastapi import APIRouter
from fastapi.responses import Response
from pydantic import BaseModel

from leafkey.batch.inputs import IMAGE_SUFFIXES, OTHER_PICTURE_SUFFIXES, is_hidden
from leafkey.errors import TableError
from leafkey.output.corrections_table import write_corrections
from leafkey.reading.corrections import Correction, read_corrections
from leafkey.study.matching import uploads_named
from leafkey.user_tables import Upload, listed
from leafkey.web.files import Contents
from leafkey.web.replies import json_reply, text_reply
from leafkey.web.rows import PageRow, comparable, corrections_of, row_json


class NewFiles(BaseModel):
    names: list[str]
    taken: list[str] = []
    is_folder: bool = False


class Scan(BaseModel):
    label: str
    path: str | None = None
    """How a table that was loaded named it."""
    rows: list[PageRow] = []


class Batch(BaseModel):
    scans: list[Scan]
    rows: list[PageRow] = []
    """Rows that belong to no scan yet."""


def labelled(new: NewFiles) -> list[tuple[int, str]]:
    """The index and a unique label of each file to add. Of a folder: its pictures, in the command's order."""
    paths = dict(enumerate(map(PurePosixPath, new.names)))
    order = list(paths)
    if new.is_folder:
        order = [index for index in order if _is_picture(paths[index])]
        order.sort(key=lambda index: (paths[index].parent.parts, paths[index].name))
    taken, labels = {label.casefold() for label in new.taken}, []
    for index in order:
        name = new.names[index]
        numbered = (re.sub(r"(\.[^./]*)?$", rf" ({count})\1", name, count=1) for count in itertools.count(2))
        label = next(one for one in itertools.chain([name], numbered) if one.casefold() not in taken)
        taken.add(label.casefold())
        labels.append((index, label))
    return labels


def _is_picture(path: PurePosixPath) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES | OTHER_PICTURE_SUFFIXES and not any(map(is_hidden, path.parts[1:]))


def table_names(scans: Sequence[Scan]) -> dict[str, str]:
    """Each label's name in a saved table. That table belongs in the added folder, or beside them if several were."""
    whole = {scan.label: scan.label if "/" in scan.label else scan.path or scan.label for scan in scans}
    inner = {label: label.partition("/")[2] or name for label, name in whole.items()}
    folders = {label.partition("/")[0] for label in whole if "/" in label}
    return inner if len(folders) == 1 and len(set(inner.values())) == len(inner) else whole


def labels_meant(files: Sequence[str], scans: Sequence[Scan]) -> dict[str, str]:
    """The label of the scan that each of a table's file names is about, where there is one."""
    exact = {name: label for label, name in table_names(scans).items()}
    labels, meant = [scan.label for scan in scans], {}
    for file in dict.fromkeys(files):
        named = [exact[file]] if file in exact else uploads_named(file, labels)
        if len(named) > 1:
            raise TableError(f"{len(named)} of these images are called {file}; give its folder in the table")
        if named:
            meant[file] = named[0]
    with_folder = [label for file, label in meant.items() if "/" in file.replace("\\", "/")]
    if len(set(with_folder)) < len(with_folder):
        raise TableError("the table names images of one name in several folders; add their folder, not single files")
    return meant


def matched(batch: Batch) -> dict[str, Any]:
    """The rows of each scan that the batch's loose rows name, and what would be lost by taking them."""
    rows = corrections_of(batch.rows)
    meant = labels_meant([row.file for row in rows], batch.scans)
    groups: dict[str, list[Correction]] = {}
    for row in rows:
        if row.file in meant:
            groups.setdefault(meant[row.file], []).append(row)
    differing = [
        scan.label
        for scan in batch.scans
        if scan.rows
        and scan.label in groups
        and comparable(corrections_of(scan.rows)) != comparable(groups[scan.label])
    ]
    question = f"The table's rows differ from the corrections that you have for {listed(differing)}. Replace yours?"
    return {
        "scans": [
            {"label": label, "path": own[0].file, "rows": list(map(row_json, own))} for label, own in groups.items()
        ],
        "labels": [meant.get(row.file) for row in rows],
        "question": question if differing else None,
    }


def upload_routes() -> APIRouter:
    routes = APIRouter()

    @routes.post("/labels")
    def labels(new: NewFiles) -> Response:
        return json_reply(labelled(new))

    @routes.post("/corrections/read")
    def read(name: str, contents: Contents = b"") -> Response:
        return json_reply([row_json(row) | {"file": row.file} for row in read_corrections(Upload(name, contents))])

    @routes.post("/corrections/match")
    def match(batch: Batch) -> Response:
        return json_reply(matched(batch))

    @routes.post("/corrections/write")
    def write(batch: Batch) -> Response:
        """Only the scans' own rows: the command refuses a table with a row that names no image."""
        names = table_names(batch.scans)
        rows = [replace(row, file=names[scan.label]) for scan in batch.scans for row in corrections_of(scan.rows)]
        return text_reply(lambda stream: write_corrections(stream, rows))

    return routes
