"""Replies that are files."""

import io
from collections.abc import Callable, Iterable
from typing import TextIO

from fastapi.responses import Response

from leafkey.output.writers import row_writer
from leafkey.traits.fields import COLUMNS
from leafkey.traits.measurement import Record


def csv_reply(write: Callable[[TextIO], None]) -> Response:
    write(stream := io.StringIO())
    return Response(stream.getvalue().encode(errors="replace"), media_type="text/csv")


def traits_reply(records: Iterable[Record]) -> Response:
    def write_all(stream: TextIO) -> None:
        write = row_writer(stream, COLUMNS)
        for record in records:
            write(record)

    return csv_reply(write_all)
