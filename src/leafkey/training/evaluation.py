"""Measure a method, or a model, on labelled leaves."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Self

import numpy as np

from leafkey.arrays import Floats, Indices, Mask
from leafkey.errors import SettingError, TableError, WeightsError
from leafkey.estimator import Blocks, Classifier, matrix
from leafkey.naming.answer import NamingOptions, conclude
from leafkey.naming.descriptors.registry import IMAGENET_VIEW
from leafkey.naming.evidence import Evidence
from leafkey.naming.methods import DEFAULT_METHOD, METHODS, Method
from leafkey.naming.model import Model
from leafkey.networks import weights
from leafkey.papers.cerutti.classifiers import FuzzyMarginClassifier
from leafkey.species.table import accepted_name, margin_table
from leafkey.terms import Margin, MethodName, Target
from leafkey.training.corpus import SILENT, WARNINGS, Corpus, Reporter
from leafkey.training.dataset import Example, Examples, examples_in, with_one_spelling
from leafkey.training.fitting import held_out_scores
from leafkey.training.metrics import MAX_RANKS, NO_ANSWER, Evaluation, Trial
from leafkey.training.model_file import ModelSource, model_from
from leafkey.training.repeats import NEW, kept_index
from leafkey.training.splits import Split, k_folds, source_folds
from leafkey.user_tables import name_key

_PAPER_MARGIN = Method(("margin",), FuzzyMarginClassifier(("margin",)))


class _MeasuredMargin(Classifier):
    """Scores the margin terms that `measure` reports. It learns nothing."""

    def fit(self, X: Blocks, y: Indices, sources: Indices | None = None) -> Self:
        self.classes_ = np.array(list(Margin))
        return self

    def decision_function(self, X: Blocks) -> Floats:
        return matrix(X, ("margin_terms",))


_MEASURED_MARGIN = Method(("margin_terms",), _MeasuredMargin())


@dataclass(frozen=True)
class Protocol:
    """How `evaluate` trains and tests. It has the options of ``leafkey evaluate``.

    Parameters
    ----------
    method : str, default "fused"
        The method to evaluate; see `train`. Ignored if `model` is given.
    folds : int, default 10
        The number of stratified folds, which keep each group whole. Fewer are used if the data is too small.
    runs : int, default 1
        How many times to repeat cross-validation, with different seeds. The figures are means over the runs.
    rotate : float, default 0
        Degrees by which to rotate the test images anticlockwise before segmentation.
    leave_source_out : bool, default False
        Instead of folds, test on each source in turn, on the species that the other sources also have.
    target : {"species", "margin"}, default "species"
        What to predict. For the margin, any term allowed for the species is right. The ``"botanical"`` method then
        trains the paper's fuzzy c-means; other methods score the terms that `measure` gives, and learn nothing.
    terms : path or mapping of str to tuple of str, optional
        For the margin target, the terms allowed for each species, or a table of them as for ``--terms``. By default
        they come from the species table.
    model : Model, str or path-like, optional
        Score this model as it is, instead of training any: a model, a model file or ``"built-in"``.

    Raises
    ------
    SettingError
        If the method or target is unknown, there are fewer than two folds or one run, or `model` is combined with
        `leave_source_out` or the margin target.
    """

    method: str = DEFAULT_METHOD
    folds: int = 10
    runs: int = 1
    rotate: float = 0
    leave_source_out: bool = False
    target: str = Target.SPECIES
    terms: Mapping[str, tuple[str, ...]] | str | os.PathLike[str] | None = None
    model: ModelSource | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "method", MethodName.of(self.method))
        object.__setattr__(self, "target", Target.of(self.target))
        if not (
            isinstance(self.folds, Integral) and isinstance(self.runs, Integral) and self.folds > 1 and self.runs > 0
        ):
            raise SettingError("there must be at least two folds and one run")
        if self.model is not None and (self.leave_source_out or self.target is Target.MARGIN):
            raise SettingError("a model is scored as it is, on species; leave out the options that train one")

    @property
    def learner(self) -> Method:
        if self.target is Target.SPECIES:
            return METHODS[MethodName(self.method)]
        return _PAPER_MARGIN if self.method is MethodName.BOTANICAL else _MEASURED_MARGIN


def evaluate(
    examples: Examples,
    protocol: Protocol | str | None = None,
    test: Examples = (),
    jobs: int = 1,
    reporter: Reporter = WARNINGS,
) -> Evaluation:
    """Measure the accuracy of a method, or of a trained model, on labelled images.

    By default this cross-validates on `examples`. With `test`, it trains on `examples` and tests on `test`. If the
    protocol has a model, it scores that on `examples`, leaving out the model's own training images unless there are no
    others. A test image that cannot be analysed counts as wrong.

    Parameters
    ----------
    examples : str, path-like or iterable of Example
        Labelled images: a folder or CSV as for `read_dataset`, or a list of examples.
    protocol : Protocol or str, optional
        How to train and test, or just a method's name. The default is 10-fold cross-validation of ``"fused"``.
    test : str, path-like or iterable of Example, optional
        Separate test images, used instead of folds or held-out sources. Training images that are copies of one, or
        share a group with one, are left out.
    jobs : int, default 1
        The number of worker processes. Above 1, a script needs an ``if __name__ == "__main__":`` guard.
    reporter : Reporter, optional
        Receives progress, and warnings about images and species that are left out. The default is `warnings.warn`.

    Returns
    -------
    Evaluation
        The predictions. Its `summary` method gives the figures.

    Raises
    ------
    SettingError
        If an argument is invalid, or `test` is combined with a model.
    TableError
        If the data cannot be read, or has too few usable images, groups, sources or listed species for the protocol.
    ModelError
        If the protocol's model cannot be loaded.
    WeightsError
        If the method needs a network whose weights are unavailable or damaged.
    """
    protocol = protocol if isinstance(protocol, Protocol) else Protocol(protocol or DEFAULT_METHOD)
    examples, test = examples_in(examples), examples_in(test) if test else []
    if test and protocol.leave_source_out:
        raise SettingError("give test data or leave sources out, not both")
    if protocol.model is not None:
        if test:
            raise SettingError("a model is scored on the first data; leave out the test data")
        return _scored_on_new_images(model_from(protocol.model, reporter), examples, protocol.rotate, jobs, reporter)

    everything = with_one_spelling([*examples, *test])
    in_test = np.arange(len(everything)) >= len(examples)
    terms = _allowed_terms(protocol)
    if protocol.target is Target.MARGIN:
        listed = np.array([name_key(one.species) in terms for one in everything])
        for name in sorted({one.species for one, known in zip(everything, listed, strict=True) if not known}):
            reporter.warn(f"{name} is left out: the table of terms gives it no margin")
        everything, in_test = ([one for one, known in zip(everything, listed, strict=True) if known], in_test[listed])
        if not everything:
            raise TableError("none of these species is in the table of terms; give your own with --terms")
    if protocol.leave_source_out and len({one.source for one in everything} - {""}) < 2:
        raise TableError("--leave-source-out needs a CSV with a `source` column that names at least two sources")

    learner = protocol.learner
    corpus = Corpus.read(everything, learner.descriptors, jobs, reporter)
    if not test and protocol.target is Target.SPECIES:
        corpus = corpus.without_rare_species(reporter)
    if not corpus.usable.any():
        raise TableError("there are too few usable images to evaluate")
    plans, design = _plan(corpus, protocol, in_test if test else None, reporter)
    if not all(plans):
        raise TableError("there are too few usable images, groups or shared species to hold any out")
    test_corpus = _with_tests_rotated(corpus, plans, protocol, jobs, reporter) if protocol.rotate else corpus

    if protocol.target is Target.MARGIN:
        classes = np.array(list(Margin))
        allowed = targets = np.array([np.isin(classes, terms[name_key(name)]) for name in corpus.species])
    else:
        classes, targets = np.unique(corpus.species), corpus.species
        allowed = corpus.species[:, None] == classes
    X, turned = learner.features(corpus.vectors), learner.features(test_corpus.vectors) if protocol.rotate else None
    trials = []
    for plan in plans:
        usable = [(train[corpus.usable[train]], test[test_corpus.usable[test]]) for train, test in plan]
        if min(len(train) for train, _ in usable) < 2:
            raise TableError("there are too few usable images to train on")
        rows = np.sort(np.concatenate([test for _, test in plan]))
        trials.append(
            Trial.of(
                rows, held_out_scores(X, targets, corpus.sources, usable, learner.classifier, classes, turned)[rows]
            )
        )
    return Evaluation(protocol.method, protocol.target, design, corpus.examples, classes, allowed, trials)


def _scored_on_new_images(
    model: Model, examples: list[Example], degrees: float, jobs: int, reporter: Reporter
) -> Evaluation:
    """Score a model without its training images. If there are no others, use them and say so in the result."""
    names = METHODS[model.method].descriptors
    further = (*model.further_descriptors, *_imagenet_descriptors(model, reporter))
    corpus = Corpus.read(examples, (*names, *further), jobs, reporter, degrees)
    unturned = Corpus.read(examples, names, jobs) if degrees and model.kept else corpus
    is_new = kept_index(unturned.extracted, model.kept) == NEW
    known = int((~is_new).sum())
    if known and not (is_new & corpus.usable).any():
        reporter.warn("The model was trained on these images, so the figures say nothing about other leaves")
        design = "its own training images, which says nothing about other leaves"
        return replace(scored(model, corpus, reporter=reporter), design=design, training_images=known)
    if known:
        reporter.warn(f"{known} images are left out: the model was trained on them")
    return replace(scored(model, corpus.select(is_new), reporter=reporter), training_images=known)


def _imagenet_descriptors(model: Model, reporter: Reporter) -> tuple[str, ...]:
    """The further descriptor that `identify` would use, if the model takes it and its network can be had."""
    if not model.uses_imagenet:
        return ()
    try:
        weights.IMAGENET21K.checked()
    except WeightsError as error:
        reporter.warn(f"Outdoor photos are named without the second network, which is less accurate: {error}")
        return ()
    return (IMAGENET_VIEW,)


def scored(
    model: Model, corpus: Corpus, options: NamingOptions | None = None, reporter: Reporter = SILENT
) -> Evaluation:
    """A model's answers to a corpus, just as `identify` gives them."""
    spelt = {name_key(accepted_name(name)): name for name in model.species}
    truth = [spelt.get(name_key(accepted_name(name)), name) for name in corpus.species.tolist()]
    if strangers := sorted(set(truth) - set(model.species)):
        reporter.warn(f"The model does not know these, so their images count as wrong: {'; '.join(strangers)}")
    classes = np.array([*model.species, *strangers])
    column = {name: number for number, name in enumerate(classes.tolist())}
    rows, options = np.flatnonzero(corpus.usable), replace(options or NamingOptions(), top=MAX_RANKS)
    if not len(rows):
        raise TableError("there are too few usable images to evaluate")
    evidence = Evidence.of([corpus.extracted[row].vectors for row in rows.tolist()], model)
    answers = [conclude([one], model, options)[0] for one in evidence]
    ranking, lead = np.full((len(truth), min(MAX_RANKS, len(model.species))), NO_ANSWER), np.zeros(len(truth))
    for row, answer in zip(rows, answers, strict=True):
        ranking[row, : len(answer.candidates)] = [column[one.species] for one in answer.candidates]
        lead[row] = answer.candidates[0].probability
    examples = [replace(one, species=name) for one, name in zip(corpus.examples, truth, strict=True)]
    trial = Trial(np.arange(len(truth)), ranking, lead)
    allowed = np.array(truth)[:, None] == classes
    return Evaluation(
        model.method,
        Target.SPECIES,
        "the model as it is",
        examples,
        classes,
        allowed,
        [trial],
        dict(zip(rows.tolist(), answers, strict=True)),
    )


def _with_tests_rotated(
    corpus: Corpus, plans: list[list[Split]], protocol: Protocol, jobs: int, reporter: Reporter
) -> Corpus:
    tested = np.unique(np.concatenate([rows for plan in plans for _, rows in plan])).tolist()
    turned = Corpus.read(
        [corpus.examples[row] for row in tested], protocol.learner.descriptors, jobs, reporter, protocol.rotate
    )
    replacements = dict(zip(tested, turned.extracted, strict=True))
    return replace(corpus, extracted=[replacements.get(row, one) for row, one in enumerate(corpus.extracted)])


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
        if protocol.target is Target.SPECIES:
            for name in np.setdiff1d(corpus.species[in_test], corpus.species[train & corpus.usable]):
                reporter.warn(f"{name} is not in the training data, so its test images count as wrong")
        return [[(np.flatnonzero(train), np.flatnonzero(in_test))] if in_test.any() else []], "separate test data"
    if protocol.leave_source_out:
        return [source_folds(corpus.species, corpus.sources, corpus.groups)], "each source left out in turn"
    labels, groups = corpus.species, corpus.groups
    if protocol.target is Target.SPECIES:
        for name in np.unique(labels):
            if len(np.unique(groups[labels == name])) == 1:
                reporter.warn(f"{name} has only one group, so its images are never trained on and count as wrong")
    plans = [k_folds(labels, groups, protocol.folds, seed) for seed in range(protocol.runs)]
    return plans, f"{len(plans[0])} folds" + (f", {protocol.runs} runs" if protocol.runs > 1 else "")


def _allowed_terms(protocol: Protocol) -> Mapping[str, tuple[str, ...]]:
    if isinstance(protocol.terms, Mapping):
        return {name_key(name): own for name, own in protocol.terms.items()}
    return margin_table(None if protocol.terms is None else Path(protocol.terms))
