import shutil
import subprocess
import sys

import diskcache
import numpy as np
import pytest
from PIL import Image
from scipy.special import softmax
from sklearn.base import clone
from sklearn.model_selection import cross_validate
from sklearn.utils import estimator_checks

import leafkey
from leafkey.disk_cache import DiskCache
from leafkey.estimator import blocks_of
from leafkey.naming.calibration import HeldOut, calibrate, calibration_error
from leafkey.naming.methods import METHODS
from leafkey.papers.cerutti.classifiers import EllipsoidClassifier, FuzzyMarginClassifier
from leafkey.papers.hamid import NearestNeighbour
from leafkey.training import extraction
from leafkey.training.metrics import Evaluation, Trial
from leafkey.training.splits import k_folds, linked, source_folds
from tests.leaves import field_label


def test_nearest_neighbour_uses_city_block_distance_on_the_training_range():
    classifier = NearestNeighbour().fit(np.array([[0, 0], [1, 1000]]), np.array(["a", "b"]))
    assert classifier.decision_function(np.array([[0.2, 300], [3, 0]])) == pytest.approx(
        -np.array([[0.5, 1.5], [3, 3]])
    )


def test_ellipsoid_distance_is_zero_inside_and_the_lobe_count_comes_first():
    def blocks(rows):
        return blocks_of(
            [{"lobe_pairs": [pairs], "form": [form]} for pairs, form in rows], {"lobe_pairs": 1, "form": 1}
        )

    X = blocks([[0, -1], [0, 0], [0, 1], [1, 9], [1, 10], [1, 11]])
    classifier = EllipsoidClassifier(("form",)).fit(X, np.repeat(["simple", "lobed"], 3))
    assert classifier.decision_function(blocks([[0, 0.5]]))[0, 1] == 0
    assert classifier.predict(blocks([[0, 10.0], [1, 0.0]])).tolist() == ["simple", "lobed"]


def test_fuzzy_clusters_work_out_which_allowed_term_fits_each_leaf():
    rng = np.random.default_rng(0)
    X = rng.normal(np.repeat([0, 10, 0, 10], [5, 5, 20, 20]), 0.5)[:, None]
    allowed = np.array([[True, False]] * 5 + [[False, True]] * 5 + [[True, True]] * 40)
    classifier = FuzzyMarginClassifier(terms=["entire", "serrate"]).fit(X, allowed)
    assert (classifier.means_ * classifier.spread_ + classifier.centre_).ravel() == pytest.approx([0, 10], abs=0.3)


def test_folds_keep_groups_and_copies_whole():
    groups = linked([f"tree {n // 3}" for n in range(30)], ["same" if n in (0, 29) else "" for n in range(30)])
    splits = k_folds(np.repeat(["a", "b"], 15), groups, 3, seed=0)
    assert groups[1] == groups[28]
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(30))
    assert all(not set(groups[train]) & set(groups[test]) for train, test in splits)


def test_a_source_is_tested_only_on_species_that_others_have():
    splits = source_folds(np.array(list("abcab")), np.array(list("xxxyy")), np.arange(5))
    assert [(train.tolist(), test.tolist()) for train, test in splits] == [([3, 4], [0, 1]), ([0, 1, 2], [3, 4])]


def test_calibration_finds_the_true_temperature_and_keeps_its_promise():
    rng = np.random.default_rng(0)
    species = [f"Genus{n // 2} species{n}" for n in range(20)]
    logits = rng.normal(0, 4, (6000, 20))
    logits -= logits.max(axis=1, keepdims=True) + 10
    truth = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    calibration = calibrate(HeldOut(7 * logits[:3000], truth[:3000], truth[:3000], np.ones(3000), ""), species)
    assert calibration.temperature == pytest.approx(7, rel=0.1)
    scores, truth = 7 * logits[3000:], truth[3000:]
    probabilities = calibration.probabilities(calibration.logits(scores))
    right = scores.argmax(axis=1) == truth
    assert (
        calibration_error(probabilities.max(axis=1), right)
        < 0.04
        < 0.15
        < calibration_error(softmax(scores, axis=1).max(axis=1), right)
    )
    named = np.array(
        [calibration.verdict(p, s.max(), species)[0] == "species" for p, s in zip(probabilities, scores, strict=True)]
    )
    assert right[named].mean() > 0.9
    assert named.mean() > 0.2


def test_a_wrong_margin_is_shared_among_the_allowed_terms():
    allowed = np.array([[True, True, False]] * 3)
    scores = np.array([[0, 1, -1], [0, -1, 1], [-np.inf] * 3])
    examples = [leafkey.Example(None, "a")] * 3
    evaluation = Evaluation(
        "", "margin", "", examples, np.array(list("xyz")), allowed, [Trial.of(np.arange(3), scores)]
    )
    assert evaluation.confusion.tolist() == [[0, 0, 0.5], [0, 1, 0.5], [0, 0, 0]]
    assert [evaluation.summary()[key] for key in ("images", "failed", "top1", "top2")] == pytest.approx(
        [3, 1, 1 / 3, 2 / 3]
    )


@pytest.mark.parametrize("method", ["shape", "botanical", "quartile+hu"])
def test_each_method_tells_drawn_species_apart_though_turned(cli, species_folders, method):
    result = cli(
        "evaluate", species_folders, "--method", method, "--folds", 3, "--rotate", 135, "--format", "json", "--jobs", 1
    )
    assert (result.status, result.records[0]["images"]) == (0, 24)
    assert result.records[0]["top1"] >= (1 if method == "shape" else 0.75)


def test_bad_images_count_as_wrong_and_rare_species_are_named(cli, species_folders, tmp_path):
    data = shutil.copytree(species_folders, tmp_path / "data")
    (data / "Beta palmata/broken.jpg").write_text("x")
    (data / "Rara avis").mkdir()
    shutil.move(data / "Gamma lobata/0.png", data / "Rara avis")
    result = cli(
        "evaluate",
        data,
        "--method",
        "shape",
        "--runs",
        2,
        "--format",
        "json",
        "--report",
        tmp_path / "r.html",
        "--jobs",
        1,
    )
    assert result.status == 1
    assert [result.records[0][key] for key in ("images", "failed", "top1")] == pytest.approx([24, 1, 23 / 24])
    assert result.records[0]["per_species"]["Beta palmata"] == {"images": 7, "top1": pytest.approx(6 / 7)}
    assert "broken.jpg: not an image" in result.err
    assert "Rara avis is left out" in result.err
    assert "Confusion matrix" in (tmp_path / "r.html").read_text()


def table(path, examples, source=lambda one: ""):
    path.write_text("path,species,source\n" + "".join(f"{one.path},{one.species},{source(one)}\n" for one in examples))
    return path


def test_test_data_is_kept_out_of_training(cli, species_folders, tmp_path):
    test = table(tmp_path / "test.csv", leafkey.read_dataset(species_folders)[::3])
    result = cli("evaluate", species_folders, "--test", test, "--method", "shape", "--jobs", 1)
    assert "8 training images are left out" in result.err
    assert "8 images, 0 failed" in result.out


def test_sources_are_left_out_for_evaluation_and_for_calibration(cli, species_folders, tmp_path):
    data = table(tmp_path / "data.csv", leafkey.read_dataset(species_folders), lambda one: "xy"[int(one.path.stem) % 2])
    summary = cli("evaluate", data, "--leave-source-out", "--method", "shape", "--format", "json", "--jobs", 1).records[
        0
    ]
    assert summary["per_source"] == {source: {"images": 12, "top1": 1} for source in "xy"}
    assert "each source left out" in cli("train", data, "-o", tmp_path / "m", "--method", "shape", "--jobs", 1).err
    assert cli("evaluate", species_folders, "--leave-source-out", "--method", "shape").status == 2


def test_margins_with_a_users_own_terms(cli, species_folders, tmp_path):
    (tmp_path / "terms.csv").write_text(
        "species,margins\nAlpha serrata,serrate\nAlpha integra,entire\nGamma lobata,lobate|sinuate\n"
    )
    options = ("--target", "margin", "--terms", tmp_path / "terms.csv", "--folds", 3, "--format", "json", "--jobs", 1)
    result = cli("evaluate", species_folders, "--method", "botanical", *options)
    assert "Beta palmata is left out" in result.err
    assert [result.records[0][key] for key in ("images", "top1", "commonest_term_top1")] == pytest.approx(
        [18, 1, 1 / 3]
    )
    # Other methods learn nothing from the table, so a term that `measure` would not give counts as wrong.
    assert cli("evaluate", species_folders, "--method", "shape", *options).records[0]["top1"] == 1
    (tmp_path / "terms.csv").write_text("species,margins\nAlpha serrata,spiny\nAlpha integra,entire\n")
    assert cli("evaluate", species_folders, "--method", "shape", *options).records[0]["top1"] == 0.5


def test_descriptors_are_cached_by_content(species_folders, tmp_path, monkeypatch):
    path = species_folders / "Beta palmata/0.png"
    (first,) = extraction.extract([path], ["signature"])
    monkeypatch.setattr(extraction, "read_photo", None)
    (again,) = extraction.extract([shutil.copyfile(path, tmp_path / "renamed.png")], ["signature"])
    assert np.array_equal(first.vectors["signature"], again.vectors["signature"])


def test_a_data_set_may_be_named_by_a_string(species_folders):
    assert leafkey.read_dataset(str(species_folders)) == leafkey.read_dataset(species_folders)


def test_a_method_is_a_scikit_learn_pipeline(species_folders):
    examples = leafkey.read_dataset(species_folders)[6:18]
    scores = cross_validate(
        leafkey.pipeline("shape"), [one.path for one in examples], [one.species for one in examples], cv=2
    )
    assert scores["test_score"].tolist() == [1, 1]


@pytest.mark.parametrize("method", METHODS)
def test_estimators_keep_scikit_learns_conventions(method):
    for estimator in (*leafkey.pipeline(method), METHODS[method].classifier()):
        assert clone(estimator).get_params() == estimator.get_params()
        for check in ("no_attributes_set_in_init", "get_params_invariance", "set_params"):
            getattr(estimator_checks, f"check_{check}")(type(estimator).__name__, estimator)


def test_a_pipeline_takes_readings_and_gives_probabilities(species_folders):
    examples = leafkey.read_dataset(species_folders)[6:18]
    readings, names = [leafkey.read(one.path)[0] for one in examples], [one.species for one in examples]
    fitted = leafkey.pipeline("shape").fit(readings, names)
    probabilities = fitted.predict_proba(readings)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert fitted.classes_[probabilities.argmax(axis=1)].tolist() == names


def test_a_damaged_cache_is_made_again(species_folders, tmp_path, monkeypatch):
    (tmp_path / "cache.db").write_bytes(b"not a database" * 100)
    monkeypatch.setenv("LEAFKEY_CACHE", str(tmp_path))
    (found,) = extraction.extract([species_folders / "Beta palmata/0.png"], ["signature"])
    assert (found.error, list(found.vectors)) == ("", ["signature"])


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_a_cache_never_unpickles_what_it_finds(tmp_path):
    with diskcache.Cache(tmp_path / "cache") as planted:
        planted["key"] = planted[Touches(tmp_path / "touched")] = Touches(tmp_path / "touched")
    cache = DiskCache(tmp_path / "cache")
    assert (cache.get("key"), cache.keys(), (tmp_path / "touched").exists()) == (None, ["key"], False)


def test_a_script_whose_workers_cannot_start_is_told_why(species_folders, tmp_path):
    (tmp_path / "script.py").write_text(f"import leafkey\nleafkey.train({str(species_folders)!r}, 'hu', jobs=2)")
    result = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True, check=False)
    assert "workers cannot start" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize("method", ["shape", "fused"])
def test_a_field_label_is_named_and_left_out_of_training(request, cli, species_folders, tmp_path, method):
    if method == "fused":
        request.getfixturevalue("networks")
    data = shutil.copytree(species_folders, tmp_path / "data")
    Image.fromarray(field_label()).save(data / "Beta palmata/label.png")
    result = cli("train", data, "-o", tmp_path / "m", "--method", method, "--jobs", 1)
    assert "label.png: the picture shows no leaf" in result.err
    assert len(leafkey.load_model(tmp_path / "m").kept) == 24
