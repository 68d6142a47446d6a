"""Nothing that a person made is lost, and the exports hold only what their readers can trust."""

import csv
import io
from functools import partial
from urllib.parse import unquote

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

import leafkey
from leafkey.drawn.painting import paint
from leafkey.errors import OutputError
from leafkey.geometry.raster import cover
from leafkey.imaging.photo import read_photo
from leafkey.output import overlay
from leafkey.output.output_files import locked_outputs
from leafkey.training.model_file import built_in_model
from tests.leaves import ENTIRE, circle, drawn, upright_at

PICTURE, TRUTH = drawn()
COMMANDS = {
    "out.csv": lambda image: ("measure", image, "-o"),
    "out.html": lambda image: ("measure", image, "--report"),
    "out.pdf": lambda image: ("sheet", "-o"),
    "out.png": lambda image: ("align", image, "-o"),
    "oak.png": lambda image: ("example", "-o"),
}


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("name", COMMANDS)
def test_only_leafkeys_own_untouched_output_is_replaced(cli, save, tmp_path, name):
    output = tmp_path / name
    command = (*COMMANDS[name](save(PICTURE)), output)
    output.write_text("path,species\n")
    assert (cli(*command).status, output.read_text()) == (2, "path,species\n")
    output.write_text("")
    assert [cli(*command).status for _ in range(2)] == [0, 0]
    output.write_bytes(edited := output.read_bytes() + b"M1")
    assert "not leafkey's own untouched output" in cli(*command).err
    assert output.read_bytes() == edited


@pytest.mark.parametrize("name", COMMANDS)
def test_a_read_only_output_is_not_replaced(cli, save, tmp_path, name):
    command = (*COMMANDS[name](save(PICTURE)), tmp_path / name)
    cli(*command)
    (tmp_path / name).chmod(0o444)
    before = (tmp_path / name).stat()
    assert "is read-only" in cli(*command).err
    assert (tmp_path / name).stat().st_mtime_ns == before.st_mtime_ns


def test_readings_and_models_replace_only_their_own_kind(save, tmp_path):
    photo = save(PICTURE)
    savers = {
        tmp_path / "readings": partial(leafkey.save_readings, leafkey.read(photo)),
        tmp_path / "model": partial(leafkey.save_model, built_in_model("shape")),
    }
    for path, save_to in [*savers.items()] * 2:
        save_to(path)
    for own, save_to in savers.items():
        own.chmod(0o444)
        for path in (photo, *savers):
            before = path.read_bytes()
            with pytest.raises(OutputError, match="read-only" if path == own else "will not be overwritten"):
                save_to(path)
            assert path.read_bytes() == before


def test_a_model_does_not_replace_a_table(cli, species_folders, tmp_path):
    (tmp_path / "notes.csv").write_text("mine")
    assert cli("train", species_folders, "--method", "hu", "-o", tmp_path / "notes.csv").status == 2
    assert (tmp_path / "notes.csv").read_text() == "mine"


def test_a_stopped_runs_part_is_its_own_until_it_is_edited(cli, save, tmp_path):
    output = tmp_path / "out.csv"
    for edit, status in (("", 0), ("!", 2)):
        with (
            pytest.raises(KeyboardInterrupt),
            locked_outputs(output) as (output_file,),
            output_file.streamed() as stream,
        ):
            stream.write("file,leaf\n")
            raise KeyboardInterrupt
        output.write_text(edit + output.read_text()[:6])
        assert cli("measure", save(PICTURE), "-o", output).status == status


def test_a_second_run_on_one_output_is_refused(cli, save, tmp_path):
    with locked_outputs(tmp_path / "out.csv"):
        result = cli("measure", save(PICTURE), "-o", tmp_path / "out.csv")
    assert (result.status, "another run is writing" in result.err) == (2, True)


def test_an_edited_mask_is_kept_though_the_editor_kept_its_text(cli, save, tmp_path):
    command = ("measure", save(PICTURE), "--masks", tmp_path / "masks")
    cli(*command)
    mask, text = Image.open(tmp_path / "masks/leaf-mask.png"), PngImagePlugin.PngInfo()
    for key, value in mask.text.items():
        text.add_text(key, value)
    mask.putpixel((0, 0), 255)
    mask.save(tmp_path / "masks/leaf-mask.png", pnginfo=text)
    cli(*command)
    assert Image.open(tmp_path / "masks/leaf-mask.png").getpixel((0, 0)) == 255


def test_an_overlay_that_cannot_be_written_does_not_cost_the_measurement(cli, save, tmp_path):
    (tmp_path / "file").write_text("")
    result = cli("measure", save(PICTURE), "--overlays", tmp_path / "file/checks", "--format", "json")
    assert (result.status, result.records[0]["tooth_count"]) == (1, 32)
    assert "cannot write leaf-overlay.png" in result.err


def test_running_again_redraws_a_missing_overlay(cli, save, tmp_path):
    command = (
        "measure",
        save(PICTURE, "a.png"),
        save(PICTURE, "b.png"),
        "-o",
        tmp_path / "o.csv",
        "--overlays",
        tmp_path / "c",
    )
    cli(*command)
    (tmp_path / "c/b-overlay.png").unlink()
    assert "1 of 2 files are already done" in cli(*command).err
    assert (tmp_path / "c/b-overlay.png").exists()


def test_the_dilp_table(cli, save, tmp_path):
    save(PICTURE, "Quarry/M1/a.png")
    save(drawn(ENTIRE)[0], "Quarry/M2/a.png")
    toothed, entire = rows(cli("measure", tmp_path / "Quarry", "--px-per-cm", 50, "--format", "dilp").out)
    assert [toothed[key] for key in ("site", "morphotype", "margin")] == ["Quarry", "M1", "0"]
    assert [toothed[key] for key in ("no_of_primary_teeth", "no_of_subsidiary_teeth", "length_of_cut_perimeter")] == [
        "32",
        "0",
        "0.0",
    ]
    assert float(toothed["feret"]) == pytest.approx(10, rel=0.015)
    assert float(toothed["internal_raw_blade_area"]) == pytest.approx(float(entire["blade_area"]), rel=0.012)
    assert float(toothed["internal_raw_blade_perimeter"]) == pytest.approx(float(entire["blade_perimeter"]), rel=0.01)
    assert [entire[key] for key in ("margin", "no_of_primary_teeth", "raw_blade_perimeter")] == ["1", "", ""]


def test_dilp_keeps_specimens_and_unsorted_leaves_apart_and_incomplete_ones_out(cli, save, tmp_path):
    tables = []
    for year in ("2025", "2026"):
        save(paint([upright_at(200, 500, 400), upright_at(600, 500, 400)], (700, 800)), f"{year}/Quarry/a.png")
        save(drawn(ENTIRE, degrees=0)[0][200:], f"{year}/Quarry/cut.png")
        result = cli("measure", tmp_path / year / "Quarry", "--dpi", 100, "--format", "dilp")
        assert "cut.png, leaf 1 is left out of the dilp table (cut_off)" in result.err
        tables += rows(result.out)
    assert [len({row[column] for row in tables}) for column in ("specimen_number", "morphotype")] == [len(tables), 4]


def test_dilp_takes_the_petioles_width_at_the_blade(cli, save):
    blade, stalk = upright_at(300, 700, 600).blades[0], np.array([[294, 690], [306, 690], [314, 950], [286, 950]])
    picture = (245 - cover([blade, stalk], (1000, 600))[..., None] * np.array([180, 130, 190])).astype(np.uint8)
    (row,) = rows(cli("measure", save(picture), "--px-per-cm", 1, "--format", "dilp").out)
    assert float(row["petiole_width"]) == pytest.approx(13, abs=1.5)


def test_tps_outlines_start_at_the_base_with_the_apex_up(cli, save):
    lines = cli("measure", save(PICTURE), "--px-per-cm", 50, "--format", "tps").out.splitlines()
    assert (lines[0], lines[-2][:3], lines[-1]) == ("LM=200", "ID=", "SCALE=1")
    assert np.loadtxt(lines[1:-2])[[0, 100]] == pytest.approx(np.array([[0, 0], [0, 10]]), abs=0.12)


def test_tps_names_hold_no_keyword_and_pixels_are_marked(cli, save):
    paths = save(PICTURE, "ULMUS IMAGE SCALE=2.png", dpi=(300, 300)), save(PICTURE, "b.png")
    lines = cli("measure", *paths, "--format", "tps").out.splitlines()
    assert [line for line in lines if any(word in line for word in ("LM", "IMAGE", "SCALE="))] == [
        "LM=200",
        "SCALE=1",
        "LM=200",
    ]
    assert [unquote(line) for line in lines if line.startswith("ID=")] == [
        f"ID={paths[0]}#1",
        f"ID={paths[1]}#1_pixels",
    ]


def drawn_over(picture):
    readings = leafkey.read(picture)
    return overlay.overlay(read_photo(picture), readings[0].page, readings, max(picture.shape))


def shows(picture, colour):
    return bool((np.abs(picture.astype(int) - colour).max(axis=-1) < 30).any())


def test_an_overlay_can_be_audited():
    picture = paint(
        [upright_at(300, 700, 600)], (900, 800), colour=(255,) * 3, background=(0,) * 3, eaten=[circle(466, 450, 35)]
    )
    picture[100:200, 600:750] = 255
    shown = drawn_over(picture)
    assert shows(shown[690:710, 290:310], overlay.BASE) and shows(shown[90:115, 290:310], overlay.APEX)
    assert shown[550, 290:310].min() < 120
    assert shows(shown[400:500, 420:480], overlay.BITE) and shows(shown[90:210, 590:760], overlay.LEFT_OUT)
    assert all(shows(shown[900:], colour) for _, _, colour in overlay.LEGEND)


def test_a_number_does_not_hide_a_small_leaf():
    picture = paint([upright_at(300, 700, 600), upright_at(700, 400, 30)], (900, 900))
    assert not shows(drawn_over(picture)[378:392, [695, 696, 704, 705]], overlay.INK)
