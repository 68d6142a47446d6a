import json
import os
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest

from leafkey.arrays import softmax
from leafkey.disk_cache import DiskCache
from leafkey.errors import LeafkeyError, SettingError, WeightsError
from leafkey.imaging.photo import read_photo
from leafkey.naming.expert import Expert, load_expert, prompts, with_opinion
from leafkey.networks import open_clip_model
from leafkey.networks.open_clip_model import model_folder
from scripts.lists import listed

SPECIES = ["Quercus alba", "Acer rubrum", "my_own_shrub"]
PIXELS = np.zeros((40, 60, 3), np.uint8)
REAL_MODEL = "timm/ViT-B-16-SigLIP2"


class StandIn:
    """Sees the first prompt of one species in every picture."""

    scale = 10.0

    def __init__(self, sees, identity="a"):
        self.sees, self.identity, self.embedded = sees, identity, []

    def vector(self, text):
        return np.random.default_rng(zlib.crc32(text.encode())).normal(size=64)

    def of_texts(self, texts):
        self.embedded += texts
        return np.array([self.vector(text) for text in texts])

    def of_picture(self, pixels):
        return self.vector(prompts(self.sees)[0])


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LEAFKEY_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize("name", SPECIES)
def test_opinion_favours_the_species_seen(name):
    opinion = Expert("x", StandIn(name)).opinion(PIXELS, SPECIES)
    assert SPECIES[opinion.argmax()] == name
    assert np.exp(opinion).sum() == pytest.approx(1)


def test_prompts_have_both_names_or_the_users_own():
    assert "Quercus alba with common name white oak" in prompts("Quercus alba")[0]
    assert all("my own shrub" in text for text in prompts("my_own_shrub"))


def test_names_are_embedded_once_for_each_set_of_weights():
    first, again, other = StandIn(SPECIES[0]), StandIn(SPECIES[0]), StandIn(SPECIES[0], "b")
    expert = Expert("x", first)
    with ThreadPoolExecutor(4) as pool:
        opinions = list(pool.map(lambda _: expert.opinion(PIXELS, SPECIES), range(4)))
    assert len(first.embedded) == len(set(first.embedded))
    assert np.array_equal(Expert("x", again).opinion(PIXELS, SPECIES), opinions[0])
    assert not again.embedded
    Expert("x", again).prepare([*SPECIES, "Ginkgo biloba"])
    assert again.embedded == prompts("Ginkgo biloba")
    Expert("x", other).prepare(SPECIES)
    assert other.embedded == first.embedded


def test_damaged_cache_entries_are_made_again(cache):
    before = Expert("x", StandIn(SPECIES[0])).opinion(PIXELS, SPECIES)
    disk = DiskCache(cache / "expert")
    for key, damage in zip(disk.keys(), (b"short", b"\xff" * 256), strict=False):
        disk.set(key, damage)
    disk.close()
    encoder = StandIn(SPECIES[0])
    assert np.array_equal(Expert("x", encoder).opinion(PIXELS, SPECIES), before)
    assert len(encoder.embedded) == 2


def test_cache_that_cannot_be_written_is_not_needed(cache):
    cache.write_text("a file")
    assert Expert("x", StandIn(SPECIES[1])).opinion(PIXELS, SPECIES).argmax() == 1


def test_broken_weights_are_an_error():
    encoder = StandIn(SPECIES[0])
    encoder.of_picture = lambda pixels: np.full(64, np.nan)
    with pytest.raises(WeightsError, match="damaged"):
        Expert("x", encoder).opinion(PIXELS, SPECIES)


@pytest.fixture(scope="module")
def own():
    """Calibrated log-probabilities among 687 species, right about half the time, and the true species."""
    rng = np.random.default_rng(0)
    logits = -2.1 * np.log(rng.permuted(np.tile(np.arange(1, 688), (4000, 1)), axis=1) + 0.4)
    return np.log(softmax(logits)), (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)


def naming(named, sure):
    return np.log(np.where(np.eye(687, dtype=bool)[named], sure, (1 - sure) / 686))


def accuracy(log_probabilities, truth):
    return (log_probabilities.argmax(axis=1) == truth).mean()


def test_good_expert_is_followed(own):
    log_probabilities, truth = own
    rng = np.random.default_rng(1)
    named = np.where(rng.random(len(truth)) < 0.85, truth, rng.integers(687, size=len(truth)))
    assert accuracy(log_probabilities, truth) < 0.6
    assert accuracy(with_opinion(log_probabilities, naming(named, 0.85)), truth) >= 0.82


@pytest.mark.parametrize("spread", [1, 3, 10, None])
def test_random_expert_costs_under_a_point(own, spread):
    log_probabilities, truth = own
    rng = np.random.default_rng(2)
    confident = naming(rng.integers(687, size=len(truth)), 0.99)
    opinions = spread * rng.normal(size=confident.shape) if spread else confident
    assert accuracy(with_opinion(log_probabilities, opinions), truth) > accuracy(log_probabilities, truth) - 0.01


def test_joining_keeps_what_it_should(own):
    one = own[0][0]
    undecided = with_opinion(one, np.full(687, -3.0))
    assert np.array_equal(undecided.argsort(), one.argsort())
    assert undecided.max() <= one.max()
    opinion = naming(5, 0.9)
    assert with_opinion(one, opinion + 1000) == pytest.approx(with_opinion(one, opinion))
    excluded = with_opinion(np.array([np.log(0.5), np.log(0.5), -np.inf]), np.array([0, -1e4, 1e4]))
    assert np.exp(excluded) == pytest.approx([0.5, 0.5, 0], abs=1e-6)
    assert with_opinion(np.zeros(1), np.zeros(1)) == pytest.approx([0])


def test_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(SettingError, match=r"leafkey\[expert\]"):
        load_expert("nobody/nothing")


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A hub with the files in `files`, which notes each download."""
    state = SimpleNamespace(files=[], downloaded=[])

    def download(repository, file):
        state.downloaded.append(file)
        return str(tmp_path / file)

    def cached(repository, file):
        return str(tmp_path / file) if file in state.downloaded else None

    monkeypatch.delenv("LEAFKEY_OFFLINE")
    monkeypatch.setattr(huggingface_hub, "list_repo_files", lambda repository: state.files)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", cached)
    return state


def test_only_the_needed_files_are_downloaded_and_only_once(hub, tmp_path, monkeypatch):
    needed = ["open_clip_config.json", "tokenizer.json", "open_clip_model.safetensors"]
    hub.files = ["open_clip_pytorch_model.bin", "model.py", *needed]
    assert model_folder("hf-hub:some/model") == tmp_path
    monkeypatch.setenv("LEAFKEY_OFFLINE", "1")
    assert model_folder("some/model") == tmp_path
    assert hub.downloaded == needed


def test_hub_failures_are_explained(hub, monkeypatch):
    hub.files = ["config.json", "model.safetensors"]
    with pytest.raises(WeightsError, match="not in OpenCLIP's format"):
        model_folder("some/model")
    monkeypatch.setattr(huggingface_hub, "list_repo_files", lambda repository: 1 / 0)
    with pytest.raises(WeightsError, match="check its name"):
        model_folder("some/model")
    monkeypatch.setenv("LEAFKEY_OFFLINE", "1")
    with pytest.raises(WeightsError, match="LEAFKEY_OFFLINE"):
        model_folder("some/model")
    assert not hub.downloaded


@pytest.mark.parametrize("name", ["", "bioclip", "hf-hub:", "./no/such/folder", "~nobody-here/x", "x" * 5000, "a\0b"])
def test_bad_names_are_refused(name):
    with pytest.raises(SettingError, match="neither a folder"):
        model_folder(name)


def test_folder_must_hold_a_model(tmp_path):
    with pytest.raises(WeightsError, match="holds no open_clip_config"):
        model_folder(str(tmp_path))


@pytest.mark.parametrize(
    ("text", "other"),
    [
        ({"tokenizer_kwargs": {"trust_remote_code": True}}, None),
        ({"hf_tokenizer_name": "some/model"}, "tokenizer_config.json"),
        ({"hf_model_name": "."}, "config.json"),
    ],
)
def test_model_with_its_own_code_is_refused(tmp_path, monkeypatch, text, other):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(open_clip_model, "import_module", lambda name: None)
    monkeypatch.setattr(open_clip_model, "_device_and_dtype", lambda torch: ("cpu", None))
    (tmp_path / "open_clip_config.json").write_text(json.dumps({"model_cfg": {"text_cfg": text}}))
    if other:
        (tmp_path / other).write_text(json.dumps({"auto_map": {"AutoModel": "own.Model"}}))
    with pytest.raises(WeightsError, match="publisher's code"):
        load_expert(tmp_path)


@pytest.fixture
def tiny(tmp_path):
    """Writes an untrained model of BioCLIP's architecture, and returns its folder."""
    open_clip, torch = pytest.importorskip("open_clip"), pytest.importorskip("torch")
    settings = {
        "embed_dim": 16,
        "vision_cfg": {"image_size": 32, "layers": 1, "width": 64, "patch_size": 16},
        "text_cfg": {"width": 16, "heads": 2, "layers": 1},
    }
    (folder := tmp_path / "model").mkdir()
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": settings}))
    torch.save(open_clip.CLIP(**settings).state_dict(), folder / "open_clip_pytorch_model.bin")
    return folder


def test_folder_is_loaded_once(tiny):
    assert load_expert(tiny) is load_expert(str(tiny))
    assert np.exp(load_expert(tiny).opinion(PIXELS, SPECIES)).sum() == pytest.approx(1)


class MakesFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_bad_weights_are_refused(tiny):
    weights = tiny / "open_clip_pytorch_model.bin"
    sys.modules["torch"].save(MakesFolder(tiny / "ran"), weights)
    with pytest.raises(WeightsError, match="other than tensors"):
        load_expert(tiny)
    assert not (tiny / "ran").exists()
    weights.unlink()
    with pytest.raises(WeightsError, match="cannot be loaded"):
        load_expert(tiny)


@pytest.mark.timeout(600)
def test_real_model_tells_genera_apart(data):
    pytest.importorskip("open_clip")
    try:
        model_folder(REAL_MODEL)
    except LeafkeyError:
        pytest.skip(f"use {REAL_MODEL} once to test with it")
    expert, species = load_expert(f"hf-hub:{REAL_MODEL}"), ["Ginkgo biloba", "Quercus robur", "Acer platanoides"]
    examples = listed(data, "wild")
    for name in species:
        photo = next(one for one in examples if one.species == name and one.view == "outdoors")
        assert species[expert.opinion(read_photo(photo.path).view.picture(900), species).argmax()] == name
    assert expert.name == REAL_MODEL
