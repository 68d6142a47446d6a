"""Muon (Jordan et al. 2024): momentum whose every direction is given the same strength. It learns from fewer examples.

PyTorch's own takes only matrices. Steps are in proportion to each layer's first weights, as nothing normalises them.
"""

import torch

_POLYNOMIAL, _ROUNDS, _MOMENTUM = (3.4445, -4.775, 2.0315), 5, 0.9


class Muon(torch.optim.Optimizer):
    def __init__(self, parameters, decay):
        super().__init__(parameters, {"lr": 0, "decay": decay})

    @torch.no_grad()
    def step(self):
        (group,), (a, b, c) = self.param_groups, _POLYNOMIAL
        for weights in group["params"]:
            momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
            x = weights.grad.lerp(momentum.lerp_(weights.grad, 1 - _MOMENTUM), _MOMENTUM).flatten(1)
            is_tall = len(x) > x.shape[1]
            x = (x.T if is_tall else x) / (x.norm() + 1e-9)
            for _ in range(_ROUNDS):
                gram = x @ x.T
                x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
            size = self.state[weights].setdefault("size", float(weights.std()))
            update = (x.T if is_tall else x).reshape(weights.shape)
            weights.mul_(1 - group["lr"] * group["decay"]).add_(update, alpha=-size * group["lr"] * x.shape[1] ** 0.5)
