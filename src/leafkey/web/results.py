"""The page's requests about a whole study: its leaves, summary and charts to show, and its files to download."""

import csv
import io
import secrets
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any, Literal, TextIO

from cachetools import LRUCache
from fastapi import APIRouter, HTTPException
from fastapi.responses import Response
from pydantic import BaseModel, Json

from leafkey.errors import Failure, SettingError
from leafkey.output.dilp import DilpWriter
from leafkey.output.report import TEMPLATES, LeafCards
from leafkey.output.study_tables import StudyTables
from leafkey.output.thumbnails import Thumbnail
from leafkey.output.tps import tps_writer
from leafkey.output.writers import Writer, part_name, traits_writer
from leafkey.study.groups import TERMS, Groups, SummaryOptions, share_column
from leafkey.study.metadata import PER_MASS, Metadata
from leafkey.traits.fields import COLUMNS
from leafkey.traits.measurement import Measurement, Record
from leafkey.web.files import FileStore
from leafkey.web.folder import Folder
from leafkey.web.metadata_entries import Entry, metadata_of_uploads
from leafkey.web.overviews import is_doubtful
from leafkey.web.replies import json_reply, table_reply, text_reply
from leafkey.web.wording import in_page_words

NOT_MEASURED = "This file has not been measured yet."
_REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"
_PREVIEW_ROWS = 200


class StudyFile(BaseModel):
    """Without `is_measured` it gets a single row, with `error`."""

    label: str
    ref: str = ""
    is_measured: bool = False
    error: str | None = None
    records: Json[list[Record]] | None = None
    """An upload's, which the page keeps as text because JavaScript would turn 5.0 into 5."""
    metadata: list[Entry] = []
    """An upload's."""
    thumbnails: dict[str, str] = {}


class StudyRequest(BaseModel):
    files: list[StudyFile]
    by: list[str] = []
    unit: list[str] = []
    traits: list[str] = []
    skip_flagged: bool = False
    leaflets: bool = False
    fourier: int | None = None
    columns: list[str] = []
    """Those to show for each leaf, besides the metadata's."""
    with_dilp: bool = False


@dataclass(frozen=True)
class FileResults:
    file: StudyFile
    results: list[Measurement | Failure]
    is_complete: bool = True
    """Whether it has outlines and leaflets, which the command measures only when they are asked for."""


@dataclass
class PageStudy:
    asked: StudyRequest
    files: list[FileResults]
    metadata: Metadata | None
    folder: Path | None
    warnings: list[str]

    @property
    def incomplete(self) -> list[int]:
        return [index for index, file in enumerate(self.files) if not file.is_complete]

    def tables(self, with_shapes: bool = False) -> StudyTables:
        asked = self.asked
        grouping = SummaryOptions(by=asked.by, unit=asked.unit, traits=asked.traits, skip_flagged=asked.skip_flagged)
        return StudyTables(grouping, self.metadata, asked.fourier, with_summary=True, with_shapes=with_shapes)

    def rows(self, tables: StudyTables, leaflets: bool = False) -> Iterator[tuple[int, Measurement | Failure]]:
        """Each with the index of its file."""
        for index, file in enumerate(self.files):
            wanted = [one for one in file.results if leaflets or self.asked.leaflets or not one["leaflet"]]
            yield from ((index, one) for one in tables.add(wanted))

    def write(self, tables: StudyTables, write: Writer, leaflets: bool = False) -> None:
        for _, one in self.rows(tables, leaflets):
            write(one)

    def write_dilp(self, stream: TextIO, warn: Callable[[str], None]) -> None:
        if self.folder:
            dilp = DilpWriter(None, [self.folder], self.metadata, warn)
        else:
            digests = {one.file.label: one.file.ref for one in self.files}
            folders = {Path(PurePosixPath(label).parts[0]) for label in digests if "/" in label}
            dilp = DilpWriter(None, sorted(folders), self.metadata, warn, digests)
        self.write(self.tables(), dilp.start(stream), leaflets=True)
        dilp.report()


def results_routes(files: FileStore, folder: Folder | None) -> APIRouter:
    routes = APIRouter(prefix="/study")
    reports: LRUCache[str, bytes] = LRUCache(1)

    def opened(asked: StudyRequest, needs_outlines: bool) -> PageStudy:
        warnings: list[str] = []
        if folder:
            with folder.opened_cache() as cache:
                own = [
                    FileResults(file, *folder.results(cache, file.ref, files.measure))
                    if file.is_measured
                    else FileResults(file, [_unmeasured(file, folder.image(file.ref).name)])
                    for file in asked.files
                ]
            study = PageStudy(asked, own, folder.metadata.for_joining(warnings.append), folder.path, warnings)
        else:
            metadata = metadata_of_uploads({file.label: file.metadata for file in asked.files}, warnings.append)
            study = PageStudy(asked, list(map(_uploaded, asked.files)), metadata, None, warnings)
        if study.incomplete and (needs_outlines or asked.leaflets or asked.fourier):
            raise SettingError("some files were measured without outlines or leaflets; measure them again first")
        return study

    @routes.post("")
    def view(asked: StudyRequest) -> Response:
        return json_reply(_view(opened(asked, asked.with_dilp)))

    @routes.post("/report")
    def make_report(asked: StudyRequest) -> dict[str, str]:
        """The report has styles of its own, which the page's policy forbids, and so needs an address of its own."""
        reports[key := secrets.token_hex()] = _report(opened(asked, needs_outlines=True))
        return {"address": f"/page/study/report/{key}"}

    @routes.get("/report/{key}")
    def report(key: str) -> Response:
        if (page := reports.get(key)) is None:
            raise HTTPException(404, "leafkey no longer holds this report. Make it again.")
        return Response(page, media_type="text/html", headers={"Content-Security-Policy": _REPORT_POLICY})

    @routes.post("/{kind}")
    def download(kind: Literal["traits", "summary", "shape-scores", "dilp", "tps"], asked: StudyRequest) -> Response:
        study = opened(asked, needs_outlines=kind not in ("traits", "summary"))
        tables = study.tables(with_shapes=kind == "shape-scores")
        match kind:
            case "traits":
                return text_reply(lambda stream: study.write(tables, traits_writer(stream, tables.added_columns)))
            case "tps":
                return text_reply(lambda stream: study.write(tables, tps_writer(stream)), "text/plain")
            case "dilp":
                return text_reply(lambda stream: study.write_dilp(stream, lambda _: None))
        study.write(tables, lambda _: None)
        if kind == "summary":
            return table_reply(tables.groups.columns, tables.groups.rows())
        shapes = tables.outlines.shape_map()
        return table_reply(shapes.columns, shapes.rows)

    return routes


def _unmeasured(file: StudyFile, name: str) -> Failure:
    return Failure(name, None, file.error or NOT_MEASURED)


def _uploaded(file: StudyFile) -> FileResults:
    if not file.is_measured or file.records is None:
        return FileResults(file, [_unmeasured(file, file.label)])
    results: list[Measurement | Failure] = [
        Failure(file.label, one["page"], one["error"], one["left_out"])
        if "error" in one
        else Measurement(file.label, one)
        for one in file.records
    ]
    return FileResults(file, results, all("error" in one or "outline" in one for one in file.records))


def _view(study: PageStudy) -> dict[str, Any]:
    tables = study.tables(with_shapes=not study.incomplete)
    columns = [*tables.own_columns, *(name for name in study.asked.columns if name in COLUMNS)]
    leaves = [
        {name: one[name] for name in ("page", "leaf", "leaflet", "flags")}
        | {
            "file": index,
            "error": in_page_words(one.error) if isinstance(one, Failure) else None,
            "doubtful": isinstance(one, Failure) or is_doubtful(one.record),
            "values": [_reworded(one).record.get(name) for name in columns],
        }
        for index, one in study.rows(tables)
    ]
    groups = tables.groups
    groups.report(study.warnings.append)
    return {
        "columns": columns,
        "typed_count": len([name for name in tables.own_columns if name not in PER_MASS]),
        "all_columns": [name for name in COLUMNS if name not in ("file", "leaf", "error", "flags")],
        "all_traits": Groups(SummaryOptions(), tables.own_columns).traits,
        "leaves": leaves,
        "summary": {
            "terms": {trait: {term: share_column(trait, term) for term in terms} for trait, terms in TERMS.items()},
            "traits": tables.charts.traits,
            "by": groups.columns[: len(groups.by)],
            "rows": groups.rows(),
        },
        "charts": TEMPLATES.get_template("charts.html").render(**tables.charts.context()),
        "incomplete": study.incomplete,
        "warnings": _messages(study.warnings),
        "dilp": _dilp_preview(study) if study.asked.with_dilp else None,
    }


def _dilp_preview(study: PageStudy) -> dict[str, Any]:
    warnings: list[str] = []
    study.write_dilp(stream := io.StringIO(), warnings.append)
    header, *rows = csv.reader(io.StringIO(stream.getvalue()))
    return {"header": header, "rows": rows[:_PREVIEW_ROWS], "count": len(rows), "warnings": _messages(warnings)}


def _report(study: PageStudy) -> bytes:
    tables, cards = study.tables(with_shapes=True), LeafCards(io.StringIO(), io.StringIO())
    for index, one in study.rows(tables):
        picture = study.files[index].file.thumbnails.get(part_name(one))
        cards.add(_reworded(one), Thumbnail(picture) if picture else None)
    return "".join(cards.page("Measured leaves", tables.charts)).encode(errors="backslashreplace")


def _reworded(result: Measurement | Failure) -> Measurement | Failure:
    if isinstance(result, Failure):
        return replace(result, error=in_page_words(result.error))
    note = result.record["scale_note"]
    return replace(result, record=result.record | {"scale_note": in_page_words(note)}) if note else result


def _messages(warnings: Iterable[str]) -> list[str]:
    return list(map(in_page_words, dict.fromkeys(warnings)))
