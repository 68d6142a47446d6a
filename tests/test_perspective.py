import cv2
import numpy as np
import pytest
from fastapi.testclient import TestClient

import leafkey
from benchmarks.scale import A4, TARGETS, scale_of
from benchmarks.sheet_views import DICTIONARIES, sheet_view
from leafkey.errors import ScaleError, TableError
from leafkey.geometry.outline import project
from leafkey.imaging.markers import find_markers, rectangle_of_markers
from leafkey.imaging.scale_targets import TargetFinder
from leafkey.imaging.sizes import written_size
from leafkey.imaging.view import View
from leafkey.web.app import create_app
from tests.leaves import only_leaf

OPTIONS = {"paper": {"paper": "A4"}, "markers": {"markers_cm": (25.5, 17)}, "dots": {"dots_cm": 15}}


@pytest.fixture(scope="module")
def tilted():
    return sheet_view(1, 40)


@pytest.mark.parametrize("source", OPTIONS)
def test_true_sizes_at_40_degrees_and_no_row_for_a_marker_or_dot(tilted, source):
    leaf = only_leaf(tilted.pixels, all_objects=True, **OPTIONS[source])
    assert leaf.scale_source == source
    assert leaf.blade_area_cm2 == pytest.approx(tilted.leaf_area_cm2, rel=0.02)
    assert leaf.blade_length_cm == pytest.approx(tilted.leaf_length_cm, rel=0.02)


@pytest.mark.parametrize("hazard", ["finger", "clipboard", "leaf over the edge", "shadow", "pale table", "ruler"])
def test_each_scale_is_within_two_per_cent_in_spite_of(hazard):
    view = sheet_view(2, 25, hazard)
    finder = TargetFinder(View(view.pixels))
    assert [max(view.errors(scale_of(finder, target))) < 0.02 for target in TARGETS] == [True] * 3


def test_a_sheet_that_is_cut_off_or_of_another_shape_gives_no_scale_and_says_why():
    leaf = only_leaf(sheet_view(3, 10, "cut off", printed=False).pixels, paper="A4")
    assert leaf.px_per_cm is None and "in the frame" in leaf.scale_note
    for sheet_cm in ((21, 21), (21.59, 27.94)):
        with pytest.raises(ScaleError, match="no sheet has the shape"):
            TargetFinder(View(sheet_view(3, 10, printed=False, sheet_cm=sheet_cm).pixels)).rectangle(A4)


def test_a_hidden_marker_or_a_wrong_spacing_gives_no_scale_and_says_why(tilted):
    centre = project(np.array([2, 2.1]), tilted.homography).astype(int).tolist()
    hidden = cv2.circle(tilted.pixels.copy(), centre, 25, (230, 230, 230), -1)
    assert "shows 3" in only_leaf(hidden, markers_cm="17x25.5").scale_note
    assert "1 to 1.5" in only_leaf(tilted.pixels, markers_cm="17x20").scale_note


@pytest.mark.parametrize("name", DICTIONARIES)
def test_markers_of_any_dictionary_beside_a_smaller_set(name):
    picture = np.full((700, 1100, 3), 240, np.uint8)
    dictionary = cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{name}"))
    large, small = [(40, 40), (640, 40), (640, 440), (40, 440)], [(800, 100), (1000, 100), (1000, 300), (800, 300)]
    for number, (x, y) in enumerate(large + small):
        side = 72 if number < 4 else 45
        picture[y : y + side, x : x + side] = cv2.aruco.generateImageMarker(dictionary, 3 * number, side)[..., None]
    rectangle = rectangle_of_markers(find_markers(View(picture)), (10, 15))
    assert rectangle.scale(leafkey.ScaleSource.MARKERS).px_per_cm == pytest.approx(40, rel=0.003)


def test_the_command_the_corrections_table_and_the_api_agree(tilted, save, cli, tmp_path):
    path = save(tilted.pixels)
    (tmp_path / "fixes.csv").write_text(f"file,paper,markers_cm\n{path.name},,17 X 25.5 cm\n")
    expected = only_leaf(path, markers_cm="17x25.5").blade_area_cm2
    assert only_leaf(path, corrections=tmp_path / "fixes.csv").blade_area_cm2 == expected
    assert str(expected) in cli("measure", path, "--markers-cm", "17x25.5", "--format", "csv").out
    client = TestClient(create_app(), base_url="http://localhost")
    reply = client.post("/api/measure", files={"files": path.read_bytes()}, data={"paper": "a4"})
    assert reply.json()["records"][0]["blade_area_cm2"] == pytest.approx(expected, rel=0.01)
    (tmp_path / "fixes.csv").write_text(f"file,paper\n{path.name},B9\n")
    with pytest.raises(TableError, match="'B9' is not a size of paper"):
        leafkey.measure(path, corrections=tmp_path / "fixes.csv")


def test_sizes_as_people_write_them():
    for size in ("21x29.7", " 21,0 X 29,7 cm", "21cm\N{MULTIPLICATION SIGN}29.7cm", (21, 29.7)):
        assert written_size(size, is_paper=True) == "21x29.7"
    assert [written_size(size, is_paper=True) for size in ("a4", "US Letter", "15")] == ["A4", "letter", "15x15"]
    for size in ("210x297", "0x5", "-3x5", "nan", "", "1x2x3", "A4"):
        with pytest.raises(ScaleError, match="width and height in cm"):
            written_size(size, is_paper=False)
    with pytest.raises(ScaleError, match="one scale only"):
        leafkey.measure("leaf.png", paper="A4", ruler=True)


@pytest.mark.parametrize("name", ["square-on", "oblique-1", "oblique-2", "oblique-3"])
def test_real_oblique_views_of_one_square(data, name):
    objects = leafkey.measure(data / f"field-sheets/{name}.jpg", dots_cm=15, all_objects=True)
    assert max(one.leaf_area_cm2 for one in objects) == pytest.approx(143.8, rel=0.02)
