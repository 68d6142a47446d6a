"""`leafkey align`, `example` and `sheet`: the commands that write one picture."""

from pathlib import Path

import numpy as np

from leafkey.cli.terminal import warn
from leafkey.drawn.examples import example
from leafkey.errors import ImageError, NoLeafError, OutputError
from leafkey.imaging.colour_profile import in_srgb
from leafkey.imaging.own_pictures import SourceImage
from leafkey.imaging.photo import read_photo
from leafkey.output.dot_sheet import dot_sheet_pdf
from leafkey.output.output_files import written_whole
from leafkey.output.pictures import picture_format, write_picture
from leafkey.papers.hamid import align, aligned_picture, binarise


def write_aligned(image: Path, output: Path) -> int:
    kind = picture_format(output)
    try:
        with written_whole(output, inputs=[image]) as scratch:
            photo = read_photo(image)
            mask = binarise(photo.pixels)
            if mask.sum() < 20 or np.ptp(photo.pixels) < 20:
                raise NoLeafError("no leaf was found; use a leaf on a white background")
            degrees = align(mask).degrees
            write_picture(
                in_srgb(aligned_picture(photo.pixels, mask, degrees), photo.profile), scratch, kind, SourceImage(image)
            )
    except (ImageError, NoLeafError) as error:
        warn(f"{image}: {error}")
        return 1
    warn(f"Turned {degrees:.1f} degrees anticlockwise.")
    return 0


def write_example(name: str, output: Path) -> None:
    kind = picture_format(output)
    with written_whole(output) as scratch:
        write_picture(example(name), scratch, kind, None)


def write_dot_sheet(side_cm: float, output: Path) -> None:
    if output.suffix.lower() != ".pdf":
        raise OutputError("the sheet is a PDF, so that it prints at its true size; end the name with .pdf")
    document = dot_sheet_pdf(side_cm)
    with written_whole(output) as scratch:
        scratch.write_bytes(document)
