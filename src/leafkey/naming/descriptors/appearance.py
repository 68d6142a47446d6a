"""What DINOv2 sees in a leaf, once colour, exposure and uneven light are taken away.

Every leaf is repainted in one green, so a model cannot learn that grey pictures or autumn colours mean
certain species.
"""

import cv2
import numpy as np

from leafkey.arrays import Floats, Pixels
from leafkey.geometry.raster import dilate, erode, lightness
from leafkey.naming.descriptors.portrait import SIDE_PX, coverage, widening
from leafkey.naming.descriptors.specimen import Specimen
from leafkey.networks.dinov2 import PATCH_PX, WIDTH, dinov2

_GREEN = np.array([70, 115, 50], np.float32)
# About the least detail that any source has, so that sharpness cannot give a source away.
_SOFT_SIDE_PX = 100
# The background shows through this many of the photo's own pixels along the margin.
_FRINGE_PX = 1.3
_BANDS = np.array([0.05, 0.5, 0.95])
EMBEDDING_SIZE = 2 * WIDTH * (len(_BANDS) + 1)


def soft_embedding(specimen: Specimen) -> Floats:
    """The blade's form and folds, blurred."""
    inside = coverage(specimen.leaf)
    picture = _repainted(specimen, inside, broadest_px=12, contrast=0.13, noise=0.05)
    picture = cv2.resize(picture, (_SOFT_SIDE_PX,) * 2, interpolation=cv2.INTER_AREA)
    return _embed(*_widened(cv2.resize(picture, (SIDE_PX,) * 2, interpolation=cv2.INTER_CUBIC), inside))


def sharp_embedding(specimen: Specimen) -> Floats:
    """Its veins and teeth, in a mirror, so that the two views between them see both faces of the leaf."""
    inside = coverage(specimen.leaf)
    picture = _repainted(specimen, inside, broadest_px=5, contrast=0.2, noise=0.03)
    return _embed(*_widened(cv2.flip(picture, 1), cv2.flip(inside, 1)))


def texture(specimen: Specimen) -> Floats:
    """How much the lightness varies across the blade; 0 for a silhouette."""
    inside = coverage(specimen.leaf)
    core = erode(inside > 0.9, 6)
    core = core if core.sum() > 50 else inside >= inside.max() / 2
    return np.array([np.ptp(np.percentile(lightness(specimen.portrait)[core], [5, 95]))])


def _clear_of_fringe(specimen: Specimen, inside: Floats) -> Floats:
    """1 where a pixel is all leaf, falling to 0 where a white, black or pink background may tint it."""
    depth = cv2.distanceTransform((inside > 0.9).view(np.uint8), cv2.DIST_L2, 3)
    if not depth.any():
        return inside
    magnification = SIDE_PX * specimen.leaf.pixel / specimen.leaf.size
    fringe = min(max(2, _FRINGE_PX * magnification), float(depth.max()) / 2)
    return np.asarray(((depth - fringe) / 2 + 0.5).clip(0, 1), np.float32)


def _repainted(specimen: Specimen, inside: Floats, broadest_px: float, contrast: float, noise: float) -> Pixels:
    """The blade's marks up to `broadest_px` across, at a standard `contrast`, in green on white.

    A blade whose marks are no stronger than `noise` stays nearly flat.
    """
    light, weight = lightness(specimen.portrait), _clear_of_fringe(specimen, inside)
    total = float(weight.sum()) + 1e-9
    light -= (light * weight).sum() / total
    around = cv2.GaussianBlur(light * weight, (0, 0), broadest_px)
    marks = (light - around / (cv2.GaussianBlur(weight, (0, 0), broadest_px) + 1e-4)) * weight
    marks *= contrast / (np.sqrt((marks**2).sum() / total) + noise)
    green = np.exp(marks.clip(-0.8, 0.6))[..., None] * _GREEN
    return np.asarray((255 + (green - 255) * inside[..., None]).clip(0, 255).astype(np.uint8))


def _widened(picture: Pixels, inside: Floats) -> tuple[Pixels, Floats]:
    widen = widening(inside)
    return (
        cv2.warpAffine(picture, widen, (SIDE_PX,) * 2, flags=cv2.INTER_CUBIC, borderValue=(255,) * 3),
        cv2.warpAffine(inside, widen, (SIDE_PX,) * 2),
    )


def _embed(picture: Pixels, inside: Floats) -> Floats:
    """At two depths, the mean token along the margin near the apex, middle and base, and inside the blade."""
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
    return np.concatenate([(pools @ tokens).ravel() for tokens in dinov2().tokens(picture, keep)])
