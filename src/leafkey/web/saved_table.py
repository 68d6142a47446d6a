"""Change some rows of a user's CSV table, and keep its other rows and its layout."""

import codecs
import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from leafkey.errors import TableError
from leafkey.output.writers import as_cell
from leafkey.user_tables import Row, Upload, column_key, open_table, read_text

_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
_MAY_BE_THOUSANDS = re.compile(r"(?<![\d.])[1-9]\d{0,2}\.\d{3}(?![\de])")


@dataclass(frozen=True)
class NewRow:
    """Cells by their column's title, laid over a copy of the row `based_on` if there is one."""

    cells: Mapping[str, str]
    based_on: int | None = None


class SavedTable:
    """One version of a table's contents. A row is known by its index in `rows`."""

    def __init__(self, name: str, contents: bytes, new_header: Sequence[str]) -> None:
        """Empty `contents` stand for a table that has only `new_header`."""
        if not contents.removeprefix(codecs.BOM_UTF8).strip():
            # Excel reads a CSV file as UTF-8 only if it begins with a byte order mark.
            contents = codecs.BOM_UTF8 + f"{','.join(new_header)}\n".encode()
        self._file = Upload(name, contents)
        self._table = open_table(self._file, ["file"])
        self.rows: list[Row] = self._table.rows()
        self._lines = [index for index, (_, cells) in enumerate(self._table.lines) if self._table.is_row(cells)]

    def with_decimal_mark(self, text: str) -> str:
        """Numbers as this table writes them. 1.234 gets a fourth decimal, so that it cannot be read as thousands."""
        if (self._table.separator, self._decimal_mark) == (",", "."):
            return text
        return _MAY_BE_THOUSANDS.sub(r"\g<0>0", text).replace(".", self._decimal_mark)

    @cached_property
    def _decimal_mark(self) -> str:
        table = self._table
        has_decimals = any(re.search(r"\d[.,]\d", cell) for _, cells in table.lines for cell in cells)
        return "," if table.separator == ";" and not has_decimals else table.decimal_mark or "."

    def replaced(self, replacements: Sequence[tuple[Sequence[int], Sequence[NewRow]]]) -> bytes:
        """The contents with each group of rows replaced, in the same place. Missing columns are added at the end."""
        table = self._table
        header, keys = list(table.header), list(table.keys)
        lines = [[cells] for _, cells in table.lines]
        appended: list[list[str]] = []

        def cells_of(row: NewRow) -> list[str]:
            cells = {} if row.based_on is None else dict(enumerate(table.lines[self._lines[row.based_on]][1]))
            for title, text in row.cells.items():
                if column_key(title) not in keys:
                    header.append(as_cell(title))
                    keys.append(column_key(title))
                cells[keys.index(column_key(title))] = text if _NUMBER.fullmatch(text) else as_cell(text)
            return [cells.get(place, "") for place in range(len(keys))]

        for old, new in replacements:
            written = list(map(cells_of, new))
            for place, index in enumerate(old):
                lines[self._lines[index]] = written[place : None if place == len(old) - 1 else place + 1]
            appended += [] if old else written
        rows = [cells for group in (*lines, appended) for cells in group]
        # A repeat of the header is recognised only while it equals the header.
        rows = [header if cells == table.header else cells for cells in rows]
        return self._encoded([header, *(cells and cells + [""] * (len(header) - len(cells)) for cells in rows)])

    def _encoded(self, rows: Sequence[Sequence[str]]) -> bytes:
        text, stream = read_text(self._file), io.StringIO()
        stream.writelines(io.StringIO(text, newline="").readlines()[: len(self._table.above)])
        ending = "\r\n" if "\r\n" in text else "\n"
        writer = csv.writer(stream, delimiter=self._table.separator or ",", lineterminator=ending)
        # The csv module quotes only the line ending that it writes itself.
        writer.writerows([cell.replace("\r", "\n") for cell in cells] for cells in rows)
        try:
            return stream.getvalue().encode("utf-8-sig" if self._file.contents.startswith(codecs.BOM_UTF8) else "utf-8")
        except UnicodeEncodeError:
            raise TableError(f"{self._file} cannot hold a name that is not UTF-8; rename the file") from None
