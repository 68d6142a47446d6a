"""Messages, progress bars and the choice of where and how results are written."""

import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from rich.console import Console
from rich.progress import track

from leafkey.batch.inputs import find_images, is_image
from leafkey.errors import OutputError, TableError
from leafkey.output.writers import printable

_FORMAT_OF_SUFFIX = {".txt": "text", ".json": "json", ".jsonl": "json", ".ndjson": "json", ".csv": "csv", ".tps": "tps"}


def console(stream: TextIO) -> Console:
    """Prints names as they are, with no markup read into them."""
    return Console(file=stream, markup=False, emoji=False, highlight=False, width=None if stream.isatty() else 110)


def warn(message: str) -> None:
    print(printable(message), file=sys.stderr)


def progress(items: Iterable[Any], total: int, shown: bool = True) -> Iterable[Any]:
    hidden = not (shown and total > 1 and sys.stderr.isatty())
    return items if hidden else track(items, "Reading leaves", total, console=Console(stderr=True), transient=True)


def images_in(paths: Sequence[Path]) -> list[Path]:
    images = find_images(paths)
    if not images:
        raise TableError(f"no images were found in {', '.join(map(str, paths))}")
    return images


def chosen_format(given: str | None, output: Path | None, allowed: Sequence[str]) -> str:
    if given or output is None:
        return given or "text"
    by_suffix = _FORMAT_OF_SUFFIX.get(output.suffix.lower())
    if by_suffix not in allowed:
        suffixes = ", ".join(suffix for suffix, name in _FORMAT_OF_SUFFIX.items() if name in allowed)
        raise OutputError(
            f"cannot tell the format from '{output.name}'; end it with one of {suffixes}, or give --format"
        )
    return str(by_suffix)


def protect(inputs: Iterable[Path | None], *outputs: Path | None) -> None:
    """Refuse, before any work, to write over an image, an input or another output."""
    taken = [path for path in inputs if path and path.exists()]
    named = [path for path in outputs if path]
    if len({path.resolve() for path in named}) < len(named):
        raise OutputError("two outputs have the same name; change one")
    for output in named:
        if output.is_file() and (is_image(output) or any(output.samefile(path) for path in taken)):
            raise OutputError(f"{output} is an image or an input, and will not be overwritten; choose another name")
        output.parent.mkdir(parents=True, exist_ok=True)


@contextmanager
def results_to(output: Path | None) -> Iterator[TextIO]:
    if output is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace", encoding=None if sys.stdout.isatty() else "utf-8")
        yield sys.stdout
    else:
        with output.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
            yield stream
