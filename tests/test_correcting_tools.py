"""Splitting, joining, drawing, and marking holes and leaflets: in the table, and in Python."""

import csv
from dataclasses import replace

import cv2
import numpy as np
import pytest

import leafkey
from leafkey.drawn.painting import paint
from leafkey.errors import CorrectionError, TableError
from leafkey.geometry.outline import area, contains, nearest
from leafkey.geometry.raster import cover
from leafkey.terms import Flag
from tests.leaves import SERRATE, LeafForm, circle, drawn, only_leaf, upright_at

SHAPE = (520, 900)
LEFT, RIGHT, APART = upright_at(200, 400, 300), upright_at(360, 400, 300), upright_at(700, 400, 300, SERRATE)
SEAM = [(280, 150), (280, 400)]
TALL = upright_at(300, 700, 600, SERRATE)
SIZES = ("leaf_area_px2", "blade_length_px", "perimeter_px", "tooth_count", "share_eaten", "flags", "corrected")


def mask_of(leaves, eaten=()):
    return cover([part for one in leaves for part in (*one.blades, *one.stalks)], SHAPE, eaten) > 0.5


def written(points):
    return ";".join(f"{x:.2f} {y:.2f}" for x, y in points)


def sizes(leaf):
    return [leaf[name] for name in SIZES]


@pytest.fixture
def sheet(save, tmp_path):
    """Two leaves that touch, which the mask gives as one, and a third."""
    path, mask = save(paint([LEFT, RIGHT, APART], SHAPE)), mask_of([LEFT, RIGHT, APART])

    def read(*rows, mask=mask, run=leafkey.measure):
        with (tmp_path / "fixes.csv").open("w", newline="") as file:
            table = csv.DictWriter(file, ["file", *{column: 0 for row in rows for column in row}])
            table.writeheader()
            table.writerows({"file": path.name} | row for row in rows)
        return run(path, mask=mask, corrections=tmp_path / "fixes.csv")

    read.path, read.mask = path, mask
    return read


def test_a_split_gives_two_whole_leaves_and_leaves_the_third_alone(sheet):
    pair, third = sheet()
    kept, same, new = sheet({"x": 360, "y": 280, "split": written(SEAM)})
    assert (same.record, new.leaf, new.corrected) == (third.record, 3, ["split"])
    assert kept.leaf_area_px2 + new.leaf_area_px2 == pytest.approx(sheet.mask[:, :500].sum(), rel=0.004)
    for leaf, truth in ((kept, RIGHT), (new, LEFT)):
        assert leaf.blade_area_px2 == pytest.approx(area(truth.blades[0]), rel=0.02)
        assert [*leaf.base, *leaf.apex] == pytest.approx([*truth.base, *truth.apex], abs=10)
    assert kept.leaf == pair.leaf


def test_a_line_that_stops_short_is_continued_and_one_that_cuts_nothing_is_refused(sheet):
    assert len(sheet({"leaf": 2, "split": written([(626, 280), (774, 280)])})) == 3
    with pytest.raises(CorrectionError, match="does not cut the leaf in two"):
        sheet({"leaf": 2, "split": written([(690, 280), (790, 280)])})


def test_the_number_of_a_part_can_be_fixed_and_picks_it(sheet):
    leaves = sheet({"leaf": 7, "margin": "crenate"}, {"leaf": 1, "split": written(SEAM), "split_off": 7})
    assert [(one.leaf, "margin" in one.corrected) for one in leaves] == [(1, False), (2, False), (7, True)]


def test_joining_the_parts_of_a_split_gives_the_leaf_back(sheet):
    _, before = sheet()
    cut = {"x": 700, "y": 350, "split": written([(600, 280), (800, 260)])}
    _, after = sheet(cut, {"x": 700, "y": 350, "join": "700 200"})
    assert after.leaf_area_px2 == pytest.approx(before.leaf_area_px2, rel=0.004)
    assert (after.leaf, after.hole_count, after.corrected) == (2, 0, ["join"])
    assert after.blade_length_px == pytest.approx(before.blade_length_px, rel=0.02)


@pytest.mark.parametrize(("gap", "is_closed"), [(3, True), (40, False)])
def test_a_seam_between_pieces_is_closed_and_a_wide_gap_is_not_counted(sheet, gap, is_closed):
    whole = mask_of([APART])
    pieces = whole.copy()
    pieces[260 : 260 + gap] = False
    labels = cv2.connectedComponents(pieces.view(np.uint8))[1].astype(np.uint8) * 100
    (leaf,) = sheet({"x": 700, "y": 350, "join": "700 200"}, mask=labels)
    assert leaf.leaf_area_px2 == pytest.approx((whole if is_closed else pieces).sum(), rel=0.01)


@pytest.mark.parametrize("excluded", [[], [{"x": 200, "y": 280, "exclude": "yes"}]])
def test_an_added_leaf_changes_no_other_whatever_it_lies_over(sheet, excluded):
    later = [{"x": 200, "y": 280, "checked": "yes"}]
    before = sheet(*excluded, *later)
    *others, added = sheet(*excluded, {"outline": written(LEFT.blades[0][::20]), "add": "yes"}, *later)
    assert [(one.leaf, *sizes(one)) for one in others] == [(one.leaf, *sizes(one)) for one in before]
    assert added.blade_area_px2 == pytest.approx(area(LEFT.blades[0]), rel=0.01)
    assert (added.leaf, added.corrected) == (3, ["included", "outline"])


def test_an_outline_over_an_excluded_object_is_a_leaf_with_its_own_ends(sheet):
    _, leaf = sheet({"leaf": 1, "exclude": "yes"}, {"outline": written(LEFT.blades[0][::20])})
    assert [*leaf.base, *leaf.apex] == pytest.approx([*LEFT.base, *LEFT.apex], abs=10)


def test_splits_joins_and_marks_are_saved_and_their_masks_read_back(sheet, cli, save, tmp_path):
    rows = [
        {"x": 360, "y": 280, "split": written(SEAM)},
        {"outline": written(circle(700, 250, 40) * [1, 1.2]), "add": "yes"},
        {"x": 200, "y": 280, "margin": "undulate"},
    ]
    readings = sheet(*rows, run=leafkey.read)
    readings[1] = readings[1].correct(checked=True)
    leafkey.save_readings(readings, tmp_path / "saved")
    leafkey.save_corrections(leafkey.load_readings(tmp_path / "saved"), table := tmp_path / "again.csv")
    first, again = leafkey.measure(readings), leafkey.measure(sheet.path, mask=sheet.mask, corrections=table)
    save(sheet.mask, "own/leaf.png")
    options = sheet.path, "--corrections", table, "--format", "json", "--from-masks"
    assert cli("measure", *options, tmp_path / "own", "--masks", tmp_path / "masks").status == 0
    for leaves in (again, cli("measure", *options, tmp_path / "masks").records):
        assert [(one["leaf"], "margin" in one["corrected"]) for one in leaves] == [(1, 0), (2, 0), (3, 1), (4, 0)]
        assert [one["leaf_area_px2"] for one in leaves] == pytest.approx(
            [one.leaf_area_px2 for one in first], rel=0.002
        )


@pytest.mark.parametrize(
    ("row", "cause"),
    [({"add": "yes"}, "no `outline`"), ({"split_off": 3}, "no `split`"), ({"leaflet_count": 2.5}, "whole number")],
)
def test_a_row_that_lacks_its_other_half_is_refused(sheet, row, cause):
    with pytest.raises(TableError, match=cause):
        sheet({"leaf": 1} | row)


@pytest.fixture(scope="module")
def bitten():
    (reading,) = leafkey.read(paint([TALL], (900, 600), eaten=[circle(466, 450, 60), circle(260, 400, 15)]))
    return reading


def stroke_across(reading, start, end, outwards=0.0):
    ends = reading.outline[[nearest(reading.outline, np.array(point)) for point in (start, end)]]
    return np.array([ends[0], ends.mean(axis=0) - [outwards, 0], ends[1]])


@pytest.mark.parametrize("flag", [Flag.CUT_OFF, Flag.TOUCHING_LEAVES])
def test_a_new_edge_releases_no_sizes_until_the_leaf_is_called_whole(bitten, flag):
    spoilt = replace(bitten, leaf=replace(bitten.leaf, flags=(flag,)))
    edged = spoilt.correct(edge=stroke_across(bitten, (140, 500), (160, 350)))
    for reading in (edged, spoilt.correct(outline=edged.outline[::10])):
        assert (flag in reading.flags, only_leaf(reading).leaf_area_px2) == (True, None)
    assert only_leaf(edged.correct(whole=True)).blade_area_px2 == pytest.approx(area(edged.outline), abs=1)


def test_one_edge_changes_neither_the_bites_nor_the_teeth_nor_the_ends_elsewhere(bitten):
    def right_teeth(reading):
        return reading.tooth_tips[reading.tooth_tips[:, 0] > 300]

    for start in (bitten, bitten.correct(restored_edge=[(463, 385), (490, 450), (458, 515)])):
        moved = start.correct(edge=stroke_across(bitten, (140, 500), (160, 350), outwards=60))
        before, after = only_leaf(start), only_leaf(moved)
        assert after.blade_area_px2 > before.blade_area_px2 + 2000
        assert after.eaten_area_px2 == pytest.approx(before.eaten_area_px2, rel=0.01)
        assert [*after.base, *after.apex] == pytest.approx([*before.base, *before.apex], abs=0.5)
        assert right_teeth(moved) == pytest.approx(right_teeth(start), abs=1.5)


def test_teeth_that_were_set_go_with_the_edge_that_is_drawn_straight(bitten):
    tips = bitten.tooth_tips
    on_left = tips[(tips[:, 0] < 300) & (tips[:, 1] > 330) & (tips[:, 1] < 520)]
    line = on_left[[0, -1]] + np.array([8, 0])
    straight = bitten.correct(tooth_tips=tips).correct(edge=line)
    together = bitten.correct(tooth_tips=tips, outline=straight.outline)
    for reading in (straight, together):
        assert len(tips) - len(on_left) <= len(reading.tooth_tips) <= len(tips) - len(on_left) + 2


def test_an_apex_on_a_redrawn_stretch_is_found_again(bitten):
    longer = bitten.correct(apex=bitten.apex).correct(edge=[(262, 170), (300, 60), (338, 170)])
    assert (longer.apex, longer.corrected) == (pytest.approx([300, 60], abs=3), ("outline",))


def test_a_hole_is_marked_as_a_gap_as_eaten_or_as_tissue(bitten, tmp_path):
    hole, before = np.pi * 15**2, only_leaf(bitten)
    natural = bitten.correct(natural_hole=[(260, 400)])
    leafkey.save_readings(natural, tmp_path / "saved")
    for reading, eaten, tissue in (
        (leafkey.load_readings(tmp_path / "saved")[0], -hole, 0),
        (natural.correct(eaten_hole=[(262, 398)]), 0, 0),
        (natural.correct(false_hole=[(260, 400)]), -hole, hole),
    ):
        leaf = only_leaf(reading)
        changes = [leaf[name] - before[name] for name in ("eaten_area_px2", "leaf_area_px2")]
        assert changes == pytest.approx([eaten, tissue], abs=0.08 * hole)
    with pytest.raises(CorrectionError, match="no hole at that point"):
        bitten.correct(eaten_hole=[(330, 300)])


def test_the_type_follows_the_count_of_leaflets_and_a_later_type_overrules_it(bitten):
    counted = only_leaf(bitten.correct(leaflet_count=3))
    assert (counted.leaf_type, counted.leaflet_count, counted.corrected) == ("trifoliate", 3, ["leaflet_count"])
    assert only_leaf(bitten.correct(leaflet_count=7, leaf_type="palmately_compound")).leaflet_count == 7
    simple = only_leaf(bitten.correct(leaflet_count=7).correct(leaf_type="simple"))
    assert (simple.leaflet_count, simple.corrected) == (None, ["leaf_type"])
    with pytest.raises(CorrectionError, match="cannot have"):
        bitten.correct(leaflet_count=5, leaf_type="trifoliate")


def test_leaflets_are_split_joined_removed_and_added_in_order(save, tmp_path):
    picture, truth = drawn(LeafForm(leaflets=5, width=0.45), 600, 0)
    reading = leafkey.read(save(picture))[0].correct(leaflet_count=5)
    top = min(truth.blades, key=lambda blade: blade[:, 1].min())
    middle = top.mean(axis=0)
    halves, across = (
        middle + np.array([(0, -20), (0, 20)]),
        middle + np.ptp(top[:, 0]) * np.array([(-0.6, 0), (0.6, 0)]),
    )
    cut = reading.correct(split_leaflet=across)
    again = cut.correct(join_leaflets=halves)
    fewer = again.correct(remove_leaflet=[middle])
    redrawn = fewer.correct(add_leaflet=top[::10])
    assert [(one.leaflet_count, len(one.leaflets)) for one in (cut, again, fewer, redrawn)] == [
        (6, 6),
        (5, 5),
        (4, 4),
        (5, 5),
    ]
    areas = [[area(outline) for outline in one.leaflet_outlines] for one in (reading, again)]
    assert areas[1] == pytest.approx(areas[0], rel=0.01)
    (own,) = (one for one in redrawn.leaflets if contains(one.outline, middle))
    assert area(own.leaf.whole) == pytest.approx(area(top), rel=0.01)

    leafkey.save_corrections(cut, tmp_path / "fixes.csv")
    from_table = leafkey.measure(tmp_path / "leaf.png", corrections=tmp_path / "fixes.csv", leaflets=True)
    in_python = leafkey.measure(cut, leaflets=True)
    assert [one.leaf_area_px2 for one in from_table] == pytest.approx(
        [one.leaf_area_px2 for one in in_python], rel=1e-3
    )
    with pytest.raises(CorrectionError, match="not in two different leaflets"):
        reading.correct(join_leaflets=halves)
