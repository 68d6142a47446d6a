"""Labelled images together with their descriptors."""

import hashlib
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from leafkey.arrays import Indices, Mask
from leafkey.naming.descriptors.registry import WHOLE_VIEW
from leafkey.naming.model import KeptImage
from leafkey.reading.storage import has_pixels
from leafkey.training.dataset import Example, with_one_spelling
from leafkey.training.extraction import Extracted, Progress, Vectors, extract, no_progress
from leafkey.training.splits import linked

MIN_LEAVES = 2


@dataclass(frozen=True)
class Reporter:
    """Where long jobs send their progress and messages."""

    progress: Progress = no_progress
    warn: Callable[[str], None] = lambda message: None
    failed: Callable[[Path], None] = lambda path: None


SILENT = Reporter()
WARNINGS = Reporter(warn=lambda message: warnings.warn(message, stacklevel=2))


@dataclass(frozen=True)
class Corpus:
    examples: Sequence[Example]
    extracted: Sequence[Extracted]

    @classmethod
    def read(
        cls,
        examples: Sequence[Example],
        names: Sequence[str],
        jobs: int,
        reporter: Reporter = SILENT,
        degrees: float = 0,
    ) -> "Corpus":
        extracted = extract(
            [Path(one.path) for one in examples], names, jobs=jobs, degrees=degrees, progress=reporter.progress
        )
        for example, one in zip(examples, extracted, strict=True):
            if one.error:
                reporter.warn(f"{example.path}: {one.error}")
                reporter.failed(example.path)
        return cls(examples, extracted)

    @classmethod
    def of_kept(
        cls, kept: Sequence[KeptImage], names: Sequence[str], jobs: int = 1, reporter: Reporter = SILENT
    ) -> "Corpus":
        """The corpus of a model's kept images. Missing descriptors are recomputed from the stored leaves."""
        needed = set(names) - {WHOLE_VIEW}
        stale = [one.reading for one in kept if one.reading and not needed <= one.vectors.keys()]
        fresh = dict(
            zip(
                stale,
                extract(stale, sorted(needed), jobs=jobs, progress=reporter.progress) if stale else (),
                strict=True,
            )
        )
        extracted = []
        for one in kept:
            vectors = dict(one.vectors) | (fresh[one.reading].vectors if one.reading in fresh else {})
            if one.reading in fresh and "leaf_view" in one.vectors and not has_pixels(one.reading):
                vectors |= {name: one.vectors[name] for name in ("leaf_view", "texture") if name in one.vectors}
            digest = hashlib.sha256(one.reading or b"".join(map(bytes, vectors.values()))).hexdigest()
            usable = needed <= vectors.keys() or WHOLE_VIEW in vectors.keys() & set(names)
            extracted.append(
                Extracted(vectors, one.reading, digest, "" if usable else "it has nothing for this method")
            )
        if unusable := sum(bool(one.error) for one in extracted):
            reporter.warn(f"{unusable} of the model's photos are kept only as features that this method cannot use")
        return cls([Example(Path(), one.species, one.group, one.source) for one in kept], extracted)

    @property
    def kept(self) -> list[KeptImage]:
        return [
            KeptImage(one.species, one.group, one.source, got.reading, got.vectors)
            for one, got in zip(self.examples, self.extracted, strict=True)
            if got.reading or got.vectors
        ]

    @property
    def vectors(self) -> list[Vectors]:
        return [{} if one.error else one.vectors for one in self.extracted]

    @cached_property
    def species(self) -> Indices:
        return np.array([one.species for one in self.examples])

    @cached_property
    def sources(self) -> Indices:
        return np.array([one.source for one in self.examples])

    @cached_property
    def usable(self) -> Mask:
        return np.array([not one.error for one in self.extracted], bool)

    @cached_property
    def groups(self) -> Indices:
        """A group number for each image. Copies of one file share a group too."""
        return linked([one.group for one in self.examples], [one.digest for one in self.extracted])

    def __add__(self, other: "Corpus") -> "Corpus":
        return Corpus(with_one_spelling([*self.examples, *other.examples]), [*self.extracted, *other.extracted])

    def select(self, rows: Mask) -> "Corpus":
        chosen = np.flatnonzero(rows).tolist()
        return Corpus([self.examples[row] for row in chosen], [self.extracted[row] for row in chosen])

    def without_rare_species(self, reporter: Reporter) -> "Corpus":
        counts = {name: int((self.usable & (self.species == name)).sum()) for name in np.unique(self.species)}
        rare = [name for name, count in counts.items() if count < MIN_LEAVES]
        for name in rare:
            reporter.warn(f"{name} is left out: it has {counts[name]} usable images and needs at least {MIN_LEAVES}")
        return self.select(~np.isin(self.species, rare))
