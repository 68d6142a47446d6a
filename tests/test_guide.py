import csv
import io
import re
import tempfile

import numpy as np
import pytest
from PIL import Image

import leafkey
from leafkey.drawn.examples import EXAMPLES, example
from leafkey.drawn.shapes import construct
from leafkey.geometry.outline import distance_to, norm
from leafkey.naming.descriptors.profile_traits import NUMBERS
from leafkey.naming.descriptors.profile_traits import TERMS as TRAIT_TERMS
from leafkey.naming.explanation import compare, tell_apart
from leafkey.output.species_drawing import species_picture
from leafkey.species.look_alikes import contrast
from leafkey.species.pictures import picture_of
from leafkey.species.places import position_of
from leafkey.species.table import DATA_FOLDER, all_species, genus_of, lookup
from leafkey.training.model_file import built_in_model
from leafkey.traits.glossary import GLOSSARY
from leafkey.user_tables import read_table
from leafkey.web.guide import species_entries
from tests.leaves import OAK, drawn, field_label
from tests.test_web import client

TERMS = {term.name: term for term in GLOSSARY}


def uploaded(server, picture):
    Image.fromarray(picture).save(stream := io.BytesIO(), "BMP")
    headers = {"Content-Type": "application/octet-stream"}
    return server.post("/page/files", content=stream.getvalue(), headers=headers).json()["digest"]


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_is_named_rightly(networks, name):
    genera = {"birch": "Betula", "oak": "Quercus", "sweetgum": "Liquidambar", "lime": "Tilia"}
    assert genus_of(leafkey.identify(example(name)).name or "") == genera[name]


@pytest.fixture(scope="module")
def entries():
    return {entry["species"]: entry for entry in species_entries(built_in_model("shape"))}


def test_the_commonest_species_and_the_harmful_ones_have_a_picture():
    least = sorted(sum(one.commonness) for one in all_species())[-150]
    wanted = [one.name for one in all_species() if sum(one.commonness) >= least or one.harm]
    assert [name for name in wanted if not picture_of(name)] == []


def test_english_oak_is_pictured_with_ears_and_a_shorter_stalk_than_sessile_oak():
    def below_and_across(name):
        """How far the stalk reaches below the blade, and the blade's width just above its lowest point."""
        picture = picture_of(name)
        blade = np.array(re.findall(r"-?\d+", picture.blades), int).reshape(-1, 2).cumsum(axis=0)
        lowest = blade[:, 1].max()
        return picture.height - lowest, np.ptp(blade[blade[:, 1] > lowest - 20, 0])

    (english_stalk, ears), (sessile_stalk, wedge) = map(below_and_across, ("Quercus robur", "Quercus petraea"))
    assert english_stalk < sessile_stalk / 2
    assert ears > 1.5 * wedge


def test_a_users_own_species_is_pictured_from_its_training_leaves(species_folders):
    model = leafkey.train(species_folders, method="shape")
    picture = species_picture(model, "Alpha serrata")
    assert picture.height > picture.width > 0


def test_look_alikes_grow_together_and_are_told_apart(entries):
    def alike(name):
        return [one["species"] for one in entries[name]["look_alikes"]]

    assert set(alike("Fraxinus nigra")[:2]) == {"Fraxinus americana", "Fraxinus pennsylvanica"}
    assert alike("Quercus robur")[0] == "Quercus petraea"
    assert alike("Ginkgo biloba") == []
    for name, entry in entries.items():
        for other in alike(name):
            assert entry["regions"].keys() & entries[other]["regions"].keys(), (name, other)
    model = built_in_model("shape")
    assert "ears" in tell_apart(model, *map(model.species.index, ("Quercus robur", "Quercus petraea")))
    assert contrast("Quercus robur", "Ginkgo biloba") is None


@pytest.mark.parametrize("table", ["look_alikes.csv", "leaf_counts.csv"])
def test_tables_of_facts_use_the_accepted_names(table):
    assert {row["species"] for row in read_table(DATA_FOLDER / table, ["species"])} <= {s.name for s in all_species()}


def test_counts_never_contradict_the_field_marks(entries):
    numbers = {"three": 3, "five": 5, "seven": 7, "nine": 9, "eleven": 11, "thirteen": 13, "seventeen": 17}
    word, checked = "|".join(numbers), 0
    for name, entry in entries.items():
        stated = re.search(rf"\b({word}) to ({word}) [^;]*?(leaflets|lobes)", entry["field_marks"].lower())
        for count in (one for one in entry["measured"] if stated and one.endswith(stated[3])):
            assert list(map(int, re.findall(r"\d+", count))) == [numbers[stated[1]], numbers[stated[2]]], name
            checked += 1
    assert checked > 25


def test_a_deeply_lobed_leaf_does_not_count_against_an_oak():
    model = built_in_model("shape")
    traits = np.array([np.nan] * (len(NUMBERS) + 1) + [TRAIT_TERMS["margin"].index("pinnatifid")])
    labels = [model.species.index(name) for name in ("Quercus robur", "Syringa vulgaris")]
    oak, lilac = compare(traits, model, labels, labels)
    assert (oak, lilac[1]) == ((["margin lobed"], []), ["margin pinnatifid (usually entire)"])


def test_each_term_is_defined_in_plain_words_and_has_an_example_that_shows_it():
    for term in GLOSSARY:
        known = lookup(term.species)
        assert known.family, term.name
        assert not re.search(r"[`\d%]", term.definition), term.name
        assert term.name in {"Margin": known.margins, "Leaf type": [known.leaf_type]}.get(term.group, [term.name])


def test_glossary_arrows_point_at_the_part_that_they_name():
    def target(name):
        leaf = construct(TERMS[name].example)
        return leaf, TERMS[name].pointer(leaf)[0]

    assert all(
        'class="pointer"' in term.svg() for term in GLOSSARY if term.group in ("Parts", "Margin", "Base", "Apex")
    )
    leaf, point = target("tooth")
    assert norm(leaf.tooth_tips - point).min() == 0
    leaf, point = target("petiole")
    assert distance_to(leaf.stalks[0], point) < 0.01 < distance_to(leaf.blades[0], point)
    leaf, point = target("sinus")
    assert point[1] < 0.6 * leaf.blades[0][:, 1].max()


@pytest.mark.parametrize("typed", ["51.4545° N, 2.5879° W", "51.4545n 2.5879w", "(51.4545, -2.5879)"])
def test_a_position_may_have_compass_points(typed):
    assert position_of(typed) == (51.4545, -2.5879)


def test_the_page_hears_nothing_of_options():
    server = client()
    digest = uploaded(server, field_label())
    said = server.post(f"/page/files/{digest}/1/leaves", json={}).json()["message"]
    said += server.post("/page/name", json={"photos": [{"digest": digest, "point": [5, 5]}]}).json()["answers"][0][
        "error"
    ]
    assert re.search("bring in an object.*where you tapped", said)
    assert "--" not in said


def test_a_correction_measures_only_its_own_leaf_again():
    server, picture = client(), drawn(OAK, 300)[0]
    path = f"/page/files/{uploaded(server, np.hstack([picture, picture]))}/1/leaves"
    first, second = server.post(path, json={}).json()["leaves"]
    asked = {
        "rows": [{"point": second["anchor"], "changes": {"margin": "entire"}}],
        "known": [first["key"], second["key"]],
    }
    same, changed = server.post(path, json=asked).json()["leaves"]
    assert (same, changed["record"]["margin"], changed["anchor"]) == ({"key": first["key"]}, "entire", second["anchor"])


def test_uploads_stay_off_the_disk_and_can_be_forgotten(monkeypatch):
    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "rollover", lambda self: pytest.fail("an upload went to disk"))
    server, picture = client(), drawn(OAK, 700)[0]
    Image.fromarray(picture).save(stream := io.BytesIO(), "BMP")
    assert len(stream.getvalue()) > 2**20
    assert server.post("/api/measure", files={"files": ("a.bmp", stream.getvalue())}).json()["records"][0]["leaf"] == 1
    digest = uploaded(server, picture)
    assert server.get(f"/page/files/{digest}/1/facts").json()["size"] == list(picture.shape[1::-1])
    server.delete(f"/page/files/{digest}")
    assert server.get(f"/page/files/{digest}/1/facts").status_code == 410


@pytest.mark.parametrize(
    ("named", "files", "meant"),
    [
        (["scans\\A.PNG", "b", "c.png"], ["a.png", "b.jpg"], ["a.png", "b.jpg", None]),
        (["one/a.png"], ["study/one/a.png", "study/two/a.png"], ["study/one/a.png"]),
        (["a.png"], ["one/a.png", "two/a.png"], "2 of these images"),
        (["one/a.png", "two/a.png"], ["a.png"], "several folders"),
    ],
)
def test_a_loaded_table_finds_its_files(named, files, meant):
    batch = {"rows": [{"file": one} for one in named], "scans": [{"label": one} for one in files]}
    reply = client().post("/page/corrections/match", json=batch).json()
    assert reply["labels"] == meant if isinstance(meant, list) else meant in reply["detail"]


def test_uploads_get_unique_labels_and_a_folder_gives_its_pictures_in_the_commands_order():
    def labels(**new):
        return [label for _, label in client().post("/page/labels", json=new).json()]

    assert labels(names=["a.png", "A.png", "b"], taken=["a.png", "b"]) == ["a (2).png", "A (3).png", "b (2)"]
    names = ["s/a/1.png", "s/z.HEIC", "s/notes.txt", "s/.leafkey/x.png", "s/._z.png", "s/b.pdf"]
    assert labels(names=names, is_folder=True) == ["s/b.pdf", "s/z.HEIC", "s/a/1.png"]


@pytest.mark.parametrize(
    ("labels", "saved"),
    [
        (["s/a.png", "s/sub/a.png"], ["a.png", "sub/a.png"]),
        (["sun/a.png", "shade/a.png"], ["sun/a.png", "shade/a.png"]),
    ],
)
def test_a_saved_table_names_files_from_the_added_folder_and_loads_again(labels, saved):
    server, scans = client(), [{"label": label, "rows": [{"changes": {"dpi": 300}}]} for label in labels]
    table = server.post("/page/corrections/write", json={"scans": scans}).text
    assert [row["file"] for row in csv.DictReader(io.StringIO(table))] == saved
    headers = {"Content-Type": "application/octet-stream"}
    rows = server.post("/page/corrections/read?name=t.csv", content=table, headers=headers).json()
    matched = server.post("/page/corrections/match", json={"scans": scans, "rows": rows}).json()
    assert (matched["labels"], matched["question"]) == (labels, None)


@pytest.mark.parametrize("changes", [{"colour": 1}, {"base": 5}, {"outline": [[1]]}, {"dpi": "many"}, {"margin": [1]}])
def test_a_correction_of_the_wrong_kind_is_refused(changes):
    scans = [{"label": "a.png", "rows": [{"changes": changes}]}]
    assert client().post("/page/corrections/write", json={"scans": scans}).status_code == 422
