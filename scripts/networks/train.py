"""Train one network for a given time, on a GPU if there is one.

It goes on from CHECKPOINT if that exists, and else from the shipped network. The margin networks start afresh, since
some must never have seen the species that they are tested on.

python -m scripts.networks.train sheet|layout|margin SPECIMENS CHECKPOINT SECONDS WORKERS [RATE]
"""

import sys
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import torch

from leafkey.threads import reuse_memory
from scripts.networks.export import shipped_weights
from scripts.networks.muon import Muon
from scripts.networks.replay_buffer import Replay, start_workers
from scripts.networks.specimen import load_specimens
from scripts.networks.tasks import TASKS

_REPORTS = 20
# Biases are about this large, and Adam's steps are not in proportion.
_BIAS = 0.3


def main(name, specimens, checkpoint, seconds, workers, rate=3e-3):
    start, seconds, workers, checkpoint = time.monotonic(), float(seconds), int(workers), Path(checkpoint)
    cv2.setNumThreads(0)
    reuse_memory()
    task = TASKS[name](load_specimens(Path(specimens)), workers)
    device = "cuda" if torch.cuda.device_count() else "cpu"
    rng, thrift = np.random.default_rng(0), 1 if device == "cuda" else 8
    replays = [Replay(make(rng), kept // thrift, workers) for make, kept in zip(task.makers, task.kept, strict=True)]
    start_workers(task.makers, replays, workers)

    torch.backends.cudnn.benchmark = torch.backends.cuda.matmul.allow_tf32 = True
    network = task.network.to(device, memory_format=torch.channels_last)
    if checkpoint.exists():
        network.load_state_dict(torch.load(checkpoint, device))
    elif name != "margin":
        network.load_state_dict(shipped_weights(name, network.state_dict()))
    has_bfloat = device == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16", False)
    matrices = [one for one in network.parameters() if one.ndim > 1 and len(one) >= 16]
    others = [one for one in network.parameters() if one.ndim == 1 or len(one) < 16]
    optimisers = Muon(matrices, task.decay), torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0, fused=True)
    step, reports, recent = 0, 0, defaultdict(list)
    while (done := (time.monotonic() - start) / seconds) < 1:
        kind = task.turns[step % len(task.turns)]
        replay, count = replays[kind], task.batches[kind]
        replay.collect(device)
        with torch.autocast(device, torch.bfloat16, has_bfloat):
            losses = task.losses(replay.batch(count // thrift, device))
        network.zero_grad()
        sum(losses.values()).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 3)
        for optimiser, share in zip(optimisers, (1, _BIAS), strict=True):
            optimiser.param_groups[0]["lr"] = share * float(rate) * min((step + 1) / 100, 1, 1.2 * (1 - done))
            with torch.autocast(device, torch.bfloat16, has_bfloat):
                optimiser.step()
        step += 1
        for key, loss in losses.items():
            recent[key].append(loss.detach())
        if done * _REPORTS > reports + 0.95:
            means = " ".join(f"{key} {torch.stack(own).mean():.3f}" for key, own in recent.items())
            print(f"{name}: step {step}, {sum(one.count for one in replays)} examples; {means}", flush=True)
            reports, recent = reports + 1, defaultdict(list)
            torch.save(network.state_dict(), checkpoint)
    torch.save(network.cpu().state_dict(), checkpoint)


if __name__ == "__main__":
    main(*sys.argv[1:])
