import csv
import io

import numpy as np
import pytest
from PIL import Image

from leafkey.geometry.outline import area
from leafkey.traits.fields import COLUMNS
from tests.leaves import ENTIRE, drawn

PICTURE, TRUTH = drawn()


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_a_bad_file_costs_one_row_and_the_exit_status(cli, save, tmp_path):
    save(PICTURE, "scans/a.png")
    save(PICTURE, "scans/deep/c.data", format="PNG")
    for name in ("b.jpg", "._a.png", "notes.txt"):
        (tmp_path / "scans" / name).write_text("not a picture")
    result = cli("measure", tmp_path / "scans", tmp_path / "gone.png", "--format", "json", "--jobs", 1)
    assert result.status == 1
    assert [(record["file"].split("/")[-1], "error" in record) for record in result.records] == [
        ("a.png", False), ("b.jpg", True), ("c.data", False), ("gone.png", True),
    ]  # fmt: skip
    assert "b.jpg: not an image" in result.err


@pytest.mark.parametrize(
    "options",
    [
        ("--dpi", 300, "--px-per-cm", 9),
        ("--dpi", 0),
        ("--dpi", "nan"),
        ("--point", "12"),
        ("-o", "out.xyz"),
        ("--jobs", 0),
    ],
)
def test_a_wrong_call_exits_with_2(cli, save, options):
    result = cli("measure", save(PICTURE), *options)
    assert (result.status, result.out) == (2, "")


def test_the_csv_has_the_catalogues_columns_and_keeps_names_as_text(cli, save, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(PICTURE, "=SUM(1,2).png")
    assert cli("measure", "=SUM(1,2).png", "-o", "out.CSV").status == 0
    (row,) = rows((tmp_path / "out.CSV").read_text())
    assert tuple(row) == COLUMNS
    assert (row["file"], row["tooth_count"], row["blade_area_cm2"], row["px_per_cm"]) == (
        "'=SUM(1,2).png",
        "32",
        "",
        "",
    )


def test_text_output_shows_markup_in_a_name_as_it_is(cli, save):
    out = cli("measure", save(PICTURE, "[red]a.png"), "--px-per-cm", 50).out
    assert "[red]a.png" in out.replace("\n", "")
    assert "margin serrate with 32 teeth" in out


@pytest.mark.parametrize("option", ["-o", "--report"])
def test_an_image_is_never_overwritten(cli, save, option):
    path = save(PICTURE)
    before = path.read_bytes()
    assert cli("measure", path, "--format", "csv", option, path).status == 2
    assert cli("align", path, "-o", path).status == 2
    assert path.read_bytes() == before


def test_pictures_get_their_own_names_and_are_not_measured_again(cli, save, tmp_path):
    for name in ("one/leaf.png", "two/LEAF.png", "leaf-overlay.png"):
        save(PICTURE, name)
    users_own = (tmp_path / "leaf-overlay.png").read_bytes()
    options = (
        "--overlays",
        tmp_path,
        "--masks",
        tmp_path / "masks",
        "--scale-space",
        tmp_path / "css",
        "--format",
        "json",
        "--jobs",
        1,
    )
    for _ in range(2):
        assert len(cli("measure", tmp_path, *options).records) == 3
        counts = [len(list(tmp_path.glob(f"**/*-{kind}.png"))) for kind in ("overlay", "mask", "scale-space")]
        assert (counts, len(list(tmp_path.rglob("*.png")))) == ([4, 3, 3], 12)
    assert (tmp_path / "leaf-overlay.png").read_bytes() == users_own
    mask = np.asarray(Image.open(tmp_path / "masks/one/leaf-mask.png"))
    assert mask.shape == PICTURE.shape[:2]
    assert (mask == 255).sum() == pytest.approx(area(TRUTH.blades[0]) + 125 * 9, rel=0.01)


def test_the_report_puts_flagged_leaves_first_and_keeps_names_as_text(cli, save, tmp_path):
    save(PICTURE, "scans/a <b>.png")
    save(drawn(length=100)[0], "scans/z.png")
    cli("measure", tmp_path / "scans", "--report", tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text()
    assert html.index("z.png") < html.index("a &lt;b&gt;.png")
    # Two leaves and the legend.
    assert html.count('src="data:image/webp') == 3


def test_align_writes_the_leaf_level(cli, save, tmp_path):
    assert cli("align", save(drawn(ENTIRE, 300, 140)[0]), "-o", tmp_path / "level.png").status == 0
    assert Image.open(tmp_path / "level.png").size == pytest.approx((375, 165), abs=5)


def test_the_example_and_the_sheet(cli, tmp_path):
    assert cli("example", "oak", "-o", tmp_path / "oak.png").status == 0
    assert cli("measure", tmp_path, "--format", "json").records[0]["pinnate_lobe_count"] == 8
    assert cli("sheet", "-o", tmp_path / "dots.pdf").status == 0
    assert (tmp_path / "dots.pdf").read_bytes().startswith(b"%PDF")
    assert cli("sheet", "-o", tmp_path / "dots.pdf", "--dots-cm", 40).status == 2
