"""Samples of the benchmarks, as guards against going backwards."""

import numpy as np
import pytest

import leafkey
from benchmarks import reading, unfamiliar
from benchmarks.common import images
from leafkey.imaging.photo import read_photo
from leafkey.reading.segmentation.plain import PlainSegmenter
from leafkey.species.table import genus_of

TORN = "coffee/266.jpg"


@pytest.mark.parametrize(
    ("name", "with_petiole", "step", "floor"), [("coffee", True, 2, 0.99), ("silva", False, 10, 0.97)]
)
def test_masks(data, name, with_petiole, step, floor):
    tasks = [task for task in reading.dice_tasks(data, name, with_petiole)[::step] if task[0] != data / TORN]
    assert np.mean(list(map(reading.dice, tasks))) >= floor


def test_a_torn_leaf_is_one(data):
    assert len(leafkey.read(data / TORN)) == 1


def test_axes(data):
    assert np.mean([unfamiliar.axis_is_right(task)[0] for task in unfamiliar.labelled_axes(data)]) >= 0.9
    for folder, share in (("grapevine", 0.1), ("coca", 0.2)):
        misses = [miss for task in unfamiliar.landmarks(data, folder)[::2] for miss, _ in unfamiliar.end_errors(task)]
        assert np.mean(np.array(misses) < share) >= 0.8


def test_teeth(data):
    f1, on_untoothed = reading.tooth_f1(data)
    assert f1 >= 0.93
    assert on_untoothed == 0


def test_areas(data):
    assert len(errors := reading.sheet_errors(data)) == 13
    assert errors.max() < 0.015
    assert (reading.dots_errors(data) < 0.05).mean() >= 0.85
    targets = leafkey.measure(data / "sheets/objects_300dpi.jpg", dpi=300, all_objects=True)
    assert sorted(one["leaf_area_cm2"] for one in targets) == pytest.approx([7.07, 8, 25, 100], rel=0.01)


@pytest.mark.parametrize(("name", "count"), [("flax_leaves.jpg", 15), ("167 12453 A.jpeg", 1)])
def test_leaves_on_a_sheet(data, name, count):
    assert len(leafkey.measure(data / "sheets" / name)) == count


def test_rulers_and_colour_charts_are_not_leaves(data):
    assert [len(leafkey.measure(path)) for path in images(data / "with-ruler")[::4]] == [1] * 15


@pytest.mark.parametrize(
    ("folder", "is_plain"), [("natural", False), ("field-boxes", False), ("silva", True), ("coffee", True)]
)
def test_only_natural_backgrounds_go_to_the_network(data, folder, is_plain):
    paths = images(data / folder)
    found = [PlainSegmenter(read_photo(path).view).is_plain for path in paths[:: len(paths) // 20]]
    # A leaf on bare soil may be read either way.
    assert found.count(is_plain) >= len(found) - (folder == "field-boxes")


def test_a_leaf_among_foliage(data, networks):
    assert reading.box_overlap(reading.labelled_boxes(data)[1]) > 0.8
    answers = [leafkey.identify(path) for path in images(data / "natural/Acer")[::4]]
    assert np.mean([genus_of(answer.candidates[0].species) == "Acer" for answer in answers]) >= 0.8
    assert all("natural_background" in answer.measurement["flags"] for answer in answers)


@pytest.mark.parametrize(
    ("name", "count"),
    [("full-sheet", 40), ("eight-colours", 8), ("violet", 1), ("large-and-small", 6), ("tiny-leaves", 100)],
)
def test_no_leaf_is_dropped(data, name, count):
    assert len(leafkey.read(data / f"hard/{name}.jpg")) == count


def test_awkward_sheets(data):
    wanted = ("graph-paper-1", "on-a-board-1", "handwriting", "touching-1", "black-cloth-1", "pinnate", "red-disc")
    tasks = [task for task in unfamiliar.awkward_sheets(data) if task[0].stem.startswith(wanted)]
    assert [unfamiliar.sheet_is_right(task) for task in tasks] == [True] * len(wanted)
    assert np.abs(unfamiliar.graph_paper_errors(data)).max() < 0.05


def test_files_that_once_gave_wrong_numbers(data):
    def first(name):
        return leafkey.measure(data / name)[0]

    assert (first("hard/on-black.jpg").margin, first("hard/on-black.jpg").tooth_count) == ("entire", 0)
    assert (first("hard/shot-holes.jpg").hole_count, first("flavia-large/Magnolia grandiflora.jpg").hole_count) == (
        543,
        0,
    )
    assert first("hard/shot-holes.jpg").share_eaten == pytest.approx(0.045, abs=0.005)
    assert first("hard/exported-photo.jpg").px_per_cm is first("hard/stale-tag.jpg").px_per_cm is None
    with pytest.raises(leafkey.LeafkeyError, match="raw file"):
        first("hard/raw.dng")
