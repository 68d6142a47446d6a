"""Send results to their table and report as they come."""

import io
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from itertools import chain, islice
from typing import TextIO

from leafkey.cli.terminal import results_to, warn
from leafkey.errors import Failure
from leafkey.output.charts import Charts
from leafkey.output.output_files import OutputFile
from leafkey.output.thumbnails import Thumbnail
from leafkey.output.writers import Result, Writer


def write_results(
    results: Iterable[tuple[Result, Thumbnail | None]],
    writer: Callable[[TextIO], Writer],
    table: OutputFile | None,
    report: OutputFile | None = None,
    title: str = "",
    charts: Charts | None = None,
) -> bool:
    """Write each result and its thumbnail. Returns whether any was a failure."""
    failed, remaining = False, iter(results)
    # A run that cannot start must leave the earlier outputs as they are.
    first = list(islice(remaining, 1))
    with ExitStack() as stack:
        cards = None
        if report:
            from leafkey.output.report import leaf_report

            cards = stack.enter_context(leaf_report(report, title, charts))
        stream = stack.enter_context(results_to(table))
        write = writer(stream)
        for result, thumbnail in chain(first, remaining):
            if isinstance(result, Failure):
                failed = True
                warn(f"{result.file}: {result.error}")
            write(result)
            if isinstance(stream, io.TextIOBase):
                stream.flush()
            if cards:
                cards.add(result, thumbnail)
    return failed
