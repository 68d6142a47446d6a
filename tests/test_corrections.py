"""`--corrections` and `--from-masks`."""

import cv2
import numpy as np
import pytest

import leafkey
from leafkey.drawn.painting import paint
from leafkey.geometry.outline import area
from tests.leaves import OAK, SERRATE, drawn, upright_at

SHEET = paint([upright_at(200, 450, 380, SERRATE), upright_at(560, 450, 380, OAK)], (600, 1000))
cv2.circle(SHEET, (860, 300), 70, (62, 112, 48), -1, cv2.LINE_AA)


@pytest.fixture
def corrected(cli, save, tmp_path):
    save(SHEET, "scans/sheet.png")

    def run(table, *options, command="measure"):
        (tmp_path / "fixes.csv").write_text(table)
        return cli(command, tmp_path / "scans", "--corrections", tmp_path / "fixes.csv", "--format", "json", *options)

    return run


def test_an_object_is_excluded_or_brought_in(corrected):
    oak, disc = corrected("file,x,y,exclude\nsheet.png,200,300,yes\nscans/sheet.png,860,300,\n").records
    assert [(one["leaf"], one["corrected"], one["left_out"]) for one in (oak, disc)] == [
        (2, [], 1),
        (3, ["included"], 1),
    ]
    assert disc["blade_area_px2"] == pytest.approx(np.pi * 70**2, rel=0.03)


@pytest.mark.parametrize(
    "table",
    [
        ",file,x,y,margin,px_per_cm,note\n0,sheet.png,200.5,300,doubly_serrate,,by lens\n1,sheet.png,,,,38.5,\n",
        "\ufeffFixes, May\r\n\r\nFile;X;Y;Margin;PX per cm\r\n"
        "scans\\SHEET.png;200,5;300;Doubly serrate;NA\r\n;;;;\r\nsheet;;;;38,5",
    ],
)
def test_the_table_is_read_as_people_save_it(corrected, table):
    first, second = corrected(table, "--dpi", 300).records
    assert (first["margin"], first["corrected"], second["corrected"]) == (
        "doubly_serrate",
        ["margin", "px_per_cm"],
        ["px_per_cm"],
    )
    assert (second["px_per_cm"], second["scale_source"]) == (38.5, "corrections")


@pytest.mark.parametrize(
    ("table", "status", "cause"),
    [
        ("file,x,y,exclude\nsheet.png,380,560,yes\n", 1, "line 2: there is no leaf or object at 380, 560"),
        ("file,base_x,base_y\nsheet.png,200,450\n", 1, "line 2: the image has 2 leaves"),
        ("file,page,exclude\nsheet.png,3,yes\n", 1, "line 2 is for a page"),
        ("file,dpi\nsheet.png,300\nsheet.png,600\n", 1, "line 3 gives the image a second scale"),
        ("file,dpi\nsheet.png,300\nother.png,300\n", 2, "line 3: no image is called other.png"),
        ("file,x,y\nsheet.png,200,\n", 2, "line 2 has only one of x and y"),
        ("file,margin\nsheet.png,jagged\n", 2, "line 2: 'jagged' is not one of"),
        ('file,dpi\nsheet.png,"1,200"\n', 2, "could be thousands"),
        ("file,colour\nsheet.png,red\n", 2, "unknown column, 'colour'"),
        ("file,x,y,exlude\nsheet.png,200,300,yes\n", 2, "did you mean 'exclude'?"),
    ],
)
def test_a_row_that_cannot_be_applied_is_named(corrected, table, status, cause):
    result = corrected(table)
    assert (result.status, cause in result.err) == (status, True)


def test_a_name_that_two_images_have_is_refused(corrected, save):
    save(SHEET, "scans/more/sheet.png")
    assert "2 images are called sheet.png" in corrected("file,dpi\nsheet.png,300\n").err


def test_two_outlines_part_leaves_that_overlap(cli, save, tmp_path):
    pair = [upright_at(200, 400, 300), upright_at(300, 420, 300)]
    path = save(paint(pair, (560, 560)))
    rows = ["leaf.png," + ";".join(f"{x:.1f} {y:.1f}" for x, y in one.blades[0][::20]) for one in pair]
    (tmp_path / "fixes.csv").write_text("\n".join(["file,outline", *rows]))
    leaves = leafkey.measure(path, corrections=tmp_path / "fixes.csv")
    assert [leaf.blade_area_px2 for leaf in leaves] == pytest.approx([area(pair[0].blades[0])] * 2, rel=0.005)


def test_what_was_set_in_python_gives_the_same_rows_from_the_table(save, tmp_path):
    path = save(SHEET, "scans/=sheet.png")
    first, second = leafkey.read(path)
    readings = [first.correct(tooth_tips=first.tooth_tips[1:], base=(200, 470)), second.correct(leaf_type="needle")]
    leafkey.save_corrections(readings, tmp_path / "scans/fixes.csv")
    again = leafkey.measure(path, corrections=tmp_path / "scans/fixes.csv")
    assert [leaf.record for leaf in again] == [leaf.record for leaf in leafkey.measure(readings)]


def test_only_images_whose_corrections_changed_are_done_again(corrected, save, tmp_path):
    for name in "ab":
        save(drawn()[0], f"scans/{name}.png")
    options = ("-o", tmp_path / "out.json", "--jobs", 1)
    assert "Resuming" not in corrected("file,dpi\na.png,300\nb.png,300\n", *options).err
    assert "2 of 3 files are already done" in corrected("file,dpi\nb.png,600\n\na.png,300\n", *options).err
    assert (tmp_path / "out.json").read_text() == corrected("file,dpi\nb.png,600\na.png,300\n", "--jobs", 1).out


def test_identify_names_the_leaf_that_is_left(corrected):
    names = [corrected(f"file,x,y,exclude\nsheet.png,{x},300,yes\n", command="identify").records[0] for x in (200, 560)]
    assert [one["pinnate_lobe_count"] for one in names] == [8, 0]
    assert names[0]["candidates"][0]["species"].startswith("Quercus")


def test_masks_are_paired_by_their_stems(cli, save, tmp_path):
    for name in ("a.jpg", "b.jpg", "c.jpg"):
        save(SHEET, f"scans/{name}")
    left = (SHEET[..., 2] < 150) & (np.arange(1000) < 380)
    save(left, "scans/masks/A.png")
    save(left, "scans/masks/b-mask.png")
    result = cli(
        "measure", tmp_path / "scans", "--from-masks", tmp_path / "scans/masks", "--format", "json", "--jobs", 1
    )
    assert [one.get("tooth_count") for one in result.records] == [32, 32, None]
    assert "holds no mask called c" in result.records[2]["error"]


def test_a_row_says_how_to_find_its_images_scale_and_outranks_the_options(corrected):
    leaves = corrected("file,reference_cm2\nsheet.png,10\n", "--dpi", 300).records
    assert {leaf["scale_source"] for leaf in leaves} == {"reference"}
    assert leaves[0]["px_per_cm"] == pytest.approx((np.pi * 70**2 / 10) ** 0.5, rel=0.02)
    assert "one scale only" in corrected("file,ruler,dpi\nsheet.png,yes,300\n").err
