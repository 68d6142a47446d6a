"""Hamid and Al-Haddad's quartile features and Hu's moments (2019, section 3.2)."""

import cv2
import numpy as np

from leafkey.arrays import Floats, Mask


def quartile_ratios(aligned: Mask) -> Floats:
    """Area and perimeter ratios of neighbouring quarters of an aligned leaf.

    Returns HF1-HF6, then VF1-VF6 (equations 1-12).
    """
    ratios = []
    for strips in (aligned, aligned.T):
        # Four copies of each row make the quarters exactly equal, which matters on a needle 10 pixels wide.
        areas = np.repeat(strips.sum(axis=1), 4).reshape(4, -1).sum(axis=1)
        edges = np.round(np.linspace(0, len(strips), 5)).astype(int)
        perimeters = np.array([_perimeter(strips[edges[n] : max(edges[n + 1], edges[n] + 1)]) for n in range(4)])
        for sizes in (np.maximum(areas, 1), np.maximum(perimeters, 1)):
            ratios.append(sizes[:-1] / sizes[1:])
    return np.concatenate(ratios)


def _perimeter(part: Mask) -> float:
    if not part.size:
        return 0.0
    outlines, _ = cv2.findContours(part.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return sum(cv2.arcLength(outline, True) for outline in outlines)


def hu_moments(mask: Mask) -> Floats:
    """The logarithm of the size of each of the seven moments, which span many orders of magnitude."""
    moments = cv2.HuMoments(cv2.moments(mask.astype(np.uint8), binaryImage=True)).ravel()
    return np.asarray(np.log10(np.abs(moments) + 1e-30))
