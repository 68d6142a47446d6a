"""`leafkey identify`."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TextIO

from leafkey.batch.prefetch import decoded, prefetched
from leafkey.batch.workers import WorkerDied, run_locally
from leafkey.cli.inputs import checked_study
from leafkey.cli.records import write_results
from leafkey.cli.terminal import EXPERT_WAIT, chosen_format, progress, warn
from leafkey.cli.text import identification_writer
from leafkey.errors import Failure, TableError
from leafkey.identifying import Identification, answered, chosen_model
from leafkey.imaging.photo import Photo
from leafkey.naming.answer import NamingOptions
from leafkey.naming.descriptors.registry import published_networks
from leafkey.naming.methods import METHODS
from leafkey.naming.model import Model
from leafkey.networks import sam
from leafkey.networks.imagenet21k import IMAGENET21K
from leafkey.output import species_list
from leafkey.output.output_files import OutputFile, locked_outputs
from leafkey.output.writers import Writer, candidates_writer, json_writer, row_writer, table_in
from leafkey.photo_analysis import PhotoResult, examine
from leafkey.reading.inputs import ImageInput, Settings
from leafkey.reading.segmentation.segmenter import Segmenter
from leafkey.species.checklist import match_names, read_checklist
from leafkey.threads import all_cores
from leafkey.training.corpus import Reporter

# Each worker must load the network, which takes about as long as this many leaves.
_MIN_FILES_FOR_WORKERS = 12


def _pages(
    model: Model, settings: Settings, pictures: bool, names_only: bool, source: ImageInput
) -> list[PhotoResult | Failure]:
    return list(examine(source, model, settings, pictures, names_only))


def _prepared(source: ImageInput, outlines: bool, uses_imagenet: bool) -> ImageInput:
    """Decoded, and with the networks loaded that an outdoor photo needs. That takes as long as loading the model."""
    source = decoded(source)
    if not isinstance(source.image, Photo):
        return source
    segmenter = Segmenter(source.image.view)
    # Whatever goes wrong here does so again in its turn, and is reported then.
    with suppress(Exception):
        for_outdoors = *[IMAGENET21K] * uses_imagenet, *(sam.ENCODER, sam.DECODER) * outlines
        for network in () if segmenter.plain.is_plain else for_outdoors:
            if network.weights and network.weights.path.exists():
                network.load()
    return replace(source, segmenter=segmenter)


def run(
    paths: list[Path],
    model_file: Path | None,
    options: NamingOptions,
    settings: Settings,
    checklist: Path | None,
    corrections: Path | None,
    masks: Path | None,
    same_tree: bool,
    format: str | None,
    output: Path | None,
    report: Path | None,
    jobs: int | None,
    names_only: bool,
    expert: str | None,
    summary: Path | None,
) -> int:
    format = chosen_format(format, output, ("text", "json", "csv"))
    sources = checked_study(paths, corrections, masks, writes_files=bool(output or report or summary)).inputs
    inputs = [*(Path(str(source.name)) for source in sources), model_file, checklist, corrections]
    with locked_outputs(output, report, summary, inputs=inputs) as (table, cards, listing):
        only = read_checklist(checklist) if checklist else None
        # An expert is too large to load in every worker, and uses all cores by itself.
        workers = (jobs or all_cores()) if len(sources) >= _MIN_FILES_FOR_WORKERS and not expert else 1
        if expert:
            warn(EXPERT_WAIT)
        with ThreadPoolExecutor(1) as beside:
            first = (
                beside.map(partial(_prepared, outlines=not names_only, uses_imagenet=not model_file), sources[:1])
                if workers == 1
                else sources[:1]
            )
            model, notes = chosen_model(model_file, expert, Reporter(progress, warn))
            for network in published_networks(METHODS[model.method].descriptors):
                network.load()
            sources[:1] = first
        for note in notes:
            warn(note)
        if only is not None:
            matched, unknown = match_names(only, model.species)
            if unknown:
                warn(f"The model does not know these names in {checklist}: {'; '.join(unknown)}")
            if not matched:
                raise TableError(
                    f"the model knows none of the names in {checklist}; `leafkey species` lists those it does"
                )

        def pages() -> Iterator[PhotoResult | Failure]:
            work = partial(_pages, replace(model, kept=()), settings, cards is not None, names_only)
            files = run_locally(work, sources if workers > 1 else prefetched(sources), workers)
            shown = bool(output) or not sys.stdout.isatty()
            for file, source in zip(progress(files, len(sources), shown), sources, strict=True):
                yield from [Failure(source.name, None, file.reason)] if isinstance(file, WorkerDied) else file

        writers: dict[str, Callable[[TextIO], Writer]] = {
            "text": identification_writer,
            "json": json_writer,
            "csv": partial(candidates_writer, top=min(options.top, len(model.species))),
        }
        results = answered(pages(), model, replace(options, only=only), same_tree, notes)
        return int(_write(results, writers[format], model, table, cards, listing))


def _write(
    results: Iterator[Identification | Failure],
    writer: Callable[[TextIO], Writer],
    model: Model,
    table: OutputFile | None,
    report: OutputFile | None,
    summary: OutputFile | None,
) -> bool:
    """Returns whether any result was a failure."""
    names, cards = species_list.SpeciesList(), None

    def listed() -> Iterator[tuple[Identification | Failure, None]]:
        for one in results:
            names.add(one)
            if cards:
                cards.add(one, None if isinstance(one, Failure) else one.picture)
            yield one, None

    with ExitStack() as stack:
        if report:
            from leafkey.output.names_report import names_report

            cards = stack.enter_context(names_report(report, model))
        failed = write_results(listed(), writer, table)
    if summary:
        with table_in(summary) as stream:
            write = row_writer(stream, species_list.COLUMNS)
            for row in names.rows():
                write(row)
    return failed
