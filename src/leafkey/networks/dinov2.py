"""DINOv2-small, run only on the patches of a picture that hold leaf."""

from functools import cache

import cv2
import numpy as np
from safetensors.numpy import load

from leafkey.arrays import Floats, Mask, Pixels
from leafkey.networks import weights
from leafkey.networks.runtime import Network, standardise

PATCH_PX = 14
WIDTH = 384


class Dinov2:
    def __init__(self) -> None:
        tensors = load(weights.read(weights.DINOV2))
        self._blocks = Network("dinov2", tensors)
        positions = tensors["embeddings.position_embeddings"][0]
        self._class_token = tensors["embeddings.cls_token"][0] + positions[0]
        self._positions = positions[1:].reshape(37, 37, WIDTH) + tensors["embeddings.patch_embeddings.projection.bias"]
        self._projection = (
            tensors["embeddings.patch_embeddings.projection.weight"].transpose(2, 3, 1, 0).reshape(-1, WIDTH)
        )
        self._grids: dict[int, Floats] = {}

    def tokens(self, picture: Pixels, keep: Mask) -> list[Floats]:
        """The kept patches' tokens after 8 and 12 blocks, each normalised.

        `picture` is square, and `keep` has one entry for each of its patches.
        """
        side = len(keep)
        if side not in self._grids:
            planes = [
                cv2.resize(self._positions[..., n], (side, side), interpolation=cv2.INTER_CUBIC) for n in range(WIDTH)
            ]
            self._grids[side] = np.stack(planes, axis=-1)
        patches = standardise(picture.reshape(side, PATCH_PX, side, PATCH_PX, 3).swapaxes(1, 2)[keep])
        embedded = patches.reshape(len(patches), -1) @ self._projection + self._grids[side][keep]
        depths = self._blocks(tokens=np.concatenate([self._class_token, embedded])[None])
        tokens = [depth[0, 1:] for depth in depths]
        return [(x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True) for x in tokens]


@cache
def dinov2() -> Dinov2:
    return Dinov2()
