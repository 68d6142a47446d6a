"""Accuracy on unseen sources and within one set, and how honest the probabilities and verdicts are.

Further arguments choose parts: unseen, tuning, phone, within.
"""

import sys
from dataclasses import replace

import numpy as np

import leafkey
from benchmarks.common import data_folder, print_table
from leafkey.naming.answer import NamingOptions, conclude
from leafkey.naming.calibration import calibration_error
from leafkey.naming.descriptors.profile_traits import TRAIT_COUNT
from leafkey.naming.descriptors.registry import CLOSE_VIEW, IMAGENET_VIEW
from leafkey.naming.evidence import Evidence
from leafkey.naming.methods import METHODS
from leafkey.naming.view_fusion import view_fusion
from leafkey.species.table import genus_of
from leafkey.terms import MethodName
from leafkey.threads import all_cores
from leafkey.training.corpus import Corpus
from leafkey.training.evaluation import scored
from leafkey.training.fitting import fit
from leafkey.training.model_file import built_in_model
from scripts.build_models import TUNING_LISTS, corpus_of, general_model, training_examples
from scripts.fit_view_fusion import held_out_views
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


def with_imagenet(examples):
    """With the ImageNet-21k classifier's view or the close view of each photo too, as `identify` has them."""
    names = (*METHODS[MethodName.FUSED].descriptors_with_traits, IMAGENET_VIEW, CLOSE_VIEW)
    return Corpus.read(examples, names, all_cores())


def held_out_model(data):
    """The built-in model as it would be without the test lists, with its own calibration; and what it learnt from."""
    shipped, tuning = built_in_model(MethodName.FUSED), corpus_of(training_examples(data, TUNING_LISTS))
    return general_model(tuning, MethodName.FUSED, (shipped.calibration, shipped.outdoors)), tuning


def wild_test(data):
    return with_imagenet([one for one in listed(data, "wild-test") if " " in one.species])


def held_out_evidence(data):
    """The model, the usable photos of wild-test.csv, and its evidence from each."""
    model, wild = held_out_model(data)[0], wild_test(data)
    wild = wild.select(wild.usable)
    return model, wild.examples, Evidence.of(wild.vectors, model)


def answers_row(title, truth, answers):
    """A row like those of `row`, from answers to one or more photos each."""
    ranks = [[one.species for one in answer.candidates] for answer in answers]
    first = np.array([rank[0] == name for rank, name in zip(ranks, truth, strict=True)])
    right = np.array([answer.name in (name, genus_of(name)) for answer, name in zip(answers, truth, strict=True)])
    verdicts = np.array([answer.verdict for answer in answers])
    shares = [
        first,
        [name in rank for rank, name in zip(ranks, truth, strict=True)],
        [genus_of(rank[0]) == genus_of(name) for rank, name in zip(ranks, truth, strict=True)],
    ]
    error = calibration_error(np.array([answer.candidates[0].probability for answer in answers]), first)
    given = [part for kind in (verdicts != "unknown", verdicts == "species") for part in (kind, right[kind])]
    return title, len(truth), *map(share, shares), f"{error:.3f}", *map(share, given)


def share(is_right):
    return float(np.mean(is_right)) if len(is_right) else 0.0


def tuning_sources(data):
    """The outdoor photos of the tuning lists, each named by a model that has not seen its source."""
    photos, others = held_out_views(data)
    fusion, shipped, options = view_fusion(), built_in_model(MethodName.FUSED), NamingOptions()

    def evidence(views):
        pairs = []
        for scores, crops, unseen in zip(views.scores, views.crops, views.unseen, strict=True):
            model = replace(shipped, profiles=replace(shipped.profiles, leaves=(~unseen).astype(int)))
            fused = fusion.fused(scores, crops, model)
            traits = np.full(TRAIT_COUNT, np.nan)
            pairs.append((Evidence(fused.scores, traits, True, has_imagenet=True, unlisted=fused.unlisted), model))
        return pairs

    def named(title, bags, views, pairs):
        answers = [conclude([pairs[index][0] for index in bag], pairs[bag[0]][1], options)[0] for bag in bags]
        return answers_row(title, [views.species[bag[0]] for bag in bags], answers)

    own, unlisted = evidence(photos), evidence(others)
    label = np.searchsorted(shipped.species, photos.species)
    is_common = shipped.prior(None)[label] > 0.5
    groups = {"all": label >= 0, "common trees": is_common, "less common": ~is_common}
    groups["no image"] = photos.unseen[np.arange(len(label)), label]
    groups |= {source: photos.sources == source for source in ("commons", "guides", "plant-database")}
    rows = [named(title, np.flatnonzero(kept)[:, None], photos, own) for title, kept in groups.items()]
    cells = [
        np.flatnonzero(cell == np.char.add(photos.species, photos.sources))
        for cell in np.unique(np.char.add(photos.species, photos.sources))
    ]
    triples = [cell[start : start + 3] for cell in cells for start in range(0, min(len(cell), 9) - 2, 3)]
    rows += [named(f"{count} of three photos", [bag[:count] for bag in triples], photos, own) for count in (1, 2, 3)]
    rows.append(named("unlisted.csv", np.arange(len(unlisted))[:, None], others, unlisted))
    print_table("Outdoor photos of the tuning lists, sources left out", HEADER, rows)
    for title, pairs in (("listed", own), ("unlisted", unlisted)):
        said = ["more like a herb" in conclude([one], model, options)[0].summary for one, model in pairs]
        print(f"Called more like an unlisted plant: {share(said):.1%} of the {title}")


def unseen_sources(data):
    shipped, (model, tuning), wild = built_in_model(MethodName.FUSED), held_out_model(data), wild_test(data)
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
        row("students, built-in", scored(shipped, with_imagenet(students))),
        row("students, built-in shape", scored(built_in_model(shape), corpus_of(students, shape))),
    ]
    print_table(f"Unseen sources, among {len(model.species)} species", HEADER, rows)
    natural = with_imagenet(leafkey.read_dataset(data / "natural"))
    named = {number: one.candidates[0].species for number, one in scored(shipped, natural).answers.items()}
    for genus in np.unique(natural.species):
        right = [genus_of(named.get(number, "")) == genus for number in np.flatnonzero(natural.species == genus)]
        print(f"natural, {genus}: genus right for {sum(right)} of {len(right)}")


def phone_model(data):
    """The built-in model as it would be without Leafsnap's phone photos."""
    shipped = built_in_model(MethodName.FUSED)
    corpus = corpus_of(training_examples(data, ("without-field", "wild", "more")))
    return general_model(corpus, MethodName.FUSED, (shipped.calibration, shipped.outdoors))


def phone(data):
    """Models that have seen no phone photo of Leafsnap's."""
    rows = [row("the built-in kind", scored(phone_model(data), with_imagenet(listed(data, "field-test"))))]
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
    parts = {"unseen": unseen_sources, "tuning": tuning_sources, "phone": phone, "within": within}
    for part in sys.argv[2:] or parts:
        parts[part](data_folder())
