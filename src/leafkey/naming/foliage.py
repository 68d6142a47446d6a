"""Detect whether an image shows leaves, by the cosine similarity of its DINOv2 class token to reference embeddings."""

from functools import cache

import numpy as np

from leafkey.arrays import Floats
from leafkey.species.table import DATA_FOLDER

FOLIAGE_FILE = DATA_FOLDER / "foliage.npz"
# Leaf photos from held-out sources scored above this, and everyday photos below it.
MIN_FOLIAGE_SIMILARITY = 0.23
# Above this, a cut-out object is certainly a leaf.
_SURE_CUT_OUT_SIMILARITY = 0.75
# Similarity to foliage over similarity to nearly empty images: usually 4 for leaves, and nearly 2 for one needle.
MIN_SIMILARITY_RATIO = 1.5


def shows_foliage(whole_view: Floats) -> bool:
    """Nearly empty images embed close to a leaf on paper, so they have reference embeddings of their own."""
    return _similarity(whole_view, "foliage") > max(
        MIN_FOLIAGE_SIMILARITY, MIN_SIMILARITY_RATIO * _similarity(whole_view, "other")
    )


def is_surely_a_leaf(cut_out: Floats) -> bool:
    """Any object cut out on white resembles a leaf somewhat, so False does not mean that it is not one."""
    return _similarity(cut_out, "cut_out") > _SURE_CUT_OUT_SIMILARITY


def _similarity(token: Floats, kind: str) -> float:
    return float((reference_embeddings()[kind] @ token).max() / np.linalg.norm(token))


@cache
def reference_embeddings() -> dict[str, Floats]:
    """Reference embeddings of each kind of image, as unit vectors, from `scripts/write_foliage.py`."""
    with np.load(FOLIAGE_FILE) as saved:
        return {kind: references.astype(np.float32) for kind, references in saved.items()}
