"""What is done for speed changes no result."""

import numpy as np
import pytest
from PIL import Image

from leafkey.batch.prefetch import prefetched
from leafkey.drawn.shapes import construct
from leafkey.geometry.notches import distinct_notches, nested_concavities
from leafkey.geometry.outline import feret_diameters, norm
from leafkey.imaging.photo import Photo, count_pages, read_photo
from leafkey.networks.runtime import Network
from leafkey.reading.inputs import ImageInput
from tests.leaves import SERRATE


def test_only_sound_single_pages_are_decoded_ahead(save, tmp_path):
    pictures = [np.full((20, 30, 3), tone, np.uint8) for tone in (10, 200)]
    (tmp_path / "broken.png").write_bytes(b"nothing")
    pages = save(pictures[0], "pages.tif", save_all=True, append_images=[Image.fromarray(pictures[1])])
    paths = [save(pictures[0], "a.png"), tmp_path / "broken.png", pages, save(pictures[1], "b.png")]
    given = [source.image for source in prefetched(list(map(ImageInput.of, paths)))]
    assert [one.pixels.max() if isinstance(one, Photo) else one for one in given] == [10, *paths[1:3], 200]
    with pages.open("rb") as file:
        assert (count_pages(file), read_photo(file, 2).pixels.max()) == (2, 200)


@pytest.mark.parametrize("depth", [0.002, 0.005, 0.012])
def test_deeper_notches_can_be_picked_from_shallower_ones(depth):
    path = construct(SERRATE).blades[0][:1400]
    path = path + np.random.default_rng(0).normal(0, 0.0006, path.shape)
    assert (
        distinct_notches(path, nested_concavities(path, 0.001), depth)
        == distinct_notches(path, nested_concavities(path, depth), depth)
        != []
    )


def test_the_greatest_diameter_is_that_of_all_pairs():
    rng = np.random.default_rng(0)
    for count in (3, 5, 40, 300):
        points = rng.normal(size=(count, 2)) * [3, 1]
        assert feret_diameters(points)[0] == pytest.approx(norm(points[:, None] - points).max())


@pytest.mark.parametrize(("suits_gpu", "first"), [(True, "CUDAExecutionProvider"), (False, "CPUExecutionProvider")])
def test_a_gpu_is_asked_for_only_by_the_networks_that_suit_one(monkeypatch, suits_gpu, first):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    monkeypatch.setattr(
        "onnxruntime.get_available_providers", lambda: ["CUDAExecutionProvider", "CPUExecutionProvider"]
    )
    monkeypatch.setattr("onnxruntime.InferenceSession", lambda graph, options, providers: providers)
    providers = Network("margin", suits_gpu=suits_gpu).load()
    assert (providers[0], providers[-1]) == (first, "CPUExecutionProvider")
