from dataclasses import replace

import pytest

import leafkey
from leafkey.geometry.raster import shrink
from leafkey.imaging.photo import read_photo
from tests.leaves import ENTIRE, OAK, SERRATE, LeafForm, drawn, only_leaf

FINE = LeafForm(teeth=25, tooth_height=0.008, tooth_form="doubly_serrate")


@pytest.mark.parametrize("form", [ENTIRE, SERRATE, replace(SERRATE, teeth=40, tooth_height=0.009)])
def test_clear_teeth_and_smooth_margins_need_no_flag(form):
    assert "uncertain_teeth" not in only_leaf(drawn(form, 900)[0]).flags


def test_a_count_that_falls_with_the_resolution_is_flagged_until_a_person_sets_it():
    assert only_leaf(drawn(FINE, 1500)[0]).tooth_count == 100
    picture, truth = drawn(FINE, 380)
    (reading,) = leafkey.read(picture)
    assert len(reading.teeth) < 90 and "uncertain_teeth" in reading.flags
    assert "uncertain_teeth" not in reading.correct(tooth_tips=truth.tooth_tips).flags


@pytest.mark.parametrize(("teeth", "height"), [(4, 0.1), (5, 0.085), (7, 0.075)])
def test_spines_are_teeth_however_deeply_they_are_cut(teeth, height):
    picture, truth = drawn(LeafForm(width=0.45, teeth=teeth, tooth_form="spiny", tooth_height=height), 700)
    (reading,) = leafkey.read(picture)
    leaf = only_leaf(reading)
    assert (leaf.margin, leaf.pinnate_lobe_count, leaf.tooth_count) == ("spiny", 0, len(truth.tooth_tips))
    assert reading.correct(margin="lobate").pinnate_lobe_count > 0


def test_a_person_can_say_that_lobes_are_spines():
    (reading,) = leafkey.read(drawn(OAK)[0])
    assert (reading.pinnate_lobe_count, reading.correct(margin="spiny").pinnate_lobe_count) == (8, 0)


def test_a_real_holly_has_spines_and_no_lobes(data):
    leaf = only_leaf(data / "field-sheets/holly.jpg")
    assert (leaf.margin, leaf.lobe_count, leaf.pinnate_lobe_count) == ("spiny", 1, 0)
    assert 12 <= leaf.primary_tooth_count <= 17


def test_a_peach_leaf_is_flagged_at_half_its_size(data):
    pixels = read_photo(data / "flavia-large/Prunus persica.jpg").pixels
    assert "uncertain_teeth" in only_leaf(shrink(pixels, max(pixels.shape) // 2)).flags
