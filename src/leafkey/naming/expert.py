"""A second opinion from a language-image model of the user's choice, and the rule that joins it to leafkey's own."""

import hashlib
import os
import threading
from collections.abc import Sequence
from functools import cache
from typing import Protocol

import numpy as np

from leafkey.arrays import Floats, Pixels, softmax
from leafkey.disk_cache import DiskCache, cache_folder
from leafkey.errors import WeightsError
from leafkey.networks.open_clip_model import HUB_PREFIX, OpenClipModel
from leafkey.species.table import lookup

_CACHE_BYTES = 4 * 2**30
_TEXT_BATCH = 16
_LOADING = threading.Lock()
# The prior odds that an opinion is informed. At higher odds, a random expert costs a point of accuracy.
_TRUST_ODDS = 0.1
# However few the species, a sure expert multiplies the odds of its choice by one more than this.
_LEAST_FACTOR = 5.0
# An unsure expert's scores mostly show which names it favours. Their weight rises from this to 1 with its confidence.
_UNSURE_WEIGHT = 0.3
# Both models see the same photo and share some errors, so their product alone is too sure.
_TEMPERING = 0.92


class Encoder(Protocol):
    """Embeds texts and pictures in one space."""

    identity: str
    """Differs between any two sets of weights."""
    scale: float
    """The factor that turns a cosine into a logit."""

    def of_texts(self, texts: Sequence[str]) -> Floats: ...

    def of_picture(self, pixels: Pixels) -> Floats: ...


class Expert:
    """Scores a photo against the names of species. Threads may share one."""

    def __init__(self, name: str, encoder: Encoder) -> None:
        self.name = name
        self._encoder = encoder
        self._lock = threading.Lock()
        self._vectors: dict[str, Floats] = {}

    def opinion(self, pixels: Pixels, species: Sequence[str]) -> Floats:
        """The expert's log-probability of each species. The opinions on photos of one tree can be averaged."""
        with self._lock:
            picture = self._checked(self._encoder.of_picture(pixels))
            names = self._name_vectors(species, len(picture))
        return _normalised(self._encoder.scale * (names @ picture).astype(float))

    def prepare(self, species: Sequence[str]) -> None:
        """Embed the names now, so that the first photo does not wait for it."""
        self.opinion(np.zeros((32, 32, 3), np.uint8), species)

    def _name_vectors(self, species: Sequence[str], width: int) -> Floats:
        """For each species, the mean direction of its prompts."""
        if new := {name: prompts(name) for name in species if name not in self._vectors}:
            texts = self._embedded(list(dict.fromkeys(text for own in new.values() for text in own)), width)
            self._vectors |= {name: _unit(np.mean([texts[text] for text in own], axis=0)) for name, own in new.items()}
        return np.array([self._vectors[name] for name in species])

    def _embedded(self, texts: list[str], width: int) -> dict[str, Floats]:
        def key(text: str) -> str:
            return "expert " + hashlib.sha256(repr((self._encoder.identity, text)).encode()).hexdigest()

        disk, vectors = DiskCache(cache_folder() / "expert", size_limit=_CACHE_BYTES), {}
        try:
            for text in texts:
                stored = disk.get(key(text)) or b""
                if len(stored) == 4 * width and np.isfinite(vector := np.frombuffer(stored, "<f4")).all():
                    vectors[text] = vector
            missing = [text for text in texts if text not in vectors]
            # Each batch is stored at once, so that an interrupted run loses little.
            for start in range(0, len(missing), _TEXT_BATCH):
                batch = missing[start : start + _TEXT_BATCH]
                for text, vector in zip(batch, self._checked(self._encoder.of_texts(batch)), strict=True):
                    vectors[text] = vector
                    disk.set(key(text), vector.tobytes())
        finally:
            disk.close()
        return vectors

    def _checked(self, vectors: Floats) -> Floats:
        if not np.isfinite(vectors).all():
            raise WeightsError(f"the expert {self.name} gives numbers that are not finite; its weights may be damaged")
        return _unit(vectors).astype("<f4")


def load_expert(name: str | os.PathLike[str]) -> Expert:
    """An OpenCLIP model, by its name on the hub or its folder. Each is loaded once."""
    with _LOADING:
        return _loaded(os.fspath(name))


@cache
def _loaded(name: str) -> Expert:
    return Expert(name.removeprefix(HUB_PREFIX), OpenClipModel(name))


def prompts(species: str) -> list[str]:
    """The texts that stand for a species. A name that the table lacks is used as it is."""
    entry = lookup(species)
    name = entry.name.replace("_", " ")
    if not entry.common_name:
        return [f"a photo of {name}.", f"a photo of {name} leaves."]
    return [f"a photo of {name} with common name {entry.common_name}.", f"a photo of {entry.common_name} leaves."]


def with_opinion(log_probabilities: Floats, opinion: Floats) -> Floats:
    """Join leafkey's log-probabilities with an expert's opinion, and return normalised log-probabilities.

    This is Bayes' rule for an expert that is either informed or mere noise. So the expert can raise a species'
    odds by a bounded factor: it decides among plausible species, and cannot impose an implausible one.
    """
    factor = max(_TRUST_ODDS * opinion.shape[-1], _LEAST_FACTOR)
    confidence = softmax(opinion).max(axis=-1, keepdims=True)
    weight = _UNSURE_WEIGHT + (1 - _UNSURE_WEIGHT) * confidence
    support = np.log1p(factor * softmax(weight * opinion))
    return _normalised(_TEMPERING * (log_probabilities + support))


def _normalised(logits: Floats) -> Floats:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12))
