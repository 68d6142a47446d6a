"""Write results as they come, as JSON Lines, CSV or a workbook."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Protocol, TextIO, TypeAlias, cast

from leafkey.output.output_files import OutputFile
from leafkey.traits.fields import COLUMNS
from leafkey.traits.measurement import Record
from leafkey.user_tables import is_workbook

if TYPE_CHECKING:
    from leafkey.workbooks import Worksheet

TableStream: TypeAlias = "TextIO | Worksheet"


class Result(Protocol):
    """A `Measurement`, an `Identification` or a `Failure`."""

    @property
    def file(self) -> str | None: ...

    @property
    def record(self) -> Record: ...

    def __getitem__(self, name: str) -> Any: ...


Writer: TypeAlias = Callable[[Result], None]


def named_record(result: Result) -> Record:
    return {"file": result.file} | result.record


def part_name(result: Result) -> str:
    """Such as 3 for a leaf, and 3.2 for its second leaflet."""
    return ".".join(str(result.record[field]) for field in ("leaf", "leaflet") if result.record.get(field))


def printable(text: str) -> str:
    """Text without control characters, or the stray bytes of a file name that is not UTF-8."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", text)


def _joined(value: Any) -> Any:
    return "|".join(map(str, value)) if isinstance(value, list) else value


def as_cell(value: Any) -> Any:
    """A value for a CSV file, which a spreadsheet will not take for a formula."""
    value = _joined(value)
    if isinstance(value, str) and (value.lstrip()[:1] in set("=+-@") or value[:1] in set("\t\r\n")):
        return "'" + value
    return value


@contextmanager
def table_in(output_file: OutputFile) -> Iterator[TableStream]:
    """A workbook or a CSV file, by the output's extension."""
    if not is_workbook(output_file.path):
        with output_file.streamed() as stream:
            yield stream
        return
    from leafkey.workbooks import writing_workbook  # openpyxl is slow to import.

    with output_file.whole() as scratch, writing_workbook(scratch) as sheet:
        yield sheet


def row_writer(stream: TableStream, columns: Sequence[str]) -> Callable[[Record], None]:
    if not isinstance(stream, io.TextIOBase):
        sheet = cast("Worksheet", stream)
        sheet.append(columns)
        return lambda record: sheet.append([_joined(record.get(column)) for column in columns])
    rows = csv.writer(stream, lineterminator="\n")
    rows.writerow(map(as_cell, columns))

    def write(record: Record) -> None:
        cells = [as_cell(record.get(column)) for column in columns]
        # The csv module quotes only the line ending that it writes itself.
        rows.writerow(cell.replace("\r", "\n") if isinstance(cell, str) else cell for cell in cells)

    return write


def write_table(stream: TableStream, columns: Sequence[str], records: Iterable[Record]) -> None:
    write = row_writer(stream, columns)
    for record in records:
        write(record)


def json_writer(stream: TextIO) -> Writer:
    return lambda result: print(json.dumps(named_record(result), allow_nan=False), file=stream)


def traits_writer(stream: TableStream, added: Sequence[str] = ()) -> Writer:
    write = row_writer(stream, [*COLUMNS, *added])
    return lambda result: write(named_record(result))


def candidates_writer(stream: TableStream, top: int) -> Writer:
    ranked = [f"{field}_{rank}" for rank in range(1, top + 1) for field in ("species", "probability")]
    answer = ("verdict", "name", "common_name", "probability", "date", "leafkey_name", "method")
    write = row_writer(stream, [*COLUMNS[:2], *answer, *ranked, *COLUMNS[2:], "warning"])

    def flattened(result: Result) -> None:
        cells = (one[field] for one in result["candidates"] or [] for field in ("species", "probability"))
        write(named_record(result) | dict(zip(ranked, cells, strict=False)))

    return flattened
