"""Read the tables and lists that users supply, as they really save them."""

import csv
import io
import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from leafkey.errors import TableError

MAX_TABLE_BYTES = 50_000_000
SEPARATORS = ",;\t|"
_AROUND_TITLE = ' \t\xa0\n"#'
# What R, pandas and spreadsheets write for an empty cell.
_MISSING = frozenset({"na", "n/a", "#n/a", "nan", "null", "-"})

# An outline can fill one cell.
csv.field_size_limit(max(csv.field_size_limit(), MAX_TABLE_BYTES))


@dataclass(frozen=True)
class Row:
    cells: dict[str, str]
    """By `column_key`."""
    where: str
    """The file and line, for messages."""
    among_decimal_commas: bool = False
    titles: dict[str, str] = field(default_factory=dict)
    """Each column's name as it was written."""

    def __getitem__(self, column: str) -> str:
        """Empty if the table has no such column."""
        return self.cells.get(column, "")

    def filled(self, column: str) -> str:
        return "" if self[column].lower() in _MISSING else self[column]

    def number(self, column: str) -> float | None:
        return self.as_number(self[column], column) if self.filled(column) else None

    def as_number(self, text: str, column: str) -> float:
        """With a decimal point or a decimal comma."""
        if re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", text) and ("," in text or self.among_decimal_commas):
            raise TableError(
                f"{self.where}: {column} '{text}' could be thousands or a decimal; write it without that mark"
            )
        try:
            value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise TableError(f"{self.where}: {column} '{text[:30]}' is not a number; write it plainly, such as 1234.5")
        return value


@dataclass(frozen=True)
class Upload:
    """A file that is only in memory."""

    name: str
    contents: bytes

    def __str__(self) -> str:
        return self.name


def read_text(path: Path | Upload) -> str:
    try:
        if (len(path.contents) if isinstance(path, Upload) else path.stat().st_size) > MAX_TABLE_BYTES:
            raise TableError(f"{path} is larger than {MAX_TABLE_BYTES // 10**6} MB; split it")
        text = (path.contents if isinstance(path, Upload) else path.read_bytes()).decode("utf-8-sig")
    except OSError as error:
        raise TableError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise TableError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from error
    if "\0" in text:
        raise TableError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'")
    return text


def column_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip(_AROUND_TITLE).lower())


def read_table(path: Path | Upload, required: Collection[str]) -> list[Row]:
    """The rows under the first line that names all `required` columns."""
    rows = find_table(path, required)
    if rows is None:
        raise TableError(
            f"{path} has no header line with the column{'s' * (len(required) > 1)} {' and '.join(required)}"
        )
    return rows


def find_table(path: Path | Upload, required: Collection[str]) -> list[Row] | None:
    """Like `read_table`, but None where no line names the columns."""
    lines = io.StringIO(read_text(path), newline=None).readlines()
    for number, line in enumerate(lines[:100]):
        # Where a line reads as a header with several separators, the one that gives most columns is meant.
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            header = list(map(column_key, line.split(separator)))
            if all(name in header for name in required):
                if twice := {name for name in header if name and header.count(name) > 1}:
                    raise TableError(f"{path} has two columns named '{min(twice)}'; remove one")
                return list(_rows(path, lines, number + 1, header, separator))
    return None


def _rows(path: Path | Upload, lines: list[str], start: int, header: list[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    titles = dict(zip(header, (title.strip(_AROUND_TITLE) for title in lines[start - 1].split(separator)), strict=True))
    commas = separator != "," and any(re.search(r"\d,\d", line) for line in lines[start:])
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            where = f"{path}, line {start + reader.line_num}"
            if any(cells[len(header) :]):
                raise TableError(
                    f"{where} has more cells than the header; put quotes around cells that hold '{separator}'"
                )
            if any(cells) and list(map(column_key, cells)) != header:
                yield Row(dict(zip(header, cells + [""] * len(header), strict=False)), where, commas, titles)
    except csv.Error as error:
        raise TableError(f"{path}, line {start + reader.line_num} cannot be read: {error}") from error


def listed(problems: list[str], most: int = 5) -> str:
    return "; ".join(problems[:most]) + (f"; and {len(problems) - most} more" if problems[most:] else "")


def name_key(name: str) -> str:
    """What two spellings of one species name have in common."""
    return " ".join(re.sub(r"[_\s]+", " ", name.replace("\N{MULTIPLICATION SIGN}", " x ")).casefold().split())
