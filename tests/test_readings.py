"""A reading can be corrected, saved and shown, and all that depends on it follows."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import leafkey
from leafkey.drawn.painting import paint
from leafkey.errors import CorrectionError, SettingError
from leafkey.geometry.outline import area, norm
from leafkey.geometry.raster import cover
from leafkey.reading.segmentation import segmenter
from tests.leaves import ENTIRE, OAK, PALMATE, SERRATE, LeafForm, circle, drawn, only_leaf, upright_at

PICTURE, TRUTH = drawn()


@pytest.fixture
def reading(monkeypatch):
    (found,) = leafkey.read(PICTURE, px_per_cm=50)
    monkeypatch.setattr(segmenter, "PlainSegmenter", None)
    return found


def test_a_reading_measures_as_its_image_does():
    (reading,) = leafkey.read(PICTURE)
    assert only_leaf(reading, dpi=200).record == only_leaf(PICTURE, dpi=200).record
    assert (reading.leaf_type, reading.margin) == (leafkey.LeafType.SIMPLE, leafkey.Margin.SERRATE)
    assert norm(np.array([reading.base, reading.apex]) - [TRUTH.base, TRUTH.apex]).max() < 6


def test_a_base_further_down_the_petiole_moves_the_cut(reading):
    lower = TRUTH.base + 0.1 * (TRUTH.base - TRUTH.apex)
    before, after = only_leaf(reading), only_leaf(reading.correct(base=lower))
    assert after.base == pytest.approx(lower, abs=0.01)
    assert after.petiole_length_px == pytest.approx(0.15 * 500, abs=4)
    assert after.blade_length_px == pytest.approx(550, abs=5)
    assert after.leaf_area_px2 == pytest.approx(before.leaf_area_px2, rel=0.001)
    assert (before.corrected, after.corrected) == ([], ["base"])


def test_a_leaf_turned_round_and_back_is_as_it_was(reading):
    free_end = TRUTH.base + 0.25 * (TRUTH.base - TRUTH.apex)
    upside_down = reading.correct(base=TRUTH.apex, apex=free_end)
    assert only_leaf(upside_down).petiole_outline is None
    assert only_leaf(upside_down).widest_at == pytest.approx(0.46, abs=0.04)
    before, again = only_leaf(reading), only_leaf(upside_down.correct(base=TRUTH.base, apex=TRUTH.apex))
    for field in ("blade_area_px2", "petiole_length_px", "blade_length_px", "tooth_count"):
        assert again[field] == pytest.approx(before[field], rel=0.04)


def test_an_apex_put_at_the_base_turns_the_leaf_round():
    picture, truth = drawn(LeafForm(widest_at=0.3, petiole=0))
    leaf = only_leaf(leafkey.read(picture)[0].correct(apex=truth.base))
    assert (leaf.blade_shape, leaf.base) == ("obovate", pytest.approx(truth.apex, abs=5))


def test_a_base_may_lie_within_the_blade(reading):
    inner = TRUTH.base + 0.3 * (TRUTH.apex - TRUTH.base)
    assert only_leaf(reading.correct(base=inner)).base == pytest.approx(inner, abs=0.01)


def test_a_type_decides_which_traits_apply():
    (palmate,) = leafkey.read(drawn(PALMATE)[0])
    compound = palmate.correct(leaf_type="Palmately compound")
    assert (only_leaf(compound).lobe_count, only_leaf(compound).description[:18]) == (None, "Palmately compound")
    assert only_leaf(compound.correct(leaf_type="palmately_lobed")).lobe_count == 5


def test_an_entire_margin_has_no_teeth(reading):
    leaf = only_leaf(reading.correct(margin="entire"))
    assert (leaf.tooth_count, leaf.description.endswith("margin entire.")) == (0, True)
    assert only_leaf(reading.correct(margin="crenate")).description.endswith("margin crenate with 32 teeth.")


def test_teeth_can_be_taken_away_and_added(reading):
    fewer = only_leaf(reading.correct(tooth_tips=reading.tooth_tips[:-2]))
    assert fewer.tooth_count == 30
    assert fewer.teeth == only_leaf(reading).teeth[:-2]
    assert only_leaf(reading.correct(tooth_tips=[])).tooth_count == 0
    unread = reading.correct(leaf_type="needle")
    added = only_leaf(unread.correct(tooth_tips=TRUTH.tooth_tips))
    assert added.tooth_count == 32
    assert added.mean_tooth_height_px == pytest.approx(only_leaf(reading).mean_tooth_height_px, rel=0.15)


def test_an_outline_mends_a_bite():
    truth = upright_at(300, 700, 600)
    (bitten,) = leafkey.read(paint([truth], (900, 600), eaten=[circle(466, 450, 60)]))
    mended = only_leaf(bitten.correct(outline=truth.blades[0][::-10]))
    assert (bitten.flags, mended.flags) == (("damaged_margin",), ())
    assert mended.blade_area_px2 == pytest.approx(area(truth.blades[0]), rel=0.002)
    assert mended.petiole_length_px == pytest.approx(150, rel=0.06)


def test_corrections_add_up_and_leave_the_first_reading_alone(reading):
    twice = reading.correct(dpi=254).correct(margin="dentate")
    leaf = only_leaf(twice)
    assert (leaf.corrected, leaf.px_per_cm, leaf.scale_source) == (["margin", "dpi"], 100, "corrections")
    assert (reading.corrected, reading.margin, reading.scale.px_per_cm) == ((), "serrate", 50)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"base": (5000, 5000)}, "not on this leaf"),
        ({"apex": "top"}, "give the apex as"),
        ({"base": TRUTH.apex, "apex": TRUTH.apex}, "same end"),
        ({"base": TRUTH.base, "apex": TRUTH.base}, "same end"),
        (dict.fromkeys(("base", "apex"), (TRUTH.base + TRUTH.apex) / 2), "same end"),
        ({"outline": [(1, 1), (2, 2)]}, "at least three"),
        ({"tooth_tips": [(float("nan"), 1)]}, "give the tooth tip"),
        ({"margin": "jagged"}, "not one of entire"),
    ],
)
def test_a_correction_that_cannot_be_meant_names_its_cause(reading, changes, cause):
    with pytest.raises((CorrectionError, SettingError), match=cause):
        reading.correct(**changes)


def test_a_saved_reading_comes_back_and_can_still_be_corrected(reading, tmp_path):
    corrected = reading.correct(tooth_tips=reading.tooth_tips[2:], margin="dentate")
    leafkey.save_readings([corrected], tmp_path / "leaves.zip")
    for again in (*leafkey.load_readings(tmp_path / "leaves.zip"), pickle.loads(pickle.dumps(corrected))):
        leaf = only_leaf(again)
        assert (leaf.tooth_count, leaf.margin, leaf.corrected) == (30, "dentate", ["margin", "tooth_tips"])
        assert leaf.blade_area_cm2 == pytest.approx(only_leaf(reading).blade_area_cm2, rel=1e-5)
        assert only_leaf(again.correct(tooth_tips=[])).tooth_count == 0


TWO = [upright_at(200, 400, 300, OAK), upright_at(560, 400, 300, ENTIRE)]
SHAPE = (560, 800)
LABELS = sum(number * (cover([*one.blades, *one.stalks], SHAPE) > 0.5) for number, one in enumerate(TWO, 1))
BINARY = (255 * (LABELS > 0)).astype(np.uint8)
MASKS = {
    "binary.png": BINARY,
    "imagej.tif": 255 - BINARY,
    "lossy.jpg": BINARY,
    "labels.png": LABELS.astype(np.uint8),
    "deep-labels.tif": (300 * LABELS).astype(np.uint16),
    "colours.png": np.array([(0, 0, 0), (255, 0, 0), (0, 0, 255)], np.uint8)[LABELS],
    "half-size.png": np.asarray(Image.fromarray(BINARY).reduce(2)),
}


@pytest.mark.parametrize("name", MASKS)
def test_a_users_own_mask_is_measured_whatever_the_photo_shows(save, name):
    noise = np.random.default_rng(0).integers(0, 255, (*SHAPE, 3), np.uint8)
    leaves = leafkey.measure(noise, mask=save(MASKS[name], name))
    assert [leaf.blade_area_px2 for leaf in leaves] == pytest.approx([area(one.blades[0]) for one in TWO], rel=0.015)
    assert [leaf.pinnate_lobe_count for leaf in leaves] == [8, 0]


def test_labels_part_leaves_that_touch_and_a_mask_must_fit():
    pair = [upright_at(200, 400, 300), upright_at(330, 400, 300)]
    labels = np.max([n * (cover(one.blades, SHAPE) > 0.5) for n, one in enumerate(pair, 1)], axis=0)
    assert len(leafkey.measure(paint(pair, SHAPE), mask=labels)) == 2
    with pytest.raises(leafkey.LeafkeyError, match="the mask is 560 by 800"):
        leafkey.measure(paint(pair, SHAPE), mask=labels.T)


def test_a_folder_or_list_gives_a_table_with_files_and_failures(save, tmp_path):
    good = save(PICTURE, "scans/a.png")
    (tmp_path / "scans/b.jpg").write_text("x")
    leaf, failure = leafkey.measure(tmp_path / "scans")
    assert (isinstance(leaf, leafkey.Measurement), isinstance(failure, leafkey.Failure)) == (True, True)
    table = leafkey.to_dataframe(leafkey.measure([good, str(tmp_path / "scans/b.jpg"), PICTURE], px_per_cm=50))
    assert table["file"].tolist()[:2] == [str(good), str(tmp_path / "scans/b.jpg")]
    assert table["error"].notna().tolist() == [False, True, False]
    assert table["blade_length_cm"][[0, 2]].tolist() == pytest.approx([10, 10], rel=0.015)


def test_a_notebook_shows_a_picture_and_a_short_table(reading):
    html = reading._repr_html_()
    assert '<img alt="The leaf" src="data:image/webp' in html
    assert "<th>Teeth</th><td>32</td>" in html
    assert max(len(repr(reading)), len(repr(only_leaf(reading)))) < 160


def test_the_cutout_holds_nothing_from_outside_the_leaf():
    picture = paint(
        [upright_at(300, 700, 600, SERRATE)], (900, 600), background=(0, 0, 255), eaten=[circle(300, 400, 40)]
    )
    pixels = leafkey.read(picture)[0].cutout.pixels.astype(int)
    assert not ((pixels[..., 2] - pixels[..., 1]) > 190).any()
    assert max(pixels.shape) > 448


def test_readings_and_corrections_of_release_0_3_give_the_numbers_that_they_gave(save, tmp_path):
    (saved,) = leafkey.measure(leafkey.load_readings(Path(__file__).parent / "release-0.3.readings"))
    (tmp_path / "fixes.csv").write_text(
        "file,page,x,y,exclude,base_x,base_y,apex_x,apex_y,leaf_type,margin,outline,restored_outline,tooth_tips,"
        "px_per_cm,dpi,ruler,dots_cm,reference_cm2\n"
        "leaf.png,1,186.0,267.0,,125.36,434.39,,,,crenate,,,"
        "75.71 377.41;67.06 354.11;61.94 330.26;60.34 305.4;62.16 280.62,,,,,\n"
    )
    corrected = only_leaf(save(drawn(length=400)[0]), dpi=200, corrections=tmp_path / "fixes.csv")
    for leaf in (saved, corrected):
        assert (leaf.blade_area_cm2, leaf.blade_length_cm) == pytest.approx((9.97856, 5.05966), rel=0.001)
        assert (leaf.tooth_count, leaf.margin, leaf.corrected) == (5, "crenate", ["base", "margin", "tooth_tips"])
