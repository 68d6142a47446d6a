"""Read the training leaves in a model file of format 1."""

import io
import zipfile

import numpy as np
from PIL import Image
from pydantic import BaseModel

from leafkey.imaging.view import View
from leafkey.naming.descriptors.upright_crop import SIDE_PX, upright
from leafkey.naming.model import KeptImage
from leafkey.reading.leaf import Leaf, Petiole
from leafkey.reading.reading import Reading
from leafkey.reading.storage import to_bytes, unpack
from leafkey.terms import Flag

_STEPS_PER_PX = 64


class _Manifest(BaseModel):
    leaves: list[tuple[str, str, str]]


def kept_images(archive: zipfile.ZipFile) -> list[KeptImage]:
    labels = _Manifest.model_validate_json(archive.read("model.json")).leaves
    return [KeptImage(*own, to_bytes(_reading(archive.read(f"leaves/{n}.npz"))), {}) for n, own in enumerate(labels)]


def _reading(contents: bytes) -> Reading:
    """Format 1 stored an upright crop of the blade. Map it back under the outline, so the axis can be found anew."""
    saved = dict(np.load(io.BytesIO(contents), allow_pickle=False))
    lines = {
        name: unpack(steps, _STEPS_PER_PX)
        for name, steps in saved.items()
        if name in ("blade", "petiole") or name.startswith("hole")
    }
    leaf = Leaf(
        blade=lines["blade"],
        apex_index=int(saved["apex_index"]),
        petiole=Petiole(lines["petiole"], *saved["petiole_size"].tolist()) if "petiole" in lines else None,
        holes=tuple(line for name, line in lines.items() if name.startswith("hole")),
        pixel=float(saved["pixel"]),
        flags=tuple(map(Flag, saved["flags"].tolist())),
    )
    picture = np.asarray(Image.open(io.BytesIO(saved["portrait"].tobytes()), formats=["JPEG"]))
    if picture.shape != (SIDE_PX, SIDE_PX, 3):
        raise ValueError("not a portrait")
    return Reading(leaf, View(picture, np.vstack([upright(leaf), [0, 0, 1]])))
