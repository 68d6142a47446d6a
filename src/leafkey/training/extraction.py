"""Descriptors for many images, in parallel, cached by each image's content."""

import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeAlias

import diskcache
import numpy as np
from platformdirs import user_cache_path

from leafkey.arrays import Floats, Pixels
from leafkey.batch.workers import Lost, run_locally
from leafkey.errors import WeightsError, explain
from leafkey.imaging.photo import read_photo
from leafkey.naming.descriptors.portrait import portrait
from leafkey.naming.descriptors.registry import DESCRIPTORS, SPECIMEN_VERSION, describe, needs_alignment, needs_network
from leafkey.naming.descriptors.specimen import Specimen
from leafkey.networks import weights
from leafkey.papers.hamid import align, binarise, turned
from leafkey.reading.description import Description
from leafkey.reading.finding import main_leaf
from leafkey.reading.segmentation.plain import survey

CACHE_VARIABLE = "LEAFKEY_CACHE"
_CACHE_BYTES = 4 * 2**30

Vectors: TypeAlias = dict[str, Floats]
Progress: TypeAlias = Callable[[Iterable[Any], int], Iterable[Any]]
"""Wraps an iterable of known length, to show how far it has come."""


def no_progress(items: Iterable[Any], total: int) -> Iterable[Any]:
    return items


@dataclass(frozen=True)
class Extracted:
    """One image's descriptors and what they were computed from, or why there are none."""

    vectors: Vectors
    specimen: bytes = b""
    digest: str = ""
    error: str = ""


def specimen_for(pixels: Pixels, described: Description, names: Sequence[str]) -> Specimen:
    aligned = align(binarise(pixels)).mask if needs_alignment(names) else None
    return Specimen(described, portrait(pixels, described.leaf), aligned)


def main_specimen(pixels: Pixels, names: Sequence[str]) -> Specimen:
    return specimen_for(pixels, Description(main_leaf(pixels, survey(pixels))), names)


def extract(
    paths: Sequence[Path], names: Sequence[str], *, jobs: int = 1, degrees: float = 0, progress: Progress = no_progress
) -> list[Extracted]:
    if needs_network(names):
        # Here, so that workers neither race to download them nor each fail on every image.
        try:
            weights.read(weights.DINOV2)
        except WeightsError as error:
            raise WeightsError(f"{error}. `--method shape` needs no weights") from error
    work = partial(_extract_one, names=names, degrees=degrees)
    results = run_locally(work, paths, jobs if len(paths) > 8 else 1)
    return [Extracted({}, error=one.reason) if isinstance(one, Lost) else one for one in progress(results, len(paths))]


@cache
def _open_cache(folder: str) -> diskcache.Cache:
    return diskcache.Cache(folder, size_limit=_CACHE_BYTES)


def _extract_one(path: Path, names: Sequence[str], degrees: float) -> Extracted:
    store = _open_cache(os.environ.get(CACHE_VARIABLE) or str(user_cache_path("leafkey") / "descriptors"))
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        image_key = f"{digest} {degrees:g} {SPECIMEN_VERSION} {needs_alignment(names)}"
        packed = store.get(image_key)
        if packed is None:
            pixels = turned(read_photo(path).pixels, degrees)
            packed = store[image_key] = main_specimen(pixels, names).to_bytes()
        keys = {name: f"{image_key} {name} {DESCRIPTORS[name].version}" for name in names}
        cached = {name: store.get(key) for name, key in keys.items()}
        if missing := [name for name in names if cached[name] is None]:
            for name, vector in describe(Specimen.from_bytes(packed), missing).items():
                cached[name] = store[keys[name]] = vector.tobytes()
    except Exception as error:  # One odd image must not end a run over thousands.
        return Extracted({}, error=explain(error))
    return Extracted({name: np.frombuffer(cached[name], np.float32) for name in names}, packed, digest)
