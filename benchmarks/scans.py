"""Thirty different pages at 300 dpi. Most of the data's scans are reduced copies, so they are enlarged to A4 again."""

import numpy as np
from PIL import Image

from benchmarks.common import images

A4_PX = 2480, 3508
_IN_HARD = (
    *("chewed-2", "chewed-blocky", "eight-colours", "full-sheet", "grey-lesion", "handwriting", "large-and-small"),
    *("red-disc-and-ruler", "stale-tag", "violet"),
)


def sources(data):
    return [
        *sorted((data / "sheets").glob("*.jpeg")),
        *(data / "hard" / f"{name}.jpg" for name in _IN_HARD),
        *(data / "field-sheets" / f"{name}.jpg" for name in ("aspen-black", "blueberry-stubs", "blueberry-writing")),
        *images(data / "with-ruler")[5::20],
        *images(data / "flavia-large")[3::10],
        *images(data / "swedish")[40::400],
    ]


def write_scans(data, folder, has_tag):
    """With a scanner's resolution tag, or with no scale at all."""
    folder.mkdir(parents=True)
    grain = np.random.default_rng(0).normal(0, 1.5, (*A4_PX[::-1], 1)).astype(np.float32)
    for number, source in enumerate(sources(data)):
        image = Image.open(source).convert("RGB")
        image = image.transpose(Image.Transpose.ROTATE_90) if image.width > image.height else image
        # Enlarging leaves no sensor noise, without which the files would decode more quickly than real scans.
        pixels = (np.asarray(image.resize(A4_PX, Image.Resampling.BICUBIC)) + grain).clip(0, 255).astype(np.uint8)
        Image.fromarray(pixels).save(
            folder / f"{number:02}.jpg", quality=90, **({"dpi": (300, 300)} if has_tag else {})
        )
    return folder
