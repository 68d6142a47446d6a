"""Replies as JSON and as CSV files."""

import io
import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TextIO

from fastapi.responses import Response

from leafkey.output.writers import row_writer
from leafkey.traits.fields import COLUMNS
from leafkey.traits.measurement import Record


def json_reply(value: Any, status: int = 200) -> Response:
    """Much faster than FastAPI's encoder, and in ASCII, so that a file name need not be valid UTF-8."""
    return Response(json.dumps(value, allow_nan=False, separators=(",", ":")), status, media_type="application/json")


def csv_reply(write: Callable[[TextIO], None]) -> Response:
    write(stream := io.StringIO())
    return Response(stream.getvalue().encode(errors="backslashreplace"), media_type="text/csv")


def traits_reply(records: Iterable[Record], added_columns: Sequence[str] = ()) -> Response:
    def write_all(stream: TextIO) -> None:
        write = row_writer(stream, [*COLUMNS, *added_columns])
        for record in records:
            write(record)

    return csv_reply(write_all)
