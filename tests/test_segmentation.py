from types import SimpleNamespace

import cv2
import numpy as np
import pytest

import leafkey
from leafkey.drawn.painting import paint
from leafkey.errors import NoLeafError, ScaleError
from leafkey.geometry.outline import area, perimeter
from leafkey.imaging.photo import read_photo
from leafkey.imaging.view import View
from leafkey.output.dot_sheet import DPI, dot_sheet
from leafkey.reading.segmentation import outdoor
from tests.leaves import ENTIRE, SERRATE, LeafForm, circle, drawn, only_leaf, upright_at


@pytest.mark.parametrize(
    ("colour", "background"),
    [
        ((62, 112, 48), (250, 250, 250)),
        ((62, 112, 48), (12, 12, 14)),
        ((62, 112, 48), (240, 90, 150)),
        ((62, 112, 48), (60, 140, 220)),
        ((215, 190, 50), (240, 240, 235)),
        ((150, 40, 35), (200, 200, 205)),
        ((130, 95, 55), (240, 240, 235)),
        ((255, 255, 255), (0, 0, 0)),
    ],
)
def test_any_leaf_colour_on_any_plain_background(colour, background):
    picture, truth = drawn(colour=colour, background=background, shadow=0.3)
    leaf = only_leaf(picture)
    assert leaf["blade_area_px2"] == pytest.approx(area(truth.blades[0]), rel=0.012)
    assert leaf["tooth_count"] == 32
    assert leaf["petiole_length_px"] == pytest.approx(0.25 * 500, rel=0.06)


def test_turning_a_leaf_leaves_its_sizes_alone():
    leaves = [only_leaf(drawn(degrees=degrees)[0]) for degrees in (0, 17, 45, 90, 222)]
    for field, tolerance in (("leaf_area_px2", 0.005), ("blade_length_px", 0.015), ("perimeter_px", 0.015)):
        assert [leaf[field] for leaf in leaves] == pytest.approx([leaves[0][field]] * 5, rel=tolerance)
    assert leaves[0]["perimeter_px"] == pytest.approx(perimeter(drawn()[1].blades[0]), rel=0.03)


def cluttered_sheet():
    picture = paint(
        [upright_at(560, 330), upright_at(250, 350), upright_at(270, 760), upright_at(540, 740)], (1000, 800)
    )
    picture[:, -14:] = 20
    picture[900:950, 100:500] = 90
    for number, colour in enumerate([(200, 30, 30), (40, 160, 60), (30, 40, 200), (230, 220, 30)]):
        picture[100 + 70 * number : 160 + 70 * number, 20:80] = colour
    cv2.putText(picture, "Plot 7", (560, 940), cv2.FONT_HERSHEY_SIMPLEX, 1.4, (10, 10, 10), 4)
    cv2.circle(picture, (400, 480), 3, (70, 60, 30), -1)
    return picture


def test_a_sheet_gives_its_leaves_in_reading_order_and_nothing_else():
    bases = [leaf["base"] for leaf in leafkey.measure(cluttered_sheet())]
    assert np.array(bases) == pytest.approx(np.array([(250, 350), (560, 330), (270, 760), (540, 740)]), abs=4)


def test_a_point_picks_one_leaf():
    assert only_leaf(cluttered_sheet(), point=(540, 620))["base"] == pytest.approx([540, 740], abs=4)
    for point, cause in (((700, 480), "no leaf at the point"), ((900, 10), "outside the image")):
        with pytest.raises(NoLeafError, match=cause):
            leafkey.measure(cluttered_sheet(), point=point)


def test_a_petiole_that_vanishes_beside_its_blade_is_no_second_leaf():
    picture = paint([upright_at(250, 450, 400)], (600, 500))
    picture[456:462, 230:270] = picture[0, 0]
    assert only_leaf(picture).petiole_length_px == pytest.approx(100, rel=0.15)


@pytest.mark.parametrize("degrees", [0, 30, 45, 90])
def test_a_leaf_that_fills_the_frame_is_whole(degrees):
    picture, truth = drawn(ENTIRE, degrees=degrees)
    (left, top), (right, bottom) = (end(truth.blades[0], axis=0).astype(int) for end in (np.min, np.max))
    leaf = only_leaf(picture[top : bottom + 2, left : right + 2])
    assert (leaf.blade_area_px2, leaf.hole_count) == (pytest.approx(area(truth.blades[0]), rel=0.01), 0)


def test_a_leaf_on_paper_on_a_table():
    picture, truth = drawn()
    table = np.random.default_rng(0).normal((120, 80, 45), 8, (1100, 900, 3)).astype(np.uint8)
    table[150 : 150 + picture.shape[0], 200 : 200 + picture.shape[1]] = picture
    assert only_leaf(table)["blade_area_px2"] == pytest.approx(area(truth.blades[0]), rel=0.01)


def test_a_dark_leaf_on_a_black_card_is_not_left_out_with_the_card():
    picture, truth = drawn(ENTIRE, colour=(38, 58, 34), background=(22, 22, 22))
    table = np.pad(picture, ((90, 90), (90, 90), (0, 0)), constant_values=240)
    assert only_leaf(table).blade_area_px2 == pytest.approx(area(truth.blades[0]), rel=0.02)


def test_all_objects_keeps_targets_and_gives_them_no_terms():
    picture = np.full((600, 800, 3), 245, np.uint8)
    picture[100:300, 100:400] = (60, 110, 50)
    with pytest.raises(NoLeafError, match="--all-objects"):
        leafkey.measure(picture)
    target = only_leaf(picture, px_per_cm=100, all_objects=True)
    assert [target[field] for field in ("blade_area_cm2", "blade_length_cm", "blade_width_cm")] == pytest.approx(
        [6, 3, 2], rel=0.005
    )
    assert (target["leaf_type"], target["tooth_count"]) == (None, None)


def test_holes_are_measured_and_taken_off_the_tissue():
    leaf = only_leaf(paint([upright_at(300, 600, 500)], (800, 600), eaten=[circle(270, 400, 20), circle(350, 330, 10)]))
    assert leaf["hole_count"] == 2
    assert leaf["hole_area_px2"] == pytest.approx(np.pi * 500, rel=0.04)
    assert leaf["leaf_area_px2"] == pytest.approx(
        leaf["blade_area_px2"] - leaf["hole_area_px2"] + leaf["petiole_area_px2"], rel=1e-4
    )
    assert leaf["share_eaten"] == pytest.approx(np.pi * 500 / leaf["blade_area_px2"], rel=0.04)


def test_leaves_that_just_touch_are_split():
    first, second = upright_at(200, 400, 300), upright_at(363, 400, 300)
    leaves = leafkey.measure(paint([first, second], (560, 560)))
    assert [leaf["blade_area_px2"] for leaf in leaves] == pytest.approx([area(first.blades[0])] * 2, rel=0.015)
    assert all("split_from_neighbour" in leaf["flags"] for leaf in leaves)


def test_leaves_that_overlap_are_flagged_and_get_no_area():
    leaves = leafkey.measure(paint([upright_at(200, 400, 300), upright_at(300, 420, 300)], (560, 560)))
    assert all({"touching_leaves", "split_from_neighbour"} & set(leaf.flags) for leaf in leaves)
    assert any(leaf.leaf_area_px2 is None for leaf in leaves)


def test_touching_the_frame_is_flagged_but_only_a_cut_withholds_sizes():
    picture, truth = drawn(ENTIRE, degrees=0)
    low, high = truth.blades[0].min(axis=0).astype(int) + 1, truth.blades[0].max(axis=0).astype(int)
    tight = only_leaf(picture[low[1] : high[1], low[0] : high[0]])
    assert tight["flags"] == ["touches_border"]
    assert tight["blade_area_px2"] == pytest.approx(area(truth.blades[0]), rel=0.01)
    cut = only_leaf(picture[low[1] + 150 :])
    assert "cut_off" in cut["flags"]
    assert cut["blade_area_px2"] is None


@pytest.mark.parametrize("form", [LeafForm(apex_angle=4, petiole=0, base_angle=170), LeafForm(width=0.03, petiole=0)])
def test_a_long_tip_or_a_needle_is_not_cut_as_a_petiole(form):
    leaf = only_leaf(drawn(form)[0])
    assert leaf["petiole_outline"] is None
    assert leaf["blade_length_px"] == pytest.approx(500, rel=0.05)


def test_the_printed_sheet_gives_true_sizes_when_photographed_askew():
    page = read_photo(dot_sheet(17)).pixels[::3, ::3]
    truth = upright_at(410, 760, 420, SERRATE)
    picture = np.minimum(page, paint([truth], page.shape[:2], background=(255, 255, 255)))
    corners = np.float32([[0, 0], [826, 0], [826, 1098], [0, 1098]])
    tilt = cv2.getPerspectiveTransform(corners, np.float32([[90, 40], [760, 70], [850, 1050], [10, 1080]]))
    leaf = only_leaf(cv2.warpPerspective(picture, tilt, (860, 1100), borderValue=(255,) * 3), dots_cm=17)
    px_per_cm = DPI / 3 / 2.54
    assert leaf["blade_area_cm2"] == pytest.approx(area(truth.blades[0]) / px_per_cm**2, rel=0.01)
    assert leaf["blade_length_cm"] == pytest.approx(420 / px_per_cm, rel=0.015)
    assert leaf["apex"] == pytest.approx(cv2.perspectiveTransform(truth.apex[None, None], tilt)[0, 0], abs=3)


def test_missing_dots_are_an_error_and_not_a_guess():
    with pytest.raises(ScaleError, match="four dots"):
        leafkey.measure(drawn()[0], dots_cm=17)


def test_a_mask_of_two_merged_leaves_loses_to_the_larger_leaf_alone(monkeypatch):
    def disc(x, radius):
        return cv2.circle(np.zeros((400, 400), np.uint8), (x, 200), radius, 1, -1) > 0

    large, small = disc(180, 100), disc(290, 55)
    proposals = [(np.where(mask, 10, -10).astype(np.float32), 0.9) for mask in (large | small, large, small & ~large)]
    monkeypatch.setattr(outdoor, "PointSegmenter", lambda pixels: SimpleNamespace(proposals=lambda point: proposals))
    pixels = np.select([large[..., None], small[..., None]], [(60, 120, 50), (30, 70, 20)], (110, 90, 70))
    found = outdoor.OutdoorSegmenter(View(pixels.astype(np.uint8))).leaves(None)[0].trace()
    assert area(found.outline) == pytest.approx(large.sum(), rel=0.02)
