"""Train one network for a given time, on a GPU if there is one.

    python -m scripts.networks.train segmentation|layout|margin SPECIMENS CHECKPOINT SECONDS WORKERS [RATE]

Training resumes from CHECKPOINT if it exists, and otherwise from the shipped weights. The margin networks start from
random weights instead, since the cross-validation folds must never have seen their test species. RATE is the peak
learning rate.
"""

import sys
import time
from collections import defaultdict
from functools import reduce
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from leafkey.threads import reuse_memory
from scripts.networks.export import shipped_weights
from scripts.networks.muon import Muon
from scripts.networks.replay_buffer import ReplayBuffer, start_workers
from scripts.networks.specimen import load_specimens
from scripts.networks.tasks import TASKS

_REPORTS = 20
# Muon scales its updates to the weights and Adam does not, so scale Adam's rate by the typical size of a bias.
_ADAM_RATE_SCALE = 0.3


def main(name: str, specimens: Path, checkpoint: Path, seconds: float, workers: int, rate: float = 3e-3) -> None:
    start = time.monotonic()
    cv2.setNumThreads(0)
    reuse_memory()
    task = TASKS[name](load_specimens(specimens), workers)
    device = "cuda" if torch.cuda.device_count() else "cpu"
    rng, divisor = np.random.default_rng(0), 1 if device == "cuda" else 8
    buffers = [
        ReplayBuffer(generate(rng), size // divisor, workers)
        for generate, size in zip(task.generators, task.buffer_sizes, strict=True)
    ]
    start_workers(task.generators, buffers, workers)

    torch.backends.cudnn.benchmark = torch.backends.cuda.matmul.allow_tf32 = True
    network = task.network.to(device, memory_format=torch.channels_last)
    if checkpoint.exists():
        network.load_state_dict(torch.load(checkpoint, device))
    elif name != "margin":
        network.load_state_dict(shipped_weights(name, network.state_dict()))
    has_bfloat = device == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16", False)
    matrices = [one for one in network.parameters() if one.ndim > 1 and len(one) >= 16]
    others = [one for one in network.parameters() if one.ndim == 1 or len(one) < 16]
    optimisers = (
        Muon(matrices, task.weight_decay),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0, fused=True),
    )
    step, reports = 0, 0
    recent: dict[str, list[Tensor]] = defaultdict(list)
    while (progress := (time.monotonic() - start) / seconds) < 1:
        kind = task.schedule[step % len(task.schedule)]
        buffer, count = buffers[kind], task.batch_sizes[kind]
        buffer.collect(device)
        with torch.autocast(device, torch.bfloat16, has_bfloat):
            losses = task.losses(buffer.batch(count // divisor, device))
        network.zero_grad()
        reduce(torch.add, losses.values()).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 3)
        for optimiser, scale in zip(optimisers, (1, _ADAM_RATE_SCALE), strict=True):
            optimiser.param_groups[0]["lr"] = scale * rate * min((step + 1) / 100, 1, 1.2 * (1 - progress))
            with torch.autocast(device, torch.bfloat16, has_bfloat):
                optimiser.step()
        step += 1
        for key, loss in losses.items():
            recent[key].append(loss.detach())
        if progress * _REPORTS > reports + 0.95:
            means = " ".join(f"{key} {torch.stack(values).mean():.3f}" for key, values in recent.items())
            print(f"{name}: step {step}, {sum(one.count for one in buffers)} examples; {means}", flush=True)
            reports, recent = reports + 1, defaultdict(list)
            torch.save(network.state_dict(), checkpoint)
    torch.save(network.cpu().state_dict(), checkpoint)


if __name__ == "__main__":
    task_name, specimens_file, checkpoint_file, duration, worker_count, *optional_rate = sys.argv[1:]
    main(
        task_name,
        Path(specimens_file),
        Path(checkpoint_file),
        float(duration),
        int(worker_count),
        *map(float, optional_rate),
    )
