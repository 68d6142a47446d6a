"""The app's JavaScript must give Python's answer, word for word, to the same evidence."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest

from leafkey import offline
from leafkey.naming.answer import NamingOptions, conclude
from leafkey.naming.descriptors.profile_traits import TRAIT_COUNT
from leafkey.naming.evidence import Evidence
from leafkey.naming.sentences import SENTENCES
from leafkey.offline.naming_data import naming_data
from leafkey.offline.tensors import calibrations
from leafkey.species.table import genera_of
from leafkey.training.model_file import built_in_model
from tests.browser.hosting import Host

PARK = ["oak", "maple", "Fraxinus", "Ginkgo biloba", "Tilia cordata", "Rhus typhina"]
PLACES = [None, None, (49.2, 8.3), (49.3, -123.1), (36.5, -82.0), (43.9, 20.1), (-33.9, 151.2)]
CONCLUDE = """async ([naming, cases]) => {
    const { conclude } = await import(new URL("answer.js", location));
    naming = JSON.parse(naming);
    return JSON.stringify(JSON.parse(cases).map(([photos, near]) => conclude(photos, naming, near)));
}"""


@pytest.fixture(scope="module")
def blank_page(browser):
    with Host(Path(offline.__file__).with_name("static") / "app").running() as host, browser.new_context() as context:
        page = context.new_page()
        page.goto(host.address + "style.css")
        yield page


def graph_of(has_imagenet):
    return "view_fusion" if has_imagenet else "view_scores"


def random_trees(model, likely, count):
    """Each is photos and a given place. Scores favour one of the `likely` species and its genus, more or less."""
    random, genus = np.random.default_rng(0), genera_of(model.species)[1]

    def photo(label):
        has_imagenet = model.uses_imagenet and random.random() < 0.7
        calibration = calibrations(model)[graph_of(has_imagenet)]
        lead = random.uniform(0, 9) * (genus == genus[label]) + random.uniform(0, 6) * (np.arange(len(genus)) == label)
        gaps = random.normal(0, 1, len(genus)) - lead
        scores = calibration.usual_score - calibration.temperature * (gaps - gaps.min())
        return Evidence(
            scores * random.choice([1, 1, 1, 1, 1.5, 10]),
            np.full(TRAIT_COUNT, np.nan),
            True,
            thumbnail=random.integers(0, 255, 12),
            position=PLACES[random.integers(len(PLACES))],
            has_imagenet=has_imagenet,
            is_uncut_on_paper=not has_imagenet,
            unlisted=random.uniform(0, 0.6),
        )

    for _ in range(count):
        label = random.choice(likely)
        photos = [
            photo(label if random.random() < 0.85 else random.choice(likely))
            for _ in range(random.choice([1, 1, 2, 3, 8]))
        ]
        yield photos + photos[: int(random.random() < 0.1)], PLACES[random.integers(len(PLACES))]


def for_the_app(photo, model):
    arrays = {
        "scores": photo.scores,
        "logits": photo.calibration(model).logits(photo.scores),
        "thumbnail": photo.thumbnail,
    }
    return {name: array.tolist() for name, array in arrays.items()} | {
        "unlisted": photo.unlisted,
        "position": photo.position,
        "graph": graph_of(photo.has_imagenet),
    }


@pytest.mark.parametrize(
    ("changes", "only"), [({}, None), ({"added": ("Quercus ilex",)}, PARK), ({"is_general": False}, PARK)]
)
def test_the_answer_is_pythons_word_for_word(blank_page, changes, only):
    model = replace(built_in_model("fused"), **changes)
    listed = NamingOptions(only=only).listed(model.species)
    is_poisonous = np.char.startswith(model.species, "Toxicodendron")
    likely = np.r_[np.flatnonzero(listed), np.flatnonzero(is_poisonous).repeat(listed.sum() // 20)]
    trees = list(random_trees(model, likely, 50 if only else 120))
    expected = [asdict(conclude(photos, model, NamingOptions(only=only, near=near))[0]) for photos, near in trees]

    cases = [([for_the_app(photo, model) for photo in photos], near) for photos, near in trees]
    got = json.loads(blank_page.evaluate(CONCLUDE, [json.dumps(naming_data(model, listed)), json.dumps(cases)]))
    for answer, wanted in zip(got, expected, strict=True):
        assert answer == wanted

    assert {one["verdict"] for one in got} == {"species", "genus", "unknown"}
    assert {bool(one["warning"]) for one in got} == {True, False}
    if not only:
        unused = {
            name
            for name, text in SENTENCES.items()
            if max(text.split("{")[0], text.split("}")[-1], key=len) not in str(got)
        }
        assert unused <= {"no_difference"}
