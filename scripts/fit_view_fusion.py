"""Fit how second opinions join the built-in model, and write src/leafkey/data/view_fusion.npz.

    python -m scripts.fit_view_fusion DATA

Every photo is scored by a model that has not seen its source. Run it after the built-in models change.
"""

import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np
import scipy
from sklearn.linear_model import LogisticRegression

from leafkey.arrays import Floats, Indices, Mask, softmax
from leafkey.cli.terminal import progress, warn
from leafkey.imaging.photo import read_photo
from leafkey.naming.calibration import Calibration, HeldOut, Unlisted, calibrate
from leafkey.naming.descriptors.appearance import whole_view
from leafkey.naming.descriptors.registry import CLOSE_VIEW, IMAGENET_VIEW, WHOLE_VIEW
from leafkey.naming.fusion import FusedClassifier
from leafkey.naming.imagenet_classes import class_table
from leafkey.naming.methods import METHODS
from leafkey.naming.model_input import VIEW_PX
from leafkey.naming.view_fusion import (
    FUSION_FILE,
    ViewFusion,
    joint_scores,
    unlisted_features,
    view_scores,
    with_close_view,
)
from leafkey.networks.imagenet21k import IMAGENET21K, WIDTH
from leafkey.species.places import prior_at
from leafkey.species.table import genera_of, genus_of
from leafkey.terms import MethodName
from leafkey.threads import all_cores
from leafkey.training.corpus import Corpus, Reporter
from scripts.build_models import TUNING_LISTS, classifier_for, corpus_of, source_splits, training_examples, usable_by
from scripts.common import computed
from scripts.lists import Listed, capped, listed

# Taking off all of each class's mean would also take off what is true of the common trees.
BIAS_SHARE = 0.5
# The share of users' photos that are taken to show a plant outside the table.
UNLISTED_SHARE = 0.05
# Further leaves of one species from one source add little but time.
_LEAVES_PER_CELL = 4
# A whole photo of a leaf on paper changes more from camera to camera than a cut-out does, so it needs a wider margin.
_UNCUT_PRECISION = 0.97
_BASIS = "sources left out"
_METHOD = METHODS[MethodName.FUSED]


@dataclass(frozen=True)
class Scored:
    """Whole views, each scored by a model that has not seen its source."""

    species: Indices
    sources: Indices
    scores: Floats
    unseen: Mask
    crops: Floats

    @property
    def logits(self) -> Floats:
        return IMAGENET21K.logits(self.crops.mean(axis=1))


def fitted_to(training: Corpus) -> FusedClassifier:
    return classifier_for(MethodName.FUSED).fit(_METHOD.features(training.vectors), training.species, training.sources)


def scored_by(training: Corpus, photos: Corpus) -> Scored:
    photos = photos.select(np.array([WHOLE_VIEW in one for one in photos.vectors]))
    views = Corpus.read(photos.examples, (WHOLE_VIEW, IMAGENET_VIEW), all_cores(), Reporter(progress, warn)).vectors
    classifier = fitted_to(training)
    scores = classifier.decision_function(_METHOD.features(photos.vectors))
    crops = np.array([one[IMAGENET_VIEW].reshape(-1, WIDTH) for one in views])
    return Scored(photos.species, photos.sources, scores, np.tile(classifier.unseen_, (len(scores), 1)), crops)


def held_out_views(data: Path) -> tuple[Scored, Scored]:
    """The outdoor photos of the tuning lists, and those of unlisted plants."""
    corpus = usable_by(MethodName.FUSED, corpus_of(training_examples(data, TUNING_LISTS)))
    rows = np.arange(len(corpus.examples))
    is_outdoors = np.array([isinstance(one, Listed) and one.view == "outdoors" for one in corpus.examples])
    folds = [
        scored_by(corpus.select(np.isin(rows, train)), corpus.select(np.isin(rows, test) & is_outdoors))
        for train, test in source_splits(corpus, np.array(class_table().species))
        if is_outdoors[test].any()
    ]
    joined = Scored(*map(np.concatenate, zip(*(vars(fold).values() for fold in folds), strict=True)))
    return joined, scored_by(corpus, corpus_of(listed(data, "unlisted")))


def whole_view_of(path: Path) -> Floats:
    return whole_view(read_photo(path).view.picture(VIEW_PX))


def leaves_scored_by(training: Corpus, leaves: list[Listed]) -> tuple[Floats, ...]:
    """The species and source of each sound leaf, and its scores cut out, in its close view and in the whole photo.

    Those of the close view are NaN for a leaf that is too small to have one.
    """
    photos = Corpus.read(capped(leaves, _LEAVES_PER_CELL), (*_METHOD.descriptors, CLOSE_VIEW), all_cores())
    classifier = fitted_to(training)
    cut_out = classifier.decision_function(_METHOD.features(photos.vectors))
    close, has_close = np.full_like(cut_out, np.nan), [CLOSE_VIEW in one for one in photos.vectors]
    close[has_close] = view_scores(classifier, [one[CLOSE_VIEW] for one in photos.vectors if CLOSE_VIEW in one])
    return (
        photos.species,
        photos.sources,
        cut_out,
        close,
        view_scores(classifier, computed(whole_view_of, [one.path for one in photos.examples])),
    )


def fit_on_paper(data: Path) -> tuple[float, Calibration, Calibration]:
    """The close view's share, the calibration with it, and that for whole photos alone; from sources left out."""
    corpus = usable_by(MethodName.FUSED, corpus_of(training_examples(data, TUNING_LISTS)))
    species, rows = class_table().species, np.arange(len(corpus.examples))
    folds = [
        leaves_scored_by(
            corpus.select(np.isin(rows, train)),
            [cast(Listed, corpus.examples[row]) for row in test if WHOLE_VIEW not in corpus.vectors[row]],
        )
        for train, test in source_splits(corpus, np.array(species))
    ]
    names, sources, cut_out, close, whole = map(np.concatenate, zip(*folds, strict=True))
    truth, prior = np.searchsorted(species, names), prior_at(None, species)
    _, source, counts = np.unique(sources, return_inverse=True, return_counts=True)
    # A large source is still one camera, and users meet common trees more often than the lists do.
    weights = np.sqrt(prior[truth] / counts[source])
    cell, has_close = np.unique(np.char.add(names, sources), return_inverse=True)[1], ~np.isnan(close[:, 0])
    uncut = calibrate(HeldOut(whole, truth, cell, weights, _BASIS), species, prior, precision=_UNCUT_PRECISION)
    cut_out, close, truth, cell, weights = (one[has_close] for one in (cut_out, close, truth, cell, weights))
    (relative,) = fitted_weights(-np.log(-close)[..., None], cut_out, truth, weights / weights.sum(), np.log(prior))
    share = float(relative / (1 + relative))
    held_out = HeldOut(with_close_view(cut_out, close, share), truth, cell, weights, _BASIS)
    return share, calibrate(held_out, species, prior), uncut


def fitted_weights(features: Floats, scores: Floats, truth: Indices, weights: Floats, log_prior: Floats) -> Floats:
    """A conditional logistic regression, rescaled so that the weight of the model's own log distance is 1."""
    X = np.concatenate([-10 * np.log(-scores)[..., None], features], axis=2, dtype=np.float32)
    rows = np.arange(len(truth))

    def loss(parameters: Floats) -> tuple[float, Floats]:
        residuals = softmax(X @ parameters.astype(np.float32) + log_prior)
        value = -weights @ np.log(residuals[rows, truth] + 1e-30)
        residuals[rows, truth] -= 1
        return float(value), np.tensordot((residuals * weights[:, None]).astype(np.float32), X).astype(float)

    best = scipy.optimize.minimize(loss, np.full(X.shape[2], 0.1), jac=True, method="L-BFGS-B").x
    return np.asarray(best[1:] / (10 * best[0]))


def fit(
    photos: Scored, others: Scored, close_view_share: float, on_paper: Calibration, uncut: Calibration
) -> ViewFusion:
    table = class_table()
    truth, prior = np.searchsorted(table.species, photos.species), prior_at(None, table.species)
    _, cell, counts = np.unique(np.char.add(photos.species, photos.sources), return_inverse=True, return_counts=True)
    # Many photos of one species from one source are alike, and users meet common trees more often than the lists do.
    weights = np.sqrt(prior[truth] / counts[cell])
    weights /= weights.sum()
    logits = photos.logits
    class_bias, unfitted = BIAS_SHARE * table.plant_logits(logits).mean(axis=0), np.zeros(0)
    fusion = ViewFusion(class_bias, unfitted, unfitted, on_paper, close_view_share, on_paper, uncut)
    features = fusion.features(logits, photos.unseen)
    fusion = replace(fusion, weights=fitted_weights(features, photos.scores, truth, weights, np.log(prior)))
    joint = joint_scores(photos.scores, features @ fusion.weights)
    held_out = HeldOut(joint, truth, cell, weights, _BASIS)

    other_logits = others.logits
    other_joint = joint_scores(others.scores, fusion.features(other_logits, others.unseen) @ fusion.weights)

    genera = genera_of(table.species)[0].tolist()
    genus = np.array([genera.index(name) if name in genera else -1 for name in map(genus_of, others.species)])
    X = np.vstack([unlisted_features(joint, logits), unlisted_features(other_joint, other_logits)[genus < 0]])
    is_other = np.arange(len(X)) >= len(joint)
    shares = np.r_[weights * (1 - UNLISTED_SHARE), np.full(is_other.sum(), UNLISTED_SHARE / is_other.sum())] * len(X)
    regression = LogisticRegression(C=100, fit_intercept=False).fit(X, is_other, shares)

    calibration = calibrate(held_out, table.species, prior, Unlisted(other_joint, genus, UNLISTED_SHARE))
    return replace(fusion, unlisted_weights=regression.coef_[0], calibration=calibration)


def main(data: str) -> None:
    photos, others = held_out_views(Path(data))
    fusion = fit(photos, others, *fit_on_paper(Path(data)))
    fusion.save(FUSION_FILE)
    print(fusion.weights.round(3), fusion.unlisted_weights.round(2), fusion.calibration, sep="\n")
    print(round(fusion.close_view_share, 3), fusion.on_paper, fusion.uncut_on_paper, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
