"""Read the tables and lists that users supply, as they really save them."""

import csv
import io
import math
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from leafkey.errors import TableError

MAX_TABLE_BYTES = 50_000_000
SEPARATORS = ",;\t|"
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_MAX_TITLE_LINES = 100
_AROUND_TITLE = ' \t\xa0\n"#'
# What R, pandas and spreadsheets write for an empty cell.
_MISSING = frozenset({"na", "n/a", "#n/a", "nan", "null", "-"})
# What pandas and readr call a column of row numbers once they have read and saved it again.
_INDEX_TITLE = re.compile(r"|unnamed:_0|\.\.\.1")
# leafkey's own CSV files put an apostrophe before text that begins like a formula.
_ESCAPE = re.compile(r"^'(?=\s*[=+\-@])")
_MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL = re.compile(r"[+-]?\d+([.,])\d+")

# An outline can fill one cell.
csv.field_size_limit(max(csv.field_size_limit(), MAX_TABLE_BYTES))

Line: TypeAlias = tuple[int, list[str]]
"""A row's number in its file, and its cells."""


@dataclass(frozen=True)
class Row:
    cells: dict[str, str]
    """By `column_key`."""
    where: str
    """The file and line, for messages."""
    decimal_mark: str | None = "."
    """How the table writes decimals; None if it uses both a point and a comma."""
    titles: dict[str, str] = field(default_factory=dict)
    """Each column's name as it was written."""

    def __getitem__(self, column: str) -> str:
        """Empty if the table has no such column."""
        return self.cells.get(column, "")

    def filled(self, column: str) -> str:
        return "" if self[column].lower() in _MISSING else self[column]

    def number(self, column: str) -> float | None:
        return self.as_number(self[column], column) if self.filled(column) else None

    def count(self, column: str) -> int | None:
        number = self.number(column)
        if number is not None and (number < 1 or number % 1):
            raise TableError(f"{self.where}: {column} must be a whole number from 1, or empty")
        return None if number is None else int(number)

    def is_ambiguous(self, text: str) -> bool:
        """Whether the mark in a number such as 1,840 could be either a decimal mark or a thousands separator."""
        return bool(_MAY_BE_THOUSANDS.fullmatch(text)) and text[-4] != self.decimal_mark

    def as_number(self, text: str, column: str) -> float:
        """With a decimal point or a decimal comma."""
        if self.is_ambiguous(text):
            decimal = f"{text[:-4]}{self.decimal_mark or '.'}{text[-3:]}0"
            raise TableError(
                f"{self.where}: {column} '{text}' could be thousands or a decimal; "
                f"write {decimal} if it is a decimal, or {text[:-4]}{text[-3:]} if it is thousands"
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


@dataclass(frozen=True)
class Table:
    """A table with all that is needed to write it again as it was laid out."""

    name: str
    above: list[list[str]]
    """The lines above the header."""
    header: list[str]
    lines: list[Line]
    separator: str | None
    """None for a workbook."""

    @cached_property
    def keys(self) -> list[str]:
        return list(map(column_key, self.header))

    @cached_property
    def decimal_mark(self) -> str | None:
        """From the numbers that cannot be thousands. Spreadsheets write semicolons where the comma is the mark."""
        numbers = (_DECIMAL.fullmatch(cell.strip()) for _, cells in self.lines for cell in cells)
        marks = {number[1] for number in numbers if number and not _MAY_BE_THOUSANDS.fullmatch(number[0])}
        if self.separator is None or len(marks) > 1:
            return "." if self.separator in (None, ",") else None
        has_comma = self.separator == ";" and any(re.search(r"\d,\d", cell) for _, row in self.lines for cell in row)
        return marks.pop() if marks else "," if has_comma else "."

    def rows(self) -> list[Row]:
        """Without empty lines, repeats of the header, and a first column of row numbers."""
        if twice := {key for key in self.keys if key and self.keys.count(key) > 1}:
            raise TableError(f"{self.name} has two columns named '{min(twice)}'; remove one")
        lines = [
            (number, [_ESCAPE.sub("", cell).strip() for cell in cells])
            for number, cells in self.lines
            if self.is_row(cells)
        ]
        first = int(self._starts_with_index([cells for _, cells in lines]))
        titles = {key: title.strip(_AROUND_TITLE) for key, title in zip(self.keys, self.header, strict=True) if key}
        titles = {key: title for key, title in titles.items() if key in self.keys[first:]}
        rows = []
        for number, cells in lines:
            where = f"{self.name}, {'line' if self.separator else 'row'} {number}"
            if self.separator and any(cells[len(self.keys) :]):
                raise TableError(
                    f"{where} has more cells than the header; put quotes around cells that hold '{self.separator}'"
                )
            padded = dict(enumerate(cells))
            named = {key: padded.get(place, "") for place, key in enumerate(self.keys) if key in titles}
            unnamed = (
                cell for place, cell in padded.items() if place >= first and not any(self.keys[place : place + 1])
            )
            rows.append(Row(named | {"": " ".join(filter(None, unnamed))}, where, self.decimal_mark, titles))
        return rows

    def is_row(self, cells: list[str]) -> bool:
        return any(map(str.strip, cells)) and list(map(column_key, cells)) != self.keys

    def _starts_with_index(self, rows: list[list[str]]) -> bool:
        return bool(_INDEX_TITLE.fullmatch(self.keys[0])) and all(re.fullmatch(r"[\d.]*", cells[0]) for cells in rows)


def is_workbook(path: Path | Upload) -> bool:
    return str(path).lower().endswith(WORKBOOK_SUFFIXES)


def read_bytes(path: Path | Upload) -> bytes:
    try:
        if (len(path.contents) if isinstance(path, Upload) else path.stat().st_size) > MAX_TABLE_BYTES:
            raise TableError(f"{path} is larger than {MAX_TABLE_BYTES // 10**6} MB; split it")
        return path.contents if isinstance(path, Upload) else path.read_bytes()
    except OSError as error:
        raise TableError(f"cannot read {path}: {error.strerror}") from error


def read_text(path: Path | Upload) -> str:
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := read_bytes(path).decode("utf-8-sig")):
            return text
    raise TableError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8' or as an .xlsx workbook")


def column_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip(_AROUND_TITLE).lower())


def read_table(path: Path | Upload, required: Collection[str]) -> list[Row]:
    """The rows under the first line that names all `required` columns."""
    return open_table(path, required).rows()


def open_table(path: Path | Upload, required: Collection[str]) -> Table:
    tables = list(_tables_in_workbook(path, required) if is_workbook(path) else _table_in_text(path, required))
    if not tables:
        raise TableError(
            f"{path} has no header line with the column{'s' * (len(required) > 1)} {' and '.join(required)}"
        )
    if len(tables) > 1:
        raise TableError(f"both {tables[0].name} and {tables[1].name} hold such a table; keep one in the workbook")
    return tables[0]


def read_list(path: Path) -> list[list[str]]:
    """The cells of a file that need not have a header. Of a workbook, those of its first sheet that is not empty."""
    if is_workbook(path):
        return [cells for _, cells in next(filter(None, _worksheets(path).values()), [])]
    text = [line for line in io.StringIO(read_text(path), newline=None) if not line.lstrip().startswith("#")]
    readings = [list(csv.reader(text, delimiter=separator, skipinitialspace=True)) for separator in SEPARATORS]
    return max(readings, key=lambda rows: sum(map(len, rows)))


def _worksheets(path: Path | Upload) -> dict[str, list[Line]]:
    from leafkey.workbooks import read_worksheets  # openpyxl is slow to import, and most runs read no workbook.

    return read_worksheets(str(path), read_bytes(path), MAX_TABLE_BYTES)


def _names_all(cells: list[str], required: Collection[str]) -> bool:
    return set(required) <= set(map(column_key, cells))


def _tables_in_workbook(path: Path | Upload, required: Collection[str]) -> Iterator[Table]:
    sheets = _worksheets(path)
    for title, lines in sheets.items():
        headers = (place for place, (_, cells) in enumerate(lines[:_MAX_TITLE_LINES]) if _names_all(cells, required))
        if (place := next(headers, None)) is not None:
            name = f"{path}, sheet {title}" if len(sheets) > 1 else str(path)
            yield Table(name, [cells for _, cells in lines[:place]], lines[place][1], lines[place + 1 :], None)


def _table_in_text(path: Path | Upload, required: Collection[str]) -> Iterator[Table]:
    text = io.StringIO(read_text(path), newline=None).readlines()
    for start in range(min(len(text), _MAX_TITLE_LINES)):
        headers = {
            separator: next(csv.reader(islice(text, start, start + 10), delimiter=separator, skipinitialspace=True))
            for separator in SEPARATORS
        }
        # Where a line reads as a header with several separators, the one that gives most columns is meant.
        if fitting := [one for one, cells in headers.items() if cells and _names_all(cells, required)]:
            separator = max(fitting, key=lambda one: len(headers[one]))
            (_, header), *lines = _parsed(str(path), text[start:], separator, start)
            above = [next(csv.reader([line], delimiter=separator)) for line in text[:start]]
            yield Table(str(path), above, _with_row_names(header, lines), lines, separator)
            return


def _parsed(name: str, text: list[str], separator: str, start: int = 0) -> list[Line]:
    """`start` is the number of lines in the file before `text`."""
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return [(start + reader.line_num, cells) for cells in reader]
    except csv.Error as error:
        raise TableError(f"{name}, line {start + reader.line_num} cannot be read: {error}") from error


def _with_row_names(header: list[str], lines: list[Line]) -> list[str]:
    """R's `write.table` numbers the rows, and gives that column no cell in the header."""
    rows = [cells for _, cells in lines if cells]
    is_numbered = all(len(row) == len(header) + 1 and row[0] == str(number) for number, row in enumerate(rows, 1))
    return ["", *header] if len(rows) > 1 and is_numbered else header


def listed(problems: list[str], most: int = 5) -> str:
    return "; ".join(problems[:most]) + (f"; and {len(problems) - most} more" if problems[most:] else "")


def name_key(name: str) -> str:
    """What two spellings of one species name have in common."""
    return " ".join(re.sub(r"[_\s]+", " ", name.replace("\N{MULTIPLICATION SIGN}", " x ")).casefold().split())
