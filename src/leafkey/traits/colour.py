"""The blade's mean colour."""

import cv2
import numpy as np

from leafkey.reading.discolouration_input import interior
from leafkey.reading.reading import Reading


def mean_colour(reading: Reading) -> str:
    crop = reading.crop
    return "#" + bytes(map(round, cv2.mean(crop.pixels, interior(crop.tissue).view(np.uint8))[:3])).hex()
