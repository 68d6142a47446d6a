"""DINOv2-base, mostly quantized to 8-bit integers, run only on selected patches of an image."""

from collections.abc import Mapping

import cv2
import numpy as np

from leafkey.arrays import Floats, Mask, Pixels
from leafkey.networks import weights
from leafkey.networks.runtime import Network, Published, standardise

PATCH_PX = 14
WIDTH = 768
TRAINED_GRID = 37


class Dinov2(Network):
    def __init__(self) -> None:
        super().__init__("dinov2", weights.DINOV2)

    def bind(self, published: Published, names: list[str]) -> Mapping[str, Floats]:
        positions = published("embeddings.position_embeddings")[0]
        self._class_token = published("embeddings.cls_token")[0] + positions[0]
        self._positions = positions[1:] + published("embeddings.patch_embeddings.projection.bias")
        self._projection = (
            published("embeddings.patch_embeddings.projection.weight").transpose(2, 3, 1, 0).reshape(-1, WIDTH)
        )
        return super().bind(published, names)

    def tokens(self, picture: Pixels, keep: Mask) -> list[Floats]:
        """The embeddings after 8 blocks and after 12: the class token, then the tokens of the kept patches.

        `keep` has one entry for each patch of `picture`.
        """
        self.load()
        rows, columns = keep.shape
        patches = standardise(picture.reshape(rows, PATCH_PX, columns, PATCH_PX, 3).swapaxes(1, 2)[keep])
        down = _resizing(rows) @ self._positions.reshape(TRAINED_GRID, -1)
        positions = _resizing(columns) @ down.reshape(rows, TRAINED_GRID, WIDTH)
        embedded = patches.reshape(len(patches), -1) @ self._projection + positions[keep]
        return [depth[0] for depth in self(tokens=np.concatenate([self._class_token, embedded])[None])]


def _resizing(count: int) -> Floats:
    """The matrix that interpolates the position embeddings along one axis, from the trained grid to `count`."""
    return cv2.resize(np.eye(TRAINED_GRID, dtype=np.float32), (TRAINED_GRID, count), interpolation=cv2.INTER_CUBIC)


DINOV2 = Dinov2()
