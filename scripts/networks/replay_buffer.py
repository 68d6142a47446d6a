"""A replay buffer filled by worker processes. Examples are reused, since generating them is slower than training."""

import mmap
import os
import time
import traceback
from collections.abc import Sequence
from multiprocessing import get_context
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import DTypeLike, NDArray
from torch import Tensor

from scripts.networks.examples import ExampleGenerator, TrainingExample

Batch: TypeAlias = dict[str, Tensor]
"""Training examples, stacked along the first axis."""

_QUEUE_SIZE = 96


def _shared_array(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    return np.frombuffer(mmap.mmap(-1, int(np.prod(shape)) * np.dtype(dtype).itemsize), dtype).reshape(shape)


class ReplayBuffer:
    """Holds the newest `size` examples, each with the keys, shapes and dtypes of `sample`."""

    def __init__(self, sample: TrainingExample, size: int, workers: int) -> None:
        self.queues = {key: _shared_array((workers, _QUEUE_SIZE, *one.shape), one.dtype) for key, one in sample.items()}
        self.produced, self.consumed = _shared_array((workers,), np.int64), np.zeros(workers, np.int64)
        self.size, self.count = size, 0
        self.storage: dict[str, Tensor] = {}

    def put(self, worker: int, example: TrainingExample) -> None:
        """Called in a worker: write an example to its queue in shared memory."""
        for key, values in example.items():
            self.queues[key][worker, self.produced[worker] % _QUEUE_SIZE] = values
        self.produced[worker] += 1

    def collect(self, device: str) -> None:
        """Move new examples from the workers' queues to the device."""
        produced = self.produced.copy()
        new = [
            (worker, n % _QUEUE_SIZE)
            for worker, end in enumerate(produced)
            for n in range(max(self.consumed[worker], end - _QUEUE_SIZE + 1), end)
        ]
        if new:
            slots = (self.count + torch.arange(len(new), device=device)) % self.size
            for key, queue in self.queues.items():
                values = torch.from_numpy(queue[tuple(np.array(new).T)]).to(device)
                if key not in self.storage:
                    self.storage[key] = values.new_empty((self.size, *values.shape[1:]))
                self.storage[key][slots] = values
        self.consumed, self.count = produced, self.count + len(new)

    def batch(self, count: int, device: str) -> Batch:
        while self.count < count:
            time.sleep(0.1)
            self.collect(device)
        rows = torch.randint(min(self.count, self.size), (count,), device=device)
        return {key: values[rows] for key, values in self.storage.items()}


def start_workers(generators: Sequence[ExampleGenerator], buffers: Sequence[ReplayBuffer], workers: int) -> None:
    """Fork workers that each fill every buffer in turn, from the matching generator."""

    def work(worker: int) -> None:
        os.nice(4)
        rng = np.random.default_rng()
        while True:
            for generate, buffer in zip(generators, buffers, strict=True):
                try:
                    buffer.put(worker, generate(rng))
                except Exception:  # A rare degenerate shape must not stop training.
                    if rng.random() < 0.05:
                        traceback.print_exc(-1)

    for worker in range(workers):
        get_context("fork").Process(target=work, args=(worker,), daemon=True).start()
