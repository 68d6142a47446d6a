"""Train one network from its recipe in `tasks.py`, on a GPU if there is one.

    python -m scripts.networks.train NETWORK SPECIMENS CHECKPOINT [--stage N --after FILE] [--steps N] [--workers N]

The first stage uses nothing of leafkey's own networks. If CHECKPOINT exists, training goes on from it, and ends with
the same weights as a run that was never stopped. Workers make the examples; with none, the training process does.
"""

import argparse
import time
from collections import defaultdict
from functools import reduce
from pathlib import Path

import cv2
import numpy as np
import torch

from leafkey.threads import reuse_memory
from scripts.networks.example_stream import STEPS_PER_ROUND, ExampleStream
from scripts.networks.exported_weights import load_exported
from scripts.networks.muon import Muon
from scripts.networks.specimen import load_specimens
from scripts.networks.tasks import STAGES, Task

_STEPS_PER_CHECKPOINT = 5 * STEPS_PER_ROUND
_WARMUP_STEPS = 100
# The learning rate stays at its peak until this share of the steps is left, and then falls linearly to zero.
_DECAY_SHARE = 0.7
# Muon scales its updates to the weights and Adam does not, so scale Adam's rate by the typical size of a bias.
_ADAM_RATE_SCALE = 0.15
# A pretrained encoder learns more slowly, so that it keeps what it knows.
_PRETRAINED_RATE_SCALE = 0.25


def optimisers_for(network: torch.nn.Module, weight_decay: float) -> list[tuple[torch.optim.Optimizer, float]]:
    """Muon for the matrices and Adam for the rest, each with its share of the learning rate."""
    groups = defaultdict(list)
    for name, one in network.named_parameters():
        if one.requires_grad:
            groups[one.ndim > 1 and len(one) >= 16, name.startswith("pretrained.")].append(one)
    return [
        (
            Muon(own, weight_decay)
            if is_matrix
            else torch.optim.AdamW(own, betas=(0.9, 0.98), weight_decay=0, fused=True),
            (1 if is_matrix else _ADAM_RATE_SCALE) * (_PRETRAINED_RATE_SCALE if is_pretrained else 1),
        )
        for (is_matrix, is_pretrained), own in groups.items()
    ]


def train(
    task: Task, checkpoint: Path, steps: int, seed: int = 0, workers: int = 0, stage: int = 1, start: Path | None = None
) -> None:
    """Train until step `steps`, saving the weights and the optimisers' state to `checkpoint` along the way.

    `start` is the exported network of the stage before, if this is a later one.
    """
    device = "cuda" if torch.cuda.device_count() else "cpu"
    has_bfloat = device == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16", False)
    torch.manual_seed(seed)
    network = task.new_network().to(device, memory_format=torch.channels_last)
    optimisers, done = optimisers_for(network, task.weight_decay), 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, device)
        network.load_state_dict(saved["network"])
        for (optimiser, _), state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        done = saved["step"]
    elif start:
        load_exported(network, start)
    stream = ExampleStream(task.new_generators, task.kinds, task.schedule, task.rounds_kept, seed + stage - 1)
    recent: dict[str, list[float]] = defaultdict(list)
    for step, examples in zip(range(done, steps), stream.batches(done, workers), strict=False):
        torch.manual_seed(int(np.random.default_rng([seed, 2, step]).integers(2**62)))
        with torch.autocast(device, torch.bfloat16, has_bfloat):
            losses = task.losses(network, {key: torch.from_numpy(one).to(device) for key, one in examples.items()})
        network.zero_grad()
        reduce(torch.add, losses.values()).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 3)
        rate = task.learning_rate * min((step + 1) / _WARMUP_STEPS, 1, (1 - step / steps) / _DECAY_SHARE)
        for optimiser, scale in optimisers:
            optimiser.param_groups[0]["lr"] = scale * rate
            with torch.autocast(device, torch.bfloat16, has_bfloat):
                optimiser.step()
        for key, loss in losses.items():
            recent[key].append(loss.item())
        if (step + 1) % _STEPS_PER_CHECKPOINT == 0 or step + 1 == steps:
            means = " ".join(f"{key} {np.mean(values):.3f}" for key, values in recent.items())
            print(f"step {step + 1} of {steps}, {time.process_time():.0f} s: {means}", flush=True)
            recent.clear()
            states = [optimiser.state_dict() for optimiser, _ in optimisers]
            partial = checkpoint.with_suffix(".partial")
            torch.save({"network": network.state_dict(), "optimisers": states, "step": step + 1}, partial)
            partial.replace(checkpoint)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("network", choices=STAGES)
    parser.add_argument("specimens", type=Path)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("--steps", type=int, help="by default, as many as the shipped network had")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=0)
    parser.add_argument("--stage", type=int, default=1)
    parser.add_argument("--after", type=Path, metavar="FILE", help="the ONNX export of the stage before")
    given = parser.parse_args()
    if not 1 <= given.stage <= len(stages := STAGES[given.network]):
        parser.error(f"the last stage of {given.network} is {len(stages)}")
    if (given.stage > 1) != bool(given.after):
        parser.error("give --after for every stage but the first")
    cv2.setNumThreads(0)
    reuse_memory()
    task = stages[given.stage - 1](load_specimens(given.specimens))
    train(task, given.checkpoint, given.steps or task.steps, given.seed, given.workers, given.stage, given.after)


if __name__ == "__main__":
    main()
