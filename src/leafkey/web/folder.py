"""The study folder that the page works on. Nothing outside it is read, and no path is taken from a request."""

import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from fastapi import HTTPException

from leafkey.errors import Failure, SettingError
from leafkey.reading.corrections import Correction
from leafkey.reading.inputs import ImageInput, Settings
from leafkey.study.images import ImageFile, absolute
from leafkey.study.results import FileResult, ResultCache
from leafkey.study.study import Study
from leafkey.traits.measurement import Measurement
from leafkey.web.folder_tables import CorrectionsTable, MetadataTable
from leafkey.web.rows import comparable

WITH_LEAFLETS = Settings(leaflets=True)
"""The page measures with these, so that any of its tables can be made without measuring again."""
_REF_PREFIX = "image-"

Measure: TypeAlias = Callable[[ImageInput], FileResult]


def is_folder_ref(ref: str) -> bool:
    return ref.startswith(_REF_PREFIX)


def ref_of(image: ImageFile) -> str:
    """The same in every session, so that the address of a leaf can be kept."""
    return _REF_PREFIX + hashlib.sha256(os.fsencode(image.id)).hexdigest()[:24]


class Folder:
    def __init__(self, path: Path) -> None:
        if not path.is_dir():
            raise SettingError(f"{path} is not a folder; give the folder that holds the images")
        self.path, self.root = path, path.resolve()
        self.corrections, self.metadata = CorrectionsTable(absolute(path)), MetadataTable(absolute(path))
        self._images: dict[str, ImageFile] = {}
        self._unsaved: dict[str, tuple[str, FileResult]] = {}
        """Results that the cache does not keep, such as failures, each with its fingerprint."""
        self.list_images()

    def list_images(self) -> dict[str, ImageFile]:
        """By ref, as the folder is now."""
        images = Study.of([self.path], confined=True).images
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

    def results(self, cache: ResultCache, ref: str, measure: Measure) -> tuple[list[Measurement | Failure], bool]:
        """Those for the table's rows, and whether they have their outlines and leaflets."""
        image = self.image(ref)
        source = _input(image, self.corrections.rows_of(image))
        result, is_complete = self._kept(cache, image, source) or (self._measure(cache, image, source, measure), True)
        return result.results, is_complete

    def measured(self, cache: ResultCache, ref: str, measure: Measure, rows: Sequence[Correction]) -> FileResult:
        """With outlines and leaflets: from the cache, or else measured and saved there."""
        image = self.image(ref)
        saved = self.corrections.rows_of(image)
        # The table's own rows know their line numbers, which messages give.
        source = _input(image, saved if comparable(rows) == comparable(saved) else rows)
        result, is_complete = self._kept(cache, image, source) or (None, False)
        return result if result and is_complete else self._measure(cache, image, source, measure)

    def _kept(self, cache: ResultCache, image: ImageFile, source: ImageInput) -> tuple[FileResult, bool] | None:
        entry = cache.entry(image, source, Settings())
        fingerprint, result = self._unsaved.get(image.id, (None, None))
        if result and fingerprint == entry.fingerprint:
            return result, True
        if (result := entry.load()) is None:
            return None
        fuller = cache.entry(image, source, WITH_LEAFLETS).load() if _has_compound_leaves(result) else result
        return fuller or result, fuller is not None and fuller.has_geometry

    def _measure(self, cache: ResultCache, image: ImageFile, source: ImageInput, measure: Measure) -> FileResult:
        plain, with_leaflets = (cache.entry(image, source, settings) for settings in (Settings(), WITH_LEAFLETS))
        result = measure(source)
        plain.save(replace(result, results=[one for one in result.results if not one["leaflet"]]))
        if _has_compound_leaves(result):
            with_leaflets.save(result)
        if plain.overview() is None:
            self._unsaved[image.id] = plain.fingerprint, result
        return result


def _has_compound_leaves(result: FileResult) -> bool:
    return any(one["leaflet_count"] for one in result.results)


def revision_of(image: ImageFile) -> str:
    """Changes when the file does."""
    try:
        status = image.path.stat()
    except OSError:
        return "missing"
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


def _input(image: ImageFile, rows: Sequence[Correction]) -> ImageInput:
    return ImageInput(image.path, image.name, rows)
