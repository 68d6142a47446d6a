"""The batch's requests about one whole file: measure it, or draw its leaves for the report."""

import json

from fastapi import APIRouter
from fastapi.responses import Response

from leafkey.errors import Failure
from leafkey.measure_job import MeasureJob
from leafkey.reading.inputs import ImageInput, Settings
from leafkey.traits.measurement import GEOMETRY, Record
from leafkey.web.files import FileStore
from leafkey.web.folder import Folder, is_folder_ref
from leafkey.web.overviews import for_page, refusal
from leafkey.web.replies import json_reply
from leafkey.web.rows import PageRow, corrections_of

# The browser keeps an upload's records and sends them back for each table, which needs no other geometry than this.
_UNUSED_GEOMETRY = set(GEOMETRY) - {"base", "apex", "outline", "homography"}


def batch_routes(files: FileStore, folder: Folder | None) -> APIRouter:
    routes = APIRouter(prefix="/files/{ref}")

    @routes.post("/measure")
    def measure_file(ref: str, rows: list[PageRow]) -> Response:
        """`refusals` holds the pages whose rows do not fit, each with the reason."""
        if folder and is_folder_ref(ref):
            with folder.opened_cache() as cache:
                result, records = folder.measured(cache, ref, files.measure, corrections_of(rows)), None
        else:
            result = files.measure(ImageInput(files.source(ref), corrections=corrections_of(rows)))
            records = json.dumps([_trimmed(one.record) for one in result.results])
        failures = [one for one in result.results if isinstance(one, Failure)]
        refusals = [(one.page, reason) for one in failures if (reason := refusal(one.cause))]
        return json_reply({"pages": for_page(result.overview), "records": records, "refusals": refusals})

    @routes.post("/thumbnails")
    def thumbnails(ref: str, rows: list[PageRow], leaflets: bool = False) -> Response:
        job = MeasureJob(Settings(leaflets=leaflets), geometry=False, thumbnails=True)
        return json_reply(
            files.measure(ImageInput(files.source(ref), corrections=corrections_of(rows)), job).thumbnails
        )

    return routes


def _trimmed(record: Record) -> Record:
    return {name: value for name, value in record.items() if name not in _UNUSED_GEOMETRY}
