"""The scorer that tells leaves from whatever else lies on a sheet, learnt from composed sheets and real pictures."""

from functools import partial

import numpy as np

from leafkey.batch.workers import run_locally
from leafkey.geometry.raster import shrink
from leafkey.imaging.photo import read_photo
from leafkey.reading.segmentation.objects import LEAST_LEAF_PX, candidates, scorer_features
from leafkey.reading.segmentation.plain import SEARCH_SIDE_PX, separated
from leafkey.species.table import lookup
from leafkey.terms import BLADE_TYPES
from leafkey.threads import all_cores
from leafkey.training.perceptron import fit_perceptron
from scripts.scorers import save
from scripts.scorers.sheets import compose, sprite

SHEETS = 1600


def objects_in(small):
    parts = separated(small)
    return candidates(parts.mask, parts.colours, parts.difference) if parts else []


def real_picture(example):
    """Features, labels and a cut-out. The most salient object is the leaf; beside a whole blade, the rest are not."""
    small = shrink(read_photo(example.path).pixels, SEARCH_SIDE_PX)
    if not (objects := objects_in(small)):
        return None
    main = max(objects, key=lambda found: found.salience)
    alone = lookup(example.species).leaf_type in BLADE_TYPES
    known = [found is main or found.on_frame > 0.2 or (alone and found.area < 0.3 * main.area) for found in objects]
    cutout = shrink(sprite(small[main.patch.box], main.patch.mask.astype(np.float32)), 260)
    usable = main.on_frame == 0 and main.patch.mask.sum() > 2500
    return (
        scorer_features(objects)[known],
        np.array([found is main for found in objects])[known],
        cutout if usable else None,
    )


def composed_sheet(cutouts, seed):
    picture, leaves = compose(cutouts, np.random.default_rng(seed))
    if not (objects := objects_in(picture)):
        return None
    shares = np.array([leaves[found.patch.box][found.patch.mask].mean() for found in objects])
    sizes = np.array([found.patch.mask.sum() for found in objects])
    known = ((shares > 0.4) & (sizes > LEAST_LEAF_PX / 2)) | (shares < 0.05)
    return scorer_features(objects)[known], shares[known] > 0.4


def examples(real):
    pictures = [one for one in run_locally(real_picture, real, all_cores()) if one]
    cutouts = [cutout for _, _, cutout in pictures if cutout is not None]
    sheets = [one for one in run_locally(partial(composed_sheet, cutouts), range(SHEETS), all_cores()) if one]
    return [one[:2] for one in pictures], sheets


def train(pictures, sheets):
    features, labels = (np.concatenate(part) for part in zip(*pictures, *sheets, strict=True))
    # Sixty leaves on one sheet, or the letters of one label, teach little more than a few do.
    weights = np.concatenate(
        [np.where(own, max(own.sum(), 1) ** -0.5, max((~own).sum(), 1) ** -0.25) for _, own in pictures + sheets]
    )
    print(f"leaf or not: {labels.sum()} leaves, {(~labels).sum()} other objects")
    save(fit_perceptron(features, labels, (128, 48), 50, 0.05, weights / weights.mean()), "leaf_or_not")
