"""Labelled images together with their descriptors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leafkey.arrays import Indices, Mask
from leafkey.training.dataset import Example
from leafkey.training.extraction import Extracted, Progress, extract, no_progress
from leafkey.training.splits import linked

MIN_LEAVES = 2


@dataclass(frozen=True)
class Reporter:
    """Where long jobs send their progress and messages."""

    progress: Progress = no_progress
    warn: Callable[[str], None] = lambda message: None


SILENT = Reporter()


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
            [one.path for one in examples], names, jobs=jobs, degrees=degrees, progress=reporter.progress
        )
        for example, one in zip(examples, extracted, strict=True):
            if one.error:
                reporter.warn(f"{example.path}: {one.error}")
        return cls(examples, extracted)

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
        """Copies of one image are a group too."""
        return linked([one.group for one in self.examples], [one.digest for one in self.extracted])

    def select(self, rows: Mask) -> "Corpus":
        chosen = np.flatnonzero(rows).tolist()
        return Corpus([self.examples[row] for row in chosen], [self.extracted[row] for row in chosen])

    def without_rare_species(self, reporter: Reporter) -> "Corpus":
        counts = {name: int((self.usable & (self.species == name)).sum()) for name in np.unique(self.species)}
        rare = [name for name, count in counts.items() if count < MIN_LEAVES]
        for name in rare:
            reporter.warn(f"{name} is left out: it has {counts[name]} usable images and needs at least {MIN_LEAVES}")
        return self.select(~np.isin(self.species, rare))
