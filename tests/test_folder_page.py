"""The page's requests when it serves a folder."""

import codecs
import csv
import io
import shutil
from base64 import b64encode
from types import SimpleNamespace

import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image

from leafkey.cli import serve
from leafkey.measure_job import MeasureJob
from leafkey.web.app import create_app
from tests.leaves import OAK, SERRATE, LeafForm, drawn

LEAF = drawn(SERRATE, 260)[0]
PAIR = np.hstack([drawn(OAK, 260)[0]] * 2)
DPI = {"page": 1, "changes": {"dpi": 300}}


@pytest.fixture
def study(save, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(PAIR, "study/a.png")
    save(LEAF, "study/sub/a.png")
    return (tmp_path / "study").relative_to(tmp_path)


class Page:
    def __init__(self, folder):
        self.server = TestClient(create_app(folder=folder), base_url="http://127.0.0.1:8765")
        self.look()

    def look(self):
        self.listing = self.server.get("/page/folder").json()
        self.images = {image["label"]: SimpleNamespace(**image) for image in self.listing["images"]}
        return self

    def post(self, path, body):
        return self.server.post(f"/page/{path}", json=body)

    def save(self, label, rows):
        image = self.images[label]
        return self.post("folder/corrections", [{"ref": image.ref, "before": image.rows or [], "after": rows}])

    def describe(self, label, column, value, **place):
        image, entry = self.images[label], {"page": None, "leaf": None, "column": column} | place
        before = image.metadata or []
        others = [one for one in before if one | {"value": ""} != entry | {"value": ""}]
        after = [*others, entry | {"value": value}] if value else others
        return self.post("folder/metadata", [{"ref": image.ref, "before": before, "after": after}])

    def measure(self, label):
        return self.post(f"files/{self.images[label].ref}/measure", self.images[label].rows).json()

    def leaves(self, label, rows, page=1):
        return self.post(f"files/{self.images[label].ref}/{page}/leaves", {"rows": rows}).json()

    def study(self, path="", **choices):
        files = [{"label": label, "ref": image.ref, "is_measured": True} for label, image in self.images.items()]
        return self.post(f"study{path}", {"files": files} | choices)

    def traits(self):
        return self.study("/traits")


def forbid_measuring(monkeypatch):
    monkeypatch.setattr(MeasureJob, "__call__", lambda *_: pytest.fail("an image was measured again"))


def test_the_page_opens_what_the_command_measured(study, cli, monkeypatch):
    (study / "corrections.csv").write_text("file,leaf,exclude\na.png,1,yes\n")
    assert cli("measure", study, "--corrections", study / "corrections.csv", "-o", "traits.csv").status == 0
    forbid_measuring(monkeypatch)
    page = Page(study)
    assert [leaf["record"]["leaf"] for leaf in page.images["a.png"].pages[0]["leaves"]] == [2]
    assert page.traits().text == (study.parent / "traits.csv").read_text()


def test_the_command_reuses_what_the_page_measured_and_gives_the_same_table(study, cli, monkeypatch):
    page = Page(study)
    assert page.images["a.png"].pages is None
    anchor = page.measure("a.png")["pages"][0]["leaves"][0]["anchor"]
    page.save("a.png", [DPI, {"page": 1, "point": anchor, "changes": {"margin": "entire"}}])
    page.describe("a.png", "dry_mass_g", "0.25", leaf=2)
    page.describe("sub/a.png", "Tree", "=007")
    table = page.look().traits().text
    forbid_measuring(monkeypatch)
    tables = "--corrections", study / "corrections.csv", "--metadata", study / "metadata.csv"
    assert cli("measure", study, *tables, "-o", "traits.csv").status == 0
    assert table == (study.parent / "traits.csv").read_text()
    rows = list(csv.DictReader(io.StringIO(table)))
    assert [(bool(row["sla_cm2_per_g"]), row["Tree"]) for row in rows] == [(False, ""), (True, ""), (False, "'=007")]


def test_every_table_of_the_page_is_the_commands(study, cli, save):
    save(drawn(LeafForm(leaflets=5, width=0.45), 400)[0], "study/sub/b.png")
    (study / "corrections.csv").write_text("file,dpi,leaflet_count\na.png,100,\nsub/a.png,100,\nb.png,100,5\n")
    (study / "metadata.csv").write_text("file,site,tree,dry_mass_g\na.png,<i>,1,2\nsub/a.png,<i>,2,1\nb.png,S,1,3\n")
    call = (
        "measure",
        study,
        "--corrections",
        study / "corrections.csv",
        "--metadata",
        study / "metadata.csv",
        "--jobs",
        1,
    )
    cli(*call, "-o", "plain.csv")
    page = Page(study)
    assert page.study().json()["incomplete"] == [0, 1, 2]
    assert "measure them again" in page.study("/tps").json()["detail"]
    for label in page.images:
        page.measure(label)
    choices = {"by": ["site"], "unit": ["tree"], "traits": ["sla_cm2_per_g", "margin"], "leaflets": True, "fourier": 2}
    options = "--by", "site", "--unit", "tree", "--traits", "sla_cm2_per_g,margin", "--leaflets", "--fourier", 2
    cli(*call, *options, "-o", "traits", "--format", "csv", "--summary", "summary", "--shape-scores", "shape-scores")
    for format in ("dilp", "tps"):
        cli(*call, "--leaflets", "--format", format, "-o", format)
    for kind in ("traits", "summary", "shape-scores", "dilp", "tps"):
        assert page.study(f"/{kind}", **choices).text == (study.parent / kind).read_text()
    view = page.study(**choices, with_dilp=True).json()
    assert (len(view["leaves"]), view["dilp"]["count"], "<i>" in view["charts"]) == (9, 8, False)
    report = page.server.get(page.study("/report", **choices).json()["address"])
    assert view["charts"] in report.text and "default-src 'none'" in report.headers["Content-Security-Policy"]


def test_a_loaded_table_is_read_as_people_save_it(study):
    def read(text):
        return Page(study).post("metadata/read", {"name": "t.csv", "contents": b64encode(text).decode(), "labels": []})

    reply = read(b"Plot 7\nFile;Tree;Dry mass g\nSUB\\a;007;1,840\na.png;NA;0,5\ngone.png;1;\n").json()
    values = {label: [(one["column"], one["value"]) for one in own] for label, own in reply["entries"]}
    assert values == {"sub/a.png": [("Tree", "007"), ("dry_mass_g", "1.84")], "a.png": [("dry_mass_g", "0.5")]}
    assert reply["unmatched"] == ["gone.png"]
    assert "line 3 gives a.png a second tree" in read(b"file,tree\na.png,1\na.png,2\n").json()["detail"]


def test_a_failure_and_a_changed_image_are_listed_as_they_are(study, save):
    (study / "broken.jpg").write_bytes(b"no image")
    page = Page(study)
    page.traits()
    save(LEAF[::-1], "study/a.png")
    page.look()
    assert "Not an image" in page.images["broken.jpg"].pages[0]["message"]
    assert (page.images["a.png"].pages, len(page.images["sub/a.png"].pages)) == (None, 1)


def test_a_save_keeps_the_rest_of_a_table_as_it_was_typed(study):
    typed = 'Plot 7, "north"\r\nFile;DPI;Note\r\nsub/a.png;300,5;mine\r\n\r\na.png;;look again\r\ngone.png;1;\r\n'
    (study / "corrections.csv").write_bytes(codecs.BOM_UTF8 + typed.encode())
    page = Page(study)
    rows = [*page.images["a.png"].rows, {"changes": {"px_per_cm": 84.125}, "note": "=1+1.5"}]
    assert page.save("a.png", rows).json()["conflicts"] == {}
    assert (study / "corrections.csv").read_bytes().decode().split("\r\n") == [
        '\ufeffPlot 7, "north"',
        "File;DPI;Note;px_per_cm",
        "sub/a.png;300,5;mine;",
        "",
        "a.png;;look again;",
        "a.png;;'=1+1.5;84,1250",
        "gone.png;1;;",
        "",
    ]
    assert page.look().images["a.png"].rows[1]["changes"] == {"px_per_cm": 84.125}


def test_rows_that_were_edited_meanwhile_are_not_overwritten_and_other_files_are_still_saved(study):
    page, table = Page(study), study / "corrections.csv"
    table.write_text("file,dpi\na.png,600\n")
    reply = page.save("a.png", [DPI]).json()
    assert reply["conflicts"][page.images["a.png"].ref][0]["changes"] == {"dpi": 600}
    assert "changed elsewhere" in reply["message"]
    assert table.read_text() == "file,dpi\na.png,600\n"
    assert page.save("sub/a.png", [DPI]).json()["conflicts"] == {}
    assert table.read_text() == "file,dpi,page\na.png,600,\nsub/a.png,300.0,1\n"


@pytest.mark.parametrize(
    ("text", "mode", "cause"),
    [("file,dpi\na.png,many\n", 0o644, "line 2"), ("a,b\n", 0o644, "no header"), ("file,dpi\n", 0o444, "read-only")],
)
def test_an_invalid_or_read_only_table_is_never_written(study, text, mode, cause):
    (table := study / "corrections.csv").write_text(text)
    table.chmod(mode)
    page = Page(study)
    assert cause in page.listing["corrections"]["problem"]
    assert cause in page.save("sub/a.png", [DPI]).json()["detail"]
    assert table.read_text() == text


def test_metadata_is_checked_merged_and_cleared(study):
    (table := study / "metadata.csv").write_text("file;Tree;dry mass g\nsub/a.png;007;1,5\n")
    page = Page(study)
    assert "metadata.csv, line 3" in page.describe("a.png", "dry_mass_g", "heavy").json()["detail"]
    assert page.describe("a.png", "leaf", "1").status_code == 422
    page.describe("a.png", "dry_mass_g", "0.5", leaf=2)
    assert table.read_text() == "file;Tree;dry mass g;leaf\nsub/a.png;007;1,5;\na.png;;0,5;2\n"
    assert "changed elsewhere" in page.describe("a.png", "tree", "8").json()["message"]
    page.look().describe("a.png", "dry mass g", "", leaf=2)
    assert table.read_text() == "file;Tree;dry mass g;leaf\nsub/a.png;007;1,5;\n"
    assert sorted(path.name for path in study.glob("*.*") if path.is_file()) == ["a.png", "metadata.csv"]


def test_rows_that_match_no_image_are_listed_and_removed_only_as_they_were_seen(study):
    (table := study / "corrections.csv").write_text("file,dpi\ngone.png,1\na.png,300\n")
    page = Page(study)
    (seen,) = page.listing["corrections"]["unmatched"]
    table.write_text("file,dpi\ngone.png,2\na.png,300\n")
    assert page.post("folder/unmatched/remove", seen | {"table": "corrections"}).status_code == 422
    (seen,) = page.look().listing["corrections"]["unmatched"]
    page.post("folder/unmatched/remove", seen | {"table": "corrections"})
    assert table.read_text() == "file,dpi\na.png,300\n"


def test_links_out_of_the_folder_are_not_followed(study, save, tmp_path):
    private = save(LEAF, "outside/private.png")
    (outside := private.parent / "corrections.csv").write_text("file,note\na.png,private\n")
    (study / "linked.png").symlink_to(private)
    (study / "linked").symlink_to(private.parent)
    (study / ".leafkey").symlink_to(private.parent)
    for name in ("corrections.csv", "metadata.csv"):
        (study / name).symlink_to(outside)
    page = Page(study)
    assert list(page.images) == ["a.png", "sub/a.png"]
    assert "private" not in str(page.listing)
    assert {page.save("a.png", [DPI]).status_code, page.describe("a.png", "tree", "1").status_code} == {422}
    for name in ("corrections.csv", "metadata.csv"):
        (study / name).unlink()
    assert page.look().traits().status_code == 200
    assert sorted(path.name for path in private.parent.iterdir()) == ["corrections.csv", "private.png"]

    picture = f"/page/files/{page.images['sub/a.png'].ref}/1/picture?px=64"
    assert page.server.get(picture).status_code == 200
    shutil.rmtree(study / "sub")
    (study / "sub").symlink_to(save(LEAF, "elsewhere/a.png").parent)
    assert page.server.get(picture).status_code == 404
    assert page.server.get("/page/files/a.png/1/picture?px=64").status_code == 410


def test_the_workbench_numbers_leaves_through_the_pages_and_gives_drawn_ones_a_number_to_keep(study, save):
    save(PAIR, "study/pages.tif", save_all=True, append_images=[Image.fromarray(PAIR)])
    page, rows = Page(study), [{"leaf": 3, "exclude": True}]
    reply = page.leaves("pages.tif", rows, page=2)
    assert [leaf["record"]["leaf"] for leaf in reply["leaves"]] == [4]
    assert [one["leaf"] for one in reply["left_out"]] == [3]
    rows.append({"page": 2, "point": [20, 20], "changes": {"outline": [[5, 5], [45, 8], [40, 40], [8, 45]]}})
    reply = page.leaves("pages.tif", rows, page=2)
    assert reply["numbers"] == [[1, reply["leaves"][1]["record"]["leaf"]]]


def test_sharing_a_folder_says_what_is_exposed(study, monkeypatch, capsys):
    listener = SimpleNamespace(setsockopt=lambda *_: None, getsockname=lambda: ("", 8765))
    monkeypatch.setattr(serve, "network_addresses", lambda: ["192.0.2.1"])
    monkeypatch.setattr(serve.socket, "create_server", lambda _: listener)
    monkeypatch.setattr(serve.uvicorn.Server, "run", lambda *_: None)
    serve.run(study, 8765, None, None, share=True)
    said = " ".join(capsys.readouterr().err.split())
    assert "can see every image in study" in said
    assert "change corrections.csv and metadata.csv" in said


def test_a_file_is_not_served_as_a_folder(study, cli):
    assert cli("serve", study / "a.png").status == 2


@pytest.mark.parametrize(("name", "other"), [(" b.png", "b.png"), ("'=b.png", "=b.png")])
def test_rows_stay_with_an_image_whose_name_a_table_would_trim(study, save, name, other):
    for one in (name, other):
        save(LEAF, f"study/{one}")
    page = Page(study)
    assert page.save(name, [DPI]).is_success and page.describe(name, "tree", "7").is_success
    images = page.look().images
    assert [(len(images[one].rows), len(images[one].metadata)) for one in (name, other)] == [(1, 1), (0, 0)]


def test_metadata_that_would_not_match_its_image_is_refused(study, save):
    save(LEAF, "study/sub\\a.png")
    assert "rename the file" in Page(study).describe("sub\\a.png", "tree", "7").json()["detail"]
    assert not (study / "metadata.csv").exists()


@pytest.mark.parametrize(("rows", "cause"), [("a.png,-1", "above 0"), ("a.png,1\na.png,2", "differ")])
def test_metadata_that_the_command_would_refuse_is_reported_at_once(study, rows, cause):
    (study / "metadata.csv").write_text(f"file,dry_mass_g\n{rows}\n")
    page = Page(study)
    assert cause in page.listing["metadata"]["problem"]
    (study / "metadata.csv").write_text("file,dry_mass_g\na.png,1\n")
    assert page.look().listing["metadata"]["problem"] is None
