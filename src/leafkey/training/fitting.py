"""Fit a model to a corpus: the classifier, its calibration on held-out images, and the species' profiles."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from leafkey.arrays import Floats, Indices, Mask
from leafkey.errors import SettingError, TableError
from leafkey.estimator import Blocks, Classifier, has
from leafkey.naming.calibration import Calibration, HeldOut, calibrate
from leafkey.naming.descriptors.registry import WHOLE_VIEW
from leafkey.naming.fusion import FusedClassifier
from leafkey.naming.methods import METHODS
from leafkey.naming.model import Model
from leafkey.naming.profiles import Profiles
from leafkey.species.table import accepted_name
from leafkey.terms import MethodName
from leafkey.training.corpus import MIN_LEAVES, SILENT, Corpus, Reporter
from leafkey.training.splits import Split, k_folds, linked, source_folds
from leafkey.user_tables import name_key

_CALIBRATION_FOLDS = 5
# A calibration on fewer held-out leaves than this is less reliable than one from cross-validation over all leaves.
_MIN_HELD_OUT = 40
# A species with fewer held-out leaves than this gets less weight.
_FEW_LEAVES = 8


def fit(corpus: Corpus, method: MethodName, reporter: Reporter = SILENT) -> Model:
    whole = corpus.without_rare_species(reporter)
    corpus = whole.select(whole.usable)
    if len(np.unique(corpus.species)) < 2:
        raise TableError(f"training needs at least two species with {MIN_LEAVES} usable images each")
    learner = METHODS[method]
    X = learner.features(corpus.vectors)
    classifier = learner.classifier().fit(X, corpus.species, corpus.sources)
    splits, basis = hardest_splits(
        corpus.species, corpus.sources, corpus.groups, any(one.group for one in corpus.examples)
    )
    on_paper, outdoors = calibrations(
        X, corpus.species, corpus.sources, splits, learner.classifier, classifier.classes_, basis
    )
    profiles = Profiles.of(corpus.vectors, corpus.species, classifier.classes_.tolist())
    return Model(method, classifier, on_paper, profiles, whole.kept, outdoors)


def extended(base: Model, corpus: Corpus, reporter: Reporter = SILENT) -> Model:
    """Add species, or images of known species, to a model that keeps no training leaves, such as the built-in one."""
    if not isinstance(base.classifier, FusedClassifier):
        raise SettingError(f"a `{base.method}` model that keeps no leaves cannot be extended")
    spelt = {name_key(accepted_name(name)): name for name in base.species}
    examples = [
        replace(one, species=spelt.get(name_key(accepted_name(one.species)), one.species)) for one in corpus.examples
    ]
    whole = Corpus(examples, corpus.extracted).without_rare_species(reporter)
    corpus = whole.select(whole.usable)
    if not corpus.examples:
        raise TableError(f"there is no species with {MIN_LEAVES} usable images to add")
    classifier = base.classifier.extended(METHODS[base.method].features(corpus.vectors), corpus.species, corpus.sources)
    added = np.unique(corpus.species)
    rows = (np.searchsorted(classifier.classes_, names) for names in (base.species, added))
    profiles = base.profiles.joined(Profiles.of(corpus.vectors, corpus.species, added.tolist()), *rows)
    return replace(base, classifier=classifier, profiles=profiles, kept=whole.kept, added=tuple(added.tolist()))


def held_out_scores(
    X: Blocks,
    y: Indices | Mask,
    sources: Indices,
    splits: Sequence[Split],
    make: Callable[[], Classifier],
    classes: Indices,
    X_test: Blocks | None = None,
) -> Floats:
    """Out-of-fold scores for each row; minus infinity for the classes that its fold's training data lacked.

    `X_test`, if given, replaces `X` for the test rows.
    """
    column = {name: number for number, name in enumerate(classes.tolist())}
    scores = np.full((len(X), len(classes)), -np.inf)
    for train, test in splits:
        if len(test):
            classifier = make().fit(X[train], y[train], sources[train])
            columns = np.array([column[name] for name in classifier.classes_])
            scores[np.ix_(test, columns)] = classifier.decision_function((X if X_test is None else X_test)[test])
    return scores


def calibrations(
    X: Blocks,
    y: Indices,
    sources: Indices,
    splits: Sequence[Split],
    make: Callable[[], Classifier],
    classes: Indices,
    basis: str,
    prior: Floats | None = None,
) -> tuple[Calibration, Calibration | None]:
    """A calibration for leaves on paper and one for whole views; or one for all and None, if either kind is too few."""
    scores = held_out_scores(X, y, sources, splits, make, classes)
    rows = np.concatenate([test for _, test in splits])
    weights = np.concatenate([_fold_weights(y, split) for split in splits])
    if prior is not None:
        # Users meet common trees more often than the training data does.
        weights *= np.sqrt(prior[np.searchsorted(classes, y[rows])])
    cells = linked([f"{name} {source}" for name, source in zip(y[rows], sources[rows], strict=True)])

    def of(chosen: Mask) -> Calibration:
        held_out = HeldOut(
            scores[rows[chosen]], np.searchsorted(classes, y[rows[chosen]]), cells[chosen], weights[chosen], basis
        )
        return calibrate(held_out, classes.tolist(), prior)

    is_whole = has(X, WHOLE_VIEW)[rows] if WHOLE_VIEW in (X.dtype.names or ()) else np.zeros(len(rows), bool)
    if min(is_whole.sum(), (~is_whole).sum()) < _MIN_HELD_OUT:
        return of(np.ones(len(rows), bool)), None
    return of(~is_whole), of(is_whole)


def _fold_weights(species: Indices, split: Split) -> Floats:
    """The calibration weight of each test leaf of a fold: how well it represents the full model on a new source.

    Species count equally within a fold. A fold with many species is still only one source, so its weight grows only
    with the square root of their number. One that holds out most of the data tests a much weaker model, and counts
    less.
    """
    train_rows, test_rows = split
    _, label, counts = np.unique(species[test_rows], return_inverse=True, return_counts=True)
    return np.asarray(len(train_rows) / len(species) / np.sqrt(len(counts)) / counts[label].clip(_FEW_LEAVES))


def hardest_splits(species: Indices, sources: Indices, groups: Indices, grouped: bool) -> tuple[list[Split], str]:
    """The strictest splits that the data allows (by source, then by group, then by image), and their description."""

    def answerable(splits: list[Split]) -> list[Split]:
        trimmed = [(train, test[np.isin(species[test], species[train])]) for train, test in splits]
        return [(train, test) for train, test in trimmed if len(test) and len(np.unique(species[train])) > 1]

    def size(splits: list[Split]) -> int:
        return sum(len(test) for _, test in splits)

    by_source = source_folds(species, sources, groups)
    if size(by_source) >= min(_MIN_HELD_OUT, len(species) / 2):
        return by_source, "each source left out in turn"
    by_group = answerable(k_folds(species, groups, _CALIBRATION_FOLDS, seed=0))
    if size(by_group) >= len(species) / 2 and grouped:
        return by_group, "cross-validation with whole groups left out"
    if size(by_group) < len(species) / 2:
        by_group = answerable(k_folds(species, np.arange(len(species)), 2, seed=0))
    return by_group, "cross-validation over single images, which is overconfident on other trees and cameras"
