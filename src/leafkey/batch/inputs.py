"""Find the images under the paths that a user gave, and pair each with its corrections and mask."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from PIL import Image

from leafkey.batch.matching import ImageNames
from leafkey.errors import ImageError, TableError
from leafkey.imaging.photo import FORMATS, RAW_SUFFIXES, is_pdf
from leafkey.reading.corrections import Correction, read_corrections
from leafkey.reading.pages import ImageInput
from leafkey.user_tables import listed

IMAGE_SUFFIXES = frozenset(
    [
        ".jpg",
        ".jpeg",
        ".jpe",
        ".jfif",
        ".png",
        ".tif",
        ".tiff",
        ".webp",
        ".bmp",
        ".gif",
        ".heic",
        ".heif",
        ".hif",
        ".avif",
        ".pdf",
    ]
)
# These cannot be read, and get an error row rather than being passed over in silence.
OTHER_PICTURE_SUFFIXES = RAW_SUFFIXES | frozenset(
    [
        ".ai",
        ".bpg",
        ".czi",
        ".dcm",
        ".dds",
        ".djv",
        ".djvu",
        ".emf",
        ".eps",
        ".exr",
        ".fits",
        ".hdp",
        ".hdr",
        ".ico",
        ".j2c",
        ".j2k",
        ".jp2",
        ".jpc",
        ".jpf",
        ".jpx",
        ".jxl",
        ".jxr",
        ".kra",
        ".lif",
        ".nd2",
        ".pam",
        ".pbm",
        ".pct",
        ".pcx",
        ".pfm",
        ".pgm",
        ".pict",
        ".pnm",
        ".ppm",
        ".psb",
        ".psd",
        ".qoi",
        ".ras",
        ".sgi",
        ".svg",
        ".tga",
        ".wdp",
        ".wmf",
        ".xbm",
        ".xcf",
        ".xpm",
        ".xps",
    ]
)
MADE_FROM_KEY = "leafkey-made-from"
"""The PNG text field by which leafkey knows its own pictures."""
EXAMPLE_MARK = "example"
"""Drawn examples are leafkey's own too, but are made to be read."""
PDF_CREATOR = "leafkey"


def sources_under(
    paths: Sequence[Path],
    corrections: Path | None = None,
    masks: Path | None = None,
    warn: Callable[[str], None] = lambda message: None,
) -> list[ImageInput]:
    images = find_images(paths)
    if masks:
        if not masks.is_dir():
            raise TableError(f"{masks} is not a folder of masks")
        # The masks often lie in a subfolder of the images'.
        images = [image for image in images if not image.resolve().is_relative_to(masks.resolve())] or images
    if not images:
        raise TableError(f"no images were found in {', '.join(map(str, paths))}")
    rows = _by_image(read_corrections(corrections), corrections, images, warn) if corrections else {}
    pairs = _paired_masks(images, masks) if masks else {}
    paired = set(pairs.values())
    return [
        ImageInput(image, str(image), rows.get(image, ()), pairs.get(image)) for image in images if image not in paired
    ]


def _paired_masks(images: Sequence[Path], folder: Path) -> dict[Path, Path | ImageError]:
    def key(text: str) -> str:
        return unicodedata.normalize("NFC", text).casefold()

    def shared_folders(image: Path, mask: Path) -> int:
        ours, theirs = (
            list(map(key, reversed(path.parent.parts))) for path in (image.absolute(), mask.relative_to(folder))
        )
        return len(list(takewhile(bool, map(str.__eq__, ours, theirs))))

    by_stem: dict[str, list[Path]] = {}
    for mask in _files_under(folder):
        if is_image(mask):
            by_stem.setdefault(key(mask.stem), []).append(mask)
    pairs: dict[Path, Path | ImageError] = {}
    for image in images:
        stem = key(image.stem)
        # `--masks` adds the ending, and its masks may be edited and handed back.
        named = [
            mask
            for name in (stem, f"{stem}-mask")
            for mask in by_stem.get(name, [])
            if mask.resolve() != image.resolve()
        ]
        ranked = sorted(((shared_folders(image, mask), key(mask.stem) == stem), mask) for mask in named)
        if not ranked:
            pairs[image] = ImageError(f"{folder} holds no mask called {image.stem}")
        elif len(ranked) > 1 and ranked[-1][0] == ranked[-2][0]:
            pairs[image] = ImageError(f"both {ranked[-2][1]} and {ranked[-1][1]} could be its mask; remove one")
        else:
            pairs[image] = ranked[-1][1]
    users: dict[Path | ImageError, list[Path]] = {}
    for image, mask_or_error in pairs.items():
        users.setdefault(mask_or_error, []).append(image)
    for mask_or_error, sharing in users.items():
        if len({image.parent for image in sharing}) > 1:
            clash = ImageError(
                f"{mask_or_error} fits {len(sharing)} images; put the masks in subfolders named as theirs"
            )
            pairs |= dict.fromkeys(sharing, clash)
    return pairs


def _by_image(
    corrections: Sequence[Correction], table: Path, images: Sequence[Path], warn: Callable[[str], None]
) -> dict[Path, list[Correction]]:
    """Each image's rows. One for an image that exists, but is not among `images`, is for another run."""
    names, problems = ImageNames(table, images), []
    matched: dict[Path, list[Correction]] = {}
    for row in corrections:
        if image := names.image(row.file, row.where):
            matched.setdefault(image, []).append(row)
        elif names.exists(row.file):
            warn(f"{row.where} is passed over: {row.file} is not among these images")
        else:
            problems.append(f"{row.where}: no image is called {row.file}; check the name, or remove the line")
    if problems:
        raise TableError(listed(problems))
    return matched


def find_images(paths: Iterable[Path]) -> list[Path]:
    """Files as given, and the pictures in folders in name order; each once."""
    found: dict[str, Path] = {}
    for path in paths:
        for file in filter(_is_input, _files_under(path)) if path.is_dir() else [path]:
            found.setdefault(os.path.normpath(file.absolute()), file)
    return list(found.values())


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "@eaDir", "$RECYCLE.BIN")


def made_from(path: Path) -> str | None:
    """The mark on a picture that leafkey drew; None for any other file."""
    try:
        if path.suffix.lower() == ".pdf":
            from leafkey.imaging.pdf import creator

            return PDF_CREATOR if creator(path) == PDF_CREATOR else None
        with Image.open(path, formats=["PNG"]) as image:
            return image.info.get(MADE_FROM_KEY)
    except (OSError, ValueError, ImageError, Image.DecompressionBombError):
        return None


def _is_input(path: Path) -> bool:
    # A folder here could not be listed, and gets an error row like any file that cannot be opened.
    return path.is_dir() or (is_image(path) and made_from(path) in (None, EXAMPLE_MARK))


def _files_under(folder: Path) -> Iterator[Path]:
    visited, unreadable = set(), []
    for root, folders, files in os.walk(
        folder, followlinks=True, onerror=lambda error: unreadable.append(Path(error.filename))
    ):
        visited.add(Path(root).resolve())
        folders[:] = sorted(
            name for name in folders if not is_hidden(name) and Path(root, name).resolve() not in visited
        )
        yield from (Path(root, name) for name in sorted(files) if not is_hidden(name))
    yield from unreadable


def is_image(path: Path) -> bool:
    """By its extension, so that a broken JPEG is reported, or else by its contents."""
    if path.exists() and not path.is_file():
        return False
    if path.suffix.lower() in IMAGE_SUFFIXES | OTHER_PICTURE_SUFFIXES:
        return True
    try:
        with path.open("rb") as file:
            return is_pdf(file.read(8)) or bool(Image.open(file, formats=FORMATS))
    except Image.DecompressionBombError:
        return True
    except (OSError, ValueError):
        return False
