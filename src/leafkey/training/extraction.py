"""Descriptors for many images, in parallel, cached by each image's content."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from leafkey.arrays import Floats
from leafkey.batch.workers import WorkerDied, run_locally
from leafkey.errors import DAMAGED_ARCHIVE, WeightsError, explain
from leafkey.geometry.raster import turned
from leafkey.imaging.photo import read_photo
from leafkey.naming.descriptors.registry import (
    CLOSE_VIEW,
    DESCRIPTORS,
    IMAGENET_VIEW,
    WHOLE_VIEW,
    describe,
    published_networks,
)
from leafkey.naming.model_input import check_foliage, input_from_page
from leafkey.reading.page_reader import PageReader, reading_identity
from leafkey.reading.storage import anonymous, from_bytes, has_pixels, to_bytes, with_fresh_axis
from leafkey.training.cache import descriptor_cache

Vectors: TypeAlias = dict[str, Floats]
Progress: TypeAlias = Callable[[Iterable[Any], int], Iterable[Any]]
"""Wraps an iterable of known length, to show how far it has come."""

# Starting workers costs about as much as this many images.
_MIN_FILES_FOR_WORKERS = 9
# These need the photo itself, so a stored reading cannot give them.
_OF_SOME_PHOTOS = (WHOLE_VIEW, CLOSE_VIEW)


def no_progress(items: Iterable[Any], total: int) -> Iterable[Any]:
    return items


@dataclass(frozen=True)
class Extracted:
    """One image's descriptors and the reading that they came from, or why there are none."""

    vectors: Vectors
    reading: bytes = b""
    """Empty for a photo that was seen only as a whole."""
    digest: str = ""
    error: str = ""


def extract(
    items: Sequence[Path | bytes],
    names: Sequence[str],
    *,
    jobs: int = 1,
    degrees: float = 0,
    progress: Progress = no_progress,
) -> list[Extracted]:
    """Each item is an image's path, or a stored reading whose axis is to be found again."""
    for network in published_networks(names):
        # Here, so that workers neither race to download them nor each fail on every image.
        try:
            assert network.weights
            network.weights.checked()
        except WeightsError as error:
            raise WeightsError(f"{error}. `--method shape` needs no weights") from error
    results = run_locally(
        partial(_extract_one, names=names, degrees=degrees), items, jobs if len(items) >= _MIN_FILES_FOR_WORKERS else 1
    )
    return [
        Extracted({}, error=one.reason) if isinstance(one, WorkerDied) else one for one in progress(results, len(items))
    ]


def _extract_one(item: Path | bytes, names: Sequence[str], degrees: float) -> Extracted:
    try:
        if isinstance(item, bytes):
            digest = hashlib.sha256(item).hexdigest()
        else:
            with item.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        key = f"{digest} {degrees:g} {reading_identity()}"
        # A method without whole views cuts a leaf out where one with them would not, and must not leave it for that.
        own = key if WHOLE_VIEW in names else f"{key} outline"
        found = _recalled(key, names) or _recalled(own, names) or _computed(item, own, names, degrees)
        return replace(found, digest=digest)
    except Exception as error:  # One odd image must not end a run over thousands.
        return Extracted({}, error=explain(error))


def _vector_key(key: str, name: str) -> str:
    return f"{key} {name} {DESCRIPTORS[name].identity}"


def _remembered(key: str, vectors: Vectors) -> Vectors:
    for name, vector in vectors.items():
        descriptor_cache().set(_vector_key(key, name), vector.tobytes())
    return vectors


def _recalled(key: str, names: Sequence[str]) -> Extracted | None:
    """An empty entry says that the image has no such thing."""
    packed, values = (
        descriptor_cache().get(key),
        {name: descriptor_cache().get(_vector_key(key, name)) for name in names},
    )
    if (
        packed is None
        or any(values.get(name, b"") is None for name in _OF_SOME_PHOTOS)
        or not (packed or WHOLE_VIEW in names)
    ):
        return None
    if IMAGENET_VIEW in names and values[WHOLE_VIEW] and not values[IMAGENET_VIEW]:
        return None
    vectors = {
        name: np.frombuffer(value, np.float32)
        for name, value in values.items()
        if value and len(value) == 4 * DESCRIPTORS[name].size
    }
    with suppress(*DAMAGED_ARCHIVE):
        if packed and (missing := set(names) - {*vectors, *_OF_SOME_PHOTOS, IMAGENET_VIEW}):
            vectors |= _remembered(key, describe(from_bytes(packed), missing))
        return Extracted(vectors, packed)
    return None


def _computed(item: Path | bytes, key: str, names: Sequence[str], degrees: float) -> Extracted:
    if isinstance(item, bytes):
        # The axis is found from the veins as well, so a leaf without pixels keeps the one that it has.
        reading = with_fresh_axis(from_bytes(item)) if has_pixels(item) else from_bytes(item)
        vectors, packed = describe(reading, names), to_bytes(reading) if has_pixels(item) else item
    else:
        photo = read_photo(item)
        model_input = input_from_page(PageReader(replace(photo, pixels=turned(photo.pixels, degrees), tag=None)), names)
        vectors, packed = (
            model_input.vectors(names),
            to_bytes(anonymous(model_input.reading)) if model_input.reading else b"",
        )
        check_foliage(model_input, vectors)
    for name in _OF_SOME_PHOTOS:
        if name in names and name not in vectors:
            descriptor_cache().set(_vector_key(key, name), b"")
    descriptor_cache().set(key, packed)
    return Extracted(_remembered(key, vectors), packed)
