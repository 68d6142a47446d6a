"""Read the tables and lists that users supply, as they really save them."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from leafkey.errors import TableError

MAX_TABLE_BYTES = 50_000_000
_SEPARATORS = ",;\t|"


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise TableError(f"{path} is larger than {MAX_TABLE_BYTES // 10**6} MB; split it")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise TableError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise TableError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from error
    if "\0" in text:
        raise TableError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'")
    return text


def read_table(path: Path, required: Collection[str]) -> list[dict[str, str]]:
    """The rows under the first line that names all `required` columns, keyed by lower-case column name."""
    rows = find_table(path, required)
    if rows is None:
        raise TableError(f"{path} has no header line with the columns {' and '.join(required)}")
    return rows


def find_table(path: Path, required: Collection[str]) -> list[dict[str, str]] | None:
    """Like `read_table`, but None where no line names the columns."""
    lines = io.StringIO(read_text(path)).readlines()
    for number, line in enumerate(lines[:100]):
        # Where a line reads as a header with several separators, the one that gives most columns is meant.
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            header = [cell.strip(' \xa0\n"#').lower() for cell in line.split(separator)]
            if all(name in header for name in required):
                if twice := {name for name in header if name and header.count(name) > 1}:
                    raise TableError(f"{path} has two columns named '{min(twice)}'; remove one")
                return list(_rows(path, lines, number + 1, header, separator))
    return None


def _rows(path: Path, lines: list[str], start: int, header: list[str], separator: str) -> Iterator[dict[str, str]]:
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            where = f"{path}, line {start + reader.line_num}"
            if any(cells[len(header) :]):
                raise TableError(
                    f"{where} has more cells than the header; put quotes around cells that hold '{separator}'"
                )
            if any(cells) and [cell.lower() for cell in cells] != header:
                yield dict(zip(header, cells + [""] * len(header), strict=False)) | {"": where}
    except csv.Error as error:
        raise TableError(f"{path}, line {start + reader.line_num} cannot be read: {error}") from error


def place(row: dict[str, str]) -> str:
    """The file and line that a row came from, for messages."""
    return row[""]


def name_key(name: str) -> str:
    """What two spellings of one species name have in common."""
    return " ".join(re.sub(r"[_\s]+", " ", name.replace("\N{MULTIPLICATION SIGN}", " x ")).casefold().split())
