"""Examples made by worker processes and kept to be used again, since making one takes longer than learning from it."""

import mmap
import os
import time
import traceback
from multiprocessing import get_context

import numpy as np
import torch

_INBOX = 96


def _shared(shape, dtype):
    return np.frombuffer(mmap.mmap(-1, int(np.prod(shape)) * np.dtype(dtype).itemsize), dtype).reshape(shape)


class Replay:
    """Holds the newest `size` examples of one kind: dictionaries of arrays, shaped as `sample` is."""

    def __init__(self, sample, size, workers):
        self.inbox = {key: _shared((workers, _INBOX, *one.shape), one.dtype) for key, one in sample.items()}
        self.made, self.taken = _shared((workers,), np.int64), np.zeros(workers, np.int64)
        self.size, self.count, self.kept = size, 0, {}

    def put(self, worker, example):
        for key, values in example.items():
            self.inbox[key][worker, self.made[worker] % _INBOX] = values
        self.made[worker] += 1

    def collect(self, device):
        made = self.made.copy()
        new = [
            (worker, n % _INBOX)
            for worker, end in enumerate(made)
            for n in range(max(self.taken[worker], end - _INBOX + 1), end)
        ]
        if new:
            places = (self.count + torch.arange(len(new), device=device)) % self.size
            for key, inbox in self.inbox.items():
                values = torch.from_numpy(inbox[tuple(np.array(new).T)]).to(device)
                if key not in self.kept:
                    self.kept[key] = values.new_empty((self.size, *values.shape[1:]))
                self.kept[key][places] = values
        self.taken, self.count = made, self.count + len(new)

    def batch(self, count, device):
        while self.count < count:
            time.sleep(0.1)
            self.collect(device)
        rows = torch.randint(min(self.count, self.size), (count,), device=device)
        return {key: values[rows] for key, values in self.kept.items()}


def start_workers(makers, replays, workers):
    """Each worker fills each replay in turn, from the maker that goes with it."""

    def work(worker):
        os.nice(4)
        rng = np.random.default_rng()
        while True:
            for make, replay in zip(makers, replays, strict=True):
                try:
                    replay.put(worker, make(rng))
                except Exception:  # One degenerate shape in thousands must not end the lesson.
                    if rng.random() < 0.05:
                        traceback.print_exc(-1)

    for worker in range(workers):
        get_context("fork").Process(target=work, args=(worker,), daemon=True).start()
