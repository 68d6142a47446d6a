"""Whether a picture shows leaves at all, by how near its class token lies to those of pictures that do."""

from functools import cache

import numpy as np

from leafkey.arrays import Floats
from leafkey.species.table import DATA_FOLDER

FOLIAGE_FILE = DATA_FOLDER / "foliage.npz"
# Photos of leaves from sources that were left out lay above the first cosine, and everyday photos below it.
_LEAST_LIKENESS, _SURELY_A_LEAF = 0.23, 0.75
# Leaves are usually four times as like foliage as like an empty picture, and a lone needle nearly twice.
_LEAD = 1.5


def shows_foliage(whole_view: Floats) -> bool:
    """Nearly empty pictures lie close to a leaf on paper, so they have anchors of their own."""
    return _likeness(whole_view, "foliage") > max(_LEAST_LIKENESS, _LEAD * _likeness(whole_view, "other"))


def is_surely_a_leaf(cut_out: Floats) -> bool:
    """Anything that is cut out and laid on white looks rather like a leaf, so this cannot say that one is not."""
    return _likeness(cut_out, "cut_out") > _SURELY_A_LEAF


def _likeness(token: Floats, kind: str) -> float:
    return float((_anchors()[kind] @ token).max() / np.linalg.norm(token))


@cache
def _anchors() -> dict[str, Floats]:
    """Unit vectors, from `scripts/write_foliage.py`."""
    with np.load(FOLIAGE_FILE) as saved:
        return {kind: anchors.astype(np.float32) for kind, anchors in saved.items()}
