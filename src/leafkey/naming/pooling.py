"""Join the evidence of several photos of one tree into probabilities and a verdict."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from leafkey.arrays import Floats, Mask
from leafkey.naming.calibration import MOST_POOLED
from leafkey.naming.evidence import Evidence
from leafkey.naming.expert import with_opinion
from leafkey.naming.model import Model
from leafkey.terms import Verdict

# Thumbnails whose mean absolute difference is below this, in grey levels, are copies of one photo.
DUPLICATE_THUMBNAIL_DIFFERENCE = 2.5
_STRONGEST_FIRST = (Verdict.SPECIES, Verdict.GENUS, Verdict.UNKNOWN)


def pooled(photos: Sequence[Evidence], model: Model, prior: Floats) -> Floats:
    """The probability of each species. A photo that agrees with the others, but less surely, does not lower it."""
    if len(photos) == 1:
        return _averaged(photos, model, prior)
    alone = [_averaged([one], model, prior) for one in photos]
    if len({int(one.argmax()) for one in alone}) > 1:
        return _averaged(photos, model, prior)
    surest = [photos[index] for index in np.argsort([-one.max() for one in alone], kind="stable")[:MOST_POOLED]]
    subsets = (subset for count in range(1, len(surest) + 1) for subset in combinations(surest, count))
    return max((_averaged(subset, model, prior) for subset in subsets), key=np.max)


def _averaged(photos: Sequence[Evidence], model: Model, prior: Floats) -> Floats:
    own = [one.calibration(model) for one in photos]
    logits = np.mean([one.logits(photo.scores.astype(float)) for one, photo in zip(own, photos, strict=True)], axis=0)
    calibration = model.calibration if model.calibration in own else own[0]
    probabilities = calibration.probabilities(logits, prior, len(photos)) + 1e-300
    if opinions := [one.expert for one in photos if one.expert is not None]:
        return np.asarray(np.exp(with_opinion(np.log(probabilities), np.mean(opinions, axis=0))) + 1e-300)
    return probabilities


def strongest_verdict(
    photos: Sequence[Evidence], model: Model, probabilities: Floats, listed: Mask, unseen: Mask | None = None
) -> tuple[Verdict, str | None, float]:
    """Each photo has its own thresholds. The best of them counts, so that adding a photo never raises the bar."""
    verdicts = (
        one.calibration(model).verdict(probabilities, float(one.scores[listed].max()), model.species, unseen)
        for one in photos
    )
    return min(verdicts, key=lambda verdict: _STRONGEST_FIRST.index(verdict[0]))


def without_duplicates(photos: Sequence[Evidence]) -> list[Evidence]:
    def same(one: Evidence, other: Evidence) -> bool:
        if one.thumbnail is None or other.thumbnail is None:
            return False
        return bool(np.abs(one.thumbnail.astype(float) - other.thumbnail).mean() < DUPLICATE_THUMBNAIL_DIFFERENCE)

    return [one for number, one in enumerate(photos) if not any(same(one, other) for other in photos[:number])]
