"""A ViT-B/16 that classifies a picture among the 21,843 classes of ImageNet-21k, mostly quantized to 8-bit integers."""

from collections.abc import Mapping

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels
from leafkey.networks import weights
from leafkey.networks.runtime import Network, Published

WIDTH = 768
SIDE_PX, PATCH_PX = 224, 16
_GRID = SIDE_PX // PATCH_PX


class ImageNet21k(Network):
    def __init__(self) -> None:
        super().__init__("imagenet21k", weights.IMAGENET21K)

    def bind(self, published: Published, names: list[str]) -> Mapping[str, Floats]:
        positions = published("pos_embed")[0]
        self._class_token = published("cls_token")[0] + positions[0]
        self._positions = positions[1:] + published("patch_embed.proj.bias")
        self._projection = published("patch_embed.proj.weight").transpose(2, 3, 1, 0).reshape(-1, WIDTH)
        self._head, self._head_bias = published("head.weight"), published("head.bias")
        return super().bind(published, names)

    def embedding(self, picture: Pixels) -> Floats:
        """What the classifier's head is given. The picture is stretched to a square."""
        self.load()
        method = cv2.INTER_AREA if min(picture.shape[:2]) > SIDE_PX else cv2.INTER_CUBIC
        square = cv2.resize(picture, (SIDE_PX, SIDE_PX), interpolation=method).astype(np.float32) / 127.5 - 1
        patches = square.reshape(_GRID, PATCH_PX, _GRID, PATCH_PX, 3).swapaxes(1, 2).reshape(_GRID**2, -1)
        tokens = np.concatenate([self._class_token, patches @ self._projection + self._positions])
        return np.asarray(self(tokens=tokens[None])[0][0, 0])

    def logits(self, embeddings: Floats) -> Floats:
        self.load()
        return np.asarray(embeddings @ self._head.T + self._head_bias)


IMAGENET21K = ImageNet21k()
