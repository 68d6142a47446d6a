"""The ImageNet-21k classifier's part in an answer, and how several pieces of evidence are joined."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_image

import leafkey
from leafkey.errors import NoLeafError, WeightsError
from leafkey.naming.answer import NamingOptions, conclude
from leafkey.naming.evidence import Evidence
from leafkey.naming.imagenet_classes import CLASSES_FILE, class_table
from leafkey.naming.model_input import ModelInput, check_is_plant
from leafkey.naming.view_fusion import view_fusion
from leafkey.networks import sam
from leafkey.networks.imagenet21k import IMAGENET21K
from leafkey.species.table import genus_of
from leafkey.training.model_file import built_in_model
from leafkey.user_tables import read_table

CLASSES = 21843
STRENGTH = {"unknown": 0, "genus": 1, "species": 2}


@pytest.fixture
def model():
    return built_in_model("fused")


@pytest.fixture
def logits_as_embeddings(monkeypatch):
    monkeypatch.setattr(IMAGENET21K, "logits", lambda embeddings: embeddings)


@pytest.fixture
def spray(data, networks):
    return sorted((data / "natural/Acer").iterdir())[0]


def voting_for(name, lead=12):
    logits = np.zeros(CLASSES, np.float32)
    logits[[int(row["class"]) for row in read_table(CLASSES_FILE, ["class"]) if row["name"] == name]] = lead
    return logits


def undecided(model, *leaders):
    scores = np.where(np.isin(model.species, leaders), -0.3, -0.5)
    return Evidence(scores, np.full(10, np.nan), is_whole_view=True)


def first(photos, model):
    return conclude(photos, model, NamingOptions())[0]


def test_every_class_is_matched_to_a_name_in_the_species_table():
    table, rows = class_table(), read_table(CLASSES_FILE, ["taxon"])
    assert {row["taxon"] for row in rows} <= {"", *table.species, *map(genus_of, table.species)}
    taxa = {(row["name"], row["taxon"]) for row in rows}
    assert {("sugar maple", "Acer saccharum"), ("hemlock", "Tsuga"), ("hemlock", ""), ("papaya", "")} <= taxa
    assert ("mountain ash", "Sorbus aucuparia") not in taxa


@pytest.mark.parametrize(
    ("name", "species"), [("sugar maple", "Acer saccharum"), ("sweet gum", "Liquidambar styraciflua")]
)
def test_the_classifier_decides_between_species_that_the_model_cannot(model, logits_as_embeddings, name, species):
    photo = undecided(model, "Acer saccharum", "Liquidambar styraciflua").with_imagenet([voting_for(name)], model)
    assert first([photo], model).candidates[0].species == species


def test_a_class_of_the_genus_supports_a_species_with_no_class(model, logits_as_embeddings):
    has_no_class = ~class_table().of_species.any(axis=0)
    maple, oak = (
        next(one for one in np.array(model.species)[has_no_class] if genus in one) for genus in ("Acer", "Quercus")
    )
    for name, species in (("maple", maple), ("oak", oak)):
        scores = undecided(model, maple, oak).with_imagenet([voting_for(name)], model).scores
        assert max((maple, oak), key=lambda one: scores[model.species.index(one)]) == species


def test_a_further_crop_is_looked_at_only_while_the_answer_is_unsure(model, logits_as_embeddings):
    left = []
    for photo, vote in ((undecided(model, "Acer saccharum"), "sugar maple"), (undecided(model), "nothing")):
        crops = iter([voting_for(vote)] * 2)
        view_fusion().fused(photo.scores, crops, model)
        left.append(len(list(crops)))
    assert left == [1, 0]


def test_the_classifier_cannot_outvote_a_species_that_a_user_added(model, logits_as_embeddings):
    wider = replace(model, added=("Acer griseum",))
    photo = undecided(wider, "Acer griseum").with_imagenet([voting_for("sugar maple")], wider)
    assert first([photo], wider).candidates[0].species == "Acer griseum"


def test_a_herb_is_said_to_be_a_plant_that_is_not_listed(model, logits_as_embeddings):
    answer = first(
        [undecided(model, "Acer saccharum").with_imagenet([voting_for("common dandelion", 16)], model)], model
    )
    assert (answer.verdict, "more like a herb" in answer.summary) == ("unknown", True)


@pytest.mark.parametrize("seed", range(5))
def test_a_further_photo_with_the_same_answer_never_weakens_the_verdict(model, seed):
    rng, label = np.random.default_rng(seed), model.species.index("Acer platanoides")
    photos, strengths = [], []
    while len(photos) < 6:
        scores = -rng.uniform(0.3, 0.9) * rng.uniform(1, 1.3, len(model.species))
        scores[label] = scores.max() / rng.uniform(1.1, 1.7)
        kind = rng.integers(3)
        photo = Evidence(scores, np.full(10, np.nan), is_whole_view=kind > 0, has_imagenet=kind == 2)
        if first([photo], model).candidates[0].species == "Acer platanoides":
            photos.append(photo)
            answer = first(photos, model)
            strengths.append((STRENGTH[answer.verdict], answer.candidates[0].probability))
    assert (np.diff(strengths, axis=0) >= 0).all()


def test_pointing_at_the_leaf_that_is_outlined_changes_nothing(spray):
    answer = leafkey.identify(spray)
    middle = (np.array(answer["base"]) + answer["apex"]) / 2
    assert leafkey.identify(spray, point=tuple(middle)).candidates == answer.candidates


def test_names_only_gives_the_same_name_without_outlining(spray, cli, monkeypatch):
    (full,) = cli("identify", spray, "--format", "json").records
    monkeypatch.setattr(sam.PointSegmenter, "__init__", lambda *_: pytest.fail("the leaf was outlined"))
    (quick,) = cli("identify", spray, "--format", "json", "--names-only").records
    assert (quick["candidates"], quick["flags"]) == (full["candidates"], ["no_outline"])


def test_evaluate_gives_the_answer_that_identify_gives(spray):
    evaluation = leafkey.evaluate([leafkey.Example(spray, "Acer platanoides")], leafkey.Protocol(model="built-in"))
    expected = leafkey.identify(spray, names_only=True).candidates[0]
    (got,) = (answer.candidates[0] for answer in evaluation.answers.values())
    assert (got.species, got.probability) == (expected.species, pytest.approx(expected.probability, abs=0.01))


def test_without_the_classifiers_weights_the_model_answers_alone_and_says_so(spray, monkeypatch):
    def missing():
        raise WeightsError("the weights are not here")

    monkeypatch.setattr(IMAGENET21K, "load", missing)
    answer = leafkey.identify(spray, names_only=True)
    assert (genus_of(answer.candidates[0].species), "second network" in answer.notes[0]) == ("Acer", True)


def test_only_a_picture_that_fits_no_species_is_refused_as_no_plant(networks, spray):
    temple = ModelInput(None, load_sample_image("china.jpg"))
    with pytest.raises(NoLeafError):
        check_is_plant(temple, {}, 0.05)
    assert check_is_plant(temple, {}, 0.5) is None
    assert check_is_plant(ModelInput(None, np.asarray(Image.open(spray).convert("RGB"))), {}, 0.05) is None
