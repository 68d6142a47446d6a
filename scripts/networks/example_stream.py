"""A seeded stream of training examples. Each is used a few times, since making one costs more than a training pass."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import get_context
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

TrainingExample: TypeAlias = dict[str, NDArray[Any]]
"""A network's input and targets, by name."""
ExampleGenerator: TypeAlias = Callable[[np.random.Generator], TrainingExample]

STEPS_PER_ROUND = 50
# A rare degenerate shape must not stop training, but a generator that always fails must.
_ATTEMPTS = 5
_forked_stream: "ExampleStream"


@dataclass(frozen=True)
class ExampleKind:
    """Examples of one shape, which can share a batch."""

    batch_size: int
    new_per_round: int


@dataclass(frozen=True)
class ExampleStream:
    """What a step trains on depends only on the seed and the step's number, whatever the number of workers."""

    new_generators: Callable[[], Sequence[ExampleGenerator]]
    """Makes a generator for each kind. They may keep state, since each round starts with new ones."""
    kinds: Sequence[ExampleKind]
    schedule: Sequence[int]
    """The kinds that successive steps cycle through."""
    rounds_kept: int
    """A batch is drawn from the examples of this many recent rounds."""
    seed: int

    def examples_of(self, round_number: int) -> list[list[TrainingExample]]:
        rng, generators = np.random.default_rng([self.seed, 0, round_number]), self.new_generators()
        examples: list[list[TrainingExample]] = [[] for _ in self.kinds]
        for kind in rng.permutation([n for n, one in enumerate(self.kinds) for _ in range(one.new_per_round)]):
            examples[kind].append(_generated(generators[kind], rng))
        return examples

    def batches(self, first_step: int, workers: int) -> Iterator[TrainingExample]:
        """Stacked examples for each step from `first_step`, which is a multiple of `STEPS_PER_ROUND`."""
        first_round = max(first_step // STEPS_PER_ROUND - self.rounds_kept + 1, 0)
        recent: deque[list[list[TrainingExample]]] = deque(maxlen=self.rounds_kept)
        for number, examples in enumerate(self._rounds(first_round, workers), first_round):
            recent.append(examples)
            pools = [[one for kept in recent for one in kept[kind]] for kind in range(len(self.kinds))]
            for step in range(max(number * STEPS_PER_ROUND, first_step), (number + 1) * STEPS_PER_ROUND):
                kind, rng = self.schedule[step % len(self.schedule)], np.random.default_rng([self.seed, 1, step])
                chosen = [pools[kind][n] for n in rng.integers(len(pools[kind]), size=self.kinds[kind].batch_size)]
                yield {key: np.stack([one[key] for one in chosen]) for key in chosen[0]}

    def _rounds(self, number: int, workers: int) -> Iterator[list[list[TrainingExample]]]:
        while not workers:
            yield self.examples_of(number)
            number += 1
        # The generators hold every specimen, so the workers inherit them by forking rather than as arguments.
        global _forked_stream
        _forked_stream = self
        with get_context("fork").Pool(workers) as pool:
            pending = deque(pool.apply_async(_examples_in_worker, (number + n,)) for n in range(workers))
            while True:
                pending.append(pool.apply_async(_examples_in_worker, (number + workers,)))
                yield pending.popleft().get()
                number += 1


def _examples_in_worker(round_number: int) -> list[list[TrainingExample]]:
    return _forked_stream.examples_of(round_number)


def _generated(generate: ExampleGenerator, rng: np.random.Generator) -> TrainingExample:
    for _ in range(_ATTEMPTS - 1):
        with suppress(ValueError, IndexError, cv2.error):
            return generate(rng)
    return generate(rng)
