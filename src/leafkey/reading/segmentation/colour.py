"""A log opponent colour space, in which shadows and exposure barely change colour differences."""

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels

# Added before the logarithm, so that noise in near-black pixels is not read as colour.
_BLACK_OFFSET = 20
_DARK_GREY = 50
# A shadow changes lightness alone, so lightness counts for less than hue.
LIGHTNESS_WEIGHT = 0.35
_TONES = np.arange(256, dtype=np.float32) + _BLACK_OFFSET
_OPPONENT = np.array(
    [[LIGHTNESS_WEIGHT / 3] * 3, [-(2**-0.5), 2**-0.5, 0], [6**-0.5, 6**-0.5, -2 * 6**-0.5]], np.float32
)
LIGHT, GREEN, YELLOW = range(3)


def opponent(pixels: Pixels, lift: float = 0) -> Floats:
    """Log lightness, green against red, and yellow against blue. `lift` is added to each channel before the log."""
    return cv2.transform(cv2.LUT(pixels, np.log(_TONES + np.float32(lift))), _OPPONENT)


def lift_for(background: Floats) -> float:
    """The `lift` that raises a black background to mid grey.

    Near black, the logarithm amplifies JPEG artefacts until they are mistaken for leaf.
    """
    return 2.5 * max(_DARK_GREY - float(background.min()), 0)


def magnitude(colours: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.einsum("...c,...c->...", colours, colours))
    return lengths


def leaf_hue(colours: Floats) -> Floats:
    """How strongly colours lean to green, yellow or brown; zero for grey, negative for blue and pink."""
    lean: Floats = colours[..., YELLOW] + 0.5 * np.maximum(colours[..., GREEN], 0)
    return lean
