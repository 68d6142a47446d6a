"""What the benchmarks share."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from leafkey.batch.inputs import find_images
from scripts.common import RESULTS
from scripts.common import computed as computed


def data_folder():
    if len(sys.argv) < 2:
        sys.exit("Give the data folder; docs/model.md lists what it holds.")
    RESULTS.mkdir(exist_ok=True)
    return Path(sys.argv[1])


def images(folder):
    return find_images([folder])


def print_table(title, header, rows):
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(
            "| " + " | ".join(f"{100 * cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row) + " |",
            flush=True,
        )


def contact_sheet(pictures, name, cell=150, columns=12):
    sheet = Image.new("RGB", (columns * cell, -(-len(pictures) // columns) * cell), "grey")
    for number, picture in enumerate(pictures):
        tile = ImageOps.contain(Image.fromarray(np.ascontiguousarray(picture)).convert("RGB"), (cell - 2, cell - 2))
        sheet.paste(tile, (number % columns * cell, number // columns * cell))
    sheet.save(RESULTS / name)
