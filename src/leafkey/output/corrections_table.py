"""Write what was set on readings as the table that `--corrections` reads."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from leafkey.errors import SettingError
from leafkey.geometry.outline import simplify
from leafkey.geometry.raster import innermost
from leafkey.imaging.scale import CM_PER_INCH
from leafkey.output.output_files import locked_outputs
from leafkey.output.writers import TableStream, row_writer, table_in
from leafkey.reading.corrections import COLUMNS, FIELDS, Correction, Field, cells_of
from leafkey.reading.reading import Reading


def save_corrections(readings: Reading | Iterable[Reading], path: str | os.PathLike[str]) -> None:
    """Write what was set on readings as a table that `--corrections` reads.

    Parameters
    ----------
    readings : Reading or iterable of Reading
        Of images that were read from paths. Each one on which something was set gets a row.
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
            write_corrections(stream, (_correction(one, Path(path).parent) for one in given if one.corrected))


def write_corrections(stream: TableStream, rows: Iterable[Correction]) -> None:
    write = row_writer(stream, COLUMNS)
    for row in rows:
        write(cells_of(row))


def _correction(reading: Reading, folder: Path) -> Correction:
    changes = {field.name: _value(reading, field) for field in FIELDS if field.name in reading.corrected}
    return Correction(
        file=Path(os.path.relpath(str(reading.page.file), folder)).as_posix(),
        page=reading.page.number,
        point=reading.anchor or innermost(reading.outline),
        changes=changes,
    )


def _value(reading: Reading, field: Field) -> Any:
    if field.subject == "scale":
        px_per_cm = reading.scale.px_per_cm or 0
        return round(px_per_cm * CM_PER_INCH, 6) if field.name == "dpi" else px_per_cm
    if field.kind == "outlines":
        return [reading.scale.unflatten(outline).round(2).tolist() for outline in reading.chosen_discoloured or ()]
    value = getattr(reading, field.name)
    if field.kind == "outline":
        value = simplify(value, 0.1)
    return [] if value is None else value.round(2).tolist() if isinstance(value, np.ndarray) else value
