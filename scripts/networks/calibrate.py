"""Calibrate the confidence behind the three `uncertain_` flags.

    python -m scripts.networks.calibrate DATA

It uses the leaves of the tuning lists that the networks were not trained on. Run it after `export`: it needs the
cross-validation networks that `export margin` writes to results/.
"""

import json
import sys
from collections import defaultdict
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from leafkey.arrays import Floats
from leafkey.geometry.outline import norm
from leafkey.imaging.view import View
from leafkey.reading.confidence import CONFIDENCE_FILE, Confidence, log_odds
from leafkey.reading.margin_term import MIN_PX_FOR_ENTIRE, margin_probabilities
from leafkey.reading.orientation import orient
from leafkey.reading.segmentation.silhouette import Silhouette
from leafkey.species.table import lookup
from leafkey.terms import BLADE_TYPES, Flag, LeafType
from scripts.common import computed, main_leaf
from scripts.lists import Listed, listed
from scripts.networks.annotate import training_images
from scripts.networks.gather import allowed_types, has_clear_petiole
from scripts.networks.margin_folds import margin_fold, network_without

LEAF_COUNT = 600
# Readings below this confidence are flagged, unless that would flag more than this share of leaves.
_MIN_CONFIDENCE, _MAX_FLAGGED_SHARE = 0.85, 0.14
_NO_VEINS = View(np.zeros((8, 8, 3), np.uint8))


def held_out_images(data: Path) -> list[Listed]:
    """Images outside the training set, about equally many from each source, since users' images vary as widely."""
    trained_on, by_source = {one.path for one in training_images(data)}, defaultdict(list)
    for one in (one for name in ("without-field", "field-dev", "wild") for one in listed(data, name)):
        if one.path not in trained_on and one.source != "silva" and one.view != "outdoors" and " " in one.species:
            by_source[one.source].append(one)
    per_source = LEAF_COUNT // sum(len(group) > 100 for group in by_source.values())
    return [one for group in by_source.values() for one in group[:: max(1, len(group) // per_source)]]


def predictions(example: Listed) -> list[tuple[Flag, float, bool]]:
    """For each flag that can be checked: the network's probability, and whether its prediction was correct."""
    if (reading := main_leaf(example.path)) is None or (leaf := reading.leaf).prediction is None:
        return []
    results, species = [], lookup(example.species)
    if allowed := allowed_types(example, leaf):
        results.append(
            (
                Flag.UNCERTAIN_TYPE,
                leaf.prediction.types.max(),
                list(LeafType)[leaf.prediction.types.argmax()] in allowed,
            )
        )
    if species.margins and species.leaf_type in BLADE_TYPES and leaf.size / leaf.pixel > MIN_PX_FOR_ENTIRE:
        probabilities = margin_probabilities(leaf, network_without(margin_fold(species.name)))
        results.append(
            (
                Flag.UNCERTAIN_MARGIN,
                max(probabilities.values()),
                max(probabilities, key=probabilities.__getitem__) in species.margins,
            )
        )
    if has_clear_petiole(leaf):
        # The petiole gives the true axis. Remove it, and see whether the network still finds that axis.
        for view in (reading.view, _NO_VEINS):
            bare = orient(Silhouette(leaf.blade, leaf.holes, leaf.pixel), view, is_even=True)
            assert bare.prediction is not None
            error = max(norm(bare.base - leaf.base), norm(bare.apex - leaf.apex)) / leaf.axis_length
            results.append((Flag.UNCERTAIN_AXIS, float(bare.prediction.axis_confidence), error < 0.15))
    return results


def fit_confidence(probabilities: Floats, is_correct: Floats) -> Confidence:
    """Platt scaling, and the threshold below which a reading is flagged."""
    regression = LogisticRegression(C=100).fit(log_odds(probabilities)[:, None], is_correct)
    confidence = Confidence(round(float(regression.coef_[0, 0]), 3), round(float(regression.intercept_[0]), 3))
    return replace(
        confidence,
        least=round(min(_MIN_CONFIDENCE, float(np.quantile(confidence.chance(probabilities), _MAX_FLAGGED_SHARE))), 3),
    )


def main(data: str) -> None:
    per_image = computed(predictions, held_out_images(Path(data).resolve()))
    results, table = [one for group in per_image for one in group], {}
    for flag in (Flag.UNCERTAIN_AXIS, Flag.UNCERTAIN_TYPE, Flag.UNCERTAIN_MARGIN):
        probabilities, is_correct = np.array([one[1:] for one in results if one[0] is flag], float).T
        table[flag] = asdict(confidence := fit_confidence(probabilities, is_correct))
        flagged = confidence.chance(probabilities) < confidence.least
        print(
            f"{flag}: {len(probabilities)} readings, {is_correct.mean():.0%} right, "
            f"{flagged.mean():.0%} flagged; {confidence}"
        )
    CONFIDENCE_FILE.write_text(json.dumps(table, indent=1) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
