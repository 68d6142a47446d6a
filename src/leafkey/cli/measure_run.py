"""Get each file's results in order: from the cache where it has all that is asked for, or else by measuring."""

from collections.abc import Iterator
from dataclasses import replace

from leafkey.batch.prefetch import prefetched
from leafkey.batch.workers import WorkerDied, run_locally, run_on_dask
from leafkey.cli.terminal import warn
from leafkey.errors import Failure
from leafkey.measure_job import FileTask, MeasureJob
from leafkey.output.thumbnails import EarlierThumbnails
from leafkey.output.writers import part_name
from leafkey.study.images import picture_stems
from leafkey.study.results import CacheEntry, FileResult, ResultCache
from leafkey.study.study import Study
from leafkey.threads import all_cores, use_one_thread

# Starting workers costs about as much as measuring this many scans.
_MIN_FILES_FOR_WORKERS = 3


def measured_files(
    study: Study,
    job: MeasureJob,
    cache: ResultCache,
    earlier: EarlierThumbnails,
    jobs: int | None,
    scheduler: str | None,
) -> Iterator[tuple[str, FileResult]]:
    """Each with the fingerprint of all that it depends on."""
    files = list(zip(study.images, study.inputs, picture_stems(study.images), strict=True))
    tasks = [FileTask(source, image.path, stem) for image, source, stem in files]
    entries = [cache.entry(image, source, job.settings) for image, source, _ in files]

    def recalled(task: FileTask, entry: CacheEntry) -> FileResult | None:
        result = entry.load()
        if not result or (job.geometry and not result.has_geometry):
            return None
        if job.thumbnails:
            result.thumbnails = earlier.of_file(entry.fingerprint)
            if result.thumbnails.keys() != set(map(part_name, result.results)):
                return None
        return result if all(map(result.has_pictures, job.picture_requests(task.stem).values())) else None

    is_done = [recalled(task, entry) is not None for task, entry in zip(tasks, entries, strict=True)]
    if any(is_done):
        warn(f"Resuming: {sum(is_done)} of {len(tasks)} files are already done.")
    if jobs == 1:
        use_one_thread()
    fresh = _measured([task for task, done in zip(tasks, is_done, strict=True) if not done], job, jobs, scheduler)
    for task, entry, done in zip(tasks, entries, is_done, strict=True):
        # Results are loaded a second time here, so that thousands of them are never in memory together.
        if not (done and (result := recalled(task, entry))):
            (result,) = _measured([task], job, jobs, scheduler) if done else [next(fresh)]
            entry.save(result)
        yield entry.fingerprint, result


def _measured(tasks: list[FileTask], job: MeasureJob, jobs: int | None, scheduler: str | None) -> Iterator[FileResult]:
    workers = min(jobs or all_cores(), len(tasks)) if len(tasks) >= _MIN_FILES_FOR_WORKERS else 1
    decoded = zip(tasks, prefetched([task.source for task in tasks]), strict=True)
    local = run_locally(
        job, tasks if workers > 1 else (replace(task, source=source) for task, source in decoded), workers
    )
    for task, result in zip(tasks, run_on_dask(job, tasks, scheduler) if scheduler else local, strict=True):
        yield FileResult([Failure(task.source.name, None, result.reason)]) if isinstance(result, WorkerDied) else result
