"""The record of one real leaf in the training set, and the file that stores them."""

import lzma
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from leafkey.arrays import Indices, Pixels, Points
from leafkey.geometry.outline import close

STEPS_PER_PX = 16


@dataclass(frozen=True)
class Specimen:
    """Outlines are in pixels of the original image. Most outdoor photos have none."""

    species: str
    source: str
    photo: bytes = b""
    """WebP; empty for a silhouette."""
    zoom: float = 1.0
    """The scale of `photo` relative to the original image."""
    packed_outlines: tuple[Indices, ...] = ()
    """The blade (starting at its base), the petiole, and then the holes."""
    apex: tuple[float, ...] = ()
    size_px: float = 0.0
    types: tuple[str, ...] = ()
    margins: tuple[str, ...] = ()
    is_alone: bool = False
    """Whether the photo holds no other leaf."""
    label_weights: tuple[float, float] = (0.0, 0.0)
    """The weights of the base and apex labels in the loss."""
    is_outdoors: bool = False

    @property
    def outlines(self) -> list[Points]:
        return [np.cumsum(steps.T, axis=0) / STEPS_PER_PX for steps in self.packed_outlines]

    @property
    def pixels(self) -> Pixels:
        decoded = cv2.imdecode(np.frombuffer(self.photo, np.uint8), cv2.IMREAD_COLOR)
        assert decoded is not None
        return decoded[..., ::-1].copy()


def simplified(outline: Points, tolerance: float) -> Points:
    """Douglas-Peucker simplification that keeps the first point, which is the base."""
    halves = np.array_split(close(outline).astype(np.float32), 2)
    return np.vstack([cv2.approxPolyDP(half, tolerance, False)[:, 0] for half in halves])[:-1]


def pack_outline(outline: Points) -> Indices:
    """Delta-encode in fixed point, which compresses well."""
    return np.diff(np.round(outline * STEPS_PER_PX), axis=0, prepend=0).astype(np.int32).T.copy()


def save_specimens(specimens: Sequence[Specimen], path: Path) -> None:
    path.write_bytes(lzma.compress(pickle.dumps(specimens), preset=0))


def load_specimens(path: Path) -> list[Specimen]:
    specimens: list[Specimen] = pickle.loads(lzma.decompress(path.read_bytes()))
    return specimens
