"""The study folder that the page works on. Nothing outside it is read, and no path is taken from a request."""

import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Any

from fastapi import HTTPException

from leafkey.errors import SettingError
from leafkey.reading.corrections import Correction
from leafkey.reading.inputs import ImageInput, Settings
from leafkey.study.images import ImageFile, absolute
from leafkey.study.results import FileResult, ResultCache
from leafkey.study.study import Study
from leafkey.web.folder_tables import CorrectionsTable, MetadataTable
from leafkey.web.rows import comparable

_REF_PREFIX = "image-"


def is_folder_ref(ref: str) -> bool:
    return ref.startswith(_REF_PREFIX)


def ref_of(image: ImageFile) -> str:
    """The same in every session, so that the address of a leaf can be kept."""
    return _REF_PREFIX + hashlib.sha256(os.fsencode(image.id)).hexdigest()[:24]


class Folder:
    def __init__(self, path: Path) -> None:
        if not path.is_dir():
            raise SettingError(f"{path} is not a folder; give the folder that holds the images")
        self._given, self.root = path, path.resolve()
        self.corrections, self.metadata = CorrectionsTable(absolute(path)), MetadataTable(absolute(path))
        self._images: dict[str, ImageFile] = {}
        self._unsaved: dict[str, tuple[str, FileResult]] = {}
        """Results that the cache does not keep, such as failures, each with its fingerprint."""
        self.list_images()

    def list_images(self) -> dict[str, ImageFile]:
        """By ref, as the folder is now."""
        images = Study.of([self._given], confined=True).images
        self._images = {ref_of(image): image for image in images}
        self.corrections.use_images(images)
        self.metadata.use_images(images)
        return self._images

    def image(self, ref: str) -> ImageFile:
        """Checked again on each use, since a file can be replaced by a link after it was listed."""
        image = self._images.get(ref)
        if image is None or not Path(os.path.realpath(image.path)).is_relative_to(self.root):
            raise HTTPException(404, "This image is no longer in the folder.")
        return image

    def revision(self, ref: str) -> str:
        return revision_of(self.image(ref))

    def opened_cache(self) -> AbstractContextManager[ResultCache]:
        """The cache that the command shares. Each request opens it, since a connection belongs to one thread."""
        return closing(ResultCache.of_study(self.root))

    def overview(self, cache: ResultCache, image: ImageFile, rows: Sequence[Correction]) -> list[Any] | None:
        """None if the image has not been measured with these rows."""
        entry = cache.entry(image, _input(image, rows), Settings())
        fingerprint, unsaved = self._unsaved.get(image.id, (None, None))
        return unsaved.overview if unsaved and fingerprint == entry.fingerprint else entry.overview()

    def result(
        self,
        cache: ResultCache,
        ref: str,
        measure: Callable[[ImageInput], FileResult],
        rows: Sequence[Correction] | None = None,
    ) -> FileResult:
        """From the cache, or else measured and saved there. `rows` default to the table's."""
        image = self.image(ref)
        saved = self.corrections.rows_of(image)
        # The table's own rows know their line numbers, which messages give.
        source = _input(image, saved if rows is None or comparable(rows) == comparable(saved) else rows)
        entry = cache.entry(image, source, Settings())
        fingerprint, result = self._unsaved.get(image.id, (None, None))
        if result and fingerprint == entry.fingerprint:
            return result
        if (result := entry.load()) is None:
            entry.save(result := measure(source))
            if entry.overview() is None:
                self._unsaved[image.id] = entry.fingerprint, result
        return result


def revision_of(image: ImageFile) -> str:
    """Changes when the file does."""
    try:
        status = image.path.stat()
    except OSError:
        return "missing"
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


def _input(image: ImageFile, rows: Sequence[Correction]) -> ImageInput:
    return ImageInput(image.path, image.name, rows)
