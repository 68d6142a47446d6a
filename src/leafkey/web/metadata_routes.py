"""The page's requests about metadata that change no file: check what was typed, and read or write a table."""

from fastapi import APIRouter
from fastapi.responses import Response
from pydantic import Base64Bytes, BaseModel

from leafkey.errors import TableError
from leafkey.user_tables import Row, Upload, read_table
from leafkey.web.folder import Folder
from leafkey.web.metadata_entries import KEY_COLUMNS, Entry, loaded_entries, metadata_of_uploads, rows_of
from leafkey.web.replies import json_reply, table_reply
from leafkey.web.uploads import Scan, labels_meant, table_names


class Spreadsheet(BaseModel):
    name: str
    contents: Base64Bytes
    labels: list[str]


def metadata_routes(folder: Folder | None) -> APIRouter:
    routes = APIRouter(prefix="/metadata")

    @routes.post("/check")
    def check(entries: dict[str, list[Entry]]) -> None:
        metadata_of_uploads(entries, lambda _: None)

    @routes.post("/read")
    def read(table: Spreadsheet) -> Response:
        """The entries for each label that the table names, and the files that it names in vain."""
        rows = read_table(Upload(table.name, table.contents), ["file"])
        if nameless := [row for row in rows if not row["file"]]:
            raise TableError(f"{nameless[0].where} names no file; fill it in")
        if folder:
            meant = folder.metadata.ids_meant(rows)
        else:
            meant = labels_meant([row["file"] for row in rows], [Scan(label=label) for label in table.labels])
        by_label: dict[str, list[Row]] = {}
        for row in rows:
            if row["file"] in meant:
                by_label.setdefault(meant[row["file"]], []).append(row)
        entries = [(label, [one.model_dump() for one in loaded_entries(own)]) for label, own in by_label.items()]
        unmatched = dict.fromkeys(row["file"] for row in rows if row["file"] not in meant)
        return json_reply({"entries": entries, "unmatched": list(unmatched)})

    @routes.post("/write")
    def write(entries: dict[str, list[Entry]]) -> Response:
        """The table for `--metadata`. A file with no values gets an empty row, to fill in elsewhere."""
        names = table_names([Scan(label=label) for label in entries])
        rows = rows_of({names[label]: own for label, own in entries.items()})
        titles = {key: key for key in KEY_COLUMNS} | (rows[0].titles if rows else {})
        filled = [{title: row[key] for key, title in titles.items()} for row in rows]
        empty = [{"file": names[label]} for label, own in entries.items() if not own]
        return table_reply(list(titles.values()), [*filled, *empty])

    return routes
