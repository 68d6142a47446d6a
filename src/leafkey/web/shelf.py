"""What the page has uploaded, held in memory so that it need not be sent or read again. Nothing goes to disk."""

import hashlib
import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Annotated, Any

from cachetools import LRUCache
from fastapi import APIRouter, Body, HTTPException, Path, Query
from fastapi.responses import Response

from leafkey.imaging.photo import Photo, count_pages, read_photo
from leafkey.output.pictures import jpeg
from leafkey.reading.finding import Findings

GONE = 410
"""The status that asks the page to upload a file again."""
_MOST_BYTES, _MOST_PIXELS, _MOST_PAGES = 300 * 10**6, 60 * 10**6, 14
_AT_ONCE = 2

PageNumber = Annotated[int, Path(ge=1)]
Contents = Annotated[bytes, Body(media_type="application/octet-stream")]


@dataclass(frozen=True, eq=False)
class OpenPage:
    photo: Photo
    findings: Findings
    lock: threading.Lock = field(default_factory=threading.Lock)


def _weight(page: OpenPage) -> int:
    """One page fits however large it is, and small ones count for what is found on them."""
    return max(min(page.photo.pixels.size // 3, _MOST_PIXELS), _MOST_PIXELS // _MOST_PAGES)


class Shelf:
    """Files go by their digest, which only someone who has the file can know. The longest unused go first."""

    def __init__(self) -> None:
        self._files: LRUCache[str, bytes] = LRUCache(_MOST_BYTES, lambda contents: min(len(contents), _MOST_BYTES))
        self._pages: LRUCache[tuple[str, int], OpenPage] = LRUCache(_MOST_PIXELS, _weight)
        self._lock, self._working = threading.Lock(), threading.Semaphore(_AT_ONCE)

    def put(self, contents: bytes) -> str:
        digest = hashlib.sha256(contents).hexdigest()
        with self._lock:
            self._files[digest] = contents
        return digest

    def forget(self, digest: str) -> None:
        with self._lock:
            self._files.pop(digest, None)
            for key in [key for key in self._pages if key[0] == digest]:
                del self._pages[key]

    def _contents(self, digest: str) -> bytes:
        with self._lock:
            if (contents := self._files.get(digest)) is None:
                raise HTTPException(GONE, "leafkey no longer holds this file. Try again.")
        return contents

    def photo(self, digest: str, number: int) -> Photo:
        return self._page(digest, number).photo

    @contextmanager
    def opened(self, digest: str, number: int = 1) -> Iterator[OpenPage]:
        """For one request at a time. Few pages are worked on at once, which bounds memory."""
        page = self._page(digest, number)
        with page.lock, self._working:
            yield page

    def _page(self, digest: str, number: int) -> OpenPage:
        with self._lock:
            page = self._pages.get((digest, number))
        if page is None:
            with self._working:
                photo = read_photo(io.BytesIO(self._contents(digest)), number)
            with self._lock:
                page = self._pages.setdefault((digest, number), OpenPage(photo, Findings(photo.view)))
        return page


def upload_routes(shelf: Shelf) -> APIRouter:
    routes = APIRouter(prefix="/files")

    @routes.post("")
    def upload(contents: Contents = b"") -> dict[str, Any]:
        pages = count_pages(io.BytesIO(contents))
        return {"digest": shelf.put(contents), "pages": pages}

    @routes.delete("/{digest}")
    def forget(digest: str) -> None:
        shelf.forget(digest)

    @routes.get("/{digest}/{number}/picture")
    def picture(digest: str, number: PageNumber, px: Annotated[int, Query(ge=16, le=8000)]) -> Response:
        """The photo as leafkey sees it, in a form that every browser shows."""
        photo = shelf.photo(digest, number)
        return Response(jpeg(photo.view.picture(px)), media_type="image/jpeg")

    @routes.get("/{digest}/{number}/facts")
    def facts(digest: str, number: PageNumber) -> dict[str, Any]:
        photo = shelf.photo(digest, number)
        return {"size": photo.pixels.shape[1::-1], "when": photo.taken.when, "position": photo.taken.position}

    return routes
