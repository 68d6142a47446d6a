"""`leafkey align`, `example` and `sheet`: the commands that write one picture."""

from pathlib import Path

import numpy as np

from leafkey.atomic import replacing
from leafkey.batch.inputs import made_from
from leafkey.cli.terminal import protect, warn
from leafkey.drawn.painting import example
from leafkey.errors import ImageError, NoLeafError, OutputError
from leafkey.imaging.photo import read_photo
from leafkey.output.dot_sheet import dot_sheet_pdf
from leafkey.output.pictures import save_picture
from leafkey.papers.hamid import align, aligned_picture, binarise


def write_aligned(image: Path, output: Path) -> int:
    if output.exists() and image.exists() and output.samefile(image):
        raise OutputError(f"{output} is the input, and will not be overwritten; choose another name")
    _protect_others(output)
    try:
        pixels = read_photo(image).pixels
        mask = binarise(pixels)
        if mask.sum() < 20 or np.ptp(pixels) < 20:
            raise NoLeafError("no leaf was found; use a leaf on a white background")
    except (ImageError, NoLeafError) as error:
        warn(f"{image}: {error}")
        return 1
    degrees = align(mask).degrees
    save_picture(aligned_picture(pixels, mask, degrees), output, image)
    warn(f"Turned {degrees:.1f} degrees anticlockwise.")
    return 0


def write_example(name: str, output: Path) -> None:
    _protect_others(output)
    save_picture(example(name), output, None)


def write_dot_sheet(side_cm: float, output: Path) -> None:
    if output.suffix.lower() != ".pdf":
        raise OutputError("the sheet is a PDF, so that it prints at its true size; end the name with .pdf")
    with replacing(output) as scratch:
        scratch.write_bytes(dot_sheet_pdf(side_cm))


def _protect_others(output: Path) -> None:
    if made_from(output) is None:
        protect([], output)
