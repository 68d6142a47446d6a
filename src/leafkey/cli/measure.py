"""`leafkey measure`."""

import importlib.util
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

from leafkey.cli.inputs import checked_study, mention_unused_tables
from leafkey.cli.measure_run import measured_files
from leafkey.cli.records import write_results
from leafkey.cli.terminal import chosen_format, progress, warn
from leafkey.errors import LeafkeyError, SettingError
from leafkey.measure_job import MeasureJob
from leafkey.output.dilp import DilpWriter
from leafkey.output.output_files import OutputFile, locked_outputs
from leafkey.output.study_tables import StudyTables
from leafkey.output.thumbnails import EarlierThumbnails, Thumbnail
from leafkey.output.tps import tps_writer
from leafkey.output.writers import Result, Writer, json_writer, part_name, table_in, traits_writer, write_table
from leafkey.study.groups import SummaryOptions
from leafkey.study.metadata import Metadata
from leafkey.study.results import FileResult, ResultCache
from leafkey.study.study import CORRECTIONS_TABLE, METADATA_TABLE, Study
from leafkey.traits.measurement import Measurement, Record
from leafkey.traits.outline_shape import fourier_columns


@dataclass(frozen=True, kw_only=True)
class MeasureOptions:
    """The command's options that are not about how one file is measured."""

    corrections: Path | None
    from_masks: Path | None
    metadata: Path | None
    format: str | None
    output: Path | None
    summary: Path | None
    report: Path | None
    shape_scores: Path | None
    grouping: SummaryOptions
    fourier: int | None
    site: str | None
    jobs: int | None
    scheduler: str | None


def _text_writer(stream: TextIO) -> Writer:
    # Rich would slow the start of every run that writes a table.
    from leafkey.cli.text import measurement_writer

    return measurement_writer(stream)


def run(paths: list[Path], job: MeasureJob, options: MeasureOptions) -> int:
    writers: dict[str, Callable[[TextIO], Writer]] = {
        "text": _text_writer,
        "json": json_writer,
        "csv": lambda stream: traits_writer(stream, tables.added_columns),
        "dilp": lambda stream: dilp.start(stream),
        "tps": tps_writer,
    }
    format, outputs = (
        chosen_format(options.format, options.output, list(writers)),
        (options.output, options.report, options.summary, options.shape_scores),
    )
    if options.scheduler and not importlib.util.find_spec("distributed"):
        raise LeafkeyError("--scheduler needs Dask; install leafkey with its `dask` extra")
    needs_outlines = bool(options.report or options.shape_scores)
    if options.grouping != SummaryOptions() and not (options.summary or needs_outlines):
        raise SettingError("--by, --unit, --traits and --skip-flagged shape a summary; give --summary or --report too")
    fourier = fourier_columns(options.fourier)
    if fourier and format not in ("csv", "json"):
        warn(f"The {format} format has no place for Fourier coefficients; write CSV, a workbook or JSON to get them.")
    job = replace(job, geometry=format != "csv" or needs_outlines or bool(fourier), thumbnails=bool(options.report))
    if format == "dilp":
        job = replace(job, settings=replace(job.settings, leaflets=True))
    study = checked_study(paths, options.corrections, options.from_masks, writes_files=any(outputs))
    given_tables = {
        CORRECTIONS_TABLE: ("--corrections", options.corrections),
        METADATA_TABLE: ("--metadata", options.metadata),
    }
    mention_unused_tables(paths, given_tables)
    images = [Path(image.name) for image in study.images]
    at_point = job.settings.point is not None
    metadata = Metadata.of(options.metadata, study.inputs, warn, at_point) if options.metadata else None
    dilp = DilpWriter(options.site, [path for path in paths if path.is_dir()], metadata, warn)
    tables = StudyTables(
        options.grouping, metadata, options.fourier, with_summary=bool(options.summary), with_shapes=needs_outlines
    )
    unwritten: list[str] = []

    def results(files: Iterator[tuple[str, FileResult]]) -> Iterator[tuple[Result, Thumbnail | None]]:
        unscaled: Counter[str | None] = Counter()
        for fingerprint, file in progress(files, len(images), shown=bool(options.output) or not sys.stdout.isatty()):
            for message in file.unwritten:
                unwritten.append(message)
                warn(message)
            unscaled.update(
                {one.scale_note for one in file.results if isinstance(one, Measurement) and not one.px_per_cm}
            )
            for one in tables.add(file.results):
                picture = file.thumbnails.get(part_name(one))
                yield one, Thumbnail.of_leaf(picture, fingerprint, part_name(one)) if picture else None
        if unscaled and format != "text":
            reasons = "".join(f" {note}" for note, _ in unscaled.most_common(3) if note)
            warn(
                f"{unscaled.total()} of {len(images)} files have no scale, so no sizes in cm; "
                f"give --dpi, --px-per-cm, --paper, --markers-cm, --dots-cm, --ruler or --reference-cm2.{reasons}"
            )

    with (
        locked_outputs(*outputs, inputs=[*images, options.corrections, options.metadata]) as output_files,
        closing(_cache(study, paths, output_files[0])) as cache,
    ):
        table, report, summary, scores = output_files
        earlier = EarlierThumbnails(options.report)
        files = measured_files(study, job, cache, earlier, options.jobs, options.scheduler)
        failed = write_results(results(files), writers[format], table, report, "Measured leaves", tables.charts)
        cache.forget_missing()
        dilp.report()
        tables.groups.report(warn)
        if summary:
            _write_table(summary, tables.groups.columns, tables.groups.rows())
        if scores:
            shapes = tables.outlines.shape_map()
            _write_table(scores, shapes.columns, shapes.rows)
    return int(failed or bool(unwritten))


def _write_table(output_file: OutputFile, columns: list[str], rows: list[Record]) -> None:
    with table_in(output_file) as stream:
        write_table(stream, columns, rows)


def _cache(study: Study, paths: list[Path], table: OutputFile | None) -> ResultCache:
    """A folder's results are kept where the page finds them. Those of other runs are kept beside the table."""
    if not (table and table.is_file):
        return ResultCache(study.root, None)
    # Release 0.3.0 kept the thumbnails of every report in these.
    for earlier in table.folder.parent.glob("*/resume"):
        shutil.rmtree(earlier, ignore_errors=True)
    if len(paths) == 1 and paths[0].is_dir() and (shared := ResultCache.of_study(study.root)).is_open:
        return shared
    return ResultCache(study.root, table.folder / "results")
