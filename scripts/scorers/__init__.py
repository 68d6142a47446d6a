"""Training for the small scorers that ship in the package."""

from pathlib import Path

import numpy as np

TARGET = Path(__file__).parents[2] / "src/leafkey/data"


def save(net, name):
    arrays = {"labels": np.array(net.labels), "centre": net.centre, "spread": net.spread}
    for depth, (weights, bias) in enumerate(net.layers):
        arrays |= {f"weights{depth}": weights.astype(np.float16), f"bias{depth}": bias.astype(np.float32)}
    np.savez_compressed(TARGET / f"{name}.npz", **arrays)
