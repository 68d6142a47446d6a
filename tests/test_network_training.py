"""The labels of synthetic training examples must match their images."""

from itertools import islice

import numpy as np
import pytest

from leafkey.geometry.outline import area, norm
from leafkey.imaging.photo import read_photo
from scripts.lists import listed
from scripts.networks.annotations import load_annotations
from scripts.networks.augment import add_damage
from scripts.networks.compound import compound_leaf
from scripts.networks.deform import distort
from scripts.networks.example_stream import STEPS_PER_ROUND, ExampleKind, ExampleStream
from scripts.networks.gather import leaf_of
from scripts.networks.hard_scenes import misleading_references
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


def test_examples_depend_only_on_the_seed_and_the_step():
    def stream(seed):
        generators = [lambda rng: {"x": rng.random(2)}, lambda rng: {"x": rng.random(3)}]
        return ExampleStream(lambda: generators, (ExampleKind(4, 9), ExampleKind(2, 5)), (0, 1, 0), 2, seed)

    def last_batch(seed, first_step, workers):
        batches = stream(seed).batches(first_step, workers)
        return next(islice(batches, 3 * STEPS_PER_ROUND + 7 - first_step, None))["x"].tolist()

    unbroken = last_batch(0, 0, 0)
    assert unbroken == last_batch(0, 3 * STEPS_PER_ROUND, 0) == last_batch(0, STEPS_PER_ROUND, 2)
    assert unbroken != last_batch(1, 0, 0)


def test_the_listed_leaves_are_traced_where_they_are_marked_and_none_is_from_a_test_set(data):
    annotations = load_annotations(data)
    tests = {one.path for name in ("field-test", "wild-test") for one in listed(data, name)}
    assert not tests & {one.image.path for one in annotations}
    folders = {one.image.path.relative_to(data).parts[0] for one in annotations}
    assert not folders & {"students", "natural", "silva", "coffee", "hard", "field-sheets", "grapevine"}
    for one in [one for one in annotations if one.image.source == "swedish"][::60]:
        leaf = leaf_of(one, read_photo(one.image.path).view)
        assert area(leaf.whole) == pytest.approx(area(one.polygons[0]), rel=0.05)
        assert norm(leaf.apex - one.landmarks[1]) < 0.02 * leaf.size


def test_the_reference_colour_is_usually_but_not_always_the_background():
    rng = np.random.default_rng(0)
    scene = Scene(rng, solid_image((60, 100), (230, 230, 230)))
    scene.paste(
        solid_image((40, 40), (60, 110, 50)), np.full((40, 40), 255, np.uint8), np.array([10, 10]), is_leaf=True
    )
    references = [misleading_references(scene, rng) for _ in range(40)]
    assert 0.5 < np.mean([np.median(edge) > 200 for edge, _ in references]) < 0.95
