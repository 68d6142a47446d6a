"""The page's requests about a folder: list its images, and change its two tables."""

from typing import Any, Literal

from fastapi import APIRouter
from fastapi.responses import Response
from pydantic import BaseModel

from leafkey.errors import TableError
from leafkey.study.images import ImageFile
from leafkey.study.results import ResultCache
from leafkey.user_tables import listed
from leafkey.web.folder import Folder, ref_of, revision_of
from leafkey.web.folder_tables import EntriesChange, FolderTable, RowsChange, TableVersion
from leafkey.web.metadata_entries import Entry
from leafkey.web.overviews import for_page
from leafkey.web.replies import json_reply
from leafkey.web.rows import PageRow, corrections_of, row_json
from leafkey.web.wording import in_page_words


class ChangedRows(BaseModel):
    ref: str
    before: list[PageRow]
    after: list[PageRow]


class ChangedEntries(BaseModel):
    ref: str
    before: list[Entry]
    after: list[Entry]


class UnmatchedRows(BaseModel):
    table: Literal["corrections", "metadata"]
    file: str
    digest: str


def folder_routes(folder: Folder) -> APIRouter:
    routes = APIRouter(prefix="/folder")

    def entries_json(image: ImageFile, version: TableVersion) -> list[dict[str, Any]]:
        return [entry.model_dump() for entry in folder.metadata.entries_of(image, version)]

    @routes.get("")
    def listing() -> Response:
        """`rows` and `metadata` are null while their table cannot be used."""
        images = folder.list_images()
        (corrections, of_corrections), (metadata, of_metadata) = map(_state, (folder.corrections, folder.metadata))

        def described(cache: ResultCache, ref: str, image: ImageFile) -> dict[str, Any]:
            rows = folder.corrections.rows_of(image, corrections) if corrections else None
            overview = None if rows is None else folder.overview(cache, image, rows)
            return {
                "ref": ref,
                "label": image.id,
                "revision": revision_of(image),
                "rows": rows and list(map(row_json, rows)),
                "digest": corrections and corrections.digest_of(image),
                "metadata": metadata and entries_json(image, metadata),
                "pages": overview and for_page(overview),
            }

        with folder.opened_cache() as cache:
            entries = [described(cache, ref, image) for ref, image in images.items()]
        return json_reply(
            {
                "images": entries,
                "corrections": of_corrections,
                "metadata": of_metadata | {"columns": folder.metadata.columns(metadata) if metadata else []},
            }
        )

    @routes.post("/corrections")
    def save_corrections(changes: list[ChangedRows]) -> Response:
        """`conflicts` holds the table's rows for each image whose change was not made. `saved` holds digests."""
        conflicts, version = folder.corrections.save(
            [
                RowsChange(folder.image(one.ref), corrections_of(one.before), corrections_of(one.after))
                for one in changes
            ]
        )
        rows = {ref_of(image): list(map(row_json, folder.corrections.rows_of(image, version))) for image in conflicts}
        saved = {one.ref: version.digest_of(folder.image(one.ref)) for one in changes}
        return json_reply(
            {"conflicts": rows, "saved": saved, "message": _conflict_message(folder.corrections, conflicts)}
        )

    @routes.post("/metadata")
    def save_metadata(changes: list[ChangedEntries]) -> Response:
        """`entries` holds each image's as they now stand in the table."""
        table = folder.metadata
        conflicts = table.save([EntriesChange(folder.image(one.ref), one.before, one.after) for one in changes])
        version = table.current()
        return json_reply(
            {
                "entries": [(one.ref, entries_json(folder.image(one.ref), version)) for one in changes],
                "columns": table.columns(version),
                "message": _conflict_message(table, conflicts),
            }
        )

    @routes.post("/unmatched/remove")
    def remove_unmatched(rows: UnmatchedRows) -> None:
        (folder.corrections if rows.table == "corrections" else folder.metadata).remove_unmatched(
            rows.file, rows.digest
        )

    return routes


def _state(table: FolderTable) -> tuple[TableVersion | None, dict[str, Any]]:
    """The table if it can be used, and what the page shows about it."""
    try:
        version = table.checked()
    except TableError as error:
        problem = f"{in_page_words(str(error))} leafkey will not use or change {table.name} until that is put right."
        return None, {"name": table.name, "is_usable": False, "problem": problem, "unmatched": []}
    read_only = table.read_only_message()
    return version, {
        "name": table.name,
        "is_usable": True,
        "problem": read_only and in_page_words(read_only),
        "unmatched": [
            {"file": file, "count": len(indices), "digest": version.digest(indices)}
            for file, indices in version.unmatched.items()
        ],
    }


def _conflict_message(table: FolderTable, images: list[ImageFile]) -> str | None:
    if not images:
        return None
    names = listed([image.id for image in images])
    return f"The rows for {names} in {table.name} were changed elsewhere. They are kept, and your change was not made."
