"""The labels of synthetic training examples must match their images."""

import numpy as np
import pytest

from leafkey.geometry.outline import norm
from scripts.networks.augment import add_damage
from scripts.networks.compound import compound_leaf
from scripts.networks.deform import distort
from scripts.networks.noise import solid_image
from scripts.networks.scene import BENEATH, LEAF, SEAM, Scene
from scripts.networks.sprite import WHOLE, synthetic_leaf
from tests.leaves import LeafForm

BLADE = LeafForm(petiole=0)


@pytest.mark.parametrize("seed", range(4))
def test_the_ends_move_with_a_distorted_leaf(seed):
    rng = np.random.default_rng(seed)
    sprite = distort(synthetic_leaf(rng, BLADE), rng, 200, strength=1.5)
    assert norm(sprite.edge[:, None] - sprite.midvein[[0, -1]]).min(axis=0).max() < 2
    assert all(sprite.tissue[round(y), round(x)] > 200 for x, y in sprite.midvein[2:-2])


@pytest.mark.parametrize("seed", range(4))
def test_each_leaflet_lies_where_it_is_marked_and_damage_keeps_the_whole_blade(seed):
    rng = np.random.default_rng(seed)
    leaf = compound_leaf(synthetic_leaf(rng, BLADE), rng, 300)
    assert all(leaf.tissue[round(y), round(x)] > 100 for x, y in leaf.leaflets[:, 0])
    eaten = add_damage(leaf, rng)
    assert (eaten.parts[..., WHOLE] == leaf.parts[..., WHOLE]).all() and (eaten.tissue <= leaf.tissue).all()


def test_a_faint_stalk_is_marked_all_the_way_to_its_blade():
    scene, alpha = Scene(np.random.default_rng(0), solid_image((40, 60), (250, 250, 250))), np.zeros((20, 50), np.uint8)
    alpha[10], alpha[:, :20] = 80, 255
    scene.paste(solid_image(alpha.shape, (60, 110, 50)), alpha, np.array([5, 10]), is_leaf=True)
    assert (scene.label_map()[20, 5:55] & LEAF).all()


def test_a_scene_marks_the_seam_and_the_leaf_beneath():
    scene = Scene(np.random.default_rng(0), solid_image((60, 100), (250, 250, 250)))
    for corner in ((10, 10), (40, 10)):
        scene.paste(
            solid_image((40, 40), (60, 110, 50)), np.full((40, 40), 255, np.uint8), np.array(corner), is_leaf=True
        )
    row = scene.label_map()[30]
    assert [np.flatnonzero(row & bit)[[0, -1]].tolist() for bit in (LEAF, SEAM, BENEATH)] == [
        [10, 79],
        [38, 41],
        [10, 39],
    ]
