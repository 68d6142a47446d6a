"""Accuracy within one set and on unseen sources, and how honest the probabilities and verdicts are.

Further arguments choose parts: within, unseen, built-in.
"""

import sys

import numpy as np

import leafkey
from benchmarks.common import computed, data_folder, images, print_table
from leafkey.batch.workers import all_cores
from leafkey.naming.calibration import calibration_error
from leafkey.naming.methods import METHODS
from leafkey.species.table import genus_of
from leafkey.training.corpus import Corpus
from leafkey.training.model import descriptors_for, fit
from leafkey.training.model_file import built_in_model

HEADER = ("Model", "Test", "Top 1", "Top 5", "Genus", "ECE", "Species verdicts", "right", "Genus verdicts", "right")
NAMES = descriptors_for("fused")


def answers(model, corpus):
    """For each usable image: its probabilities, and its verdict."""
    scores = model.classifier.decision_function(
        METHODS[model.method].features(one.vectors for one in corpus.select(corpus.usable).extracted)
    )
    probabilities = model.calibration.probabilities(scores)
    return probabilities, [
        model.calibration.verdict(row, best, model.species)
        for row, best in zip(probabilities, scores.max(axis=1), strict=True)
    ]


def figures(model, corpus):
    """Shares are of all images, so that one which cannot be analysed counts as wrong."""
    probabilities, verdicts = answers(model, corpus)
    truth, total = corpus.species[corpus.usable], len(corpus.species)
    ranked = np.array(model.species)[np.argsort(-probabilities, axis=1)[:, :5]]
    hits = ranked == truth[:, None]
    genus_hits = sum(genus_of(answer) == genus_of(name) for answer, name in zip(ranked[:, 0], truth, strict=True))
    row = [
        hits[:, 0].sum() / total,
        hits.sum() / total,
        genus_hits / total,
        f"{calibration_error(probabilities.max(axis=1), hits[:, 0]):.3f}",
    ]
    for kind, level in (("species", str), ("genus", genus_of)):
        right = [
            name == level(true) for (verdict, name, _), true in zip(verdicts, truth, strict=True) if verdict == kind
        ]
        row += [len(right) / total, float(np.mean(right)) if right else "-"]
    return row


def within(data):
    rows = [
        (
            method,
            *(
                leafkey.evaluate(leafkey.read_dataset(data / name), leafkey.Protocol(method), jobs=all_cores()).top_k[0]
                for name in ("flavia", "swedish", "uci100")
            ),
        )
        for method in ("shape", "fused")
    ]
    print_table("Top 1 within one set, 10 folds", ("Method", "Flavia", "Swedish", "UCI-100"), rows)


def unseen(data):
    def listed(name):
        return leafkey.read_dataset(data / f"splits/{name}.csv")

    tuning = Corpus.read(listed("without-field") + listed("field-dev"), NAMES, all_cores())
    training = tuning.select(tuning.sources != "leafsnap-field")
    tests = {
        "field-dev": tuning.select(tuning.sources == "leafsnap-field"),
        "field-test": Corpus.read(listed("field-test"), NAMES, all_cores()),
    }
    rows = []
    for method in ("shape", "fused"):
        model = fit(training, method, tuning=tuning)
        rows += [(method, name, *figures(model, corpus)) for name, corpus in tests.items()]
    print_table("Trained without the phone photos", HEADER, rows)

    test = tests["field-test"]
    genera = {
        name: np.array([genus_of(one) for one in corpus.species])
        for name, corpus in (("train", training), ("test", test))
    }
    named = []
    for third in range(3):
        hidden = np.unique(genera["test"])[third::3]
        rest = training.select(training.usable & ~np.isin(genera["train"], hidden))
        classifier = (
            METHODS["fused"]
            .classifier()
            .fit(METHODS["fused"].features(one.vectors for one in rest.extracted), rest.species, rest.sources)
        )
        without = leafkey.Model("fused", classifier, model.calibration, model.profiles)
        named += [
            verdict == "species" for verdict, _, _ in answers(without, test.select(np.isin(genera["test"], hidden)))[1]
        ]
    print(f"\nfield-test leaves whose genus was left out of training, given a species verdict: {np.mean(named):.1%}")


def genus_on_the_tree(path):
    return genus_of(leafkey.identify(path).candidates[0].species) == path.parent.name


def built_in(data):
    students = Corpus.read(leafkey.read_dataset(data / "students"), NAMES, all_cores())
    print_table(
        "The built-in models",
        HEADER,
        [(method, "students", *figures(built_in_model(method), students)) for method in ("shape", "fused")],
    )
    for genus in ("Acer", "Quercus"):
        right = computed(genus_on_the_tree, images(data / "natural" / genus))
        print(f"natural, no point, {genus}: genus right for {sum(right)} of {len(right)}")


if __name__ == "__main__":
    parts = {"within": within, "unseen": unseen, "built-in": built_in}
    for part in sys.argv[2:] or parts:
        parts[part](data_folder())
