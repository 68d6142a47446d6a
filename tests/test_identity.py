"""Every row, mask and picture belongs to one image, and every leaf keeps its number."""

import csv
import io
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import leafkey
from leafkey.drawn.painting import paint
from leafkey.errors import TableError
from leafkey.reading.segmentation import outdoor
from leafkey.reading.segmentation.plain import PlainSegmenter
from leafkey.study.matching import ImageNames
from tests.leaves import SERRATE, circle, upright_at

SHAPE = (420, 900)
PLACES = (160, 450, 740)


def page(*lengths, disc=False):
    picture = paint([upright_at(x, 330, length, SERRATE) for x, length in zip(PLACES, lengths, strict=False)], SHAPE)
    if disc:
        rows, columns = np.indices(SHAPE)
        picture[np.hypot(columns - 840, rows - 60) < 30] = (200, 30, 30)
    return picture


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def table(cli):
    def measure(*arguments):
        run = cli("measure", *arguments, "--format", "csv", "--jobs", 1)
        return list(csv.DictReader(io.StringIO(run.out)))

    return measure


@pytest.fixture
def sun_and_shade(save):
    save(page(200), "study/sun/001.png")
    save(page(280), "study/shade/001.png")


@pytest.fixture
def two_pages(save):
    pages = [Image.fromarray(page(200, 240, disc=True)), Image.fromarray(page(280, 180))]
    save(pages[0], "scans/book.tif", save_all=True, append_images=pages[1:])


def written(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return name


def plain_mask(length):
    return 255 * (page(length)[..., 2] < 150).astype(np.uint8)


def cells(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


def test_whatever_masks_were_written_read_back_to_the_same_table(table, save, sun_and_shade, two_pages):
    save(page(150, 260, 210, disc=True), "scans/leaf.jpg")
    save(page(220), "scans/leaf.png")
    save(page(170), "scans/book-page2.png")
    first = table("scans", "study", "--masks", "masks", "--dpi", 100)
    assert len(first) == 11 and table("scans", "study", "--from-masks", "masks", "--dpi", 100) == first


def test_corrected_masks_read_back_with_their_outlines_and_numbers(table, two_pages):
    outline = ";".join(f"{x:.1f} {y:.1f}" for x, y in circle(740, 200, 60) * [1, 1.5])
    fixes = written("fix.csv", f"file,page,leaf,exclude,outline\nbook.tif,,1,yes,\nbook.tif,2,,,{outline}\n")
    first = table("scans", "--corrections", fixes, "--masks", "masks")
    assert [row["leaf"] for row in first] == ["2", "3", "4", "7"]
    for more in ([], ["--corrections", fixes]):
        again = table("scans", "--from-masks", "masks", *more)
        assert cells(again, "leaf", "page", "left_out") == cells(first, "leaf", "page", "left_out")
        areas = [[float(row["leaf_area_px2"]) for row in rows] for rows in (again, first)]
        assert areas[0] == pytest.approx(areas[1], rel=0.001)


def test_an_edited_mask_is_read_as_it_was_left_and_is_not_overwritten(table, save):
    save(page(200, 260), "a.png")
    first = table("a.png", "--masks", "masks")
    mask = np.array(Image.open("masks/a-mask.png"))
    mask[:, :300] = 0
    save(mask, "masks/a-mask.png")
    table("a.png", "--masks", "masks")
    (left,) = table("a.png", "--from-masks", "masks")
    assert float(left["leaf_area_px2"]) == pytest.approx(float(first[1]["leaf_area_px2"]), rel=0.01)


@pytest.mark.parametrize(("option", "column"), [("--corrections", "note"), ("--metadata", "dry_mass_g")])
def test_rows_that_go_by_number_are_warned_of_once_their_mask_is_edited(cli, save, option, column):
    save(page(200, 260), "a.png")
    cli("measure", "a.png", "--masks", "masks")
    by_leaf = written("leaf.csv", f"file,leaf,{column}\na.png,1,2\n")
    by_file = written("file.csv", f"file,{column}\na.png,2\n")

    def warns(rows):
        return "numbered afresh: a-mask.png" in cli("measure", "a.png", "--from-masks", "masks", option, rows).err

    assert not warns(by_leaf)
    save(np.array(Image.open("masks/a-mask.png")) * (np.arange(SHAPE[1]) > 300), "masks/a-mask.png")
    assert warns(by_leaf) and not warns(by_file)
    with pytest.warns(UserWarning, match="numbered afresh"):
        leafkey.measure("a.png", mask="masks", **{option[2:]: by_leaf})


def test_an_image_whose_name_ends_in_mask_reads_back_its_own(table, save):
    save(page(200), "scans/face.jpg")
    save(page(280), "scans/face-mask.jpg")
    first = table("scans", "--masks", "masks")
    assert table("scans", "--from-masks", "masks") == first


def test_the_mask_of_an_outdoor_photo_reads_back(table, save, monkeypatch):
    leaf = plain_mask(260) > 0
    proposals = [(np.where(leaf, 10, -10).astype(np.float32)[::2, ::2], 0.9)]
    monkeypatch.setattr(outdoor, "_WORKING_SIDE_PX", SHAPE[1] // 2)
    monkeypatch.setattr(outdoor, "PointSegmenter", lambda pixels: SimpleNamespace(proposals=lambda point: proposals))
    monkeypatch.setattr(PlainSegmenter, "is_plain", property(lambda self: False))
    save(page(260), "a.png")
    (first,) = table("a.png", "--masks", "masks")
    assert "natural_background" in first["flags"] and table("a.png", "--from-masks", "masks") == [first]


def test_a_mask_of_one_page_is_not_used_for_the_next(table, save, two_pages):
    save(plain_mask(200), "masks/book.png")
    rows = table("scans", "--from-masks", "masks")
    assert (cells(rows, "page", "leaf"), "-page2" in rows[1]["error"]) == ([("1", "1"), ("2", "")], True)
    save(plain_mask(280), "masks/book-page2.png")
    areas = [float(row["leaf_area_px2"]) for row in table("scans", "--from-masks", "masks")]
    assert areas[1] / areas[0] == pytest.approx((280 / 200) ** 2, rel=0.03)


@pytest.mark.parametrize("inputs", [["scans"], ["scans/leaf.jpg"]])
def test_a_mask_that_fits_two_images_goes_to_neither(table, save, inputs):
    save(page(200), "scans/leaf.jpg")
    save(page(280), "scans/leaf.png")
    save(plain_mask(200), "masks/leaf.png")
    assert all("too; put the masks" in row["error"] for row in table(*inputs, "--from-masks", "masks"))
    Path("masks/leaf.png").rename("masks/leaf.jpg.png")
    assert table(*inputs, "--from-masks", "masks")[0]["leaf"] == "1"


@pytest.mark.parametrize("name", ["shade/001.png", "study/shade/001-mask.png"])
def test_a_mask_in_another_folders_name_is_not_used(table, save, sun_and_shade, name):
    save(plain_mask(280), f"masks/{name}")
    assert cells(table("study", "--from-masks", "masks"), "leaf") == [("1",), ("",)]
    assert "holds no mask" in table("study/sun", "--from-masks", "masks")[0]["error"]


def test_masks_of_two_runs_in_one_folder_each_find_their_image(table, sun_and_shade):
    shade = table("study/shade", "--masks", "masks")
    assert "made from another image" in table("study/sun", "--from-masks", "masks")[0]["error"]
    sun = table("study/sun", "--masks", "masks")
    assert table("study", "--from-masks", "masks") == shade + sun


def test_a_renamed_folder_keeps_its_pictures_names_and_its_new_masks_are_read(table, save):
    save(page(200, 260), "scans/a.png")
    table("scans", "--masks", "out", "--overlays", "out")
    Path("scans").rename("moved")
    fixes = written("fix.csv", "file,leaf,exclude\na.png,1,yes\n")
    table("moved", "--masks", "out", "--overlays", "out", "--corrections", fixes)
    assert sorted(path.name for path in Path("out").iterdir()) == ["a-mask.png", "a-overlay.png"]
    assert cells(table("moved", "--from-masks", "out"), "leaf") == [("2",)]


def test_an_overlay_that_another_run_changed_is_drawn_again(cli, save):
    save(page(200, 260), "scans/a.png")
    cli("measure", "scans", "-o", "first.csv", "--overlays", "out")
    first = Path("out/a-overlay.png").read_bytes()
    cli("measure", "scans", "-o", "second.csv", "--overlays", "out", "--point", "160,250")
    assert Path("out/a-overlay.png").read_bytes() != first
    cli("measure", "scans", "-o", "first.csv", "--overlays", "out")
    assert Path("out/a-overlay.png").read_bytes() == first


def test_pictures_of_images_with_one_name_lie_in_their_folders(table, save, sun_and_shade):
    save(page(200), "study/sun/002.png")
    table("study", "--overlays", "out")
    names = sorted(path.relative_to("out").as_posix() for path in Path("out").rglob("*.png"))
    assert names == ["002-overlay.png", "shade/001-overlay.png", "sun/001-overlay.png"]


@pytest.mark.parametrize("name", ["001.png", "001", "001.PNG", "./001.png"])
def test_a_row_is_about_the_image_beside_its_table(cli, table, sun_and_shade, name):
    fixes = written("study/sun/fix.csv", f"file,px_per_cm\n{name},50\n")
    masses = written("study/sun/mass.csv", f"file,dry_mass_g\n{name},2\n")
    both = table("study", "--corrections", fixes, "--metadata", masses)
    assert cells(both, "px_per_cm", "dry_mass_g") == [("", ""), ("50.0", "2.0")]
    alone = cli("measure", "study/shade", "--corrections", fixes, "--format", "json")
    assert (alone.records[0]["px_per_cm"], "passed over" in alone.err) == (None, True)
    assert cli("measure", "study/shade", "--metadata", masses).status == 2


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("sun/001.png", "sun"),
        ("study/sun/001.png", "sun"),
        ("SHADE\\001.png", "shade"),
        ("C:\\Users\\Ana\\leaves\\shade\\001.png", "shade"),
        ("/Volumes/stick/sun/001.png", "sun"),
        ("edge/001.png", None),
    ],
)
def test_the_end_of_a_path_picks_its_image(sun_and_shade, name, meant):
    images = [Path("study/sun/001.png"), Path("study/shade/001.png")]
    found = ImageNames(Path("study/corrections.csv"), images).image(name, "line 2")
    assert (found and found.parent.name) == meant


def test_a_path_from_another_computer_fits_a_name_that_is_unique(sun_and_shade):
    names = ImageNames(Path("tables/fix.csv"), [Path("study/sun/001.png")])
    assert names.image("C:\\leaves\\shade\\001.png", "line 2") is None
    assert names.image("C:\\leaves\\may\\001.png", "line 3") == Path("study/sun/001.png")
    with pytest.raises(TableError, match="both"):
        names.image("C:\\leaves\\june\\001.png", "line 4")


@pytest.mark.parametrize("exclusion", ["file,x,y,exclude\na.png,160,250,yes", "file,leaf,exclude\na.png,1,yes"])
def test_excluding_a_leaf_moves_no_other_leafs_mass(table, save, exclusion):
    save(page(200, 240, 280), "a.png")
    masses = written("mass.csv", "file,leaf,dry_mass_g\na.png,1,0.1\na.png,2,0.2\na.png,3,0.4\n")
    call = ("a.png", "--dpi", 100, "--metadata", masses)
    shown = ("leaf", "dry_mass_g", "sla_cm2_per_g")
    assert (
        cells(table(*call, "--corrections", written("fix.csv", exclusion)), *shown) == cells(table(*call), *shown)[1:]
    )


def test_no_set_of_corrections_changes_another_leafs_number(two_pages):
    outline = ";".join(f"{x:.1f} {y:.1f}" for x, y in circle(740, 200, 60) * [1, 1.5])
    rows = ["book.tif,1,160,250,yes,", "book.tif,1,840,60,,", f"book.tif,2,,,,{outline}", "book.tif,2,450,280,yes,"]
    numbers = {}
    for chosen in ([], *([row] for row in rows), rows, rows[::-1]):
        fixes = written("fix.csv", "\n".join(["file,page,x,y,exclude,outline", *chosen]))
        for leaf in leafkey.measure("scans/book.tif", corrections=fixes):
            place = leaf.page, round(np.mean(leaf.outline, axis=0)[0], -2)
            numbers.setdefault(place, set()).add(leaf.leaf)
    assert numbers[1, 200] == {1} and numbers[2, 200] == {3} and numbers[1, 800] == {5}
    assert sorted(map(len, numbers.values())) == [1] * 6


def test_a_row_picks_a_leaf_by_its_number_through_the_pages(table, two_pages):
    rows = table("scans", "--corrections", written("fix.csv", "file,leaf,margin\nbook.tif,4,crenate\n"))
    assert cells(rows, "corrected") == [("",), ("",), ("",), ("margin",)]
    rows = table("scans", "--corrections", written("fix.csv", "file,leaf,margin\nbook.tif,9,crenate\n"))
    assert any("there is no leaf 9" in row["error"] for row in rows)


def test_a_leaf_has_one_number_however_it_is_reached(save):
    path = save(page(200, 280, 240))
    assert leafkey.measure(path, point=(740, 250))[0].leaf == 3
    assert leafkey.identify(path, point=(740, 250))["leaf"] == 3


def test_the_pages_tables_are_mentioned_when_they_are_not_given(cli, save):
    save(page(200), "scans/a.png")
    fixes = written("scans/corrections.csv", "file,dpi\na.png,100\n")
    written("scans/metadata.csv", "file,tree\na.png,7\n")
    said = cli("measure", "scans", "--corrections", fixes).err
    assert "add --metadata" in said and "add --corrections" not in said


def test_a_link_to_a_folder_does_not_count_its_leaves_twice(table, save, sun_and_shade):
    save(page(240), "elsewhere/001.png")
    for link, target in (("latest", "sun"), ("more", "../elsewhere"), ("others", "../elsewhere"), ("top", ".")):
        Path("study", link).symlink_to(target)
    assert [Path(row["file"]).parent.name for row in table("study")] == ["more", "shade", "sun"]


def test_the_studys_tables_are_mentioned_when_a_part_of_it_is_measured(cli, sun_and_shade):
    fixes = written("study/corrections.csv", "file,dpi\nsun/001.png,100\n")
    for part in ("study/sun", "study/sun/001.png"):
        assert f"add --corrections {fixes}" in cli("measure", part).err
    assert "add --corrections" not in cli("measure", "study/shade").err


def test_exclude_may_be_a_column_of_floats_as_pandas_writes_it(table, save):
    save(page(200, 240, 280), "a.png")
    fixes = written("fix.csv", ",file,leaf,exclude\n0,a.png,1,1.0\n1,a.png,2,0.0\n2,a.png,3,\n")
    assert cells(table("a.png", "--corrections", fixes), "leaf") == [("2",), ("3",)]
