"""Fit how the ImageNet-21k classifier joins the built-in model, and write src/leafkey/data/view_fusion.npz.

    python -m scripts.fit_view_fusion DATA

Every photo is scored by a model that has not seen its source. Run it after the built-in models change.
"""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import scipy
from sklearn.linear_model import LogisticRegression

from leafkey.arrays import Floats, Indices, Mask, softmax
from leafkey.cli.terminal import progress, warn
from leafkey.naming.calibration import HeldOut, Unlisted, calibrate
from leafkey.naming.descriptors.registry import IMAGENET_VIEW, WHOLE_VIEW
from leafkey.naming.imagenet_classes import class_table
from leafkey.naming.methods import METHODS
from leafkey.naming.view_fusion import FUSION_FILE, ViewFusion, joint_scores, unlisted_features
from leafkey.networks.imagenet21k import IMAGENET21K, WIDTH
from leafkey.species.places import prior_at
from leafkey.species.table import genera_of, genus_of
from leafkey.terms import MethodName
from leafkey.threads import all_cores
from leafkey.training.corpus import Corpus, Reporter
from leafkey.training.model_file import built_in_model
from scripts.build_models import TUNING_LISTS, classifier_for, corpus_of, source_splits, training_examples, usable_by
from scripts.lists import Listed, listed

# Taking off all of each class's mean would also take off what is true of the common trees.
BIAS_SHARE = 0.5
# The share of users' photos that are taken to show a plant outside the table.
UNLISTED_SHARE = 0.05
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


def scored_by(training: Corpus, photos: Corpus) -> Scored:
    photos = photos.select(np.array([WHOLE_VIEW in one for one in photos.vectors]))
    views = Corpus.read(photos.examples, (WHOLE_VIEW, IMAGENET_VIEW), all_cores(), Reporter(progress, warn)).vectors
    classifier = classifier_for(MethodName.FUSED)
    classifier.fit(_METHOD.features(training.vectors), training.species, training.sources)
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


def fit(photos: Scored, others: Scored) -> ViewFusion:
    table, placeholder = class_table(), built_in_model(MethodName.FUSED).calibration
    truth, prior = np.searchsorted(table.species, photos.species), prior_at(None, table.species)
    _, cell, counts = np.unique(np.char.add(photos.species, photos.sources), return_inverse=True, return_counts=True)
    # Many photos of one species from one source are alike, and users meet common trees more often than the lists do.
    weights = np.sqrt(prior[truth] / counts[cell])
    weights /= weights.sum()
    logits = photos.logits
    fusion = ViewFusion(BIAS_SHARE * table.plant_logits(logits).mean(axis=0), np.zeros(0), np.zeros(0), placeholder)
    features = fusion.features(logits, photos.unseen)
    fusion = replace(fusion, weights=fitted_weights(features, photos.scores, truth, weights, np.log(prior)))
    joint = joint_scores(photos.scores, features @ fusion.weights)
    held_out = HeldOut(joint, truth, cell, weights, "sources left out")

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
    fusion = fit(*held_out_views(Path(data)))
    fusion.save(FUSION_FILE)
    print(fusion.weights.round(3), fusion.unlisted_weights.round(2), fusion.calibration, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
