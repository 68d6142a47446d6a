import contextlib
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import leafkey
from leafkey.errors import ModelError
from leafkey.naming.descriptors.registry import DESCRIPTORS
from leafkey.naming.methods import METHODS
from leafkey.training.model_file import BUILT_IN_FOLDER, built_in_model
from tests.leaves import PALMATE, SPECIES, drawn

LEAF = drawn(PALMATE, 400, 77)[0]


@pytest.fixture(scope="module")
def model_path(species_folders, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "own.leafkey"
    leafkey.save_model(leafkey.train(leafkey.read_dataset(species_folders), "shape"), path)
    return path


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            if (contents := change(name, old.read(name))) is not None:
                new.writestr(name, contents)
    return target


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_answers_as_it_did(request, species_folders, tmp_path, method):
    if method == "fused":
        request.getfixturevalue("networks")
    model = leafkey.train(leafkey.read_dataset(species_folders), method)
    leafkey.save_model(model, tmp_path / "m")
    before, after = (leafkey.identify(LEAF, model=one) for one in (model, leafkey.load_model(tmp_path / "m")))
    assert before.record == after.record
    assert after.candidates[0].species == "Beta palmata"


@pytest.mark.parametrize("name", ["format-1", "format-1-fused"])
def test_a_model_of_format_1_still_opens_whole(request, name):
    if "fused" in name:
        request.getfixturevalue("networks")
    model = leafkey.load_model(Path(__file__).parent / f"{name}.leafkey")
    assert (model.species, len(model.kept)) == (sorted(SPECIES), 8)
    assert leafkey.identify(LEAF, model=model).candidates[0].species == "Beta palmata"


def test_a_model_is_fitted_again_when_a_descriptor_has_changed(model_path, monkeypatch, cli, tmp_path):
    old = DESCRIPTORS["signature"]
    monkeypatch.setitem(
        DESCRIPTORS, "signature", replace(old, version=old.version + 1, compute=lambda one: old.compute(one)[::2])
    )
    assert "fitted again" in cli("train", model_path, "-o", tmp_path / "new").err
    assert leafkey.identify(LEAF, model=leafkey.load_model(tmp_path / "new")).candidates[0].species == "Beta palmata"


def test_a_newer_model_is_refused_in_words(model_path, tmp_path, cli, save):
    path = rewritten(
        model_path, tmp_path / "m", lambda name, old: json.dumps({"format_version": 2}) if name == "model.json" else old
    )
    result = cli("identify", save(LEAF), "--model", path)
    assert result.status == 2
    assert "newer leafkey" in result.err


def test_a_model_without_any_one_of_its_parts_is_refused(model_path, tmp_path):
    names = [
        name
        for name in zipfile.ZipFile(model_path).namelist()
        if "n_features_in_" not in name and "leaves/1" not in name
    ]
    for missing in names:
        with pytest.raises(ModelError, match="damaged"):
            leafkey.load_model(
                rewritten(model_path, tmp_path / "m", lambda name, old, gone=missing: None if name == gone else old)
            )


def test_a_pickled_array_is_refused(model_path, tmp_path):
    np.save(tmp_path / "pickled.npy", np.array([{}], object))
    pickled = (tmp_path / "pickled.npy").read_bytes()
    with pytest.raises(ModelError, match="damaged"):
        leafkey.load_model(
            rewritten(model_path, tmp_path / "m", lambda name, old: pickled if "means_" in name else old)
        )


def test_random_damage_is_refused_or_harmless(model_path, tmp_path):
    rng, whole, means = (
        np.random.default_rng(0),
        model_path.read_bytes(),
        leafkey.load_model(model_path).classifier.means_,
    )
    for trial in range(200):
        damaged = bytearray(whole)
        # The index at the end of the archive has no checksum, so half the damage goes there.
        damaged[rng.integers(len(whole)) if trial % 2 else -rng.integers(1, 2500)] ^= int(rng.integers(1, 256))
        (tmp_path / "m").write_bytes(damaged[: rng.integers(len(whole))] if trial % 10 == 0 else damaged)
        with contextlib.suppress(ModelError):
            assert np.array_equal(leafkey.load_model(tmp_path / "m").classifier.means_, means)


def test_a_failed_save_leaves_the_old_file(model_path, tmp_path):
    (tmp_path / "m").write_text("old")
    model = leafkey.load_model(model_path)
    with pytest.raises(TypeError):
        leafkey.save_model(replace(model, kept=[replace(model.kept[0], specimen=5)]), tmp_path / "m")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("method", ["shape", "fused"])
def test_the_built_in_models_are_current_small_and_hold_no_leaves(method):
    assert (len(built_in_model(method).species), built_in_model(method).kept) == (311, [])
    assert (BUILT_IN_FOLDER / f"{method}.leafkey").stat().st_size < 15e6
