"""Write what was set on readings as the table that `--corrections` reads."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from leafkey.errors import SettingError
from leafkey.geometry.outline import simplify
from leafkey.geometry.raster import innermost
from leafkey.imaging.scale import CM_PER_INCH
from leafkey.output.output_files import locked_outputs
from leafkey.output.writers import TableStream, row_writer, table_in
from leafkey.reading.corrections import COLUMNS, Correction, cells_of
from leafkey.reading.reading import Reading


def save_corrections(readings: Reading | Iterable[Reading], path: str | os.PathLike[str]) -> None:
    """One row for each reading on which something was set. A table that a person has edited is not overwritten."""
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
    px_per_cm, tips = reading.scale.px_per_cm or 0, reading.tooth_tips
    values: dict[str, Any] = {
        "outline": simplify(reading.outline, 0.1).round(2).tolist(),
        "restored_outline": simplify(reading.restored_outline, 0.1).round(2).tolist(),
        "base": reading.base.round(2).tolist(),
        "apex": reading.apex.round(2).tolist(),
        "leaf_type": reading.leaf_type,
        "margin": reading.margin,
        "tooth_tips": [] if tips is None else tips.round(2).tolist(),
        "px_per_cm": px_per_cm,
        "dpi": round(px_per_cm * CM_PER_INCH, 6),
    }
    return Correction(
        "",
        Path(os.path.relpath(str(reading.page.file), folder)).as_posix(),
        reading.page.number,
        reading.anchor or innermost(reading.outline),
        changes={name: values[name] for name in reading.corrected if name in values},
    )
