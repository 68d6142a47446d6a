"""Which image a row of a user's table is about."""

import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from leafkey.errors import TableError


def _loosely(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


class ImageNames:
    """A row names its image by a path from the table's folder, or by a bare name that only one image has."""

    def __init__(self, table: Path, images: Sequence[Path]) -> None:
        self._folder = table.parent
        self._known: dict[str, list[Path]] = {}
        for image in images:
            real = os.path.realpath(image)
            for key in {real, _loosely(real), _loosely(image.name), _loosely(image.stem)}:
                self._known.setdefault(key, []).append(image)

    def image(self, file: str, where: str) -> Path | None:
        path = self._path(file)
        keys = [str(path), _loosely(str(path)), _loosely(_plain(file))]
        keys += [os.path.realpath(_plain(file))] * (not path.exists())
        named = next((self._known[key] for key in keys if key in self._known), [])
        if len(named) > 1:
            raise TableError(f"{where}: {len(named)} images are called {file}; give its path from the table's folder")
        return named[0] if named else None

    def exists(self, file: str) -> bool:
        return self._path(file).is_file()

    def _path(self, file: str) -> Path:
        return Path(os.path.realpath(self._folder / _plain(file)))


def uploads_named(file: str, uploads: Sequence[str]) -> list[str]:
    """A browser gives no folders, or only the last few, so paths are compared from their ends."""
    wanted = PurePosixPath(_loosely(_plain(file))).parts

    def fits(upload: PurePosixPath) -> bool:
        return (upload.stem,) == wanted or all(map(str.__eq__, reversed(wanted), reversed(upload.parts)))

    return [file] if file in uploads else [one for one in uploads if wanted and fits(PurePosixPath(_loosely(one)))]


def _plain(file: str) -> str:
    """leafkey's own tables put an apostrophe before a name that begins like a formula."""
    return re.sub(r"^'(?=\s*[=+\-@])", "", file).replace("\\", "/")
