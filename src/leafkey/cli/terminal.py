"""Messages, progress bars and the choice of where and how results are written."""

import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from leafkey.errors import OutputError
from leafkey.output.output_files import OutputFile
from leafkey.output.writers import printable, table_in
from leafkey.user_tables import is_workbook

_FORMAT_OF_SUFFIX = {
    **{".txt": "text", ".json": "json", ".jsonl": "json", ".ndjson": "json"},
    **{".csv": "csv", ".xlsx": "csv", ".tps": "tps"},
}
_TABLE_FORMATS = ("csv", "dilp")

EXPERT_WAIT = "Loading the expert. The first time, it is downloaded and learns the names, which takes some minutes."


def warn(message: str) -> None:
    print(printable(message), file=sys.stderr)


def progress(items: Iterable[Any], total: int, shown: bool = True) -> Iterable[Any]:
    if not (shown and total > 1 and sys.stderr.isatty()):
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, "Reading leaves", total, console=Console(stderr=True), transient=True)


def chosen_format(given: str | None, output: Path | None, allowed: Sequence[str]) -> str:
    if given and output and is_workbook(output) and given not in _TABLE_FORMATS:
        raise OutputError(f"--format {given} is not a table, so it cannot be written as the workbook '{output.name}'")
    if given or output is None:
        return given or "text"
    by_suffix = _FORMAT_OF_SUFFIX.get(output.suffix.lower())
    if by_suffix not in allowed:
        suffixes = ", ".join(suffix for suffix, name in _FORMAT_OF_SUFFIX.items() if name in allowed)
        raise OutputError(
            f"cannot tell the format from '{output.name}'; end it with one of {suffixes}, or give --format"
        )
    return str(by_suffix)


@contextmanager
def results_to(output: OutputFile | None) -> Iterator[Any]:
    """A text stream, or a worksheet if the output is a workbook. `chosen_format` allows that only for tables."""
    if output is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace", encoding=None if sys.stdout.isatty() else "utf-8")
        yield sys.stdout
    else:
        with table_in(output) as stream:
            yield stream
