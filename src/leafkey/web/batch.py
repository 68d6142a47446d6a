"""The batch's requests: measure a whole file, and write the table of traits."""

import json

from fastapi import APIRouter
from fastapi.responses import Response
from pydantic import BaseModel, Json

from leafkey.errors import Failure
from leafkey.measure_job import FileTask, MeasureJob
from leafkey.output.writers import named_record
from leafkey.reading.inputs import ImageInput, Settings
from leafkey.study.results import FileResult
from leafkey.traits.measurement import Record
from leafkey.web.files import FileStore
from leafkey.web.folder import Folder, is_folder_ref
from leafkey.web.overviews import for_page, refusal
from leafkey.web.replies import json_reply, traits_reply
from leafkey.web.rows import PageRow, corrections_of

NOT_MEASURED = "This file has not been measured yet."


class TraitsFile(BaseModel):
    """One file of the table. Without `is_measured` it gets a single row, with `error`."""

    label: str
    ref: str = ""
    is_measured: bool = False
    records: Json[list[Record]] | None = None
    """An upload's, which the page keeps as text because JavaScript would turn 5.0 into 5."""
    error: str | None = None


def batch_routes(files: FileStore, folder: Folder | None) -> APIRouter:
    routes, job = APIRouter(), MeasureJob(Settings(), geometry=False)

    def measure(source: ImageInput) -> FileResult:
        with files.working:
            return job(FileTask(source))

    @routes.post("/files/{ref}/measure")
    def measure_file(ref: str, rows: list[PageRow]) -> Response:
        """`refusals` holds the pages whose rows do not fit, each with the reason."""
        if folder and is_folder_ref(ref):
            with folder.opened_cache() as cache:
                result, records = folder.result(cache, ref, measure, corrections_of(rows)), None
        else:
            result = measure(ImageInput(files.source(ref), corrections=corrections_of(rows)))
            records = json.dumps([one.record for one in result.results])
        failures = [one for one in result.results if isinstance(one, Failure)]
        refusals = [(one.page, reason) for one in failures if (reason := refusal(one.cause))]
        return json_reply({"pages": for_page(result.overview), "records": records, "refusals": refusals})

    @routes.post("/traits")
    def traits(listed: list[TraitsFile]) -> Response:
        if folder is None:
            return traits_reply(record for file in listed for record in _own_records(file))
        metadata = folder.metadata.for_joining()
        records: list[Record] = []
        with folder.opened_cache() as cache:
            for file in listed:
                if file.is_measured:
                    results = folder.result(cache, file.ref, measure).results
                    records += map(named_record, metadata.joined(results) if metadata else results)
                else:
                    records.append({"file": folder.image(file.ref).name, "error": file.error or NOT_MEASURED})
        return traits_reply(records, metadata.columns if metadata else ())

    return routes


def _own_records(file: TraitsFile) -> list[Record]:
    records = file.records if file.is_measured and file.records is not None else [{"error": file.error or NOT_MEASURED}]
    return [record | {"file": file.label} for record in records]
