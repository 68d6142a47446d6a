"""ICC profiles. Converting a whole scan takes as long as measuring it, so only the pixels in use are converted."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from leafkey.arrays import Pixels


@lru_cache(maxsize=8)
def to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """A transform to sRGB, or None if the profile is damaged or does not fit the mode. Viewers ignore those too."""
    try:
        return ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None


def in_srgb(pixels: Pixels, profile: bytes | None) -> Pixels:
    transform = to_srgb(profile, "RGB") if profile else None
    return np.array(transform.apply(Image.fromarray(pixels))) if transform else pixels
