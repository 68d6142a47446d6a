"""Whatever the background, colour, size or number of leaves, each is measured or counted as left out."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image

import leafkey
from leafkey.drawn.painting import paint
from leafkey.geometry.outline import area, contains
from leafkey.geometry.raster import cover
from tests.leaves import ENTIRE, SERRATE, LeafForm, circle, drawn, field_label, only_leaf, upright_at


def jpeg(picture, quality):
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "JPEG", quality=quality)
    return file


@pytest.mark.parametrize("quality", [60, 95])
@pytest.mark.parametrize("background", [(255, 255, 255), (128, 128, 128), (240, 110, 160), (0, 0, 0)])
@pytest.mark.parametrize(("form", "teeth"), [(ENTIRE, 0), (SERRATE, 32)])
def test_the_background_and_the_compression_do_not_change_the_teeth(form, teeth, background, quality):
    picture, _ = drawn(form, 600, background=background, colour=(90, 170, 40))
    leaf = only_leaf(jpeg(picture, quality))
    assert (leaf.tooth_count, leaf.hole_count, leaf.flags) == (teeth, 0, ())


def test_fine_teeth_are_kept_though_the_leaf_looks_entire():
    leaf = only_leaf(drawn(LeafForm(teeth=70, tooth_height=4 / 1400), 1400)[0])
    assert leaf.tooth_count == 140 and leaf.margin in ("denticulate", "serrate")


def tiled(form, columns, rows, cell, **painting):
    height, width = cell
    length = 0.9 * min(height / (1 + form.petiole), width / form.width)
    leaf = upright_at(width / 2, length + 0.05 * height, length, form)
    return np.tile(paint([leaf], cell, **painting), (rows, columns, 1)), area(leaf.blades[0])


@pytest.mark.parametrize(
    ("columns", "rows", "cell", "background"),
    [(25, 20, (116, 66), (246, 245, 240)), (10, 4, (400, 110), (255, 255, 255)), (6, 5, (240, 140), (5, 5, 5))],
)
def test_a_full_sheet_gives_every_leaf(columns, rows, cell, background):
    picture, truth = tiled(ENTIRE, columns, rows, cell, background=background)
    readings = leafkey.read(jpeg(picture, 90))
    assert [area(one.outline) for one in readings] == pytest.approx([truth] * columns * rows, rel=0.03)


def test_leaves_of_any_colour_are_measured_side_by_side():
    colours = [(62, 112, 48), (215, 190, 50), (165, 172, 160), (35, 30, 28), (85, 25, 105), (210, 192, 155)]
    picture = np.hstack([paint([upright_at(110, 300)], (420, 220), colour=colour) for colour in colours])
    leaves = leafkey.measure(picture)
    assert [leaf.blade_area_px2 for leaf in leaves] == pytest.approx([area(upright_at(0, 0).blades[0])] * 6, rel=0.01)
    assert leaves[0].left_out == 0


def test_small_leaves_beside_a_large_one():
    truth = [upright_at(600, 1150, 1050), *(upright_at(200 + 250 * n, 1650, 150 - 30 * n) for n in range(4))]
    leaves = leafkey.measure(paint(truth, (1754, 1240)))
    assert [leaf.blade_area_px2 for leaf in leaves] == pytest.approx([area(one.blades[0]) for one in truth], rel=0.03)


def test_tiny_leaves_on_a_large_page():
    picture, truth = tiled(LeafForm(petiole=0), 1, 1, (40, 30))
    page = np.tile(np.pad(picture, ((250, 250), (250, 250), (0, 0)), mode="edge"), (5, 4, 1))
    assert [leaf.blade_area_px2 for leaf in leafkey.measure(page)] == pytest.approx([truth] * 20, rel=0.04)


def test_what_is_not_measured_is_counted_and_outlined():
    picture = paint([upright_at(250, 500, 400)], (700, 800))
    picture[100:300, 520:700] = (60, 110, 50)
    cv2.circle(picture, (600, 500), 60, (190, 30, 30), -1, cv2.LINE_AA)
    (reading,) = leafkey.read(picture)
    assert leafkey.measure(reading)[0].left_out == 2
    for point in ((600, 200), (600, 500)):
        assert any(contains(outline, point) for outline in reading.page.left_out)
    assert [leaf.left_out for leaf in leafkey.measure(picture, all_objects=True)] == [0, 0, 0]


def test_a_field_label_is_no_leaf():
    with pytest.raises(leafkey.LeafkeyError, match="no leaf was found"):
        leafkey.measure(field_label())


@pytest.mark.parametrize(("length", "radius"), [(1000, 3), (2000, 2.5)])
def test_small_holes_add_up(length, radius):
    truth = upright_at(0.4 * length, 1.1 * length, length)
    grid = [(x, y) for x in np.arange(0.28, 0.53, 0.025) for y in np.arange(0.5, 0.9, 0.025)]
    holes = [circle(length * x, length * y, radius) for x, y in grid]
    leaf = only_leaf(paint([truth], (int(1.45 * length), int(0.8 * length)), eaten=holes))
    assert (leaf.hole_count, leaf.leaf_type) == (len(holes), "simple")
    assert leaf.share_eaten == pytest.approx(sum(map(area, holes)) / area(truth.blades[0]), rel=0.3)


def test_sheen_is_no_hole():
    picture = paint([upright_at(300, 700, 600)], (900, 600), colour=(30, 110, 20), background=(255, 255, 255))
    glow = cv2.GaussianBlur(cv2.ellipse(np.zeros((900, 600)), ((260, 430), (36, 110), 15), 1, -1), (0, 0), 9)
    shiny = picture + (np.array([205, 235, 215]) - picture) * glow[..., None]
    assert only_leaf(shiny.astype(np.uint8)).hole_count == 0


@pytest.mark.parametrize(("colour", "holes"), [(255, 0), (232, 1)])
def test_sharp_glare_that_is_brighter_than_the_paper_is_no_hole(colour, holes):
    picture = paint([upright_at(300, 700, 600)], (900, 600), background=(232, 232, 232))
    cv2.ellipse(picture, ((260, 430), (30, 60), 15), (colour,) * 3, -1, cv2.LINE_AA)
    assert only_leaf(picture).hole_count == holes


PINNATE = LeafForm(leaflets=7, width=0.4)


@pytest.mark.parametrize("degrees", [0, 35, 90])
def test_a_rachis_that_glare_breaks_still_holds_one_leaf(degrees):
    picture, truth = drawn(PINNATE, 300, degrees=degrees)
    whole, axis = only_leaf(picture), truth.apex - truth.base
    for share in (0.15, 0.4):
        ends = truth.base + share * axis + np.outer([-0.02, 0.02], axis[::-1] * [-1, 1])
        cv2.polylines(picture, [ends.round().astype(np.int32)], False, picture[0, 0].tolist(), 1, cv2.LINE_4)
    broken = only_leaf(picture)
    assert (broken.leaflet_count, broken.leaf_area_px2) == (7, pytest.approx(whole.leaf_area_px2, rel=0.02))


@pytest.mark.parametrize("form", [ENTIRE, PINNATE, LeafForm(leaflets=3, width=0.5)])
def test_leaves_laid_close_are_not_taken_for_leaflets(form):
    picture = drawn(form, 400)[0]
    left, top, width, height = cv2.boundingRect((picture[..., 2] < 200).view(np.uint8))
    cell = picture[top - 12 : top + height + 12, left - 12 : left + width + 12]
    assert len(leafkey.read(np.tile(cell, (4, 4, 1)))) == 16


@pytest.mark.parametrize("shift", [(30, 18), (-12, 35), (-25, -25)])
@pytest.mark.parametrize("background", [(246, 245, 240), (190, 180, 178)])
def test_a_hard_black_shadow_is_no_part_of_the_leaf(background, shift):
    picture, truth = drawn(background=background)
    tissue = cover([*truth.blades, *truth.stalks], picture.shape)
    shadow = cv2.GaussianBlur(np.roll(tissue, shift, axis=(1, 0)), (0, 0), 1.5) * (1 - tissue)
    leaf = only_leaf((picture * (1 - 0.8 * shadow[..., None])).astype(np.uint8))
    assert leaf.blade_area_px2 == pytest.approx(area(truth.blades[0]), rel=0.02)


def test_a_small_leaf_close_to_a_large_one_is_no_piece_of_it():
    small = LeafForm(petiole=0.1)
    truth = [upright_at(400, 800, 700), upright_at(628, 540, 80, small), upright_at(400, 1070, 80, small)]
    assert len(leafkey.read(paint(truth, (1120, 800)))) == 3


@pytest.mark.parametrize(("form", "length"), [(LeafForm(petiole=0), 900), (LeafForm(width=0.07, petiole=0), 1300)])
def test_a_leaf_that_was_cut_across_is_measured_up_to_the_cut(form, length):
    leaf = upright_at(400, 100 + length, length, form)
    picture, kept = paint([leaf], (1000, 800), colour=(45, 62, 38)), cover(leaf.blades, (1000, 800))
    picture[100 + length // 2 :] = picture[0, 0]
    assert only_leaf(picture).leaf_area_px2 == pytest.approx(kept[: 100 + length // 2].sum(), rel=0.01)
