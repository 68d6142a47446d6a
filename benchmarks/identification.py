"""Accuracy on unseen sources and within one set, and how honest the probabilities and verdicts are.

Further arguments choose parts: strangers, phone, within.
"""

import sys
from dataclasses import replace

import numpy as np

import leafkey
from benchmarks.common import data_folder, print_table
from leafkey.naming.answer import NamingOptions
from leafkey.species.table import genus_of
from leafkey.terms import MethodName
from leafkey.threads import all_cores
from leafkey.training.evaluation import scored
from leafkey.training.fitting import fit
from leafkey.training.model_file import built_in_model
from scripts.build_models import TUNING_LISTS, corpus_of, general_model, training_examples
from scripts.lists import listed

HEADER = ("Test", "Images", "Top 1", "Top 5", "Genus", "ECE", "Verdicts", "right", "Species verdicts", "right")
# Amsterdam, New York, and the middle of the eastern United States.
PLACES = {"mkjay": (52.4, 4.9), "nyc-flashcards": (40.7, -74.0), "anki-commons": (39.0, -81.0)}


def row(title, evaluation):
    got = evaluation.summary()
    verdicts = (got[kind][key] or 0.0 for kind in ("verdicts", "species_verdicts") for key in ("given", "right"))
    return title, got["images"], got["top1"], got["top5"], got["genus"], f"{got['calibration_error']:.3f}", *verdicts


def with_places(model, corpus):
    """Each source is named near its own place."""
    whole = scored(model, corpus)
    trial, answers = whole.trials[0], {}
    ranking = trial.ranking.copy()
    for source, place in PLACES.items():
        own = corpus.sources == source
        if own.any():
            part = scored(model, corpus.select(own), NamingOptions(near=place))
            ranking[own] = part.trials[0].ranking
            answers |= {int(np.flatnonzero(own)[number]): one for number, one in part.answers.items()}
    return replace(whole, trials=[replace(trial, ranking=ranking)], answers=answers)


def strangers(data):
    """The built-in model as it would be without the test lists, with its own calibration."""
    shipped = built_in_model(MethodName.FUSED)
    tuning = corpus_of(training_examples(data, TUNING_LISTS))
    model = general_model(tuning, MethodName.FUSED, (shipped.calibration, shipped.outdoors))
    wild = corpus_of([one for one in listed(data, "wild-test") if " " in one.species])
    first = np.isin(wild.species, [one.species for one in listed(data, "all")])
    outdoors = np.array([one.view == "outdoors" for one in wild.examples])
    pictured = np.isin(wild.species, tuning.species)
    students, shape = leafkey.read_dataset(data / "students"), MethodName.SHAPE
    rows = [
        row("wild-test, all", scored(model, wild)),
        row("outdoors", scored(model, wild.select(outdoors))),
        row("on a plain background", scored(model, wild.select(~outdoors))),
        row("species of all.csv", scored(model, wild.select(first))),
        row("the same, with a place", with_places(model, wild.select(first))),
        row("other species", scored(model, wild.select(~first))),
        row("those of them with no image", scored(model, wild.select(~pictured))),
        row("students, built-in", scored(shipped, corpus_of(students))),
        row("students, built-in shape", scored(built_in_model(shape), corpus_of(students, shape))),
    ]
    print_table(f"Unseen sources, among {len(model.species)} species", HEADER, rows)
    natural = corpus_of(leafkey.read_dataset(data / "natural"))
    named = {number: one.candidates[0].species for number, one in scored(shipped, natural).answers.items()}
    for genus in np.unique(natural.species):
        right = [genus_of(named.get(number, "")) == genus for number in np.flatnonzero(natural.species == genus)]
        print(f"natural, {genus}: genus right for {sum(right)} of {len(right)}")


def phone(data):
    """Models that have seen no phone photo of Leafsnap's."""
    shipped, test = built_in_model(MethodName.FUSED), corpus_of(listed(data, "field-test"))
    general = general_model(
        corpus_of(training_examples(data, ("without-field", "wild"))),
        MethodName.FUSED,
        (shipped.calibration, shipped.outdoors),
    )
    rows = [row("the built-in kind", scored(general, test))]
    for method in (MethodName.FUSED, MethodName.SHAPE):
        model = fit(corpus_of(training_examples(data, ("without-field",)), method), method)
        rows.append(row(f"{method}, without-field.csv", scored(model, corpus_of(listed(data, "field-test"), method))))
    print_table("field-test.csv", HEADER, rows)


def within(data):
    rows = [
        (
            method,
            *(
                leafkey.evaluate(data / name, method, jobs=all_cores()).top_k[0]
                for name in ("flavia", "swedish", "uci100")
            ),
        )
        for method in ("shape", "fused")
    ]
    print_table("Top 1 within one set, 10 folds", ("Method", "Flavia", "Swedish", "UCI-100"), rows)


if __name__ == "__main__":
    parts = {"strangers": strangers, "phone": phone, "within": within}
    for part in sys.argv[2:] or parts:
        parts[part](data_folder())
