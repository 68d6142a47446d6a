"""Replies as JSON and as files of text."""

import io
import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TextIO

from fastapi.responses import Response

from leafkey.output.writers import write_table
from leafkey.traits.measurement import Record


def json_reply(value: Any, status: int = 200) -> Response:
    """Much faster than FastAPI's encoder, and in ASCII, so that a file name need not be valid UTF-8."""
    return Response(json.dumps(value, allow_nan=False, separators=(",", ":")), status, media_type="application/json")


def text_reply(write: Callable[[TextIO], None], media_type: str = "text/csv") -> Response:
    write(stream := io.StringIO())
    return Response(stream.getvalue().encode(errors="backslashreplace"), media_type=media_type)


def table_reply(columns: Sequence[str], records: Iterable[Record]) -> Response:
    return text_reply(lambda stream: write_table(stream, columns, records))
