"""Send records to their table and report as they come."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TextIO

from leafkey.cli.terminal import results_to, warn
from leafkey.output.writers import Writer
from leafkey.traits.measurement import Record


def deliver(
    results: Iterable[tuple[Record, str | None]],
    writer: Callable[[TextIO], Writer],
    output: Path | None,
    report: Path | None,
    title: str,
) -> int:
    """Write each record and its thumbnail. Returns the exit status."""
    failed = False
    with ExitStack() as stack:
        stream = stack.enter_context(results_to(output))
        write = writer(stream)
        cards = None
        if report:
            from leafkey.output.report import leaf_report

            cards = stack.enter_context(leaf_report(report, title))
        for record, thumbnail in results:
            if "error" in record:
                failed = True
                warn(f"{record['file']}: {record['error']}")
            write(record)
            stream.flush()
            if cards:
                cards.add(record, thumbnail)
    return int(failed)
