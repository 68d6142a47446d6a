"""The Muon optimiser (Jordan et al. 2024), which orthogonalises the momentum and so needs fewer examples.

PyTorch's version accepts only 2-D weights. Here each update is also scaled by the standard deviation of the layer's
initial weights, since the U-Nets have no normalisation layers.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

_NEWTON_SCHULZ, _ITERATIONS, _MOMENTUM = (3.4445, -4.775, 2.0315), 5, 0.9


class Muon(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(parameters, {"lr": 0, "weight_decay": weight_decay})

    def step(self) -> None:
        with torch.no_grad():
            self._update()

    def _update(self) -> None:
        (group,), (a, b, c) = self.param_groups, _NEWTON_SCHULZ
        for weights in group["params"]:
            momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
            x = weights.grad.lerp(momentum.lerp_(weights.grad, 1 - _MOMENTUM), _MOMENTUM).flatten(1)
            is_tall = len(x) > x.shape[1]
            x = (x.T if is_tall else x) / (x.norm() + 1e-9)
            for _ in range(_ITERATIONS):
                gram = x @ x.T
                x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
            scale = self.state[weights].setdefault("scale", float(weights.std()))
            update = (x.T if is_tall else x).reshape(weights.shape)
            weights.mul_(1 - group["lr"] * group["weight_decay"]).add_(
                update, alpha=-scale * group["lr"] * x.shape[1] ** 0.5
            )
