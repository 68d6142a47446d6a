"""Write what was set on readings as the table that `--corrections` reads."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from leafkey.errors import SettingError
from leafkey.geometry.outline import simplify
from leafkey.geometry.raster import innermost
from leafkey.imaging.scale import CM_PER_INCH
from leafkey.output.output_files import locked_outputs
from leafkey.output.writers import TableStream, table_in, write_table
from leafkey.reading.corrections import COLUMNS, FIELDS, Correction, Field, cells_of
from leafkey.reading.reading import Reading


def save_corrections(readings: Reading | Iterable[Reading], path: str | os.PathLike[str]) -> None:
    """Write what was set on readings as a table that `--corrections` reads.

    Parameters
    ----------
    readings : Reading or iterable of Reading
        Of images that were read from paths. Each one on which something was set gets a row, and a further row for
        each split, join and mark.
    path : path
        A `.csv` or `.xlsx` file. The images are named by their paths from its folder.

    Raises
    ------
    SettingError
        If a reading has no file.
    OutputError
        If the file cannot be written, or is not leafkey's own untouched output.
    """
    given = [readings] if isinstance(readings, Reading) else list(readings)
    if not all(isinstance(one, Reading) and one.page.file for one in given):
        raise SettingError("corrections go by file names, so give readings of images that were read from paths")
    with locked_outputs(Path(path)) as (output_file,):
        assert output_file
        with table_in(output_file) as stream:
            write_corrections(stream, _rows(given, Path(path).parent))


def write_corrections(stream: TableStream, rows: Iterable[Correction]) -> None:
    write_table(stream, COLUMNS, map(cells_of, rows))


def _rows(readings: list[Reading], folder: Path) -> Iterator[Correction]:
    """The rows that make the leaves come first. Both parts of a split have its row, which is written once."""

    def placed(row: Correction, reading: Reading) -> Correction:
        file = Path(os.path.relpath(str(reading.page.file), folder)).as_posix()
        return replace(row, file=file, page=reading.page.number)

    origins = (placed(row, reading) for reading in readings for row in reading.origin)
    yield from {(row.file, repr(row)): row for row in origins}.values()
    for reading in readings:
        if reading.corrected:
            yield from (placed(row, reading) for row in _own_rows(reading))


def _own_rows(reading: Reading) -> Iterator[Correction]:
    marks = [{mark.column: reading.scale.unflatten(mark.points).round(2).tolist()} for mark in reading.marks]
    fields = (one for one in FIELDS if one.name in reading.corrected and one.kind != "points")
    settings = {field.name: value for field in fields if (value := _value(reading, field)) is not None}
    # A point would not pick a drawn leaf where it lies over another.
    number = reading.number if any("add" in row.changes for row in reading.origin) else None
    for changes in (settings, *marks):
        yield Correction(point=reading.anchor or innermost(reading.outline), leaf=number, changes=changes)


def _value(reading: Reading, field: Field) -> Any:
    if field.subject == "scale":
        px_per_cm = reading.scale.px_per_cm or 0
        return round(px_per_cm * CM_PER_INCH, 6) if field.name == "dpi" else px_per_cm
    if field.kind in ("switch", "count"):
        return True if field.kind == "switch" else reading.chosen_leaflet_count
    if field.kind == "outlines":
        return [reading.scale.unflatten(outline).round(2).tolist() for outline in reading.chosen_discoloured or ()]
    value = getattr(reading, field.name)
    if field.kind == "outline":
        value = simplify(value, 0.1)
    return [] if value is None else value.round(2).tolist() if isinstance(value, np.ndarray) else value
