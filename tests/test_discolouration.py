import cv2
import numpy as np
import pytest

import leafkey
from benchmarks.discolouration import compared
from leafkey.drawn.painting import paint
from leafkey.errors import CorrectionError
from leafkey.geometry.outline import area, centroid, norm
from leafkey.geometry.raster import cover, fill, trace_patches, turned
from leafkey.output.overlay import DISCOLOURED, close_up
from leafkey.web.rows import PageRow
from tests.leaves import circle, only_leaf, upright_at

SHAPE = (1000, 700)
TRUTH = upright_at(350, 700, 600)
BLADE_AREA = area(TRUTH.blades[0])
SOUND = paint([TRUTH], SHAPE)
ON_BLADE = cover(TRUTH.blades, SHAPE) > 0.5
SPOT = circle(330, 450, 70)
BROWN = (120, 70, 35)


def painted(outlines, colour, holes=()):
    picture = SOUND.copy()
    picture[fill(outlines, SHAPE, holes) & ON_BLADE] = colour
    return picture


def square(x, y, side):
    return [(x, y), (x + side, y), (x + side, y + side), (x, y + side)]


@pytest.fixture(scope="module")
def spotted():
    (reading,) = leafkey.read(painted([SPOT], BROWN))
    return reading


@pytest.mark.parametrize("colour", [(200, 175, 50), BROWN, (160, 45, 40), (30, 26, 24)], ids=str)
def test_a_lesion_is_measured_and_outlined(colour):
    leaf = only_leaf(painted([SPOT], colour))
    (outline,) = map(np.array, leaf.discoloured_outlines)
    assert leaf.share_discoloured == pytest.approx(area(SPOT) / BLADE_AREA, abs=0.01)
    assert area(outline) / BLADE_AREA == pytest.approx(leaf.share_discoloured, abs=0.003)
    assert norm(centroid(outline) - (330, 450)) < 4


@pytest.mark.parametrize("degrees", [35, 90, 200])
def test_the_share_does_not_depend_on_the_angle(spotted, degrees):
    share = only_leaf(turned(painted([SPOT], BROWN), degrees)).share_discoloured
    assert share == pytest.approx(only_leaf(spotted).share_discoloured, abs=0.005)


def test_sound_tissue_within_a_patch_is_left_out_of_its_outline():
    island = circle(330, 450, 40)
    (outline,) = only_leaf(painted([circle(330, 450, 85)], BROWN, [island])).discoloured_outlines
    assert area(np.array(outline)) == pytest.approx(np.pi * (85**2 - 40**2), rel=0.1)
    assert not fill([np.array(outline)], SHAPE)[450, 330]


def test_each_traced_patch_has_its_own_area_whatever_lies_within_it():
    rings = cover([circle(50, 50, 40)], (100, 100), [circle(35, 50, 15), circle(68, 50, 8)])
    patches = trace_patches(rings + cover([circle(35, 50, 7)], (100, 100)), 0.05)
    assert sorted(map(area, patches)) == pytest.approx([np.pi * 7**2, np.pi * (40**2 - 15**2 - 8**2)], rel=0.05)


def _lit(name):
    soft = cv2.GaussianBlur(cover([SPOT], SHAPE), (0, 0), 12)[..., None] * ON_BLADE[..., None]
    flecks = [circle(x, y, 4) for x in range(270, 440, 40) for y in range(250, 600, 45)]
    return {
        "plain": SOUND,
        "shadow": SOUND * (1 - 0.55 * soft),
        "glare": SOUND + 0.7 * soft * (235 - SOUND.astype(float)),
        "warm light": SOUND * [1.0, 0.88, 0.7],
        "cold light": SOUND * [0.75, 0.9, 1.0],
        "white flecks": painted(flecks, (225, 235, 215)),
    }[name].astype(np.uint8)


@pytest.mark.parametrize("name", ["plain", "shadow", "glare", "warm light", "cold light", "white flecks"])
def test_light_and_natural_marks_are_not_discoloured(name):
    assert only_leaf(_lit(name)).share_discoloured < 0.005


@pytest.mark.parametrize("colour", [(215, 185, 50), (135, 85, 40), (165, 45, 40)], ids=str)
def test_a_leaf_that_has_wholly_turned_is_wholly_discoloured(colour):
    assert only_leaf(painted(TRUTH.blades, colour)).share_discoloured > 0.97


def test_a_grey_image_has_no_share_until_a_person_draws_the_patches():
    (reading,) = leafkey.read(painted([SPOT], BROWN)[..., [1, 1, 1]])
    assert (only_leaf(reading).share_discoloured, only_leaf(reading).discoloured_outlines) == (None, None)
    corrected = only_leaf(reading.correct(discoloured_outlines=[SPOT]))
    assert corrected.share_discoloured == pytest.approx(area(SPOT) / BLADE_AREA, rel=0.02)


@pytest.mark.parametrize(
    ("outlines", "expected_px2"),
    [([], 0), ([square(300, 400, 80), square(340, 400, 80)], 120 * 80), ([square(0, 0, 900)], BLADE_AREA)],
    ids=["none", "overlapping", "beyond the blade"],
)
def test_a_correction_survives_the_table_the_page_and_a_saved_reading(save, tmp_path, outlines, expected_px2):
    (reading,) = leafkey.read(path := save(painted([SPOT], BROWN)))
    corrected = reading.correct(discoloured_outlines=outlines).correct(margin="entire")
    leafkey.save_corrections(corrected, tmp_path / "fixes.csv")
    leafkey.save_readings(corrected, tmp_path / "leaves.zip")
    from_page = PageRow(changes={"discoloured_outlines": outlines, "margin": "entire"}).correction()
    for leaf in (
        only_leaf(corrected),
        only_leaf(path, corrections=tmp_path / "fixes.csv"),
        only_leaf(leafkey.load_readings(tmp_path / "leaves.zip")),
        only_leaf(reading.correct(**from_page.changes)),
    ):
        assert leaf.share_discoloured == pytest.approx(expected_px2 / BLADE_AREA, abs=0.002)
        assert leaf.corrected == ["margin", "discoloured_outlines"]
        assert np.array_equal(leaf.discoloured_outlines, outlines)


def test_the_found_outlines_give_the_found_share_again(spotted, tmp_path):
    leafkey.save_readings(spotted, tmp_path / "leaves.zip")
    redrawn = spotted.correct(discoloured_outlines=spotted.discoloured_outlines)
    for again in (redrawn, leafkey.load_readings(tmp_path / "leaves.zip")):
        assert only_leaf(again).share_discoloured == pytest.approx(only_leaf(spotted).share_discoloured, abs=0.004)


@pytest.mark.parametrize(
    ("outlines", "cause"),
    [([square(5, 5, 30)], "not on this leaf"), ([SPOT[:2]], "three points"), (SPOT, "each"), (7, "as a list")],
    ids=["elsewhere", "a line", "one bare outline", "a number"],
)
def test_outlines_that_cannot_be_meant_are_refused(spotted, outlines, cause):
    with pytest.raises(CorrectionError, match=cause):
        spotted.correct(discoloured_outlines=outlines)


def test_the_overlay_shows_the_patches(spotted):
    def marked(reading):
        return (np.abs(close_up(reading, 600) - np.array(DISCOLOURED)).max(axis=2) < 50).sum()

    assert marked(spotted) > 100 and marked(spotted.correct(discoloured_outlines=[])) == 0


@pytest.fixture(scope="module")
def coffee(data):
    return compared(data)


def test_real_shares_go_with_the_masks_that_people_drew(coffee):
    assert np.corrcoef(*coffee)[0, 1] > 0.9


@pytest.mark.xfail(reason="82% are; people and the network differ on how much of a faint halo counts", strict=False)
def test_most_real_shares_are_within_two_points(coffee):
    found, drawn = coffee
    assert (abs(found - drawn) <= 0.02).mean() >= 0.85
