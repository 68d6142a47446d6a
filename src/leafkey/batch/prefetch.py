"""Decode the next file while this one is read."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from PIL import Image

from leafkey.imaging.photo import read_photo
from leafkey.reading.inputs import ImageInput

# A larger image waits its turn, so that two of them are never in memory together.
_MAX_PIXELS = 16_000_000


def prefetched(sources: Sequence[ImageInput]) -> Iterator[ImageInput]:
    if not sources:
        return
    with ThreadPoolExecutor(1) as pool:
        ready = decoded(sources[0])
        for source in sources[1:]:
            coming = pool.submit(decoded, source)
            yield ready
            ready = coming.result()
        yield ready


def decoded(source: ImageInput) -> ImageInput:
    """Anything but a sound file of one page is left for `each_page`, which says what is wrong with it."""
    with suppress(Exception):
        if isinstance(source.image, Path) and source.image.is_file():
            with Image.open(source.image, formats=("JPEG", "PNG", "TIFF")) as image:
                is_suited = image.width * image.height <= _MAX_PIXELS and not getattr(image, "is_animated", False)
            if is_suited:
                photo = read_photo(source.image)
                photo.view.halved(2)
                return replace(source, image=photo)
    return source
