import contextlib
import io
import json
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import leafkey
from leafkey.errors import ModelError
from leafkey.naming.descriptors.registry import DESCRIPTORS, describe
from leafkey.naming.methods import METHODS
from leafkey.reading.page_reader import READING_VERSION
from leafkey.reading.storage import from_bytes
from leafkey.training.model_file import built_in_model, built_in_path
from tests.leaves import PALMATE, SPECIES, LeafForm, drawn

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


@pytest.mark.parametrize("name", ["format-1", "format-1-fused", "format-2"])
def test_a_model_of_an_earlier_release_still_opens_whole(request, name):
    if "fused" in name:
        request.getfixturevalue("networks")
    model = leafkey.load_model(Path(__file__).parent / f"{name}.leafkey")
    assert (model.species, len(model.kept)) == (sorted(SPECIES), 8)
    assert leafkey.identify(LEAF, model=model).candidates[0].species == "Beta palmata"


def test_a_model_is_fitted_again_when_a_descriptor_has_changed(model_path, monkeypatch, cli, tmp_path):
    old = DESCRIPTORS["signature"]
    monkeypatch.setitem(
        DESCRIPTORS, "signature", replace(old, version=old.version + 1, compute=lambda one: old.compute(one)[::-1])
    )
    assert "fitted again" in cli("train", model_path, "-o", tmp_path / "new").err
    assert leafkey.identify(LEAF, model=leafkey.load_model(tmp_path / "new")).candidates[0].species == "Beta palmata"


def test_a_newer_model_is_refused_in_words(model_path, tmp_path, cli, save):
    path = rewritten(
        model_path, tmp_path / "m", lambda name, old: json.dumps({"format_version": 3}) if name == "model.json" else old
    )
    result = cli("identify", save(LEAF), "--model", path)
    assert result.status == 2
    assert "newer leafkey" in result.err


def test_a_model_without_any_one_of_its_parts_is_refused(model_path, tmp_path):
    names = [name for name in zipfile.ZipFile(model_path).namelist() if "/1" not in name and "/2" not in name]
    for missing in names:
        with pytest.raises(ModelError, match="damaged"):
            leafkey.load_model(
                rewritten(model_path, tmp_path / "m", lambda name, old, gone=missing: None if name == gone else old)
            )


def test_a_pickled_array_is_refused(model_path, tmp_path):
    np.save(tmp_path / "pickled.npy", np.array([{}], object))
    pickled = (tmp_path / "pickled.npy").read_bytes()
    with pytest.raises(ModelError, match="damaged"):
        leafkey.load_model(rewritten(model_path, tmp_path / "m", lambda name, old: pickled if "means" in name else old))


def test_random_damage_is_refused_or_harmless(model_path, tmp_path):
    rng, whole, means = (
        np.random.default_rng(0),
        model_path.read_bytes(),
        leafkey.load_model(model_path).classifier.parts["outline"].means,
    )
    for trial in range(200):
        damaged = bytearray(whole)
        # The index at the end of the archive has no checksum, so half the damage goes there.
        damaged[rng.integers(len(whole)) if trial % 2 else -rng.integers(1, 2500)] ^= int(rng.integers(1, 256))
        (tmp_path / "m").write_bytes(damaged[: rng.integers(len(whole))] if trial % 10 == 0 else damaged)
        with contextlib.suppress(ModelError):
            assert np.array_equal(leafkey.load_model(tmp_path / "m").classifier.parts["outline"].means, means)


def test_a_failed_save_leaves_the_old_file(model_path, tmp_path):
    shutil.copyfile(model_path, tmp_path / "m")
    model = leafkey.load_model(model_path)
    with pytest.raises(TypeError):
        leafkey.save_model(replace(model, kept=[replace(model.kept[0], reading=5)]), tmp_path / "m")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [model_path.read_bytes()]


@pytest.mark.parametrize("method", ["shape", "fused"])
def test_the_built_in_models_are_current_small_and_hold_no_leaves(method):
    assert (len(built_in_model(method).species), built_in_model(method).kept) == (687, [])
    assert built_in_path(method).stat().st_size < 15e6


def test_a_model_keeps_nothing_from_outside_its_leaves(tmp_path):
    for number, form in enumerate([PALMATE, PALMATE, LeafForm(), LeafForm()]):
        (folder := tmp_path / f"Species {number // 2}").mkdir(exist_ok=True)
        Image.fromarray(drawn(form, 400, 20 * number, background=(250, 130, 240))[0]).save(folder / f"{number}.png")
    leafkey.save_model(leafkey.train(tmp_path, "shape"), tmp_path / "m")
    for kept in leafkey.load_model(tmp_path / "m").kept:
        pixels = from_bytes(kept.reading).view.pixels.astype(int)
        assert (pixels[..., 2] - pixels[..., 1] > 60).mean() < 0.001
    assert str(tmp_path).encode() not in zipfile.ZipFile(tmp_path / "m").read("model.json")


def test_a_model_becomes_another_method_and_takes_more_species(model_path, cli, tmp_path, save):
    assert cli("train", model_path, "--method", "hu", "-o", tmp_path / "hu").status == 0
    assert leafkey.load_model(tmp_path / "hu").method == "hu"
    compound = LeafForm(leaflets=7, width=0.4)
    for number in range(3):
        save(drawn(compound, 400, 50 * number)[0], f"more/Delta pinnata/{number}.png")
    wider = leafkey.train(tmp_path / "more", extend=model_path)
    assert (wider.method, len(wider.kept)) == ("shape", 27)
    assert leafkey.identify(drawn(compound, 500, 200)[0], model=wider).candidates[0].species == "Delta pinnata"


def test_a_model_that_was_extended_in_place_is_still_leafkeys_own(model_path, species_folders, cli, tmp_path):
    own = shutil.copyfile(model_path, tmp_path / "m")
    assert cli("train", species_folders, "--extend", own, "-o", own, "--jobs", 1).status == 0
    assert len(leafkey.load_model(own).kept) == 24
    assert cli("train", species_folders, "--method", "hu", "-o", own, "--jobs", 1).status == 0


def test_an_image_that_was_moved_to_another_species_takes_its_new_label(model_path, species_folders, cli, tmp_path):
    folders = shutil.copytree(species_folders, tmp_path / "leaves")
    (folders / "Gamma lobata/0.png").rename(folders / "Beta palmata/moved.png")
    result = cli("train", folders, "--extend", model_path, "-o", tmp_path / "m", "--jobs", 1)
    assert "moved.png was Gamma lobata in the model, and is now Beta palmata" in result.err
    labels = [one.species for one in leafkey.load_model(tmp_path / "m").kept]
    assert (labels.count("Beta palmata"), labels.count("Gamma lobata"), len(labels)) == (7, 5, 24)


@pytest.mark.parametrize("degrees", [0, 30])
def test_a_model_is_not_scored_on_its_training_images_unawares(model_path, species_folders, cli, tmp_path, degrees):
    options = "--model", model_path, "--format", "json", "--jobs", 1, "--rotate", degrees
    folders = shutil.copytree(species_folders, tmp_path / "leaves")
    result = cli("evaluate", folders, *options)
    assert "was trained on these images" in result.err and "own training images" in result.records[0]["design"]
    Image.fromarray(LEAF).save(folders / "Beta palmata/new.png")
    result = cli("evaluate", folders, *options)
    assert "24 images are left out" in result.err
    assert (result.records[0]["images"], result.records[0]["training_images"]) == (1, 24)


@pytest.mark.parametrize("method", ["shape", "fused"])
def test_a_shareable_model_has_no_pixels_and_outlasts_a_new_reader(request, species_folders, cli, tmp_path, method):
    if method == "fused":
        request.getfixturevalue("networks")
    command = "train", species_folders, "--method", method, "--jobs", 1, "-o"
    assert "holds the pixels of 24 leaves" in cli(*command, tmp_path / "full").err
    assert "pixels" not in cli(*command, tmp_path / "shared", "--shareable").err
    with zipfile.ZipFile(tmp_path / "shared") as archive:
        stored = [np.load(io.BytesIO(archive.read(name))) for name in archive.namelist() if name.endswith(".npz")]
    assert len(stored) == 48 and not any(array.dtype == np.uint8 for one in stored for array in one.values())

    def from_another_reader(name, old):
        return old.replace(b'"reading": "', b'"reading": "other ') if name == "model.json" else old

    older = rewritten(tmp_path / "shared", tmp_path / "older", from_another_reader)
    answers = [
        leafkey.identify(LEAF, model=path).candidates for path in (tmp_path / "full", tmp_path / "shared", older)
    ]
    assert answers[0] == answers[1] == answers[2]
    assert cli("train", tmp_path / "shared", "--method", "hu", "-o", tmp_path / "hu", "--jobs", 1).status == 0
    assert leafkey.identify(LEAF, model=tmp_path / "hu").candidates[0].species == "Beta palmata"


# Each descriptor's version, and a weighted mean of its numbers for one drawn leaf.
FINGERPRINTS = {
    "quartile": (2, 1.132),
    "hu": (2, 6.763),
    "lobe_pairs": (1, 0.0),
    "polygon": (2, 0.427),
    "ends": (2, 0.1154),
    "margin": (2, 13.99),
    "signature": (1, 1.759),
    "margin_terms": (3, 0.3721),
    "teeth": (3, 1.441),
    "petiole": (1, 1.082),
    "coarse_outline": (1, 0.8624),
    "leaf_view": (1, 1.118),
    "resolution": (1, 5.588),
    "texture": (2, 0.2431),
    "traits": (5, 31.34),
    "halves": (2, 0.3317),
}


def fingerprint(values):
    return float(np.average(np.abs(np.nan_to_num(values)), weights=1 + np.arange(len(values)) % 7))


def test_no_descriptor_changes_without_its_version(networks):
    (reading,) = leafkey.read(drawn(LeafForm(teeth=12, bend=0.01), 500, 30)[0])
    found = {
        name: (DESCRIPTORS[name].version, fingerprint(own)) for name, own in describe(reading, DESCRIPTORS).items()
    }
    assert READING_VERSION == 12
    assert found == {name: (version, pytest.approx(mean, rel=0.01)) for name, (version, mean) in FINGERPRINTS.items()}
