"""The files that the page works on: uploads, held in memory, and the images of the folder that is served."""

import hashlib
import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeAlias

from cachetools import LRUCache
from fastapi import APIRouter, Body, HTTPException, Path, Query
from fastapi.responses import Response
from PIL import Image

from leafkey.imaging.own_pictures import EXAMPLE_MARK, MADE_FROM_KEY
from leafkey.imaging.photo import ImageSource, Photo, count_pages, read_photo
from leafkey.measure_job import FileTask, MeasureJob
from leafkey.output.pictures import jpeg
from leafkey.photo_analysis import PhotoAnalysis
from leafkey.reading.inputs import ImageInput
from leafkey.reading.page_reader import PageCache
from leafkey.reading.segmentation.region import RegionCounts
from leafkey.reading.segmentation.segmenter import Segmenter
from leafkey.study.results import FileResult
from leafkey.web.folder import WITH_LEAFLETS, Folder, is_folder_ref

GONE = 410
"""The status that asks the page to upload a file again."""
_MOST_BYTES, _MOST_PIXELS, _MOST_PAGES = 300 * 10**6, 60 * 10**6, 14
_AT_ONCE = 2
_IN_FULL = MeasureJob(WITH_LEAFLETS)

PageNumber = Annotated[int, Path(ge=1)]
Contents = Annotated[bytes, Body(media_type="application/octet-stream")]
LeafReply: TypeAlias = dict[str, Any]


@dataclass(frozen=True, eq=False)
class OpenPage:
    """A decoded page, with the results that later requests can reuse."""

    photo: Photo
    cache: PageCache
    analyses: dict[tuple[str, tuple[float, float] | None], PhotoAnalysis] = field(default_factory=dict)
    """By the model's method and the point that was tapped."""
    leaves: dict[tuple[object, ...], LeafReply] = field(default_factory=dict)
    """By all that a leaf's record depends on."""
    counts: dict[str, dict[int, RegionCounts]] = field(default_factory=dict)
    """Those of the file's pages, by the corrections that change segmentation."""
    lock: threading.Lock = field(default_factory=threading.Lock)


def _weight(page: OpenPage) -> int:
    """Pixels, clipped so that the cache holds at least one page and at most `_MOST_PAGES`."""
    return max(min(page.photo.pixels.size // 3, _MOST_PIXELS), _MOST_PIXELS // _MOST_PAGES)


class FileStore:
    """A file is addressed by a ref: an upload's SHA-256 digest, or what the folder's listing gave."""

    def __init__(self, folder: Folder | None = None) -> None:
        self._folder = folder
        self._uploads: LRUCache[str, bytes] = LRUCache(_MOST_BYTES, lambda contents: min(len(contents), _MOST_BYTES))
        self._pages: LRUCache[tuple[str, str, int], OpenPage] = LRUCache(_MOST_PIXELS, _weight)
        self._lock = threading.Lock()
        self.working = threading.Semaphore(_AT_ONCE)
        """Held while an image is decoded or analysed, which bounds memory."""

    def put(self, contents: bytes) -> str:
        digest = hashlib.sha256(contents).hexdigest()
        with self._lock:
            self._uploads[digest] = contents
        return digest

    def forget(self, ref: str) -> None:
        with self._lock:
            self._uploads.pop(ref, None)
            for key in [key for key in self._pages if key[0] == ref]:
                del self._pages[key]

    def source(self, ref: str) -> ImageSource:
        if self._folder and is_folder_ref(ref):
            return self._folder.image(ref).path
        with self._lock:
            if (contents := self._uploads.get(ref)) is None:
                raise HTTPException(GONE, "leafkey no longer holds this file. Try again.")
        return io.BytesIO(contents)

    def measure(self, source: ImageInput, job: MeasureJob = _IN_FULL) -> FileResult:
        with self.working:
            return job(FileTask(source))

    def photo(self, ref: str, number: int) -> Photo:
        return self._page(ref, number).photo

    @contextmanager
    def opened(self, ref: str, number: int = 1) -> Iterator[OpenPage]:
        """The page, for one request at a time."""
        page = self._page(ref, number)
        with page.lock, self.working:
            yield page

    def _page(self, ref: str, number: int) -> OpenPage:
        key = ref, self._folder.revision(ref) if self._folder and is_folder_ref(ref) else "", number
        with self._lock:
            page = self._pages.get(key)
        if page is None:
            with self.working:
                photo = read_photo(self.source(ref), number)
            with self._lock:
                page = self._pages.setdefault(key, OpenPage(photo, PageCache(Segmenter(photo.view))))
        return page


def _is_output(contents: bytes) -> bool:
    """Whether it is an overlay or mask that leafkey wrote, which the command passes over in a folder."""
    with suppress(OSError), Image.open(io.BytesIO(contents), formats=["PNG"]) as image:
        return image.info.get(MADE_FROM_KEY) not in (None, EXAMPLE_MARK)
    return False


def file_routes(files: FileStore) -> APIRouter:
    routes = APIRouter(prefix="/files")

    @routes.post("")
    def upload(contents: Contents = b"") -> dict[str, Any]:
        pages = count_pages(io.BytesIO(contents))
        return {"digest": files.put(contents), "pages": pages, "is_output": _is_output(contents)}

    @routes.delete("/{ref}")
    def forget(ref: str) -> None:
        files.forget(ref)

    @routes.get("/{ref}/{number}/picture")
    def picture(ref: str, number: PageNumber, px: Annotated[int, Query(ge=16, le=8000)]) -> Response:
        """The upright sRGB image as a JPEG, which every browser shows."""
        return Response(jpeg(files.photo(ref, number).view.picture(px)), media_type="image/jpeg")

    @routes.get("/{ref}/{number}/facts")
    def facts(ref: str, number: PageNumber) -> dict[str, Any]:
        photo = files.photo(ref, number)
        return {"size": photo.pixels.shape[1::-1], "when": photo.taken.when, "position": photo.taken.position}

    return routes
