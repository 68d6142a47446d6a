"""A trained model, and how to train one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leafkey.arrays import Floats, Indices
from leafkey.errors import TableError
from leafkey.estimator import Classifier
from leafkey.naming.calibration import Calibration, HeldOut, calibrate
from leafkey.naming.methods import METHODS, Method
from leafkey.naming.profiles import Profiles
from leafkey.naming.sources import Cells
from leafkey.training.corpus import MIN_LEAVES, SILENT, Corpus, Reporter
from leafkey.training.dataset import Example
from leafkey.training.splits import Split, k_folds, source_folds

PROFILE_DESCRIPTORS = ("traits", "halves")
_CALIBRATION_FOLDS = 5
# Fewer held-out leaves than this say less than cross-validation over all of them does.
_MIN_HELD_OUT = 40
# A species with fewer held-out leaves than this counts for less.
_FEW_LEAVES = 8


@dataclass(frozen=True)
class KeptLeaf:
    """A training leaf, kept in a user's model so that a later release can fit the model again."""

    species: str
    group: str
    source: str
    specimen: bytes


@dataclass(frozen=True)
class Model:
    method: str
    classifier: Classifier
    calibration: Calibration
    profiles: Profiles
    kept: Sequence[KeptLeaf] = ()

    @property
    def species(self) -> list[str]:
        return list(self.classifier.classes_.tolist())


def descriptors_for(method: str) -> tuple[str, ...]:
    return (*METHODS[method].descriptors, *PROFILE_DESCRIPTORS)


def train(examples: Sequence[Example], method: str, jobs: int = 1, reporter: Reporter = SILENT) -> Model:
    return fit(Corpus.read(examples, descriptors_for(method), jobs, reporter), method, reporter)


def fit(corpus: Corpus, method: str, reporter: Reporter = SILENT, tuning: Corpus | None = None) -> Model:
    """Fit on all of `corpus`. Calibration holds out parts of `tuning`, which is the same unless given."""
    corpus = corpus.without_rare_species(reporter)
    corpus = corpus.select(corpus.usable)
    species, labels = np.unique(corpus.species, return_inverse=True)
    if len(species) < 2:
        raise TableError(f"training needs at least two species with {MIN_LEAVES} usable images each")
    vectors = [one.vectors for one in corpus.extracted]
    classifier = METHODS[method].classifier().fit(METHODS[method].features(vectors), corpus.species, corpus.sources)
    calibration = calibrate(
        hold_out(tuning.select(tuning.usable) if tuning else corpus, METHODS[method], species), species.tolist()
    )
    kept = [
        KeptLeaf(one.species, one.group, one.source, got.specimen)
        for one, got in zip(corpus.examples, corpus.extracted, strict=True)
    ]
    return Model(method, classifier, calibration, Profiles.of(vectors, labels), kept)


def hold_out(corpus: Corpus, method: Method, species: Floats) -> HeldOut:
    """Score leaves by classifiers that never saw them, holding out as much as the data allows."""
    splits, basis = _hardest_splits(corpus)
    features = method.features(one.vectors for one in corpus.extracted)
    scores = np.full((len(features), len(species)), -np.inf)
    for train_rows, test_rows in splits:
        classifier = method.classifier().fit(
            features[train_rows], corpus.species[train_rows], corpus.sources[train_rows]
        )
        scores[np.ix_(test_rows, np.searchsorted(species, classifier.classes_))] = classifier.decision_function(
            features[test_rows]
        )
    rows = np.concatenate([test_rows for _, test_rows in splits])
    truth = np.searchsorted(species, corpus.species[rows])
    weights = np.concatenate([_fold_weights(corpus.species, split) for split in splits])
    return HeldOut(scores[rows], truth, Cells.of(truth, corpus.sources[rows]).of_leaf, weights, basis)


def _fold_weights(species: Indices, split: Split) -> Floats:
    """How much each test leaf of a fold says about the whole model on the next source.

    Species count equally within a fold. A fold with many species is still only one source, and one that took away
    most of the training leaves tested a much weaker model.
    """
    train_rows, test_rows = split
    _, label, counts = np.unique(species[test_rows], return_inverse=True, return_counts=True)
    return np.asarray(len(train_rows) / len(species) / np.sqrt(len(counts)) / counts[label].clip(_FEW_LEAVES))


def _hardest_splits(corpus: Corpus) -> tuple[list[Split], str]:
    def answerable(splits: list[Split]) -> list[Split]:
        trimmed = [(train, test[np.isin(corpus.species[test], corpus.species[train])]) for train, test in splits]
        return [(train, test) for train, test in trimmed if len(test) and len(np.unique(corpus.species[train])) > 1]

    def size(splits: list[Split]) -> int:
        return sum(len(test) for _, test in splits)

    by_source = source_folds(corpus.species, corpus.sources, corpus.groups)
    if size(by_source) >= min(_MIN_HELD_OUT, len(corpus.species) / 2):
        return by_source, "each source left out in turn"
    by_group = answerable(k_folds(corpus.species, corpus.groups, _CALIBRATION_FOLDS, seed=0))
    if size(by_group) >= len(corpus.species) / 2 and any(one.group for one in corpus.examples):
        return by_group, "cross-validation with whole groups left out"
    if size(by_group) < len(corpus.species) / 2:
        by_group = answerable(k_folds(corpus.species, np.arange(len(corpus.species)), 2, seed=0))
    return by_group, "cross-validation over single images, which is too hopeful for other trees and cameras"
