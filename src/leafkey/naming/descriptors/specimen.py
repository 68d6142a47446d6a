"""What is kept of an image: enough to compute any descriptor again, now or in a later release."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from leafkey.arrays import Floats, Mask, Pixels, Points
from leafkey.reading.description import Description
from leafkey.reading.leaf import Leaf, Petiole

# Outlines are stored as steps on a grid this much finer than the pixels, which compress well.
_STEPS_PER_PX = 64


@dataclass(frozen=True)
class Specimen:
    description: Description
    portrait: Pixels
    aligned: Mask | None = None
    """Hamid and Al-Haddad's own aligned mask, for their methods."""

    @property
    def leaf(self) -> Leaf:
        return self.description.leaf

    def to_bytes(self) -> bytes:
        leaf, picture, archive = self.leaf, io.BytesIO(), io.BytesIO()
        Image.fromarray(self.portrait).save(picture, "JPEG", quality=97)
        arrays = {
            "blade": _pack(leaf.blade),
            "apex_index": np.array(leaf.apex_index),
            "pixel": np.array(leaf.pixel),
            "flags": np.array(leaf.flags, str),
            "portrait": np.frombuffer(picture.getvalue(), np.uint8),
            **{f"hole{number}": _pack(hole) for number, hole in enumerate(leaf.holes)},
        }
        if leaf.petiole:
            arrays |= {
                "petiole": _pack(leaf.petiole.outline),
                "petiole_size": np.array([leaf.petiole.length, leaf.petiole.width]),
            }
        if self.aligned is not None:
            arrays["aligned"] = self.aligned
        np.savez_compressed(archive, allow_pickle=False, **arrays)
        return archive.getvalue()

    @classmethod
    def from_bytes(cls, contents: bytes) -> "Specimen":
        saved = dict(np.load(io.BytesIO(contents), allow_pickle=False))
        leaf = Leaf(
            blade=_unpack(saved["blade"]),
            apex_index=int(saved["apex_index"]),
            petiole=Petiole(_unpack(saved["petiole"]), *saved["petiole_size"].tolist()) if "petiole" in saved else None,
            holes=tuple(_unpack(steps) for name, steps in saved.items() if name.startswith("hole")),
            pixel=float(saved["pixel"]),
            flags=tuple(saved["flags"].tolist()),
        )
        picture = Image.open(io.BytesIO(saved["portrait"].tobytes()), formats=["JPEG"])
        return cls(Description(leaf), np.asarray(picture), saved.get("aligned"))


def _pack(points: Points) -> Floats:
    return np.diff(np.round(points * _STEPS_PER_PX), axis=0, prepend=0).astype(np.int32)


def _unpack(steps: Floats) -> Points:
    return np.asarray(np.cumsum(steps, axis=0) / _STEPS_PER_PX)
