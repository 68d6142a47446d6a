"""Excel workbooks, read as text and written row by row."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, time
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell

from leafkey.errors import OutputError, TableError

_MAX_ROWS, _MAX_CHARACTERS = 1_048_576, 32_767
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def read_worksheets(name: str, contents: bytes, most_bytes: int) -> dict[str, list[tuple[int, list[str]]]]:
    """For each visible sheet, the rows that hold anything, with their numbers. A formula gives its saved result."""
    try:
        with zipfile.ZipFile(io.BytesIO(contents)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > most_bytes:
                raise TableError(f"{name} unpacks to more than {most_bytes // 10**6} MB; split it, or save it as CSV")
        with warnings.catch_warnings():
            # openpyxl warns of styles and data validation, which a table does not need.
            warnings.simplefilter("ignore")
            values, formulas = (
                openpyxl.load_workbook(io.BytesIO(contents), read_only=True, data_only=only) for only in (True, False)
            )
            return {
                sheet.title: list(_rows(name, sheet, formulas[sheet.title]))
                for sheet in values.worksheets
                if sheet.sheet_state == "visible"
            }
    except TableError:
        raise
    except Exception as error:  # openpyxl passes on whatever its XML and zip readers raise.
        raise TableError(f"{name} is not an Excel workbook, or is damaged or has a password; save it again") from error


def _rows(name: str, values: Any, formulas: Any) -> Iterator[tuple[int, list[str]]]:
    for sheet in (values, formulas):
        # Some programs record a wrong size, and openpyxl would stop there.
        sheet.reset_dimensions()
    for number, (cells, written) in enumerate(zip(values.iter_rows(), formulas.iter_rows(), strict=True), 1):
        for cell, source in zip(cells, written, strict=True):
            if source.data_type == "f" and cell.value is None and cell.data_type == "n":
                raise TableError(f"{name}: the formula in {source.coordinate} has no result; open and save it in Excel")
        if any(texts := list(map(_text, cells))):
            yield number, texts


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return (value.date() if value.time() == time() else value).isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool):
        # A format such as 000 shows tree 7 as 007.
        is_padded = value % 1 == 0 and re.fullmatch("0+", cell.number_format)
        return f"{value:0{len(cell.number_format)}.0f}" if is_padded else f"{value:.15g}"
    return "" if value is None else str(value)


class Worksheet:
    def __init__(self, sheet: Any) -> None:
        self._sheet, self._count = sheet, 0

    def append(self, values: Sequence[Any]) -> None:
        self._count += 1
        if self._count > _MAX_ROWS:
            raise OutputError(f"a workbook holds at most {_MAX_ROWS} rows; write a .csv file")
        self._sheet.append([self._as_text(value) if isinstance(value, str) else value for value in values])

    def _as_text(self, text: str) -> Any:
        if len(text) > _MAX_CHARACTERS:
            raise OutputError(f"a workbook's cell holds at most {_MAX_CHARACTERS} characters; write a .csv file")
        cell = WriteOnlyCell(self._sheet, _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", text) or None)
        # openpyxl would store text that begins with = as a formula.
        cell.data_type = "s"
        return cell


@contextmanager
def writing_workbook(path: Path) -> Iterator[Worksheet]:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("leafkey")
    sheet.freeze_panes = "A2"
    try:
        yield Worksheet(sheet)
    except BaseException:
        sheet.close()
        raise
    book.save(path)
