"""Find the images under the paths that a user gave."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from PIL import Image

from leafkey.imaging.own_pictures import EXAMPLE_MARK, made_from
from leafkey.imaging.photo import FORMATS, RAW_SUFFIXES, is_pdf

IMAGE_SUFFIXES = frozenset([
    ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".bmp", ".gif", ".heic", ".heif", ".hif",
    ".avif", ".pdf",
])  # fmt: skip
# These cannot be read, and get an error row rather than being passed over in silence.
OTHER_PICTURE_SUFFIXES = RAW_SUFFIXES | frozenset([
    ".ai", ".bpg", ".czi", ".dcm", ".dds", ".djv", ".djvu", ".emf", ".eps", ".exr", ".fits", ".hdp", ".hdr", ".ico",
    ".j2c", ".j2k", ".jp2", ".jpc", ".jpf", ".jpx", ".jxl", ".jxr", ".kra", ".lif", ".nd2", ".pam", ".pbm", ".pct",
    ".pcx", ".pfm", ".pgm", ".pict", ".pnm", ".ppm", ".psb", ".psd", ".qoi", ".ras", ".sgi", ".svg", ".tga", ".wdp",
    ".wmf", ".xbm", ".xcf", ".xpm", ".xps",
])  # fmt: skip


def find_images(paths: Iterable[Path], confined: bool = False) -> list[Path]:
    """Files as given, and the pictures in folders in name order; each once.

    With `confined`, a link that leads out of its folder is not followed.
    """
    found: dict[str, Path] = {}
    for path in paths:
        for file in filter(_is_input, files_under(path, confined)) if path.is_dir() else [path]:
            found.setdefault(os.path.normpath(file.absolute()), file)
    return list(found.values())


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "@eaDir", "$RECYCLE.BIN")


def _is_input(path: Path) -> bool:
    # A folder here could not be listed, and gets an error row like any file that cannot be opened.
    return path.is_dir() or (is_image(path) and made_from(path) in (None, EXAMPLE_MARK))


def files_under(folder: Path, confined: bool = False) -> Iterator[Path]:
    top = folder.resolve()
    visited, unreadable = {top}, []

    def is_listed(path: Path) -> bool:
        leads_out = confined and path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(top)
        return not (is_hidden(path.name) or leads_out)

    def is_repeat(path: Path) -> bool:
        """Whether it is a link to a folder that is also listed under another name."""
        target = path.resolve()
        is_inside = target.is_relative_to(top) and not any(map(is_hidden, target.relative_to(top).parts))
        return target in visited or (is_inside and path.is_symlink())

    for root, folders, files in os.walk(
        folder, followlinks=True, onerror=lambda error: unreadable.append(Path(error.filename))
    ):
        kept = []
        for path in (Path(root, name) for name in sorted(folders)):
            if is_listed(path) and not is_repeat(path):
                visited.add(path.resolve())
                kept.append(path.name)
        folders[:] = kept
        yield from filter(is_listed, (Path(root, name) for name in sorted(files)))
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
