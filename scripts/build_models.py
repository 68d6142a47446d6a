"""Rebuild the two built-in models in src/leafkey/data/.

python -m scripts.build_models DATA
"""

import sys
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeAlias, cast

import numpy as np

from leafkey.arrays import Indices
from leafkey.cli.terminal import progress, warn
from leafkey.naming.calibration import Calibration
from leafkey.naming.descriptors.appearance import FLAT
from leafkey.naming.fusion import FusedClassifier
from leafkey.naming.methods import METHODS
from leafkey.naming.model import Model
from leafkey.naming.profiles import Profiles
from leafkey.species.places import prior_at
from leafkey.species.table import all_species
from leafkey.terms import MethodName
from leafkey.threads import all_cores
from leafkey.training.corpus import Corpus, Reporter
from leafkey.training.dataset import Example
from leafkey.training.fitting import calibrations
from leafkey.training.model_file import built_in_path, save_model
from leafkey.training.splits import Split
from scripts.lists import Listed, capped, listed

TUNING_LISTS = ("without-field", "field-dev", "wild", "more")
# Sources are held out in groups, because most are small and each fold needs a full fit.
FOLDS = 5

Calibrations: TypeAlias = tuple[Calibration, Calibration | None]
"""For leaves on paper, and for outdoor photos."""


def corpus_of(examples: Sequence[Example], method: MethodName = MethodName.FUSED) -> Corpus:
    return Corpus.read(examples, METHODS[method].descriptors_with_traits, all_cores(), Reporter(progress, warn))


def training_examples(data: Path, lists: Iterable[str]) -> list[Listed]:
    return capped([one for name in lists for one in listed(data, name)])


def classifier_for(method: MethodName) -> FusedClassifier:
    return FusedClassifier(sees=method is MethodName.FUSED, general=True)


def usable_by(method: MethodName, corpus: Corpus) -> Corpus:
    """The images that have at least one of the method's descriptors."""
    return corpus.select(np.array([bool(one.keys() & set(METHODS[method].descriptors)) for one in corpus.vectors]))


def _listed(corpus: Corpus) -> Sequence[Listed]:
    """The examples of a corpus that was read from the data folder's lists."""
    return cast(Sequence[Listed], corpus.examples)


def source_splits(corpus: Corpus, classes: Indices) -> list[Split]:
    """Each holds out some sources. Silhouettes are not scored, since users bring photos."""
    is_typical = np.isin(corpus.species, classes) & [one.view in ("", "plain", "outdoors") for one in _listed(corpus)]
    is_typical &= [one.get("texture", [1])[0] >= FLAT for one in corpus.vectors]
    # Most species occur only in the largest source, so it is never held out.
    sources, counts = np.unique(corpus.sources[is_typical], return_counts=True)
    sources = sources[np.argsort(-counts)][1:]
    splits = []
    for fold in range(FOLDS):
        left_out = np.isin(corpus.sources, sources[fold::FOLDS])
        # Species with no training image are scored only outdoors. On paper they are rarities that users seldom meet.
        seen = np.isin(corpus.species, corpus.species[~left_out]) | [one.view == "outdoors" for one in _listed(corpus)]
        splits.append((np.flatnonzero(~left_out), np.flatnonzero(left_out & is_typical & seen)))
    return splits


def calibrate(corpus: Corpus, method: MethodName, classes: Indices) -> Calibrations:
    """Calibrate on held-out sources, with the prior for no location."""
    corpus = usable_by(method, corpus)
    splits = source_splits(corpus, classes)
    X, make = METHODS[method].features(corpus.vectors), partial(classifier_for, method)
    basis, prior = "sources left out", prior_at(None, classes.tolist())
    return calibrations(X, corpus.species, corpus.sources, splits, make, classes, basis, prior)


def general_model(corpus: Corpus, method: MethodName, calibration: Calibrations | None = None) -> Model:
    """A model like the built-in ones. It stores only statistics, and no image's descriptors."""
    usable = usable_by(method, corpus)
    classifier = classifier_for(method).fit(METHODS[method].features(usable.vectors), usable.species, usable.sources)
    on_paper, outdoors = calibration or calibrate(corpus, method, classifier.classes_)
    # A leaflet's traits do not describe the whole leaf.
    vectors = [
        {} if one.part == "leaflet" else vector for one, vector in zip(_listed(usable), usable.vectors, strict=True)
    ]
    profiles = Profiles.of(vectors, usable.species, classifier.classes_.tolist())
    return Model(method, classifier, on_paper, profiles, outdoors=outdoors, is_general=True)


def main(data: str) -> None:
    tuning = corpus_of(training_examples(Path(data), TUNING_LISTS))
    # The test lists are trained on, but not used to choose temperatures and thresholds.
    tests = training_examples(Path(data), ("field-test", "wild-test"))
    everything = tuning + corpus_of(tests)
    for method in (MethodName.SHAPE, MethodName.FUSED):
        calibration = calibrate(tuning, method, np.unique([one.name for one in all_species()]))
        model, path = general_model(everything, method, calibration), built_in_path(method)
        save_model(model, path)
        print(f"{model}, {path.stat().st_size / 1e6:.1f} MB", *calibration, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
