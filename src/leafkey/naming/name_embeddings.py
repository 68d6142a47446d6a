"""What a language-image model knows of each species' name, carried over to DINOv2's class token.

`scripts/write_names.py` does that once, so that nobody else needs the language-image model.
"""

import hashlib
from collections.abc import Sequence
from functools import cache

import numpy as np

from leafkey.arrays import Floats, Indices, Mask
from leafkey.species.table import DATA_FOLDER, accepted_name

NAMES_FILE = DATA_FOLDER / "names.npz"
_LOOK_ALIKES = 5


def name_vectors(species: Sequence[str]) -> Floats:
    """Unit vectors, alike for species that are spoken of alike; zero for a name that the table lacks."""
    rows = _rows(species)
    return np.asarray(_stored()["vectors"][rows] * (rows >= 0)[:, None])


def in_name_space(gists: Floats, is_whole_view: Mask) -> Floats:
    """Class tokens as vectors whose product with a name's vector says how well the name fits."""
    stored = _stored()
    return np.asarray((gists - stored["centres"][is_whole_view.astype(int)]) @ stored["map"])


def borrowed_name(seen: Floats) -> Floats:
    """For a species whose own name is unknown: the mean of the names that best fit its images."""
    vectors = _stored()["vectors"]
    return np.asarray(vectors[np.argsort(vectors @ seen.mean(axis=0))[-_LOOK_ALIKES:]].mean(axis=0))


@cache
def names_identity() -> str:
    return hashlib.sha256(NAMES_FILE.read_bytes()).hexdigest()[:12]


def _rows(species: Sequence[str]) -> Indices:
    row_of = {name: row for row, name in enumerate(_stored()["species"].tolist())}
    return np.array([row_of.get(accepted_name(name), -1) for name in species])


@cache
def _stored() -> dict[str, Floats]:
    with np.load(NAMES_FILE) as saved:
        return {name: array if name == "species" else array.astype(np.float32) for name, array in saved.items()}
