"""Segment Anything 2.1, tiny, with its encoder quantized to 8-bit integers: masks for a point on a picture."""

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels, Points
from leafkey.geometry.raster import resize_like
from leafkey.networks import weights
from leafkey.networks.runtime import Network, standardise

# SAM was trained at 1024. This size fits whole attention windows, outlines leaves as well, and is 3 times as quick.
SIDE_PX = 672
ENCODER, DECODER = (Network(name, weights.SAM) for name in ("sam_encoder", "sam_decoder"))


class PointSegmenter:
    """Encodes one image, which is slow, and then decodes masks quickly for any number of point prompts."""

    def __init__(self, pixels: Pixels) -> None:
        self._pixels = pixels
        square = standardise(cv2.resize(pixels, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_LINEAR))
        self._fine, self._middle, self._coarse = ENCODER(pixels=square.transpose(2, 0, 1)[None])

    def proposals(self, point: Points) -> list[tuple[Floats, float]]:
        """Three candidate masks for the point, each as a map of logits and the network's own quality score."""
        prompt = (point / self._pixels.shape[1::-1] * SIDE_PX).astype(np.float32).reshape(1, 1, 1, 2)
        maps, confidence = DECODER(fine=self._fine, middle=self._middle, coarse=self._coarse, point=prompt)
        return [
            (resize_like(one, self._pixels), float(score))
            for one, score in zip(maps[0, 0], confidence[0, 0], strict=True)
        ]
