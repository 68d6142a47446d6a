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
from leafkey.output.species_drawing import drawing_plan
from leafkey.species.places import is_covered, towns
from leafkey.species.table import genus_of, lookup
from leafkey.terms import COMPOUND_TYPES
from leafkey.training.model_file import built_in_model
from leafkey.traits.glossary import GLOSSARY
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


def test_drawings_of_species_are_true_to_their_type_and_margin():
    model = built_in_model("fused")
    forms = {name: plan[0] for label, name in enumerate(model.species) if (plan := drawing_plan(model, label))}
    assert len(forms) > 200
    assert (forms["Ilex aquifolium"].tooth_form, forms["Cercis canadensis"].teeth) == ("spiny", 0)
    for name, form in forms.items():
        known = lookup(name)
        assert (form.leaflets > 1) == (known.leaf_type in COMPOUND_TYPES), name
        assert not (form.teeth and known.margins == ("entire",)), name


def test_look_alikes_are_of_the_same_kind():
    model = built_in_model("fused")
    assert set(map(genus_of, model.look_alikes(model.species.index("Quercus robur")))) == {"Quercus"}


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


def test_every_town_lies_in_a_region_that_is_covered():
    assert [name for name, position in towns().items() if not is_covered(position)] == []


def test_a_genus_gets_its_family_in_an_observation():
    kept = [{"verdict": "genus", "name": "Quercus", "summary": "=1"}]
    (row,) = csv.DictReader(io.StringIO(client().post("/page/observations", json=kept).text))
    assert (row["family"], row["taxonRank"], row["vernacularName"]) == ("Fagaceae", "genus", "oak")


def test_the_page_hears_nothing_of_options():
    server = client()
    digest = uploaded(server, field_label())
    said = server.post(f"/page/files/{digest}/1/leaves", json={}).json()["message"]
    said += server.post("/page/name", json={"photos": [{"digest": digest, "point": [5, 5]}]}).json()[0]["error"]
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
