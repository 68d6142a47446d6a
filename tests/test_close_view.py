"""A sharp leaf on paper is also named from its uncut view."""

from dataclasses import replace

import numpy as np
import pytest

from leafkey.imaging.photo import read_photo
from leafkey.naming.evidence import Evidence
from leafkey.naming.methods import METHODS
from leafkey.photo_analysis import PhotoAnalysis
from leafkey.reading.page_reader import PageReader
from leafkey.training.extraction import extract
from leafkey.training.model_file import built_in_model
from tests.leaves import OAK, drawn


@pytest.fixture
def model(networks):
    return built_in_model("fused")


def evidence(image, model):
    return PhotoAnalysis(PageReader(read_photo(image)), model).evidence


def test_only_a_large_photographed_leaf_gets_it(model):
    large, small = (drawn(OAK, length)[0] for length in (600, 200))
    silhouette = np.where(large.min(axis=2, keepdims=True) < 128, 0, 255).astype(np.uint8).repeat(3, axis=2)
    assert [evidence(one, model).has_close_view for one in (large, small, silhouette)] == [True, False, False]
    assert not evidence(large, replace(model, added=("Quercus ilex",))).has_close_view


def test_evaluating_scores_a_leaf_as_identifying_does(model, save):
    path, names = save(drawn(OAK, 600)[0]), (*METHODS[model.method].descriptors, *model.further_descriptors)
    identified = evidence(path, model)
    for _ in ("computed", "cached"):
        (evaluated,) = Evidence.of([extract([path], names)[0].vectors], model)
        assert evaluated.has_close_view and evaluated.scores == pytest.approx(identified.scores, rel=1e-4)
