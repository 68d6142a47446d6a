"""Leaves as they are photographed in the field: on boards, as blades of grass, as fronds and as whole shoots."""

import cv2
import numpy as np
import pytest

import leafkey
from benchmarks import field, unfamiliar
from leafkey.drawn.painting import paint
from leafkey.geometry.outline import area
from leafkey.geometry.raster import cover, turned
from scripts.networks.compound import assemble, feathery_leaf, lyrate_leaf, needle_shoot, twice_divided_leaf
from scripts.networks.noise import blend, solid_image
from scripts.networks.shoot import leafy_shoot
from scripts.networks.sprite import add_veins, synthetic_leaf
from tests.leaves import SERRATE, LeafForm, only_leaf, upright_at

BLADE = LeafForm(petiole=0)


def on_paper(sprite):
    picture = blend(solid_image(sprite.tissue.shape, (240, 240, 235)), sprite.colour, sprite.tissue / np.float32(255))
    return cv2.copyMakeBorder(picture, 60, 60, 60, 60, cv2.BORDER_CONSTANT, value=(240, 240, 235))


@pytest.mark.parametrize("turns", [0, 1])
def test_only_the_leaves_on_a_board_are_measured(turns):
    on_board = [upright_at(x, 620, 300, SERRATE) for x in (480, 720)]
    beside = [upright_at(x, y, 200) for x, y in ((130, 320), (150, 740), (1070, 500))]
    rng = np.random.default_rng(0)
    soil = cv2.GaussianBlur(rng.normal(0, 40, (900, 1200)), (0, 0), 2)[..., None] + [70, 55, 40]
    picture = blend(
        soil.clip(0, 255).astype(np.uint8),
        paint(beside, (900, 1200)),
        cover([one.blades[0] for one in beside], (900, 1200)),
    )
    picture[130:800, 300:900] = paint(on_board, (900, 1200))[130:800, 300:900]
    leaves = leafkey.measure(np.rot90(picture, turns).copy())
    assert [one.blade_area_px2 for one in leaves] == pytest.approx([area(one.blades[0]) for one in on_board], rel=0.02)


@pytest.mark.parametrize("degrees", [0, 75, 180, 290])
def test_a_blade_of_grass_is_simple_and_linear_with_its_base_at_the_cut_end(degrees):
    along = np.linspace(0, 1, 200)
    half_width = 17 * (1 - ((along - 0.45).clip(0) / 0.55) ** 1.6)
    sides = [np.column_stack([100 + 800 * along, 250 + sign * half_width]) for sign in (-1, 1)]
    alpha = cover([np.vstack([sides[0], sides[1][::-1]])], (500, 1000))
    leaf = only_leaf(turned(blend(solid_image((500, 1000), (240, 240, 235)), np.array([70, 125, 50]), alpha), degrees))
    heading = np.degrees(np.arctan2(leaf.base[1] - leaf.apex[1], leaf.apex[0] - leaf.base[0]))
    assert (leaf.leaf_type, leaf.blade_shape, leaf.petiole_area_px2) == ("simple", "linear", 0)
    assert abs((heading - degrees + 180) % 360 - 180) < 5
    assert (leaf.blade_length_px, leaf.blade_width_px) == (pytest.approx(800, rel=0.03), pytest.approx(34, rel=0.05))


@pytest.mark.parametrize("seed", range(2))
def test_a_twig_of_needles_is_a_needle_and_has_no_blade_terms(seed):
    rng = np.random.default_rng(seed)
    form, arrangement = needle_shoot(rng)
    leaf = only_leaf(on_paper(assemble(synthetic_leaf(rng, form, 120), arrangement, rng, 700)))
    assert leaf.leaf_type == "needle" and leaf.margin is leaf.tooth_count is leaf.blade_shape is None


def test_a_shoot_gets_no_traits_until_a_person_calls_it_a_leaf():
    rng = np.random.default_rng(1)
    (reading,) = leafkey.read(on_paper(leafy_shoot(add_veins(synthetic_leaf(rng, BLADE), rng), rng, 700)))
    (shoot,), (leaf,) = leafkey.measure(reading), leafkey.measure(reading.correct(leaf_type="pinnately_compound"))
    assert "shoot" in shoot.flags and shoot.leaf_type is shoot.leaf_area_px2 is shoot.leaflet_count is None
    assert "shoot" not in leaf.flags and leaf.leaf_area_px2 > 0


FAINT_RACHIS = pytest.mark.xfail(reason="its rachis is too thin for the segmentation, and the leaf falls apart")


@pytest.mark.parametrize("build", [feathery_leaf, pytest.param(twice_divided_leaf, marks=FAINT_RACHIS)])
@pytest.mark.parametrize("seed", range(2))
def test_a_twice_divided_leaf_is_one_compound_leaf(build, seed):
    rng = np.random.default_rng(seed)
    assert only_leaf(on_paper(build(synthetic_leaf(rng, BLADE), rng, 700))).leaf_type == "pinnately_compound"


@pytest.mark.parametrize("seed", range(3))
def test_small_leaflets_beside_a_large_one_are_counted(seed):
    rng = np.random.default_rng(seed)
    leaf = lyrate_leaf(synthetic_leaf(rng, BLADE), rng, 700)
    assert only_leaf(on_paper(leaf)).leaflet_count == len(leaf.leaflets)


def test_compound_leaves_that_lie_close_together_are_not_joined():
    leaves = [upright_at(x, 750, 500, LeafForm(leaflets=7, width=0.4)) for x in (350, 791)]
    assert [one.leaflet_count for one in leafkey.measure(paint(leaves, (1000, 1400)))] == [7, 7]


def test_real_sheets_give_their_leaves(data):
    assert np.mean(list(map(field.has_right_leaves, field.expected_counts(data, field.SHEETS)))) >= 0.8


def test_real_wheat_is_the_right_way_up(data):
    blades = np.vstack(list(map(field.grass_blades, field.expected_counts(data, ("wheat",)))))
    assert blades[:, 0].mean() >= 0.9


def test_real_leaves_that_lie_beneath_others_get_no_sizes(data):
    assert unfamiliar.overlaps_are_right(leafkey.read(data / "hard/overlapping.jpg"))
