"""The built-in model: place, warnings, several photos, and pictures that are not one leaf on paper."""

import json
import re
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_image

import leafkey
from leafkey.drawn.examples import example
from leafkey.errors import NoLeafError, SettingError
from leafkey.naming.answer import NamingOptions, conclude
from leafkey.naming.evidence import Evidence
from leafkey.species.checklist import match_names
from leafkey.species.places import prior_at
from leafkey.species.table import all_species
from leafkey.training.model_file import built_in_model
from tests.leaves import OAK, PALMATE, drawn, exif, field_label

LONDON, BOSTON, SYDNEY = (51.5, -0.125), (42.375, -71.0625), (-33.9, 151.2)
OAKS = ["Quercus robur", "Quercus alba"]


def odds_of_the_english_oak(image, **place):
    answer = leafkey.identify(image, model=built_in_model("shape"), only=OAKS, **place)
    found = {one.species: one.probability for one in answer.candidates}
    return (found[OAKS[0]] + 1e-4) / (found[OAKS[1]] + 1e-4), " ".join(answer.notes)


def test_a_place_favours_its_trees_and_does_nothing_outside_the_regions():
    places = (LONDON, None, BOSTON, SYDNEY)
    london, nowhere, boston, sydney = (odds_of_the_english_oak(drawn(OAK)[0], near=place) for place in places)
    assert london[0] > nowhere[0] == sydney[0] > boston[0]
    assert "played no part" in sydney[1]
    assert prior_at(LONDON, [one.name for one in all_species()]).min() > 0


def test_a_photos_position_is_used_unless_anywhere_and_is_in_no_output(save, cli, networks):
    tagged = save(drawn(OAK)[0], "tagged.png", exif=exif(make="Phone", position=BOSTON))
    assert odds_of_the_english_oak(tagged)[0] == odds_of_the_english_oak(drawn(OAK)[0], near=BOSTON)[0]
    assert odds_of_the_english_oak(tagged, anywhere=True) == odds_of_the_english_oak(drawn(OAK)[0])
    for style in ("text", "json", "csv"):
        result = cli("identify", tagged, "--format", style)
        assert result.status == 0
        assert not any(digits in result.out + result.err for digits in ("42.375", "71.0625"))


@pytest.mark.parametrize("near", ["London", (91, 0), (1, 2, 3), (float("nan"), 0)])
def test_a_place_that_is_none_is_refused(near):
    with pytest.raises(SettingError, match="latitude and longitude"):
        leafkey.identify(drawn(OAK)[0], near=near)


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("oak", "Quercus ilex"),
        ("Linden", "Tilia cordata"),
        ("sweet gum", "Liquidambar styraciflua"),
        ("boxelder", "Acer negundo"),
        ("Malus pumila", "Malus domestica"),
    ],
)
def test_everyday_and_older_names_work(name, meant):
    assert meant in match_names([name], built_in_model("fused").species)[0]


def evidence_for(model, **leads):
    scores = np.full(len(model.species), 2 * model.calibration.usual_score)
    for name, share in leads.items():
        scores[model.species.index(name.replace("_", " "))] = share * model.calibration.usual_score
    return Evidence(scores, np.full(10, np.nan), is_whole_view=False)


def test_a_harmful_plant_is_warned_of_first_even_when_a_checklist_leaves_it_out():
    model = built_in_model("fused")
    photo = evidence_for(model, Acer_negundo=1, Toxicodendron_radicans=1.1)
    for question in (NamingOptions(), NamingOptions(only=["Acer"]), NamingOptions(near=LONDON)):
        assert conclude([photo], model, question)[0].summary.startswith("Do not touch it: this may be")
    assert conclude([evidence_for(model, Acer_negundo=1)], model, NamingOptions(only=["Acer"]))[0].warning is None


def test_leaves_that_disagree_are_said_to():
    model = built_in_model("fused")
    photos = [evidence_for(model, Quercus_robur=1), evidence_for(model, Acer_rubrum=1)]
    answer = conclude(photos, model, NamingOptions())[0]
    assert answer.verdict == "unknown"
    assert "they look like an oak and a maple" in answer.summary


def test_copies_of_one_photo_count_once(save):
    model, picture = built_in_model("shape"), drawn(PALMATE)[0]
    once = leafkey.identify(picture, model=model)
    copies = leafkey.identify_tree([save(picture), save(picture, "b.jpg", quality=85)], model=model)[0]
    assert copies.candidates == once.candidates
    assert "counted once" in copies.notes[-1]


def not_leaves():
    coin, text, face = np.full((3, 600, 600, 3), 240, np.uint8)
    cv2.circle(coin, (300, 300), 150, (170, 130, 60), -1, cv2.LINE_AA)
    cv2.putText(coin, "10", (220, 340), cv2.FONT_HERSHEY_SIMPLEX, 4, (110, 80, 40), 9)
    for line in range(8):
        cv2.putText(text, "The quick brown fox", (40, 80 + 60 * line), cv2.FONT_HERSHEY_SIMPLEX, 1.5, (20, 20, 20), 3)
    cv2.ellipse(face, (300, 300), (150, 205), 0, 0, 360, (215, 165, 130), -1, cv2.LINE_AA)
    for centre, axes in (((240, 250), (26, 14)), ((360, 250), (26, 14)), ((300, 400), (60, 16))):
        cv2.ellipse(face, centre, axes, 0, 0, 360, (70, 40, 35), -1)
    blank, temple = np.full((400, 500, 3), 200, np.uint8), load_sample_image("china.jpg")
    return {"coin": coin, "text": text, "face": face, "label": field_label(), "blank": blank, "temple": temple}


@pytest.mark.parametrize("name", not_leaves())
def test_a_picture_without_a_leaf_gets_an_error_and_no_candidates(name, networks, save, cli):
    with pytest.raises(NoLeafError):
        leafkey.identify(not_leaves()[name])
    result = cli("identify", save(not_leaves()[name]), "--format", "json")
    assert (result.status, "candidates" in result.records[0], "error" in result.records[0]) == (1, False, True)


def test_every_page_is_named(cli, tmp_path, networks):
    first, second = (Image.fromarray(example(name)) for name in ("oak", "sweetgum"))
    first.save(tmp_path / "two.tif", save_all=True, append_images=[second])
    records = cli("identify", tmp_path / "two.tif", "--format", "json").records
    assert [(one["page"], one["candidates"][0]["species"].split()[0]) for one in records] == [
        (1, "Quercus"),
        (2, "Liquidambar"),
    ]


def test_a_spray_on_the_tree_is_named(data, networks):
    answer = leafkey.identify(sorted((data / "natural/Quercus").iterdir())[0])
    assert answer.candidates[0].species.startswith("Quercus")
    assert answer.candidates[0].field_marks
    json.dumps(answer.record)


def test_the_built_in_model_takes_a_users_species_and_is_scored_as_it_is(cli, species_folders, tmp_path, networks):
    path = tmp_path / "wider.leafkey"
    assert cli("train", species_folders, "--extend", "built-in", "-o", path, "--jobs", 1).status == 0
    model = leafkey.load_model(path)
    assert len(model.species) == len(built_in_model("fused").species) + 4
    assert leafkey.identify(drawn(PALMATE, 400, 77)[0], model=model).candidates[0].species == "Beta palmata"
    (summary,) = cli("evaluate", species_folders, "--model", path, "--format", "json", "--jobs", 1).records
    assert summary["intervals"]["top1"][0] < 0.9 < summary["top1"]


@pytest.mark.parametrize("is_whole_view", [False, True])
def test_no_advice_or_field_mark_needs_a_harmful_plant_touched(is_whole_view):
    model = built_in_model("fused")
    photo = evidence_for(model, Aesculus_glabra=1, Acer_platanoides=1, Toxicodendron_radicans=1.02)
    photo = replace(photo, is_whole_view=is_whole_view, flags=list(leafkey.Flag))
    answer = conclude([photo], model, NamingOptions())[0]
    assert answer.warning and "Without touching" in answer.advice[0]
    said = " ".join([*answer.advice, answer.tell_apart, *(one.field_marks or "" for one in answer.candidates)])
    assert not re.search(r"paper|another leaf|whole leaf|undamaged|closer|crush|milky", said)
    assert "Prickly husks." in said


def test_real_poison_ivy_gets_no_advice_to_pick_it_and_a_notebook_marks_it(data, networks):
    photos = sorted(path for path in (data / "wild/inat-toxic").rglob("*.jpg") if "radicans" in str(path))[:3]
    warned = [answer for answer in map(leafkey.identify, photos) if answer.warning]
    assert warned
    assert all("paper" not in " ".join(one.advice) and "⚠ Do not touch it" in one._repr_html_() for one in warned)
