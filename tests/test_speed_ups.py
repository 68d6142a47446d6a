"""What is done for speed changes no result."""

import numpy as np
import pytest
from PIL import Image

import leafkey
from leafkey.batch.prefetch import prefetched
from leafkey.drawn.shapes import construct
from leafkey.geometry.notches import distinct_notches, nested_concavities
from leafkey.geometry.outline import feret_diameters, norm
from leafkey.imaging.photo import Photo, count_pages, read_photo
from leafkey.measuring import readings_in
from leafkey.reading.inputs import ImageInput, Settings
from leafkey.reading.segmentation.network_input import centred, with_contrast
from leafkey.reading.segmentation.tiles import maps_by_tiles
from tests.leaves import SERRATE, drawn


def test_only_sound_single_pages_are_decoded_ahead(save, tmp_path):
    pictures = [np.full((20, 30, 3), tone, np.uint8) for tone in (10, 200)]
    (tmp_path / "broken.png").write_bytes(b"nothing")
    pages = save(pictures[0], "pages.tif", save_all=True, append_images=[Image.fromarray(pictures[1])])
    paths = [save(pictures[0], "a.png"), tmp_path / "broken.png", pages, save(pictures[1], "b.png")]
    given = [source.image for source in prefetched(list(map(ImageInput.of, paths)))]
    assert [one.pixels.max() if isinstance(one, Photo) else one for one in given] == [10, *paths[1:3], 200]
    with pages.open("rb") as file:
        assert (count_pages(file), read_photo(file, 2).pixels.max()) == (2, 200)


def test_a_page_that_was_segmented_ahead_gives_the_same_leaves(save):
    paths = [save(drawn(SERRATE, length)[0], f"{length}.png") for length in (300, 400, 500)]
    ahead = [one for source in prefetched(list(map(ImageInput.of, paths))) for one in readings_in(source, Settings())]
    assert [one.outline.tolist() for one in ahead] == [one.outline.tolist() for one in leafkey.read(paths)]


@pytest.mark.parametrize("shape", [(64, 640), (704, 1024), (2048, 1472)])
def test_tiles_cover_the_image_and_unwanted_ones_are_skipped(shape):
    def first_planes(picture):
        assert not any(side % 64 for side in picture.shape[2:]) and max(picture.shape) <= 576
        return [picture[:, :4]]

    picture, wanted = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8), np.ones((50, 50), bool)
    whole = centred(with_contrast(picture))[:4]
    assert (maps_by_tiles(first_planes, picture, wanted) == whole).all()
    wanted[:, 5:] = False
    maps = maps_by_tiles(first_planes, picture, wanted)
    assert (maps[..., :100] == whole[..., :100]).all() and (maps[..., -100:] < -5).all()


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
