"""Text embeddings of species names from a language-image model, and a linear map to them from DINOv2's class token.

`scripts/write_names.py` precomputes both, so that users do not need the language-image model.
"""

import hashlib
from collections.abc import Sequence
from functools import cache

import numpy as np

from leafkey.arrays import Floats, Indices, Mask
from leafkey.species.table import DATA_FOLDER, accepted_name

NAMES_FILE = DATA_FOLDER / "names.npz"
_NAMES_TO_AVERAGE = 5


def name_vectors(species: Sequence[str]) -> Floats:
    """Each name's embedding as a unit vector; zero for a name that the table lacks."""
    rows = _rows(species)
    return np.asarray(_stored()["vectors"][rows] * (rows >= 0)[:, None])


def in_name_space(class_tokens: Floats, is_whole_view: Mask) -> Floats:
    """Project class tokens into the space of name embeddings, where a dot product scores how well a name fits."""
    stored = _stored()
    return np.asarray((class_tokens - stored["centres"][is_whole_view.astype(int)]) @ stored["map"])


def nearness_to_cut_outs(class_tokens: Floats) -> Floats:
    """Above 0 where a token is nearer to the mean cut-out leaf than to the mean whole view, as for a leaf on paper."""
    cut_out, whole_view = _stored()["centres"]
    return np.asarray((class_tokens - (cut_out + whole_view) / 2) @ (cut_out - whole_view))


def imputed_name_vector(projected: Floats) -> Floats:
    """For a species with no name embedding: the mean of those that best match its projected images."""
    vectors = _stored()["vectors"]
    return np.asarray(vectors[np.argsort(vectors @ projected.mean(axis=0))[-_NAMES_TO_AVERAGE:]].mean(axis=0))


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
