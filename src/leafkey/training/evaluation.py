"""Measure a method on labelled leaves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from leafkey.arrays import Floats, Indices, Mask
from leafkey.errors import TableError
from leafkey.geometry.signature import CURVATURE_FEATURES
from leafkey.naming.methods import DEFAULT_METHOD, METHODS, Method
from leafkey.papers.cerutti.classifiers import FuzzyMarginClassifier
from leafkey.species.table import MARGIN_TERMS, margin_table
from leafkey.training.corpus import SILENT, Corpus, Reporter
from leafkey.training.dataset import Example, with_one_spelling
from leafkey.training.outcome import Evaluation, Trial
from leafkey.training.perceptron import PartialLabelPerceptron
from leafkey.training.splits import Split, k_folds, linked, source_folds
from leafkey.user_tables import name_key

_PAPER_MARGIN = Method(("margin",), lambda: FuzzyMarginClassifier(MARGIN_TERMS))
_SHOWN_MARGIN = Method(("teeth", "signature"), lambda: PartialLabelPerceptron(MARGIN_TERMS))


@dataclass(frozen=True)
class Protocol:
    method: str = DEFAULT_METHOD
    folds: int = 10
    runs: int = 1
    rotate: float = 0
    leave_source_out: bool = False
    target: str = "species"
    terms: Mapping[str, tuple[str, ...]] | None = None
    """For the margin target: a user's own table of terms."""

    @property
    def learner(self) -> Method:
        if self.target == "species":
            return METHODS[self.method]
        return _PAPER_MARGIN if self.method == "botanical" else _SHOWN_MARGIN


def evaluate(
    examples: Sequence[Example],
    protocol: Protocol,
    test: Sequence[Example] = (),
    jobs: int = 1,
    reporter: Reporter = SILENT,
) -> Evaluation:
    """Cross-validate on `examples`, or train on them and test on `test`."""
    everything = with_one_spelling([*examples, *test])
    in_test = np.arange(len(everything)) >= len(examples)
    terms = margin_table() if protocol.terms is None else protocol.terms
    if protocol.target == "margin":
        listed = np.array([name_key(one.species) in terms for one in everything])
        for name in sorted({one.species for one, known in zip(everything, listed, strict=True) if not known}):
            reporter.warn(f"{name} is left out: the table of terms gives it no margin")
        everything, in_test = ([one for one, known in zip(everything, listed, strict=True) if known], in_test[listed])
        if not everything:
            raise TableError("none of these species is in the table of terms; give your own with --terms")
    if protocol.leave_source_out and len({one.source for one in everything} - {""}) < 2:
        raise TableError("--leave-source-out needs a CSV with a `source` column that names at least two sources")

    corpus = Corpus.read(everything, protocol.learner.descriptors, jobs, reporter)
    if not test and protocol.target == "species":
        corpus = corpus.without_rare_species(reporter)
    if not corpus.usable.any():
        raise TableError("there are too few usable images to evaluate")
    plans, design = _plan(corpus, protocol, in_test if test else None, reporter)
    if not all(plans):
        raise TableError("there are too few usable images, groups or shared species to hold any out")
    shown = corpus
    if protocol.rotate:
        tested = np.unique(np.concatenate([rows for plan in plans for _, rows in plan]))
        turned = Corpus.read(
            [corpus.examples[row] for row in tested], protocol.learner.descriptors, jobs, reporter, protocol.rotate
        )
        replacements = dict(zip(tested.tolist(), turned.extracted, strict=True))
        shown = replace(corpus, extracted=[replacements.get(row, one) for row, one in enumerate(corpus.extracted)])

    if protocol.target == "margin":
        classes = np.array(MARGIN_TERMS)
        allowed = np.array([np.isin(classes, terms[name_key(name)]) for name in corpus.species])
    else:
        classes = np.unique(corpus.species)
        allowed = corpus.species[:, None] == classes
    trials = [_run(plan, corpus, shown, protocol, classes, allowed) for plan in plans]
    return Evaluation(protocol.method, protocol.target, design, corpus.examples, classes, allowed, trials)


def _plan(
    corpus: Corpus, protocol: Protocol, in_test: Mask | None, reporter: Reporter
) -> tuple[list[list[Split]], str]:
    """The splits of each run, and their description."""
    if in_test is not None:
        leaked = ~in_test & np.isin(corpus.groups, corpus.groups[in_test])
        if leaked.any():
            reporter.warn(
                f"{leaked.sum()} training images are left out: they are in the test data, or share a group with it"
            )
        train = ~in_test & ~leaked
        if protocol.target == "species":
            for name in np.setdiff1d(corpus.species[in_test], corpus.species[train & corpus.usable]):
                reporter.warn(f"{name} is not in the training data, so its test images count as wrong")
        return [[(np.flatnonzero(train), np.flatnonzero(in_test))] if in_test.any() else []], "separate test data"
    if protocol.leave_source_out:
        return [source_folds(corpus.species, corpus.sources, corpus.groups)], "each source left out in turn"
    labels, groups, detail = corpus.species, corpus.groups, ""
    if protocol.learner is _SHOWN_MARGIN:
        groups, detail = (linked(corpus.species.tolist(), [str(group) for group in groups]), " of whole species")
        labels = np.zeros(len(groups))
    elif protocol.target == "species":
        for name in np.unique(labels):
            if len(np.unique(groups[labels == name])) == 1:
                reporter.warn(f"{name} has only one group, so its images are never trained on and count as wrong")
    plans = [k_folds(labels, groups, protocol.folds, seed) for seed in range(protocol.runs)]
    return plans, f"{len(plans[0])} folds{detail}" + (f", {protocol.runs} runs" if protocol.runs > 1 else "")


def _features(corpus: Corpus, learner: Method) -> Floats:
    """Rows of zeros stand for images that could not be analysed."""
    known = learner.features(one.vectors for one in corpus.extracted if not one.error)
    if learner is _SHOWN_MARGIN and len(known):
        teeth = next(len(one.vectors["teeth"]) for one in corpus.extracted if not one.error)
        known = known[:, : teeth + CURVATURE_FEATURES]
    features = np.zeros((len(corpus.usable), known.shape[-1]), np.float32)
    features[corpus.usable] = known
    return features


def _run(
    splits: list[Split], corpus: Corpus, shown: Corpus, protocol: Protocol, classes: Indices, allowed: Mask
) -> Trial:
    features = _features(corpus, protocol.learner)
    shown_features = features if shown is corpus else _features(shown, protocol.learner)
    column = {name: number for number, name in enumerate(classes.tolist())}
    targets = allowed if protocol.target == "margin" else corpus.species
    scores = np.full(allowed.shape, -np.inf)
    for train, test in splits:
        train, test = train[corpus.usable[train]], test[shown.usable[test]]
        if len(train) < 2:
            raise TableError("there are too few usable images to train on")
        if len(test):
            classifier = protocol.learner.classifier().fit(features[train], targets[train], corpus.sources[train])
            scores[np.ix_(test, np.array([column[name] for name in classifier.classes_]))] = (
                classifier.decision_function(shown_features[test])
            )
    rows = np.sort(np.concatenate([test for _, test in splits]))
    return Trial.of(rows, scores[rows])
