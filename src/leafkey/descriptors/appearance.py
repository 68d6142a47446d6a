"""What DINOv2 sees in a leaf, once colour, exposure and uneven light are taken away.

Every leaf is repainted in one green, so a model cannot learn that grey pictures or autumn colours mean
certain species.
"""

import cv2
import numpy as np

from leafkey.arrays import Floats, Mask, Pixels
from leafkey.descriptors.portrait import SIDE_PX, coverage
from leafkey.descriptors.specimen import Specimen
from leafkey.geometry.raster import dilate, erode
from leafkey.networks.dinov2 import PATCH_PX, WIDTH, dinov2

_GREEN = np.array([70, 115, 50], np.float32)
# About the least detail that any source has, so that sharpness cannot give a source away.
_SOFT_SIDE_PX = 100
# Leaves curl across their width, so the soft view draws narrow ones part of the way out to this.
_USUAL_WIDTH = 0.72
_BANDS = np.array([0.05, 0.5, 0.95])
EMBEDDING_SIZE = 2 * WIDTH * (len(_BANDS) + 1)


def soft_embedding(specimen: Specimen) -> Floats:
    inside = coverage(specimen.leaf)
    picture = cv2.resize(_repainted(specimen.portrait, inside), (_SOFT_SIDE_PX,) * 2, interpolation=cv2.INTER_AREA)
    picture = cv2.resize(picture, (SIDE_PX,) * 2, interpolation=cv2.INTER_CUBIC)
    width = max(float((inside.max(axis=0) > 0.3).mean()), 0.01)
    stretch = float(np.clip((_USUAL_WIDTH / width) ** 0.6, 1, 2.5))
    widen = np.array([[stretch, 0, (SIDE_PX - 1) / 2 * (1 - stretch)], [0, 1, 0]])
    picture = cv2.warpAffine(picture, widen, (SIDE_PX,) * 2, flags=cv2.INTER_CUBIC, borderValue=(255,) * 3)
    return _embed(picture, cv2.warpAffine(inside, widen, (SIDE_PX,) * 2))


def sharp_embedding(specimen: Specimen) -> Floats:
    """Of the mirror image, so that the two views between them see both faces of the leaf."""
    inside = coverage(specimen.leaf)
    return _embed(cv2.flip(_repainted(specimen.portrait, inside), 1), cv2.flip(inside, 1))


def texture(specimen: Specimen) -> Floats:
    """How much the lightness varies across the blade; 0 for a silhouette."""
    core = _core(coverage(specimen.leaf), 6)
    return np.array([np.ptp(np.percentile(_lightness(specimen.portrait)[core], [5, 95]))])


def _lightness(portrait: Pixels) -> Floats:
    return np.asarray(np.log(portrait @ np.array([0.3, 0.6, 0.1], np.float32) + 6))


def _core(inside: Floats, margin: int) -> Mask:
    core = erode(inside > 0.9, margin)
    return core if core.sum() > 50 else np.asarray(inside >= inside.max() / 2)


def _repainted(portrait: Pixels, inside: Floats) -> Pixels:
    """The leaf's local contrast, at a standard strength, in green on white."""
    lightness, core = _lightness(portrait), _core(inside, 2)
    weight = core.astype(np.float32)
    around = (cv2.GaussianBlur(lightness * weight, (0, 0), 12) + 1e-4 * lightness[core].mean()) / (
        cv2.GaussianBlur(weight, (0, 0), 12) + 1e-4
    )
    detail = lightness - around
    detail *= 0.13 / (detail[core].std() + 0.05)
    # At the very edge, brightness is background showing through.
    detail = np.where(core, detail, np.minimum(detail, 0.1)).clip(-0.8, 0.6)
    return np.asarray(
        (255 + (np.exp(detail)[..., None] * _GREEN - 255) * inside[..., None]).clip(0, 255).astype(np.uint8)
    )


def _embed(picture: Pixels, inside: Floats) -> Floats:
    """At two depths: the tokens along the margin near the apex, middle and base, and those inside the blade."""
    grid = (SIDE_PX // PATCH_PX,) * 2
    keep = cv2.resize(dilate(inside > 0.3, 2).astype(np.float32), grid, interpolation=cv2.INTER_AREA) > 0
    if not keep.any():
        keep[:] = True
    covered = cv2.resize(inside, grid, interpolation=cv2.INTER_AREA)[keep]
    on_margin = np.minimum(covered, 1 - covered) + 0.1 * ((covered > 0) & (covered < 0.98)) + 0.15 * covered
    rows = np.nonzero(keep)[0]
    height = (rows - rows.min()) / max(np.ptp(rows), 1)
    pools = np.vstack([(on_margin + 1e-4) * np.exp(-(((height - _BANDS[:, None]) / 0.25) ** 2)), covered**2 + 1e-4])
    pools /= pools.sum(axis=1, keepdims=True)
    return np.concatenate([(pools @ tokens[1:]).ravel() for tokens in dinov2().tokens(picture, keep)])
