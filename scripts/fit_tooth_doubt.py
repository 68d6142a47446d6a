"""Fit the regression behind the flag `uncertain_teeth`.

    python -m scripts.fit_tooth_doubt DATA

Each leaf is read at its own size and reduced. The regression learns, from the reduced reading alone, whether the two
counts differ. All the leaves are from the tuning lists.
"""

import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from leafkey.arrays import Floats
from leafkey.geometry.raster import shrink
from leafkey.imaging.photo import read_photo
from leafkey.reading.reading import Reading
from leafkey.reading.tooth_doubt import WEIGHTS_FILE, doubt_features
from leafkey.species.table import lookup
from leafkey.terms import BLADE_TYPES
from scripts.common import computed, main_leaf
from scripts.lists import capped, listed

REDUCTION, TOLERANCE = 0.6, 0.1
_MIN_IMAGE_PX = 600
# A wrong count with no flag costs this many times as much as a needless flag.
_MISS_WEIGHT = 2.0


def reduced_reading(path: Path) -> tuple[Reading, bool] | None:
    """The leaf at the smaller size, and whether its count changed. None unless it has a count at both sizes."""
    pixels = read_photo(path).pixels
    if (full := main_leaf(pixels)) is None or full.teeth is None:
        return None
    small = main_leaf(shrink(pixels, round(REDUCTION * max(pixels.shape))))
    if small is None or small.teeth is None:
        return None
    return small, abs(len(small.teeth) - len(full.teeth)) > TOLERANCE * len(full.teeth)


def sample(path: Path) -> tuple[Floats, bool] | None:
    reading, has_changed = reduced_reading(path) or (None, False)
    return (
        (doubt_features(reading.leaf, reading.sides, reading.teeth), has_changed) if reading and reading.teeth else None
    )


def main(data: str) -> None:
    examples = [
        one
        for name in ("without-field", "field-dev", "wild")
        for one in listed(Path(data), name)
        if one.view != "outdoors"
        and one.source != "silva"
        and lookup(one.species).leaf_type in BLADE_TYPES
        and lookup(one.species).margins != ("entire",)
        and max(Image.open(one.path).size) >= _MIN_IMAGE_PX
    ]
    examples = capped(examples, 5)
    samples = computed(sample, [one.path for one in examples])
    rows = [(one.species, *own) for one, own in zip(examples, samples, strict=True) if own]
    species, features, has_changed = map(np.array, zip(*rows, strict=True))
    regression = LogisticRegression(C=10, fit_intercept=False, class_weight={0: 1, 1: _MISS_WEIGHT}, max_iter=2000)
    flagged = cross_val_predict(regression, features, has_changed, groups=species, cv=GroupKFold(5))
    print(
        f"{len(rows)} toothed leaves, with species left out: {has_changed.mean():.0%} change, "
        f"{flagged.mean():.0%} are flagged, and {(has_changed & ~flagged).mean():.0%} change with no flag"
    )
    WEIGHTS_FILE.write_text(json.dumps(regression.fit(features, has_changed).coef_[0].round(3).tolist()) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
