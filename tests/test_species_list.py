import csv
import re

import pytest

import leafkey
from leafkey.drawn.painting import paint
from leafkey.errors import CorrectionError
from leafkey.naming.given_name import given_name
from leafkey.reading.corrections import Correction
from leafkey.training.model_file import built_in_path
from tests.leaves import OAK, PALMATE, drawn, exif, upright_at

MODEL = built_in_path("shape")


def rows_in(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def taken_on(day):
    tags = exif()
    tags.get_ifd(0x8769)[36867] = f"{day} 10:00:00"
    return tags


@pytest.mark.parametrize(
    ("typed", "name", "rank"),
    [
        ("quercus  ROBUR L.", "Quercus robur", "species"),
        ("English oak", "Quercus robur", "species"),
        ("Sophora japonica", "Styphnolobium japonicum", "species"),
        ("Pe\N{COMBINING GRAVE ACCENT}re David's maple", "Acer davidii", "species"),
        ("oak", "Quercus", "genus"),
        ("Quercus sp.", "Quercus", "genus"),
        ("Liquidambar", "Liquidambar", "genus"),
        ("Quercus hinckleyi", "Quercus hinckleyi", "species"),
    ],
)
def test_a_person_may_give_any_kind_of_name(typed, name, rank):
    given = given_name([Correction(species=typed)], 1, None, ["Quercus robur"])
    assert (given.name, given.rank) == (name, rank)


@pytest.mark.parametrize(("typed", "said"), [(["sycamore"], "may mean"), (["oak", "ash"], "second species")])
def test_a_name_that_is_in_doubt_is_refused(typed, said):
    with pytest.raises(CorrectionError, match=said):
        given_name([Correction(species=one) for one in typed], 1, None, [])


def test_a_walk_gives_one_row_for_each_name_and_a_report_grouped_by_it(cli, save, tmp_path):
    for name, day in (("a", "2024:05:03"), ("b", "2024:06:01")):
        save(drawn(OAK, 300)[0], f"walk/{name}.jpg", exif=taken_on(day))
    save(drawn(PALMATE, 300)[0], "walk/c.png")
    (tmp_path / "walk/d.jpg").write_text("no image")
    (fixes := tmp_path / "fixes.csv").write_text("file;species\nc.png;poison ivy\n")
    table, summary, report = (tmp_path / name for name in ("names.csv", "list.csv", "walk.html"))
    outputs = ("-o", table, "--summary", summary, "--report", report)
    assert cli("identify", tmp_path / "walk", "--model", MODEL, "--corrections", fixes, *outputs).status == 1

    first, _, named, _ = rows_in(table)
    assert (first["date"], first["leafkey_name"]) == ("2024-05-03", first["name"])
    assert first["common_name"].endswith("oak")
    assert float(first["probability"]) >= float(first["probability_1"])
    assert (named["name"], named["corrected"], named["probability"]) == ("Toxicodendron radicans", "species", "")
    assert named["leafkey_name"] != named["name"]
    oak, ivy = rows_in(summary)
    assert list(oak)[:3] == ["name", "common_name", "photos"]
    assert (oak["photos"], oak["first_date"], oak["last_date"]) == ("2", "2024-05-03", "2024-06-01")
    assert (ivy["common_name"], ivy["confirmed"]) == ("poison ivy", "1")
    assert ivy["warning"].startswith("Do not touch")
    _, to_check, *groups = re.split("<h2>", report.read_text(encoding="utf-8"))
    assert [part.count("<article>") for part in (to_check, *groups)] == [1, 2, 1]
    assert "d.jpg" in to_check
    assert "<svg" in groups[0]


def test_a_name_belongs_to_its_own_leaf_and_to_the_other_photos_of_its_tree(save, tmp_path):
    sheet = save(paint([upright_at(400, 560, 420, PALMATE), upright_at(1000, 560, 380, OAK)], (800, 1200)), "two.png")
    (fixes := tmp_path / "fixes.csv").write_text("file,leaf,species\ntwo.png,2,sessile oak\n")
    left, right = (leafkey.identify(sheet, model=MODEL, corrections=fixes, point=(x, 380)) for x in (400, 1000))
    assert (left["corrected"], right.name) == ([], "Quercus petraea")
    assert len(leafkey.measure(sheet, corrections=fixes)) == 2

    fixes.write_text("file,species\na.png,sessile oak\n")
    photos = [save(drawn(OAK, size)[0], name) for name, size in (("a.png", 300), ("b.png", 260))]
    (row,) = leafkey.species_list(leafkey.identify_tree(photos, model=MODEL, corrections=fixes))
    assert (row["name"], row["photos"]) == ("Quercus petraea", 2)
