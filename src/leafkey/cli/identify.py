"""`leafkey identify`."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TextIO

from leafkey.batch.workers import Lost, all_cores, run_locally
from leafkey.cli.records import deliver
from leafkey.cli.terminal import chosen_format, images_in, progress, protect, warn
from leafkey.cli.text import identification_writer
from leafkey.errors import TableError
from leafkey.identifying import default_model
from leafkey.jobs.identify import Examined, IdentifyJob, answered
from leafkey.jobs.measure import failure
from leafkey.naming.descriptors.registry import needs_network
from leafkey.naming.methods import METHODS
from leafkey.networks.dinov2 import dinov2
from leafkey.output.writers import Writer, candidates_writer, json_writer
from leafkey.species.checklist import match_names, read_checklist
from leafkey.training.corpus import Reporter
from leafkey.training.model_file import load_model

# Each worker must load the network, which takes about as long as this many leaves.
_FEWEST_FOR_WORKERS = 12


def run(
    paths: list[Path],
    model_file: Path | None,
    top: int,
    point: tuple[float, float] | None,
    checklist: Path | None,
    region: str | None,
    same_tree: bool,
    format: str | None,
    output: Path | None,
    report: Path | None,
    jobs: int | None,
) -> int:
    format = chosen_format(format, output, ("text", "json", "csv"))
    images = images_in(paths)
    protect([*images, model_file, checklist], output, report)
    only = read_checklist(checklist) if checklist else None
    model, notes = (load_model(model_file, Reporter(progress, warn)), ()) if model_file else default_model()
    if needs_network(METHODS[model.method].descriptors):
        dinov2()
    for note in notes:
        warn(note)
    if only is not None:
        matched, unknown = match_names(only, model.species)
        if unknown:
            warn(f"The model does not know these names in {checklist}: {'; '.join(unknown)}")
        if not matched:
            raise TableError(f"the model knows none of the names in {checklist}; `leafkey species` lists those it does")

    job = IdentifyJob(replace(model, kept=()), point, report is not None)
    results = run_locally(job, images, (jobs or all_cores()) if len(images) >= _FEWEST_FOR_WORKERS else 1)
    examined = (
        Examined(failure(str(path), result.reason)) if isinstance(result, Lost) else result
        for result, path in zip(
            progress(results, len(images), shown=bool(output) or not sys.stdout.isatty()), images, strict=True
        )
    )
    writers: dict[str, Callable[[TextIO], Writer]] = {
        "text": identification_writer,
        "json": json_writer,
        "csv": partial(candidates_writer, top=min(top, len(model.species))),
    }
    records = answered(examined, model, same_tree=same_tree, top=top, only=only, region=region, notes=notes)
    return deliver(records, writers[format], output, report, "Identified leaves")
