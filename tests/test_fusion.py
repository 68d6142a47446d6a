from dataclasses import replace

import numpy as np
import pytest

from leafkey.naming.calibration import Calibration
from leafkey.naming.descriptors.appearance import EMBEDDING_SIZE
from leafkey.naming.descriptors.coarse_outline import FORM_SIZE, form_vector
from leafkey.naming.descriptors.registry import RESOLUTION_FEATURES
from leafkey.naming.fusion import FusedClassifier
from tests.leaves import ENTIRE, OAK, SERRATE, drawn, only_leaf

SIZES = (30, FORM_SIZE, EMBEDDING_SIZE, EMBEDDING_SIZE)
LOOKS = [np.random.default_rng(size + n).normal(size=(2, size)) for n, size in enumerate(SIZES)]


def leaf(rng, like, texture=0.5, exaggerated=1):
    """A row whose four parts each resemble species 0 or 1; the last part can be a caricature of it."""
    parts = [looks[one] + rng.normal(0, 1, looks.shape[1]) for looks, one in zip(LOOKS, like, strict=True)]
    parts[-1] += (exaggerated - 1) * (LOOKS[-1][like[-1]] - LOOKS[-1][1 - like[-1]])
    return np.concatenate([*parts, np.zeros(RESOLUTION_FEATURES), [texture]]).astype(np.float32)


@pytest.fixture(scope="module")
def classifier():
    rng = np.random.default_rng(0)
    X = np.array([leaf(rng, [n % 2] * 4) for n in range(120)])
    return FusedClassifier().fit(X, np.array(["a", "b"] * 60))


def test_one_part_that_is_far_off_cannot_veto_the_rest(classifier):
    assert classifier.predict(leaf(np.random.default_rng(1), [0, 0, 0, 1], exaggerated=30)[None]) == "a"


def test_a_silhouette_is_judged_by_its_shape_alone(classifier):
    def scores(views, texture):
        return classifier.decision_function(leaf(np.random.default_rng(1), [0, 0, views, views], texture)[None])

    assert scores(1, texture=0) == pytest.approx(scores(0, texture=0))
    assert scores(1, texture=0.5)[0, 0] < 2 * scores(0, texture=0.5)[0, 0]


def test_the_form_ignores_turning_mirroring_and_fine_teeth():
    def form(shape, length, degrees, step=1):
        return form_vector(only_leaf(drawn(shape, length, degrees)[0][:, ::step]).description.leaf)

    def gap(one, other):
        return np.linalg.norm(one - other)

    bent = replace(OAK, bend=0.02)
    assert len(oak := form(bent, 400, 0)) == FORM_SIZE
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
