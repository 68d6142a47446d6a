from dataclasses import replace

import numpy as np
import pytest

import leafkey
from leafkey.naming.calibration import Calibration
from leafkey.naming.descriptors.coarse_outline import COARSE_SIZE, coarse_outline
from leafkey.naming.descriptors.registry import DESCRIPTORS, WHOLE_VIEW
from leafkey.naming.discriminant import Discriminant, Examples, Hyperparameters
from leafkey.naming.kriging import Cells, ImageKind, Variances, species_weights
from leafkey.naming.methods import METHODS
from tests.leaves import ENTIRE, OAK, SERRATE, drawn

FUSED = METHODS["fused"]
PARTS = ("signature", "coarse_outline", "leaf_view")
LOOKS = {name: np.random.default_rng(n).normal(size=(2, DESCRIPTORS[name].size)) for n, name in enumerate(PARTS)}
VARIANCES = Variances(genus=0.5, name=0.35, botany=0.4, species=0.5, cell=0.6, image=2)
RECIPE = Hyperparameters(0.02, 0.7, (1, 1, 1), VARIANCES)


def leaf(rng, like, exaggerated=1):
    """Descriptors of which each resembles species 0 or 1; the coarse outline can be a caricature of it."""
    vectors = {name: np.zeros(DESCRIPTORS[name].size) for name in ("teeth", "petiole", "resolution")}
    for name, one in zip(PARTS, like, strict=True):
        vectors[name] = LOOKS[name][one] + rng.normal(0, 1, DESCRIPTORS[name].size)
    vectors["coarse_outline"] += (exaggerated - 1) * np.subtract(*LOOKS["coarse_outline"][[like[1], 1 - like[1]]])
    return vectors | {"texture": np.array([0.5])}


@pytest.fixture(scope="module")
def classifier():
    rng = np.random.default_rng(0)
    return FUSED.classifier().fit(FUSED.features([leaf(rng, [n % 2] * 3) for n in range(60)]), ["a", "b"] * 30)


def test_one_part_that_is_far_off_cannot_veto_the_rest(classifier):
    assert classifier.predict(FUSED.features([leaf(np.random.default_rng(1), [0, 1, 0], exaggerated=30)])) == "a"


def test_leaves_on_paper_teach_whole_views(classifier):
    views = [{WHOLE_VIEW: look.reshape(6, -1)[3]} for look in LOOKS["leaf_view"]]
    assert classifier.predict(FUSED.features(views)).tolist() == ["a", "b"]


def nearest(X, species, sources, queries, conditions=0):
    def examples(rows):
        values, own = np.split(np.array(rows, np.float32), [len(rows[0]) - conditions], axis=1)
        return Examples(values, own, np.zeros(len(rows), int))

    classes = np.unique(species)
    fitted = Discriminant.of(examples(X), species, sources, classes, RECIPE)
    return classes[fitted.dissimilarities(examples(queries)).argmin(axis=1)].tolist()


def test_the_discriminant_ignores_what_differs_between_sources():
    species, sources = np.repeat(["a", "b", "c", "c"], 30), np.repeat(["dark", "light", "dark", "light"], 30)
    X = np.random.default_rng(0).normal(np.repeat([[0, 0], [3, 20], [9, 0], [9, 20]], 30, axis=0), 0.4)
    assert nearest(X, species, sources, [[0, 20]]) == ["a"]


def test_the_discriminant_takes_out_the_effect_of_resolution():
    rng = np.random.default_rng(0)
    species, sources = np.repeat(["Aa a", "Bb b", "Cc c", "Cc c"], 40), np.repeat(list("xxxy"), 40)
    resolution = rng.normal(np.repeat([0, 4, 2, 2], 40), 0.5)
    teeth = rng.normal(np.repeat([3, 0, 20, 20], 40) + resolution, 0.1)
    assert nearest(np.column_stack([teeth, resolution]), species, sources, [[7, 4]], conditions=1) == ["Aa a"]
    assert nearest(teeth[:, None], species, sources, [[7]]) == ["Bb b"]


def test_a_condition_that_hardly_varied_is_not_extrapolated():
    rng = np.random.default_rng(0)
    species, sources = np.repeat(["Aa a", "Bb b"], 40), np.tile(list("xy"), 40)
    X = np.column_stack([rng.normal(np.repeat([0, 8], 40)), rng.normal(0, 1e-3, 80)])
    assert nearest(X, species, sources, [[0, -1], [0, 1], [8, -1], [8, 1]], 1) == ["Aa a", "Aa a", "Bb b", "Bb b"]


def test_a_species_without_images_borrows_from_its_kin_and_from_genus_labels():
    labels = np.array(["Acer rubrum", "Pinus nigra", "Quercus"])
    cells, _ = Cells.of(labels, np.zeros(3), np.zeros(3, int))
    wanted = np.array(["Acer saccharum", "Pinus strobus", "Quercus alba"])
    assert species_weights(cells, wanted, VARIANCES)[ImageKind.CUT_OUT].argmax(axis=1).tolist() == [0, 1, 2]


def test_the_coarse_outline_ignores_turning_mirroring_and_fine_teeth():
    def form(shape, length, degrees, step=1):
        return coarse_outline(leafkey.read(drawn(shape, length, degrees)[0][:, ::step])[0].leaf)

    def gap(one, other):
        return np.linalg.norm(one - other)

    bent = replace(OAK, bend=0.02)
    assert len(oak := form(bent, 400, 0)) == COARSE_SIZE
    assert gap(oak, form(bent, 900, 130, step=-1)) < 0.1 * gap(oak, form(ENTIRE, 400, 0))
    entire, fine = form(ENTIRE, 900, 0), form(replace(SERRATE, teeth=70, tooth_height=0.004), 900, 0)
    assert gap(entire, fine) < 0.5 * gap(entire, form(SERRATE, 900, 0))


def test_a_large_genus_is_not_named_for_many_poor_matches():
    species, probabilities = [*(f"Quercus q{n}" for n in range(30)), "Fagus f"], np.array([0.02] * 30 + [0.4])
    summing = Calibration(1, -1, 0.9, 0.55, -9, -9, 0, "")
    assert summing.verdict(probabilities, -1, species) == ("genus", "Quercus", pytest.approx(0.6))
    assert replace(summing, genus_sharpness=0.2).verdict(probabilities, -1, species)[:2] == ("genus", "Fagus")


def test_species_that_a_checklist_rules_out_do_not_count_against_their_genus():
    species, probabilities = [*(f"Quercus q{n}" for n in range(30)), "Fagus f"], np.array([0.6] + [0] * 29 + [0.4])
    assert Calibration(1, -1, 0.9, 0.55, -9, -9, 0, "", 0.4).verdict(probabilities, -1, species)[1] == "Quercus"


def test_a_species_without_images_needs_more_for_a_verdict():
    calibration, species = Calibration(1, -1, 0.8, 0.8, -9, -9, 0, ""), ["Acer a", "Acer b"]
    verdicts = [calibration.verdict(np.array([0.9, 0.1]), -1, species, np.array([own, False])) for own in (False, True)]
    assert [verdict for verdict, _, _ in verdicts] == ["species", "genus"]
