"""`leafkey measure`."""

import importlib.util
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from leafkey import __version__
from leafkey.batch.journal import journal_for, resumable, stamp
from leafkey.batch.workers import Lost, all_cores, run_locally, run_on_dask, use_one_thread
from leafkey.cli.records import deliver
from leafkey.cli.terminal import chosen_format, images_in, progress, protect, warn
from leafkey.cli.text import measurement_writer
from leafkey.errors import LeafkeyError
from leafkey.jobs.measure import MeasureJob, failure
from leafkey.output.pictures import unique_stems
from leafkey.output.writers import Writer, dilp_writer, json_writer, tps_writer, traits_writer
from leafkey.traits.measurement import Record

# Starting workers costs about as much as measuring this many scans.
_FEWEST_FOR_WORKERS = 3


def run(
    paths: list[Path],
    job: MeasureJob,
    format: str | None,
    output: Path | None,
    site: str | None,
    report: Path | None,
    jobs: int | None,
    scheduler: str | None,
) -> int:
    writers: dict[str, Callable[[TextIO], Writer]] = {
        "text": measurement_writer,
        "json": json_writer,
        "csv": traits_writer,
        "dilp": partial(dilp_writer, site=site, folders=[path for path in paths if path.is_dir()]),
        "tps": tps_writer,
    }
    format = chosen_format(format, output, list(writers))
    if scheduler and not importlib.util.find_spec("distributed"):
        raise LeafkeyError("--scheduler needs Dask; install leafkey with its `dask` extra")
    images = images_in(paths)
    protect(images, output, report)
    if jobs == 1:
        use_one_thread()

    def compute(tasks: list[tuple[Path, str]]) -> Iterator[Any]:
        if len(tasks) < len(images):
            warn(f"Resuming: {len(images) - len(tasks)} of {len(images)} files are already done.")
        if scheduler:
            return run_on_dask(job, tasks, scheduler)
        return run_locally(job, tasks, min(jobs or all_cores(), len(tasks)) if len(tasks) >= _FEWEST_FOR_WORKERS else 1)

    tasks = list(zip(images, unique_stems(images), strict=True))
    if output and (output.is_file() or not output.exists()):
        results = resumable(
            journal_for(output), tasks, lambda task: f"{__version__} {job} {task} {stamp(task[0])}", compute
        )
    else:
        results = compute(tasks)

    def records() -> Iterator[tuple[Record, str | None]]:
        unscaled = 0
        for result, path in zip(
            progress(results, len(images), shown=bool(output) or not sys.stdout.isatty()), images, strict=True
        ):
            if isinstance(result, Lost):
                yield failure(str(path), result.reason), None
                continue
            found, thumbnails = result
            unscaled += any("error" not in record and record["px_per_cm"] is None for record in found)
            yield from ((record, thumbnails.get(str(record["leaf"]))) for record in found)
        if unscaled and format != "text":
            warn(
                f"{unscaled} of {len(images)} files have no scale, so no sizes in cm; "
                "give --dpi, --px-per-cm or --dots-cm."
            )

    return deliver(records(), writers[format], output, report, "Measured leaves")
