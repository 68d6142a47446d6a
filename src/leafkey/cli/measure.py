"""`leafkey measure`."""

import importlib.util
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

from leafkey import __version__
from leafkey.batch.inputs import sources_under
from leafkey.batch.journal import resumable, stamp
from leafkey.batch.prefetch import prefetched
from leafkey.batch.workers import WorkerDied, run_locally, run_on_dask
from leafkey.cli.measure_job import Measured, MeasureJob
from leafkey.cli.records import write_results
from leafkey.cli.terminal import chosen_format, progress, warn
from leafkey.errors import Failure, LeafkeyError, SettingError
from leafkey.output.charts import Charts
from leafkey.output.dilp import DilpWriter
from leafkey.output.output_files import locked_outputs
from leafkey.output.pictures import unique_stems
from leafkey.output.tps import tps_writer
from leafkey.output.writers import Result, Writer, json_writer, part_name, row_writer, table_in, traits_writer
from leafkey.reading.page_reader import reading_identity
from leafkey.reading.pages import ImageInput
from leafkey.study.groups import Groups
from leafkey.study.metadata import Metadata
from leafkey.threads import all_cores, use_one_thread
from leafkey.traits.measurement import Measurement

# Starting workers costs about as much as measuring this many scans.
_FEWEST_FOR_WORKERS = 3


@dataclass(frozen=True)
class Study:
    metadata: Path | None
    summary: Path | None
    by: list[str]
    site: str | None


def _text_writer(stream: TextIO) -> Writer:
    # Rich would slow the start of every run that writes a table.
    from leafkey.cli.text import measurement_writer

    return measurement_writer(stream)


def run(
    paths: list[Path],
    job: MeasureJob,
    corrections: Path | None,
    masks: Path | None,
    format: str | None,
    output: Path | None,
    study: Study,
    report: Path | None,
    jobs: int | None,
    scheduler: str | None,
) -> int:
    writers: dict[str, Callable[[TextIO], Writer]] = {
        "text": _text_writer,
        "json": json_writer,
        "csv": lambda stream: traits_writer(stream, metadata.columns if metadata else ()),
        "dilp": lambda stream: dilp.start(stream),
        "tps": tps_writer,
    }
    format = chosen_format(format, output, list(writers))
    if scheduler and not importlib.util.find_spec("distributed"):
        raise LeafkeyError("--scheduler needs Dask; install leafkey with its `dask` extra")
    if study.by and not (study.summary or report):
        raise SettingError("--by groups a summary or a report; give --summary or --report too")
    job = replace(job, geometry=format != "csv" or bool(report))
    if format == "dilp":
        job = replace(job, settings=replace(job.settings, leaflets=True))
    sources = sources_under(paths, corrections, masks, warn)
    images = [Path(str(source.name)) for source in sources]
    metadata = Metadata(study.metadata, images, warn) if study.metadata else None
    dilp = DilpWriter(study.site, [path for path in paths if path.is_dir()], metadata, warn)
    groups = Groups(study.by, metadata)
    charts = Charts(groups) if report else None
    tasks = list(zip(sources, unique_stems(images), strict=True))
    if jobs == 1:
        use_one_thread()

    def compute(todo: list[tuple[ImageInput, str]]) -> Iterator[Measured]:
        if len(todo) < len(tasks):
            warn(f"Resuming: {len(tasks) - len(todo)} of {len(tasks)} files are already done.")
        workers = min(jobs or all_cores(), len(todo)) if len(todo) >= _FEWEST_FOR_WORKERS else 1
        ahead = zip(prefetched([source for source, _ in todo]), (stem for _, stem in todo), strict=True)
        local = run_locally(job, todo if workers > 1 else ahead, workers)
        results = run_on_dask(job, todo, scheduler) if scheduler else local
        return (
            Measured([Failure(source.name, None, result.reason)]) if isinstance(result, WorkerDied) else result
            for (source, _), result in zip(todo, results, strict=True)
        )

    def key(task: tuple[ImageInput, str]) -> str:
        source, stem = task
        stamps = [stamp(path) for path in (source.image, source.mask) if isinstance(path, Path)]
        return (
            f"{__version__} {reading_identity()} {job} {source.name} {source.mask} {source.corrections} {stem} {stamps}"
        )

    unwritten = 0

    def results(files: Iterator[Measured]) -> Iterator[tuple[Result, str | None]]:
        nonlocal unwritten
        unscaled: Counter[str | None] = Counter()
        for file in progress(files, len(tasks), shown=bool(output) or not sys.stdout.isatty()):
            for message in file.unwritten:
                unwritten += 1
                warn(message)
            unscaled.update(
                {one.scale_note for one in file.results if isinstance(one, Measurement) and not one.px_per_cm}
            )
            for one in metadata.joined(file.results) if metadata else file.results:
                if study.summary or charts:
                    groups.add(one)
                if charts:
                    charts.add(one)
                yield one, file.thumbnails.get(part_name(one))
        if unscaled and format != "text":
            reasons = "".join(f" {note}" for note, _ in unscaled.most_common(3) if note)
            warn(
                f"{unscaled.total()} of {len(tasks)} files have no scale, so no sizes in cm; "
                f"give --dpi, --px-per-cm, --dots-cm, --ruler or --reference-cm2.{reasons}"
            )

    with locked_outputs(output, report, study.summary, inputs=[*images, corrections, study.metadata]) as (
        table,
        cards,
        summary,
    ):
        files = (
            resumable(table.folder / "resume", tasks, key, compute, Measured)
            if table and table.is_file
            else compute(tasks)
        )
        failed = write_results(results(files), writers[format], table, cards, "Measured leaves", charts)
        dilp.report()
        if summary:
            with table_in(summary) as stream:
                write = row_writer(stream, groups.columns)
                for row in groups.rows():
                    write(dict(zip(groups.columns, row, strict=True)))
    return int(failed or unwritten > 0)
