"""Write src/leafkey/data/foliage.npz: cluster centres of leaf and non-leaf images in DINOv2's feature space.

python -m scripts.write_foliage DATA
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from leafkey.arrays import Floats, Pixels
from leafkey.drawn.painting import lay_out, paint
from leafkey.drawn.variety import random_form
from leafkey.imaging.photo import read_photo
from leafkey.naming.descriptors.appearance import class_token, whole_view
from leafkey.naming.descriptors.registry import WHOLE_VIEW
from leafkey.naming.foliage import FOLIAGE_FILE
from leafkey.threads import all_cores
from leafkey.training.extraction import extract
from scripts.lists import capped, listed

ON_PAPER, DRAWN_LEAVES, DRAWN_OTHERS = 160, 20, 60


def drawn_leaf(rng: np.random.Generator) -> Pixels:
    leaf, shape = lay_out(random_form(rng), 300, rng.uniform(0, 360))
    return paint([leaf], shape, colour=tuple(rng.uniform(0, [120, 130, 70]) * rng.integers(2)))


def drawn_other(rng: np.random.Generator, kind: int) -> Pixels:
    """A blank, a gradient, noise, writing, a disc, a card or a grid."""
    paper = rng.uniform(0, 255, 3) if kind < 2 else np.full(3, rng.uniform(190, 255))
    image: Floats = np.full((300, 400, 3), paper, np.float32)
    ink = rng.uniform(0, 180, 3).tolist()
    if kind == 1:
        image += np.linspace(-60, 60, 400)[:, None] * rng.uniform(-1, 1)
    elif kind == 2:
        image = cv2.GaussianBlur(rng.uniform(0, 255, image.shape), (0, 0), rng.uniform(0.2, 2))
    image = image.clip(0, 255).astype(np.uint8)
    if kind == 3:
        for line in range(rng.integers(1, 10)):
            words = "".join(rng.choice(list("aeioustrnldmhc   "), 30))
            cv2.putText(image, words, (15, 35 + 28 * line), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (20, 20, 20), 2)
    elif kind == 4:
        cv2.circle(image, rng.integers(120, 180, 2).tolist(), int(rng.integers(30, 110)), ink, -1, cv2.LINE_AA)
    elif kind == 5:
        cv2.rectangle(image, rng.integers(20, 120, 2).tolist(), rng.integers(180, 280, 2).tolist(), ink, -1)
    elif kind == 6:
        step = rng.integers(10, 50)
        image[::step] = image[:, ::step] = ink
    return image


def cluster_centres(tokens: Floats | Sequence[Floats], count: int) -> Floats:
    return np.asarray(normalize(KMeans(count, n_init=1, random_state=0).fit(normalize(tokens)).cluster_centers_))


def main(data: str) -> None:
    rng = np.random.default_rng(0)
    paths = [one.path for one in capped(listed(Path(data), "wild") + listed(Path(data), "without-field"), 12)]
    descriptors = [one.vectors for one in extract(paths, ("leaf_view", WHOLE_VIEW), jobs=all_cores())]
    on_paper = [path for path, one in zip(paths, descriptors, strict=True) if "leaf_view" in one]
    images = [read_photo(on_paper[n]).pixels for n in rng.choice(len(on_paper), ON_PAPER, replace=False)]
    images += [drawn_leaf(rng) for _ in range(DRAWN_LEAVES)]
    outdoors = cluster_centres([one[WHOLE_VIEW] for one in descriptors if WHOLE_VIEW in one], 256)
    arrays = {
        "foliage": np.vstack([outdoors, cluster_centres(list(map(whole_view, images)), 96)]),
        "other": cluster_centres([whole_view(drawn_other(rng, number % 7)) for number in range(DRAWN_OTHERS)], 30),
        "cut_out": cluster_centres(
            class_token(np.array([one["leaf_view"] for one in descriptors if "leaf_view" in one])), 192
        ),
    }
    np.savez_compressed(
        FOLIAGE_FILE, allow_pickle=False, **{kind: array.astype(np.float16) for kind, array in arrays.items()}
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
