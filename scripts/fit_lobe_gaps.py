"""Fit the regression that tells gaps between lobes from eaten holes.

    python -m scripts.fit_lobe_gaps DATA

Gaps are the holes that are proposed on real leaves of lobed and compound species. Eaten holes are cut
into the same leaves, and into unlobed ones. All the leaves are from the tuning lists.
"""

import json
import sys
import zlib
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from leafkey.arrays import Floats, Points
from leafkey.batch.workers import run_locally
from leafkey.errors import LeafkeyError
from leafkey.geometry.outline import area, from_frame, project
from leafkey.geometry.raster import depth_in, fill, trace
from leafkey.imaging.photo import read_photo
from leafkey.imaging.view import View
from leafkey.reading.leaf import Leaf
from leafkey.reading.lobe_gaps import WEIGHTS_FILE, gap_features, proposed_gaps
from leafkey.reading.orientation import with_prediction
from leafkey.reading.page_reader import PageReader
from leafkey.species.table import lookup
from leafkey.terms import COMPOUND_TYPES, LeafType, Margin
from leafkey.threads import all_cores
from scripts.lists import Listed, capped, listed

_GRID_PX = 300
# Most leaves are undamaged, so reporting a gap as damage is the worse error.
_GAP_WEIGHT = 2.0


def is_divided(species: str) -> bool:
    entry = lookup(species)
    is_lobed = bool({Margin.LOBATE, Margin.PINNATIFID} & set(entry.margins))
    return is_lobed or entry.leaf_type in (*COMPOUND_TYPES, LeafType.PALMATELY_LOBED)


def random_hole(leaf: Leaf, rng: np.random.Generator) -> Points | None:
    """A synthetic hole: a polygon, like a scissor cut, or a chain of discs, like caterpillar damage."""
    zoom, shape = _GRID_PX / leaf.size, (_GRID_PX + 10,) * 2
    low = leaf.blade.min(axis=0) - 3 / zoom
    depth = depth_in(fill([(leaf.blade - low) * zoom], shape, [(hole - low) * zoom for hole in leaf.holes]))
    y, x = rng.choice(np.argwhere(depth > 0.4 * depth.max()))
    centre, radius = np.array([x, y], float), depth[y, x] * rng.uniform(0.3, 0.9)
    if rng.random() < 0.6:
        angles = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(4, 10)))
        corners = np.column_stack([np.cos(angles) * rng.uniform(1, 3), np.sin(angles)])
        corners *= rng.uniform(0.75, 1, (len(angles), 1))
        angle = rng.uniform(0, np.pi)
        eaten = fill([from_frame(corners, centre, centre + radius * np.array([np.cos(angle), np.sin(angle)]))], shape)
    else:
        eaten = np.zeros(shape, bool)
        for at in centre + np.cumsum(rng.normal(0, 0.5 * radius, (rng.integers(1, 6), 2)), axis=0):
            cv2.circle(eaten.view(np.uint8), at.astype(int).tolist(), int(radius * rng.uniform(0.4, 0.9)), (1,), -1)
    outlines = trace((eaten & (depth > 3)).astype(np.float32))
    return outlines[0] / zoom + low if outlines and area(outlines[0]) > 30 else None


def samples(example: Listed) -> list[tuple[Floats, bool, float]]:
    """For each proposed gap: its features, whether it is a true one, and its share of the blade."""
    reader, rng = PageReader(read_photo(example.path)), np.random.default_rng(zlib.crc32(example.path.name.encode()))
    try:
        if reader.is_outdoors or not (reading := reader.main_leaf).is_broad:
            return []
    except LeafkeyError:
        return []
    leaf, cutout = reading.leaf, reading.cutout
    holes = [(leaf, gap, True) for gap in proposed_gaps(leaf) if is_divided(example.species)]
    if (hole := random_hole(leaf, rng)) is not None:
        pixels = np.where(fill([project(hole, cutout.placing)], cutout.pixels.shape)[..., None], 255, cutout.pixels)
        holed = with_prediction(replace(leaf, holes=(*leaf.holes, hole)), View(pixels, cutout.placing, is_cutout=True))
        holes += [(holed, gap, False) for gap in proposed_gaps(holed) if gap is hole]
    return [(gap_features(own, one), is_gap, area(one) / area(leaf.blade)) for own, one, is_gap in holes]


def main(data: str) -> None:
    candidates = [one for name in ("without-field", "field-dev", "wild") for one in listed(Path(data), name)]
    # Flavia's grey copies show sheen and veins as holes, and Leafsnap's lab images are too small.
    candidates = [
        one for one in candidates if one.view != "outdoors" and one.source not in ("flavia", "leafsnap-lab", "silva")
    ]
    examples = capped([one for one in candidates if is_divided(one.species)], 60)
    examples += capped([one for one in candidates if not is_divided(one.species)], 2)
    results = run_locally(samples, examples, all_cores())
    rows = [
        (one.species, *row) for one, own in zip(examples, results, strict=True) if isinstance(own, list) for row in own
    ]
    species, features, is_gap, shares = map(np.array, zip(*rows, strict=True))
    weights = np.sqrt(shares) * np.where(
        is_gap, _GAP_WEIGHT * np.sqrt(shares[~is_gap]).sum() / np.sqrt(shares[is_gap]).sum(), 1
    )
    weights /= weights.mean()
    regression = LogisticRegression(C=10, fit_intercept=False, max_iter=2000)
    held_out = cross_val_predict(
        regression, features, is_gap, groups=species, cv=GroupKFold(5), params={"sample_weight": weights}
    )
    for name, own in (("gaps", is_gap), ("eaten holes", ~is_gap)):
        accuracy = np.average(held_out[own] == is_gap[own], weights=shares[own])
        print(f"{own.sum()} {name}: {accuracy:.1%} of their area is judged rightly, with species left out")
    WEIGHTS_FILE.write_text(json.dumps(regression.fit(features, is_gap, weights).coef_[0].round(3).tolist()) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
