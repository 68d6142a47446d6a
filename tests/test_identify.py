import csv
import io
import json
import os
import subprocess
import sys

import cv2
import pytest

import leafkey
from leafkey.drawn.examples import example
from leafkey.errors import WeightsError
from leafkey.networks import weights
from leafkey.training.model_file import built_in_model
from tests.leaves import OAK, PALMATE, SERRATE, LeafForm, drawn


@pytest.fixture(scope="module")
def own(species_folders):
    return leafkey.train(leafkey.read_dataset(species_folders), "shape")


def test_an_answer_is_explained_against_each_species(own):
    answer = leafkey.identify(drawn(SERRATE, 400)[0], model=own)
    assert (answer.verdict, answer.name) == ("species", "Alpha serrata")
    by_name = {one.species: one for one in answer.candidates}
    assert any(reason.startswith("margin serrate") for reason in by_name["Alpha serrata"].agrees)
    assert not any("no " in reason.lower() for one in answer.candidates for reason in one.agrees)
    assert "margin serrate (usually entire)" in by_name["Alpha integra"].differs
    assert answer.tell_apart == "Look at the margin: serrate in Alpha serrata, entire in Alpha integra."


def test_a_leaf_unlike_any_in_a_users_model_is_unknown(own):
    answer = leafkey.identify(drawn(LeafForm(leaflets=7, width=0.4))[0], model=own)
    assert (answer.verdict, answer.name) == ("unknown", None)
    assert "may be one that the model does not know" in answer.summary


def test_a_checklist_limits_the_answer_but_cannot_force_one(own):
    answer = leafkey.identify(drawn(PALMATE, 400)[0], model=own, only=["alpha serrata"])
    assert [one.species for one in answer.candidates] == ["Alpha serrata"]
    assert answer.verdict == "unknown"


def test_a_region_triples_the_odds_of_natives():
    picture, model = drawn(OAK)[0], built_in_model("shape")

    def odds(region):
        pair = ["Quercus robur", "Quercus alba"]
        found = {
            one.species: one.probability
            for one in leafkey.identify(picture, model=model, only=pair, region=region).candidates
        }
        return found[pair[0]] / found[pair[1]]

    assert odds("europe") == pytest.approx(3 * odds(None), rel=0.05)


def test_the_command_with_a_checklist_and_one_tree(cli, save, tmp_path, networks):
    (tmp_path / "park.txt").write_text("Quercus\nAcer rubrum\nEucalyptus regnans\n")
    paths = save(example("oak"), "a.png"), tmp_path / "gone.png", save(drawn(OAK)[0], "b.png")
    result = cli("identify", *paths, "--same-tree", "--only", tmp_path / "park.txt", "--top", 3, "--format", "json")
    first, failed, second = result.records
    assert (result.status, "error" in failed, first["method"]) == (1, True, "fused")
    assert "Eucalyptus regnans" in result.err
    assert [one["probability"] for one in first["candidates"]] == [one["probability"] for one in second["candidates"]]
    assert [one["species"].split()[0] for one in first["candidates"]] == ["Quercus"] * 3
    (row,) = csv.DictReader(io.StringIO(cli("identify", paths[0], "--format", "csv").out))
    assert row["species_1"].startswith("Quercus")


def test_colour_does_not_change_the_answer(networks):
    green = example("sweetgum")
    answers = [
        leafkey.identify(picture) for picture in (green, cv2.cvtColor(green, cv2.COLOR_RGB2GRAY), green[..., [1, 0, 2]])
    ]
    assert {answer.candidates[0].species for answer in answers} == {"Liquidambar styraciflua"}


def test_without_weights_the_shape_model_answers_and_says_so(save, tmp_path):
    command = [sys.executable, "-m", "leafkey", "identify", save(example("oak")), "--format", "json"]
    result = subprocess.run(
        command, env=os.environ | {"LEAFKEY_WEIGHTS": str(tmp_path)}, capture_output=True, text=True, check=True
    )
    record = json.loads(result.stdout)
    assert (record["method"], len(record["candidates"])) == ("shape", 5)
    assert "outline alone" in record["notes"][0]
    assert "leafkey fetch" in result.stderr


def test_damaged_weights_are_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("LEAFKEY_WEIGHTS", str(tmp_path))
    weights.DINOV2.path.parent.mkdir()
    weights.DINOV2.path.write_bytes(b"not the weights")
    with pytest.raises(WeightsError, match="damaged"):
        weights.DINOV2.checked()
