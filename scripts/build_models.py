"""Rebuild the two built-in models in src/leafkey/data/.

python -m scripts.build_models DATA
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np

from leafkey.cli.terminal import progress, warn
from leafkey.naming.descriptors.appearance import FLAT
from leafkey.naming.fusion import FusedClassifier
from leafkey.naming.methods import METHODS
from leafkey.naming.model import Model
from leafkey.naming.profiles import Profiles
from leafkey.species.places import odds_at
from leafkey.species.table import all_species
from leafkey.terms import MethodName
from leafkey.threads import all_cores
from leafkey.training.corpus import Corpus, Reporter
from leafkey.training.fitting import calibrations
from leafkey.training.model_file import built_in_path, save_model
from scripts.lists import capped, listed

TUNING_LISTS = ("without-field", "field-dev", "wild")
# Sources are left out a few at a time: most are small, and every fold is a whole fit.
FOLDS = 5


def corpus_of(examples, method=MethodName.FUSED):
    return Corpus.read(examples, METHODS[method].descriptors_with_traits, all_cores(), Reporter(progress, warn))


def training_examples(data, lists):
    return capped([one for name in lists for one in listed(data, name)])


def classifier_for(method):
    return FusedClassifier(sees=method is MethodName.FUSED, general=True)


def usable_by(method, corpus):
    return corpus.select(np.array([bool(one.keys() & set(METHODS[method].descriptors)) for one in corpus.vectors]))


def calibrate(corpus, method, classes):
    """On sources left out, with the odds that hold where no place is given. Silhouettes are not what people bring."""
    corpus = usable_by(method, corpus)
    is_typical = np.isin(corpus.species, classes) & [one.view in ("", "plain", "outdoors") for one in corpus.examples]
    is_typical &= [one.get("texture", [1])[0] >= FLAT for one in corpus.vectors]
    # The largest source holds most species alone, so a model without it would say little of this one.
    sources, counts = np.unique(corpus.sources[is_typical], return_counts=True)
    sources = sources[np.argsort(-counts)][1:]
    splits = []
    for fold in range(FOLDS):
        left_out = np.isin(corpus.sources, sources[fold::FOLDS])
        # Outdoors people do meet species that have no image; on paper, those of these sources are collectors' trees.
        seen = np.isin(corpus.species, corpus.species[~left_out]) | [one.view == "outdoors" for one in corpus.examples]
        splits.append((np.flatnonzero(~left_out), np.flatnonzero(left_out & is_typical & seen)))
    X, make = METHODS[method].features(corpus.vectors), partial(classifier_for, method)
    basis, odds = "sources left out", odds_at(None, classes.tolist())
    return calibrations(X, corpus.species, corpus.sources, splits, make, classes, basis, odds)


def general_model(corpus, method, calibration=None):
    """The built-in kind of model. It holds statistics only: nothing of any image."""
    usable = usable_by(method, corpus)
    classifier = classifier_for(method).fit(METHODS[method].features(usable.vectors), usable.species, usable.sources)
    on_paper, outdoors = calibration or calibrate(corpus, method, classifier.classes_)
    # A leaflet's traits are not its leaf's.
    vectors = [
        {} if one.part == "leaflet" else vector for one, vector in zip(usable.examples, usable.vectors, strict=True)
    ]
    profiles = Profiles.of(vectors, usable.species, classifier.classes_.tolist())
    return Model(method, classifier, on_paper, profiles, outdoors=outdoors, is_general=True)


def main(data):
    tuning = corpus_of(training_examples(Path(data), TUNING_LISTS))
    # These are learnt from, but take no part in choosing temperatures and thresholds.
    tests = training_examples(Path(data), ("field-test", "wild-test"))
    everything = tuning + corpus_of(tests)
    for method in (MethodName.SHAPE, MethodName.FUSED):
        calibration = calibrate(tuning, method, np.unique([one.name for one in all_species()]))
        model, path = general_model(everything, method, calibration), built_in_path(method)
        save_model(model, path)
        print(f"{model}, {path.stat().st_size / 1e6:.1f} MB", *calibration, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
